//! The expression language of native files and of the node library's formulas.
//!
//! An expression is a flat list in which operands come before their users, so one forward loop
//! visits all of it, and the last term is the result.

pub(crate) mod lexer;
pub(crate) mod parser;

use std::ops::Range;

use smol_str::SmolStr;

pub use self::parser::parse;
use crate::{Code, Value};

/// A parsed expression. It has at least one term.
#[derive(Clone, Debug)]
pub struct Expression {
    /// Operands refer to positions in this list.
    pub terms: Vec<Term>,
}

/// One step of an expression.
#[derive(Clone, Debug)]
pub struct Term {
    /// What it computes.
    pub kind: TermKind,
    /// Its bytes in the text, operands included.
    pub range: Range<usize>,
}

/// What a term computes.
#[derive(Clone, Debug)]
pub enum TermKind {
    /// A number, a boolean, a hex colour or quoted text.
    Literal(Value),
    /// A name.
    Name(SmolStr),
    /// A swizzle or an output of a term.
    Member(usize, SmolStr),
    /// `-x`.
    Negate(usize),
    /// `!x`.
    Not(usize),
    /// An operator between two terms.
    Binary(Operator, usize, usize),
    /// A function or a node, and its arguments.
    Call(SmolStr, Vec<Argument>),
}

/// One argument of a call.
#[derive(Clone, Debug)]
pub struct Argument {
    /// The name before `=`, and its bytes.
    pub port: Option<(SmolStr, Range<usize>)>,
    /// The value.
    pub term: usize,
}

/// A binary operator.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Operator {
    Or,
    And,
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    Add,
    Subtract,
    Multiply,
    Divide,
    Modulo,
}

impl Operator {
    /// Each operator, its symbol, and how tightly it binds.
    pub(crate) const TABLE: [(Operator, &'static str, u8); 13] = [
        (Operator::Or, "||", 1),
        (Operator::And, "&&", 2),
        (Operator::Equal, "==", 3),
        (Operator::NotEqual, "!=", 3),
        (Operator::Less, "<", 3),
        (Operator::LessOrEqual, "<=", 3),
        (Operator::Greater, ">", 3),
        (Operator::GreaterOrEqual, ">=", 3),
        (Operator::Add, "+", 4),
        (Operator::Subtract, "-", 4),
        (Operator::Multiply, "*", 5),
        (Operator::Divide, "/", 5),
        (Operator::Modulo, "%", 5),
    ];
}

/// Why and where text is no expression.
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub struct SyntaxError {
    pub code: Code,
    pub message: String,
    pub range: Range<usize>,
}

impl SyntaxError {
    pub(crate) fn new(message: String, range: Range<usize>) -> SyntaxError {
        SyntaxError { code: Code::Syntax, message, range }
    }
}
