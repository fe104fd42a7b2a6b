//! Turns one of Blender's nodes into ours.
//!
//! Most nodes are one row of `table.rs`, which `binding.rs` applies. The other files handle images,
//! mesh inputs and the nodes of older versions, and `neutral.rs` gives a stand-in and a warning for
//! whatever is left. So every node gives some value.

mod binding;
mod images;
mod inputs;
mod legacy;
mod neutral;
mod table;

use self::binding::{bind, finish};
use self::table::{MIX_COLOR, Row};
use super::curve::Curve;
use super::file::damaged;
use super::ramp::{self, Ramp};
use super::sheet::Sheet;
use super::sources::Sources;
use super::tree::{Kind, TreeNode};
use super::wire::{Call, Coverage, Wire};
use crate::{Code, Diagnostic, Node, Type, Value};

const MIXES_COLORS: i64 = 2;
/// The operations of the Math node that give 0 or 1 for an opacity: round, less than, greater than and compare.
const THRESHOLDS: [i64; 4] = [14, 15, 16, 35];

/// Translates a node, and returns the wires of its outputs. The last node that this adds represents
/// it in the editor.
pub(super) fn translate(
    sheet: &mut Sheet,
    sources: &mut Sources<'_>,
    call: &Call<'_>,
) -> Result<Vec<Wire>, Diagnostic> {
    if let Some(outputs) =
        legacy::replace(sheet, call).or_else(|| inputs::read(sheet, &sources.scene, call))
    {
        return Ok(outputs);
    }
    let kind = call.node.kind.as_str();
    let is_color_mix = kind == "Mix" && call.node.setting("data_type") == Some(MIXES_COLORS);
    let Some(row): Option<Row> = (if is_color_mix { Some(MIX_COLOR) } else { table::row(kind) })
    else {
        return Ok(neutral::stand_in(sheet, call));
    };
    let node = bind(sheet, call, row);
    let node = match kind {
        "ValToRGB" | "RGBCurve" | "VectorCurve" | "FloatCurve" => {
            sources.budget.spend(ramp::STEPS / 4)?;
            let tabled = if kind == "ValToRGB" {
                with_ramp(node, call.node)
            } else {
                with_curves(node, call.node)
            };
            tabled
                .ok_or_else(|| damaged(format!("the node `{}` has no points", call.node.title())))?
        }
        "TexImage" | "TexEnvironment" => return images::read(sheet, sources, call, node),
        "Normal" => {
            let [x, y, z, _] = call.node.outputs.first().map_or([0.0; 4], |socket| socket.value);
            node.wired("direction", [x, y, z])
        }
        "BsdfPrincipled" | "BsdfMetallic" | "BsdfAnisotropic" => with_tangent(sheet, call, node),
        _ => node,
    };
    neutral::note_losses(sheet, call);
    let node = legacy::amend(sheet, call, node);
    let coverage = coverage(sheet, call);
    Ok(finish(sheet, call, node).into_iter().map(|wire| wire.with_coverage(coverage)).collect())
}

fn with_ramp(node: Node, own: &TreeNode) -> Option<Node> {
    let ramp = Ramp::read(&own.storage()?)?;
    let table = Value::Array(Type::Color4Array, ramp.table().map(finite).collect());
    Some(node.wired("table", table).wired("stepped", ramp.is_stepped))
}

/// Gives a node its curves, as one table that spans them all. In an RGB Curves node, the fourth
/// curve applies before each of the others.
fn with_curves(node: Node, own: &TreeNode) -> Option<Node> {
    let (mapping, count) = (
        own.storage()?,
        match own.kind.as_str() {
            "RGBCurve" => 4,
            "VectorCurve" => 3,
            _ => 1,
        },
    );
    let curves: Vec<Curve> =
        (0..count).map(|at| Curve::read(&mapping, at)).collect::<Option<_>>()?;
    let low = curves.iter().map(|curve| curve.span()[0]).fold(f32::MAX, f32::min);
    let high = curves.iter().map(|curve| curve.span()[1]).fold(f32::MIN, f32::max);
    let entry = |step: usize| {
        let x = low + (high - low) * step as f32 / ramp::STEPS as f32;
        let x = curves.get(3).map_or(x, |combined| combined.at(x));
        let [r, g, b] = [0, 1, 2].map(|channel| curves[channel % count].at(x));
        finite([r, g, b, 0.0])
    };
    let table = Value::Array(Type::Vector3Array, (0..=ramp::STEPS).map(entry).collect());
    Some(
        node.wired("table", table)
            .wired("span", [low, high])
            .wired("extrapolate", curves[0].extrapolates),
    )
}

fn finite(entry: [f32; 4]) -> [f32; 4] {
    entry.map(|x| if x.is_finite() { x } else { 0.0 })
}

/// An unlinked tangent circles the object's z axis. That costs work in each pixel, so a shader that
/// has no anisotropy goes without.
fn with_tangent(sheet: &mut Sheet, call: &Call<'_>, node: Node) -> Node {
    let amount =
        call.input(if call.node.kind == "BsdfPrincipled" { "Anisotropic" } else { "Anisotropy" });
    let is_none = amount.data().is_none_or(|data| data.input == 0.0.into());
    if is_none || call.input("Tangent").is_linked() {
        return node;
    }
    let tangent = Wire::of(sheet.shared("blender.geometry", "tangent"), Kind::Vector);
    node.wired("tangent", sheet.fit(&tangent, Kind::Direction))
}

/// The coverage of a node's outputs.
fn coverage(sheet: &Sheet, call: &Call<'_>) -> Coverage {
    let of = |identifier| call.input(identifier).coverage();
    let [a, b] = ["Shader", "Shader_001"].map(|identifier| call.input(identifier).opacity());
    match call.node.kind.as_str() {
        "BsdfPrincipled" => of("Alpha"),
        "BsdfTransparent" => match call.input("Color").data().and_then(|data| data.input.literal())
        {
            Some(Value::Color3([1.0, 1.0, 1.0])) => Coverage::ZeroOrOne,
            _ => Coverage::Partial,
        },
        "MixShader" => match (sheet.known(call.input("Fac")), a.max(b)) {
            (Some(..=0.0), _) => a,
            (Some(1.0..), _) => b,
            (_, Coverage::Solid) => Coverage::Solid,
            (_, sides) => sides.max(of("Fac")),
        },
        "AddShader" if a.max(b) != Coverage::Solid => Coverage::Partial,
        "Math" if call.node.setting("custom1").is_some_and(|code| THRESHOLDS.contains(&code)) => {
            Coverage::ZeroOrOne
        }
        _ if call.node.outputs.iter().any(|socket| socket.kind == Kind::Shader) => Coverage::Solid,
        _ => Coverage::Partial,
    }
}

/// Warns of what the picture lacks.
fn approximate(sheet: &mut Sheet, call: &Call<'_>, cause: &str, help: &'static str) {
    sheet.note(Code::Approximated, call.node, cause, help);
}
