//! Expands a node tree into a graph, working back from its output, so that unused nodes cost
//! nothing.
//!
//! A *scope* is one use of a tree, or one round or call of a zone in it. Within a scope the walk
//! has its own stack, so a long chain of nodes cannot overflow the thread's. It recurses only into
//! groups and zones, whose nesting is limited.

mod groups;
mod muting;
mod plumbing;
mod zones;

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::{SmolStr, format_smolstr};

use self::groups::{Signature, Subgraph};
use self::zones::Zone;
use super::file::Identity;
use super::nodes;
use super::sheet::{Role, Sheet};
use super::sources::Sources;
use super::tree::{Outlet, Tree, TreeNode};
use super::wire::{Call, Offer, Origin, Wire};
use crate::check::cycle_error;
use crate::limits::{nesting_error, too_many_nodes};
use crate::{Diagnostic, Diagnostics, Input, NodeId};

/// What the walks of one file's materials learn about its trees.
#[derive(Default)]
pub(super) struct Memory {
    /// The subgraph of each group and signature, or `None` for a group that must be inlined.
    subgraphs: FxHashMap<(*const Tree, Signature), Option<Rc<Subgraph>>>,
    /// Each zone, by the node that ends it.
    zones: FxHashMap<Identity, Option<Rc<Zone>>>,
}

pub(super) struct Walker<'w, 'r> {
    pub(super) sheet: Sheet,
    sources: &'w mut Sources<'r>,
    memory: &'w mut Memory,
    scopes: Vec<Scope>,
    bundles: Vec<FxHashMap<SmolStr, Wire>>,
    /// The groups that are being expanded, from the outermost.
    open_groups: Vec<Rc<Tree>>,
    depth: usize,
}

struct Scope {
    tree: Rc<Tree>,
    /// For a zone, the scope around it, which has the nodes outside the zone.
    parent: Option<usize>,
    /// What the Group Input nodes give, by identifier.
    arguments: FxHashMap<SmolStr, Wire>,
    outputs: FxHashMap<usize, Vec<Wire>>,
    /// Whether the graph that is being built is this tree's own, so that its nodes keep their
    /// positions.
    is_placed: bool,
}

/// The scope of the material's own tree.
pub(super) const ROOT: usize = 0;

impl Scope {
    fn new(tree: &Rc<Tree>, parent: Option<usize>) -> Scope {
        let (arguments, outputs) = Default::default();
        Scope { tree: tree.clone(), parent, arguments, outputs, is_placed: false }
    }
}

impl<'w, 'r> Walker<'w, 'r> {
    pub(super) fn new(
        name: &str,
        tree: &Rc<Tree>,
        sources: &'w mut Sources<'r>,
        memory: &'w mut Memory,
    ) -> Self {
        let scopes = vec![Scope { is_placed: true, ..Scope::new(tree, None) }];
        let (sheet, bundles, open_groups) =
            (Sheet::new(name, Role::Material), Vec::new(), Vec::new());
        Walker { sheet, sources, memory, scopes, bundles, open_groups, depth: 0 }
    }

    /// Expands what feeds an input, and gives its wire.
    pub(super) fn pull(
        &mut self,
        scope: usize,
        node: usize,
        input: usize,
    ) -> Result<Wire, Diagnostics> {
        let tree = self.scopes[scope].tree.clone();
        if let Some((source, _)) = tree.nodes[node].inputs[input].source {
            self.expand(scope, &tree, source)?;
        }
        Ok(self.input(scope, &tree.nodes[node], input))
    }

    /// Expands a node after those that it needs.
    fn expand(&mut self, scope: usize, tree: &Rc<Tree>, target: usize) -> Result<(), Diagnostics> {
        let mut path: Vec<(usize, Vec<usize>)> = Vec::new();
        let mut on_path = FxHashSet::default();
        let mut next = Some(target);
        loop {
            if let Some(node) = next.filter(|&node| self.outputs_of(scope, node).is_none()) {
                if !on_path.insert(node) {
                    let steps = path.iter().skip_while(|step| step.0 != node);
                    let titles = steps.map(|step| tree.nodes[step.0].title()).collect();
                    return Err(cycle_error("nodes", titles).into());
                }
                path.push((node, self.needs(tree, node)?));
            }
            let Some((node, needs)) = path.last_mut() else { return Ok(()) };
            next = needs.pop();
            if next.is_none() {
                let node = *node;
                let outputs = self.visit(scope, tree, node)?;
                self.scopes[scope].outputs.insert(node, outputs);
                on_path.remove(&node);
                path.pop();
            }
        }
    }

    /// The nodes that must be expanded before this one, in reverse order.
    fn needs(&mut self, tree: &Tree, index: usize) -> Result<Vec<usize>, Diagnostic> {
        let node = &tree.nodes[index];
        self.sources.budget.spend(1 + node.inputs.len() + node.outputs.len())?;
        let mut sources: Vec<Outlet> = if zones::is_end(node) {
            self.zone(tree, index)?.map_or(Vec::new(), |zone| zone.needs(tree))
        } else if node.is_muted() {
            self.sources.budget.spend(node.inputs.len() * node.outputs.len())?;
            muting::passed(node).flatten().filter_map(|input| node.inputs[input].source).collect()
        } else {
            node.inputs.iter().filter_map(|socket| socket.source).collect()
        };
        self.sources.budget.spend(sources.len())?;
        sources.reverse();
        Ok(sources.into_iter().map(|outlet| outlet.0).collect())
    }

