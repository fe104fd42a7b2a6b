//! Parses expressions by precedence climbing. Only nesting recurses, and that is limited.

use std::ops::Range;

use smol_str::SmolStr;

use super::lexer::{self, Token};
use super::{Argument, Expression, Operator, SyntaxError, Term, TermKind};
use crate::{Code, Value, limits};

type Parsed<T> = Result<T, SyntaxError>;

pub(crate) struct Parser<'t> {
    text: &'t str,
    pub(crate) token: Token<'t>,
    range: Range<usize>,
    previous_end: usize,
    terms: Vec<Term>,
    depth: usize,
    most_depth: usize,
}

/// Parses text that is one whole expression.
pub fn parse(text: &str) -> Result<Expression, SyntaxError> {
    parse_within(text, limits::NESTING)
}

pub(crate) fn parse_within(text: &str, most_depth: usize) -> Result<Expression, SyntaxError> {
    let mut parser = Parser { most_depth, ..Parser::new(text)? };
    let expression = parser.expression()?;
    match parser.token {
        Token::End => Ok(expression),
        _ => Err(parser.expected("an operator")),
    }
}

impl<'t> Parser<'t> {
    pub(crate) fn new(text: &'t str) -> Parsed<Parser<'t>> {
        let (token, range) = lexer::next(text, 0)?;
        Ok(Parser {
            text,
            token,
            range,
            previous_end: 0,
            terms: Vec::new(),
            depth: 0,
            most_depth: limits::NESTING,
        })
    }

    pub(crate) fn advance(&mut self) -> Parsed<()> {
        self.previous_end = self.range.end;
        (self.token, self.range) = lexer::next(self.text, self.range.end)?;
        Ok(())
    }

    /// Steps over `symbol` if it is next.
    pub(crate) fn eat(&mut self, symbol: &str) -> Parsed<bool> {
        let is_next = self.token == Token::Symbol(symbol);
        if is_next {
            self.advance()?;
        }
        Ok(is_next)
    }

    pub(crate) fn expect(&mut self, symbol: &str) -> Parsed<()> {
        if self.eat(symbol)? { Ok(()) } else { Err(self.expected(&format!("`{symbol}`"))) }
    }

    pub(crate) fn expected(&self, what: &str) -> SyntaxError {
        let message = match self.token {
            Token::End => format!("expected {what}, but the expression ends"),
            _ => format!("expected {what}, but found `{}`", &self.text[self.range.clone()]),
        };
        SyntaxError::new(message, self.range.clone())
    }

    pub(crate) fn name(&mut self) -> Parsed<SmolStr> {
        let name = match self.token {
            Token::Word(word) => word.into(),
            Token::QuotedName(name) => name.replace("``", "`").into(),
            _ => return Err(self.expected("a name")),
        };
        self.advance()?;
        Ok(name)
    }

    pub(crate) fn expression(&mut self) -> Parsed<Expression> {
        self.binary(0)?;
        Ok(Expression { terms: std::mem::take(&mut self.terms) })
    }

    fn push(&mut self, kind: TermKind, start: usize) -> usize {
        self.terms.push(Term { kind, range: start..self.previous_end });
        self.terms.len() - 1
    }

    fn nested(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<usize>) -> Parsed<usize> {
        if self.depth == self.most_depth {
            let message = format!("the expression is nested more than {} deep", self.most_depth);
            return Err(SyntaxError { code: Code::Limit, message, range: self.range.clone() });
        }
        self.depth += 1;
        let term = parse(self);
        self.depth -= 1;
        term
    }

    /// Takes operators that bind more tightly than `floor`.
    fn binary(&mut self, floor: u8) -> Parsed<usize> {
        let start = self.range.start;
        let mut left = self.unary()?;
        while let Some(&(operator, _, precedence)) =
            Operator::TABLE.iter().find(|row| self.token == Token::Symbol(row.1) && row.2 > floor)
        {
            self.advance()?;
            let right = self.binary(precedence)?;
            left = self.push(TermKind::Binary(operator, left, right), start);
        }
        Ok(left)
    }

    fn unary(&mut self) -> Parsed<usize> {
        let start = self.range.start;
        if self.eat("-")? {
            if let Token::Number(digits) = self.token {
                return self.number(&format!("-{digits}"), start);
            }
            let operand = self.nested(Self::unary)?;
            return Ok(self.push(TermKind::Negate(operand), start));
        }
        if self.eat("!")? {
            let operand = self.nested(Self::unary)?;
            return Ok(self.push(TermKind::Not(operand), start));
        }
        self.eat("+")?;
        let mut term = self.primary()?;
        while self.eat(".")? {
            let member = self.name()?;
            // Only a node has arguments, so what stands before its dot is a namespace.
            let kind = match &self.terms[term].kind {
                TermKind::Name(namespace) if self.token == Token::Symbol("(") => {
                    let name = format!("{namespace}.{member}").into();
                    self.terms.pop();
                    self.advance()?;
                    TermKind::Call(name, self.arguments()?)
                }
                _ => TermKind::Member(term, member),
            };
            term = self.push(kind, start);
        }
        Ok(term)
    }

    fn primary(&mut self) -> Parsed<usize> {
        let start = self.range.start;
        let literal = match self.token {
            Token::Number(digits) => return self.number(digits, start),
            Token::Word(word @ ("true" | "false")) => Value::Boolean(word == "true"),
            Token::Text(text) => Value::String(text.replace("''", "'").into()),
            Token::Hex(hex) => Value::from_hex(hex)
                .ok_or_else(|| self.expected("a colour as #rgb, #rrggbb or #rrggbbaa"))?,
            Token::Word(_) | Token::QuotedName(_) => {
                let name = self.name()?;
                let kind = match self.eat("(")? {
                    true => TermKind::Call(name, self.arguments()?),
                    false => TermKind::Name(name),
                };
                return Ok(self.push(kind, start));
            }
            Token::Symbol("(") => {
                self.advance()?;
                let inner = self.nested(|parser| parser.binary(0))?;
                self.expect(")")?;
                return Ok(inner);
            }
            Token::Symbol(_) | Token::End => return Err(self.expected("a value")),
        };
        self.advance()?;
        Ok(self.push(TermKind::Literal(literal), start))
    }

    fn number(&mut self, text: &str, start: usize) -> Parsed<usize> {
        // WGSL and C programmers write `0.5f`.
        let float = || text.strip_suffix('f').unwrap_or(text).parse().map(Value::Float);
        let value = match text.strip_prefix("0x") {
            Some(digits) => u32::from_str_radix(digits, 16).ok().map(|n| Value::Integer(n as i32)),
            None => text.parse().map(Value::Integer).or_else(|_| float()).ok(),
        };
        let value = value.ok_or_else(|| self.expected("a number"))?;
        self.advance()?;
        Ok(self.push(TermKind::Literal(value), start))
    }

    fn arguments(&mut self) -> Parsed<Vec<Argument>> {
        let mut arguments = Vec::new();
        while !self.eat(")")? {
            let mut port = None;
            if lexer::next(self.text, self.range.end)?.0 == Token::Symbol("=") {
                let range = self.range.clone();
                port = Some((self.name()?, range));
                self.advance()?;
            }
            arguments.push(Argument { port, term: self.nested(|parser| parser.binary(0))? });
            if self.token != Token::Symbol(")") && !self.eat(",")? {
                return Err(self.expected("`,` or `)`"));
            }
        }
        Ok(arguments)
    }
}
