//! Zones: the nodes between two paired ones, which run again for each round or each call.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Scope, Walker};
use crate::blend::sheet::{Role, Sheet};
use crate::blend::tree::{Kind, Outlet, Tree, TreeNode};
use crate::blend::wire::{Call, Wire};
use crate::walk::reachable;
use crate::{
    Code, Diagnostic, Diagnostics, Input, Link, Node, NodeDef, Parameter, Terminal, Type, Value,
    limits,
};

pub(super) struct Zone {
    start: usize,
    /// The outputs outside the zone that its nodes read. All rounds share them.
    captured: Vec<Outlet>,
}

pub(super) fn is_end(node: &TreeNode) -> bool {
    matches!(node.kind.as_str(), "GeometryNodeRepeatOutput" | "NodeClosureOutput")
}

impl Zone {
    /// Finds the zone that a node ends. A zone holds every node that depends on its start, and the
    /// whole of each zone that it reaches.
    fn find(tree: &Tree, end: usize) -> Option<Zone> {
        let identifier = |index: usize| tree.nodes[index].record.integer("identifier");
        let (mut starts, mut readers) = (FxHashMap::default(), vec![Vec::new(); tree.nodes.len()]);
        for (index, node) in tree.nodes.iter().enumerate() {
            starts.extend(node.setting("output_node_id").map(|end| (Some(end), index)));
            for (source, _) in node.inputs.iter().filter_map(|socket| socket.source) {
                readers[source].push(index);
            }
        }
        for inner in (0..tree.nodes.len()).filter(|&index| is_end(&tree.nodes[index])) {
            if let Some(&start) = starts.get(&identifier(inner)) {
                readers[start].push(inner);
                readers[inner].push(start);
            }
        }
        let start = *starts.get(&identifier(end))?;
        readers[end].clear();
        let mut is_inside = vec![false; tree.nodes.len()];
        for node in reachable([start], |node| readers[node].iter().copied()) {
            is_inside[node] = true;
        }
        let inside = (0..tree.nodes.len()).filter(|&node| is_inside[node] && node != start);
        let sources =
            inside.flat_map(|node| &tree.nodes[node].inputs).filter_map(|socket| socket.source);
        let mut seen = FxHashSet::default();
        let captured =
            sources.filter(|&outlet| !is_inside[outlet.0] && seen.insert(outlet)).collect();
        Some(Zone { start, captured })
    }

    pub(super) fn needs(&self, tree: &Tree) -> Vec<Outlet> {
        let first = tree.nodes[self.start].inputs.iter().filter_map(|socket| socket.source);
        first.chain(self.captured.iter().copied()).collect()
    }
}

impl Walker<'_, '_> {
    pub(super) fn zone(&mut self, tree: &Tree, end: usize) -> Result<Option<Rc<Zone>>, Diagnostic> {
        let key = tree.nodes[end].record.identity();
        if !self.memory.zones.contains_key(&key) {
            self.sources.budget.spend(tree.nodes.iter().map(|node| 1 + node.inputs.len()).sum())?;
            self.memory.zones.insert(key, Zone::find(tree, end).map(Rc::new));
        }
        Ok(self.memory.zones[&key].clone())
    }

    /// Calls a closure, whose items are matched by name. Without a closure, each output is the
    /// input of the same name.
    pub(super) fn evaluate_closure(&mut self, call: &Call<'_>) -> Result<Vec<Wire>, Diagnostics> {
        let names = call.node.inputs.iter().map(|socket| socket.name.clone());
        let mut items: FxHashMap<_, _> = names.zip(call.inputs.iter().cloned()).skip(1).collect();
        if let Some(&Wire::Closure { scope, end }) = call.inputs.first() {
            let tree = self.scopes[scope].tree.clone();
            let Some(zone) = self.zone(&tree, end)? else { return Ok(Vec::new()) };
            let start = Call { node: &tree.nodes[zone.start], inputs: Vec::new() };
            self.sources.budget.spend(start.node.outputs.len())?;
            let arguments =
                start.outputs(|socket| items.get(&socket.name).cloned().unwrap_or(Wire::Nothing));
            let mut inner = Scope::new(&tree, Some(scope));
            inner.outputs.insert(zone.start, arguments);
            let names = tree.nodes[end].inputs.iter().map(|socket| socket.name.clone());
            items = names.zip(self.results(inner, end)?).collect();
        }
        Ok(call.outputs(|socket| items.remove(&socket.name).unwrap_or(Wire::Nothing)))
    }

