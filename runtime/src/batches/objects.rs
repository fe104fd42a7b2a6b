//! The GPU objects that draw a class in a pass, and who uses them.

use std::sync::Arc;

use matgraph_graph::{Diagnostics, Preset};
use matgraph_store::compiler::Shader;
use matgraph_store::pool::Pool;
use matgraph_store::{DrawKey, ShaderChoice};
use rustc_hash::FxHashSet;
use slotmap::Key;

use super::Context;
use crate::bindings::{BindGroups, Contents, GroupKey};
use crate::jobs::Priority;
use crate::pipelines::{HostPass, PipelineKey, PipelineRequest, PipelineState, Pipelines};

slotmap::new_key_type! {
    struct CutKey;
}

pub(crate) struct Objects {
    pub(crate) pipelines: Pipelines,
    pub(crate) groups: BindGroups,
    /// The cuts of shaders for passes. They are cached since many classes have one shader, and
    /// cutting it is slow.
    cuts: Pool<CutKey, CutId, Arc<Shader>>,
    /// The candidates that lost a user during this frame. A batch may still name them, so they stay
    /// until the next upload.
    given_up: Vec<Candidate>,
    /// Counts the arrivals of pipelines, after which a class may have another batch.
    pub(super) arrivals: u64,
    pending_starters: FxHashSet<PipelineKey>,
    pub(crate) warnings: Diagnostics,
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct CutId {
    shader: Arc<Shader>,
    source_number: u32,
    is_opaque: bool,
}

/// A pipeline with the bind group that goes with it. It counts as a user of both until it is given
/// up.
#[must_use]
pub(super) struct Candidate {
    pub(super) pipeline: PipelineKey,
    /// The bind group, which is null in a pass without materials.
    pub(super) group: GroupKey,
    cut: Option<CutKey>,
}

/// A class in a pass.
#[derive(Clone, Copy)]
pub(super) struct Subject<'s> {
    pub(super) key: &'s DrawKey,
    pub(super) pass: &'s Arc<HostPass>,
    pub(super) state: &'s PipelineState,
}

impl<'s> Subject<'s> {
    fn cut_id(self, choice: &ShaderChoice) -> CutId {
        CutId {
            shader: choice.shader.clone(),
            source_number: self.pass.source_number,
            is_opaque: self.state.coverage == Preset::Opaque,
        }
    }

    fn request(self, choice: ShaderChoice, context: Context<'s>) -> PipelineRequest<'s> {
        PipelineRequest {
            choice,
            pass: self.pass,
            state: self.state.clone(),
            material: self.key.graph.name(),
            caches: context.store.pack_caches(),
        }
    }
}

impl Objects {
    pub(super) fn new(pipelines: Pipelines, groups: BindGroups) -> Objects {
        Objects {
            pipelines,
            groups,
            cuts: Pool::default(),
            given_up: Vec::new(),
            arrivals: 0,
            pending_starters: FxHashSet::default(),
            warnings: Diagnostics::default(),
        }
    }

    /// Asks for the pipeline of one of a class's shaders.
    pub(super) fn request(
        &mut self,
        subject: Subject<'_>,
        choice: &ShaderChoice,
        priority: Priority,
        context: Context<'_>,
    ) -> Candidate {
        let (source, preset) = (&subject.pass.source, subject.state.coverage);
        // In some passes the class itself decides what replaces the interpreter, so that cut is not
        // shared.
        let (choice, cut) = if choice.shader.is_interpreter() {
            (subject.key.cut(choice, source, preset), None)
        } else {
            let cut = self
                .cuts
                .acquire(subject.cut_id(choice), |_, _| choice.shader.cut(source, preset).into());
            (choice.with_cut(self.cuts[cut].clone(), source), Some(cut))
        };
        let group = self.group(subject.key, &choice.shader, context);
        let pipeline = self.pipelines.acquire(&subject.request(choice, context), priority);
        Candidate { pipeline, group, cut }
    }

    /// Asks for a pipeline that draws no material.
    pub(super) fn request_plain(&mut self, request: &PipelineRequest<'_>) -> Candidate {
        let pipeline = self.pipelines.acquire(request, Priority::Needed);
        Candidate { pipeline, group: GroupKey::null(), cut: None }
    }

