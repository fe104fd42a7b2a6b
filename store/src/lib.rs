//! matgraph's materials without a GPU, for engines that own their pipelines, bind groups and images.
//!
//! A [`Store`] holds templates and instances, and works out all that drawing them takes: the bytes
//! of the tables, the images to load, and a [`DrawKey`] with the shaders and the bindings of each
//! class of instances. It starts no thread, reads no clock and opens no file, so it also runs on
//! `wasm32`. A renderer on wgpu can use the `matgraph` crate instead, which does the rest too.
//!
//! ```
//! use matgraph_store::{Color, GraphBuilder, Store, StoreOptions};
//!
//! let g = GraphBuilder::new("paint");
//! g.surface().base_color(g.param("paint", Color::srgb(0.8, 0.1, 0.1)));
//! let mut store = Store::new(StoreOptions::default());
//! let template = store.add(&g.finish()?.into())?;
//! let blue = store.instantiate(template)?;
//! store.set_by_name(blue, "paint", Color::srgb(0.1, 0.1, 0.8))?;
//!
//! // Once a frame:
//! for change in store.commit()?.tables {
//!     for range in change.ranges {
//!         let _upload = &store.table(change.table)[range];
//!     }
//! }
//! let key = store.draw_key(store.class(blue)?).expect("a commit plans every class");
//! let wgsl = key.general().shader.wgsl(None, &store.options().shader)?;
//! assert!(wgsl.contains("fn mg_surface("));
//! # Ok::<(), matgraph_store::Error>(())
//! ```

mod bindings;
mod classes;
mod draw_key;
mod error;
mod events;
mod handles;
mod images;
mod instances;
mod options;
mod planning;
#[doc(hidden)]
pub mod pool;
mod promoting;
mod reload;
mod rows;
mod settings;
mod store;
mod table;
mod tables;
mod variants;

pub use matgraph_codegen::{
    Dimension, Feature, HostField, ImageLayout, Lobe, ShaderOptions, Target, Tier, TileGrid,
    UvOrigin,
};
pub use matgraph_graph::{
    Code, Color, ColorSpace, Decode, Diagnostic, Diagnostics, Document, Graph, GraphBuilder,
    Loader, Material, Pack, PixelFormat, Preset, RenderState, Rgba, Script, Severity, Texture,
    Type, UvTransform, Value,
};

#[doc(hidden)]
pub use self::bindings::check_bindings;
pub use self::bindings::{AddressMode, Binding, Bindings, Filter, Sampler};
pub use self::draw_key::{DrawKey, ShaderChoice};
pub use self::error::Error;
pub use self::events::{Commit, Events};
#[doc(hidden)]
pub use self::handles::Owner;
pub use self::handles::{ClassId, ImageId, Instance, Param, Template};
pub use self::images::{ImageRequest, ImageState};
pub use self::options::StoreOptions;
pub use self::settings::Setting;
pub use self::store::{Store, StoreStats};
pub use self::table::{TABLE_WIDTH, TableChange, TableId};
#[doc(hidden)]
pub use self::variants::PackCaches;

matgraph_graph::debug_by_name!(Store);

/// The manual's Rust is compiled with the tests.
#[cfg(doctest)]
#[doc = include_str!("../../docs/store.md")]
struct Manual;

/// Values that change with time.
pub mod animation {
    pub use matgraph_graph::{Animation, Clip, Interpolation, Repeat, Wave};
}

/// The typed wires of a [`GraphBuilder`], and the traits that say which of them combine.
pub mod builder {
    pub use matgraph_graph::{
        Bsdf, Combine, Displacement, Edf, ExtraPassBuilder, Field, NodeBuilder, Numeric, Operand,
        Operands, Subgraph, Surface, SurfaceBuilder, TargetBuilder, ValueType, Values, Vdf, Vector,
        Wire, models,
    };
}

/// Programs, shaders and tables, for tools and for engines that build their own pipelines.
pub mod compiler {
    pub use matgraph_codegen::{
        Assignment, Compiled, Cost, Descriptor, Inputs, PassSource, Planner, Program, ProgramKey,
        Shader, VariantChecker, WgslParts, compile, compile_for, costs, general_constants,
    };

    pub use crate::planning::pipeline_alone;
    pub use crate::tables::{BoundImage, TableEntry, Tables};
}

/// Where a [`Loader`] gets its files, how large they may be, and other formats for it.
pub mod files {
    #[cfg(feature = "materialx")]
    pub use matgraph_graph::to_materialx;
    pub use matgraph_graph::{
        DirectoryResolver, Format, Found, Limits, MemoryResolver, Place, RangedFile, Request,
        Resolver, SceneFormat, Source, tiles,
    };
    #[cfg(feature = "native")]
    pub use matgraph_graph::{Draft, json_schema};
}

/// The parts of a [`Graph`], for tools that read or edit one.
pub mod graph {
    pub use matgraph_graph::{
        Checked, ExtraPass, Geometry, Input, Node, NodeDef, NodeId, Parameter, ParameterId,
        ParameterKind, Port, PortDefault, Semantic, Signature, SmolStr, Terminal,
    };
}

/// The parts of a [`RenderState`] that a [`Preset`] does not cover.
pub mod state {
    pub use matgraph_graph::{
        Blend, BlendFactor, BlendOperation, Compare, Cull, DepthBias, Stencil, StencilOperation,
    };
}
