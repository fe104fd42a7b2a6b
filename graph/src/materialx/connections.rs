//! Follows a connection through graph outputs and interfaces to where its value comes from.

use std::ops::ControlFlow::{self, Break, Continue};

use super::Importer;
use super::document::{Mtlx, Scope};
use super::network::Network;
use super::xml::{Element, ElementId};
use crate::check::cycle_error;
use crate::{Code, Diagnostic};

/// The attributes that connect a port, by precedence. Any of them wins over a value.
pub(crate) const CONNECTIONS: [&str; 4] = ["interfacename", "nodegraph", "nodename", "output"];

pub(super) enum Upstream<'m> {
    /// A node, and the name of its output.
    Node(ElementId, Option<&'m str>),
    /// An unconnected input of a graph, a definition or the document.
    Interface(ElementId),
    /// A port that has a value or nothing.
    Unconnected(ElementId),
}

/// What a port is connected to directly.
pub(crate) enum Step<'m> {
    /// A node, and the name of its output.
    Output(ElementId, Option<&'m str>),
    /// An input or an output of a graph or of the document.
    Port(ElementId),
    Unconnected,
}

impl<'a> Importer<'a> {
    pub(crate) fn step_from(&mut self, port: ElementId) -> Result<Step<'a>, Diagnostic> {
        Ok(match Network::new(self, "").step(port)? {
            Continue(next) => Step::Port(next),
            Break(Upstream::Node(node, output)) => Step::Output(node, output),
            Break(Upstream::Interface(_) | Upstream::Unconnected(_)) => Step::Unconnected,
        })
    }
}

pub(super) fn is_connected(port: &Element) -> bool {
    connection(port).is_some()
}

fn connection(port: &Element) -> Option<(&'static str, &str)> {
    CONNECTIONS.iter().find_map(|&attribute| Some((attribute, port.get(attribute)?)))
}

