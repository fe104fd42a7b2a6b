//! Turns the store's draw keys into batches: for each class and pass, a pipeline and a bind group.
//!
//! A class draws with the first of these that is ready:
//!
//! 1. the look that its instances had before a switch or a reload, until all passes can leave it together;
//! 2. its own pipelines, from the quickest;
//! 3. the pipeline that drew it before its pass was reloaded;
//! 4. the interpreter.

mod drawing;
mod log;
mod objects;
mod passes;

use std::sync::Arc;

use matgraph_graph::{Code, Cull, Diagnostic, RenderState, Script};
use matgraph_store::compiler::{Program, ProgramKey, Shader};
use matgraph_store::{ClassId, DrawKey, Error, Events, ShaderChoice, Store, StoreOptions};
use rustc_hash::{FxHashMap, FxHashSet};

use self::drawing::{Answer, Drawing, Ready};
use self::log::PipelineLog;
use self::objects::{Candidate, Objects, Subject};
use self::passes::{Drawn, Passes, Warm};
use crate::bindings::BindGroups;
use crate::handles::{PassKey, Revision};
use crate::jobs::{Dispatcher, JobKind, Priority};
use crate::pipelines::{Builder, PipelineRequest, PipelineState, Pipelines};
use crate::textures::Textures;
use crate::{Batch, Options, Pass, PassDescriptor};

pub(crate) struct Batches {
    pub(crate) passes: Passes,
    pub(crate) objects: Objects,
    pub(crate) log: PipelineLog,
    classes: FxHashMap<ClassId, ClassRecord>,
    /// By pass: what draws it without a material.
    plain: FxHashMap<PassKey, Drawing>,
    /// The classes whose instances still show a previous look.
    holding: FxHashSet<ClassId>,
    /// The classes that the store has yet to mark as drawn.
    pub(crate) newly_drawn: Vec<ClassId>,
    /// Counts the changes, besides arrivals, after which a class may have another batch.
    changes: u64,
}

/// What batches are made from.
#[derive(Clone, Copy)]
pub(crate) struct Context<'c> {
    pub(crate) store: &'c Store,
    pub(crate) textures: &'c Textures,
}

struct ClassRecord {
    program: ProgramKey,
    drawings: FxHashMap<PassKey, Drawing>,
    /// What a replayed list has asked for, by pass.
    replayed: FxHashMap<PassKey, Vec<Candidate>>,
    is_drawn: bool,
}

impl Batches {
    pub(crate) fn new(device: &wgpu::Device, options: &Options, store: &StoreOptions) -> Batches {
        let groups = BindGroups::new(device, options, store);
        let builder = Builder::new(device, options, &groups.layouts);
        let pipelines = Pipelines::new(builder, Dispatcher::new(options, JobKind::Pipeline));
        Batches {
            passes: Passes::new(),
            objects: Objects::new(pipelines, groups),
            log: PipelineLog::default(),
            classes: FxHashMap::default(),
            plain: FxHashMap::default(),
            holding: FxHashSet::default(),
            newly_drawn: Vec::new(),
            changes: 0,
        }
    }

    /// Takes over what outlasts a device.
    pub(crate) fn succeed(&mut self, old: Batches) {
        self.log = old.log.without_classes();
        self.objects.warnings = old.objects.warnings;
        self.changes = old.changes + old.objects.arrivals + old.objects.groups.replacements + 1;
    }

    pub(crate) fn revision(&self, store: &Store) -> Revision {
        Revision {
            device: self.passes.device,
            changes: store.revision() + self.objects.arrivals + self.changes,
        }
    }

    /// Counts all changes after which a render bundle may be out of date.
    pub(crate) fn bundle_revision(&self, store: &Store) -> u64 {
        self.revision(store).changes + self.objects.groups.replacements
    }

