//! Follows the arcs of a prim: references, payloads, inherits, specializes and variants.

use std::rc::Rc;

use openusd::sdf::{LayerOffset, ListOp};
use rustc_hash::FxHashMap;

use super::classes::{self, Copies};
use super::index::{ArcKind, Index, Link, Opinion, Site};
use super::layers::{FILE_STEPS, Layers, Stack, retimed};
use super::variants;
use crate::limits::nesting_error;
use crate::load::paths::beside;
use crate::usd::budget::Budget;
use crate::usd::layer::{Arcs, Target};
use crate::usd::paths;
use crate::{Code, Diagnostic, Place};

/// The result of composing. Only a spent budget is an `Err`. Any other error is listed, and loses
/// just its arc.
type Outcome<T = ()> = Result<T, Diagnostic>;

type Pick = fn(&Arcs) -> &ListOp<Target>;

/// The kinds of arc, in USD's order. USD follows every arc of one kind before any of the next,
/// which decides what counts as a repeat.
const KINDS: [(ArcKind, Pick); 4] = [
    (ArcKind::Reference, |arcs| &arcs.references),
    (ArcKind::Payload, |arcs| &arcs.payloads),
    (ArcKind::Inherit, |arcs| &arcs.inherits),
    (ArcKind::Specialize, |arcs| &arcs.specializes),
];

/// Applies a stronger layer's edits to a list.
pub(super) fn edit<T: Default + Clone + PartialEq>(
    list: &mut Vec<T>,
    edits: &ListOp<T>,
    budget: &Budget,
) -> Outcome {
    let count = edits.iter().count() + edits.deleted_items.len() + edits.ordered_items.len();
    budget.spend(count.saturating_mul(8 + count + list.len()) / 8)?;
    // USD deletes first, so that one layer can move an item.
    list.retain(|item| !edits.deleted_items.contains(item));
    *list = ListOp { deleted_items: Vec::new(), ..edits.clone() }.compose_over(list);
    Ok(())
}

/// An arc that is about to be added.
struct NewArc {
    link: Link,
    stack: Rc<Stack>,
    place: Place,
}

pub(super) struct Composer<'c, 'a> {
    layers: &'c mut Layers<'a>,
    /// The prims whose arcs are being followed. An arc to a child needs its ancestors composed first.
    open: Vec<(Rc<Stack>, Rc<str>)>,
}

impl<'c, 'a> Composer<'c, 'a> {
    pub(super) fn new(layers: &'c mut Layers<'a>) -> Self {
        Composer { layers, open: Vec::new() }
    }

    /// Adds the arcs that the sites have, and those that these lead to. Recurses through `graft`,
    /// once for each entry of `open`, which is limited.
    pub(super) fn expand(&mut self, index: &mut Index) -> Outcome {
        self.open.push((index.sites[0].stack.clone(), index.sites[0].path.clone()));
        let (mut followed, mut listed, mut undecided) = ([0; KINDS.len()], 0, Vec::new());
        let (mut copies, earlier) = (Copies::default(), index.choices.len());
        loop {
            while let Some(kind) = followed.iter().position(|&count| count < index.sites.len()) {
                self.follow(index, followed[kind], KINDS[kind], &mut copies)?;
                followed[kind] += 1;
            }
            for (at, site) in index.sites.iter().enumerate().skip(listed) {
                let mut sets = Vec::new();
                for arcs in site.opinions.iter().rev().filter_map(|own| own.spec().arcs.as_ref()) {
                    edit(&mut sets, &arcs.variant_sets, self.layers.budget)?;
                }
                undecided.extend(sets.into_iter().map(|set| (at, set)));
            }
            listed = index.sites.len();
            // Variants come last, since any other arc may bring a selection.
            if undecided.is_empty()
                || !variants::decide(index, &mut undecided, earlier, self.layers)?
            {
                break;
            }
        }
        copies.rank(index);
        self.open.pop();
        Ok(())
    }

    /// Adds the arcs of one kind that a site has.
    fn follow(
        &mut self,
        index: &mut Index,
        at: usize,
        (kind, pick): (ArcKind, Pick),
        copies: &mut Copies,
    ) -> Outcome {
        let opinions =
            index.sites[at].opinions.iter().rev().filter(|own| own.spec().arcs.is_some());
        let opinions: Vec<Opinion> = opinions.cloned().collect();
        let (mut targets, mut authors) = (Vec::new(), FxHashMap::default());
        for opinion in &opinions {
            let Some(edits) = opinion.spec().arcs.as_deref().map(pick) else { continue };
            // Two layers in different folders may mean different files by one asset path.
            let anchored = |mut target: Target| {
                if !target.asset.is_empty() {
                    target.asset =
                        beside(opinion.layer.path(), &target.asset).to_string_lossy().into();
                }
                target
            };
            for target in edits.iter() {
                self.layers
                    .budget
                    .spend(FILE_STEPS + (target.asset.len() + target.prim.len()) / 8)?;
                let key = anchored(target.clone());
                authors.insert((key.asset, key.prim), (opinion, target));
            }
            edit(&mut targets, &edits.clone().map(anchored), self.layers.budget)?;
        }
        for Target { asset, prim, offset } in targets {
            let Some(&(author, target)) = authors.get(&(asset, prim)) else { continue };
            let target = Target { offset, ..target.clone() };
            if let Some(arc) = self.resolve(index, at, kind, author, &target)? {
                self.add(index, arc, copies)?;
            }
        }
        Ok(())
    }

