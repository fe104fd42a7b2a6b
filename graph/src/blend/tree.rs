//! A node tree as Blender has it, with its links resolved to positions.

use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use super::budget::Budget;
use super::file::{Identity, Record, damaged};
use crate::Diagnostic;

const NODE_IS_ACTIVE: i64 = 1 << 6;
const NODE_IS_MUTED: i64 = 1 << 9;
const SOCKET_IS_UNAVAILABLE: i64 = 1 << 3;
const SOCKET_HIDES_VALUE: i64 = 1 << 7;
const LINK_IS_VALID: i64 = 1 << 1;
const LINK_IS_MUTED: i64 = 1 << 4;
const ITEM_IS_INPUT: i64 = 1 << 0;

/// The deepest nesting of frames that is followed. Deeper ones only lose their position in the
/// editor.
const MOST_NESTED_FRAMES: usize = 16;

pub(super) struct Tree {
    pub(super) name: SmolStr,
    pub(super) nodes: Vec<TreeNode>,
    /// What a group declares about its inputs, by their identifiers.
    pub(super) interface: FxHashMap<SmolStr, Declared>,
}

pub(super) struct Declared {
    pub(super) range: Option<[f32; 2]>,
    /// The panel that holds it.
    pub(super) panel: SmolStr,
    /// The input's value on a group node that was saved before the input was added.
    pub(super) value: [f32; 4],
}

pub(super) struct TreeNode {
    /// Its class, without `ShaderNode`.
    pub(super) kind: SmolStr,
    pub(super) name: SmolStr,
    pub(super) label: SmolStr,
    pub(super) record: Record,
    pub(super) inputs: Vec<Socket>,
    pub(super) outputs: Vec<Socket>,
}

/// A node and one of its outputs.
pub(super) type Outlet = (usize, usize);

pub(super) struct Socket {
    pub(super) identifier: SmolStr,
    pub(super) name: SmolStr,
    pub(super) kind: Kind,
    pub(super) value: [f32; 4],
    pub(super) range: Option<[f32; 2]>,
    /// Whether the node's present mode has this socket.
    pub(super) is_available: bool,
    pub(super) hides_value: bool,
    /// What feeds an input.
    pub(super) source: Option<Outlet>,
    /// Whether an output feeds anything.
    pub(super) is_read: bool,
}

/// What a wire carries.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Kind {
    Float,
    Integer,
    Boolean,
    Color,
    /// In Blender's axes.
    Vector,
    /// A normal or a tangent in the host's world space. No socket has this kind. It saves rotating
    /// a Bump node's result into Blender's axes, and back again for the BSDF.
    Direction,
    Shader,
    Menu,
    Bundle,
    Closure,
    Other,
}

impl Kind {
    fn of(socket: &Record) -> Kind {
        match socket.integer("type") {
            Some(0) => Kind::Float,
            Some(1) => Kind::Vector,
            Some(2) => Kind::Color,
            Some(3) => Kind::Shader,
            Some(4) => Kind::Boolean,
            Some(6) => Kind::Integer,
            Some(15) => Kind::Menu,
            Some(17) => Kind::Bundle,
            Some(18) => Kind::Closure,
            _ => Kind::Other,
        }
    }

    pub(super) fn is_scalar(self) -> bool {
        matches!(self, Kind::Float | Kind::Integer | Kind::Boolean)
    }

    pub(super) fn is_numeric(self) -> bool {
        self.is_scalar() || matches!(self, Kind::Color | Kind::Vector | Kind::Direction)
    }
}

impl Tree {
    pub(super) fn read(record: &Record, budget: &mut Budget) -> Result<Tree, Diagnostic> {
        let mut nodes = Vec::new();
        let mut inlets = FxHashMap::<Identity, (usize, usize)>::default();
        let mut outlets = inlets.clone();
        for node in record.list("nodes")? {
            let mut sockets = |side: &str, places: &mut FxHashMap<Identity, (usize, usize)>| {
                let listed = node.list(side)?;
                budget.spend(listed.len() + 1)?;
                let numbered = listed.iter().enumerate();
                places.extend(numbered.map(|(at, socket)| (socket.identity(), (nodes.len(), at))));
                Ok::<_, Diagnostic>(listed.iter().map(Socket::read).collect())
            };
            let (inputs, outputs) =
                (sockets("inputs", &mut inlets)?, sockets("outputs", &mut outlets)?);
            let class = node.text("idname");
            let kind = class.strip_prefix("ShaderNode").unwrap_or(&class).into();
            let (name, label) = (node.text("name"), node.text("label"));
            nodes.push(TreeNode { kind, name, label, record: node, inputs, outputs });
        }

        let links = record.list("links")?;
        budget.spend(links.len())?;
        for link in links {
            let end = |field, places: &FxHashMap<Identity, (usize, usize)>| {
                places.get(&link.pointee(field)?.identity()).copied()
            };
            let Some((from, to)) = end("fromsock", &outlets).zip(end("tosock", &inlets)) else {
                return Err(damaged("a link has no socket at its end").in_file(&record.file().path));
            };
            let is_on =
                link.has_flag("flag", LINK_IS_VALID) && !link.has_flag("flag", LINK_IS_MUTED);
            if is_on
                && nodes[from.0].outputs[from.1].is_available
                && nodes[to.0].inputs[to.1].is_available
            {
                nodes[from.0].outputs[from.1].is_read = true;
                nodes[to.0].inputs[to.1].source = Some(from);
            }
        }
        Ok(Tree { name: record.id_name(), nodes, interface: interface(record, budget)? })
    }

