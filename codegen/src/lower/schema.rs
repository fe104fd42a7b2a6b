//! Lowers the outputs that the host declares: a target's, or its own fields of the surface.

use matgraph_graph::{Checked, Code, Diagnostic, Graph, Input};

use super::fields::Fields;
use super::{Frame, Lowering};
use crate::ir::ValueId;
use crate::program::schema::Schema;
use crate::program::surface::Field;
use crate::{ShaderOptions, Target};

pub(super) struct Members {
    pub(super) host_fields: Vec<ValueId>,
    /// For a target, the opacity and the normal, which every pass knows.
    pub(super) of_target: Option<Fields>,
}

fn target<'o>(graph: &Graph, options: &'o ShaderOptions) -> Option<&'o Target> {
    options.targets.iter().find(|own| graph.target() == Some(&own.name))
}

pub(super) fn of<'o>(graph: &Graph, options: &'o ShaderOptions) -> Result<Schema<'o>, Diagnostic> {
    match target(graph, options) {
        Some(target) => target.schema(),
        None if graph.shader().is_some() => Ok(Schema::default()),
        None => options.surface_schema(),
    }
}

/// The outputs that reach the program.
pub(super) fn roots<'g>(graph: &'g Graph, schema: &Schema<'_>) -> impl Iterator<Item = &'g Input> {
    let is_member = |name: &str| schema.members.iter().any(|member| member.name == name);
    graph.outputs().filter(move |(name, _)| is_member(name)).map(|(_, input)| input)
}

impl<'g> Lowering<'g> {
    pub(super) fn members(
        &mut self,
        frame: &Frame<'g>,
        checked: &Checked,
        schema: &Schema<'_>,
    ) -> Members {
        let zero = |position| self.ir.constant([0.0; 4], Field::Host(position).info().width);
        let mut host_fields: Vec<ValueId> = (0..schema.host_fields).map(zero).collect();
        let mut surface = Fields::default();
        for (member, given) in schema.members.iter().zip(self.given(frame, checked, schema)) {
            if given.is_none() && member.field == Field::Normal {
                continue;
            }
            let value = given.unwrap_or_else(|| self.ir.literal(member.default, member.width));
            let value = self.ir.fit(value, member.width);
            let first = (member.field, self.ir.fit(value, member.field.info().width));
            let fourth = member.fourth.map(|field| (field, self.ir.swizzle(value, &[3])));
            for (field, value) in std::iter::once(first).chain(fourth) {
                match field {
                    Field::Host(position) => {
                        host_fields[usize::from(position)] = self.bounded(value)
                    }
                    _ => surface.set(field, value),
                }
            }
        }
        Members { host_fields, of_target: target(frame.graph, self.options).map(|_| surface) }
    }

    /// For each member of the schema, the graph's output of that name. A surface's graph may have
    /// other outputs too.
    fn given(
        &mut self,
        frame: &Frame<'g>,
        checked: &Checked,
        schema: &Schema<'_>,
    ) -> Vec<Option<ValueId>> {
        let (graph, members) = (frame.graph, &schema.members);
        let names = || members.iter().map(|member| member.name);
        let mut given = vec![None; members.len()];
        for (name, link) in graph.output_links() {
            let ty = checked.type_of(graph, &link.input).expect("the graph is checked");
            let fault = match (names().position(|own| own == name), target(graph, self.options)) {
                (Some(at), _) if ty.converts_to(members[at].ty) => {
                    let value = self.input(frame, &link.input).number();
                    given[at] = Some(self.ir.float(value));
                    continue;
                }
                (Some(at), _) => {
                    let message =
                        format!("the field `{name}` takes {}, but gets {ty}", members[at].ty);
                    Diagnostic::error(Code::TypeMismatch, message)
                        .with_help("convert it, or pick channels with a swizzle")
                }
                (None, Some(target)) => {
                    let message = format!("the target `{}` has no field `{name}`", target.name);
                    Diagnostic::error(Code::UnknownPort, message)
                        .with_help(format!("it has: {}", names().collect::<Vec<_>>().join(", ")))
                        .suggest(name, names())
                }
                (None, None) => continue,
            };
            self.faults.push(fault.at(link.place.clone()));
        }
        given
    }
}
