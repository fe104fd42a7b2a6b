//! Gathers a material's terminals into fields: its surface or target, its paths and its extra passes.

use matgraph_graph::{Graph, Input, Terminal};

use super::fields::Fields;
use super::lowered::Lowered;
use super::{Frame, Lowering, primitives};
use crate::ShaderOptions;
use crate::ir::{Math, ValueId, Varying};
use crate::program::surface::Field;

/// The inputs that reach the program.
pub(super) fn roots<'g>(
    graph: &'g Graph,
    options: &'g ShaderOptions,
) -> impl Iterator<Item = &'g Input> {
    let own = Terminal::DRAWN
        .into_iter()
        .chain([Terminal::OffsetBound])
        .filter_map(|terminal| graph.terminal(terminal));
    let extra = graph.extra_passes().iter().flat_map(|pass| {
        Terminal::DRAWN.into_iter().filter_map(|terminal| pass.terminal(terminal))
    });
    own.chain(extra).chain(paths(graph, options).map(|entry| entry.1))
}

fn paths<'g>(
    graph: &'g Graph,
    options: &'g ShaderOptions,
) -> impl Iterator<Item = (&'g str, &'g Input)> {
    graph.path_surfaces().filter(|entry| options.paths.iter().any(|path| path == entry.0))
}

impl<'g> Lowering<'g> {
    /// `of_target` stands for the surface of a material that fills one of the host's targets.
    pub(super) fn material(&mut self, frame: &Frame<'g>, of_target: Option<Fields>) -> Fields {
        let (graph, options) = (frame.graph, self.options);
        let mut surface = match of_target {
            Some(fields) => fields.into(),
            None => graph
                .terminal(Terminal::Surface)
                .map_or(Lowered::Nothing, |input| self.input(frame, input)),
        };
        for (path, input) in paths(graph, options) {
            let own = self.input(frame, input);
            surface = self.on_path(path, &own, surface);
        }

        let mut fields = self.drawing(frame, surface, |terminal| graph.terminal(terminal));
        for (number, pass) in (1u8..).zip(graph.extra_passes()) {
            let surface =
                self.input(frame, pass.terminal(Terminal::Surface).expect("the graph is checked"));
            let own = self.drawing(frame, surface, |terminal| pass.terminal(terminal));
            let drawn = self.ir.varying(Varying::ExtraPass);
            let number = self.ir.number(number.into());
            fields = self.pick_surface(&own, &fields, |this, own, usual| {
                this.ir.math(Math::IfEqual, &[drawn, number, own, usual])
            });
        }
        fields
    }

    fn drawing(
        &mut self,
        frame: &Frame<'g>,
        mut surface: Lowered,
        terminal: impl Fn(Terminal) -> Option<&'g Input>,
    ) -> Fields {
        if let Some(offset) = terminal(Terminal::VertexOffset) {
            let offset = self.input(frame, offset);
            surface = primitives::displaced(self, &[surface, offset]);
        }
        let mut fields = self.fields(&surface);
        for (field, own) in [
            (Field::AlphaCutoff, Terminal::AlphaCutoff),
            (Field::VertexNormal, Terminal::VertexNormal),
            (Field::DepthOffset, Terminal::DepthOffset),
        ] {
            fields.set(field, terminal(own).map(|input| self.input(frame, input).number()));
        }
        if let Some(bound) = frame.graph.terminal(Terminal::OffsetBound) {
            let bound = self.input(frame, bound).number();
            self.cut_offset(&mut fields, bound);
        }
        fields
    }

    /// Clamps the vertex offset to its bound. The host culls by that bound, so no vertex may move
    /// further.
    fn cut_offset(&mut self, fields: &mut Fields, bound: ValueId) {
        let [offset, along] =
            [Field::VertexOffset, Field::Displacement].map(|field| self.field(fields, field));
        let normal = self.ir.varying(Varying::Normal);
        let outward = self.times(normal, along);
        let whole = self.plus(offset, outward);
        let [zero, one] = [0.0, 1.0].map(|x| self.ir.number(x));
        let length = self.ir.math(Math::Length, &[whole]);
        let share = self.over(bound, length);
        let share = self.ir.math(Math::Clamp, &[share, zero, one]);
        fields.set(Field::VertexOffset, self.times(whole, share));
        fields.set(Field::Displacement, None);
    }
}
