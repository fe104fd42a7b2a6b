//! The cache of passes, modules and pipelines.
//!
//! A module is what a pass needs of a shader, and a pipeline is a module with targets and a render
//! state. No value of any material is part of these keys.

mod build;
mod descriptor;
mod state;

use std::sync::Arc;

use matgraph_codegen::{PassSource, Program, Requirements, Shader};
use matgraph_graph::{Diagnostics, Preset};

pub(crate) use self::build::Pipeline;
use self::build::{Builder, HostPass, Module};
pub use self::descriptor::PassDescriptor;
pub(crate) use self::state::PipelineState;
use crate::Options;
use crate::bindings::layouts::Layouts;
use crate::pool::Pool;
use crate::workers::{Urgency, Workers};

slotmap::new_key_type! {
    pub(crate) struct ShaderKey;
    struct ModuleKey;
    pub(crate) struct PipelineKey;
}

/// Each shader in use, with its cuts: by the number of a pass's source, and whether it is opaque.
pub(crate) type Shaders = Pool<ShaderKey, Arc<Shader>, Vec<((u32, bool), Arc<Shader>)>>;
pub(crate) type Built = Result<Pipeline, Diagnostics>;

pub(crate) struct Registered {
    pub(crate) pass: Arc<HostPass>,
    /// A reload gives another.
    number: u32,
    /// Passes with equal sources have the same one, and so the same modules.
    source_number: u32,
}

pub(crate) struct Pipelines {
    builder: Arc<Builder>,
    workers: Workers<(PipelineKey, Built)>,
    pub(crate) shaders: Shaders,
    pub(crate) passes: Vec<Registered>,
    /// Those of the packs in use.
    pub(crate) caches: Vec<Arc<matgraph_codegen::Cache>>,
    registered: u32,
    modules: Pool<ModuleKey, (Arc<Shader>, u32), Arc<Module>>,
    /// `None` while a worker has it. Failures are kept too, so that none is built in every frame.
    built: Pool<PipelineKey, (ModuleKey, u32, PipelineState), Option<Built>>,
    /// Whether the caller will wait, and so can as well do the work.
    pub(crate) is_blocking: bool,
}

impl Pipelines {
    pub(crate) fn new(
        device: &wgpu::Device,
        options: &Options,
        layouts: &Arc<Layouts>,
        mut shaders: Shaders,
    ) -> Pipelines {
        for (_, _, cuts) in shaders.iter_mut() {
            cuts.clear();
        }
        let builder = Builder::new(device, options, layouts).into();
        let (passes, modules, built) = Default::default();
        Pipelines {
            builder,
            workers: Workers::new(&options.executor),
            shaders,
            passes,
            caches: Vec::new(),
            registered: 0,
            modules,
            built,
            is_blocking: !crate::tier::has_workers(device),
        }
    }

    pub(crate) fn cache(&self) -> Option<&wgpu::PipelineCache> {
        self.builder.cache.as_ref()
    }

    pub(crate) fn descriptor(&self, pass: usize) -> &PassDescriptor {
        &self.passes[pass].pass.descriptor
    }

    /// A pass that is not yet among [`passes`](Self::passes).
    pub(crate) fn register(
        &mut self,
        descriptor: PassDescriptor,
    ) -> Result<Registered, Diagnostics> {
        let pass = self.builder.pass(descriptor)?;
        self.registered += 1;
        let alike = self.passes.iter().find(|known| known.pass.source == pass.source);
        Ok(Registered {
            source_number: alike.map_or(self.registered, |alike| alike.source_number),
            number: self.registered,
            pass: pass.into(),
        })
    }

    /// Checks a pass's WGSL without a material.
    pub(crate) fn validate(&self, registered: &Registered) -> Result<(), Diagnostics> {
        let source: &PassSource = &registered.pass.source;
        Shader::from(Arc::new(Program::blank())).validate(Some(source), &self.builder.options)
    }

