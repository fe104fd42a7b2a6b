//! What cannot be drawn in real time: the value that stands in for it, and the warning.

use super::approximate;
use crate::blend::sheet::Sheet;
use crate::blend::tree::{Kind, Socket, TreeNode};
use crate::blend::wire::{Call, Coverage, Wire};
use crate::{Code, Geometry, Node, Value};

/// The least strength and distance of the bumps that turned normals past the horizon in real files.
const STEEP_BUMP: [(&str, f32); 2] = [("Strength", 0.5), ("Distance", 0.1)];
const SCATTERS_BY_CURVATURE: (&str, &str) = (
    "scatters light by the mesh's curvature, so the glow reaches further into the shade than in Cycles",
    "lower its scale, if it glows too much",
);
const BAKE: &str = "bake it to an image in Blender, or do without it";

/// The outputs of a node that has no formula.
pub(super) fn stand_in(sheet: &mut Sheet, call: &Call<'_>) -> Vec<Wire> {
    let (node, kind) = (call.node, call.node.kind.as_str());
    let outputs = call.outputs(|socket| match (kind, socket.identifier.as_str()) {
        ("AmbientOcclusion", "Color") => call.input("Color").clone(),
        ("AmbientOcclusion", _) | ("ShaderToRGB", "Alpha") => Wire::of(1.0, Kind::Float),
        ("Bevel", _) if call.input("Normal").is_linked() => call.input("Normal").clone(),
        ("Bevel", _) => {
            let normal = sheet.bent_normal.clone();
            let normal =
                normal.unwrap_or_else(|| sheet.add(Node::geometry(Geometry::WorldNormal)).into());
            Wire::of(normal, Kind::Direction)
        }
        ("LightFalloff" | "TexIES", _) => call.input("Strength").clone(),
        ("Holdout", _) => Wire::Nothing,
        _ if kind.starts_with("Volume") && socket.kind == Kind::Shader => Wire::Nothing,
        _ if socket.kind == Kind::Shader => diffuse(sheet, call),
        _ if socket.kind == Kind::Color => Wire::constant(Kind::Color, [0.5; 4]),
        _ => Wire::constant(socket.kind, [0.0; 4]),
    });
    let cause = match kind {
        "AmbientOcclusion" => "needs rays for its ambient occlusion, so nothing is occluded".into(),
        "Bevel" => "needs rays for its bevel, so edges stay sharp".into(),
        _ if node.outputs.iter().any(|socket| socket.kind == Kind::Shader) => {
            format!("is a shader of the kind `{kind}`, which is drawn as diffuse or not at all")
        }
        _ => format!("is of the kind `{kind}`, which is not drawn, so it gives a neutral value"),
    };
    sheet.note(Code::Unsupported, node, &cause, BAKE);
    outputs
}

/// A diffuse surface of a shader's first colour.
fn diffuse(sheet: &mut Sheet, call: &Call<'_>) -> Wire {
    let first = call
        .node
        .inputs
        .iter()
        .position(|socket| socket.kind == Kind::Color && socket.is_available);
    let color =
        first.map_or(Value::Color3([0.8; 3]).into(), |at| sheet.fit(&call.inputs[at], Kind::Color));
    Wire::of(sheet.apply("blender.diffuse_bsdf", [("color", color)]), Kind::Shader)
        .with_coverage(Coverage::Solid)
}

/// An output that the node's formula lacks.
pub(super) fn output(sheet: &mut Sheet, node: &TreeNode, socket: &Socket) -> Wire {
    let value = if socket.identifier == "Pointiness" { 0.5 } else { 0.0 };
    let cause = format!("gives {value} for `{}`, which meshes do not bring", socket.name);
    sheet.note(Code::Unsupported, node, &cause, BAKE);
    Wire::constant(socket.kind, [value; 4])
}

/// Warns of the modes that a formula draws as others.
pub(super) fn note_losses(sheet: &mut Sheet, call: &Call<'_>) {
    let is_set = |name| sheet.known(call.input(name)) != Some(0.0);
    let has_set = |name| call.node.input_at(name).is_some() && is_set(name);
    let reaches = |&(name, least): &(&str, f32)| {
        sheet.known(call.input(name)).is_some_and(|value| value.abs() >= least)
    };
    let (cause, help) = match (call.node.kind.as_str(), call.node.setting("custom1")) {
        ("Bump", _) if call.input("Height").is_linked() && STEEP_BUMP.iter().all(reaches) => (
            "is a steep bump, so it catches light on an object's far side unless the renderer casts \
             shadows, and detail finer than a pixel has another grain than in Cycles",
            "lower its distance to the bump's true height",
        ),
        ("SubsurfaceScattering", _) => SCATTERS_BY_CURVATURE,
        ("BsdfPrincipled", _) if has_set("Subsurface Weight") || has_set("Subsurface") => {
            SCATTERS_BY_CURVATURE
        }
        ("RadialTiling", _) if is_set("Roundness") => {
            ("is drawn with sharp corners", "set its roundness to 0")
        }
        ("BsdfAnisotropic" | "BsdfGlossy" | "BsdfMetallic", Some(0 | 3)) if is_set("Roughness") => {
            ("is drawn with the GGX distribution", "pick that in Blender, to see the same there")
        }
        ("BsdfTransparent", _) if !is_grey(call.input("Color")) => {
            ("dims what lies behind it, but does not tint it", "use a Glass BSDF with an IOR of 1")
        }
        _ => return,
    };
    approximate(sheet, call, cause, help);
}

fn is_grey(color: &Wire) -> bool {
    let floats = color.data().and_then(|data| data.input.literal()).map(Value::floats);
    floats.is_some_and(|floats| floats.iter().all(|&channel| channel == floats[0]))
}
