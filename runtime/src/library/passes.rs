//! The host's passes, and the building of their pipelines ahead of need.

use std::collections::BTreeSet;

use indexmap::IndexSet;
use matgraph_codegen::{Requirements, Shader};
use matgraph_graph::{RenderState, Script};
use rustc_hash::FxBuildHasher;

use super::Library;
use crate::class::{ClassKey, Drawing};
use crate::pipelines::PipelineKey;
use crate::pipelines::PipelineState;
use crate::{Error, Pass, PassDescriptor};

/// The pipelines that a pass itself keeps.
#[derive(Default)]
pub(super) struct Uses {
    pub(super) plain: Drawing,
    warm: Vec<(PipelineState, Requirements, PipelineKey)>,
    /// Its variants for the extra passes of materials.
    pub(super) extra: Vec<Pass>,
}

/// How far the workers are with images and pipelines.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// The jobs that are not done.
    pub pending: usize,
    /// Those of them that read an image.
    pub pending_images: usize,
    /// Those that are done, since the device was given.
    pub done: usize,
}

impl Library {
    /// Registers a variant of one of the host's passes. An equal descriptor gives the same pass, so
    /// variants can be added as they are needed. It builds no pipeline, unless a
    /// [replayed](Library::replay_pipelines) list asks for some.
    pub fn add_pass(&mut self, descriptor: PassDescriptor) -> Result<Pass, Error> {
        let known =
            (0..self.uses.len()).find(|&pass| *self.pipelines.descriptor(pass) == descriptor);
        if known.is_none() {
            let registered = self.pipelines.register(descriptor).map_err(Error::Pipeline)?;
            self.pipelines.passes.push(registered);
            self.uses.push(Uses::default());
            self.replay_all();
        }
        Ok(Pass { device: self.device_id, index: known.unwrap_or(self.uses.len() - 1) as u32 })
    }

    /// Starts to build the interpreter for a pass and some render states. Once it is ready, any
    /// material in one of those states is drawn from its first frame.
    ///
    /// Materials that read more than 2D images, or move depth, have interpreters of their own. Those
    /// are built for the materials that are there now, and when another is first drawn.
    pub fn warm(
        &mut self,
        pass: Pass,
        states: impl IntoIterator<Item = impl Into<RenderState>>,
    ) -> Result<(), Error> {
        let pass = self.index(pass)?;
        if !self.has_workers()
            || !self.pipelines.descriptor(pass).has_materials
            || !self.pipelines.source(pass).can_be_interpreted()
        {
            return Ok(());
        }
        let all: BTreeSet<Requirements> = self
            .variants
            .values()
            .map(|variant| variant.layout.requirements())
            .chain([Requirements::default()])
            .collect();
        for state in states {
            if let Some(state) = PipelineState::of(state.into(), self.pipelines.descriptor(pass)) {
                for &requirements in all.iter() {
                    self.warm_state(pass, state.clone(), requirements);
                }
            }
        }
        Ok(())
    }

    /// Starts to build the pipeline of every instance in a pass, as a loading screen would. If the
    /// device cannot bind some instance, this gives that error, and still builds for the others.
    pub fn prepare(&mut self, pass: Pass) -> Result<(), Error> {
        let pass = self.index(pass)?;
        self.plan_pending();
        let records = self.instances.records.keys();
        let classes: IndexSet<ClassKey, FxBuildHasher> =
            records.filter_map(|key| self.instances.class(key)).collect();
        let mut outcome = Ok(());
        for class in classes {
            outcome = outcome.and(self.request(class, pass).map(drop));
        }
        outcome
    }

    /// Makes [`batch`](Library::batch) build an instance's best pipeline before it returns, as a tool
    /// that saves pictures wants. On OpenGL, which builds under one lock, it always does.
    pub fn set_blocking(&mut self, is_blocking: bool) {
        self.wants_blocking = is_blocking;
        self.pipelines.is_blocking = is_blocking || !self.has_workers();
        if is_blocking {
            // Stand-ins that were given out meanwhile must not be given again.
            if self.pipelines.progress()[0] > 0 {
                (self.arrivals, self.changes) = (self.arrivals + 1, self.changes + 1);
            }
            self.receive_pipelines();
        }
        self.pipelines.hand_over();
    }

