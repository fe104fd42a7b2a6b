//! Writes meshes and their baked material as a binary glTF file.

use matgraph::graph::{Input, Terminal};
use matgraph::{Material, Preset};
use matgraph_render::glam::Vec3;
use matgraph_render::{Lobes, Mesh, Scene};
use serde_json::{Value, json};

use super::baking::Baked;
use super::images::{Image, Map};

const FLOAT: u32 = 5126;
const UNSIGNED_INT: u32 = 5125;

#[derive(Default)]
struct Buffer {
    bytes: Vec<u8>,
    views: Vec<Value>,
    accessors: Vec<Value>,
}

impl Buffer {
    fn view(&mut self, bytes: &[u8]) -> usize {
        self.views.push(
            json!({ "buffer": 0, "byteOffset": self.bytes.len(), "byteLength": bytes.len() }),
        );
        self.bytes.extend(bytes);
        self.bytes.resize(self.bytes.len().next_multiple_of(4), 0);
        self.views.len() - 1
    }

    fn accessor<T: bytemuck::Pod>(&mut self, items: impl Iterator<Item = T>, ty: &str) -> usize {
        let items: Vec<T> = items.collect();
        let view = self.view(bytemuck::cast_slice(&items));
        let component = if ty == "SCALAR" { UNSIGNED_INT } else { FLOAT };
        self.accessors.push(json!({ "bufferView": view, "componentType": component, "count": items.len(), "type": ty }));
        self.accessors.len() - 1
    }

    /// The vertex colours stay out, since the maps have them already.
    fn mesh(&mut self, mesh: &Mesh) -> Value {
        let vertices = || mesh.vertices.iter();
        let position = self.accessor(vertices().map(|own| own.position), "VEC3");
        for (key, pick) in [("min", Vec3::min as fn(_, _) -> _), ("max", Vec3::max)] {
            let corner = vertices().map(|own| Vec3::from(own.position)).reduce(pick);
            self.accessors[position][key] = json!(corner.unwrap_or_default().to_array());
        }
        let attributes = json!({
            "POSITION": position,
            "NORMAL": self.accessor(vertices().map(|own| own.normal), "VEC3"),
            "TANGENT": self.accessor(vertices().map(|own| own.tangent), "VEC4"),
            "TEXCOORD_0": self.accessor(vertices().map(|own| own.uv[0]), "VEC2"),
        });
        let indices = self.accessor(mesh.indices.iter().copied(), "SCALAR");
        json!({ "primitives": [{ "attributes": attributes, "indices": indices, "material": 0 }] })
    }
}

pub(super) fn write(source: &Material, scene: &Scene, baked: &Baked, images: &[Image]) -> Vec<u8> {
    let mut buffer = Buffer::default();
    let (mut meshes, mut nodes) = (Vec::new(), Vec::new());
    let mut numbers = vec![None; scene.meshes.len()];
    for object in scene.objects.iter().filter(|own| !scene.meshes[own.mesh].indices.is_empty()) {
        let number = *numbers[object.mesh].get_or_insert_with(|| {
            meshes.push(buffer.mesh(&scene.meshes[object.mesh]));
            meshes.len() - 1
        });
        nodes.push(json!({ "mesh": number, "matrix": object.transform.to_cols_array() }));
    }
    let files: Vec<Value> = images
        .iter()
        .map(|image| json!({ "bufferView": buffer.view(&image.png), "mimeType": "image/png" }))
        .collect();
    let material = material(source, scene, baked, images);
    let mut root = json!({
        "asset": { "version": "2.0", "generator": "matgraph" },
        "scene": 0,
        "scenes": [{ "nodes": Vec::from_iter(0..nodes.len()) }],
        "nodes": nodes,
        "meshes": meshes,
        "materials": [material],
        "textures": Vec::from_iter((0..images.len()).map(|image| json!({ "source": image }))),
        "images": files,
        "accessors": buffer.accessors,
        "bufferViews": buffer.views,
        "buffers": [{ "byteLength": buffer.bytes.len() }],
    });
    if let Some(extensions) = material["extensions"].as_object() {
        root["extensionsUsed"] = extensions.keys().cloned().collect();
    }
    let mut text = root.to_string().into_bytes();
    text.resize(text.len().next_multiple_of(4), b' ');
    let word = |number: usize| (number as u32).to_le_bytes();
    let total = 28 + text.len() + buffer.bytes.len();
    let header = [*b"glTF", word(2), word(total), word(text.len()), *b"JSON"];
    [header.as_flattened(), &text, &word(buffer.bytes.len()), b"BIN\0", &buffer.bytes].concat()
}

fn material(source: &Material, scene: &Scene, baked: &Baked, images: &[Image]) -> Value {
    let texture =
        |map| images.iter().position(|own| own.map == map).map(|at| json!({ "index": at }));
    let state = source.state();
    let mut material = json!({
        "name": source.name(),
        "pbrMetallicRoughness": {
            "baseColorTexture": texture(Map::Color),
            "metallicRoughnessTexture": texture(Map::Factors),
        },
        "occlusionTexture": texture(Map::Factors),
        "normalTexture": texture(Map::Normal),
        "doubleSided": state.is_double_sided(),
    });
    match state.preset() {
        Preset::Opaque => {}
        Preset::Masked => {
            (material["alphaMode"], material["alphaCutoff"]) =
                ("MASK".into(), cutoff(source).into())
        }
        _ => material["alphaMode"] = "BLEND".into(),
    }
    if let Some(emission) = texture(Map::Emission) {
        (material["emissiveTexture"], material["emissiveFactor"]) = (emission, json!([1, 1, 1]));
    }
    let mut extend =
        |name: &str, fields| material["extensions"][format!("KHR_materials_{name}")] = fields;
    if baked.emission_strength() > 1.0 {
        extend("emissive_strength", json!({ "emissiveStrength": baked.emission_strength() }));
    }
    let reflectance = baked.reflectance().map_or(0.04, |[low, high]| low.midpoint(high));
    if reflectance < 1e-4 {
        extend("specular", json!({ "specularFactor": 0 }));
    } else if (reflectance - 0.04).abs() > 1e-3 {
        extend("ior", json!({ "ior": (1.0 + reflectance.sqrt()) / (1.0 - reflectance.sqrt()) }));
    }
    if let Some(coat) = texture(Map::Coat) {
        let fields = json!({
            "clearcoatFactor": 1, "clearcoatTexture": coat,
            "clearcoatRoughnessFactor": 1, "clearcoatRoughnessTexture": coat,
        });
        extend("clearcoat", fields);
    }
    if let Some(transmission) = texture(Map::Transmission) {
        extend(
            "transmission",
            json!({ "transmissionFactor": 1, "transmissionTexture": transmission }),
        );
    }
    if baked.lobes.has(Lobes::VOLUME) {
        let (low, high) = scene.bounds();
        extend("volume", json!({ "thicknessFactor": (high - low).min_element().max(1e-3) }));
    }
    material
}

/// A cutoff that is worked out has no one value, and gets the usual one.
fn cutoff(material: &Material) -> f32 {
    let value = match material.graph().terminal(Terminal::AlphaCutoff) {
        Some(Input::Value(value)) => Some(value),
        Some(Input::Parameter(id)) => material.values().get(id.index()).copied(),
        _ => None,
    };
    value.map_or(0.5, |value| value.row(0)[0])
}
