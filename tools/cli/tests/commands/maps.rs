//! `import`, `export`, and `render --mesh`.

use image::{Rgba, RgbaImage};

use crate::project::{Project, messages};

/// Each property varies in its own way, and the normal leans to +u and +v by different amounts.
const SOURCE: &str = "format = 1
[surface]
model = 'gltf_pbr'
base_color = 'color3(uv.x, 0.5, 0.2)'
roughness = '0.4 + 0.4 * uv.y'
metallic = 1
occlusion = 0.6
emissive = [0, 0, 0.2]
normal = 'normalmap(in = vec3(0.68, 0.74, 0.9))'
[outputs]
height = 'uv.x * 0.001'";

fn paint(project: &Project, name: &str, texel: [u8; 4]) {
    project.write(name, "");
    RgbaImage::from_pixel(2, 2, Rgba(texel)).save(project.0.path().join(name)).unwrap();
}

fn texel(project: &Project, name: &str, x: u32, y: u32) -> [u8; 4] {
    image::load_from_memory(&project.read(name)).unwrap().into_rgba8().get_pixel(x, y).0
}

fn assert_alike(project: &Project, [first, second]: [&str; 2], flags: &str) {
    project.run(&format!("render {first} --size 12 {flags} -o first.npy"), 0);
    project.run(&format!("render {second} --size 12 {flags} -o second.npy"), 0);
    let (first, second) = (project.floats("first.npy"), project.floats("second.npy"));
    let error =
        first.iter().zip(&second).map(|(a, b)| (a - b).abs() / (1.0 + a)).fold(0.0, f32::max);
    assert!(error < 0.03, "they differ by {error}");
    assert!(first.iter().step_by(4).any(|&red| red > 0.1), "the picture is dark");
}

#[test]
fn import_knows_the_names_of_each_library() {
    let flipped = "scale = vec2(1, -1)";
    let sets: [(&[&str], &[&str], &[&str]); 5] = [
        (
            &[
                "Bricks076_1K-PNG_Color",
                "Bricks076_1K-PNG_NormalDX",
                "Bricks076_1K-PNG_NormalGL",
                "Bricks076_1K-PNG_AmbientOcclusion",
                "Bricks076",
            ],
            &["NormalGL.png", "occlusion = \"occlusion_map\"", "metallic = 0"],
            &["NormalDX", flipped],
        ),
        (
            &[
                "textures/floor_01_diff_1k",
                "textures/floor_01_diff_2k",
                "textures/floor_01_arm_2k",
                "textures/floor_01_rough_2k",
                "textures/floor_01_nor_dx_2k",
                "textures/floor_01_disp_2k",
            ],
            &[
                "diff_2k",
                "roughness = \"arm_map.g\"",
                "metallic = \"arm_map.b\"",
                flipped,
                "height = \"height_map\"",
            ],
            &["diff_1k", "rough_2k"],
        ),
        (
            &[
                "Crate_Base_Color.1001",
                "Crate_Base_Color.1002",
                "Crate_Mixed_AO",
                "Crate_Normal_DirectX",
                "Crate_Emissive",
                "Crate_Opacity",
            ],
            &["Color.<UDIM>.png", flipped, "emissive = ", "preset = \"masked\""],
            &["1001"],
        ),
        (
            &["vd3k_4K_Albedo", "vd3k_4K_Gloss", "vd3k_4K_Displacement", "vd3k_4K_Cavity"],
            &["roughness = \"1 - gloss_map\"", "bump(height = height_map)"],
            &["Cavity"],
        ),
        (
            &["T_Rock_D", "T_Rock_N", "T_Rock_RMA"],
            &[flipped, "roughness = \"rma_map.r\"", "occlusion = \"rma_map.b\""],
            &[],
        ),
    ];
    for (names, wanted, unwanted) in sets {
        let project = Project::new();
        names.iter().for_each(|name| paint(&project, &format!("set/{name}.png"), [128; 4]));
        project.run("import set -o out/a.mat.toml", 0);
        let text = String::from_utf8(project.read("out/a.mat.toml")).unwrap();
        assert!(wanted.iter().all(|words| text.contains(words)), "{text}");
        assert!(!unwanted.iter().any(|words| text.contains(words)), "{text}");
        assert_eq!(
            project.json("check out --json", 0)["files"][0]["diagnostics"],
            serde_json::json!([])
        );
    }
}

