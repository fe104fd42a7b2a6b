//! Turns the `#if`s of hand-written code into branches, so that one text stands for every variant.

use matgraph_graph::script::{Content, Line, check_comments, code_tokens, lines};
use matgraph_graph::{Script, Source};
use rustc_hash::FxHashMap;

/// Returns the code with an `if` in place of each `#if`. If that code is valid, so is every
/// variant. Returns `None` where it would not prove that: if a block's braces are not paired, if a
/// block includes a file, or if a name in a block is declared twice.
pub(crate) fn with_branches(script: &Script) -> Option<Script> {
    Script::from_sources(script.sources().iter().map(branched).collect::<Option<_>>()?)
}

fn branched(file: &Source) -> Option<Source> {
    check_comments(file).ok()?;
    let (mut text, mut blocks, mut depth) = (String::new(), Vec::new(), 0);
    // For each name, how often it is declared, and whether any declaration is inside a block.
    let mut declared = FxHashMap::<&str, (usize, bool)>::default();
    let mut previous = "";
    let mut tokens = code_tokens(file.text()).peekable();
    for Line { range, content } in lines(file) {
        let (word, line) = match &content {
            Content::Code(code) => (None, code.to_string()),
            Content::Directive(own) => (Some(own.word), format!("#{}{}", own.word, own.text)),
        };
        if matches!(word, Some("elif" | "else" | "endif")) {
            blocks.pop().filter(|&outer| outer == depth && matches!(previous, ";" | "{" | "}"))?;
        }
        if matches!(word, Some("if" | "elif" | "else")) {
            blocks.push(Some(depth).filter(|_| depth > 0 && matches!(previous, ";" | "{" | "}"))?);
        }
        text += match word {
            Some("if") => "if mg_is_software {",
            Some("elif") => "} else if mg_is_software {",
            Some("else") => "} else {",
            Some("endif") => "}",
            Some("include") if !blocks.is_empty() => return None,
            _ => &line,
        };
        text.push('\n');
        while let Some(token) = tokens.next_if(|token| token.start < range.end) {
            let token = token.text;
            depth += i32::from(token == "{") - i32::from(token == "}");
            blocks.last().is_none_or(|&outer| depth >= outer).then_some(())?;
            if matches!(previous, "let" | "var" | "const" | "fn") || token == ":" {
                let name = if token == ":" { previous } else { token };
                let entry = declared.entry(name).or_default();
                *entry = (entry.0 + 1, entry.1 || !blocks.is_empty());
            }
            previous = token;
        }
    }
    declared
        .values()
        .all(|&(count, is_in_block)| count == 1 || !is_in_block)
        .then(|| Source::new(file.path(), text))
}
