//! Turns expressions into nodes. They are shorthand, and have no arithmetic of their own.

use std::ops::Range;

use smol_str::SmolStr;

use super::shorthand::{self, CONSTRUCTORS, Expansion, FUNCTIONS};
use super::wiring::{Wired, Wiring};
use crate::expression::{Argument, Operator, TermKind, parser};
use crate::tree::Tree;
use crate::{
    Code, Diagnostic, Geometry, Input, Link, Node, Place, Source, Type, Value, channel_index,
};

/// The name of the node that an expression calls last, with named ports.
pub(super) fn root_call(text: &str) -> Option<SmolStr> {
    if !text.trim_end().ends_with(')') {
        return None;
    }
    match parser::parse(text).ok()?.terms.pop()?.kind {
        TermKind::Call(name, arguments) if arguments.iter().all(|a| a.port.is_some()) => Some(name),
        _ => None,
    }
}

/// Finds the bytes of an expression in its file.
struct Locator {
    source: Source,
    whole: Range<usize>,
    /// The offset of the expression in the file, or `None` if escapes make the string differ from
    /// the file's text.
    start: Option<usize>,
}

impl Locator {
    fn place(&self, range: &Range<usize>) -> Place {
        let exact = self.start.map(|start| start + range.start..start + range.end);
        self.source.place(exact.unwrap_or(self.whole.clone()))
    }
}

/// The results of the terms so far. Each is used once.
struct Operands {
    locator: Locator,
    results: Vec<(Wired, Range<usize>)>,
}

impl Wiring<'_, '_> {
    pub(super) fn expression(&mut self, text: &str, tree: &Tree) -> Wired {
        // A name needs no backticks where it stands alone, unless it reads as something else.
        let parsed = parser::parse_within(text, self.reader.request.limits().nesting);
        if let (Err(_), Some(input)) = (&parsed, self.graph.lookup(text)) {
            return Wired::Input(input);
        }
        let source = self.reader.source.clone();
        let offset = source.text().get(tree.range.clone()).and_then(|written| written.find(text));
        let start = offset.map(|offset| tree.range.start + offset);
        let locator = Locator { source, whole: tree.range.clone(), start };
        let terms = match parsed {
            Ok(expression) => expression.terms,
            Err(error) => {
                let mut diagnostic = Diagnostic::error(error.code, error.message);
                if error.code == Code::Limit {
                    diagnostic = diagnostic.with_help("give its inner parts names under `nodes`");
                }
                self.reader.faults.push(diagnostic.at(locator.place(&error.range)));
                return Wired::Failed;
            }
        };
        let mut operands = Operands { locator, results: Vec::with_capacity(terms.len()) };
        for term in terms {
            let place = operands.locator.place(&term.range);
            let wired = match self.term(term.kind, &mut operands, &place) {
                Ok(Wired::Fresh(node)) => Wired::Fresh(node.at(place)),
                result => self.reader.keep_at(result, place).unwrap_or(Wired::Failed),
            };
            operands.results.push((wired, term.range));
        }
        operands.results.pop().map_or(Wired::Failed, |result| result.0)
    }

    fn term(
        &mut self,
        kind: TermKind,
        operands: &mut Operands,
        place: &Place,
    ) -> Result<Wired, Diagnostic> {
        let node = match kind {
            TermKind::Literal(value) => return Ok(Wired::Input(value.into())),
            TermKind::Name(name) => return self.name(&name),
            TermKind::Member(term, member) => return self.member(term, &member, operands),
            TermKind::Call(name, arguments) if arguments.iter().all(|a| a.port.is_some()) => {
                return self.call_node(&name, &arguments, operands, place);
            }
            TermKind::Call(name, arguments) => {
                return self.call_function(&name, &arguments, operands);
            }
            TermKind::Negate(term) => self.expand(shorthand::NEGATE, &[term], operands),
            TermKind::Not(term) => self.expand(shorthand::NOT, &[term], operands),
            TermKind::Binary(operator, left, right) => {
                let node = self.expand(shorthand::operator(operator), &[left, right], operands);
                match operator {
                    Operator::NotEqual => Node::standard("not")
                        .wired("in", self.graph.add_unnamed(node.at(place.clone()))),
                    _ => node,
                }
            }
        };
        Ok(Wired::Fresh(node))
    }

