//! The runtime: templates, instances, the material table, textures and pipelines, on wgpu.
//!
//! This crate knows no window, mesh or light. Depend on `matgraph`, which re-exports it.

mod bindings;
mod checked;
mod class;
mod draw;
mod error;
mod evaluator;
mod family;
mod handles;
mod instances;
mod library;
mod options;
#[cfg(feature = "packer")]
mod packer;
mod pipelines;
mod pool;
mod stamps;
mod table;
mod textures;
mod tier;
mod watcher;
mod workers;

pub use draw::{Bins, Draw, DrawId, DrawList, Placement, Skipped, SortField, SortOrder};
pub use error::Error;
pub use evaluator::Evaluator;
pub use handles::{Batch, Instance, Param, Pass, Template};
pub use library::{Library, Progress, Setting, Stats};
pub use options::Options;
#[cfg(feature = "packer")]
pub use packer::{OutputGuard, PackReport, Packer, Project, ProjectLibrary, write_atomically};
pub use pipelines::PassDescriptor;
pub use textures::check::ImageChecker;
pub use tier::extend_device_descriptor;
pub use watcher::{Changes, Watcher};
pub use workers::Executor;

matgraph_graph::debug_by_name!(
    Bins,
    DrawList<T>,
    Evaluator,
    ImageChecker,
    Library,
    Options,
    Watcher
);
#[cfg(feature = "packer")]
matgraph_graph::debug_by_name!(OutputGuard, Packer, Project, ProjectLibrary);
