//! What a muted node passes on. The rules were read from `Node.internal_links` in `bpy`.

use crate::blend::tree::{Kind, Socket, TreeNode};
use crate::blend::wire::{Call, Wire};

/// The kinds of input that a muted node can pass to an output, from the best.
fn stand_ins(output: Kind) -> &'static [Kind] {
    use Kind::*;
    match output {
        Float => &[Float, Integer, Boolean, Color, Vector],
        Integer => &[Integer, Float, Boolean, Color, Vector],
        Boolean => &[Boolean, Integer, Float, Color, Vector],
        Vector | Direction => &[Vector, Float, Integer, Boolean],
        Color => &[Color, Float, Integer, Boolean],
        Shader => &[Shader],
        Menu => &[Menu],
        Bundle => &[Bundle],
        Closure => &[Closure],
        Other => &[],
    }
}

fn may_pass(node: &TreeNode, input: &Socket) -> bool {
    let name = input.identifier.as_str();
    match node.kind.as_str() {
        "TexNoise" | "TexVoronoi" | "TexWave" | "TexMagic" | "TexGradient" | "TexImage"
        | "TexEnvironment" | "RadialTiling" => false,
        "TexBrick" | "TexChecker" => name.starts_with("Color"),
        "TexGabor" | "TexIES" => name != "Vector",
        "Mix" | "MixRGB" | "Invert" | "FloatCurve" | "RGBCurve" | "VectorCurve" => {
            !name.starts_with("Fac")
        }
        "HueSaturation" => name == "Color",
        "Bump" | "Bevel" | "Displacement" => name == "Normal",
        _ => true,
    }
}

/// For each output that is read, the input that it passes on: one of the best kind, and a linked
/// one if there is any.
pub(super) fn passed(node: &TreeNode) -> impl Iterator<Item = Option<usize>> {
    node.outputs.iter().map(|output| {
        let inputs = node.inputs.iter().enumerate();
        let usable = inputs
            .filter(|(_, input)| output.is_read && input.is_available && may_pass(node, input));
        let ranked = usable.filter_map(|(at, input)| {
            let rank = stand_ins(output.kind).iter().position(|&kind| kind == input.kind)?;
            Some((rank, input.source.is_none(), at))
        });
        ranked.min().map(|(_, _, at)| at)
    })
}

pub(super) fn outputs(call: &Call<'_>) -> Vec<Wire> {
    let wire =
        |input: Option<usize>| input.map_or(Wire::Nothing, |at| call.inputs[at].clone().routed());
    passed(call.node).map(wire).collect()
}
