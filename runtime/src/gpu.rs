//! The objects of one device, which follow a store.

use std::sync::{RwLock, RwLockReadGuard};

use matgraph_graph::{Code, Diagnostic};
use matgraph_store::{ClassId, Error, Events, Store};

use crate::batches::{Batches, Context};
use crate::checked::{late_error, unless_lost};
use crate::draw::usage::Usage;
use crate::handles::PassKey;
use crate::pipelines::Pipeline;
use crate::table::GpuTables;
use crate::textures::Textures;
use crate::{Batch, Options};

pub(crate) struct Gpu {
    pub(crate) device: wgpu::Device,
    pub(crate) queue: wgpu::Queue,
    pub(crate) pipeline_cache: Option<wgpu::PipelineCache>,
    pub(crate) tables: GpuTables,
    pub(crate) textures: Textures,
    /// The batches. They are behind a lock so that several threads can ask for batches at once.
    batches: RwLock<Batches>,
    pub(crate) usage: Usage,
    uploads: u64,
    pub(crate) uploaded_bytes: u64,
}

const UNPOISONED: &str = "a job has panicked";

impl Gpu {
    pub(crate) fn new(
        device: &wgpu::Device,
        queue: &wgpu::Queue,
        options: &Options,
        store: &Store,
    ) -> Gpu {
        let batches = Batches::new(device, options, store.options());
        Gpu {
            device: device.clone(),
            queue: queue.clone(),
            pipeline_cache: batches.objects.pipelines.builder.cache.clone(),
            tables: GpuTables::new(device, queue, store.options()),
            textures: Textures::new(device, queue, options),
            batches: batches.into(),
            usage: Usage::default(),
            uploads: 0,
            uploaded_bytes: 0,
        }
    }

    /// Takes over what outlasts a device from the objects of the old one.
    pub(crate) fn succeed(&mut self, old: Gpu) {
        self.textures.warnings = old.textures.warnings;
        self.batches_mut().succeed(old.batches.into_inner().expect(UNPOISONED));
    }

    #[inline]
    pub(crate) fn batches(&self) -> RwLockReadGuard<'_, Batches> {
        self.batches.read().expect(UNPOISONED)
    }

    #[inline]
    pub(crate) fn batches_mut(&mut self) -> &mut Batches {
        self.batches.get_mut().expect(UNPOISONED)
    }

    /// The batches, with what they are made from.
    #[inline]
    pub(crate) fn with_context<'g>(
        &'g mut self,
        store: &'g Store,
    ) -> (&'g mut Batches, Context<'g>) {
        (self.batches.get_mut().expect(UNPOISONED), Context { store, textures: &self.textures })
    }

    /// A class's batch. Only the first thread that asks after a change takes the write lock.
    pub(crate) fn shared_batch(
        &self,
        class: ClassId,
        pass: PassKey,
        store: &Store,
    ) -> Result<Option<Batch>, Error> {
        if let Some(known) = self.batches().known(class, pass) {
            return Ok(known);
        }
        self.batches.write().expect(UNPOISONED).batch(
            class,
            pass,
            Context { store, textures: &self.textures },
        )
    }

    /// Adds a warning, unless the host has yet to take one that says the same.
    pub(crate) fn warn_once(&self, warning: Diagnostic) {
        let warnings = &mut self.batches.write().expect(UNPOISONED).objects.warnings;
        if warnings.iter().all(|known| known.message() != warning.message()) {
            warnings.push(warning);
        }
    }

    /// Calls `use_them` with a batch's pipeline and its material bind group, if it has one.
    #[inline]
    pub(crate) fn with_objects<T>(
        &self,
        batch: Batch,
        use_them: impl FnOnce(&Pipeline, Option<&wgpu::BindGroup>) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let batches = self.batches();
        let pipeline = batches
            .objects
            .pipelines
            .get(batch.pipeline)
            .filter(|_| batch.device == batches.passes.device);
        let Some(Ok(pipeline)) = pipeline else { return Err(Error::StaleHandle) };
        let group = || batches.objects.groups.group(batch.group, &self.tables, &self.textures);
        use_them(pipeline, (!slotmap::Key::is_null(&batch.group)).then(group).transpose()?)
    }

    /// Tells the store which classes have been drawn, so that a change can keep their look.
    #[inline]
    pub(crate) fn report_drawn(&mut self, store: &mut Store) {
        while let Some(class) = self.batches_mut().newly_drawn.pop() {
            store.mark_drawn(class);
        }
    }

    /// Catches up with the store's images and classes, and tells it of the images that have come or gone.
    #[inline]
    pub(crate) fn follow(&mut self, store: &mut Store) {
        while store.has_events() || !self.textures.changes.is_empty() {
            self.report_images(store);
            let events = store.take_events();
            self.apply(&events, store);
        }
    }

    fn apply(&mut self, events: &Events, store: &Store) {
        self.textures.apply(events, store);
        self.batches_mut().objects.groups.reach(&events.wanted_images);
        let (batches, context) = self.with_context(store);
        batches.apply(events, context);
    }

    fn report_images(&mut self, store: &mut Store) {
        let batches = self.batches.get_mut().expect(UNPOISONED);
        let changes = std::mem::take(&mut self.textures.changes);
        batches.objects.groups.invalidate(&changes);
        for change in changes {
            store.set_image(change.image, change.state);
            if change.regroups {
                store.image_readers(change.image).for_each(|class| batches.outdate(class));
            }
        }
    }

    /// Takes in what the workers have finished.
    pub(crate) fn receive(&mut self, store: &mut Store) {
        self.batches_mut().objects.receive_pipelines();
        self.textures.receive();
        self.follow(store);
    }

    pub(crate) fn upload(&mut self, store: &mut Store) -> Result<(), Error> {
        if let Some(cause) = late_error() {
            let message = format!("the browser has refused a call: {cause}");
            let warning = Diagnostic::warning(Code::Unsupported, message);
            self.warn_once(
                warning.with_help("correct what it names, or ask the device for larger limits"),
            );
        }
        self.batches_mut().objects.free_given_up();
        self.receive(store);
        self.textures.stream()?;
        self.textures.retry();
        store.plan();
        self.follow(store);
        let (batches, context) = self.with_context(store);
        batches.leave_previous_looks(context);
        self.report_drawn(store);
        self.uploads += 1;
        if store.options().pipeline_budget.is_some()
            && self.uploads.is_multiple_of(Store::REVIEW_FRAMES)
        {
            self.usage.tell(store, self.batches.get_mut().expect(UNPOISONED).classes());
        }

        let commit = store.commit()?;
        self.apply(&commit.events, store);
        self.follow(store);
        let upload = unless_lost(&self.device, || self.tables.upload(store, commit.tables));
        let upload = upload.inspect_err(|_| self.tables.unbind())?;
        self.uploaded_bytes = upload.bytes;
        if upload.has_grown {
            self.batches_mut().objects.groups.invalidate_all();
        }
        Ok(())
    }
}
