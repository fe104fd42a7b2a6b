//! Applies the directives of hand-written WGSL. A file is included once, where it is first named.

use matgraph_graph::script::{BUILT_IN_FOLDER, Content, Directive, Line, check_comments, lines};
use matgraph_graph::{Code, Diagnostic, Diagnostics, Place, Script, Source, limits};

use super::condition::{Definition, holds};
use super::listing::Listing;
use super::request::Request;
use super::snippets::{INCLUDES, Snippets};

#[derive(Default)]
pub(crate) struct Preprocessed {
    pub(crate) listing: Listing,
    pub(crate) snippets: Snippets,
    /// Each `#varyings`. The listing has no members for them yet.
    pub(crate) varyings: Vec<Request>,
    /// The function that each `#host` names.
    pub(crate) hosted: Vec<(String, Place)>,
}

struct Preprocessor<'p> {
    script: &'p Script,
    definitions: &'p [Definition],
    included: Vec<&'p Source>,
    result: Preprocessed,
    faults: Diagnostics,
}

/// An open `#if`.
struct Branch {
    place: Place,
    is_active: bool,
    /// Whether an earlier side was taken, or the whole `#if` is inactive, so that no later side can
    /// be active.
    is_settled: bool,
    has_else: bool,
}

pub(crate) fn preprocess<'p>(
    script: &'p Script,
    definitions: &'p [Definition],
) -> Result<Preprocessed, Diagnostics> {
    let (included, result, faults) = Default::default();
    let mut preprocessor = Preprocessor { script, definitions, included, result, faults };
    preprocessor.file(script.source(), 0);
    if preprocessor.faults.is_empty() { Ok(preprocessor.result) } else { Err(preprocessor.faults) }
}

impl<'p> Preprocessor<'p> {
    /// Preprocesses one file. It recurses once for each level of includes, which is limited.
    fn file(&mut self, source: &'p Source, depth: usize) {
        self.included.push(source);
        self.faults.keep(check_comments(source));
        let mut branches: Vec<Branch> = Vec::new();
        for Line { range, content } in lines(source) {
            let is_active = branches.last().is_none_or(|branch| branch.is_active);
            let directive = match content {
                Content::Directive(directive) => directive,
                Content::Code(code) => {
                    if is_active {
                        self.result.listing.push_line(&code, source.place(range));
                    }
                    continue;
                }
            };
            let (word, place) = (directive.word, source.place(range));
            let outcome = match word {
                "if" | "elif" | "else" | "endif" => self.branch(&directive, &mut branches, &place),
                "include" if is_active => self.include(source, &directive, depth),
                "varyings" if is_active => self.varyings(&directive, &place),
                "host" if is_active => {
                    self.result.hosted.push((directive.text.trim().into(), place.clone()));
                    Ok(())
                }
                "include" | "varyings" | "host" | "parameter" | "switch" | "hook" => Ok(()),
                _ => Err(Diagnostic::error(Code::Syntax, format!("there is no directive `#{word}`"))
                    .with_help("use #if, #elif, #else, #endif, #include, #varyings, #host, #parameter, #switch or #hook")),
            };
            self.faults.keep(outcome.map_err(|fault| fault.at(place)));
        }
        let unclosed = |branch: Branch| {
            Diagnostic::error(Code::Syntax, "this `#if` is never closed")
                .with_help("add `#endif`")
                .at(branch.place)
        };
        self.faults.extend(branches.into_iter().map(unclosed));
    }

    fn varyings(&mut self, directive: &Directive<'_>, place: &Place) -> Result<(), Diagnostic> {
        let request = Request::new(&directive.text, &self.result.listing, place)?;
        self.result.varyings.push(request);
        Ok(())
    }

    fn branch(
        &mut self,
        directive: &Directive<'_>,
        branches: &mut Vec<Branch>,
        place: &Place,
    ) -> Result<(), Diagnostic> {
        let word = directive.word;
        if word == "if" {
            let is_settled = branches.last().is_some_and(|outer| !outer.is_active);
            branches.push(Branch {
                place: place.clone(),
                is_active: false,
                is_settled,
                has_else: false,
            });
        }
        let misplaced = || {
            Diagnostic::error(Code::Syntax, format!("this `#{word}` belongs to no `#if`"))
                .with_help("remove it")
        };
        if word == "endif" {
            return branches.pop().map(drop).ok_or_else(misplaced);
        }
        let branch = branches.last_mut().filter(|branch| !branch.has_else).ok_or_else(misplaced)?;
        branch.has_else = word == "else";
        if branch.has_else && !directive.text.trim().is_empty() {
            return Err(Diagnostic::error(Code::Syntax, "`#else` takes no condition")
                .with_help("use `#elif`"));
        }
        // A condition is parsed even where it cannot matter, so that its mistakes show in every
        // variant.
        branch.is_active =
            (branch.has_else || holds(directive, self.definitions)?) && !branch.is_settled;
        branch.is_settled |= branch.is_active;
        Ok(())
    }

    fn include(
        &mut self,
        from: &Source,
        directive: &Directive<'_>,
        depth: usize,
    ) -> Result<(), Diagnostic> {
        let name = directive.included_name().ok_or_else(|| {
            Diagnostic::error(Code::Syntax, "this include names no file")
                .with_help("write `#include \"name.wgsl\"`")
        })?;
        if name.starts_with(BUILT_IN_FOLDER) {
            let (_, snippets) = INCLUDES.iter().find(|entry| entry.0 == name).ok_or_else(|| {
                Diagnostic::error(Code::UnknownName, format!("there is no include `{name}`"))
                    .suggest(name, INCLUDES.map(|entry| entry.0))
            })?;
            for &snippet in snippets.iter() {
                self.result.snippets.add(snippet);
            }
            return Ok(());
        }
        let file = self.script.include(from, name)?;
        if depth == limits::NESTING {
            return Err(Diagnostic::error(
                Code::Limit,
                format!("includes are nested more than {depth} deep"),
            )
            .with_help("flatten some of the levels"));
        }
        if self.included.iter().all(|known| known.path() != file.path()) {
            self.file(file, depth + 1);
        }
        Ok(())
    }
}