    /// Expands a repeat zone. One that carries only numbers becomes a loop. One that has shaders,
    /// or more rounds than a loop may, is unrolled.
    pub(super) fn repeat(
        &mut self,
        scope: usize,
        tree: &Rc<Tree>,
        end: usize,
    ) -> Result<Vec<Wire>, Diagnostics> {
        let Some(zone) = self.zone(tree, end)? else { return Ok(Vec::new()) };
        let start = self.call(scope, &tree.nodes[zone.start]);
        let Some((count, items)) = start.inputs.split_first() else { return Ok(Vec::new()) };
        let known = self.sheet.known(count);
        let is_short = known.is_none_or(|count| count <= limits::ROUNDS as f32);
        if is_short && let Some(outputs) = self.as_loop(scope, tree, (&zone, end), &start)? {
            return Ok(outputs);
        }
        if count.data().is_none_or(|data| data.input.literal().is_none()) {
            let cause =
                format!("always runs {} rounds, since it cannot be a loop", known.unwrap_or(0.0));
            let help = "type the number of iterations into the node";
            self.sheet.needs_material |= known.is_none();
            self.sheet.note(Code::Unsupported, start.node, &cause, help);
        }
        let mut items = items.to_vec();
        for round in 0..known.unwrap_or(0.0) as usize {
            let mut inner = Scope::new(tree, Some(scope));
            items.insert(0, Wire::of(round as f32, Kind::Integer));
            inner.outputs.insert(zone.start, items);
            items = self.results(inner, end)?;
        }
        Ok(items)
    }

    fn as_loop(
        &mut self,
        scope: usize,
        tree: &Rc<Tree>,
        (zone, end): (&Zone, usize),
        start: &Call<'_>,
    ) -> Result<Option<Vec<Wire>>, Diagnostics> {
        let items = start.node.inputs.iter().zip(&start.inputs).skip(1);
        let items: Vec<_> = items.filter(|(socket, _)| socket.kind != Kind::Other).collect();
        let captured: Vec<Wire> =
            zone.captured.iter().map(|&outlet| self.outlet(scope, outlet)).collect();
        let is_number = |wire: &Wire| wire.data().is_some_and(|data| data.kind.is_numeric());
        if !items.iter().all(|(socket, _)| socket.kind.is_numeric())
            || !captured.iter().all(is_number)
        {
            return Ok(None);
        }

        // Each input of the subgraph is declared beside what feeds it.
        let (mut body, mut feeds) =
            (Sheet::new(tree.nodes[end].title(), Role::Subgraph), Vec::new());
        let mut declare = |body: &mut Sheet, name: &str, ty: Type, feed: Input| {
            feeds.push(feed);
            body.declare(Parameter::new(name, Value::neutral(ty)))
        };
        let round = declare(&mut body, "Iteration", Type::Float, 0.0.into());
        let mut carried = vec![(round, Kind::Integer)];
        for (socket, wire) in items {
            let first = self.sheet.fit(wire, socket.kind);
            carried.push((declare(&mut body, &socket.name, socket.kind.ty(), first), socket.kind));
        }
        let mut inner = Scope { is_placed: true, ..Scope::new(tree, None) };
        inner
            .outputs
            .insert(zone.start, carried.iter().map(|&(id, kind)| Wire::of(id, kind)).collect());
        for (&(node, output), data) in
            zone.captured.iter().zip(captured.iter().filter_map(Wire::data))
        {
            let sockets = &tree.nodes[node].outputs;
            let id = declare(&mut body, &sockets[output].name, data.kind.ty(), data.input.clone());
            let wires =
                inner.outputs.entry(node).or_insert_with(|| vec![Wire::Nothing; sockets.len()]);
            wires[output] = Wire::of(id, data.kind).with_origin(data.origin);
        }
        if let Some(normal) = self.sheet.bent_normal.clone() {
            body.bent_normal = Some(declare(&mut body, "Normal", Type::Vector3, normal).into());
        }
        let count = match self.sheet.fit(&start.inputs[0], Kind::Integer) {
            Input::Value(count) => Value::Integer(count.row(0)[0].max(0.0) as i32).into(),
            count => {
                let whole =
                    self.sheet.add(Node::standard("floor").typed(Type::Integer).wired("in", count));
                Input::from(declare(&mut body, "Iterations", Type::Integer, whole.into()))
            }
        };
        body.graph.set_terminal(Terminal::Repeat, count);

        std::mem::swap(&mut self.sheet, &mut body);
        let results = self.results(inner, end);
        std::mem::swap(&mut self.sheet, &mut body);
        let next_round = Wire::of(body.math("add", round, 1.0), Kind::Integer);
        let results: Vec<Wire> = [next_round].into_iter().chain(results?).collect();
        if body.needs_material && self.sheet.known(&start.inputs[0]).is_some()
            || results.len() < carried.len()
        {
            return Ok(None);
        }
        for (&(id, kind), wire) in carried.iter().zip(&results) {
            let (name, next) =
                (body.graph.parameters()[id.index()].name.clone(), body.fit(wire, kind));
            body.graph.set_output(&name, next);
        }
        body.place_results(&tree.nodes[end]);
        let (graph, notes) = body.finish();
        let mut node = Node::new(NodeDef::from_subgraph(graph)?);
        for (port, input) in feeds.into_iter().enumerate() {
            node.link(port, Link { input, place: None });
        }
        let id = self.sheet.add(node);
        self.label(scope, id.into(), &tree.nodes[end]);
        self.sheet.adopt(&notes);
        let outputs = carried.iter().enumerate().skip(1);
        Ok(Some(outputs.map(|(at, &(_, kind))| Wire::of(Input::Output(id, at), kind)).collect()))
    }
}
