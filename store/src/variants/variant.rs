//! A graph in a store, and one of its variants.

use std::sync::{Arc, OnceLock};

use matgraph_codegen::{Assignment, Compiled, FRAME, Preshader, Program, UpdateSlice};
use matgraph_graph::{Graph, Value};

use super::bytecode::BytecodeKey;
use super::{FamilyKey, ProgramId, VariantKey};
use crate::table::Row;

/// A graph, which lives as long as any of its variants.
pub(crate) struct Family {
    pub(crate) graph: Arc<Graph>,
    pub(crate) variants: Vec<VariantKey>,
    /// For each parameter, whether it picks code in any variant.
    pub(crate) picks_variant: Vec<bool>,
    /// The present values of the graph's globals.
    pub(crate) globals: Vec<ParameterValue>,
    /// The hash of each parameter's name, if a template was reloaded as this graph. Earlier handles
    /// find their parameters by it.
    pub(crate) name_hashes: Vec<u64>,
}

#[derive(Clone)]
pub(crate) struct ParameterValue {
    pub(crate) parameter: usize,
    pub(crate) value: Value,
}

pub(crate) struct Variant {
    pub(crate) family: FamilyKey,
    pub(crate) compiled: Arc<Compiled>,
    /// The id of the variant's program. Equal programs have the same id.
    pub(super) program: ProgramId,
    /// The program that lays out the slots: the variant's own, or a superset.
    pub(crate) layout: Arc<Program>,
    /// The preshader that fills the slots of that layout.
    pub(crate) preshader: Arc<Preshader>,
    /// Where the values that depend on globals start in the table.
    pub(super) frame_start: u32,
    pub(super) users: u32,
    /// The values that picked this variant.
    pub(super) picked_by: Vec<ParameterValue>,
    pub(crate) stage: Stage,
    /// Whether the host has drawn any class of the variant.
    pub(crate) is_drawn: bool,
    /// Writes every slot of an instance.
    pub(crate) whole: UpdateSlice,
    /// Writes the frame values.
    pub(super) frame: UpdateSlice,
    /// The update slice of each parameter, which is made when the parameter is first overridden.
    pub(super) update_slices: Vec<OnceLock<Box<UpdateSlice>>>,
    pub(super) fits_gbuffer: OnceLock<bool>,
}

/// How far a variant is on its way to a shader.
pub(crate) enum Stage {
    /// Waiting for the next plan, perhaps with what a pack has planned for it.
    Unplanned(Option<Assignment>),
    /// The plan asked for another layout or page, so the variant's instances move to this
    /// successor. The variant counts as a user of its successor.
    Replaced(VariantKey),
    Assigned(Assigned),
}

/// What draws a variant.
pub(crate) struct Assigned {
    pub(crate) assignment: Assignment,
    pub(crate) bytecode: BytecodeKey,
}

impl Family {
    pub(super) fn new(graph: Arc<Graph>, globals: Vec<ParameterValue>) -> Family {
        Family {
            picks_variant: vec![false; graph.parameters().len()],
            variants: Vec::new(),
            name_hashes: Vec::new(),
            graph,
            globals,
        }
    }

    /// The present value of a parameter, if it is a global.
    pub(crate) fn global(&self, parameter: usize) -> Option<&Value> {
        self.globals.iter().find(|global| global.parameter == parameter).map(|global| &global.value)
    }
}

impl Variant {
    pub(crate) fn assigned(&self) -> Option<&Assigned> {
        match &self.stage {
            Stage::Assigned(assigned) => Some(assigned),
            Stage::Unplanned(_) | Stage::Replaced(_) => None,
        }
    }

    pub(crate) fn successor(&self) -> Option<VariantKey> {
        match self.stage {
            Stage::Replaced(successor) => Some(successor),
            Stage::Unplanned(_) | Stage::Assigned(_) => None,
        }
    }

    pub(super) fn frame_chunks(&self) -> u32 {
        self.layout.chunks()[usize::from(FRAME)]
    }

    /// A row that has the frame values, and no segment yet.
    pub(crate) fn frame_row(&self) -> Row {
        let mut row = Row::default();
        row[usize::from(FRAME)] = self.frame_start;
        row
    }

    pub(super) fn is_picked_by(&self, values: &[&Value]) -> bool {
        self.picked_by.iter().all(|ParameterValue { parameter, value }| {
            self.compiled.picks_alike(*parameter, values[*parameter], value)
        })
    }

    /// The part of the preshader that must run for a new value of one parameter.
    #[inline]
    pub(crate) fn update_slice(&self, parameter: usize) -> &UpdateSlice {
        self.update_slices[parameter].get_or_init(|| self.preshader.depending_on(parameter).into())
    }

    /// Whether a G-buffer holds the variant with the graph's defaults.
    pub(crate) fn fits_gbuffer(&self) -> bool {
        *self.fits_gbuffer.get_or_init(|| {
            let defaults =
                self.compiled.parameters().map(|descriptor| &descriptor.parameter.default);
            self.compiled.fits_gbuffer(&defaults.collect::<Vec<_>>())
        })
    }
}
