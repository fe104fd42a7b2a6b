//! Topological order. It has a stack of its own, because an error names the nodes along a cycle,
//! and petgraph's iterative walks do not give that path.

use crate::{Graph, NodeId};

/// Every node once, each after the nodes that feed it, except along the listed cycles.
pub(crate) struct Order {
    pub(crate) nodes: Vec<NodeId>,
    /// The cycles. In each, a node reads the next, and the last reads the first. No two cycles
    /// share a node.
    pub(crate) cycles: Vec<Vec<NodeId>>,
}

#[derive(Clone, Copy)]
enum Mark {
    Unseen,
    OnPath { depth: usize },
    Done,
}

pub(crate) fn order(graph: &Graph) -> Order {
    let mut order = Order { nodes: Vec::with_capacity(graph.node_capacity()), cycles: Vec::new() };
    let mut marks = vec![Mark::Unseen; graph.node_capacity()];
    let mut path = Vec::new();
    // The part of the path below this depth is in a cycle that is already listed.
    let mut reported = 0;
    for (root, node) in graph.nodes() {
        if matches!(marks[root.index()], Mark::Unseen) {
            marks[root.index()] = Mark::OnPath { depth: 0 };
            path.push((root, node.links.iter()));
        }
        while let Some((id, links)) = path.last_mut() {
            let Some((_, link)) = links.next() else {
                marks[id.index()] = Mark::Done;
                order.nodes.push(*id);
                path.pop();
                reported = reported.min(path.len());
                continue;
            };
            let Some(next) = link.input.node() else { continue };
            let Some(node) = graph.node(next) else { continue };
            match marks[next.index()] {
                Mark::Unseen => {
                    marks[next.index()] = Mark::OnPath { depth: path.len() };
                    path.push((next, node.links.iter()));
                }
                Mark::OnPath { depth } if depth >= reported => {
                    order.cycles.push(path[depth..].iter().map(|step| step.0).collect());
                    reported = path.len();
                }
                Mark::OnPath { .. } | Mark::Done => {}
            }
        }
    }
    order
}
