//! The files that Blender made for the tests, and a writer of small `.blend` files.
//!
//! The writer's structs have only the fields that it needs, in an order of its own, so a reader can
//! follow them by the file's catalogue alone. Addresses repeat in every owner.

use std::io::Read;

use super::{Files, files};

pub const MATERIALS: &[u8] = include_bytes!("../../blender/materials.blend");
pub const LIBRARY: &[u8] = include_bytes!("../../blender/library.blend");

pub fn blender_files() -> Files {
    files().with("materials.blend", MATERIALS).with("library.blend", LIBRARY)
}

/// `materials.blend` without its compression.
pub fn plain() -> Vec<u8> {
    let (mut rest, mut plain) = (MATERIALS, Vec::new());
    // The last frame is an index, which is no frame to a decoder.
    while let Ok(mut frame) = ruzstd::decoding::StreamingDecoder::new(&mut rest) {
        frame.read_to_end(&mut plain).unwrap();
    }
    plain
}

#[derive(Clone, Copy, Debug)]
pub enum Form {
    /// From a 32-bit Blender 2.79.
    Narrow,
    /// From Blender 4.2.
    Before5,
    Since5,
}

#[derive(Clone, Copy)]
pub enum Feed {
    Value(f32),
    /// The first output of the node at this position.
    Node(usize),
}

#[derive(Clone)]
pub struct Node {
    pub kind: &'static str,
    pub mode: i32,
    /// The position of a group's tree.
    pub group: Option<usize>,
    pub inputs: Vec<(&'static str, Feed)>,
}

/// Its one output is `Value`, and all its sockets are floats.
pub fn node(kind: &'static str, inputs: &[(&'static str, Feed)]) -> Node {
    Node { kind, mode: 0, group: None, inputs: inputs.to_vec() }
}

/// A material's tree: some nodes, and an output that shows `surface`.
pub fn glowing(mut nodes: Vec<Node>, surface: Feed) -> Vec<Node> {
    nodes.push(node("ShaderNodeEmission", &[("Strength", surface)]));
    nodes.push(node("ShaderNodeOutputMaterial", &[("Surface", Feed::Node(nodes.len() - 1))]));
    nodes
}

const SCALARS: [(&str, usize); 4] = [("char", 1), ("int", 4), ("float", 4), ("void", 0)];
const STRUCTS: [(&str, &str); 8] = [
    ("ListBase", "void *first"),
    ("ID", "char name[8]"),
    ("Material", "void *nodetree,int use_nodes,ID id"),
    ("bNodeTree", "ListBase links,ListBase nodes,ID id"),
    (
        "bNode",
        "void *next,void *prev,ListBase inputs,ListBase outputs,void *id,int custom1,char idname[32],char name[8]",
    ),
    ("bNodeSocket", "void *next,void *prev,void *default_value,int type,char identifier[20]"),
    ("bNodeLink", "void *next,void *prev,void *fromsock,void *tosock,int flag"),
    ("bNodeSocketValueFloat", "float value"),
];
const GROUPS: u64 = 1 << 30;

struct Writer {
    form: Form,
    bytes: Vec<u8>,
}

/// The first tree is that of the material `a`, and the others are groups.
pub fn file(form: Form, trees: &[Vec<Node>]) -> Vec<u8> {
    let header = match form {
        Form::Narrow => "BLENDER_v279",
        Form::Before5 => "BLENDER-v402",
        Form::Since5 => "BLENDER17-01v0500",
    };
    let mut writer = Writer { form, bytes: header.into() };
    writer.block(b"MA\0\0", 2, GROUPS, &[&writer.pointers(&[1]), &[1, 0, 0, 0], &padded("MAa", 8)]);
    for (index, nodes) in (0..).zip(trees) {
        let (code, address) = if index == 0 { (b"DATA", 1) } else { (b"NT\0\0", GROUPS + index) };
        writer.tree(code, address, nodes);
    }
    writer.block(b"DNA1", 0, 0, &[&writer.catalogue()]);
    writer.block(b"ENDB", 0, 0, &[]);
    writer.bytes
}

fn padded(text: &str, length: usize) -> Vec<u8> {
    text.bytes().chain(std::iter::repeat(0)).take(length).collect()
}

/// The addresses of the next and the previous item, in a list that starts at `first`.
fn neighbours(first: u64, step: u64, at: usize, count: usize) -> [u64; 2] {
    let address =
        |at: Option<usize>| at.filter(|&at| at < count).map_or(0, |at| first + step * at as u64);
    [address(Some(at + 1)), address(at.checked_sub(1))]
}

impl Writer {
    fn pointer_size(&self) -> usize {
        if matches!(self.form, Form::Narrow) { 4 } else { 8 }
    }

    fn pointers(&self, addresses: &[u64]) -> Vec<u8> {
        addresses
            .iter()
            .flat_map(|own| own.to_le_bytes().into_iter().take(self.pointer_size()))
            .collect()
    }

