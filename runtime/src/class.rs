//! Instances that differ only in numbers, and have the same lobes, are of one class, and draw alike in every pass.
//!
//! A class is the user of its variant, images, groups and pipelines. It outlives its last instance
//! by the grace period, and they go with it.

use matgraph_graph::RenderState;

use crate::Batch;
use crate::bindings::{Arrangement, GroupKey, Pair};
use crate::family::VariantKey;
use crate::pipelines::{PipelineKey, Pipelines};

slotmap::new_key_type! {
    pub(crate) struct ClassKey;
}

/// What the instances of a class have in common.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct DrawKey {
    pub(crate) variant: VariantKey,
    /// By the program's sampler slot.
    pub(crate) images: Vec<Pair>,
    pub(crate) state: RenderState,
    pub(crate) assumptions: matgraph_codegen::Assumptions,
}

pub(crate) struct Class {
    pub(crate) arrangement: Arrangement,
    /// By pass.
    pub(crate) drawings: Vec<Drawing>,
    /// For shaders that read no images, and for those that do.
    pub(crate) groups: [Option<GroupKey>; 2],
    /// The last frame in which an instance left it.
    pub(crate) left_in: u64,
}

/// How something is drawn in one pass. It is a user of these pipelines.
#[derive(Default)]
pub(crate) struct Drawing {
    pub(crate) own: Option<(PipelineKey, GroupKey)>,
    /// Quicker than its own, while the class has its variant's assumptions.
    pub(crate) specialized: Option<PipelineKey>,
    /// What drew it before the pass was reloaded.
    pub(crate) earlier: Option<(PipelineKey, GroupKey)>,
    /// The last answer, with the count of arrivals for which it holds.
    pub(crate) known: Option<(u64, Option<Batch>)>,
}

impl Class {
    pub(crate) fn new(arrangement: Arrangement) -> Class {
        Class { arrangement, drawings: Vec::new(), groups: [None; 2], left_in: 0 }
    }
}

impl Drawing {
    /// Keeps the last pipeline that was ready, until there is one for new code.
    pub(crate) fn outdate(&mut self, pipelines: &mut Pipelines) {
        if self.own.is_some_and(|own| matches!(pipelines.get(own.0), Some(Ok(_)))) {
            std::mem::swap(&mut self.own, &mut self.earlier);
        }
        for unused in self.own.take().map(|own| own.0).into_iter().chain(self.specialized.take()) {
            pipelines.release(unused);
        }
    }
}
