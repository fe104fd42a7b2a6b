//! Runs slow work away from the frame.
//!
//! Work waits in our own queue, and an executor gets only a ticket to run some. So a caller that
//! must wait can do the work itself, even while the executor is busy or held back.

use std::collections::VecDeque;
use std::panic::{self, AssertUnwindSafe};
use std::sync::{Arc, Condvar, Mutex, MutexGuard};

/// Runs a job on some other thread, such as one of the host's job system.
pub type Executor = Arc<dyn Fn(Box<dyn FnOnce() + Send>) + Send + Sync>;

pub(crate) struct Workers<T> {
    executor: Executor,
    shared: Arc<Shared<T>>,
    started: usize,
    unannounced: usize,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Urgency {
    Needed,
    /// Nothing waits for it yet.
    Spare,
}

struct Shared<T> {
    state: Mutex<State<T>>,
    has_finished: Condvar,
}

struct State<T> {
    queued: VecDeque<Box<dyn FnOnce() -> T + Send>>,
    /// How many at the end of the queue can wait for all others.
    spare: usize,
    running: usize,
    done: Vec<std::thread::Result<T>>,
}

const UNPOISONED: &str = "no job runs under the lock";

impl<T> Shared<T> {
    fn lock(&self) -> MutexGuard<'_, State<T>> {
        self.state.lock().expect(UNPOISONED)
    }

    /// Whether there was a job to run.
    fn run_one(&self) -> bool {
        let mut state = self.lock();
        let Some(job) = state.queued.pop_front() else { return false };
        (state.running, state.spare) = (state.running + 1, state.spare.min(state.queued.len()));
        drop(state);
        let result = panic::catch_unwind(AssertUnwindSafe(job));
        let mut state = self.lock();
        state.running -= 1;
        state.done.push(result);
        self.has_finished.notify_all();
        true
    }

    fn finish(&self) {
        while self.run_one() {}
        drop(
            self.has_finished.wait_while(self.lock(), |state| state.running > 0).expect(UNPOISONED),
        );
    }
}

impl<T: Send + 'static> Workers<T> {
    pub(crate) fn new(executor: &Executor) -> Workers<T> {
        let state =
            Mutex::new(State { queued: VecDeque::new(), spare: 0, running: 0, done: Vec::new() });
        Workers {
            executor: executor.clone(),
            shared: Arc::new(Shared { state, has_finished: Condvar::new() }),
            started: 0,
            unannounced: 0,
        }
    }

    pub(crate) fn start(&mut self, job: impl FnOnce() -> T + Send + 'static) {
        self.queue(job, Urgency::Needed);
        self.hand_over();
    }

    /// Adds a job that no executor is told of, for a caller that will [`finish`](Self::finish).
    pub(crate) fn queue(&mut self, job: impl FnOnce() -> T + Send + 'static, urgency: Urgency) {
        (self.started, self.unannounced) = (self.started + 1, self.unannounced + 1);
        let state = &mut *self.shared.lock();
        let ahead = if urgency == Urgency::Needed { state.spare } else { 0 };
        state.queued.insert(state.queued.len() - ahead, Box::new(job));
        state.spare += usize::from(urgency == Urgency::Spare);
    }

    /// Tells the executor of every job that is still queued.
    pub(crate) fn hand_over(&mut self) {
        let queued = self.shared.lock().queued.len();
        for _ in 0..std::mem::take(&mut self.unannounced).min(queued) {
            let shared = Arc::downgrade(&self.shared);
            (self.executor)(Box::new(move || _ = shared.upgrade().map(|shared| shared.run_one())));
        }
    }

    /// How many jobs are not done, and how many are.
    pub(crate) fn progress(&self) -> [usize; 2] {
        let state = self.shared.lock();
        let pending = state.queued.len() + state.running;
        [pending, self.started - pending]
    }

    /// Helps until every job is done.
    pub(crate) fn finish(&self) {
        self.shared.finish();
    }

    /// The results so far. A job's panic goes on here.
    pub(crate) fn take(&mut self) -> Vec<T> {
        let done = std::mem::take(&mut self.shared.lock().done);
        done.into_iter()
            .map(|result| result.unwrap_or_else(|cause| panic::resume_unwind(cause)))
            .collect()
    }
}

/// No job may be inside a driver when the process ends.
impl<T> Drop for Workers<T> {
    fn drop(&mut self) {
        self.shared.lock().queued.clear();
        self.shared.finish();
        self.shared.lock().done.clear();
    }
}
