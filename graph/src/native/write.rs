//! Writes a material as the tree of a native file.
//!
//! A node that has no name and one reader goes back into an expression. The others are listed
//! under `nodes`, with made-up names where they need them.

use std::path::Path;
use std::sync::Arc;

use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use super::print::{self, NodePrinter, Printed};
use super::{FORMAT, literal, parameters};
use crate::load::paths;
use crate::order::order;
use crate::tree::Kind;
use crate::{Graph, Input, Material, Node, NodeDef, NodeId, ParameterKind, Terminal, Type, Value};

/// An expression longer than this is split. That also keeps it within the nesting limit.
const LONGEST_EXPRESSION: usize = 100;

type Entries = Vec<(String, Kind)>;

pub(super) fn material(material: &Material, file: &Path) -> Kind {
    let mut root = vec![
        ("format".into(), Kind::Integer(FORMAT)),
        ("name".into(), Kind::text(material.name())),
    ];
    let graph = material.graph();
    if let Some(parent) = material.parent() {
        let mut reference = paths::reference(file, &parent.path);
        if let Some(element) = &parent.element {
            reference = format!("{reference}#{element}");
        }
        root.push(("parent".into(), Kind::Text(reference)));
        let overrides = material.own_overrides().iter().map(|(id, value)| {
            let parameter = &graph.parameters()[id.index()];
            (parameter.kind, (parameter.name.to_string(), literal::write(value, file)))
        });
        push_by_kind(&mut root, "values", overrides);
        return Kind::table(root);
    }
    let mut writer = FileWriter { file, subgraphs: IndexMap::new(), ops: FxHashMap::default() };
    let body = writer.graph(graph, "parameters", |name| material.get(name).ok());
    root.extend(body);
    push_section(&mut root, "subgraphs", writer.subgraphs.into_iter().collect());
    Kind::table(root)
}

fn push_section(parent: &mut Entries, key: &str, entries: Entries) {
    if !entries.is_empty() {
        parent.push((key.into(), Kind::table(entries)));
    }
}

fn push_by_kind(
    parent: &mut Entries,
    key: &str,
    entries: impl Iterator<Item = (ParameterKind, (String, Kind))>,
) {
    let (switches, values): (Vec<_>, Vec<_>) = entries.partition(|e| e.0 == ParameterKind::Switch);
    push_section(parent, key, values.into_iter().map(|entry| entry.1).collect());
    push_section(parent, "switches", switches.into_iter().map(|entry| entry.1).collect());
}

/// `base`, or `base` with the first number that makes it free.
fn free_name(base: &str, first: usize, is_taken: impl Fn(&str) -> bool) -> String {
    let mut numbered =
        (first..).map(|n| if n == 0 { base.to_owned() } else { format!("{base}_{n}") });
    numbered.find(|name| !is_taken(name)).unwrap_or_default()
}

struct FileWriter<'f> {
    file: &'f Path,
    subgraphs: IndexMap<String, Kind>,
    ops: FxHashMap<*const NodeDef, String>,
}

impl FileWriter<'_> {
    /// The name of a kind of node in this file. A subgraph is written when it is first met.
    fn op(&mut self, def: &Arc<NodeDef>) -> String {
        let Some(graph) = def.subgraph() else { return def.name().to_owned() };
        if let Some(op) = self.ops.get(&Arc::as_ptr(def)) {
            return op.clone();
        }
        let body = self.graph(graph, "inputs", |_| None);
        let is_taken =
            |name: &str| self.subgraphs.contains_key(name) || NodeDef::builtin(name).is_some();
        let op = free_name(def.name(), 0, is_taken);
        self.subgraphs.insert(op.clone(), Kind::table(body));
        self.ops.insert(Arc::as_ptr(def), op.clone());
        op
    }

    fn graph<'v>(
        &mut self,
        graph: &Graph,
        parameters_key: &str,
        value_of: impl Fn(&str) -> Option<&'v Value>,
    ) -> Entries {
        let mut body = Entries::new();
        let declarations = graph.parameters().iter().map(|parameter| {
            let default = value_of(&parameter.name).unwrap_or(&parameter.default);
            (
                parameter.kind,
                (parameter.name.to_string(), parameters::write(parameter, default, self.file)),
            )
        });
        push_by_kind(&mut body, parameters_key, declarations);

        let mut writer = GraphWriter::new(self, graph);
        let mut listed = writer.write_nodes();
        let surface = graph.terminal(Terminal::Surface).map(|input| match input.node() {
            Some(model) if writer.model == Some(model) => writer.table(model, "model"),
            _ => writer.value(input, None),
        });
        let [offset, cutoff] = [Terminal::VertexOffset, Terminal::AlphaCutoff].map(|terminal| {
            graph.terminal(terminal).map(|input| writer.value(input, Some(terminal.ty())))
        });
        let outputs =
            graph.outputs().map(|(name, input)| (name.to_owned(), writer.value(input, None)));
        let outputs = outputs.collect();

        listed.sort_by_key(|entry| entry.0);
        push_section(&mut body, "nodes", listed.into_iter().map(|entry| entry.1).collect());
        body.extend(surface.map(|surface| ("surface".into(), surface)));
        push_section(
            &mut body,
            "vertex",
            offset.map(|x| ("offset".into(), x)).into_iter().collect(),
        );
        let state = graph.state();
        let state = [
            (state != Default::default())
                .then(|| ("preset".into(), Kind::text(state.preset.name()))),
            state.double_sided.then(|| ("double_sided".into(), Kind::Boolean(true))),
            cutoff.map(|cutoff| ("cutoff".into(), cutoff)),
        ];
        push_section(&mut body, "state", state.into_iter().flatten().collect());
        push_section(&mut body, "outputs", outputs);
        body
    }
}

