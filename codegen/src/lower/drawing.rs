//! Gathers a material's terminals into fields: its surface or target, its paths and its extra passes.

use matgraph_graph::{Checked, Code, Diagnostic, Graph, Input, Terminal};

use super::fields::Fields;
use super::lowered::Lowered;
use super::{Frame, Lowering, primitives};
use crate::ir::{Math, ValueId, Varying};
use crate::program::surface::Field;
use crate::{ShaderOptions, Target};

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
    let fields = graph.outputs().filter(|_| graph.target().is_some());
    own.chain(extra).chain(paths(graph, options).chain(fields).map(|entry| entry.1))
}

fn paths<'g>(
    graph: &'g Graph,
    options: &'g ShaderOptions,
) -> impl Iterator<Item = (&'g str, &'g Input)> {
    graph.path_surfaces().filter(|entry| options.paths.iter().any(|path| path == entry.0))
}

impl<'g> Lowering<'g> {
    pub(super) fn material(&mut self, frame: &Frame<'g>, checked: &Checked) -> Fields {
        let (graph, options) = (frame.graph, self.options);
        let mut surface = match options.targets.iter().find(|own| graph.target() == Some(&own.name))
        {
            Some(target) => self.target(frame, checked, target).into(),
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

    /// A host culls by the bound, so no vertex may pass it.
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

    fn target(&mut self, frame: &Frame<'g>, checked: &Checked, target: &Target) -> Fields {
        let (graph, mut fields) = (frame.graph, Fields::default());
        let members = self.faults.keep(target.members()).unwrap_or_default();
        let mut given = vec![None; members.len()];
        for (name, link) in graph.output_links() {
            let ty = checked.type_of(graph, &link.input).expect("the graph is checked");
            let fault = match members.iter().position(|member| member.name == name) {
                Some(at) if ty.converts_to(members[at].ty) => {
                    let value = self.input(frame, &link.input).number();
                    given[at] = Some(self.ir.float(value));
                    continue;
                }
                Some(at) => Diagnostic::error(
                    Code::TypeMismatch,
                    format!("the field `{name}` takes {}, but gets {ty}", members[at].ty),
                )
                .with_help("convert it, or pick channels with a swizzle"),
                None => Diagnostic::error(
                    Code::UnknownPort,
                    format!("the target `{}` has no field `{name}`", target.name),
                )
                .with_help(format!(
                    "it has: {}",
                    members.iter().map(|member| member.name).collect::<Vec<_>>().join(", ")
                ))
                .suggest(name, members.iter().map(|member| member.name)),
            };
            self.faults.push(fault.at(link.place.clone()));
        }
        for (member, given) in members.iter().zip(given) {
            if given.is_none() && member.homes == [Field::Normal] {
                continue;
            }
            let value = given.unwrap_or_else(|| self.ir.literal(member.default, member.width));
            let value = self.ir.fit(value, member.width);
            fields.set(member.homes[0], self.ir.fit(value, member.homes[0].info().width));
            for &last in member.homes[1..].iter() {
                fields.set(last, self.ir.swizzle(value, &[3]));
            }
        }
        fields
    }
}
