//! MaterialX has no render state, so it is chosen from the shaders' inputs at import.

use super::document::Mtlx;
use super::xml::{Element, ElementId};
use crate::{Graph, Input, Node, ParameterId, PortDefault, Preset, RenderState, Value};

/// Attributes of a material, in which an export keeps the state that its inputs do not imply.
pub(super) const PRESET: &str = "matgraph_preset";
pub(super) const SIDES: &str = "matgraph_double_sided";

impl Mtlx {
    /// The state of a material's graph, whose parameters keep their defaults unless they are `moving`.
    pub(crate) fn state_of(
        &self,
        material: ElementId,
        graph: &Graph,
        moving: &[ParameterId],
    ) -> RenderState {
        stated(&self.elements[material], infer(graph, moving))
    }
}

fn stated(material: &Element, implied: RenderState) -> RenderState {
    let preset = Preset::NAMES.iter().find(|entry| Some(entry.1) == material.get(PRESET));
    let is_double_sided = implied.is_double_sided() || material.get(SIDES) == Some("true");
    RenderState::plain(preset.map_or(implied.preset(), |entry| entry.0), is_double_sided)
}

pub(super) fn infer(graph: &Graph, moving: &[ParameterId]) -> RenderState {
    let mut defaults: Vec<_> = graph.parameters().iter().map(|p| Some(p.default.clone())).collect();
    for id in moving {
        defaults[id.index()] = None;
    }
    let mut state = RenderState::default();
    visit(graph, &defaults, &mut state);
    state
}

/// Updates the state from a graph's shaders. `arguments` has the value of each parameter, or `None`
/// where one varies.
fn visit(graph: &Graph, arguments: &[Option<Value>], state: &mut RenderState) {
    for (_, node) in graph.nodes() {
        let value = |port: &str| port_value(node, port, arguments);
        if let Some(subgraph) = node.def().subgraph() {
            // A shader in a subgraph that gives only numbers is not drawn.
            if node.def().signatures()[0].outputs().iter().any(|ty| ty.is_closure()) {
                let inner: Vec<_> = subgraph.parameters().iter().map(|p| value(&p.name)).collect();
                visit(subgraph, &inner, state);
            }
            continue;
        }
        let has = |port: &str| node.def().port_index(port).is_some();
        let always = |port: &str, number: f32| {
            value(port).is_some_and(|value| {
                let width = value.ty().shape().map_or(0, |shape| shape.width);
                value.row(0)[..width].iter().all(|&x| x == number)
            })
        };
        let preset = match node.def().name() {
            "gltf_pbr" | "gltf_surface" if always("alpha_mode", 0.0) => Preset::Opaque,
            "gltf_pbr" | "gltf_surface" if always("alpha_mode", 1.0) => Preset::Masked,
            "gltf_pbr" | "gltf_surface" => Preset::Blended,
            "UsdPreviewSurface" if !always("opacityThreshold", 0.0) => Preset::Masked,
            "UsdPreviewSurface" if always("opacityMode", 0.0) => Preset::Opaque,
            _ if has("transparency") && !always("transparency", 0.0) => Preset::Blended,
            "surface_unlit" if !always("transmission", 0.0) => Preset::Blended,
            _ if ["opacity", "geometry_opacity", "presence"]
                .iter()
                .any(|port| has(port) && !always(port, 1.0)) =>
            {
                Preset::Blended
            }
            _ => Preset::Opaque,
        };
        let is_thin = ["thin_walled", "geometry_thin_walled"].iter().any(|port| always(port, 1.0));
        let clearest = std::cmp::max_by_key(preset, state.preset(), |&preset| preset as u8);
        *state = RenderState::plain(clearest, is_thin || state.is_double_sided());
    }
}

fn port_value(node: &Node, port: &str, arguments: &[Option<Value>]) -> Option<Value> {
    match node.input(port) {
        Some(Input::Value(value)) => Some(value.clone()),
        Some(Input::Parameter(id)) => arguments.get(id.index())?.clone(),
        Some(Input::Output(..)) => None,
        None => match node.def().signatures()[0].default(node.def().port_index(port)?)? {
            PortDefault::Value(value) => Some(value.clone()),
            PortDefault::Geometry(_) => None,
        },
    }
}
