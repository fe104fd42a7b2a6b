//! A node whose input `disable` is true gives its default input, or else its default value.

use super::connections::is_connected;
use super::network::Network;
use super::values::{parse, type_of};
use super::xml::ElementId;
use crate::{Diagnostic, Input, Link, Node, NodeDef, PortDefault, Type, Value};

/// One output of a node that has an input `disable`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Bypass<'m> {
    pub(super) node: ElementId,
    pub(super) output: Option<&'m str>,
    pub(super) disable: ElementId,
}

/// The ports that MaterialX's definitions name as their `defaultinput`, by precedence.
const DEFAULT_INPUTS: [&str; 5] = ["bg", "in", "in1", "iny", "base"];

/// The `default` that MaterialX's definition of a built-in node states, where that is not neutral.
fn stated_default(node: &str) -> Option<Value> {
    Some(match node {
        "determinant" | "frame" => Value::Float(1.0),
        "not" => Value::Boolean(true),
        "tangent" => Value::Vector3([1.0, 0.0, 0.0]),
        "normal" => Value::Vector3([0.0, 1.0, 0.0]),
        "bitangent" | "viewdirection" => Value::Vector3([0.0, 0.0, 1.0]),
        "heighttonormal" | "hextilednormalmap" => Value::Vector3([0.5, 0.5, 1.0]),
        _ => return None,
    })
}

impl<'a> Network<'_, 'a> {
    /// A node's input `disable`, unless that is plainly false, or is an ordinary input of the
    /// node's own definition.
    pub(super) fn disable_input(&self, node: ElementId) -> Option<ElementId> {
        let (mtlx, elements) = (self.importer.mtlx, &self.importer.mtlx.elements);
        let input = mtlx.active_input(node, "disable")?;
        let value = elements[input].get("value");
        let is_off = !is_connected(&elements[input])
            && value.is_none_or(|text| parse(Type::Boolean, text) == Some(false.into()));
        (!is_off && mtlx.declaration_of(input).is_none()).then_some(input)
    }

    /// The node that stands for an output: what it passes on, or a choice if `disable` is connected.
    pub(super) fn build_bypass(&mut self, bypass: Bypass<'a>) -> Result<Node, Diagnostic> {
        let condition = self.link_or_neutral(bypass.disable, Some(Type::Boolean));
        let (passed, ty) = self.passed_on(bypass)?;
        let place = self.importer.mtlx.elements[bypass.node].place.clone();
        if condition.input == true.into() {
            self.importer.reached[bypass.node.index()] = true;
            return Ok(Node::standard("dot").typed(ty).wired("in", passed).at(place));
        }
        let enabled = self.enabled_output(bypass.node, bypass.output)?;
        let select = Node::standard("select").typed(ty).wired("if", condition.input);
        Ok(select.wired("then", passed).wired("else", enabled).at(place))
    }

    /// What a disabled node gives, and its type.
    fn passed_on(&mut self, bypass: Bypass<'a>) -> Result<(Input, Type), Diagnostic> {
        let (mtlx, elements) = (self.importer.mtlx, &self.importer.mtlx.elements);
        let definition = mtlx.definition_of(bypass.node);
        let outputs = definition.map(|id| mtlx.active(id, "output")).unwrap_or_default();
        let named = outputs.iter().find(|&&id| Some(elements[id].name()) == bypass.output);
        let (Some(definition), Some(&output)) = (definition, named.or(outputs.first())) else {
            let def = self.importer.kind_of(bypass.node).map_err(|errors| errors[0].clone())?;
            return self.passed_on_by_builtin(bypass, &def);
        };
        let ty = type_of(&elements[output])?.unwrap_or(Type::Float);
        let port = elements[output].get("defaultinput");
        let written = port.and_then(|port| mtlx.active_input(bypass.node, port));
        let declared = port.and_then(|port| mtlx.active_input(definition, port));
        let default = elements[output].get("default").and_then(|text| parse(ty, text));
        let passed = self
            .input_of(written, ty)
            .or(default.map(Input::from))
            .or_else(|| self.input_of(declared, ty));
        Ok((passed.unwrap_or_else(|| Value::neutral(ty).into()), ty))
    }

    fn passed_on_by_builtin(
        &mut self,
        bypass: Bypass<'a>,
        def: &NodeDef,
    ) -> Result<(Input, Type), Diagnostic> {
        let mtlx = self.importer.mtlx;
        let declared = type_of(&mtlx.elements[bypass.node])?.filter(|_| def.outputs().len() == 1);
        let signature =
            def.signatures_giving(declared).next().map_or(&def.signatures()[0], |s| s.1);
        let output = bypass.output.and_then(|name| def.output_index(name)).unwrap_or(0);
        let ty = declared.unwrap_or(signature.outputs()[output]);
        if let Some(value) = stated_default(def.name()) {
            return Ok((value.into(), ty));
        }
        let ports = match def.name() {
            "normalmap" | "bump" => &["normal"][..],
            "place2d" => &["texcoord"],
            "convert" | "combine2" | "combine3" | "combine4" | "extract" | "magnitude" => &[],
            "distance" | "dotproduct" | "separate2" | "separate3" | "separate4" => &[],
            _ => &DEFAULT_INPUTS,
        };
        let has_type = |&port: &usize| signature.input(port) == Some(ty);
        let Some(port) = ports.iter().filter_map(|port| def.port_index(port)).find(has_type) else {
            return Ok((Value::neutral(ty).into(), ty));
        };
        let written = mtlx.active_input(bypass.node, def.ports()[port].name());
        let passed = self.input_of(written, ty).unwrap_or_else(|| match signature.default(port) {
            Some(PortDefault::Geometry(geometry)) => self.add(Node::geometry(*geometry)),
            Some(PortDefault::Value(value)) => value.clone().into(),
            None => Value::neutral(ty).into(),
        });
        Ok((passed, ty))
    }

    fn input_of(&mut self, port: Option<ElementId>, ty: Type) -> Option<Input> {
        self.link(port?, Some(ty)).map(|Link { input, .. }| input)
    }
}
