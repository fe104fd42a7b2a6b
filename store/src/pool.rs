//! Reference-counted entries that are shared by a key, and dropped with their last user.

#![expect(clippy::len_without_is_empty, reason = "only the back end shares this")]

use std::hash::Hash;
use std::ops::{Index, IndexMut};

use rustc_hash::FxHashMap;
use slotmap::{Key, SlotMap};

/// A pool of shared entries. Its ids are generational, and their slots are dense.
pub struct Pool<Id: Key, K, V> {
    ids: FxHashMap<K, Id>,
    entries: SlotMap<Id, Entry<K, V>>,
}

struct Entry<K, V> {
    key: K,
    value: V,
    users: u32,
}

/// The index of an id's slot, from 1 up.
#[inline]
pub fn slot(id: impl Key) -> u32 {
    id.data().as_ffi() as u32
}

impl<Id: Key, K, V> Default for Pool<Id, K, V> {
    fn default() -> Self {
        Pool { ids: FxHashMap::default(), entries: SlotMap::default() }
    }
}

impl<Id: Key, K: Clone + Eq + Hash, V> Pool<Id, K, V> {
    /// Counts one more user of a key, whose value is made if it is new.
    pub fn acquire(&mut self, key: K, make: impl FnOnce(Id, &K) -> V) -> Id {
        let id = *self.ids.entry(key).or_insert_with_key(|key| {
            self.entries.insert_with_key(|id| Entry {
                value: make(id, key),
                key: key.clone(),
                users: 0,
            })
        });
        self.retain(id)
    }

    pub fn retain(&mut self, id: Id) -> Id {
        self.entries[id].users += 1;
        id
    }

    /// Counts one user less, and returns the entry if that was the last.
    pub fn release(&mut self, id: Id) -> Option<(K, V)> {
        self.entries[id].users -= 1;
        if self.entries[id].users > 0 {
            return None;
        }
        let Entry { key, value, .. } = self.entries.remove(id)?;
        self.ids.remove(&key);
        Some((key, value))
    }

    pub fn users(&self, id: Id) -> u32 {
        self.entries[id].users
    }

    pub fn find(&self, key: &K) -> Option<Id> {
        self.ids.get(key).copied()
    }

    pub fn key(&self, id: Id) -> &K {
        &self.entries[id].key
    }

    pub fn get(&self, id: Id) -> Option<&V> {
        self.entries.get(id).map(|entry| &entry.value)
    }

    pub fn get_mut(&mut self, id: Id) -> Option<&mut V> {
        self.entries.get_mut(id).map(|entry| &mut entry.value)
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn iter(&self) -> impl Iterator<Item = (Id, &K, &V)> {
        self.entries.iter().map(|(id, entry)| (id, &entry.key, &entry.value))
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = (Id, &K, &mut V)> {
        self.entries.iter_mut().map(|(id, entry)| (id, &entry.key, &mut entry.value))
    }
}

impl<Id: Key, K, V> Index<Id> for Pool<Id, K, V> {
    type Output = V;

    fn index(&self, id: Id) -> &V {
        &self.entries[id].value
    }
}

impl<Id: Key, K, V> IndexMut<Id> for Pool<Id, K, V> {
    fn index_mut(&mut self, id: Id) -> &mut V {
        &mut self.entries[id].value
    }
}