    /// How many images and pipelines the workers have left.
    pub fn progress(&self) -> Progress {
        let images = self.textures.progress();
        let pipelines = self.pipelines.progress();
        Progress {
            pending_images: images[0],
            pending: images[0] + pipelines[0],
            done: images[1] + pipelines[1],
        }
    }

    /// Blocks until every image is read, and every pipeline that was asked for is built. The next
    /// upload shows them.
    pub fn wait(&mut self) {
        self.plan_pending();
        self.pipelines.finish();
        self.textures.finish();
        self.receive_pipelines();
        self.receive_images();
    }

    /// The driver's cache, where the backend has one. Save its data for [`Options::pipeline_cache`](crate::Options).
    pub fn pipeline_cache(&self) -> Option<&wgpu::PipelineCache> {
        self.pipelines.cache()
    }

    /// Gives new code to every pass whose script has the same path. Each material keeps its old
    /// pipeline until the new one is ready. After an error, all keep theirs.
    pub fn reload_script(&mut self, script: &Script) -> Result<(), Error> {
        let mut reloaded = Vec::new();
        for pass in 0..self.uses.len() {
            let old = self.pipelines.descriptor(pass);
            if old.script.source().path() == script.source().path() && old.script != *script {
                let registered = self
                    .pipelines
                    .register(PassDescriptor { script: script.clone(), ..old.clone() })
                    .map_err(Error::Pipeline)?;
                self.pipelines.validate(&registered).map_err(Error::Pipeline)?;
                reloaded.push((pass, registered));
            }
        }
        for (pass, registered) in reloaded {
            self.pipelines.passes[pass] = registered;
            let drawings =
                self.classes.iter_mut().filter_map(|entry| entry.2.drawings.get_mut(pass));
            for drawing in drawings.chain([&mut self.uses[pass].plain]) {
                drawing.outdate(&mut self.pipelines);
            }
            for (state, requirements, old) in std::mem::take(&mut self.uses[pass].warm) {
                self.pipelines.release(old);
                self.warm_state(pass, state, requirements);
            }
            (self.arrivals, self.changes) = (self.arrivals + 1, self.changes + 1);
        }
        Ok(())
    }

    pub(super) fn index(&self, pass: Pass) -> Result<usize, Error> {
        if pass.device == self.device_id {
            Ok(pass.index as usize)
        } else {
            Err(Error::StaleHandle)
        }
    }

    /// `None` for a pass of another library or an earlier device.
    pub(crate) fn pass_name(&self, pass: Pass) -> Option<&str> {
        Some(&self.pipelines.descriptor(self.index(pass).ok()?).name)
    }

    pub(super) fn receive_pipelines(&mut self) {
        if self.pipelines.receive(&mut self.warnings) {
            (self.arrivals, self.changes) = (self.arrivals + 1, self.changes + 1);
        }
    }

    fn has_workers(&self) -> bool {
        crate::tier::has_workers(&self.device)
    }

    /// Where a state is warm, warms it for these needs too.
    pub(super) fn warm_for_requirements(
        &mut self,
        pass: usize,
        state: &PipelineState,
        requirements: Requirements,
    ) {
        if self.uses[pass].warm.iter().any(|known| known.0 == *state) {
            self.warm_state(pass, state.clone(), requirements);
        }
    }

    fn warm_state(&mut self, pass: usize, state: PipelineState, requirements: Requirements) {
        if self.uses[pass].warm.iter().all(|known| (&known.0, known.1) != (&state, requirements)) {
            let shader = Shader::interpreter_for(requirements).into();
            let pipeline = self.pipelines.acquire(
                shader,
                pass,
                state.clone(),
                crate::workers::Urgency::Needed,
            );
            self.uses[pass].warm.push((state, requirements, pipeline));
        }
    }
}
