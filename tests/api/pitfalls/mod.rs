//! Faults that material compilers keep having, on every evaluator. Those of arithmetic, images,
//! imported surfaces, reloads and tiers are with their subjects.

mod meshes;
mod shapes;

use matgraph::{GraphBuilder, Instance, Material, ShaderOptions, Tier};
use matgraph_render::Rig;

use crate::support::stage::add;
use crate::support::{assert_close, files, pixel_png, png, shader, toml};

/// Text that would end a comment, clash with a keyword, or meet another name once it is cleaned.
const HOSTILE: [&str; 10] =
    ["fn", "loop", "mix", "mg_surface", "__x", "2nd", "größe", "a b", "a_b", "*/\n"];

#[test]
fn values_of_every_layout_reach_the_pixels() {
    for is_fixed in [false, true] {
        let material = toml(&format!(
            "[parameters]
             v = {{ default = [1, 2, 3], fixed = {is_fixed} }}
             f = {{ default = 4, fixed = {is_fixed} }}
             b = {{ default = true, fixed = {is_fixed} }}
             a = {{ type = 'floatarray', default = [5, 6, 7], fixed = {is_fixed} }}
             m = {{ type = 'matrix33', default = [[1, 2, 3], [4, 5, 6], [7, 8, 9]], fixed = {is_fixed} }}
             [nodes]\nat = 'vec3(uv, uv.x * uv.y)'
             [outputs]\nout = 'vec3(dot(v, at) + f * uv.y, dot(transformmatrix(in = at, mat = m), at), select(uv.x, element(in = a, index = uv.x * 3), b))'",
        ));
        files().assert_bakes(&material, |u, v| {
            let at = [u, v, u * v];
            let products = (0..9).map(|entry| (entry + 1) as f32 * at[entry / 3] * at[entry % 3]);
            [u + 6.0 * v + 3.0 * u * v, products.sum(), 5.0 + (u * 3.0).floor()]
        });
    }
}

#[test]
fn no_name_changes_the_shader_and_each_parameter_is_its_own() {
    let named = |names: [String; 10]| {
        let g = GraphBuilder::new(&names[9]);
        let terms =
            (0..).zip(&names).map(|(at, name)| g.param(name, 0.0) * (g.uv().x() + at as f32));
        g.output(&names[9], terms.reduce(|sum, term| sum + term).unwrap());
        Material::from(g.finish().unwrap())
    };
    let mut hostile = named(HOSTILE.map(String::from));
    let wgsl = |material| shader(material).wgsl(None, &ShaderOptions::default()).unwrap();
    assert!(wgsl(&hostile) == wgsl(&named(std::array::from_fn(|at| format!("p{at}")))));
    for (at, name) in (0..).zip(HOSTILE) {
        hostile.set(name, (at * at) as f32).unwrap();
    }
    let saved = files().loader().load_bytes("a.mat.toml", hostile.to_toml("a.mat.toml"));
    files().assert_bakes(&saved.into_material().unwrap(), |u, _| [285.0 * u + 2025.0]);
}

#[test]
fn numbers_that_are_not_finite_are_errors_with_a_place() {
    let mut texts = vec![
        ("a.mat.json", "{\"format\": 1,\n\"surface\": {\"base_weight\": 1e39}}".to_owned()),
        ("a.mat.toml", "format = 1\nsurface.base_weight = '2 * 1e39'".to_owned()),
        ("a.gltf", "{\"asset\": {\"version\": \"2.0\"},\n\"materials\": [{\"emissiveFactor\": [1e39, 0, 0]}]}".to_owned()),
    ];
    for number in ["nan", "inf", "1e39"] {
        texts.push(("a.mat.toml", format!("format = 1\nsurface.base_weight = {number}")));
        let input = format!("<input name='roughness' type='float' value='{number}'/>");
        texts.push(("a.mtlx", format!("<materialx version='1.39'><gltf_pbr name='s' type='surfaceshader'>\n{input}</gltf_pbr></materialx>")));
    }
    for (name, text) in texts {
        let document = files().loader().load_bytes(name, &text);
        assert!(document.materials.is_empty(), "{text}");
        assert_eq!(document.diagnostics[0].place().unwrap().line(), 2, "{text}");
    }
}

#[test]
fn a_value_that_branches_share_reaches_each() {
    let material = toml(
        "[nodes]\nt = '2 * uv.x'\n[outputs]\nout = 'select(select(3 * t, t, uv.y > 0.5), t + 1, uv.x > 0.5)'",
    );
    files().assert_bakes(&material, |u, v| {
        [if u > 0.5 {
            2.0 * u + 1.0
        } else if v > 0.5 {
            2.0 * u
        } else {
            6.0 * u
        }]
    });
}

