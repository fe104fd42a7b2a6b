//! Decodes the stored form of graphs and materials. Any bytes give either a result or an error, and
//! never a panic.

use std::sync::{Arc, OnceLock};

use smol_str::SmolStr;

use super::{DecodedGraph, MaterialEntry, Pack, UNPOISONED, malformed, stored};
use crate::graph::terminal::Terminals;
use crate::limits::{too_long_array, too_many_nodes};
use crate::script::signature::{FunctionSignature, Results};
use crate::{
    Animation, ColorSpace, Composite, Decode, Diagnostic, Diagnostics, Geometry, Graph, Input,
    Interpolation, Link, Material, Node, NodeDef, NodeId, Parameter, ParameterId, RenderState,
    Repeat, Script, Semantic, Source, Terminal, Texture, Type, UvTransform, Value, Wave, limits,
};

type Read<T> = Result<T, Diagnostic>;

fn known<T>(found: Option<T>, name: impl std::fmt::Display) -> Read<T> {
    found.ok_or_else(|| malformed(format_args!("`{name}` means nothing here")))
}

fn word<T: Copy, const N: usize>(names: [(T, &str); N], name: &str) -> Read<T> {
    known(names.iter().find(|entry| entry.1 == name).map(|entry| entry.0), name)
}

fn first(diagnostics: Diagnostics) -> Diagnostic {
    diagnostics[0].clone()
}

fn state(stored: stored::State) -> RenderState {
    let mut state = RenderState::from_numbers(&stored.numbers);
    for stencil in state.stencil.iter_mut() {
        stencil.reference = stored.stencil_reference;
    }
    RenderState { priority: stored.priority, deferred: stored.deferred, ..state }
}

impl Pack {
    fn script(&self, files: stored::Script) -> Read<Script> {
        self.0.limits.check_wgsl()?;
        let sources = files.into_iter().map(|(path, text)| Source::new(path, text));
        known(Script::from_sources(sources.collect()), "a script of no files")
    }

    pub(super) fn read_material(&self, entry: &MaterialEntry) -> Read<Material> {
        let bytes = self.0.file.read(&entry.part, format_args!("the material `{}`", entry.name))?;
        let (stored, rest): (stored::Material, _) =
            postcard::take_from_bytes(&bytes).map_err(malformed)?;
        let graph = &self.graph(stored.graph, &entry.name)?.graph;
        let name = |index: u32| {
            known(graph.parameters().get(index as usize), index).map(|parameter| &parameter.name)
        };
        let mut material = Material::from(graph.clone()).named(&entry.name);
        for (index, value) in stored.overrides {
            material.set(name(index)?, self.value(value)?)?;
        }
        for (index, animation) in stored.animations {
            material.animate(name(index)?, self.animation(animation)?)?;
        }
        material.set_state(state(stored.state));
        material.gltf_index = stored.gltf_index.map(|index| index as usize);
        let clips: Vec<stored::Clip> = if rest.is_empty() {
            Vec::new()
        } else {
            postcard::from_bytes(rest).map_err(malformed)?
        };
        for stored in clips {
            let mut clip = crate::Clip::new(&stored.name);
            clip.gltf_index = stored.gltf_index.map(|index| index as usize);
            for (name, animation) in stored.animations {
                clip.animate(graph, &name, self.animation(animation)?)?;
            }
            material.clips.push(clip);
        }
        Ok(material)
    }

    /// The names of a graph's outputs. One that cannot be read has none.
    pub(super) fn outputs_of(&self, index: u32) -> Vec<SmolStr> {
        let Some(entry) = self.0.graphs.get(index as usize) else { return Vec::new() };
        entry.outputs.clone().unwrap_or_else(|| {
            let parsed = self
                .0
                .file
                .read(&entry.part, "a graph")
                .and_then(|bytes| self.parse_graph(index, &bytes));
            parsed.into_iter().flat_map(|(graph, _)| graph.outputs).map(|(name, _)| name).collect()
        })
    }

    /// Decodes a graph if need be, after the subgraphs that it uses. `user` names what needs it.
    fn graph(&self, index: u32, user: &str) -> Read<&DecodedGraph> {
        let part = |index: u32| &self.0.graphs[index as usize];
        if let Some(decoded) = known(self.0.graphs.get(index as usize), index)?.decoded.get() {
            return decoded.as_ref().map_err(Diagnostic::clone);
        }
        // A failure to read is not kept, since the source may have the bytes later.
        let read =
            |index: u32| self.0.file.read(&part(index).part, format_args!("the graph of `{user}`"));
        // A graph is met twice: to be parsed, and once its subgraphs are decoded.
        let mut pending = vec![(index, None)];
        while let Some((index, parsed)) = pending.pop() {
            let graph = match parsed {
                _ if part(index).decoded.get().is_some() => continue,
                Some((stored, passes)) => self.read_graph(stored, passes),
                None => match self.parse_graph(index, &read(index)?) {
                    Ok(parsed) => {
                        let used = Vec::from_iter(parsed.0.subgraphs());
                        pending.push((index, Some(parsed)));
                        pending.extend(used.into_iter().map(|index| (index, None)));
                        continue;
                    }
                    Err(diagnostic) => Err(diagnostic),
                },
            };
            let decoded =
                graph.map(|graph| DecodedGraph { graph: graph.into(), as_node: OnceLock::new() });
            if let Ok(decoded) = part(index).decoded.get_or_init(|| decoded) {
                let address = Arc::as_ptr(&decoded.graph).addr();
                self.0.graph_indices.lock().expect(UNPOISONED).insert(address, index);
            }
        }
        part(index).decoded.wait().as_ref().map_err(Diagnostic::clone)
    }

