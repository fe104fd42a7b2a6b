//! What draws an instance in a pass: its own pipeline, or a stand-in until that is ready.

use std::sync::Arc;

use matgraph_codegen::{Inputs, Program, Shader};
use matgraph_graph::{Code, Cull, Diagnostic, RenderState};
use slotmap::Key;

use super::Library;
use crate::bindings::GroupKey;
use crate::class::{ClassKey, Drawing};
use crate::family::VariantKey;
use crate::pipelines::PipelineKey;
use crate::state::PipelineState;
use crate::workers::Urgency;
use crate::{Batch, Error, Instance, Pass};

impl Library {
    /// What draws an instance in a pass now. The first call asks a worker for its pipeline, and
    /// until that is ready this gives the interpreter, if it is [warm](Library::warm).
    ///
    /// `None` if neither is ready, or if the instance skips the pass or would write nothing in it.
    /// The answer holds until an upload, or a change to the instance.
    pub fn batch(
        &mut self,
        instance: impl Into<Instance>,
        pass: Pass,
    ) -> Result<Option<Batch>, Error> {
        let (key, pass) = (self.key(instance.into())?, self.index(pass)?);
        self.settle();
        let class = self.instances.records[key].class;
        match self.classes[class].drawings.get(pass) {
            Some(Drawing { known: Some((arrivals, batch)), .. }) if *arrivals == self.arrivals => {
                Ok(*batch)
            }
            _ => self.resolve(class, pass),
        }
    }

    /// What draws a pass [without materials](crate::PassDescriptor::without_materials), such as one
    /// that lights a G-buffer, once it is ready. It still has the includes, the features and the
    /// cache. It draws both faces.
    pub fn plain_batch(&mut self, pass: Pass) -> Result<Option<Batch>, Error> {
        let (pass, mut state) = (self.index(pass)?, RenderState::default());
        state.cull = Some(Cull::None);
        let Some(in_pass) = PipelineState::of(state, self.pipelines.descriptor(pass)) else {
            return Ok(None);
        };
        let mut drawing = std::mem::take(&mut self.uses[pass].plain);
        drawing.own.get_or_insert_with(|| {
            (
                self.pipelines.acquire(
                    Shader::from(Arc::new(Program::blank())).into(),
                    pass,
                    in_pass,
                    Urgency::Needed,
                ),
                GroupKey::null(),
            )
        });
        let ready = self.ready(&mut drawing);
        self.uses[pass].plain = drawing;
        Ok(ready?.map(|ready| self.batch_of(ready, &state)))
    }

    /// The fields of `MgPoint` that an instance reads in a pass. A mesh needs no others: a shader
    /// that it shares may fetch them, but they do not reach its picture.
    pub fn inputs(&self, instance: impl Into<Instance>, pass: Pass) -> Result<Inputs, Error> {
        let (traits, pass) = (self.traits(self.key(instance.into())?), self.index(pass)?);
        let state = self.state_in(traits.variant, traits.state, pass);
        Ok(state
            .map(|state| {
                self.pipelines.inputs(
                    self.variants[traits.variant].compiled.program(),
                    pass,
                    &state,
                )
            })
            .unwrap_or_default())
    }

    /// Sets a batch's pipeline, material bind group and stencil reference. The host then draws.
    pub fn bind(&self, batch: Batch, pass: &mut wgpu::RenderPass<'_>) -> Result<(), Error> {
        let pipeline =
            self.pipelines.get(batch.pipeline).filter(|_| batch.device == self.device_id);
        let Some(Ok(pipeline)) = pipeline else { return Err(Error::StaleHandle) };
        if !batch.group.is_null() {
            let group = self.bindings.group(batch.group, &self.table, &self.textures);
            pass.set_bind_group(self.options.shader.group, group.ok_or(Error::StaleHandle)?, &[]);
        }
        pass.set_pipeline(pipeline);
        batch
            .stencil
            .into_iter()
            .for_each(|reference| pass.set_stencil_reference(reference.into()));
        Ok(())
    }

    /// `None` if a variant in this state is not drawn in a pass.
    pub(super) fn state_in(
        &self,
        variant: VariantKey,
        state: RenderState,
        pass: usize,
    ) -> Option<PipelineState> {
        let (graph, descriptor) =
            (&self.families[self.variants[variant].family].graph, self.pipelines.descriptor(pass));
        PipelineState::of(state, descriptor)
            .filter(|_| graph.skipped_passes().all(|name| name != descriptor.name))
    }

    /// Asks for a class's pipeline in a pass, and gives its state there, unless it is not drawn.
    pub(super) fn request(
        &mut self,
        class: ClassKey,
        pass: usize,
    ) -> Result<Option<PipelineState>, Error> {
        let drawings = &mut self.classes[class].drawings;
        drawings.resize_with(drawings.len().max(pass + 1), Drawing::default);
        let (variant, state) = (self.classes.key(class).variant, self.classes.key(class).state);
        let (Some(in_pass), Some(placed)) =
            (self.state_in(variant, state, pass), &self.variants[variant].placed)
        else {
            return Ok(None);
        };
        if self.classes[class].drawings[pass].own.is_none() {
            self.bindings.check_fits(&self.classes[class].arrangement)?;
            let cut = self.pipelines.cut(placed.shader, pass, &in_pass);
            let group = self.group_of(class, cut.reads_images());
            let specialized = self.acquire_specialized(variant, state, pass);
            self.classes[class].drawings[pass].specialized = specialized;
            let urgency = if specialized.is_some() && self.has_planned_facts(class) {
                Urgency::Spare
            } else {
                Urgency::Needed
            };
            self.classes[class].drawings[pass].own =
                Some((self.pipelines.acquire(cut, pass, in_pass.clone(), urgency), group));
            self.record(variant, state, pass);
        }
        Ok(Some(in_pass))
    }