#[test]
fn nested_nodes_decode_once_and_a_float_is_not_decoded() {
    let files = files().with("grey.png", pixel_png([128; 4]));
    let file = "<input name='file' type='filename' value='grey.png' colorspace='srgb_texture'/>";
    let nested = files.mtlx(&format!(
        "<gltf_colorimage name='read' type='multioutput'>{file}</gltf_colorimage>
         <extract name='red' type='float'><input name='in' type='color3' nodename='read' output='outcolor'/></extract>
         <image name='data' type='float'>{file}</image>
         <combine3 name='all' type='vector3'>
           <input name='in1' nodename='red'/><input name='in2' nodename='read' output='outa'/><input name='in3' nodename='data'/>
         </combine3>
         <output name='out' type='vector3' nodename='all'/>",
    ));
    files.assert_bakes(&nested, |_, _| [0.2159, 0.502, 0.502]);
}

#[test]
fn an_absent_attribute_gives_its_default() {
    let material = toml("outputs.out = \"geompropvalue(geomprop = 'wear', default = 0.3)\"");
    files().assert_bakes(&material, |_, _| [0.3]);
}

#[test]
fn materials_that_differ_in_one_thing_keep_their_pictures_in_either_order() {
    let files = files()
        .with("edge.png", png(2, &[[128; 4], [255; 4]]))
        .with("two.wgsl", "fn f(x: f32) -> f32 { return 2.0 * x; }")
        .with("three.wgsl", "fn f(x: f32) -> f32 { return 3.0 * x; }");
    let out = |expression: &str, rest: &str| {
        files.toml(&format!("{rest}\n[outputs]\nout = \"{expression}\""))
    };
    let read = |space: &str, mode: &str| {
        let map = format!(
            "[parameters]\nmap = {{ type = 'texture', default = {{ path = 'edge.png', color_space = '{space}' }} }}"
        );
        out(
            &format!(
                "image(file = map, type = 'color3', texcoord = uv + 0.5, uaddressmode = '{mode}')"
            ),
            &map,
        )
    };
    let body = |body: &str| {
        out(
            "f(x = uv.x)",
            &format!("[subgraphs.f]\ninputs = {{ x = 0.0 }}\noutputs = {{ out = '{body}' }}"),
        )
    };
    let mut cases = vec![
        (out("uv.x - uv.y", ""), 0.5),
        (out("uv.y - uv.x", ""), -0.5),
        (out("uv.x + uv.y", ""), 1.0),
        (out("uv.x * k", "parameters.k = { default = 2, fixed = true }"), 1.5),
        (out("uv.x * k", "parameters.k = { default = 4, fixed = true }"), 3.0),
        (out("select(uv.x, uv.y, on)", "switches.on = false"), 0.75),
        (out("select(uv.x, uv.y, on)", "switches.on = true"), 0.25),
        (read("srgb_texture", "periodic"), 0.2159),
        (read("srgb_texture", "clamp"), 1.0),
        (read("lin_rec709", "periodic"), 0.502),
        (body("x * x"), 0.5625),
        (body("x + x"), 1.5),
        (out("f(x = uv.x)", "custom.f = 'two.wgsl'"), 1.5),
        (out("f(x = uv.x)", "custom.f = 'three.wgsl'"), 2.25),
    ];
    for budget in [None, Some(0)] {
        let mut renderer = files.renderer_with(|options| options.shader_budget = budget);
        let added: Vec<Instance> = cases.iter().map(|case| add(&mut renderer, &case.0)).collect();
        let found =
            added.iter().map(|&one| renderer.draw_rig(one, Rig::Square, 2).unwrap().pixel(1, 1)[0]);
        assert_close(
            &found.collect::<Vec<_>>(),
            &cases.iter().map(|case| case.1).collect::<Vec<_>>(),
            3e-3,
        );
        cases.reverse();
    }
}

#[test]
fn merging_takes_no_material_past_the_limit_on_images() {
    let files =
        (0..18).fold(files(), |files, n| files.with(&format!("{n}.png"), pixel_png([10 * n; 4])));
    let mapped = |first: usize, ports: &str| {
        let line = |(n, port)| format!("{port} = \"image(file = '{n}.png', type = 'float')\"\n");
        files.toml(&format!(
            "[surface]\n{}",
            (first..).zip(ports.split(' ')).map(line).collect::<String>()
        ))
    };
    let materials = [
        mapped(
            0,
            "emission_luminance base_weight base_color base_metalness specular_weight specular_color specular_roughness",
        ),
        mapped(
            9,
            "emission_luminance transmission_weight transmission_color subsurface_weight fuzz_color fuzz_roughness coat_roughness",
        ),
    ];
    let mut renderer = files.renderer_with(|options| {
        (options.tier, options.host_textures, options.host_samplers) = (Tier::Portable, 8, 8)
    });
    for (material, emitted) in
        materials.each_ref().map(|one| add(&mut renderer, one)).into_iter().zip([0.0, 90.0 / 255.0])
    {
        assert_close(
            &renderer.draw_rig(material, Rig::Square, 1).unwrap().pixel(0, 0)[..1],
            &[emitted],
            3e-3,
        );
    }
}
