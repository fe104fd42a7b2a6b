//! Instances that differ only in numbers are of one class, and draw alike in every pass.
//!
//! A class is the user of its variant, images, groups and pipelines. It outlives its last instance
//! by the grace period, and they go with it.

use matgraph_graph::RenderState;

use crate::bindings::{Arrangement, GroupKey, Pair};
use crate::family::VariantKey;
use crate::pipelines::PipelineKey;
use crate::{Batch, Error};

slotmap::new_key_type! {
    pub(crate) struct ClassKey;
}

/// What the instances of a class have in common.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Traits {
    pub(crate) variant: VariantKey,
    /// By the program's source.
    pub(crate) sources: Vec<Pair>,
    pub(crate) state: RenderState,
}

pub(crate) struct Class {
    pub(crate) arrangement: Arrangement,
    /// By pass, once it has been asked for.
    pub(crate) batches: Vec<Option<Result<Option<Batch>, Box<Error>>>>,
    pub(crate) pipelines: Vec<PipelineKey>,
    pub(crate) groups: Vec<GroupKey>,
    /// The last frame in which an instance left it.
    pub(crate) left_in: u64,
}

impl Class {
    pub(crate) fn new(arrangement: Arrangement) -> Class {
        Class {
            arrangement,
            batches: Vec::new(),
            pipelines: Vec::new(),
            groups: Vec::new(),
            left_in: 0,
        }
    }
}
