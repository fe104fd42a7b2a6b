//! The store's public API. Each call checks its handles, and leaves the work to one of the store's
//! parts.

use std::collections::{BTreeSet, HashSet};

use matgraph_codegen::{Assignment, Compiled, ProgramKey, Requirements, Shader, pipeline_state};
use matgraph_graph::{Animation, Diagnostics, Material, Pack, RenderState, Value, ValueType};

use crate::handles::{InstanceKey, Owner};
use crate::planning::Planning;
use crate::reload::TemplateFiles;
use crate::rows::{Rows, lifetimes, overriding, paging, previous, samplers, settling};
use crate::table::CHUNK_BYTES;
use crate::{
    ClassId, Commit, DrawKey, Error, Events, ImageId, ImageRequest, ImageState, Instance,
    PackCaches, Param, Setting, ShaderChoice, StoreOptions, TableId, Template, settings,
};

/// Templates and instances, with all that a host needs to draw them.
///
/// In each frame, set values, call [`commit`](Store::commit), and apply what it gives. Then draw
/// each instance as the [`draw_key`](Store::draw_key) of its [`class`](Store::class) says.
pub struct Store {
    id: Owner,
    rows: Rows,
    planning: Planning,
    files: TemplateFiles,
    /// Whether a class with a previous look has been marked as drawn since the last commit.
    has_looks_to_end: bool,
}

/// Counts of what a store holds. Things in their grace period still count, except instances.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct StoreStats {
    /// Compiled variants of graphs.
    pub variants: usize,
    /// Instances, each template's own included.
    pub instances: usize,
    /// Distinct programs, before any are merged.
    pub programs: usize,
    /// The bytes of the table that hold rows.
    pub row_bytes: u64,
    /// The bytes of the table that hold values.
    pub value_bytes: u64,
}

/// Making and removing materials.
impl Store {
    /// An empty store.
    pub fn new(options: StoreOptions) -> Store {
        Store {
            id: Owner::unique(),
            planning: Planning::new(&options),
            rows: Rows::new(options),
            files: TemplateFiles::default(),
            has_looks_to_end: false,
        }
    }

    /// The options that the store was given.
    pub fn options(&self) -> &StoreOptions {
        &self.rows.options
    }

    /// Lets the materials that come from this [`Pack`] skip the compiler, and keep its plan in
    /// whatever order they are added. It gives `false` if the pack's cache is from another release or
    /// for another host; they draw the same then.
    ///
    /// The cache is trusted as your own code is, so do not give a stranger's pack. The store keeps
    /// it until you drop the pack and [`collect`](Store::collect).
    pub fn use_pack(&mut self, pack: &Pack) -> bool {
        let Some(cache) = self.rows.variants.caches.add(pack, &self.rows.options.shader) else {
            return false;
        };
        self.planning.promoting.promoter.follow(cache.precedents().iter().copied());
        true
    }

    /// Compiles a material.
    pub fn add(&mut self, material: &Material) -> Result<Template, Error> {
        let key = self.files.add(&mut self.rows, material)?;
        Ok(Template(self.handle(key)))
    }

    /// A new instance of a template or of another instance. It follows its parent's values and
    /// render state until it overrides them.
    #[inline]
    pub fn instantiate(&mut self, parent: impl Into<Instance>) -> Result<Instance, Error> {
        let key = self.rows.add_child(self.key(parent.into())?);
        Ok(self.handle(key))
    }

    /// A copy of an instance, with the same parent. It does not follow the original.
    pub fn duplicate(&mut self, original: impl Into<Instance>) -> Result<Instance, Error> {
        let original = self.key(original.into())?;
        let key = self.rows.instances.add(self.rows.instances.parent(original));
        self.rows.instances.hand_down(original, key);
        self.rows.rewrite(key, self.rows.identity(original).variant);
        Ok(self.handle(key))
    }

