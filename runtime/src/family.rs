//! Graphs, and those of their variants that are in use.

use std::sync::{Arc, OnceLock};

use matgraph_codegen::{Assignment, Compiled, FRAME, Preshader, Program, UpdateSlice};
use matgraph_graph::{Graph, Value};

use crate::pipelines::{PipelineKey, ShaderKey};
use crate::table::Row;

slotmap::new_key_type! {
    pub(crate) struct FamilyKey;
    pub(crate) struct VariantKey;
    pub(crate) struct ProgramId;
    pub(crate) struct BytecodeKey;
}

/// It lives as long as any of its variants.
pub(crate) struct Family {
    pub(crate) graph: Arc<Graph>,
    pub(crate) variants: Vec<VariantKey>,
    /// By parameter: whether it picks code in any variant.
    pub(crate) picks_variant: Vec<bool>,
    /// What the host has set its globals to, by parameter.
    pub(crate) globals: Vec<(usize, Value)>,
    /// By parameter, if a template was reloaded as this graph, so that earlier handles still fit.
    pub(crate) name_hashes: Vec<u64>,
}

pub(crate) struct Variant {
    pub(crate) family: FamilyKey,
    pub(crate) compiled: Arc<Compiled>,
    /// Equal programs have one key.
    pub(crate) program: ProgramId,
    /// The program that lays out its layout: its own, or a superset.
    pub(crate) layout: Arc<Program>,
    /// What fills those.
    pub(crate) preshader: Arc<Preshader>,
    /// Where the values that depend on globals start in the table.
    pub(crate) frame_start: u32,
    pub(crate) users: u32,
    /// The values that picked this variant, by parameter.
    pub(crate) picked_by: Vec<(usize, Value)>,
    pub(crate) assigned: Option<Assigned>,
    /// What a pack has planned for it, until it is assigned.
    pub(crate) packed_plan: Option<Assignment>,
    /// What was assigned instead of it. It counts as a user of that.
    pub(crate) successor: Option<VariantKey>,
    /// The pipelines that a replayed list asked for.
    pub(crate) replayed: Vec<PipelineKey>,
    pub(crate) whole: UpdateSlice,
    pub(crate) frame: UpdateSlice,
    /// By parameter. Each is made when the parameter is first overridden.
    pub(crate) update_slices: Vec<OnceLock<Box<UpdateSlice>>>,
    pub(crate) fits_gbuffer: OnceLock<bool>,
}

/// What draws a variant.
pub(crate) struct Assigned {
    pub(crate) assignment: Assignment,
    pub(crate) shader: ShaderKey,
    pub(crate) code: BytecodeKey,
}

impl Family {
    pub(crate) fn new(graph: Arc<Graph>, globals: Vec<(usize, Value)>) -> Family {
        Family {
            picks_variant: vec![false; graph.parameters().len()],
            variants: Vec::new(),
            name_hashes: Vec::new(),
            graph,
            globals,
        }
    }
}

impl Variant {
    pub(crate) fn frame_chunks(&self) -> u32 {
        self.layout.chunks()[usize::from(FRAME)]
    }

    /// A row that has its frame values, and no segment yet.
    pub(crate) fn frame_row(&self) -> Row {
        let mut row = Row::default();
        row[usize::from(FRAME)] = self.frame_start;
        row
    }

    pub(crate) fn is_picked_by(&self, values: &[&Value]) -> bool {
        self.picked_by
            .iter()
            .all(|(index, value)| self.compiled.picks_alike(*index, values[*index], value))
    }

    /// What a new value of one parameter needs.
    pub(crate) fn update_slice(&self, parameter: usize) -> &UpdateSlice {
        self.update_slices[parameter].get_or_init(|| self.preshader.depending_on(parameter).into())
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