    /// What a pass needs of a shader.
    pub(crate) fn cut(
        &mut self,
        shader: ShaderKey,
        pass: usize,
        state: &PipelineState,
    ) -> Arc<Shader> {
        let key = (self.passes[pass].source_number, state.coverage == Preset::Opaque);
        if let Some((_, known)) = self.shaders[shader].iter().find(|cut| cut.0 == key) {
            return known.clone();
        }
        let cut =
            Arc::new(self.shaders.key(shader).for_pass(&self.passes[pass].pass.source, key.1));
        self.shaders[shader]
            .retain(|cut| self.passes.iter().any(|pass| pass.source_number == cut.0.0));
        self.shaders[shader].push((key, cut.clone()));
        cut
    }

    pub(crate) fn inputs(
        &self,
        program: &Program,
        pass: usize,
        state: &PipelineState,
    ) -> matgraph_codegen::Inputs {
        program.for_pass(&self.passes[pass].pass.source, state.coverage == Preset::Opaque).inputs()
    }

    /// Counts a user of a pipeline, which a worker builds if it is new.
    pub(crate) fn acquire(
        &mut self,
        cut: Arc<Shader>,
        pass: usize,
        state: PipelineState,
        urgency: Urgency,
    ) -> PipelineKey {
        let Registered { pass, number, source_number } = &self.passes[pass];
        let module = self.modules.acquire((cut.clone(), *source_number), |_, _| Arc::default());
        let pipeline = self.built.acquire((module, *number, state), |id, (_, _, state)| {
            let builder = self.builder.clone();
            let module = self.modules[module].clone();
            let pass = pass.clone();
            let state = state.clone();
            let caches = self.caches.clone();
            let job = move || (id, builder.pipeline(&cut, &module, &caches, &pass, &state));
            self.workers.queue(job, urgency);
            None
        });
        self.hand_over();
        // A pipeline counts as one user of its module.
        if self.built.users(pipeline) > 1 {
            self.modules.release(module);
        }
        pipeline
    }

    pub(crate) fn source(&self, pass: usize) -> &PassSource {
        &self.passes[pass].pass.source
    }

    /// The interpreter's pipeline, if it is ready.
    pub(crate) fn interpreter(
        &self,
        pass: usize,
        state: PipelineState,
        requirements: Requirements,
    ) -> Option<PipelineKey> {
        let pass = &self.passes[pass];
        let module = self
            .modules
            .find(&(Shader::interpreter_for(requirements).into(), pass.source_number))?;
        self.built
            .find(&(module, pass.number, state))
            .filter(|&pipeline| matches!(self.get(pipeline), Some(Ok(_))))
    }

    pub(crate) fn release(&mut self, pipeline: PipelineKey) {
        if let Some(((module, ..), _)) = self.built.release(pipeline) {
            self.modules.release(module);
        }
    }

    /// `None` until it is built, and once it is freed.
    pub(crate) fn get(&self, pipeline: PipelineKey) -> Option<&Built> {
        self.built.get(pipeline)?.as_ref()
    }

    /// Lets the workers have what a blocking caller has not waited for.
    pub(crate) fn hand_over(&mut self) {
        if !self.is_blocking {
            self.workers.hand_over();
        }
    }

    pub(crate) fn finish(&self) {
        self.workers.finish();
    }

    pub(crate) fn progress(&self) -> [usize; 2] {
        self.workers.progress()
    }

    /// Takes in what the workers have built, and gives whether there was any. Nobody asks how the
    /// interpreter's turned out, so those faults become warnings.
    pub(crate) fn receive(&mut self, warnings: &mut Diagnostics) -> bool {
        let arrived = self.workers.take();
        let has_any = !arrived.is_empty();
        for (id, built) in arrived {
            if let (Err(faults), Some(_)) = (&built, self.built.get(id))
                && self.modules.key(self.built.key(id).0).0.is_interpreter()
            {
                warnings.extend(faults.iter().cloned());
            }
            if let Some(slot) = self.built.get_mut(id) {
                *slot = Some(built.clone());
            }
        }
        has_any
    }

    /// How many modules and finished pipelines draw materials.
    pub(crate) fn counts(&self) -> [usize; 2] {
        let is_materials = |module: ModuleKey| !self.modules.key(module).0.is_blank();
        let pipelines = self
            .built
            .iter()
            .filter(|(_, key, pipeline)| matches!(pipeline, Some(Ok(_))) && is_materials(key.0));
        [self.modules.iter().filter(|entry| is_materials(entry.0)).count(), pipelines.count()]
    }
}
