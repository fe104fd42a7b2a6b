//! Builds the graph of one glTF material: the core, then each extension that it has.

use super::fields::Object;
use super::textures::Wiring;
use super::{Importer, Listed};
use crate::{Geometry, Graph, Input, Node, Parameter, Preset, RenderState, Terminal, Type, Value};

/// What feeds the ports of the shading model, and those of a `diffuse_transmission` around it. A
/// later entry replaces an earlier one.
type Ports = Vec<(&'static str, Input)>;

/// An extension's name after `KHR_materials_`, its keys, and the function that reads them.
type Extension =
    (&'static str, &'static [&'static str], fn(&mut Wiring<'_, '_>, Object<'_>, &mut Ports));

const WHITE: Value = Value::Color3([1.0; 3]);
const BLACK: Value = Value::Color3([0.0; 3]);
const ONES: Value = Value::Vector4([1.0; 4]);
const UNLIT: &str = "KHR_materials_unlit";
const GLOSSINESS: &str = "KHR_materials_pbrSpecularGlossiness";

const CORE_KEYS: [&str; 8] = [
    "pbrMetallicRoughness",
    "normalTexture",
    "occlusionTexture",
    "emissiveTexture",
    "emissiveFactor",
    "alphaMode",
    "alphaCutoff",
    "doubleSided",
];
const METALLIC_KEYS: [&str; 5] = [
    "baseColorFactor",
    "baseColorTexture",
    "metallicFactor",
    "roughnessFactor",
    "metallicRoughnessTexture",
];
const GLOSSINESS_KEYS: [&str; 5] = [
    "diffuseFactor",
    "diffuseTexture",
    "specularFactor",
    "glossinessFactor",
    "specularGlossinessTexture",
];
const ALPHA_MODES: [(Preset, &str); 3] =
    [(Preset::Opaque, "OPAQUE"), (Preset::Masked, "MASK"), (Preset::Blended, "BLEND")];

const EXTENSIONS: [Extension; 11] = [
    ("emissive_strength", &["emissiveStrength"], |w, e, ports| {
        ports.push(("emissive_strength", w.factor(e, "emissiveStrength", 1.0)));
    }),
    ("ior", &["ior"], |w, e, ports| ports.push(("ior", w.factor(e, "ior", 1.5)))),
    (
        "specular",
        &["specularFactor", "specularTexture", "specularColorFactor", "specularColorTexture"],
        |w, e, ports| {
            ports.push(("specular", w.scalar(e, "specular", 1.0, 3)));
            ports.push(("specular_color", w.color(e, "specularColor", WHITE)));
        },
    ),
    (
        "clearcoat",
        &[
            "clearcoatFactor",
            "clearcoatTexture",
            "clearcoatRoughnessFactor",
            "clearcoatRoughnessTexture",
            "clearcoatNormalTexture",
        ],
        |w, e, ports| {
            ports.push(("clearcoat", w.scalar(e, "clearcoat", 0.0, 0)));
            ports.push(("clearcoat_roughness", w.scalar(e, "clearcoatRoughness", 0.0, 1)));
            ports.extend(w.normal(e, "clearcoatNormal").map(|normal| ("clearcoat_normal", normal)));
        },
    ),
    (
        "sheen",
        &["sheenColorFactor", "sheenColorTexture", "sheenRoughnessFactor", "sheenRoughnessTexture"],
        |w, e, ports| {
            ports.push(("sheen_color", w.color(e, "sheenColor", BLACK)));
            ports.push(("sheen_roughness", w.scalar(e, "sheenRoughness", 0.0, 3)));
        },
    ),
    ("transmission", &["transmissionFactor", "transmissionTexture"], |w, e, ports| {
        ports.push(("transmission", w.scalar(e, "transmission", 0.0, 0)));
    }),
    (
        "diffuse_transmission",
        &[
            "diffuseTransmissionFactor",
            "diffuseTransmissionTexture",
            "diffuseTransmissionColorFactor",
            "diffuseTransmissionColorTexture",
        ],
        |w, e, ports| {
            ports.push(("weight", w.scalar(e, "diffuseTransmission", 0.0, 3)));
            ports.push(("color", w.color(e, "diffuseTransmissionColor", WHITE)));
        },
    ),
    (
        "volume",
        &["thicknessFactor", "thicknessTexture", "attenuationDistance", "attenuationColor"],
        volume,
    ),
    ("dispersion", &["dispersion"], |w, e, ports| {
        ports.push(("dispersion", w.factor(e, "dispersion", 0.0)))
    }),
    (
        "iridescence",
        &[
            "iridescenceFactor",
            "iridescenceTexture",
            "iridescenceIor",
            "iridescenceThicknessMinimum",
            "iridescenceThicknessMaximum",
            "iridescenceThicknessTexture",
        ],
        iridescence,
    ),
    ("anisotropy", &["anisotropyStrength", "anisotropyRotation", "anisotropyTexture"], anisotropy),
];

pub(super) fn reads_extension(name: &str) -> bool {
    let is_listed = |short: &str| EXTENSIONS.iter().any(|extension| extension.0 == short);
    [UNLIT, GLOSSINESS].contains(&name)
        || name.strip_prefix("KHR_materials_").is_some_and(is_listed)
}

pub(super) fn read(importer: &mut Importer<'_>, listed: &Listed<'_>) -> Graph {
    let (reader, material) = (&mut importer.reader, listed.object);
    reader.check_keys(material, &CORE_KEYS);
    let names = EXTENSIONS.map(|extension| format!("KHR_materials_{}", extension.0));
    let known: Vec<&str> = names.iter().map(String::as_str).chain([UNLIT, GLOSSINESS]).collect();
    let extensions = reader.extensions(material, &known);
    let preset =
        material.get("alphaMode").and_then(|mode| reader.word(mode, "alpha mode", ALPHA_MODES));
    let sides = material.get("doubleSided").and_then(|sides| reader.boolean(sides));
    let state = RenderState::plain(preset.unwrap_or(Preset::Opaque), sides == Some(true));
    let glossiness = extensions.get(GLOSSINESS);
    let (base, stem) = match glossiness {
        Some(_) => (reader.object_of(glossiness, &GLOSSINESS_KEYS), "diffuse"),
        None => {
            (reader.object_of(material.get("pbrMetallicRoughness"), &METALLIC_KEYS), "baseColor")
        }
    };

    let mut wiring = Wiring { importer, graph: Graph::new(&listed.name), group: "Base" };
    wiring.graph.set_state(state);
    let rgba = base_color(&mut wiring, base, stem, listed.has_vertex_colors);
    let color = rgb(&mut wiring, &rgba);
    let cutoff =
        (state.preset() == Preset::Masked).then(|| wiring.factor(material, "alphaCutoff", 0.5));
    let is_unlit = extensions.get(UNLIT).is_some();
    let mut ports = vec![(if is_unlit { "emission_color" } else { "base_color" }, color)];
    match (state.preset(), is_unlit, cutoff) {
        (Preset::Opaque, ..) => {}
        (_, true, cutoff) => {
            ports.push(("opacity", wiring.channel(&rgba, 3)));
            if let Some(cutoff) = cutoff {
                wiring.graph.set_terminal(Terminal::AlphaCutoff, cutoff);
            }
        }
        (preset, false, cutoff) => {
            ports.extend([
                ("alpha", wiring.channel(&rgba, 3)),
                ("alpha_mode", (preset as i32).into()),
            ]);
            ports.extend(cutoff.map(|cutoff| ("alpha_cutoff", cutoff)));
        }
    }
    if !is_unlit {
        match glossiness {
            Some(_) => specular_glossiness(&mut wiring, base, &mut ports),
            None => metallic_roughness(&mut wiring, base, &mut ports),
        }
        maps(&mut wiring, material, &mut ports);
        for ((group, keys, read), name) in EXTENSIONS.into_iter().zip(&names) {
            // The older model has its own `specularFactor`, and the two exclude each other.
            if let Some(tree) =
                extensions.get(name).filter(|_| glossiness.is_none() || group != "specular")
            {
                wiring.group = group;
                let extension = wiring.importer.reader.object_of(Some(tree), keys);
                read(&mut wiring, extension, &mut ports);
            }
        }
    }
    let surface = surface(&mut wiring, ports, is_unlit);
    wiring.graph.set_terminal(Terminal::Surface, surface);
    wiring.graph
}

/// What last fed a port.
fn fed(ports: &Ports, port: &str) -> Option<Input> {
    ports.iter().rev().find(|entry| entry.0 == port).map(|entry| entry.1.clone())
}

fn surface(w: &mut Wiring<'_, '_>, ports: Ports, is_unlit: bool) -> Input {
    // MaterialX's own node is used, unless the material has a lobe that MaterialX draws differently
    // from glTF.
    let model = match fed(&ports, "transmission").or(fed(&ports, "clearcoat")) {
        _ if is_unlit => "surface_unlit",
        Some(_) => "gltf_surface",
        None => "gltf_pbr",
    };
    let (outer, inner): (Ports, Ports) =
        ports.into_iter().partition(|entry| matches!(entry.0, "weight" | "color"));
    let wired = |node: Node, (port, input)| node.wired(port, input);
    let surface = w.add(inner.into_iter().fold(Node::standard(model), wired));
    if outer.is_empty() {
        return surface;
    }
    w.add(
        outer.into_iter().fold(Node::standard("diffuse_transmission").wired("in", surface), wired),
    )
}

fn binary(w: &mut Wiring<'_, '_>, op: &str, a: impl Into<Input>, b: impl Into<Input>) -> Input {
    w.add(Node::standard(op).wired("in1", a).wired("in2", b))
}

fn mix(w: &mut Wiring<'_, '_>, from: impl Into<Input>, to: Input, amount: Input) -> Input {
    w.add(Node::standard("mix").wired("bg", from).wired("fg", to).wired("mix", amount))
}

fn rgb(w: &mut Wiring<'_, '_>, color: &Input) -> Input {
    w.add(Node::standard("convert").typed(Type::Color3).wired("in", color.clone()))
}

fn base_color(
    w: &mut Wiring<'_, '_>,
    owner: Object<'_>,
    stem: &str,
    has_vertex_colors: bool,
) -> Input {
    let plain = w.color(owner, stem, Value::Color4([1.0; 4]));
    let painted = w.add(Node::geometry(Geometry::VertexColor));
    let painted = w.times(plain.clone(), Some(painted));
    let switch = w.declare(Parameter::switch("vertexColors", has_vertex_colors));
    w.add(Node::standard("select").wired("if", switch).wired("then", painted).wired("else", plain))
}

fn metallic_roughness(w: &mut Wiring<'_, '_>, owner: Object<'_>, ports: &mut Ports) {
    let texel = w.sample(owner, "metallicRoughnessTexture", ONES);
    for (port, key, channel) in
        [("metallic", "metallicFactor", 2), ("roughness", "roughnessFactor", 1)]
    {
        let factor = w.factor(owner, key, 1.0);
        let texel = texel.as_ref().map(|texel| w.channel(texel, channel));
        ports.push((port, w.times(factor, texel)));
    }
}

/// At an index of 0, glTF's dielectric reflects just its specular colour.
fn specular_glossiness(w: &mut Wiring<'_, '_>, owner: Object<'_>, ports: &mut Ports) {
    let texel = w.sample(owner, "specularGlossinessTexture", Value::Color4([1.0; 4]));
    let (color, gloss) = texel.map(|texel| (rgb(w, &texel), w.channel(&texel, 3))).unzip();
    let specular = w.factor(owner, "specularFactor", WHITE);
    let glossiness = w.factor(owner, "glossinessFactor", 1.0);
    let glossiness = w.times(glossiness, gloss);
    ports.extend([
        ("metallic", 0.0.into()),
        ("ior", 0.0.into()),
        ("specular_color", w.times(specular, color)),
    ]);
    ports.push(("roughness", binary(w, "subtract", 1.0, glossiness)));
}

fn maps(w: &mut Wiring<'_, '_>, material: Object<'_>, ports: &mut Ports) {
    ports.extend(w.normal(material, "normal").map(|normal| ("normal", normal)));
    if let Some(texel) = w.sample(material, "occlusionTexture", ONES) {
        let open = w.channel(&texel, 0);
        let strength =
            w.texture_factor(material, "occlusionTexture", "strength", "occlusionStrength");
        ports.push(("occlusion", mix(w, 1.0, open, strength)));
    }
    ports.push(("emissive", w.color(material, "emissive", BLACK)));
}

/// A volume bends and absorbs only the light that one of the two kinds of transmission lets in.
fn volume(w: &mut Wiring<'_, '_>, extension: Object<'_>, ports: &mut Ports) {
    let (refracts, translucent_color) = (fed(ports, "transmission").is_some(), fed(ports, "color"));
    if !refracts && translucent_color.is_none() {
        return;
    }
    let factor = w.factor(extension, "thicknessFactor", 0.0);
    // The factor alone makes a wall thin, so a black texel must leave some thickness.
    let texel = w.sample(extension, "thicknessTexture", ONES).map(|texel| w.channel(&texel, 1));
    let texel = texel.map(|texel| binary(w, "max", texel, 1e-6));
    let in_mesh = w.times(factor, texel);
    // The thickness is in the mesh's space, along its normal. The distance is in the world's.
    let normal = w.add(Node::geometry(Geometry::Normal));
    let spaces =
        Node::standard("transformvector").wired("fromspace", "object").wired("tospace", "world");
    let scaled = w.add(spaces.wired("in", normal));
    let scale = w.add(Node::standard("magnitude").wired("in", scaled));
    let thickness = w.times(in_mesh, Some(scale));
    let distance = w.factor(extension, "attenuationDistance", 1e30);
    let color = w.factor(extension, "attenuationColor", WHITE);
    if let Some(translucent_color) = translucent_color {
        let depth = binary(w, "divide", thickness.clone(), distance.clone());
        let kept = binary(w, "power", color.clone(), depth);
        ports.push(("color", w.times(translucent_color, Some(kept))));
    }
    if refracts {
        ports.extend([
            ("thickness", thickness),
            ("attenuation_distance", distance),
            ("attenuation_color", color),
        ]);
    }
}

fn iridescence(w: &mut Wiring<'_, '_>, extension: Object<'_>, ports: &mut Ports) {
    ports.push(("iridescence", w.scalar(extension, "iridescence", 0.0, 0)));
    ports.push(("iridescence_ior", w.factor(extension, "iridescenceIor", 1.3)));
    let mut thickness = w.factor(extension, "iridescenceThicknessMaximum", 400.0);
    if let Some(texel) = w.sample(extension, "iridescenceThicknessTexture", ONES) {
        let least = w.factor(extension, "iridescenceThicknessMinimum", 100.0);
        let amount = w.channel(&texel, 1);
        thickness = mix(w, least, thickness, amount);
    }
    ports.push(("iridescence_thickness", thickness));
}

fn anisotropy(w: &mut Wiring<'_, '_>, extension: Object<'_>, ports: &mut Ports) {
    let mut strength = w.factor(extension, "anisotropyStrength", 0.0);
    let mut rotation = w.factor(extension, "anisotropyRotation", 0.0);
    if let Some(texel) = w.sample(extension, "anisotropyTexture", Value::Vector3([1.0, 0.5, 1.0])) {
        let direction = binary(w, "subtract", texel.clone(), 0.5);
        let x = w.channel(&direction, 0);
        let y = w.channel(&direction, 1);
        let scale = w.channel(&texel, 2);
        let angle = w.add(Node::standard("atan2").wired("iny", y).wired("inx", x));
        strength = w.times(strength, Some(scale));
        rotation = binary(w, "add", rotation, angle);
    }
    // glTF turns from the tangent towards the mesh's bitangent, and the surface turns anticlockwise
    // as the camera sees it. The two differ on a mirrored mesh, and on a back face.
    let [tangent, bitangent, view] =
        [Geometry::WorldTangent, Geometry::WorldBitangent, Geometry::ViewDirection]
            .map(|geometry| w.add(Node::geometry(geometry)));
    let clockwise_axis = binary(w, "crossproduct", bitangent, tangent);
    let away = binary(w, "dotproduct", clockwise_axis, view);
    let handedness = w.add(Node::standard("sign").wired("in", away));
    let rotation = w.times(rotation, Some(handedness));
    ports.extend([("anisotropy_strength", strength), ("anisotropy_rotation", rotation)]);
}
