//! Between TOML text and a tree.

use std::ops::Range;

use toml_edit::{Item, TableLike, Value};

use crate::limits::nesting_error;
use crate::tree::{Entry, Kind, Tree, widen};
use crate::{Code, Diagnostic, Source};

/// A node with more keys than this, such as an imported shader, gets a header and a line for each.
const MOST_INLINE_KEYS: usize = 12;

/// Refuses values that are more than `nesting` levels down.
pub(super) fn parse(source: &Source, nesting: usize) -> Result<Tree, Diagnostic> {
    parse_part(source.text(), source, nesting)
}

/// Parses a part of a file. Each character of `text` must be at the offset that it has in `source`.
pub(super) fn parse_part(text: &str, source: &Source, nesting: usize) -> Result<Tree, Diagnostic> {
    let document = toml_edit::Document::parse(text).map_err(|error| {
        let diagnostic = match error.message() {
            cause if cause.contains("recursion") => {
                Diagnostic::error(Code::Limit, "values are nested too deep for TOML")
                    .with_help("give the inner parts names under `nodes`")
            }
            cause => Diagnostic::error(Code::Syntax, format!("this is not valid TOML: {cause}")),
        };
        diagnostic.at(source.place(error.span().unwrap_or_default()))
    })?;
    let root = Converter { source, nesting }.table(document.as_table(), 0);
    if root.is_err() {
        dismantle(document.into_item());
    }
    root.map(Tree::from)
}

/// Drops an item without recursion. Dotted keys in inline tables can nest thousands deep, which a
/// plain drop would overflow the stack on.
fn dismantle(root: Item) {
    let mut pending = vec![root];
    while let Some(item) = pending.pop() {
        match item {
            Item::Table(table) => pending.extend(table.into_iter().map(|entry| entry.1)),
            Item::ArrayOfTables(tables) => pending.extend(tables.into_iter().map(Item::Table)),
            Item::Value(Value::InlineTable(table)) => {
                pending.extend(table.into_iter().map(|entry| Item::Value(entry.1)));
            }
            Item::Value(Value::Array(items)) => pending.extend(items.into_iter().map(Item::Value)),
            Item::Value(_) | Item::None => {}
        }
    }
}

/// Converts parsed TOML to a tree. Its methods recurse once for each level, up to `nesting`.
struct Converter<'s> {
    source: &'s Source,
    nesting: usize,
}

impl Converter<'_> {
    fn check_depth(&self, depth: usize, range: &Range<usize>) -> Result<(), Diagnostic> {
        if depth <= self.nesting {
            return Ok(());
        }
        Err(nesting_error("values", self.nesting).at(self.source.place(range.clone())))
    }

    fn table(&self, table: &dyn TableLike, depth: usize) -> Result<Kind, Diagnostic> {
        let mut entries = Vec::with_capacity(table.len());
        for (key, item) in table.iter() {
            let key_range = table.key(key).and_then(|key| key.span()).unwrap_or_default();
            self.check_depth(depth + 1, &key_range)?;
            let at_key = |kind| Tree { kind, range: key_range.clone() };
            let value = match item {
                Item::Value(value) => self.value(value, depth + 1)?,
                Item::Table(table) => at_key(self.table(table, depth + 1)?),
                Item::ArrayOfTables(tables) => {
                    let items = tables.iter().map(|table| self.table(table, depth + 2).map(at_key));
                    at_key(Kind::List(items.collect::<Result<_, _>>()?))
                }
                Item::None => at_key(Kind::Other),
            };
            entries.push(Entry { key: key.into(), key_range, value });
        }
        Ok(Kind::Table(entries))
    }

    fn value(&self, value: &Value, depth: usize) -> Result<Tree, Diagnostic> {
        let range = value.span().unwrap_or_default();
        self.check_depth(depth, &range)?;
        let kind = match value {
            Value::String(text) => Kind::text(text.value()),
            Value::Integer(n) => {
                i32::try_from(*n.value()).map_or(Kind::Float(*n.value() as f32), Kind::Integer)
            }
            Value::Float(_) => Kind::float(&self.source.text()[range.clone()]),
            Value::Boolean(value) => Kind::Boolean(*value.value()),
            Value::Array(items) => Kind::List(
                items.iter().map(|item| self.value(item, depth + 1)).collect::<Result<_, _>>()?,
            ),
            Value::InlineTable(table) => self.table(table, depth)?,
            Value::Datetime(_) => Kind::Other,
        };
        Ok(Tree { kind, range })
    }
}

pub(super) fn print(entries: &[Entry]) -> String {
    toml_edit::DocumentMut::from(write_sections(entries, 1)).to_string()
}

/// Tables get a header down to `levels` below this one, and are inline below that.
fn write_sections(entries: &[Entry], levels: usize) -> toml_edit::Table {
    let mut table = toml_edit::Table::new();
    table.set_implicit(!entries.is_empty());
    for Entry { key, value, .. } in entries {
        table[key.as_str()] = match &value.kind {
            Kind::Table(entries) if levels > 0 || entries.len() > MOST_INLINE_KEYS => {
                let below = match (levels, key.as_str()) {
                    (1, "subgraphs" | "custom") => 2,
                    (1, "paths" | "shader" | "layout") => 1,
                    _ => levels.saturating_sub(1),
                };
                Item::Table(write_sections(entries, below))
            }
            kind => Item::Value(write_value(kind)),
        };
    }
    table
}

fn write_value(kind: &Kind) -> Value {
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
