//! Graphs, and those of their variants that are in use.

use std::sync::{Arc, OnceLock};

use matgraph_codegen::{Compiled, Plan};
use matgraph_graph::{Graph, Value};

use crate::pipelines::ProgramKey;

slotmap::new_key_type! {
    pub(crate) struct FamilyKey;
    pub(crate) struct VariantKey;
}

/// It lives as long as any of its variants.
pub(crate) struct Family {
    pub(crate) graph: Arc<Graph>,
    pub(crate) variants: Vec<VariantKey>,
    /// By parameter: whether it picks code in any variant.
    pub(crate) picks_variant: Vec<bool>,
    /// What the host has set its globals to, by parameter.
    pub(crate) globals: Vec<(usize, Value)>,
}

pub(crate) struct Variant {
    pub(crate) family: FamilyKey,
    pub(crate) compiled: Compiled,
    /// Equal programs have one key.
    pub(crate) program: ProgramKey,
    /// Where the values that depend on globals start in the table.
    pub(crate) frame_start: u32,
    pub(crate) users: u32,
    /// The values that picked this variant, by parameter.
    pub(crate) picked_by: Vec<(usize, Value)>,
    pub(crate) whole: Plan,
    pub(crate) frame: Plan,
    /// By parameter. Each is made when the parameter is first overridden.
    plans: Vec<OnceLock<Box<Plan>>>,
    fits_gbuffer: OnceLock<bool>,
}

impl Family {
    pub(crate) fn new(graph: Arc<Graph>, globals: Vec<(usize, Value)>) -> Family {
        Family {
            picks_variant: vec![false; graph.parameters().len()],
            variants: Vec::new(),
            graph,
            globals,
        }
    }
}

impl Variant {
    /// `values` are those that it was compiled with.
    pub(crate) fn new(
        family: FamilyKey,
        compiled: Compiled,
        values: &[&Value],
        program: ProgramKey,
        frame_start: u32,
    ) -> Variant {
        let picking = (0..values.len()).filter(|&index| compiled.picks_variant(index));
        Variant {
            family,
            program,
            frame_start,
            users: 0,
            picked_by: picking.map(|index| (index, values[index].clone())).collect(),
            whole: compiled.preshader().whole(),
            frame: compiled.preshader().frame(),
            plans: vec![Default::default(); values.len()],
            fits_gbuffer: OnceLock::new(),
            compiled,
        }
    }

    pub(crate) fn is_picked_by(&self, values: &[&Value]) -> bool {
        self.picked_by.iter().all(|(index, value)| values[*index] == value)
    }

    /// What a new value of one parameter needs.
    pub(crate) fn plan(&self, parameter: usize) -> &Plan {
        self.plans[parameter]
            .get_or_init(|| self.compiled.preshader().depending_on(parameter).into())
    }

    /// With the graph's defaults.
    pub(crate) fn fits_gbuffer(&self) -> bool {
        *self.fits_gbuffer.get_or_init(|| {
            let defaults =
                self.compiled.parameters().map(|descriptor| &descriptor.parameter.default);
            self.compiled.fits_gbuffer(&defaults.collect::<Vec<_>>())
        })
    }
}
