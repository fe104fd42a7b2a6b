//! Gathers structures into supersets. The result depends on the set of structures, and not on their order.

use std::cmp::Reverse;

use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use super::cost;
use super::structure::Structure;
use super::superset::Superset;
use crate::ProgramKey;

struct Group<'s> {
    structure: Structure,
    members: Vec<(&'s Structure, Vec<usize>)>,
    /// Whether the group is worth keeping for a single program, since later ones are likely to fit
    /// it.
    is_standard: bool,
}

impl<'s> Group<'s> {
    /// Widens the group for a structure, if that is cheap for it and for all members.
    fn admit(&mut self, member: &'s Structure, textures: usize) -> bool {
        let most_images = member.most_images(textures);
        let Some((joined, positions)) = self.structure.joined(member, most_images) else {
            return false;
        };
        let stays_cheap = || {
            joined == self.structure
                || self
                    .members
                    .iter()
                    .all(|(structure, positions)| cost::is_cheap(structure, positions, &joined))
        };
        let is_admitted = cost::is_cheap(member, &positions, &joined) && stays_cheap();
        if is_admitted {
            self.structure = joined;
            self.members.push((member, positions));
        }
        is_admitted
    }
}

/// Makes the supersets for some structures, each of which comes with a program that has it. A
/// program that would be alone in its superset is left out.
pub(super) fn supersets<'s>(
    structures: impl Iterator<Item = (&'s Structure, ProgramKey)>,
    textures: usize,
) -> Vec<Superset> {
    let mut programs: FxHashMap<&Structure, Vec<ProgramKey>> = FxHashMap::default();
    for (structure, program) in structures {
        programs.entry(structure).or_default().push(program);
    }
    let mut order: Vec<&Structure> = programs.keys().copied().collect();
    order.sort_by_cached_key(|structure| {
        (
            structure.parts.len(),
            Reverse(structure.terms().count()),
            programs[structure].iter().min(),
            format!("{:?}", structure.image_reads),
        )
    });

    let mut kinds: IndexMap<_, Vec<Group<'_>>> = IndexMap::new();
    for structure in order {
        let groups = kinds.entry(structure.kind()).or_default();
        if groups.iter_mut().any(|group| group.admit(structure, textures)) {
            continue;
        }
        let standard = Structure::standard(structure.host_fields);
        let standard = (structure.parts.is_empty() && structure.kind() == standard.kind())
            .then_some((standard, true));
        let mut fresh = standard
            .into_iter()
            .chain([(structure.clone(), false)])
            .map(|(structure, is_standard)| Group { structure, members: Vec::new(), is_standard });
        groups
            .extend(fresh.find_map(|mut group| group.admit(structure, textures).then_some(group)));
    }
    let is_shared = |group: &Group<'_>| {
        let mut keys = group.members.iter().flat_map(|member| &programs[member.0]);
        group.is_standard || keys.next().is_some_and(|first| keys.any(|other| other != first))
    };
    let superset = |group: Group<'_>| {
        Superset::new(
            group.structure,
            group
                .members
                .into_iter()
                .map(|(structure, positions)| (structure.clone(), positions))
                .collect(),
        )
    };
    kinds.into_values().flatten().filter(is_shared).map(superset).collect()
}
