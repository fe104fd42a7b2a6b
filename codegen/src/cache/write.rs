//! Makes the cache of a pack.

use std::collections::BTreeSet;
use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};
use matgraph_graph::packed::store;
use matgraph_graph::packed::stored::Value;
use matgraph_graph::{Diagnostics, Material, Pack, Preset, RenderState};
use rustc_hash::FxHashMap;

use super::stored;
use crate::{
    Assignment, Assumptions, Bytecode, Compiled, Grant, Need, PassSource, Planner, Preshader,
    Program, Promoter, Shader, ShaderOptions, compile_for, parallel,
};

/// What a cache is made for.
#[allow(missing_docs)]
pub struct CacheInputs<'p> {
    pub options: &'p ShaderOptions,
    pub budget: Option<usize>,
    pub pipeline_budget: Option<usize>,
    pub passes: &'p [PassSource],
    /// Materials of the pack, with the switches of each variant that is wanted.
    pub variants: &'p [Material],
}

/// How many programs, shaders and distinct pass variants a cache has.
pub type CacheCounts = [usize; 3];

struct Variant {
    /// The index of the graph in the pack.
    graph: u32,
    /// The parameters that pick this variant, by index, with their values.
    picked_by: Vec<(usize, Value)>,
    compiled: Compiled,
    /// The materials that have the variant.
    users: Vec<User>,
}

struct User {
    state: RenderState,
    assumptions: Assumptions,
}

/// A pipeline whose WGSL the cache holds.
#[derive(PartialEq, Eq, Hash)]
struct Drawn {
    grant: Grant,
    is_opaque: bool,
}

impl Drawn {
    fn general(shader: Arc<Shader>, is_opaque: bool) -> Drawn {
        Drawn { grant: Grant { shader, assumptions: Assumptions::default() }, is_opaque }
    }
}

#[derive(Default)]
struct Writer {
    cache: stored::Cache,
    programs: IndexSet<(Arc<Program>, [u32; crate::SEGMENTS + 1], u32)>,
    preshaders: IndexSet<Vec<u8>>,
    supersets: IndexSet<usize>,
    shaders: IndexSet<Arc<Shader>>,
    paragraphs: IndexSet<String>,
}

fn bytes(value: &impl serde::Serialize) -> Vec<u8> {
    postcard::to_stdvec(value).expect("every list has a length")
}

