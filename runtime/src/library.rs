//! The library's public API. Calls about values go to the store, and calls about drawing go to the
//! objects of the device.

use std::path::Path;
use std::sync::Arc;

use indexmap::IndexSet;
use matgraph_graph::{
    Animation, Diagnostics, Material, Pack, Preset, RenderState, Resolver, Script, Value, ValueType,
};
use matgraph_store::compiler::{Assignment, Compiled, Inputs};
use matgraph_store::{ClassId, ShaderOptions, Store};
use rustc_hash::FxBuildHasher;

use crate::batches::Warmth;
use crate::gpu::Gpu;
use crate::handles::Revision;
use crate::jobs::{Dispatcher, JobKind};
use crate::stamps::Stamps;
use crate::textures::Sharing;
use crate::{
    Batch, Error, Instance, Options, Param, Pass, PassDescriptor, Progress, Setting, Stats,
    Template, tier,
};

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
    pub(crate) store: Store,
    pub(crate) gpu: Gpu,
    /// The options as the host gave them, before they were fitted to the device.
    wanted: Options,
    /// What the host last gave to `set_blocking`.
    wants_blocking: bool,
}

/// Making and removing materials.
impl Library {
    /// An empty library, on the best tier that the device and the options allow.
    pub fn new(device: &wgpu::Device, queue: &wgpu::Queue, options: Options) -> Library {
        let fitted = tier::fitted(&options, device);
        let store = Store::new(tier::store_options(&fitted, device));
        let gpu = Gpu::new(device, queue, &fitted, &store);
        let mut library = Library { store, gpu, wanted: options, wants_blocking: false };
        library.set_blocking(false);
        library
    }

    /// The options of its shaders, with the tier and the count of textures that it picked.
    pub fn shader_options(&self) -> &ShaderOptions {
        &self.store.options().shader
    }

    /// Lets the materials that come from this [`Pack`] skip the compiler, and keep its merge plan in
    /// whatever order they are added. It gives `false` if the pack's cache is from another release or
    /// for another host; they draw the same then.
    ///
    /// The cache is trusted as your own code is, so do not give a stranger's pack. The library keeps
    /// it until you drop the pack and [`collect`](Library::collect).
    pub fn use_pack(&mut self, pack: &Pack) -> bool {
        self.store.use_pack(pack)
    }

    /// Compiles a material, and starts to read its images. It builds no pipeline.
    pub fn add(&mut self, material: &Material) -> Result<Template, Error> {
        self.edit(|store| store.add(material))
    }

    /// A new instance of a template or of another instance. It follows its parent's values and
    /// render state until it overrides them.
    pub fn instantiate(&mut self, parent: impl Into<Instance>) -> Result<Instance, Error> {
        self.store.instantiate(parent)
    }

    /// A copy of an instance, with the same parent. It does not follow the original.
    pub fn duplicate(&mut self, original: impl Into<Instance>) -> Result<Instance, Error> {
        self.edit(|store| store.duplicate(original))
    }

    /// Replaces a template's material. Its instances keep their handles, ids and overrides, and
    /// [`Param`]s follow their names. New values alone build no pipeline, unless they turn a lobe
    /// on or off.
    ///
    /// An override that no longer fits gives a warning, and lies dormant until a later reload makes
    /// it fit again. After an error, the old material stays.
    pub fn reload(&mut self, template: Template, material: &Material) -> Result<(), Error> {
        let old_programs = self.store.programs_under(template.into())?;
        self.edit(|store| store.reload(template, material))?;
        let replaced = &mut self.gpu.batches_mut().log.replaced;
        replaced.extend(old_programs);
        for program in self.store.programs_under(template.into())? {
            replaced.remove(&program);
        }
        Ok(())
    }

    /// Removes an instance or a template. Its children keep what they inherited. Its id still draws
    /// it for the grace period.
    pub fn remove(&mut self, instance: impl Into<Instance>) -> Result<(), Error> {
        self.edit(|store| store.remove(instance))
    }

