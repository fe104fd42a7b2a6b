//! matgraph's back end for wgpu: a store, and the tables, textures and pipelines that follow it.
//!
//! The store decides what is drawn with what, and this crate only makes the GPU objects for that.
//! Slow work runs on workers, so that a frame waits for no pipeline and no image.
//!
//! This crate knows no window, mesh or light. `matgraph` re-exports all of it on wgpu 30, and
//! `matgraph-wgpu31` is the same source on wgpu 31. Start at [`Library`].

mod batches;
mod bindings;
mod checked;
pub mod draw;
mod evaluator;
#[cfg(all(target_arch = "wasm32", target_os = "unknown"))]
mod fetching;
mod gpu;
mod handles;
mod jobs;
mod library;
mod options;
#[cfg(feature = "packer")]
mod packer;
mod pipelines;
mod stamps;
mod stats;
mod table;
mod textures;
mod tier;
mod versions;
mod watcher;
mod workers;

#[doc(inline)]
pub use matgraph_store::{
    Code, Color, ColorSpace, Decode, Diagnostic, Diagnostics, Document, Error, Feature, Graph,
    GraphBuilder, HostField, Instance, Loader, Lobe, Material, Pack, Param, PixelFormat, Preset,
    RenderState, Rgba, Script, Setting, Severity, ShaderOptions, Target, Template, Texture, Tier,
    Type, UvOrigin, UvTransform, Value, animation, builder, graph, state,
};
// On wgpu 30, `matgraph` has this re-export.
#[cfg(wgpu31)]
pub use wgpu;

pub use self::handles::{Batch, Pass};
pub use self::jobs::{Job, JobKind, Priority};
pub use self::library::Library;
pub use self::options::Options;
pub use self::pipelines::PassDescriptor;
pub use self::stats::{Progress, Stats};
pub use self::tier::extend_device_descriptor;
pub use self::watcher::{Changes, Watcher};

/// Programs, shaders, tables and pixels without a GPU, for tools and for engines on other APIs.
/// A [`Library`] does all of this itself.
pub mod compiler {
    pub use matgraph_codegen::{Point, SurfaceValues};
    pub use matgraph_store::compiler::*;

    pub use crate::evaluator::Evaluator;
}

/// Where a [`Loader`] gets its files, how large they may be, and other formats for it.
pub mod files {
    pub use matgraph_store::files::*;

    #[cfg(all(target_arch = "wasm32", target_os = "unknown"))]
    pub use crate::fetching::FetchResolver;
    #[cfg(feature = "packer")]
    pub use crate::packer::{OutputGuard, write_atomically};
    pub use crate::textures::check::ImageChecker;
    pub use crate::textures::loaded::LoadedImage;
}

/// Builds a [`Pack`] and its typed bindings, as a build script does.
pub mod packing {
    pub use matgraph_graph::rust_bindings;

    #[cfg(feature = "packer")]
    pub use crate::packer::{PackReport, Packer, Profile, Project, ProjectLibrary};
}

use self::compiler::Evaluator;
use self::draw::{Bins, DrawList};
use self::files::ImageChecker;
#[cfg(feature = "packer")]
use self::packer::{OutputGuard, Packer, Project, ProjectLibrary};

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
