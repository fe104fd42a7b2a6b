//! Implied classes. If an asset inherits from a class, that class is also looked for in each
//! stronger layer stack, so that a shot can override the classes of its assets.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::index::{Index, Link, Site, ranks};
use super::layers::Stack;

/// The implied site of each class that one prim has gained.
#[derive(Default)]
pub(super) struct Copies(pub(super) FxHashMap<usize, usize>);

impl Copies {
    /// The arc that repeats the class at `at` across the nearest arc that moves it to another place.
    pub(super) fn implied(&self, index: &Index, at: usize) -> Option<(Link, Rc<Stack>)> {
        let class = &index.sites[at];
        let own = class.link.as_ref().filter(|link| link.kind.is_class())?;
        let (link, path) = index.links(own.parent).find_map(|link| {
            let path = link.map(&class.path).unwrap_or_else(|| class.path.to_string());
            (!class.is(&index.sites[link.parent].stack, &path)).then_some((link, path))
        })?;
        let stack = index.sites[link.parent].stack.clone();
        // A class of a class goes under the copy of the outer class.
        let copy = self
            .0
            .get(&own.parent)
            .copied()
            .filter(|&copy| Rc::ptr_eq(&index.sites[copy].stack, &stack));
        let parent = copy.unwrap_or(link.parent);
        let to = index.sites[parent].path.clone();
        Some((Link { parent, from: path.into(), to, implied_rank: Some(0), ..own.clone() }, stack))
    }

    /// Gives the copies the order of their originals.
    pub(super) fn rank(&self, index: &mut Index) {
        if self.0.is_empty() {
            return;
        }
        let mut rank = ranks(&index.order());
        let mut pairs = Vec::from_iter(&self.0);
        // A copy comes after its original, which may be a copy too.
        pairs.sort_unstable();
        for (&original, &copy) in pairs {
            rank[copy] = rank[original];
            if let Some(link) = &mut index.sites[copy].link {
                link.implied_rank = Some(rank[copy]);
            }
        }
    }
}

/// Whether a site was reached through a class that is no root prim. USD leaves out what such a class
/// brings a second time.
pub(super) fn skips_repeats(index: &Index, at: usize) -> bool {
    let is_local_class = |site: &Site| {
        site.link.as_ref().is_some_and(|link| {
            link.kind.is_class() && link.from == site.path && link.from.rfind('/') > Some(0)
        })
    };
    index.lineage(at).any(is_local_class)
}
