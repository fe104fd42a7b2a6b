//! Wires the maps of a set into the text of a material.

use std::fmt::Write;
use std::path::Path;

use matgraph::graph::Parameter;
use matgraph::{Graph, Material, Texture};
use toml_edit::{DocumentMut, Value};

use super::names::Role;
use super::{Map, Normals, TextureSet};

impl TextureSet {
    /// The text of a `.mat.toml` file that will be saved at `file`.
    pub fn to_toml(&self, file: &Path) -> String {
        let mut nodes = String::from("coordinates = \"uv * tiling\"\n");
        let (mut surface, mut rest) = (String::new(), String::new());
        let mut written = Vec::new();
        for (&role, map) in &self.maps {
            let (name, ty) = self.node_of(role, map);
            if !written.contains(&name) {
                let path = reference(&map.path, file);
                let ports = format!("type = \"{ty}\", file = {path}, texcoord = \"coordinates\"");
                let _ = writeln!(nodes, "{name} = {{ op = \"image\", {ports} }}");
                written.push(name.clone());
            }
            let read = map.channel.map_or(name.clone(), |channel| format!("{name}.{channel}"));
            let (port, feed) = match role {
                Role::Color if ty == "color4" => ("base_color", format!("{read}.rgb")),
                Role::Color => ("base_color", read),
                Role::Metalness => ("metallic", read),
                Role::Roughness => ("roughness", read),
                Role::Gloss => ("roughness", format!("1 - {read}")),
                Role::Normal if self.normals == Normals::DirectX => {
                    ("normal", format!("normalmap(in = {read}, scale = vec2(1, -1))"))
                }
                Role::Normal => ("normal", format!("normalmap(in = {read})")),
                Role::Occlusion => ("occlusion", read),
                Role::Emission => ("emissive", read),
                Role::Opacity => {
                    surface.push_str("alpha_mode = 1\n");
                    rest.push_str("\n[state]\npreset = \"masked\"\n");
                    ("alpha", read)
                }
                Role::Height => {
                    let _ = write!(rest, "\n[outputs]\nheight = \"{read}\"\n");
                    if self.maps.contains_key(&Role::Normal) {
                        continue;
                    }
                    ("normal", format!("bump(height = {read})"))
                }
            };
            let _ = writeln!(surface, "{port} = \"{feed}\"");
        }
        if !self.maps.contains_key(&Role::Metalness) {
            surface.push_str("metallic = 0\n");
        }
        if !self.maps.contains_key(&Role::Roughness) && !self.maps.contains_key(&Role::Gloss) {
            surface.push_str("roughness = 0.5\n");
        }
        format!(
            "format = 1\n\n[parameters]\ntiling = {{ default = 1, range = [0.1, 16] }}\n\n\
             [nodes]\n{nodes}\n[surface]\nmodel = \"gltf_pbr\"\n{surface}{rest}"
        )
    }

    /// The name and the type of the node that reads a map. Only colours are decoded.
    fn node_of(&self, role: Role, map: &Map) -> (String, &'static str) {
        let mut sharing = self.maps.values().filter(|other| other.path == map.path);
        let has_alpha = sharing.any(|other| other.channel == Some('a'));
        let is_color = self.maps.get(&Role::Color).is_some_and(|color| color.path == map.path);
        match role {
            _ if is_color => ("color_map".into(), if has_alpha { "color4" } else { "color3" }),
            _ if map.channel.is_some() => {
                (format!("{}_map", map.ending), if has_alpha { "vector4" } else { "vector3" })
            }
            Role::Emission => ("emission_map".into(), "color3"),
            Role::Normal => ("normal_map".into(), "vector3"),
            _ => (format!("{role:?}_map").to_lowercase(), "float"),
        }
    }
}

/// How `file` refers to an image. The library's own writer is asked, so that its reader agrees.
fn reference(image: &Path, file: &Path) -> String {
    let mut graph = Graph::default();
    graph.add_parameter(Parameter::new("map", Texture::new(image))).expect("every name is free");
    let printed: DocumentMut =
        Material::from(graph).to_toml(file).parse().expect("the library writes valid TOML");
    let default = &printed["parameters"]["map"]["default"];
    let path = default.get("path").unwrap_or(default).as_str().unwrap_or_default();
    Value::from(path).to_string()
}
