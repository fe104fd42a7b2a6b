//! A list of objects that stays sorted, and merged into instanced draws, from frame to frame.

use std::ops::Range;
use std::sync::Arc;

use super::groups::{Groups, Object};
use super::usage::Counts;
use super::{Placement, Skipped, SortOrder};
use crate::handles::Revision;
use crate::{Batch, Error, Instance, Library, Pass};

/// An object in a [`DrawList`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct DrawId {
    index: u32,
    /// How many objects were inserted before this one. Unlike a version in each slot, this lets a
    /// list be cleared without visiting its slots.
    serial: u64,
}

/// The objects of one render pass. `T` is whatever the host needs to know of each.
///
/// A frame in which only numbers of materials change costs the list nothing, unless a number turns a
/// lobe on or off.
///
/// ```
/// use matgraph::draw::DrawList;
/// use matgraph::{Error, Library, wgpu};
///
/// fn frame(
///     library: &mut Library,
///     list: &mut DrawList<u32>,
///     write_objects: impl FnOnce(Vec<[u32; 2]>),
///     pass: &mut wgpu::RenderPass,
/// ) -> Result<(), Error> {
///     library.upload()?;
///     if list.update(library)? {
///         write_objects(list.objects().map(|(material, &own)| [material.id(), own]).collect());
///     }
///     for draw in list.draws() {
///         library.bind(draw.batch, pass)?;
///         pass.draw(0..36, draw.instances.clone());
///     }
///     Ok(())
/// }
/// ```
pub struct DrawList<T> {
    order: SortOrder,
    entries: Vec<Entry>,
    /// The object of each entry, or `None` for a free one. They are kept apart from the entries,
    /// since they are read in random order.
    objects: Vec<Option<(Instance, T)>>,
    /// The group of each entry, or [`ABSENT`]. Sorting reads only these.
    group_of: Vec<u32>,
    free: Vec<u32>,
    inserted: u64,
    sorted: Vec<u32>,
    groups: Groups,
    draws: Vec<Draw>,
    counts: Arc<Counts>,
    /// The library's revision when the batches were last looked up.
    revision: Option<Revision>,
    is_sorted: bool,
}

struct Entry {
    serial: u64,
    pass: Pass,
    placement: Placement,
}

/// The group of an entry that is free or hidden.
const ABSENT: u32 = u32::MAX;

