//! Export to MaterialX. The documents stay in `target/tmp/exports`, for MaterialX to validate in CI.

use std::path::Path;

use matgraph::files::to_materialx;
use matgraph::graph::NodeDef;
use matgraph::{Code, Material, Preset};

use crate::support::random::Recipe;
use crate::support::signatures;
use crate::support::{Files, files, is_close, pixel_png, summary, toml};

#[track_caller]
pub fn reimported(files: &Files, name: &str, materials: &[Material]) -> Vec<Material> {
    let text =
        to_materialx(materials, "out.mtlx").unwrap_or_else(|faults| panic!("{name}: {faults}"));
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("exports");
    std::fs::create_dir_all(&folder).unwrap();
    std::fs::write(folder.join(format!("{name}.mtlx")), &text).unwrap();
    let document = files.loader().load_bytes("out.mtlx", &text);
    assert!(document.diagnostics.is_empty(), "{}", document.diagnostics);
    assert_eq!(document.materials.len(), materials.len(), "{text}");
    document.materials
}

#[track_caller]
pub fn assert_exports(files: &Files, name: &str, materials: &[Material]) {
    for (original, copy) in materials.iter().zip(reimported(files, name, materials)) {
        for uv in [[0.21, 0.67], [0.83, 0.36]] {
            let [expected, found] = [original, &copy].map(|material| files.surface(material, uv));
            for ((field, expected), (_, found)) in expected.iter().zip(found.iter()) {
                assert!(
                    is_close(found, expected, 1e-3),
                    "`{field}` of `{}`: {found:?}, expected {expected:?}",
                    original.name()
                );
            }
        }
    }
}

#[test]
#[ignore = "slow, so `release-check` runs it"]
fn every_signature_of_every_node_exports_or_says_why_not() {
    let mut refused = Vec::new();
    for def in NodeDef::builtin_names().filter_map(NodeDef::builtin) {
        let exports =
            |material: &Material| to_materialx(std::slice::from_ref(material), "").is_ok();
        let (good, bad): (Vec<_>, Vec<_>) =
            signatures::materials(&def).into_iter().partition(exports);
        if def.namespace().is_some() {
            assert!(good.is_empty(), "MaterialX has no `{}`", def.name());
            continue;
        }
        assert_exports(&files(), &format!("node_{}", def.name()), &good);
        refused.extend(bad.first().map(|_| (def.name().to_owned(), bad.len())));
    }
    // Derivatives, arrays, a choice between images, the camera, the screen, our own ways to sample, the scene, and
    // diffuse transmission.
    let expected = [
        ("dpdx", 6),
        ("dpdy", 6),
        ("fwidth", 6),
        ("element", 6),
        ("select", 1),
        ("cameraposition", 1),
        ("screenuv", 1),
        ("viewdepth", 1),
        ("imagegradient", 6),
        ("imagelevel", 6),
        ("imagesize", 1),
        ("arrayimage", 6),
        ("cubeimage", 6),
        ("volumeimage", 6),
        ("flipbook", 6),
        ("objectorigin", 1),
        ("objectscale", 1),
        ("frontfacing", 1),
        ("billboard", 1),
        ("scenecolor", 1),
        ("sceneposition", 1),
        ("scenedepth", 1),
        ("screenposition", 1),
        ("depthfade", 1),
        ("dither", 1),
        ("lightdirection", 1),
        ("lightcolor", 1),
        ("diffuse_transmission", 1),
    ];
    assert_eq!(refused, expected.map(|(name, count)| (name.to_owned(), count)));
}

#[test]
fn random_graphs_export() {
    let materials = (0..50).map(|seed| Recipe { seed, disguise: seed }.graph().into());
    assert_exports(&files(), "random", &materials.collect::<Vec<Material>>());
}

#[test]
fn parameters_switches_subgraphs_and_offsets_export() {
    let files = files().with("a&b.png", pixel_png([200, 100, 50, 255]));
    let mut material = files.toml(
        r#"name = "2 \"<größe>\""
           [parameters]
           "a b" = { default = 0.5, range = [0, 2], label = "A & B", group = "Main" }
           a_b = { default = '#804020', range = [0, 1], hidden = true }
           coat_weight = 0.25
           map = { type = "texture", default = "a&b.png" }
           place = { default = { scale = 2, rotation = 30, offset = [0.5, 0] } }
           [switches]
           finish = { choices = ["matte", "gloss"] }
           wrap = { choices = ["clamp", "mirror"] }
           [subgraphs.add]
           inputs = { at = { geometry = "position" }, gain = 1 }
           switches = { finish = { choices = ["matte", "gloss"] } }
           outputs = { low = "select(0.9, at.x * gain, finish == 'gloss')", same = "gain" }
           [nodes]
           parts = "add(gain = `a b`, finish = finish)"
           photo = { op = "image", type = "color3", file = "map", uaddressmode = "wrap" }
           [surface]
           base_color = "photo * a_b + transformuv(transform = place).xyx"
           specular_roughness = "parts.low"
           base_weight = "parts.same * add(at = vec3(0.1), finish = 'gloss').low"
           coat_weight = "coat_weight"
           fuzz_weight = "`a b`"
           geometry_normal = [0, 0.6, 0.8]
           [vertex]
           offset = "position.yxz * 0.1""#,
    );
    material.set("finish", "gloss").unwrap();
    assert_exports(&files, "parts", &[material.clone(), material.clone()]);

    let copy = reimported(&files, "parts_once", &[material]).remove(0);
    let parameter =
        |name| &copy.graph().parameters()[copy.graph().find_parameter(name).unwrap().index()];
    let slider = parameter("a_b");
    assert_eq!((slider.label.as_deref(), slider.group.as_deref()), (Some("A & B"), Some("Main")));
    assert_eq!((slider.range, &parameter("coat_weight").default), (Some([0.0, 2.0]), &0.25.into()));
}

#[test]
fn render_state_becomes_the_opacity_that_it_draws() {
    let opacities = |state: &str| {
        let material = toml(&format!("[surface]\ngeometry_opacity = 'uv.x'\n[state]\n{state}"));
        let copy = reimported(&files(), "state", std::slice::from_ref(&material)).remove(0);
        assert_eq!(copy.graph().state(), material.graph().state());
        [0.25, 0.75].map(|u| files().surface(&copy, [u, 0.0]).get("opacity").unwrap()[0])
    };
    assert_eq!(opacities("double_sided = true"), [1.0, 1.0]);
    assert_eq!(opacities("preset = 'masked'\ncutoff = 0.3"), [0.0, 1.0]);
    assert_eq!(opacities("preset = 'blended'"), [0.25, 0.75]);
}

#[test]
fn what_materialx_cannot_express_is_an_error_that_names_the_node() {
    let material = toml("[nodes]\nedge = 'fwidth(uv.x)'\n[outputs]\nout = 'edge'");
    let faults = to_materialx(&[material], "").unwrap_err();
    assert_eq!(summary(&faults), [(Code::Unsupported, 3)]);
    assert!(faults[0].message().contains("`edge` (fwidth)"), "{faults}");

    let additive = toml("[surface]\n[state]\npreset = 'additive'");
    assert!(
        to_materialx(&[additive], "").unwrap_err()[0].message().contains(Preset::Additive.name())
    );
}