    /// Frees at once whatever has no user, as after a level is unloaded.
    pub fn collect(&mut self) {
        self.edit(Store::collect);
        self.gpu.batches_mut().objects.free_given_up();
    }

    /// Moves to a new device, as after the old one is lost. Every template, instance, parameter,
    /// global and id stays, and so does [`set_blocking`](Library::set_blocking). Images are read
    /// again, and shaders are planned for the new device.
    ///
    /// Passes, batches and host textures belonged to the old device: add, warm and set them again.
    pub fn rebuild(&mut self, device: &wgpu::Device, queue: &wgpu::Queue) {
        self.collect();
        self.wanted.pipeline_cache = None;
        let fitted = tier::fitted(&self.wanted, device);
        self.store.move_to(&tier::store_options(&fitted, device));
        let old = std::mem::replace(&mut self.gpu, Gpu::new(device, queue, &fitted, &self.store));
        self.gpu.succeed(old);
        self.set_blocking(self.wants_blocking);
        self.plan();
    }
}

/// Values.
impl Library {
    /// Looks up a parameter once, for [`set`](Library::set). `T` must be its type.
    pub fn param<T: ValueType>(
        &self,
        template: impl Into<Instance>,
        name: &str,
    ) -> Result<Param<T>, Error> {
        self.store.param(template, name)
    }

    /// Overrides a parameter, for an instance and its descendants. It looks up no name, and runs
    /// only the part of the preshader that depends on the parameter. A texture that the device
    /// could not bind beside the others is refused.
    pub fn set<T: ValueType>(
        &mut self,
        instance: impl Into<Instance>,
        param: Param<T>,
        value: T,
    ) -> Result<(), Error> {
        self.edit(|store| store.set(instance, param, value))
    }

    /// Overrides a parameter or a switch by its name.
    pub fn set_by_name(
        &mut self,
        instance: impl Into<Instance>,
        name: &str,
        value: impl Into<Value>,
    ) -> Result<(), Error> {
        self.edit(|store| store.set_by_name(instance, name, value))
    }

    /// Lets a numeric parameter follow [`set_time`](Library::set_time), until it is set or cleared.
    pub fn animate(
        &mut self,
        instance: impl Into<Instance>,
        name: &str,
        animation: Animation,
    ) -> Result<(), Error> {
        self.edit(|store| store.animate(instance, name, animation))
    }

    /// Drops an override, so that the instance follows its parent again.
    pub fn clear(&mut self, instance: impl Into<Instance>, name: &str) -> Result<(), Error> {
        self.edit(|store| store.clear(instance, name))
    }

    /// The value of a parameter or a switch: an override, an inherited one, or the default. For a
    /// global, that is what [`set_global`](Library::set_global) gave last.
    pub fn get(&self, instance: impl Into<Instance>, name: &str) -> Result<&Value, Error> {
        self.store.get(instance, name)
    }

    /// The parameters and switches of an instance, in the graph's order.
    pub fn parameters(&self, instance: impl Into<Instance>) -> Result<Vec<Setting<'_>>, Error> {
        self.store.parameters(instance)
    }

    /// Adds an override to `material` for each value, animation and field of state in which an
    /// instance differs from it. To make an instance file, give it a new [`Material::instance_of`]
    /// the template's file.
    pub fn save_into(
        &self,
        instance: impl Into<Instance>,
        material: &mut Material,
    ) -> Result<(), Error> {
        self.store.save_into(instance, material)
    }

    /// An instance's render state, inherited fields included.
    pub fn state(&self, instance: impl Into<Instance>) -> Result<RenderState, Error> {
        self.store.state(instance)
    }

    /// Replaces an instance's own fields of the render state. The others follow its parent, or for
    /// a template its graph.
    pub fn set_state(
        &mut self,
        instance: impl Into<Instance>,
        state: impl Into<RenderState>,
    ) -> Result<(), Error> {
        self.edit(|store| store.set_state(instance, state))
    }

    /// Sets what the `time` and `frame` nodes give, and moves animations there. Both start at 0,
    /// and a time that is not finite counts as 0.
    pub fn set_time(&mut self, seconds: f64, frame: u32) {
        self.edit(|store| store.set_time(seconds, frame));
    }

    /// Sets a global for every material that declares it, now or later. No instance's row changes.
    pub fn set_global(&mut self, name: &str, value: impl Into<Value>) -> Result<(), Error> {
        self.store.set_global(name, value)
    }
}

