//! Parses entries of the node library. `docs/contributing.md` describes their syntax.
//!
//! The library is part of the program, so a fault in it is our bug and panics. A test parses and
//! compiles every entry.

use std::sync::Arc;

use smol_str::SmolStr;

use super::table::{self, Entry};
use super::{Formula, NodeDef, Port, PortDefault, Signature, Statement};
use crate::expression::lexer::Token;
use crate::expression::parser::Parser;
use crate::expression::{Expression, SyntaxError, Term, TermKind};
use crate::limits::Extent;
use crate::{Geometry, Semantic, Type, Value};

type Parsed<T> = Result<T, SyntaxError>;

/// A type, or the position of a type variable.
#[derive(Clone, Copy)]
enum Pattern {
    Exactly(Type),
    Variable(usize),
}

/// One `node` entry, before its type variables are expanded.
#[derive(Default)]
struct Overload {
    variables: Vec<(SmolStr, Vec<Type>)>,
    inputs: Vec<(Port, Pattern, Option<Expression>)>,
    outputs: Vec<(SmolStr, Pattern)>,
    statements: Vec<Statement>,
}

pub(super) fn node(name: &str, entries: &[Entry]) -> NodeDef {
    let overloads: Vec<Overload> =
        entries.iter().map(|entry| parse(name, entry, overload)).collect();
    let mut ports: Vec<Port> = Vec::new();
    for (port, ..) in overloads.iter().flat_map(|overload| &overload.inputs) {
        if ports.iter().all(|known| known.name != port.name) {
            ports.push(port.clone());
        }
    }
    let outputs: Vec<SmolStr> = overloads[0].outputs.iter().map(|o| o.0.clone()).collect();
    let mut signatures = Vec::new();
    for (entry, mut overload) in entries.iter().zip(overloads) {
        let formula = Arc::new(Formula {
            id: entry.id,
            inputs: ports.iter().map(|port| port.name.clone()).collect(),
            statements: std::mem::take(&mut overload.statements),
            outputs: outputs.clone(),
        });
        let bindings = overload.bindings();
        signatures.extend(bindings.iter().map(|types| overload.bind(types, &ports, &formula)));
    }
    let comment = entries[0].comment.lines().map(|line| line.trim_start_matches('/').trim());
    let description = comment.collect::<Vec<_>>().join(" ");
    let group = entries[0].group;
    NodeDef {
        name: name.into(),
        group,
        description,
        ports,
        outputs,
        signatures,
        subgraph: None,
        custom: None,
        extent: Extent { nodes: 1, ..Extent::default() },
        positions: None,
    }
}

pub(super) fn function(name: &str, entry: &Entry) -> Formula {
    parse(name, entry, |parser| {
        let mut inputs = Vec::new();
        list(parser, "(", ")", |parser| parser.name().map(|name| inputs.push(name)))?;
        Ok(Formula { id: entry.id, inputs, statements: body(parser)?, outputs: vec!["out".into()] })
    })
}

fn parse<T>(name: &str, entry: &Entry, read: impl FnOnce(&mut Parser) -> Parsed<T>) -> T {
    let parsed = Parser::new(entry.text).and_then(|mut parser| read(&mut parser));
    parsed.unwrap_or_else(|error| panic!("library entry `{name}`: {}", error.message))
}

fn list(
    parser: &mut Parser,
    open: &str,
    close: &str,
    mut item: impl FnMut(&mut Parser) -> Parsed<()>,
) -> Parsed<()> {
    parser.expect(open)?;
    while !parser.eat(close)? {
        item(parser)?;
        parser.eat(",")?;
    }
    Ok(())
}

fn overload(parser: &mut Parser) -> Parsed<Overload> {
    let mut overload = Overload::default();
    if parser.token == Token::Symbol("<") {
        list(parser, "<", ">", |parser| {
            let name = parser.name()?;
            let mut types = Vec::new();
            while parser.eat(":")? || parser.eat("|")? {
                types.extend(type_set(parser)?);
            }
            overload.variables.push((name, types));
            Ok(())
        })?;
    }
    overload.read_ports(parser)?;
    parser.expect("->")?;
    if parser.token == Token::Symbol("(") {
        list(parser, "(", ")", |parser| {
            let name = parser.name()?;
            parser.expect(":")?;
            overload.read_output(parser, name)
        })?;
    } else {
        overload.read_output(parser, "out".into())?;
    }
    overload.statements = body(parser)?;
    Ok(overload)
}

fn type_set(parser: &mut Parser) -> Parsed<Vec<Type>> {
    use Type::*;
    Ok(match parser.name()?.as_str() {
        "Number" => vec![Float, Color3, Color4, Vector2, Vector3, Vector4],
        "Color" => vec![Color3, Color4],
        "Vector" => vec![Vector2, Vector3, Vector4],
        "Matrix" => vec![Matrix33, Matrix44],
        name => vec![Type::from_name(name).ok_or_else(|| parser.expected("a type"))?],
    })
}

fn body(parser: &mut Parser) -> Parsed<Vec<Statement>> {
    if parser.eat("=")? {
        let result = parser.expression()?;
        parser.expect(";")?;
        return Ok(vec![Statement::Let("out".into(), result)]);
    }
    block(parser)
}

fn block(parser: &mut Parser) -> Parsed<Vec<Statement>> {
    let mut statements = Vec::new();
    list(parser, "{", "}", |parser| {
        let name = parser.name()?;
        if name == "for" {
            return counted_loop(parser).map(|statement| statements.push(statement));
        }
        parser.expect("=")?;
        statements.push(Statement::Let(name, parser.expression()?));
        parser.expect(";")
    })?;
    Ok(statements)
}

