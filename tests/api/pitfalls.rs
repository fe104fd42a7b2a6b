//! Faults that material compilers keep having, on every evaluator. Those of arithmetic, images,
//! imports, reloads and tiers are with their subjects.

use matgraph::state::Compare;
use matgraph::{Code, GraphBuilder, Instance, Material, RenderState, ShaderOptions, Tier};
use matgraph_render::{Mesh, Renderer, Rig};

use crate::stage::{add, assert_color, assert_picture, difference, draw, layers};
use crate::support::{Files, SIZE, assert_close, files, pixel_png, png, shader, toml};

/// Text that would end a comment, clash with a keyword, or meet another name once it is cleaned.
const HOSTILE: [&str; 10] =
    ["fn", "loop", "mix", "mg_surface", "__x", "2nd", "größe", "a b", "a_b", "*/\n"];

#[test]
fn values_of_every_layout_reach_the_pixels() {
    let material = toml(
        "[parameters]\nv = [1, 2, 3]\nf = 4\nb = true\na = { type = 'floatarray', default = [5, 6, 7] }
         m = { type = 'matrix33', default = [[1, 2, 3], [4, 5, 6], [7, 8, 9]] }
         [nodes]\nat = 'vec3(uv, uv.x * uv.y)'
         [outputs]\nout = 'vec3(dot(v, at) + f * uv.y, dot(transformmatrix(in = at, mat = m), at), select(uv.x, element(in = a, index = uv.x * 3), b))'",
    );
    files().assert_bakes(&material, |u, v| {
        let at = [u, v, u * v];
        let products = (0..9).map(|entry| (entry + 1) as f32 * at[entry / 3] * at[entry % 3]);
        [u + 6.0 * v + 3.0 * u * v, products.sum(), 5.0 + (u * 3.0).floor()]
    });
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
    (0..).zip(HOSTILE).for_each(|(at, name)| hostile.set(name, (at * at) as f32).unwrap());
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

    let lobes = |coat: &str| {
        toml(&format!("[nodes]\nt = 'fract(position.x * 3)'\n[surface]\nbase_color = 't'\n{coat}"))
    };
    let [shared, alone] = ["coat_weight = 0\ncoat_roughness = 't'", ""].map(|coat| {
        let mut renderer = files().renderer();
        let material = add(&mut renderer, &lobes(coat));
        renderer.draw_rig(material, Rig::Sun, SIZE).unwrap()
    });
    assert_eq!(difference(&shared, &alone, 1e-4), 0.0);
}

#[test]
fn stacked_diamonds_give_their_input_and_a_shader_in_proportion() {
    let stacked = |count| {
        let g = GraphBuilder::new("diamonds");
        g.output("out", (0..count).fold(g.uv().x(), |n, _| 0.5 * (n + n)));
        Material::from(g.finish().unwrap())
    };
    files().assert_bakes(&stacked(64), |u, _| [u]);
    let lengths = [0, 64, 128]
        .map(|count| shader(&stacked(count)).wgsl(None, &ShaderOptions::default()).unwrap().len());
    assert!(lengths[2] - lengths[1] < 2 * (lengths[1] - lengths[0]), "{lengths:?}");
}

#[test]
fn a_long_chain_reads_each_value_before_and_after_an_image() {
    let step = |n| match n {
        300 => "n301 = \"n300 + image(file = 'white.png', type = 'float')\"\n".to_owned(),
        _ => format!("n{} = 'n{n} + {}'\n", n + 1, (n % 7 - 3) as f32),
    };
    let chain: String = (0..602).map(step).collect();
    let files = files().with("white.png", pixel_png([255; 4]));
    let text = format!("[nodes]\nn0 = 'uv.x'\n{chain}[outputs]\nout = 'vec2(n602, 0.25)'");
    // Each seven steps add nothing, but that the image's 1 replaces a 3.
    files.assert_bakes(&files.toml(&text), |u, _| [u - 2.0, 0.25]);
}

