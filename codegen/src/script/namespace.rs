//! Gives hand-written code a namespace of its own, since WGSL has none.

use matgraph_graph::script::{Token, TokenKind, code_tokens};
use rustc_hash::FxHashSet;

use super::listing::Listing;

/// The attributes whose arguments are WGSL's own words, whatever the code declares.
const ATTRIBUTES_OF_KEYWORDS: [&str; 3] = ["builtin", "interpolate", "diagnostic"];

/// Adds a suffix to all that the code declares, so that two files, or two variants of one, can
/// share a shader with each other and with any pass. Calls of the functions `replaced` keep their
/// names, and so reach the pass's.
pub(crate) fn with_suffix(listing: &Listing, suffix: &str, replaced: &[&str]) -> Listing {
    let tokens: Vec<Token<'_>> = code_tokens(&listing.text).collect();
    let mut ends = mentions(&tokens, &declared_names(&tokens), replaced).into_iter().peekable();
    let mut renamed = Listing::default();
    for (line, place) in listing.hand_written_lines() {
        let mut text = String::new();
        let mut copied = line.start;
        while let Some(end) = ends.next_if(|&end| end <= line.end) {
            text.extend([&listing.text[copied..end], suffix]);
            copied = end;
        }
        renamed.push_line(&(text + &listing.text[copied..line.end]), place.clone());
    }
    renamed
}

/// The names that are declared outside all functions.
fn declared_names<'t>(tokens: &[Token<'t>]) -> FxHashSet<&'t str> {
    let mut declared = FxHashSet::default();
    let mut depth = 0;
    let mut tokens = tokens.iter().map(|token| token.text).peekable();
    while let Some(token) = tokens.next() {
        match token {
            "{" => depth += 1,
            "}" => depth -= 1,
            "fn" | "struct" | "const" | "override" | "alias" | "var" if depth == 0 => {
                // The address space of a `var` comes before its name.
                if tokens.next_if_eq(&"<").is_some() {
                    tokens.find(|&token| token == ">");
                }
                declared.extend(tokens.next());
            }
            _ => {}
        }
    }
    declared
}

/// The offset after each token that refers to a declared name. A member or an attribute with the
/// same spelling does not count.
fn mentions(tokens: &[Token<'_>], declared: &FxHashSet<&str>, replaced: &[&str]) -> Vec<usize> {
    let text_at = |at: Option<usize>| at.and_then(|at| tokens.get(at)).map_or("", |own| own.text);
    let mut ends = Vec::new();
    let mut is_in_struct = false;
    let mut is_in_attribute = false;
    for (at, token) in tokens.iter().enumerate() {
        let previous = text_at(at.checked_sub(1));
        match token.text {
            "struct" => is_in_struct = true,
            "}" => is_in_struct = false,
            ")" => is_in_attribute = false,
            word if previous == "@" => is_in_attribute = ATTRIBUTES_OF_KEYWORDS.contains(&word),
            _ => {}
        }
        let is_member = previous == "." || is_in_struct && text_at(Some(at + 1)) == ":";
        let is_keyword = previous == "@" || is_in_attribute;
        let is_replaced =
            replaced.contains(&token.text) && previous != "fn" && text_at(Some(at + 1)) == "(";
        if token.kind == TokenKind::Word
            && declared.contains(token.text)
            && !is_member
            && !is_keyword
            && !is_replaced
        {
            ends.push(token.end());
        }
    }
    ends
}
