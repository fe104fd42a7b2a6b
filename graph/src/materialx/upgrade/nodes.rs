//! The upgrades that add or rewire nodes.

use rustc_hash::FxHashSet;

use super::is_before;
use crate::Type;
use crate::materialx::connections::{CONNECTIONS, is_connected};
use crate::materialx::document::Mtlx;
use crate::materialx::xml::{ElementId, Elements};

fn connect(elements: &mut Elements, node: ElementId, port: &str, upstream: ElementId) -> ElementId {
    let name = elements[upstream].name().to_owned();
    elements.add(node, node, "input", &[("name", port), ("nodename", &name)])
}

fn assign(elements: &mut Elements, node: ElementId, port: &str, ty: &str, value: &str) {
    elements.add(node, node, "input", &[("name", port), ("type", ty), ("value", value)]);
}

fn take_input(elements: &mut Elements, node: ElementId, name: &str) -> Option<ElementId> {
    let input = elements.input(node, name)?;
    elements[node].children.retain(|&child| child != input);
    Some(input)
}

/// The node in the same graph that feeds a port.
fn upstream(mtlx: &Mtlx, node: ElementId, port: &str) -> Option<ElementId> {
    let input = mtlx.elements.input(node, port)?;
    mtlx.find(mtlx.scope_of(node), mtlx.elements[input].get("nodename")?)
}

/// The attribute `channels` on a port becomes a `swizzle` before it.
pub(super) fn channels(mtlx: &mut Mtlx, port: ElementId) {
    let element = &mtlx.elements[port];
    let Some(letters) = element.get("channels").filter(|_| is_connected(element)) else { return };
    let letters = letters.to_owned();
    let ty = element.raw("type").unwrap_or("float").to_owned();
    let owner = element
        .parent
        .filter(|&owner| element.tag == "input" && mtlx.elements[owner].parent.is_some());
    let beside = owner.unwrap_or(port);
    let source = element.get("nodename").and_then(|name| mtlx.find(mtlx.scope_of(beside), name));
    let source_type =
        source.and_then(|node| mtlx.elements[node].get("type")).unwrap_or_default().to_owned();
    mtlx.elements[port].remove("channels");
    let swizzle = mtlx.add_node(beside, "swizzle", &ty);

    let elements = &mut mtlx.elements;
    let input = elements.copy(port, swizzle, "in");
    elements[input].tag = "input".into();
    elements[input].set("type", &source_type);
    assign(elements, swizzle, "channels", "string", &letters);
    let name = elements[swizzle].name().to_owned();
    for attribute in CONNECTIONS.iter() {
        elements[port].remove(attribute);
    }
    elements[port].set("nodename", &name);
}

/// Gives a swizzle one letter for each channel. Missing ones repeat the source's first channel.
pub(super) fn swizzle(elements: &mut Elements, node: ElementId) {
    let ty = elements[node].get("type").map(|name| name.replace("color2", "vector2"));
    let Some(shape) = ty.and_then(|name| Type::from_name(&name)?.shape()) else { return };
    let Some(mut letters) = elements.value_of(node, "channels").map(str::to_owned) else { return };
    if elements.input(node, "in").is_some_and(|input| elements[input].get("type") == Some("color2"))
    {
        letters = letters.replace('a', "y");
    }
    let letters: String = letters.chars().chain(std::iter::repeat('x')).take(shape.width).collect();
    if let Some(input) = elements.input(node, "channels") {
        elements[input].set("value", &letters);
    }
}

/// Until 1.38 a conductor took two colours.
pub(super) fn artistic_conductor(mtlx: &mut Mtlx, node: ElementId) {
    let names = ["reflectivity", "edge_color"];
    let colors = names.map(|name| take_input(&mut mtlx.elements, node, name));
    if colors == [None; 2] {
        return;
    }
    let artistic = mtlx.add_node(node, "artistic_ior", "multioutput");
    let elements = &mut mtlx.elements;
    for (color, name) in colors.into_iter().zip(names) {
        color.map(|color| elements.copy(color, artistic, name));
    }
    for name in ["ior", "extinction"] {
        let input = connect(elements, node, name, artistic);
        elements[input].set("output", name);
    }
}

