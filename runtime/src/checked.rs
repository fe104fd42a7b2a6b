//! Turns what wgpu would panic on into an error.

use std::task::{Context, Poll, Waker};

use crate::Error;

/// What `create` gives, or wgpu's words for why it is invalid. A browser answers too late for
/// this, and logs them instead.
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

/// wgpu has no query for this, but only a lost device cannot map a new buffer of four bytes.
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
    // A lack of memory comes last and so wins, since it also makes later calls invalid.
    for scope in scopes.into_iter().rev() {
        if let Poll::Ready(Some(error)) =
            std::pin::pin!(scope.pop()).poll(&mut Context::from_waker(Waker::noop()))
        {
            cause = Some(error.to_string().trim().to_owned());
        }
    }
    (made, cause)
}
