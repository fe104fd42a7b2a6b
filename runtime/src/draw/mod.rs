//! Sorts objects into few draws: on the CPU with a [`DrawList`], or on the GPU with [`Bins`].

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