    /// The pipeline of one of a class's shaders, if anyone has asked for that.
    fn find(
        &self,
        subject: Subject<'_>,
        choice: &ShaderChoice,
        context: Context<'_>,
    ) -> Option<PipelineKey> {
        let cut = match choice.shader.is_interpreter() {
            true => choice.shader.clone(),
            false => self.cuts[self.cuts.find(&subject.cut_id(choice))?].clone(),
        };
        self.pipelines.find(&subject.request(choice.with_cut(cut, &subject.pass.source), context))
    }

    pub(super) fn is_requested(
        &self,
        subject: Subject<'_>,
        choice: &ShaderChoice,
        context: Context<'_>,
    ) -> bool {
        self.find(subject, choice, context).is_some()
    }

    pub(super) fn find_ready(
        &mut self,
        subject: Subject<'_>,
        choice: &ShaderChoice,
        context: Context<'_>,
    ) -> Option<Candidate> {
        self.find(subject, choice, context)
            .filter(|&pipeline| self.pipelines.is_ready(pipeline))?;
        Some(self.request(subject, choice, Priority::Spare, context))
    }

    /// Counts one more user.
    pub(super) fn share(&mut self, &Candidate { pipeline, group, cut }: &Candidate) -> Candidate {
        if !group.is_null() {
            self.groups.retain(group);
        }
        Candidate {
            pipeline: self.pipelines.retain(pipeline),
            group,
            cut: cut.map(|cut| self.cuts.retain(cut)),
        }
    }

    pub(super) fn is_interpreter(&self, candidate: &Candidate) -> bool {
        self.pipelines.is_interpreter(candidate.pipeline)
    }

    pub(super) fn note_starter(&mut self, starter: &Candidate) {
        if self.pipelines.is_pending(starter.pipeline) {
            self.pending_starters.insert(starter.pipeline);
        }
    }

    pub(super) fn has_pending_starters(&self) -> bool {
        !self.pending_starters.is_empty()
    }

    /// The candidate that draws the instances which have left a class, as they looked in it.
    pub(super) fn with_previous_rows(
        &mut self,
        pipeline: PipelineKey,
        group: GroupKey,
    ) -> Candidate {
        let Contents { bindings, exclusive } = self.groups.contents(group);
        let contents =
            Contents { bindings: bindings.with_previous_rows(), exclusive: exclusive.clone() };
        Candidate {
            pipeline: self.pipelines.retain(pipeline),
            group: self.groups.acquire(contents),
            cut: None,
        }
    }

    fn group(&mut self, key: &DrawKey, shader: &Shader, context: Context<'_>) -> GroupKey {
        let images = if shader.reads_images() { &key.images[..] } else { &[] };
        let exclusive = self.groups.exclusive_among(images, context.textures);
        self.groups.acquire(Contents { bindings: key.bindings.for_shader(shader), exclusive })
    }

    pub(super) fn give_up(&mut self, candidates: impl IntoIterator<Item = Candidate>) {
        self.given_up.extend(candidates);
    }

    pub(crate) fn free_given_up(&mut self) {
        for Candidate { pipeline, group, cut } in self.given_up.drain(..) {
            self.pipelines.release(pipeline);
            if !group.is_null() {
                self.groups.release(group);
            }
            if let Some(cut) = cut {
                self.cuts.release(cut);
            }
        }
    }

    pub(crate) fn receive_pipelines(&mut self) {
        let (has_any, starters) =
            (self.pipelines.receive(&mut self.warnings), self.pending_starters.len());
        // Other pipelines may be waiting for a starter that has just lost its users.
        self.pending_starters.retain(|&starter| self.pipelines.is_pending(starter));
        if has_any || self.pending_starters.len() != starters {
            self.arrivals += 1;
        }
    }

    /// In blocking mode, builds a pipeline that is not there yet.
    pub(super) fn build_if_blocking(&mut self, pipeline: PipelineKey) {
        if self.pipelines.is_blocking && self.pipelines.get(pipeline).is_none() {
            self.pipelines.finish();
            self.receive_pipelines();
        }
    }
}
