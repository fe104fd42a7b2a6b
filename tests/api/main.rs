//! Tests of the public API. They are one program, since each links wgpu.

mod builder;
mod compiler;
mod files;
mod guards;
mod images;
mod layout;
mod pictures;
mod pitfalls;
mod runtime;
mod snapshots;
mod support;
mod wgsl;