    /// Opens the layers of a target, and finds its prim.
    fn resolve(
        &mut self,
        index: &Index,
        at: usize,
        kind: ArcKind,
        author: &Opinion,
        target: &Target,
    ) -> Outcome<Option<NewArc>> {
        let (site, place, is_internal) =
            (&index.sites[at], author.place(), target.asset.is_empty());
        let (stack, offset) = if kind.is_class() {
            (site.stack.clone(), LayerOffset::IDENTITY)
        } else if is_internal {
            (site.stack.clone(), author.offset.concatenate(&target.offset.sanitized()))
        } else {
            let Some(layer) = self.layers.open(&author.layer, &target.asset, &place) else {
                return Ok(None);
            };
            let offset = retimed(target.offset, &author.layer, &layer);
            (self.layers.stack_of(layer)?, author.offset.concatenate(&offset))
        };
        let from = match (target.prim.as_str(), &stack.root().default_prim) {
            ("", Some(default)) => paths::child(paths::ROOT, default.trim_start_matches('/')),
            ("", None) => {
                let message =
                    format!("`{}` has no `defaultPrim` to refer to", stack.root().path().display());
                let warning = Diagnostic::warning(Code::UnknownName, message);
                self.layers
                    .faults
                    .push(warning.with_help("name a prim, as in `@file@</Prim>`").at(place));
                return Ok(None);
            }
            (prim, _) if prim.starts_with('/') => prim.to_owned(),
            (relative, _) => {
                let path = |text| openusd::sdf::Path::from(text);
                path(&*site.path).make_absolute(&path(relative)).to_string()
            }
        };
        let to = site.path.clone();
        let link = Link {
            parent: at,
            kind,
            from: from.into(),
            to,
            is_internal,
            implied_rank: None,
            offset,
        };
        Ok(Some(NewArc { link, stack, place }))
    }

    /// Grafts an arc, and the implied copies of the classes that it brings.
    fn add(&mut self, index: &mut Index, arc: NewArc, copies: &mut Copies) -> Outcome {
        let (mut at, place) = (index.sites.len(), arc.place.clone());
        self.graft(index, arc)?;
        while at < index.sites.len() {
            if let Some((link, stack)) = copies.implied(index, at) {
                let copy = index.sites.len();
                self.graft(index, NewArc { link, stack, place: place.clone() })?;
                if copy < index.sites.len() {
                    copies.0.insert(at, copy);
                }
            }
            at += 1;
        }
        Ok(())
    }

    fn graft(&mut self, index: &mut Index, NewArc { link, stack, place }: NewArc) -> Outcome {
        let (target, nesting) = (link.from.clone(), self.layers.request.limits().nesting);
        self.layers.budget.spend(1 + index.sites.len() / 8)?;
        let overlaps = |site: &Site| {
            Rc::ptr_eq(&site.stack, &stack)
                && paths::within(&site.path, &target)
                    .or(paths::within(&target, &site.path))
                    .is_some()
        };
        let needs_open = |(own, path): &(Rc<Stack>, Rc<str>)| {
            Rc::ptr_eq(own, &stack)
                && paths::within(&target, path).is_some_and(|rest| !rest.is_empty())
        };
        let depth = index.lineage(link.parent).count().max(2 * self.open.len());
        let fault = if index.lineage(link.parent).any(overlaps) || self.open.iter().any(needs_open)
        {
            let message = format!("the arc from `{}` to `{target}` leads back to itself", link.to);
            Some(Diagnostic::error(Code::Cycle, message).with_help("remove one arc of the cycle"))
        } else if depth > nesting || paths::names(&target).count() > nesting {
            Some(nesting_error("references and classes", nesting))
        } else {
            None
        };
        if let Some(fault) = fault {
            // What an implied class leads to has been checked where it was written.
            if index.links(link.parent).chain([&link]).all(|own| own.implied_rank.is_none()) {
                self.layers.faults.push(fault.at(place));
            }
            return Ok(());
        }
        let skips_repeats = link.kind.is_class() || classes::skips_repeats(index, link.parent);
        // A specialize is weaker than all else, so it neither repeats another kind of arc nor hides one.
        let is_weak = |kind: ArcKind| kind == ArcKind::Specialize;
        let is_same = |site: &Site| {
            site.is(&stack, &target)
                && site.link.as_ref().is_some_and(|own| is_weak(own.kind)) == is_weak(link.kind)
        };
        if skips_repeats && index.sites.iter().any(is_same) {
            return Ok(());
        }

        let mut branch = Index::root(&stack, index.choices.clone());
        for (level, name) in paths::names(&target).enumerate() {
            if level > 0 {
                self.expand(&mut branch)?;
            }
            self.layers.budget.spend(branch.size())?;
            branch = branch.descend(name);
        }
        if !link.kind.is_class() && branch.sites.iter().all(|site| site.opinions.is_empty()) {
            let message = format!("`{}` has no prim `{target}`", stack.root().path().display());
            let warning = Diagnostic::warning(Code::UnknownName, message);
            self.layers
                .faults
                .push(warning.with_help("mend the reference, or remove it").at(place));
        }
        if skips_repeats {
            self.layers.budget.spend(branch.sites.len() * index.sites.len() / 8)?;
            let mut is_kept = vec![true];
            for site in &branch.sites[1..] {
                let is_repeat = |link: &Link| {
                    link.kind != ArcKind::Variant && index.has(&site.stack, &site.path)
                };
                is_kept.push(
                    site.link.as_ref().is_some_and(|link| is_kept[link.parent] && !is_repeat(link)),
                );
            }
            branch.retain(is_kept);
        }
        let start = index.sites.len();
        for mut site in branch.sites {
            site.link = Some(
                site.link.map_or(link.clone(), |own| Link { parent: own.parent + start, ..own }),
            );
            index.sites.push(site);
        }
        Ok(())
    }
}
