//! Turns a `Material` prim into a graph, by way of the MaterialX importer.
//!
//! `walk.rs` collects the material's shaders, and `elements.rs` writes them as the elements of a
//! MaterialX document. So USD shares that importer's nodes, colour spaces and messages.
//! `parameters.rs` then makes parameters and animations of the shaders' values.

mod copies;
mod elements;
mod parameters;
mod shaders;
mod walk;

use std::rc::Rc;

use self::shaders::Kind;
use self::walk::{Feed, Network};
use super::paths;
use super::stage::{Authored, Prim, Stage};
use crate::materialx::{Importer, Mtlx};
use crate::{Animation, Code, Diagnostic, Diagnostics, Graph, ParameterId, Value};

pub(super) struct Imported {
    pub(super) graph: Graph,
    pub(super) animations: Vec<(ParameterId, Animation)>,
}

/// Imports one material. Its warnings are added to the stage's.
pub(super) fn import(
    stage: &mut Stage<'_>,
    material: &Rc<Prim>,
    name: &str,
) -> Result<Imported, Diagnostics> {
    let request = stage.layers.request;
    let place = material.place().expect("a prim of the stage has an opinion");
    let network = walk::collect(stage, material)?;
    if network.terminals.is_empty() {
        let message =
            format!("the material `{}` has no surface, so it is plain grey", material.path());
        let warning = Diagnostic::warning(Code::Incomplete, message);
        stage
            .layers
            .faults
            .push(warning.with_help("connect a shader to its `outputs:surface`").at(place.clone()));
    }
    if material.origin().is_some() {
        warn_of_idle_overrides(stage, material, &network)?;
    }
    let draft = elements::write(stage, material, &place, &network)?;
    stage.layers.budget.spend(4 * draft.elements.len())?;

    let mtlx = Mtlx::assemble(
        draft.elements,
        draft.root,
        draft.definitions,
        request,
        &mut stage.layers.faults,
    );
    for (shader, &node) in network.shaders.iter().zip(&draft.nodes) {
        if let Kind::Defined(id, _) = &shader.kind
            && shaders::standard(id).is_none()
            && mtlx.definition_of(node).is_none()
        {
            return Err(shaders::lacking(&shader.prim, id).into());
        }
    }
    let mut importer = Importer::new(request, &mtlx);
    importer.given_images = draft.images;
    let graph =
        importer.graph(name, draft.material, &Vec::from_iter(draft.interface.into_values()));
    stage.layers.budget.spend(importer.built)?;
    stage.layers.faults.extend(importer.notes);
    let in_material = |fault: Diagnostic| {
        fault.with_more_cause(&format!(", in the material `{}`", material.path()))
    };
    let mut graph = graph.map_err(|faults| {
        let mut named = Diagnostics::default();
        named.extend(faults.into_iter().map(in_material));
        named
    })?;

    parameters::expose(&mut graph, &draft.tracks)?;
    for value in graph.values_mut() {
        if let Value::Texture(texture) = value
            && let Some(embedded) = stage.layers.packages.embed(texture)
        {
            *texture = embedded;
        }
    }
    let animations = parameters::animations(&graph, &draft.tracks, &mut stage.layers.faults);
    let moving = Vec::from_iter(animations.iter().map(|entry| entry.0));
    graph.set_state(mtlx.state_of(draft.material, &graph, &moving));
    Ok(Imported { graph, animations })
}

/// Warns of overrides that reach no shader. Versions of USD lay out a document's prims differently,
/// so an override can miss without its author knowing.
fn warn_of_idle_overrides(
    stage: &mut Stage<'_>,
    material: &Rc<Prim>,
    network: &Network,
) -> Result<(), Diagnostic> {
    let feeds = network.shaders.iter().flat_map(|shader| &shader.inputs).map(|input| &input.feed);
    let used: rustc_hash::FxHashSet<_> = feeds
        .filter_map(|feed| match feed {
            Feed::Value(holder) => Some((holder.prim.path(), holder.name.as_str())),
            Feed::Output(_) => None,
        })
        .collect();
    let mut pending = vec![material.clone()];
    while let Some(prim) = pending.pop() {
        stage.layers.budget.spend(prim.size())?;
        for name in prim.child_names() {
            pending.extend(stage.prim(&paths::child(prim.path(), name))?);
        }
        if prim.is_defined() && prim.path() != material.path() {
            continue;
        }
        for name in prim.attribute_names() {
            if name.strip_prefix("inputs:").is_some_and(|own| !used.contains(&(prim.path(), own)))
                && let Some(attribute) = prim.attribute(name, &mut stage.layers)?
                && let Some(Authored::Usd { .. }) = attribute.value
            {
                let message = format!("`{}.{name}` reaches no shader of the document", prim.path());
                let help = "override an unconnected input of the surface on the material, and any other on its node";
                stage.layers.faults.push(
                    Diagnostic::warning(Code::LikelyMistake, message)
                        .with_help(help)
                        .at(attribute.place),
                );
            }
        }
    }
    Ok(())
}
