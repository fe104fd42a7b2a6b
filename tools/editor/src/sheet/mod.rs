//! One graph of a file, as blocks and wires that remember where the text has them.
//!
//! - The text is the truth. A sheet is read from it, a copy is edited, and the differences go back.
//! - An edit keeps each block's index: new ones are appended, and removed ones only marked.
//! - Every operator of an expression is a block. One without a name has exactly one reader.

pub mod calls;
pub mod clipboard;
mod connect;
pub mod declarations;
mod edits;
pub mod functions;
mod images;
mod layout;
pub mod notes;
mod read;
pub mod shape;
pub mod spelling;
mod subgraph;
pub mod toml;
mod write;

use std::collections::HashSet;
use std::ops::Range;
use std::sync::Arc;

use egui::Pos2;
use matgraph::graph::{Geometry, NodeDef, NodeId, Parameter, Port, PortDefault};
use matgraph::{Type, Value};

use self::toml::KeyPath;

/// A block, and one of its inlets or outlets.
pub type Socket = (usize, usize);

/// Why an edit is not made.
pub type Refusal = String;

/// The first block of each sheet holds its results.
pub const OUTPUT: usize = 0;

#[derive(Clone)]
pub struct Sheet {
    /// The subgraph that it shows, unless it shows the material.
    pub scope: Option<String>,
    pub blocks: Vec<Block>,
    /// Whether the file should hold the positions.
    pub has_layout: bool,
    pub frames: Vec<notes::Frame>,
    pub comments: Vec<notes::Comment>,
    /// The names that no block has, such as those of a custom node's parameters.
    other_names: Vec<String>,
}

#[derive(Clone)]
pub struct Block {
    /// Its name, or else its way down from a block that has one. The layout is stored under it.
    pub key: String,
    pub name: Option<String>,
    pub kind: Kind,
    pub inlets: Vec<Inlet>,
    pub outlets: Vec<(String, Option<Type>)>,
    pub look: Look,
    /// Its bytes in the file.
    pub extent: Range<usize>,
    pub node: Option<NodeId>,
    /// Whether it is a parameter that shows in the row that it feeds, and not on its own.
    pub is_docked: bool,
    /// While it is muted, the inlets that it fed, each with its outlet.
    pub muted: Option<Vec<(Socket, usize)>>,
    is_removed: bool,
    origin: Origin,
}

#[derive(Clone)]
pub enum Kind {
    Node {
        op: String,
        def: Arc<NodeDef>,
        declared: Option<Type>,
    },
    Parameter(Box<Parameter>),
    Output,
    /// An entry of `nodes` that cannot be read, and its text.
    Broken(String),
}

/// What a block keeps while the text is read again.
#[derive(Clone, Copy, Default)]
pub struct Look {
    /// Stays when the key changes, so that a drag outlasts the edit that it makes.
    pub id: u64,
    pub position: Option<Pos2>,
    pub is_selected: bool,
    pub is_expanded: bool,
}

#[derive(Clone)]
pub struct Inlet {
    pub name: String,
    /// `None` if the node's signature lacks the port, or if any type fits.
    pub ty: Option<Type>,
    pub default: Option<PortDefault>,
    pub feed: Feed,
    /// The value of the docked parameter that feeds it.
    pub docked: Option<Value>,
    site: Site,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Feed {
    Default,
    Value(Value),
    Wire(Socket),
    /// A built-in input, or an expression that has errors.
    Text(String),
}

/// Where a block is written. With none of these, it must be written anew when it changes.
#[derive(Clone, Default)]
struct Origin {
    table: Option<KeyPath>,
    /// The whole string that it is a part of.
    expression: Option<Arc<str>>,
    range: Option<Range<usize>>,
}

/// Where a feed is written.
#[derive(Clone, Default)]
enum Site {
    #[default]
    Nowhere,
    /// Under a key of its block's table.
    Key(String),
    /// As a value of its own.
    Path(KeyPath),
    /// In its block's expression.
    Span(Range<usize>),
}

impl Block {
    fn new(name: Option<&str>, kind: Kind) -> Block {
        let (inlets, outlets) = match &kind {
            Kind::Node { def, declared, .. } => {
                let mut signatures = def.signatures().iter();
                let usual = signatures.find(|s| declared.is_none_or(|ty| s.outputs()[0] == ty));
                let inlet = |(index, port): (usize, &Port)| Inlet {
                    default: usual.and_then(|s| s.default(index)).cloned(),
                    ..Inlet::new(port.name(), usual.and_then(|s| s.input(index)))
                };
                let outlets = def.outputs().iter().map(|name| (name.to_string(), None));
                (def.ports().iter().enumerate().map(inlet).collect(), outlets.collect())
            }
            Kind::Parameter(parameter) => (Vec::new(), vec![("out".into(), Some(parameter.ty()))]),
            Kind::Output => Default::default(),
            Kind::Broken(_) => (Vec::new(), vec![("out".into(), None)]),
        };
        Block {
            key: String::new(),
            name: name.map(str::to_owned),
            kind,
            inlets,
            outlets,
            look: Look::default(),
            extent: 0..0,
            node: None,
            is_docked: false,
            muted: None,
            is_removed: false,
            origin: Origin::default(),
        }
    }

