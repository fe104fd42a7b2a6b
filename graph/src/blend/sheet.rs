//! One graph while it is built: the material's own, or that of a group or a loop.

use indexmap::IndexSet;
use rustc_hash::FxHashMap;
use smol_str::{SmolStr, format_smolstr};

use super::tree::{Kind, TreeNode};
use super::wire::{Data, Menu, Offer, Wire};
use crate::{Code, Graph, Input, Node, NodeId, Parameter, ParameterId, Type, Value};

/// Scales the positions of nodes, since our editor draws a node larger than Blender's does.
const LAYOUT_SCALE: [f32; 2] = [1.6, -1.25];
const MOST_NOTES: usize = 32;
const LUMINANCE: [f32; 3] = [0.2126, 0.7152, 0.0722];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    Material,
    Subgraph,
}

pub(super) struct Sheet {
    pub(super) graph: Graph,
    pub(super) role: Role,
    notes: IndexSet<Note>,
    /// Whether this subgraph needs something that only a material can declare, and so must be
    /// inlined.
    pub(super) needs_material: bool,
    /// What unlinked normals read, once the output's displacement has bent it.
    pub(super) bent_normal: Option<Input>,
    /// The material's number for render passes, which Object Info gives.
    pub(super) pass_index: f32,
    /// The nodes without inputs that all readers share, by their kind.
    shared: FxHashMap<&'static str, NodeId>,
    offered: FxHashMap<SmolStr, ParameterId>,
    /// The labels of nodes. They become names last, so that parameters have the first choice of
    /// names.
    labels: Vec<Label>,
    /// For each name, the last number that was tried as its suffix.
    suffixes: FxHashMap<SmolStr, usize>,
}

/// A warning about a node. A group's are repeated for each material that uses it.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Note {
    pub(super) code: Code,
    pub(super) text: String,
    pub(super) help: &'static str,
}

struct Label {
    input: Input,
    title: SmolStr,
    position: Option<[f32; 2]>,
    frames: Vec<SmolStr>,
}

impl Sheet {
    pub(super) fn new(name: &str, role: Role) -> Sheet {
        let (notes, shared, offered, labels, suffixes) = Default::default();
        let graph = Graph::new(name);
        let (needs_material, bent_normal, pass_index) = (false, None, 0.0);
        Sheet {
            graph,
            role,
            notes,
            needs_material,
            bent_normal,
            pass_index,
            shared,
            offered,
            labels,
            suffixes,
        }
    }

    pub(super) fn add(&mut self, node: Node) -> NodeId {
        self.graph.add_unnamed(node.without_empty_links())
    }

    pub(super) fn apply<const N: usize>(&mut self, op: &str, ports: [(&str, Input); N]) -> Input {
        let wired = |node: Node, (port, input)| node.wired(port, input);
        self.add(ports.into_iter().fold(Node::standard(op), wired)).into()
    }

    /// An operation of Blender's Math node.
    pub(super) fn math(
        &mut self,
        operation: &str,
        a: impl Into<Input>,
        b: impl Into<Input>,
    ) -> Input {
        self.apply(
            "blender.math",
            [("operation", operation.into()), ("a", a.into()), ("b", b.into())],
        )
    }

    pub(super) fn output(&self, node: NodeId, name: &str) -> Input {
        self.graph.output_of(node, name).expect("the output is in the library")
    }

    /// An output of the graph's one node of a kind.
    pub(super) fn shared(&mut self, op: &'static str, output: &str) -> Input {
        let node =
            *self.shared.entry(op).or_insert_with(|| self.graph.add_unnamed(Node::standard(op)));
        self.output(node, output)
    }

    pub(super) fn note(&mut self, code: Code, node: &TreeNode, cause: &str, help: &'static str) {
        self.note_on_all(code, &format!("the node `{}` {cause}", node.title()), help);
    }

    /// Adds a warning that concerns no particular node.
    pub(super) fn note_on_all(&mut self, code: Code, text: &str, help: &'static str) {
        self.notes.insert(Note { code, text: text.into(), help });
    }

    /// Takes over the warnings of a subgraph. Only the first few are kept, since a subgraph may be
    /// used very often.
    pub(super) fn adopt(&mut self, notes: &[Note]) {
        self.notes.extend(notes.iter().take(MOST_NOTES).cloned());
    }

    /// Returns `wanted`, with the first suffix that makes it a free name if it is taken.
    pub(super) fn free_name(&mut self, wanted: &str) -> SmolStr {
        let base: SmolStr = if wanted.is_empty() { "unnamed" } else { wanted }.into();
        let (mut name, suffix) = (base.clone(), self.suffixes.entry(base.clone()).or_insert(1));
        while self.graph.lookup(&name).is_some() {
            *suffix += 1;
            name = format_smolstr!("{base} {suffix}");
        }
        name
    }

    /// Adds a parameter under a free name.
    pub(super) fn declare(&mut self, mut parameter: Parameter) -> ParameterId {
        parameter.name = self.free_name(&parameter.name);
        self.graph.add_parameter(parameter).expect("the name is free")
    }

    /// The material's parameter for an offer, which `new` makes from its name the first time.
    pub(super) fn offer(
        &mut self,
        offer: &Offer,
        new: impl FnOnce(&str) -> Parameter,
    ) -> ParameterId {
        if let Some(&known) = self.offered.get(&offer.key) {
            return known;
        }
        let group = (!offer.group.is_empty()).then(|| offer.group.clone());
        let id = self.declare(Parameter { group, range: offer.range, ..new(&offer.name) });
        self.offered.insert(offer.key.clone(), id);
        id
    }

