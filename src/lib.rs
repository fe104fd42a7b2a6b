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

pub use matgraph_runtime::*;
pub use wgpu;

/// The manual's Rust is compiled with the tests.
#[cfg(all(doctest, feature = "packer", feature = "native"))]
mod manual {
    #[doc = include_str!("../README.md")]
    struct Readme;
    #[cfg(feature = "glam")]
    #[doc = include_str!("../docs/builder.md")]
    struct Builder;
    #[doc = include_str!("../docs/images.md")]
    struct Images;
    #[doc = include_str!("../docs/loading.md")]
    struct Loading;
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
