//! Node groups. One whose sockets are all numbers becomes a subgraph, and any other is inlined.

use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::{SmolStr, format_smolstr};

use super::{Scope, Walker};
use crate::blend::sheet::{Note, Role, Sheet};
use crate::blend::tree::{Kind, Socket, Tree};
use crate::blend::wire::{Call, Coverage, Data, Offer, Origin, Wire};
use crate::check::cycle_error;
use crate::{Code, Diagnostics, Input, Link, Node, NodeDef, Parameter, Value};

/// What reaches each input of a group, by its identifier. Each signature has a subgraph of its own.
pub(super) type Signature = Vec<(SmolStr, Kind, Origin)>;

/// A group as a subgraph. Its ports are in the order of its signature.
pub(super) struct Subgraph {
    def: Arc<NodeDef>,
    /// For each output's identifier: its position, its kind and its coverage.
    outputs: FxHashMap<SmolStr, (usize, Kind, Coverage)>,
    notes: Vec<Note>,
}

/// A node's sockets, without the empty one through which Blender's editor adds new ones.
fn declared(sockets: &[Socket]) -> impl Iterator<Item = &Socket> {
    sockets.iter().filter(|socket| socket.identifier != "__extend__")
}

impl Walker<'_, '_> {
    pub(super) fn group(
        &mut self,
        scope: usize,
        index: usize,
        mut call: Call<'_>,
    ) -> Result<Vec<Wire>, Diagnostics> {
        let Some(tree) = self.tree_of(&call)? else { return Ok(Vec::new()) };
        let Some(end) = tree.active(|node| node.kind == "NodeGroupOutput") else {
            return Ok(Vec::new());
        };
        if let Some(start) = self.open_groups.iter().position(|open| Rc::ptr_eq(open, &tree)) {
            let names = self.open_groups[start..].iter().map(|open| &open.name).collect();
            return Err(cycle_error("node groups", names).into());
        }
        self.sources.budget.spend(tree.nodes.len())?;
        self.settle_inputs(scope, index, &tree, &mut call);

        self.open_groups.push(tree.clone());
        let subgraph =
            if self.sheet.bent_normal.is_none() { self.subgraph(&tree, end, &call)? } else { None };
        let outputs = match subgraph {
            Some(subgraph) => self.use_subgraph(scope, &subgraph, &call),
            None => self.inline(&tree, end, call)?,
        };
        self.open_groups.pop();
        Ok(outputs)
    }

    /// The tree of a group node. If it cannot be found, the node gives nothing, and the material
    /// still loads.
    fn tree_of(&mut self, call: &Call<'_>) -> Result<Option<Rc<Tree>>, Diagnostics> {
        let cause = match call.node.record.pointee("id").map(|block| self.sources.follow(block)) {
            Some(Ok(record)) => return Ok(Some(self.sources.tree(&record)?)),
            Some(Err(error)) => {
                format!("is left out, since its group is not found: {}", error.message())
            }
            None => "is left out, since it has no group".into(),
        };
        let help = "put the linked file where Blender finds it, or make the group local";
        self.sheet.note(Code::Unreadable, call.node, &cause, help);
        Ok(None)
    }

    /// Gives each unlinked input the value that it shows. In the material's own tree, those values
    /// become parameters.
    fn settle_inputs(&mut self, scope: usize, index: usize, tree: &Tree, call: &mut Call<'_>) {
        let node = call.node;
        for (socket, wire) in node.inputs.iter().zip(&mut call.inputs) {
            if wire.data().is_some_and(|data| data.origin == Origin::Socket) {
                *wire = wire.clone().with_origin(if socket.hides_value {
                    Origin::Hidden
                } else {
                    Origin::Link
                });
            }
            if socket.source.is_none()
                && !socket.hides_value
                && socket.is_available
                && self.exposes(scope)
            {
                let declared = tree.interface.get(&socket.identifier);
                let panel = declared.map(|own| &own.panel).filter(|panel| !panel.is_empty());
                let group =
                    panel.unwrap_or(if node.label.is_empty() { &tree.name } else { &node.label });
                let offer = Offer {
                    key: format_smolstr!("{index} {}", socket.identifier),
                    name: socket.name.clone(),
                    group: group.clone(),
                    range: declared.and_then(|own| own.range),
                };
                *wire = self.sheet.expose(offer, wire.clone());
            }
        }
    }

    pub(super) fn group_input(&self, scope: usize, call: &Call<'_>) -> Vec<Wire> {
        let Scope { tree, arguments, .. } = &self.scopes[scope];
        call.outputs(|socket| {
            match (arguments.get(&socket.identifier), tree.interface.get(&socket.identifier)) {
                (Some(wire), _) => wire.clone(),
                (None, Some(declared)) => Wire::constant(socket.kind, declared.value),
                (None, None) => Wire::Nothing,
            }
        })
    }

