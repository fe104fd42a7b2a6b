//! `compile`.

use std::path::Path;

use serde_json::{Value, json};

use crate::project::{Project, messages};

#[test]
fn compile_writes_the_same_bytes_with_any_number_of_threads() {
    let project = Project::new();
    project.run("compile in -o one --pass forward --jobs 1", 0);
    project.run("compile in -o two --pass forward --jobs 4 --no-validate", 0);
    assert_eq!(project.read("one/manifest.json"), project.read("two/manifest.json"));
    let manifest: Value = serde_json::from_slice(&project.read("one/manifest.json")).unwrap();
    let [blended, noisy, ramp] = [0, 1, 2].map(|index| &manifest["materials"][index]);
    assert_eq!(noisy["name"], "größe 2/noisy.MTLX#Noisy");
    assert_eq!(
        (&ramp["shader"], &ramp["parameters"][0]["name"]),
        (&blended["shader"], &json!("gain"))
    );
    let [one, two] = ["one", "two"]
        .map(|out| project.read(Path::new(out).join(noisy["shader"].as_str().unwrap())));
    assert!(one == two && String::from_utf8(one).unwrap().contains("@fragment"));
}

#[test]
fn every_target_has_its_files_and_its_tables() {
    let project = Project::new();
    for target in ["wgsl", "spirv", "glsl", "hlsl", "msl"] {
        project.run(&format!("compile in/ramp.mat.toml --target {target} -o out"), 0);
        let manifest: Value = serde_json::from_slice(&project.read("out/manifest.json")).unwrap();
        let material = &manifest["materials"][0];
        let table = project.read("out/table.bin");
        let shader = &manifest["shaders"][material["shader"].as_str().unwrap()];
        assert!(
            shader["files"]
                .as_array()
                .unwrap()
                .iter()
                .all(|file| project.read(format!("out/{}", file.as_str().unwrap())).len() > 1000)
        );
        assert!(
            shader["bindings"]
                .as_array()
                .unwrap()
                .iter()
                .any(|binding| binding["name"] == "mg_table")
        );
        let color = material["bytes"].as_str().unwrap().find("0000803f0000003f00000000").unwrap()
            / 2
            + material["offset"].as_u64().unwrap() as usize;
        assert_eq!(table[color..][..4], 1f32.to_le_bytes());
    }
}

#[test]
fn the_manifest_says_whether_y_is_flipped_and_a_flag_keeps_it_up() {
    let project = Project::new();
    let compile = |target: &str, flag: &str| {
        project.run(&format!("compile in/ramp.mat.toml --target {target} -o out{flag}"), 0);
        let manifest: Value = serde_json::from_slice(&project.read("out/manifest.json")).unwrap();
        let shader = &manifest["shaders"][manifest["materials"][0]["shader"].as_str().unwrap()];
        let vertex = shader["files"].as_array().unwrap().last().unwrap().as_str().unwrap();
        (manifest["flips_y"].as_bool().unwrap(), project.read(format!("out/{vertex}")))
    };
    for (target, is_flipped) in [("spirv", true), ("glsl", true), ("hlsl", false), ("msl", false)] {
        let [default, kept] = ["", " --no-flip-y"].map(|flag| compile(target, flag));
        assert_eq!((default.0, kept.0, default.1 != kept.1), (is_flipped, false, is_flipped));
    }
    let glsl = String::from_utf8(compile("glsl", " --no-flip-y").1).unwrap();
    assert!(glsl.contains("vec2(gl_Position.y, gl_Position.z * 2.0 - gl_Position.w)"), "{glsl}");
}

#[test]
fn a_shader_that_is_not_valid_in_its_pass_stops_no_other() {
    let project = Project::new();
    // A vertex has no derivatives.
    project.write("in/f.wgsl", "fn f(x: f32) -> f32 { return dpdx(x); }");
    project.write(
        "in/odd.mat.toml",
        "format = 1\ncustom.f = 'f.wgsl'\nsurface = {}\nvertex.offset = 'normal * f(x = uv.x)'",
    );
    let said =
        messages(&project.run("compile in/odd.mat.toml in/ramp.mat.toml --pass forward -o out", 1));
    assert!(said.contains("cannot compile in/odd.mat.toml#odd"), "{said}");
    let manifest: Value = serde_json::from_slice(&project.read("out/manifest.json")).unwrap();
    let [material] = &manifest["materials"].as_array().unwrap()[..] else { panic!("{manifest}") };
    assert_eq!(material["name"], "in/ramp.mat.toml#ramp");
}

#[test]
fn a_misspelt_directory_is_named_and_leaves_the_manifest() {
    let project = Project::new();
    project.write("out/manifest.json", "earlier");
    assert!(messages(&project.run("compile ni -o out", 1)).contains("cannot read `ni`"));
    assert_eq!(project.read("out/manifest.json"), b"earlier");
}
