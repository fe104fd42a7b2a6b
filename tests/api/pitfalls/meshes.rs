//! Faults that only show on a mesh.

use matgraph::RenderState;
use matgraph::state::Compare;
use matgraph_render::glam::Vec3;
use matgraph_render::{Environment, Mesh, Renderer};

use crate::support::stage::{add, assert_color, assert_picture, difference, draw, layers};
use crate::support::{Files, SIZE, assert_close, files, pixel_png, png};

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