    /// Replaces a template's material. Its instances keep their handles, ids and overrides, and
    /// [`Param`]s follow their names. New values alone need no new shader.
    ///
    /// An override that no longer fits gives a warning, and lies dormant until a later reload makes
    /// it fit again. After an error, the old material stays.
    pub fn reload(&mut self, template: Template, material: &Material) -> Result<(), Error> {
        let root = self.key(template.into())?;
        self.files.reload(&mut self.rows, root, material)
    }

    /// Removes an instance or a template. Its children keep what they inherited. Its id still draws
    /// it for the grace period.
    pub fn remove(&mut self, instance: impl Into<Instance>) -> Result<(), Error> {
        let key = self.key(instance.into())?;
        self.files.remove(&mut self.rows, key);
        self.planning.promoting.importance.remove(&key);
        Ok(())
    }

    /// Frees at once whatever has no user, as after a level is unloaded.
    pub fn collect(&mut self) {
        self.end_previous_looks();
        lifetimes::expire(&mut self.rows, u64::MAX);
        self.planning.promoting.forget_dropped(&mut self.rows);
        self.rows.variants.caches.forget_unused();
    }

    /// Starts again on another device, with its binding tier, its limits and its driver from
    /// `options`. Every template, instance, parameter, global and id stays. The next commit gives
    /// every table, image and class as if it were new.
    pub fn move_to(&mut self, options: &StoreOptions) {
        self.plan();
        previous::end(&mut self.rows, |_, _| true);
        self.collect();
        let plan_limits =
            |own: &StoreOptions| (own.shader.tier, own.shader.textures, own.is_software_driver);
        let needs_new_plan = plan_limits(options) != plan_limits(self.options());
        let rows = &mut self.rows;
        (rows.options.shader.tier, rows.options.shader.textures, rows.options.is_software_driver) =
            plan_limits(options);
        rows.options.shader.varyings = options.shader.varyings;
        rows.options.bindless_images = options.bindless_images;
        rows.options.binding_bytes = options.binding_bytes;
        rows.images.want_all();
        rows.classes.start_again(&rows.variants, &rows.images, &rows.options);
        if needs_new_plan {
            self.planning.plan_again(rows);
        }
        paging::fill_new_table(rows);
        rows.classes.start_again(&rows.variants, &rows.images, &rows.options);
        rows.revision += 1;
    }
}

/// Values.
impl Store {
    /// Looks up a parameter once, for [`set`](Store::set). `T` must be its type.
    pub fn param<T: ValueType>(
        &self,
        template: impl Into<Instance>,
        name: &str,
    ) -> Result<Param<T>, Error> {
        settings::param(&self.rows, self.id, self.key(template.into())?, name)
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
        let key = self.key(instance.into())?;
        let index = settings::resolve(&self.rows, self.id, key, param)?;
        settings::set(&mut self.rows, key, index, value.into())
    }

    /// Overrides a parameter or a switch by its name.
    pub fn set_by_name(
        &mut self,
        instance: impl Into<Instance>,
        name: &str,
        value: impl Into<Value>,
    ) -> Result<(), Error> {
        let (key, index) = self.find(instance.into(), name)?;
        settings::set(&mut self.rows, key, index, value.into())
    }

    /// Lets a numeric parameter follow [`set_time`](Store::set_time), until it is set or cleared.
    pub fn animate(
        &mut self,
        instance: impl Into<Instance>,
        name: &str,
        animation: Animation,
    ) -> Result<(), Error> {
        let (key, index) = self.find(instance.into(), name)?;
        settings::animate(&mut self.rows, key, index, animation)
    }

    /// Drops an override, so that the instance follows its parent again.
    pub fn clear(&mut self, instance: impl Into<Instance>, name: &str) -> Result<(), Error> {
        let (key, index) = self.find(instance.into(), name)?;
        overriding::clear(&mut self.rows, key, index)?;
        self.rows.instances.set_animation(key, index, None);
        Ok(())
    }

