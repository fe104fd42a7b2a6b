//! Slow work without threads. Each piece gets a slice of every frame.

use std::cell::{Cell, RefCell};
use std::convert::Infallible;
use std::pin::Pin;
use std::rc::Rc;
use std::task::{Context, Waker};
use std::time::Duration;

use web_time::Instant;

const SLICE: Duration = Duration::from_millis(8);

thread_local! {
    static RUNNING: RefCell<Vec<Pin<Box<dyn Future<Output = ()>>>>> = RefCell::default();
    static SLICE_START: Cell<Instant> = Cell::new(Instant::now());
}

/// It goes on when it is dropped, as a thread does.
pub struct Task<T>(Rc<RefCell<Option<T>>>);

impl<T> Task<T> {
    pub fn is_finished(&self) -> bool {
        self.0.borrow().is_some()
    }

    /// A panic ends the whole page, so no task fails alone.
    pub fn join(self) -> Result<T, Infallible> {
        Ok(self.0.take().expect("a page cannot wait, so only finished tasks are joined"))
    }
}

pub fn spawn<T: 'static>(work: impl AsyncFnOnce() -> T + 'static) -> Task<T> {
    let result = Rc::new(RefCell::new(None));
    let task = Task(result.clone());
    let work = async move {
        let made = work().await;
        result.replace(Some(made));
    };
    RUNNING.with_borrow_mut(|running| running.push(Box::pin(work)));
    task
}

/// Waits for the next frame, if the task has spent its slice of this one.
pub async fn give_way() {
    if SLICE_START.get().elapsed() > SLICE {
        matgraph_render::next_frame().await;
    }
}

/// Runs each task until it gives way. Call it once a frame.
pub fn advance() {
    let mut tasks = RUNNING.take();
    tasks.retain_mut(|task| {
        SLICE_START.set(Instant::now());
        task.as_mut().poll(&mut Context::from_waker(Waker::noop())).is_pending()
    });
    RUNNING.with_borrow_mut(|started| started.append(&mut tasks));
}
