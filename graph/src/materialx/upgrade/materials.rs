//! Until 1.38 a material held references to shaders, and was no node.

use crate::materialx::connections::is_connected;
use crate::materialx::definitions::builtin_defined_by;
use crate::materialx::document::Mtlx;
use crate::materialx::xml::ElementId;

pub(super) fn material(mtlx: &mut Mtlx, material: ElementId) {
    let references: Vec<ElementId> = mtlx.elements.tagged(material, "shaderref").collect();
    if references.is_empty() && mtlx.elements[material].get("inherit").is_none() {
        return;
    }
    mtlx.elements[material].tag = "surfacematerial".into();
    mtlx.elements[material].set("type", "material");
    for reference in references {
        let node = shader(mtlx, material, reference);
        let [name, ty] =
            ["name", "type"].map(|key| mtlx.elements[node].raw(key).unwrap_or_default().to_owned());
        if mtlx.elements.input(material, &ty).is_none() {
            mtlx.elements.add(material, reference, "input", &[("name", &ty), ("nodename", &name)]);
        }
    }
}

/// The node that a reference stands for.
fn shader(mtlx: &mut Mtlx, material: ElementId, reference: ElementId) -> ElementId {
    let elements = &mtlx.elements;
    let named = mtlx.referent(reference, "nodedef").or_else(|| mtlx.referent(reference, "name"));
    let definition = named.filter(|&id| matches!(elements[id].tag.as_str(), "nodedef" | "shader"));
    let built_in = elements[reference].get("nodedef").and_then(builtin_defined_by);
    let tag = elements[reference]
        .get("node")
        .or_else(|| {
            ["node", "shaderprogram", "shadername"]
                .iter()
                .find_map(|key| elements[definition?].get(key))
        })
        .or(built_in.as_ref().map(|def| def.name()))
        .unwrap_or("shaderref")
        .to_owned();
    let is_displacement =
        tag == "displacement" || elements[reference].get("context") == Some("displacementshader");
    let node = mtlx.add_node(
        material,
        &tag,
        if is_displacement { "displacementshader" } else { "surfaceshader" },
    );

    let elements = &mut mtlx.elements;
    elements[node].place = elements[reference].place.clone();
    for key in ["nodedef", "version", "colorspace", "fileprefix"] {
        if let Some((_, value)) =
            elements.inherited(reference, key).filter(|found| found.0.parent.is_some())
        {
            let value = value.to_owned();
            elements[node].set(key, &value);
        }
    }
    for binding in std::mem::take(&mut elements[reference].children) {
        elements[binding].parent = Some(node);
        elements[node].children.push(binding);
    }
    if let Some(legacy) = definition.filter(|&id| elements[id].tag == "shader") {
        bind_legacy_inputs(mtlx, material, legacy, node);
    }
    node
}

/// In the oldest files a `shader` has the connections, and materials override its public names.
fn bind_legacy_inputs(mtlx: &mut Mtlx, material: ElementId, shader: ElementId, node: ElementId) {
    let elements = &mut mtlx.elements;
    for input in elements.tagged(shader, "input").collect::<Vec<_>>() {
        let name = elements[input].name().to_owned();
        let public = elements[input].get("publicname");
        let overriding =
            elements.tagged(material, "override").find(|&id| Some(elements[id].name()) == public);
        let source = overriding.or(Some(input).filter(|&input| is_connected(&elements[input])));
        if let (Some(source), None) = (source, elements.input(node, &name)) {
            let bound = elements.copy(source, node, &name);
            elements[bound].tag = "input".into();
        }
    }
}