    /// The value of a parameter or a switch: an override, an inherited one, or the default. For a
    /// global, that is what [`set_global`](Store::set_global) gave last.
    pub fn get(&self, instance: impl Into<Instance>, name: &str) -> Result<&Value, Error> {
        let (key, index) = self.find(instance.into(), name)?;
        Ok(settings::value(&self.rows, key, index))
    }

    /// The parameters and switches of an instance, in the graph's order.
    pub fn parameters(&self, instance: impl Into<Instance>) -> Result<Vec<Setting<'_>>, Error> {
        Ok(settings::list(&self.rows, self.key(instance.into())?))
    }

    /// Adds an override to `material` for each value, animation and field of state in which an
    /// instance differs from it. To make an instance file, give it a new [`Material::instance_of`]
    /// the template's file.
    pub fn save_into(
        &self,
        instance: impl Into<Instance>,
        material: &mut Material,
    ) -> Result<(), Error> {
        *material = settings::saved(&self.rows, self.key(instance.into())?, material)?;
        Ok(())
    }

    /// An instance's render state, inherited fields included.
    pub fn state(&self, instance: impl Into<Instance>) -> Result<RenderState, Error> {
        Ok(self.rows.identity(self.key(instance.into())?).state)
    }

    /// Replaces an instance's own fields of the render state. The others follow its parent, or for
    /// a template its graph.
    pub fn set_state(
        &mut self,
        instance: impl Into<Instance>,
        state: impl Into<RenderState>,
    ) -> Result<(), Error> {
        let root = self.key(instance.into())?;
        self.rows.instances.set_state(root, state.into());
        for key in self.rows.subtree(root) {
            self.rows.classify(key, self.rows.identity(key).variant, None);
        }
        Ok(())
    }

    /// Sets what the `time` and `frame` nodes give, and moves animations there. Both start at 0,
    /// and a time that is not finite counts as 0.
    pub fn set_time(&mut self, seconds: f64, frame: u32) {
        self.rows.variants.globals.set_time(seconds, frame);
        settings::run_animations(&mut self.rows);
    }

    /// Sets a global for every material that declares it, now or later. No instance's row changes.
    pub fn set_global(&mut self, name: &str, value: impl Into<Value>) -> Result<(), Error> {
        self.rows.variants.set_global(name, value.into())
    }
}

/// What a renderer must know of a material to give it its place in a frame.
impl Store {
    /// The name of the material that an instance descends from.
    pub fn name(&self, instance: impl Into<Instance>) -> Result<&str, Error> {
        Ok(self.files.name(&self.rows, self.key(instance.into())?))
    }

    /// The variant that draws an instance: its program and parameter descriptors.
    pub fn compiled(&self, instance: impl Into<Instance>) -> Result<&Compiled, Error> {
        Ok(&self.rows.variant(self.key(instance.into())?).compiled)
    }

    /// Which shader draws an instance, and why. `None` until its variant is [planned](Store::plan).
    pub fn assignment(&self, instance: impl Into<Instance>) -> Result<Option<&Assignment>, Error> {
        let assigned = self.rows.variant(self.key(instance.into())?).assigned();
        Ok(assigned.map(|assigned| &assigned.assignment))
    }

    /// The name of the host's target that an instance fills. Without one, it gives a surface.
    pub fn target(&self, instance: impl Into<Instance>) -> Result<Option<&str>, Error> {
        let target = self.rows.family(self.key(instance.into())?).graph.target();
        Ok(target
            .filter(|&name| self.options().shader.targets.iter().any(|own| own.name() == name)))
    }

    /// Whether a deferred renderer should draw an instance into the G-buffer, and not forward.
    /// No change of a number changes the answer: see [`RenderState::deferred`].
    pub fn is_deferred(&self, instance: impl Into<Instance>) -> Result<bool, Error> {
        Ok(settings::is_deferred(&self.rows, self.key(instance.into())?))
    }

