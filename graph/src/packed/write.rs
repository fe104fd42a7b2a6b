//! From materials to what a pack stores. Equal graphs are stored once.

use std::collections::BTreeMap;
use std::sync::Arc;

use indexmap::IndexMap;
use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use super::names::{MaterialFile, unique_names};
use super::stored::{self, Index, Part};
use super::{OpenPack, Pack, PartFile};
use crate::graph::terminal::Terminals;
use crate::limits::{ARRAY_LENGTH, NESTING, NODES};
use crate::{
    Animation, Decode, Graph, Input, Limits, Material, NodeDef, Parameter, ParameterKind,
    PortDefault, RenderState, Script, Terminal, Texture, Value,
};

/// Gives the texture that replaces one in the pack: none, a host's texture, an embedded KTX2 file,
/// or a view of one.
pub type Packing<'p> = &'p dyn Fn(&Texture) -> Texture;

/// Gathers the contents of a pack. Its graphs must have no errors.
#[derive(Default)]
pub struct PackWriter {
    /// The bytes of each graph, with the names of its outputs.
    graphs: IndexMap<Vec<u8>, Vec<SmolStr>>,
    materials: Vec<WrittenMaterial>,
    images: BTreeMap<SmolStr, Texture>,
}

struct WrittenMaterial {
    /// The material's paths, as [`MaterialFile`] has them.
    path: String,
    distinct_path: String,
    name: SmolStr,
    graph: u32,
    body: Vec<u8>,
}

/// Writes one graph of a material, with its subgraphs.
struct GraphWriter<'w> {
    pack: &'w mut PackWriter,
    packing: Packing<'w>,
    subgraphs: FxHashMap<*const NodeDef, u32>,
}

fn bytes(value: &impl serde::Serialize) -> Vec<u8> {
    postcard::to_stdvec(value).expect("every list has a length")
}

/// A value whose texture, if it is one, is already packed.
pub fn store(value: &Value) -> stored::Value {
    let ty = || value.ty().name().into();
    match value {
        Value::Boolean(flag) => stored::Value::Boolean(*flag),
        Value::Integer(number) => stored::Value::Integer(*number),
        Value::Float(number) => stored::Value::Float(*number),
        Value::Color3(color) => stored::Value::Color3(*color),
        Value::Color4(_)
        | Value::Vector2(_)
        | Value::Vector3(_)
        | Value::Vector4(_)
        | Value::Matrix33(_)
        | Value::Matrix44(_) => stored::Value::Floats(ty(), value.floats().into()),
        Value::Array(..) => {
            stored::Value::Floats(ty(), value.unpadded_elements().flatten().copied().collect())
        }
        Value::UvTransform(transform) => {
            stored::Value::UvTransform(transform.scale, transform.rotation, transform.offset)
        }
        Value::String(text) => stored::Value::String(text.clone()),
        Value::Nothing(_) => stored::Value::Nothing(ty()),
        Value::Texture(texture) => {
            let image = match (texture.host_name(), packed_image(texture), texture.composite()) {
                (Some(name), ..) => stored::Image::Host(name.into()),
                (_, None, _) => stored::Image::None,
                (_, Some((name, _)), None) => stored::Image::Packed(name),
                (_, Some((name, _)), Some(view)) => stored::Image::View(
                    name,
                    view.channels.each_ref().map(|entry| entry.as_ref().map(|entry| entry.1)),
                    view.packed_channels,
                ),
            };
            stored::Value::Texture(
                image,
                texture.color_space().name().into(),
                texture.decode() == Decode::BeforeFiltering,
            )
        }
    }
}

fn packed_image(texture: &Texture) -> Option<(SmolStr, &Texture)> {
    let image = texture
        .composite()
        .and_then(|view| view.channels.iter().flatten().next())
        .map_or(texture, |entry| &entry.0);
    image.is_embedded().then(|| (image.path().to_string_lossy().into(), image))
}

fn state(state: RenderState) -> stored::State {
    let mut numbers = state.to_numbers();
    let stencil_reference = state.stencil.map_or(0, |stencil| stencil.reference);
    while numbers.pop_if(|number| *number == 0).is_some() {}
    stored::State { numbers, stencil_reference, priority: state.priority, deferred: state.deferred }
}

fn clip(clip: &crate::Clip) -> stored::Clip {
    stored::Clip {
        name: clip.name().into(),
        gltf_index: clip.gltf_index().map(|index| index as u32),
        animations: clip.animations().map(|(name, own)| (name.into(), animation(own))).collect(),
    }
}

