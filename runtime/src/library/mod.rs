//! The library: what a host calls.

mod parameters;
mod rows;

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use matgraph_codegen::{Compiled, Registers};
use matgraph_graph::{Diagnostics, Material};
use rustc_hash::FxHashMap;

use crate::bindings::Bindings;
use crate::family::{Family, Variant};
use crate::handles::{InstanceKey, LibraryId};
use crate::instances::Instances;
use crate::pipelines::{Pipelines, ShaderKey};
use crate::table::Table;
use crate::{Batch, Error, Instance, Options, Pass, PassDescriptor, Template};

/// The materials of one device: templates, instances, and the GPU objects that draw them.
///
/// In each frame, set values, call [`upload`](Library::upload), and [`bind`](Library::bind) the
/// [`batch`](Library::batch) of what is drawn.
pub struct Library {
    id: LibraryId,
    device: wgpu::Device,
    queue: wgpu::Queue,
    group: u32,
    families: Vec<Family>,
    /// By the address of the graph, which its family keeps alive.
    family_of_graph: FxHashMap<usize, u32>,
    instances: Instances,
    registers: Registers,
    table: Table,
    bindings: Bindings,
    pipelines: Pipelines,
    warnings: Diagnostics,
    uploaded_bytes: u64,
}

/// What a library holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stats {
    /// Compiled variants of graphs.
    pub templates: usize,
    /// Instances, each template's own included.
    pub instances: usize,
    /// Distinct programs.
    pub programs: usize,
    /// Shader modules, over all passes.
    pub shaders: usize,
    /// Render pipelines, over all passes.
    pub pipelines: usize,
    /// Images on the GPU.
    pub textures: usize,
    /// Material bind groups.
    pub bind_groups: usize,
    /// The bytes of the table that hold values.
    pub value_bytes: u64,
    /// The bytes that the last [`Library::upload`] wrote.
    pub uploaded_bytes: u64,
}

impl Library {
    /// An empty library. It binds no more textures than the device allows a stage.
    pub fn new(device: &wgpu::Device, queue: &wgpu::Queue, mut options: Options) -> Library {
        static MADE: AtomicU32 = AtomicU32::new(0);
        let limits = device.limits();
        let most =
            limits.max_sampled_textures_per_shader_stage.min(limits.max_samplers_per_shader_stage);
        options.shader.textures = options.shader.textures.min(most);
        Library {
            id: LibraryId(MADE.fetch_add(1, Ordering::Relaxed)),
            device: device.clone(),
            queue: queue.clone(),
            group: options.shader.group,
            families: Vec::new(),
            family_of_graph: FxHashMap::default(),
            instances: Instances::default(),
            registers: Registers::default(),
            table: Table::new(device),
            bindings: Bindings::new(device, queue, &options),
            pipelines: Pipelines::new(device, &options.shader),
            warnings: Diagnostics::default(),
            uploaded_bytes: 0,
        }
    }

    /// Compiles a material and reads its images. It builds no pipeline.
    pub fn add(&mut self, material: &Material) -> Result<Template, Error> {
        let graph = material.graph();
        let family = *self.family_of_graph.entry(Arc::as_ptr(graph).addr()).or_insert_with(|| {
            self.families.push(Family::new(graph.clone()));
            self.families.len() as u32 - 1
        });
        let variant =
            self.families[family as usize].variant_for(&material.values(), &mut self.pipelines)?;
        let key = self.instances.add_root(family);
        for (id, value) in material.overrides() {
            self.instances.replace(key, id.index(), Some(value.clone()));
        }
        self.rewrite(key, variant);
        if let Err(error) = self.bindings.check_fits(self.instances.records[key].textures) {
            self.remove_key(key);
            return Err(error);
        }
        let compiled = &self.families[family as usize].variants[variant as usize].compiled;
        self.warnings.extend(compiled.warnings().iter().cloned());
        Ok(Template(Instance { library: self.id, key }))
    }

    /// A new instance of a template or of another instance. It follows its parent's values until
    /// it overrides them.
    pub fn instantiate(&mut self, parent: impl Into<Instance>) -> Result<Instance, Error> {
        let parent = self.key(parent.into())?;
        let key = self.instances.add_child(parent);
        self.table.set_row(key.slot(), self.table.row(parent.slot()));
        Ok(Instance { library: self.id, key })
    }

