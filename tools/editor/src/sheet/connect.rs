//! Joins sockets as an artist means them: with the conversions, decoding and render state that the wire needs.

use egui::vec2;
use matgraph::graph::{NodeDef, PortDefault, Semantic};
use matgraph::{Type, Value};
use toml_edit::Item;

use super::shape::WIDTH;
use super::{Block, Feed, Kind, Refusal, Sheet, Socket, toml};

/// The shares of red, green and blue in a grey, for Rec. 709.
const LUMINANCE: [f32; 3] = [0.2126, 0.7152, 0.0722];

fn is_number(ty: Type) -> bool {
    use Type::*;
    matches!(ty, Boolean | Integer | Float | Color3 | Color4 | Vector2 | Vector3 | Vector4)
}

impl Block {
    /// Whether a wire of this type fits an inlet, if need be through a conversion.
    pub fn can_take(&self, inlet: usize, ty: Type) -> bool {
        let is_fixed = self.port(inlet).is_some_and(|port| port.is_structural());
        let is_near = |port: Type| {
            (is_number(ty) || ty == Type::Texture)
                && !matches!(port, Type::Boolean | Type::Integer)
                && is_number(port)
                || is_number(ty) && port == Type::Surface
        };
        self.accepts(inlet, ty) || !is_fixed && self.inlets[inlet].ty.is_some_and(is_near)
    }

    /// Whether it reads an image, and gives one value.
    pub fn is_image(&self) -> bool {
        self.def().is_some_and(|def| {
            def.group() == "texture" && def.outputs().len() == 1 && def.signatures().len() > 1
        })
    }

    /// The inlet that passes through while the block is muted or deleted: the first wired one of its outlet's type.
    fn through(&self, sheet: &Sheet, outlet: usize) -> Option<Socket> {
        let fits = |from: &Socket| sheet.type_of(*from) == self.outlets[outlet].1;
        let mut wires = Vec::from_iter(self.shown_wires());
        // A pattern's coordinates are no stand-in for it.
        wires.retain(|wire| {
            fits(&wire.1) || !matches!(self.inlets[wire.0].default, Some(PortDefault::Geometry(_)))
        });
        // What a blend leaves at 0 is its background.
        wires.sort_by_key(|wire| self.inlets[wire.0].name != "bg");
        let sources = wires.into_iter().map(|wire| wire.1);
        sources.clone().find(fits).or(sources.into_iter().next())
    }
}

impl Sheet {
    pub fn connect(&mut self, to: Socket, from: Socket) {
        let block = &self.blocks[to.0];
        let wanted = super::write::known_type(block, to.1);
        let is_direction =
            block.port(to.1).is_some_and(|port| port.semantic() == Some(Semantic::Direction));
        let takes_normal = is_direction && block.inlets[to.1].name.ends_with("normal");
        let is_image = self.blocks[from.0].is_image() && from.1 == 0;
        // Numbers and normals are stored as they are, so an image that gives nothing else stops being decoded.
        if is_image
            && let Some(ty @ (Type::Float | Type::Vector3)) = wanted
            && self.type_of(from) == Some(Type::Color3)
            && self.readers(from.0).iter().all(|reader| reader.0 == to)
        {
            self.retype(from.0, Some(ty));
            self.blocks[from.0].outlets[0].1 = Some(ty);
        }
        match self.type_of(from) {
            Some(Type::Vector3) if is_image && takes_normal => {
                _ = self.insert("normalmap", None, "in", from, to)
            }
            Some(ty) if !self.blocks[to.0].accepts(to.1, ty) => self.convert(to, from),
            _ => self.feed(to, Feed::Wire(from)),
        }
    }

    /// Joins them through a node that gives the inlet's present type, if there is one.
    pub fn convert(&mut self, to: Socket, from: Socket) {
        let types = self.type_of(from).zip(self.blocks[to.0].inlets[to.1].ty);
        match types.filter(|&(ty, port)| ty != port && self.blocks[to.0].can_take(to.1, ty)) {
            Some((Type::Texture, port)) => _ = self.insert("image", Some(port), "file", from, to),
            Some((ty @ (Type::Color3 | Type::Color4), Type::Float)) => {
                let [r, g, b] = LUMINANCE;
                let weights = if ty == Type::Color3 {
                    LUMINANCE.into()
                } else {
                    Value::Vector4([r, g, b, 0.0])
                };
                let index = self.insert("dotproduct", None, "in1", from, to);
                self.blocks[index].name = Some(self.unused_name("to_grey"));
                self.feed((index, 1), Feed::Value(weights));
            }
            Some((Type::Vector2 | Type::Vector3 | Type::Vector4, Type::Float)) => {
                _ = self.insert("extract", None, "in", from, to)
            }
            Some((_, port)) => _ = self.insert("convert", Some(port), "in", from, to),
            None => self.feed(to, Feed::Wire(from)),
        }
    }

