//! Reads what a hand-written file declares: its `#parameter`, `#switch` and `#hook` lines, which
//! hold TOML.

use std::sync::Arc;

use super::wiring::Wiring;
use crate::script::signature::{Argument, FunctionSignature};
use crate::script::{code, lines};
use crate::tree::{Entry, Kind, Reader, Tree};
use crate::{
    Code, Diagnostic, Diagnostics, Graph, Link, Loader, Node, NodeDef, Parameter, ParameterKind,
    Place, Script, Value,
};

/// Each directive, and the kind of parameter that it declares.
const DIRECTIVES: [(&str, ParameterKind); 3] = [
    ("parameter", ParameterKind::Value),
    ("switch", ParameterKind::Switch),
    ("hook", ParameterKind::Value),
];

struct Declared {
    parameter: Parameter,
    /// Whether materials show the port as their own parameter or switch. A hook only gives a port
    /// its default.
    is_exposed: bool,
}

impl Loader {
    /// The kind of node that calls the function `name` of a WGSL file.
    ///
    /// Its ports are the function's arguments, and the switches that the file declares. If the function
    /// gives a struct, each member is an output.
    pub fn custom_node(&self, script: &Script, name: &str) -> Result<Arc<NodeDef>, Diagnostics> {
        let request = crate::Request::new(self, script.source().path(), &[], None, None);
        let mut reader = Reader::new(&request, script.source().clone());
        let declared = reader.declarations();
        let signature = FunctionSignature::read(script, name);
        let Some(FunctionSignature { arguments, results }) = reader.faults.keep(signature) else {
            return Err(reader.faults);
        };

        let (mut ports, mut exposed) = (Vec::new(), Vec::new());
        for Argument { name: argument, ty } in &arguments {
            let own = declared.iter().find(|own| own.parameter.name == argument.as_str());
            let mut port = own.map_or_else(
                || Parameter::new(argument, Value::neutral(*ty)),
                |own| own.parameter.clone(),
            );
            let is_alike = port.ty().is_vector() && ty.is_vector() && port.ty().converts_to(*ty);
            match port.default.convert(*ty) {
                _ if is_alike => {}
                Some(default) => port.default = default,
                None => {
                    let message = format!(
                        "`{argument}` is declared as {}, but `{name}` takes {ty}",
                        port.ty()
                    );
                    reader.faults.push(
                        Diagnostic::error(Code::TypeMismatch, message)
                            .with_help("make them agree")
                            .at(port.place.clone()),
                    );
                }
            }
            exposed.extend(own.filter(|own| own.is_exposed).map(|_| port.clone()));
            ports.push(port);
        }
        let is_further = |switch: &&Parameter| {
            switch.kind == ParameterKind::Switch
                && arguments.iter().all(|own| own.name != switch.name)
        };
        let switches: Vec<Parameter> =
            declared.iter().map(|own| &own.parameter).filter(is_further).cloned().collect();
        exposed.extend(switches.clone());
        ports.extend(switches);
        if reader.faults.has_errors() {
            return Err(reader.faults);
        }
        Ok(NodeDef::from_custom(name, script.clone(), &ports, arguments.len(), exposed, &results))
    }
}

