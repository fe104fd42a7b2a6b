//! Reads the top level of a native file: a graph, or an instance of another material.

use super::FORMAT;
use super::wiring::Wiring;
use crate::check::Absent;
use crate::graph::terminal::Terminals;
use crate::material::Parent;
use crate::tree::{Entry, Kind, Reader, Tree, find};
use crate::{Code, Diagnostic, Graph, Link, Material, ParameterKind, Terminal, Type, limits};

pub(super) const DEFAULT_MODEL: &str = "open_pbr_surface";

/// The table that declares each kind of parameter. The `fixed` ones are in the first.
pub(super) const SECTIONS: [(ParameterKind, &str); 5] = [
    (ParameterKind::Value, "parameters"),
    (ParameterKind::Switch, "switches"),
    (ParameterKind::Global, "globals"),
    (ParameterKind::Object, "object"),
    (ParameterKind::Feature, "features"),
];

#[rustfmt::skip]
const GRAPH_KEYS: [&str; 24] = [
    "parameters", "switches", "globals", "object", "features", "subgraphs", "custom", "shader", "nodes",
    "surface", "paths", "vertex", "state", "outputs", "animations", "target", "passes", "clips", "functions",
    "format", "name", "parent", "$schema", "layout",
];

pub(super) const VERTEX_KEYS: [&str; 3] = ["offset", "normal", "bound"];

fn holds_only_functions(entries: &[Entry]) -> bool {
    let keys = ["format", "name", "$schema", "layout", "subgraphs", "custom", "functions"];
    find(entries, "subgraphs").is_some() && entries.iter().all(|own| keys.contains(&&*own.key))
}

impl Reader<'_> {
    /// Reads the material. If there are errors, the result is `None` or must not be used. A file of
    /// functions has no material.
    pub(super) fn material(&mut self, root: &Tree) -> Option<Material> {
        let Kind::Table(entries) = &root.kind else { return self.expected(root, "a table") };
        self.check_version(find(entries, "format"))?;
        let name = find(entries, "name").and_then(|name| self.text(name));
        let name = name.map_or_else(|| self.file_stem(), str::to_owned);
        match find(entries, "parent") {
            Some(parent) => self.instance(&name, root, parent),
            None if holds_only_functions(entries) => {
                let [own, custom, taken] =
                    ["subgraphs", "custom", "functions"].map(|key| find(entries, key));
                self.subgraphs(own, custom, taken);
                None
            }
            None => Some(self.graph(&name, root)),
        }
    }

    pub(super) fn check_version(&mut self, format: Option<&Tree>) -> Option<()> {
        let Some(format) = format else {
            let diagnostic =
                Diagnostic::error(Code::Incomplete, "the file does not state its format");
            let help = format!("start it with the key `format`, set to {FORMAT}");
            self.faults.push(diagnostic.with_help(help).at(self.source.place(0..0)));
            return Some(());
        };
        let version = format.kind.as_float().or_else(|| self.expected(format, "the number 1"))?;
        if version == FORMAT as f32 {
            return Some(());
        }
        let message =
            format!("the file has format {version}, and this matgraph reads format {FORMAT}");
        let diagnostic =
            Diagnostic::error(Code::UnknownFormat, message).with_help("use a newer matgraph");
        self.keep_at(Err(diagnostic), self.place(format))
    }

    fn file_stem(&self) -> String {
        let name = self.request.path().file_name().unwrap_or_default().to_string_lossy();
        name.rsplitn(3, '.').last().unwrap_or_default().to_owned()
    }

    fn graph(&mut self, name: &str, root: &Tree) -> Material {
        let [
            parameters,
            switches,
            globals,
            object,
            features,
            subgraphs,
            custom,
            shader,
            nodes,
            surface,
            paths,
            vertex,
            state,
            outputs,
            animations,
            target,
            passes,
            clips,
            functions,
            ..,
        ] = self.fields(root, "a material", GRAPH_KEYS);
        if surface.or(shader).or(target).is_none() && self.table(outputs).is_empty() {
            let diagnostic =
                Diagnostic::error(Code::Incomplete, "the material has nothing to draw");
            let help = "give it a `surface`, an entry in `outputs`, a `shader` or a `parent`";
            self.faults.push(diagnostic.with_help(help).at(self.source.place(0..0)));
        }
        let subgraphs = self.subgraphs(subgraphs, custom, functions);
        let mut graph = Graph::new(name);
        for (table, (kind, _)) in
            [parameters, switches, globals, object, features].into_iter().zip(SECTIONS)
        {
            self.declare(&mut graph, table, kind);
        }
        if let Some(shader) = shader {
            self.shader(&mut graph, shader);
        }

        let [offset, normal, bound] = self.fields(vertex, "`vertex`", VERTEX_KEYS);
        let (state, [cutoff, depth, skip]) = self.state(state);
        graph.set_state(state);
        for pass in skip.and_then(|skip| self.choices(skip)).unwrap_or_default() {
            graph.skip_pass(&pass);
        }

        let mut wiring = Wiring::new(self, graph, &subgraphs);
        wiring.read_nodes(nodes);
        wiring.read_outputs(outputs);
        wiring.graph.terminals = wiring.read_terminals(
            &Terminal::ALL,
            &[surface, offset, cutoff, normal, depth, bound, target],
        );
        // One past the limit is enough for the check to refuse them.
        for entry in wiring.reader.table(passes).iter().take(limits::EXTRA_PASSES + 1) {
            wiring.read_pass(entry);
        }
        for entry in wiring.reader.table(paths) {
            let link = wiring.read_terminal(Terminal::Surface, &entry.value);
            wiring.graph.link_path(&entry.key, link);
        }
        let graph = wiring.graph;
        self.faults.extend(graph.check_with(Absent::AlreadyReported).err().unwrap_or_default());
        self.request.add_to_draft(|draft| draft.graph = Some(graph.clone()));
        let mut material = graph.into();
        self.animate(&mut material, animations);
        self.add_clips(&mut material, clips);
        material
    }

    fn instance(&mut self, name: &str, root: &Tree, parent: &Tree) -> Option<Material> {
        let keys =
            ["switches", "values", "state", "animations", "format", "name", "parent", "$schema"];
        let [switches, values, state, animations, ..] = self.fields(root, "an instance", keys);
        let mut material = Material::child(name, self.parent(parent)?);
        let (state, graphs_own) = self.state(state);
        material.set_state(state);
        for tree in graphs_own.into_iter().flatten() {
            let diagnostic = Diagnostic::error(
                Code::UnknownKey,
                "an instance cannot change `cutoff`, `depth_offset` or `skip`",
            );
            self.faults.push(
                diagnostic
                    .with_help("set them in the parent, where parameters can feed the first two")
                    .at(self.place(tree)),
            );
        }
        for entry in self.table(switches).iter().chain(self.table(values)) {
            let wanted = material.get(&entry.key).map(|value| value.ty());
            let Some(wanted) = self.keep_at(wanted, self.key_place(entry)) else { continue };
            let Some(value) = self.literal(&entry.value, Some(wanted)) else { continue };
            self.keep_at(material.set(&entry.key, value), self.place(&entry.value));
        }
        self.animate(&mut material, animations);
        Some(material)
    }

    /// Loads `path` or `path#name`.
    fn parent(&mut self, tree: &Tree) -> Option<Parent> {
        let reference = self.text(tree)?;
        let whole = self.request.locate(reference);
        let is_file = || self.request.loader().recognizes(&whole) && self.request.exists(&whole);
        let (path, element) = match reference.rsplit_once('#') {
            Some((file, element)) if !is_file() => (self.request.locate(file), Some(element)),
            _ => (whole, None),
        };
        let loaded = self.keep_at(self.request.load_parent(&path, element), self.place(tree))?;
        let is_broken = loaded.diagnostics.has_errors();
        let place = self.place(tree);
        self.report_at(loaded.diagnostics, &place);
        if is_broken {
            return None;
        }
        let material = self.keep_all_at(loaded.material, place)?;
        Some(Parent { path, element: element.map(Into::into), material })
    }
}

