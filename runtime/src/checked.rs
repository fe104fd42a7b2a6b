//! Turns what wgpu would panic on into an error.

use std::cell::RefCell;
use std::pin::{Pin, pin};
use std::sync::Mutex;
use std::task::{Context, Poll, Waker};

use crate::Error;
use crate::jobs::HAS_THREADS;

type Scope = Pin<Box<dyn Future<Output = Option<wgpu::Error>> + Send>>;

/// The error scopes that a browser has yet to answer, and the first error among those that it has.
#[derive(Default)]
pub(crate) struct Verdict {
    /// The scopes. The lock is never taken, and is only there to let a library be shared between
    /// threads.
    scopes: Mutex<Vec<Scope>>,
    cause: Option<String>,
}

thread_local! {
    /// The scopes that nobody has claimed. Only WebGPU in a browser leaves any.
    static UNCLAIMED: RefCell<Verdict> = RefCell::default();
}

impl Verdict {
    /// Runs `work`, and returns its result with the verdict that is still to come on it.
    pub(crate) fn on<T>(work: impl FnOnce() -> T) -> (T, Verdict) {
        let earlier = UNCLAIMED.take();
        let made = work();
        (made, UNCLAIMED.replace(earlier))
    }

    /// Takes in the answers so far, and returns whether all have come.
    pub(crate) fn poll(&mut self) -> bool {
        let mut cause = self.cause.take();
        self.scopes().retain_mut(|scope| match poll(scope.as_mut()) {
            Poll::Ready(own) => {
                cause = cause.take().or(own);
                false
            }
            Poll::Pending => true,
        });
        self.cause = cause;
        self.scopes().is_empty()
    }

    pub(crate) fn take_cause(&mut self) -> Option<String> {
        self.cause.take()
    }

    /// Stops waiting for the verdict. [`late_error`] reports any error that still comes.
    pub(crate) fn abandon(mut self) {
        UNCLAIMED.with_borrow_mut(|unclaimed| unclaimed.scopes().append(self.scopes()));
    }

    fn scopes(&mut self) -> &mut Vec<Scope> {
        self.scopes.get_mut().expect("the lock is never taken")
    }
}

/// An error that came after [`checked`] had answered.
pub(crate) fn late_error() -> Option<String> {
    UNCLAIMED.with_borrow_mut(|unclaimed| {
        unclaimed.poll();
        unclaimed.take_cause()
    })
}

fn poll_or_keep(mut scope: Scope) -> Poll<Option<String>> {
    let answer = poll(scope.as_mut());
    if answer.is_pending() {
        UNCLAIMED.with_borrow_mut(|unclaimed| unclaimed.scopes().push(scope));
    }
    answer
}

fn poll(scope: Pin<&mut dyn Future<Output = Option<wgpu::Error>>>) -> Poll<Option<String>> {
    let answer = scope.poll(&mut Context::from_waker(Waker::noop()));
    answer.map(|error| error.map(|error| error.to_string().trim().to_owned()))
}

/// Runs `create`, and returns its result, or wgpu's message for why that is invalid. A browser
/// answers too late for this, so there the message comes with a [`Verdict`].
pub(crate) fn checked<T>(device: &wgpu::Device, create: impl FnOnce() -> T) -> Result<T, String> {
    let (made, error) = scoped(device, create);
    error.map_or(Ok(made), Err)
}

/// As [`checked`], but a lost device is no error: the host hears of that from wgpu, and must be able
/// to finish its frame. Such a device makes invalid objects, and wgpu panics when those are used.
pub(crate) fn unless_lost<T>(device: &wgpu::Device, work: impl FnOnce() -> T) -> Result<T, Error> {
    match scoped(device, work) {
        (_, Some(cause)) if !is_lost(device) => Err(Error::device_refused(cause)),
        (made, _) => Ok(made),
    }
}

/// Whether the device is lost. wgpu has no query for this, but only a lost device cannot map a new
/// buffer of four bytes.
fn is_lost(device: &wgpu::Device) -> bool {
    let descriptor = wgpu::BufferDescriptor {
        label: None,
        size: 4,
        usage: wgpu::BufferUsages::COPY_SRC,
        mapped_at_creation: true,
    };
    scoped(device, || device.create_buffer(&descriptor).get_mapped_range(..).is_err()).0
}

/// What `work` gives, and the error that it caused, if any.
pub(crate) fn scoped<T>(device: &wgpu::Device, work: impl FnOnce() -> T) -> (T, Option<String>) {
    use wgpu::ErrorFilter::*;
    let scopes = [OutOfMemory, Internal, Validation].map(|filter| device.push_error_scope(filter));
    let made = work();
    let mut cause = None;
    // A lack of memory is checked last and so wins, since it also makes later calls invalid.
    for scope in scopes.into_iter().rev() {
        let answer = scope.pop();
        let own = if HAS_THREADS { poll(pin!(answer)) } else { poll_or_keep(Box::pin(answer)) };
        if let Poll::Ready(Some(error)) = own {
            cause = Some(error);
        }
    }
    (made, cause)
}