    fn outputs_of(&self, scope: usize, node: usize) -> Option<&[Wire]> {
        let mut chain = std::iter::successors(Some(scope), |&own| self.scopes[own].parent);
        chain.find_map(|scope| self.scopes[scope].outputs.get(&node)).map(Vec::as_slice)
    }

    fn outlet(&self, scope: usize, (node, output): Outlet) -> Wire {
        let wire = self.outputs_of(scope, node).and_then(|outputs| outputs.get(output));
        wire.cloned().unwrap_or(Wire::Nothing)
    }

    /// What reaches an input whose source is expanded.
    fn input(&self, scope: usize, node: &TreeNode, input: usize) -> Wire {
        let socket = &node.inputs[input];
        match socket.source.map(|outlet| self.outlet(scope, outlet)) {
            None | Some(Wire::Nothing) => Wire::unlinked(socket),
            Some(wire) if wire.origin() == Origin::Socket => wire.with_origin(Origin::Link),
            Some(wire) => wire,
        }
    }

    fn call<'t>(&self, scope: usize, node: &'t TreeNode) -> Call<'t> {
        Call {
            node,
            inputs: (0..node.inputs.len()).map(|at| self.input(scope, node, at)).collect(),
        }
    }

    /// The wires of a node's outputs, once those that it needs are expanded.
    fn visit(
        &mut self,
        scope: usize,
        tree: &Rc<Tree>,
        index: usize,
    ) -> Result<Vec<Wire>, Diagnostics> {
        let (node, first) = (&tree.nodes[index], self.sheet.graph.node_capacity());
        let most = self.sources.request.limits().nodes;
        if first > most {
            return Err(too_many_nodes(self.sheet.graph.name(), most).into());
        }
        match node.kind.as_str() {
            "GeometryNodeRepeatOutput" => return self.repeat(scope, tree, index),
            "NodeClosureOutput" => return Ok(vec![Wire::Closure { scope, end: index }]),
            _ => {}
        }
        let call = self.call(scope, node);
        if node.is_muted() {
            return Ok(muting::outputs(&call));
        }
        match node.kind.as_str() {
            "Group" | "CustomGroup" => self.group(scope, index, call),
            "NodeEvaluateClosure" => self.evaluate_closure(&call),
            "NodeGroupInput" => Ok(self.group_input(scope, &call)),
            "NodeReroute" => Ok(call.inputs.into_iter().map(Wire::routed).collect()),
            "NodeCombineBundle" => Ok(self.combine_bundle(call)),
            "NodeSeparateBundle" => Ok(self.separate_bundle(&call)),
            "GeometryNodeMenuSwitch" => Ok(plumbing::menu_switch(&mut self.sheet, &call)),
            "Value" | "RGB" => Ok(self.constant(scope, index, &call)),
            _ => {
                let outputs = nodes::translate(&mut self.sheet, self.sources, &call)?;
                let last = self.sheet.graph.node_capacity();
                if last > first {
                    self.label(scope, NodeId(last as u32 - 1).into(), node);
                }
                Ok(outputs)
            }
        }
    }

    fn label(&mut self, scope: usize, input: Input, node: &TreeNode) {
        self.sheet.label(input, node, self.scopes[scope].is_placed);
    }

    /// Whether a scope is of the material's own tree, whose values can become parameters.
    fn exposes(&mut self, scope: usize) -> bool {
        let is_own = Rc::ptr_eq(&self.scopes[scope].tree, &self.scopes[ROOT].tree);
        self.sheet.needs_material |= is_own;
        is_own && self.sheet.role == Role::Material
    }

    /// A Value or an RGB node. One that has a label is a parameter.
    fn constant(&mut self, scope: usize, index: usize, call: &Call<'_>) -> Vec<Wire> {
        let node = call.node;
        call.outputs(|socket| {
            let wire = Wire::constant(socket.kind, socket.value);
            if node.label.is_empty() || !self.exposes(scope) {
                return wire;
            }
            let group = node.frames().next().map(|frame| frame.text("label")).unwrap_or_default();
            let (key, name) = (format_smolstr!("{index}"), node.label.clone());
            let wire = self.sheet.expose(Offer { key, name, group, range: socket.range }, wire);
            if let Some(data) = wire.data() {
                self.label(scope, data.input.clone(), node);
            }
            wire
        })
    }

    /// Expands what feeds each input of the node that ends a group or a zone, in a new scope.
    fn results(&mut self, scope: Scope, end: usize) -> Result<Vec<Wire>, Diagnostics> {
        let most = self.sources.request.limits().nesting;
        if self.depth == most {
            return Err(nesting_error("groups and zones", most).into());
        }
        let inputs = scope.tree.nodes[end].inputs.len();
        self.sources.budget.spend(1 + inputs + scope.arguments.len())?;
        self.scopes.push(scope);
        let scope = self.scopes.len() - 1;
        self.depth += 1;
        let mut results = Vec::with_capacity(inputs);
        for input in 0..inputs {
            results.push(self.pull(scope, end, input)?);
        }
        self.depth -= 1;
        Ok(results)
    }
}
