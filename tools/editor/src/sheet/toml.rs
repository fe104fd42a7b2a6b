//! Small changes to a TOML document that leave its comments and order alone.

use toml_edit::{Item, Key, Table, TableLike};

/// The keys that lead from the root to an item.
pub type KeyPath = Vec<String>;

pub fn get<'d>(root: &'d Item, path: &[impl AsRef<str>]) -> Option<&'d Item> {
    path.iter().try_fold(root, |item, key| item.as_table_like()?.get(key.as_ref()))
}

fn get_mut<'d>(root: &'d mut Item, path: &[impl AsRef<str>]) -> Option<&'d mut Item> {
    path.iter().try_fold(root, |item, key| item.as_table_like_mut()?.get_mut(key.as_ref()))
}

/// The entries of a table, or none if it is absent.
pub fn entries(item: Option<&Item>) -> impl Iterator<Item = (&str, &Item)> {
    item.and_then(Item::as_table_like).into_iter().flat_map(TableLike::iter)
}

/// Sets or removes an item. Absent tables on the way are made.
pub fn put(root: &mut Item, path: &[impl AsRef<str>], new: Option<Item>) {
    let Some((key, above)) = path.split_first().map(|(key, rest)| (key.as_ref(), rest)) else {
        return;
    };
    let Some(table) = root.as_table_like_mut() else { return };
    match (table.get_mut(key), new) {
        (Some(inner), new) if !above.is_empty() => put(inner, above, new),
        (Some(old), Some(mut new)) => {
            match (old.as_value(), new.as_value_mut()) {
                (Some(old), Some(new)) => *new.decor_mut() = old.decor().clone(),
                // The spacing of a header does not suit a key with a value.
                (None, Some(_)) => {
                    *old = new;
                    return table.key_mut(key).into_iter().for_each(|mut key| key.fmt());
                }
                _ => {}
            }
            *old = new;
        }
        (Some(_), None) => {
            table.remove(key);
            tidy(root);
        }
        (None, Some(mut new)) => {
            if !above.is_empty() {
                let mut inner = Table::new();
                inner.set_implicit(true);
                let mut inner = Item::Table(inner);
                put(&mut inner, above, Some(new));
                new = inner;
            }
            table.insert(key, new);
            tidy(root);
        }
        (None, None) => {}
    }
}

/// The spaces inside the braces belong to the first key and the last value, which may have changed.
fn tidy(item: &mut Item) {
    if let Some(table) = item.as_inline_table_mut()
        && !spans_lines(table)
    {
        table.fmt();
    }
}

fn spans_lines(table: &toml_edit::InlineTable) -> bool {
    let mut bare = table.clone();
    bare.decor_mut().clear();
    bare.to_string().contains('\n')
}

/// Renames a key where it stands.
pub fn rename(root: &mut Item, table: &[impl AsRef<str>], from: &str, to: &str) {
    let Some(table) = get_mut(root, table).and_then(Item::as_table_like_mut) else { return };
    let keys = table.iter().filter_map(|entry| table.key(entry.0).cloned());
    for key in keys.skip_while(|key| key.get() != from).collect::<Vec<_>>() {
        let Some(item) = table.remove(key.get()) else { continue };
        let key = match key.get() == from {
            true => Key::new(to).with_leaf_decor(key.leaf_decor().clone()),
            false => key,
        };
        table.entry_format(&key).or_insert(item);
    }
}

/// Writes into the table at `path` the entries in which `after` differs from `before`.
pub fn patch(root: &mut Item, path: &[String], before: Option<&Item>, after: Option<&Item>) {
    let find = |table, key: &str| entries(table).find(|entry| entry.0 == key).map(|entry| entry.1);
    for (key, _) in entries(after).chain(entries(before)) {
        let (old, new) = (find(before, key), find(after, key));
        if old.map(bare) != new.map(bare) {
            put(root, &[path, &[key.to_owned()]].concat(), new.map(detached));
        }
    }
}

/// A copy as a value, without the spaces and comments around it.
pub fn detached(item: &Item) -> Item {
    item.clone().into_value().map_or(Item::None, |mut value| {
        value.decor_mut().clear();
        value.into()
    })
}

/// A copy for another document, whose tables will stand wherever it is put. Recurses once for each
/// level of tables, which the parser limits.
pub fn relocated(item: &Item) -> Item {
    let Some(table) = item.as_table() else { return detached(item) };
    let mut copy = Table::new();
    copy.set_implicit(table.is_implicit());
    copy.set_dotted(table.is_dotted());
    for (key, inner) in table {
        let inner = if inner.is_table() { relocated(inner) } else { inner.clone() };
        copy.insert_formatted(table.key(key).unwrap_or(&Key::new(key)), inner);
    }
    Item::Table(copy)
}

pub fn bare(item: &Item) -> String {
    detached(item).to_string()
}

/// Lets `change` replace each string that has a key.
pub fn change_strings(root: &mut Item, mut change: impl FnMut(&str, &str) -> Option<String>) {
    let mut pending = vec![root];
    while let Some(table) = pending.pop() {
        for (key, item) in table.as_table_like_mut().into_iter().flat_map(TableLike::iter_mut) {
            match (item.as_str().and_then(|text| change(key.get(), text)), item) {
                (Some(text), Item::Value(value)) => {
                    let decor = value.decor().clone();
                    *value = text.into();
                    *value.decor_mut() = decor;
                }
                (_, item) => pending.push(item),
            }
        }
    }
}
