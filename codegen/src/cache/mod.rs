//! The cache in a pack, which saves a game the compiler's work: programs, preshaders, the merge
//! plan, bytecode and the WGSL of the host's passes.
//!
//! - The pack's graphs are the truth. A cache from another compiler, or for another host, is
//!   ignored, and the graphs are compiled instead.
//! - The cache is trusted as the game's own code is. Nothing checks it against the graphs.
//! - Materials with hand-written code are not in it.

mod stored;
mod write;

use std::sync::Arc;

use matgraph_graph::{Graph, Pack, Value};
use rustc_hash::FxHashMap;

pub use self::write::CacheInputs;
use crate::plan::merge::{Membership, Reason, Superset};
use crate::{
    Assignment, Bytecode, Compiled, PassSource, Precedent, Preshader, Program, Shader,
    ShaderOptions,
};

/// The cache of one pack.
pub struct Cache {
    pack: Pack,
    /// The stored cache, without the lists that the fields below have taken from it. Its variants
    /// are in the order of their graphs.
    stored: stored::Cache,
    programs: Vec<Arc<Program>>,
    preshaders: Vec<Arc<Preshader>>,
    supersets: Vec<Arc<Superset>>,
    shaders: Vec<Arc<Shader>>,
    bytecode: FxHashMap<Arc<Program>, Bytecode>,
    pass_variants: FxHashMap<[u8; 32], u32>,
}

impl Cache {
    /// Opens a pack's cache. Returns `None` if another compiler wrote it, or if it is for a host
    /// with other features or names.
    pub fn open(pack: &Pack, options: &ShaderOptions) -> Option<Cache> {
        use std::mem::take;
        let mut stored: stored::Cache =
            postcard::from_bytes(pack.cache().strip_prefix(&stored::heading(options))?).ok()?;
        stored.variants.sort_by_key(|variant| variant.graph);
        let programs: Vec<Arc<Program>> = take(&mut stored.programs)
            .into_iter()
            .map(|own| {
                Program::new(own.insts, own.outputs, own.chunks, own.sampler_slots, Vec::new())
                    .bounded_if(own.is_bounded)
                    .into()
            })
            .collect();
        let program = |index: u32| programs[index as usize].clone();
        let preshader = |(mut preshader, literals): (Preshader, Vec<_>)| {
            preshader.literals = literals
                .into_iter()
                .map(|literal| pack.value(literal).ok())
                .collect::<Option<_>>()?;
            Some(Arc::new(preshader))
        };
        let superset = |own: stored::Superset| {
            Arc::new(Superset {
                structure: own.structure,
                program: program(own.program),
                leaves: own.leaves,
                members: FxHashMap::default(),
            })
        };
        Some(Cache {
            pack: pack.clone(),
            preshaders: take(&mut stored.preshaders)
                .into_iter()
                .map(preshader)
                .collect::<Option<_>>()?,
            supersets: take(&mut stored.supersets).into_iter().map(superset).collect(),
            shaders: take(&mut stored.shaders)
                .into_iter()
                .map(|(cases, requirements)| {
                    Shader::with_requirements(
                        cases.into_iter().map(program).collect(),
                        requirements,
                    )
                    .into()
                })
                .collect(),
            bytecode: take(&mut stored.bytecode)
                .into_iter()
                .map(|(index, chunks)| (program(index), Bytecode(chunks)))
                .collect(),
            pass_variants: take(&mut stored.pass_variants).into_iter().collect(),
            programs,
            stored,
        })
    }

    /// Whether anything besides this cache still holds the pack.
    pub fn is_wanted(&self) -> bool {
        self.pack.has_clones()
    }

    /// Whether a planner with these options and this budget could have made the cache's plan.
    pub fn is_planned_for(&self, options: &ShaderOptions, budget: Option<usize>) -> bool {
        self.stored.budget == budget
            && (self.stored.textures <= options.textures || options.tier == crate::Tier::Bindless)
    }

    /// The variant that these values pick, and its place in the plan.
    pub fn variant(&self, graph: &Arc<Graph>, values: &[&Value]) -> Option<(Compiled, Assignment)> {
        let index = self.pack.index_of(graph)?;
        let own = &self.stored.variants
            [self.stored.variants.partition_point(|variant| variant.graph < index)..];
        let is_picked = |variant: &&stored::Variant| {
            variant.picked_by.iter().all(|(index, value)| {
                let parameter = &graph.parameters()[*index];
                let value = self.pack.value(value.clone());
                value.is_ok_and(|value| parameter.picks_alike(&value, values[*index]))
            })
        };
        let variant = own.iter().take_while(|variant| variant.graph == index).find(is_picked)?;

        let program = |index: u32| self.programs[index as usize].clone();
        let preshader = |index: u32| self.preshaders[index as usize].clone();
        let mut is_structural = vec![false; values.len()];
        for entry in variant.picked_by.iter() {
            is_structural[entry.0] = true;
        }
        let compiled = Compiled {
            graph: graph.clone(),
            assumptions: variant.assumptions,
            program: program(variant.program),
            preshader: preshader(variant.preshader),
            is_read: (0..values.len())
                .map(|at| variant.is_read[at / 8] >> (at % 8) & 1 != 0)
                .collect(),
            is_structural,
            warnings: Default::default(),
        };
        let superset = variant.superset.map(|[superset, own, code]| {
            let code = program(code);
            Membership::new(self.supersets[superset as usize].clone(), preshader(own), || code)
        });
        let assignment = Assignment {
            shader: self.shaders[variant.shader as usize].clone(),
            case: variant.case,
            program: superset
                .as_ref()
                .map_or(&compiled.program, |membership| &membership.superset.program)
                .clone(),
            reason: Reason::Packed(self.stored.paragraphs[variant.reason as usize].as_str().into()),
            assumptions: variant.assumptions,
            superset,
        };
        Some((compiled, assignment))
    }

    /// The specialised pipelines of the pack's plan.
    pub fn precedents(&self) -> &[Precedent] {
        &self.stored.precedents
    }

    /// The bytecode of a program.
    pub fn bytecode(&self, program: &Arc<Program>) -> Option<&Bytecode> {
        self.bytecode.get(program)
    }

    /// The cached result of [`Shader::wgsl`].
    pub fn wgsl(
        &self,
        shader: &Shader,
        pass: &PassSource,
        options: &ShaderOptions,
    ) -> Option<String> {
        let text = (!self.pass_variants.is_empty())
            .then(|| self.pass_variants.get(&stored::text_key(shader, pass, options)))??;
        Some(
            self.stored.texts[*text as usize]
                .iter()
                .map(|&paragraph| self.stored.paragraphs[paragraph as usize].as_str())
                .collect(),
        )
    }
}