#[test]
fn import_asks_which_of_several_sets_and_refuses_a_folder_of_none() {
    let project = Project::new();
    assert!(messages(&project.run("import in -o a.mat.toml", 1)).contains("`_normal`"));
    paint(&project, "in/oak_color.png", [0; 4]);
    paint(&project, "in/ash_color.png", [0; 4]);
    assert!(messages(&project.run("import in -o a.mat.toml", 1)).contains("one of: ash, oak"));
    project.run("import in --set Oak -o a.mat.toml", 0);
    assert!(String::from_utf8(project.read("a.mat.toml")).unwrap().contains("in/oak_color.png"));
}

#[test]
fn each_layout_has_its_channels_and_imports_as_the_source_draws() {
    let project = Project::new();
    project.write("a.mat.toml", SOURCE);
    // At the top left of 32 texels, v is 63/64.
    let rough = (255.0 * (0.4 + 0.4 * 63.0 / 64.0f32)).round() as u8;
    for (preset, packed, channels, normal, green) in [
        ("gltf", "a_orm", [153, rough, 255, 255], "a_normal", 189),
        ("unreal", "T_a_ORM", [153, rough, 255, 255], "T_a_N", 66),
        ("unity", "a_MaskMap", [255, 153, 0, 255 - rough], "a_Normal", 189),
    ] {
        let output =
            project.run(&format!("export a.mat.toml --size 32 --preset {preset} -o {preset}"), 0);
        assert!(!messages(&output).contains("warning"), "{}", messages(&output));
        assert_eq!(texel(&project, &format!("{preset}/{packed}.png"), 0, 0), channels);
        assert_eq!(
            texel(&project, &format!("{preset}/{normal}.png"), 9, 9),
            [173, green, 230, 255]
        );
        project.run(&format!("import {preset} -o {preset}.mat.toml"), 0);
        assert_alike(&project, ["a.mat.toml", &format!("{preset}.mat.toml")], "--rig sun");
    }
    let height = image::load_from_memory(&project.read("gltf/a_height.png")).unwrap().into_luma16();
    assert_eq!(height.get_pixel(15, 0).0, [(65.535f32 * 15.5 / 32.0).round() as u16]);

    let before = project.read("gltf/a_basecolor.png");
    project.write("again.mat.toml", "format = 1\nname = 'a'\nparent = 'gltf.mat.toml'");
    project.run("export again.mat.toml --size 2 -o gltf", 1);
    assert_eq!(
        project.read("gltf/a_basecolor.png"),
        before,
        "an export never replaces its own input"
    );
}

/// One triangle from (-1, -1) to (1, -1) and (-1, 1), whose coordinates fill half of the square's top left quarter.
fn write_triangle(project: &Project) {
    let floats = [-1.0f32, -1., 0., 1., -1., 0., -1., 1., 0., 0., 0.5, 0.5, 0.5, 0., 0.];
    std::fs::write(project.0.path().join("t.bin"), floats.map(f32::to_le_bytes).as_flattened())
        .unwrap();
    let model = serde_json::json!({
        "asset": { "version": "2.0" }, "scenes": [{ "nodes": [0] }], "nodes": [{ "mesh": 0, "translation": [0, 0, 3] }],
        "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0, "TEXCOORD_0": 1 } }] }],
        "buffers": [{ "uri": "t.bin", "byteLength": 60 }], "bufferViews": [{ "buffer": 0, "byteLength": 60 }],
        "accessors": [
            { "bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3", "min": [-1, -1, 0], "max": [1, 1, 0] },
            { "bufferView": 0, "byteOffset": 36, "componentType": 5126, "count": 3, "type": "VEC2" },
        ],
    });
    project.write("t.gltf", &model.to_string());
}

