//! Lays a material out as MaterialX's tools expect: a node graph, then a shader and a material.

use super::Exporter;
use super::network::{Network, Written};
use super::tag::Tag;
use super::wire::{Wire, inexpressible};
use crate::materialx::state::{self, PRESET, SIDES};
use crate::{
    Cull, Diagnostics, Geometry, Graph, Input, Material, Node, Preset, RenderState, Terminal, Type,
    Value,
};

impl Exporter<'_> {
    pub(super) fn material(&mut self, material: &Material) -> Result<(), Diagnostics> {
        check_expressible(material)?;
        let mut graph = material.flattened();
        // The surface of an imported pattern only shows its output.
        let surface = graph.terminal(Terminal::Surface).and_then(Input::node);
        let shown = surface
            .and_then(|id| graph.node(id))
            .filter(|node| node.def().builtin_name() == Some("convert"));
        if shown
            .is_some_and(|node| graph.outputs().any(|output| Some(output.1) == node.input("in")))
        {
            surface.and_then(|id| graph.remove(id));
        }
        drop_idle_diffuse_transmission(&mut graph);
        spell_out_state(&mut graph)?;
        let name = self.names.claim(
            material
                .name()
                .split_once('/')
                .filter(|_| graph.terminal(Terminal::Surface).is_none())
                .map_or(material.name(), |parts| parts.0),
        );
        let graph_name = match graph.terminal(Terminal::Surface) {
            Some(_) => self.names.claim(&format!("NG_{name}")),
            None => name.clone(),
        };

        let values: Vec<&Value> =
            graph.parameters().iter().map(|parameter| &parameter.default).collect();
        let mut network = Network::write(self, &graph, Some(&values))?;
        let outputs = network.named_outputs(&graph)?.into_iter().map(|output| output.0).collect();
        let mut layout = Layout { network, graph_name, outputs, top: Vec::new() };
        if let Some(surface) = graph.terminal(Terminal::Surface) {
            layout.material(&graph, surface, &name)?;
        }
        let Layout { network, graph_name, outputs, top } = layout;
        let children: Vec<Tag> =
            [network.interface, network.nodes, outputs].into_iter().flatten().collect();
        self.tags.extend(
            (!children.is_empty()).then(|| Tag { children, ..Tag::new("nodegraph", &graph_name) }),
        );
        self.tags.extend(top);
        Ok(())
    }
}

/// Refuses the properties of a material that MaterialX has no place for, apart from its nodes.
fn check_expressible(material: &Material) -> Written<()> {
    let (graph, state) = (material.graph(), material.state());
    let plain = RenderState {
        preset: state.preset,
        cull: state.cull.filter(|&cull| cull != Cull::Front),
        ..RenderState::default()
    };
    let animated = material.animations().next().map(|entry| &graph.parameters()[entry.0.index()]);
    let hosts = graph.parameters().iter().find(|parameter| parameter.kind.is_hosts());
    let known = [Terminal::Surface, Terminal::VertexOffset, Terminal::AlphaCutoff];
    let unknown = graph.terminals.links().find(|entry| !known.contains(&entry.0));
    let what = match (animated, hosts) {
        (Some(parameter), _) => format!("the animation of `{}`", parameter.name),
        (_, Some(parameter)) => format!("`{}`, which the host gives,", parameter.name),
        _ if graph.shader().is_some() => "the hand-written shader".into(),
        _ if let Some((terminal, _)) = unknown => terminal.describe().into(),
        _ if !graph.extra_passes().is_empty() => "the extra passes".into(),
        _ if graph.path_surfaces().next().is_some() => "the surfaces for other paths".into(),
        _ if state != plain || graph.skipped_passes().next().is_some() => "the render state".into(),
        _ => return Ok(()),
    };
    let fault = inexpressible(
        &format!("{what} of `{}`", material.name()),
        "remove it, or save the material as a native file",
    );
    Err(fault.at(animated.or(hosts).and_then(|parameter| parameter.place.clone())))
}

