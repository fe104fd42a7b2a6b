//! Sorts a draw list by counting. Objects that share a batch, a mesh and a key are one group, so
//! only the groups need comparing.

use matgraph_store::ClassId;
use rustc_hash::FxHashMap;

use super::skipped::SkipReport;
use super::{Draw, DrawId, Placement, SortOrder};
use crate::{Batch, Instance, Library, Pass};

#[derive(Default)]
pub(crate) struct Groups {
    groups: Vec<Group>,
    known: FxHashMap<Identity, u32>,
    /// By the slot of a class: what its last object had, which the next one most likely has too.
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

/// What the objects of a group have in common. The key may have too few bits to tell the rest apart.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
struct Identity {
    key: u64,
    batch: Option<Batch>,
    mesh: u32,
    layer: u32,
}

struct Group {
    identity: Identity,
    /// Its count of objects, and once it is arranged, the place of the next.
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

    /// Counts an object that is like the last one of its class, and gives its group. Most are.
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
        // A failure is not remembered here, so that each of its objects gets into the report.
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

    /// Just after an arrangement: whether any group starts elsewhere than after the one before.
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
