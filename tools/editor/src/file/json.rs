//! Edits a `.mat.json` file as TOML of the same tree, and writes back only what differs.

use jsonc_parser::cst::{CstInputValue, CstNode, CstObject, CstRootNode};
use toml_edit::{DocumentMut, InlineTable, Item, Value};

use crate::sheet::toml;

fn parse(json: &str) -> Option<CstRootNode> {
    CstRootNode::parse(json, &Default::default()).ok()
}

/// `None` if it is not well formed, or holds a `null` or one key twice.
pub fn to_toml(json: &str) -> Option<String> {
    let Value::InlineTable(root) = read(&parse(json)?.value()?)? else { return None };
    let mut document = DocumentMut::from(root.into_table());
    for (mut key, item) in document.iter_mut().filter(|entry| entry.1.is_inline_table()) {
        *item = std::mem::take(item).into_table().map_or_else(|item| item, Item::Table);
        key.fmt();
    }
    Some(document.to_string())
}

// These recurse, within the nesting limits of the parsers.
fn read(node: &CstNode) -> Option<Value> {
    if let Some(object) = node.as_object() {
        let mut table = InlineTable::new();
        for property in object.properties() {
            if table.insert(property.decoded_name()?, read(&property.value()?)?).is_some() {
                return None;
            }
        }
        return Some(table.into());
    }
    if let Some(array) = node.as_array() {
        return array.elements().iter().map(read).collect();
    }
    match node.as_string_lit() {
        Some(text) => text.decoded_value().ok().map(Value::from),
        // Numbers and booleans are spelt alike, but TOML's integers end at 64 bits.
        None => {
            let text = node.to_string();
            text.parse().ok().or_else(|| text.parse::<f64>().ok().map(Value::from))
        }
    }
}

pub fn updated(json: &str, toml: &str) -> Result<String, String> {
    let document: DocumentMut =
        toml.parse().map_err(|_| "Text with a syntax error can be saved only as .mat.toml.")?;
    let root = parse(json).or_else(|| parse("")).ok_or("The file is not JSON.")?;
    update(&root.object_value_or_set(), document.as_item());
    Ok(root.to_string())
}

fn update(object: &CstObject, table: &Item) {
    for property in object.properties() {
        if property.decoded_name().is_none_or(|name| table.get(name).is_none()) {
            property.remove();
        }
    }
    for (key, item) in toml::entries(Some(table)) {
        let Ok(new) = item.clone().into_value() else { continue };
        match object.get(key) {
            None => drop(object.append(key, write(&new))),
            Some(property) => match property.object_value().filter(|_| item.is_table_like()) {
                Some(inner) => update(&inner, item),
                None => {
                    let old = property.value().and_then(|old| read(&old));
                    if old.is_none_or(|old| {
                        format!("{:?}", write(&old)) != format!("{:?}", write(&new))
                    }) {
                        property.set_value(write(&new));
                    }
                }
            },
        }
    }
}

fn write(value: &Value) -> CstInputValue {
    match value {
        Value::String(text) => CstInputValue::String(text.value().clone()),
        Value::Integer(number) => CstInputValue::Number(number.value().to_string()),
        Value::Float(number) if number.value().is_finite() => {
            CstInputValue::Number(format!("{:?}", number.value()))
        }
        Value::Boolean(flag) => CstInputValue::Bool(*flag.value()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(write).collect()),
        Value::InlineTable(table) => CstInputValue::Object(
            table.iter().map(|(key, value)| (key.to_owned(), write(value))).collect(),
        ),
        Value::Float(_) | Value::Datetime(_) => {
            CstInputValue::String(toml::bare(&value.clone().into()))
        }
    }
}
