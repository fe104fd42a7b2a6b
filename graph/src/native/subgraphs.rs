//! Reads a file's subgraphs, each after those that it uses.

use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use super::wiring::{Subgraphs, Wiring};
use crate::check::{Absent, cycle_error};
use crate::expression::{TermKind, parser};
use crate::limits::nesting_error;
use crate::tree::{Entry, Kind, Reader, Tree};
use crate::{Code, Diagnostic, Graph, NodeDef, ParameterKind, Severity, Terminal};

struct Pending<'t> {
    entries: FxHashMap<&'t str, &'t Entry>,
    path: Vec<&'t str>,
    done: Subgraphs,
}

impl Reader<'_> {
    pub(super) fn subgraphs(
        &mut self,
        table: Option<&Tree>,
        custom: Option<&Tree>,
        functions: Option<&Tree>,
    ) -> Subgraphs {
        let done = self
            .table(custom)
            .iter()
            .map(|entry| (entry.key.clone(), self.custom(&entry.key, &entry.value)));
        let mut done: Subgraphs = done.collect();
        let (entries, taken) = (self.table(table), self.table(functions));
        for entry in entries.iter().chain(taken).filter(|entry| done.contains_key(&entry.key)) {
            self.report_twice(entry, "a custom node");
        }
        let by_name: FxHashMap<_, _> =
            entries.iter().map(|entry| (entry.key.as_str(), entry)).collect();
        for entry in taken {
            if by_name.contains_key(entry.key.as_str()) {
                self.report_twice(entry, "a subgraph");
            }
            done.insert(entry.key.clone(), self.function(&entry.key, &entry.value));
        }
        let mut pending = Pending { entries: by_name, path: Vec::new(), done };
        for entry in entries.iter() {
            self.visit(entry, &mut pending);
        }
        self.request.add_to_draft(|draft| {
            let sound =
                pending.done.iter().filter_map(|(op, def)| Some((op.to_string(), def.clone()?)));
            draft.kinds = sound.collect();
            draft.kinds.sort_by(|a, b| a.0.cmp(&b.0));
        });
        pending.done
    }

    fn report_twice(&mut self, entry: &Entry, other: &str) {
        let diagnostic =
            Diagnostic::error(Code::DuplicateName, format!("`{}` is also {other}", entry.key));
        self.faults.push(diagnostic.with_help("rename one of them").at(self.key_place(entry)));
    }

    /// Reads a subgraph after those that it uses. It recurses once for each level of nesting, which
    /// is limited.
    fn visit<'t>(&mut self, entry: &'t Entry, pending: &mut Pending<'t>) {
        if let Some(start) = pending.path.iter().position(|name| *name == entry.key) {
            let diagnostic = cycle_error("subgraphs", pending.path[start..].to_vec());
            return self.faults.push(diagnostic.at(self.key_place(entry)));
        }
        if pending.done.contains_key(&entry.key) {
            return;
        }
        pending.done.insert(entry.key.clone(), None);
        let nesting = self.request.limits().nesting;
        if pending.path.len() == nesting {
            return self.faults.push(nesting_error("subgraphs", nesting).at(self.key_place(entry)));
        }
        pending.path.push(&entry.key);
        let mut used = Vec::new();
        collect_ops(&entry.value, &mut used);
        for op in used {
            if let Some(other) = pending.entries.get(op.as_str()).copied() {
                self.visit(other, pending);
            }
        }
        pending.path.pop();
        let def = self.subgraph(entry, &pending.done);
        pending.done.insert(entry.key.clone(), def);
    }

    fn subgraph(&mut self, entry: &Entry, others: &Subgraphs) -> Option<std::sync::Arc<NodeDef>> {
        let earlier = self.faults.len();
        let keys = ["inputs", "switches", "nodes", "outputs", "repeat", "while"];
        let [inputs, switches, nodes, outputs, repeat, condition] =
            self.fields(&entry.value, "a subgraph", keys);
        let mut graph = Graph::new(&entry.key);
        self.declare(&mut graph, inputs, ParameterKind::Value);
        self.declare(&mut graph, switches, ParameterKind::Switch);
        let mut wiring = Wiring::new(self, graph, others);
        wiring.read_nodes(nodes);
        wiring.read_outputs(outputs);
        wiring.graph.terminals =
            wiring.read_terminals(&[Terminal::Repeat, Terminal::While], &[repeat, condition]);
        let graph = wiring.graph;
        self.request.add_to_draft(|draft| draft.subgraphs.push(graph.clone()));

        self.faults.extend(graph.check_with(Absent::AlreadyReported).err().unwrap_or_default());
        let has_errors = self.faults[earlier..].iter().any(|f| f.severity() == Severity::Error);
        // A subgraph without errors of its own can still use one that has some.
        if has_errors || graph.check().is_err() {
            return None;
        }
        self.keep_all_at(NodeDef::from_subgraph(graph), self.key_place(entry))
    }
}

/// The kinds of node that tables and expressions name.
fn collect_ops(tree: &Tree, ops: &mut Vec<SmolStr>) {
    match &tree.kind {
        Kind::Table(entries) => {
            for entry in entries {
                match &entry.value.kind {
                    Kind::Text(op) if entry.key == "op" => ops.push(op.into()),
                    _ => collect_ops(&entry.value, ops),
                }
            }
        }
        Kind::Text(text) => {
            for term in parser::parse(text).map(|parsed| parsed.terms).unwrap_or_default() {
                if let TermKind::Call(name, arguments) = term.kind
                    && arguments.iter().all(|argument| argument.port.is_some())
                {
                    ops.push(name);
                }
            }
        }
        _ => {}
    }
}
