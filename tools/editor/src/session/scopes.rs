//! The way into subgraphs, and the callers whose values the pictures inside them use.

use std::sync::Arc;

use matgraph::graph::NodeId;
use matgraph::{Graph, Material};

use super::Session;
use crate::sheet::{Block, Feed, OUTPUT, Sheet};
use crate::stage::{self, Set};

impl Session {
    pub fn enter(&mut self, trail: Vec<String>) {
        let selected =
            self.sheet.iter().flat_map(|sheet| &sheet.blocks).filter(|own| own.look.is_selected);
        self.entered_by
            .extend(selected.filter_map(|block| Some((block.op().to_owned(), block.node?))));
        self.trail = trail;
        self.read_sheet();
    }

    /// Whether the file has functions, and no material.
    pub fn holds_only_functions(&self) -> bool {
        self.draft.graph.is_none() && !self.draft.subgraphs.is_empty()
    }

    /// The sheet of one of the file's subgraphs.
    pub fn inner_sheet(&self, op: &str) -> Option<Sheet> {
        Sheet::read(self.document.as_ref()?, &self.draft, Some(op))
    }

    /// How many of the file's nodes are of a kind.
    pub fn count_uses(&self, op: &str) -> usize {
        let nodes = self.draft.graph.iter().chain(&self.draft.subgraphs).flat_map(Graph::nodes);
        nodes.filter(|own| own.1.def().name() == op).count()
    }

    /// The node that calls the graph which shows, then its own caller, and so on outwards.
    pub fn callers(&self) -> Vec<(&Graph, NodeId)> {
        let mut callers = Vec::new();
        for (depth, op) in self.trail.iter().enumerate().rev() {
            if depth == 0 && self.outer_scope.as_ref() == Some(op) {
                callers.extend(self.outer_callers.iter().map(|(graph, node)| (graph, *node)));
                break;
            }
            let Some(call) = self.call_of(op, self.graph_at(depth)) else { break };
            callers.push(call);
        }
        callers
    }

    /// The node by which a subgraph was entered, or else the first of its kind.
    fn call_of<'g>(&self, op: &str, graph: Option<&'g Graph>) -> Option<(&'g Graph, NodeId)> {
        let def = &self.draft.kinds.iter().find(|kind| kind.0 == op)?.1;
        let calls = graph?.nodes().filter(|own| Arc::ptr_eq(own.1.def(), def)).map(|own| own.0);
        Some((graph?, calls.min_by_key(|id| self.entered_by.get(op) != Some(id))?))
    }

    /// Shows a subgraph with the values that a node of another file gives it.
    pub fn enter_from(&mut self, name: String, callers: Vec<(Graph, NodeId)>) {
        (self.outer_scope, self.outer_callers) = (Some(name.clone()), callers);
        self.enter(vec![name]);
    }

    /// The material that shows what a block gives.
    pub fn probe(&self, block: &Block) -> Option<(Material, Set)> {
        stage::of_node(self.graph()?, block.node?, block.outlets[0].1?, &self.callers())
    }

    /// The block that the preview shows in place of the material. A file of functions shows its first result.
    pub fn previewed_block(&self) -> Option<&Block> {
        let sheet = self.sheet.as_ref()?;
        let picked = sheet.blocks.iter().find(|block| Some(block.look.id) == self.previewed);
        let mut results =
            sheet.blocks[OUTPUT].inlets.iter().filter(|_| self.holds_only_functions());
        picked.or_else(|| {
            results.find_map(|own| {
                if let Feed::Wire(from) = own.feed { Some(&sheet.blocks[from.0]) } else { None }
            })
        })
    }
}
