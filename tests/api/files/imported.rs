//! The surfaces of glTF and MaterialX 1.38 materials, compiled, interpreted and on the CPU.

use matgraph::compiler::Point;
use matgraph::{Material, PassDescriptor, Script, wgpu};
use serde_json::json;

use crate::support::probe::draw_screen;
use crate::support::stage::add;
use crate::support::{Files, files, is_close, pixel_png, png};

/// Where a surface is looked at. All have u = 0.5 and v = 0.875, which is 0.125 from the top.
#[derive(Clone, Copy, Debug)]
enum Spot {
    Front,
    Mirrored,
    Back,
    WithoutTangent,
}

const FIELDS: [&str; 6] =
    ["emission", "base_color", "normal", "metalness", "specular_roughness", "occlusion"];

/// Draws a row for each spot, with a pixel for each field.
const PASS: &str = r#"
#include "matgraph/fullscreen"
@fragment
fn shade(screen: MgScreen) -> @location(0) vec4f {
    let at = vec2u(screen.position.xy);
    var p = mg_point();
    p.uv0 = vec2f(0.5, 0.125);
    p.tangent = vec4f(f32(at.y != 3u), 0.0, 0.0, select(1.0, -1.0, at.y == 1u));
    p.front_facing = at.y != 2u;
    let s = mg_surface(screen.material, p);
    var fields = array(s.emission, s.base_color, s.normal, vec3f(s.metalness), vec3f(s.specular_roughness), vec3f(s.occlusion));
    return vec4f(fields[at.x], 1.0);
}"#;

type Expected = (Spot, &'static str, &'static [f32]);

impl Spot {
    fn point(self) -> Point {
        let mut point = Point::default();
        point.uv[0] = [0.5, 0.875];
        match self {
            Spot::Front => {}
            Spot::Mirrored => point.tangent[3] = -1.0,
            Spot::Back => point.front_facing = false,
            Spot::WithoutTangent => point.tangent[0] = 0.0,
        }
        point
    }
}

fn assert_surfaces(files: &Files, cases: &[(Material, Vec<Expected>)]) {
    let check = |evaluator: &str, case: usize, read: &dyn Fn(Spot, &str) -> Vec<f32>| {
        for &(spot, field, expected) in &cases[case].1 {
            let found = &read(spot, field)[..expected.len()];
            assert!(
                is_close(found, expected, 5e-3),
                "case {case} {evaluator}: `{field}` at {spot:?} is {found:?}, expected {expected:?}"
            );
        }
    };
    for (case, (material, _)) in cases.iter().enumerate() {
        check("on the CPU", case, &|spot, field| {
            let [surface, ..] = files.evaluator(material).shade_quad(&[spot; 4].map(Spot::point));
            surface.get(field).unwrap().to_vec()
        });
    }
    for (evaluator, budget) in [("compiled", None), ("interpreted", Some(0))] {
        let mut renderer = files.renderer_with(|options| options.shader_budget = budget);
        let added: Vec<_> = cases.iter().map(|case| add(&mut renderer, &case.0)).collect();
        let library = &mut renderer.library;
        let format = wgpu::TextureFormat::Rgba32Float;
        let pass = PassDescriptor::new("fields", Script::new("fields.wgsl", PASS));
        let pass = library.add_pass(pass.color_target(format).without_render_state()).unwrap();
        library.prepare(pass).unwrap();
        library.wait();
        library.upload().unwrap();
        for (case, instance) in added.into_iter().enumerate() {
            assert_eq!(
                library.assignment(instance).unwrap().shader().is_interpreter(),
                budget.is_some()
            );
            let batch = library.batch(instance, pass).unwrap().unwrap();
            let frame = draw_screen(format, [FIELDS.len() as u32, 4], instance.id(), |drawing| {
                library.bind(batch, drawing).unwrap()
            });
            check(evaluator, case, &|spot, field| {
                let column = FIELDS.iter().position(|known| *known == field).unwrap();
                frame.pixel(column as u32, spot as u32).to_vec()
            });
        }
    }
}

fn gltf(files: &Files, material: serde_json::Value, uri: &str, filter: u32) -> Material {
    let root = json!({
        "asset": { "version": "2.0" },
        "materials": [material],
        "textures": [{ "source": 0, "sampler": 0 }],
        "samplers": [{ "magFilter": filter, "minFilter": filter }],
        "images": [{ "uri": uri }],
    });
    files.loader().load_bytes("a.gltf", root.to_string()).into_material().unwrap()
}