    fn block(&mut self, code: &[u8; 4], layout: u32, address: u64, parts: &[&[u8]]) {
        let (body, address) = (parts.concat(), self.pointers(&[address]));
        let (layout, [length, count]) =
            (layout.to_le_bytes(), [body.len() as u64, 1].map(u64::to_le_bytes));
        self.bytes.extend(match self.form {
            Form::Since5 => [code, &layout[..], &address, &length, &count, &body].concat(),
            _ => [code, &length[..4], &address, &layout, &count[..4], &body].concat(),
        });
    }

    /// Each node has 64 addresses: its own, its output's, and then two for each input.
    fn tree(&mut self, code: &[u8; 4], address: u64, nodes: &[Node]) {
        const LINKS: u64 = 1 << 29;
        let at = |node: usize| 64 * (node as u64 + 1);
        let fed = nodes.iter().enumerate().flat_map(|(to, node)| {
            node.inputs.iter().zip(1..).filter_map(move |(input, slot)| match input.1 {
                Feed::Node(from) => Some([at(from) + 1, at(to) + 2 * slot]),
                Feed::Value(_) => None,
            })
        });
        let links: Vec<[u64; 2]> = fed.collect();
        let lists = self.pointers(&[if links.is_empty() { 0 } else { LINKS }, at(0)]);
        self.block(code, 3, address, &[&lists, &padded(&format!("NT{}", address % GROUPS), 8)]);
        for (index, node) in nodes.iter().enumerate() {
            let (own, group) = (at(index), node.group.map_or(0, |tree| GROUPS + tree as u64));
            let [next, previous] = neighbours(at(0), 64, index, nodes.len());
            let inputs = if node.inputs.is_empty() { 0 } else { own + 2 };
            let pointers = self.pointers(&[next, previous, inputs, own + 1, group]);
            let names = [padded(node.kind, 32), padded(&format!("n{index}"), 8)].concat();
            self.block(b"DATA", 4, own, &[&pointers, &node.mode.to_le_bytes(), &names]);
            self.block(
                b"DATA",
                5,
                own + 1,
                &[&self.pointers(&[0; 3]), &[0; 4], &padded("Value", 20)],
            );
            for (slot, &(name, feed)) in node.inputs.iter().enumerate() {
                let socket = inputs + 2 * slot as u64;
                let [next, previous] = neighbours(inputs, 2, slot, node.inputs.len());
                let pointers = self.pointers(&[next, previous, socket + 1]);
                let is_shader = name == "Surface" || name.starts_with("Shader");
                self.block(
                    b"DATA",
                    5,
                    socket,
                    &[&pointers, &[3 * u8::from(is_shader), 0, 0, 0], &padded(name, 20)],
                );
                let value = if let Feed::Value(value) = feed { value } else { 0.0 };
                self.block(b"DATA", 0, socket + 1, &[&value.to_le_bytes()]);
            }
        }
        for (index, ends) in links.iter().enumerate() {
            let pointers =
                self.pointers(&[neighbours(LINKS, 1, index, links.len()), *ends].concat());
            self.block(b"DATA", 6, LINKS + index as u64, &[&pointers, &[2, 0, 0, 0]]);
        }
    }

    fn catalogue(&self) -> Vec<u8> {
        let (mut types, mut names, mut structs) = (SCALARS.to_vec(), Vec::new(), Vec::new());
        for (name, fields) in STRUCTS {
            let mut size = 0;
            structs.extend([types.len(), fields.split(',').count()]);
            for (ty, declarator) in fields.split(',').filter_map(|field| field.split_once(' ')) {
                let ty = types.iter().position(|known| known.0 == ty).unwrap();
                let count =
                    declarator.split(['[', ']']).nth(1).map_or(1, |count| count.parse().unwrap());
                size += if declarator.starts_with('*') {
                    self.pointer_size()
                } else {
                    types[ty].1 * count
                };
                structs.extend([ty, names.len()]);
                names.push(declarator);
            }
            types.push((name, size));
        }
        let counted = |count: usize, body: &[u8]| [&(count as u32).to_le_bytes(), body].concat();
        let texts = |texts: &[&str]| counted(texts.len(), (texts.join("\0") + "\0").as_bytes());
        let shorts =
            |all: &[usize]| Vec::from_iter(all.iter().flat_map(|&own| (own as u16).to_le_bytes()));
        let (type_names, sizes): (Vec<_>, Vec<_>) = types.into_iter().unzip();
        let mut bytes = b"SDNA".to_vec();
        for (tag, body) in [
            (b"NAME", texts(&names)),
            (b"TYPE", texts(&type_names)),
            (b"TLEN", shorts(&sizes)),
            (b"STRC", counted(STRUCTS.len(), &shorts(&structs))),
        ] {
            bytes.extend([tag, &body[..]].concat());
            bytes.resize(bytes.len().next_multiple_of(4), 0);
        }
        bytes
    }
}
