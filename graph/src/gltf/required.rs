//! Checks the extensions that a file says that it cannot be drawn without.

use super::{Importer, material};
use crate::{Code, Diagnostic};

/// Besides those of materials, the extensions that matgraph's renderer draws, and those that change
/// neither a material nor a mesh.
const HONOURED: [&str; 16] = [
    "EXT_lights_ies",
    "EXT_lights_image_based",
    "EXT_mesh_gpu_instancing",
    "EXT_texture_webp",
    "KHR_animation_pointer",
    "KHR_lights_punctual",
    "KHR_materials_variants",
    "KHR_mesh_quantization",
    "KHR_node_hoverability",
    "KHR_node_selectability",
    "KHR_node_visibility",
    "KHR_texture_basisu",
    "KHR_texture_transform",
    "KHR_xmp",
    "KHR_xmp_json_ld",
    "MSFT_texture_dds",
];

impl Importer<'_> {
    /// Warns of each required extension that we lack. It is no error, since a host that reads the
    /// meshes may support it.
    pub(super) fn check_required_extensions(&mut self) {
        let reader = &mut self.reader;
        let reported = std::mem::take(&mut reader.faults);
        let required = reader.list(self.root.get("extensionsRequired"));
        let names: Vec<_> =
            required.iter().filter_map(|tree| Some((reader.text(tree)?, tree))).collect();
        // A list that is not well formed names nothing, and stops no material.
        reader.faults = reported;
        for (name, tree) in names {
            if HONOURED.contains(&name) || material::reads_extension(name) {
                continue;
            }
            let message = format!("the file requires the extension `{name}`, which matgraph lacks");
            let warning = Diagnostic::warning(Code::RequiredExtension, message)
                .with_help("to draw the model with matgraph, export it without that extension");
            reader.faults.push(warning.at(reader.place(tree)));
        }
    }
}
