//! The upgrades that only change tags, attributes and the names of inputs.

use super::is_before;
use crate::materialx::xml::{ElementId, Elements};

const TAGS: [(&str, &str); 18] = [
    ("tokenvalue", "constant"),
    ("opgraph", "nodegraph"),
    ("parameter", "input"),
    ("bindinput", "input"),
    ("bindparam", "input"),
    ("bindtoken", "token"),
    ("geomattr", "geomprop"),
    ("geomattrvalue", "geompropvalue"),
    ("burley_diffuse_brdf", "burley_diffuse_bsdf"),
    ("conductor_brdf", "conductor_bsdf"),
    ("dielectric_brdf", "dielectric_bsdf"),
    ("diffuse_brdf", "oren_nayar_diffuse_bsdf"),
    ("diffuse_btdf", "translucent_bsdf"),
    ("generalized_schlick_brdf", "generalized_schlick_bsdf"),
    ("sheen_brdf", "sheen_bsdf"),
    ("subsurface_brdf", "subsurface_bsdf"),
    ("thin_film_brdf", "thin_film_bsdf"),
    ("materialinherit", "comment"),
];

/// Upgrades the file whose `root` was just parsed.
pub(in crate::materialx) fn rename(elements: &mut Elements, root: ElementId) {
    // Elements are visited backwards, so that a node's inputs are upgraded before the node is.
    for id in elements.since(root.index()).rev() {
        let element = &mut elements[id];
        if let (Some(parent), "materialinherit") = (element.parent, element.tag.as_str()) {
            let base = element.raw("material").unwrap_or_default().to_owned();
            elements[parent].set("inherit", &base);
        }
        if let Some((_, new)) = TAGS.iter().find(|entry| elements[id].tag == entry.0) {
            elements[id].tag = (*new).into();
        }
        match elements[id].tag.as_str() {
            "input" => port(elements, id),
            "nodedef" => definition(elements, id),
            _ => node(elements, id),
        }
    }
}

fn port(elements: &mut Elements, id: ElementId) {
    let port = &mut elements[id];
    for (old, new) in [
        ("graphname", "nodegraph"),
        ("opgraph", "nodegraph"),
        ("graphoutput", "output"),
        ("default", "value"),
    ] {
        port.rename(old, new);
    }
    if port.get("type") == Some("filename")
        && let Some(file) = port.get("value").filter(|file| file.contains('%'))
    {
        let file = file.replace("%UDIM", "<UDIM>").replace("%UVTILE", "<UVTILE>");
        port.set("value", &file);
    }
    if port.get("type") != Some("opgraphnode") {
        return;
    }
    port.rename("value", "nodename");
    port.remove("type");
    let upstream = port.raw("nodename").unwrap_or_default().to_owned();
    if let Some(output) = port.parent.filter(|&parent| elements[parent].tag == "output") {
        elements[output].set("nodename", &upstream);
    }
}

/// Until 1.37, a definition stated its type and had no output.
fn definition(elements: &mut Elements, id: ElementId) {
    let has_output = elements.tagged(id, "output").next().is_some();
    if let Some(ty) = elements[id].get("type").filter(|_| !has_output).map(str::to_owned) {
        elements.add(id, id, "output", &[("name", "out"), ("type", &ty)]);
    }
}

fn node(elements: &mut Elements, id: ElementId) {
    let has = |name: &str| elements.input(id, name).is_some();
    let ty = elements[id].get("type").unwrap_or_default();
    let width = || elements[elements.input(id, "in")?].get("type")?.chars().last();
    let (tag, inputs): (&str, &[(&str, &str)]) = match elements[id].tag.as_str() {
        "constant" => ("constant", &[("color", "value")]),
        "geompropvalue" => ("geompropvalue", &[("attrname", "geomprop")]),
        "atan2" if is_before(elements, id, 38) => ("atan2", &[("in1", "inx"), ("in2", "iny")]),
        "atan2" => ("atan2", &[("in1", "iny"), ("in2", "inx")]),
        "compare" => (
            "ifgreatereq",
            &[("intest", "value1"), ("cutoff", "value2"), ("in1", "in2"), ("in2", "in1")],
        ),
        "invert" if ty.starts_with("matrix") => ("invertmatrix", &[]),
        "rotate" => (if ty == "vector2" { "rotate2d" } else { "rotate3d" }, &[]),
        "transformpoint" | "transformvector" | "transformnormal" if has("mat") => {
            ("transformmatrix", &[])
        }
        "combine" if has("in4") => ("combine4", &[]),
        "combine" => (if has("in3") { "combine3" } else { "combine2" }, &[]),
        "separate" if width() == Some('4') => ("separate4", &[]),
        "separate" => (if width() == Some('3') { "separate3" } else { "separate2" }, &[]),
        "dielectric_btdf" => return refraction(elements, id),
        "switch" => return five_way_switch(elements, id),
        _ => return,
    };
    if elements[id].tag != tag {
        elements[id].tag = tag.into();
        elements[id].remove("nodedef");
    }
    for input in elements[id].children.clone() {
        if let Some((_, new)) = inputs.iter().find(|entry| entry.0 == elements[input].name()) {
            elements[input].set("name", new);
        }
    }
}

fn refraction(elements: &mut Elements, id: ElementId) {
    let interior = elements.input(id, "interior");
    elements[id].tag = "dielectric_bsdf".into();
    // A medium goes under the refraction, as `base` does.
    if let Some(input) = interior {
        elements[input].set("name", "base");
    }
    elements.add(id, id, "input", &[("name", "scatter_mode"), ("type", "string"), ("value", "T")]);
}

/// Before 1.39 there were five inputs, and a number past them picked the first.
fn five_way_switch(elements: &mut Elements, id: ElementId) {
    let which = elements.value_of(id, "which").and_then(|text| text.trim().parse::<f32>().ok());
    if let (Some(5.0..), Some(input)) = (which, elements.input(id, "which"))
        && is_before(elements, id, 39)
    {
        elements[input].set("value", "0");
    }
}
