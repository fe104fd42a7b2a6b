//! A tree of tables, lists and values, which TOML and JSON both parse into. Native files and glTF
//! are read from it.
//!
//! Each entry keeps its place in the file, so that a message can point at it. `Reader` collects
//! errors and goes on, so one run lists them all.

pub(crate) mod json;

use std::ops::Range;

use rustc_hash::FxHashSet;
use smol_str::SmolStr;

use crate::{Code, Diagnostic, Diagnostics, Place, Source};

#[derive(Clone, Debug)]
pub(crate) struct Tree {
    pub(crate) kind: Kind,
    pub(crate) range: Range<usize>,
}

#[derive(Clone, Debug)]
pub(crate) enum Kind {
    Boolean(bool),
    Integer(i32),
    Float(f32),
    Text(String),
    List(Vec<Tree>),
    Table(Vec<Entry>),
    /// A date or a null, which no key takes.
    Other,
}

#[derive(Clone, Debug)]
pub(crate) struct Entry {
    pub(crate) key: SmolStr,
    pub(crate) key_range: Range<usize>,
    pub(crate) value: Tree,
}

impl From<Kind> for Tree {
    fn from(kind: Kind) -> Tree {
        Tree { kind, range: 0..0 }
    }
}

impl Kind {
    /// Reads a float from its digits, since going through `f64` can round twice.
    pub(crate) fn float(digits: &str) -> Kind {
        digits.replace('_', "").parse().map_or(Kind::Other, Kind::Float)
    }

    pub(crate) fn text(text: impl Into<String>) -> Kind {
        Kind::Text(text.into())
    }

    pub(crate) fn floats(floats: &[f32]) -> Kind {
        Kind::List(floats.iter().map(|&x| Kind::Float(x).into()).collect())
    }

    pub(crate) fn table<K: Into<SmolStr>>(pairs: impl IntoIterator<Item = (K, Kind)>) -> Kind {
        Kind::Table(entries(pairs))
    }

    pub(crate) fn as_float(&self) -> Option<f32> {
        match *self {
            Kind::Integer(n) => Some(n as f32),
            Kind::Float(x) => Some(x),
            _ => None,
        }
    }
}

/// The entries of a table that is to be written, and so has no places.
pub(crate) fn entries<K: Into<SmolStr>>(pairs: impl IntoIterator<Item = (K, Kind)>) -> Vec<Entry> {
    let entry =
        |(key, kind): (K, Kind)| Entry { key: key.into(), key_range: 0..0, value: kind.into() };
    pairs.into_iter().map(entry).collect()
}

/// The `f64` that prints with the same digits as `x`.
pub(crate) fn widen(x: f32) -> f64 {
    x.to_string().parse().unwrap_or(x.into())
}

pub(crate) fn find<'t>(entries: &'t [Entry], key: &str) -> Option<&'t Tree> {
    entries.iter().find(|entry| entry.key == key).map(|entry| &entry.value)
}

/// Reads the parts of a tree by their expected shapes, and collects the faults.
pub(crate) struct Reader<'a> {
    pub(crate) request: &'a crate::Request<'a>,
    pub(crate) source: Source,
    pub(crate) faults: Diagnostics,
}

impl<'a> Reader<'a> {
    pub(crate) fn new(request: &'a crate::Request<'a>, source: Source) -> Reader<'a> {
        Reader { request, source, faults: Diagnostics::default() }
    }

    pub(crate) fn place(&self, tree: &Tree) -> Place {
        self.source.place(tree.range.clone())
    }

    pub(crate) fn key_place(&self, entry: &Entry) -> Place {
        self.source.place(entry.key_range.clone())
    }

    pub(crate) fn keep_at<T>(&mut self, result: Result<T, Diagnostic>, place: Place) -> Option<T> {
        self.faults.keep(result.map_err(|fault| fault.at(place)))
    }

    pub(crate) fn keep_all_at<T>(
        &mut self,
        result: Result<T, Diagnostics>,
        place: Place,
    ) -> Option<T> {
        result.map_err(|faults| self.report_at(faults, &place)).ok()
    }

    /// Reports some diagnostics. Those without a place of their own get `place`.
    pub(crate) fn report_at(&mut self, faults: Diagnostics, place: &Place) {
        self.faults.extend(faults.into_iter().map(|fault| fault.at(place.clone())));
    }

    pub(crate) fn expected<T>(&mut self, tree: &Tree, what: &str) -> Option<T> {
        let found = match tree.kind {
            Kind::Boolean(_) => "a boolean",
            Kind::Integer(_) | Kind::Float(_) => "a number",
            Kind::Text(_) => "this text",
            Kind::List(_) => "this list",
            Kind::Table(_) => "a table",
            Kind::Other => "a date or a null",
        };
        let fault =
            Diagnostic::error(Code::InvalidValue, format!("expected {what}, but found {found}"));
        self.keep_at(Err(fault), self.place(tree))
    }

    pub(crate) fn text<'t>(&mut self, tree: &'t Tree) -> Option<&'t str> {
        match &tree.kind {
            Kind::Text(text) => Some(text),
            _ => self.expected(tree, "text in quotes"),
        }
    }

    pub(crate) fn boolean(&mut self, tree: &Tree) -> Option<bool> {
        match tree.kind {
            Kind::Boolean(value) => Some(value),
            _ => self.expected(tree, "true or false"),
        }
    }

    pub(crate) fn number(&mut self, tree: &Tree) -> Option<f32> {
        tree.kind
            .as_float()
            .filter(|number| number.is_finite())
            .or_else(|| self.expected(tree, "a finite number"))
    }

    /// One of a list of words.
    pub(crate) fn word<T>(
        &mut self,
        tree: &Tree,
        what: &str,
        words: impl IntoIterator<Item = (T, &'static str)>,
    ) -> Option<T> {
        let text = self.text(tree)?;
        let mut known = Vec::new();
        for (value, word) in words {
            if word == text {
                return Some(value);
            }
            known.push(word);
        }
        let fault = Diagnostic::error(Code::InvalidValue, format!("there is no {what} `{text}`"));
        let fault = fault.with_help(format!("use one of: {}", known.join(", ")));
        self.keep_at(Err(fault.suggest(text, known)), self.place(tree))
    }

    /// A table whose keys are the author's. An absent or faulty one has no entries.
    pub(crate) fn table<'t>(&mut self, tree: impl Into<Option<&'t Tree>>) -> &'t [Entry] {
        let Some(tree) = tree.into() else { return &[] };
        let Kind::Table(entries) = &tree.kind else {
            return self.expected(tree, "a table").unwrap_or_default();
        };
        let mut seen = FxHashSet::default();
        for entry in entries.iter().filter(|entry| !seen.insert(&entry.key)) {
            let fault =
                Diagnostic::error(Code::DuplicateName, format!("`{}` is given twice", entry.key));
            self.faults.push(fault.with_help("remove one of them").at(self.key_place(entry)));
        }
        entries
    }

    /// A table with fixed keys. Reports any other key.
    pub(crate) fn fields<'t, const N: usize>(
        &mut self,
        tree: impl Into<Option<&'t Tree>>,
        owner: &str,
        keys: [&str; N],
    ) -> [Option<&'t Tree>; N] {
        let entries = self.table(tree);
        for entry in entries.iter().filter(|entry| !keys.contains(&entry.key.as_str())) {
            let fault =
                Diagnostic::error(Code::UnknownKey, format!("{owner} has no key `{}`", entry.key));
            self.faults.push(fault.suggest(&entry.key, keys).at(self.key_place(entry)));
        }
        keys.map(|key| find(entries, key))
    }
}
