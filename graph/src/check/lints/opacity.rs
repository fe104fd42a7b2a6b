//! Opacities that the render state, or the surface's own mode, ignores.

use super::wires::{ConstantKind, Origin, Site, Wires};
use crate::{Code, Diagnostic, Diagnostics, Link, Place, Preset, RenderState, Terminal};

pub(super) fn check(wires: &Wires<'_>, warnings: &mut Diagnostics) {
    let (state, graph) = (wires.material.state(), wires.material.graph());
    // An instance that makes a see-through parent opaque does so on purpose.
    if uses_opacity(state) || !uses_opacity(graph.state()) {
        let own = graph.terminals.links().filter(|(terminal, _)| *terminal == Terminal::Surface);
        for surface in own.map(|(_, link)| link).chain(graph.path_links()) {
            check_surface(wires, surface, state, warnings);
        }
    }
    for pass in graph.extra_passes() {
        for (_, link) in pass.terminals.links().filter(|(own, _)| *own == Terminal::Surface) {
            check_surface(wires, link, pass.state(), warnings);
        }
    }
}

fn uses_opacity(state: RenderState) -> bool {
    state.preset() != Preset::Opaque
        || state.blend.is_some()
        || state.alpha_to_coverage == Some(true)
}

fn check_surface<'m>(
    wires: &Wires<'m>,
    surface: &'m Link,
    state: RenderState,
    warnings: &mut Diagnostics,
) {
    let takes_surface = |site: Site<'_>, port: &str| {
        let def = site.node.def();
        let types = def.signatures().iter().filter_map(|own| own.input(def.port_index(port)?));
        types.into_iter().any(|ty| ty == crate::Type::Surface)
    };
    for origin in wires.upstream(wires.terminal(surface), takes_surface) {
        let Origin::Node(model) = origin else { continue };
        let Some(port) = opacity_port(wires, model) else { continue };
        let opacity = wires.port(model, port);
        let ignores_alpha = matches!(model.op(), "gltf_pbr" | "gltf_surface")
            && wires.port(model, "alpha_mode").is_always(0.0);
        // glTF takes its alpha from the base colour's image, whether or not its mode uses it.
        if opacity.is_always(1.0) || ignores_alpha && opacity.value().is_none() {
            continue;
        }
        if awaits_an_instance(wires, opacity) {
            continue;
        }
        let (cause, help) = match (ignores_alpha, uses_opacity(state)) {
            (false, true) => continue,
            (false, false) => {
                ("the preset is `opaque`", "set `state.preset` to `blended` or `masked`")
            }
            (true, _) => (
                "`alpha_mode` is 0",
                "set it to 1 with the preset `masked`, or to 2 with the preset `blended`",
            ),
        };
        let (place, is_override) = match opacity {
            Origin::Constant(constant) => (constant.place, constant.kind == ConstantKind::Override),
            Origin::Node(_) | Origin::Unknown => (model.node.input_place(port), false),
        };
        // The importers of other formats choose the state themselves, by their formats' rules.
        if is_override || place.is_some_and(is_in_native_file) {
            let message = format!("`{port}` has no effect, since {cause}");
            let warning = Diagnostic::warning(Code::LikelyMistake, message).with_help(help);
            warnings.push(warning.at(place.cloned()));
        }
    }
}

/// Whether a computed opacity depends on a parameter that is now 0 or 1, as the amount of a fade
/// is. Such a material is most likely meant to be solid, until an instance sets both that parameter
/// and the preset.
fn awaits_an_instance<'m>(wires: &Wires<'m>, opacity: Origin<'m>) -> bool {
    let is_at_rest = |origin: &Origin<'_>| {
        matches!(origin, Origin::Constant(constant) if constant.kind == ConstantKind::Parameter)
            && (origin.is_always(0.0) || origin.is_always(1.0))
    };
    let is_no_sampler = |site: Site<'_>, _: &str| site.node.input("file").is_none();
    opacity.value().is_none() && wires.upstream(opacity, is_no_sampler).iter().any(is_at_rest)
}

/// The connected port through which a surface model takes its opacity.
fn opacity_port<'m>(wires: &Wires<'m>, model: Site<'m>) -> Option<&'static str> {
    let ports: &[&str] = match model.op() {
        "" => &[],
        "gltf_pbr" | "gltf_surface" => &["alpha"],
        // In these modes a low opacity is glass, which every preset draws.
        "UsdPreviewSurface"
            if ["opacityMode", "opacityThreshold"]
                .into_iter()
                .all(|port| wires.port(model, port).is_always(0.0)) =>
        {
            &[]
        }
        _ => &["geometry_opacity", "opacity", "presence"],
    };
    ports.iter().copied().find(|port| model.node.input(port).is_some())
}

fn is_in_native_file(place: &Place) -> bool {
    let ending = place.source().path().extension().unwrap_or_default();
    ending.eq_ignore_ascii_case("toml") || ending.eq_ignore_ascii_case("json")
}