/// Images.
impl Library {
    /// Gives the view that global textures and [`Texture::host`](matgraph_graph::Texture::host)
    /// mean by `name`. Without one, they are absent. One view can replace another at any time;
    /// the first, and `None`, need an [`upload`](Library::upload).
    ///
    /// It may be a 2D, array, cube or 3D view. One that cannot be filtered serves only as `scene_depth`.
    ///
    /// On the bindless tier, a 2D view joins the array of all images, so its materials share draws
    /// with any others. A view that passes can write does not, since no pass may bind what it writes.
    pub fn set_texture(
        &mut self,
        name: &str,
        view: Option<&wgpu::TextureView>,
    ) -> Result<(), Error> {
        self.set_host_view(name, view, Sharing::ByUsage)
    }

    /// As [`set_texture`](Library::set_texture), but the view joins the array of all images whatever
    /// its usages. That suits a texture that was a render target only while its mip levels were made.
    /// No pass that draws materials may write it.
    pub fn set_shared_texture(
        &mut self,
        name: &str,
        view: &wgpu::TextureView,
    ) -> Result<(), Error> {
        self.set_host_view(name, Some(view), Sharing::Always)
    }

    /// Changes [`Options::anisotropy`], as a quality setting does. It builds no pipeline.
    pub fn set_anisotropy(&mut self, samples: u16) {
        self.wanted.anisotropy = samples;
        self.gpu.batches_mut().objects.groups.replace_samplers(&self.wanted, self.store.options());
    }

    /// Reads an image file again. The old picture stays until the new one is ready, or if it is broken.
    pub fn reload_image(&mut self, path: impl AsRef<Path>) {
        self.gpu.textures.reload(path.as_ref());
    }

    /// The files of images for which the resolver has answered "not yet". Each upload asks for them
    /// again. One may repeat.
    pub fn awaited_files(&self) -> impl Iterator<Item = &Path> {
        self.gpu.textures.awaited_files()
    }

    /// Whether an instance shows what its values ask for. Until then it keeps the image that it had
    /// before an override or the look that it had before a change, or a stand-in draws it.
    pub fn is_ready(&self, instance: impl Into<Instance>) -> Result<bool, Error> {
        let instance = instance.into();
        Ok(self.store.is_ready(instance)?
            && !self.gpu.batches().is_approximate(self.store.class(instance)?))
    }
}

/// What a renderer must know of a material to give it its place in a frame.
impl Library {
    /// The variant that draws an instance: its program and parameter descriptors.
    pub fn compiled(&self, instance: impl Into<Instance>) -> Result<&Compiled, Error> {
        self.store.compiled(instance)
    }

    /// Which shader draws an instance, and why. New materials get their shaders here, as they do
    /// in [`upload`](Library::upload) and [`batch`](Library::batch), so add all of a level first.
    pub fn assignment(&mut self, instance: impl Into<Instance>) -> Result<&Assignment, Error> {
        self.plan();
        Ok(self.store.assignment(instance)?.expect("every variant in use is planned"))
    }

    /// Says which pipeline an instance ends on with its present values, and why.
    pub fn explain_pipeline(&mut self, instance: impl Into<Instance>) -> Result<String, Error> {
        self.plan();
        Ok(self
            .store
            .draw_key(self.store.class(instance)?)
            .expect("every class in use is planned")
            .explanation())
    }

    /// The name of the host's target that an instance fills. Without one, it gives a surface. A
    /// pass that asks for another gives it no batch.
    pub fn target(&self, instance: impl Into<Instance>) -> Result<Option<&str>, Error> {
        self.store.target(instance)
    }