fn gltf_cases(files: &Files) -> Vec<(Material, Vec<Expected>)> {
    const NEAREST: u32 = 9728;
    const LINEAR: u32 = 9729;
    let map = json!({ "index": 0 });
    let mapped = json!({
        "pbrMetallicRoughness": { "baseColorFactor": [1, 0.5, 1, 1], "baseColorTexture": map, "metallicRoughnessTexture": map },
        "emissiveFactor": [1, 1, 0.5], "emissiveTexture": map, "occlusionTexture": map,
    });
    let glowing = |offset: f32| {
        let transform = json!({ "KHR_texture_transform": { "offset": [0, offset] } });
        json!({ "emissiveFactor": [1, 1, 1], "emissiveTexture": { "index": 0, "extensions": transform } })
    };
    let bumpy = json!({ "normalTexture": map, "doubleSided": true });
    vec![
        (
            gltf(files, mapped, "grey.png", NEAREST),
            vec![
                (Spot::Front, "base_color", &[0.2159, 0.108, 0.2159]),
                (Spot::Front, "emission", &[0.2159, 0.2159, 0.108]),
                (Spot::Front, "metalness", &[0.502]),
                (Spot::Front, "specular_roughness", &[0.502]),
                (Spot::Front, "occlusion", &[0.502]),
            ],
        ),
        (gltf(files, glowing(0.0), "edge.png", LINEAR), vec![(Spot::Front, "emission", &[0.5; 3])]),
        (
            gltf(files, glowing(0.0), "rows.png", NEAREST),
            vec![(Spot::Front, "emission", &[1.0, 0.0, 0.0])],
        ),
        (
            gltf(files, glowing(0.25), "rows.png", NEAREST),
            vec![(Spot::Front, "emission", &[0.0, 1.0, 0.0])],
        ),
        (
            gltf(files, bumpy, "tilt.png", NEAREST),
            vec![
                (Spot::Front, "normal", &[0.0, 0.6, 0.8]),
                (Spot::Mirrored, "normal", &[0.0, -0.6, 0.8]),
                (Spot::Back, "normal", &[0.0, -0.6, -0.8]),
                (Spot::WithoutTangent, "normal", &[0.0, 0.0, 1.0]),
            ],
        ),
    ]
}

/// Each case with its input `x` a number, a parameter, and varying.
fn materialx_cases(files: &Files) -> Vec<(Material, Vec<Expected>)> {
    const COLOR: [&str; 2] = ["color3", "0.1, 0.2, 0.3"];
    let swizzle = |letters| {
        format!(
            "<swizzle name='last' type='color3'><input name='in' type='color3' nodename='x'/><input name='channels' type='string' value='{letters}'/></swizzle>"
        )
    };
    let cases: [([&str; 2], &str, &str, &'static [f32]); 6] = [
        (COLOR, "color3", &swizzle("bgr"), &[0.3, 0.2, 0.1]),
        (COLOR, "color3", &swizzle("r01"), &[0.1, 0.0, 1.0]),
        (
            COLOR,
            "float",
            "<add name='last' type='float'><input name='in1' type='float' nodename='x' channels='g'/></add>",
            &[0.2],
        ),
        (
            ["float", "1"],
            "float",
            "<atan2 name='last' type='float'><input name='in1' type='float' nodename='x'/><input name='in2' type='float' value='-1'/></atan2>",
            &[2.3562],
        ),
        (
            ["float", "3"],
            "float",
            "<switch name='last' type='float'><input name='in1' type='float' nodename='x'/><input name='in8' type='float' value='8'/><input name='which' type='float' value='7'/></switch>",
            &[3.0],
        ),
        (
            ["vector3", "0.5, 0.8, 0.9"],
            "vector3",
            "<normalmap name='last' type='vector3' nodedef='ND_normalmap'><input name='in' type='vector3' nodename='x'/><input name='space' type='string' value='object'/></normalmap>",
            &[0.0, 0.6, 0.8],
        ),
    ];
    let mut all = Vec::new();
    for ([ty, value], result, body, expected) in cases {
        for source in [
            format!("<constant name='x' type='{ty}'><input name='value' type='{ty}' value='{value}'/></constant>"),
            format!("<input name='given' type='{ty}' value='{value}'/><dot name='x' type='{ty}'><input name='in' type='{ty}' interfacename='given'/></dot>"),
            format!(
                "<ramplr name='u' type='float'><input name='valuer' type='float' value='1'/></ramplr>
                 <ifgreater name='x' type='{ty}'><input name='value1' type='float' nodename='u'/><input name='in1' type='{ty}' value='{value}'/></ifgreater>"
            ),
        ] {
            let graph = format!("<nodegraph name='g'>{source}{body}<output name='out' type='{result}' nodename='last'/></nodegraph>");
            let spots = [Spot::Front, Spot::Mirrored, Spot::WithoutTangent];
            all.push((
                files.mtlx_document("1.38", &graph).into_material().unwrap(),
                spots.map(|spot| (spot, "emission", expected)).into(),
            ));
        }
    }
    all
}

#[test]
fn imported_materials_give_their_specified_surfaces_on_every_evaluator() {
    let rows = [[255, 0, 0, 255], [0, 255, 0, 255], [0, 0, 255, 255], [255; 4]];
    let files = files()
        .with("grey.png", pixel_png([128; 4]))
        .with("edge.png", png(2, &[[0, 0, 0, 255], [255; 4]]))
        .with("rows.png", png(1, &rows))
        .with("tilt.png", pixel_png([128, 204, 230, 255]));
    let uncoloured = files.mtlx(
        "<geomcolor name='paint' type='color3'/><output name='out' type='color3' nodename='paint'/>",
    );
    let mut cases = vec![(uncoloured, vec![(Spot::Front, "emission", &[0.0; 3][..])])];
    cases.extend(gltf_cases(&files).into_iter().chain(materialx_cases(&files)));
    assert_surfaces(&files, &cases);
}
