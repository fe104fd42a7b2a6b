//! The tree of instances, and their overrides. It knows nothing of rows.
//!
//! Children and overrides are linked lists in shared pools, so an instance owns no allocation.

use std::ops::{Index, IndexMut};

use indexmap::IndexMap;
use matgraph_graph::{Animation, Graph, RenderState, Value};
use rustc_hash::{FxBuildHasher, FxHashMap};
use slotmap::{Key, SlotMap};

use crate::handles::{ClassKey, InstanceKey};
use crate::pool::slot;
use crate::rows::settling::Motion;

slotmap::new_key_type! {
    struct OverrideKey;
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Record {
    /// The instance's class, which is null once the instance is retired.
    pub(crate) class: ClassKey,
    /// A bit for each segment that the instance owns, and does not share with its parent.
    pub(crate) owned: u8,
    pub(crate) motion: Motion,
    /// The low bits of the frame in which `motion` was last noted.
    pub(crate) changed_in: u16,
}

/// An instance's place in the tree, and its overrides. These are apart from its record, so that a
/// draw list, which reads only classes, brings less memory into the cache.
#[derive(Clone, Copy, Default)]
struct Links {
    parent: InstanceKey,
    first_child: InstanceKey,
    next: InstanceKey,
    previous: InstanceKey,
    first_override: OverrideKey,
}

struct Override {
    parameter: u32,
    value: Value,
    next: OverrideKey,
}

/// An override by the name of its parameter.
#[derive(Clone)]
pub(crate) struct Named {
    pub(crate) name: String,
    pub(crate) value: Value,
    pub(crate) animation: Option<Animation>,
}

#[derive(Default)]
pub(crate) struct Instances {
    pub(crate) records: SlotMap<InstanceKey, Record>,
    links: LinkTable,
    overrides: SlotMap<OverrideKey, Override>,
    /// The animations, by instance and parameter. The instance also has an override for each.
    pub(crate) animations: IndexMap<(InstanceKey, usize), Animation, FxBuildHasher>,
    states: FxHashMap<InstanceKey, RenderState>,
    /// The overrides that a reload left without their parameters.
    dormant: FxHashMap<InstanceKey, Vec<Named>>,
    retired: usize,
}

/// The links of each instance, by its slot.
#[derive(Default)]
struct LinkTable(Vec<Links>);

impl Index<InstanceKey> for LinkTable {
    type Output = Links;

    fn index(&self, key: InstanceKey) -> &Links {
        &self.0[slot(key) as usize]
    }
}

impl IndexMut<InstanceKey> for LinkTable {
    fn index_mut(&mut self, key: InstanceKey) -> &mut Links {
        &mut self.0[slot(key) as usize]
    }
}

#[inline]
fn some<K: Key>(key: K) -> Option<K> {
    (!key.is_null()).then_some(key)
}

impl Instances {
    /// Adds an instance, which has no class yet.
    pub(crate) fn add(&mut self, parent: Option<InstanceKey>) -> InstanceKey {
        let key = self.records.insert(Record::default());
        if slot(key) as usize >= self.links.0.len() {
            self.links.0.resize(slot(key) as usize + 1, Links::default());
        }
        self.attach(key, parent);
        key
    }

    #[inline]
    pub(crate) fn is_live(&self, key: InstanceKey) -> bool {
        self.class(key).is_some()
    }

    /// The class of an instance, or `None` unless the instance is live.
    #[inline]
    pub(crate) fn class(&self, key: InstanceKey) -> Option<ClassKey> {
        some(self.records.get(key)?.class)
    }

    pub(crate) fn live_count(&self) -> usize {
        self.records.len() - self.retired
    }

    fn attach(&mut self, child: InstanceKey, parent: Option<InstanceKey>) {
        let next =
            parent.map(|parent| std::mem::replace(&mut self.links[parent].first_child, child));
        if let Some(next) = next.and_then(some) {
            self.links[next].previous = child;
        }
        let links = &mut self.links[child];
        links.parent = parent.unwrap_or_default();
        links.next = next.unwrap_or_default();
        links.previous = InstanceKey::null();
    }

    /// Removes everything of an instance except its id. Its children move up to its parent, and
    /// keep what they inherited.
    pub(crate) fn retire(&mut self, key: InstanceKey) {
        let Links { parent, next, previous, first_child, .. } = self.links[key];
        match (some(previous), some(parent)) {
            (Some(previous), _) => self.links[previous].next = next,
            (None, Some(parent)) => self.links[parent].first_child = next,
            (None, None) => {}
        }
        if let Some(next) = some(next) {
            self.links[next].previous = previous;
        }
        let mut child = first_child;
        while let Some(next) = some(child).map(|child| self.links[child].next) {
            self.hand_down(key, child);
            self.attach(child, some(parent));
            child = next;
        }
        self.reset(key, Vec::new());
        self.states.remove(&key);
        (self.records[key], self.links[key]) = Default::default();
        self.retired += 1;
    }

    /// Drops an instance's overrides and animations, and replaces its dormant overrides.
    pub(crate) fn reset(&mut self, key: InstanceKey, dormant: Vec<Named>) {
        let mut entry = self.overrides.remove(std::mem::take(&mut self.links[key].first_override));
        while let Some(Override { parameter, next, .. }) = entry {
            self.set_animation(key, parameter as usize, None);
            entry = self.overrides.remove(next);
        }
        if dormant.is_empty() {
            self.dormant.remove(&key)
        } else {
            self.dormant.insert(key, dormant)
        };
    }

    pub(crate) fn dormant(&self, key: InstanceKey) -> &[Named] {
        self.dormant.get(&key).map_or(&[], Vec::as_slice)
    }

    pub(crate) fn is_dormant(&self, key: InstanceKey, name: &str) -> bool {
        self.dormant(key).iter().any(|named| named.name == name)
    }

    /// Lets a retired instance's id be used again.
    pub(crate) fn free(&mut self, key: InstanceKey) {
        self.records.remove(key);
        self.retired -= 1;
    }

    /// Copies overrides, animations and state to an instance, where it has none of its own.
    pub(crate) fn hand_down(&mut self, from: InstanceKey, to: InstanceKey) {
        let lacking = self.own(from).filter(|entry| self.own_value(to, entry.0).is_none());
        for (parameter, value) in
            lacking.map(|entry| (entry.0, entry.1.clone())).collect::<Vec<_>>()
        {
            self.replace(to, parameter, Some(value));
            self.set_animation(to, parameter, self.animations.get(&(from, parameter)).cloned());
        }
        let missing = self
            .dormant(from)
            .iter()
            .filter(|named| !self.is_dormant(to, &named.name))
            .cloned()
            .collect::<Vec<_>>();
        for named in missing {
            self.dormant.entry(to).or_default().push(named);
        }
        let [inherited, own] = [from, to].map(|key| self.own_state(key).unwrap_or_default());
        self.set_state(to, own.over(inherited));
    }

    pub(crate) fn own_state(&self, key: InstanceKey) -> Option<RenderState> {
        self.states.get(&key).copied()
    }

    pub(crate) fn set_state(&mut self, key: InstanceKey, state: RenderState) {
        match state == RenderState::default() {
            true => self.states.remove(&key),
            false => self.states.insert(key, state),
        };
    }

    /// The animation of the override that counts for an instance.
    pub(crate) fn animation(&self, key: InstanceKey, parameter: usize) -> Option<&Animation> {
        let owner = self.lineage(key).find(|&key| self.own_value(key, parameter).is_some())?;
        self.animations.get(&(owner, parameter))
    }

    pub(crate) fn set_animation(
        &mut self,
        key: InstanceKey,
        parameter: usize,
        animation: Option<Animation>,
    ) {
        match animation {
            Some(animation) => self.animations.insert((key, parameter), animation),
            None => self.animations.swap_remove(&(key, parameter)),
        };
    }

    pub(crate) fn parent(&self, key: InstanceKey) -> Option<InstanceKey> {
        some(self.links[key].parent)
    }

    pub(crate) fn first_child(&self, key: InstanceKey) -> Option<InstanceKey> {
        some(self.links[key].first_child)
    }

    /// The instance that comes after the descendants of `key`, in a walk under `root` that visits
    /// parents first.
    pub(crate) fn after(&self, key: InstanceKey, root: InstanceKey) -> Option<InstanceKey> {
        let mut upward = self.lineage(key).take_while(|&key| key != root);
        upward.find_map(|key| some(self.links[key].next))
    }

    /// An instance and its descendants, parents first.
    pub(crate) fn subtree(&self, root: InstanceKey) -> impl Iterator<Item = InstanceKey> {
        std::iter::successors(Some(root), move |&key| {
            self.first_child(key).or_else(|| self.after(key, root))
        })
    }

    /// Every live instance, each after its parent.
    pub(crate) fn parents_first(&self) -> Vec<InstanceKey> {
        let roots =
            self.records.keys().filter(|&key| self.is_live(key) && self.parent(key).is_none());
        roots.flat_map(|root| self.subtree(root)).collect()
    }

    /// An instance, then its ancestors.
    pub(crate) fn lineage(&self, key: InstanceKey) -> impl Iterator<Item = InstanceKey> {
        std::iter::successors(Some(key), |&key| self.parent(key))
    }

    /// The instance's own overrides, by the index of their parameters.
    pub(crate) fn own(&self, key: InstanceKey) -> impl Iterator<Item = (usize, &Value)> {
        let first = self.overrides.get(self.links[key].first_override);
        let entries = std::iter::successors(first, |entry| self.overrides.get(entry.next));
        entries.map(|entry| (entry.parameter as usize, &entry.value))
    }

    pub(crate) fn own_value(&self, key: InstanceKey, parameter: usize) -> Option<&Value> {
        self.own(key).find(|entry| entry.0 == parameter).map(|entry| entry.1)
    }

    /// An override, an inherited one, or the default.
    pub(crate) fn value<'a>(
        &'a self,
        key: InstanceKey,
        parameter: usize,
        graph: &'a Graph,
    ) -> &'a Value {
        let overridden = self.lineage(key).find_map(|key| self.own_value(key, parameter));
        overridden.unwrap_or(&graph.parameters()[parameter].default)
    }

    /// The value of every parameter.
    pub(crate) fn values<'a>(&'a self, key: InstanceKey, graph: &'a Graph) -> Vec<&'a Value> {
        let mut values = vec![None; graph.parameters().len()];
        for (parameter, value) in self.lineage(key).flat_map(|key| self.own(key)) {
            values[parameter].get_or_insert(value);
        }
        values
            .into_iter()
            .zip(graph.parameters())
            .map(|(value, p)| value.unwrap_or(&p.default))
            .collect()
    }

    /// Sets or clears an override, and returns the one that was there.
    pub(crate) fn replace(
        &mut self,
        key: InstanceKey,
        parameter: usize,
        value: Option<Value>,
    ) -> Option<Value> {
        let mut before = OverrideKey::null();
        let mut at = self.links[key].first_override;
        while let Some(entry) =
            self.overrides.get(at).filter(|entry| entry.parameter as usize != parameter)
        {
            (before, at) = (at, entry.next);
        }
        let (link, old) = match (self.overrides.get_mut(at), value) {
            (Some(entry), Some(value)) => return Some(std::mem::replace(&mut entry.value, value)),
            (None, Some(value)) => (
                self.overrides.insert(Override { parameter: parameter as u32, value, next: at }),
                None,
            ),
            (_, None) => self.overrides.remove(at).map(|entry| (entry.next, Some(entry.value)))?,
        };
        match self.overrides.get_mut(before) {
            Some(entry) => entry.next = link,
            None => self.links[key].first_override = link,
        }
        old
    }
}
