//! Material graphs: their types, the node library, the graph itself, a typed builder and the file
//! formats.
//!
//! Every format is read into the same `Graph`, so the compiler knows nothing of files. `load` finds
//! a file's format, `nodes` defines the kinds of node, and `check` proves a graph well typed.
//!
//! This crate generates no WGSL and knows no GPU. Depend on `matgraph`, which re-exports its stable
//! part.

// The literals of the JSON schema need the higher limit.
#![recursion_limit = "256"]
// The readers share helpers that are unused when their features are off.
#![cfg_attr(
    not(all(feature = "native", feature = "usd", feature = "gltf", feature = "blend")),
    allow(dead_code)
)]

/// Gives a type a `Debug` that shows its name alone, where its fields have none or are too many.
#[doc(hidden)]
#[macro_export]
macro_rules! debug_by_name {
    ($($name:ident $(<$($parameter:tt),*>)?),*) => {$(
        impl $(<$($parameter),*>)? std::fmt::Debug for $name $(<$($parameter),*>)? {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.debug_struct(stringify!($name)).finish_non_exhaustive()
            }
        }
    )*};
}

debug_by_name!(
    GraphBuilder,
    Loader,
    NodeBuilder<'g>,
    Pack,
    Request<'r>,
    Subgraph<A, R>,
    SurfaceBuilder<'g>,
    Wire<'g, T>
);

mod animation;
mod bindings;
#[cfg(feature = "blend")]
mod blend;
mod builder;
mod check;
mod clip;
mod composite;
mod diagnostic;
pub mod expression;
#[cfg(feature = "gltf")]
mod gltf;
mod graph;
pub mod limits;
mod load;
mod material;
#[cfg(feature = "materialx")]
mod materialx;
#[cfg(feature = "native")]
mod native;
pub mod nodes;
#[doc(hidden)]
pub mod packed;
#[doc(hidden)]
pub mod script;
mod state;
#[cfg(any(feature = "native", feature = "gltf"))]
mod tree;
#[cfg(feature = "usd")]
mod usd;
mod value;
#[doc(hidden)]
pub mod walk;

pub use animation::{Animation, Interpolation, Repeat, Wave};
pub use bindings::rust_bindings;
pub use builder::{
    Bsdf, Combine, Displacement, Edf, ExtraPassBuilder, Field, GraphBuilder, NodeBuilder, Numeric,
    Operand, Operands, Subgraph, Surface, SurfaceBuilder, TargetBuilder, Values, Vdf, Vector, Wire,
    models,
};
pub use check::{Checked, channel_index};
pub use clip::Clip;
pub use composite::{
    Composite, CompositeNode, CompositePart, Compression, Reads, SplitComposites, TextureReads,
};
pub use diagnostic::source::{Place, Source};
pub use diagnostic::{Code, Diagnostic, Diagnostics, Severity};
pub use graph::Graph;
pub use graph::geometry::Geometry;
pub use graph::node::{Input, Link, Node, NodeId, ParameterId};
pub use graph::parameter::{Parameter, ParameterKind, Semantic};
pub use graph::terminal::{ExtraPass, Terminal};
pub use limits::Limits;
#[doc(hidden)]
pub use load::images::{ImageFiles, TileFile};
#[doc(hidden)]
pub use load::presence::{lacks_image, listed_tiles};
#[doc(hidden)]
pub use load::ranges::SeekingFile;
pub use load::{
    DirectoryResolver, Document, Format, Found, Loader, MemoryResolver, RangedFile, Request,
    Resolver, SceneFormat,
};
pub use material::Material;
#[cfg(feature = "materialx")]
pub use materialx::to_materialx;
#[cfg(feature = "native")]
pub use native::{Draft, json_schema};
pub use nodes::{NodeDef, Port, PortDefault, Signature};
pub use packed::Pack;
pub use script::Script;
pub use smol_str::SmolStr;
pub use state::{
    Blend, BlendFactor, BlendOperation, Compare, Cull, DepthBias, Preset, RenderState, Stencil,
    StencilOperation,
};
pub use value::color::{Color, ColorSpace, Primaries, Rgba, Transfer};
pub use value::pixels::PixelFormat;
#[doc(hidden)]
pub use value::texture::MipRule;
pub use value::texture::{Decode, Texture};
pub use value::tiles::tiles;
pub use value::types::{Shape, Type};
pub use value::{UvTransform, Value, ValueType};
