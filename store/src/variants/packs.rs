//! Takes compiled work from the caches of packs.

use std::sync::Arc;

use matgraph_codegen::{
    Assignment, Bytecode, Cache, Compiled, PassSource, Program, Shader, ShaderOptions,
};
use matgraph_graph::{Diagnostics, Graph, Pack, Value};

use crate::StoreOptions;

/// The caches of the packs in use. A clone is cheap, and can go to a worker.
#[derive(Clone, Default)]
pub struct PackCaches(Vec<Arc<Cache>>);

impl PackCaches {
    /// Adds a pack's cache. Returns `None` unless the cache is for this compiler and this host.
    pub(crate) fn add(&mut self, pack: &Pack, options: &ShaderOptions) -> Option<Arc<Cache>> {
        self.0.push(Cache::open(pack, options)?.into());
        self.0.last().cloned()
    }

    /// Drops the caches of packs that the host no longer has.
    pub(crate) fn forget_unused(&mut self) {
        self.0.retain(|cache| cache.is_wanted());
    }

    /// A variant, with the pack's plan for it if that fits these options.
    pub(super) fn variant(
        &self,
        graph: &Arc<Graph>,
        values: &[&Value],
        options: &StoreOptions,
    ) -> Option<(Compiled, Option<Assignment>)> {
        self.0.iter().find_map(|cache| {
            let (compiled, assignment) = cache.variant(graph, values)?;
            let fits = options.has_supersets
                && cache.is_planned_for(&options.shader, options.shader_budget);
            Some((compiled, fits.then_some(assignment)))
        })
    }

    pub(super) fn bytecode(&self, program: &Arc<Program>) -> Option<&Bytecode> {
        self.0.iter().find_map(|cache| cache.bytecode(program))
    }

    /// What [`Shader::wgsl`] gives, from a cache where one has it.
    pub fn wgsl(
        &self,
        shader: &Shader,
        pass: &PassSource,
        options: &ShaderOptions,
    ) -> Result<String, Diagnostics> {
        let cached = self.0.iter().find_map(|cache| cache.wgsl(shader, pass, options));
        cached.map_or_else(|| shader.wgsl(Some(pass), options), Ok)
    }
}
