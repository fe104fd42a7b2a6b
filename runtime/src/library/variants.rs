//! Compiles variants as they are needed, and frees them with their families.

use std::sync::Arc;

use matgraph_codegen::{Compiled, FRAME, Preshader, Program, compile_variant};
use matgraph_graph::{Graph, Value};

use super::Library;
use crate::Error;
use crate::family::{Family, FamilyKey, Variant, VariantKey};

fn address(graph: &Arc<Graph>) -> usize {
    Arc::as_ptr(graph).addr()
}

impl Library {
    /// Counts a user of the variant that these values of the parameters pick.
    pub(super) fn acquire_variant(
        &mut self,
        graph: &Arc<Graph>,
        values: &[&Value],
    ) -> Result<VariantKey, Error> {
        let family = self.family_of_graph.get(&address(graph));
        let mut known = family.iter().flat_map(|&&family| &self.families[family].variants).copied();
        let key = match known.find(|&key| self.variants[key].is_picked_by(values)) {
            Some(known) => known,
            None => self.compile(graph, values)?,
        };
        self.variants[key].users += 1;
        Ok(key)
    }

    fn compile(&mut self, graph: &Arc<Graph>, values: &[&Value]) -> Result<VariantKey, Error> {
        let (compiled, planned) = match self.cached(graph, values) {
            Some(cached) => cached,
            None => (compile_variant(graph, values, &self.options.shader)?, None),
        };
        let globals = self.globals.values_for(graph)?;
        let family = *self
            .family_of_graph
            .entry(address(graph))
            .or_insert_with(|| self.families.insert(Family::new(graph.clone(), globals)));
        let picking = (0..values.len()).filter(|&index| compiled.picks_variant(index));
        let picked_by: Vec<_> = picking.map(|index| (index, values[index].clone())).collect();
        picked_by.iter().for_each(|entry| self.families[family].picks_variant[entry.0] = true);
        let (program, preshader) = (compiled.program().clone(), compiled.preshader().clone());
        let key = self.insert_variant(family, compiled.into(), picked_by, &program, &preshader);
        self.variants[key].planned = planned;
        self.unplaced.variants.push(key);
        Ok(key)
    }

    /// Replaces a variant, in its family, by one with the rows of another program.
    pub(super) fn succeed(
        &mut self,
        old: VariantKey,
        program: &Arc<Program>,
        preshader: &Arc<Preshader>,
    ) -> VariantKey {
        let Variant { family, ref compiled, ref picked_by, .. } = self.variants[old];
        let key =
            self.insert_variant(family, compiled.clone(), picked_by.clone(), program, preshader);
        self.families[family].variants.retain(|&other| other != old);
        (self.variants[old].successor, self.variants[key].users) = (Some(key), 1);
        key
    }

    fn insert_variant(
        &mut self,
        family: FamilyKey,
        compiled: Arc<Compiled>,
        picked_by: Vec<(usize, Value)>,
        rows: &Arc<Program>,
        preshader: &Arc<Preshader>,
    ) -> VariantKey {
        let program = self.programs.acquire(compiled.program().clone(), |_, _| ());
        let frame_start = self.table.allocate(rows.chunks()[usize::from(FRAME)]);
        let key = self.variants.insert(Variant::new(
            family,
            (compiled, program),
            picked_by,
            (rows.clone(), preshader.clone()),
            frame_start,
        ));
        self.families[family].variants.push(key);
        self.follow_globals(key);
        key
    }

    pub(super) fn release_variant(&mut self, key: VariantKey) {
        self.variants[key].users -= 1;
        if self.variants[key].users > 0 {
            return;
        }
        let variant = self.variants.remove(key).expect("it had a user");
        self.table.release(variant.frame_start, variant.rows.chunks()[usize::from(FRAME)]);
        self.programs.release(variant.program);
        self.globals.readers.swap_remove(&key);
        variant.replayed.into_iter().for_each(|pipeline| self.pipelines.release(pipeline));
        if let Some(placed) = variant.placed {
            self.pipelines.shaders.release(placed.shader);
            self.codes
                .release(placed.code)
                .into_iter()
                .for_each(|(_, code)| self.table.release(code.start, code.chunks));
        }
        let family = &mut self.families[variant.family];
        family.variants.retain(|&other| other != key);
        if family.variants.is_empty() {
            self.family_of_graph.remove(&address(&family.graph));
            self.families.remove(variant.family);
        }
        variant.successor.into_iter().for_each(|successor| self.release_variant(successor));
    }
}
