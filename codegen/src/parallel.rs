//! Spreads work over threads, in builds that have them.

#[cfg(feature = "parallel")]
use rayon::prelude::*;

/// The result for each item, in their order.
pub(crate) fn map<T: Sync, U: Send>(items: &[T], work: impl Fn(&T) -> U + Sync + Send) -> Vec<U> {
    #[cfg(feature = "parallel")]
    return items.par_iter().map(work).collect();
    #[cfg(not(feature = "parallel"))]
    items.iter().map(work).collect()
}

/// Stops at the error of the first item that has one.
pub(crate) fn try_each<T: Sync, E: Send>(
    items: &[T],
    work: impl Fn(&T) -> Result<(), E> + Sync + Send,
) -> Result<(), E> {
    #[cfg(feature = "parallel")]
    return items.par_iter().find_map_first(|item| work(item).err()).map_or(Ok(()), Err);
    #[cfg(not(feature = "parallel"))]
    items.iter().try_for_each(work)
}
