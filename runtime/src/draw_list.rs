//! A list of objects that stays sorted, and merged into instanced draws, from frame to frame.

use std::ops::Range;

use slotmap::SlotMap;

use crate::handles::Revision;
use crate::{Batch, Error, Instance, Library, Pass, Placement, SortOrder};

slotmap::new_key_type! {
    /// An object in a [`DrawList`].
    pub struct DrawId;
}

/// The objects of one render pass. `T` is whatever the host needs to know of each.
///
/// A frame in which only numbers of materials change costs it nothing.
pub struct DrawList<T> {
    order: SortOrder,
    entries: SlotMap<DrawId, Entry<T>>,
    sorted: Vec<(u64, DrawId)>,
    draws: Vec<Draw>,
    /// The library's, when the batches were last looked up.
    revision: Option<Revision>,
    is_sorted: bool,
}

struct Entry<T> {
    material: Instance,
    pass: Pass,
    placement: Placement,
    batch: Option<Batch>,
    key: u64,
    object: T,
}

/// One instanced draw call.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Draw {
    /// For [`Library::bind`].
    pub batch: Batch,
    /// The host's number for the mesh.
    pub mesh: u32,
    /// Its part of [`DrawList::objects`].
    pub instances: Range<u32>,
}

impl<T> Default for DrawList<T> {
    fn default() -> Self {
        DrawList::new(SortOrder::default())
    }
}

impl<T> DrawList<T> {
    /// An empty list.
    pub fn new(order: SortOrder) -> DrawList<T> {
        DrawList {
            order,
            entries: SlotMap::default(),
            sorted: Vec::new(),
            draws: Vec::new(),
            revision: None,
            is_sorted: true,
        }
    }

    /// Adds an object. `pass` is the variant that it needs, such as the skinned one.
    pub fn insert(
        &mut self,
        material: impl Into<Instance>,
        pass: Pass,
        placement: Placement,
        object: T,
    ) -> DrawId {
        self.revision = None;
        self.entries.insert(Entry {
            material: material.into(),
            pass,
            placement,
            batch: None,
            key: 0,
            object,
        })
    }

    /// Takes an object out, if it is there.
    pub fn remove(&mut self, id: DrawId) -> Option<T> {
        let entry = self.entries.remove(id)?;
        self.is_sorted = false;
        Some(entry.object)
    }

    /// Takes all objects out.
    pub fn clear(&mut self) {
        self.entries.clear();
        self.is_sorted = false;
    }

    /// Gives an object another mesh, distance or layer.
    pub fn set_placement(&mut self, id: DrawId, placement: Placement) -> Result<(), Error> {
        let entry = self.entries.get_mut(id).ok_or(Error::StaleHandle)?;
        let key = entry.batch.map_or(0, |batch| self.order.key(batch, placement));
        self.is_sorted &= (key, placement.mesh) == (entry.key, entry.placement.mesh);
        (entry.key, entry.placement) = (key, placement);
        Ok(())
    }

    /// Catches up with changes to the list and to its materials. It gives whether the
    /// [`objects`](DrawList::objects) changed, so that the host must write their data again.
    pub fn update(&mut self, library: &mut Library) -> Result<bool, Error> {
        if self.revision != Some(library.revision()) {
            for entry in self.entries.values_mut() {
                let batch = library.batch(entry.material, entry.pass)?;
                if batch != entry.batch {
                    (entry.batch, self.is_sorted) = (batch, false);
                    entry.key = batch.map_or(0, |batch| self.order.key(batch, entry.placement));
                }
            }
            self.revision = Some(library.revision());
        }
        let has_changed = !std::mem::replace(&mut self.is_sorted, true);
        if has_changed {
            self.sort();
        }
        Ok(has_changed)
    }

    fn sort(&mut self) {
        self.sorted.clear();
        self.sorted.extend(
            self.entries
                .iter()
                .filter(|entry| entry.1.batch.is_some())
                .map(|(id, entry)| (entry.key, id)),
        );
        self.sorted.sort_by_key(|entry| entry.0);
        let state = |id: DrawId| (self.entries[id].batch, self.entries[id].placement.mesh);
        // A key may have too few bits to tell all batches and meshes apart.
        self.sorted
            .chunk_by_mut(|a, b| a.0 == b.0)
            .for_each(|tied| tied.sort_by_key(|entry| state(entry.1)));

        self.draws.clear();
        for run in self.sorted.chunk_by(|a, b| state(a.1) == state(b.1)) {
            let ((batch, mesh), first) =
                (state(run[0].1), self.draws.last().map_or(0, |draw| draw.instances.end));
            self.draws.extend(batch.map(|batch| Draw {
                batch,
                mesh,
                instances: first..first + run.len() as u32,
            }));
        }
    }

    /// After an [`update`](DrawList::update), the objects in the order in which they are drawn.
    /// Those whose materials skip their passes are left out.
    pub fn objects(&self) -> impl Iterator<Item = (Instance, &T)> {
        self.sorted
            .iter()
            .filter_map(|entry| self.entries.get(entry.1))
            .map(|entry| (entry.material, &entry.object))
    }

    /// After an [`update`](DrawList::update), the draw calls.
    pub fn draws(&self) -> &[Draw] {
        &self.draws
    }
}