    /// Whether a deferred renderer should draw an instance into the G-buffer, and not forward.
    /// No change of a number changes the answer: see [`RenderState::deferred`].
    pub fn is_deferred(&self, instance: impl Into<Instance>) -> Result<bool, Error> {
        self.store.is_deferred(instance)
    }

    /// The names of the host's textures that an instance reads, such as `scene_color` and
    /// `scene_depth`. They must be ready before it is drawn. A name may repeat.
    pub fn host_textures(
        &self,
        instance: impl Into<Instance>,
    ) -> Result<impl Iterator<Item = &str>, Error> {
        self.store.host_textures(instance)
    }

    /// Whether an instance, with its present values, refracts light from behind it. Draw such
    /// objects after the opaque scene, so that they can show it.
    ///
    /// A weight that varies over the surface or with the time counts, unless a factor of zero hides it.
    pub fn transmits(&self, instance: impl Into<Instance>) -> Result<bool, Error> {
        self.store.transmits(instance)
    }

    /// The furthest that an instance moves any vertex, for culling. It is the bound that the
    /// material declares, or else the length of a constant offset, or else infinity.
    pub fn offset_bound(&self, instance: impl Into<Instance>) -> Result<f32, Error> {
        self.store.offset_bound(instance)
    }

    /// The fields of `MgPoint` that an instance reads in a pass. A mesh needs no others: a shader
    /// that it shares may fetch them, but they do not reach its picture.
    pub fn inputs(&self, instance: impl Into<Instance>, pass: Pass) -> Result<Inputs, Error> {
        let (instance, passes) = (instance.into(), &self.gpu.batches().passes);
        let (graph, state) = (self.store.graph(instance)?, self.store.state(instance)?);
        let pass = passes.key(pass)?;
        let Some(drawn) = passes.drawn(pass, graph, state, self.shader_options()) else {
            return Ok(Inputs::default());
        };
        let is_opaque = drawn.in_pass.coverage == Preset::Opaque;
        Ok(self
            .store
            .compiled(instance)?
            .program()
            .for_pass(&passes[pass].current.source, is_opaque)
            .inputs())
    }
}

/// Passes, and the building of their pipelines ahead of need.
impl Library {
    /// Registers a variant of one of the host's passes. An equal descriptor gives the same pass, so
    /// variants can be added as they are needed. It builds no pipeline, unless a
    /// [replayed](Library::replay_pipelines) list asks for some.
    pub fn add_pass(&mut self, descriptor: PassDescriptor) -> Result<Pass, Error> {
        let (batches, context) = self.gpu.with_context(&self.store);
        batches.add_pass(descriptor, context)
    }

    /// Removes a pass, however often it was added. Its pipelines go with the next upload.
    pub fn remove_pass(&mut self, pass: Pass) -> Result<(), Error> {
        let batches = self.gpu.batches_mut();
        batches.remove_pass(batches.passes.key(pass)?);
        Ok(())
    }

    /// The variants of a pass that draw an instance's [extra passes](matgraph_graph::ExtraPass),
    /// in their order. Draw its mesh once more in each, with the same id. Most have none.
    pub fn extra_passes(
        &mut self,
        instance: impl Into<Instance>,
        pass: Pass,
    ) -> Result<&[Pass], Error> {
        let count = self.store.graph(instance.into())?.extra_passes().len();
        let (batches, context) = self.gpu.with_context(&self.store);
        batches.extra_passes(batches.passes.key(pass)?, count, context)
    }

    /// Gives new code to every pass whose script has the same path. Each material keeps its old
    /// pipeline until the new one is ready. After an error, all keep theirs.
    pub fn reload_script(&mut self, script: &Script) -> Result<(), Error> {
        self.gpu.batches_mut().reload_script(script, &self.store)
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
        self.build_ahead(Warmth::Interpreter, pass, states)
    }

