//! A material compiler and runtime for wgpu renderers.
//!
//! A material is a [`Graph`] of nodes, built with a [`GraphBuilder`] or read by a [`Loader`]. It
//! compiles to a [`Program`] that holds no values, so that many materials share one pipeline. A
//! [`Library`] keeps the values in a table, with one row for each [`Instance`].
//!
//! | To | Start with |
//! |---|---|
//! | Make a material | [`Loader`], [`GraphBuilder`]; in a tool, [`Graph`] and [`NodeDef`] |
//! | Draw it | [`Library`], [`PassDescriptor`], [`DrawList`] or [`Bins`], [`Watcher`] |
//! | Ship it | `Packer`, [`Pack`], [`rust_bindings`], [`VariantChecker`] |
//! | Use it without wgpu | [`compile`], [`Planner`], [`Shader`], [`Tables`], [`Evaluator`] |
//! | Report faults | [`Diagnostic`] and [`Error`], each with a [`Code`] |
//!
//! ```
//! use matgraph::{Color, GraphBuilder, Material, compile};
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

pub use matgraph_codegen::{
    Assignment, BoundImage, Compiled, Descriptor, Feature, Inputs, PassSource, Planner, Point,
    Program, ProgramKey, Shader, ShaderOptions, SurfaceValues, TableEntry, Tables, Target, Tier,
    UvOrigin, VariantChecker, compile, compile_for, general_constants,
};
#[cfg(feature = "materialx")]
pub use matgraph_graph::to_materialx;
pub use matgraph_graph::{
    Animation, Blend, BlendFactor, BlendOperation, Checked, Code, Color, ColorSpace, Compare, Cull,
    Decode, DepthBias, Diagnostic, Diagnostics, DirectoryResolver, Document, ExtraPass, Format,
    Found, Geometry, Graph, GraphBuilder, Input, Interpolation, Limits, Loader, Material,
    MemoryResolver, Node, NodeDef, NodeId, Pack, Parameter, ParameterId, ParameterKind, Place,
    Port, PortDefault, Preset, RenderState, Repeat, Request, Resolver, Rgba, Script, Semantic,
    Severity, Signature, SmolStr, Source, Stencil, StencilOperation, Terminal, Texture, Type,
    UvTransform, Value, ValueType, Wave, Wire, rust_bindings,
};
#[cfg(feature = "native")]
pub use matgraph_graph::{Draft, json_schema};
pub use matgraph_runtime::{
    Batch, Bins, Changes, Draw, DrawId, DrawList, Error, Evaluator, Executor, Instance, Library,
    Options, Param, Pass, PassDescriptor, Placement, Progress, Setting, SortField, SortOrder,
    Stats, Template, Watcher, extend_device_descriptor,
};
#[cfg(feature = "packer")]
pub use matgraph_runtime::{PackReport, Packer, Project, ProjectLibrary, write_atomically};
pub use wgpu;

/// The types and traits in the signatures of [`GraphBuilder`] and [`Wire`]. The traits are for
/// bounds, and not to be implemented elsewhere.
pub mod builder {
    pub use matgraph_graph::{Combine, NodeBuilder, Numeric, Operand, SurfaceBuilder, Vector};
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
