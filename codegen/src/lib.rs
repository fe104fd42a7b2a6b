//! The compiler: lowers a graph to IR, splits it by rate into a preshader and a canonical program,
//! and prints that as WGSL or runs it on the CPU.
//!
//! This crate needs no GPU. Depend on `matgraph`, which re-exports its stable part.

mod assumptions;
mod bytecode;
mod cache;
mod canonical;
mod compile;
mod cpu;
mod driver;
mod for_pass;
mod gbuffer;
mod ir;
mod layout;
mod lower;
mod merge;
mod options;
mod parallel;
mod patterns;
mod preshader;
mod profile;
mod program;
mod promotion;
mod requirements;
mod sampling;
mod shader;
mod split;
mod surface;
mod target;
mod transmission;
mod variants;
mod wgsl;

pub use assumptions::{Assumptions, Lobe};
pub use bytecode::{Bytecode, Refusal};
pub use cache::{Cache, CacheInputs};
pub use compile::{Compiled, Descriptor, compile, compile_for, compile_variant};
pub use cpu::{Image, Machine, Point, SurfaceValues};
pub use driver::Driver;
pub use ir::Location;
pub use layout::{FRAME, SEGMENTS};
pub use merge::{Assignment, Planner};
pub use options::{Feature, ShaderOptions, Tier, UvOrigin};
pub use preshader::{Preshader, Registers, UpdateSlice};
pub use profile::{Cost, costs};
pub use program::{Program, ProgramKey};
pub use promotion::{Grant, Need, Precedent, Promoter, WishId, pipeline_state};
pub use requirements::{Dimension, FIRST_SPECIAL_BINDING, HISTORY_BINDING, Requirements};
pub use sampling::{Address, ImageLayout, SamplerState, Sampling, TileGrid};
pub use shader::Shader;
pub use target::Target;
pub use variants::{VariantChecker, switch_values};
pub use wgsl::{Inputs, PassSource, TABLE_WIDTH, WgslParts, general_constants, pipeline_constants};

matgraph_graph::debug_by_name!(VariantChecker);
