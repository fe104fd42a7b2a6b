//! Reads `[functions]`: the subgraphs that a file takes from other native files.

use std::path::Path;
use std::sync::{Arc, PoisonError};

use super::wiring::Subgraphs;
use crate::tree::{Kind, Reader, Tree, find, json};
use crate::{Code, Diagnostic, Diagnostics, NodeDef, Request};

/// The kinds of node that one file defines, by their keys, and the diagnostics from reading them.
#[derive(Clone, Default)]
pub(crate) struct FunctionFile {
    kinds: Arc<Subgraphs>,
    faults: Diagnostics,
}

impl Reader<'_> {
    /// An entry of `functions`: `path`, or `path#name` where the key is not the subgraph's name.
    pub(super) fn function(&mut self, key: &str, tree: &Tree) -> Option<Arc<NodeDef>> {
        let text = self.text(tree)?;
        let is_whole = self.request.loader().recognizes(text);
        let (reference, name) = text.rsplit_once('#').filter(|_| !is_whole).unwrap_or((text, key));
        let (path, place) = (self.request.locate(reference), self.place(tree));
        let file = self.keep_at(function_file(self.request, &path), place.clone())?;
        let is_broken = file.faults.has_errors();
        self.report_at(file.faults, &place);
        if !is_broken && !file.kinds.contains_key(name) {
            let mut known: Vec<&str> = file.kinds.keys().map(|key| key.as_str()).collect();
            known.sort_unstable();
            let message = format!("`{reference}` has no subgraph `{name}`");
            let fault = Diagnostic::error(Code::UnknownName, message)
                .with_help("define it there, under `subgraphs`")
                .suggest(name, known);
            self.faults.push(fault.at(place));
        }
        file.kinds.get(name)?.clone()
    }
}

/// Reads a file of functions, once in each load however many files import from it. It recurses once
/// for each file of a chain, whose length is limited.
fn function_file(request: &Request<'_>, path: &Path) -> Result<FunctionFile, Diagnostic> {
    request.check_next(path)?;
    let known = || request.function_files().lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(file) = known().get(path) {
        // The file's errors have been listed already, but one must be repeated so that this load
        // fails too.
        let mut faults = Diagnostics::default();
        faults.extend(file.faults.iter().find(|f| f.severity() == crate::Severity::Error).cloned());
        return Ok(FunctionFile { kinds: file.kinds.clone(), faults });
    }
    let name = path.to_string_lossy().to_lowercase();
    let parse = match () {
        _ if name.ends_with(".mat.toml") => super::toml::parse,
        _ if name.ends_with(".mat.json") => json::parse,
        _ => {
            let message = format!("`{}` is not a native file", path.display());
            return Err(Diagnostic::error(Code::Unsupported, message)
                .with_help("functions come from .mat.toml and .mat.json files"));
        }
    };
    let bytes = request.read(path)?;
    let inner = Request::new(request.loader(), path, &bytes, None, Some(request));
    let (root, source) = super::parsed(&inner, parse)?;
    let mut reader = Reader::new(&inner, source);
    let kinds = match &root.kind {
        Kind::Table(entries) => reader.check_version(find(entries, "format")).map(|()| {
            let [own, custom, taken] =
                ["subgraphs", "custom", "functions"].map(|key| find(entries, key));
            reader.subgraphs(own, custom, taken)
        }),
        _ => reader.expected(&root, "a table"),
    };
    reader.faults.tidy();
    let file = FunctionFile { kinds: kinds.unwrap_or_default().into(), faults: reader.faults };
    known().insert(path.to_owned(), file.clone());
    Ok(file)
}
