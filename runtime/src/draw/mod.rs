//! Puts a pass's objects in order, and joins them into few draws.

mod bins;
mod groups;
mod list;
mod order;
mod skipped;

pub use self::bins::Bins;
pub use self::list::{Draw, DrawId, DrawList};
pub use self::order::{Placement, SortField, SortOrder};
pub use self::skipped::Skipped;
