//! The materials of a file that Blender saved, against Cycles' pictures of them. `tests/blender` has its script.

use std::path::Path;

use matgraph::files::MemoryResolver;
use matgraph::graph::ParameterKind;
use matgraph::{Code, Color, Loader, Material, Preset, Value};
use matgraph_render::{Camera, Model};

use crate::support::blend::{LIBRARY, MATERIALS, blender_files};
use crate::support::stage::{add, draw};
use crate::support::{assert_close, files, is_close, program};

const TILE: u32 = 32;

fn material(name: &str) -> Material {
    blender_files().loader().load_element("materials.blend", name).into_material().unwrap()
}

fn field(material: &Material, name: &str) -> Vec<f32> {
    files().surface(material, [0.5; 2]).get(name).unwrap().to_vec()
}

#[test]
fn on_an_exported_model_each_pattern_sits_where_cycles_has_it() {
    let cycles =
        image::load_from_memory(include_bytes!("../../blender/cycles.png")).unwrap().into_rgba8();
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/blender");
    let mut model = Model::load(&folder.join("model.glb")).unwrap();
    let mut renderer = blender_files().baking_renderer(|_| {});
    let mut unlike = Vec::new();
    for (row, name) in (0..).zip(include_str!("../../blender/names.txt").lines()) {
        let instance = add(&mut renderer, &material(name));
        let mut scene = model.scene(|_| Some(instance));
        scene.camera = Camera::facing(1.0, 4.0);
        let frame = draw(&mut renderer, &scene, TILE);
        let expected =
            |x, y| cycles.get_pixel(x, row * TILE + y).0.map(|byte| f32::from(byte) / 255.0);
        let pixels = (0..TILE).flat_map(|y| (0..TILE).map(move |x| (x, y)));
        let covered: Vec<_> = pixels.filter(|&(x, y)| expected(x, y)[3] == 1.0).collect();
        let differs = |&&(x, y): &&(u32, u32)| {
            !is_close(
                &frame.pixel(x, y).map(|own| own.clamp(0.0, 1.0))[..3],
                &expected(x, y)[..3],
                0.02,
            )
        };
        let count = covered.iter().filter(differs).count();
        assert!(covered.len() > 400);
        if count > covered.len() / 20 {
            unlike.push((name, count));
        }
    }
    assert!(unlike.is_empty(), "these have so many wrong pixels: {unlike:?}");
}

#[test]
fn the_emission_bakes_alike_on_every_evaluator_in_the_rigs_own_axes() {
    let generated = |u: f32, v: f32| [u, v, 0.5 + 0.125 * u + 0.25 * v];
    files().assert_bakes(&material("generated/emission"), generated);
    files()
        .assert_bakes(&material("linked/emission"), |u, v| generated(u, v).map(|x| 0.8 - 0.6 * x));
}

#[test]
fn group_inputs_menus_and_labelled_values_are_parameters() {
    let mut exposed = material("exposed");
    let graph = exposed.graph().clone();
    let listed =
        graph.parameters().iter().map(|own| (own.name.as_str(), own.group.as_deref(), own.range));
    assert_eq!(
        Vec::from_iter(listed),
        [("Tint", Some("Colours"), None), ("Amount", Some("Dimmer"), Some([0.0, 2.0]))]
    );
    exposed.set("Tint", Color::linear(1.0, 0.0, 0.0)).unwrap();
    exposed.set("Amount", 2.0).unwrap();
    // Without bounds, the point (0.5, 0.5, 0.3) has the Generated coordinates (0.75, 0.35, 0.75).
    assert_close(&field(&exposed, "emission"), &[1.875, 0.175, 0.375], 1e-5);

    let mut menu = material("menu");
    assert_eq!(
        (menu.graph().parameters()[0].kind, menu.get("Style").unwrap()),
        (ParameterKind::Switch, &Value::from("B"))
    );
    menu.set("Style", "A").unwrap();
    assert_eq!(field(&menu, "emission"), [1.0, 0.0, 0.0]);

    let mut repeat = material("repeat");
    repeat.set("Rounds", 1).unwrap();
    assert_close(&field(&repeat, "emission"), &[0.2; 3], 1e-5);
    assert_eq!(program(&repeat), program(&material("repeat")));
}