    /// Removes an instance and frees its row. Its children keep the values that they inherited.
    pub fn remove(&mut self, instance: impl Into<Instance>) -> Result<(), Error> {
        self.key(instance.into()).map(|key| self.remove_key(key))
    }

    /// The variant that draws an instance: its program, render state and parameter descriptors.
    pub fn compiled(&self, instance: impl Into<Instance>) -> Result<&Compiled, Error> {
        self.key(instance.into()).map(|key| &self.variant(key).compiled)
    }

    /// Sets what the `time` and `frame` nodes give. Both start at 0.
    pub fn set_time(&mut self, seconds: f32, frame: u32) {
        self.table.set_clock(seconds, frame as f32);
    }

    /// Queues the rows that changed. Call it after the frame's changes, before any
    /// [`bind`](Library::bind).
    pub fn upload(&mut self) -> Result<(), Error> {
        let upload = self.table.upload(&self.device, &self.queue)?;
        self.uploaded_bytes = upload.bytes;
        if upload.has_grown {
            self.bindings.invalidate();
        }
        Ok(())
    }

    /// Registers one of the host's passes.
    pub fn add_pass(&mut self, descriptor: PassDescriptor) -> Result<Pass, Error> {
        let index =
            self.pipelines.add_pass(descriptor, &self.bindings.layout).map_err(Error::Pipeline)?;
        Ok(Pass { library: self.id, index })
    }

    /// What draws an instance in a pass. The first call for a program and a render state builds
    /// their pipeline.
    ///
    /// An instance keeps its batch until a texture, or a parameter that picks a variant, changes.
    pub fn batch(&mut self, instance: impl Into<Instance>, pass: Pass) -> Result<Batch, Error> {
        let key = self.key(instance.into())?;
        self.check_owner(pass.library)?;
        let (variant, textures) = (self.variant(key), self.instances.records[key].textures);
        self.bindings.check_fits(textures)?;
        let shader = ShaderKey { program: variant.program, pass: pass.index };
        let pipeline =
            self.pipelines.find(shader, variant.compiled.state()).map_err(Error::Pipeline)?;
        Ok(Batch { library: self.id, pipeline, textures })
    }

    /// Sets a batch's pipeline and the material bind group. The host then draws.
    pub fn bind(&self, batch: Batch, pass: &mut wgpu::RenderPass<'_>) -> Result<(), Error> {
        self.check_owner(batch.library)?;
        pass.set_pipeline(self.pipelines.get(batch.pipeline));
        pass.set_bind_group(self.group, self.bindings.group(batch.textures, &self.table), &[]);
        Ok(())
    }

    /// The warnings since the last call: what is approximated, and images that cannot be read.
    pub fn take_warnings(&mut self) -> Diagnostics {
        self.warnings.tidy();
        std::mem::take(&mut self.warnings)
    }

    /// Counts what the library holds.
    pub fn stats(&self) -> Stats {
        Stats {
            templates: self.families.iter().map(|family| family.variants.len()).sum(),
            instances: self.instances.records.len(),
            programs: self.pipelines.program_count(),
            shaders: self.pipelines.shader_count(),
            pipelines: self.pipelines.pipeline_count(),
            textures: self.bindings.textures.count(),
            bind_groups: self.bindings.group_count(),
            value_bytes: self.table.value_bytes(),
            uploaded_bytes: self.uploaded_bytes,
        }
    }

    fn check_owner(&self, library: LibraryId) -> Result<(), Error> {
        if library == self.id { Ok(()) } else { Err(Error::StaleHandle) }
    }

    fn key(&self, instance: Instance) -> Result<InstanceKey, Error> {
        self.check_owner(instance.library)?;
        self.instances.records.get(instance.key).map(|_| instance.key).ok_or(Error::StaleHandle)
    }

    fn family(&self, key: InstanceKey) -> &Family {
        &self.families[self.instances.records[key].family as usize]
    }

    fn variant(&self, key: InstanceKey) -> &Variant {
        &self.family(key).variants[self.instances.records[key].variant as usize]
    }
}
