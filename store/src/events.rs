//! What a store tells its host.

use crate::{ClassId, ImageId, Instance, TableChange};

/// What has changed in a [`Store`](crate::Store), apart from the tables.
///
/// A list may name one thing twice. Handle the dropped things first, since their indices may be in
/// use again.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Events {
    /// The images to load. [`Store::image`](crate::Store::image) describes each, and
    /// [`Store::set_image`](crate::Store::set_image) takes the outcome.
    pub wanted_images: Vec<ImageId>,
    /// The images that nothing reads any more.
    pub dropped_images: Vec<ImageId>,
    /// The classes whose draw keys are new or have changed.
    pub changed_classes: Vec<ClassId>,
    /// The classes that have had no instance for the grace period.
    pub dropped_classes: Vec<ClassId>,
    /// The instances that have moved to another class.
    pub moved_instances: Vec<Instance>,
}

/// What has changed since the last [`Store::commit`](crate::Store::commit).
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Commit {
    /// The bytes to upload.
    pub tables: Vec<TableChange>,
    /// All other changes, unless [`Store::take_events`](crate::Store::take_events) has given them
    /// already.
    pub events: Events,
}
