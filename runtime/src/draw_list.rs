//! A list of objects that stays sorted, and merged into instanced draws, from frame to frame.

use std::ops::Range;

use slotmap::{SecondaryMap, SlotMap};

use crate::handles::Revision;
use crate::{Batch, Error, Instance, Library, Pass, Placement, SortOrder};

use crate::grouping::Groups;

slotmap::new_key_type! {
    /// An object in a [`DrawList`].
    pub struct DrawId;
}

/// The objects of one render pass. `T` is whatever the host needs to know of each.
///
/// A frame in which only numbers of materials change costs it nothing.
pub struct DrawList<T> {
    order: SortOrder,
    entries: SlotMap<DrawId, Entry>,
    /// Apart, since they are read in no order.
    objects: SecondaryMap<DrawId, T>,
    sorted: Vec<(Instance, DrawId)>,
    groups: Groups,
    draws: Vec<Draw>,
    /// The library's, when the batches were last looked up.
    revision: Option<Revision>,
    is_sorted: bool,
}

struct Entry {
    material: Instance,
    pass: Pass,
    placement: Placement,
    group: u32,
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
            objects: SecondaryMap::new(),
            sorted: Vec::new(),
            groups: Groups::default(),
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
        self.is_sorted = false;
        let id =
            self.entries.insert(Entry { material: material.into(), pass, placement, group: 0 });
        self.objects.insert(id, object);
        id
    }

    /// Takes an object out, if it is there.
    pub fn remove(&mut self, id: DrawId) -> Option<T> {
        self.entries.remove(id)?;
        self.is_sorted = false;
        self.objects.remove(id)
    }

    /// Takes all objects out.
    pub fn clear(&mut self) {
        self.entries.clear();
        self.objects.clear();
        self.is_sorted = false;
    }

    /// Gives an object another mesh, distance or layer.
    pub fn set_placement(&mut self, id: DrawId, placement: Placement) -> Result<(), Error> {
        let entry = self.entries.get_mut(id).ok_or(Error::StaleHandle)?;
        self.is_sorted = self.is_sorted && self.groups.fits(entry.group, placement, &self.order);
        entry.placement = placement;
        Ok(())
    }

    /// Catches up with changes to the list and to its materials. It gives whether the
    /// [`objects`](DrawList::objects) changed, so that the host must write their data again.
    pub fn update(&mut self, library: &mut Library) -> Result<bool, Error> {
        if self.is_sorted && self.revision == Some(library.revision()) {
            return Ok(false);
        }
        let was_sorted = std::mem::take(&mut self.is_sorted);
        self.groups.clear();
        let mut has_moved = false;
        for entry in self.entries.values_mut() {
            let group = self.groups.join(
                library,
                (entry.material, entry.pass),
                entry.placement,
                &self.order,
            )?;
            has_moved |= std::mem::replace(&mut entry.group, group) != group;
        }
        let draws = self.groups.arrange();
        let has_changed = self.groups.have_moved() || has_moved || !was_sorted;
        let count = draws.last().map_or(0, |draw| draw.instances.end as usize);
        self.sorted.truncate(count);
        self.entries
            .iter()
            .take(1)
            .for_each(|(id, entry)| self.sorted.resize(count, (entry.material, id)));
        for (id, entry) in &self.entries {
            self.groups
                .next_place(entry.group)
                .into_iter()
                .for_each(|place| self.sorted[place] = (entry.material, id));
        }
        let has_changed = std::mem::replace(&mut self.draws, draws) != self.draws || has_changed;
        (self.revision, self.is_sorted) = (Some(library.revision()), true);
        Ok(has_changed)
    }

    /// After an [`update`](DrawList::update), the objects in the order in which they are drawn.
    /// Those whose materials skip their passes are left out.
    pub fn objects(&self) -> impl Iterator<Item = (Instance, &T)> {
        self.sorted.iter().filter_map(|&(material, id)| Some((material, self.objects.get(id)?)))
    }

    /// After an [`update`](DrawList::update), the draw calls.
    pub fn draws(&self) -> &[Draw] {
        &self.draws
    }
}
