//! Tests of the public API. They are one program, since each links wgpu.

mod arithmetic;
mod diagnostics;
mod editing;
mod evaluators;
mod export;
mod gltf;
mod handwritten;
mod images;
mod instances;
mod layout;
mod lifetimes;
mod materialx;
mod merging;
mod native;
mod random;
mod rates;
mod reload;
mod scenes;
mod shading;
mod sharing;
mod signatures;
mod stage;
mod states;
mod streaming;
mod support;
mod tiers;
