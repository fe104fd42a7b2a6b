//! Native files: what they mean, and that saving loses nothing.

use std::path::Path;

use fastrand::Rng;
use matgraph::animation::{Animation, Wave};
use matgraph::{Code, GraphBuilder, Loader, Material, Texture, Value};

use crate::support::random::Recipe;
use crate::support::{files, pixel_png, program, summary, toml};

#[track_caller]
pub fn assert_survives_saving(material: &Material, loader: &Loader, folder: &Path) {
    let [toml, json] = ["saved.mat.toml", "saved.mat.json"].map(|name| folder.join(name));
    for (text, path) in [(material.to_toml(&toml), &toml), (material.to_json(&json), &json)] {
        let loaded = loader.load_bytes(path, &text).into_material();
        let loaded = loaded.unwrap_or_else(|faults| panic!("{faults}\n{text}"));
        assert!(loaded == *material, "this reads back as another material:\n{text}");
        assert_eq!(program(&loaded), program(material));
    }
}

#[test]
fn the_examples_survive_saving() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("examples/materials");
    let loader = Loader::default();
    let documents: Vec<_> =
        folder.read_dir().unwrap().map(|file| loader.load(file.unwrap().path())).collect();
    assert_eq!(documents.len(), 12);
    for document in documents {
        assert!(document.diagnostics.is_empty(), "{}", document.diagnostics);
        assert_survives_saving(&document.materials[0], &loader, &folder.join("elsewhere"));
    }
}

#[test]
fn random_graphs_survive_saving() {
    for seed in 0..100 {
        let material = Recipe { seed, disguise: seed }.graph().into();
        assert_survives_saving(&material, &files().loader(), Path::new(""));
    }
}

#[test]
fn every_part_of_the_format_survives_saving() {
    let files = files().with("maps/a b.png", pixel_png([255; 4]));
    let material = files.toml(
        r#"name = "Größe"
           [parameters]
           map = { type = "texture", default = { path = "maps/a b.png", color_space = "acescg", decode = "after_filtering" }, semantic = "normal_map" }
           place = { default = { scale = 2, rotation = 30, offset = [0.5, 0] }, hidden = true }
           "a b" = { type = "integer", default = 3, fixed = true, range = [1, 8], label = "*/\n", group = "G" }
           a_b = { type = "color4", default = '#11223344' }
           uv = [[1, 2, 3], [4, 5, 6], [7, 8, 9]]
           [switches]
           loop = true
           mode = { choices = ["it's", "other"], default = "other" }
           [subgraphs.add]
           inputs = { at = { geometry = "position" } }
           outputs = { low = "at.x", high = "at.yz" }
           [nodes]
           2nd = { op = "image", type = "color4", file = "map", texcoord = "transformuv(transform = place)", uaddressmode = "mirror" }
           alias = "`2nd`"
           unused = "-(-1 - -time) / (2 * (frame % 3))"
           [surface]
           model = "gltf_pbr"
           base_color = "(alias * a_b).rgb"
           metallic = "select(add().low, determinant(uv), loop && mode != 'it''s')"
           roughness = { op = "fractal2d", octaves = "`a b`" }
           [vertex]
           offset = "world_normal * 0.1"
           [state]
           preset = "masked"
           double_sided = true
           cutoff = 0.3"#,
    );
    assert_survives_saving(&material, &files.loader(), Path::new("saved/here"));
}

#[test]
fn any_finite_number_survives_saving_bit_for_bit() {
    let mut rng = Rng::with_seed(3);
    let g = GraphBuilder::new("numbers");
    let numbers = std::iter::repeat_with(|| f32::from_bits(rng.u32(..))).filter(|x| x.is_normal());
    for (index, number) in numbers.take(500).chain([3e9, -0.0, 16_777_216.0]).enumerate() {
        g.output(&format!("out{index}"), g.param(&format!("p{index}"), number) + number);
    }
    assert_survives_saving(&g.finish().unwrap().into(), &files().loader(), Path::new(""));
}

