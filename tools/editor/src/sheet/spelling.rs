//! How a native file spells names, values and declarations.
//!
//! The library's own writer is asked wherever it can be, through a material that holds only the one thing.

use std::path::Path;

use egui::ecolor::gamma_u8_from_linear_f32;
use matgraph::animation::Animation;
use matgraph::graph::Parameter;
use matgraph::{Color, Graph, Material, RenderState, Texture, Type, Value};
use toml_edit::{DocumentMut, Item};

use super::toml;

/// A name within an expression.
pub fn name(name: &str) -> String {
    let is_word = name.chars().all(|letter| letter.is_alphanumeric() || letter == '_')
        && name.starts_with(|first: char| !first.is_ascii_digit())
        && !matches!(name, "true" | "false");
    if is_word { name.to_owned() } else { backticked(name) }
}

pub fn backticked(name: &str) -> String {
    format!("`{}`", name.replace('`', "``"))
}

/// `#rrggbb`, if that is the very colour.
fn hex(value: &Value) -> Option<String> {
    let Value::Color3(linear) = *value else { return None };
    let [r, g, b] = linear.map(gamma_u8_from_linear_f32);
    (from_srgb([r, g, b]) == linear).then(|| format!("#{r:02x}{g:02x}{b:02x}"))
}

pub fn from_srgb(bytes: [u8; 3]) -> [f32; 3] {
    let [r, g, b] = bytes.map(|byte| f32::from(byte) / 255.0);
    Color::srgb(r, g, b).to_array()
}

/// A value within an expression, if it can stand in one.
pub fn term(value: &Value) -> Option<String> {
    let call = |function: &str| {
        let numbers: Vec<String> = value.floats().iter().map(f32::to_string).collect();
        format!("{function}({})", numbers.join(", "))
    };
    Some(match value {
        Value::Boolean(flag) => flag.to_string(),
        Value::Integer(number) => number.to_string(),
        Value::Float(number) => format!("{number:?}"),
        Value::String(text) => format!("'{}'", text.replace('\'', "''")),
        Value::Color3(_) => hex(value).unwrap_or_else(|| call("color3")),
        Value::Color4(_) => call("color4"),
        Value::Vector2(_) | Value::Vector3(_) | Value::Vector4(_) => {
            call(&format!("vec{}", value.floats().len()))
        }
        _ => return None,
    })
}

/// A value where its type is known.
pub fn literal(value: &Value, file: &Path) -> Item {
    let declared = declaration(&Parameter::new("x", value.clone()), file);
    toml::get(&declared, &["default"]).map_or(Item::None, toml::detached)
}

/// A value on a port. `wanted` is the port's type, if the reader knows it beforehand.
pub fn on_port(
    value: &Value,
    wanted: Option<Type>,
    file: &Path,
    is_name: impl Fn(&str) -> bool,
) -> Item {
    let item = literal(value, file);
    let is_plain = wanted == Some(value.ty())
        && !item.as_str().is_some_and(|text| is_name(text) || text.starts_with(['`', '\'']));
    match value {
        _ if is_plain => item,
        Value::Texture(_) if item.is_str() => inline([("path", item)]),
        Value::String(_) | Value::Color3(_) | Value::Color4(_) => {
            term(value).map_or(item, toml_edit::value)
        }
        _ => item,
    }
}

pub fn inline<'k>(entries: impl IntoIterator<Item = (&'k str, Item)>) -> Item {
    let values = entries.into_iter().filter_map(|(key, item)| Some((key, item.into_value().ok()?)));
    toml_edit::value(values.collect::<toml_edit::InlineTable>())
}

/// The table that declares a parameter.
pub fn declaration(parameter: &Parameter, file: &Path) -> Item {
    let printed = print(&holding(parameter), file);
    let sections = toml::entries(Some(printed.as_item()));
    let found = sections.filter_map(|section| toml::get(section.1, &[&parameter.name])).next();
    let mut declared = found.map_or(Item::None, toml::detached);
    if !declared.is_table_like() {
        declared = inline([("default", declared)]);
    }
    let only_path = toml::get(&declared, &["default", "path"])
        .filter(|_| toml::entries(declared.get("default")).count() == 1);
    if let Some(short) = hex(&parameter.default).map(Item::from).or(only_path.map(toml::detached)) {
        toml::put(&mut declared, &["default"], Some(short));
    }
    declared
}

pub fn animation(
    parameter: &Parameter,
    animation: &Animation,
    file: &Path,
) -> Result<Item, String> {
    let mut material = holding(parameter);
    material
        .animate(&parameter.name, animation.clone())
        .map_err(|fault| fault.message().to_owned())?;
    let printed = print(&material, file);
    Ok(toml::get(printed.as_item(), &["animations", &parameter.name])
        .map_or(Item::None, toml::detached))
}

pub fn state(state: RenderState) -> Option<Item> {
    let mut graph = Graph::default();
    graph.set_state(state);
    print(&graph.into(), Path::new("")).remove("state")
}

/// How `file` refers to `target`.
pub fn reference(target: &Path, file: &Path) -> String {
    literal(&Texture::new(target).into(), file).as_str().unwrap_or_default().to_owned()
}

fn holding(parameter: &Parameter) -> Material {
    let mut graph = Graph::default();
    graph.add_parameter(parameter.clone()).expect("an empty graph has every name free");
    graph.into()
}

fn print(material: &Material, file: &Path) -> DocumentMut {
    material.to_toml(file).parse().expect("the library writes valid TOML")
}
