//! Takes compiled work from the caches of packs.

use std::sync::Arc;

use matgraph_codegen::{Assignment, Cache, Compiled};
use matgraph_graph::{Graph, Pack, Value};

use super::Library;

impl Library {
    /// Lets the materials that come from this [`Pack`] skip the compiler, and keep its merge plan in
    /// whatever order they are added. It gives `false` if the pack's cache is from another release or
    /// for another host; they draw the same then.
    ///
    /// The cache is trusted as your own code is, so do not give a stranger's pack. The library keeps
    /// it until you drop the pack and [`collect`](Library::collect).
    pub fn use_pack(&mut self, pack: &Pack) -> bool {
        let cache = Cache::open(pack, &self.options.shader);
        cache.map(|cache| self.pipelines.caches.push(cache.into())).is_some()
    }

    /// A variant, with the pack's plan for it if that fits this library.
    pub(super) fn cached(
        &self,
        graph: &Arc<Graph>,
        values: &[&Value],
    ) -> Option<(Compiled, Option<Assignment>)> {
        self.pipelines.caches.iter().find_map(|cache| {
            let fits = self.options.has_supersets
                && cache.is_planned_for(&self.options.shader, self.options.shader_budget);
            cache
                .variant(graph, values)
                .map(|(compiled, assignment)| (compiled, fits.then_some(assignment)))
        })
    }
}
