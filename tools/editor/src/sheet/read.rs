//! Makes a sheet from a draft's graph, and finds each of its nodes in the text.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use matgraph::files::{Draft, Place};
use matgraph::graph::{Geometry, Input, Node, NodeId, PortDefault, Signature, Terminal};
use matgraph::{Graph, Type, Value};
use toml_edit::{Document, Item};

use super::toml::{self, KeyPath};
use super::{
    Block, Feed, Inlet, Kind, OUTPUT, Origin, Sheet, Site, Socket, declarations, free_name,
};

const TERMINALS: [(&[&str], Terminal); 7] = [
    (&["surface"], Terminal::Surface),
    (&["vertex", "offset"], Terminal::VertexOffset),
    (&["vertex", "normal"], Terminal::VertexNormal),
    (&["vertex", "bound"], Terminal::OffsetBound),
    (&["state", "cutoff"], Terminal::AlphaCutoff),
    (&["state", "depth_offset"], Terminal::DepthOffset),
    (&["target"], Terminal::Target),
];
const LOOP_TERMINALS: [(&[&str], Terminal); 2] =
    [(&["repeat"], Terminal::Repeat), (&["while"], Terminal::While)];

struct Reader<'r> {
    document: &'r Document<String>,
    draft: &'r Draft,
    graph: &'r Graph,
    signatures: HashMap<NodeId, &'r Signature>,
    sheet: Sheet,
    named: HashMap<NodeId, usize>,
    /// `None` for those that only a script declares.
    parameters: Vec<Option<usize>>,
    /// The blocks whose inlets are still to be read.
    pending: Vec<(usize, &'r Node, Holder)>,
}

/// What a node is written in.
#[derive(Clone)]
enum Holder {
    Table(KeyPath),
    /// A string, and where its first character is in the file.
    Expression(Arc<str>, usize),
    /// A string whose escapes hide where its parts are.
    Escaped(Arc<str>),
    /// An entry of `nodes` that only names another, or holds a value.
    Alias(KeyPath),
}

impl Sheet {
    /// `None` if the file has no such graph.
    pub fn read(document: &Document<String>, draft: &Draft, scope: Option<&str>) -> Option<Sheet> {
        let graph = match scope {
            Some(scope) => draft.subgraphs.iter().find(|graph| graph.name() == scope)?,
            None => draft.graph.as_ref()?,
        };
        let mut reader = Reader {
            document,
            draft,
            graph,
            signatures: graph.signatures().collect(),
            sheet: Sheet::blank(scope.map(str::to_owned)),
            named: HashMap::new(),
            parameters: Vec::new(),
            pending: Vec::new(),
        };
        reader.parameters();
        reader.named_nodes();
        reader.results();
        while let Some((index, node, holder)) = reader.pending.pop() {
            reader.inlets(index, node, &holder);
        }
        let mut sheet = reader.sheet;
        sheet.assign_keys();
        sheet.read_layout(document.as_item());
        sheet.dock();
        Some(sheet)
    }

    /// An imported shader has a parameter for each of its ports. As blocks, they would bury the graph.
    fn dock(&mut self) {
        const FEWEST: usize = 7;
        let mut readers = vec![0; self.blocks.len()];
        for (_, from) in self.blocks.iter().flat_map(Block::wires) {
            readers[from.0] += 1;
        }
        for index in 0..self.blocks.len() {
            let block = &self.blocks[index];
            let dockable = block.wires().filter_map(|(inlet, (from, _))| {
                let Kind::Parameter(parameter) = &self.blocks[from].kind else { return None };
                let is_loose = readers[from] == 1 && self.blocks[from].look.position.is_none();
                (is_loose && parameter.name.ends_with(&block.inlets[inlet].name))
                    .then(|| (inlet, from, parameter.default.clone()))
            });
            let dockable: Vec<_> = dockable.collect();
            if dockable.len() >= FEWEST {
                for (inlet, from, value) in dockable {
                    self.blocks[index].inlets[inlet].docked = Some(value);
                    self.blocks[from].is_docked = true;
                }
            }
        }
    }

