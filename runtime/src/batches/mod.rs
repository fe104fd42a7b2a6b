//! Turns the store's draw keys into batches: for each class and pass, a pipeline and a bind group.
//!
//! A request for a batch never waits, except in blocking mode. It gets the best pipeline that is
//! ready, which `tiers.rs` picks, and queues a better one. The answer is cached until a pipeline
//! arrives or the class changes.
//!
//! This file keeps the passes in step, so that they never disagree about one object:
//!
//! - All passes leave a previous look in the same frame.
//! - If a class moves vertices, all passes leave the interpreter in the same frame.

mod drawing;
mod log;
mod objects;
mod passes;
mod tiers;

use std::sync::Arc;

use matgraph_graph::{Code, Cull, Diagnostic, RenderState, Script};
use matgraph_store::compiler::{Program, ProgramKey, Shader};
use matgraph_store::{ClassId, DrawKey, Error, Events, Store, StoreOptions};
use rustc_hash::{FxHashMap, FxHashSet};

use self::drawing::{Answer, Drawing, Fit};
use self::log::PipelineLog;
use self::objects::{Candidate, Objects, Subject};
pub(crate) use self::passes::Warmth;
use self::passes::{Drawn, Passes};
use self::tiers::{Tier, Tiers};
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
    /// For each pass, the pipeline that draws it without a material.
    plain: FxHashMap<PassKey, Drawing>,
    /// The classes whose instances still show a previous look.
    holding: FxHashSet<ClassId>,
    /// The classes that the store has yet to mark as drawn.
    pub(crate) newly_drawn: Vec<ClassId>,
    /// Counts the changes after which a class may have another batch, apart from the arrivals of
    /// pipelines.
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
    /// For a class that moves vertices, whether any pass has drawn it with compiled code.
    has_left_interpreter: bool,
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

    /// Takes over what outlasts a device from the batches of the old one.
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

    /// Applies the store's events about classes.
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
                self.replay(&[class], &self.passes.keys(), context);
                continue;
            }
            let record = ClassRecord {
                program: key.program,
                drawings: Default::default(),
                replayed: Default::default(),
                is_drawn: false,
                has_left_interpreter: false,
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
        let was_blocking = std::mem::replace(&mut self.objects.pipelines.is_blocking, is_blocking);
        if is_blocking {
            // Stand-ins that were given out meanwhile must not be given again.
            if !was_blocking {
                self.objects.arrivals += 1;
            }
            self.objects.receive_pipelines();
        }
        self.objects.pipelines.hand_over();
    }

    /// The last answer for a class, if that still holds.
    #[inline]
    pub(crate) fn known(&self, class: ClassId, pass: PassKey) -> Option<Option<Batch>> {
        self.classes.get(&class)?.drawings.get(&pass)?.known(self.objects.arrivals)
    }

    /// Whether any pass draws a class with only an approximation of its picture.
    pub(crate) fn is_approximate(&self, class: ClassId) -> bool {
        self.classes
            .get(&class)
            .is_some_and(|record| record.drawings.values().any(Drawing::is_approximate))
    }

    /// Each class, and whether the host has had a batch for it.
    pub(crate) fn classes(&self) -> impl Iterator<Item = (ClassId, bool)> {
        self.classes.iter().map(|(&class, record)| (class, !record.drawings.is_empty()))
    }

    #[inline]
    pub(crate) fn batch(
        &mut self,
        class: ClassId,
        pass: PassKey,
        context: Context<'_>,
    ) -> Result<Option<Batch>, Error> {
        self.known(class, pass).map_or_else(|| self.answer(class, pass, context), Ok)
    }

    fn answer(
        &mut self,
        class: ClassId,
        pass: PassKey,
        context: Context<'_>,
    ) -> Result<Option<Batch>, Error> {
        let key = context.store.draw_key(class).filter(|_| self.classes.contains_key(&class));
        let Some(key) = key else { return Ok(None) };
        let previous = key.previous.filter(|_| !self.can_leave_previous(class, context));
        let (batch, tier, fit) = match previous.filter(|&previous| self.has_batch(previous, pass)) {
            Some(previous) => {
                let batch = self.batch(previous, pass, context)?;
                let shown =
                    batch.map(|batch| self.objects.with_previous_rows(batch.pipeline, batch.group));
                (
                    batch
                        .zip(shown.as_ref())
                        .map(|(batch, shown)| Batch { group: shown.group, ..batch }),
                    shown,
                    Fit::Approximate,
                )
            }
            None => match self.passes.drawn(
                pass,
                &key.graph,
                key.state,
                &context.store.options().shader,
            ) {
                None => (None, None, Fit::Final),
                Some(drawn) => match self.best_tier(class, pass, context)? {
                    Some(Tier { candidate, fit }) => {
                        if key.has_parts() && !self.has_batch(class, pass) {
                            self.warn_if_flat(key, pass, &candidate);
                        }
                        (Some(self.batch_of(&candidate, pass, &drawn)), Some(candidate), fit)
                    }
                    None => (None, None, Fit::Approximate),
                },
            },
        };
        if batch.is_some() && key.previous.is_none() {
            self.mark_drawn(class);
        }
        let answer = Answer { batch, fit, arrivals: Some(self.objects.arrivals) };
        drawing_in(&mut self.classes, class, pass).set_answer(answer, tier, &mut self.objects);
        Ok(batch)
    }

    /// Warns where the flat surface stands in for a class's closure.
    fn warn_if_flat(&mut self, key: &DrawKey, pass: PassKey, candidate: &Candidate) {
        let source = &self.passes[pass].current.source;
        let (cause, help) = match source.calls_closure() {
            Some(false) => ("a pass calls `mg_surface`", "call `mg_closure` in forward passes"),
            Some(true) if self.objects.is_interpreter(candidate) => (
                "the interpreter draws it",
                "call `prepare` and `wait` before it is seen, or raise the shader budget",
            ),
            _ => return,
        };
        let name = key.graph.name();
        let message = format!("the lobes of `{name}` are blended into one surface while {cause}");
        if self.objects.warnings.iter().all(|known| known.message() != message) {
            let warning = Diagnostic::warning(Code::Approximated, message);
            self.objects.warnings.push(warning.with_help(help));
        }
    }

    /// The pipelines of a class in a pass, or `None` if the pass does not draw the class.
    fn tiers<'t>(
        &'t mut self,
        class: ClassId,
        pass: PassKey,
        context: Context<'t>,
    ) -> Result<Option<Tiers<'t>>, Error> {
        let Some(key) = context.store.draw_key(class) else { return Ok(None) };
        let Some(drawn) =
            self.passes.drawn(pass, &key.graph, key.state, &context.store.options().shader)
        else {
            return Ok(None);
        };
        context.store.check_fits(class)?;
        let drawing = drawing_in(&mut self.classes, class, pass);
        drawing.retire_outdated(&mut self.objects);
        Ok(Some(Tiers {
            key,
            drawn,
            pass: &mut self.passes[pass],
            drawing,
            objects: &mut self.objects,
            log: &mut self.log,
            context,
        }))
    }

    /// Asks for the pipeline that a class ends on in a pass.
    pub(crate) fn request(
        &mut self,
        class: ClassId,
        pass: PassKey,
        context: Context<'_>,
    ) -> Result<(), Error> {
        if let Some(mut tiers) = self.tiers(class, pass, context)? {
            tiers.request_own(Priority::Needed);
        }
        Ok(())
    }

    fn best_tier(
        &mut self,
        class: ClassId,
        pass: PassKey,
        context: Context<'_>,
    ) -> Result<Option<Tier>, Error> {
        let is_mover = context
            .store
            .draw_key(class)
            .is_some_and(|key| key.moves_geometry() && !key.shaders[0].shader.is_interpreter());
        let has_left = self.classes[&class].has_left_interpreter;
        let may_be_held = is_mover && !has_left && !self.objects.pipelines.is_blocking;
        let held_on = if may_be_held { self.lowest_tier(class, context) } else { None };
        let Some(mut tiers) = self.tiers(class, pass, context)? else { return Ok(None) };
        let compiled = tiers.compiled()?;
        if let Some(warmth) = held_on {
            tiers.objects.give_up(compiled.map(|tier| tier.candidate));
            return Ok(match warmth {
                Warmth::Interpreter => tiers.interpreted().inspect(|_| tiers.warn_of_refusal()),
                Warmth::StandIn => tiers.quick_stand_in(),
            });
        }
        if !is_mover {
            return Ok(compiled.or_else(|| tiers.stand_in()));
        }
        if compiled.is_some() && !has_left {
            let record = self.classes.get_mut(&class).expect("every planned class has a record");
            record.has_left_interpreter = true;
            record.drawings.values_mut().for_each(Drawing::forget_answer);
            self.changes += 1;
            return Ok(compiled);
        }
        Ok(compiled.or_else(|| tiers.approximation()))
    }

    /// The worst stand-in that any pass has for a class, if some pass has no compiled pipeline for
    /// it yet. This also asks for those passes' pipelines.
    fn lowest_tier(&mut self, class: ClassId, context: Context<'_>) -> Option<Warmth> {
        let mut lowest = None;
        for pass in self.passes.keys() {
            let Ok(Some(mut tiers)) = self.tiers(class, pass, context) else { continue };
            let interpreted = tiers.interpreted().map(|tier| (Warmth::Interpreter, tier));
            let Some((warmth, meanwhile)) =
                interpreted.or_else(|| Some((Warmth::StandIn, tiers.quick_stand_in()?)))
            else {
                continue;
            };
            // A pipeline that fails will not get better by waiting.
            let compiled = tiers.compiled();
            if matches!(compiled, Ok(None)) && lowest != Some(Warmth::StandIn) {
                lowest = Some(warmth);
            }
            tiers.objects.give_up(
                compiled.into_iter().flatten().chain([meanwhile]).map(|tier| tier.candidate),
            );
        }
        lowest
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
            let Ok(Some(mut tiers)) = self.tiers(class, pass, context) else { continue };
            let Ok(compiled) = tiers.compiled() else { continue };
            let tier =
                compiled.or_else(|| if key.moves_geometry() { None } else { tiers.interpreted() });
            is_ready &= tier.as_ref().is_some_and(|tier| tier.fit != Fit::Approximate);
            tiers.objects.give_up(tier.map(|tier| tier.candidate));
        }
        if is_ready {
            self.holding.remove(&class);
            self.mark_drawn(class);
            self.outdate(class);
        }
        is_ready
    }

    /// Ends previous looks even if no one asks for a batch, so that none is kept for ever.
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

    /// Starts to build the interpreters that the store's materials need, or their quick stand-ins.
    pub(crate) fn warm(
        &mut self,
        warmth: Warmth,
        pass: PassKey,
        states: impl Iterator<Item = RenderState>,
        store: &Store,
    ) {
        let entry = &mut self.passes[pass];
        if !entry.current.descriptor.has_materials || !entry.current.source.can_be_interpreted() {
            return;
        }
        let (current, interpreters) = (entry.current.clone(), store.interpreters());
        for state in states.filter_map(|state| PipelineState::of(state, &current)) {
            for interpreter in &interpreters {
                entry.warm(warmth, &state, interpreter, &mut self.objects.pipelines, store);
            }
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
        drawing.retire_outdated(&mut self.objects);
        if drawing.own.is_none() {
            let candidate = self.objects.request_plain(&PipelineRequest {
                choice: store.general_choice(Shader::from(Arc::new(Program::blank()))),
                pass: current,
                state: in_pass.clone(),
                material: "",
                caches: store.pack_caches(),
            });
            drawing.own = Some(candidate);
        }
        let own = drawing.ready_own(&mut self.objects)?;
        let ready =
            own.or_else(|| drawing.earlier.as_ref().map(|earlier| self.objects.share(earlier)));
        let batch =
            ready.as_ref().map(|ready| self.batch_of(ready, pass, &Drawn { state, in_pass }));
        self.objects.give_up(ready);
        Ok(batch)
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
                self.passes[pass].warm(
                    old.warmth,
                    &old.state,
                    &old.interpreter,
                    &mut self.objects.pipelines,
                    store,
                );
            }
            self.changes += 1;
        }
        Ok(())
    }

    /// Asks for the pipelines of a list that the log has been given.
    pub(crate) fn replay_all(&mut self, context: Context<'_>) {
        self.replay(
            &self.classes.keys().copied().collect::<Vec<_>>(),
            &self.passes.keys(),
            context,
        );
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
                    kept.push(self.objects.request(
                        subject,
                        &key.shaders[0],
                        Priority::Spare,
                        context,
                    ));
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

    fn batch_of(
        &self,
        &Candidate { pipeline, group, .. }: &Candidate,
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