    pub fn title(&self) -> &str {
        match (&self.name, &self.kind) {
            (Some(name), _) | (None, Kind::Node { op: name, .. }) => name,
            _ => "Output",
        }
    }

    /// The kind of node that it is, or else nothing.
    pub fn op(&self) -> &str {
        if let Kind::Node { op, .. } = &self.kind { op } else { "" }
    }

    /// What one of its inlets or outlets is shown as.
    pub fn label(&self, port: &str) -> String {
        let inputs = self.def().and_then(|def| def.subgraph()).map(|graph| graph.parameters());
        let own = inputs.and_then(|all| all.iter().find(|own| own.name == port)?.label.as_ref());
        own.map_or_else(|| crate::vocabulary::label(self.op(), port), |label| label.to_string())
    }

    /// Whether it only bends a wire.
    pub fn is_reroute(&self) -> bool {
        self.op() == "dot" && self.shown_wires().next().is_some()
    }

    /// Whether its outlets past the first are the channels of that one.
    fn has_channels(&self) -> bool {
        self.is_image() && self.outlets.len() > 1
    }

    pub fn def(&self) -> Option<&Arc<NodeDef>> {
        if let Kind::Node { def, .. } = &self.kind { Some(def) } else { None }
    }

    pub fn port(&self, inlet: usize) -> Option<&Port> {
        self.def()?.ports().get(inlet)
    }

    /// Each wired inlet, and the outlet that feeds it.
    pub fn wires(&self) -> impl Iterator<Item = (usize, Socket)> {
        self.inlets.iter().enumerate().filter_map(|(index, inlet)| match inlet.feed {
            Feed::Wire(from) => Some((index, from)),
            _ => None,
        })
    }

    /// The wires that are drawn.
    pub fn shown_wires(&self) -> impl Iterator<Item = (usize, Socket)> {
        self.wires().filter(|wire| self.inlets[wire.0].docked.is_none())
    }

    /// Whether some signature lets a wire of this type into an inlet.
    pub fn accepts(&self, inlet: usize, ty: Type) -> bool {
        match &self.kind {
            Kind::Node { def, declared, .. } => def.signatures().iter().any(|signature| {
                declared.is_none_or(|declared| signature.outputs()[0] == declared)
                    && signature.input(inlet).is_some_and(|port| ty.converts_to(port))
            }),
            _ => self.inlets[inlet].ty.is_none_or(|port| ty.converts_to(port)),
        }
    }
}

impl Inlet {
    fn new(name: &str, ty: Option<Type>) -> Inlet {
        Inlet {
            name: name.into(),
            ty,
            default: None,
            feed: Feed::Default,
            docked: None,
            site: Site::Nowhere,
        }
    }

    /// Whether it reads something else than its default.
    pub fn is_set(&self) -> bool {
        match (&self.docked, &self.default) {
            (Some(value), Some(PortDefault::Value(default))) => value != default,
            _ => self.feed != Feed::Default,
        }
    }

    /// What it reads, if that is a literal that can be edited.
    pub fn value(&self) -> Option<Value> {
        let ((Feed::Value(value), ..)
        | (Feed::Default, Some(PortDefault::Value(value)), _)
        | (.., Some(value))) = (&self.feed, &self.default, &self.docked)
        else {
            return None;
        };
        // A number that spreads to a vector or a colour stays the number that the author wrote.
        let is_number = matches!(value, Value::Integer(_) | Value::Float(_));
        let ty = self.ty.map(|ty| if is_number && ty != Type::Integer { Type::Float } else { ty });
        let value = ty.and_then(|ty| value.convert(ty)).unwrap_or_else(|| value.clone());
        (!matches!(value, Value::Nothing(_))).then_some(value)
    }