impl CacheInputs<'_> {
    /// Makes the cache for `pack`. The cache of `previous` is reused if it was made from the same
    /// inputs.
    pub fn write(
        &self,
        pack: &Pack,
        previous: Option<&Pack>,
    ) -> Result<(Vec<u8>, CacheCounts), Diagnostics> {
        let heading = stored::heading(self.options);
        let inputs = self.inputs(pack);
        let earlier = previous.and_then(|previous| {
            postcard::from_bytes::<stored::Cache>(previous.cache().strip_prefix(&heading)?).ok()
        });
        let cache = match earlier.filter(|earlier| earlier.inputs == inputs) {
            Some(earlier) => earlier,
            None => stored::Cache {
                inputs,
                budget: self.budget,
                textures: self.options.textures,
                ..self.compile(pack)?
            },
        };
        let programs: IndexSet<u32> =
            cache.variants.iter().map(|variant| variant.program).collect();
        Ok((
            [&heading[..], &bytes(&cache)].concat(),
            [
                programs.len(),
                cache.shaders.iter().filter(|shader| !shader.0.is_empty()).count(),
                cache.texts.len(),
            ],
        ))
    }

    fn inputs(&self, pack: &Pack) -> [u8; 32] {
        let mut hasher = blake3::Hasher::new();
        hasher.update(pack.contents_hash().as_bytes()).update(
            format!("{:?} {:?} {:?}", self.options, self.budget, self.pipeline_budget).as_bytes(),
        );
        for pass in self.passes.iter() {
            pass.hash_into(&mut hasher);
        }
        for variant in self.variants {
            let overrides: Vec<_> = variant
                .overrides()
                .into_iter()
                .map(|(id, value)| (id.index(), store(value)))
                .collect();
            hasher.update(&bytes(&(variant.name(), overrides)));
        }
        hasher.finalize().into()
    }

    fn compile(&self, pack: &Pack) -> Result<stored::Cache, Diagnostics> {
        let (variants, handwritten) = self.distinct_variants(pack)?;
        let compiled: Vec<&Compiled> = variants.iter().map(|variant| &variant.compiled).collect();
        let assignments = Planner::new(self.options, self.budget).assign(&compiled);
        let mut writer = Writer::default();
        let mut drawn = self.promote(&variants, &assignments, &mut writer);
        for (variant, assignment) in variants.into_iter().zip(&assignments) {
            writer.variant(variant, assignment);
        }
        let codes: IndexSet<&Arc<Program>> = assignments.iter().map(Assignment::code).collect();
        let interpretable = codes
            .into_iter()
            .filter_map(|code| Some((code, Bytecode::new(code, self.options).ok()?)));
        for (code, bytecode) in interpretable {
            let program = writer.program(code);
            writer.cache.bytecode.push((program, bytecode.chunks().to_vec()));
        }
        drawn.extend(handwritten.into_iter().map(|shader| Drawn::general(shader.into(), false)));
        self.add_pass_variants(&mut writer, drawn)?;
        Ok(stored::Cache { paragraphs: writer.paragraphs.into_iter().collect(), ..writer.cache })
    }

    /// Plans the specialised pipelines, and returns them together with the general ones.
    fn promote(
        &self,
        variants: &[Variant],
        assignments: &[Assignment],
        writer: &mut Writer,
    ) -> IndexSet<Drawn> {
        let users = || {
            variants.iter().zip(assignments).flat_map(|(variant, assignment)| {
                variant.users.iter().map(move |user| (user, assignment))
            })
        };
        let need = |(user, assignment): (&User, _)| {
            Need::new(assignment, user.state, user.assumptions, self.budget.is_none())
        };
        let mut promoter = Promoter::new(self.pipeline_budget);
        let wishes = promoter.join(&users().map(need).collect::<Vec<_>>());
        let mut weights = FxHashMap::default();
        for &wish in &wishes {
            *weights.entry(wish).or_default() += 1.0;
        }
        let distinct: BTreeSet<_> = weights.keys().copied().collect();
        promoter.fit_budget(|| weights);
        writer.cache.precedents =
            distinct.into_iter().map(|wish| promoter.precedent(wish)).collect();

        let mut drawn = IndexSet::new();
        for ((user, assignment), wish) in users().zip(wishes) {
            let is_opaque = user.state.preset() == Preset::Opaque;
            drawn.insert(Drawn::general(assignment.shader().clone(), is_opaque));
            drawn.insert(Drawn { grant: promoter.granted(wish).clone(), is_opaque });
        }
        drawn
    }

    /// Returns the distinct variants that the cache will hold, and the shaders of the variants with
    /// hand-written code, which it will not.
    fn distinct_variants(&self, pack: &Pack) -> Result<(Vec<Variant>, Vec<Shader>), Diagnostics> {
        let compiled = parallel::map(self.variants, |material| compile_for(material, self.options));
        let (mut distinct, mut handwritten) = (IndexMap::new(), Vec::new());
        for (material, compiled) in self.variants.iter().zip(compiled) {
            let compiled = compiled?;
            if !compiled.program.functions.is_empty() {
                handwritten.push(Shader::from(compiled.program));
                continue;
            }
            let graph = pack.index_of(material.graph()).expect("the material is from the pack");
            let values = material.values().into_iter().enumerate();
            let picked_by: Vec<_> = values
                .filter(|entry| compiled.picks_variant(entry.0))
                .map(|(index, value)| (index, store(value)))
                .collect();
            let user = User { state: material.state(), assumptions: compiled.assumptions };
            let variant = distinct.entry((graph, bytes(&picked_by))).or_insert(Variant {
                graph,
                picked_by,
                compiled,
                users: Vec::new(),
            });
            variant.users.push(user);
        }
        Ok((distinct.into_values().collect(), handwritten))
    }

    fn add_pass_variants(
        &self,
        writer: &mut Writer,
        drawn: IndexSet<Drawn>,
    ) -> Result<(), Diagnostics> {
        let all: Vec<_> = drawn
            .iter()
            .flat_map(|entry| self.passes.iter().map(move |pass| (entry, pass)))
            .filter(|(drawn, pass)| {
                !drawn.grant.shader.is_interpreter() || pass.can_be_interpreted()
            })
            .collect();
        let cuts = parallel::map(&all, |&(Drawn { grant, is_opaque }, pass)| {
            let (cut, _) = Arc::new(grant.shader.for_pass(pass, *is_opaque))
                .specialized(pass, grant.assumptions);
            (stored::text_key(&cut, pass, self.options), (cut, pass))
        });
        let cuts: IndexMap<_, _> = cuts.into_iter().collect();
        let (texts, indices) = crate::variants::distinct_texts(
            &cuts.values().map(|(shader, pass)| (&**shader, *pass)).collect::<Vec<_>>(),
            self.options,
        )?;
        writer.cache.texts = texts
            .iter()
            .map(|text| {
                text.split_inclusive("\n\n").map(|paragraph| writer.paragraph(paragraph)).collect()
            })
            .collect();
        writer.cache.pass_variants =
            cuts.into_keys().zip(indices).map(|(key, index)| (key, index as u32)).collect();
        Ok(())
    }
}