    /// The node of a kind that counts among several: the active one, or else the first.
    pub(super) fn active(&self, is_candidate: impl Fn(&TreeNode) -> bool) -> Option<usize> {
        let candidates = self.nodes.iter().enumerate().filter(|(_, node)| is_candidate(node));
        let best = candidates.min_by_key(|(_, node)| !node.record.has_flag("flag", NODE_IS_ACTIVE));
        best.map(|(index, _)| index)
    }
}

impl TreeNode {
    /// What Blender's editor calls it.
    pub(super) fn title(&self) -> &SmolStr {
        if self.label.is_empty() { &self.name } else { &self.label }
    }

    pub(super) fn is_muted(&self) -> bool {
        self.record.has_flag("flag", NODE_IS_MUTED)
    }

    /// The struct of its own kind, which holds the settings that do not fit the node.
    pub(super) fn storage(&self) -> Option<Record> {
        self.record.pointee("storage")
    }

    /// A number among the fields of the node or of its storage.
    pub(super) fn setting(&self, field: &str) -> Option<i64> {
        if field.starts_with("custom") {
            self.record.integer(field)
        } else {
            self.storage()?.integer(field)
        }
    }

    /// The version of Blender that saved it.
    pub(super) fn version(&self) -> u32 {
        self.record.file().version
    }

    pub(super) fn input_at(&self, identifier: &str) -> Option<usize> {
        self.inputs.iter().position(|socket| socket.identifier == identifier)
    }

    /// The frames round it, from the innermost.
    pub(super) fn frames(&self) -> impl Iterator<Item = Record> {
        let parents =
            std::iter::successors(self.record.pointee("parent"), |own| own.pointee("parent"));
        parents.take(MOST_NESTED_FRAMES)
    }

    /// Its top left corner, with y up. Before Blender 4.4, a file counts that from the node's frame.
    pub(super) fn position(&self) -> [f32; 2] {
        self.record.floats("location").unwrap_or_else(|| {
            ["locx", "locy"].map(|axis| {
                let chain = self.frames().chain([self.record.clone()]);
                chain.filter_map(|node| node.float(axis)).sum()
            })
        })
    }
}

impl Socket {
    fn read(socket: &Record) -> Socket {
        let kind = Kind::of(socket);
        let layout = match kind {
            Kind::Float => "bNodeSocketValueFloat",
            Kind::Integer => "bNodeSocketValueInt",
            Kind::Boolean => "bNodeSocketValueBoolean",
            Kind::Color => "bNodeSocketValueRGBA",
            Kind::Vector | Kind::Direction => "bNodeSocketValueVector",
            Kind::Menu => "bNodeSocketValueMenu",
            Kind::Shader | Kind::Bundle | Kind::Closure | Kind::Other => "",
        };
        let default = socket.pointee_as("default_value", layout);
        Socket {
            identifier: socket.text("identifier"),
            name: socket.text("name"),
            kind,
            value: default.as_ref().map_or([0.0; 4], value),
            range: default.as_ref().and_then(range),
            is_available: !socket.has_flag("flag", SOCKET_IS_UNAVAILABLE),
            hides_value: socket.has_flag("flag", SOCKET_HIDES_VALUE),
            source: None,
            is_read: false,
        }
    }
}

fn value(default: &Record) -> [f32; 4] {
    let whole = || [default.integer("value").unwrap_or(0) as f32; 4];
    default.floats("value").unwrap_or_else(whole)
}

/// Blender gives a slider that has no end the largest number of its type.
fn range(default: &Record) -> Option<[f32; 2]> {
    let end = |name| default.float(name).or_else(|| Some(default.integer(name)? as f32));
    let [low, high] = [end("min")?, end("max")?];
    (low < high && low.abs().max(high.abs()) < 1e9).then_some([low, high])
}

/// Before Blender 4.0 a group's inputs are a list of sockets, and since then a tree of panels.
fn interface(
    tree: &Record,
    budget: &mut Budget,
) -> Result<FxHashMap<SmolStr, Declared>, Diagnostic> {
    let mut inputs = FxHashMap::default();
    let Some(root) = tree.member("tree_interface").and_then(|own| own.member("root_panel")) else {
        for socket in tree.list("inputs")?.iter().map(Socket::read) {
            budget.spend(1)?;
            let Socket { identifier, range, value, .. } = socket;
            inputs.insert(identifier, Declared { range, panel: SmolStr::default(), value });
        }
        return Ok(inputs);
    };
    let mut panels = vec![root];
    while let Some(panel) = panels.pop() {
        for item in panel.pointees("items_array") {
            budget.spend(1)?;
            match item {
                Some(item) if item.kind() == "bNodeTreeInterfacePanel" => panels.push(item),
                Some(item) if item.has_flag("flag", ITEM_IS_INPUT) => {
                    let default = item.pointee("socket_data");
                    let declared = Declared {
                        range: default.as_ref().and_then(range),
                        panel: panel.text("name"),
                        value: default.as_ref().map_or([0.0; 4], value),
                    };
                    inputs.insert(item.text("identifier"), declared);
                }
                _ => {}
            }
        }
    }
    Ok(inputs)
}
