//! Turns what wgpu would panic on into an error.

use std::task::{Context, Poll, Waker};

/// What `create` gives, or wgpu's words for why it is invalid. A browser answers too late for
/// this, and logs them instead.
pub(crate) fn checked<T>(device: &wgpu::Device, create: impl FnOnce() -> T) -> Result<T, String> {
    use wgpu::ErrorFilter::*;
    let scopes = [Validation, Internal, OutOfMemory].map(|filter| device.push_error_scope(filter));
    let mut result = Ok(create());
    for scope in scopes.into_iter().rev() {
        if let Poll::Ready(Some(error)) =
            std::pin::pin!(scope.pop()).poll(&mut Context::from_waker(Waker::noop()))
        {
            result = Err(error.to_string().trim().to_owned());
        }
    }
    result
}