impl Writer {
    fn paragraph(&mut self, text: &str) -> u32 {
        self.paragraphs
            .get_index_of(text)
            .unwrap_or_else(|| self.paragraphs.insert_full(text.to_owned()).0) as u32
    }

    fn program(&mut self, program: &Arc<Program>) -> u32 {
        let (index, is_new) =
            self.programs.insert_full((program.clone(), program.chunks(), program.sampler_slots()));
        self.cache.programs.extend(is_new.then(|| stored::Program {
            insts: program.insts.clone(),
            outputs: program.outputs.clone(),
            chunks: program.chunks(),
            sampler_slots: program.sampler_slots(),
            is_bounded: program.is_bounded,
        }));
        index as u32
    }

    fn preshader(&mut self, preshader: &Preshader) -> u32 {
        let literals: Vec<_> = preshader.literals.iter().map(store).collect();
        let (index, is_new) = self.preshaders.insert_full(bytes(&(preshader, &literals)));
        self.cache.preshaders.extend(is_new.then(|| (preshader.clone(), literals)));
        index as u32
    }

    fn variant(
        &mut self,
        Variant { graph, picked_by, compiled, .. }: Variant,
        assignment: &Assignment,
    ) {
        let (shader, is_new) = self.shaders.insert_full(assignment.shader.clone());
        if is_new {
            let cases = assignment.shader.cases.iter().map(|case| self.program(case)).collect();
            self.cache.shaders.push((cases, assignment.shader.requirements()));
        }
        let superset = assignment.superset.as_ref().map(|membership| {
            let superset = &membership.superset;
            let (index, is_new) = self.supersets.insert_full(Arc::as_ptr(superset).addr());
            let program = self.program(&superset.program);
            self.cache.supersets.extend(is_new.then(|| stored::Superset {
                structure: superset.structure.clone(),
                program,
                leaves: superset.leaves.clone(),
            }));
            [index as u32, self.preshader(&membership.preshader), self.program(&membership.code)]
        });
        let variant = stored::Variant {
            program: self.program(&compiled.program),
            preshader: self.preshader(&compiled.preshader),
            is_read: compiled
                .is_read
                .chunks(8)
                .map(|bits| bits.iter().rev().fold(0, |byte, &bit| byte << 1 | u8::from(bit)))
                .collect(),
            assumptions: compiled.assumptions,
            shader: shader as u32,
            case: assignment.case,
            reason: self.paragraph(&assignment.reason.to_string()),
            graph,
            picked_by,
            superset,
        };
        self.cache.variants.push(variant);
    }
}
