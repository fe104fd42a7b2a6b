//! Collapses a selection into a subgraph, and renames one.

use std::path::Path;

use egui::Vec2;
use matgraph::graph::{NodeDef, Parameter, ParameterKind};
use matgraph::{Graph, Type, Value};
use toml_edit::Item;

use super::calls::is_own_kind;
use super::{Block, Feed, Inlet, Kind, OUTPUT, Refusal, Sheet, Site, Socket, free_name};

impl Sheet {
    /// Writes the subgraph into the document, and leaves one node of it in this sheet.
    pub fn collapse(&mut self, root: &mut Item, file: &Path) -> Result<(), Refusal> {
        let mut selected = self.selected();
        selected.retain(|&index| self.blocks[index].def().is_some());
        let Some(&first) = selected.first() else { return Err("select some nodes first".into()) };
        if selected.iter().any(|&index| self.type_of((index, 0)).is_none()) {
            return Err("these nodes have errors; mend those first".into());
        }
        let op = free_name("group", |name| is_own_kind(root, name));

        let mut inner = Sheet::blank(Some(op.clone()));
        let mut inputs = Vec::<(Socket, usize)>::new();
        inner.graft(self, &selected, Vec2::ZERO, |inner, from| {
            let known = inputs.iter().find(|input| input.0 == from).map(|input| input.1);
            let input = known.unwrap_or_else(|| {
                let input = inner.add_parameter(self.input_for(from), None);
                inputs.push((from, input));
                input
            });
            Feed::Wire((input, 0))
        });

        let (readers, results) = self.leaving(&selected);
        let mut interface = Graph::new(&op);
        for &(block, outlet) in &results {
            let name = free_name("out", |name| interface.outputs().any(|output| output.0 == name));
            // The copies follow the output block, in the order of the selection.
            let copy = 1 + selected.iter().position(|&index| index == block).unwrap_or_default();
            let site = Site::Path(inner.path(&["outputs", &name]));
            let inlet = Inlet { feed: Feed::Wire((copy, outlet)), site, ..Inlet::new(&name, None) };
            inner.blocks[OUTPUT].inlets.push(inlet);
            interface.set_output(&name, 0.0);
        }
        inner.has_layout = false;
        inner.write(&Sheet::blank(Some(op.clone())), root, file);

        // Only the names of this kind's ports count, until the file is read again.
        for &(_, input) in &inputs {
            let port = Parameter::new(inner.blocks[input].title(), 0.0);
            interface.add_parameter(port).map_err(|fault| fault.message().to_owned())?;
        }
        let def = NodeDef::from_subgraph(interface).map_err(|faults| faults.to_string())?;
        let last = results.first().map_or(first, |result| result.0);
        let at = self.blocks[last].look.position;
        let group = self.append(Block::new(None, Kind::Node { op, def, declared: None }), at);
        for (inlet, &(from, _)) in inputs.iter().enumerate() {
            self.feed((group, inlet), Feed::Wire(from));
        }
        for (reader, from) in readers {
            let outlet = results.iter().position(|&result| result == from).unwrap_or_default();
            self.feed(reader, Feed::Wire((group, outlet)));
        }
        // The new node reads the docked parameters, so they stay.
        for block in self.blocks.iter_mut() {
            block.is_docked = false;
        }
        self.remove(&selected);
        self.select(|index| index == group);
        Ok(())
    }

    /// Renames the subgraph of a node, wherever the file uses it.
    pub fn rename_subgraph(&self, index: usize, new: &str, root: &mut Item) -> Result<(), Refusal> {
        let Kind::Node { op: old, .. } = &self.blocks[index].kind else { return Ok(()) };
        if new.is_empty() || NodeDef::builtin(new).is_some() || is_own_kind(root, new) {
            return Err(super::edits::taken(new));
        }
        super::calls::rename_kind(root, old, new);
        Ok(())
    }

    /// The wires out of a selection, and the outlets that become its results.
    fn leaving(&self, selected: &[usize]) -> (Vec<(Socket, Socket)>, Vec<Socket>) {
        let mut readers = Vec::new();
        let mut results = Vec::new();
        let mut is_read = vec![false; self.blocks.len()];
        for (index, block) in self.alive() {
            for (inlet, from) in block.wires().filter(|wire| selected.contains(&wire.1.0)) {
                is_read[from.0] = true;
                if !selected.contains(&index) {
                    readers.push(((index, inlet), from));
                    results.extend((!results.contains(&from)).then_some(from));
                }
            }
        }
        results.extend(selected.iter().filter(|&&index| !is_read[index]).map(|&index| (index, 0)));
        (readers, results)
    }

    fn input_for(&self, from: Socket) -> Parameter {
        match &self.blocks[from.0].kind {
            Kind::Parameter(outer) => {
                let mut input = Parameter::clone(outer);
                input.kind = match outer.kind {
                    ParameterKind::Feature if outer.ty() != Type::Integer => ParameterKind::Switch,
                    kind if kind.is_hosts() => ParameterKind::Value,
                    kind => kind,
                };
                input
            }
            _ => {
                let name = self.blocks[from.0].name.as_deref().unwrap_or("input");
                Parameter::new(name, Value::neutral(self.type_of(from).unwrap_or(Type::Float)))
            }
        }
    }
}