#[test]
fn loops_are_named_and_things_in_series_are_none() {
    let gain = |graph: &str, source: &str, factor: u8| {
        format!(
            "<nodegraph name='{graph}'><input name='x' type='float' {source}/>
               <multiply name='gain' type='float'><input name='in1' type='float' interfacename='x'/><input name='in2' type='float' value='{factor}'/></multiply>
               <output name='out' type='float' nodename='gain'/></nodegraph>"
        )
    };
    let series = files().mtlx_document(
        "1.39",
        &(gain("first", "value='0.1'", 2) + &gain("second", "nodegraph='first'", 3)),
    );
    files().assert_bakes(&series.materials[1], |_, _| [0.6]);
    let twice = "[subgraphs.twice]\ninputs = { x = 0.0 }\noutputs = { out = 'x * 2' }\n[outputs]\nout = 'twice(x = twice(x = 0.1))'";
    files().assert_bakes(&toml(twice), |_, _| [0.4]);

    let own_graph = "<nodedef name='ND_f' node='f'><output name='out' type='float'/></nodedef>
        <nodegraph name='NG_f' nodedef='ND_f'><f name='inner' type='float'/><output name='out' type='float' nodename='inner'/></nodegraph>
        <f name='used' type='float'/><output name='out' type='float' nodename='used'/>";
    for (document, path) in [
        (files().toml_document("[nodes]\na = 'a + 1'\n[outputs]\nout = 'a'"), "a → a"),
        (files().mtlx_document("1.39", own_graph), "ND_f → ND_f"),
    ] {
        let fault = &document.diagnostics[0];
        assert!(fault.code() == Code::Cycle && fault.message().contains(path), "{fault}");
    }
}

