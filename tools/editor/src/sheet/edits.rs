//! What a user does to a sheet. [`Sheet::write`] then puts the result into the file.

use std::sync::Arc;

use egui::{Pos2, Vec2, vec2};
use matgraph::graph::{NodeDef, Parameter, ParameterKind, PortDefault};
use matgraph::{Type, Value};

use toml_edit::Item;

use super::shape::WIDTH;
use super::{Block, Feed, Kind, Look, OUTPUT, Refusal, Sheet, Site, Socket, toml};
use crate::vocabulary::short_name;

impl Sheet {
    pub(super) fn append(&mut self, mut block: Block, position: Option<Pos2>) -> usize {
        block.look = Look { position, ..Look::default() };
        self.has_layout |= position.is_some();
        self.blocks.push(block);
        self.blocks.len() - 1
    }

    pub fn add_node(
        &mut self,
        op: &str,
        def: Arc<NodeDef>,
        declared: Option<Type>,
        at: Pos2,
    ) -> usize {
        let index =
            self.append(Block::new(None, Kind::Node { op: op.into(), def, declared }), Some(at));
        self.give_name(index);
        index
    }

    /// Without a position, it is put beside its reader.
    pub fn add_parameter(&mut self, mut parameter: Parameter, at: Option<Pos2>) -> usize {
        let name = self.unused_name(&parameter.name);
        parameter.name = name.as_str().into();
        self.append(Block::new(Some(&name), Kind::Parameter(parameter.into())), at)
    }

    pub fn feed(&mut self, (block, inlet): Socket, feed: Feed) {
        let inlet = &mut self.blocks[block].inlets[inlet];
        (inlet.feed, inlet.docked) = (feed, None);
    }

    /// As [`feed`](Self::feed), but a docked parameter stays, and takes the value.
    pub fn set(&mut self, socket: Socket, feed: Feed) {
        let inlet = &self.blocks[socket.0].inlets[socket.1];
        let value = match (&feed, &inlet.default) {
            (Feed::Value(value), _) | (Feed::Default, Some(PortDefault::Value(value))) => {
                inlet.docked.as_ref().and_then(|old| value.convert(old.ty()))
            }
            _ => None,
        };
        match (value, inlet.feed.clone()) {
            (Some(value), Feed::Wire((from, _)))
                if let Kind::Parameter(parameter) = &mut self.blocks[from].kind =>
            {
                parameter.default = value
            }
            _ => self.feed(socket, feed),
        }
    }

    /// Turns what an inlet reads into a parameter, or into an input of the subgraph.
    pub fn promote(&mut self, socket: Socket) -> Result<(), Refusal> {
        let block = &self.blocks[socket.0];
        let (inlet, port) = (&block.inlets[socket.1], block.port(socket.1));
        let value = inlet.value().or(inlet.ty.map(Value::neutral));
        let value = value.filter(|value| !matches!(value, Value::Nothing(_)));
        let value = value.ok_or_else(|| format!("`{}` takes only wires", inlet.name))?;
        let name = match inlet.name.as_str() {
            "in" | "in1" | "in2" | "in3" | "in4" | "fg" | "bg"
                if matches!(value, Value::Color3(_)) =>
            {
                "color"
            }
            "in" | "in1" | "in2" | "in3" | "in4" | "fg" | "bg" => "value",
            "mix" => "amount",
            name => name,
        };
        let mut parameter = Parameter::new(&name.replace('.', "_"), value);
        if let Some(port) = port {
            (parameter.range, parameter.semantic) = (port.range(), port.semantic());
            parameter.choices = port.choices().to_vec();
            if !parameter.choices.is_empty()
                || port.is_structural() && parameter.ty() == Type::Boolean
            {
                parameter.kind = ParameterKind::Switch;
            } else if port.is_structural() || parameter.ty() == Type::String {
                parameter.kind = ParameterKind::Fixed;
            }
        }
        let index = self.add_parameter(parameter, None);
        self.feed(socket, Feed::Wire((index, 0)));
        Ok(())
    }

    /// The inlets that these fed return to their defaults.
    pub fn remove(&mut self, indices: &[usize]) {
        for &index in indices.iter().filter(|&&index| index != OUTPUT) {
            self.blocks[index].is_removed = true;
            for (_, (from, _)) in self.blocks[index].wires().collect::<Vec<_>>() {
                self.blocks[from].is_removed |= self.blocks[from].is_docked;
            }
        }
        for index in 0..self.blocks.len() {
            let cut = self.blocks[index].wires().filter(|wire| self.blocks[wire.1.0].is_removed);
            for inlet in cut.map(|wire| wire.0).collect::<Vec<_>>() {
                self.feed((index, inlet), Feed::Default);
            }
        }
    }

