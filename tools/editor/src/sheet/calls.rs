//! Renames a kind of node, or one of its inputs, wherever a document uses it.

use toml_edit::{Item, TableLike};

use super::clipboard::OWN_KINDS;
use super::{spelling, toml};

pub fn is_own_kind(root: &Item, name: &str) -> bool {
    OWN_KINDS.iter().any(|section| toml::get(root, &[section, name]).is_some())
}

pub fn rename_kind(root: &mut Item, old: &str, new: &str) {
    for section in OWN_KINDS {
        // A path alone takes its function's name from its key.
        let path = toml::get(root, &[section, old])
            .and_then(Item::as_str)
            .filter(|own| !own.contains('#'));
        if let Some(named) = path.map(|path| format!("{path}#{old}")) {
            toml::put(root, &[section, old], Some(named.into()));
        }
        toml::rename(root, &[section], old, new);
    }
    toml::rename(root, &["layout"], &format!("subgraph {old}"), &format!("subgraph {new}"));
    let [call, new_call] = [old, new].map(spelling::name);
    toml::change_strings(root, |key, text| {
        if matches!(key, "op" | "model") {
            return (text == old).then(|| new.to_owned());
        }
        replaced(text, calls(key, text, &call), call.len(), &new_call)
    });
}

pub fn rename_input(root: &mut Item, op: &str, old: &str, new: &str) {
    let [call, argument, new_argument] = [op, old, new].map(spelling::name);
    toml::change_strings(root, |key, text| {
        let starts = calls(key, text, &call).into_iter();
        let mut starts =
            Vec::from_iter(starts.filter_map(|at| argument_at(text, at + call.len(), &argument)));
        starts.sort_unstable();
        replaced(text, starts, argument.len(), &new_argument)
    });
    let mut pending = vec![root];
    while let Some(item) = pending.pop() {
        if ["op", "model"]
            .iter()
            .any(|key| toml::get(item, &[key]).and_then(Item::as_str) == Some(op))
        {
            toml::rename(item, &[] as &[&str], old, new);
        }
        pending.extend(
            item.as_table_like_mut().into_iter().flat_map(TableLike::iter_mut).map(|own| own.1),
        );
    }
}

/// Where the calls of a name start, in the string that stands under `key`.
fn calls(key: &str, text: &str, call: &str) -> Vec<usize> {
    // Neither a path nor text in quotes has calls, though `group (1).png` looks like one.
    if matches!(key, "label" | "group" | "name" | "file" | "path" | "default" | "text") {
        return Vec::new();
    }
    let is_call = |&at: &usize| {
        text[..at].matches('\'').count().is_multiple_of(2)
            && !text[..at]
                .ends_with(|letter: char| letter.is_alphanumeric() || "_.".contains(letter))
            && text[at + call.len()..].trim_start().starts_with('(')
    };
    text.match_indices(call).map(|found| found.0).filter(is_call).collect()
}

/// Where an argument's name is, within the brackets that open after `from`.
fn argument_at(text: &str, from: usize, name: &str) -> Option<usize> {
    let (mut depth, mut quote) = (0, None);
    for (at, letter) in text[from..].char_indices() {
        match (letter, quote) {
            ('\'' | '`', None) => quote = Some(letter),
            (_, Some(open)) => quote = (letter != open).then_some(open),
            ('(', None) => depth += 1,
            (')', None) if depth == 1 => return None,
            (')', None) => depth -= 1,
            _ => {}
        }
        if depth == 1 && quote.is_none() && matches!(letter, '(' | ',') {
            let rest = text[from + at + 1..].trim_start();
            if rest.strip_prefix(name).is_some_and(|after| after.trim_start().starts_with('=')) {
                return Some(text.len() - rest.len());
            }
        }
    }
    None
}

/// `starts` rise.
fn replaced(text: &str, starts: Vec<usize>, length: usize, new: &str) -> Option<String> {
    let mut changed = text.to_owned();
    for &at in starts.iter().rev() {
        changed.replace_range(at..at + length, new);
    }
    (!starts.is_empty()).then_some(changed)
}
