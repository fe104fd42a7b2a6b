//! The places that have opinions about one prim, as a tree of the arcs that lead to them.
//!
//! - The first site is the prim itself, and a site comes after its parent.
//! - USD's order of strength is local opinions, inherits, variants, references and payloads, depth
//!   first. All that is specialized comes last.

use std::cmp::Reverse;
use std::rc::Rc;

use openusd::sdf::LayerOffset;

use super::layers::Stack;
use crate::usd::layer::{Layer, PrimSpec};
use crate::usd::paths;

/// The kinds of arc, from the strongest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum ArcKind {
    Inherit,
    Variant,
    Reference,
    Payload,
    Specialize,
}

impl ArcKind {
    pub(super) fn is_class(self) -> bool {
        matches!(self, ArcKind::Inherit | ArcKind::Specialize)
    }
}

/// How a site joins its parent.
#[derive(Clone)]
pub(super) struct Link {
    pub(super) parent: usize,
    pub(super) kind: ArcKind,
    /// The arc's target, and the prim that it was written on.
    pub(super) from: Rc<str>,
    pub(super) to: Rc<str>,
    /// Whether paths outside the target mean the same in the parent, as they do within one stack.
    pub(super) is_internal: bool,
    /// For an implied copy of a class from a weaker stack, the rank of the original in the order of
    /// strength.
    pub(super) implied_rank: Option<usize>,
    pub(super) offset: LayerOffset,
}

impl Link {
    /// A path in the parent's terms.
    pub(super) fn map(&self, path: &str) -> Option<String> {
        match paths::within(path, &self.from) {
            Some(rest) => Some([&self.to, rest].concat()),
            None => self.is_internal.then(|| path.to_owned()),
        }
    }
}

/// One layer's spec for a site.
#[derive(Clone)]
pub(in crate::usd) struct Opinion {
    pub(in crate::usd) layer: Rc<Layer>,
    index: usize,
    /// Maps the layer's time to that of its stack.
    pub(super) offset: LayerOffset,
}

impl Opinion {
    pub(in crate::usd) fn spec(&self) -> &PrimSpec {
        &self.layer.prims[self.index]
    }

    /// The same layer's spec at another path.
    pub(super) fn at(&self, path: &str) -> Option<Opinion> {
        self.layer.find(path).map(|index| Opinion { index, ..self.clone() })
    }

    pub(in crate::usd) fn place(&self) -> crate::Place {
        let spec = self.spec();
        match &spec.origin {
            Some(origin) => origin.place(),
            None => self.layer.place(spec.range.clone(), &spec.path),
        }
    }
}

#[derive(Clone)]
pub(super) struct Site {
    pub(super) stack: Rc<Stack>,
    /// The prim's path, without variant selections.
    pub(super) path: Rc<str>,
    pub(super) opinions: Vec<Opinion>,
    pub(super) link: Option<Link>,
}

impl Site {
    pub(super) fn is(&self, stack: &Rc<Stack>, path: &str) -> bool {
        Rc::ptr_eq(&self.stack, stack) && *self.path == *path
    }
}

/// The variant that a set of some site has taken.
#[derive(Clone)]
pub(super) struct Choice {
    pub(super) stack: Rc<Stack>,
    pub(super) path: Rc<str>,
    pub(super) set: Rc<str>,
    pub(super) variant: Rc<str>,
}

#[derive(Clone)]
pub(super) struct Index {
    pub(super) sites: Vec<Site>,
    /// The variants that the prim and its ancestors have taken. An arc to another prim under one of
    /// those takes the same variants.
    pub(super) choices: Rc<Vec<Choice>>,
}

impl Index {
    pub(super) fn root(stack: &Rc<Stack>, choices: Rc<Vec<Choice>>) -> Index {
        let opinion = |(layer, offset): &(Rc<Layer>, _)| Opinion {
            layer: layer.clone(),
            index: 0,
            offset: *offset,
        };
        let opinions = stack.0.iter().map(opinion).collect();
        let site = Site { stack: stack.clone(), path: paths::ROOT.into(), opinions, link: None };
        Index { sites: vec![site], choices }
    }

