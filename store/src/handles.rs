//! The small `Copy` values by which a host names what a store holds.

use std::fmt;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::marker::PhantomData;
use std::sync::atomic::{AtomicU32, Ordering};

use crate::pool::slot;
use crate::variants::FamilyKey;

slotmap::new_key_type! {
    pub(crate) struct InstanceKey;
    pub(crate) struct ClassKey;
    pub(crate) struct ImageKey;
}

/// Tells stores and devices apart, so that a handle from one is an error in another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Owner(u32);

impl Owner {
    /// An owner that nothing else in the process has.
    pub fn unique() -> Owner {
        static MADE: AtomicU32 = AtomicU32::new(0);
        Owner(MADE.fetch_add(1, Ordering::Relaxed))
    }
}

/// The instances that draw alike in every pass, and so have one [`DrawKey`](crate::DrawKey).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ClassId(pub(crate) ClassKey);

impl ClassId {
    /// A small number that no other class has while this one exists, for use as an index.
    #[inline]
    pub fn index(self) -> usize {
        slot(self.0) as usize
    }
}

/// An image that some instance reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ImageId(pub(crate) ImageKey);

impl ImageId {
    /// A small number from 1 up that no other image has while this one exists. On the bindless
    /// tier, it is the image's index in the array.
    #[inline]
    pub fn index(self) -> usize {
        slot(self.0) as usize
    }
}

/// A compiled material with the values of its file.
///
/// It converts into the [`Instance`] that holds those values, so it can be drawn and set too.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Template(pub(crate) Instance);

/// A template or a parent instance, plus overrides.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Instance {
    pub(crate) store: Owner,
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
    pub(crate) store: Owner,
    pub(crate) family: FamilyKey,
    pub(crate) index: u32,
    /// A hash of the parameter's name, by which it is found again after a reload.
    pub(crate) name_hash: u64,
    pub(crate) takes: PhantomData<fn(T)>,
}

pub(crate) fn name_hash(name: &str) -> u64 {
    BuildHasherDefault::<DefaultHasher>::new().hash_one(name)
}

impl<T> Param<&'static [T]> {
    /// The same parameter, for a slice with a shorter lifetime.
    pub fn shortened<'a>(self) -> Param<&'a [T]> {
        Param {
            store: self.store,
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
