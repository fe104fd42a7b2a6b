//! Runs slow work away from the frame.
//!
//! Work waits in our own queue, and an executor gets only a ticket to run some. So a caller that
//! must wait can do the work itself, even while the executor is busy or held back.

use std::collections::VecDeque;
use std::panic::{self, AssertUnwindSafe};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, Weak};

use crate::jobs::{Dispatcher, Job, Priority};

/// Work that gives a `T`. Each piece has a `Tag`, by which it can be hurried or dropped.
pub(crate) struct Workers<Tag, T> {
    dispatcher: Dispatcher,
    shared: Arc<Shared<Tag, T>>,
    started: usize,
    /// The priority of each piece of work that no executor has been told of yet.
    unannounced: Vec<Priority>,
}

/// How many pieces of work are not done, and how many are.
#[derive(Clone, Copy)]
pub(crate) struct WorkCount {
    pub(crate) pending: usize,
    pub(crate) done: usize,
}

struct Shared<Tag, T> {
    state: Mutex<State<Tag, T>>,
    has_finished: Condvar,
}

struct State<Tag, T> {
    needed: VecDeque<Work<Tag, T>>,
    spare: VecDeque<Work<Tag, T>>,
    running: usize,
    /// How many tickets the executor holds.
    tickets: usize,
    done: Vec<(Tag, std::thread::Result<T>)>,
}

struct Work<Tag, T> {
    tag: Tag,
    /// An estimate of the work's cost. Within one priority, the cheapest work goes first.
    cost: u32,
    run: Box<dyn FnOnce() -> T + Send>,
}

/// The right to run work. It counts as held until it is dropped, whether it ran or not.
struct Ticket<Tag, T>(Weak<Shared<Tag, T>>);

const UNPOISONED: &str = "no job runs under the lock";

fn insert_by_cost<Tag, T>(queue: &mut VecDeque<Work<Tag, T>>, work: Work<Tag, T>) {
    queue.insert(queue.partition_point(|other| other.cost <= work.cost), work);
}

impl<Tag, T> Shared<Tag, T> {
    fn lock(&self) -> MutexGuard<'_, State<Tag, T>> {
        self.state.lock().expect(UNPOISONED)
    }

    /// Runs the most urgent work of at least this priority, and returns whether there was any.
    fn run_one(&self, least: Priority) -> bool {
        let mut state = self.lock();
        let work = state.needed.pop_front();
        let work = work.or_else(|| state.spare.pop_front_if(|_| least == Priority::Spare));
        let Some(Work { tag, run, .. }) = work else { return false };
        state.running += 1;
        drop(state);
        let result = panic::catch_unwind(AssertUnwindSafe(run));
        let mut state = self.lock();
        state.running -= 1;
        state.done.push((tag, result));
        self.has_finished.notify_all();
        true
    }

    fn finish(&self) {
        while self.run_one(Priority::Spare) {}
        drop(
            self.has_finished.wait_while(self.lock(), |state| state.running > 0).expect(UNPOISONED),
        );
    }
}

impl<Tag, T> Drop for Ticket<Tag, T> {
    fn drop(&mut self) {
        if let Some(shared) = self.0.upgrade() {
            shared.lock().tickets -= 1;
        }
    }
}

impl<Tag: PartialEq + Send + 'static, T: Send + 'static> Workers<Tag, T> {
    pub(crate) fn new(dispatcher: Dispatcher) -> Workers<Tag, T> {
        let state = State {
            needed: VecDeque::new(),
            spare: VecDeque::new(),
            running: 0,
            tickets: 0,
            done: Vec::new(),
        };
        Workers {
            dispatcher,
            shared: Arc::new(Shared { state: state.into(), has_finished: Condvar::new() }),
            started: 0,
            unannounced: Vec::new(),
        }
    }

    pub(crate) fn start(&mut self, tag: Tag, run: impl FnOnce() -> T + Send + 'static) {
        self.queue(tag, Priority::Needed, 0, run);
        self.hand_over();
    }

    /// Adds work that no executor is told of, for a caller that will [`finish`](Self::finish).
    pub(crate) fn queue(
        &mut self,
        tag: Tag,
        priority: Priority,
        cost: u32,
        run: impl FnOnce() -> T + Send + 'static,
    ) {
        self.started += 1;
        self.unannounced.push(priority);
        let state = &mut *self.shared.lock();
        let queue = if priority == Priority::Needed { &mut state.needed } else { &mut state.spare };
        insert_by_cost(queue, Work { tag, cost, run: Box::new(run) });
    }

    /// Raises spare work to needed, if it has not begun.
    pub(crate) fn hurry(&mut self, tag: &Tag) {
        let state = &mut *self.shared.lock();
        let at = state.spare.iter().position(|work| work.tag == *tag);
        if let Some(work) = at.and_then(|at| state.spare.remove(at)) {
            insert_by_cost(&mut state.needed, work);
            self.unannounced.push(Priority::Needed);
        }
    }

    /// Drops the work that has not begun, and that `is_unwanted` picks.
    pub(crate) fn cancel(&mut self, is_unwanted: impl Fn(&Tag) -> bool) {
        let state = &mut *self.shared.lock();
        for queue in [&mut state.needed, &mut state.spare] {
            let before = queue.len();
            queue.retain(|work| !is_unwanted(&work.tag));
            self.started -= before - queue.len();
        }
    }

    /// Tells the executor of all work that is still queued.
    pub(crate) fn hand_over(&mut self) {
        let mut state = self.shared.lock();
        let queued = state.needed.len() + state.spare.len();
        let mut priorities = std::mem::take(&mut self.unannounced);
        priorities.sort_unstable_by(|a, b| b.cmp(a));
        priorities.truncate(queued);
        let limit = self.dispatcher.most_at_once;
        if let Some(most) = limit {
            // Each of these few tickets runs work until there is none.
            priorities = vec![Priority::Needed; queued.min(most.saturating_sub(state.tickets))];
        }
        state.tickets += priorities.len();
        drop(state);
        for priority in priorities {
            let ticket = Ticket(Arc::downgrade(&self.shared));
            let work = move || {
                let ticket = ticket;
                while ticket.0.upgrade().is_some_and(|shared| shared.run_one(priority))
                    && limit.is_some()
                {}
            };
            (self.dispatcher.send)(Job::new(self.dispatcher.kind, priority, work));
        }
    }

    pub(crate) fn count(&self) -> WorkCount {
        let state = self.shared.lock();
        let pending = state.needed.len() + state.spare.len() + state.running;
        WorkCount { pending, done: self.started - pending }
    }

    pub(crate) fn has_results(&self) -> bool {
        !self.shared.lock().done.is_empty()
    }

    /// Helps until all work is done.
    pub(crate) fn finish(&self) {
        self.shared.finish();
    }

    /// Takes the results so far. If a job panicked, the panic is resumed here.
    pub(crate) fn take(&mut self) -> Vec<(Tag, T)> {
        let done = std::mem::take(&mut self.shared.lock().done);
        let resume = |(tag, result): (Tag, std::thread::Result<T>)| {
            (tag, result.unwrap_or_else(|cause| panic::resume_unwind(cause)))
        };
        done.into_iter().map(resume).collect()
    }
}

/// Waits for running jobs, since none may be inside a driver when the process ends.
impl<Tag, T> Drop for Workers<Tag, T> {
    fn drop(&mut self) {
        let mut state = self.shared.lock();
        state.needed.clear();
        state.spare.clear();
        drop(state);
        self.shared.finish();
        self.shared.lock().done.clear();
    }
}