    /// A measure of the work that one pass over it takes.
    pub(super) fn size(&self) -> usize {
        self.sites.iter().map(|site| (1 + site.opinions.len()) * (1 + site.path.len() / 128)).sum()
    }

    /// The sites of a child, before its own arcs are added.
    pub(super) fn descend(&self, name: &str) -> Index {
        let descend = |site: &Site| Site {
            stack: site.stack.clone(),
            path: paths::child(&site.path, name).into(),
            opinions: site
                .opinions
                .iter()
                .filter_map(|own| own.at(&paths::child(&own.spec().path, name)))
                .collect(),
            link: site.link.clone(),
        };
        Index { sites: self.sites.iter().map(descend).collect(), choices: self.choices.clone() }
    }

    /// Drops the branches without opinions, which have none for any child either.
    pub(super) fn cull(&mut self) {
        let mut is_kept: Vec<bool> =
            self.sites.iter().map(|site| !site.opinions.is_empty()).collect();
        is_kept[0] = true;
        for (at, site) in self.sites.iter().enumerate().rev() {
            if let Some(link) = &site.link {
                is_kept[link.parent] |= is_kept[at];
            }
        }
        self.retain(is_kept);
    }

    /// Keeps only some sites. The parent of a kept site must be kept too.
    pub(super) fn retain(&mut self, is_kept: Vec<bool>) {
        let mut moved_to = Vec::new();
        for (mut site, is_kept) in std::mem::take(&mut self.sites).into_iter().zip(is_kept) {
            moved_to.push(self.sites.len());
            if is_kept {
                site.link.iter_mut().for_each(|link| link.parent = moved_to[link.parent]);
                self.sites.push(site);
            }
        }
    }

    pub(super) fn has(&self, stack: &Rc<Stack>, path: &str) -> bool {
        self.sites.iter().any(|site| site.is(stack, path))
    }

    /// A site, then those that lead to it.
    pub(super) fn lineage(&self, at: usize) -> impl Iterator<Item = &Site> {
        std::iter::successors(Some(&self.sites[at]), |site| {
            Some(&self.sites[site.link.as_ref()?.parent])
        })
    }

    pub(super) fn links(&self, at: usize) -> impl Iterator<Item = &Link> {
        self.lineage(at).filter_map(|site| site.link.as_ref())
    }

    /// Whether an arc on the way to a site was written on this prim, and not on an ancestor.
    pub(super) fn is_direct(&self, at: usize) -> bool {
        self.links(at).any(|link| link.to == self.sites[link.parent].path)
    }

    /// The sites, strongest first.
    pub(super) fn order(&self) -> Vec<usize> {
        let mut children = vec![Vec::new(); self.sites.len()];
        for (at, site) in self.sites.iter().enumerate() {
            if let Some(link) = &site.link {
                // An arc on the prim beats one of its kind on an ancestor.
                children[link.parent].push((
                    link.kind,
                    Reverse(link.to.len()),
                    link.implied_rank,
                    at,
                ));
            }
        }
        let (mut order, mut roots) = (Vec::new(), vec![0]);
        while !roots.is_empty() {
            let mut pending: Vec<usize> = roots.drain(..).rev().collect();
            while let Some(at) = pending.pop() {
                order.push(at);
                children[at].sort_unstable();
                let split = children[at].partition_point(|child| child.0 != ArcKind::Specialize);
                pending.extend(children[at][..split].iter().rev().map(|child| child.3));
                roots.extend(children[at][split..].iter().map(|child| child.3));
            }
        }
        order
    }
}

/// The place of each site in an order.
pub(super) fn ranks(order: &[usize]) -> Vec<usize> {
    let mut ranks = vec![0; order.len()];
    for (rank, &at) in order.iter().enumerate() {
        ranks[at] = rank;
    }
    ranks
}
