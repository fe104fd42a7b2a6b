//! A WGSL file as the preprocessor sees it: lines of code, and directives.

use std::borrow::Cow;
use std::ops::Range;

use super::lexer::{Token, TokenKind, tokens};
use crate::{Code, Diagnostic, Place, Source};

/// One line of a file, without its line break.
pub struct Line<'s> {
    /// The line's bytes in the file.
    pub range: Range<usize>,
    /// What the line holds.
    pub content: Content<'s>,
}

/// What a [`Line`] holds.
pub enum Content<'s> {
    /// WGSL. Spaces replace block comments byte for byte, so that the line means the same whichever
    /// other lines the preprocessor keeps, and columns still match the file's.
    Code(Cow<'s, str>),
    /// One of our directives.
    Directive(Directive<'s>),
}

/// A line such as `#if fog == linear`.
pub struct Directive<'s> {
    /// The word after `#`.
    pub word: &'s str,
    /// What follows the word, with spaces in place of comments.
    pub text: String,
    /// Where `text` is in the file.
    pub place: Place,
}

impl<'s> Line<'s> {
    /// The line's directive, if it is one.
    pub fn directive(&self) -> Option<&Directive<'s>> {
        match &self.content {
            Content::Directive(directive) => Some(directive),
            Content::Code(_) => None,
        }
    }
}

impl Directive<'_> {
    /// The name in `#include "name"`.
    pub fn included_name(&self) -> Option<&str> {
        let (name, _) = self.text.trim_start().strip_prefix('"')?.split_once('"')?;
        (self.word == "include").then_some(name)
    }
}

/// The lines of a file.
pub fn lines(source: &Source) -> impl Iterator<Item = Line<'_>> {
    let mut tokens = tokens(source.text()).peekable();
    // A block comment may run on from an earlier line, so it stays here until it ends.
    let mut on_line: Vec<Token<'_>> = Vec::new();
    source.lines().map(move |(range, text)| {
        on_line.retain(|token| token.end() > range.start);
        on_line.extend(std::iter::from_fn(|| tokens.next_if(|token| token.start < range.end)));
        let content = match on_line.iter().position(|token| token.kind == TokenKind::Directive) {
            Some(at) => Content::Directive(directive(source, on_line[at], &on_line[at + 1..])),
            None => Content::Code(without_block_comments(text, range.start, &on_line)),
        };
        Line { range, content }
    })
}

/// Refuses a file in which a comment swallows all that follows it.
pub fn check_comments(source: &Source) -> Result<(), Diagnostic> {
    if !source.text().contains("/*") {
        return Ok(());
    }
    match tokens(source.text()).last().filter(|last| last.kind == TokenKind::UnclosedComment) {
        Some(comment) => Err(Diagnostic::error(Code::Syntax, "this comment is never closed")
            .with_help("add `*/`; comments nest, so each `/*` within it needs one too")
            .at(source.place(comment.start..comment.start + 2))),
        None => Ok(()),
    }
}

fn directive<'s>(source: &Source, head: Token<'s>, rest: &[Token<'s>]) -> Directive<'s> {
    let mut text = String::new();
    for part in rest.iter().filter(|token| token.kind == TokenKind::DirectiveText) {
        text.extend(std::iter::repeat_n(' ', part.start - head.end() - text.len()));
        text.push_str(part.text);
    }
    Directive {
        word: head.text[1..].trim_start(),
        place: source.place(head.end()..head.end() + text.len()),
        text,
    }
}

/// `start` is the line's offset in its file.
fn without_block_comments<'s>(line: &'s str, start: usize, on_line: &[Token<'_>]) -> Cow<'s, str> {
    let mut blanked = String::new();
    for token in on_line {
        if matches!(token.kind, TokenKind::BlockComment | TokenKind::UnclosedComment) {
            let from = token.start.saturating_sub(start);
            let to = line.len().min(token.end() - start);
            blanked.push_str(&line[blanked.len()..from]);
            blanked.extend(std::iter::repeat_n(' ', to - from));
        }
    }
    match blanked.len() {
        0 => line.into(),
        done => (blanked + &line[done..]).into(),
    }
}
