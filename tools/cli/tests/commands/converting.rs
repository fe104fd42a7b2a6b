//! `convert`.

use serde_json::json;

use crate::project::{BAKED, Project};

#[test]
fn convert_goes_through_every_format_and_keeps_the_picture() {
    let project = Project::new();
    project.run("convert in/ramp.mat.toml -o out/a.mat.json", 0);
    project.run("convert out/a.mat.json -o out/b.mtlx", 0);
    project.run("convert out/b.mtlx --element NG_ramp/ramp -o out/c.mat.toml", 0);
    project.run("bake out/c.mat.toml --element ramp --size 2 -o c.npy", 0);
    assert_eq!(project.floats("c.npy"), BAKED.as_flattened());
    project.run("convert out/b.mtlx -o out/b.mtlx", 1);
    project.run("convert out/b.mtlx -o out/b.txt", 2);
}

#[test]
fn convert_gives_each_material_and_embedded_image_a_file_in_the_targets_folder() {
    let project = Project::new();
    let model = json!({
        "asset": { "version": "2.0" },
        "materials": [{ "name": "../up", "emissiveTexture": { "index": 0 } }, { "name": "plain" }],
        "textures": [{ "source": 0 }],
        "images": [{ "uri": "data:image/png;base64,AQID" }],
    });
    project.write("model.gltf", &model.to_string());
    project.run("convert model.gltf -o out/m.mat.toml", 0);
    assert_eq!(project.read("out/m.model_0.png"), [1, 2, 3]);
    assert!(
        String::from_utf8(project.read("out/m.___up.mat.toml"))
            .unwrap()
            .contains("\"m.model_0.png\"")
    );
    assert_eq!(project.json("stats out --json", 0)["materials"], 2);
}

#[test]
fn convert_takes_hand_written_code_out_of_a_pack() {
    let project = Project::new();
    project.write("own/half.wgsl", "fn half(x: f32) -> f32 { return x * 0.5; }");
    project.write(
        "own/m.mat.toml",
        "format = 1\ncustom.half = 'half.wgsl'\noutputs.out = 'half(x = 0.5)'",
    );
    project.run("pack own -o a.mglib", 0);
    project.run("convert a.mglib -o out/m.mat.toml", 0);
    project.run("bake out/m.mat.toml --element out --size 1 -o m.npy", 0);
    assert_eq!(project.floats("m.npy")[0], 0.25);
}

#[test]
fn a_material_of_blenders_draws_the_same_as_a_native_file_and_in_a_pack() {
    let project = Project::new();
    let kept = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/blender");
    for name in ["materials.blend", "library.blend"] {
        std::fs::copy(kept.join(name), project.0.path().join(name)).unwrap();
    }
    project.run("pack materials.blend --no-compression -o all.mglib", 0);
    for name in ["box", "ramp", "repeat", "linked"] {
        project.run(&format!("convert materials.blend --element {name} -o one.mat.toml"), 0);
        let [source, native, packed] =
            ["materials.blend", "one.mat.toml", "all.mglib"].map(|file| {
                project
                    .run(&format!("render {file} --element {name} --rig sun --size 8 -o a.npy"), 0);
                project.floats("a.npy")
            });
        assert!(source.iter().any(|&value| value > 0.1 && value < 0.9), "{name}");
        assert!(source == native && source == packed, "{name}");
    }
}
