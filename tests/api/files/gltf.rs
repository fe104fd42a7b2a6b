//! glTF materials and models, against values from the glTF 2.0 specification.

use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use matgraph::compiler::Point;
use matgraph::{Code, Document, Material, Preset};
use matgraph_render::Model;
use serde_json::{Value, json};

use crate::files::export::assert_exports;
use crate::files::native::assert_survives_saving;
use crate::support::probe::probe;
use crate::support::{Files, assert_close, files, pixel_png, png, summary};

pub fn data_uri(bytes: &[u8]) -> String {
    format!("data:application/octet-stream;base64,{}", BASE64_STANDARD.encode(bytes))
}

/// A file with one material. Texture 0 is the image at `uri`, without filtering.
pub fn file(material: Value, uri: &str) -> Value {
    json!({
        "asset": { "version": "2.0" },
        "materials": [material],
        "textures": [{ "source": 0, "sampler": 0 }],
        "samplers": [{ "magFilter": 9728, "wrapS": 33071 }],
        "images": [{ "uri": uri }],
    })
}

pub fn load(files: &Files, root: &Value) -> Document {
    files.loader().load_bytes("model.gltf", format!("{root:#}"))
}

pub fn material(material: Value, image: Vec<u8>) -> Material {
    load(&files(), &file(material, &data_uri(&image))).into_material().unwrap()
}

fn glb(root: &Value, binary: &[u8]) -> Vec<u8> {
    let chunk = |kind: &[u8], mut bytes: Vec<u8>, padding: u8| {
        bytes.resize(bytes.len().next_multiple_of(4), padding);
        [&(bytes.len() as u32).to_le_bytes(), kind, &bytes].concat()
    };
    let chunks =
        [chunk(b"JSON", root.to_string().into(), b' '), chunk(b"BIN\0", binary.into(), 0)].concat();
    [b"glTF\x02\0\0\0", &(12 + chunks.len() as u32).to_le_bytes()[..], &chunks].concat()
}

fn everything() -> Value {
    let map = json!({ "index": 0 });
    json!({
        "pbrMetallicRoughness": { "baseColorFactor": [1, 0.5, 1, 0.5], "baseColorTexture": map, "metallicFactor": 0.5, "metallicRoughnessTexture": map },
        "occlusionTexture": { "index": 0, "strength": 0.5 },
        "emissiveFactor": [1, 1, 0], "emissiveTexture": map,
        "alphaMode": "BLEND", "doubleSided": true,
        "extensions": {
            "KHR_materials_emissive_strength": { "emissiveStrength": 10 },
            "KHR_materials_ior": { "ior": 3 },
            "KHR_materials_specular": { "specularTexture": map, "specularColorTexture": map },
            "KHR_materials_clearcoat": { "clearcoatFactor": 1, "clearcoatTexture": map, "clearcoatRoughnessFactor": 1, "clearcoatRoughnessTexture": map },
            "KHR_materials_sheen": { "sheenColorFactor": [1, 0, 0], "sheenColorTexture": map, "sheenRoughnessFactor": 1, "sheenRoughnessTexture": map },
            "KHR_materials_transmission": { "transmissionFactor": 0.5, "transmissionTexture": map },
            "KHR_materials_dispersion": { "dispersion": 2 },
            "KHR_materials_iridescence": { "iridescenceFactor": 1, "iridescenceTexture": map, "iridescenceThicknessTexture": map },
            "KHR_materials_anisotropy": { "anisotropyStrength": 1, "anisotropyRotation": 1, "anisotropyTexture": map },
        },
    })
}

/// As data it is (0.2, 0.4, 0.6, 0.8), and as a colour (0.0331, 0.1329, 0.3185).
pub const TEXEL: [u8; 4] = [51, 102, 153, 204];

