//! Reads what a hand-written file declares: its `#parameter`, `#switch` and `#hook` lines, which
//! hold TOML, and the signature of its function.

use std::sync::Arc;

use super::wiring::Wiring;
use crate::nodes::Custom;
use crate::script::tokens;
use crate::tree::{Reader, Tree};
use crate::{
    Code, Diagnostic, Diagnostics, Graph, Link, Loader, Node, NodeDef, Parameter, ParameterKind,
    Script, Source, Type, Value,
};

/// Each directive, and the kind of parameter that it declares.
const DIRECTIVES: [(&str, ParameterKind); 3] = [
    ("#parameter", ParameterKind::Value),
    ("#switch", ParameterKind::Switch),
    ("#hook", ParameterKind::Value),
];

/// The WGSL types that a function may take and give, without their spaces.
const TYPES: [(&str, Type); 11] = [
    ("f32", Type::Float),
    ("vec2f", Type::Vector2),
    ("vec3f", Type::Vector3),
    ("vec4f", Type::Vector4),
    ("vec2<f32>", Type::Vector2),
    ("vec3<f32>", Type::Vector3),
    ("vec4<f32>", Type::Vector4),
    ("i32", Type::Integer),
    ("bool", Type::Boolean),
    ("MgTexture", Type::Texture),
    ("MgSurface", Type::Surface),
];

struct Declared {
    parameter: Parameter,
    /// Whether materials show it as their own. A hook only gives a port its default.
    is_exposed: bool,
}

impl Loader {
    /// The kind of node that calls the function `name` of a WGSL file.
    ///
    /// Its ports are the function's arguments, and the switches that the file declares.
    pub fn custom_node(&self, script: &Script, name: &str) -> Result<Arc<NodeDef>, Diagnostics> {
        let request = crate::Request::new(self, script.source().path(), &[], None, None);
        let mut reader = Reader::new(&request, script.source().clone());
        let declared = reader.declarations();
        let signature = signature(script.source(), name);
        let Some((arguments, output)) = reader.faults.keep(signature) else {
            return Err(reader.faults);
        };

        let (mut ports, mut exposed) = (Vec::new(), Vec::new());
        for (argument, ty) in &arguments {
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
            switch.kind == ParameterKind::Switch && arguments.iter().all(|a| a.0 != switch.name)
        };
        let switches: Vec<Parameter> =
            declared.iter().map(|own| &own.parameter).filter(is_further).cloned().collect();
        exposed.extend(switches.clone());
        ports.extend(switches);
        if reader.faults.has_errors() {
            return Err(reader.faults);
        }
        let custom = Custom { script: script.clone(), arguments: arguments.len(), exposed };
        Ok(NodeDef::from_custom(name, custom, &ports, output))
    }
}

impl Reader<'_> {
    /// The declarations of the file that this reads, which is WGSL.
    fn declarations(&mut self) -> Vec<Declared> {
        let mut declared = Vec::new();
        for (directive, kind) in DIRECTIVES {
            // Blanks take the place of all else, so that messages point into the file.
            let mut toml = String::new();
            for (range, line) in self.source.lines() {
                let own = line
                    .trim_start()
                    .strip_prefix(directive)
                    .map(|own| own.split_once(" //").map_or(own, |parts| parts.0));
                if let Some(own) = own {
                    let start = range.start + line.find(directive).unwrap_or(0) + directive.len();
                    toml.extend(
                        std::iter::repeat_n(' ', start - toml.len())
                            .chain(own.chars())
                            .chain(['\n']),
                    );
                }
            }
            let table = super::toml::parse_part(&toml, &self.source, self.request.limits().nesting);
            let mut graph = Graph::new("");
            if let Some(table) = self.faults.keep(table) {
                self.declare(&mut graph, Some(&table), kind);
            }
            declared.extend(graph.parameters().iter().map(|parameter| Declared {
                parameter: parameter.clone(),
                is_exposed: directive != "#hook",
            }));
        }
        declared
    }

    /// The script that a path names.
    pub(super) fn script(&mut self, tree: &Tree) -> Option<Script> {
        let path = self.request.locate(self.text(tree)?);
        let place = self.place(tree);
        self.keep_at(self.request.limits().check_wgsl(), place.clone())?;
        self.keep_all_at(Script::load(path, self.request.resolver()), place)
    }

    /// An entry of `custom`: `path`, or `path#function` where the key is not the function's name.
    pub(super) fn custom(&mut self, key: &str, tree: &Tree) -> Option<Arc<NodeDef>> {
        let (path, function) =
            self.text(tree).map(|text| text.rsplit_once('#').unwrap_or((text, key)))?;
        let script =
            self.script(&Tree { kind: crate::tree::Kind::text(path), range: tree.range.clone() })?;
        self.keep_all_at(self.request.loader().custom_node(&script, function), self.place(tree))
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

/// The names and the types of a function's arguments, and the type of its result.
fn signature(source: &Source, name: &str) -> Result<(Vec<(String, Type)>, Type), Diagnostic> {
    let all = source
        .lines()
        .flat_map(|(range, line)| tokens(line).map(move |(at, token)| (range.start + at, token)));
    let all: Vec<(usize, &str)> = all.collect();
    let functions = || all.windows(2).enumerate().filter(|(_, pair)| pair[0].1 == "fn");
    let Some((start, &[_, (at, _)])) = functions().find(|(_, pair)| pair[1].1 == name) else {
        let fault =
            Diagnostic::error(Code::UnknownName, format!("this file has no function `{name}`"));
        return Err(fault
            .suggest(name, functions().map(|(_, pair)| pair[1].1))
            .at(source.place(0..0)));
    };
    let head: String =
        all[start + 2..].iter().map(|token| token.1).take_while(|&token| token != "{").collect();
    let fault = |cause: String| {
        Diagnostic::error(Code::TypeMismatch, format!("`{name}` {cause}"))
            .with_help("a node takes f32, vec2f, vec3f, vec4f, i32, bool or MgTexture, and gives one of those or MgSurface")
            .at(source.place(at..at + name.len()))
    };
    let ty = |word: &str, banned: Type| {
        let found = TYPES.iter().find(|entry| entry.0 == word && entry.1 != banned);
        found.map(|entry| entry.1).ok_or_else(|| fault(format!("has the type `{word}`")))
    };
    let (arguments, result) = head
        .trim_start_matches('(')
        .split_once(")->")
        .ok_or_else(|| fault("gives nothing".into()))?;
    let argument = |text: &str| {
        let (name, word) = text.split_once(':').unwrap_or((text, ""));
        Ok((name.to_owned(), ty(word, Type::Surface)?))
    };
    Ok((
        arguments.split_terminator(',').map(argument).collect::<Result<_, Diagnostic>>()?,
        ty(result, Type::Texture)?,
    ))
}