    /// Follows the store's classes.
    pub(crate) fn apply(&mut self, events: &Events, context: Context<'_>) {
        for class in &events.dropped_classes {
            let Some(record) = self.classes.remove(class) else { continue };
            self.objects.give_up(record.drawings.into_values().flat_map(Drawing::into_candidates));
            self.objects.give_up(record.replayed.into_values().flatten());
            self.log.remove_class(record.program);
            self.holding.remove(class);
        }
        for &class in &events.changed_classes {
            let Some(key) = context.store.draw_key(class) else { continue };
            if self.classes.contains_key(&class) {
                self.outdate(class);
                continue;
            }
            let record = ClassRecord {
                program: key.program,
                drawings: Default::default(),
                replayed: Default::default(),
                is_drawn: false,
            };
            self.classes.insert(class, record);
            self.log.add_class(key.program);
            // A list that was updated from another thread may have found the class unplanned.
            self.changes += 1;
            if key.previous.is_some() {
                self.holding.insert(class);
            }
            self.replay(&[class], &self.passes.keys(), context);
        }
    }

    /// Makes a class ask for its pipelines and groups again.
    pub(crate) fn outdate(&mut self, class: ClassId) {
        for drawing in
            self.classes.get_mut(&class).into_iter().flat_map(|record| record.drawings.values_mut())
        {
            drawing.outdate();
            self.changes += 1;
        }
    }

    pub(crate) fn set_blocking(&mut self, is_blocking: bool) {
        self.objects.pipelines.is_blocking = is_blocking;
        if is_blocking {
            // Stand-ins that were given out meanwhile must not be given again.
            if self.objects.pipelines.work().pending > 0 {
                self.objects.arrivals += 1;
            }
            self.objects.receive_pipelines();
        }
        self.objects.pipelines.hand_over();
    }

    /// The last answer for a class, if that still holds.
    #[inline]
    pub(crate) fn known(&self, class: ClassId, pass: PassKey) -> Option<Option<Batch>> {
        let answer = self.classes.get(&class)?.drawings.get(&pass)?.answer?;
        (answer.arrivals == Some(self.objects.arrivals)).then_some(answer.batch)
    }

    pub(crate) fn batch(
        &mut self,
        class: ClassId,
        pass: PassKey,
        context: Context<'_>,
    ) -> Result<Option<Batch>, Error> {
        if let Some(known) = self.known(class, pass) {
            return Ok(known);
        }
        let key = context.store.draw_key(class).filter(|_| self.classes.contains_key(&class));
        let Some(key) = key else { return Ok(None) };
        let previous = key.previous.filter(|_| !self.can_leave_previous(class, context));
        let batch = match previous.filter(|&previous| self.has_batch(previous, pass)) {
            Some(previous) => self.previous_batch(class, previous, pass, context)?,
            None => self.own_batch(class, key, pass, context)?,
        };
        if batch.is_some() && key.previous.is_none() {
            self.mark_drawn(class);
        }
        self.drawing(class, pass).answer =
            Some(Answer { arrivals: Some(self.objects.arrivals), batch });
        Ok(batch)
    }

    /// Asks for a class's pipelines in a pass, and gives how that draws it, if at all.
    pub(crate) fn request(
        &mut self,
        class: ClassId,
        pass: PassKey,
        context: Context<'_>,
    ) -> Result<Option<Drawn>, Error> {
        let Some(key) = context.store.draw_key(class) else { return Ok(None) };
        let Some(drawn) =
            self.passes.drawn(pass, &key.graph, key.state, &context.store.options().shader)
        else {
            return Ok(None);
        };
        if self.drawing(class, pass).needs_request() {
            context.store.check_fits(class)?;
            let current = &self.passes[pass].current;
            let subject = Subject { key, pass: current, state: &drawn.in_pass };
            let priorities =
                std::iter::once(Priority::Needed).chain(std::iter::repeat(Priority::Spare));
            let request =
                |(choice, priority)| self.objects.request(subject, choice, priority, context);
            let requested = key.shaders.iter().zip(priorities).map(request).collect();
            self.log.record(key.program, current.descriptor.fingerprint(), key.state);
            drawing_in(&mut self.classes, class, pass).set_requested(requested, &mut self.objects);
        }
        Ok(Some(drawn))
    }

