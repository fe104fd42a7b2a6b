//! Tests of the public API. They are one program, since each links wgpu.

mod arithmetic;
mod diagnostics;
mod editing;
mod evaluators;
mod export;
mod gltf;
mod images;
mod instances;
mod layout;
mod materialx;
mod native;
mod random;
mod shading;
mod sharing;
mod signatures;
mod support;
