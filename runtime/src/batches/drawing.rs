//! The state of one class in one pass: its pipelines, and the last batch that it gave.

use matgraph_store::Error;

use super::objects::{Candidate, Objects};
use crate::Batch;

#[derive(Default)]
pub(super) struct Drawing {
    /// The pipeline that the class ends on.
    pub(super) own: Option<Candidate>,
    /// A wider pipeline that is built first, because many classes share it.
    pub(super) starter: Option<Candidate>,
    /// Whether the class's draw key or the pass's code has changed since those pipelines were asked
    /// for.
    is_outdated: bool,
    /// What drew the class before that change. It draws until the new pipeline is ready.
    pub(super) earlier: Option<Candidate>,
    /// The pipeline and the bind group of the last answer.
    shown: Option<Candidate>,
    answer: Option<Answer>,
}

/// The last batch that was given.
#[derive(Clone, Copy)]
pub(super) struct Answer {
    pub(super) batch: Option<Batch>,
    pub(super) fit: Fit,
    /// How many pipelines had arrived when the answer was given, or `None` if it is out of date.
    pub(super) arrivals: Option<u64>,
}

/// How close an answer is to the one that the class will end on.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Fit {
    /// No later pipeline will change the answer.
    Final,
    /// The answer draws the right picture, but more slowly than the final one.
    Exact,
    Approximate,
}

impl Drawing {
    /// The last answer, if that still holds.
    #[inline]
    pub(super) fn known(&self, arrivals: u64) -> Option<Option<Batch>> {
        let answer = self.answer?;
        (answer.arrivals? == arrivals || answer.fit == Fit::Final).then_some(answer.batch)
    }

    pub(super) fn has_batch(&self) -> bool {
        self.answer.is_some_and(|answer| answer.batch.is_some())
    }

    pub(super) fn is_approximate(&self) -> bool {
        self.answer.is_some_and(|answer| answer.batch.is_some() && answer.fit == Fit::Approximate)
    }

    /// Makes the class work out its batch again.
    pub(super) fn forget_answer(&mut self) {
        if let Some(answer) = &mut self.answer {
            answer.arrivals = None;
        }
    }

    /// Makes the class ask for its pipelines again.
    pub(super) fn outdate(&mut self) {
        self.is_outdated = true;
        self.forget_answer();
    }

    /// Releases outdated pipelines. The best one that is ready is kept, to draw until a new one is.
    pub(super) fn retire_outdated(&mut self, objects: &mut Objects) {
        if !std::mem::take(&mut self.is_outdated) {
            return;
        }
        for old in [self.starter.take(), self.own.take()].into_iter().flatten() {
            let unwanted = if objects.pipelines.is_ready(old.pipeline) {
                self.earlier.replace(old)
            } else {
                Some(old)
            };
            objects.give_up(unwanted);
        }
    }

    /// The class's own pipeline, if that is ready. After a failure, an earlier one takes its place
    /// until the next change.
    pub(super) fn ready_own(&mut self, objects: &mut Objects) -> Result<Option<Candidate>, Error> {
        let Some(own) = &self.own else { return Ok(None) };
        objects.build_if_blocking(own.pipeline);
        match objects.pipelines.get(own.pipeline) {
            None => Ok(None),
            Some(Ok(_)) => Ok(Some(objects.share(own))),
            Some(Err(errors)) => {
                let errors = errors.clone();
                let Some(earlier) = self.earlier.take() else {
                    return Err(Error::Pipeline(errors));
                };
                objects.warnings.extend(errors);
                let shared = objects.share(&earlier);
                objects.give_up(self.own.replace(earlier));
                Ok(Some(shared))
            }
        }
    }

    pub(super) fn set_answer(
        &mut self,
        answer: Answer,
        shown: Option<Candidate>,
        objects: &mut Objects,
    ) {
        self.answer = Some(answer);
        objects.give_up(std::mem::replace(&mut self.shown, shown));
        if answer.fit == Fit::Final {
            objects.give_up([self.starter.take(), self.earlier.take()].into_iter().flatten());
        }
    }

    pub(super) fn into_candidates(self) -> impl Iterator<Item = Candidate> {
        [self.own, self.starter, self.earlier, self.shown].into_iter().flatten()
    }
}