impl Reader<'_> {
    /// The declarations of the file that this reads, which is WGSL.
    fn declarations(&mut self) -> Vec<Declared> {
        let mut declared = Vec::new();
        for (word, kind) in DIRECTIVES {
            // Everything else is replaced by blanks, so that the places in messages still match the
            // file.
            let mut toml = String::new();
            for line in lines(&self.source) {
                if let Some(directive) = line.directive().filter(|found| found.word == word) {
                    let blanks = directive.place.range().start - toml.len();
                    toml.extend(std::iter::repeat_n(' ', blanks));
                    toml.extend([&directive.text, "\n"]);
                }
            }
            let table = super::toml::parse_part(&toml, &self.source, self.request.limits().nesting);
            let mut graph = Graph::new("");
            if let Some(table) = self.faults.keep(table) {
                self.declare(&mut graph, Some(&table), kind);
            }
            declared.extend(graph.parameters().iter().map(|parameter| Declared {
                parameter: parameter.clone(),
                is_exposed: word != "hook",
            }));
        }
        declared
    }

    /// The script that a path names.
    fn script_at(&mut self, reference: &str, place: Place) -> Option<Script> {
        let path = self.request.locate(reference);
        self.keep_at(self.request.limits().check_wgsl(), place.clone())?;
        self.keep_all_at(Script::load(path, self.request.resolver()), place)
    }

    /// The script whose text is in the table `files`, by the name of each file. The first includes the others.
    fn inline_script(&mut self, owner: &Tree, files: Option<&Tree>) -> Option<Script> {
        self.keep_at(self.request.limits().check_wgsl(), self.place(owner))?;
        let source =
            |entry: &Entry| Some(code(entry.key.as_str().as_ref(), self.text(&entry.value)?));
        let entries = match files.map(|files| &files.kind) {
            Some(Kind::Table(entries)) => entries.as_slice(),
            _ => &[],
        };
        Script::from_sources(entries.iter().map(source).collect::<Option<_>>()?)
            .or_else(|| self.expected(owner, "a path, or `files` with the text of each WGSL file"))
    }

    /// An entry of `custom`: `path`, or `path#function` where the key is not the function's name, or
    /// a table that holds the code.
    pub(super) fn custom(&mut self, key: &str, tree: &Tree) -> Option<Arc<NodeDef>> {
        let (script, function) = if let Kind::Table(_) = tree.kind {
            let [function, files] = self.fields(tree, "a custom node", ["function", "files"]);
            let function = function.map_or(Some(key), |function| self.text(function))?;
            (self.inline_script(tree, files)?, function)
        } else {
            let text = self.text(tree)?;
            let (path, function) = text.rsplit_once('#').unwrap_or((text, key));
            (self.script_at(path, self.place(tree))?, function)
        };
        self.keep_all_at(self.request.loader().custom_node(&script, function), self.place(tree))
    }

    /// The value of `shader`: a path, or a table that holds the code.
    fn script(&mut self, tree: &Tree) -> Option<Script> {
        if let Kind::Table(_) = tree.kind {
            let [files] = self.fields(tree, "a shader", ["files"]);
            return self.inline_script(tree, files);
        }
        let path = self.text(tree)?;
        self.script_at(path, self.place(tree))
    }

    /// Makes a graph a whole hand-written shader, and adds the parameters that its file declares.
    pub(super) fn shader(&mut self, graph: &mut Graph, tree: &Tree) {
        let Some(script) = self.script(tree) else { return };
        let request =
            crate::Request::new(self.request.loader(), script.source().path(), &[], None, None);
        let mut reader = Reader::new(&request, script.source().clone());
        for Declared { parameter, .. } in reader.declarations() {
            if graph.lookup(&parameter.name).is_none() {
                self.faults.keep(graph.add_parameter(parameter));
            }
        }
        self.faults.extend(reader.faults);
        graph.set_shader(script.clone());
    }
}

impl Wiring<'_, '_> {
    /// Feeds a custom node's unconnected parameters and switches from the graph's own of the same
    /// names, which are added if need be.
    pub(super) fn expose(&mut self, node: &mut Node) {
        let def = node.def().clone();
        for parameter in def.custom().map_or(&[][..], |custom| &custom.exposed) {
            let Some(port) =
                def.port_index(&parameter.name).filter(|_| node.input(&parameter.name).is_none())
            else {
                continue;
            };
            let input = match self.graph.lookup(&parameter.name) {
                Some(input) => Ok(input),
                None => self.graph.add_parameter(parameter.clone()).map(Into::into),
            };
            if let Some(input) = self.reader.faults.keep(input) {
                node.link(port, Link { input, place: node.place().cloned() });
            }
        }
    }
}