    /// Puts a built-in node between two sockets, and gives its index.
    pub fn insert(
        &mut self,
        op: &str,
        declared: Option<Type>,
        port: &str,
        from: Socket,
        to: Socket,
    ) -> usize {
        let def = NodeDef::builtin(op).expect("the editor names built-in nodes");
        let inlet = def.ports().iter().position(|own| own.name() == port).expect("and their ports");
        let [left, right] =
            [from.0, to.0].map(|index| self.blocks[index].look.position.unwrap_or_default());
        let index = self.add_node(op, def, declared, left);
        let has_room = right.x - left.x > 2.2 * WIDTH;
        self.blocks[index].look.position =
            has_room.then(|| left.lerp(right, 0.5) + vec2(0.0, 20.0));
        self.feed((index, inlet), Feed::Wire(from));
        self.feed(to, Feed::Wire((index, 0)));
        index
    }

    /// Each inlet that a block feeds, and its outlet that does.
    pub fn readers(&self, index: usize) -> Vec<(Socket, usize)> {
        let wires =
            self.alive().flat_map(|(reader, block)| block.wires().map(move |own| (reader, own)));
        wires
            .filter(|own| own.1.1.0 == index)
            .map(|(reader, (inlet, from))| ((reader, inlet), from.1))
            .collect()
    }

    /// Leads the wires from a block back to what it reads, where that fits. Gives the old wires.
    fn bypass(&mut self, index: usize) -> Vec<(Socket, usize)> {
        let readers = self.readers(index);
        for &(to, outlet) in &readers {
            let feed = self.passed(index, outlet, to);
            self.feed(to, feed);
        }
        readers
    }

    fn passed(&self, index: usize, outlet: usize, to: Socket) -> Feed {
        let fits = |from: &Socket| {
            self.type_of(*from).is_some_and(|ty| self.blocks[to.0].accepts(to.1, ty))
        };
        self.blocks[index].through(self, outlet).filter(fits).map_or(Feed::Default, Feed::Wire)
    }

    /// Deletes the selection, and joins what was on its two sides.
    pub fn dissolve(&mut self) {
        for index in self.selected() {
            self.bypass(index);
            self.remove(&[index]);
        }
    }

    /// Takes the selected nodes out of their wires, or puts them back.
    pub fn toggle_mute(&mut self) -> Result<(), Refusal> {
        let mut selected = self.selected();
        selected.retain(|&index| self.blocks[index].def().is_some());
        if selected.is_empty() {
            return Err("select some nodes first".into());
        }
        // Readers go first, so that each node of a chain remembers the wires that it had.
        let mut order = self.readers_first();
        order.retain(|index| selected.contains(index));
        for index in order {
            self.blocks[index].muted = match self.blocks[index].muted.take() {
                None => Some(self.bypass(index)),
                Some(readers) => {
                    for (to, outlet) in readers {
                        // An inlet that has got another wire since keeps it.
                        if self.blocks[to.0].inlets[to.1].feed == self.passed(index, outlet, to) {
                            self.feed(to, Feed::Wire((index, outlet)));
                        }
                    }
                    None
                }
            };
        }
        self.has_layout = true;
        Ok(())
    }

    /// Opacity does nothing to an opaque material. So its first use blends one that states no preset.
    pub fn honour_opacity(&mut self, old: &Sheet, root: &mut Item) {
        let ports = ["geometry_opacity", "opacity", "alpha", "presence"];
        for index in 0..self.blocks.len() {
            let block = &self.blocks[index];
            let gives_surface =
                block.def().is_some_and(|def| def.signatures()[0].outputs() == [Type::Surface]);
            let inlet = block.inlets.iter().position(|inlet| ports.contains(&inlet.name.as_str()));
            let Some(inlet) = inlet.filter(|_| gives_surface && self.scope.is_none()) else {
                continue;
            };
            let own = &block.inlets[inlet];
            let is_docked_change = match own.feed {
                Feed::Wire((from, _))
                    if own.docked.is_some()
                        && let Kind::Parameter(parameter) = &self.blocks[from].kind =>
                {
                    own.docked.as_ref() != Some(&parameter.default)
                }
                _ => false,
            };
            let was_set = old.blocks.get(index).is_none_or(|old| old.inlets[inlet].is_set());
            if was_set
                || !own.is_set() && !is_docked_change
                || toml::get(root, &["state", "preset"]).is_some()
            {
                continue;
            }
            toml::put(root, &["state", "preset"], Some("blended".into()));
            if let Some(mode) =
                block.inlets.iter().position(|own| own.name == "alpha_mode" && !own.is_set())
            {
                self.set((index, mode), Feed::Value(2.into()));
            }
        }
    }
}
