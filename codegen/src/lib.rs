//! The compiler: lowers a graph to IR, splits it by rate into a preshader and a canonical program,
//! and prints that as WGSL or runs it on the CPU.
//!
//! `compile.rs` drives the steps for one material: `lower` makes the `ir`, `passes` splits it into
//! a `program` and a preshader, and `back` turns the program into something that runs. `plan` then
//! decides which materials share shaders and pipelines.
//!
//! This crate needs no GPU. Depend on `matgraph`, which re-exports its stable part.

// Imports point one way: ir, script, program, lower, passes, back, compile, plan, and then the rest.
mod back;
mod cache;
mod compile;
mod ir;
mod lower;
mod parallel;
mod passes;
mod plan;
mod profile;
mod program;
mod script;
mod variants;

pub use back::bytecode::{Bytecode, Refusal};
pub use back::cpu::{Image, Machine, Point, SurfaceValues};
pub use back::wgsl::{TABLE_WIDTH, WgslParts, general_constants, pipeline_constants};
pub use cache::{Cache, CacheInputs};
pub use compile::{compile, compile_for, compile_variant};
pub use ir::{Dimension, Location};
pub use plan::merge::{Assignment, Planner};
pub use plan::promotion::{Grant, Need, Precedent, Promoter, WishId, pipeline_state};
pub use profile::{Cost, costs};
pub use program::assumptions::{Assumptions, Lobe};
pub use program::compiled::{Compiled, Descriptor};
pub use program::driver::Driver;
pub use program::layout::{FRAME, SEGMENTS};
pub use program::options::{Feature, ShaderOptions, Tier, UvOrigin};
pub use program::pass::PassSource;
pub use program::preshader::{Preshader, Registers, UpdateSlice};
pub use program::requirements::{FIRST_SPECIAL_BINDING, HISTORY_BINDING, Requirements};
pub use program::sampling::{Address, ImageLayout, SamplerState, Sampling, TileGrid};
pub use program::schema::{HostField, Target};
pub use program::shader::Shader;
pub use program::{Program, ProgramKey};
pub use script::Inputs;
pub use variants::{VariantChecker, switch_values};

matgraph_graph::debug_by_name!(VariantChecker);
