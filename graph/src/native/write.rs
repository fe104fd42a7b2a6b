//! Writes a material as the tree of a native file.
//!
//! A node that has no name and one reader goes back into an expression. The others are listed
//! under `nodes`, with made-up names where they need them.

use std::path::Path;
use std::sync::Arc;

use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::print::{self, NodePrinter, Printed};
use super::read::{SECTIONS, VERTEX_KEYS};
use super::{FORMAT, animations, literal, parameters, state};
use crate::graph::order::order;
use crate::graph::terminal::Terminals;
use crate::load::paths;
use crate::tree::{Entry, Kind, entries};
use crate::{
    Graph, Input, Material, Node, NodeDef, NodeId, ParameterKind, RenderState, Script, Terminal,
    Type, Value,
};

/// An expression longer than this is split. That also keeps it within the nesting limit.
const LONGEST_EXPRESSION: usize = 100;

pub(super) type Entries = Vec<(String, Kind)>;

pub(super) fn material(material: &Material, file: &Path) -> Vec<Entry> {
    let mut root: Entries = vec![
        ("format".into(), Kind::Integer(FORMAT)),
        ("name".into(), Kind::text(material.name())),
    ];
    let graph = material.graph();
    let name_of = |id: crate::ParameterId| graph.parameters()[id.index()].name.to_string();
    let animations = material
        .own_animations()
        .map(|(id, animation)| (name_of(id), animations::write(animation, file)));
    if let Some(parent) = material.parent() {
        let mut reference = paths::reference(file, &parent.path);
        if let Some(element) = &parent.element {
            reference = format!("{reference}#{element}");
        }
        root.push(("parent".into(), Kind::Text(reference)));
        let still = material.own_overrides().filter(|(id, _)| !material.is_animated(*id));
        let overrides = still.map(|(id, value)| {
            (graph.parameters()[id.index()].kind, (name_of(id), literal::write(value, file)))
        });
        push_by_kind(&mut root, "values", overrides);
        push_section(&mut root, "state", state::write(material.own_state(), [None, None, None]));
        push_section(&mut root, "animations", animations.collect());
        return entries(root);
    }
    root.extend(graph.shader().map(|own| ("shader".into(), script(own, None, file))));
    let mut writer = FileWriter {
        file,
        subgraphs: IndexMap::new(),
        custom: IndexMap::new(),
        ops: FxHashMap::default(),
        layouts: Vec::new(),
    };
    root.extend(writer.graph(graph, Some(material)));
    push_section(&mut root, "animations", animations.collect());
    let clips = material.clips().iter().map(|clip| animations::write_clip(clip, file));
    push_section(&mut root, "clips", clips.collect());
    push_section(&mut root, "custom", writer.custom.into_iter().collect());
    push_section(&mut root, "subgraphs", writer.subgraphs.into_iter().collect());
    push_section(&mut root, "layout", super::layout::write(graph, writer.layouts));
    entries(root)
}

/// The path of a script. One that has no files, as a pack's has none, is written out in full.
fn script(script: &Script, function: Option<&str>, file: &Path) -> Kind {
    if script.has_files {
        let path = paths::reference(file, script.source().path());
        return Kind::Text(function.map_or(path.clone(), |name| format!("{path}#{name}")));
    }
    let files = script.relocatable().into_iter().map(|(name, text)| (name, Kind::Text(text)));
    let function = function.map(|name| ("function", Kind::text(name)));
    Kind::table(function.into_iter().chain([("files", Kind::table(files))]))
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
    let mut sections = SECTIONS.map(|_| Entries::new());
    for (kind, entry) in entries {
        sections[SECTIONS.iter().position(|section| section.0 == kind).unwrap_or(0)].push(entry);
    }
    for ((kind, usual), entries) in SECTIONS.into_iter().zip(sections) {
        push_section(parent, if kind == ParameterKind::Value { key } else { usual }, entries);
    }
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
    custom: IndexMap<String, Kind>,
    ops: FxHashMap<*const NodeDef, String>,
    /// The entries of `layout` for the subgraphs.
    layouts: Entries,
}