/// One instanced draw call.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Draw {
    /// The batch, for [`Library::bind`].
    pub batch: Batch,
    /// The host's number for the mesh.
    pub mesh: u32,
    /// The [layer](Placement::layer) of its objects.
    pub layer: u32,
    /// The draw's range of [`DrawList::objects`].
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
            entries: Vec::new(),
            objects: Vec::new(),
            group_of: Vec::new(),
            free: Vec::new(),
            inserted: 0,
            sorted: Vec::new(),
            groups: Groups::default(),
            draws: Vec::new(),
            counts: Arc::default(),
            revision: None,
            is_sorted: true,
        }
    }

    /// Adds an object. `pass` is the variant that it needs, such as the skinned one.
    #[inline]
    pub fn insert(
        &mut self,
        material: impl Into<Instance>,
        pass: Pass,
        placement: Placement,
        object: T,
    ) -> DrawId {
        let (serial, object) = (self.inserted, Some((material.into(), object)));
        (self.inserted, self.is_sorted) = (serial + 1, false);
        let entry = Entry { serial, pass, placement };
        if let Some(index) = self.free.pop() {
            self.entries[index as usize] = entry;
            self.objects[index as usize] = object;
            self.group_of[index as usize] = 0;
            return DrawId { index, serial };
        }
        self.entries.push(entry);
        self.objects.push(object);
        self.group_of.push(0);
        DrawId { index: self.entries.len() as u32 - 1, serial }
    }

    fn find(&self, id: DrawId) -> Option<usize> {
        let index = id.index as usize;
        (self.entries.get(index)?.serial == id.serial && self.objects[index].is_some())
            .then_some(index)
    }

    /// Takes an object out, if it is there.
    pub fn remove(&mut self, id: DrawId) -> Option<T> {
        let index = self.find(id)?;
        self.is_sorted = false;
        self.free.push(id.index);
        self.group_of[index] = ABSENT;
        self.objects[index].take().map(|entry| entry.1)
    }

    /// Takes all objects out.
    pub fn clear(&mut self) {
        self.entries.clear();
        self.objects.clear();
        self.group_of.clear();
        self.free.clear();
        self.is_sorted = false;
    }

    /// Gives an object another mesh, distance or layer.
    pub fn set_placement(&mut self, id: DrawId, placement: Placement) -> Result<(), Error> {
        let index = self.find(id).ok_or(Error::StaleHandle)?;
        let group = self.group_of[index];
        if group != ABSENT {
            self.is_sorted = self.is_sorted && self.groups.fits(group, placement, &self.order);
        }
        self.entries[index].placement = placement;
        Ok(())
    }

    /// Hides an object, or shows it again, as culling does. It keeps its id and its data.
    pub fn set_visible(&mut self, id: DrawId, is_visible: bool) -> Result<(), Error> {
        let index = self.find(id).ok_or(Error::StaleHandle)?;
        if (self.group_of[index] != ABSENT) != is_visible {
            self.group_of[index] = if is_visible { 0 } else { ABSENT };
            self.is_sorted = false;
        }
        Ok(())
    }

    /// Gives an object another material.
    pub fn set_material(&mut self, id: DrawId, material: impl Into<Instance>) -> Result<(), Error> {
        let (index, material) = (self.find(id).ok_or(Error::StaleHandle)?, material.into());
        if let Some((own, _)) = self.objects[index].as_mut().filter(|(own, _)| *own != material) {
            *own = material;
            self.is_sorted = false;
        }
        Ok(())
    }

    /// Catches up with changes to the list and to its materials. It gives whether the
    /// [`objects`](DrawList::objects) changed, so that the host must write their data again.
    ///
    /// An object whose instance is removed, or whose pipeline fails, is [`skipped`](DrawList::skipped).
    pub fn update(&mut self, library: &mut Library) -> Result<bool, Error> {
        library.plan();
        self.update_shared(library)
    }

    /// As [`update`](DrawList::update), but the lists of several views can do it at once, each on
    /// its own thread. Call it after the library's upload, with no change in between.
    pub fn update_shared(&mut self, library: &Library) -> Result<bool, Error> {
        let revision = library.batch_revision();
        if self.is_sorted && self.revision == Some(revision) {
            return Ok(false);
        }
        let was_sorted = std::mem::take(&mut self.is_sorted);
        self.groups.clear();
        let mut has_moved = false;
        let entries = self.entries.iter().zip(&self.objects).zip(&mut self.group_of);
        for (index, ((entry, object), own_group)) in (0..).zip(entries) {
            let (Some((material, _)), true) = (object, *own_group != ABSENT) else { continue };
            let class = library.store.class(*material).ok();
            let alike =
                class.and_then(|class| self.groups.join_last(class, entry.pass, &entry.placement));
            let group = alike.unwrap_or_else(|| {
                let (id, material) = (DrawId { index, serial: entry.serial }, *material);
                let object = Object { id, material, pass: entry.pass, placement: entry.placement };
                self.groups.join(library, object, &self.order)
            });
            has_moved |= std::mem::replace(own_group, group) != group;
        }
        let draws = self.groups.arrange();
        let has_changed = self.groups.have_moved() || has_moved || !was_sorted;
        let count = draws.last().map_or(0, |draw| draw.instances.end as usize);
        self.sorted.resize(count, 0);
        for (index, &group) in (0..).zip(&self.group_of) {
            if group != ABSENT
                && let Some(place) = self.groups.next_place(group)
            {
                self.sorted[place] = index;
            }
        }
        let has_changed = std::mem::replace(&mut self.draws, draws) != self.draws || has_changed;
        (self.revision, self.is_sorted) = (Some(revision), true);
        if library.store.options().pipeline_budget.is_some() {
            let classes =
                self.objects().filter_map(|(material, _)| library.store.class(material).ok());
            library.gpu.usage.report(&self.counts, classes);
        }
        Ok(has_changed)
    }

    /// After an [`update`](DrawList::update), the objects in the order in which they are drawn.
    /// Those that are hidden, or whose materials skip their passes, are left out.
    pub fn objects(&self) -> impl Iterator<Item = (Instance, &T)> {
        let present =
            self.sorted.iter().filter_map(|&index| self.objects.get(index as usize)?.as_ref());
        present.map(|(material, object)| (*material, object))
    }

    /// After an [`update`](DrawList::update), the objects that cannot be drawn. Each new cause also
    /// gives a [warning](Library::take_warnings).
    pub fn skipped(&self) -> &[Skipped] {
        &self.groups.report.skipped
    }

    /// After an [`update`](DrawList::update), the draw calls.
    pub fn draws(&self) -> &[Draw] {
        &self.draws
    }
}