#[test]
fn each_texture_is_read_from_its_channel_and_only_colours_are_decoded() {
    let material = material(everything(), pixel_png(TEXEL));
    let state = material.graph().state();
    assert_eq!((state.preset(), state.is_double_sided()), (Preset::Blended, true));
    let surface = files().surface(&material, [0.5; 2]);
    for (field, expected) in [
        ("base_color", &[0.0331, 0.0664, 0.3185][..]),
        ("opacity", &[0.4]),
        ("metalness", &[0.3]),
        ("specular_roughness", &[0.4]),
        ("occlusion", &[0.6]),
        ("emission", &[0.331, 1.329, 0.0]),
        ("specular_f0", &[0.0331 * 0.2, 0.1329 * 0.2, 0.3185 * 0.2]),
        ("specular_f90", &[0.8; 3]),
        ("coat_weight", &[0.2]),
        ("coat_roughness", &[0.4]),
        ("fuzz_weight", &[0.0331]),
        ("fuzz_roughness", &[0.64]),
        ("transmission_weight", &[0.1]),
        ("transmission_dispersion", &[2.0]),
        ("thin_film_weight", &[0.2]),
        ("thin_film_thickness", &[220.0]),
        ("specular_anisotropy", &[0.6]),
        ("specular_rotation", &[1.0 + (-0.2f32).atan2(-0.6)]),
    ] {
        assert_close(surface.get(field).unwrap(), expected, 1e-3);
    }
}

#[test]
fn a_volume_absorbs_over_its_thickness() {
    let glass = json!({
        "pbrMetallicRoughness": { "metallicFactor": 0 },
        "extensions": {
            "KHR_materials_transmission": { "transmissionFactor": 1 },
            "KHR_materials_volume": { "thicknessFactor": 4, "attenuationDistance": 2, "attenuationColor": [1, 0.5, 0.1] },
        },
    });
    let surface = files().surface(&material(glass, Vec::new()), [0.5; 2]);
    assert_close(surface.get("transmission_color").unwrap(), &[1.0, 0.25, 0.01], 1e-5);
}

#[test]
fn gltf_materials_convert_to_the_other_formats() {
    assert_survives_saving(
        &material(everything(), pixel_png(TEXEL)),
        &files().loader(),
        Path::new(""),
    );
    let files = files().with("a b.png", pixel_png(TEXEL));
    assert_exports(&files, "gltf", &load(&files, &file(everything(), "a%20b.png")).materials);
}

pub fn unlit(texture: Value) -> Value {
    json!({ "pbrMetallicRoughness": { "baseColorTexture": texture }, "extensions": { "KHR_materials_unlit": {} } })
}

#[test]
fn texture_transforms_work_in_gltfs_coordinates_whose_v_points_down() {
    let texels: Vec<[u8; 4]> = (0..4).map(|n| [255 * (n % 2), 255 * (n / 2), 0, 255]).collect();
    let (sin, cos) = 0.5f32.sin_cos();
    let transform = json!({ "KHR_texture_transform": { "offset": [0.1, 0.3], "rotation": 0.5, "scale": [1.5, 2] } });
    let material = material(unlit(json!({ "index": 0, "extensions": transform })), png(2, &texels));
    files().assert_bakes(&material, |u, up| {
        let (x, y) = (1.5 * u, 2.0 * (1.0 - up));
        let (s, t) = (0.1 + cos * x + sin * y, 0.3 - sin * x + cos * y);
        [f32::from(s >= 0.5), f32::from(t.rem_euclid(1.0) >= 0.5)]
    });
}

#[test]
fn normal_maps_follow_the_tangents_sign_and_the_side_that_is_seen() {
    let material = material(
        json!({ "normalTexture": { "index": 0, "texCoord": 1 } }),
        png(2, &[[128, 128, 255, 255], [128, 204, 230, 255]]),
    );
    let library = &mut files().renderer().library;
    let instance = library.add(&material).unwrap().into();
    for (sign, is_front, expected) in [
        (1.0, true, [0.0, 0.6, 0.8]),
        (-1.0, true, [0.0, -0.6, 0.8]),
        (1.0, false, [0.0, -0.6, -0.8]),
    ] {
        let mut point = Point::default();
        point.uv[1] = [0.75, 0.5];
        point.tangent[3] = sign;
        point.front_facing = is_front;
        let surfaces = files().evaluator(&material).shade_quad(&[(); 4].map(|()| point.clone()));
        assert_close(surfaces[0].get("normal").unwrap(), &expected, 5e-3);
        let setup = format!(
            "p.uv1 = vec2f(0.75, 0.5); p.tangent.w = {sign:?}; p.front_facing = {is_front};"
        );
        assert_close(&probe(library, instance, &setup, "s.normal.xyzz")[..3], &expected, 5e-3);
    }
}

