//! Writes what the panel edits: parameters, overrides, animations and render state.

use std::path::Path;

use matgraph::graph::{Parameter, ParameterKind};
use matgraph::{Loader, RenderState, Type};
use toml_edit::{DocumentMut, Item};

use super::{spelling, toml};

/// The table that declares a parameter, in a material or else in a subgraph.
pub fn section(parameter: &Parameter, scope: Option<&str>) -> &'static str {
    match parameter.kind {
        ParameterKind::Switch => "switches",
        ParameterKind::Global => "globals",
        ParameterKind::Object => "object",
        ParameterKind::Feature => "features",
        _ if scope.is_some() => "inputs",
        _ => "parameters",
    }
}

/// Changes only the keys in which `new` differs from `old`. A bare default stays bare if it can.
pub fn declare(root: &mut Item, path: &[String], old: &Parameter, new: &Parameter, file: &Path) {
    let [before, after] = [old, new].map(|parameter| spelling::declaration(parameter, file));
    let Some(written) = toml::get(root, path) else { return toml::put(root, path, Some(after)) };
    let is_bare = !written.is_table_like();
    let mut table = if is_bare {
        spelling::inline([("default", toml::detached(written))])
    } else {
        written.clone()
    };
    toml::patch(&mut table, &[], Some(&before), Some(&after));

    let is_hex = toml::get(&table, &["default"]).is_some_and(Item::is_str);
    let is_told_by_default = match new.ty() {
        Type::Boolean | Type::Float | Type::Vector2 | Type::Vector3 | Type::Vector4 => true,
        Type::Color3 => is_hex,
        _ => !new.choices.is_empty(),
    };
    if !is_told_by_default && old.default != new.default {
        toml::put(&mut table, &["type"], Some(new.ty().name().into()));
    }
    if is_bare && toml::entries(Some(&table)).count() == 1 {
        table = toml::get(&table, &["default"]).map_or(Item::None, toml::detached);
    }
    toml::put(root, path, Some(table));
}

/// The fields of the render state that a file itself sets.
pub fn own_state(root: &Item) -> RenderState {
    let mut alone = DocumentMut::new();
    for (key, item) in toml::entries(toml::get(root, &["state"])) {
        toml::put(alone.as_item_mut(), &["state", key], Some(toml::detached(item)));
    }
    let draft = Loader::default().draft("", &format!("format = 1\n{alone}"));
    draft.graph.map(|graph| graph.state()).unwrap_or_default()
}

pub fn set_state(root: &mut Item, old: RenderState, new: RenderState) {
    if old.cull != new.cull {
        // Either key may spell it.
        for key in ["cull", "double_sided"].iter() {
            toml::put(root, &["state", key], None);
        }
    }
    let [before, after] = [old, new].map(spelling::state);
    toml::patch(root, &["state".into()], before.as_ref(), after.as_ref());
}
