//! What a pack holds, as postcard lays out these types. Libraries that users keep have it, so a
//! field is never added, dropped or moved here; an enum may get variants at its end. Both formats
//! store graphs and materials alike.
//!
//! Nodes, ports, types and choices go by their names.

#![allow(missing_docs)]

use serde::{Deserialize, Serialize};
use smol_str::SmolStr;

/// Format 2's list of parts.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Index {
    /// Each graph, with the names of its outputs if they are known.
    pub(super) graphs: Vec<(Part, Option<Vec<SmolStr>>)>,
    /// For each material: its file, its name in the pack, its graph, and its own part.
    pub(super) materials: Vec<(SmolStr, SmolStr, u32, Part)>,
    pub(super) cache: Part,
    /// The forms of each image, by its name.
    pub(super) images: Vec<(SmolStr, Vec<ImageForm>)>,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Part {
    /// The part's offset, counted from the end of the index.
    pub start: u64,
    pub length: u64,
    /// The first bytes of the part's BLAKE3 hash.
    pub checksum: [u8; 16],
}

/// One KTX2 file of an image.
#[derive(Clone, Serialize, Deserialize)]
pub struct ImageForm {
    /// The name of the layer. It is empty unless the image has several.
    pub layer: SmolStr,
    /// What a GPU needs for it: 0 nothing, 1 BC, 2 ASTC and 3 ETC2.
    pub family: u8,
    /// Whether it may be a set of UDIM tiles.
    pub may_have_tiles: bool,
    /// The file's parts. The first has the header and the small mip levels, and the rest are ever
    /// larger levels.
    pub parts: Vec<Part>,
}

/// All of format 1 but its cache.
#[derive(Deserialize)]
pub(super) struct Contents<'b> {
    #[serde(borrow)]
    pub(super) graphs: Vec<&'b [u8]>,
    /// For each material: its file, its name in the pack, and its bytes.
    pub(super) materials: Vec<(&'b str, &'b str, &'b [u8])>,
    /// The name of each, and a KTX2 file.
    pub(super) images: Vec<(&'b str, &'b [u8])>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Material {
    pub(super) graph: u32,
    /// Each override, with the index of its parameter.
    pub(super) overrides: Vec<(u32, Value)>,
    pub(super) animations: Vec<(u32, Animation)>,
    pub(super) state: State,
    pub(super) gltf_index: Option<u32>,
}

/// A clip. A material that has any is followed by a list of them.
#[derive(Serialize, Deserialize)]
pub(super) struct Clip {
    pub(super) name: SmolStr,
    pub(super) gltf_index: Option<u32>,
    /// Each animation, with the name of its parameter.
    pub(super) animations: Vec<(SmolStr, Animation)>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Graph {
    pub(super) name: SmolStr,
    pub(super) parameters: Vec<Parameter>,
    pub(super) nodes: Vec<Node>,
    pub(super) custom: Vec<Custom>,
    /// The terminals, in the order of `Terminal`. Those past the end of the list are unconnected.
    pub(super) terminals: Vec<Option<Input>>,
    pub(super) outputs: Vec<(SmolStr, Input)>,
    pub(super) paths: Vec<(SmolStr, Input)>,
    pub(super) state: State,
    pub(super) skipped_passes: Vec<SmolStr>,
    pub(super) shader: Option<Script>,
}

impl Graph {
    /// The index of the graph behind each use of a subgraph.
    pub(super) fn subgraphs(&self) -> impl Iterator<Item = u32> {
        self.nodes.iter().filter_map(|node| match node.op {
            Op::Subgraph(index) => Some(index),
            Op::Builtin(_) | Op::Custom(_) => None,
        })
    }
}

/// How a [`Graph`] starts.
#[derive(Deserialize)]
pub(super) struct GraphHead {
    pub(super) name: SmolStr,
    _parameters: Vec<Parameter>,
    /// The length of the list.
    pub(super) nodes: u64,
}

/// An extra pass. A graph that has any is followed by a list of them.
#[derive(Serialize, Deserialize)]
pub(super) struct ExtraPass {
    pub(super) name: SmolStr,
    pub(super) terminals: Vec<Option<Input>>,
    pub(super) state: State,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Parameter {
    pub(super) name: SmolStr,
    pub(super) default: Value,
    /// An index into [`KINDS`].
    pub(super) kind: u8,
    pub(super) label: Option<SmolStr>,
    pub(super) group: Option<SmolStr>,
    pub(super) range: Option<[f32; 2]>,
    pub(super) hidden: bool,
    pub(super) semantic: Option<SmolStr>,
    pub(super) choices: Vec<SmolStr>,
    pub(super) geometry: Option<SmolStr>,
}

pub(super) const KINDS: [crate::ParameterKind; 6] = {
    use crate::ParameterKind::*;
    [Value, Fixed, Switch, Global, Object, Feature]
};

#[derive(Serialize, Deserialize)]
pub(super) struct Node {
    pub(super) op: Op,
    pub(super) name: Option<SmolStr>,
    pub(super) ty: Option<SmolStr>,
    pub(super) inputs: Vec<(SmolStr, Input)>,
}

#[derive(Serialize, Deserialize)]
pub(super) enum Op {
    Builtin(SmolStr),
    /// One of the pack's graphs.
    Subgraph(u32),
    /// One of this graph's `custom`.
    Custom(u32),
}

#[derive(Serialize, Deserialize)]
pub(super) struct Custom {
    pub(super) name: SmolStr,
    pub(super) script: Script,
    pub(super) ports: Vec<Parameter>,
    pub(super) arguments: u32,
    pub(super) exposed: Vec<Parameter>,
    pub(super) output: SmolStr,
}

/// The path of each file from the first one's folder, and its text.
pub(super) type Script = Vec<(String, String)>;

#[derive(Serialize, Deserialize)]
pub(super) enum Input {
    Value(Value),
    Parameter(u32),
    Output(u32, SmolStr),
}

#[derive(Clone, Serialize, Deserialize)]
pub enum Value {
    Boolean(bool),
    Integer(i32),
    Float(f32),
    Color3([f32; 3]),
    /// Any other type that is made of floats.
    Floats(SmolStr, Vec<f32>),
    UvTransform([f32; 2], f32, [f32; 2]),
    String(SmolStr),
    Nothing(SmolStr),
    /// An image, its colour space, and whether it is decoded before it is filtered.
    Texture(Image, SmolStr, bool),
}

#[derive(Clone, Serialize, Deserialize)]
pub enum Image {
    None,
    Host(SmolStr),
    Packed(SmolStr),
    /// Some channels of a packed composite, and a bit for each that it had a source for.
    View(SmolStr, [Option<u8>; 4], u8),
}

#[derive(Serialize, Deserialize)]
pub(super) enum Animation {
    /// The keys, the interpolation, and how the keys repeat.
    Keys(Vec<(f32, Value)>, SmolStr, SmolStr),
    /// A shape, its ends, a period and a phase.
    Wave(SmolStr, [Value; 2], f32, f32),
}

#[derive(Serialize, Deserialize)]
pub(super) struct State {
    pub(super) numbers: Vec<i64>,
    pub(super) stencil_reference: u8,
    pub(super) priority: Option<i8>,
    pub(super) deferred: Option<bool>,
}

/// In place of a custom node's type of output: the members of the struct that its function gives.
pub(super) const STRUCT: &str = "struct";
