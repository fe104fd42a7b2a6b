//! The runtime: templates, instances, the material table, textures and pipelines, on wgpu.
//!
//! This crate knows no window, mesh or light. Depend on `matgraph`, which re-exports it.

mod bindings;
mod bins;
mod checked;
mod class;
mod draw_list;
mod error;
mod evaluator;
mod family;
mod grouping;
mod handles;
mod instances;
mod layouts;
mod library;
mod options;
#[cfg(feature = "packer")]
mod packer;
mod pass;
mod pipelines;
mod pool;
mod sort;
mod stamps;
mod state;
mod table;
mod textures;
mod tier;
mod watcher;
mod workers;

pub use bins::Bins;
pub use draw_list::{Draw, DrawId, DrawList};
pub use error::Error;
pub use evaluator::Evaluator;
pub use handles::{Batch, Instance, Param, Pass, Template};
pub use library::{Library, Progress, Setting, Stats};
pub use options::Options;
#[cfg(feature = "packer")]
pub use packer::{PackReport, Packer, Project, ProjectLibrary, write_atomically};
pub use pass::PassDescriptor;
pub use sort::{Placement, SortField, SortOrder};
pub use tier::extend_device_descriptor;
pub use watcher::{Changes, Watcher};
pub use workers::Executor;

matgraph_graph::debug_by_name!(Bins, DrawList<T>, Evaluator, Library, Options, Watcher);
#[cfg(feature = "packer")]
matgraph_graph::debug_by_name!(Packer, Project, ProjectLibrary);
