//! Reads glTF's optional fields. An absent one is no fault.

use crate::tree::{Entry, Kind, Reader, Tree, find};
use crate::{Code, Diagnostic, Value};

/// A JSON object. An absent or faulty one is empty.
#[derive(Clone, Copy)]
pub(super) struct Object<'t>(pub(super) &'t [Entry]);

impl<'t> Object<'t> {
    pub(super) fn get(self, key: &str) -> Option<&'t Tree> {
        find(self.0, key).filter(|tree| !matches!(tree.kind, Kind::Other))
    }
}

impl Reader<'_> {
    pub(super) fn object<'t>(&mut self, tree: Option<&'t Tree>) -> Object<'t> {
        Object(self.table(tree))
    }

    pub(super) fn object_of<'t>(&mut self, tree: Option<&'t Tree>, keys: &[&str]) -> Object<'t> {
        let object = self.object(tree);
        self.check_keys(object, keys);
        object
    }

    /// Warns of each key that is neither among `keys` nor common to all objects.
    pub(super) fn check_keys(&mut self, object: Object<'_>, keys: &[&str]) {
        let is_known =
            |key: &str| keys.contains(&key) || matches!(key, "name" | "extensions" | "extras");
        for entry in object.0.iter().filter(|entry| !is_known(&entry.key)) {
            let warning = Diagnostic::warning(
                Code::UnknownKey,
                format!("glTF has no `{}` here, so it is left out", entry.key),
            );
            self.faults
                .push(warning.suggest(&entry.key, keys.iter().copied()).at(self.key_place(entry)));
        }
    }

    /// The `extensions` of an object, with a warning for each that is not among `known`.
    pub(super) fn extensions<'t>(&mut self, owner: Object<'t>, known: &[&str]) -> Object<'t> {
        let extensions = self.object(owner.get("extensions"));
        for entry in extensions.0.iter().filter(|entry| !known.contains(&entry.key.as_str())) {
            let warning = Diagnostic::warning(
                Code::Unsupported,
                format!("the extension `{}` is not drawn", entry.key),
            );
            self.faults.push(warning.at(self.key_place(entry)));
        }
        extensions
    }

    pub(super) fn list<'t>(&mut self, tree: Option<&'t Tree>) -> &'t [Tree] {
        match tree {
            Some(Tree { kind: Kind::List(items), .. }) => items,
            Some(other) => self.expected(other, "a list").unwrap_or_default(),
            None => &[],
        }
    }

    pub(super) fn index(&mut self, tree: Option<&Tree>) -> Option<usize> {
        match tree?.kind {
            Kind::Integer(n) if n >= 0 => Some(n as usize),
            Kind::Float(x) if x >= 0.0 && x.fract() == 0.0 => Some(x as usize),
            _ => self.expected(tree?, "a whole number from 0"),
        }
    }

    /// Reads a number that stands for a word. Returns `None` for the first word, which is the
    /// default.
    pub(super) fn choice(
        &mut self,
        tree: Option<&Tree>,
        words: &[(usize, &'static str)],
    ) -> Option<&'static str> {
        let number = self.index(tree)?;
        if words.iter().all(|word| word.0 != number) {
            let message = format!("glTF has no {number} here, so it is read as {}", words[0].0);
            let known: Vec<String> = words.iter().map(|word| word.0.to_string()).collect();
            let warning = Diagnostic::warning(Code::InvalidValue, message)
                .with_help(format!("use one of: {}", known.join(", ")));
            self.faults.push(warning.at(self.place(tree?)));
        }
        words[1..].iter().find(|word| word.0 == number).map(|word| word.1)
    }

    /// The item at `index` in the top-level list `key`, and that index as a number.
    pub(super) fn item<'t>(
        &mut self,
        root: Object<'t>,
        key: &str,
        index: Option<&Tree>,
    ) -> Option<(usize, &'t Tree)> {
        let (at, items) = (self.index(index)?, self.list(root.get(key)));
        let fault = || {
            Diagnostic::error(Code::UnknownName, format!("`{key}` has no item {at}"))
                .with_help(format!("it has {}, counted from 0", items.len()))
        };
        self.keep_at(items.get(at).map(|item| (at, item)).ok_or_else(fault), self.place(index?))
    }

    /// A number or a list of numbers, of the type of its default.
    pub(super) fn numbers(&mut self, tree: Option<&Tree>, default: Value) -> Value {
        let Some(tree) = tree else { return default };
        let floats: Option<Vec<f32>> = match &tree.kind {
            Kind::List(items) => items.iter().map(|item| item.kind.as_float()).collect(),
            kind => kind.as_float().map(|x| vec![x]),
        };
        let value = floats.and_then(|floats| Value::from_floats(default.ty(), &floats));
        let wanted = match default.floats().len() {
            1 => "a finite number".to_owned(),
            count => format!("a list of {count} finite numbers"),
        };
        value.filter(Value::is_finite).or_else(|| self.expected(tree, &wanted)).unwrap_or(default)
    }
}