#[test]
fn an_instance_inherits_through_parents_in_other_formats() {
    let files = files()
        .with("base.mat.toml", "format = 1\n[parameters]\na = 1\nb = 2\nc = 3\n[switches]\non = false\n[outputs]\nout = 'select(0, vec3(a, b, c), on)'")
        .with("sub/child.mat.json", r#"{"format": 1, "parent": "../base.mat.toml", "values": {"a": 10, "b": 20}}"#);
    let material =
        files.toml("parent = 'sub/child.mat.json'\n[values]\nb = 200\n[switches]\non = true");
    files.assert_bakes(&material, |_, _| [10.0, 200.0, 3.0]);
    assert_survives_saving(&material, &files.loader(), Path::new("sub"));
}

#[test]
fn hex_colours_are_srgb_and_names_hide_built_in_inputs() {
    let material = toml("[parameters]\ntime = '#808080'\n[outputs]\nout = 'time * vec3(uv.yx, 1)'");
    assert!(matches!(material.get("time"), Ok(Value::Color3(_))));
    files().assert_bakes(&material, |u, v| [0.2159 * v, 0.2159 * u, 0.2159]);
}

#[test]
fn files_as_people_save_them_read_as_clean_ones() {
    let clean = toml("name = 'x'\n[surface]\nbase_weight = 1.0");
    for (name, text) in [
        ("A.MAT.TOML", "\u{feff}format = 1\r\nname = 'x'\r\n[surface]\r\nbase_weight = 1\r\n"),
        (
            "a.mat.json",
            "\u{feff}// note\r\n{\"format\": 1.0, \"name\": \"x\", \"surface\": {\"base_weight\": 1,},}",
        ),
    ] {
        assert!(
            files().loader().load_bytes(name, text).into_material().unwrap() == clean,
            "{name}"
        );
    }
}

#[test]
fn a_surface_keeps_its_name_when_it_is_saved() {
    let material = files().mtlx("<standard_surface name='brass' type='surfaceshader'/>");
    let text = material.to_toml("a.mat.toml");
    assert!(
        text.contains("\nsurface = \"brass\"\n") && text.contains("\n[nodes.brass]\n"),
        "{text}"
    );
    assert_survives_saving(&material, &files().loader(), Path::new(""));
}

#[test]
fn materials_differ_by_the_bytes_of_an_image_and_by_what_is_animated() {
    let showing = |byte| {
        let g = GraphBuilder::new("a");
        g.output("out", g.value(Texture::embedded("a.png", vec![byte])).sample::<f32>(g.uv()));
        g.finish().unwrap()
    };
    assert!(showing(1) == showing(1) && showing(1) != showing(2));

    let animating = |name| {
        let mut material = toml("[parameters]\na = 0\nb = 0\n[surface]");
        material.animate(name, Animation::wave(Wave::Sine, [0.0, 1.0], 1.0, 0.0)).unwrap();
        material
    };
    assert!(animating("a") == animating("a") && animating("a") != animating("b"));
}

#[test]
fn keys_that_cannot_apply_are_reported() {
    let faults =
        |body: &str| summary(&files().toml_document(&format!("{body}\n[surface]")).diagnostics);
    assert_eq!(faults("globals.wind = { default = 1, fixed = true }"), [(Code::InvalidValue, 2)]);
    assert_eq!(faults("state = { cull = 'back', double_sided = true }"), [(Code::InvalidValue, 2)]);
    assert_eq!(faults("state = { cull = 'front', double_sided = false }"), []);
}

#[test]
fn a_depth_bias_is_exact_past_the_whole_numbers_of_a_float() {
    let state = toml("state.depth_bias.constant = 16777217\n[surface]").state();
    assert_eq!(state.depth_bias.unwrap().parts().0, 16_777_217);
}