fn animation(animation: &Animation) -> stored::Animation {
    match animation {
        Animation::Keys { keys, interpolation, repeat } => stored::Animation::Keys(
            keys.iter().map(|(time, value)| (*time, store(value))).collect(),
            interpolation.name().into(),
            repeat.name().into(),
        ),
        Animation::Wave { shape, from, to, period, phase } => {
            stored::Animation::Wave(shape.name().into(), [store(from), store(to)], *period, *phase)
        }
    }
}

impl PackWriter {
    /// Adds a graph, and returns its index.
    pub fn add_graph(&mut self, graph: &Graph, packing: Packing<'_>) -> u32 {
        GraphWriter { pack: self, packing, subgraphs: FxHashMap::default() }.graph(graph)
    }

    /// Adds a material. `graph` is the index that [`add_graph`](Self::add_graph) gave with
    /// `graph_packing`.
    pub fn add(
        &mut self,
        file: MaterialFile<'_>,
        material: &Material,
        graph: u32,
        graph_packing: Packing<'_>,
        own_packing: Packing<'_>,
    ) {
        let (overridden, mut overrides) = (material.overrides(), Vec::new());
        for ((index, parameter), value) in
            (0..).zip(material.graph().parameters()).zip(material.values())
        {
            let images = parameter.default.texture().zip(value.texture());
            let has_own_image = !parameter.kind.is_hosts()
                && images.is_some_and(|(default, own)| graph_packing(default) != own_packing(own));
            if has_own_image || overridden.binary_search_by_key(&index, |(id, _)| id.0).is_ok() {
                overrides.push((index, self.value(value, own_packing)));
            }
        }
        let clips: Vec<stored::Clip> = material.clips().iter().map(clip).collect();
        let stored = stored::Material {
            graph,
            overrides,
            animations: material.animations().map(|(id, own)| (id.0, animation(own))).collect(),
            state: state(material.state().apart_from(material.graph().state())),
            gltf_index: material.gltf_index().map(|index| index as u32),
        };
        self.materials.push(WrittenMaterial {
            path: file.path.to_owned(),
            distinct_path: file.distinct_path.to_owned(),
            name: material.name().into(),
            graph,
            body: [bytes(&stored), if clips.is_empty() { Vec::new() } else { bytes(&clips) }]
                .concat(),
        });
    }

    /// A pack with no cache and no file yet. Its graphs may be as large as any.
    pub fn finish(self) -> Pack {
        let names =
            unique_names(self.materials.iter().map(|own| (own.path.as_str(), own.name.as_str())));
        let (mut index, mut parts) = (Index::default(), Vec::new());
        let mut keep = |bytes: &[u8]| {
            let part = Part::of(parts.len() as u64, bytes);
            parts.extend(bytes);
            part
        };
        for (graph, outputs) in self.graphs {
            index.graphs.push((keep(&graph), Some(outputs)));
        }
        for (own, name) in self.materials.into_iter().zip(names) {
            index.materials.push((
                own.distinct_path.into(),
                name.into(),
                own.graph,
                keep(&own.body),
            ));
        }
        let limits = Limits {
            nodes: NODES,
            nesting: NESTING,
            array_length: ARRAY_LENGTH,
            ..Limits::default()
        };
        let file = PartFile::new("the new library".as_ref(), Arc::new(parts));
        Pack(OpenPack::new(index, file.into(), self.images, limits).into())
    }

    fn value(&mut self, value: &Value, packing: Packing<'_>) -> stored::Value {
        let Value::Texture(texture) = value else { return store(value) };
        let packed = packing(texture);
        self.images.extend(packed_image(&packed).map(|(name, image)| (name, image.clone())));
        store(&packed.into())
    }
}

