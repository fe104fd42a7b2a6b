//! All that differs between a desktop and a page: where files are, and what runs slow work.
//!
//! Both sides have the same functions. No other module asks the system about a path, or starts a thread.

#[cfg(not(target_arch = "wasm32"))]
mod desktop {
    pub mod disk;
    pub mod tasks;
}
#[cfg(target_arch = "wasm32")]
mod page {
    pub mod disk;
    pub mod tasks;
}

#[cfg(not(target_arch = "wasm32"))]
pub use self::desktop::{disk, tasks};
#[cfg(target_arch = "wasm32")]
pub use self::page::{disk, tasks};

pub const IS_PAGE: bool = cfg!(target_arch = "wasm32");
