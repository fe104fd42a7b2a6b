//! Picks the specialised pipelines that shaders get, beside their general ones.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::{Arc, Weak};

use super::Assignment;
use crate::{Assumptions, Compiled, ProgramKey, Shader};

/// Specialisations stop at this many pipelines for each shader, with render states counted.
const PIPELINES_PER_SHADER: usize = 3;

/// A shader and the numbers of a render state, which make one general pipeline.
type General = (ProgramKey, Vec<i64>);

#[derive(Debug, Default)]
pub(super) struct Specializations(BTreeMap<General, (Weak<Shader>, Vec<Assumptions>)>);

fn key(compiled: &Compiled, shader: &Shader) -> General {
    (shader.key(), compiled.graph.state().to_numbers())
}

impl Specializations {
    pub(super) fn adopt(
        &mut self,
        compiled: &Compiled,
        Assignment { shader, assumptions, .. }: &Assignment,
    ) {
        let known = self.known(compiled, shader);
        known.extend(assumptions.filter(|assumptions| !known.contains(assumptions)));
    }

    fn known(&mut self, compiled: &Compiled, shader: &Arc<Shader>) -> &mut Vec<Assumptions> {
        let entry = self.0.entry(key(compiled, shader));
        &mut entry.or_insert_with(|| (Arc::downgrade(shader), Vec::new())).1
    }

    /// Gives each material the narrowest that fits. Only the shaders that `may_grow` picks get new ones.
    pub(super) fn assign(
        &mut self,
        materials: &[&Compiled],
        assignments: &mut [Assignment],
        shaders: usize,
        may_grow: impl Fn(&Arc<Shader>) -> bool,
    ) {
        let mut wanted = BTreeMap::new();
        for (compiled, Assignment { shader, .. }) in materials.iter().zip(&*assignments) {
            let known = self.known(compiled, shader);
            if let Some(kind) =
                Assumptions::KINDS.into_iter().find(|&kind| compiled.assumptions.include(kind))
                && may_grow(shader)
                && !known.iter().any(|&assumptions| {
                    assumptions.include(kind) && compiled.assumptions.include(assumptions)
                })
            {
                let (count, assumptions) =
                    wanted.entry((key(compiled, shader), kind)).or_insert((0, Assumptions::ALL));
                (*count, *assumptions) = (*count + 1, *assumptions & compiled.assumptions);
            }
        }
        let specialized: usize = self.0.values().map(|entry| entry.1.len()).sum();
        let interpreter = Shader::interpreter().key();
        // The interpreter gains most, so it has room in each of its states.
        let shaders = shaders + self.0.keys().filter(|key| key.0 == interpreter).count();
        let room = (PIPELINES_PER_SHADER * shaders).saturating_sub(self.0.len() + specialized);
        let mut wanted = Vec::from_iter(wanted);
        wanted.sort_by_key(|(_, (count, _))| Reverse(*count));
        for ((key, _), (_, assumptions)) in wanted.into_iter().take(room) {
            self.0.entry(key).and_modify(|entry| entry.1.push(assumptions));
        }
        for (compiled, assignment) in materials.iter().zip(assignments) {
            let known = self
                .0
                .get(&key(compiled, &assignment.shader))
                .into_iter()
                .flat_map(|entry| &entry.1);
            assignment.assumptions = known
                .copied()
                .filter(|&assumptions| compiled.assumptions.include(assumptions))
                .max_by_key(|assumptions| {
                    (assumptions.include(Assumptions::KINDS[0]), assumptions.0.count_ones())
                });
        }
    }

    pub(super) fn forget_unused(&mut self) {
        self.0.retain(|_, entry| entry.0.strong_count() > 0);
    }
}
