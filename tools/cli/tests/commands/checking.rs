//! `check`, `stats` and `inspect`.

use serde_json::json;

use crate::project::{Project, messages};

#[test]
fn check_reports_a_bad_file_and_goes_on() {
    let project = Project::new();
    assert!(project.run("check in", 0).stdout.is_empty());
    project.write("in/bad.mat.toml", "format = 1\n[surface]\nbase_color = 'nosie'");
    let report = project.json("check in --json", 1);
    let fault = &report["files"][0]["diagnostics"][0];
    assert_eq!(
        ["severity", "code", "line", "column"].map(|key| fault[key].clone()),
        [json!("error"), json!("unknown-name"), json!(3), json!(15)]
    );
    assert_eq!(report["files"][2]["materials"], json!(["Noisy"]));
    assert!(messages(&project.run("check missing.mtlx", 1)).contains("cannot read `missing.mtlx`"));
}

#[test]
fn stats_counts_programs_and_render_states() {
    let stats = Project::new().json("stats in --json", 0);
    let keys =
        ["materials", "failed", "programs", "shaders", "interpreted", "pipelines", "general"];
    assert_eq!(keys.map(|key| stats[key].as_u64().unwrap()), [3, 0, 2, 2, 0, 3, 0]);
}

#[test]
fn stats_keeps_to_a_budget_and_says_why() {
    let stats = Project::new().json("stats in --json --budget 1", 0);
    assert_eq!((&stats["shaders"], &stats["interpreted"]), (&json!(1), &json!(0)));
    let noisy = stats["assignments"][1]["explanation"].as_str().unwrap();
    assert!(noisy.contains("switch of 2 programs") && noisy.contains("`perlin`"), "{noisy}");
}

#[test]
fn inspect_shows_each_stage_and_keeps_names_as_text() {
    let project = Project::new();
    let text = String::from_utf8(project.run("inspect in/ramp.mat.toml --element ramp", 0).stdout)
        .unwrap();
    assert!(
        ["gain: float = 2.0", "== preshader", "multiply", "samples: 0", "fn mg_surface"]
            .iter()
            .all(|part| text.contains(part)),
        "{text:.600}"
    );
    project.write("odd.mat.toml", "format = 1\nname = '<a> \"b\"'\n[surface]");
    for (file, escaped) in [("g.svg", "&lt;a&gt;"), ("g.dot", "\\\"b\\\"")] {
        project.run(&format!("inspect odd.mat.toml -o {file}"), 0);
        assert!(String::from_utf8(project.read(file)).unwrap().contains(escaped));
    }
}

fn save_png(project: &Project, name: &str, [width, height]: [u32; 2]) {
    let noise = |x: u32, y: u32| image::Luma([(x * x + 31 * y) as u8]);
    image::GrayImage::from_fn(width, height, noise).save(project.0.path().join(name)).unwrap();
}

/// The code and the message of each diagnostic of a file whose output is `expression`.
fn checked(project: &Project, expression: &str, flags: &str, status: i32) -> Vec<String> {
    let head = "format = 1\nswitches.on = false\ncustom.slope = 'slope.wgsl'";
    project.write("slope.wgsl", "fn slope(x: f32) -> f32 { return dpdx(x); }");
    project.write("m.mat.toml", &format!("{head}\noutputs.out = \"{expression}\""));
    let report = project.json(format!("check m.mat.toml --json {flags}").trim(), status);
    let diagnostics = report["files"][0]["diagnostics"].as_array().unwrap().iter();
    diagnostics
        .map(|own| format!("{}: {}", own["code"].as_str().unwrap(), own["message"]))
        .collect()
}