/// Until 1.38 a BSDF took the one under it as `base`. The node becomes a `layer` of both.
pub(super) fn nested_layer(mtlx: &mut Mtlx, node: ElementId) {
    let base = take_input(&mut mtlx.elements, node, "base");
    let Some(base) = base.filter(|&base| is_connected(&mtlx.elements[base])) else { return };
    let tag = std::mem::replace(&mut mtlx.elements[node].tag, "layer".into());
    let top = mtlx.add_node(node, &tag, "BSDF");
    let elements = &mut mtlx.elements;
    elements[node].remove("nodedef");
    for input in std::mem::replace(&mut elements[node].children, vec![base]) {
        elements[input].parent = Some(top);
        elements[top].children.push(input);
    }
    connect(elements, node, "top", top);
}

/// Until 1.39 a film was a layer. It moves into the glossy BSDFs under it, which join `filmed`.
pub(super) fn film_layer(mtlx: &mut Mtlx, layer: ElementId, filmed: &mut FxHashSet<ElementId>) {
    let is_film =
        |&top: &ElementId| matches!(mtlx.elements[top].tag.as_str(), "thin_film_bsdf" | "comment");
    let Some(film) = upstream(mtlx, layer, "top").filter(is_film) else { return };
    let mut pending = Vec::from_iter(upstream(mtlx, layer, "base"));
    while let Some(node) = pending.pop() {
        let elements = &mtlx.elements;
        if elements[node].get("type") != Some("BSDF") || !filmed.insert(node) {
            continue;
        }
        let inputs =
            elements.tagged(node, "input").filter_map(|input| elements[input].get("nodename"));
        pending.extend(inputs.filter_map(|name| mtlx.find(mtlx.scope_of(node), name)));
        let is_glossy = matches!(
            elements[node].tag.as_str(),
            "dielectric_bsdf" | "conductor_bsdf" | "generalized_schlick_bsdf"
        );
        if is_glossy && elements.value_of(node, "scatter_mode") != Some("T") {
            for (old, new) in [("thickness", "thinfilm_thickness"), ("ior", "thinfilm_ior")] {
                mtlx.elements.input(film, old).map(|input| mtlx.elements.copy(input, node, new));
            }
        }
    }
    take_input(&mut mtlx.elements, layer, "top");
    mtlx.elements[film].tag = "comment".into();
}

/// Until 1.39 a normal map had a `space`, and made its own bitangent.
pub(super) fn normal_map(mtlx: &mut Mtlx, node: ElementId) {
    let is_object = mtlx.elements.value_of(node, "space") == Some("object");
    take_input(&mut mtlx.elements, node, "space");
    let [stored, normal, tangent] =
        ["in", "normal", "tangent"].map(|name| mtlx.elements.input(node, name));
    if is_object {
        let centred = mtlx.add_node(node, "subtract", "vector3");
        let elements = &mut mtlx.elements;
        match stored {
            Some(stored) => drop(elements.copy(stored, centred, "in1")),
            None => assign(elements, centred, "in1", "vector3", "0.5, 0.5, 1"),
        }
        assign(elements, centred, "in2", "float", "0.5");
        elements[node].tag = "normalize".into();
        elements[node].remove("nodedef");
        elements[node].children.clear();
        connect(elements, node, "in", centred);
        return;
    }
    let frame =
        [normal, tangent].map(|input| input.filter(|&input| is_connected(&mtlx.elements[input])));
    if frame == [None; 2]
        || !is_before(&mtlx.elements, node, 39)
        || mtlx.elements.input(node, "bitangent").is_some()
    {
        return;
    }
    let [cross, unit] =
        ["crossproduct", "normalize"].map(|tag| mtlx.add_node(node, tag, "vector3"));
    let elements = &mut mtlx.elements;
    for (input, (port, geometry)) in frame.into_iter().zip([("in1", "Nworld"), ("in2", "Tworld")]) {
        match input {
            Some(input) => elements.copy(input, cross, port),
            None => {
                elements.add(cross, node, "input", &[("name", port), ("defaultgeomprop", geometry)])
            }
        };
    }
    connect(elements, unit, "in", cross);
    connect(elements, node, "bitangent", unit);
}

/// Standard Surface 1.0.0 has other defaults.
pub(super) fn first_standard_surface(elements: &mut Elements, node: ElementId) {
    let is_first = elements[node].get("version") == Some("1.0.0")
        || elements[node].get("nodedef") == Some("ND_standard_surface_surfaceshader_100");
    for (port, ty, value) in [("base", "float", "0.8"), ("base_color", "color3", "1, 1, 1")] {
        if is_first && elements.input(node, port).is_none() {
            assign(elements, node, port, ty, value);
        }
    }
}
