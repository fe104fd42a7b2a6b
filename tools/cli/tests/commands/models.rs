//! glTF models: their required extensions, and the animations of their materials.

use serde_json::{Value, json};

use crate::project::{Project, messages};

/// An unlit red square, which the animation `fade` turns blue in two seconds.
fn fading_square(project: &Project) -> Value {
    let corners = [-1f32, -1.0, 0.0, 1.0, -1.0, 0.0, -1.0, 1.0, 0.0, 1.0, 1.0, 0.0];
    let floats = [&corners[..], &[0.0, 2.0], &[1.0, 0.0, 0.0, 1.0, 0.0, 0.0, 1.0, 1.0]].concat();
    let bytes = Vec::from_iter(floats.into_iter().flat_map(f32::to_le_bytes));
    std::fs::write(project.0.path().join("data.bin"), bytes).unwrap();
    let accessor = |offset: usize, count: usize, ty: &str| json!({ "bufferView": 0, "byteOffset": offset, "componentType": 5126, "count": count, "type": ty });
    let pointer = json!({ "pointer": "/materials/0/pbrMetallicRoughness/baseColorFactor" });
    let target = json!({ "path": "pointer", "extensions": { "KHR_animation_pointer": pointer } });
    json!({
        "asset": { "version": "2.0" },
        "scenes": [{ "nodes": [0] }],
        "nodes": [{ "mesh": 0 }],
        "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0 }, "mode": 5, "material": 0 }] }],
        "materials": [{
            "name": "paint",
            "pbrMetallicRoughness": { "baseColorFactor": [1, 0, 0, 1] },
            "extensions": { "KHR_materials_unlit": {} },
        }],
        "animations": [{ "name": "fade", "samplers": [{ "input": 1, "output": 2 }], "channels": [{ "sampler": 0, "target": target }] }],
        "accessors": [accessor(0, 4, "VEC3"), accessor(48, 2, "SCALAR"), accessor(56, 2, "VEC4")],
        "bufferViews": [{ "buffer": 0, "byteLength": 88 }],
        "buffers": [{ "uri": "data.bin", "byteLength": 88 }],
    })
}

#[test]
fn an_animation_moves_materials_in_a_model_a_native_file_and_a_pack() {
    let project = Project::new();
    project.write("a.gltf", &fading_square(&project).to_string());
    project.run("convert a.gltf -o a.mat.toml", 0);
    project.run("pack a.gltf -o a.mglib", 0);
    let centre = |arguments: &str| {
        project.run(&format!("render {arguments} --time 0.5 --size 3 -o out.npy"), 0);
        project.floats("out.npy")[16..19].to_vec()
    };
    assert_eq!(centre("a.gltf"), [1.0, 0.0, 0.0]);
    for arguments in [
        "a.gltf --animation fade",
        "a.gltf --animation 0",
        "a.gltf --element paint --animation 0",
        "a.mat.toml --animation fade",
        "a.mglib --animation fade",
    ] {
        assert_eq!(centre(arguments), [0.75, 0.0, 0.25], "{arguments}");
    }
    let refused = project.run("render a.mat.toml --animation fad -o out.npy", 1);
    assert!(messages(&refused).contains("\"fade\""));
    assert!(messages(&project.run("convert a.gltf -o a.mtlx", 0)).contains("`paint` loses `fade`"));
}

#[test]
fn a_required_extension_that_we_lack_fails_check_and_render_but_not_the_materials() {
    let project = Project::new();
    let mut root = fading_square(&project);
    for (name, status) in
        [("KHR_draco_mesh_compression", 1), ("EXT_fur", 1), ("KHR_lights_punctual", 0)]
    {
        root["extensionsRequired"] = json!([name]);
        project.write("a.gltf", &root.to_string());
        for line in ["check a.gltf", "render a.gltf --size 2 -o out.npy"] {
            let said = messages(&project.run(line, status));
            assert_eq!(
                said.contains("error[required-extension]") && said.contains(name),
                status == 1,
                "{said}"
            );
        }
        project.run("pack a.gltf -o a.mglib", 0);
        project.run("render a.gltf --element paint --size 2 -o out.npy", 0);
    }
}

#[test]
fn a_model_takes_the_materials_of_another_file_by_name() {
    let project = Project::new();
    project.write("a.gltf", &fading_square(&project).to_string());
    let green = "surface = { model = 'surface_unlit', emission_color = [0, 1, 0] }";
    for name in ["paint", "other"] {
        project.write(&format!("{name}.mat.toml"), &format!("format = 1\n{green}"));
    }
    project.run("render a.gltf --materials paint.mat.toml --size 3 -o out.npy", 0);
    assert_eq!(project.floats("out.npy")[16..19], [0.0, 1.0, 0.0]);
    let refused = project.run("render a.gltf --materials other.mat.toml -o out.npy", 1);
    assert!(messages(&refused).contains("\"paint\""));
    project.run("render other.mat.toml --materials paint.mat.toml -o out.npy", 1);
}
