//! Where slow work runs: on the host's threads, or on ours.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use web_time::Instant;

use crate::Options;

/// Runs a job on some other thread, such as one of the host's job system.
pub type Executor = Arc<dyn Fn(Box<dyn FnOnce() + Send>) + Send + Sync>;

/// Sends a [`Job`] to some other thread, by its kind and its priority.
pub type Scheduler = Arc<dyn Fn(Job) + Send + Sync>;

/// Slow work for [`Options::scheduler`]. If the host drops a job, whoever waits for its result does
/// the work instead.
pub struct Job {
    kind: JobKind,
    priority: Priority,
    work: Box<dyn FnOnce() + Send>,
}

/// What a [`Job`] does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum JobKind {
    /// Builds a pipeline. It keeps a core busy, and reads no file.
    Pipeline,
    /// Reads, decodes and uploads an image. It blocks for as long as the resolver does.
    Image,
    /// Asks the resolver whether watched files have changed.
    Watch,
}

/// How soon a [`Job`] should run. Higher priorities compare as greater.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Priority {
    /// No picture waits for the job: it builds ahead, or makes something quicker.
    Spare,
    /// Something is missing, approximate or interpreted until the job is done.
    Needed,
}

matgraph_graph::debug_by_name!(Job);

impl Job {
    pub(crate) fn new(
        kind: JobKind,
        priority: Priority,
        work: impl FnOnce() + Send + 'static,
    ) -> Job {
        Job { kind, priority, work: Box::new(work) }
    }

    /// What the job does.
    pub fn kind(&self) -> JobKind {
        self.kind
    }

    /// How soon it should run.
    pub fn priority(&self) -> Priority {
        self.priority
    }

    /// Does the work, on this thread.
    pub fn run(self) {
        (self.work)();
    }
}

/// The value of `Options::executor` until the host replaces it.
pub(crate) static DEFAULT_EXECUTOR: LazyLock<Executor> = LazyLock::new(|| match HAS_THREADS {
    true => Arc::new(rayon::spawn),
    false => Arc::new(|work| WAITING.with_borrow_mut(|waiting| waiting.push_back(work))),
});

/// Whether there are threads. In a browser there are none, and a job that is given to rayon never
/// runs.
pub(crate) const HAS_THREADS: bool = !cfg!(all(target_arch = "wasm32", target_os = "unknown"));

thread_local! {
    /// The default executor's jobs, where there are no threads.
    static WAITING: RefCell<VecDeque<Box<dyn FnOnce() + Send>>> = RefCell::default();
}

/// Runs the jobs that wait for a frame, until there are none or the budget is spent.
pub(crate) fn run_waiting(budget: Duration) {
    let start = Instant::now();
    while let Some(work) = WAITING.with_borrow_mut(VecDeque::pop_front) {
        work();
        if start.elapsed() >= budget {
            return;
        }
    }
}

/// Jobs that call the resolver get threads of their own, so that a slow source stalls no pipeline.
static READERS: LazyLock<Option<rayon::ThreadPool>> = LazyLock::new(|| {
    rayon::ThreadPoolBuilder::new()
        .thread_name(|index| format!("matgraph reader {index}"))
        .build()
        .ok()
});

/// Sends the jobs of one kind where the options say.
#[derive(Clone)]
pub(crate) struct Dispatcher {
    pub(crate) kind: JobKind,
    pub(crate) send: Scheduler,
    /// How many such jobs may be with the executor at once, if that is limited.
    pub(crate) most_at_once: Option<usize>,
}

impl Dispatcher {
    pub(crate) fn new(options: &Options, kind: JobKind) -> Dispatcher {
        if let Some(scheduler) = &options.scheduler {
            return Dispatcher { kind, send: scheduler.clone(), most_at_once: None };
        }
        let (executor, may_block) = (options.executor.clone(), kind != JobKind::Pipeline);
        let is_ours = Arc::ptr_eq(&executor, &DEFAULT_EXECUTOR);
        if is_ours && !HAS_THREADS {
            let send = Arc::new(move |job: Job| executor(job.work));
            return Dispatcher { kind, send, most_at_once: None };
        }
        if may_block && is_ours {
            let send = move |job: Job| match &*READERS {
                Some(readers) => readers.spawn(job.work),
                None => executor(job.work),
            };
            return Dispatcher { kind, send: Arc::new(send), most_at_once: None };
        }
        // An executor cannot tell reads from builds, so reads are limited to half of the cores.
        let half_of_cores =
            || std::thread::available_parallelism().map_or(1, |cores| cores.get().div_ceil(2));
        Dispatcher {
            kind,
            send: Arc::new(move |job| executor(job.work)),
            most_at_once: may_block.then(half_of_cores),
        }
    }
}
