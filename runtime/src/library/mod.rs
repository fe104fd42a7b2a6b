//! The library: what a host calls.

mod classes;
mod drawing;
mod frame;
mod lifetimes;
mod listing;
mod packs;
mod pages;
mod parameters;
mod passes;
mod planning;
mod reload;
mod replay;
mod rows;
mod scene;
mod stats;
mod variants;

use std::collections::VecDeque;
use std::sync::Arc;

use matgraph_codegen::{Compiled, Planner, Program, Registers, ShaderOptions};
use matgraph_graph::{Diagnostic, Diagnostics, Material, RenderState, Resolver};
use rustc_hash::FxHashMap;
use slotmap::SlotMap;

use self::frame::Globals;
use self::lifetimes::Retired;
pub use self::listing::Setting;
pub use self::passes::Progress;
use self::passes::Uses;
use self::planning::{LoadedBytecode, Unplanned};
use self::replay::PipelineLog;
pub use self::stats::Stats;
use crate::bindings::Bindings;
use crate::class::{Class, ClassKey, DrawKey};
use crate::family::{BytecodeKey, Family, FamilyKey, ProgramId, Variant, VariantKey};
use crate::handles::{InstanceKey, Owner, Revision};
use crate::instances::Instances;
use crate::pipelines::Pipelines;
use crate::pool::{Pool, slot};
use crate::stamps::Stamps;
use crate::table::Table;
use crate::textures::Textures;
use crate::{Error, Executor, Instance, Options, Template, tier};

/// The materials of one device: templates, instances, and the GPU objects that draw them.
///
/// In each frame, set values, call [`upload`](Library::upload), and [`bind`](Library::bind) the
/// [`batch`](Library::batch) of what is drawn.
///
/// ```
/// use matgraph::{Error, Instance, Library, Param, Pass};
///
/// fn frame(
///     library: &mut Library,
///     (ember, glow): (Instance, Param<f32>),
///     forward: Pass,
///     pass: &mut wgpu::RenderPass,
/// ) -> Result<(), Error> {
///     library.set(ember, glow, 0.7)?;
///     library.upload()?;
///     if let Some(batch) = library.batch(ember, forward)? {
///         library.bind(batch, pass)?;
///         pass.draw(0..3, ember.id()..ember.id() + 1);
///     }
///     Ok(())
/// }
/// ```
pub struct Library {
    id: Owner,
    /// Marks passes and batches, so that those of an earlier device are refused.
    device_id: Owner,
    device: wgpu::Device,
    queue: wgpu::Queue,
    /// As the host gave them.
    wanted: Options,
    /// As the device allows them.
    options: Options,
    families: SlotMap<FamilyKey, Family>,
    /// By the address of the graph, which its family keeps alive.
    family_of_graph: FxHashMap<usize, FamilyKey>,
    variants: SlotMap<VariantKey, Variant>,
    programs: Pool<ProgramId, Arc<Program>, ()>,
    planner: Planner,
    unplanned: Unplanned,
    codes: Pool<BytecodeKey, Arc<Program>, LoadedBytecode>,
    /// By template.
    template_files: FxHashMap<InstanceKey, TemplateFile>,
    classes: Pool<ClassKey, DrawKey, Class>,
    instances: Instances,
    globals: Globals,
    registers: Registers,
    table: Table,
    /// The instances that may have a segment in another page than their variant.
    maybe_misplaced: Vec<InstanceKey>,
    textures: Textures,
    bindings: Bindings,
    pipelines: Pipelines,
    /// By pass.
    uses: Vec<Uses>,
    pipeline_log: PipelineLog,
    /// What waits out its grace period, with the frame in which that began.
    retired: VecDeque<(u64, Retired)>,
    frame: u64,
    /// Counts the changes after which an instance may have another batch.
    changes: u64,
    /// Counts the arrivals of pipelines, after which a class may have another batch.
    arrivals: u64,
    /// What the host last gave to `set_blocking`.
    wants_blocking: bool,
    warnings: Diagnostics,
    uploaded_bytes: u64,
}

/// What a template was given by its file, so that a reload can tell that from what the host set.
struct TemplateFile {
    material: Material,
    state: RenderState,
}