    fn inline(
        &mut self,
        tree: &Rc<Tree>,
        end: usize,
        call: Call<'_>,
    ) -> Result<Vec<Wire>, Diagnostics> {
        let identifiers = call.node.inputs.iter().map(|socket| socket.identifier.clone());
        let arguments = identifiers.zip(call.inputs.iter().cloned()).collect();
        let results = self.results(Scope { arguments, ..Scope::new(tree, None) }, end)?;
        let identifiers = tree.nodes[end].inputs.iter().map(|socket| &socket.identifier);
        let mut results: FxHashMap<_, _> = identifiers.zip(results).collect();
        Ok(call.outputs(|socket| results.remove(&socket.identifier).unwrap_or(Wire::Nothing)))
    }

    fn subgraph(
        &mut self,
        tree: &Rc<Tree>,
        end: usize,
        call: &Call<'_>,
    ) -> Result<Option<Rc<Subgraph>>, Diagnostics> {
        let typed = |(socket, wire): (&Socket, &Wire)| {
            let data = wire.data().filter(|data| data.kind.is_numeric())?;
            Some((
                socket.identifier.clone(),
                if data.kind.is_scalar() { Kind::Float } else { data.kind },
                data.origin,
            ))
        };
        let signature: Option<Signature> =
            call.node.inputs.iter().zip(&call.inputs).map(typed).collect();
        let Some(key) = signature.map(|signature| (Rc::as_ptr(tree), signature)) else {
            return Ok(None);
        };
        if let Some(known) = self.memory.subgraphs.get(&key) {
            return Ok(known.clone());
        }
        let built = self.build_subgraph(tree, end, &call.node.inputs, &key.1)?.map(Rc::new);
        self.memory.subgraphs.insert(key, built.clone());
        Ok(built)
    }

    fn build_subgraph(
        &mut self,
        tree: &Rc<Tree>,
        end: usize,
        inputs: &[Socket],
        signature: &Signature,
    ) -> Result<Option<Subgraph>, Diagnostics> {
        let outputs = &tree.nodes[end].inputs;
        if declared(outputs).next().is_none()
            || !declared(outputs).all(|socket| socket.kind.is_numeric())
        {
            return Ok(None);
        }
        let mut sheet = Sheet::new(&tree.name, Role::Subgraph);
        let mut scope = Scope { is_placed: true, ..Scope::new(tree, None) };
        for (socket, &(_, kind, origin)) in inputs.iter().zip(signature) {
            let declared = tree.interface.get(&socket.identifier);
            let default = Data::literal(kind, declared.map_or([0.0; 4], |own| own.value)).input;
            let default = default.literal().cloned().unwrap_or(Value::Float(0.0));
            let range = declared.and_then(|own| own.range);
            let id = sheet.declare(Parameter { range, ..Parameter::new(&socket.name, default) });
            scope
                .arguments
                .insert(socket.identifier.clone(), Wire::of(id, kind).with_origin(origin));
        }

        std::mem::swap(&mut self.sheet, &mut sheet);
        let results = self.results(scope, end);
        std::mem::swap(&mut self.sheet, &mut sheet);
        let results = results?;
        if sheet.needs_material {
            return Ok(None);
        }
        let outputs = set_outputs(&mut sheet, outputs, &results);
        sheet.place_results(&tree.nodes[end]);
        let (graph, notes) = sheet.finish();
        Ok(Some(Subgraph { def: NodeDef::from_subgraph(graph)?, outputs, notes }))
    }

    fn use_subgraph(&mut self, scope: usize, subgraph: &Subgraph, call: &Call<'_>) -> Vec<Wire> {
        let mut node = Node::new(subgraph.def.clone());
        for (port, data) in call.inputs.iter().filter_map(Wire::data).enumerate() {
            node.link(port, Link { input: data.input.clone(), place: None });
        }
        let id = self.sheet.add(node);
        self.label(scope, id.into(), call.node);
        self.sheet.adopt(&subgraph.notes);
        call.outputs(|socket| match subgraph.outputs.get(&socket.identifier) {
            Some(&(output, kind, coverage)) => {
                Wire::of(Input::Output(id, output), kind).with_coverage(coverage)
            }
            None => Wire::Nothing,
        })
    }
}

fn set_outputs(
    sheet: &mut Sheet,
    sockets: &[Socket],
    results: &[Wire],
) -> FxHashMap<SmolStr, (usize, Kind, Coverage)> {
    let (mut outputs, mut names) = (FxHashMap::default(), FxHashSet::default());
    for (socket, wire) in sockets.iter().zip(results).filter(|(socket, _)| socket.kind.is_numeric())
    {
        let (position, kind) = (
            names.len(),
            wire.data()
                .map(|data| data.kind)
                .filter(|kind| kind.is_numeric())
                .unwrap_or(socket.kind),
        );
        let mut name = socket.name.clone();
        while name.is_empty() || !names.insert(name.clone()) {
            name = format_smolstr!("{name} {position}");
        }
        let input = sheet.fit(wire, kind);
        sheet.graph.set_output(&name, input);
        let coverage = wire.data().map_or(Coverage::Partial, |data| data.coverage);
        outputs.insert(socket.identifier.clone(), (position, kind, coverage));
    }
    outputs
}
