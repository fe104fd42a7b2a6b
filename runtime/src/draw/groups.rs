//! Sorts a draw list with a counting sort. Objects that share a batch, a mesh and a key form one
//! group, so only the groups have to be compared.

use matgraph_store::ClassId;
use rustc_hash::FxHashMap;

use super::skipped::SkipReport;
use super::{Draw, DrawId, Placement, SortOrder};
use crate::{Batch, Instance, Library, Pass};

#[derive(Default)]
pub(crate) struct Groups {
    groups: Vec<Group>,
    known: FxHashMap<Identity, u32>,
    /// For each class, what its last object had. The next object of that class most likely has the
    /// same.
    last: Vec<Option<Last>>,
    /// Where each group started after the last arrangement.
    starts: Vec<u32>,
    pub(super) report: SkipReport,
}

/// What sorting needs to know of an object.
#[derive(Clone, Copy)]
pub(crate) struct Object {
    pub(super) id: DrawId,
    pub(super) material: Instance,
    pub(super) pass: Pass,
    pub(super) placement: Placement,
}

/// What the objects of a group have in common. The key alone may have too few bits to tell groups
/// apart.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
struct Identity {
    key: u64,
    batch: Option<Batch>,
    mesh: u32,
    layer: u32,
}

struct Group {
    identity: Identity,
    /// The group's count of objects. Once the groups are arranged, it is the position of the
    /// group's next object.
    cursor: u32,
}

#[derive(Clone, Copy)]
struct Last {
    class: ClassId,
    pass: Pass,
    placement: Placement,
    ignores_distance: bool,
    group: u32,
}

fn identity(batch: Option<Batch>, placement: Placement, order: &SortOrder) -> Identity {
    let key = batch.map_or(0, |batch| order.key(batch, placement));
    Identity { key, batch, mesh: placement.mesh, layer: placement.layer }
}

impl Groups {
    pub(crate) fn clear(&mut self) {
        self.groups.clear();
        self.known.clear();
        self.last.clear();
        self.report.restart();
    }

    /// Whether an object stays in its group at another placement.
    pub(crate) fn fits(&self, group: u32, placement: Placement, order: &SortOrder) -> bool {
        let own = self.groups[group as usize].identity;
        identity(own.batch, placement, order) == own
    }

    /// The fast path: counts an object that is like the last one of its class, as most are, and
    /// returns its group.
    #[inline]
    pub(crate) fn join_last(
        &mut self,
        class: ClassId,
        pass: Pass,
        placement: &Placement,
    ) -> Option<u32> {
        let last = self.last.get(class.index())?.as_ref()?;
        let is_alike = (last.class, last.pass, last.placement.mesh, last.placement.layer)
            == (class, pass, placement.mesh, placement.layer)
            && (last.ignores_distance || last.placement.distance == placement.distance);
        if !is_alike {
            return None;
        }
        self.groups[last.group as usize].cursor += 1;
        Some(last.group)
    }

    /// Counts any object, and gives its group. One that cannot be drawn joins a group without a batch.
    #[cold]
    pub(crate) fn join(&mut self, library: &Library, object: Object, order: &SortOrder) -> u32 {
        let Object { id, material, pass, placement } = object;
        let found = self.report.batch(library, Some(id), material, pass);
        let identity = identity(found.unwrap_or(None), placement, order);
        let group = *self.known.entry(identity).or_insert_with(|| {
            self.groups.push(Group { identity, cursor: 0 });
            self.groups.len() as u32 - 1
        });
        // A failure is not cached here, so that every object which it affects gets into the report.
        if let (Ok(batch), Ok(class)) = (found, library.store.class(material)) {
            let at = class.index();
            let ignores_distance = batch.is_none_or(|batch| order.ignores_distance(batch));
            self.last.resize(self.last.len().max(at + 1), None);
            self.last[at] = Some(Last { class, pass, placement, ignores_distance, group });
        }
        self.groups[group as usize].cursor += 1;
        group
    }

    /// Puts the groups in order, and gives their draws.
    pub(crate) fn arrange(&mut self) -> Vec<Draw> {
        let mut groups = self.groups.iter_mut().collect::<Vec<_>>();
        let mut draws = Vec::<Draw>::new();
        groups.sort_unstable_by_key(|group| group.identity);
        for group in groups {
            let Identity { batch: Some(batch), mesh, layer, .. } = group.identity else { continue };
            let start = draws.last().map_or(0, |draw| draw.instances.end);
            let end = start + std::mem::replace(&mut group.cursor, start);
            match draws.last_mut() {
                Some(draw) if (draw.batch, draw.mesh, draw.layer) == (batch, mesh, layer) => {
                    draw.instances.end = end
                }
                _ => draws.push(Draw { batch, mesh, layer, instances: start..end }),
            }
        }
        draws
    }

    /// Whether the latest arrangement has moved the start of any group. Call it right after that
    /// arrangement.
    pub(crate) fn have_moved(&mut self) -> bool {
        let starts = self.groups.iter().map(|group| group.cursor).collect();
        std::mem::replace(&mut self.starts, starts) != self.starts
    }

    /// Where the next object of a group goes, unless it is not drawn.
    #[inline]
    pub(crate) fn next_place(&mut self, group: u32) -> Option<usize> {
        let group = &mut self.groups[group as usize];
        group.cursor += 1;
        group.identity.batch.map(|_| group.cursor as usize - 1)
    }
}
