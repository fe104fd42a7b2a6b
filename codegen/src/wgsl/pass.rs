//! A host's WGSL for one pass.

use matgraph_graph::{Code, Diagnostic, Diagnostics, Source};

use super::snippets::{Snippet, Snippets};

/// What `#include` can name. The material's functions are there whether they are named or not.
const INCLUDES: [(&str, Option<Snippet>); 3] = [
    ("matgraph/material", None),
    ("matgraph/shading", Some(Snippet::Shading)),
    ("matgraph/environment", Some(Snippet::Environment)),
];

/// The WGSL of a host's pass, which calls `mg_surface` and the other generated functions.
///
/// The lines `#include "matgraph/shading"` and `#include "matgraph/environment"` bring in the
/// shading library.
#[derive(Clone, Debug)]
pub struct PassSource {
    pub(super) source: Source,
    /// The source with each directive turned into a comment of the same length.
    pub(super) text: String,
    pub(super) snippets: Snippets,
}

impl PassSource {
    /// Reads a pass. `name` is the file that messages point into.
    pub fn new(name: &str, wgsl: &str) -> Result<PassSource, Diagnostics> {
        let source = Source::new(name, wgsl.trim_start_matches('\u{feff}'));
        let (mut text, mut snippets, mut faults) =
            (String::new(), Snippets::default(), Diagnostics::default());
        for line in source.text().split_inclusive('\n') {
            let Some(directive) = line.trim_start().strip_prefix('#') else {
                text.push_str(line);
                continue;
            };
            let place = source.place(text.len()..text.len() + line.trim_end().len());
            if let Some(Some(snippet)) =
                faults.keep(include(directive).map_err(|fault| fault.at(place)))
            {
                snippets.add(snippet);
            }
            text.push_str(&line.replacen("#i", "//", 1));
        }
        if faults.is_empty() { Ok(PassSource { source, text, snippets }) } else { Err(faults) }
    }

    /// The file that messages point into.
    pub fn name(&self) -> &str {
        self.source.path().to_str().unwrap_or_default()
    }
}

fn include(directive: &str) -> Result<Option<Snippet>, Diagnostic> {
    let Some(name) = directive.strip_prefix("include").and_then(|rest| rest.split('"').nth(1))
    else {
        return Err(Diagnostic::error(Code::Syntax, "this is no directive")
            .with_help("the one directive is `#include \"name\"`"));
    };
    INCLUDES.iter().find(|entry| entry.0 == name).map(|entry| entry.1).ok_or_else(|| {
        Diagnostic::error(Code::UnknownName, format!("there is no include `{name}`"))
            .suggest(name, INCLUDES.map(|entry| entry.0))
    })
}
