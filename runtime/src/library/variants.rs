//! Compiles variants as they are needed, and frees them with their families.

use std::sync::{Arc, OnceLock};

use matgraph_codegen::{Assignment, Compiled, FRAME, Preshader, Program, compile_variant};
use matgraph_graph::{Graph, Value};

use super::Library;
use crate::Error;
use crate::family::{Family, FamilyKey, Variant, VariantKey};
use crate::handles::InstanceKey;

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
        let (compiled, packed_plan) = match self.cached(graph, values) {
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
        for entry in picked_by.iter() {
            self.families[family].picks_variant[entry.0] = true;
        }
        Ok(self.insert_unplanned(family, compiled.into(), picked_by, packed_plan))
    }

    /// A variant like that of `instance`, as it was before any plan.
    pub(super) fn unplanned_copy(
        &mut self,
        original: VariantKey,
        instance: InstanceKey,
    ) -> VariantKey {
        let Variant { family, ref compiled, ref picked_by, .. } = self.variants[original];
        let graph = &self.families[family].graph;
        let cached = self.cached(graph, &self.instances.values(instance, graph));
        let packed_plan = cached.and_then(|(_, packed_plan)| packed_plan);
        self.insert_unplanned(family, compiled.clone(), picked_by.clone(), packed_plan)
    }

    fn insert_unplanned(
        &mut self,
        family: FamilyKey,
        compiled: Arc<Compiled>,
        picked_by: Vec<(usize, Value)>,
        packed_plan: Option<Assignment>,
    ) -> VariantKey {
        let layout = (compiled.program().clone(), compiled.preshader().clone());
        let page = self.table.space.page_for(layout.0.chunks()[usize::from(FRAME)]);
        let key = self.insert_variant(family, compiled, picked_by, layout, page);
        self.variants[key].packed_plan = packed_plan;
        self.unplanned.variants.push(key);
        key
    }

    /// An unplanned variant like another, with the rows that an assignment asks for.
    pub(super) fn copy_variant(
        &mut self,
        original: VariantKey,
        assignment: &Assignment,
        page: usize,
    ) -> VariantKey {
        let Variant { family, ref compiled, ref picked_by, .. } = self.variants[original];
        let (program, preshader) =
            assignment.superset().unwrap_or((compiled.program(), compiled.preshader()));
        let layout = (program.clone(), preshader.clone());
        self.insert_variant(family, compiled.clone(), picked_by.clone(), layout, page)
    }

    fn insert_variant(
        &mut self,
        family: FamilyKey,
        compiled: Arc<Compiled>,
        picked_by: Vec<(usize, Value)>,
        (layout, preshader): (Arc<Program>, Arc<Preshader>),
        page: usize,
    ) -> VariantKey {
        let variant = Variant {
            family,
            program: self.programs.acquire(compiled.program().clone(), |_, _| ()),
            frame_start: self.table.allocate(page, layout.chunks()[usize::from(FRAME)]),
            users: 0,
            picked_by,
            assigned: None,
            packed_plan: None,
            successor: None,
            replayed: Vec::new(),
            whole: preshader.whole(),
            frame: preshader.frame(),
            update_slices: vec![OnceLock::new(); compiled.parameters().count()],
            fits_gbuffer: OnceLock::new(),
            compiled,
            layout,
            preshader,
        };
        let key = self.variants.insert(variant);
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
        self.table.space.release(variant.frame_start, variant.frame_chunks());
        if let Some((program, ())) = self.programs.release(variant.program) {
            self.pipeline_log.forget_if_replaced(&program);
        }
        self.globals.readers.swap_remove(&key);
        for pipeline in variant.replayed {
            self.pipelines.release(pipeline);
        }
        if let Some(assigned) = variant.assigned {
            self.pipelines.shaders.release(assigned.shader);
            self.release_code(assigned.code, self.table.space.page_of(variant.frame_start));
        }
        let family = &mut self.families[variant.family];
        family.variants.retain(|&other| other != key);
        if family.variants.is_empty() {
            self.family_of_graph.remove(&address(&family.graph));
            self.families.remove(variant.family);
        }
        if let Some(successor) = variant.successor {
            self.release_variant(successor);
        }
    }
}