#[test]
fn faults_name_their_line_and_stop_only_their_own_material() {
    let text = r#"{"asset": {"version": "2.0"}, "materials": [
        {"name": "same", "emissiveFactor": [1, 1]},
        {"name": "same", "normalTexture": {"index": 3}},
        {"name": "same", "doublesided": true, "extensions": {"EXT_fur": {}}}]}"#;
    let document = files().loader().load_bytes("a.gltf", text);
    use Code::*;
    assert_eq!(
        summary(&document.diagnostics),
        [(InvalidValue, 2), (UnknownName, 3), (UnknownKey, 4), (Unsupported, 4)]
    );
    assert_eq!(
        (document.materials[0].name(), document.materials[0].gltf_index()),
        ("same_2", Some(2))
    );
    let cut = files().loader().load_bytes("a.glb", &glb(&json!({}), &[])[..21]);
    assert_eq!(cut.diagnostics[0].code(), Syntax);
}

/// A square without normals or tangents, whose u runs to the left, under a node with this scale.
/// It lacks the attributes that are `absent` too.
pub fn square_model(material: Value, image: &[u8], scale: [f32; 3], absent: &[&str]) -> Vec<u8> {
    let corners: [[f32; 5]; 4] = [
        [-1.0, -1.0, 0.0, 1.0, 1.0],
        [1.0, -1.0, 0.0, 0.0, 1.0],
        [-1.0, 1.0, 0.0, 1.0, 0.0],
        [1.0, 1.0, 0.0, 0.0, 0.0],
    ];
    let mut root = file(material, "");
    root["images"] = json!([{ "bufferView": 2 }]);
    root["buffers"] = json!([{ "byteLength": 96 + image.len() }]);
    root["bufferViews"] = json!([
        { "buffer": 0, "byteLength": 80, "byteStride": 20 },
        { "buffer": 0, "byteOffset": 80, "byteLength": 16 },
        { "buffer": 0, "byteOffset": 96, "byteLength": image.len() },
    ]);
    root["accessors"] = json!([
        { "bufferView": 0, "componentType": 5126, "count": 4, "type": "VEC3" },
        { "bufferView": 0, "byteOffset": 12, "componentType": 5126, "count": 4, "type": "VEC2" },
        { "bufferView": 1, "componentType": 5121, "normalized": true, "count": 4, "type": "VEC4" },
    ]);
    root["meshes"] = json!([{ "primitives": [{ "attributes": { "POSITION": 0, "TEXCOORD_0": 1, "COLOR_0": 2 }, "mode": 5, "material": 0 }] }]);
    let attributes = root["meshes"][0]["primitives"][0]["attributes"].as_object_mut().unwrap();
    attributes.retain(|name, _| !absent.contains(&name.as_str()));
    root["nodes"] = json!([{ "children": [1] }, { "mesh": 0, "scale": scale }]);
    root["scenes"] = json!([{ "nodes": [0] }]);
    glb(
        &root,
        &[bytemuck::cast_slice(&corners), [[255, 51, 255, 255]; 4].as_flattened(), image].concat(),
    )
}

#[test]
fn a_model_without_colours_or_coordinates_keeps_its_base_colour() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("square.glb");
    let mut renderer = files().renderer();
    for absent in [&["COLOR_0"][..], &["COLOR_0", "TEXCOORD_0"]] {
        let image = pixel_png([255, 128, 0, 255]);
        let bytes = square_model(unlit(json!({ "index": 0 })), &image, [1.0; 3], absent);
        std::fs::write(&path, &bytes).unwrap();
        let own = files().loader().load_bytes("square.glb", bytes).into_material().unwrap();
        let own = renderer.library.add(&own).unwrap();
        let scene = Model::load(&path).unwrap().scene(|_| Some(own.into()));
        let pixel = renderer.draw(&scene, [4; 2]).unwrap().pixel(1, 1);
        assert_close(&pixel[..3], &[1.0, 0.2159, 0.0], 3e-3);
    }
}