    fn parse_graph(
        &self,
        index: u32,
        bytes: &[u8],
    ) -> Read<(stored::Graph, Vec<stored::ExtraPass>)> {
        let limits = &self.0.limits;
        // Nodes take far more memory once they are decoded, so a large graph's nodes are counted
        // first.
        if bytes.len() > limits.nodes {
            let head: stored::GraphHead = postcard::from_bytes(bytes).map_err(malformed)?;
            if head.nodes > limits.nodes as u64 {
                return Err(too_many_nodes(&head.name, limits.nodes));
            }
        }
        let (stored, rest): (stored::Graph, _) =
            postcard::take_from_bytes(bytes).map_err(malformed)?;
        // A subgraph is stored before its users, which rules out cycles.
        if stored.subgraphs().any(|used| used >= index) {
            return Err(malformed(format_args!("`{}` comes before its subgraphs", stored.name)));
        }
        let passes = if rest.is_empty() {
            Vec::new()
        } else {
            postcard::from_bytes(rest).map_err(malformed)?
        };
        Ok((stored, passes))
    }

    fn subgraph(&self, index: u32) -> Read<Arc<NodeDef>> {
        let DecodedGraph { graph, as_node } = self.graph(index, "a subgraph")?;
        as_node.get_or_init(|| NodeDef::from_subgraph(Graph::clone(graph)).map_err(first)).clone()
    }

    fn read_graph(&self, stored: stored::Graph, passes: Vec<stored::ExtraPass>) -> Read<Graph> {
        let mut graph = Graph::new(&stored.name);
        for parameter in stored.parameters {
            graph.add_parameter(self.parameter(parameter)?)?;
        }
        let custom = stored
            .custom
            .into_iter()
            .map(|custom| self.custom(custom))
            .collect::<Read<Vec<_>>>()?;
        let def = |node: &stored::Node| match &node.op {
            stored::Op::Builtin(name) => known(NodeDef::builtin(name), name),
            stored::Op::Subgraph(index) => self.subgraph(*index),
            stored::Op::Custom(index) => known(custom.get(*index as usize).cloned(), index),
        };
        let defs = stored.nodes.iter().map(def).collect::<Read<Vec<_>>>()?;
        let link = |input: stored::Input| {
            let input = match input {
                stored::Input::Value(value) => Input::Value(self.value(value)?),
                stored::Input::Parameter(index) => ParameterId(index).into(),
                stored::Input::Output(node, output) => Input::Output(
                    NodeId(node),
                    known(defs.get(node as usize), node)?.find_output(&output)?,
                ),
            };
            Read::Ok(Link { input, place: None })
        };
        for (stored, def) in stored.nodes.into_iter().zip(&defs) {
            let mut node = Node::new(def.clone());
            if let Some(ty) = stored.ty {
                node = node.typed(word(Type::NAMES, &ty)?);
            }
            node.name = stored.name;
            for (port, input) in stored.inputs {
                node.link(def.find_port(&port)?, link(input)?);
            }
            graph.add(node)?;
        }
        let terminals = |inputs: Vec<Option<stored::Input>>| {
            let mut read = Terminals::default();
            for (at, input) in
                inputs.into_iter().enumerate().filter_map(|(at, input)| Some((at, input?)))
            {
                read.link(*known(Terminal::ALL.get(at), at)?, link(input)?);
            }
            Read::Ok(read)
        };
        graph.terminals = terminals(stored.terminals)?;
        // One past the limit is enough for the check to refuse them.
        for stored in passes.into_iter().take(limits::EXTRA_PASSES + 1) {
            let pass = graph.extra_pass_mut(&stored.name);
            pass.terminals = terminals(stored.terminals)?;
            pass.state = state(stored.state);
        }
        for (name, input) in stored.outputs {
            graph.link_output(&name, link(input)?);
        }
        for (name, input) in stored.paths {
            graph.link_path(&name, link(input)?);
        }
        for pass in &stored.skipped_passes {
            graph.skip_pass(pass);
        }
        if let Some(files) = stored.shader {
            graph.set_shader(self.script(files)?);
        }
        graph.set_state(state(stored.state));
        self.0.limits.admit(&graph)?;
        graph.check().map_err(first)?;
        Ok(graph)
    }

