//! Normal maps that are decoded as colours, which tilts every normal.

use super::wires::{Origin, Site, Wires};
use crate::{Code, Diagnostic, Diagnostics, Texture, Transfer, Type};

pub(super) fn check(wires: &Wires<'_>, warnings: &mut Diagnostics) {
    for site in wires.sites() {
        let port = match site.op() {
            "normalmap" => "in",
            "UsdPreviewSurface" => "normal",
            _ => continue,
        };
        for origin in wires.upstream(wires.port(site, port), keeps_directions) {
            let Origin::Node(sampler) = origin else { continue };
            let Some(texture) = decoded_texture(wires, sampler) else { continue };
            let message = format!(
                "`{}` feeds a normal map, but is decoded from `{}` as a colour",
                texture.path().display(),
                texture.color_space().name()
            );
            let help =
                "give the node the type `vector3`, or the image the colour space `lin_rec709`";
            let warning = Diagnostic::warning(Code::LikelyMistake, message).with_help(help);
            warnings.push(warning.at(sampler.node.place().cloned()));
        }
    }
}

/// Whether a normal map on this port is still a normal map after the node, though perhaps flipped,
/// unpacked or blended. One that is used as the weight of a blend, or as a height, is not.
fn keeps_directions(site: Site<'_>, port: &str) -> bool {
    match site.op() {
        "convert" | "swizzle" | "extract" | "separate3" | "separate4" | "invert" | "remap"
        | "normalize" => port == "in",
        "combine2" | "combine3" | "add" | "subtract" => true,
        // The other factor is a strength or a mask.
        "multiply" => port == "in1",
        "mix" => matches!(port, "fg" | "bg"),
        "select" | "branch" => matches!(port, "then" | "else"),
        _ => false,
    }
}

/// The texture of a node that decodes its image as a colour.
fn decoded_texture<'m>(wires: &Wires<'m>, sampler: Site<'m>) -> Option<&'m Texture> {
    let (node, def) = (sampler.node, sampler.node.def());
    def.builtin_name()?;
    let file = ["file", "filex"].into_iter().find(|port| node.input(port).is_some())?;
    let ty = node
        .declared_type()
        .or_else(|| Some(node.input("default")?.literal()?.ty()))
        .unwrap_or(def.signatures()[0].outputs()[0]);
    let texture = wires.port(sampler, file).value()?.texture()?;
    let has_curve = texture.color_space().parts().0 != Transfer::Linear;
    (matches!(ty, Type::Color3 | Type::Color4) && has_curve && !texture.is_none())
        .then_some(texture)
}
