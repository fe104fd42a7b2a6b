//! Between TOML text and a tree.

use toml_edit::{Item, TableLike};

use crate::tree::{Entry, Kind, Tree, widen};
use crate::{Code, Diagnostic, Source};

pub(super) fn parse(source: &Source) -> Result<Tree, Diagnostic> {
    parse_part(source.text(), source)
}

/// `text` has each of its characters where `source` has it.
pub(super) fn parse_part(text: &str, source: &Source) -> Result<Tree, Diagnostic> {
    let document = toml_edit::Document::parse(text).map_err(|error| {
        Diagnostic::error(Code::Syntax, format!("this is not valid TOML: {}", error.message()))
            .at(source.place(error.span().unwrap_or_default()))
    })?;
    Ok(read_table(document.as_table(), source).into())
}

// These recurse, within the nesting limit of the TOML parser.
fn read_table(table: &dyn TableLike, source: &Source) -> Kind {
    let entries = table.iter().map(|(key, item)| {
        let key_range = table.key(key).and_then(|key| key.span()).unwrap_or_default();
        let value = match item {
            Item::Value(value) => read_value(value, source),
            Item::Table(table) => {
                Tree { kind: read_table(table, source), range: key_range.clone() }
            }
            Item::ArrayOfTables(_) | Item::None => {
                Tree { kind: Kind::List(Vec::new()), range: key_range.clone() }
            }
        };
        Entry { key: key.into(), key_range, value }
    });
    Kind::Table(entries.collect())
}

fn read_value(value: &toml_edit::Value, source: &Source) -> Tree {
    use toml_edit::Value::*;
    let range = value.span().unwrap_or_default();
    let kind = match value {
        String(text) => Kind::text(text.value()),
        Integer(n) => {
            i32::try_from(*n.value()).map_or(Kind::Float(*n.value() as f32), Kind::Integer)
        }
        Float(_) => Kind::float(&source.text()[range.clone()]),
        Boolean(value) => Kind::Boolean(*value.value()),
        Array(items) => Kind::List(items.iter().map(|item| read_value(item, source)).collect()),
        InlineTable(table) => read_table(table, source),
        Datetime(_) => Kind::Other,
    };
    Tree { kind, range }
}

pub(super) fn print(entries: &[Entry]) -> String {
    toml_edit::DocumentMut::from(write_sections(entries, 1)).to_string()
}

/// Tables get a header down to `levels` below this one, and are inline below that.
fn write_sections(entries: &[Entry], levels: usize) -> toml_edit::Table {
    let mut table = toml_edit::Table::new();
    table.set_implicit(true);
    for Entry { key, value, .. } in entries {
        table[key.as_str()] = match &value.kind {
            Kind::Table(entries) if levels > 0 => {
                let below = if levels == 1 && key == "subgraphs" {
                    2
                } else if levels == 1 && key == "paths" {
                    1
                } else {
                    levels - 1
                };
                let mut section = write_sections(entries, below);
                section.set_implicit(!entries.is_empty());
                Item::Table(section)
            }
            kind => Item::Value(write_value(kind)),
        };
    }
    table
}

fn write_value(kind: &Kind) -> toml_edit::Value {
    match kind {
        Kind::Boolean(value) => (*value).into(),
        Kind::Integer(n) => i64::from(*n).into(),
        Kind::Float(x) => widen(*x).into(),
        Kind::Text(text) => text.into(),
        Kind::List(items) => items.iter().map(|item| write_value(&item.kind)).collect(),
        Kind::Table(entries) => entries
            .iter()
            .map(|entry| (entry.key.as_str(), write_value(&entry.value.kind)))
            .collect(),
        Kind::Other => "".into(),
    }
}