/// MaterialX has no diffuse transmission, but a glTF material may list it with a factor of 0.
fn drop_idle_diffuse_transmission(graph: &mut Graph) {
    let Some(id) = graph.terminal(Terminal::Surface).and_then(Input::node) else { return };
    let node =
        graph.node(id).filter(|node| node.def().builtin_name() == Some("diffuse_transmission"));
    if let Some(node) = node
        && let (Some(Input::Parameter(weight)), Some(inner)) =
            (node.input("weight"), node.input("in"))
        && graph.parameters()[weight.index()].default == Value::Float(0.0)
    {
        let inner = inner.clone();
        graph.remove(id);
        graph.set_terminal(Terminal::Surface, inner);
    }
}

/// MaterialX always blends by opacity, so the other presets change what feeds it.
fn spell_out_state(graph: &mut Graph) -> Result<(), Diagnostics> {
    let preset = graph.state().preset();
    let cutoff = graph.terminal(Terminal::AlphaCutoff).cloned();
    let implied = state::infer(graph, &[]).preset();
    let Some(id) = graph.terminal(Terminal::Surface).and_then(Input::node) else { return Ok(()) };
    let Some(shader) = graph.node(id) else { return Ok(()) };
    let port = ["opacity", "geometry_opacity", "presence", "alpha"]
        .into_iter()
        .find(|port| shader.def().port_index(port).is_some());
    let opacity = port.and_then(|port| Some((port, shader.input(port)?.clone())));
    match (preset, opacity) {
        (Preset::Opaque | Preset::Masked, _) if implied == preset || implied == Preset::Opaque => {}
        (Preset::Blended, _) => {}
        (Preset::Opaque, Some((port, _))) => graph.disconnect(id, port)?,
        (Preset::Masked, Some((port, opacity))) => {
            let grey = graph
                .add_unnamed(Node::standard("luminance").typed(Type::Color3).wired("in", opacity));
            let grey = graph.add_unnamed(Node::standard("extract").wired("in", grey));
            let kept = Node::standard("ifgreatereq")
                .wired("value1", grey)
                .wired("value2", cutoff.unwrap_or(0.5.into()));
            let kept = graph.add_unnamed(kept.wired("in1", 1.0));
            graph.connect(id, port, kept)?;
        }
        _ => {
            let what = format!("the preset `{}` on {}", preset.name(), shader.describe());
            return Err(inexpressible(&what, "use the preset `blended`")
                .at(shader.place().cloned())
                .into());
        }
    }
    Ok(())
}

struct Layout<'n, 'e> {
    network: Network<'n, 'e>,
    graph_name: String,
    outputs: Vec<Tag>,
    /// The elements outside the node graph.
    top: Vec<Tag>,
}

impl Layout<'_, '_> {
    fn material(&mut self, graph: &Graph, surface: &Input, name: &str) -> Written<()> {
        let surface = self.network.wire(surface);
        let offset = graph.terminal(Terminal::VertexOffset).map(|offset| self.network.wire(offset));
        let offset = offset.map(|offset| self.displacement(&offset)).transpose()?;
        let mut material = Tag::new("surfacematerial", name).with("type", "material");
        if surface.is_material() {
            material =
                self.lift(&surface, name)?.filter(|_| offset.is_none()).ok_or_else(|| {
                    inexpressible(
                        "a material node that is displaced or used again",
                        "connect its surface instead",
                    )
                })?;
        } else {
            for (port, prefix, wire) in
                [("surfaceshader", "SR", Some(surface)), ("displacementshader", "DS", offset)]
            {
                let Some(wire) = wire.filter(|wire| !matches!(wire, Wire::Value(_))) else {
                    continue;
                };
                let shader_name = self.network.exporter.names.claim(&format!("{prefix}_{name}"));
                let input = match self.lift(&wire, &shader_name)? {
                    Some(shader) => {
                        self.top.push(shader);
                        Tag::new("input", port).with("type", port).with("nodename", shader_name)
                    }
                    None => self.through_output(wire.port(
                        "input",
                        port,
                        self.network.exporter.file,
                    )?)?,
                };
                material.children.push(input);
            }
        }
        let state = graph.state();
        let preset =
            (state.preset() != state::infer(graph, &[]).preset()).then(|| state.preset().name());
        self.top.push(
            material
                .with_some(PRESET, preset)
                .with_some(SIDES, state.is_double_sided().then_some(true)),
        );
        Ok(())
    }

