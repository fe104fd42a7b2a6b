//! The small `Copy` values by which a host names what a library holds.

use std::fmt;
use std::marker::PhantomData;

use slotmap::Key;

slotmap::new_key_type! {
    pub(crate) struct InstanceKey;
}

impl InstanceKey {
    pub(crate) fn slot(self) -> u32 {
        self.data().as_ffi() as u32
    }
}

/// Tells libraries apart, so that a handle from one is an error in another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct LibraryId(pub(crate) u32);

/// A compiled material with the values of its file.
///
/// It converts into the [`Instance`] that holds those values, so it can be drawn and set too.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Template(pub(crate) Instance);

/// A template or a parent instance, plus overrides.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Instance {
    pub(crate) library: LibraryId,
    pub(crate) key: InstanceKey,
}

impl Instance {
    /// The `material` that shaders pass to `mg_surface`. It is the same for the instance's whole
    /// life, and may be used again after that.
    pub fn id(self) -> u32 {
        self.key.slot()
    }
}

impl From<Template> for Instance {
    fn from(template: Template) -> Instance {
        template.0
    }
}

/// A parameter whose name and type are already checked. It fits every instance of its template.
pub struct Param<T> {
    pub(crate) library: LibraryId,
    pub(crate) family: u32,
    pub(crate) index: u32,
    pub(crate) takes: PhantomData<fn(T)>,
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

/// One of the host's passes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Pass {
    pub(crate) library: LibraryId,
    pub(crate) index: u32,
}

/// A pipeline and a set of textures. Instances with equal batches can share one draw call, and
/// sorting by batch keeps state changes few.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Batch {
    pub(crate) library: LibraryId,
    pub(crate) pipeline: u32,
    pub(crate) textures: u32,
}