    fn take(&mut self, term: usize, operands: &mut Operands) -> Link {
        let (wired, range) = &mut operands.results[term];
        let input = self.input(std::mem::replace(wired, Wired::Failed));
        Link { input, place: Some(operands.locator.place(range)) }
    }

    fn expand(&mut self, expansion: Expansion, terms: &[usize], operands: &mut Operands) -> Node {
        let mut node = Node::standard(expansion.op);
        if let Some(ty) = expansion.declared {
            node = node.typed(ty);
        }
        if let Some((port, number)) = expansion.preset {
            node = node.wired(port, number);
        }
        for (port, &term) in expansion.ports.iter().zip(terms) {
            let port = node.def().port_index(port).expect("the shorthand names a port");
            node.link(port, self.take(term, operands));
        }
        node
    }

    fn name(&self, name: &str) -> Result<Wired, Diagnostic> {
        let built_in =
            || Geometry::from_name(name).map(|input| Wired::Fresh(Node::geometry(input)));
        self.graph.lookup(name).map(Wired::Input).or_else(built_in).ok_or_else(|| {
            let built_ins = Geometry::ALL.iter().map(|input| input.name() as &str);
            Diagnostic::error(
                Code::UnknownName,
                format!("there is no parameter, switch or node `{name}`"),
            )
            .with_help("declare it under `parameters`, `switches` or `nodes`")
            .suggest(name, self.graph.names().chain(built_ins))
        })
    }

    fn member(
        &mut self,
        term: usize,
        member: &str,
        operands: &mut Operands,
    ) -> Result<Wired, Diagnostic> {
        let def = match &operands.results[term].0 {
            Wired::Failed => return Ok(Wired::Failed),
            Wired::Fresh(node) => Some(node.def().clone()),
            Wired::Input(Input::Output(node, 0)) => self.named_defs.get(node).cloned(),
            Wired::Input(_) => None,
        };
        let link = self.take(term, operands);
        let swizzled = swizzle(member);
        if let (Some(def), Some(node)) = (def, link.input.node()) {
            let is_output = def.output_index(member).is_some();
            if is_output || swizzled.is_none() && def.outputs().len() > 1 {
                return Ok(Wired::Input(Input::Output(node, def.find_output(member)?)));
            }
        }
        let mut node = swizzled.ok_or_else(|| {
            Diagnostic::error(
                Code::UnknownPort,
                format!("`{member}` is neither an output nor a swizzle"),
            )
            .with_help("a swizzle has up to four of the letters `xyzw` or `rgba`")
        })?;
        node.link(0, link);
        Ok(Wired::Fresh(node))
    }

    fn call_node(
        &mut self,
        name: &str,
        arguments: &[Argument],
        operands: &mut Operands,
        place: &Place,
    ) -> Result<Wired, Diagnostic> {
        let Some(def) = self.def(name, place.clone()) else { return Ok(Wired::Failed) };
        let mut node = Node::new(def).at(place.clone());
        for argument in arguments {
            let Some((port, range)) = &argument.port else { continue };
            let mut link = self.take(argument.term, operands);
            let has_port = node.def().port_index(port).is_some();
            if let ("type", Input::Value(Value::String(name))) = (port.as_str(), &link.input)
                && (!has_port || Type::from_name(name).is_some())
            {
                let diagnostic =
                    || Diagnostic::error(Code::InvalidValue, format!("there is no type `{name}`"));
                let names = Type::NAMES.map(|entry| entry.1);
                node = node
                    .typed(Type::from_name(name).ok_or_else(|| diagnostic().suggest(name, names))?);
                continue;
            }
            let found = match node.input(port) {
                Some(_) => {
                    Err(Diagnostic::error(Code::DuplicateName, format!("`{port}` is given twice")))
                }
                None => node.def().find_port(port),
            };
            if let Some(port) = self.reader.keep_at(found, operands.locator.place(range)) {
                let takes_texture = node
                    .def()
                    .signatures()
                    .iter()
                    .all(|signature| signature.input(port) == Some(Type::Texture));
                if let (Input::Value(Value::String(path)), true) = (&link.input, takes_texture) {
                    link.input =
                        Value::from(self.reader.texture(path, operands.locator.place(range)))
                            .into();
                }
                node.link(port, link);
            }
        }
        self.warn_if_grey(&node);
        self.expose(&mut node);
        Ok(Wired::Fresh(node))
    }