    /// MaterialX displaces along the tangent, the bitangent and the normal of the object.
    fn displacement(&mut self, offset: &Wire) -> Written {
        if offset.ty() == Type::Displacement {
            return Ok(offset.clone());
        }
        let network = &mut self.network;
        let world = network.convert(offset, Type::Vector3)?;
        let inputs =
            [("in", &world), ("fromspace", &"world".into()), ("tospace", &"object".into())];
        let local = network.emit("transformvector", Type::Vector3, &inputs)?;
        let along = |axis| {
            let axis = network.geometry(axis)?;
            network.emit("dotproduct", Type::Float, &[("in1", &local), ("in2", &axis)])
        };
        let parts = [Geometry::Tangent, Geometry::Bitangent, Geometry::Normal]
            .into_iter()
            .map(along)
            .collect::<Written<_>>()?;
        let vector = network.combine(parts, Type::Vector3)?;
        network.emit("displacement", Type::Displacement, &[("displacement", &vector)])
    }

    fn readers(&self, attribute: &str, name: &str) -> usize {
        let ports = self.network.nodes.iter().flat_map(|node| &node.children).chain(&self.outputs);
        ports.filter(|port| port.get(attribute) == Some(name)).count()
    }

    /// Takes a node that nothing else reads out of the node graph, under a new name.
    fn lift(&mut self, wire: &Wire, new_name: &str) -> Written<Option<Tag>> {
        let Wire::Node { name, output: None, .. } = wire else { return Ok(None) };
        let at = self.network.nodes.iter().rposition(|node| node.get("name") == Some(name));
        let Some(at) = at.filter(|_| self.readers("nodename", name) == 0) else { return Ok(None) };
        let mut inputs = Vec::new();
        for index in 0..self.network.nodes[at].children.len() {
            let input = self.network.nodes[at].children[index].clone();
            // A parameter that feeds only this input becomes the input's value, which an import
            // turns back into a parameter.
            let own = input.get("interfacename").filter(|&own| {
                Some(own) == input.get("name") && self.readers("interfacename", own) == 1
            });
            let declared = self
                .network
                .interface
                .iter()
                .position(|declared| own.is_some() && declared.get("name") == own);
            inputs.push(
                match declared.filter(|_| !matches!(input.get("type"), Some("vector2" | "vector3")))
                {
                    Some(declared) => self.network.interface.remove(declared),
                    None => self.through_output(input)?,
                },
            );
        }
        let mut node = self.network.nodes.remove(at);
        node.attributes[0].1 = new_name.into();
        Ok(Some(Tag { children: inputs, ..node }))
    }

    /// Makes an input of the node graph's nodes into one for a node outside it.
    fn through_output(&mut self, mut input: Tag) -> Written<Tag> {
        if input.get("value").is_some() {
            return Ok(input);
        }
        let [port, ty] = ["name", "type"].map(|key| input.get(key).unwrap_or_default().to_owned());
        if input.get("interfacename").is_some() {
            let dot = self.network.names.claim("dot");
            input.attributes[0].1 = "in".into();
            self.network
                .nodes
                .push(Tag { children: vec![input], ..Tag::new("dot", &dot).with("type", &ty) });
            input = Tag::new("input", &port).with("type", &ty).with("nodename", dot);
        }
        let output = self.network.names.claim(&format!("{port}_output"));
        input.attributes[0].1 = output.clone();
        self.outputs.push(Tag { kind: "output".into(), ..input });
        Ok(Tag::new("input", &port)
            .with("type", ty)
            .with("nodegraph", &self.graph_name)
            .with("output", output))
    }
}