    fn own_batch(
        &mut self,
        class: ClassId,
        key: &DrawKey,
        pass: PassKey,
        context: Context<'_>,
    ) -> Result<Option<Batch>, Error> {
        let Some(drawn) = self.request(class, pass, context)? else { return Ok(None) };
        let own = drawing_in(&mut self.classes, class, pass).best(&mut self.objects)?;
        let stand_in =
            if own.is_none() { self.interpreter(key, pass, &drawn.in_pass, context) } else { None };
        if let Some(cause) = key
            .interpreter_refusal
            .as_ref()
            .filter(|_| stand_in.is_some() && !self.has_batch(class, pass))
        {
            let message = format!(
                "`{}` is drawn with its constants until its pipeline is ready: the interpreter cannot run it, as {cause}",
                key.graph.name()
            );
            let warning = Diagnostic::warning(Code::Approximated, message);
            self.objects
                .warnings
                .push(warning.with_help("call `prepare` and `wait` before it is seen"));
        }
        let ready = own.or(stand_in.as_ref().map(Ready::from));
        self.set_stand_in(class, pass, stand_in);
        Ok(ready.map(|ready| self.batch_of(ready, pass, &drawn)))
    }

    fn previous_batch(
        &mut self,
        class: ClassId,
        previous: ClassId,
        pass: PassKey,
        context: Context<'_>,
    ) -> Result<Option<Batch>, Error> {
        let Some(batch) = self.batch(previous, pass, context)? else { return Ok(None) };
        let stand_in = self.objects.with_previous_rows(batch.pipeline, batch.group);
        let group = stand_in.group;
        self.set_stand_in(class, pass, Some(stand_in));
        Ok(Some(Batch { group, ..batch }))
    }

    /// Whether a class can be drawn exactly in every pass that drew its previous one. This asks for
    /// those pipelines.
    fn can_leave_previous(&mut self, class: ClassId, context: Context<'_>) -> bool {
        let key = context.store.draw_key(class).filter(|_| self.holding.contains(&class));
        let Some((key, previous)) = key.and_then(|key| Some((key, key.previous?))) else {
            return true;
        };
        let mut is_ready = context.store.has_images(class);
        for pass in self.passes.keys() {
            if !self.has_batch(previous, pass) {
                continue;
            }
            // A pipeline that fails will not get better by waiting.
            let Ok(Some(drawn)) = self.request(class, pass, context) else { continue };
            if let Ok(None) = drawing_in(&mut self.classes, class, pass).best(&mut self.objects) {
                let interpreter = self.interpreter(key, pass, &drawn.in_pass, context);
                is_ready &= interpreter.is_some() && key.interpreter_refusal.is_none();
                self.objects.give_up(interpreter);
            }
        }
        if is_ready {
            self.holding.remove(&class);
            self.mark_drawn(class);
            self.outdate(class);
        }
        is_ready
    }

    /// Lets go of previous looks even where no one asks for a batch, so that none is kept for ever.
    pub(crate) fn leave_previous_looks(&mut self, context: Context<'_>) {
        for class in self.holding.iter().copied().collect::<Vec<_>>() {
            self.can_leave_previous(class, context);
        }
    }

    fn mark_drawn(&mut self, class: ClassId) {
        if self
            .classes
            .get_mut(&class)
            .is_some_and(|record| !std::mem::replace(&mut record.is_drawn, true))
        {
            self.newly_drawn.push(class);
        }
    }