    /// Starts to build a quick stand-in for a pass and some render states, so that every object of a
    /// level shows early. It has the base lobes alone and no noises, so its picture is approximate until
    /// [`is_ready`](Library::is_ready).
    pub fn warm_stand_in(
        &mut self,
        pass: Pass,
        states: impl IntoIterator<Item = impl Into<RenderState>>,
    ) -> Result<(), Error> {
        self.build_ahead(Warmth::StandIn, pass, states)
    }

    /// Says how much an instance counts towards [`Options::pipeline_budget`], such as by the share
    /// of the screen that it covers. Each counts 1 at first, and a child does not follow its parent.
    pub fn set_importance(
        &mut self,
        instance: impl Into<Instance>,
        importance: f32,
    ) -> Result<(), Error> {
        self.store.set_importance(instance, importance)
    }

    /// Under [`Options::image_budget`], says how many pixels one repeat of an instance's images
    /// spans on screen. The largest report of a frame counts, for up to 60 frames. An image that
    /// has never had a report gets the budget that the others leave.
    pub fn report_screen_size(
        &mut self,
        instance: impl Into<Instance>,
        pixels: f32,
    ) -> Result<(), Error> {
        let class = self.planned_class(instance.into(), "a size on screen", pixels)?;
        self.gpu
            .textures
            .report_size(self.store.draw_key(class).map_or(&[], |key| &key.images), pixels);
        Ok(())
    }

    /// Under [`Options::image_budget`], scales how much the images that an instance has now are wanted.
    /// Each starts at 1. With 0, an image gets no more than its small levels.
    pub fn set_image_priority(
        &mut self,
        instance: impl Into<Instance>,
        priority: f32,
    ) -> Result<(), Error> {
        let class = self.planned_class(instance.into(), "a priority", priority)?;
        self.gpu
            .textures
            .set_priority(self.store.draw_key(class).map_or(&[], |key| &key.images), priority);
        Ok(())
    }

    /// Checks a number that the host gave for an instance, and returns the instance's class.
    fn planned_class(
        &mut self,
        instance: Instance,
        what: &str,
        number: f32,
    ) -> Result<matgraph_store::ClassId, Error> {
        if !(number >= 0.0 && number.is_finite()) {
            let error = crate::Diagnostic::error(
                crate::Code::InvalidValue,
                format!("{what} cannot be {number}"),
            );
            return Err(Error::InvalidValue(
                error.with_help("give a finite number that is not negative"),
            ));
        }
        self.plan();
        self.store.class(instance)
    }

    /// Starts to build the pipeline of every instance in a pass, as a loading screen would. If the
    /// device cannot bind some instance, this gives that error, and still builds for the others.
    pub fn prepare(&mut self, pass: Pass) -> Result<(), Error> {
        let pass = self.gpu.batches_mut().passes.key(pass)?;
        self.plan();
        let classes = self.store.instances().filter_map(|instance| self.store.class(instance).ok());
        let classes: IndexSet<ClassId, FxBuildHasher> = classes.collect();
        let (batches, context) = self.gpu.with_context(&self.store);
        let mut outcome = Ok(());
        for class in classes {
            outcome = outcome.and(batches.request(class, pass, context));
        }
        outcome
    }

    /// Text that lists each pipeline that has been asked for, and those that were replayed. It
    /// leaves out what a reload has replaced, and holds the last 16,384 programs.
    pub fn used_pipelines(&self) -> String {
        self.gpu.batches().log.text()
    }

    /// Starts to build each pipeline of such a list as soon as its material and its pass are there,
    /// now or later. Lines that fit nothing, as after an upgrade, do nothing.
    pub fn replay_pipelines(&mut self, list: &str) -> Result<(), Error> {
        let log = &mut self.gpu.batches_mut().log;
        log.replay(list)?;
        self.store.follow_plan(log.plans());
        self.plan();
        let (batches, context) = self.gpu.with_context(&self.store);
        batches.replay_all(context);
        Ok(())
    }

