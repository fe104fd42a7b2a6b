//! Colours that are written from 0 to 255, where they run from 0 to 1.

use super::wires::{Origin, Site, Wires};
use crate::{Code, Diagnostic, Diagnostics, Place, Type};

/// The smallest number that counts as a byte. A smaller one may be a deliberate boost.
const LEAST_BYTE: f32 = 10.0;

pub(super) fn check(wires: &Wires<'_>, warnings: &mut Diagnostics) {
    for site in wires.sites().filter(|site| !site.op().is_empty()) {
        let signature = &site.node.def().signatures()[0];
        if !matches!(signature.outputs()[0], Type::Surface | Type::Bsdf | Type::Edf) {
            continue;
        }
        for (index, _) in site.node.links() {
            let port = site.node.def().ports()[*index].name();
            let is_color = matches!(signature.input(*index), Some(Type::Color3 | Type::Color4));
            if !is_color {
                continue;
            }
            let name = port.to_ascii_lowercase();
            // Other ports of a colour's type hold distances or indices of refraction.
            if !["color", "tint", "emissive"].iter().any(|word| name.contains(word)) {
                continue;
            }
            // An emission can have any brightness, so only 255 itself suggests a byte.
            let is_light = name.contains("emiss") || signature.outputs()[0] == Type::Edf;
            let least = if is_light { 255.0 } else { LEAST_BYTE };
            let passes = |site, port: &str| keeps_scale(wires, site, port);
            for origin in wires.upstream(wires.port(site, port), passes) {
                if let Some((rgb, place)) = written_color(wires, origin)
                    && rgb.iter().all(|x| x.fract() == 0.0 && (0.0..=255.0).contains(x))
                    && rgb.iter().any(|&x| x >= least)
                {
                    warnings.push(warning(port, rgb).at(place.cloned()));
                }
            }
        }
    }
}

/// Whether a node's result has the same scale as the value on this port.
fn keeps_scale<'m>(wires: &Wires<'m>, site: Site<'m>, port: &str) -> bool {
    let is_image = |other: &'m str| {
        let origins = wires.upstream(wires.port(site, other), |site, _| site.op() == "swizzle");
        origins
            .iter()
            .any(|own| matches!(own, Origin::Node(own) if own.node.input("file").is_some()))
    };
    match (site.op(), port) {
        ("convert" | "swizzle", "in") | ("mix", "fg" | "bg") => true,
        ("select" | "branch", "then" | "else") => true,
        ("multiply", "in1") => is_image("in2"),
        ("multiply", "in2") => is_image("in1"),
        _ => false,
    }
}

/// The channels of a constant colour, or of one that is put together from three numbers.
fn written_color<'m>(
    wires: &Wires<'m>,
    origin: Origin<'m>,
) -> Option<([f32; 3], Option<&'m Place>)> {
    match origin {
        Origin::Constant(constant) => {
            let [red, green, blue, _] = constant.value.row(0);
            let shape = constant.value.ty().shape()?;
            (shape.width >= 3).then_some(([red, green, blue], constant.place))
        }
        Origin::Node(site) if matches!(site.op(), "combine3" | "combine4") => {
            let channel =
                |port| Some(wires.port(site, port).value()?.convert(Type::Float)?.row(0)[0]);
            Some(([channel("in1")?, channel("in2")?, channel("in3")?], site.node.place()))
        }
        Origin::Node(_) | Origin::Unknown => None,
    }
}

fn warning(port: &str, [red, green, blue]: [f32; 3]) -> Diagnostic {
    let message = format!(
        "`{port}` gets ({red}, {green}, {blue}), which looks like bytes, but white is (1, 1, 1)"
    );
    let [red, green, blue] = [red, green, blue].map(|byte| byte as u8);
    Diagnostic::warning(Code::LikelyMistake, message).with_help(format!(
        "give linear values from 0 to 1; a native file also takes sRGB as \"#{red:02x}{green:02x}{blue:02x}\""
    ))
}
