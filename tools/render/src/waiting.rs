//! Waits for a browser, which answers only between frames and cannot be blocked on.

use std::task::Poll;

pub(crate) const IS_BROWSER: bool = cfg!(target_arch = "wasm32");

/// Is pending once. In a browser, poll whatever awaits this once a frame.
pub async fn next_frame() {
    let mut has_waited = false;
    std::future::poll_fn(|context| {
        if std::mem::replace(&mut has_waited, true) {
            return Poll::Ready(());
        }
        context.waker().wake_by_ref();
        Poll::Pending
    })
    .await;
}
