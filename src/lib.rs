//! A material compiler and runtime for wgpu renderers.
//!
//! A [`Material`] is a [`Graph`] of nodes, built with a [`GraphBuilder`] or read by a [`Loader`]. It
//! compiles to a program that holds no values, so that many materials share one pipeline. A
//! [`Library`] keeps the values in a table, with one row for each [`Instance`], and joins the
//! programs to the WGSL of your [passes](PassDescriptor).
//!
//! This page has what most renderers use, and the modules have the rest.
//!
//! ```
//! use matgraph::compiler::compile;
//! use matgraph::{Color, GraphBuilder, Material};
//!
//! let striped = |color: Color, stripes: f32| {
//!     let g = GraphBuilder::new("striped");
//!     let stripe = (g.uv().x() * stripes).fract();
//!     g.surface().base_color(g.param("color", color) * stripe);
//!     compile(&Material::from(g.finish()?))
//! };
//! let red = striped(Color::srgb(0.8, 0.1, 0.1), 4.0)?;
//! let blue = striped(Color::srgb(0.1, 0.1, 0.8), 20.0)?;
//! assert_eq!(red.program(), blue.program());
//! # Ok::<(), matgraph::Diagnostics>(())
//! ```

pub use matgraph_codegen::{Feature, ShaderOptions, Target, Tier, UvOrigin};
pub use matgraph_graph::{
    Code, Color, ColorSpace, Decode, Diagnostic, Diagnostics, Document, Graph, GraphBuilder,
    Loader, Material, Pack, Preset, RenderState, Rgba, Script, Severity, Texture, Type,
    UvTransform, Value,
};
pub use matgraph_runtime::{
    Batch, Changes, Error, Instance, Library, Options, Param, Pass, PassDescriptor, Progress,
    Setting, Stats, Template, Watcher, extend_device_descriptor,
};
pub use wgpu;

/// Values that change with time, for [`Library::animate`] and [`Material::animate`].
pub mod animation {
    pub use matgraph_graph::{Animation, Clip, Interpolation, Repeat, Wave};
}

/// The typed wires of a [`GraphBuilder`], and the traits that say which of them combine.
pub mod builder {
    pub use matgraph_graph::{
        Combine, NodeBuilder, Numeric, Operand, SurfaceBuilder, ValueType, Vector, Wire,
    };
}

/// Programs, shaders, tables and pixels without a GPU, for tools and for engines on other APIs.
/// A [`Library`] does all of this itself.
pub mod compiler {
    pub use matgraph_codegen::{
        Assignment, BoundImage, Compiled, Descriptor, Inputs, PassSource, Planner, Point, Program,
        ProgramKey, Shader, SurfaceValues, TableEntry, Tables, VariantChecker, compile,
        compile_for, general_constants,
    };
    pub use matgraph_runtime::Evaluator;
}

/// Sorts objects into few draws: on the CPU with a [`DrawList`](draw::DrawList), or on the GPU with
/// [`Bins`](draw::Bins).
pub mod draw {
    pub use matgraph_runtime::{
        Bins, Draw, DrawId, DrawList, Placement, Skipped, SortField, SortOrder,
    };
}

/// Where a [`Loader`] gets its files, how large they may be, and other formats for it.
pub mod files {
    #[cfg(feature = "materialx")]
    pub use matgraph_graph::to_materialx;
    pub use matgraph_graph::{
        DirectoryResolver, Format, Found, Limits, MemoryResolver, Place, Request, Resolver, Source,
    };
    #[cfg(feature = "native")]
    pub use matgraph_graph::{Draft, json_schema};
    pub use matgraph_runtime::ImageChecker;
    #[cfg(feature = "packer")]
    pub use matgraph_runtime::{OutputGuard, write_atomically};
}

/// The parts of a [`Graph`], for tools that read or edit one.
pub mod graph {
    pub use matgraph_graph::{
        Checked, ExtraPass, Geometry, Input, Node, NodeDef, NodeId, Parameter, ParameterId,
        ParameterKind, Port, PortDefault, Semantic, Signature, SmolStr, Terminal,
    };
}

/// Builds a [`Pack`] and its typed bindings, as a build script does.
pub mod packing {
    pub use matgraph_graph::rust_bindings;
    #[cfg(feature = "packer")]
    pub use matgraph_runtime::{PackReport, Packer, Project, ProjectLibrary};
}

/// The parts of a [`RenderState`] that a [`Preset`] does not cover.
pub mod state {
    pub use matgraph_graph::{
        Blend, BlendFactor, BlendOperation, Compare, Cull, DepthBias, Stencil, StencilOperation,
    };
}

/// The manual's Rust is compiled with the tests.
#[cfg(all(doctest, feature = "packer", feature = "native"))]
mod manual {
    #[doc = include_str!("../README.md")]
    struct Readme;
    #[doc = include_str!("../docs/diagnostics.md")]
    struct Diagnostics;
    #[doc = include_str!("../docs/first-material.md")]
    struct FirstMaterial;
    #[doc = include_str!("../docs/integration.md")]
    struct Integration;
    #[doc = include_str!("../docs/runtime.md")]
    struct Runtime;
    #[doc = include_str!("../docs/shipping.md")]
    struct Shipping;
}