    /// The driver's cache, where the backend has one. Save its data for [`Options::pipeline_cache`].
    pub fn pipeline_cache(&self) -> Option<&wgpu::PipelineCache> {
        self.gpu.pipeline_cache.as_ref()
    }

    /// Makes [`batch`](Library::batch) build an instance's best pipeline before it returns, as a tool
    /// that saves pictures wants. On native OpenGL, which builds under one lock, it always does.
    pub fn set_blocking(&mut self, is_blocking: bool) {
        self.wants_blocking = is_blocking;
        let must_block = !tier::has_workers(&self.gpu.device);
        self.gpu.batches_mut().set_blocking(is_blocking || must_block);
    }

    /// How many images and pipelines the workers have left.
    pub fn progress(&self) -> Progress {
        Progress::of(&self.gpu)
    }

    /// Blocks until every image is read, and every pipeline that was asked for is built. The next
    /// upload shows them. It does not wait for [files that are not there yet](Library::awaited_files),
    /// nor for a browser's verdict on a pipeline.
    pub fn wait(&mut self) {
        self.plan();
        self.gpu.textures.retry();
        self.gpu.batches_mut().objects.pipelines.finish();
        self.gpu.textures.finish();
        self.gpu.receive(&mut self.store);
    }
}

/// A frame.
impl Library {
    /// Ends a frame's changes: takes in the images and pipelines that are ready, frees what has expired, and
    /// queues the rows that changed. Call it once a frame, before any [`bind`](Library::bind).
    pub fn upload(&mut self) -> Result<(), Error> {
        if !crate::jobs::HAS_THREADS {
            crate::jobs::run_waiting(self.wanted.job_budget);
        }
        self.gpu.upload(&mut self.store)
    }

    /// What draws an instance in a pass now. The first call asks a worker for its pipeline. Until
    /// that is ready, this gives what drew the instance before a switch or a reload, or else the
    /// interpreter, if that is [warm](Library::warm).
    ///
    /// `None` if nothing is ready, or if the instance skips the pass or would write nothing in it.
    /// The answer holds until an upload, or a change to the instance.
    pub fn batch(
        &mut self,
        instance: impl Into<Instance>,
        pass: Pass,
    ) -> Result<Option<Batch>, Error> {
        self.plan();
        let class = self.store.class(instance)?;
        let (batches, context) = self.gpu.with_context(&self.store);
        batches.batch(class, batches.passes.key(pass)?, context)
    }

    /// As [`batch`](Library::batch), but several threads can call it at once. An instance that
    /// has changed since the last upload may get `None`.
    pub fn shared_batch(
        &self,
        instance: impl Into<Instance>,
        pass: Pass,
    ) -> Result<Option<Batch>, Error> {
        let class = self.store.class(instance)?;
        let pass = self.gpu.batches().passes.key(pass)?;
        self.gpu.shared_batch(class, pass, &self.store)
    }

    /// What draws a pass [without materials](crate::PassDescriptor::without_materials), such as one
    /// that lights a G-buffer, once it is ready. It still has the includes, the features and the
    /// cache. It draws both faces.
    pub fn plain_batch(&mut self, pass: Pass) -> Result<Option<Batch>, Error> {
        let batches = self.gpu.batches_mut();
        batches.plain_batch(batches.passes.key(pass)?, &self.store)
    }

    /// Sets a batch's pipeline, material bind group and stencil reference. The host then draws.
    pub fn bind(&self, batch: Batch, pass: &mut wgpu::RenderPass<'_>) -> Result<(), Error> {
        self.gpu.with_objects(batch, |pipeline, group| {
            pass.set_pipeline(pipeline.render()?);
            if let Some(group) = group {
                pass.set_bind_group(self.shader_options().group, group, &[]);
            }
            if let Some(reference) = batch.stencil_reference() {
                pass.set_stencil_reference(reference);
            }
            Ok(())
        })
    }

