//! Makes the material that shows what one node gives.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::Arc;

use matgraph::graph::{Input, Node, NodeDef, NodeId, Terminal};
use matgraph::{Graph, Material, Preset, Type};

use super::Set;
use super::sets::uses;

/// A material of a node's first output, and of only what that reads, so that errors elsewhere do not matter.
///
/// `callers` has the node that calls its graph, then the one that calls that one's, and so on outwards.
pub fn of_node(
    graph: &Graph,
    root: NodeId,
    ty: Type,
    callers: &[(&Graph, NodeId)],
) -> Option<(Material, Set)> {
    let (mut part, mut shown) = upstream(graph, root, None, !callers.is_empty())?;
    for (level, &(outer, call)) in callers.iter().enumerate() {
        part.set_output("out", shown);
        let def = NodeDef::from_subgraph(part).ok()?;
        (part, shown) = upstream(outer, call, Some(def), level + 1 < callers.len())?;
    }
    part.set_state(Preset::Opaque);
    if ty == Type::Surface {
        part.set_terminal(Terminal::Surface, shown);
        return Some((part.into(), Set::Sphere));
    }
    part.set_output("out", shown);
    // A plane faces the camera everywhere, so it would show no rim.
    let rims = ["art.fresnel", "facingratio", "blender.fresnel", "blender.layer_weight"];
    let set = if uses(&part, &rims) { Set::Sphere } else { Set::Plane };
    Some((part.into(), set))
}

/// A copy of a node, perhaps as another kind, and of all that it reads.
fn upstream(
    graph: &Graph,
    root: NodeId,
    kind: Option<Arc<NodeDef>>,
    is_called: bool,
) -> Option<(Graph, NodeId)> {
    let mut part = Graph::new("thumbnail");
    let parameters = graph.parameters().iter().map(|parameter| match parameter.geometry {
        Some(geometry) if !is_called => part.add(Node::geometry(geometry)).map(Input::from).ok(),
        _ => part.add_parameter(parameter.clone()).map(Input::from).ok(),
    });
    let parameters: Vec<Input> = parameters.collect::<Option<_>>()?;
    let bare = |node: &Node| {
        node.declared_type().into_iter().fold(Node::new(node.def().clone()), Node::typed)
    };
    let is_replaced = kind.is_some();
    let shown = part.add(kind.map_or(bare(graph.node(root)?), Node::new)).ok()?;
    let (mut copies, mut pending) = (HashMap::from([(root, shown)]), vec![root]);
    while let Some(id) = pending.pop() {
        for (port, input) in graph.node(id)?.inputs() {
            let input = match *input {
                Input::Parameter(id) => parameters[id.index()].clone(),
                Input::Output(from, outlet) => {
                    if let Entry::Vacant(entry) = copies.entry(from) {
                        entry.insert(part.add(bare(graph.node(from)?)).ok()?);
                        pending.push(from);
                    }
                    Input::Output(copies[&from], outlet)
                }
                _ => input.clone(),
            };
            // A caller in another file may feed an input that has been renamed since.
            if part.connect(copies[&id], port, input).is_err() && !(is_replaced && id == root) {
                return None;
            }
        }
    }
    Some((part, shown))
}
