//! Writes the nodes of one graph. MaterialX converts nothing by itself, so this adds the conversions.

use rustc_hash::FxHashMap;

use super::Exporter;
use super::tag::{Names, Tag};
use super::wire::{Wire, inexpressible, type_name};
use crate::{
    Diagnostic, Diagnostics, Graph, Input, Node, NodeId, Parameter, ParameterKind, PortDefault,
    Signature, Type, Value,
};

pub(super) type Written<T = Wire> = Result<T, Diagnostic>;

pub(super) struct Network<'n, 'e> {
    pub(super) exporter: &'n mut Exporter<'e>,
    pub(super) names: Names,
    /// The parameters, as `input` elements.
    pub(super) interface: Vec<Tag>,
    pub(super) parameters: Vec<Wire>,
    pub(super) nodes: Vec<Tag>,
    outputs: FxHashMap<NodeId, Vec<Wire>>,
}

/// A node of the graph, with the wires that reach its connected ports.
pub(super) struct Call<'g> {
    pub(super) node: &'g Node,
    pub(super) signature: &'g Signature,
    pub(super) inputs: Vec<(usize, Wire)>,
}

impl<'n, 'e> Network<'n, 'e> {
    /// Writes a graph's nodes. For a material's own graph, `values` has the value of each
    /// parameter.
    pub(super) fn write(
        exporter: &'n mut Exporter<'e>,
        graph: &Graph,
        values: Option<&[&Value]>,
    ) -> Result<Self, Diagnostics> {
        let checked = graph.check()?;
        let (names, interface, parameters, nodes, outputs) = Default::default();
        let mut network = Network { exporter, names, interface, parameters, nodes, outputs };
        for (index, parameter) in graph.parameters().iter().enumerate() {
            let declared = network.declare(parameter, values.map(|values| values[index]));
            declared.map_err(|fault| fault.at(parameter.place.clone()))?;
        }
        let mut faults = Diagnostics::default();
        for &id in checked.order() {
            let (Some(node), Some(signature)) = (graph.node(id), checked.signature(graph, id))
            else {
                continue;
            };
            let inputs =
                node.links.iter().map(|(port, link)| (*port, network.wire(&link.input))).collect();
            let call = Call { node, signature, inputs };
            let outputs = match node.def().subgraph() {
                Some(_) => network.use_subgraph(call),
                None => network.translate(call).map_err(|fault| {
                    let message = format!("in {}, {}", node.describe(), fault.message());
                    let named = Diagnostic::error(fault.code(), message).at(node.place().cloned());
                    fault.help().into_iter().fold(named.on_node(id), Diagnostic::with_help).into()
                }),
            };
            // A stand-in lets the other nodes' faults be listed too.
            let stand_ins =
                || signature.outputs().iter().map(|&ty| Value::neutral(ty).into()).collect();
            let outputs = outputs.map_err(|found: Diagnostics| faults.extend(found));
            network.outputs.insert(id, outputs.unwrap_or_else(|()| stand_ins()));
        }
        if faults.is_empty() { Ok(network) } else { Err(faults) }
    }

    fn declare(&mut self, parameter: &Parameter, current: Option<&Value>) -> Written<()> {
        let name = self.names.claim(&parameter.name);
        let value = current.unwrap_or(&parameter.default);
        let choices = parameter.choices.clone();
        let (wire, tag) = match choices
            .iter()
            .position(|choice| *value == Value::String(choice.clone()))
        {
            Some(index) => {
                let numbers: Vec<String> =
                    (0..choices.len()).map(|number| number.to_string()).collect();
                let labels: Vec<String> =
                    choices.iter().map(|choice| choice.replace(',', " ")).collect();
                let tag = Wire::from(index as i32).port("input", &name, self.exporter.file)?;
                let tag = tag.with("enum", labels.join(",")).with("enumvalues", numbers.join(","));
                (Wire::Enum { name: name.clone(), choices, current: current.cloned() }, tag)
            }
            None => {
                let geometry = parameter.geometry.filter(|_| current.is_none());
                let tag = match geometry {
                    Some(geometry) => Tag::new("input", &name)
                        .with("type", type_name(value.ty()))
                        .with("defaultgeomprop", super::geometry_name(geometry, value.ty())?),
                    None => Wire::Value(value.clone()).port("input", &name, self.exporter.file)?,
                };
                (Wire::Interface { name: name.clone(), ty: value.ty() }, tag)
            }
        };
        let width = value
            .ty()
            .shape()
            .filter(|shape| shape.rows == 1 && value.ty() != Type::Boolean)
            .map(|shape| shape.width);
        let end = |end: usize| {
            let number = parameter.range?[end];
            Some(
                vec![
                    if value.ty() == Type::Integer { number.round() } else { number }.to_string();
                    width?
                ]
                .join(", "),
            )
        };
        let is_uniform = current.is_none()
            && (parameter.kind != ParameterKind::Value
                || value.ty().shape().is_none() && !value.ty().is_closure());
        self.interface.push(
            tag.with_some(
                "uiname",
                parameter.label.as_ref().or((name != parameter.name).then_some(&parameter.name)),
            )
            .with_some("uifolder", parameter.group.as_ref())
            .with_some("uisoftmin", end(0))
            .with_some("uisoftmax", end(1))
            .with_some("uivisible", parameter.hidden.then_some(false))
            .with_some("uniform", is_uniform.then_some(true)),
        );
        self.parameters.push(wire);
        Ok(())
    }

