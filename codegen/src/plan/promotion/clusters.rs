//! Fits wishes into a budget, by joining the two pipelines whose union costs the GPU least until few
//! enough are left (agglomerative clustering).

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use indexmap::IndexMap;

use super::{Grant, Group, Wish};
use crate::Assumptions;

/// Costs are in thousandths of plain shading.
const PLAIN_SHADING: u32 = 1000;
/// What a member pays for the branches and loads of a shader that it shares.
const SHARED_CODE: u32 = 50;

/// The work grows with the square of the count of clusters in a group. So a group keeps only as
/// many separate wishes as the budget, clamped to this range. Its lightest wishes beyond that are
/// first joined by their lobes.
const SEPARATE_WISHES: std::ops::RangeInclusive<usize> = 64..=512;

/// What a pixel of a wish's materials costs under a grant, not counting their own lobes and nodes.
pub(super) fn cost(wish: &Wish, grant: &Grant) -> u32 {
    let for_code = if grant.shader == wish.code.own { 0 } else { SHARED_CODE };
    PLAIN_SHADING + for_code + grant.assumptions.cost().saturating_sub(wish.assumptions.cost())
}

struct Cluster {
    /// The positions of the cluster's wishes.
    members: Vec<usize>,
    grant: Grant,
    weight: f32,
    /// The total weight of the members for which the grant's shader is their own code.
    own_code_weight: f32,
}

impl Cluster {
    /// How much more the members would cost if they were drawn with a wider grant.
    fn loss(&self, is_same_shader: bool, assumptions: Assumptions) -> f32 {
        let for_code = if is_same_shader { 0.0 } else { self.own_code_weight * SHARED_CODE as f32 };
        for_code
            + self.weight * assumptions.cost().saturating_sub(self.grant.assumptions.cost()) as f32
    }

    fn loss_in_joining(&self, other: &Cluster, group: &Group) -> f32 {
        let common = self.grant.assumptions & other.grant.assumptions;
        let is_one_shader = self.grant.shader.key() == other.grant.shader.key();
        let loss = |own: &Cluster| {
            own.loss(is_one_shader || own.grant.shader.key() == group.shared.key(), common)
        };
        loss(self) + loss(other)
    }

    fn absorb(&mut self, mut other: Cluster, group: &Group) {
        let grant = self.grant.joined(&other.grant, group);
        let kept = |own: &Cluster| {
            if own.grant.shader == grant.shader { own.own_code_weight } else { 0.0 }
        };
        self.own_code_weight = kept(self) + kept(&other);
        self.weight += other.weight;
        self.members.append(&mut other.members);
        self.grant = grant;
    }
}

/// Two clusters that could join. The least loss comes out of a heap first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Pair {
    /// The loss, as the bits of a float. Those sort as the float does, since it is not negative.
    loss: Reverse<u32>,
    group: usize,
    clusters: [usize; 2],
}

/// A grant for each of the wishes, which are sorted by their groups. There are at most `budget`
/// pipelines, or else one for each group.
pub(super) fn grants(wishes: &[(&Wish, f32)], budget: usize) -> Vec<Grant> {
    let (mut groups, mut start) = (Vec::<(&Group, Vec<Option<Cluster>>)>::new(), 0);
    for members in wishes.chunk_by(|(a, _), (b, _)| a.code.group == b.code.group) {
        groups.push((&members[0].0.code.group, first_clusters(members, start, budget)));
        start += members.len();
    }
    let mut pairs = BinaryHeap::new();
    let add_pairs = |pairs: &mut BinaryHeap<Pair>,
                     at: usize,
                     (group, clusters): &(&Group, Vec<Option<Cluster>>),
                     last: usize| {
        for (index, pair) in clusters[..last]
            .iter()
            .map(|other| other.as_ref().zip(clusters[last].as_ref()))
            .enumerate()
        {
            let loss = pair.map(|(a, b)| Reverse(a.loss_in_joining(b, group).to_bits()));
            pairs.extend(loss.map(|loss| Pair { loss, group: at, clusters: [index, last] }));
        }
    };
    let mut count: usize = groups.iter().map(|(_, clusters)| clusters.len()).sum();
    for (at, group) in groups.iter().enumerate().filter(|_| count > budget) {
        (1..group.1.len()).for_each(|last| add_pairs(&mut pairs, at, group, last));
    }
    while let Some(Pair { group: at, clusters: [a, b], .. }) =
        pairs.pop().filter(|_| count > budget)
    {
        let (group, clusters) = &mut groups[at];
        if clusters[a].is_none() || clusters[b].is_none() {
            continue;
        }
        let [mut joined, other] =
            [a, b].map(|index| clusters[index].take().expect("it was just seen"));
        joined.absorb(other, group);
        clusters.push(Some(joined));
        add_pairs(&mut pairs, at, &groups[at], groups[at].1.len() - 1);
        count -= 1;
    }

    let mut grants: Vec<Grant> = wishes.iter().map(|(wish, _)| wish.ideal()).collect();
    for cluster in groups.into_iter().flat_map(|(_, clusters)| clusters).flatten() {
        for member in cluster.members {
            grants[member] = cluster.grant.clone();
        }
    }
    grants
}

/// The clusters that one group starts with. `start` is the position of the first of `wishes`.
fn first_clusters(wishes: &[(&Wish, f32)], start: usize, budget: usize) -> Vec<Option<Cluster>> {
    let alone = |(at, &(wish, weight)): (usize, &(&Wish, f32))| Cluster {
        members: vec![start + at],
        grant: wish.ideal(),
        weight,
        own_code_weight: weight,
    };
    let mut clusters: Vec<Cluster> = wishes.iter().enumerate().map(alone).collect();
    clusters.sort_by(|a, b| b.weight.total_cmp(&a.weight));
    let most = budget.clamp(*SEPARATE_WISHES.start(), *SEPARATE_WISHES.end());
    let mut by_lobes: IndexMap<Assumptions, Cluster> = IndexMap::new();
    for light in clusters.split_off(most.min(clusters.len())) {
        let lobes = light.grant.assumptions & Assumptions::NO_LOBES;
        match by_lobes.get_mut(&lobes) {
            Some(alike) => alike.absorb(light, &wishes[0].0.code.group),
            None => drop(by_lobes.insert(lobes, light)),
        }
    }
    clusters.into_iter().chain(by_lobes.into_values()).map(Some).collect()
}