    /// The names of the host's textures that an instance reads, such as `scene_color` and
    /// `scene_depth`. They must be ready before it is drawn. A name may repeat.
    pub fn host_textures(
        &self,
        instance: impl Into<Instance>,
    ) -> Result<impl Iterator<Item = &str>, Error> {
        let identity = self.rows.identity(self.key(instance.into())?);
        let previous = identity.previous.map(|class| self.rows.classes.identity(class));
        let images = previous.into_iter().chain([identity]).flat_map(|own| own.samplers.images());
        Ok(images.filter_map(|image| self.rows.images.request(image)?.texture().host_name()))
    }

    /// Whether an instance, with its present values, refracts light from behind it. Draw such
    /// objects after the opaque scene, so that they can show it.
    ///
    /// A weight that varies over the surface or with the time counts, unless a factor of zero hides it.
    pub fn transmits(&self, instance: impl Into<Instance>) -> Result<bool, Error> {
        let instance = instance.into();
        // A material that fills a target has no surface to refract through.
        Ok(self.target(instance)?.is_none() && settings::transmits(&self.rows, self.key(instance)?))
    }

    /// The furthest that an instance moves any vertex, for culling. It is the bound that the
    /// material declares, or else the length of a constant offset, or else infinity.
    pub fn offset_bound(&self, instance: impl Into<Instance>) -> Result<f32, Error> {
        Ok(settings::offset_bound(&self.rows, self.key(instance.into())?))
    }

    /// Whether an instance shows what its values ask for: no image of it is still on its way, and
    /// it does not keep a [previous](DrawKey::previous) look.
    pub fn is_ready(&self, instance: impl Into<Instance>) -> Result<bool, Error> {
        let class = self.rows.class(self.key(instance.into())?);
        let keeps_look = self.rows.classes.identity(class).previous.is_some()
            && !self.rows.classes[class].is_drawn;
        Ok(!keeps_look && samplers::are_settled(&self.rows, class))
    }

    /// The warnings since the last call, such as what is approximated.
    pub fn take_warnings(&mut self) -> Diagnostics {
        self.rows.warnings.tidy();
        std::mem::take(&mut self.rows.warnings)
    }

    /// Counts what the store holds.
    pub fn stats(&self) -> StoreStats {
        StoreStats {
            variants: self.rows.variants.count(),
            instances: self.rows.instances.live_count(),
            programs: self.rows.variants.program_count(),
            row_bytes: (self.rows.instances.records.len() * CHUNK_BYTES) as u64,
            value_bytes: self.rows.table.space.used_chunks() * CHUNK_BYTES as u64,
        }
    }
}

/// Spending a [pipeline budget](StoreOptions::pipeline_budget).
impl Store {
    /// The budget is spent afresh once in this many commits.
    #[doc(hidden)]
    pub const REVIEW_FRAMES: u64 = 60;

    /// Says how much an instance counts, such as by the share of the screen that it covers. Each
    /// counts 1 at first, and a child does not follow its parent. What is not a positive number counts 0.
    pub fn set_importance(
        &mut self,
        instance: impl Into<Instance>,
        importance: f32,
    ) -> Result<(), Error> {
        let key = self.key(instance.into())?;
        let importance = if importance > 0.0 { importance.min(1e12) } else { 0.0 };
        self.planning.promoting.importance.insert(key, importance);
        Ok(())
    }

    /// Says how many objects of a class a frame draws. Without that, each instance counts as one.
    pub fn set_drawn_count(&mut self, class: ClassId, count: Option<u32>) {
        if self.rows.classes.get(class.0).is_some() {
            self.rows.classes[class.0].drawn_count = count;
        }
    }