    pub(super) fn wire(&self, input: &Input) -> Wire {
        match input {
            Input::Value(value) => Wire::Value(value.clone()),
            Input::Parameter(id) => self.parameters[id.index()].clone(),
            Input::Output(node, output) => self.outputs[node][*output].clone(),
        }
    }

    /// Adds a node whose wires have just the types that its MaterialX definition takes.
    pub(super) fn emit(&mut self, op: &str, ty: Type, inputs: &[(&str, &Wire)]) -> Written {
        let name = self.push(op, op, type_name(ty), inputs)?;
        Ok(Wire::Node { name, output: None, ty, is_material: false })
    }

    pub(super) fn push(
        &mut self,
        op: &str,
        wish: &str,
        ty: &str,
        inputs: &[(&str, &Wire)],
    ) -> Written<String> {
        let name = self.names.claim(wish);
        let mut tag = Tag::new(op, &name).with("type", ty);
        for (port, wire) in
            inputs.iter().filter(|entry| !matches!(entry.1, Wire::Value(Value::Nothing(_))))
        {
            if wire.is_material() {
                return Err(inexpressible(
                    "a material that feeds another node",
                    "connect its surface instead",
                ));
            }
            tag.children.push(wire.port("input", port, self.exporter.file)?);
        }
        self.nodes.push(tag);
        Ok(name)
    }

    pub(super) fn convert(&mut self, wire: &Wire, ty: Type) -> Written {
        match wire {
            Wire::Enum { current: Some(current), .. } if ty == Type::String => {
                Ok(current.clone().into())
            }
            Wire::Enum { .. } if ty == Type::String => Err(inexpressible(
                "a subgraph's enum switch on a port that takes text",
                "write the text on the port",
            )),
            _ if wire.ty() == ty => Ok(wire.clone()),
            _ if wire.ty() == Type::Displacement => Err(inexpressible(
                "a displacement that is used as a vector",
                "use it only as the vertex offset",
            )),
            Wire::Value(value) if let Some(value) = value.convert(ty) => Ok(value.into()),
            _ if ty == Type::Float && wire.ty().is_vector() => self.channel(wire, 0),
            _ => self.emit("convert", ty, &[("in", wire)]),
        }
    }

    /// Makes a wire come from a node, as outputs require, and as do ports that ignore a plain
    /// value.
    pub(super) fn as_node(&mut self, wire: &Wire) -> Written {
        match wire {
            Wire::Node { .. } => Ok(wire.clone()),
            _ if wire.ty().is_closure() && wire.ty() != Type::Surface => {
                self.emit("mix", wire.ty(), &[("bg", wire)])
            }
            Wire::Value(_) if wire.ty() != Type::Surface => {
                self.emit("constant", wire.ty(), &[("value", wire)])
            }
            _ => self.emit("dot", wire.ty(), &[("in", wire)]),
        }
    }

    /// `wire` in the form that a port of a call takes.
    pub(super) fn settle(
        &mut self,
        call: &Call<'_>,
        port: usize,
        wire: &Wire,
        ty: Type,
    ) -> Written {
        let wire = self.convert(wire, ty)?;
        match (&wire, call.signature.default(port)) {
            (Wire::Value(_), Some(PortDefault::Geometry(_))) => self.as_node(&wire),
            _ => Ok(wire),
        }
    }

    fn use_subgraph(&mut self, call: Call<'_>) -> Result<Vec<Wire>, Diagnostics> {
        let definition = self.exporter.definition(call.node.def())?;
        let located = |fault: Diagnostic| Diagnostics::from(fault.at(call.node.place().cloned()));
        let mut inputs = Vec::new();
        for (port, wire) in &call.inputs {
            inputs.push(match &definition.ports[*port] {
                Wire::Enum { name, choices, .. } => {
                    (name.as_str(), super::rewrite::choice(wire, choices).map_err(located)?)
                }
                Wire::Interface { name, ty } => {
                    (name.as_str(), self.settle(&call, *port, wire, *ty).map_err(located)?)
                }
                _ => unreachable!("a definition's ports are its interface"),
            });
        }
        let ty = match &definition.outputs[..] {
            [(_, _, true)] => "material",
            [(_, ty, _)] => type_name(*ty),
            _ => "multioutput",
        };
        let inputs: Vec<(&str, &Wire)> = inputs.iter().map(|(port, wire)| (*port, wire)).collect();
        let name = self
            .push(&definition.op, call.node.name().unwrap_or(&definition.op), ty, &inputs)
            .map_err(located)?;
        let wire = |(output, ty, is_material): &(String, Type, bool)| Wire::Node {
            name: name.clone(),
            output: (definition.outputs.len() > 1).then(|| output.clone()),
            ty: *ty,
            is_material: *is_material,
        };
        Ok(definition.outputs.iter().map(wire).collect())
    }

    /// The graph's named outputs, as `output` elements.
    pub(super) fn named_outputs(&mut self, graph: &Graph) -> Written<Vec<(Tag, Wire)>> {
        let write = |(name, input): (&str, &Input)| {
            let wire = self.as_node(&self.wire(input))?;
            Ok((wire.port("output", &self.names.claim(name), self.exporter.file)?, wire))
        };
        graph.outputs().map(write).collect()
    }
}
