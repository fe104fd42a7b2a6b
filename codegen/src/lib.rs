//! The compiler: lowers a graph to IR, splits it by rate into a preshader and a canonical program,
//! and prints that as WGSL or runs it on the CPU.
//!
//! This crate needs no GPU. Depend on `matgraph`, which re-exports its stable part.

mod canonical;
mod compile;
mod cpu;
mod ir;
mod lower;
mod preshader;
mod program;
mod sampling;
mod split;
mod surface;
mod wgsl;

pub use compile::{Compiled, Descriptor, compile, compile_variant};
pub use cpu::{Image, Machine, Point, SurfaceValues};
pub use ir::Location;
pub use preshader::{Plan, Preshader, Registers};
pub use program::{Program, ProgramKey};
pub use sampling::{Address, SamplerState, Sampling};
pub use surface::SEGMENTS;
pub use wgsl::{PassSource, ShaderOptions, UvOrigin, pipeline_constants};
