//! Lets the materials that differ only in their values share one graph.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHasher};

use super::budget::Budget;
use super::network::Imported;
use crate::{Cull, Diagnostic, Graph, Input, Material, RenderState};

/// The first graph of each shape, by a hash of the shape.
#[derive(Default)]
pub(super) struct Templates(FxHashMap<u64, Vec<Arc<Graph>>>);

impl Templates {
    pub(super) fn material(
        &mut self,
        Imported { graph, animations }: Imported,
        budget: &Budget,
    ) -> Result<Material, Diagnostic> {
        let name_of = |id: crate::ParameterId| graph.parameters()[id.index()].name.clone();
        let animations: Vec<_> =
            animations.into_iter().map(|(id, animation)| (name_of(id), animation)).collect();
        let alike = self.0.entry(shape_hash(&graph)).or_default();
        let mut shared = None;
        for template in alike.iter() {
            budget.spend(graph.size())?;
            shared = as_instance(&graph, template);
            if shared.is_some() {
                break;
            }
        }
        let mut material = shared.unwrap_or_else(|| {
            let template = Arc::new(graph);
            alike.push(template.clone());
            template.into()
        });
        animations
            .into_iter()
            .try_for_each(|(name, animation)| material.animate(&name, animation))?;
        Ok(material)
    }
}

/// Expresses `graph` as overrides of `template`, if it differs in nothing else.
fn as_instance(graph: &Graph, template: &Arc<Graph>) -> Option<Material> {
    let mut material = Material::from(template.clone()).named(graph.name());
    let mut reset = graph.clone();
    for parameter in reset.parameters_mut() {
        let default =
            &template.parameters()[template.find_parameter(&parameter.name).ok()?.index()].default;
        if default.ty() != parameter.ty() {
            return None;
        }
        if parameter.default != *default {
            material
                .set(&parameter.name, std::mem::replace(&mut parameter.default, default.clone()))
                .ok()?;
        }
    }
    reset.rename(template.name());
    reset.set_state(template.state());
    // A state omits its defaults, for which an instance would inherit the template's values. So
    // they are spelt out.
    let (own, mut state) = (graph.state(), RenderState::default());
    if own != template.state() {
        state.preset = Some(own.preset());
        state.cull = Some(own.cull.unwrap_or(Cull::Back));
    }
    material.set_state(state);
    (reset == **template).then_some(material)
}

fn shape_hash(graph: &Graph) -> u64 {
    let mut hasher = FxHasher::default();
    graph.parameters().iter().for_each(|parameter| parameter.name.hash(&mut hasher));
    for (_, node) in graph.nodes() {
        node.def().name().hash(&mut hasher);
        for (port, input) in node.inputs() {
            port.hash(&mut hasher);
            if let Input::Value(value) = input {
                format!("{value:?}").hash(&mut hasher);
            }
        }
    }
    hasher.finish()
}