    /// The interpreter for a class, if that is ready. A state that is warm is warmed for the class too.
    fn interpreter(
        &mut self,
        key: &DrawKey,
        pass: PassKey,
        state: &PipelineState,
        context: Context<'_>,
    ) -> Option<Candidate> {
        if self.passes[pass].warm.iter().any(|warm| warm.state == *state) {
            self.warm(pass, state, key.interpreter.as_ref()?, context.store);
        }
        self.objects
            .ready_interpreter(Subject { key, pass: &self.passes[pass].current, state }, context)
    }

    pub(crate) fn warm(
        &mut self,
        pass: PassKey,
        state: &PipelineState,
        interpreter: &ShaderChoice,
        store: &Store,
    ) {
        let entry = &mut self.passes[pass];
        if entry.warm.iter().all(|warm| (&warm.state, &warm.interpreter) != (state, interpreter)) {
            let request = PipelineRequest {
                choice: interpreter.clone(),
                pass: &entry.current,
                state: state.clone(),
                material: "",
                caches: store.pack_caches(),
            };
            let pipeline = self.objects.pipelines.acquire(&request, Priority::Needed);
            entry.warm.push(Warm {
                state: state.clone(),
                interpreter: interpreter.clone(),
                pipeline,
            });
        }
    }

    pub(crate) fn plain_batch(
        &mut self,
        pass: PassKey,
        store: &Store,
    ) -> Result<Option<Batch>, Error> {
        let (current, mut state) = (&self.passes[pass].current, RenderState::default());
        state.cull = Some(Cull::None);
        let Some(in_pass) = PipelineState::of(state, current) else { return Ok(None) };
        let drawing = self.plain.entry(pass).or_default();
        if drawing.needs_request() {
            let candidate = self.objects.request_plain(&PipelineRequest {
                choice: store.general_choice(Shader::from(Arc::new(Program::blank()))),
                pass: current,
                state: in_pass.clone(),
                material: "",
                caches: store.pack_caches(),
            });
            drawing.set_requested(vec![candidate], &mut self.objects);
        }
        let ready = drawing.best(&mut self.objects)?;
        Ok(ready.map(|ready| self.batch_of(ready, pass, &Drawn { state, in_pass })))
    }

    pub(crate) fn add_pass(
        &mut self,
        descriptor: PassDescriptor,
        context: Context<'_>,
    ) -> Result<Pass, Error> {
        if let Some(known) = self.passes.find(&descriptor) {
            return Ok(known);
        }
        let pass = self
            .passes
            .insert(descriptor, &self.objects.pipelines.builder)
            .map_err(Error::Pipeline)?;
        self.replay(&self.classes.keys().copied().collect::<Vec<_>>(), &[pass.key], context);
        Ok(pass)
    }

    /// The variants of a pass for the first `count` extra passes of materials.
    pub(crate) fn extra_passes(
        &mut self,
        pass: PassKey,
        count: usize,
        context: Context<'_>,
    ) -> Result<&[Pass], Error> {
        for extra in 0..count {
            // The host may have removed one.
            if self.passes[pass]
                .extra
                .get(extra)
                .is_none_or(|&known| self.passes.key(known).is_err())
            {
                let descriptor = PassDescriptor {
                    extra: Some(extra as u8),
                    ..self.passes[pass].current.descriptor.clone()
                };
                let added = self.add_pass(descriptor, context)?;
                let known = &mut self.passes[pass].extra;
                known.resize(known.len().max(extra + 1), added);
                known[extra] = added;
            }
        }
        Ok(&self.passes[pass].extra[..count])
    }

    /// Removes a pass, with its variants for extra passes.
    pub(crate) fn remove_pass(&mut self, pass: PassKey) {
        let Some(entry) = self.passes.remove(pass) else { return };
        for record in self.classes.values_mut() {
            self.objects.give_up(
                record.drawings.remove(&pass).into_iter().flat_map(Drawing::into_candidates),
            );
            self.objects.give_up(record.replayed.remove(&pass).into_iter().flatten());
        }
        self.objects
            .give_up(self.plain.remove(&pass).into_iter().flat_map(Drawing::into_candidates));
        for warm in entry.warm {
            self.objects.pipelines.release(warm.pipeline);
        }
        for extra in entry.extra {
            self.remove_pass(extra.key);
        }
        self.changes += 1;
    }

