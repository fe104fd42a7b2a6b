//! Gathers shapes into supersets. The result depends on the set of shapes, and not on their order.

use std::cmp::Reverse;

use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use super::cost;
use super::shape::Shape;
use super::superset::Superset;
use crate::ProgramKey;

struct Group<'s> {
    shape: Shape,
    members: Vec<(&'s Shape, Vec<usize>)>,
    /// Whether it is worth having for one program, since later ones are likely to fit.
    is_standard: bool,
}

impl<'s> Group<'s> {
    /// Widens the group for a shape, if that is cheap for it and for all members.
    fn admit(&mut self, member: &'s Shape, most_images: usize) -> bool {
        let Some((joined, places)) = self.shape.joined(member, most_images) else { return false };
        let stays_cheap = || {
            joined == self.shape
                || self.members.iter().all(|(shape, places)| cost::is_cheap(shape, places, &joined))
        };
        let is_admitted = cost::is_cheap(member, &places, &joined) && stays_cheap();
        if is_admitted {
            self.shape = joined;
            self.members.push((member, places));
        }
        is_admitted
    }
}

/// The supersets for these shapes, each of which comes with a program that has it. A program that
/// would be alone in one is left out.
pub(super) fn supersets<'s>(
    shapes: impl Iterator<Item = (&'s Shape, ProgramKey)>,
    most_images: usize,
) -> Vec<Superset> {
    let mut programs: FxHashMap<&Shape, Vec<ProgramKey>> = FxHashMap::default();
    for (shape, program) in shapes {
        programs.entry(shape).or_default().push(program);
    }
    let mut order: Vec<&Shape> = programs.keys().copied().collect();
    order.sort_by_cached_key(|shape| {
        (
            shape.parts.len(),
            Reverse(shape.terms().count()),
            programs[shape].iter().min(),
            format!("{:?}", shape.taps),
        )
    });

    let mut kinds: IndexMap<_, Vec<Group<'_>>> = IndexMap::new();
    for shape in order {
        let groups = kinds.entry(shape.kind()).or_default();
        if groups.iter_mut().any(|group| group.admit(shape, most_images)) {
            continue;
        }
        let standard = (shape.parts.is_empty() && shape.kind() == Shape::default().kind())
            .then(|| (Shape::standard(), true));
        let mut fresh = standard
            .into_iter()
            .chain([(shape.clone(), false)])
            .map(|(shape, is_standard)| Group { shape, members: Vec::new(), is_standard });
        groups.extend(fresh.find_map(|mut group| group.admit(shape, most_images).then_some(group)));
    }
    let is_shared = |group: &Group<'_>| {
        let mut keys = group.members.iter().flat_map(|member| &programs[member.0]);
        group.is_standard || keys.next().is_some_and(|first| keys.any(|other| other != first))
    };
    let superset = |group: Group<'_>| {
        Superset::new(
            group.shape,
            group.members.into_iter().map(|(shape, places)| (shape.clone(), places)).collect(),
        )
    };
    kinds.into_values().flatten().filter(is_shared).map(superset).collect()
}
