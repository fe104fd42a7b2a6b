//! Faults that material compilers keep having, on every evaluator. Those of arithmetic, images,
//! imported surfaces, reloads and tiers are with their subjects.

use matgraph::state::Compare;
use matgraph::{Code, GraphBuilder, Instance, Material, RenderState, ShaderOptions, Tier};
use matgraph_render::glam::Vec3;
use matgraph_render::{Environment, Mesh, Renderer, Rig, bake_on_cpu};

use crate::stage::{add, assert_color, assert_picture, difference, draw, layers};
use crate::support::{Files, GPU, SIZE, assert_close, files, pixel_png, png, shader, toml};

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

/// `count` steps from `start`, each an expression in `N`. `p` is a parameter, and `k` is fixed. Both are 0.5.
fn chain(start: &str, step: &str, count: usize) -> Material {
    let line = |n| format!("n{} = '{}'\n", n + 1, step.replace('N', &format!("n{n}")));
    toml(&format!(
        "[parameters]\np = 0.5\nk = {{ default = 0.5, fixed = true }}
         [nodes]\nn0 = '{start}'\n{}[outputs]\nout = 'n{count}'",
        (0..count).map(line).collect::<String>()
    ))
}

#[test]
fn stacked_diamonds_give_their_input_and_a_shader_in_proportion() {
    let stacked = |count| chain("vec3(uv.x, p, k)", "0.5 * (N + N)", count);
    files().assert_bakes(&stacked(64), |u, _| [u, 0.5, 0.5]);
    for start in ["p", "k"] {
        files().assert_bakes(&chain(start, "k * (N + N)", 64), |_, _| [0.5]);
    }
    let lengths = [0, 64, 128]
        .map(|count| shader(&stacked(count)).wgsl(None, &ShaderOptions::default()).unwrap().len());
    assert!(lengths[2] - lengths[1] < 2 * (lengths[1] - lengths[0]), "{lengths:?}");
}

#[test]
fn ten_thousand_additions_load_draw_save_and_drop_on_a_small_stack() {
    let run = || {
        let mut renderer = files().renderer();
        for start in ["uv.x", "p", "k"] {
            let material = chain(start, "N + 0.0009765625", 10_000);
            let saved = files().loader().load_bytes("a.mat.toml", material.to_toml("a.mat.toml"));
            assert!(saved.into_material().unwrap() == material);
            assert_eq!(bake_on_cpu(&files().evaluator(&material), 1).pixel(0, 0)[0], 10.265625);
            assert_eq!(
                centre(&mut renderer, &material),
                (10.265625, start == "uv.x" && is_software())
            );
        }
    };
    std::thread::Builder::new().stack_size(2 << 20).spawn(run).unwrap().join().unwrap();
}

#[test]
fn a_software_driver_is_spared_what_a_pack_planned_and_many_noises() {
    let packed = files().with("a.mglib", crate::limits::packed(chain("uv.x", "N + 0.25", 3000)));
    let mut renderer = packed.renderer();
    let material = packed.loader().load("a.mglib").into_material().unwrap();
    assert_eq!(centre(&mut renderer, &material), (750.5, is_software()));
    // Without jitter, a point is at the centre of its cell.
    let noises = chain("uv.x", "N + 1 + worleynoise2d(texcoord = vec2(N, N), jitter = 0)", 50);
    assert_eq!(centre(&mut renderer, &noises), (50.5, is_software()));
}

fn is_software() -> bool {
    GPU.device.adapter_info().name.starts_with("llvmpipe")
}

/// The red at the centre of a material, and whether that is interpreted.
fn centre(renderer: &mut Renderer, material: &Material) -> (f32, bool) {
    let instance = add(renderer, material);
    let red = renderer.draw_rig(instance, Rig::Square, 1).unwrap().pixel(0, 0)[0];
    (red, renderer.library.assignment(instance).unwrap().shader().is_interpreter())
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

    let own_graph = "<nodedef name='ND_f' node='f'><output name='out' type='float'/></nodedef>
        <nodegraph name='NG_f' nodedef='ND_f'><f name='inner' type='float'/><output name='out' type='float' nodename='inner'/></nodegraph>
        <f name='used' type='float'/><output name='out' type='float' nodename='used'/>";
    for (document, path) in [
        (files().toml_document("[nodes]\na = 'a + 1'\n[outputs]\nout = 'a'"), "a → a"),
        (
            files().toml_document("[nodes]\na = 'sin(b)'\nb = 'cos(a)'\n[outputs]\nout = 'a'"),
            "a → b → a",
        ),
        (files().mtlx_document("1.39", own_graph), "ND_f → ND_f"),
    ] {
        let fault = &document.diagnostics[0];
        assert!(fault.code() == Code::Cycle && fault.message().contains(path), "{fault}");
    }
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
        a_skipped_lobe_leaves_its_values_to_the_others,
        materials_that_differ_in_their_alpha_mode_stay_apart,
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

fn a_skipped_lobe_leaves_its_values_to_the_others(files: &Files, renderer: &mut Renderer) {
    let [shared, alone] = ["coat_weight = 0\ncoat_roughness = 't'", ""].map(|coat| {
        let text =
            format!("[nodes]\nt = 'fract(position.x * 3)'\n[surface]\nbase_color = 't'\n{coat}");
        let mut scene = layers(&[(add(renderer, &files.toml(&text)), 0.0)]);
        scene.lighting.environment = Environment::Uniform(Vec3::ONE);
        draw(renderer, &scene, SIZE)
    });
    assert!(shared.pixel(0, 0) != shared.pixel(1, 0));
    assert_eq!(difference(&shared, &alone, 1e-4), 0.0);
}

fn materials_that_differ_in_their_alpha_mode_stay_apart(files: &Files, renderer: &mut Renderer) {
    let [masked, opaque] = ["masked", "opaque"].map(|preset| {
        add(renderer, &files.unlit("1", &format!("opacity = 0.25\n[state]\npreset = '{preset}'")))
    });
    for (material, red) in [(masked, 0.03125), (opaque, 1.0)] {
        assert_eq!(draw(renderer, &layers(&[(material, 0.0)]), 1).pixel(0, 0)[0], red);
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
        let mut scene = layers(&[(material, 0.0)]);
        let mut square = Mesh::square();
        for vertex in square.vertices.iter_mut() {
            vertex.tangent[3] = sign;
        }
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
    let mut first = RenderState::default();
    let mut second = RenderState::default();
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