/// What follows `for`: either `i < 27 { … }`, or `i < count, 16 { … }` with the most rounds.
fn counted_loop(parser: &mut Parser) -> Parsed<Statement> {
    let counter = parser.name()?;
    parser.expect("<")?;
    let count = parser.expression()?;
    let most = if parser.eat(",")? { parser.expression()? } else { count.clone() };
    let most_rounds = match &most.terms[..] {
        [Term { kind: TermKind::Literal(Value::Integer(most)), .. }] => u16::try_from(*most).ok(),
        _ => None,
    };
    let most_rounds = most_rounds.ok_or_else(|| parser.expected("the most rounds"))?;
    Ok(Statement::For { counter, count, most_rounds, body: block(parser)? })
}

impl Overload {
    fn read_ports(&mut self, parser: &mut Parser) -> Parsed<()> {
        list(parser, "(", ")", |parser| {
            if parser.eat("..")? {
                let shared = table::port_list(&parser.name()?);
                let shared = shared.ok_or_else(|| parser.expected("a list of ports"))?;
                return self.read_ports(&mut Parser::new(shared.text)?);
            }
            let mut port = Port { name: parser.name()?, ..Port::default() };
            parser.expect(":")?;
            let pattern = self.read_port_type(parser, &mut port)?;
            let default = if parser.eat("=")? { Some(parser.expression()?) } else { None };
            self.inputs.push((port, pattern, default));
            Ok(())
        })
    }

    fn read_output(&mut self, parser: &mut Parser, name: SmolStr) -> Parsed<()> {
        let pattern = self.read_port_type(parser, &mut Port::default())?;
        self.outputs.push((name, pattern));
        Ok(())
    }

    /// Reads qualifiers into `port`, up to a type or a list of choices.
    fn read_port_type(&self, parser: &mut Parser, port: &mut Port) -> Parsed<Pattern> {
        loop {
            while let Token::Text(choice) = parser.token {
                port.choices.push(choice.into());
                parser.advance()?;
                if !parser.eat("|")? {
                    return Ok(Pattern::Exactly(Type::String));
                }
            }
            let word = parser.name()?;
            match word.as_str() {
                "structural" => port.is_structural = true,
                "channels" => (port.is_structural, port.picks_channels) = (true, true),
                "exact" => port.is_exact = true,
                "unit" => port.range = Some([0.0, 1.0]),
                "angle" => port.semantic = Some(Semantic::Angle),
                "distance" => port.semantic = Some(Semantic::Distance),
                "direction" => port.semantic = Some(Semantic::Direction),
                "gradient" => port.semantic = Some(Semantic::Gradient),
                "curve" => port.semantic = Some(Semantic::Curve),
                _ => {
                    let variable = self.variables.iter().position(|variable| variable.0 == word);
                    let exact = || Type::from_name(&word).map(Pattern::Exactly);
                    let pattern = variable.map(Pattern::Variable).or_else(exact);
                    return pattern.ok_or_else(|| parser.expected("a type"));
                }
            }
        }
    }

    /// Every way to give each variable one of its types.
    fn bindings(&self) -> Vec<Vec<Type>> {
        self.variables.iter().fold(vec![Vec::new()], |bindings, (_, types)| {
            let extend =
                |known: Vec<Type>| types.iter().map(move |&ty| [&known, &[ty][..]].concat());
            bindings.into_iter().flat_map(extend).collect()
        })
    }

    fn bind(&self, types: &[Type], ports: &[Port], formula: &Arc<Formula>) -> Signature {
        let resolve = |pattern: Pattern| match pattern {
            Pattern::Exactly(ty) => ty,
            Pattern::Variable(variable) => types[variable],
        };
        let input = |port: &Port| {
            let (_, pattern, written) = self.inputs.iter().find(|i| i.0.name == port.name)?;
            let ty = resolve(*pattern);
            Some((ty, default(written.as_ref(), ty, port)))
        };
        Signature {
            inputs: ports.iter().map(input).collect(),
            outputs: self.outputs.iter().map(|output| resolve(output.1)).collect(),
            formula: Some(formula.clone()),
        }
    }
}

/// A default is a literal, `vec(…)` of literals, or a built-in input.
fn default(written: Option<&Expression>, ty: Type, port: &Port) -> PortDefault {
    let Some(Expression { terms }) = written else {
        let first_choice = port.choices.first().cloned().map(Value::String);
        return PortDefault::Value(first_choice.unwrap_or_else(|| Value::neutral(ty)));
    };
    let default = match &terms[terms.len() - 1].kind {
        TermKind::Name(name) => Geometry::from_name(name).map(PortDefault::Geometry),
        TermKind::Literal(value) => {
            let filled = || {
                let shape = ty.shape()?;
                Value::from_floats(ty, &vec![value.row(0)[0]; shape.rows * shape.width])
            };
            value.convert(ty).or_else(filled).map(PortDefault::Value)
        }
        _ => {
            let floats = terms.iter().filter_map(|term| match &term.kind {
                TermKind::Literal(value) => Some(value.row(0)[0]),
                _ => None,
            });
            Value::from_floats(ty, &floats.collect::<Vec<_>>()).map(PortDefault::Value)
        }
    };
    default.unwrap_or_else(|| panic!("the default of `{}` is no {ty}", port.name))
}