    fn read_layout(&mut self, root: &Item) {
        let layout = toml::get(root, &self.layout_path());
        self.has_layout = toml::entries(layout).any(|entry| entry.1.is_array());
        for block in &mut self.blocks {
            let pair = layout.and_then(|layout| toml::get(layout, &[&block.key]));
            block.look.position = pair.and_then(super::notes::position_of);
        }
        self.read_notes(layout);
    }
}

impl<'r> Reader<'r> {
    fn item(&self, path: &[String]) -> Option<&'r Item> {
        toml::get(self.document.as_item(), path)
    }

    fn add(&mut self, block: Block) -> usize {
        self.sheet.blocks.push(block);
        self.sheet.blocks.len() - 1
    }

    fn parameters(&mut self) {
        for parameter in self.graph.parameters() {
            let section = declarations::section(parameter, self.sheet.scope.as_deref());
            let index = self.item(&self.sheet.path(&[section, &parameter.name])).map(|item| {
                let kind = Kind::Parameter(parameter.clone().into());
                let extent = extent(item, parameter.place.as_ref());
                self.add(Block { extent, ..Block::new(Some(&parameter.name), kind) })
            });
            self.sheet.other_names.extend(index.is_none().then(|| parameter.name.to_string()));
            self.parameters.push(index);
        }
    }

    fn named_nodes(&mut self) {
        for (name, item) in toml::entries(self.item(&self.sheet.path(&["nodes"]))) {
            let Some(id) = self.graph.lookup(name).and_then(|input| input.node()) else { continue };
            let path = self.sheet.path(&["nodes", name]);
            let node = self.graph.node(id);
            let index = match node {
                Some(node) if is_alias(node, item) => self.node(id, node, Holder::Alias(path)),
                Some(node) => self.node(id, node, self.holder(path)),
                None => {
                    let text = self.document.raw().get(extent(item, None)).unwrap_or_default();
                    let text = item.as_str().unwrap_or(text).to_owned();
                    self.add(Block::new(Some(name), Kind::Broken(text)))
                }
            };
            self.sheet.blocks[index].extent = extent(item, node.and_then(Node::place));
            self.named.insert(id, index);
        }
    }

    /// Each result is known by where the file has it, so any section of the format can hold one.
    fn results(&mut self) {
        let terminals = if self.sheet.scope.is_none() { &TERMINALS[..] } else { &LOOP_TERMINALS };
        let usual = |(keys, terminal): &(&[&str], Terminal)| {
            (self.sheet.path(keys), Some(terminal.ty()), None)
        };
        let mut results: Vec<(KeyPath, Option<Type>, Option<&Input>)> =
            terminals.iter().map(usual).collect();
        let root = self.sheet.path(&[]);
        for (input, place) in self.graph.results() {
            let start = place.map(|place| place.range().start);
            let Some(keys) = start.and_then(|start| find(self.item(&root)?, start)) else {
                continue;
            };
            let path = [root.clone(), keys].concat();
            match results.iter_mut().find(|result| result.0 == path) {
                Some(result) => result.2 = Some(input),
                None => {
                    let is_in_pass =
                        |keys: &[&str]| path.len() == keys.len() + 2 && path[2..] == *keys;
                    let terminal = terminals.iter().find(|terminal| is_in_pass(terminal.0));
                    results.push((
                        path.clone(),
                        terminal.map(|terminal| terminal.1.ty()),
                        Some(input),
                    ));
                }
            }
        }
        let spare = free_name("out", |name| self.graph.outputs().any(|output| output.0 == name));
        results.push((self.sheet.path(&["outputs", &spare]), None, None));

        for (path, ty, input) in results {
            let name = match &path[root.len()..] {
                [section, name] if section == "outputs" => name.clone(),
                keys => keys.join("."),
            };
            let feed = input.map_or(Feed::Default, |input| self.feed_at(input, path.clone()));
            let inlet = Inlet { feed, site: Site::Path(path), ..Inlet::new(&name, ty) };
            self.sheet.blocks[OUTPUT].inlets.push(inlet);
        }
    }

    fn holder(&self, path: KeyPath) -> Holder {
        let Some((text, span)) = self.item(&path).and_then(|item| item.as_str().zip(item.span()))
        else {
            return Holder::Table(path);
        };
        match self.document.raw()[span.clone()].find(text) {
            Some(offset) => Holder::Expression(text.into(), span.start + offset),
            None => Holder::Escaped(text.into()),
        }
    }

    fn node(&mut self, id: NodeId, node: &'r Node, holder: Holder) -> usize {
        let (def, declared) = (node.def().clone(), node.declared_type());
        let own = self.draft.kinds.iter().find(|kind| Arc::ptr_eq(&kind.1, &def));
        let op = own.map_or(def.name(), |kind| &kind.0).to_owned();
        let mut block = Block::new(node.name(), Kind::Node { op, def, declared });
        if let Some(signature) = self.signatures.get(&id) {
            for (index, inlet) in block.inlets.iter_mut().enumerate() {
                inlet.ty = signature.input(index);
                inlet.default = signature.default(index).cloned();
                // A share, such as that of `mix`, starts as a slider even between colours.
                let narrowest = node.def().signatures()[0].default(index);
                if node.def().ports()[index].range().is_some()
                    && inlet.ty.is_some()
                    && matches!(narrowest, Some(PortDefault::Value(Value::Float(_))))
                {
                    inlet.default = narrowest.cloned();
                }
            }
            let outlets = block.outlets.iter_mut().zip(signature.outputs());
            for (outlet, ty) in outlets {
                outlet.1 = Some(*ty);
            }
        }
        let channels = match block.outlets[0].1.filter(|_| block.is_image()) {
            Some(Type::Color3 | Type::Vector3) => 3,
            Some(Type::Color4 | Type::Vector4) => 4,
            _ => 0,
        };
        block.outlets.extend(
            ["r", "g", "b", "a"][..channels].iter().map(|&name| (name.into(), Some(Type::Float))),
        );
        block.node = Some(id);
        block.extent = node.place().map_or(0..0, Place::range);
        match &holder {
            Holder::Table(path) => {
                block.extent = self.item(path).map_or(0..0, |item| extent(item, node.place()));
                block.origin.table = Some(path.clone());
            }
            Holder::Expression(text, start) => {
                let range = match node.name() {
                    Some(_) => Some(0..text.len()),
                    None => within(node.place(), text, *start),
                };
                block.origin = Origin { table: None, expression: Some(text.clone()), range };
            }
            Holder::Escaped(_) | Holder::Alias(_) => {}
        }
        let index = self.add(block);
        self.pending.push((index, node, holder));
        index
    }

    fn inlets(&mut self, index: usize, node: &'r Node, holder: &Holder) {
        for (inlet, port) in node.def().ports().iter().enumerate() {
            let (name, input) = (port.name(), node.input(port.name()));
            let (site, feed) = match holder {
                Holder::Table(table) => {
                    let path = |key: &str| [&table[..], &[key.to_owned()]].concat();
                    let quoted = format!("`{name}`");
                    let is_quoted =
                        matches!(name, "op" | "model") || self.item(&path(&quoted)).is_some();
                    let key = if is_quoted { quoted } else { name.to_owned() };
                    // A custom node's parameter feeds its port without a word in the file.
                    let written = input.filter(|_| self.item(&path(&key)).is_some());
                    let feed = written.map(|input| self.feed_at(input, path(&key)));
                    (Site::Key(key), feed)
                }
                Holder::Alias(path) if inlet == 0 => {
                    (Site::Path(path.clone()), input.map(|input| self.feed_at(input, path.clone())))
                }
                Holder::Alias(_) => (Site::Nowhere, None),
                Holder::Escaped(text) => {
                    (Site::Nowhere, input.map(|input| self.feed(input, holder, text)))
                }
                Holder::Expression(text, start) => {
                    let whole = &self.sheet.blocks[index].origin.range;
                    let span = within(node.input_place(name), text, *start).filter(|span| {
                        Some(span) != whole.as_ref() && span.len() < text.trim().len()
                    });
                    let written = span.clone().map_or(&**text, |span| &text[span]);
                    let feed = input.map(|input| self.feed(input, holder, written));
                    // The inner node of `!=` has no text of its own.
                    if let (None, Some(Feed::Wire((from, _)))) = (&span, &feed)
                        && self.sheet.blocks[*from].name.is_none()
                    {
                        self.sheet.blocks[*from].origin.range = None;
                    }
                    (span.map_or(Site::Nowhere, Site::Span), feed)
                }
            };
            let inlet = &mut self.sheet.blocks[index].inlets[inlet];
            (inlet.site, inlet.feed) = (site, feed.unwrap_or(Feed::Default));
        }
    }

    /// The outlet that a term such as `photo.r` stands for, if that is a channel of a named image.
    fn channel(&self, node: &Node, written: &str) -> Option<Socket> {
        let is_swizzle =
            node.def().name() == "extract" && written.trim().rsplit_once('.')?.1.len() == 1;
        let block = *self.named.get(&node.input("in").filter(|_| is_swizzle)?.node()?)?;
        let Input::Value(Value::Integer(index)) = node.input("index")? else { return None };
        let (image, outlet) = (&self.sheet.blocks[block], usize::try_from(*index).ok()? + 1);
        (image.has_channels() && outlet < image.outlets.len()).then_some((block, outlet))
    }

    fn feed_at(&mut self, input: &Input, path: KeyPath) -> Feed {
        let written = self.item(&path).and_then(Item::as_str).unwrap_or("?");
        self.feed(input, &self.holder(path), written)
    }

    fn feed(&mut self, input: &Input, holder: &Holder, written: &str) -> Feed {
        match *input {
            Input::Value(ref value) => Feed::Value(value.clone()),
            Input::Parameter(id) => {
                self.parameters[id.index()].map_or(Feed::Default, |block| Feed::Wire((block, 0)))
            }
            Input::Output(id, outlet) => match (self.named.get(&id), self.graph.node(id)) {
                (Some(&block), _) if outlet < self.sheet.blocks[block].outlets.len() => {
                    Feed::Wire((block, outlet))
                }
                (None, Some(node)) if let Some(channel) = self.channel(node, written) => {
                    Feed::Wire(channel)
                }
                (None, Some(node)) if Geometry::from_name(written.trim()).is_none() => {
                    Feed::Wire((self.node(id, node, holder.clone()), outlet))
                }
                _ => Feed::Text(written.trim().to_owned()),
            },
            _ => Feed::Text(written.to_owned()),
        }
    }
}

