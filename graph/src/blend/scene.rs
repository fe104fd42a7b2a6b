//! What a file's meshes tell its materials: which layer of a mesh a name means.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use super::budget::Budget;
use super::file::{File, Record};
use crate::Diagnostic;
use crate::nodes::StandardAttribute;

/// The codes of a layer's type, before Blender 5.0 and since.
const OLD_UV: [i64; 2] = [16, 49];
const OLD_COLOR: [i64; 2] = [17, 47];
const UV: i64 = 6;
const COLOR: [i64; 2] = [9, 10];

#[derive(Default)]
pub(super) struct Scene {
    /// The set that each layer's name means, as numbered in the first mesh that has the name.
    layers: FxHashMap<SmolStr, StandardAttribute>,
}

impl Scene {
    pub(super) fn read(file: &Arc<File>, budget: &mut Budget) -> Result<Scene, Diagnostic> {
        let mut scene = Scene::default();
        for mesh in file.records("ME") {
            let (mut uv_maps, mut colors) = (Vec::new(), Vec::new());
            let listed = |member, field| {
                mesh.member(member).into_iter().flat_map(move |own| own.array(field))
            };
            let old = listed("vdata", "layers").chain(listed("ldata", "layers"));
            for layer in old.chain(listed("attribute_storage", "dna_attributes")) {
                budget.spend(1)?;
                let name = layer.text("name");
                if is_of(&layer, &OLD_UV, &[UV]) && !name.starts_with('.') {
                    uv_maps.push(name);
                } else if is_of(&layer, &OLD_COLOR, &COLOR) {
                    colors.push(name);
                }
            }
            // Exporters keep the order of UV maps, and put first the colours that a render shows.
            let shown = mesh.text("default_color_attribute");
            colors.sort_by_key(|name| *name != shown);
            let uv_maps = uv_maps.into_iter().zip((0..u8::MAX).map(StandardAttribute::Uv));
            let colors = colors.into_iter().zip((0..u8::MAX).map(StandardAttribute::Color));
            for (name, layer) in uv_maps.chain(colors) {
                scene.layers.entry(name).or_insert(layer);
            }
        }
        Ok(scene)
    }

    /// The set that a layer's name means. If no mesh has the name, it may be one of Blender's
    /// default names.
    pub(super) fn layer(&self, name: &str) -> Option<StandardAttribute> {
        self.layers.get(name).copied().or_else(|| StandardAttribute::from_name(name))
    }
}

fn is_of(layer: &Record, old_codes: &[i64], codes: &[i64]) -> bool {
    match layer.integer("data_type") {
        Some(code) => codes.contains(&code),
        None => layer.integer("type").is_some_and(|code| old_codes.contains(&code)),
    }
}
