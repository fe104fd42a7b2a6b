//! Typed inputs of the graph's OpenPBR surface.

use super::{GraphBuilder, Operand};
use crate::{Color, Input, Node, NodeId, Terminal};

/// Feeds the graph's OpenPBR surface. Each input has a method of its name, and the usual ones have a
/// shorter one too. [`models`](super::models) has the other shading models.
#[derive(Clone, Copy)]
pub struct SurfaceBuilder<'g> {
    builder: &'g GraphBuilder,
    node: NodeId,
}

impl GraphBuilder {
    /// The graph's surface, which is OpenPBR with its defaults until inputs are fed.
    pub fn surface(&self) -> SurfaceBuilder<'_> {
        let graph = &mut self.0.borrow_mut().graph;
        let node = graph.terminal(Terminal::Surface).and_then(Input::node).unwrap_or_else(|| {
            let node = graph.add_unnamed(Node::standard("open_pbr_surface"));
            graph.set_terminal(Terminal::Surface, node);
            node
        });
        SurfaceBuilder { builder: self, node }
    }
}

macro_rules! inputs {
    ($($method:ident $port:literal $rust:ty;)*) => {$(
        #[doc = concat!("Feeds `", $port, "`.")]
        pub fn $method(self, value: impl Operand<Type = $rust>) -> Self {
            self.with($port, value)
        }
    )*};
}

impl SurfaceBuilder<'_> {
    inputs! {
        metalness "base_metalness" f32;
        roughness "specular_roughness" f32;
        ior "specular_ior" f32;
        transmission "transmission_weight" f32;
        coat "coat_weight" f32;
        fuzz "fuzz_weight" f32;
        opacity "geometry_opacity" f32;
        normal "geometry_normal" [f32; 3];
    }

    /// Feeds `emission_color` and `emission_luminance`.
    pub fn emission(
        self,
        color: impl Operand<Type = Color>,
        luminance: impl Operand<Type = f32>,
    ) -> Self {
        self.with("emission_color", color).with("emission_luminance", luminance)
    }

    /// Feeds any input, by its name. Its type is checked at `finish`.
    pub fn with(self, port: &str, value: impl Operand) -> Self {
        let input = value.into_input(self.builder);
        let connected = self.builder.0.borrow_mut().graph.connect(self.node, port, input);
        self.builder.keep(connected);
        self
    }
}