impl FileWriter<'_> {
    /// The name of a kind of node in this file. A subgraph is written when it is first met.
    fn op(&mut self, def: &Arc<NodeDef>) -> String {
        if let Some(name) = def.builtin_name() {
            return name.to_owned();
        }
        if let Some(op) = self.ops.get(&Arc::as_ptr(def)) {
            return op.clone();
        }
        let body = def.subgraph().map(|graph| self.graph(graph, None));
        let is_taken = |name: &str| {
            self.subgraphs.contains_key(name)
                || self.custom.contains_key(name)
                || NodeDef::builtin(name).is_some()
        };
        let op = free_name(def.name(), 0, is_taken);
        self.subgraphs.extend(body.map(|body| (op.clone(), Kind::table(body))));
        let layout = def.subgraph().map(|graph| super::layout::write(graph, Vec::new()));
        push_section(&mut self.layouts, &format!("subgraph {op}"), layout.unwrap_or_default());
        self.custom.extend(def.custom().map(|custom| {
            let function = Some(def.name()).filter(|name| *name != op);
            (op.clone(), script(&custom.script, function, self.file))
        }));
        self.ops.insert(Arc::as_ptr(def), op.clone());
        op
    }

    /// The graph of a material, or else a subgraph.
    fn graph(&mut self, graph: &Graph, material: Option<&Material>) -> Entries {
        let mut body = Entries::new();
        let declarations = graph.parameters().iter().map(|parameter| {
            let id = graph.find_parameter(&parameter.name).ok();
            let value = material.zip(id).filter(|(material, id)| !material.is_animated(*id));
            let default = value.map_or(&parameter.default, |(material, id)| material.value(id));
            (
                parameter.kind,
                (parameter.name.to_string(), parameters::write(parameter, default, self.file)),
            )
        });
        push_by_kind(
            &mut body,
            if material.is_some() { "parameters" } else { "inputs" },
            declarations,
        );

        let mut writer = GraphWriter::new(self, graph);
        let mut listed = writer.write_nodes();
        let paths = graph
            .path_surfaces()
            .map(|(path, input)| (path.to_owned(), writer.surface(input)))
            .collect();
        let skipped: Vec<_> = graph.skipped_passes().map(|pass| Kind::text(pass).into()).collect();
        let skipped = (!skipped.is_empty()).then_some(Kind::List(skipped));
        let drawing = writer.drawing(
            &graph.terminals,
            material.map_or(graph.state(), Material::state),
            skipped,
        );
        let passes = graph.extra_passes().iter().map(|pass| {
            (
                pass.name().to_owned(),
                Kind::table(writer.drawing(&pass.terminals, pass.state(), None)),
            )
        });
        let passes = passes.collect();
        let outputs =
            graph.outputs().map(|(name, input)| (name.to_owned(), writer.value(input, None)));
        let outputs = outputs.collect();
        let keys = [
            ("target", Terminal::Target),
            ("repeat", Terminal::Repeat),
            ("while", Terminal::While),
        ];
        body.extend(keys.into_iter().filter_map(|(key, terminal)| {
            Some((key.into(), writer.value(graph.terminal(terminal)?, Some(terminal.ty()))))
        }));

        listed.sort_by_key(|entry| entry.0);
        push_section(&mut body, "nodes", listed.into_iter().map(|entry| entry.1).collect());
        body.extend(drawing);
        push_section(&mut body, "paths", paths);
        push_section(&mut body, "passes", passes);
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
    /// The nodes that are written as the `surface` table, or as that of a path or a pass. Such a
    /// table has no room for a name.
    models: FxHashSet<NodeId>,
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
        let surfaces = graph
            .terminal_links()
            .filter(|entry| entry.0 == Terminal::Surface)
            .map(|entry| &entry.1.input);
        let model = |input: &Input| match *input {
            Input::Output(id, 0)
                if graph.node(id)?.name().is_none() && readers[id.index()] == 1 =>
            {
                Some(id)
            }
            _ => None,
        };
        let models = surfaces.filter_map(model).collect();
        let mut references = vec![None; graph.node_capacity()];
        for (id, node) in graph.nodes() {
            references[id.index()] = node.name().map(print::name);
        }
        GraphWriter { file, graph, readers, references, models }
    }

    fn write_nodes(&mut self) -> Vec<(NodeId, (String, Kind))> {
        let mut listed = Vec::new();
        let mut made_up = FxHashSet::default();
        for id in order(self.graph).nodes {
            let Some(node) = self.graph.node(id).filter(|_| !self.models.contains(&id)) else {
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

    fn surface(&mut self, input: &Input) -> Kind {
        match input.node() {
            Some(model) if self.models.contains(&model) => self.table(model, "model"),
            _ => self.value(input, None),
        }
    }

    /// The tables `surface`, `vertex` and `state`, of a material or of an extra pass.
    fn drawing(
        &mut self,
        terminals: &Terminals,
        own: RenderState,
        skipped: Option<Kind>,
    ) -> Entries {
        use Terminal::*;
        let mut body = Entries::from_iter(
            terminals.get(Surface).map(|input| ("surface".into(), self.surface(input))),
        );
        let value = |terminal: Terminal| {
            terminals.get(terminal).map(|input| self.value(input, Some(terminal.ty())))
        };
        let vertex = VERTEX_KEYS.into_iter().zip([VertexOffset, VertexNormal, OffsetBound]);
        push_section(
            &mut body,
            "vertex",
            vertex.filter_map(|(key, terminal)| Some((key.into(), value(terminal)?))).collect(),
        );
        push_section(
            &mut body,
            "state",
            state::write(own, [value(AlphaCutoff), value(DepthOffset), skipped]),
        );
        body
    }

    /// The printer for a node, or `None` if one of its inputs cannot be part of an expression.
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
