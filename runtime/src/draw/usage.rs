//! Counts what draw lists draw, so that a pipeline budget goes where it saves most.

use std::sync::{Arc, Mutex, Weak};

use matgraph_store::{ClassId, Store};
use rustc_hash::{FxHashMap, FxHashSet};

/// How many objects of each class one list draws.
pub(super) type Counts = Mutex<FxHashMap<ClassId, u32>>;

#[derive(Default)]
pub(crate) struct Usage {
    lists: Mutex<Vec<Weak<Counts>>>,
    /// The classes that have been in a list. The host draws the others in its own way.
    listed: FxHashSet<ClassId>,
}

const UNPOISONED: &str = "nothing panics under the lock";

impl Usage {
    /// Replaces one list's counts. They last as long as the list holds them.
    pub(super) fn report(&self, counts: &Arc<Counts>, classes: impl Iterator<Item = ClassId>) {
        let mut counted = FxHashMap::default();
        classes.for_each(|class| *counted.entry(class).or_default() += 1);
        *counts.lock().expect(UNPOISONED) = counted;
        let mut lists = self.lists.lock().expect(UNPOISONED);
        lists.retain(|list| list.strong_count() > 0 && list.as_ptr() != Arc::as_ptr(counts));
        lists.push(Arc::downgrade(counts));
    }

    /// Tells the store how much each class is drawn. `classes` has each class, and whether the host
    /// has ever asked for its batch.
    pub(crate) fn tell(
        &mut self,
        store: &mut Store,
        classes: impl Iterator<Item = (ClassId, bool)>,
    ) {
        let mut totals: FxHashMap<ClassId, u32> = FxHashMap::default();
        for list in self.lists.get_mut().expect(UNPOISONED).iter().filter_map(Weak::upgrade) {
            for (&class, &count) in list.lock().expect(UNPOISONED).iter() {
                *totals.entry(class).or_default() += count;
            }
        }
        let was_listed = std::mem::take(&mut self.listed);
        for (class, was_asked_for) in classes {
            let in_lists = totals.get(&class).copied().or(was_listed.contains(&class).then_some(0));
            if in_lists.is_some() {
                self.listed.insert(class);
            }
            store.set_drawn_count(class, if was_asked_for { in_lists } else { Some(0) });
        }
    }
}
