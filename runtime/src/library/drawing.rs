//! Passes, and what draws an instance in one.

use std::sync::Arc;

use matgraph_codegen::{Inputs, Program};
use matgraph_graph::{Cull, RenderState};
use slotmap::Key;

use super::Library;
use crate::bindings::GroupKey;
use crate::class::ClassKey;
use crate::pipelines::PipelineKey;
use crate::state::PipelineState;
use crate::{Batch, Error, Instance, Pass, PassDescriptor};

impl Library {
    /// Registers a variant of one of the host's passes. An equal descriptor gives the same pass, so
    /// variants can be added as they are needed. It builds no pipeline.
    pub fn add_pass(&mut self, descriptor: PassDescriptor) -> Result<Pass, Error> {
        let index =
            self.pipelines.add_pass(descriptor, &self.bindings.layout).map_err(Error::Pipeline)?;
        Ok(Pass { device: self.device_id, index })
    }

    /// What draws an instance in a pass, or `None` if it skips the pass or would write nothing in
    /// it. The first call for a shader and a render state builds their pipeline.
    ///
    /// An instance keeps its batch until a texture, its state, or what picks a variant changes.
    pub fn batch(
        &mut self,
        instance: impl Into<Instance>,
        pass: Pass,
    ) -> Result<Option<Batch>, Error> {
        let (class, index) =
            (self.instances.records[self.key(instance.into())?].class, self.index(pass)?);
        if let Some(Some(known)) = self.classes[class].batches.get(index) {
            return known.clone().map_err(|error| *error);
        }
        let batch = self.first_batch(class, pass.index);
        let batches = &mut self.classes[class].batches;
        batches.resize(batches.len().max(index + 1), None);
        batches[index] = Some(batch.clone().map_err(Box::new));
        batch
    }

    /// What draws a pass [without materials](PassDescriptor::without_materials), such as one that lights
    /// a G-buffer. It still has the includes, the features and the cache. It draws both faces.
    pub fn plain_batch(&mut self, pass: Pass) -> Result<Option<Batch>, Error> {
        let (index, mut state) = (self.index(pass)?, RenderState::default());
        state.cull = Some(Cull::None);
        let Some(in_pass) = PipelineState::of(state, &self.pipelines.passes[index].descriptor)
        else {
            return Ok(None);
        };
        let pipeline = self.pipelines.passes[index].plain.unwrap_or_else(|| {
            self.pipelines.acquire(Program::blank().into(), pass.index, in_pass)
        });
        self.pipelines.passes[index].plain = Some(pipeline);
        self.batch_of(pipeline, GroupKey::null(), &state).map(Some)
    }

    /// The fields of `MgPoint` that an instance reads in a pass. A mesh needs no others.
    pub fn inputs(&mut self, instance: impl Into<Instance>, pass: Pass) -> Result<Inputs, Error> {
        let class = self.instances.records[self.key(instance.into())?].class;
        self.index(pass)?;
        Ok(self.cut(class, pass.index).map(|(cut, _)| cut.inputs()).unwrap_or_default())
    }

    /// Sets a batch's pipeline, material bind group and stencil reference. The host then draws.
    pub fn bind(&self, batch: Batch, pass: &mut wgpu::RenderPass<'_>) -> Result<(), Error> {
        let pipeline =
            self.pipelines.get(batch.pipeline).filter(|_| batch.device == self.device_id);
        let Some(Ok(pipeline)) = pipeline else { return Err(Error::StaleHandle) };
        if !batch.group.is_null() {
            let group = self
                .bindings
                .group(batch.group, &self.table, &self.textures)
                .ok_or(Error::StaleHandle)?;
            pass.set_bind_group(self.options.shader.group, group, &[]);
        }
        pass.set_pipeline(pipeline);
        batch
            .stencil
            .into_iter()
            .for_each(|reference| pass.set_stencil_reference(reference.into()));
        Ok(())
    }

    fn index(&self, pass: Pass) -> Result<usize, Error> {
        if pass.device == self.device_id {
            Ok(pass.index as usize)
        } else {
            Err(Error::StaleHandle)
        }
    }

    /// The code and the state of a class in a pass, unless it is not drawn there.
    fn cut(&mut self, class: ClassKey, pass: u32) -> Option<(Arc<Program>, PipelineState)> {
        let (traits, descriptor) =
            (self.classes.key(class), &self.pipelines.passes[pass as usize].descriptor);
        let variant = &self.variants[traits.variant];
        let is_skipped = self.families[variant.family]
            .graph
            .skipped_passes()
            .any(|name| name == descriptor.name);
        let state = PipelineState::of(traits.state, descriptor).filter(|_| !is_skipped)?;
        Some((self.pipelines.cut(variant.program, pass, &state), state))
    }

    fn first_batch(&mut self, class: ClassKey, pass: u32) -> Result<Option<Batch>, Error> {
        let Some((cut, state)) = self.cut(class, pass) else { return Ok(None) };
        let arrangement = &self.classes[class].arrangement;
        self.bindings.check_fits(arrangement)?;
        let pairs = if cut.sources() > 0 { arrangement.pairs.clone() } else { Vec::new() };
        let group = self.bindings.groups.acquire(pairs, |_, _| Default::default());
        let pipeline = self.pipelines.acquire(cut, pass, state);
        self.classes[class].groups.push(group);
        self.classes[class].pipelines.push(pipeline);
        self.batch_of(pipeline, group, &self.classes.key(class).state).map(Some)
    }

    fn batch_of(
        &self,
        pipeline: PipelineKey,
        group: GroupKey,
        state: &RenderState,
    ) -> Result<Batch, Error> {
        if let Some(Err(faults)) = self.pipelines.get(pipeline) {
            return Err(Error::Pipeline(faults.clone()));
        }
        Ok(Batch {
            priority: state.priority.unwrap_or(0),
            is_transparent: state.preset().is_transparent() || state.blend.is_some(),
            pipeline,
            group,
            stencil: state.stencil.map(|stencil| stencil.reference),
            device: self.device_id,
        })
    }
}
