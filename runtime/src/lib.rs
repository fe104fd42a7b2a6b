//! The runtime: templates, instances, the material table, textures and pipelines, on wgpu.
//!
//! This crate knows no window, mesh or light. Depend on `matgraph`, which re-exports it.

mod bindings;
mod error;
mod evaluator;
mod family;
mod handles;
mod instances;
mod library;
mod options;
mod pass;
mod pipelines;
mod table;
mod textures;

pub use error::Error;
pub use evaluator::Evaluator;
pub use handles::{Batch, Instance, Param, Pass, Template};
pub use library::{Library, Stats};
pub use options::Options;
pub use pass::PassDescriptor;
