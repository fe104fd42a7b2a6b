//! Carries the positions of nodes between MaterialX's `xpos` and `ypos`, and a native text's `[layout]`.

use std::path::Path;

use matgraph::Material;
use toml_edit::{Array, DocumentMut, value};

use super::elements;
use super::patch::Patch;
use super::tree::Tree;
use crate::sheet::{spelling, toml};

/// The points in one of MaterialX's units, which is about a small node's width.
const UNIT: f64 = 128.0;
const AXES: [&str; 2] = ["xpos", "ypos"];

fn key(name: Option<&str>) -> String {
    name.map_or("@".to_owned(), spelling::name)
}

/// A material of a document as native text, with the positions that the document has.
pub fn with_positions(material: &Material, file: &Path, xml: &str) -> String {
    let text = material.to_toml(file);
    let Some((tree, mut document)) = Tree::parse(xml).zip(text.parse::<DocumentMut>().ok()) else {
        return text;
    };
    let mut elements = Vec::from_iter(elements::of(material, &tree, file));
    elements.sort_unstable();
    for (name, element) in elements {
        let number = |axis| {
            Some((tree[element].get(axis)?.trim().parse::<f64>().ok()? * UNIT).round() as i64)
        };
        if let [Some(x), Some(y)] = AXES.map(number) {
            let pair = Some(value(Array::from_iter([x, y])));
            toml::put(document.as_item_mut(), &["layout", &key(name.as_deref())], pair);
        }
    }
    document.to_string()
}

/// Sets the positions that differ between two native texts.
pub fn write(patch: &mut Patch<'_>, before: &str, after: &str) {
    let [before, after] =
        [before, after].map(|text| text.parse::<DocumentMut>().unwrap_or_default());
    let position = |document: &DocumentMut, name: Option<&str>| {
        let pair = toml::get(document.as_item(), &["layout", &key(name)])?.as_array()?;
        Some([pair.get(0)?.as_integer()?, pair.get(1)?.as_integer()?])
    };
    for (name, &element) in &patch.elements {
        let was = name.as_ref().map(|name| patch.old_names.get(name).unwrap_or(name).as_str());
        let Some(now) = position(&after, name.as_deref()) else { continue };
        if position(&before, was) != Some(now) {
            for (axis, points) in AXES.into_iter().zip(now) {
                patch.tree.set(element, axis, Some(&(points as f64 / UNIT).to_string()));
            }
        }
    }
}