#[test]
fn a_model_is_drawn_with_its_vertex_colours_and_mikktspace_tangents_even_when_mirrored() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("square.glb");
    let mut renderer = files().renderer();
    let showing_normal = files().toml("[outputs]\nout = 'normalmap(in = vec3(0.74, 0.8, 0.82))'");
    let showing_normal = renderer.library.add(&showing_normal).unwrap();
    for mirror in [1.0, -1.0] {
        let bytes = square_model(
            unlit(json!({ "index": 0 })),
            &png(2, &[[255; 4], [0, 255, 0, 255]]),
            [mirror, 1.0, 1.0],
            &[],
        );
        std::fs::write(&path, &bytes).unwrap();
        let own = files().loader().load_bytes("square.glb", bytes).into_material().unwrap();
        let [own, normal] = [renderer.library.add(&own).unwrap(), showing_normal].map(|template| {
            let scene = Model::load(&path).unwrap().scene(|_| Some(template.into()));
            renderer.draw(&scene, [4; 2]).unwrap().pixel(1, 1)
        });
        assert_close(
            &own[..3],
            &if mirror > 0.0 { [0.0, 0.2, 0.0] } else { [1.0, 0.2, 1.0] },
            1e-3,
        );
        assert_close(&normal[..3], &[-0.48 * mirror, 0.6, 0.64], 2e-3);
    }
}

#[test]
fn damaged_models_are_errors_and_never_panic() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("damaged.glb");
    let whole = square_model(everything(), &pixel_png(TEXEL), [1.0; 3], &[]);
    let mut rng = fastrand::Rng::with_seed(5);
    let digits: Vec<usize> = (0..whole.len()).filter(|&at| whole[at].is_ascii_digit()).collect();
    let mut refused = 0;
    for _ in 0..300 {
        let mut bytes = whole.clone();
        for _ in 0..3 {
            bytes[*rng.choice(&digits).unwrap()] = rng.u8(b'0'..=b'9');
        }
        std::fs::write(&path, &bytes).unwrap();
        let document = files().loader().load_bytes("damaged.glb", bytes);
        refused += usize::from(Model::load(&path).is_err() | document.diagnostics.has_errors());
    }
    assert!(refused > 150, "only {refused} were refused");
}

#[test]
fn every_node_is_used() {
    let volume =
        json!({ "extensions": { "KHR_materials_volume": { "thicknessTexture": { "index": 0 } } } });
    for written in [json!({}), unlit(json!({ "index": 0 })), volume, everything()] {
        let material = material(written, pixel_png(TEXEL));
        let graph = material.graph();
        let inputs = graph.nodes().flat_map(|(_, node)| node.inputs().map(|entry| entry.1));
        let read: Vec<_> = inputs
            .chain(graph.results().map(|entry| entry.0))
            .filter_map(|input| input.node())
            .collect();
        assert!(graph.nodes().all(|(id, _)| read.contains(&id)), "{}", material.to_toml(""));
    }
}

#[test]
fn a_sampler_with_an_unknown_mode_is_a_warning() {
    let mut root = file(unlit(json!({ "index": 0 })), &data_uri(&pixel_png(TEXEL)));
    root["samplers"][0]["wrapT"] = 10496.into();
    let document = load(&files(), &root);
    assert_eq!((document.materials.len(), document.diagnostics.len()), (1, 1));
    assert_eq!(document.diagnostics[0].message(), "glTF has no 10496 here, so it is read as 10497");
}

#[test]
fn images_that_share_a_view_are_limited_together() {
    let image = json!({ "bufferView": 0 });
    let root = json!({
        "asset": { "version": "2.0" },
        "materials": [{ "emissiveTexture": { "index": 0 }, "normalTexture": { "index": 1 } }],
        "textures": [{ "source": 0 }, { "source": 1 }],
        "images": [image, image],
        "bufferViews": [{ "buffer": 0, "byteLength": 1000 }],
        "buffers": [{}],
    });
    let load = |most| {
        files()
            .limited(|limits| limits.file_bytes = most)
            .loader()
            .load_bytes("a.glb", glb(&root, &[0; 1000]))
    };
    assert_eq!(load(2000).materials.len(), 1);
    assert!(
        load(1999).into_material().unwrap_err().iter().any(|fault| fault.code() == Code::Limit)
    );
}