    pub fn rename(&mut self, index: usize, name: &str) -> Result<(), Refusal> {
        if name.is_empty() || self.is_taken(name) {
            return Err(taken(name));
        }
        self.blocks[index].name = Some(name.into());
        if let Kind::Parameter(parameter) = &mut self.blocks[index].kind {
            parameter.name = name.into();
        }
        Ok(())
    }

    /// The name of an inlet of the output block, if it is one of the named outputs.
    pub fn output_name(&self, inlet: usize) -> Option<&str> {
        let inlet = &self.blocks[OUTPUT].inlets[inlet];
        let is_named = matches!(&inlet.site, Site::Path(path) if *path == self.path(&["outputs", &inlet.name]));
        (is_named && inlet.feed != Feed::Default).then_some(&inlet.name)
    }

    pub fn rename_output(
        &mut self,
        inlet: usize,
        name: &str,
        root: &mut Item,
    ) -> Result<(), Refusal> {
        if name.is_empty() || toml::get(root, &self.path(&["outputs", name])).is_some() {
            return Err(taken(name));
        }
        let old = std::mem::replace(&mut self.blocks[OUTPUT].inlets[inlet].name, name.into());
        toml::rename(root, &self.path(&["outputs"]), &old, name);
        Ok(())
    }

    /// States a node's type. Literals that do not fit it return to their defaults.
    pub fn retype(&mut self, index: usize, ty: Option<Type>) {
        let block = &mut self.blocks[index];
        let Kind::Node { declared, .. } = &mut block.kind else { return };
        *declared = ty;
        for inlet in 0..block.inlets.len() {
            if matches!(&block.inlets[inlet].feed, Feed::Value(value) if !block.accepts(inlet, value.ty()))
            {
                block.inlets[inlet].feed = Feed::Default;
            }
        }
    }

    /// Copies the selection, with the wires that lead into it.
    pub fn duplicate(&mut self) {
        let (original, selected) = (self.clone(), self.selected());
        self.graft(&original, &selected, vec2(WIDTH / 4.0, WIDTH / 4.0), |_, from| {
            Feed::Wire(from)
        });
    }

    /// Adds and selects copies of some blocks of a sheet, and gives the copy of each. `outside` replaces
    /// a wire from any other.
    pub(super) fn graft(
        &mut self,
        source: &Sheet,
        indices: &[usize],
        offset: Vec2,
        mut outside: impl FnMut(&mut Sheet, Socket) -> Feed,
    ) -> Vec<Option<usize>> {
        let first = self.blocks.len();
        let mut copies = vec![None; source.blocks.len()];
        for &index in indices {
            let block = &source.blocks[index];
            let at = block.look.position.map(|position| position + offset);
            copies[index] = match &block.kind {
                Kind::Parameter(parameter) => Some(self.add_parameter(*parameter.clone(), at)),
                Kind::Node { op, .. } => {
                    let base =
                        block.name.clone().unwrap_or_else(|| format!("{}_1", short_name(op)));
                    let name = Some(self.unused_name(&base));
                    let mut copy =
                        Block { name, muted: None, origin: Default::default(), ..block.clone() };
                    for inlet in copy.inlets.iter_mut() {
                        inlet.site = Site::Nowhere;
                    }
                    Some(self.append(copy, at))
                }
                Kind::Output | Kind::Broken(_) => None,
            };
        }
        let added = first..self.blocks.len();
        for index in added.clone() {
            for (inlet, from) in self.blocks[index].wires().collect::<Vec<_>>() {
                let feed = match copies[from.0] {
                    Some(copy) => Feed::Wire((copy, from.1)),
                    None => outside(self, from),
                };
                self.feed((index, inlet), feed);
            }
        }
        self.select(|index| added.contains(&index));
        copies
    }

    /// A sheet with only its output block.
    pub(super) fn blank(scope: Option<String>) -> Sheet {
        let blocks = vec![Block::new(None, Kind::Output)];
        Sheet {
            scope,
            blocks,
            has_layout: false,
            frames: Vec::new(),
            comments: Vec::new(),
            other_names: Vec::new(),
        }
    }
}

pub(super) fn taken(name: &str) -> Refusal {
    format!("the name `{name}` is taken; choose another")
}