struct GraphWriter<'w, 'f> {
    file: &'w mut FileWriter<'f>,
    graph: &'w Graph,
    readers: Vec<usize>,
    /// How expressions refer to each node: its name, or its whole text.
    references: Vec<Option<Printed>>,
    /// The node that is written as the `surface` table.
    model: Option<NodeId>,
}

impl<'w, 'f> GraphWriter<'w, 'f> {
    fn new(file: &'w mut FileWriter<'f>, graph: &'w Graph) -> Self {
        let mut readers = vec![0; graph.node_capacity()];
        let links = graph.nodes().flat_map(|(_, node)| node.links.iter().map(|entry| &entry.1));
        for source in links.chain(graph.roots()).filter_map(|link| link.input.node()) {
            if let Some(count) = readers.get_mut(source.index()) {
                *count += 1;
            }
        }
        let model = match graph.terminal(Terminal::Surface) {
            Some(&Input::Output(id, 0)) if graph.node(id).is_some() => Some(id),
            _ => None,
        };
        let model = model.filter(|id| readers[id.index()] == 1);
        let mut references = vec![None; graph.node_capacity()];
        for (id, node) in graph.nodes() {
            references[id.index()] = node.name().map(print::name);
        }
        GraphWriter { file, graph, readers, references, model }
    }

    fn write_nodes(&mut self) -> Vec<(NodeId, (String, Kind))> {
        let mut listed = Vec::new();
        let mut made_up = rustc_hash::FxHashSet::default();
        for id in order(self.graph).nodes {
            let Some(node) = self.graph.node(id).filter(|_| self.model != Some(id)) else {
                continue;
            };
            let op = self.file.op(node.def());
            let printer = self.printer(node);
            let shorthand = printer.as_ref().and_then(NodePrinter::shorthand);
            let whole = shorthand.clone().or_else(|| Some(printer?.call(&op)));
            let inline = whole.filter(|printed| printed.text.len() <= LONGEST_EXPRESSION);
            if node.name().is_none() && self.readers[id.index()] == 1 && inline.is_some() {
                self.references[id.index()] = inline;
                continue;
            }
            let is_taken = |name: &str| self.graph.lookup(name).is_some() || made_up.contains(name);
            let name = node
                .name()
                .map_or_else(|| free_name(&op, listed.len() + 1, is_taken), str::to_owned);
            let kind =
                shorthand.map_or_else(|| self.table(id, "op"), |printed| Kind::Text(printed.text));
            self.references[id.index()] = Some(print::name(&name));
            made_up.insert(name.clone());
            listed.push((id, (name, kind)));
        }
        listed
    }

    /// `None` if an input cannot be part of an expression.
    fn printer(&self, node: &'w Node) -> Option<NodePrinter<'w>> {
        let inputs =
            node.inputs().map(|(_, input)| self.reference(input)).collect::<Option<_>>()?;
        Some(NodePrinter { graph: self.graph, node, inputs })
    }

    fn reference(&self, input: &Input) -> Option<Printed> {
        match input {
            Input::Value(value) => print::literal(value),
            Input::Parameter(id) => {
                Some(print::name(&self.graph.parameters().get(id.index())?.name))
            }
            Input::Output(id, output) => {
                let node = self.references.get(id.index())?.clone()?;
                let outputs = self.graph.node(*id)?.def().outputs();
                Some(if outputs.len() == 1 { node } else { node.member(outputs.get(*output)?) })
            }
        }
    }

    fn table(&mut self, id: NodeId, op_key: &str) -> Kind {
        let Some(node) = self.graph.node(id) else { return Kind::Other };
        let mut entries = vec![(op_key.to_owned(), Kind::Text(self.file.op(node.def())))];
        entries.extend(node.declared_type().map(|ty| ("type".into(), Kind::text(ty.name()))));
        for ((port, link), (name, _)) in node.links.iter().zip(node.inputs()) {
            let is_reserved = name == "op" || name == op_key || name.starts_with('`');
            let key = if is_reserved { format!("`{name}`") } else { name.to_owned() };
            if !matches!(link.input, Input::Value(Value::Nothing(_))) {
                entries.push((key, self.value(&link.input, node.port_type(*port))));
            }
        }
        Kind::table(entries)
    }

    /// What feeds a port whose type, if it is known, is `wanted`.
    fn value(&self, input: &Input, wanted: Option<Type>) -> Kind {
        let expression = || self.reference(input).map(|printed| printed.text).unwrap_or_default();
        let Input::Value(value) = input else {
            // On these ports, text that starts with neither quote may be taken as a literal.
            return Kind::Text(match (wanted, expression()) {
                (Some(Type::String | Type::Texture), text) => self.quoted(input, text),
                (_, text) => text,
            });
        };
        match value {
            Value::String(text) => {
                let is_ambiguous =
                    text.starts_with(['`', '\'']) || self.graph.lookup(text).is_some();
                let is_plain = wanted == Some(Type::String) && !is_ambiguous;
                Kind::Text(if is_plain { text.to_string() } else { expression() })
            }
            Value::Color3(_) | Value::Color4(_) if wanted.is_none() => Kind::Text(expression()),
            _ => match value.floats() {
                [first, rest @ ..]
                    if wanted.is_some_and(Type::is_vector)
                        && rest.iter().all(|x| x.to_bits() == first.to_bits()) =>
                {
                    Kind::Float(*first)
                }
                _ => literal::write(value, self.file.file),
            },
        }
    }

    fn quoted(&self, input: &Input, text: String) -> String {
        let end = text.find(['(', '.']).unwrap_or(text.len());
        match input {
            _ if text.starts_with('`') => text,
            Input::Parameter(_) => text,
            _ => format!("`{}`{}", &text[..end], &text[end..]),
        }
    }
}
