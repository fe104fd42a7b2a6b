//! Prints nodes as expressions that read back as the same nodes.

use super::shorthand::{self, CONSTRUCTORS, Expansion, FUNCTIONS};
use crate::expression::Operator;
use crate::expression::lexer::is_word_character;
use crate::{Geometry, Graph, Input, Node, Type, Value};

/// The text of an expression, and how tightly its outermost operator binds.
#[derive(Clone)]
pub(super) struct Printed {
    pub(super) text: String,
    precedence: u8,
}

const PREFIX: u8 = 6;
const ATOM: u8 = 7;

impl Printed {
    fn atom(text: String) -> Printed {
        Printed { text, precedence: ATOM }
    }

    fn binding(&self, at_least: u8) -> String {
        if self.precedence < at_least { format!("({})", self.text) } else { self.text.clone() }
    }

    pub(super) fn member(&self, member: &str) -> Printed {
        Printed::atom(format!("{}.{}", self.binding(ATOM), name(member).text))
    }
}

pub(super) fn name(name: &str) -> Printed {
    let is_word = name.chars().all(is_word_character)
        && name.starts_with(|first: char| !first.is_ascii_digit())
        && !matches!(name, "true" | "false");
    Printed::atom(if is_word { name.to_owned() } else { format!("`{}`", name.replace('`', "``")) })
}

/// Prints a literal. Returns `None` for a value that only a list or a table can hold.
pub(super) fn literal(value: &Value) -> Option<Printed> {
    let text = match value {
        Value::Boolean(value) => value.to_string(),
        Value::Integer(n) => n.to_string(),
        Value::Float(x) => format!("{x:?}"),
        Value::String(text) => format!("'{}'", text.replace('\'', "''")),
        _ => {
            let (constructor, _) = CONSTRUCTORS.iter().find(|entry| entry.1 == value.ty())?;
            let floats: Vec<String> = value.floats().iter().map(|x| format!("{x:?}")).collect();
            format!("{constructor}({})", floats.join(", "))
        }
    };
    // A number needs parentheses after a minus sign and before a dot.
    Some(Printed { text, precedence: PREFIX })
}

/// Prints a node from the text of its inputs.
pub(super) struct NodePrinter<'g> {
    pub(super) graph: &'g Graph,
    pub(super) node: &'g Node,
    /// The text of each of the node's links.
    pub(super) inputs: Vec<Printed>,
}

impl NodePrinter<'_> {
    /// Prints the node as a call with named ports, which works for every node.
    pub(super) fn call(&self, op: &str) -> Printed {
        let ports = self.node.inputs().zip(&self.inputs);
        let ports = ports.map(|((port, _), input)| format!("{} = {}", name(port).text, input.text));
        let ty = self.node.declared_type().map(|ty| format!("type = '{ty}'"));
        Printed::atom(format!(
            "{}({})",
            if self.node.def().namespace().is_some() { op.to_owned() } else { name(op).text },
            ports.chain(ty).collect::<Vec<_>>().join(", ")
        ))
    }

    /// Prints the node as a built-in input, an operator, a swizzle or a function, if it is one of
    /// those.
    pub(super) fn shorthand(&self) -> Option<Printed> {
        self.node.def().builtin_name()?;
        let candidates =
            [Self::geometry, Self::operator, Self::prefix, Self::swizzle, Self::function];
        candidates.iter().find_map(|candidate| candidate(self))
    }

    fn has_shape_of(&self, other: &Node) -> bool {
        self.node.def().name() == other.def().name()
            && self.node.declared_type() == other.declared_type()
    }

    /// The operands, if reading `expansion` would give this node.
    fn operands(&self, expansion: Expansion) -> Option<Vec<&Printed>> {
        let is_same_kind = self.node.def().name() == expansion.op && expansion.preset.is_none();
        if !is_same_kind || self.inputs.len() != expansion.ports.len() {
            return None;
        }
        let blank = Node::standard(expansion.op);
        let expected = expansion.declared.into_iter().fold(blank, Node::typed);
        let operand =
            |port: &&str| Some(&self.inputs[self.node.inputs().position(|i| i.0 == *port)?]);
        self.has_shape_of(&expected).then(|| expansion.ports.iter().map(operand).collect())?
    }

    fn geometry(&self) -> Option<Printed> {
        let is_it = |input: &&Geometry| {
            input.node().0 == self.node.def().name() && {
                let node = Node::geometry(**input);
                self.has_shape_of(&node) && self.node.inputs().eq(node.inputs())
            }
        };
        let input = Geometry::ALL.iter().find(is_it)?.name();
        self.graph.lookup(input).is_none().then(|| name(input))
    }

    fn operator(&self) -> Option<Printed> {
        let mut written = Operator::TABLE.iter().rev().filter(|row| row.0 != Operator::NotEqual);
        written.find_map(|&(operator, symbol, precedence)| {
            let operands = self.operands(shorthand::operator(operator))?;
            let right = operands[1].binding(precedence + 1);
            Some(Printed {
                text: format!("{} {symbol} {right}", operands[0].binding(precedence)),
                precedence,
            })
        })
    }

    fn prefix(&self) -> Option<Printed> {
        [(shorthand::NEGATE, '-'), (shorthand::NOT, '!')].into_iter().find_map(
            |(expansion, sign)| {
                let text = format!("{sign}{}", self.operands(expansion)?[0].binding(ATOM));
                Some(Printed { text, precedence: PREFIX })
            },
        )
    }

    fn swizzle(&self) -> Option<Printed> {
        let source = self.node.input("in")?;
        let (letters, declared) = match (self.node.def().name(), self.node.inputs().nth(1)?.1) {
            ("extract", Input::Value(Value::Integer(index))) => {
                ("xyzw".get(usize::try_from(*index).ok()?..)?.get(..1)?, None)
            }
            ("swizzle", Input::Value(Value::String(letters))) if letters.len() > 1 => {
                (letters.as_str(), Some(shorthand::swizzle_type(letters)?))
            }
            _ => return None,
        };
        let is_output =
            source.node().and_then(|id| self.graph.node(id)?.def().output_index(letters)).is_some();
        (!is_output && declared == self.node.declared_type())
            .then(|| self.inputs[0].member(letters))
    }

    fn function(&self) -> Option<Printed> {
        // A constructor of plain numbers would read back as a literal.
        let is_number = |input: &Input| matches!(input, Input::Value(value) if matches!(value.ty(), Type::Integer | Type::Float));
        let has_wire = !self.node.inputs().all(|(_, input)| is_number(input));
        let constructors = CONSTRUCTORS
            .iter()
            .filter(|_| has_wire)
            .filter_map(|&(name, ty)| Some((name, shorthand::constructor(ty, self.inputs.len())?)));
        FUNCTIONS.iter().copied().chain(constructors).find_map(|(name, expansion)| {
            let operands = self.operands(expansion)?;
            let texts: Vec<&str> = operands.iter().map(|operand| operand.text.as_str()).collect();
            Some(Printed::atom(format!("{name}({})", texts.join(", "))))
        })
    }
}
