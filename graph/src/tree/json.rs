//! Between JSON text and a tree. Comments and trailing commas are allowed.

use jsonc_parser::ast::{self, ObjectPropName};
use jsonc_parser::common::Ranged;

use super::{Entry, Kind, Tree, widen};
use crate::check::nesting_error;
use crate::{Code, Diagnostic, Source, limits};

pub(crate) fn parse(source: &Source) -> Result<Tree, Diagnostic> {
    // Without this, `[1 -2]` would be read as two numbers.
    let options = jsonc_parser::ParseOptions { allow_missing_commas: false, ..Default::default() };
    let parsed = jsonc_parser::parse_to_ast(source.text(), &Default::default(), &options);
    let parsed = parsed.map_err(|error| {
        Diagnostic::error(Code::Syntax, format!("this is not valid JSON: {}", error.kind()))
            .at(source.place(error.range().start..error.range().end))
    })?;
    parsed.value.map_or(Ok(Kind::Table(Vec::new()).into()), |value| read(&value, source, 0))
}

fn read(value: &ast::Value<'_>, source: &Source, depth: usize) -> Result<Tree, Diagnostic> {
    let range = value.start()..value.end();
    if depth > limits::NESTING {
        return Err(nesting_error("values", limits::NESTING).at(source.place(range)));
    }
    let entry = |property: &ast::ObjectProp<'_>| {
        let name: &ObjectPropName<'_> = &property.name;
        let value = read(&property.value, source, depth + 1)?;
        Ok(Entry { key: name.as_str().into(), key_range: name.start()..name.end(), value })
    };
    let kind = match value {
        ast::Value::StringLit(text) => Kind::text(text.value.as_ref()),
        ast::Value::NumberLit(number) => {
            number.value.parse().map_or_else(|_| Kind::float(number.value), Kind::Integer)
        }
        ast::Value::BooleanLit(value) => Kind::Boolean(value.value),
        ast::Value::Object(object) => {
            Kind::Table(object.properties.iter().map(entry).collect::<Result<_, _>>()?)
        }
        ast::Value::Array(array) => {
            let items = array.elements.iter().map(|item| read(item, source, depth + 1));
            Kind::List(items.collect::<Result<_, _>>()?)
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
