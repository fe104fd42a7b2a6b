//! petgraph's iterative walks, over any storage. A closure gives the neighbours of a node, so no
//! caller copies its graph, and a long chain cannot overflow the stack.

use std::hash::{Hash, Hasher};
use std::marker::PhantomData;

use petgraph::visit::{Dfs, DfsPostOrder, GraphBase, IntoNeighbors, Visitable, Walker};
use rustc_hash::FxHashSet;

use crate::Graph;

/// The roots and every node that they lead to, each once.
pub fn reachable<N: Copy + Eq + Hash, I: IntoIterator<Item = N>>(
    roots: impl IntoIterator<Item = N>,
    neighbours: impl Fn(N) -> I,
) -> Vec<N> {
    let walk = Dfs::from_parts(Vec::from_iter(roots), FxHashSet::default());
    walk.iter(&Edges(neighbours, PhantomData)).collect()
}

/// The same nodes, each after its neighbours unless they form a cycle.
pub fn post_order<N: Copy + Eq + Hash, I: IntoIterator<Item = N>>(
    roots: impl IntoIterator<Item = N>,
    neighbours: impl Fn(N) -> I,
) -> Vec<N> {
    let edges = Edges(neighbours, PhantomData);
    let (mut walk, mut order) = (DfsPostOrder::empty(&edges), Vec::new());
    for root in roots {
        walk.move_to(root);
        order.extend((&mut walk).iter(&edges));
    }
    order
}

impl Graph {
    /// The roots and their subgraphs at any depth, each once.
    #[doc(hidden)]
    pub fn with_subgraphs<'g>(roots: impl IntoIterator<Item = &'g Graph>) -> Vec<&'g Graph> {
        let found = reachable(roots.into_iter().map(ByAddress), |ByAddress(graph)| {
            graph.nodes().filter_map(|(_, node)| node.def().subgraph()).map(ByAddress)
        });
        found.into_iter().map(|graph| graph.0).collect()
    }
}

/// Compares graphs by address, since comparing their contents would be a walk of its own.
#[derive(Clone, Copy)]
struct ByAddress<'g>(&'g Graph);

impl PartialEq for ByAddress<'_> {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.0, other.0)
    }
}

impl Eq for ByAddress<'_> {}

impl Hash for ByAddress<'_> {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        std::ptr::hash(self.0, hasher);
    }
}

struct Edges<N, F>(F, PhantomData<N>);

impl<N: Copy + Eq, F> GraphBase for Edges<N, F> {
    type EdgeId = ();
    type NodeId = N;
}

impl<N: Copy + Eq + Hash, F> Visitable for Edges<N, F> {
    type Map = FxHashSet<N>;

    fn visit_map(&self) -> Self::Map {
        FxHashSet::default()
    }

    fn reset_map(&self, map: &mut Self::Map) {
        map.clear();
    }
}

impl<N: Copy + Eq, I: IntoIterator<Item = N>, F: Fn(N) -> I> IntoNeighbors for &Edges<N, F> {
    type Neighbors = I::IntoIter;

    fn neighbors(self, node: N) -> I::IntoIter {
        self.0(node).into_iter()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_node_that_two_paths_reach_comes_once_and_after_its_neighbours() {
        let edges: [&[usize]; 5] = [&[1, 2], &[3], &[1, 3], &[], &[0]];
        let neighbours = |node: usize| edges[node].iter().copied();
        assert_eq!(post_order([0, 2], neighbours), [3, 1, 2, 0]);
        let mut found = reachable([2, 1], neighbours);
        found.sort_unstable();
        assert_eq!(found, [1, 2, 3]);
    }

    #[test]
    fn a_long_cycle_ends() {
        let next = |node: u32| [(node + 1) % 100_000];
        assert_eq!(reachable([7], next).len(), 100_000);
        assert_eq!(post_order([7], next).last(), Some(&7));
    }
}
