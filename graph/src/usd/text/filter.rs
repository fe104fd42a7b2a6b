//! Cuts a text layer down to what composition and shading read, and notes where each part was.
//!
//! The parser of `openusd` recurses without a limit, fills a short tuple from uninitialised memory,
//! keeps no places, and refuses some valid metadata and types. The text that this filter lets
//! through triggers none of that.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::lexer::{Kind, Lexer, Token};
use super::syntax_error;
use crate::limits::{nesting_error, too_long_array};
use crate::usd::budget::Budget;
use crate::usd::layer::is_shading_attribute;
use crate::usd::{paths, values};
use crate::{Diagnostic, Limits, Source};

const LIST_EDITS: [&str; 5] = ["add", "append", "delete", "prepend", "reorder"];
const LAYER_KEYS: &[&str] =
    &["defaultPrim", "subLayers", "timeCodesPerSecond", "framesPerSecond", "relocates"];
#[rustfmt::skip]
const PRIM_KEYS: &[&str] = &[
    "active", "instanceable", "inherits", "specializes", "references", "payload", "variants",
    "variantSets", "relocates", "clips",
];
const ATTRIBUTE_KEYS: &[&str] = &["colorSpace", "displayName", "displayGroup", "hidden"];

type Outcome<T = ()> = Result<T, Diagnostic>;

#[derive(Default)]
pub(super) struct Kept {
    /// The kept text, with one token on each line.
    pub(super) text: String,
    /// Where each line was in the file.
    pub(super) lines: Vec<Range<usize>>,
    /// Where the name of each prim and attribute is, by its path.
    pub(super) ranges: FxHashMap<String, Range<usize>>,
    /// Where the asset path of each sublayer is.
    pub(super) sublayers: Vec<Range<usize>>,
}

struct Filter<'t> {
    source: &'t Source,
    limits: &'t Limits,
    budget: &'t Budget,
    lexer: Lexer<'t>,
    ahead: Token<'t>,
    kept: Kept,
}

pub(super) fn run(source: &Source, limits: &Limits, budget: &Budget) -> Outcome<Kept> {
    let mut lexer = Lexer::new(source.text());
    let ahead = lexer.next_token();
    let mut filter = Filter { source, limits, budget, lexer, ahead, kept: Kept::default() };
    filter.emit("#usda 1.0", 0..5)?;
    filter.note(paths::ROOT.into(), 0..5)?;
    filter.metadata(LAYER_KEYS)?;
    while filter.ahead.kind != Kind::End {
        filter.statement(paths::ROOT, 0)?;
    }
    Ok(filter.kept)
}

impl<'t> Filter<'t> {
    /// Filters one statement. It recurses once for each level of prims and variants, which is
    /// limited.
    fn statement(&mut self, owner: &str, depth: usize) -> Outcome {
        let first = self.ahead.clone();
        if depth > self.limits.nesting {
            return Err(self.blame(nesting_error("prims", self.limits.nesting), &first));
        }
        match (first.kind, first.text) {
            (Kind::Mark(b';'), _) => self.next().map(drop),
            (Kind::Word, "def" | "over" | "class") => {
                self.copy()?;
                if self.ahead.kind == Kind::Word {
                    self.copy()?;
                }
                let name = self.name("the prim's name in quotes", b"/.{}[]")?;
                self.body(paths::child(owner, name.text), name.range, depth)
            }
            (Kind::Word, "variantSet") => {
                self.copy()?;
                let set = self.name("the set's name in quotes", b"{}=")?;
                self.copy_mark(b'=')?;
                self.copy_mark(b'{')?;
                while self.ahead.kind != Kind::Mark(b'}') {
                    let name = self.name("a variant's name in quotes", b"{}=")?;
                    self.body(paths::variant(owner, set.text, name.text), name.range, depth)?;
                }
                self.copy_mark(b'}')
            }
            (Kind::Word, _) => self.property(owner),
            _ => Err(self.unexpected(&first, "a prim or a property")),
        }
    }

