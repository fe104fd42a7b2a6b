//! How one class is drawn in one pass: with the best of its pipelines that is ready.

use matgraph_store::Error;

use super::objects::{Candidate, Objects};
use crate::Batch;
use crate::bindings::GroupKey;
use crate::pipelines::PipelineKey;

#[derive(Default)]
pub(super) struct Drawing {
    /// The class's own pipelines, from the quickest.
    requested: Vec<Candidate>,
    /// Whether the class's draw key or the pass's code has changed since those were asked for.
    is_outdated: bool,
    /// What drew the class before that change. It draws until one of the new pipelines is ready.
    earlier: Option<Candidate>,
    /// The interpreter, or the previous class's pipeline, while that draws.
    pub(super) stand_in: Option<Candidate>,
    pub(super) answer: Option<Answer>,
}

/// The last batch that was given, which holds until a pipeline arrives.
#[derive(Clone, Copy)]
pub(super) struct Answer {
    pub(super) arrivals: Option<u64>,
    pub(super) batch: Option<Batch>,
}

#[derive(Clone, Copy)]
pub(super) struct Ready {
    pub(super) pipeline: PipelineKey,
    pub(super) group: GroupKey,
}

impl From<&Candidate> for Ready {
    fn from(candidate: &Candidate) -> Ready {
        Ready { pipeline: candidate.pipeline, group: candidate.group }
    }
}

impl Drawing {
    pub(super) fn needs_request(&self) -> bool {
        self.is_outdated || self.requested.is_empty()
    }

    pub(super) fn has_batch(&self) -> bool {
        self.answer.is_some_and(|answer| answer.batch.is_some())
    }

    pub(super) fn outdate(&mut self) {
        self.is_outdated = true;
        if let Some(answer) = &mut self.answer {
            answer.arrivals = None;
        }
    }

    /// Takes new pipelines in place of the old, of which the best that is ready stays meanwhile.
    pub(super) fn set_requested(&mut self, requested: Vec<Candidate>, objects: &mut Objects) {
        let mut old = std::mem::replace(&mut self.requested, requested);
        self.is_outdated = false;
        if let Some(best) = old.iter().position(|own| objects.pipelines.is_ready(own.pipeline)) {
            objects.give_up(self.earlier.replace(old.remove(best)));
        }
        objects.give_up(old);
    }

    /// The best of the class's own pipelines that is ready, if any is.
    pub(super) fn best(&mut self, objects: &mut Objects) -> Result<Option<Ready>, Error> {
        if let Some(first) = self.requested.first() {
            objects.build_if_blocking(first.pipeline);
        }
        if let Some(ready) =
            self.requested.iter().find(|own| objects.pipelines.is_ready(own.pipeline))
        {
            objects.give_up(self.earlier.take());
            return Ok(Some(ready.into()));
        }
        let outcomes: Option<Vec<_>> =
            self.requested.iter().map(|own| objects.pipelines.get(own.pipeline)).collect();
        let Some(Some(Err(errors))) = outcomes.map(|failures| failures.last().copied()) else {
            return Ok(self.earlier.as_ref().map(Ready::from));
        };
        let errors = errors.clone();
        let Some(earlier) = self.earlier.take() else { return Err(Error::Pipeline(errors)) };
        // The old pipeline stays until the next change.
        objects.warnings.extend(errors);
        objects.give_up(std::mem::replace(&mut self.requested, vec![earlier]));
        Ok(Some(Ready::from(&self.requested[0])))
    }

    pub(super) fn into_candidates(self) -> impl Iterator<Item = Candidate> {
        self.requested.into_iter().chain(self.earlier).chain(self.stand_in)
    }
}