#[test]
fn nested_nodes_decode_once_and_ramps_and_offsets_have_v_up() {
    let rows = [0, 85, 170, 255].map(|red| [red, 0, 0, 255]);
    let files = files().with("grey.png", pixel_png([128; 4])).with("rows.png", png(1, &rows));
    let nested = files.mtlx(
        "<gltf_colorimage name='read' type='multioutput'><input name='file' type='filename' value='grey.png' colorspace='srgb_texture'/></gltf_colorimage>
         <output name='out' type='color3' nodename='read' output='outcolor'/>",
    );
    files.assert_bakes(&nested, |_, _| [0.2159]);
    let moved = "image(file = 'rows.png', type = 'float', filtertype = 'closest', texcoord = vec2(0.5, 0.125) + vec2(0, 0.25))";
    let material =
        files.toml(&format!("[outputs]\nout = \"vec2({moved}, ramptb(valuet = 5, valueb = 1))\""));
    files.assert_bakes(&material, |_, v| [2.0 / 3.0, 1.0 + 4.0 * v]);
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

#[test]
fn meshes_are_drawn_right_when_compiled() {
    on_meshes(None);
}

#[test]
fn meshes_are_drawn_right_when_interpreted() {
    on_meshes(Some(0));
}

fn on_meshes(budget: Option<usize>) {
    let noise = |seed| {
        let mut rng = fastrand::Rng::with_seed(seed);
        png(
            64,
            &(0..64 * 64).map(|_| [rng.u8(..), rng.u8(..), rng.u8(..), 255]).collect::<Vec<_>>(),
        )
    };
    let files = files()
        .with("a.png", noise(1))
        .with("b.png", noise(2))
        .with("half.png", pixel_png([128; 4]));
    let mut renderer = files.renderer_with(|options| {
        (options.shader_budget, options.max_mip_level) = (budget, u32::MAX)
    });
    for check in [
        a_seam_keeps_its_mip_levels,
        vertices_run_what_pixels_do,
        normal_maps_follow_the_frame,
        displacement_moves_along_the_normal,
        an_equal_test_after_a_prepass_leaves_no_holes,
    ] {
        check(&files, &mut renderer);
    }
}

fn a_seam_keeps_its_mip_levels(files: &Files, renderer: &mut Renderer) {
    let [a, b] = ["a", "b"].map(|name| format!("image(file = '{name}.png', type = 'color3')"));
    // At this size the seam is within a quad.
    let [both, left, right] = [&format!("select({a}, {b}, uv.x > 0.5)"), &a, &b].map(|color| {
        let scene = layers(&[(add(renderer, &files.unlit(color, "")), 0.0)]);
        draw(renderer, &scene, 14)
    });
    for (x, y) in (0..14).flat_map(|x| (0..14).map(move |y| (x, y))) {
        assert_close(&both.pixel(x, y), &if x < 7 { &left } else { &right }.pixel(x, y), 2e-3);
    }
}

fn vertices_run_what_pixels_do(files: &Files, renderer: &mut Renderer) {
    for half in [
        "image(file = 'half.png', type = 'float')",
        "splitlr(valuel = 0.5, valuer = 9, texcoord = 0.25 + uv * 0.01)",
        "heighttonormal(in = 0 * uv.x).x",
    ] {
        let material = files.unlit(
            "half",
            &format!("[nodes]\nhalf = \"{half}\"\n[vertex]\noffset = 'vec3(-2 * half, 0, 0)'"),
        );
        let scene = layers(&[(add(renderer, &material), 0.0)]);
        let frame = draw(renderer, &scene, 4);
        // What is behind has a red of 1/32.
        assert_close(
            &[0, 1, 2, 3].map(|x| frame.pixel(x, 1)[0]),
            &[0.5, 0.5, 0.03125, 0.03125],
            3e-3,
        );
        assert_close(
            files.surface(&material, [0.5; 2]).get("vertex_offset").unwrap(),
            &[-1.0, 0.0, 0.0],
            5e-3,
        );
    }
}

fn normal_maps_follow_the_frame(files: &Files, renderer: &mut Renderer) {
    let material =
        add(renderer, &files.unlit("0.5 + 0.5 * normalmap(in = vec3(0.5, 0.8, 0.9))", ""));
    for sign in [1.0, -1.0] {
        let (mut scene, mut square) = (layers(&[(material, 0.0)]), Mesh::square());
        square.vertices.iter_mut().for_each(|vertex| vertex.tangent[3] = sign);
        scene.meshes[0] = square.into();
        assert_picture(&draw(renderer, &scene, 2), 3e-3, |_, _| [0.5, 0.5 + 0.3 * sign, 0.9]);
    }
}

fn displacement_moves_along_the_normal(files: &Files, renderer: &mut Renderer) {
    for (version, ty, value) in
        [("1.38", "float", "0.1"), ("1.39", "float", "0.1"), ("1.39", "vector3", "0, 0, 0.1")]
    {
        let body = format!(
            "<position name='at' type='vector3'><input name='space' type='string' value='world'/></position>
             <convert name='color' type='color3'><input name='in' type='vector3' nodename='at'/></convert>
             <surface_unlit name='s' type='surfaceshader'><input name='emission_color' type='color3' nodename='color'/></surface_unlit>
             <displacement name='d' type='displacementshader'><input name='displacement' type='{ty}' value='{value}'/><input name='scale' type='float' value='2'/></displacement>
             <surfacematerial name='m' type='material'><input name='surfaceshader' nodename='s'/><input name='displacementshader' nodename='d'/></surfacematerial>"
        );
        let material = add(renderer, &files.mtlx_document(version, &body).into_material().unwrap());
        assert_color(renderer, material, [0.0, 0.0, 0.2]);
    }
}

fn an_equal_test_after_a_prepass_leaves_no_holes(files: &Files, renderer: &mut Renderer) {
    let rest = "opacity = 'uv.x'\n[parameters]\ncut = 0.5\nlift = 0.2
        [vertex]\noffset = 'normal * lift * sin(1 + uv.y)'\n[state]\npreset = 'masked'\ncutoff = 'cut'";
    let plain = add(renderer, &files.unlit("1", rest));
    let (mut first, mut second) = (RenderState::default(), RenderState::default());
    first.write_mask = Some([false; 4]);
    (second.depth_test, second.priority) = (Some(Compare::Equal), Some(1));
    let [prepass, color] = [first, second].map(|state| {
        let instance = renderer.library.instantiate(plain).unwrap();
        renderer.library.set_state(instance, state).map(|()| instance).unwrap()
    });
    for (cut, lift, lit) in [(0.5, 0.2, 32), (0.25, 0.4, 48)] {
        renderer.library.set_by_name(plain, "cut", cut).unwrap();
        renderer.library.set_by_name(plain, "lift", lift).unwrap();
        let frame = draw(renderer, &layers(&[(prepass, 0.0), (color, 0.0)]), 8);
        assert_eq!(frame.pixels().iter().filter(|pixel| pixel[0] == 1.0).count(), lit);
    }
}