impl<'a> Network<'_, 'a> {
    /// Follows a port's connections to their source. Also returns the attribute of `start` that
    /// messages about the value should point at.
    pub(super) fn upstream(
        &self,
        start: ElementId,
    ) -> Result<(Upstream<'a>, &'static str), Diagnostic> {
        let mtlx = self.importer.mtlx;
        let elements = &self.importer.mtlx.elements;
        let blamed = connection(&elements[start]).map_or("value", |found| found.0);
        let mut port = start;
        // A walk that takes more steps than there are elements is going round a cycle.
        for _ in 0..=elements.len() {
            match self.step(port)? {
                Continue(next) => port = next,
                Break(Upstream::Unconnected(end))
                    if end != start && elements[end].tag == "input" =>
                {
                    return Ok((Upstream::Interface(end), blamed));
                }
                Break(upstream) => return Ok((upstream, blamed)),
            }
        }
        let next =
            |&id: &ElementId| self.step(id).ok()?.continue_value().filter(|&next| next != port);
        let names = std::iter::successors(Some(port), next).map(|id| mtlx.path_of(id));
        Err(cycle_error("ports", names.collect()).at(elements[port].place.clone()))
    }

    /// The next port upstream, or else the end of the walk.
    fn step(&self, port: ElementId) -> Result<ControlFlow<Upstream<'a>, ElementId>, Diagnostic> {
        let mtlx = self.importer.mtlx;
        let elements = &self.importer.mtlx.elements;
        let element = &elements[port];
        let Some((attribute, name)) = connection(element) else {
            return Ok(Break(Upstream::Unconnected(port)));
        };
        // An input belongs to a node or a graph, and resolves names in the scope of that owner.
        let scope = match (element.tag == "input", mtlx.scope_of(port)) {
            (true, Some(owner)) => mtlx.scope_of(owner),
            (_, scope) => scope,
        };
        let found = match attribute {
            "interfacename" => self.interface(scope, name),
            "nodegraph" => mtlx.find(scope, name).or_else(|| mtlx.referent(port, attribute)),
            _ if scope.is_none() => mtlx.referent(port, attribute),
            _ => mtlx.find(scope, name).or_else(|| mtlx.find(None, name)),
        };
        let found = found.ok_or_else(|| {
            let cause = scope.filter(|_| attribute == "interfacename");
            cause.and_then(|graph| absent_definition(mtlx, graph)).unwrap_or_else(|| {
                self.unknown(scope, attribute, name).at(element.place_of(attribute))
            })
        })?;
        let output = element.get("output");
        match elements[found].tag.as_str() {
            "nodegraph" => graph_output(mtlx, found, output)
                .map(Continue)
                .map_err(|f| f.at(element.place_of("output"))),
            "input" | "output" => Ok(Continue(found)),
            _ => Ok(Break(Upstream::Node(found, output))),
        }
    }

    fn interface_inputs(&self, scope: Scope) -> Vec<ElementId> {
        let mtlx = self.importer.mtlx;
        let definition = scope.and_then(|graph| mtlx.interfaces.get(&graph).copied());
        match definition {
            // A graph can implement several definitions, of which one is being built.
            Some(definition) => mtlx.active(self.definition.unwrap_or(definition), "input"),
            None => mtlx
                .members(scope)
                .iter()
                .copied()
                .filter(|&id| mtlx.elements[id].tag == "input")
                .collect(),
        }
    }

    fn interface(&self, scope: Scope, name: &str) -> Option<ElementId> {
        let mtlx = self.importer.mtlx;
        if scope.is_some_and(|graph| mtlx.interfaces.contains_key(&graph)) {
            return self
                .interface_inputs(scope)
                .into_iter()
                .find(|&id| mtlx.elements[id].name() == name);
        }
        mtlx.find(scope, name).filter(|&id| mtlx.elements[id].tag == "input")
    }

    fn unknown(&self, scope: Scope, attribute: &str, name: &str) -> Diagnostic {
        let mtlx = self.importer.mtlx;
        let inputs;
        let (code, what, known) = match attribute {
            "interfacename" => {
                inputs = self.interface_inputs(scope);
                (Code::UnknownParameter, "interface input", &inputs[..])
            }
            "nodegraph" => (Code::UnknownName, "node graph", mtlx.members(None)),
            "output" => (Code::UnknownName, "output", mtlx.members(scope)),
            _ => (Code::UnknownName, "node named", mtlx.members(scope)),
        };
        let known = known.iter().map(|&id| mtlx.elements[id].name());
        Diagnostic::error(code, format!("there is no {what} `{name}`")).suggest(name, known)
    }
}

/// The error for a graph whose `nodedef` is absent. Every input that the graph then lacks gives
/// this same error, so that there is only one message.
fn absent_definition(mtlx: &Mtlx, graph: ElementId) -> Option<Diagnostic> {
    let element = &mtlx.elements[graph];
    let name = element.get("nodedef").filter(|_| !mtlx.interfaces.contains_key(&graph))?;
    let message =
        format!("there is no node definition `{name}` for `{}` to implement", element.name());
    let error = Diagnostic::error(Code::UnknownName, message)
        .with_help("include the file that has it, or add that file's folder as a library");
    Some(error.at(element.place_of("nodedef")))
}

fn graph_output(
    mtlx: &Mtlx,
    graph: ElementId,
    name: Option<&str>,
) -> Result<ElementId, Diagnostic> {
    let elements = &mtlx.elements;
    let found = match name {
        Some(name) => mtlx.find(Some(graph), name).filter(|&id| elements[id].tag == "output"),
        None => elements.tagged(graph, "output").next(),
    };
    found.ok_or_else(|| {
        let graph_name = elements[graph].name();
        let name = name.unwrap_or("out");
        Diagnostic::error(Code::UnknownPort, format!("`{graph_name}` has no output `{name}`"))
            .suggest(name, elements.tagged(graph, "output").map(|id| elements[id].name()))
    })
}