impl GraphWriter<'_> {
    /// Writes a graph after its subgraphs. It recurses once for each level of those, which is
    /// limited.
    fn graph(&mut self, graph: &Graph) -> u32 {
        let mut numbers = vec![0; graph.node_capacity()];
        for ((id, _), number) in graph.nodes().zip(0..) {
            numbers[id.index()] = number;
        }
        let input = |this: &mut Self, input: &Input| match *input {
            Input::Value(ref value) => stored::Input::Value(this.pack.value(value, this.packing)),
            Input::Parameter(id) => stored::Input::Parameter(id.0),
            Input::Output(node, output) => stored::Input::Output(
                numbers[node.index()],
                graph.node(node).expect("the graph is checked").def().outputs()[output].clone(),
            ),
        };
        let terminals = |this: &mut Self, own: &Terminals| {
            let mut all: Vec<_> = Terminal::ALL
                .into_iter()
                .map(|terminal| own.get(terminal).map(|own| input(this, own)))
                .collect();
            while all.pop_if(|last| last.is_none()).is_some() {}
            all
        };
        let mut custom: Vec<&Arc<NodeDef>> = Vec::new();
        let nodes = graph.nodes().map(|(_, node)| stored::Node {
            op: self.op(node.def(), &mut custom),
            name: node.name.clone(),
            ty: node.declared_type().map(|ty| ty.name().into()),
            inputs: node.inputs().map(|(port, own)| (port.into(), input(self, own))).collect(),
        });
        let stored = stored::Graph {
            nodes: nodes.collect(),
            name: graph.name().into(),
            parameters: graph
                .parameters()
                .iter()
                .map(|parameter| self.parameter(parameter))
                .collect(),
            custom: custom.into_iter().filter_map(|def| self.custom(def)).collect(),
            terminals: terminals(self, &graph.terminals),
            outputs: graph.outputs().map(|(name, own)| (name.into(), input(self, own))).collect(),
            paths: graph
                .path_surfaces()
                .map(|(name, own)| (name.into(), input(self, own)))
                .collect(),
            state: state(graph.state()),
            skipped_passes: graph.skipped_passes().map(Into::into).collect(),
            shader: graph.shader().map(Script::relocatable),
        };
        let passes = graph.extra_passes().iter().map(|pass| stored::ExtraPass {
            name: pass.name.clone(),
            terminals: terminals(self, &pass.terminals),
            state: state(pass.state),
        });
        let passes = Some(passes.collect::<Vec<_>>()).filter(|passes| !passes.is_empty());
        let whole = [bytes(&stored), passes.as_ref().map(bytes).unwrap_or_default()].concat();
        let outputs = graph.outputs().map(|(name, _)| name.into()).collect();
        self.pack.graphs.insert_full(whole, outputs).0 as u32
    }

    fn op<'g>(&mut self, def: &'g Arc<NodeDef>, custom: &mut Vec<&'g Arc<NodeDef>>) -> stored::Op {
        if let Some(subgraph) = def.subgraph() {
            let index = self
                .subgraphs
                .get(&Arc::as_ptr(def))
                .copied()
                .unwrap_or_else(|| self.graph(subgraph));
            self.subgraphs.insert(Arc::as_ptr(def), index);
            return stored::Op::Subgraph(index);
        }
        if def.custom().is_none() {
            return stored::Op::Builtin(def.name().into());
        }
        let index = custom.iter().position(|known| Arc::ptr_eq(known, def)).unwrap_or(custom.len());
        if index == custom.len() {
            custom.push(def);
        }
        stored::Op::Custom(index as u32)
    }

    fn custom(&mut self, def: &NodeDef) -> Option<stored::Custom> {
        let (custom, signature) = (def.custom()?, &def.signatures()[0]);
        let ports = def.ports().iter().enumerate().map(|(index, port)| {
            let mut parameter =
                Parameter::new(port.name(), Value::neutral(signature.input(index)?));
            match signature.default(index)? {
                PortDefault::Value(value) => parameter.default = value.clone(),
                PortDefault::Geometry(geometry) => parameter.geometry = Some(*geometry),
            }
            let kind =
                if port.is_structural() { ParameterKind::Switch } else { ParameterKind::Value };
            Some(self.parameter(&Parameter {
                kind,
                choices: port.choices().into(),
                semantic: port.semantic(),
                range: port.range(),
                ..parameter
            }))
        });
        let output =
            if custom.gives_struct { stored::STRUCT } else { signature.outputs()[0].name() };
        Some(stored::Custom {
            ports: ports.collect::<Option<_>>()?,
            name: def.name().into(),
            script: custom.script.relocatable(),
            arguments: custom.arguments as u32,
            exposed: custom.exposed.iter().map(|parameter| self.parameter(parameter)).collect(),
            output: output.into(),
        })
    }

    fn parameter(&mut self, parameter: &Parameter) -> stored::Parameter {
        let Parameter {
            name,
            default,
            kind,
            label,
            group,
            range,
            hidden,
            semantic,
            choices,
            geometry,
            place: _,
        } = parameter.clone();
        stored::Parameter {
            default: self.pack.value(&default, self.packing),
            kind: stored::KINDS
                .iter()
                .position(|&known| known == kind)
                .expect("every kind is listed") as u8,
            semantic: semantic.map(|semantic| semantic.name().into()),
            geometry: geometry.map(|geometry| geometry.name().into()),
            name,
            label,
            group,
            range,
            hidden,
            choices,
        }
    }
}
