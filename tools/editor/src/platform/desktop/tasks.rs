//! Slow work, with a thread for each piece.

pub use std::thread::JoinHandle as Task;

pub fn spawn<T: Send + 'static>(work: impl AsyncFnOnce() -> T + Send + 'static) -> Task<T> {
    std::thread::spawn(move || pollster::block_on(work()))
}

/// A thread holds up no frame, so it need not give way.
pub async fn give_way() {}

/// Threads go on by themselves.
pub fn advance() {}