    /// Replaces a literal on a wire by a parameter.
    pub(super) fn expose(&mut self, offer: Offer, wire: Wire) -> Wire {
        let (value, kind) = match wire {
            Wire::Menu(menu) => return Wire::Menu(Menu { offer: Some(offer), ..menu }),
            Wire::Data(Data { input: Input::Value(value), kind, .. }) if kind.is_numeric() => {
                (value, kind)
            }
            other => return other,
        };
        let default = match (kind, &value) {
            (Kind::Integer, &Value::Float(whole)) => Value::Integer(whole as i32),
            (Kind::Boolean, &Value::Float(flag)) => Value::Boolean(flag != 0.0),
            _ => value.clone(),
        };
        let mut input = Input::from(self.offer(&offer, |name| Parameter::new(name, default)));
        if kind == Kind::Boolean {
            input =
                self.add(Node::standard("convert").typed(Type::Float).wired("in", input)).into();
        }
        Wire::of(input, kind).with_coverage(Data::new(value, kind).coverage)
    }

    /// The number on a wire as the file has it, unless a node computes it.
    pub(super) fn known(&self, wire: &Wire) -> Option<f32> {
        let value = match &wire.data().filter(|data| data.kind.is_scalar())?.input {
            Input::Value(value) => value,
            Input::Parameter(id) if self.role == Role::Material => {
                &self.graph.parameters()[id.index()].default
            }
            Input::Parameter(_) | Input::Output(..) => return None,
        };
        Some(value.row(0)[0])
    }

    /// A wire as a value of a kind, by Blender's implicit conversions.
    pub(super) fn fit(&mut self, wire: &Wire, to: Kind) -> Input {
        let Some(data) = wire.data().filter(|data| data.kind != Kind::Shader || to == Kind::Shader)
        else {
            return Data::literal(to, [0.0; 4]).input;
        };
        let (mut input, mut from) = (data.input.clone(), data.kind);
        if from == to {
            return input;
        }
        if from == Kind::Direction {
            (input, from) = (self.apply("blender.from_direction", [("in", input)]), Kind::Vector);
        }
        if to.is_scalar() && !from.is_scalar() {
            input = match (&input, from) {
                (Input::Value(value), _) => {
                    let weights = if from == Kind::Color { LUMINANCE } else { [1.0 / 3.0; 3] };
                    let value = value.convert(Type::Vector3).map_or([0.0; 4], |own| own.row(0));
                    value.iter().zip(weights).map(|(x, weight)| x * weight).sum::<f32>().into()
                }
                (_, Kind::Color) => self.apply("blender.rgb_to_bw", [("color", input)]),
                _ => self.apply("blender.average", [("vector", input)]),
            };
        }
        match (to, input) {
            (Kind::Integer, Input::Value(value)) => value.row(0)[0].trunc().into(),
            (Kind::Integer, input) => self.math("trunc", input, 0.0),
            (Kind::Boolean, Input::Value(value)) => f32::from(value.row(0)[0] > 0.0).into(),
            (Kind::Boolean, input) => self.math("greater_than", input, 0.0),
            (Kind::Direction, input) => self.apply("blender.to_direction", [("vector", input)]),
            (Kind::Shader, input) => self.apply("blender.emission", [("color", input)]),
            (_, input) => input,
        }
    }

    /// Gives a node the title of one of Blender's nodes. If `is_placed`, the node or parameter also
    /// takes that node's position and frames.
    pub(super) fn label(&mut self, input: Input, node: &TreeNode, is_placed: bool) {
        let position = is_placed.then(|| position_of(node));
        let frames = node.frames().filter(|_| is_placed).map(|frame| {
            let label = frame.text("label");
            if label.is_empty() { frame.text("name") } else { label }
        });
        let frames = frames.collect();
        self.labels.push(Label { input, title: node.title().clone(), position, frames });
    }

    /// Puts the graph's results where the node that ends its tree is.
    pub(super) fn place_results(&mut self, end: &TreeNode) {
        self.graph.layout.results = Some(position_of(end));
    }

    pub(super) fn finish(mut self) -> (Graph, Vec<Note>) {
        for Label { input, title, position, frames } in std::mem::take(&mut self.labels) {
            let name = match input {
                Input::Parameter(id) => self.graph.parameters()[id.index()].name.clone(),
                Input::Output(id, _)
                    if self.graph.node(id).is_some_and(|node| node.name().is_none()) =>
                {
                    let name = self.free_name(&title);
                    self.graph.name_node(id, &name);
                    name
                }
                Input::Output(..) | Input::Value(_) => continue,
            };
            let layout = &mut self.graph.layout;
            layout.positions.extend(position.map(|position| (name.clone(), position)));
            for frame in frames {
                layout.frames.entry(frame).or_default().push(name.clone());
            }
        }
        (self.graph, self.notes.into_iter().collect())
    }
}

fn position_of(node: &TreeNode) -> [f32; 2] {
    let position = node.position();
    [0, 1].map(|axis| (position[axis] * LAYOUT_SCALE[axis]).clamp(-1e6, 1e6).round())
}
