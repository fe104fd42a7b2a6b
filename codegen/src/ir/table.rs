//! Side tables: what a pass learns about each value.

use std::ops::{Deref, DerefMut, Index, IndexMut};

use serde::{Deserialize, Serialize};

use super::Inst;

/// The position of a value in its list.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize,
)]
pub(crate) struct ValueId(pub(crate) u32);

impl ValueId {
    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }
}

/// Each value of a list, with its id.
pub(crate) fn values(insts: &[Inst]) -> impl DoubleEndedIterator<Item = (ValueId, &Inst)> + Clone {
    insts.iter().enumerate().map(|(index, inst)| (ValueId(index as u32), inst))
}

impl Index<ValueId> for [Inst] {
    type Output = Inst;

    fn index(&self, id: ValueId) -> &Inst {
        &self[id.index()]
    }
}

impl Index<ValueId> for Vec<Inst> {
    type Output = Inst;

    fn index(&self, id: ValueId) -> &Inst {
        &self[id.index()]
    }
}

/// One entry for each value of a list.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct ByValue<T>(Vec<T>);

impl<T> ByValue<T> {
    pub(crate) fn filled(insts: &[Inst], entry: T) -> ByValue<T>
    where
        T: Clone,
    {
        ByValue(vec![entry; insts.len()])
    }

    pub(crate) fn with_capacity(capacity: usize) -> ByValue<T> {
        ByValue(Vec::with_capacity(capacity))
    }

    /// Adds the entry of the next value.
    pub(crate) fn push(&mut self, entry: T) {
        self.0.push(entry);
    }

    /// Adds `entry` for each value that the list has gained.
    pub(crate) fn grow(&mut self, insts: &[Inst], entry: T)
    where
        T: Clone,
    {
        self.0.resize(self.0.len().max(insts.len()), entry);
    }
}

impl<T> Default for ByValue<T> {
    fn default() -> ByValue<T> {
        ByValue(Vec::new())
    }
}

impl<T> Index<ValueId> for ByValue<T> {
    type Output = T;

    fn index(&self, id: ValueId) -> &T {
        &self.0[id.index()]
    }
}

impl<T> IndexMut<ValueId> for ByValue<T> {
    fn index_mut(&mut self, id: ValueId) -> &mut T {
        &mut self.0[id.index()]
    }
}

impl<T> Deref for ByValue<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.0
    }
}

impl<T> DerefMut for ByValue<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.0
    }
}

impl<T> FromIterator<T> for ByValue<T> {
    fn from_iter<I: IntoIterator<Item = T>>(entries: I) -> ByValue<T> {
        ByValue(entries.into_iter().collect())
    }
}

impl<T> Extend<T> for ByValue<T> {
    fn extend<I: IntoIterator<Item = T>>(&mut self, entries: I) {
        self.0.extend(entries);
    }
}

impl<T> IntoIterator for ByValue<T> {
    type Item = T;
    type IntoIter = std::vec::IntoIter<T>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}
