//! Sorts objects into few draws: on the CPU with a [`DrawList`], or on the GPU with [`Bins`].
//!
//! - Both are kept from frame to frame, and sort again only after an object, a class or a pipeline
//!   has changed.
//! - An object that cannot be drawn is left out and reported, and the others are still drawn.
//! - Both are optional. A renderer with its own lists can sort by `Library::batch` instead.

mod bins;
mod groups;
mod list;
mod order;
mod skipped;
pub(crate) mod usage;

pub use self::bins::Bins;
pub use self::list::{Draw, DrawId, DrawList};
pub use self::order::{Placement, SortField, SortOrder};
pub use self::skipped::Skipped;
