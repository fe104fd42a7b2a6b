//! Splits expression text into tokens.

use std::ops::Range;

use super::SyntaxError;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Token<'t> {
    Word(&'t str),
    Number(&'t str),
    /// Between backticks, with inner backticks still doubled.
    QuotedName(&'t str),
    /// Between single quotes, with inner quotes still doubled.
    Text(&'t str),
    Hex(&'t str),
    Symbol(&'t str),
    End,
}

const PAIRS: [&str; 8] = ["<=", ">=", "==", "!=", "&&", "||", "->", ".."];

/// The token at or after byte `from`, and its range.
pub(super) fn next(text: &str, from: usize) -> Result<(Token<'_>, Range<usize>), SyntaxError> {
    let mut rest = text[from..].trim_start();
    while rest.starts_with("//") {
        rest = rest.split_once('\n').map_or("", |(_, after)| after.trim_start());
    }
    let start = text.len() - rest.len();
    let mut characters = rest.chars();
    let Some(first) = characters.next() else { return Ok((Token::End, start..start)) };
    let second_is_digit = characters.next().is_some_and(|second| second.is_ascii_digit());

    let (token, length) = match first {
        '0'..='9' | '.' if first != '.' || second_is_digit => {
            let length = number_length(rest);
            (Token::Number(&rest[..length]), length)
        }
        '`' | '\'' => {
            let length = quoted_length(rest, first).ok_or_else(|| {
                SyntaxError::new(format!("this {first} is never closed"), start..start + 1)
            })?;
            let inner = &rest[1..length - 1];
            (if first == '`' { Token::QuotedName(inner) } else { Token::Text(inner) }, length)
        }
        '#' => {
            let length = 1 + word_length(&rest[1..]);
            (Token::Hex(&rest[..length]), length)
        }
        _ if is_word_character(first) => {
            let length = word_length(rest);
            (Token::Word(&rest[..length]), length)
        }
        _ => {
            let is_pair = PAIRS.iter().any(|pair| rest.starts_with(pair));
            let length = if is_pair { 2 } else { first.len_utf8() };
            (Token::Symbol(&rest[..length]), length)
        }
    };
    Ok((token, start..start + length))
}

pub(crate) fn is_word_character(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

fn word_length(text: &str) -> usize {
    text.find(|character| !is_word_character(character)).unwrap_or(text.len())
}

/// The length of a number. Letters after it are included, so that `2x` is one bad number, and not a
/// number and a name.
fn number_length(text: &str) -> usize {
    let bytes = text.as_bytes();
    let continues = |at: usize| match bytes[at] {
        b'+' | b'-' => matches!(bytes[at - 1], b'e' | b'E') && !text.starts_with("0x"),
        byte => byte.is_ascii_alphanumeric() || matches!(byte, b'.' | b'_'),
    };
    (1..bytes.len()).find(|&at| !continues(at)).unwrap_or(bytes.len())
}

fn quoted_length(text: &str, quote: char) -> Option<usize> {
    let mut end = 1;
    loop {
        end += text[end..].find(quote)? + 1;
        if !text[end..].starts_with(quote) {
            return Some(end);
        }
        end += 1;
    }
}