    fn custom(&self, stored: stored::Custom) -> Read<Arc<NodeDef>> {
        let all = |parameters: Vec<stored::Parameter>| {
            parameters
                .into_iter()
                .map(|parameter| self.parameter(parameter))
                .collect::<Read<Vec<_>>>()
        };
        let ports = all(stored.ports)?;
        let script = self.script(stored.script)?;
        let results = match stored.output.as_str() {
            stored::STRUCT => {
                let signature = FunctionSignature::read(&script, &stored.name);
                signature.map_err(|fault| malformed(fault.message()))?.results
            }
            name => Results::One(word(Type::NAMES, name)?),
        };
        let arguments = stored.arguments as usize;

        let takes_all = ports.get(..arguments).is_some_and(|ports| {
            ports.iter().all(|port| port.ty().shape().is_some() || port.ty() == Type::Texture)
        });
        let gives_all =
            !matches!(results, Results::One(ty) if !ty.is_one_row() && ty != Type::Surface);
        let is_name = stored.name.chars().all(crate::expression::lexer::is_word_character);
        if !(takes_all && gives_all && is_name) {
            return Err(malformed(format_args!(
                "`{}` is no function that a node can call",
                stored.name
            )));
        }
        let exposed = all(stored.exposed)?;
        Ok(NodeDef::from_custom(&stored.name, script, &ports, arguments, exposed, &results))
    }

    fn parameter(&self, stored: stored::Parameter) -> Read<Parameter> {
        let stored::Parameter {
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
        } = stored;
        Ok(Parameter {
            default: self.value(default)?,
            kind: *known(stored::KINDS.get(usize::from(kind)), kind)?,
            semantic: semantic.map(|name| word(Semantic::NAMES, &name)).transpose()?,
            geometry: geometry.map(|name| known(Geometry::from_name(&name), &name)).transpose()?,
            place: None,
            name,
            label,
            group,
            range,
            hidden,
            choices,
        })
    }

    fn animation(&self, stored: stored::Animation) -> Read<Animation> {
        Ok(match stored {
            stored::Animation::Keys(keys, interpolation, repeat) => {
                let keys = keys
                    .into_iter()
                    .map(|(time, value)| Ok((time, self.value(value)?)))
                    .collect::<Read<Vec<_>>>()?;
                Animation::keys(
                    keys,
                    word(Interpolation::NAMES, &interpolation)?,
                    word(Repeat::NAMES, &repeat)?,
                )
            }
            stored::Animation::Wave(shape, [from, to], period, phase) => Animation::wave(
                word(Wave::NAMES, &shape)?,
                [self.value(from)?, self.value(to)?],
                period,
                phase,
            ),
        })
    }

    #[doc(hidden)]
    pub fn value(&self, stored: stored::Value) -> Read<Value> {
        Ok(match stored {
            stored::Value::Boolean(flag) => flag.into(),
            stored::Value::Integer(number) => number.into(),
            stored::Value::Float(number) => number.into(),
            stored::Value::Color3(color) => Value::Color3(color),
            // No element has more than four floats, and each takes four once it is decoded.
            stored::Value::Floats(ty, floats) if floats.len() > 4 * limits::ARRAY_LENGTH => {
                return Err(too_long_array(&ty, self.0.limits.array_length));
            }
            stored::Value::Floats(ty, floats) => {
                known(Value::from_floats(word(Type::NAMES, &ty)?, &floats), ty)?
            }
            stored::Value::UvTransform(scale, rotation, offset) => {
                UvTransform::new(scale, rotation, offset).into()
            }
            stored::Value::String(text) => Value::String(text),
            stored::Value::Nothing(ty) => Value::neutral(word(Type::NAMES, &ty)?),
            stored::Value::Texture(image, space, is_decoded_first) => {
                let decode =
                    if is_decoded_first { Decode::BeforeFiltering } else { Decode::AfterFiltering };
                self.texture(image)?
                    .with_color_space(known(ColorSpace::from_name(&space), &space)?)
                    .with_decode(decode)
                    .into()
            }
        })
    }

    fn texture(&self, image: stored::Image) -> Read<Texture> {
        match image {
            stored::Image::None => Ok(Texture::none()),
            stored::Image::Host(name) => Ok(Texture::host(&name)),
            stored::Image::Packed(name) => known(self.image(&name), name),
            stored::Image::View(name, channels, packed_channels) => {
                let image = known(self.image(&name), name)?.raw();
                let channels =
                    channels.map(|channel| channel.map(|channel| (image.clone(), channel % 4)));
                Ok(Composite { channels, packed_channels, ..Composite::default() }.wrapped())
            }
        }
    }
}