    fn name(&mut self, wanted: &str, forbidden: &[u8]) -> Outcome<Token<'t>> {
        let name = self.copy()?;
        let is_name = !name.text.is_empty()
            && !name
                .text
                .bytes()
                .any(|byte| forbidden.contains(&byte) || b"\"\\\r\n".contains(&byte));
        if name.kind == Kind::Text && is_name {
            Ok(name)
        } else {
            Err(self.unexpected(&name, wanted))
        }
    }

    fn body(&mut self, path: String, range: Range<usize>, depth: usize) -> Outcome {
        if self.kept.ranges.contains_key(&path) {
            let error = syntax_error(&format!("it has `{path}` twice"));
            return Err(error.with_help("rename one, or join them").at(self.source.place(range)));
        }
        self.note(path.clone(), range)?;
        self.metadata(PRIM_KEYS)?;
        self.copy_mark(b'{')?;
        let mut attributes = 0;
        while self.ahead.kind != Kind::Mark(b'}') {
            let is_prim = matches!(self.ahead.text, "def" | "over" | "class");
            let before = self.kept.lines.len();
            self.statement(&path, depth + 1)?;
            // The parser compares each attribute with those before it, so that work is charged
            // here.
            if !is_prim && self.kept.lines.len() > before {
                attributes += 1;
                self.budget.spend_bytes(attributes)?;
            }
        }
        self.copy_mark(b'}')
    }

    /// An attribute, a relationship or a `reorder`: some words, of which the last is the name.
    fn property(&mut self, owner: &str) -> Outcome {
        let edit = self.next_if(|token| LIST_EDITS.contains(&token.text))?;
        while self
            .next_if(|token| matches!(token.text, "custom" | "uniform" | "varying" | "config"))?
            .is_some()
        {}
        let ty = self.word("a type")?;
        if matches!(ty.text, "nameChildren" | "properties" | "rootPrims") {
            self.mark(b'=')?;
            return self.skip_value();
        }
        let is_array = self.next_if(|token| token.kind == Kind::Mark(b'['))?.is_some();
        if is_array {
            self.mark(b']')?;
        }
        let name = self.word("the property's name")?;
        let suffix = match self.next_if(|token| token.kind == Kind::Mark(b'.'))? {
            Some(_) => Some(self.word("`connect` or `timeSamples`")?),
            None => None,
        };
        let has_value = self.next_if(|token| token.kind == Kind::Mark(b'='))?.is_some();
        let is_reorder = edit.as_ref().is_some_and(|edit| edit.text == "reorder");
        if ty.text == "rel" || is_reorder || !is_shading_attribute(name.text) {
            if has_value {
                self.skip_value()?;
            }
            return self.skip_metadata();
        }

        let type_name = [ty.text, if is_array { "[]" } else { "" }].concat();
        if let Some(edit) = edit {
            self.emit(edit.text, edit.range)?;
        }
        self.emit(&type_name, ty.range)?;
        self.emit(name.text, name.range.clone())?;
        self.note(format!("{owner}.{}", name.text), name.range.clone())?;
        let Some(suffix) = suffix else {
            if has_value {
                self.typed_value(&type_name, " =", name.range)?;
            }
            return self.metadata(ATTRIBUTE_KEYS);
        };
        match suffix.text {
            "timeSamples" if has_value => {
                self.typed_value(&type_name, ".timeSamples =", suffix.range)?
            }
            "connect" if has_value => {
                self.emit(".connect =", suffix.range)?;
                self.list(Self::copy_path)?;
            }
            "spline" if has_value => {
                self.emit(".spline = {}", suffix.range)?;
                self.skip_value()?;
            }
            _ => return Err(self.unexpected(&suffix, "`connect =` or `timeSamples =`")),
        }
        self.skip_metadata()
    }

    /// A value or a table of time samples. One of a type that no node takes gets a stand-in, so
    /// that it is an error only where a material uses it.
    fn typed_value(&mut self, type_name: &str, opening: &str, range: Range<usize>) -> Outcome {
        if values::type_of(type_name).is_none() {
            self.emit("(default = {})", range)?;
            return self.skip_value().and_then(|()| self.skip_metadata());
        }
        self.emit(opening, range)?;
        let width = type_name.bytes().find(|byte| (b'2'..=b'4').contains(byte));
        self.copy_value(width.map_or(0, |digit| (digit - b'0').into()))
    }

    /// Copies a token or a bracketed group, in which each tuple must have `width` members.
    fn copy_value(&mut self, width: usize) -> Outcome {
        // The deepest value is a table of samples that are arrays of tuples, or matrices.
        const DEEPEST: usize = 3;
        let mut open: Vec<(Token<'t>, usize)> = Vec::new();
        loop {
            let token = self.next()?;
            match (token.kind, open.first().map(|group| group.0.kind)) {
                // The parser takes no asset among samples, and the declared type says what it is.
                (Kind::Asset, Some(Kind::Mark(b'{'))) => {
                    self.keep(&Token { kind: Kind::Text, ..token.clone() })?
                }
                _ => self.keep(&token)?,
            }
            match token.kind {
                Kind::Mark(b',' | b':' | b'=' | b';') => {}
                Kind::Mark(b')' | b']' | b'}') => {
                    let Some((opening, count)) = open.pop() else {
                        return Err(self.unexpected(&token, "a value"));
                    };
                    if opening.kind == Kind::Mark(b'(') && (count != width || width == 0) {
                        let cause = format!("this tuple has {count} members, and its type {width}");
                        return Err(self.blame(syntax_error(&cause), &opening));
                    }
                    if opening.kind == Kind::Mark(b'[') && count > self.limits.array_length {
                        let error = too_long_array("this value", self.limits.array_length);
                        return Err(self.blame(error, &opening));
                    }
                }
                Kind::Mark(b'(' | b'[' | b'{') if open.len() < DEEPEST => {
                    open.last_mut().into_iter().for_each(|group| group.1 += 1);
                    open.push((token, 0));
                }
                Kind::Mark(_) => return Err(self.unexpected(&token, "a value")),
                _ => open.last_mut().into_iter().for_each(|group| group.1 += 1),
            }
            if open.is_empty() {
                return Ok(());
            }
        }
    }

    /// Copies the entries with these keys, if metadata follows.
    fn metadata(&mut self, keys: &[&str]) -> Outcome {
        if self.ahead.kind != Kind::Mark(b'(') {
            return Ok(());
        }
        self.copy()?;
        let start = self.kept.lines.len();
        while self.ahead.kind != Kind::Mark(b')') {
            if self
                .next_if(|token| matches!(token.kind, Kind::Text | Kind::Mark(b';' | b',')))?
                .is_some()
            {
                continue;
            }
            let edit = self.next_if(|token| LIST_EDITS.contains(&token.text))?;
            let key = self.word("a key or `)`")?;
            let equals = self.mark(b'=')?;
            if !keys.contains(&key.text) {
                self.skip_value()?;
                continue;
            }
            // The parser compares a list's items with those of the lists before it, so that work is
            // charged here.
            self.budget.spend(self.kept.lines.len() - start)?;
            edit.iter().chain([&key, &equals]).try_for_each(|token| self.keep(token))?;
            match key.text {
                "subLayers" => self.list(|own| {
                    own.kept.sublayers.push(own.ahead.range.clone());
                    own.copy_target()
                })?,
                "references" | "payload" => self.list(Self::copy_target)?,
                "inherits" | "specializes" => self.list(Self::copy_path)?,
                "relocates" | "clips" => {
                    self.emit("{}", key.range)?;
                    self.skip_value()?;
                }
                "active" if self.ahead.kind == Kind::Number => {
                    let flag = self.next()?;
                    self.emit(if flag.text == "0" { "false" } else { "true" }, flag.range)?;
                }
                _ => self.copy_value(0)?,
            }
        }
        self.copy_mark(b')')
    }

    /// `None`, one item, or any number in brackets.
    fn list(&mut self, item: fn(&mut Self) -> Outcome) -> Outcome {
        match (self.ahead.kind, self.ahead.text) {
            (Kind::Word, "None") => return self.copy().map(drop),
            (Kind::Mark(b'['), _) => self.copy()?,
            _ => return item(self),
        };
        let mut count = 0;
        while self.ahead.kind != Kind::Mark(b']') {
            count += 1;
            self.budget.spend_bytes(count)?;
            item(self)?;
            if self.ahead.kind != Kind::Mark(b']') {
                self.copy_mark(b',')?;
            }
        }
        self.copy_mark(b']')
    }

    fn copy_path(&mut self) -> Outcome {
        let path = self.copy()?;
        if path.kind == Kind::Path { Ok(()) } else { Err(self.unexpected(&path, "a `</path>`")) }
    }

    fn copy_target(&mut self) -> Outcome {
        let first = self.copy()?;
        match (first.kind, self.ahead.kind) {
            (Kind::Asset, Kind::Path) => self.copy_path()?,
            (Kind::Asset | Kind::Path, _) => {}
            _ => return Err(self.unexpected(&first, "an `@asset@` or a `</path>`")),
        }
        self.metadata(&["offset", "scale"])
    }

    fn skip_value(&mut self) -> Outcome {
        let mut depth = 0_usize;
        loop {
            let token = self.next()?;
            match token.kind {
                Kind::Mark(b'(' | b'[' | b'{') => depth += 1,
                Kind::Mark(b')' | b']' | b'}') if depth > 0 => depth -= 1,
                Kind::Mark(_) if depth == 0 => return Err(self.unexpected(&token, "a value")),
                // An array edit is `edit [...]`.
                Kind::Word if token.text == "edit" => continue,
                _ => {}
            }
            if depth == 0 {
                return Ok(());
            }
        }
    }

    fn skip_metadata(&mut self) -> Outcome {
        if self.ahead.kind == Kind::Mark(b'(') { self.skip_value() } else { Ok(()) }
    }

    fn next(&mut self) -> Outcome<Token<'t>> {
        if matches!(self.ahead.kind, Kind::End | Kind::Unclosed) {
            return Err(self.unexpected(&self.ahead, "more"));
        }
        Ok(std::mem::replace(&mut self.ahead, self.lexer.next_token()))
    }

    fn next_if(&mut self, is_wanted: impl Fn(&Token<'t>) -> bool) -> Outcome<Option<Token<'t>>> {
        if is_wanted(&self.ahead) { self.next().map(Some) } else { Ok(None) }
    }

    fn word(&mut self, wanted: &str) -> Outcome<Token<'t>> {
        self.next_if(|token| token.kind == Kind::Word)?
            .ok_or_else(|| self.unexpected(&self.ahead, wanted))
    }

    fn mark(&mut self, mark: u8) -> Outcome<Token<'t>> {
        let found = self.next_if(|token| token.kind == Kind::Mark(mark))?;
        found.ok_or_else(|| self.unexpected(&self.ahead, &format!("`{}`", char::from(mark))))
    }

    fn copy(&mut self) -> Outcome<Token<'t>> {
        let token = self.next()?;
        self.keep(&token).map(|()| token)
    }

    fn copy_mark(&mut self, mark: u8) -> Outcome {
        self.mark(mark).and_then(|token| self.keep(&token))
    }

    /// Emits a token in a spelling that the parser takes as just one token.
    fn keep(&mut self, token: &Token<'t>) -> Outcome {
        let plain = || token.text.replace(['\r', '\n'], " ");
        let spelling = match token.kind {
            Kind::Number => match token.text.parse::<f64>() {
                Ok(number) => number.to_string(),
                Err(_) => return Err(self.unexpected(token, "a number")),
            },
            Kind::Text => format!(
                "\"{}\"",
                plain().replace("\\\\", "\\").replace('\\', "/").replace('"', "'")
            ),
            Kind::Asset => format!("@@@{}@@@", plain().replace("@@@", "@@").trim_matches('@')),
            Kind::Path => format!("<{}>", token.text),
            _ => return self.emit(token.text, token.range.clone()),
        };
        self.emit(&spelling, token.range.clone())
    }

    fn emit(&mut self, text: &str, range: Range<usize>) -> Outcome {
        self.kept.text.extend([text, "\n"]);
        self.kept.lines.push(range);
        self.budget.spend_bytes(text.len())
    }

    fn note(&mut self, path: String, range: Range<usize>) -> Outcome {
        self.budget.spend_bytes(path.len())?;
        self.kept.ranges.entry(path).or_insert(range);
        Ok(())
    }

    fn unexpected(&self, token: &Token<'t>, wanted: &str) -> Diagnostic {
        let cause = match token.kind {
            Kind::End => "it ends too soon".to_owned(),
            Kind::Unclosed => format!("this `{}` is never closed", token.text),
            _ => format!("{wanted} should come here"),
        };
        self.blame(syntax_error(&cause), token)
    }

    fn blame(&self, fault: Diagnostic, token: &Token<'t>) -> Diagnostic {
        fault.at(self.source.place(token.range.clone()))
    }
}