    fn call_function(
        &mut self,
        name: &str,
        arguments: &[Argument],
        operands: &mut Operands,
    ) -> Result<Wired, Diagnostic> {
        if arguments.iter().any(|argument| argument.port.is_some()) {
            let message = format!("this call of `{name}` names only some of its arguments");
            return Err(
                Diagnostic::error(Code::Syntax, message).with_help("name all of them, or none")
            );
        }
        let terms: Vec<usize> = arguments.iter().map(|argument| argument.term).collect();
        let wrong_count = |wanted: String| {
            let message = format!("`{name}` takes {wanted}, but gets {}", terms.len());
            Diagnostic::error(Code::Syntax, message)
        };
        if let Some(&(_, ty)) = CONSTRUCTORS.iter().find(|entry| entry.0 == name) {
            if let Some(literal) = constant_vector(ty, &terms, operands) {
                return Ok(Wired::Input(literal.into()));
            }
            let width = ty.shape().map_or(1, |shape| shape.width);
            let expansion = shorthand::constructor(ty, terms.len())
                .ok_or_else(|| wrong_count(format!("at most {width} arguments")))?;
            return Ok(Wired::Fresh(self.expand(expansion, &terms, operands)));
        }
        let Some(&(_, expansion)) = FUNCTIONS.iter().find(|entry| entry.0 == name) else {
            return Err(self.unknown_function(name));
        };
        if expansion.ports.len() != terms.len() {
            let count = expansion.ports.len();
            let ports = expansion.ports.join(", ");
            return Err(wrong_count(format!("{count} argument(s) ({ports})")));
        }
        Ok(Wired::Fresh(self.expand(expansion, &terms, operands)))
    }

    fn unknown_function(&self, name: &str) -> Diagnostic {
        if let Some(def) = self.find_def(name) {
            let ports: Vec<String> =
                def.ports().iter().take(4).map(|p| format!("{} = …", p.name())).collect();
            let message =
                format!("`{name}` is a node, so its arguments need the names of its ports");
            let help = format!("write `{name}({})`", ports.join(", "));
            return Diagnostic::error(Code::Syntax, message).with_help(help);
        }
        let known = FUNCTIONS.iter().map(|entry| entry.0).chain(CONSTRUCTORS.map(|entry| entry.0));
        Diagnostic::error(Code::UnknownNode, format!("there is no function `{name}`"))
            .with_help("functions have WGSL's names, and nodes take named arguments")
            .suggest(name, known.chain(crate::NodeDef::builtin_names()))
    }
}

fn swizzle(letters: &str) -> Option<Node> {
    let ty = shorthand::swizzle_type(letters)?;
    Some(match ty {
        Type::Float => {
            Node::standard("extract").wired("index", channel_index(letters.chars().next()?)? as i32)
        }
        _ => Node::standard("swizzle").typed(ty).wired("channels", letters),
    })
}

/// A constructor of plain numbers is one literal.
fn constant_vector(ty: Type, terms: &[usize], operands: &Operands) -> Option<Value> {
    let number = |&term: &usize| match &operands.results[term].0 {
        Wired::Input(Input::Value(value @ (Value::Integer(_) | Value::Float(_)))) => {
            Some(value.row(0)[0])
        }
        _ => None,
    };
    match terms.iter().map(number).collect::<Option<Vec<f32>>>()?[..] {
        [x] => Value::Float(x).convert(ty),
        ref floats => Value::from_floats(ty, floats),
    }
}
