//! A graph, and those of its variants that are in use.

use std::sync::{Arc, OnceLock};

use matgraph_codegen::{Compiled, Plan, compile_variant};
use matgraph_graph::{Diagnostics, Graph, Value};

use crate::pipelines::Pipelines;

pub(crate) struct Family {
    pub(crate) graph: Arc<Graph>,
    pub(crate) variants: Vec<Variant>,
    /// By parameter: whether it picks code in any variant.
    pub(crate) picks_variant: Vec<bool>,
}

pub(crate) struct Variant {
    pub(crate) compiled: Compiled,
    /// The program's index, which equal programs share.
    pub(crate) program: u32,
    /// The values that picked this variant, by parameter.
    picked_by: Vec<(usize, Value)>,
    pub(crate) whole: Plan,
    /// By parameter. Each is made when the parameter is first overridden.
    plans: Vec<OnceLock<Box<Plan>>>,
}

impl Family {
    pub(crate) fn new(graph: Arc<Graph>) -> Family {
        Family { picks_variant: vec![false; graph.parameters().len()], variants: Vec::new(), graph }
    }

    /// The index of the variant for these values of the parameters, compiled if it is new.
    pub(crate) fn variant_for(
        &mut self,
        values: &[&Value],
        pipelines: &mut Pipelines,
    ) -> Result<u32, Diagnostics> {
        let fits = |variant: &Variant| {
            variant.picked_by.iter().all(|(index, value)| values[*index] == value)
        };
        if let Some(known) = self.variants.iter().position(fits) {
            return Ok(known as u32);
        }
        let compiled = compile_variant(&self.graph, values)?;
        let picking = (0..values.len()).filter(|&index| compiled.picks_variant(index));
        let picked_by: Vec<_> = picking.map(|index| (index, values[index].clone())).collect();
        picked_by.iter().for_each(|entry| self.picks_variant[entry.0] = true);
        self.variants.push(Variant {
            program: pipelines.intern(compiled.program()),
            picked_by,
            whole: compiled.preshader().whole(),
            plans: vec![Default::default(); values.len()],
            compiled,
        });
        Ok(self.variants.len() as u32 - 1)
    }
}

impl Variant {
    /// What a new value of one parameter needs.
    pub(crate) fn plan(&self, parameter: usize) -> &Plan {
        self.plans[parameter]
            .get_or_init(|| self.compiled.preshader().depending_on(parameter).into())
    }
}