#[test]
fn ramps_of_other_stops_and_modes_share_a_program() {
    let [ramp, hues] = ["ramp", "hue ramp"].map(material);
    assert_ne!(field(&ramp, "emission"), field(&hues, "emission"));
    assert_eq!(program(&ramp), program(&hues));
}

#[test]
fn shaders_give_their_lobes_their_render_state_and_their_displacement() {
    for (name, field_name, expected) in [
        ("glass", "transmission_weight", &[1.0][..]),
        ("glass", "transmission_color", &[1.0, 0.25, 1.0]),
        ("glass", "transmission_ior", &[1.33]),
        ("skin", "subsurface_weight", &[1.0]),
        ("skin", "subsurface_radius", &[0.039789, 0.019894, 0.009947]),
        // Neither side of a mix tints the other's lobe.
        ("half metal", "metalness", &[0.25]),
        ("half metal", "base_color", &[0.0, 0.5, 0.0]),
        ("half metal", "metal_color", &[1.0, 0.0, 0.0]),
        ("cut out", "base_weight", &[1.0]),
        ("cut out", "opacity", &[1.0]),
        ("veil", "opacity", &[0.25]),
        ("displaced", "vertex_offset", &[0.0, 0.0, 0.25]),
    ] {
        let found = field(&material(name), field_name);
        assert!(is_close(&found, expected, 1e-5), "`{field_name}` of `{name}` is {found:?}");
    }
    let presets = ["glass", "cut out", "veil"].map(|name| material(name).state().preset());
    assert_eq!(presets, [Preset::Opaque, Preset::Masked, Preset::Blended]);
    assert!(material("glass").state().is_double_sided());
}

#[test]
fn a_node_that_cannot_be_drawn_and_an_absent_library_lose_no_material() {
    let whole = blender_files().loader().load("materials.blend");
    let (approximate, others): (Vec<_>, Vec<_>) =
        whole.diagnostics.iter().partition(|fault| fault.code() == Code::Approximated);
    let [bump, skin] = approximate[..] else { panic!("{}", whole.diagnostics) };
    assert!(bump.message().starts_with("in `bump`, the node `Bump` is a steep bump"), "{bump}");
    assert!(skin.message().starts_with("in `skin`") && skin.message().contains("curvature"));
    let [warning] = others[..] else { panic!("{}", whole.diagnostics) };
    assert_eq!(warning.code(), Code::Unsupported);
    assert!(warning.message().starts_with("in `occluded`, the node `Dirt`"), "{warning}");

    let alone = files().loader().load_bytes("materials.blend", MATERIALS);
    assert_eq!((alone.materials.len(), alone.failed), (whole.materials.len(), 0));
    let said = alone.diagnostics.to_string();
    assert!(said.contains("in `linked`") && said.contains("library.blend"), "{said}");

    let misspelt = blender_files().loader().load_element("materials.blend", "glas");
    assert_eq!(misspelt.diagnostics[0].help(), Some("did you mean `glass`?"));
}

#[test]
fn a_load_waits_for_a_linked_file() {
    struct Late(MemoryResolver);

    impl matgraph::files::Resolver for Late {
        fn read(&self, path: &Path) -> std::io::Result<Vec<u8>> {
            self.0.read(path).map_err(|_| std::io::ErrorKind::WouldBlock.into())
        }
    }

    let load =
        |files| Loader::new(std::sync::Arc::new(Late(files))).load_bytes("art/a.blend", MATERIALS);
    assert!(load(MemoryResolver::default()).pending().eq([Path::new("art/library.blend")]));
    let arrived = load(MemoryResolver::default().with("art/library.blend", LIBRARY));
    assert_eq!(
        arrived.diagnostics.len(),
        blender_files().loader().load("materials.blend").diagnostics.len()
    );
}

#[test]
fn a_native_file_holds_each_material_with_its_labels_places_and_frames() {
    for material in blender_files().loader().load("materials.blend").materials {
        let text = material.to_toml("a.mat.toml");
        let saved = files().loader().load_bytes("a.mat.toml", &text).into_material().unwrap();
        assert!(saved == material, "{text}");
    }
    let text = material("exposed").to_toml("a.mat.toml");
    for line in [
        "\"`Blend it`\" = [1280, 0]",
        "[layout.\"frame Colours\"]",
        "nodes = [\"Tint\", \"`Blend it`\"]",
    ] {
        assert!(text.contains(line), "{text}");
    }
}