    /// Gives classes, now and later, the pipelines that they had in an earlier run, so that they
    /// start on their final ones. Each line is a [`DrawKey::plan`]. One that fits nothing does nothing.
    pub fn follow_plan<'l>(&mut self, lines: impl IntoIterator<Item = &'l str>) {
        self.planning
            .promoting
            .follow(&mut self.rows, lines.into_iter().filter_map(|line| line.parse().ok()));
    }

    /// How many pipelines a pass that shades takes for the planned classes, once all are built.
    pub fn pipeline_count(&self) -> usize {
        let keys = self.rows.classes.iter().filter_map(|(.., class)| class.draw_key.as_ref());
        keys.map(|key| (&key.shaders[0], pipeline_state(key.state))).collect::<HashSet<_>>().len()
    }
}

/// What a back end calls.
impl Store {
    /// Ends a frame's changes: plans what is new, frees what has expired, and gives what the host
    /// must apply before it draws. It fails only if the rows of all instances outgrow a binding.
    pub fn commit(&mut self) -> Result<Commit, Error> {
        self.rows.frame += 1;
        self.end_previous_looks();
        let expired = self.rows.frame.saturating_sub(self.options().grace_frames.into());
        lifetimes::expire(&mut self.rows, expired);
        self.planning.promoting.forget_dropped(&mut self.rows);
        self.planning.use_free_room(&mut self.rows);
        if self.rows.frame.is_multiple_of(Store::REVIEW_FRAMES) {
            settling::release_still(&mut self.rows);
            self.planning.promoting.rebalance(&mut self.rows);
        }
        self.plan();
        self.rows.variants.refresh_frame_values(&mut self.rows.table);
        Ok(Commit { tables: self.rows.table.commit()?, events: self.take_events() })
    }

    /// Gives new materials their shaders and draw keys ahead of the commit, as a loading screen may.
    /// Those that are planned together share most, so add all of a level first.
    #[inline]
    pub fn plan(&mut self) {
        self.planning.plan(&mut self.rows);
    }

    /// Whether [`take_events`](Store::take_events) has an image or a class to give.
    #[inline]
    pub fn has_events(&self) -> bool {
        self.rows.images.has_events() || self.rows.classes.has_events()
    }

    /// The events so far, ahead of the commit, so that images can start to load at once.
    pub fn take_events(&mut self) -> Events {
        let mut events = Events::default();
        self.rows.images.take_events(&mut events);
        self.rows.classes.take_events(&mut events);
        let moved = std::mem::take(&mut self.rows.backlog.moved).into_iter();
        events.moved_instances = moved
            .filter(|&key| self.rows.instances.is_live(key))
            .map(|key| self.handle(key))
            .collect();
        events
    }

    /// The bytes of a table. Read them right after a commit.
    pub fn table(&self, table: TableId) -> &[u8] {
        self.rows.table.bytes(table)
    }

    /// Every instance, the templates' own included.
    pub fn instances(&self) -> impl Iterator<Item = Instance> {
        let keys = self.rows.instances.records.keys();
        keys.filter(|&key| self.rows.instances.is_live(key)).map(|key| self.handle(key))
    }

    /// How many [`instances`](Store::instances) there are.
    pub fn instance_count(&self) -> usize {
        self.rows.instances.live_count()
    }

    /// The class of an instance. Instances of one class can share a draw call.
    #[inline]
    pub fn class(&self, instance: impl Into<Instance>) -> Result<ClassId, Error> {
        let instance = instance.into();
        match self.rows.instances.class(instance.key) {
            Some(class) if instance.store == self.id => Ok(ClassId(class)),
            _ => Err(Error::StaleHandle),
        }
    }

    /// A number that stays the same while no instance is removed or moves to another class.
    #[inline]
    pub fn revision(&self) -> u64 {
        self.rows.revision
    }

    /// How a class is drawn. `None` until the class is [planned](Store::plan), and once it is dropped.
    #[inline]
    pub fn draw_key(&self, class: ClassId) -> Option<&DrawKey> {
        self.rows.classes.get(class.0)?.draw_key.as_ref()
    }

