//! Shaders, their images and their parameters.

use matgraph::{Code, ColorSpace};

use super::composition::cloth;
use super::{assert_draws_as, assert_stage, both_forms, named, preview, stages};
use crate::support::stage::{add, assert_color};
use crate::support::{assert_close, files, summary};

fn mapped(file: &str, st: &str) -> String {
    let node = format!("map = {{ op = 'UsdUVTexture', file = {file}, st = '{st}' }}");
    preview(&format!("diffuseColor = 'map.rgb'\n[nodes]\n{node}"))
}

const RAW: &str = "{ path = 'stripes.png', color_space = 'lin_rec709' }";

fn textured() -> [(&'static str, String); 9] {
    let cut = format!(
        "opacity = 'map.a'\nroughness = 'map.g'\nopacityThreshold = 0.5\n\
         [nodes]\nmap = {{ op = 'UsdUVTexture', file = {RAW} }}"
    );
    [
        ("Auto", mapped("'stripes.png'", "uv")),
        ("Raw", mapped(RAW, "uv")),
        ("Second", mapped("'stripes.png'", "texcoord(index = 1)")),
        ("Tiles", mapped("'tile.<UDIM>.png'", "uv * vec2(2, 1)")),
        ("Cut", format!("state.preset = 'masked'\n{}", preview(&cut))),
        (
            "Ghost",
            format!("state.preset = 'blended'\n{}", preview("opacity = 0.5\nopacityMode = 1")),
        ),
        ("Encoded", preview("diffuseColor = [0.214041, 1, 0]")),
        ("Flat", preview("")),
        ("Raised", preview("displacement = 0.25")),
    ]
}

#[test]
fn preview_surfaces_draw_as_their_native_equals() {
    assert_stage("textures", &textured());
    for path in both_forms("textures") {
        let document = stages().loader().load(path);
        // Only a material's own output turns displacement on.
        for (name, distance) in [("Flat", 0.0), ("Raised", 0.25)] {
            assert_eq!(named(&document, name).get("displacement").unwrap(), &distance.into());
        }
        let mut point = matgraph::compiler::Point::default();
        (point.uv[0], point.uv[1]) = ([0.25, 0.5], [0.75, 0.5]);
        let evaluator = stages().evaluator(named(&document, "Second"));
        let [surface, ..] = evaluator.shade_quad(&[(); 4].map(|()| point.clone()));
        let second_stripe = ColorSpace::Srgb.to_linear([40.0, 160.0, 220.0].map(|x| x / 255.0));
        assert_close(surface.get("base_color").unwrap(), &second_stripe, 5e-3);
    }
}

#[test]
fn a_package_holds_its_layers_documents_images_and_tiles() {
    let alone =
        files().with("a.usdz", std::fs::read(format!("{}/package.usdz", super::FOLDER)).unwrap());
    let document = alone.loader().load("a.usdz");
    assert!(document.diagnostics.is_empty(), "{}", document.diagnostics);
    assert!(named(&document, "Auto").textures().all(|image| image.contents().is_some()));
    let beside =
        stages().with("a.usdz", std::fs::read(format!("{}/package.usdz", super::FOLDER)).unwrap());
    let mut renderer = beside.renderer();
    let from_document = ("/Plain/Cloth", cloth("stripes.png", "specular_roughness = 0.3"));
    for (name, native) in textured().into_iter().chain([from_document]) {
        assert_draws_as(&mut renderer, named(&document, name), &native);
    }
    let outer = "#usda 1.0\ndef \"Outer\" (references = @a.usdz[binary/textures.usdc]@</Auto>) {}";
    let outer = alone.loader().load_bytes("b.usda", outer).into_material().unwrap();
    assert_draws_as(&mut renderer, &outer, &textured()[0].1);
}

#[test]
fn materialx_comes_first_and_a_lacking_shader_costs_only_its_material() {
    let mut renderer = stages().renderer();
    let both = cloth("stripes.png", "").replace("map * 0.5", "map * vec3(0.1, 0.8, 0.1)");
    for path in both_forms("networks") {
        let document = stages().loader().load(&path);
        assert_draws_as(&mut renderer, named(&document, "Both"), &both);
        assert_eq!(named(&document, "Both").get("Lift/displacement").unwrap(), &0.125.into());
        let blue = preview("diffuseColor = [0.1, 0.1, 0.8]");
        assert_draws_as(&mut renderer, named(&document, "AlsoMdl"), &blue);
        let [error] = &document.diagnostics[..] else { panic!("{}", document.diagnostics) };
        assert_eq!((error.code(), document.failed), (Code::Unsupported, 1));
        assert!(error.message().contains("`/OnlyMdl/Omni` is `OmniPBR.mdl`"), "{error}");
    }
}

#[test]
fn interface_inputs_are_parameters() {
    for path in both_forms("asset") {
        let mut material = stages().loader().load(path).into_material().unwrap();
        let color = &material.graph().parameters()[0];
        assert_eq!((color.name.as_str(), color.label.as_deref()), ("color", Some("Colour")));
        assert_eq!(color.group.as_deref(), Some("Paint"));
        material.set("color", [0.25, 0.5, 0.75]).unwrap();
        assert_close(
            stages().surface(&material, [0.5; 2]).get("base_color").unwrap(),
            &[0.25, 0.5, 0.75],
            1e-6,
        );
    }
}

#[test]
fn time_samples_play_in_seconds_through_offsets_and_rates() {
    let mut renderer = stages().renderer();
    for path in both_forms("animation") {
        let material = stages().loader().load(path).into_material().unwrap();
        let instance = add(&mut renderer, &material);
        let (_, color) = material.animations().next().unwrap();
        // The colour goes from red to blue between seconds 1 and 5, and the glow rises until 3.
        for (seconds, red, glow) in [(0.0, 0.8, 0.0), (2.0, 0.625, 0.5), (9.0, 0.1, 1.0)] {
            assert_close(color.at(seconds).floats(), &[red, 0.1, 0.9 - red], 1e-6);
            renderer.library.set_time(seconds, 0);
            assert_color(&mut renderer, instance, [glow, glow * 128.0 / 255.0, 0.0]);
        }
    }
}

/// A stage of one material, whose surface has this kind and these statements, beside other prims.
pub(super) fn material(id: &str, inputs: &str, others: &str) -> String {
    format!(
        "#usda 1.0\ndef Material \"M\" {{\ntoken outputs:surface.connect = </M/S.outputs:out>\n\
         def Shader \"S\" {{ uniform token info:id = \"{id}\"\n{inputs}\n}}\n{others}\n}}"
    )
}

#[test]
fn a_shader_may_be_defined_by_a_library_or_by_its_source_asset() {
    let color = "color3f inputs:emission_color.connect = <../Dim.outputs:out>";
    let by_id = "uniform token info:id = \"ND_halved\"";
    let by_file = "uniform token info:implementationSource = \"sourceAsset\"
        uniform asset info:mtlx:sourceAsset = @cloth.mtlx@
        uniform token info:mtlx:sourceAsset:subIdentifier = \"ND_halved\"";
    let text = |kind: &str| {
        let dim = format!("def Shader \"Dim\" {{ {kind}\ncolor3f inputs:in = (1, .5, 0) }}");
        material("ND_surface_unlit", color, &dim)
    };
    let mut loader = stages().loader();
    assert_eq!(
        summary(&loader.load_bytes("a.usda", text(by_id)).diagnostics),
        [(Code::Unsupported, 7)]
    );
    let own = loader.load_bytes("a.usda", text(by_file)).into_material().unwrap();
    loader.add_library("cloth.mtlx");
    for material in [own, loader.load_bytes("a.usda", text(by_id)).into_material().unwrap()] {
        assert_close(
            files().surface(&material, [0.5; 2]).get("emission").unwrap(),
            &[0.5, 0.25, 0.0],
            1e-6,
        );
    }
}

#[test]
fn a_moving_opacity_blends_and_a_prims_colour_space_reaches_its_shaders() {
    let inputs = "float inputs:opacity.timeSamples = { 0: 1, 24: 0 }
        color3f inputs:emission_color = (0.5, 1, 0)";
    let text = material(
        "ND_surface_unlit",
        inputs,
        "uniform token colorSpace:name = \"srgb_rec709_scene\"",
    );
    let material = files().loader().load_bytes("a.usda", text).into_material().unwrap();
    assert_eq!(material.state().preset(), matgraph::Preset::Blended);
    assert_close(material.get("emission_color").unwrap().floats(), &[0.214041, 1.0, 0.0], 1e-5);
}
