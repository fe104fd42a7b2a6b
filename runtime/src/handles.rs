//! The small `Copy` values by which a host names what a library holds.

use std::fmt;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::marker::PhantomData;
use std::sync::atomic::{AtomicU32, Ordering};

use crate::bindings::GroupKey;
use crate::family::FamilyKey;
use crate::pipelines::PipelineKey;
use crate::pool::slot;

slotmap::new_key_type! {
    pub(crate) struct InstanceKey;
}

/// Tells libraries and devices apart, so that a handle from one is an error in another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Owner(u32);

impl Owner {
    pub(crate) fn new() -> Owner {
        static MADE: AtomicU32 = AtomicU32::new(0);
        Owner(MADE.fetch_add(1, Ordering::Relaxed))
    }
}

/// While it stays the same, so does every instance's batch.
pub(crate) type Revision = (Owner, u64);

/// A compiled material with the values of its file.
///
/// It converts into the [`Instance`] that holds those values, so it can be drawn and set too.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Template(pub(crate) Instance);

/// A template or a parent instance, plus overrides.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Instance {
    pub(crate) library: Owner,
    pub(crate) key: InstanceKey,
}

impl Instance {
    /// The `material` that shaders pass to `mg_surface`. It is the same for the instance's whole
    /// life, and may be used again after the grace period.
    #[inline]
    pub fn id(self) -> u32 {
        slot(self.key)
    }
}

impl From<Template> for Instance {
    fn from(template: Template) -> Instance {
        template.0
    }
}

/// A parameter whose name and type are already checked. It fits every instance of its template.
pub struct Param<T> {
    pub(crate) library: Owner,
    pub(crate) family: FamilyKey,
    pub(crate) index: u32,
    /// Of its name, for after a reload.
    pub(crate) name_hash: u64,
    pub(crate) takes: PhantomData<fn(T)>,
}

pub(crate) fn name_hash(name: &str) -> u64 {
    BuildHasherDefault::<DefaultHasher>::new().hash_one(name)
}

impl<T> Param<&'static [T]> {
    /// The same parameter, for a slice that lives less long.
    pub fn shortened<'a>(self) -> Param<&'a [T]> {
        Param {
            library: self.library,
            family: self.family,
            index: self.index,
            name_hash: self.name_hash,
            takes: PhantomData,
        }
    }
}

impl<T> Clone for Param<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Param<T> {}

impl<T> fmt::Debug for Param<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Param({})", self.index)
    }
}

/// One variant of one of the host's passes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Pass {
    pub(crate) device: Owner,
    pub(crate) index: u32,
}

/// A pipeline and a set of textures. Instances with equal batches can share one draw call, and
/// sorting by batch keeps state changes few.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Batch {
    pub(crate) priority: i8,
    pub(crate) is_transparent: bool,
    pub(crate) pipeline: PipelineKey,
    pub(crate) group: GroupKey,
    pub(crate) stencil: Option<u8>,
    pub(crate) device: Owner,
}
