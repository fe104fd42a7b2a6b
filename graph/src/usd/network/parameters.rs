//! Makes parameters of the values on inner shaders, since a stronger layer may override any of them,
//! and animations of time samples.

use super::elements::Track;
use crate::materialx::parse_value;
use crate::usd::values;
use crate::{
    Animation, Code, ColorSpace, Diagnostic, Diagnostics, Graph, Input, Interpolation, Link,
    Parameter, ParameterId, Repeat, Type, Value,
};

/// Makes a parameter `shader/input` of each value on an inner shader. The values of BSDFs stay
/// constants unless they are animated, since their numbers decide whether lobes fit one surface.
pub(super) fn expose(graph: &mut Graph, tracks: &[Track]) -> Result<(), Diagnostic> {
    let moving: rustc_hash::FxHashSet<_> =
        tracks.iter().map(|track| (track.node.as_str(), track.port.as_str())).collect();
    let mut found = Vec::new();
    for (id, node) in graph.nodes() {
        let (Some(name), def) = (node.name(), node.def()) else { continue };
        let is_lobe = def.signatures()[0]
            .outputs()
            .iter()
            .any(|&ty| ty.is_closure() && ty != Type::Displacement);
        for (index, link) in node.links() {
            let (port, Input::Value(value)) = (&def.ports()[*index], &link.input) else { continue };
            let is_plain = value.ty() == Type::Texture
                || value.ty().shape().is_some() && value.ty().element().is_none();
            if is_plain
                && !port.is_structural()
                && (!is_lobe || moving.contains(&(name, port.name())))
            {
                let parameter = Parameter {
                    range: port.range(),
                    semantic: port.semantic(),
                    group: Some(name.into()),
                    label: Some(port.name().into()),
                    place: link.place.clone(),
                    ..Parameter::new(&format!("{name}/{}", port.name()), value.clone())
                };
                found.push((id, *index, parameter));
            }
        }
    }
    for (id, port, parameter) in found {
        if graph.lookup(&parameter.name).is_none() {
            let place = parameter.place.clone();
            let input = graph.add_parameter(parameter)?.into();
            graph.node_mut(id)?.link(port, Link { input, place });
        }
    }
    Ok(())
}

/// Makes animations of the tracks. A track that cannot play gives a warning, and stays on its first
/// sample.
pub(super) fn animations(
    graph: &Graph,
    tracks: &[Track],
    warnings: &mut Diagnostics,
) -> Vec<(ParameterId, Animation)> {
    let animate = |track: &Track| {
        animation(graph, track).or_else(|| {
            let message =
                format!("the time samples of `{}` do not play, so it keeps the first", track.port);
            let warning = Diagnostic::warning(Code::Unsupported, message);
            warnings.push(
                warning
                    .with_help("only finite numbers that pick no code can move")
                    .at(track.place.clone()),
            );
            None
        })
    };
    tracks.iter().filter_map(animate).collect()
}

fn animation(graph: &Graph, track: &Track) -> Option<(ParameterId, Animation)> {
    let node = graph.node(graph.lookup(&track.node)?.node()?)?;
    let port = &node.def().ports()[node.def().port_index(&track.port)?];
    let Some(&Input::Parameter(id)) = node.input(&track.port).filter(|_| !port.is_structural())
    else {
        return None;
    };
    let parameter = &graph.parameters()[id.index()];
    let ty = parameter.ty();
    let space = track
        .color_space
        .as_deref()
        .and_then(ColorSpace::from_name)
        .filter(|_| values::is_color(ty));
    let key = |(seconds, datum): &(f64, values::Datum)| {
        let value = parse_value(ty, &datum.spelling()?)?;
        let mut floats = value.floats().to_vec();
        let Some((space, rgb)) = space.zip(floats.first_chunk_mut()) else {
            return Some((*seconds as f32, value));
        };
        *rgb = space.to_linear(*rgb);
        Some((*seconds as f32, Value::from_floats(ty, &floats)?))
    };
    let mut keys = track.keys.iter().map(key).collect::<Option<Vec<_>>>()?;
    keys.dedup_by_key(|key| key.0);
    let interpolation = if matches!(ty, Type::Integer | Type::Boolean) {
        Interpolation::Step
    } else {
        Interpolation::Linear
    };
    Some((id, Animation::keys(keys, interpolation, Repeat::Once).fitted(parameter).ok()?))
}