    /// What it reads, if that is neither a literal nor a wire.
    pub fn text(&self) -> Option<&str> {
        match (&self.feed, &self.default) {
            (Feed::Text(text), _) => Some(text),
            (Feed::Default, Some(PortDefault::Geometry(geometry))) => Some(geometry.name()),
            _ => None,
        }
    }
}

impl Sheet {
    /// The blocks that are not removed.
    pub fn alive(&self) -> impl Iterator<Item = (usize, &Block)> {
        self.blocks.iter().enumerate().filter(|entry| !entry.1.is_removed)
    }

    /// The blocks that are drawn.
    pub fn shown(&self) -> impl Iterator<Item = (usize, &Block)> {
        self.alive().filter(|entry| !entry.1.is_docked)
    }

    pub fn selected(&self) -> Vec<usize> {
        self.alive().filter(|entry| entry.1.look.is_selected).map(|entry| entry.0).collect()
    }

    pub fn select(&mut self, is_wanted: impl Fn(usize) -> bool) {
        for (index, block) in self.blocks.iter_mut().enumerate() {
            block.look.is_selected = is_wanted(index) && !block.is_docked;
        }
    }

    pub fn type_of(&self, (block, outlet): Socket) -> Option<Type> {
        self.blocks[block].outlets.get(outlet)?.1
    }

    /// The innermost block that holds a byte of the file.
    pub fn block_at(&self, byte: usize) -> Option<usize> {
        let holding = self.shown().filter(|entry| entry.1.extent.contains(&byte));
        holding.min_by_key(|entry| entry.1.extent.len()).map(|entry| entry.0)
    }

    fn names(&self) -> impl Iterator<Item = &str> {
        let own = self.blocks.iter().filter_map(|block| block.name.as_deref());
        own.chain(self.other_names.iter().map(String::as_str))
    }

    /// A name is also taken if it would hide a built-in input.
    fn is_taken(&self, name: &str) -> bool {
        Geometry::from_name(name).is_some() || self.names().any(|taken| taken == name)
    }

    /// A name like `base` that is not [taken](Self::is_taken).
    fn unused_name(&self, base: &str) -> String {
        let names: HashSet<&str> = self.names().collect();
        free_name(base, |name| Geometry::from_name(name).is_some() || names.contains(name))
    }

    pub fn path(&self, keys: &[&str]) -> KeyPath {
        let scope = self.scope.iter().flat_map(|scope| ["subgraphs", scope]);
        scope.chain(keys.iter().copied()).map(str::to_owned).collect()
    }

    fn layout_path(&self) -> KeyPath {
        let scope = self.scope.iter().map(|scope| format!("subgraph {scope}"));
        ["layout".to_owned()].into_iter().chain(scope).collect()
    }

    fn assign_keys(&mut self) {
        const LONGEST: usize = 80;
        let mut pending = Vec::new();
        for (index, block) in self.blocks.iter_mut().enumerate() {
            if !block.is_removed && (block.name.is_some() || index == OUTPUT) {
                block.key = block.name.as_deref().map_or("@".into(), spelling::name);
                pending.push(index);
            }
        }
        while let Some(reader) = pending.pop() {
            let block = &self.blocks[reader];
            let unnamed = block.wires().filter(|wire| self.blocks[wire.1.0].name.is_none());
            let keys: Vec<_> = unnamed
                .map(|(inlet, from)| {
                    (from.0, format!("{}/{}", block.key, block.inlets[inlet].name))
                })
                .collect();
            for (index, key) in keys {
                self.blocks[index].key = if key.len() > LONGEST { digest(&key) } else { key };
                pending.push(index);
            }
        }
    }
}

/// FNV-1a, since files hold the result and it must never change.
fn digest(text: &str) -> String {
    let step = |hash: u64, byte: u8| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    format!("~{:x}", text.bytes().fold(0xcbf2_9ce4_8422_2325, step))
}

/// `base`, or else `base` with the first number that makes it free.
pub fn free_name(base: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let stem = match base.rsplit_once('_') {
        Some((stem, number)) if number.parse::<u32>().is_ok() => stem,
        _ => base,
    };
    let numbered = (2..).map(|number| format!("{stem}_{number}"));
    [base.to_owned()].into_iter().chain(numbered).find(|name| !is_taken(name)).unwrap_or_default()
}

#[cfg(test)]
mod tests;