    /// As [`bind`](Library::bind), for a pass whose entry point is `@compute`.
    pub fn bind_compute(
        &self,
        batch: Batch,
        pass: &mut wgpu::ComputePass<'_>,
    ) -> Result<(), Error> {
        self.gpu.with_objects(batch, |pipeline, group| {
            pass.set_pipeline(pipeline.compute()?);
            if let Some(group) = group {
                pass.set_bind_group(self.shader_options().group, group, &[]);
            }
            Ok(())
        })
    }

    /// The render pipeline of a batch, for a host that binds it itself, as in a render bundle.
    pub fn pipeline(&self, batch: Batch) -> Result<wgpu::RenderPipeline, Error> {
        self.gpu.with_objects(batch, |pipeline, _| pipeline.render().cloned())
    }

    /// The material bind group of a batch, for [`ShaderOptions::group`]. A pass without materials has none.
    pub fn bind_group(&self, batch: Batch) -> Result<Option<wgpu::BindGroup>, Error> {
        self.gpu.with_objects(batch, |_, group| Ok(group.cloned()))
    }

    /// A number that stays the same while every batch, pipeline and bind group does. Record render
    /// bundles again when it changes. New numbers in materials change it only if they move an
    /// instance to another pipeline, as when they turn a lobe on.
    pub fn revision(&self) -> u64 {
        self.gpu.batches().bundle_revision(&self.store)
    }

    /// The warnings since the last call: what is approximated, and images that cannot be read.
    pub fn take_warnings(&mut self) -> Diagnostics {
        let mut warnings = self.store.take_warnings();
        warnings.extend(std::mem::take(&mut self.gpu.textures.warnings));
        warnings.extend(std::mem::take(&mut self.gpu.batches_mut().objects.warnings));
        warnings.tidy();
        warnings
    }

    /// Counts what the library holds.
    pub fn stats(&self) -> Stats {
        Stats::of(&self.store, &self.gpu)
    }
}

impl Library {
    /// Changes the store, and starts to read the images that it then wants.
    #[inline]
    fn edit<T>(&mut self, change: impl FnOnce(&mut Store) -> T) -> T {
        self.gpu.report_drawn(&mut self.store);
        let outcome = change(&mut self.store);
        self.gpu.follow(&mut self.store);
        outcome
    }

    #[inline]
    pub(crate) fn plan(&mut self) {
        self.edit(Store::plan);
    }

    fn build_ahead(
        &mut self,
        warmth: Warmth,
        pass: Pass,
        states: impl IntoIterator<Item = impl Into<RenderState>>,
    ) -> Result<(), Error> {
        let pass = self.gpu.batches_mut().passes.key(pass)?;
        if tier::has_workers(&self.gpu.device) {
            self.gpu.batches_mut().warm(
                warmth,
                pass,
                states.into_iter().map(Into::into),
                &self.store,
            );
        }
        Ok(())
    }

    fn set_host_view(
        &mut self,
        name: &str,
        view: Option<&wgpu::TextureView>,
        sharing: Sharing,
    ) -> Result<(), Error> {
        let layouts = self.gpu.batches_mut().objects.groups.layouts.clone();
        self.gpu.textures.set_host(name, view, sharing, &layouts)?;
        self.gpu.follow(&mut self.store);
        Ok(())
    }

    pub(crate) fn dispatcher(&self, kind: JobKind) -> Dispatcher {
        Dispatcher::new(&self.wanted, kind)
    }

    /// The files that images were read from, and what read them.
    pub(crate) fn image_stamps(&self) -> (Arc<dyn Resolver>, Stamps) {
        (self.wanted.resolver.clone(), self.gpu.textures.stamps())
    }

    pub(crate) fn batch_revision(&self) -> Revision {
        self.gpu.batches().revision(&self.store)
    }

    /// The name of a pass, or `None` if it is removed, or belongs to another library or an earlier
    /// device.
    pub(crate) fn pass_name(&self, pass: Pass) -> Option<String> {
        let passes = &self.gpu.batches().passes;
        Some(passes[passes.key(pass).ok()?].current.descriptor.name.clone())
    }
}
