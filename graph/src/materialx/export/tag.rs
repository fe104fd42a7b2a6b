//! XML elements to write, and the names that MaterialX allows.

use std::fmt::{self, Display, Formatter};

use rustc_hash::FxHashMap;

#[derive(Clone)]
pub(super) struct Tag {
    pub(super) kind: String,
    pub(super) attributes: Vec<(&'static str, String)>,
    pub(super) children: Vec<Tag>,
}

impl Tag {
    pub(super) fn new(kind: &str, name: &str) -> Tag {
        Tag { kind: kind.into(), attributes: vec![("name", name.into())], children: Vec::new() }
    }

    pub(super) fn with(mut self, key: &'static str, value: impl ToString) -> Tag {
        self.attributes.push((key, value.to_string()));
        self
    }

    pub(super) fn with_some(self, key: &'static str, value: Option<impl ToString>) -> Tag {
        value.into_iter().fold(self, |tag, value| tag.with(key, value))
    }

    pub(super) fn get(&self, key: &str) -> Option<&str> {
        self.attributes.iter().find(|entry| entry.0 == key).map(|entry| entry.1.as_str())
    }

    fn write(&self, depth: usize, f: &mut Formatter<'_>) -> fmt::Result {
        let indent = "  ".repeat(depth);
        write!(f, "{indent}<{}", self.kind)?;
        for (key, value) in &self.attributes {
            // XML cannot hold most control characters, even escaped.
            write!(
                f,
                " {key}=\"{}\"",
                quick_xml::escape::escape(value.replace(char::is_control, " "))
            )?;
        }
        if self.children.is_empty() {
            return writeln!(f, " />");
        }
        writeln!(f, ">")?;
        self.children.iter().try_for_each(|child| child.write(depth + 1, f))?;
        writeln!(f, "{indent}</{}>", self.kind)
    }
}

impl Display for Tag {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.write(0, f)
    }
}

/// The names of one scope, each with the last number that was added to it.
#[derive(Default)]
pub(super) struct Names(FxHashMap<String, usize>);

impl Names {
    /// A free ASCII identifier, as near to `wish` as can be.
    pub(super) fn claim(&mut self, wish: &str) -> String {
        let mut base = wish.replace(|letter: char| !letter.is_ascii_alphanumeric(), "_");
        if base.chars().next().is_none_or(|first| first.is_ascii_digit()) {
            base.insert(0, '_');
        }
        let mut name = base.clone();
        while self.0.contains_key(&name) {
            let number = self.0.entry(base.clone()).or_default();
            *number += 1;
            name = format!("{base}_{number}");
        }
        self.0.insert(name.clone(), 1);
        name
    }
}