#[test]
fn check_reports_each_image_that_would_not_draw() {
    let project = Project::new();
    let sizes = [
        ("t.1001.png", [4, 4]),
        ("whole.png", [64, 64]),
        ("wide.png", [16_385, 1]),
        ("long.png", [1, 257]),
        ("odd.png", [2, 5]),
    ];
    for (name, size) in sizes {
        save_png(&project, name, size);
    }
    project.write("t.1002.png", "");
    project.write("t.1013.png", "no image");
    project.write("pointer.png", "version https://git-lfs.github.com/spec/v1\n");
    project.write("cut.dds", "DDS ");
    std::fs::write(project.0.path().join("cut.png"), &project.read("whole.png")[..100]).unwrap();

    let read = |node: &str, file: &str| format!("{node}(file = '{file}', type = 'float')");
    for (expression, flags, expected) in [
        (
            read("image", "whole.png") + " + " + &read("arrayimage", "whole.png"),
            "--decode",
            &[][..],
        ),
        (read("image", "absent.png"), "", &["missing-image: \"there is no image"]),
        (format!("select(0, {}, on)", read("image", "pointer.png")), "", &["Git LFS"]),
        (read("image", "t.<UDIM>.png"), "", &["t.1002.png", "t.1013.png"]),
        (read("image", "cut.dds"), "", &["missing-image"]),
        (read("image", "cut.png"), "", &[]),
        (read("image", "cut.png"), "--decode", &["missing-image"]),
        (read("image", "whole.png"), "--limit image_bytes=1000", &["missing-image"]),
        (read("image", "wide.png"), "", &["limit"]),
        (read("arrayimage", "long.png"), "", &["257 slices"]),
        (read("arrayimage", "odd.png"), "", &["is no array"]),
        (read("cubeimage", "whole.png"), "", &["is no cube"]),
        (
            "volumeimage(file = composite(red = 'odd.png'), type = 'float')".into(),
            "",
            &["is no volume"],
        ),
    ] {
        let found = checked(&project, &expression, flags, 0);
        let fits =
            found.len() == expected.len() && found.iter().zip(expected).all(|(a, b)| a.contains(b));
        assert!(fits, "{expression} {flags}: {found:?}");
    }
    let embedded = "format = 1\noutputs.out = { op = 'image', type = 'float', file = { path = 'own.png', data = 'AQID' } }";
    project.write("m.mat.toml", embedded);
    assert!(
        messages(&project.run("check m.mat.toml", 0)).contains("cannot read the image `own.png`")
    );
}

#[test]
fn check_reports_what_a_device_or_a_pass_would_refuse() {
    let project = Project::new();
    let sum = |node: &str, count: usize| {
        let term = |n: usize| {
            save_png(&project, &format!("{n}.png"), [1, 6]);
            format!("{node}(file = '{n}.png', type = 'float')")
        };
        (0..count).map(term).collect::<Vec<_>>().join(" + ")
    };
    assert!(checked(&project, &sum("cubeimage", 2), "", 0).is_empty());
    assert!(checked(&project, &sum("cubeimage", 3), "", 1)[0].contains("3 cube textures"));
    assert!(checked(&project, &sum("image", 12), "", 0).is_empty());
    assert!(checked(&project, &sum("image", 13), "", 0)[0].contains("13 images"));

    assert!(checked(&project, "slope(x = uv.x)", "", 0).is_empty());
    project.write(
        "m.mat.toml",
        "format = 1\ncustom.slope = 'slope.wgsl'\nvertex.offset = 'slope(x = uv.x)'\n[surface]",
    );
    assert!(messages(&project.run("check m.mat.toml", 1)).contains("error[shader]"));

    project.write("host.toml", "[host]\nobject_values = ['a', 'b', 'c', 'd',\n'e']");
    assert!(messages(&project.run("check in --project host.toml", 1)).contains("host.toml:3:1"));
    project.write("empty.mtlx", "<materialx version=\"1.39\"/>");
    assert!(messages(&project.run("check empty.mtlx", 0)).contains("no material to draw"));
    let model = json!({
        "asset": { "version": "2.0" },
        "materials": [{}],
        "buffers": [{ "uri": "mesh.bin", "byteLength": 4 }],
    });
    project.write("model.gltf", &model.to_string());
    assert!(messages(&project.run("check model.gltf", 0)).contains("no buffer `mesh.bin`"));
}