impl Wiring<'_, '_> {
    pub(super) fn read_outputs(&mut self, outputs: Option<&Tree>) {
        for entry in self.reader.table(outputs) {
            let link = self.link(&entry.value, None);
            self.graph.link_output(&entry.key, link);
        }
    }

    pub(super) fn read_terminals(
        &mut self,
        terminals: &[Terminal],
        trees: &[Option<&Tree>],
    ) -> Terminals {
        let mut read = Terminals::default();
        for (&terminal, tree) in terminals.iter().zip(trees) {
            if let Some(tree) = tree {
                read.link(terminal, self.read_terminal(terminal, tree));
            }
        }
        read
    }

    fn read_pass(&mut self, entry: &Entry) {
        let [surface, vertex, state] =
            self.reader.fields(&entry.value, "a pass", ["surface", "vertex", "state"]);
        let [offset, normal] =
            self.reader.fields(vertex, "a pass's `vertex`", ["offset", "normal"]);
        let (state, [cutoff, depth, skip]) = self.reader.state(state);
        if let Some(skip) = skip {
            let diagnostic = Diagnostic::error(Code::UnknownKey, "a pass has no `skip` of its own");
            self.reader.faults.push(
                diagnostic.with_help("the material's applies to it").at(self.reader.place(skip)),
            );
        }
        if surface.is_none() {
            let diagnostic = Diagnostic::error(
                Code::Incomplete,
                format!("the pass `{}` has nothing to draw", entry.key),
            );
            return self.reader.faults.push(
                diagnostic.with_help("give it a `surface`").at(self.reader.key_place(entry)),
            );
        }
        let terminals =
            self.read_terminals(&Terminal::DRAWN, &[surface, offset, cutoff, normal, depth]);
        let pass = self.graph.extra_pass_mut(&entry.key);
        (pass.terminals, pass.state) = (terminals, state);
    }

    fn read_terminal(&mut self, terminal: Terminal, tree: &Tree) -> Link {
        match &tree.kind {
            Kind::Table(entries)
                if terminal.ty() == Type::Surface && find(entries, "op").is_none() =>
            {
                let model = self.node(tree, "model", Some(DEFAULT_MODEL));
                Link { input: self.input(model), place: Some(self.reader.place(tree)) }
            }
            _ => self.link(tree, Some(terminal.ty())),
        }
    }
}
