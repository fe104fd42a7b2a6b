//! Tests of the public API. They are one program, since each links wgpu.

mod arithmetic;
mod diagnostics;
mod editing;
mod evaluators;
mod images;
mod instances;
mod layout;
mod native;
mod random;
mod shading;
mod sharing;
mod support;