    /// Checks that the device can bind a class. That can fail only after
    /// [`move_to`](Store::move_to).
    pub fn check_fits(&self, class: ClassId) -> Result<(), Error> {
        self.rows.classes.get(class.0).ok_or(Error::StaleHandle)?;
        self.rows.check_fits(class.0)
    }

    /// Whether no image of a class is still on its way.
    pub fn has_images(&self, class: ClassId) -> bool {
        self.rows.classes.get(class.0).is_some() && samplers::are_settled(&self.rows, class.0)
    }

    /// States that the host draws a class with the class's own shaders. An instance that leaves such
    /// a class for another variant gets a [previous](DrawKey::previous) look, until its new class is
    /// marked too. A host that never calls this gets none.
    pub fn mark_drawn(&mut self, class: ClassId) {
        if self.rows.classes.get(class.0).is_some() {
            self.rows.classes[class.0].is_drawn = true;
            self.rows.variants.mark_drawn(self.rows.classes.identity(class.0).variant);
            self.has_looks_to_end |= self.rows.classes.identity(class.0).previous.is_some();
        }
    }

    /// The interpreter for materials that read only 2D images, and any others that the present
    /// materials need. Once a host has their pipelines, a new graph can be drawn in its first frame.
    pub fn interpreters(&self) -> Vec<ShaderChoice> {
        let needs: BTreeSet<Requirements> =
            self.rows.variants.requirements().chain([Requirements::default()]).collect();
        needs.into_iter().map(|own| self.general_choice(Shader::interpreter_for(own))).collect()
    }

    /// The programs of an instance and its descendants.
    #[doc(hidden)]
    pub fn programs_under(&self, root: Instance) -> Result<HashSet<ProgramKey>, Error> {
        let variants: HashSet<_> = self
            .rows
            .instances
            .subtree(self.key(root)?)
            .map(|key| self.rows.identity(key).variant)
            .collect();
        Ok(variants
            .into_iter()
            .map(|key| self.rows.variants[key].compiled.program().key())
            .collect())
    }

    #[doc(hidden)]
    pub fn general_choice(&self, shader: Shader) -> ShaderChoice {
        ShaderChoice::general(shader.into(), self.options().driver())
    }

    /// What to load for an image. `None` once it is dropped.
    pub fn image(&self, image: ImageId) -> Option<&ImageRequest> {
        self.rows.images.request(image.0)
    }

    /// The classes that read an image, or await it.
    pub fn image_readers(&self, image: ImageId) -> impl Iterator<Item = ClassId> {
        self.rows.images.readers(image.0).map(ClassId)
    }

    /// States how far the host has got with an image. The next commit shows it.
    pub fn set_image(&mut self, image: ImageId, state: ImageState) {
        samplers::set_image(&mut self.rows, image.0, state);
    }

    #[doc(hidden)]
    pub fn pack_caches(&self) -> &PackCaches {
        &self.rows.variants.caches
    }

    #[doc(hidden)]
    pub fn graph(&self, instance: Instance) -> Result<&matgraph_graph::Graph, Error> {
        Ok(&self.rows.family(self.key(instance)?).graph)
    }

    fn end_previous_looks(&mut self) {
        if std::mem::take(&mut self.has_looks_to_end) {
            previous::end(&mut self.rows, |rows, class| rows.classes[class].is_drawn);
        }
    }

    #[inline]
    fn handle(&self, key: InstanceKey) -> Instance {
        Instance { store: self.id, key }
    }

    #[inline]
    fn key(&self, instance: Instance) -> Result<InstanceKey, Error> {
        self.class(instance).map(|_| instance.key)
    }

    fn find(&self, instance: Instance, name: &str) -> Result<(InstanceKey, usize), Error> {
        let key = self.key(instance)?;
        Ok((key, settings::find(&self.rows, key, name)?))
    }
}