    /// Counts a user of a variant's specialised pipeline, if it has one for this state and pass.
    pub(super) fn acquire_specialized(
        &mut self,
        key: VariantKey,
        state: RenderState,
        pass: usize,
    ) -> Option<PipelineKey> {
        let variant = &self.variants[key];
        let (placed, planned) =
            (variant.placed.as_ref()?, self.families[variant.family].graph.state());
        let (facts, in_pass) = (placed.assignment.facts()?, self.state_in(key, state, pass)?);
        (self.pipelines.can_be_specialized(pass) && self.state_in(key, planned, pass)? == in_pass)
            .then(|| {
                let cut = self.pipelines.cut(placed.shader, pass, &in_pass);
                self.pipelines.acquire(
                    cut,
                    pass,
                    PipelineState { facts, ..in_pass },
                    Urgency::Needed,
                )
            })
    }

    /// A class's specialised pipeline, if that is ready and its values still fit it.
    fn specialized(&self, class: ClassKey, pass: usize) -> Option<(PipelineKey, GroupKey)> {
        let drawing = &self.classes[class].drawings[pass];
        let pipeline = drawing
            .specialized
            .filter(|&pipeline| matches!(self.pipelines.get(pipeline), Some(Ok(_))))?;
        self.has_planned_facts(class).then_some((pipeline, drawing.own?.1))
    }

    fn has_planned_facts(&self, class: ClassKey) -> bool {
        let traits = self.classes.key(class);
        self.variants[traits.variant]
            .placed
            .as_ref()
            .and_then(|placed| placed.assignment.facts())
            .is_some_and(|planned| traits.facts.include(planned))
    }

    fn resolve(&mut self, class: ClassKey, pass: usize) -> Result<Option<Batch>, Error> {
        let mut ready = None;
        if let Some(state) = self.request(class, pass)? {
            let mut drawing = std::mem::take(&mut self.classes[class].drawings[pass]);
            let own = self.ready(&mut drawing);
            self.classes[class].drawings[pass] = drawing;
            ready = self
                .specialized(class, pass)
                .or(own?)
                .or_else(|| self.stand_in(class, pass, state));
        }
        let batch = ready.map(|ready| self.batch_of(ready, &self.classes.key(class).state));
        self.classes[class].drawings[pass].known = Some((self.arrivals, batch));
        Ok(batch)
    }

    /// A drawing's own pipeline, or while that is not there, the one from before its pass was reloaded.
    fn ready(&mut self, drawing: &mut Drawing) -> Result<Option<(PipelineKey, GroupKey)>, Error> {
        let Some(own) = drawing.own else { return Ok(None) };
        if self.pipelines.is_blocking && self.pipelines.get(own.0).is_none() {
            self.pipelines.finish();
            self.receive_pipelines();
        }
        match (self.pipelines.get(own.0), drawing.earlier) {
            (Some(Ok(_)), earlier) => {
                earlier.into_iter().for_each(|earlier| self.pipelines.release(earlier.0));
                drawing.earlier = None;
                Ok(Some(own))
            }
            (Some(Err(faults)), None) => Err(Error::Pipeline(faults.clone())),
            (Some(Err(faults)), earlier) => {
                self.warnings.extend(faults.iter().cloned());
                // It stays until the next reload.
                self.pipelines.release(own.0);
                drawing.own = drawing.earlier.take();
                Ok(earlier)
            }
            (None, earlier) => Ok(earlier),
        }
    }

    fn stand_in(
        &mut self,
        class: ClassKey,
        pass: usize,
        state: PipelineState,
    ) -> Option<(PipelineKey, GroupKey)> {
        let variant = &self.variants[self.classes.key(class).variant];
        let placed =
            variant.placed.as_ref().filter(|placed| !placed.assignment.shader().is_whole())?;
        let interpreter = self.pipelines.interpreter(pass, state)?;
        if let Some(cause) = self.codes[placed.code].refusal.filter(|_| {
            self.classes[class].drawings[pass].known.is_none_or(|known| known.1.is_none())
        }) {
            let name = self.families[variant.family].graph.name();
            let message = format!(
                "`{name}` is drawn with its constants until its pipeline is ready: the interpreter cannot run it, as {cause}"
            );
            self.warnings.push(
                Diagnostic::warning(Code::Approximated, message)
                    .with_help("call `prepare` and `wait` before it is seen"),
            );
        }
        Some((interpreter, self.group_of(class, true)))
    }

    fn group_of(&mut self, class: ClassKey, reads_images: bool) -> GroupKey {
        let class = &mut self.classes[class];
        let pairs = || if reads_images { class.arrangement.pairs.clone() } else { Vec::new() };
        *class.groups[usize::from(reads_images)]
            .get_or_insert_with(|| self.bindings.groups.acquire(pairs(), |_, _| Default::default()))
    }

    fn batch_of(&self, (pipeline, group): (PipelineKey, GroupKey), state: &RenderState) -> Batch {
        Batch {
            priority: state.priority.unwrap_or(0),
            is_transparent: state.preset().is_transparent() || state.blend.is_some(),
            pipeline,
            group,
            stencil: state.stencil.map(|stencil| stencil.reference),
            device: self.device_id,
        }
    }
}
