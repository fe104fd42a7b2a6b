//! Splits the text of a layer into tokens. It accepts everything that USD does, so that any
//! statement can be skipped.

use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    /// A name or a keyword.
    Word,
    Number,
    /// In any of the four kinds of quotes.
    Text,
    /// `@file@` or `@@@file@@@`.
    Asset,
    /// `</Prim>`.
    Path,
    Mark(u8),
    /// A text, an asset, a path or a comment that is never closed.
    Unclosed,
    End,
}

#[derive(Clone, Debug)]
pub(super) struct Token<'t> {
    pub(super) kind: Kind,
    /// The token's text, without its quotes or brackets.
    pub(super) text: &'t str,
    pub(super) range: Range<usize>,
}

pub(super) struct Lexer<'t> {
    text: &'t str,
    at: usize,
}

impl<'t> Lexer<'t> {
    pub(super) fn new(text: &'t str) -> Lexer<'t> {
        Lexer { text, at: 0 }
    }

    pub(super) fn next_token(&mut self) -> Token<'t> {
        let is_in_name =
            |byte: u8| byte.is_ascii_alphanumeric() || b"_:".contains(&byte) || byte > 127;
        loop {
            return match &self.text.as_bytes()[self.at..] {
                [] => self.take(Kind::End, 0),
                [byte, ..] if byte.is_ascii_whitespace() => {
                    self.at += 1;
                    continue;
                }
                [b'#', ..] | [b'/', b'/', ..] => {
                    self.at += self.run(|byte| byte != b'\n' && byte != b'\r');
                    continue;
                }
                [b'/', b'*', ..] => match self.enclosed(Kind::Text, 2, "*/") {
                    unclosed @ Token { kind: Kind::Unclosed, .. } => unclosed,
                    _ => continue,
                },
                [b'"', b'"', b'"', ..] => self.enclosed(Kind::Text, 3, "\"\"\""),
                [b'\'', b'\'', b'\'', ..] => self.enclosed(Kind::Text, 3, "'''"),
                [b'"', ..] => self.enclosed(Kind::Text, 1, "\""),
                [b'\'', ..] => self.enclosed(Kind::Text, 1, "'"),
                [b'@', b'@', b'@', ..] => self.enclosed(Kind::Asset, 3, "@@@"),
                [b'@', ..] => self.enclosed(Kind::Asset, 1, "@"),
                [b'<', ..] => self.enclosed(Kind::Path, 1, ">"),
                [b'0'..=b'9' | b'-' | b'+', ..] | [b'.', b'0'..=b'9', ..] => {
                    let length =
                        self.run(|byte| byte.is_ascii_alphanumeric() || b".+-".contains(&byte));
                    self.take(Kind::Number, length)
                }
                &[byte, ..] if byte != b':' && is_in_name(byte) => {
                    self.take(Kind::Word, self.run(is_in_name))
                }
                &[byte, ..] => self.take(Kind::Mark(byte), 1),
            };
        }
    }

    fn run(&self, goes_on: impl Fn(u8) -> bool) -> usize {
        self.text.as_bytes()[self.at..].iter().take_while(|&&byte| goes_on(byte)).count()
    }

    fn take(&mut self, kind: Kind, length: usize) -> Token<'t> {
        let range = self.at..self.at + length;
        self.at = range.end;
        Token { kind, text: &self.text[range.clone()], range }
    }

    fn enclosed(&mut self, kind: Kind, opening: usize, closing: &str) -> Token<'t> {
        let (bytes, start) = (self.text.as_bytes(), self.at);
        let has_escapes = closing.starts_with(['"', '\'']);
        let mut end = start + opening;
        // Only triple quotes and comments span lines, so a lost quote is blamed where it is.
        while end < bytes.len() && (bytes[end] != b'\n' || opening > 1) {
            if bytes[end..].starts_with(closing.as_bytes()) {
                self.at = end + closing.len();
                return Token {
                    kind,
                    text: &self.text[start + opening..end],
                    range: start..self.at,
                };
            }
            if bytes[end..].starts_with(b"\\@@@") && closing == "@@@" {
                end += 3;
            }
            end += if has_escapes && bytes[end] == b'\\' { 2 } else { 1 };
        }
        self.take(Kind::Unclosed, opening)
    }
}
