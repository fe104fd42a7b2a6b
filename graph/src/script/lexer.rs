//! The one lexer of hand-written WGSL. Every scan of such code goes through it, so that all agree
//! with the shader compiler on what is a comment.
//!
//! Besides WGSL's own tokens it knows our directives: lines whose first token is `#`.

/// What a [`Token`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TokenKind {
    /// A name or a keyword.
    Word,
    /// A number, with its point, exponent and suffix.
    Number,
    /// One character of punctuation.
    Symbol,
    /// From `//` to the end of the line. In a directive, which may hold TOML, `#` starts one too.
    LineComment,
    /// From `/*` to the matching `*/`. Block comments nest.
    BlockComment,
    /// A `/*` without a match, and the rest of the file.
    UnclosedComment,
    /// The `#` that starts a directive, with the word after it.
    Directive,
    /// The rest of a directive's line, or a part of it between comments.
    DirectiveText,
}

/// A piece of code. Only blank space lies between two tokens.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Token<'t> {
    /// What the token is.
    pub kind: TokenKind,
    /// The offset of its first byte.
    pub start: usize,
    /// Its characters.
    pub text: &'t str,
}

impl Token<'_> {
    /// The offset after the token's last byte.
    pub fn end(&self) -> usize {
        self.start + self.text.len()
    }
}

/// Where in a line the lexer is.
#[derive(Clone, Copy, PartialEq)]
enum Position {
    /// At most comments came before, so a `#` starts a directive.
    LineStart,
    InCode,
    InDirective,
}

/// Every token of a text, comments and directives included.
pub fn tokens(text: &str) -> impl Iterator<Item = Token<'_>> {
    let mut end = 0;
    let mut position = Position::LineStart;
    std::iter::from_fn(move || {
        let rest = text[end..].trim_start_matches(is_blank);
        let start = text.len() - rest.len();
        if text[end..start].contains('\n') {
            position = Position::LineStart;
        }
        let (kind, length) = first_token(rest, position)?;
        let token = Token { kind, start, text: &rest[..length] };
        position = match kind {
            TokenKind::Word | TokenKind::Number | TokenKind::Symbol => Position::InCode,
            TokenKind::Directive => Position::InDirective,
            _ if token.text.contains('\n') => Position::LineStart,
            _ => position,
        };
        end = token.end();
        Some(token)
    })
}

/// The tokens that the shader compiler reads: no comments and no directives.
pub fn code_tokens(text: &str) -> impl Iterator<Item = Token<'_>> {
    use TokenKind::{Number, Symbol, Word};
    tokens(text).filter(|token| matches!(token.kind, Word | Number | Symbol))
}

/// The kind and the length of the token that `text` starts with.
fn first_token(text: &str, position: Position) -> Option<(TokenKind, usize)> {
    let first = text.chars().next()?;
    let line_comment = || (TokenKind::LineComment, text.find(is_line_break).unwrap_or(text.len()));
    Some(match (first, position) {
        ('/', _) if text.starts_with("//") => line_comment(),
        ('/', _) if text.starts_with("/*") => block_comment(text),
        ('#', Position::InDirective) => line_comment(),
        (_, Position::InDirective) => (TokenKind::DirectiveText, directive_text_length(text)),
        ('#', Position::LineStart) => {
            let word = text[1..].trim_start_matches([' ', '\t']);
            (TokenKind::Directive, text.len() - word.len() + word_length(word))
        }
        _ if text.strip_prefix('.').unwrap_or(text).starts_with(|c: char| c.is_ascii_digit()) => {
            (TokenKind::Number, number_length(text))
        }
        _ if is_word_character(first) => (TokenKind::Word, word_length(text)),
        _ => (TokenKind::Symbol, first.len_utf8()),
    })
}

fn block_comment(text: &str) -> (TokenKind, usize) {
    let mut depth = 0usize;
    let mut at = 0;
    while let Some(pair) = text.as_bytes().get(at..at + 2) {
        match pair {
            b"/*" => depth += 1,
            b"*/" => depth -= 1,
            _ => {
                at += 1;
                continue;
            }
        }
        at += 2;
        if depth == 0 {
            return (TokenKind::BlockComment, at);
        }
    }
    (TokenKind::UnclosedComment, text.len())
}

/// Up to the next comment or the end of the line. No comment starts within quotes, since paths and
/// labels may hold `//`, `/*` and `#`.
fn directive_text_length(text: &str) -> usize {
    let bytes = text.as_bytes();
    let mut open_quote = None;
    let mut at = 0;
    while let Some(&byte) = bytes.get(at) {
        let next = bytes.get(at + 1).copied();
        match (open_quote, byte, next) {
            (_, b'\n', _) | (None, b'#', _) | (None, b'/', Some(b'/' | b'*')) => break,
            (None, b'"' | b'\'', _) => open_quote = Some(byte),
            (Some(b'"'), b'\\', Some(b'"' | b'\\')) => at += 1,
            (Some(quote), ..) if quote == byte => open_quote = None,
            _ => {}
        }
        at += 1;
    }
    at
}

fn word_length(text: &str) -> usize {
    text.find(|character| !is_word_character(character)).unwrap_or(text.len())
}

/// The length of a number. The sign of an exponent ends the token, which matters to none of our
/// scans.
fn number_length(text: &str) -> usize {
    text.find(|character| character != '.' && !is_word_character(character)).unwrap_or(text.len())
}

/// WGSL's names may hold letters and marks of any script, and its punctuation is all ASCII.
fn is_word_character(character: char) -> bool {
    character == '_'
        || character.is_ascii_alphanumeric()
        || !character.is_ascii() && !is_blank(character)
}

/// WGSL counts the two marks of writing direction as blank space.
fn is_blank(character: char) -> bool {
    character.is_whitespace() || matches!(character, '\u{200e}' | '\u{200f}')
}

/// The characters that end a line comment in WGSL.
fn is_line_break(character: char) -> bool {
    matches!(character, '\n'..='\r' | '\u{85}' | '\u{2028}' | '\u{2029}')
}

#[cfg(test)]
mod tests {
    use super::TokenKind::*;
    use super::*;

    fn lexed(text: &str) -> Vec<(TokenKind, &str)> {
        tokens(text).map(|token| (token.kind, token.text)).collect()
    }

    #[test]
    fn comments_nest_and_hide_each_other() {
        assert_eq!(
            lexed("a/* /* // */ */b // /*\n1.e3/*/ é"),
            [
                (Word, "a"),
                (BlockComment, "/* /* // */ */"),
                (Word, "b"),
                (LineComment, "// /*"),
                (Number, "1.e3"),
                (UnclosedComment, "/*/ é"),
            ]
        );
        assert_eq!(lexed("// a\u{2028}b"), [(LineComment, "// a"), (Word, "b")]);
    }

    #[test]
    fn a_directive_starts_a_line_and_keeps_its_strings_whole() {
        assert_eq!(
            lexed("/**/ # hook a = \"\\\"//\" /**/ '/*' # it's\nx #if\n/*\n#if */"),
            [
                (BlockComment, "/**/"),
                (Directive, "# hook"),
                (DirectiveText, "a = \"\\\"//\" "),
                (BlockComment, "/**/"),
                (DirectiveText, "'/*' "),
                (LineComment, "# it's"),
                (Word, "x"),
                (Symbol, "#"),
                (Word, "if"),
                (BlockComment, "/*\n#if */"),
            ]
        );
    }
}
