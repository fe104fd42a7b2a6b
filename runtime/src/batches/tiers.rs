//! Picks the best of a class's pipelines that is ready in a pass, and asks for better ones.
//!
//! From the best, the tiers are:
//!
//! 1. the class's own pipeline;
//! 2. a wider one that draws it exactly: the one it had before, its starter, or another class's;
//! 3. the interpreter;
//! 4. an approximation: the pipeline of a sibling with other lobes, or the quick stand-in.

use matgraph_graph::{Code, Diagnostic};
use matgraph_store::{DrawKey, Error, ShaderChoice};

use super::Context;
use super::drawing::{Drawing, Fit};
use super::log::PipelineLog;
use super::objects::{Candidate, Objects, Subject};
use super::passes::{Drawn, PassEntry, Warmth};
use crate::jobs::Priority;

/// One class in one pass that draws it.
pub(super) struct Tiers<'t> {
    pub(super) key: &'t DrawKey,
    pub(super) drawn: Drawn,
    pub(super) pass: &'t mut PassEntry,
    pub(super) drawing: &'t mut Drawing,
    pub(super) objects: &'t mut Objects,
    pub(super) log: &'t mut PipelineLog,
    pub(super) context: Context<'t>,
}

/// A pipeline that is ready, and how well it draws the class.
pub(super) struct Tier {
    pub(super) candidate: Candidate,
    pub(super) fit: Fit,
}

impl Tiers<'_> {
    fn request(&mut self, choice: &ShaderChoice, priority: Priority) -> Candidate {
        let subject =
            Subject { key: self.key, pass: &self.pass.current, state: &self.drawn.in_pass };
        self.objects.request(subject, choice, priority, self.context)
    }

    /// The first of these shaders whose pipeline is ready, whoever asked for it.
    fn find<'c>(
        &mut self,
        choices: impl IntoIterator<Item = &'c ShaderChoice>,
    ) -> Option<Candidate> {
        let subject =
            Subject { key: self.key, pass: &self.pass.current, state: &self.drawn.in_pass };
        choices
            .into_iter()
            .find_map(|choice| self.objects.find_ready(subject, choice, self.context))
    }

    /// Asks for the pipeline that the class ends on.
    pub(super) fn request_own(&mut self, priority: Priority) {
        if self.drawing.own.is_none() {
            self.drawing.own = Some(self.request(&self.key.shaders[0], priority));
            self.log.record(self.key, self.pass.current.descriptor.fingerprint());
        }
    }

    /// Asks for what the class needs next. While a level's starters are being built, the pipelines
    /// that replace those must not compete with them.
    fn request_next(&mut self) {
        let key = self.key;
        let Some(starter) = key
            .starter
            .as_ref()
            .filter(|_| self.drawing.own.is_none() && !self.objects.pipelines.is_blocking)
        else {
            return self.request_own(Priority::Needed);
        };
        let subject = Subject { key, pass: &self.pass.current, state: &self.drawn.in_pass };
        let is_under_way = self.objects.is_requested(subject, &key.shaders[0], self.context);
        if self.drawing.starter.is_none() {
            let interpreter = self.find(&key.interpreter);
            let is_covered = interpreter.is_some() || self.drawing.earlier.is_some();
            self.objects.give_up(interpreter);
            if is_under_way || is_covered {
                return self.request_own(Priority::Needed);
            }
            let candidate = self.request(starter, Priority::Needed);
            self.objects.note_starter(&candidate);
            self.drawing.starter = Some(candidate);
        }
        if !self.objects.has_pending_starters() {
            self.request_own(Priority::Spare);
        }
    }

    /// The best ready pipeline of the first two tiers. This also asks for the next better one.
    pub(super) fn compiled(&mut self) -> Result<Option<Tier>, Error> {
        self.request_next();
        if let Some(candidate) = self.drawing.ready_own(self.objects)? {
            return Ok(Some(Tier { candidate, fit: Fit::Final }));
        }
        let earlier = self.drawing.earlier.as_ref().filter(|own| !self.objects.is_interpreter(own));
        let wider = earlier
            .map(|own| self.objects.share(own))
            .or_else(|| self.find(&self.key.shaders[1..]));
        Ok(wider.map(|candidate| Tier { candidate, fit: Fit::Exact }))
    }

    /// The interpreter, if it is ready. If the host has warmed this render state, this also starts
    /// to build the interpreter that the class needs.
    pub(super) fn interpreted(&mut self) -> Option<Tier> {
        let interpreter = self.key.interpreter.as_ref()?;
        let earlier = self.drawing.earlier.as_ref().filter(|own| self.objects.is_interpreter(own));
        let candidate = match earlier {
            Some(earlier) => self.objects.share(earlier),
            None => self.warmed(Warmth::Interpreter, interpreter)?,
        };
        let lacks_parts =
            self.key.has_parts() && self.pass.current.source.calls_closure() == Some(true);
        let fit = if self.key.interpreter_refusal.is_some() || lacks_parts {
            Fit::Approximate
        } else {
            Fit::Exact
        };
        Some(Tier { candidate, fit })
    }

    fn warmed(&mut self, warmth: Warmth, interpreter: &ShaderChoice) -> Option<Candidate> {
        if self.pass.is_warm(warmth, &self.drawn.in_pass) {
            self.pass.warm(
                warmth,
                &self.drawn.in_pass,
                interpreter,
                &mut self.objects.pipelines,
                self.context.store,
            );
        }
        self.find([&warmth.choice(interpreter)])
    }

    /// What draws the class while none of its compiled pipelines is ready.
    pub(super) fn stand_in(&mut self) -> Option<Tier> {
        let interpreted = self.interpreted();
        if interpreted.as_ref().is_some_and(|tier| tier.fit == Fit::Exact) {
            return interpreted;
        }
        // A sibling's pipeline has the class's code, and so comes closer than an interpreter that
        // can draw only its constants.
        if let Some(tier) = self.approximation() {
            self.objects.give_up(interpreted.map(|tier| tier.candidate));
            return Some(tier);
        }
        if interpreted.is_some() {
            self.warn_of_refusal();
            return interpreted;
        }
        self.quick_stand_in()
    }

    /// The quick stand-in, if the host has asked for it and it is ready.
    pub(super) fn quick_stand_in(&mut self) -> Option<Tier> {
        let interpreter = self
            .key
            .interpreter
            .as_ref()
            .filter(|_| self.pass.is_warm(Warmth::StandIn, &self.drawn.in_pass))?;
        self.warmed(Warmth::StandIn, interpreter)
            .map(|candidate| Tier { candidate, fit: Fit::Approximate })
    }

    /// The pipeline of a sibling with other lobes. It moves vertices as the class's own does.
    pub(super) fn approximation(&mut self) -> Option<Tier> {
        self.find(&self.key.approximations)
            .map(|candidate| Tier { candidate, fit: Fit::Approximate })
    }

    pub(super) fn warn_of_refusal(&mut self) {
        let Some(cause) =
            self.key.interpreter_refusal.as_ref().filter(|_| !self.drawing.has_batch())
        else {
            return;
        };
        let message = format!(
            "`{}` is drawn with its constants until its pipeline is ready: the interpreter cannot run it, as {cause}",
            self.key.graph.name()
        );
        let warning = Diagnostic::warning(Code::Approximated, message);
        self.objects
            .warnings
            .push(warning.with_help("call `prepare` and `wait` before it is seen"));
    }
}