fn is_alias(node: &Node, item: &Item) -> bool {
    let fed = node.input_place("in").map(Place::range);
    node.def().name() == "dot" && fed.is_some() && fed == item.span()
}

/// The bytes of an expression that a place covers.
fn within(place: Option<&Place>, text: &str, start: usize) -> Option<Range<usize>> {
    let range = place?.range();
    let range = range.start.checked_sub(start)?..range.end.checked_sub(start)?;
    text.get(range.clone()).map(|_| range)
}

/// The bytes of an item with all its entries, and of its key.
fn extent(item: &Item, key: Option<&Place>) -> Range<usize> {
    let inner = toml::entries(item.is_table().then_some(item)).map(|entry| extent(entry.1, None));
    let parts =
        inner.chain(item.span()).chain(key.map(Place::range)).filter(|part| !part.is_empty());
    parts.reduce(|a, b| a.start.min(b.start)..a.end.max(b.end)).unwrap_or_default()
}

/// The keys of the value, or the table's header, that starts at a byte.
fn find(item: &Item, start: usize) -> Option<KeyPath> {
    let table = item.as_table_like()?;
    let mut others = table.iter().filter(|entry| !matches!(entry.0, "nodes" | "layout"));
    others.find_map(|(key, item)| {
        let span = if item.is_value() { item.span() } else { table.key(key)?.span() };
        let below = find(item, start);
        let below = below.or(span.is_some_and(|span| span.start == start).then(Vec::new))?;
        Some([vec![key.to_owned()], below].concat())
    })
}
