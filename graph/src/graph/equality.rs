//! Equality of graphs by meaning.
//!
//! Both graphs are hash-consed into one table, so that equal nodes get equal numbers whatever
//! their names and order.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use crate::graph::order::order;
use crate::{ExtraPass, Graph, Input, NodeDef, Parameter, Terminal, Texture, Type, Value};

#[derive(PartialEq, Eq, Hash)]
pub(crate) enum InputKey {
    /// A value as its `Debug` text, which tells all floats apart.
    Value(String),
    Texture(Texture),
    Parameter(String),
    /// A node's output. The node is `None` along a cycle, or if it is not in the graph.
    Output(Option<usize>, usize),
}

type NodeKey = (usize, Option<Type>, Vec<(SmolStr, InputKey)>);

#[derive(Default)]
struct Numbering {
    /// The distinct kinds of node with their numbers, grouped by a key that is quick to compare.
    defs: FxHashMap<DefKey, Vec<(Arc<NodeDef>, usize)>>,
    def_numbers: FxHashMap<*const NodeDef, usize>,
    nodes: FxHashMap<NodeKey, usize>,
}

/// A quick summary of a kind of node. The names of subgraphs are not in it.
#[derive(PartialEq, Eq, Hash)]
enum DefKey {
    Named(SmolStr),
    Subgraph(Box<Summary>),
}

#[derive(PartialEq, Eq, Hash)]
struct Summary {
    nodes: Vec<Option<usize>>,
    /// The graph's own terminals, and then those of each extra pass.
    terminals: Vec<[Option<InputKey>; Terminal::ALL.len()]>,
    outputs: Vec<(String, InputKey)>,
    paths: Vec<(String, InputKey)>,
}

fn input_key(graph: &Graph, numbers: &[Option<usize>], input: &Input) -> InputKey {
    match input {
        Input::Value(Value::Texture(texture)) => InputKey::Texture(texture.clone()),
        Input::Value(value) => InputKey::Value(format!("{value:?}")),
        Input::Parameter(id) => {
            let parameter = graph.parameters().get(id.index());
            InputKey::Parameter(parameter.map(|p| p.name.to_string()).unwrap_or_default())
        }
        Input::Output(node, output) => {
            InputKey::Output(numbers.get(node.index()).copied().flatten(), *output)
        }
    }
}

/// Returns a function that gives two inputs of the graph the same key if they carry the same value.
pub(crate) fn input_keys(graph: &Graph) -> impl Fn(&Input) -> InputKey {
    let numbers = Numbering::default().number_nodes(graph);
    move |input| input_key(graph, &numbers, input)
}

impl Numbering {
    fn number_nodes(&mut self, graph: &Graph) -> Vec<Option<usize>> {
        let mut numbers = vec![None; graph.node_capacity()];
        for id in order(graph).nodes {
            let Some(node) = graph.node(id) else { continue };
            let key = |(port, input): (&str, _)| (port.into(), input_key(graph, &numbers, input));
            let mut inputs: Vec<(SmolStr, _)> = node.inputs().map(key).collect();
            // Equal subgraphs may declare their inputs in any order.
            if node.def().subgraph().is_some() {
                inputs.sort_by(|a, b| a.0.cmp(&b.0));
            }
            let node_key = (self.number_def(node.def()), node.declared_type(), inputs);
            let next = self.nodes.len();
            numbers[id.index()] = Some(*self.nodes.entry(node_key).or_insert(next));
        }
        numbers
    }

    fn summarize(&mut self, graph: &Graph) -> Summary {
        let mut numbers = self.number_nodes(graph);
        let key = |numbers: &[Option<usize>], input: &Input| input_key(graph, numbers, input);
        let extra = graph.extra_passes().iter().map(|pass| &pass.terminals);
        let terminals = std::iter::once(&graph.terminals)
            .chain(extra)
            .map(|own| Terminal::ALL.map(|t| own.get(t).map(|input| key(&numbers, input))))
            .collect();
        let outputs = graph.outputs().map(|(name, input)| (name.to_owned(), key(&numbers, input)));
        let outputs = outputs.collect();
        let paths = graph
            .path_surfaces()
            .map(|(name, input)| (name.to_owned(), key(&numbers, input)))
            .collect();
        numbers.retain(Option::is_some);
        numbers.sort_unstable();
        Summary { nodes: numbers, terminals, outputs, paths }
    }

    fn number_def(&mut self, def: &Arc<NodeDef>) -> usize {
        if let Some(&number) = self.def_numbers.get(&Arc::as_ptr(def)) {
            return number;
        }
        // This recurses once for each level of subgraphs, which is limited.
        let key = match def.subgraph() {
            Some(graph) => DefKey::Subgraph(self.summarize(graph).into()),
            None => DefKey::Named(def.name().into()),
        };
        let is_same = |other: &NodeDef| match def.subgraph().zip(other.subgraph()) {
            Some((ours, theirs)) => same_declarations(ours, theirs),
            None => def.custom() == other.custom(),
        };
        let alike = self.defs.entry(key).or_default();
        let same = alike.iter().find(|(other, _)| is_same(other)).map(|entry| entry.1);
        let number = same.unwrap_or(self.def_numbers.len());
        if same.is_none() {
            alike.push((def.clone(), number));
        }
        self.def_numbers.insert(Arc::as_ptr(def), number);
        number
    }
}

/// Compares all that a [`Summary`] leaves out, but for the graphs' names.
fn same_declarations(a: &Graph, b: &Graph) -> bool {
    let same_parameter = |ours: &Parameter| match b.lookup(&ours.name) {
        Some(Input::Parameter(id)) => *ours == b.parameters()[id.index()],
        _ => false,
    };
    let same_pass =
        |(a, b): (&ExtraPass, &ExtraPass)| (a.name(), a.state()) == (b.name(), b.state());
    (a.state(), a.shader()) == (b.state(), b.shader())
        && a.extra_passes().iter().zip(b.extra_passes()).all(same_pass)
        && a.skipped_passes().eq(b.skipped_passes())
        && a.parameters().len() == b.parameters().len()
        && a.parameters().iter().all(same_parameter)
}

impl PartialEq for Graph {
    fn eq(&self, other: &Graph) -> bool {
        let mut numbering = Numbering::default();
        self.name() == other.name()
            && same_declarations(self, other)
            && numbering.summarize(self) == numbering.summarize(other)
    }
}