    pub(crate) fn reload_script(&mut self, script: &Script, store: &Store) -> Result<(), Error> {
        for pass in
            self.passes.reload(script, &self.objects.pipelines.builder).map_err(Error::Pipeline)?
        {
            let drawings =
                self.classes.values_mut().filter_map(|record| record.drawings.get_mut(&pass));
            drawings.chain(self.plain.get_mut(&pass)).for_each(Drawing::outdate);
            for old in std::mem::take(&mut self.passes[pass].warm) {
                self.objects.pipelines.release(old.pipeline);
                self.warm(pass, &old.state, &old.interpreter, store);
            }
            self.changes += 1;
        }
        Ok(())
    }

    pub(crate) fn replay_list(&mut self, list: &str, context: Context<'_>) -> Result<(), Error> {
        self.log.replay(list)?;
        self.replay(
            &self.classes.keys().copied().collect::<Vec<_>>(),
            &self.passes.keys(),
            context,
        );
        Ok(())
    }

    /// Asks for the pipelines with which an earlier run drew the programs of these classes.
    fn replay(&mut self, classes: &[ClassId], passes: &[PassKey], context: Context<'_>) {
        for &pass in passes.iter().filter(|_| self.log.has_replayed()) {
            let current = &self.passes[pass].current;
            let fingerprint = current.descriptor.fingerprint();
            for class in classes {
                let Some((key, record)) =
                    context.store.draw_key(*class).zip(self.classes.get_mut(class))
                else {
                    continue;
                };
                let mut kept = Vec::new();
                for state in self.log.replayed_states(key.program, fingerprint) {
                    let Some(drawn) =
                        self.passes.drawn(pass, &key.graph, state, &context.store.options().shader)
                    else {
                        continue;
                    };
                    let subject = Subject { key, pass: current, state: &drawn.in_pass };
                    kept.extend(key.shaders.iter().map(|choice| {
                        self.objects.request(subject, choice, Priority::Spare, context)
                    }));
                }
                self.objects.give_up(record.replayed.insert(pass, kept).into_iter().flatten());
            }
        }
    }

    fn has_batch(&self, class: ClassId, pass: PassKey) -> bool {
        self.classes
            .get(&class)
            .and_then(|record| record.drawings.get(&pass))
            .is_some_and(Drawing::has_batch)
    }

    fn drawing(&mut self, class: ClassId, pass: PassKey) -> &mut Drawing {
        drawing_in(&mut self.classes, class, pass)
    }

    fn set_stand_in(&mut self, class: ClassId, pass: PassKey, stand_in: Option<Candidate>) {
        let old = std::mem::replace(&mut self.drawing(class, pass).stand_in, stand_in);
        self.objects.give_up(old);
    }

    fn batch_of(
        &self,
        Ready { pipeline, group }: Ready,
        pass: PassKey,
        Drawn { state, in_pass }: &Drawn,
    ) -> Batch {
        let has_own_stencil = self.passes[pass].current.descriptor.stencil.is_some();
        Batch {
            priority: state.priority.unwrap_or(0),
            is_transparent: state.preset().is_transparent()
                || state.blend.is_some()
                || in_pass.is_drawn_late(),
            pipeline,
            group,
            stencil: state.stencil.filter(|_| !has_own_stencil).map(|stencil| stencil.reference),
            device: self.passes.device,
        }
    }
}

fn drawing_in(
    classes: &mut FxHashMap<ClassId, ClassRecord>,
    class: ClassId,
    pass: PassKey,
) -> &mut Drawing {
    classes
        .get_mut(&class)
        .expect("every planned class has a record")
        .drawings
        .entry(pass)
        .or_default()
}