impl Library {
    /// An empty library, on the best tier that the device and the options allow.
    pub fn new(device: &wgpu::Device, queue: &wgpu::Queue, options: Options) -> Library {
        let fitted = tier::fitted(&options, device);

        let bindings = Bindings::new(device, &fitted);
        Library {
            programs: Pool::default(),
            planner: planning::planner(&fitted, device),
            unplanned: Unplanned::default(),
            codes: Pool::default(),
            template_files: FxHashMap::default(),
            uses: Vec::new(),
            pipeline_log: PipelineLog::default(),
            arrivals: 0,
            id: Owner::new(),
            device_id: Owner::new(),
            device: device.clone(),
            queue: queue.clone(),
            families: SlotMap::default(),
            family_of_graph: FxHashMap::default(),
            variants: SlotMap::default(),
            classes: Pool::default(),
            instances: Instances::default(),
            globals: Globals::default(),
            registers: Registers::default(),
            table: Table::new(device, &fitted.shader),
            maybe_misplaced: Vec::new(),
            textures: Textures::new(device, queue, &fitted),
            pipelines: Pipelines::new(device, &fitted, &bindings.layouts, Pool::default()),
            bindings,
            retired: VecDeque::new(),
            frame: 0,
            changes: 0,
            wants_blocking: false,
            warnings: Diagnostics::default(),
            uploaded_bytes: 0,
            wanted: options,
            options: fitted,
        }
    }

    /// The options of its shaders, with the tier and the count of textures that it picked.
    pub fn shader_options(&self) -> &ShaderOptions {
        &self.options.shader
    }

    /// Compiles a material, and starts to read its images. It builds no pipeline.
    pub fn add(&mut self, material: &Material) -> Result<Template, Error> {
        let checkpoint = self.checkpoint();
        let variant = self.acquire_variant(material.graph(), &material.values())?;
        let key = self.instances.add(None);
        self.adopt(key, material, variant);
        self.rewrite(key, variant);
        self.release_variant(variant);
        if let Err(error) = self.check_subtree_fits(key) {
            self.remove_key(key);
            self.discard_since(checkpoint);
            return Err(error);
        }
        Ok(Template(Instance { library: self.id, key }))
    }

    /// A new instance of a template or of another instance. It follows its parent's values and
    /// render state until it overrides them.
    pub fn instantiate(&mut self, parent: impl Into<Instance>) -> Result<Instance, Error> {
        let parent = self.key(parent.into())?;
        let key = self.instances.add(Some(parent));
        self.instances.records[key].class =
            self.classes.retain(self.instances.records[parent].class);
        self.table.set_row(slot(key), self.table.row(slot(parent)));
        Ok(Instance { library: self.id, key })
    }

    /// A copy of an instance, with the same parent. It does not follow the original.
    pub fn duplicate(&mut self, original: impl Into<Instance>) -> Result<Instance, Error> {
        let original = self.key(original.into())?;
        let key = self.instances.add(self.instances.parent(original));
        self.instances.hand_down(original, key);
        self.rewrite(key, self.draw_key(original).variant);
        Ok(Instance { library: self.id, key })
    }

    /// Removes an instance or a template. Its children keep what they inherited. Its id still draws
    /// it for the grace period.
    pub fn remove(&mut self, instance: impl Into<Instance>) -> Result<(), Error> {
        self.key(instance.into()).map(|key| self.remove_key(key))
    }

    /// The variant that draws an instance: its program and parameter descriptors.
    pub fn compiled(&self, instance: impl Into<Instance>) -> Result<&Compiled, Error> {
        self.key(instance.into()).map(|key| &*self.variant(key).compiled)
    }

    /// An instance's render state, inherited fields included.
    pub fn state(&self, instance: impl Into<Instance>) -> Result<RenderState, Error> {
        self.key(instance.into()).map(|key| self.draw_key(key).state)
    }

    /// Replaces an instance's own fields of the render state. The others follow its parent, or for
    /// a template its graph.
    pub fn set_state(
        &mut self,
        instance: impl Into<Instance>,
        state: impl Into<RenderState>,
    ) -> Result<(), Error> {
        let root = self.key(instance.into())?;
        self.instances.set_state(root, state.into());
        for key in self.instances.subtree(root).collect::<Vec<_>>() {
            self.classify(key, self.draw_key(key).variant, None);
        }
        Ok(())
    }

