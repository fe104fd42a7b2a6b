//! What draws an instance in a pass: its own pipeline, or a stand-in until that is ready.

use std::sync::Arc;

use matgraph_codegen::{Inputs, Program, Shader};
use matgraph_graph::{Code, Cull, Diagnostic, RenderState};
use slotmap::Key;

use super::Library;
use crate::bindings::GroupKey;
use crate::class::{ClassKey, DrawKey, Drawing};
use crate::family::VariantKey;
use crate::pipelines::PipelineState;
use crate::pipelines::{Pipeline, PipelineKey};
use crate::workers::Urgency;
use crate::{Batch, Error, Instance, Pass};

fn other_kind_of_pass() -> Error {
    let fault = Diagnostic::error(Code::InvalidValue, "this batch is for the other kind of pass");
    Error::InvalidValue(fault.with_help(
        "`bind` takes those of render passes, and `bind_compute` those of compute passes",
    ))
}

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
        self.plan_pending();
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
        let draw_key = self.draw_key(self.key(instance.into())?);
        let pass = self.index(pass)?;
        let state = self.state_in(draw_key.variant, draw_key.state, pass);
        Ok(state
            .map(|state| {
                self.pipelines.inputs(
                    self.variants[draw_key.variant].compiled.program(),
                    pass,
                    &state,
                )
            })
            .unwrap_or_default())
    }

    /// Sets a batch's pipeline, material bind group and stencil reference. The host then draws.
    pub fn bind(&self, batch: Batch, pass: &mut wgpu::RenderPass<'_>) -> Result<(), Error> {
        let (Pipeline::Render(pipeline), group) = self.parts(batch)? else {
            return Err(other_kind_of_pass());
        };
        if let Some(group) = group {
            pass.set_bind_group(self.options.shader.group, group, &[]);
        }
        pass.set_pipeline(pipeline);
        if let Some(reference) = batch.stencil {
            pass.set_stencil_reference(reference.into());
        }
        Ok(())
    }

    /// As [`bind`](Library::bind), for a pass whose entry point is `@compute`.
    pub fn bind_compute(
        &self,
        batch: Batch,
        pass: &mut wgpu::ComputePass<'_>,
    ) -> Result<(), Error> {
        let (Pipeline::Compute(pipeline), group) = self.parts(batch)? else {
            return Err(other_kind_of_pass());
        };
        if let Some(group) = group {
            pass.set_bind_group(self.options.shader.group, group, &[]);
        }
        pass.set_pipeline(pipeline);
        Ok(())
    }

    fn parts(&self, batch: Batch) -> Result<(&Pipeline, Option<&wgpu::BindGroup>), Error> {
        let pipeline =
            self.pipelines.get(batch.pipeline).filter(|_| batch.device == self.device_id);
        let Some(Ok(pipeline)) = pipeline else { return Err(Error::StaleHandle) };
        let group = || self.bindings.group(batch.group, &self.table, &self.textures);
        Ok((pipeline, (!batch.group.is_null()).then(group).transpose()?))
    }

    /// The state of what a pass draws of a variant: `own`, or that of an extra pass. `None` if it draws nothing.
    fn drawn_state(
        &self,
        variant: VariantKey,
        own: RenderState,
        pass: usize,
    ) -> Option<RenderState> {
        let graph = &self.families[self.variants[variant].family].graph;
        let descriptor = self.pipelines.descriptor(pass);
        let (state, target) = match descriptor.extra {
            Some(extra) => (graph.extra_passes().get(usize::from(extra))?.state(), None),
            None => (own, graph.target()),
        };
        let is_drawn = self.pipelines.source(pass).draws(target, &self.options.shader)
            && graph.skipped_passes().all(|name| name != descriptor.name);
        is_drawn.then_some(state)
    }

    /// `None` if a variant in this state is not drawn in a pass.
    pub(super) fn state_in(
        &self,
        variant: VariantKey,
        state: RenderState,
        pass: usize,
    ) -> Option<PipelineState> {
        let state = self.drawn_state(variant, state, pass)?;
        match self.pipelines.source(pass).is_compute() {
            true => Some(PipelineState::for_compute(state)),
            false => PipelineState::of(state, self.pipelines.descriptor(pass)),
        }
    }

    /// What a pass needs of an assigned variant's shader.
    pub(super) fn cut(
        &mut self,
        variant: VariantKey,
        pass: usize,
        state: &PipelineState,
    ) -> Option<Arc<Shader>> {
        let assigned = self.variants[variant].assigned.as_ref()?;
        let source = self.pipelines.source(pass);
        Some(match assigned.assignment.shader().is_interpreter() && !source.can_be_interpreted() {
            true => Shader::from(assigned.assignment.code().clone()).for_pass(source, false).into(),
            false => self.pipelines.cut(assigned.shader, pass, state),
        })
    }

    /// Asks for a class's pipeline in a pass, and gives its state there, unless it is not drawn.
    pub(super) fn request(
        &mut self,
        class: ClassKey,
        pass: usize,
    ) -> Result<Option<PipelineState>, Error> {
        let drawings = &mut self.classes[class].drawings;
        drawings.resize_with(drawings.len().max(pass + 1), Drawing::default);
        let variant = self.classes.key(class).variant;
        let state = self.classes.key(class).state;
        let Some(in_pass) = self.state_in(variant, state, pass) else { return Ok(None) };
        if self.classes[class].drawings[pass].own.is_none() {
            self.check_fits(class)?;
            let Some(cut) = self.cut(variant, pass, &in_pass) else { return Ok(None) };
            let group = self.group_of(class, cut.reads_images());
            let specialized = self.acquire_specialized(variant, state, pass);
            self.classes[class].drawings[pass].specialized = specialized;
            let urgency = if specialized.is_some() && self.meets_planned_assumptions(class) {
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
        let assigned = variant.assigned.as_ref()?;
        let planned = self.families[variant.family].graph.state();
        let assumptions = assigned.assignment.assumptions()?;
        let in_pass = self.state_in(key, state, pass)?;
        (self.pipelines.source(pass).can_be_specialized()
            && self.state_in(key, planned, pass)? == in_pass)
            .then(|| {
                let cut = self.pipelines.cut(assigned.shader, pass, &in_pass);
                self.pipelines.acquire(
                    cut,
                    pass,
                    PipelineState { assumptions, ..in_pass },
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
        self.meets_planned_assumptions(class).then_some((pipeline, drawing.own?.1))
    }

    fn meets_planned_assumptions(&self, class: ClassKey) -> bool {
        let draw_key = self.classes.key(class);
        self.variants[draw_key.variant]
            .assigned
            .as_ref()
            .and_then(|assigned| assigned.assignment.assumptions())
            .is_some_and(|planned| draw_key.assumptions.include(planned))
    }

    fn resolve(&mut self, class: ClassKey, pass: usize) -> Result<Option<Batch>, Error> {
        let mut ready = None;
        if let Some(state) = self.request(class, pass)? {
            let specialized = self.classes[class].drawings[pass].specialized;
            if let Some(pipeline) = specialized.filter(|_| self.meets_planned_assumptions(class)) {
                self.build_if_blocking(pipeline);
            }
            let mut drawing = std::mem::take(&mut self.classes[class].drawings[pass]);
            let own = self.ready(&mut drawing);
            self.classes[class].drawings[pass] = drawing;
            ready = self
                .specialized(class, pass)
                .or(own?)
                .or_else(|| self.stand_in(class, pass, state));
        }
        let DrawKey { variant, state, .. } = *self.classes.key(class);
        let batch = ready
            .zip(self.drawn_state(variant, state, pass))
            .map(|(ready, state)| self.batch_of(ready, &state));
        self.classes[class].drawings[pass].known = Some((self.arrivals, batch));
        Ok(batch)
    }

    fn build_if_blocking(&mut self, pipeline: PipelineKey) {
        if self.pipelines.is_blocking && self.pipelines.get(pipeline).is_none() {
            self.pipelines.finish();
            self.receive_pipelines();
        }
    }

    /// A drawing's own pipeline, or while that is not there, the one from before its pass was reloaded.
    fn ready(&mut self, drawing: &mut Drawing) -> Result<Option<(PipelineKey, GroupKey)>, Error> {
        let Some(own) = drawing.own else { return Ok(None) };
        self.build_if_blocking(own.0);
        match (self.pipelines.get(own.0), drawing.earlier) {
            (Some(Ok(_)), earlier) => {
                if let Some(earlier) = earlier {
                    self.pipelines.release(earlier.0);
                }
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
        let requirements = self.variants[self.classes.key(class).variant].layout.requirements();
        self.warm_for_requirements(pass, &state, requirements);
        let variant = &self.variants[self.classes.key(class).variant];
        let assigned = variant
            .assigned
            .as_ref()
            .filter(|assigned| !assigned.assignment.shader().is_whole())?;
        let interpreter = self.pipelines.interpreter(pass, state, requirements)?;
        if let Some(cause) = self.codes[assigned.code].refusal.filter(|_| {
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
        let page = self.page(self.classes.key(class).variant);
        let class = &mut self.classes[class];
        let images =
            || if reads_images { class.arrangement.contents.clone() } else { Default::default() };
        *class.groups[usize::from(reads_images)].get_or_insert_with(|| {
            self.bindings.groups.acquire((images(), page), |_, _| Default::default())
        })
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
