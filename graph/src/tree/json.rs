//! Between JSON text and a tree. Comments and trailing commas are allowed.

use jsonc_parser::ast;
use jsonc_parser::common::Ranged;
use jsonc_parser::errors::ParseErrorKind;

use super::{Entry, Kind, Tree, widen};
use crate::limits::nesting_error;
use crate::{Code, Diagnostic, Source};

/// Refuses values that are more than `nesting` levels down.
pub(crate) fn parse(source: &Source, nesting: usize) -> Result<Tree, Diagnostic> {
    // Without this, `[1 -2]` would be read as two numbers.
    let options = jsonc_parser::ParseOptions { allow_missing_commas: false, ..Default::default() };
    let parsed = jsonc_parser::parse_to_ast(source.text(), &Default::default(), &options);
    let parsed = parsed.map_err(|error| {
        let fault = match error.kind() {
            ParseErrorKind::NestingDepthExceeded => nesting_error("values", nesting),
            cause => Diagnostic::error(Code::Syntax, format!("this is not valid JSON: {cause}")),
        };
        fault.at(source.place(error.range().start..error.range().end))
    })?;
    parsed.value.map_or(Ok(Kind::Table(Vec::new()).into()), |value| read(value, source, 0, nesting))
}

/// Converts parsed JSON to a tree. To keep the peak of memory low, it frees what it has read, and
/// gives lists no spare capacity.
fn read(
    value: ast::Value<'_>,
    source: &Source,
    depth: usize,
    nesting: usize,
) -> Result<Tree, Diagnostic> {
    let range = value.start()..value.end();
    if depth > nesting {
        return Err(nesting_error("values", nesting).at(source.place(range)));
    }
    let kind = match value {
        ast::Value::StringLit(text) => Kind::text(text.value.as_ref()),
        ast::Value::NumberLit(number) => {
            number.value.parse().map_or_else(|_| Kind::float(number.value), Kind::Integer)
        }
        ast::Value::BooleanLit(value) => Kind::Boolean(value.value),
        ast::Value::Object(object) => {
            let mut entries = Vec::with_capacity(object.properties.len());
            for ast::ObjectProp { name, value, .. } in object.properties {
                let (key, key_range) = (name.as_str().into(), name.start()..name.end());
                let value = read(value, source, depth + 1, nesting)?;
                entries.push(Entry { key, key_range, value });
            }
            Kind::Table(entries)
        }
        ast::Value::Array(array) => {
            let mut items = Vec::with_capacity(array.elements.len());
            for item in array.elements {
                items.push(read(item, source, depth + 1, nesting)?);
            }
            Kind::List(items)
        }
        ast::Value::NullKeyword(_) => Kind::Other,
    };
    Ok(Tree { kind, range })
}

pub(crate) fn print(entries: &[Entry]) -> String {
    format!("{:#}\n", write_table(entries))
}

fn write_table(entries: &[Entry]) -> serde_json::Value {
    entries.iter().map(|entry| (entry.key.as_str(), write(&entry.value.kind))).collect()
}

fn write(kind: &Kind) -> serde_json::Value {
    match kind {
        Kind::Boolean(value) => (*value).into(),
        Kind::Integer(n) => (*n).into(),
        Kind::Float(x) => widen(*x).into(),
        Kind::Text(text) => text.as_str().into(),
        Kind::List(items) => items.iter().map(|item| write(&item.kind)).collect(),
        Kind::Table(entries) => write_table(entries),
        Kind::Other => serde_json::Value::Null,
    }
}