    /// Whether a deferred renderer should draw an instance into the G-buffer, and not forward.
    /// No change of a number changes the answer: see [`RenderState::deferred`].
    pub fn is_deferred(&self, instance: impl Into<Instance>) -> Result<bool, Error> {
        let key = self.key(instance.into())?;
        let state = &self.draw_key(key).state;
        let is_blended =
            state.preset().is_transparent() || state.blend.is_some() || state.write_mask.is_some();
        Ok(!is_blended && state.deferred.unwrap_or_else(|| self.variant(key).fits_gbuffer()))
    }

    /// The warnings since the last call: what is approximated, and images that cannot be read.
    pub fn take_warnings(&mut self) -> Diagnostics {
        self.warnings.tidy();
        std::mem::take(&mut self.warnings)
    }

    /// Gives a template the overrides, the animations and the state of a material.
    fn adopt(&mut self, key: InstanceKey, material: &Material, variant: VariantKey) {
        let variant = &self.variants[variant];
        let overrides = material.overrides();
        let mut state = material.state();
        if state.deferred.is_none() && !overrides.is_empty() {
            state.deferred = (!variant.compiled.fits_gbuffer(&material.values())
                && variant.fits_gbuffer())
            .then_some(false);
        }
        self.warnings.extend(variant.compiled.warnings().iter().cloned());
        self.instances.set_state(key, state);
        for (id, value) in overrides {
            self.instances.replace(key, id.index(), Some(value.clone()));
        }
        for (id, animation) in material.animations() {
            self.instances.replace(key, id.index(), Some(animation.at(self.globals.seconds)));
            self.instances.set_animation(key, id.index(), Some(animation.clone()));
        }
        self.template_files.insert(key, TemplateFile { material: material.clone(), state });
    }

    pub(crate) fn executor(&self) -> &Executor {
        &self.options.executor
    }

    /// The files that images were read from, and what read them.
    pub(crate) fn image_stamps(&self) -> (Arc<dyn Resolver>, Stamps) {
        (self.options.resolver.clone(), self.textures.stamps())
    }

    pub(crate) fn revision(&self) -> Revision {
        (self.device_id, self.changes)
    }

    pub(crate) fn device_and_queue(&self) -> (&wgpu::Device, &wgpu::Queue) {
        (&self.device, &self.queue)
    }

    pub(crate) fn live_count(&self) -> usize {
        self.instances.live_count()
    }

    pub(crate) fn live_instances(&self) -> Vec<Instance> {
        let keys = self.instances.records.keys().filter(|&key| self.instances.is_live(key));
        keys.map(|key| Instance { library: self.id, key }).collect()
    }

    /// Instances of one class have the same batch. A removed instance has no class.
    #[inline]
    pub(crate) fn class_of(&mut self, instance: Instance) -> Option<ClassKey> {
        self.plan_pending();
        self.instances.class(instance.key).filter(|_| instance.library == self.id)
    }

    pub(crate) fn material_name(&self, instance: Instance) -> Option<&str> {
        let key = self.key(instance).ok()?;
        let file = self.instances.lineage(key).find_map(|key| self.template_files.get(&key));
        Some(file.map_or(self.family(key).graph.name(), |file| file.material.name()))
    }

    /// Adds a warning, unless the host has yet to take one that says the same.
    pub(crate) fn warn_once(&mut self, warning: Diagnostic) {
        if self.warnings.iter().all(|known| known.message() != warning.message()) {
            self.warnings.push(warning);
        }
    }

    #[inline]
    fn key(&self, instance: Instance) -> Result<InstanceKey, Error> {
        let is_live = instance.library == self.id && self.instances.is_live(instance.key);
        if is_live { Ok(instance.key) } else { Err(Error::StaleHandle) }
    }

    fn draw_key(&self, key: InstanceKey) -> &DrawKey {
        self.classes.key(self.instances.records[key].class)
    }

    fn variant(&self, key: InstanceKey) -> &Variant {
        &self.variants[self.draw_key(key).variant]
    }

    fn family(&self, key: InstanceKey) -> &Family {
        &self.families[self.variant(key).family]
    }
}
