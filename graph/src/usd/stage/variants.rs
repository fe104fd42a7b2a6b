//! Picks the variants of a prim.

use std::rc::Rc;

use openusd::sdf::LayerOffset;

use super::index::{ArcKind, Choice, Index, Link, Opinion, Site, ranks};
use super::layers::{Layers, unevaluated};
use crate::Diagnostic;
use crate::usd::paths;

/// Adds the variant of the strongest set that has a selection, and returns `false` if no set has
/// one. `earlier` counts the choices that were made for other prims.
pub(super) fn decide(
    index: &mut Index,
    undecided: &mut Vec<(usize, String)>,
    earlier: usize,
    layers: &mut Layers<'_>,
) -> Result<bool, Diagnostic> {
    let order = index.order();
    let rank = ranks(&order);
    undecided.sort_by_key(|(at, _)| rank[*at]);
    for position in 0..undecided.len() {
        layers.budget.spend(index.size() + (index.choices.len() + undecided.len()) / 8)?;
        let (at, set) = (undecided[position].0, undecided[position].1.as_str());
        let site = &index.sites[at];
        let is_same = |(number, choice): &(usize, &Choice)| {
            *choice.set == *set && (*number >= earlier || site.is(&choice.stack, &choice.path))
        };
        let mut opinions = order.iter().flat_map(|&at| &index.sites[at].opinions);
        let stated =
            opinions.find_map(|own| Some((own, own.spec().arcs.as_ref()?.selections.get(set)?)));
        let variant: Rc<str> = match (index.choices.iter().enumerate().find(is_same), stated) {
            (Some((_, choice)), _) => choice.variant.clone(),
            (None, Some((opinion, variant))) => {
                if variant.starts_with('`') {
                    layers.faults.push(unevaluated(variant).at(opinion.place()));
                }
                variant.as_str().into()
            }
            (None, None) => continue,
        };
        layers.budget.spend((set.len() + variant.len()) * (1 + site.opinions.len()) / 32)?;
        let in_variant = |own: &Opinion| own.at(&paths::variant(&own.spec().path, set, &variant));
        let (stack, path) = (site.stack.clone(), site.path.clone());
        let link = Link {
            parent: at,
            kind: ArcKind::Variant,
            from: path.clone(),
            to: path.clone(),
            is_internal: true,
            implied_rank: None,
            offset: LayerOffset::IDENTITY,
        };
        let opinions = site.opinions.iter().filter_map(in_variant).collect();
        index.sites.push(Site {
            stack: stack.clone(),
            path: path.clone(),
            opinions,
            link: Some(link),
        });
        Rc::make_mut(&mut index.choices).push(Choice { stack, path, set: set.into(), variant });
        undecided.remove(position);
        return Ok(true);
    }
    Ok(false)
}
