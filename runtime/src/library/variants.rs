//! Compiles variants as they are needed, and frees them with their families.

use std::sync::Arc;

use matgraph_codegen::{FRAME, compile_variant};
use matgraph_graph::{Graph, Value};

use super::Library;
use crate::Error;
use crate::family::{Family, Variant, VariantKey};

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
        let (compiled, globals) = (
            compile_variant(graph, values, &self.options.shader)?,
            self.globals.values_for(graph)?,
        );
        let family = *self
            .family_of_graph
            .entry(address(graph))
            .or_insert_with(|| self.families.insert(Family::new(graph.clone(), globals)));
        let program =
            self.pipelines.programs.acquire(compiled.program().clone(), |_, _| Vec::new());
        let frame_start = self.table.allocate(compiled.program().chunks()[usize::from(FRAME)]);
        let key =
            self.variants.insert(Variant::new(family, compiled, values, program, frame_start));

        let family = &mut self.families[family];
        family.variants.push(key);
        self.variants[key].picked_by.iter().for_each(|entry| family.picks_variant[entry.0] = true);
        self.follow_globals(key);
        Ok(key)
    }

    pub(super) fn release_variant(&mut self, key: VariantKey) {
        self.variants[key].users -= 1;
        if self.variants[key].users > 0 {
            return;
        }
        let variant = self.variants.remove(key).expect("it had a user");
        self.table
            .release(variant.frame_start, variant.compiled.program().chunks()[usize::from(FRAME)]);
        self.pipelines.programs.release(variant.program);
        self.globals.readers.swap_remove(&key);
        let family = &mut self.families[variant.family];
        family.variants.retain(|&other| other != key);
        if family.variants.is_empty() {
            self.family_of_graph.remove(&address(&family.graph));
            self.families.remove(variant.family);
        }
    }
}
