//! Evaluates the condition of an `#if`.

use matgraph_graph::expression::{self, Operator, TermKind};
use matgraph_graph::script::Directive;
use matgraph_graph::{Code, Diagnostic, Place, Value};
use smol_str::SmolStr;

/// A name that conditions can test.
#[derive(Clone, Debug)]
pub(crate) struct Definition {
    pub(crate) name: SmolStr,
    /// For an enum, the index of its choice.
    pub(crate) number: f32,
    pub(crate) choices: Vec<SmolStr>,
}

/// The arithmetic in which a condition is evaluated: plain numbers, or functions of all the
/// switches.
pub(crate) trait Arithmetic {
    type Number: Copy;
    fn constant(&mut self, x: f32) -> Self::Number;
    /// The value of a definition, by its position.
    fn defined(&mut self, index: usize) -> Self::Number;
    fn binary(&mut self, operator: Operator, a: Self::Number, b: Self::Number) -> Self::Number;
}

impl Arithmetic for &[Definition] {
    type Number = f32;

    fn constant(&mut self, x: f32) -> f32 {
        x
    }

    fn defined(&mut self, index: usize) -> f32 {
        self[index].number
    }

    fn binary(&mut self, operator: Operator, a: f32, b: f32) -> f32 {
        apply(operator, a, b)
    }
}

enum Operand<'d, N> {
    Number(N),
    Enum(&'d Definition, N),
    /// A bare word, which must turn out to be a choice of an enum.
    Word(SmolStr, Place),
}

/// Whether the condition of an `#if` or an `#elif` holds.
pub(crate) fn holds(
    directive: &Directive<'_>,
    mut definitions: &[Definition],
) -> Result<bool, Diagnostic> {
    evaluate(directive, definitions, &mut definitions).map(|truth| truth != 0.0)
}

/// 1 where the condition holds, and 0 elsewhere.
pub(crate) fn evaluate<A: Arithmetic>(
    Directive { text, place, .. }: &Directive<'_>,
    definitions: &[Definition],
    arithmetic: &mut A,
) -> Result<A::Number, Diagnostic> {
    let (source, start) = (place.source(), place.range().start);
    let within =
        |range: std::ops::Range<usize>| source.place(start + range.start..start + range.end);
    let parsed = expression::parse(text);
    let terms = parsed
        .map_err(|error| Diagnostic::error(error.code, error.message).at(within(error.range)))?
        .terms;
    let mut operands = Vec::<Operand<'_, A::Number>>::new();
    let zero = arithmetic.constant(0.0);
    for term in terms {
        let number = |index: usize| number(&operands[index], definitions, place);
        let operand = match term.kind {
            TermKind::Literal(Value::String(word)) => Operand::Word(word, within(term.range)),
            TermKind::Literal(value) => Operand::Number(arithmetic.constant(value.row(0)[0])),
            TermKind::Name(name) => {
                match definitions.iter().position(|definition| definition.name == name) {
                    Some(at) if definitions[at].choices.is_empty() => {
                        Operand::Number(arithmetic.defined(at))
                    }
                    Some(at) => Operand::Enum(&definitions[at], arithmetic.defined(at)),
                    None => Operand::Word(name, within(term.range)),
                }
            }
            TermKind::Not(term) => {
                Operand::Number(arithmetic.binary(Operator::Equal, number(term)?, zero))
            }
            TermKind::Negate(term) => {
                Operand::Number(arithmetic.binary(Operator::Subtract, zero, number(term)?))
            }
            TermKind::Binary(operator, left, right) => {
                let (a, b) = match (&operands[left], &operands[right]) {
                    (Operand::Enum(definition, chosen), Operand::Word(word, place)) => {
                        (*chosen, arithmetic.constant(choice(definition, word, place)?))
                    }
                    _ => (number(left)?, number(right)?),
                };
                Operand::Number(arithmetic.binary(operator, a, b))
            }
            TermKind::Member(..) | TermKind::Call(..) => {
                return Err(Diagnostic::error(
                    Code::Syntax,
                    "a condition has only names, numbers and operators",
                )
                .at(within(term.range)));
            }
        };
        operands.push(operand);
    }
    Ok(arithmetic.binary(
        Operator::NotEqual,
        number(&operands[operands.len() - 1], definitions, place)?,
        zero,
    ))
}

fn number<N: Copy>(
    operand: &Operand<'_, N>,
    definitions: &[Definition],
    condition: &Place,
) -> Result<N, Diagnostic> {
    match operand {
        Operand::Number(number) => Ok(*number),
        Operand::Enum(Definition { name, choices, .. }, _) => Err(Diagnostic::error(Code::TypeMismatch, format!("`{name}` is an enum"))
            .with_help(format!("compare it with a choice, as in `{name} == {}`", choices[0])).at(condition.clone())),
        Operand::Word(name, place) => Err(Diagnostic::error(Code::UnknownName, format!("there is no feature or switch `{name}`"))
            .with_help("a pass's features are declared in `ShaderOptions::features`, and a node's with `#switch`")
            .suggest(name, definitions.iter().map(|definition| definition.name.as_str())).at(place.clone())),
    }
}

fn choice(definition: &Definition, word: &str, place: &Place) -> Result<f32, Diagnostic> {
    definition
        .choices
        .iter()
        .position(|choice| choice == word)
        .map(|index| index as f32)
        .ok_or_else(|| {
            Diagnostic::error(
                Code::InvalidValue,
                format!("`{}` has no choice `{word}`", definition.name),
            )
            .suggest(word, definition.choices.iter().map(SmolStr::as_str))
            .at(place.clone())
        })
}

pub(crate) fn apply(operator: Operator, a: f32, b: f32) -> f32 {
    match operator {
        Operator::Or => f32::from(a != 0.0 || b != 0.0),
        Operator::And => f32::from(a != 0.0 && b != 0.0),
        Operator::Equal => f32::from(a == b),
        Operator::NotEqual => f32::from(a != b),
        Operator::Less => f32::from(a < b),
        Operator::LessOrEqual => f32::from(a <= b),
        Operator::Greater => f32::from(a > b),
        Operator::GreaterOrEqual => f32::from(a >= b),
        Operator::Add => a + b,
        Operator::Subtract => a - b,
        Operator::Multiply => a * b,
        Operator::Divide => (a / b).floor(),
        Operator::Modulo => a.rem_euclid(b),
    }
}