#[test]
fn a_bake_over_a_mesh_is_padded_and_its_model_draws_as_the_source_does_on_that_mesh() {
    let project = Project::new();
    write_triangle(&project);
    let solid = SOURCE
        .replace("0.4 + 0.4 * uv.y", "0.6 + 0.2 * position.x")
        .replace("0.6\n", "0.6\nclearcoat = 0.8\nclearcoat_roughness = 0.4\n");
    project.write("a.mat.toml", &solid.replace("[0, 0, 0.2]", "[0, 0, 3]"));
    let output = project.run("export a.mat.toml --mesh t.gltf --size 32 --padding 4 -o maps", 0);
    assert!(messages(&output).contains("no map holds the coat"), "{}", messages(&output));
    let roughness = |x, y| texel(&project, "maps/a_orm.png", x, y)[1];
    assert!(roughness(14, 15) > roughness(1, 15) + 40);
    assert_eq!(roughness(4, 19), roughness(4, 15), "the island grows by four texels");
    assert_eq!(roughness(4, 20), roughness(31, 31));

    let output = project.run("export a.mat.toml --mesh t.gltf --size 64 -o a.glb", 0);
    assert!(!messages(&output).contains("warning"), "{}", messages(&output));
    assert_alike(&project, ["a.mat.toml --mesh t.gltf", "a.glb"], "--time 0");
}

#[test]
fn an_export_of_mixed_shaders_warns_in_an_artists_words() {
    let project = Project::new();
    let bsdf = "mix(conductor_bsdf(roughness = 0.1), conductor_bsdf(roughness = 0.6), uv.x)";
    project
        .write("a.mat.toml", &format!("format = 1\n[surface]\nmodel = 'surface'\nbsdf = '{bsdf}'"));
    let said = messages(&project.run("export a.mat.toml --size 2 -o maps", 0));
    assert!(said.contains("maps hold one surface") && !said.contains("mg_"), "{said}");
}

#[test]
fn an_export_smooths_edges_and_warns_of_the_view_and_the_time() {
    let project = Project::new();
    let surface = "specular_roughness = 'select(0.0, 1.0, uv.x > 0.25)'\nemission_luminance = 'art.fresnel() * time'";
    project.write("a.mat.toml", &format!("format = 1\n[surface]\n{surface}"));
    let said = messages(&project.run("export a.mat.toml --size 2 -o maps", 0));
    assert!(said.contains("depends on the view") && said.contains("with the time"), "{said}");
    assert!(texel(&project, "maps/a_orm.png", 0, 0)[1].abs_diff(128) <= 1);
}

#[test]
fn an_environment_is_the_only_light() {
    let project = Project::new();
    image::Rgb32FImage::new(8, 4).save(project.0.path().join("night.exr")).unwrap();
    project.write("a.mat.toml", "format = 1\n[surface]");
    project.run("render a.mat.toml --size 4 --environment night.exr -o a.npy", 0);
    assert_eq!(project.floats("a.npy")[20..24], [0.0, 0.0, 0.0, 1.0]);
}

#[test]
fn a_material_of_blenders_bakes_as_on_blenders_plane() {
    let project = Project::new();
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/blender/materials.blend");
    std::fs::copy(source, project.0.path().join("a.blend")).unwrap();
    project.run("export a.blend --element generated --size 2 -o maps", 0);
    // These are 0.25, 0.75 and 0.5 in sRGB.
    assert_eq!(texel(&project, "maps/generated_emissive.png", 0, 0), [137, 225, 188, 255]);
}
