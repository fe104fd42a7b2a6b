//! The nodes of the namespace `art`, against values that are worked out here.

use matgraph::Material;

use crate::support::{assert_close, files, png, program};

fn shown(nodes: &str, out: &str) -> Material {
    files().toml(&format!("[nodes]\n{nodes}\n[outputs]\nout = '{out}'"))
}

fn at(material: &Material, uv: [f32; 2]) -> Vec<f32> {
    files().surface(material, uv).get("emission").unwrap().to_vec()
}

#[test]
fn a_gradient_and_a_curve_follow_any_number_of_points_and_those_are_values() {
    let ramps = |shift: f32| {
        let places = (0..12u8).map(|step| f32::from(step) / 11.0);
        let stops = Vec::from_iter(places.clone().map(|x| [x * x + shift, 0.0, 0.0, x]));
        let points = Vec::from_iter(places.map(|x| [x, 0.8 * x + shift]));
        let nodes = format!(
            "g = {{ op = 'art.gradient', in = 'uv.x', stops = {stops:?} }}\n\
             c = {{ op = 'art.curve', in = 'uv.y * 2 - 0.5', points = {points:?} }}"
        );
        shown(&nodes, "vec2(g.r, c)")
    };
    files().assert_bakes(&ramps(0.0), |u, v| {
        let (low, high) = ((u * 11.0).floor() / 11.0, (u * 11.0).ceil() / 11.0);
        [(low + high) * u - low * high, 0.8 * (2.0 * v - 0.5).clamp(0.0, 1.0)]
    });
    assert_eq!(program(&ramps(0.0)).key(), program(&ramps(0.1)).key());

    // At a peak the slope is 0, so the cubic from slope 2 to slope 0 is at 5/8 half way.
    let peak =
        shown("c = { op = 'art.curve', in = 'uv.x', points = [[0, 0], [0.5, 1], [1, 0]] }", "c");
    assert_close(&at(&peak, [0.25, 0.0])[..1], &[0.625], 1e-5);
}

#[test]
fn bricks_cells_blends_and_the_panner_give_their_formulas() {
    let nodes = "b = 'art.bricks(count = vec2(1, 2), gap = 0.35, bevel = 0)'
        v = 'art.voronoi(scale = 0.9, randomness = 0)'
        h = 'art.blend_heights(lower = 0.2, upper = 0.8, lower_height = uv.x, upper_height = 0.5, softness = 0)'
        p = 'art.panner(speed = vec2(0.5, 0), seconds = 0.2)'";
    files().assert_bakes(&shown(nodes, "vec4(b.mask, v.distance + v.edge, h.out, p.x)"), |u, v| {
        let off = |x: f32| (x - x.round()).abs();
        let along = u + if v > 0.5 { 0.5 } else { 0.0 };
        let is_brick = (2.0 * off(along)).min(off(2.0 * v)) > 0.175;
        let (x, y) = (off(0.9 * u), off(0.9 * v));
        [f32::from(is_brick), x.hypot(y) + 0.5 - x.max(y), if u < 0.5 { 0.8 } else { 0.2 }, u + 0.1]
    });
}

#[test]
fn the_noise_tiles_and_is_the_same_on_every_evaluator() {
    let noise = shown("n = 'art.noise(scale = 3, detail = 1.5, seed = 2)'", "n");
    let values = [0.1, 0.37, 0.55, 0.8].map(|x| {
        assert_close(&at(&noise, [x, 0.3]), &at(&noise, [x - 1.0, 1.3]), 1e-4);
        at(&noise, [x, 0.3])[0]
    });
    assert!(values.iter().any(|value| (value - 0.5).abs() > 0.05), "{values:?}");
    assert_close(&at(&noise, [0.0, 0.0]), &[0.5; 3], 1e-6);
    files().assert_bakes(&noise, |u, v| [at(&noise, [u, v])[0]]);
}

#[test]
fn normals_add_their_tilts_and_the_rim_follows_the_view() {
    let tilt = |degrees: f32| {
        format!("vec3({}, 0, {})", degrees.to_radians().sin(), degrees.to_radians().cos())
    };
    let nodes = format!(
        "n = 'art.blend_normals(base = {}, detail = {})'\nf = 'art.fresnel(power = 2, facing = 0.1, normal = {})'",
        tilt(20.0),
        tilt(30.0),
        tilt(60.0)
    );
    files().assert_bakes(&shown(&nodes, "vec3(n.xz, f)"), |u, v| {
        let view =
            glam::Vec3::new(1.0 - 2.0 * u, 1.0 - 2.0 * v, 5.0 - 0.25 * u - 0.5 * v).normalize();
        let n_dot_v = view.dot(glam::Vec3::new(0.75f32.sqrt(), 0.0, 0.5));
        let (sine, cosine) = 50f32.to_radians().sin_cos();
        [sine, cosine, 0.1 + 0.9 * (1.0 - n_dot_v).powi(2)]
    });
}

#[test]
fn a_bump_leans_away_from_its_rise() {
    // The square is 2 wide, so this height rises by 1 in 1.
    let bump = shown("b = 'art.bump(height = uv.x, distance = 2)'", "b");
    files().assert_bakes(&bump, |_, _| [-0.5f32.sqrt(), 0.0, 0.5f32.sqrt()]);
}

#[test]
fn parallax_meets_a_level_floor_where_the_view_does() {
    let files = files().with("floor.png", png(1, &[[102; 4]]));
    let material = files.toml("[nodes]\np = \"art.parallax(file = 'floor.png', depth = 0.5)\"\n[outputs]\nout = 'vec3(p.shifted, p.height)'");
    files.assert_bakes(&material, |u, v| {
        let reach = 0.5 * 0.6 / (5.0 - 0.25 * u - 0.5 * v);
        [u + (2.0 * u - 1.0) * reach, v + (2.0 * v - 1.0) * reach, 0.4]
    });
}

#[test]
fn occlusion_reaches_the_default_surface() {
    let material =
        files().toml("surface = 'art.occlusion(in = open_pbr_surface(), occlusion = uv.x)'");
    assert_close(files().surface(&material, [0.3, 0.0]).get("occlusion").unwrap(), &[0.3], 1e-6);
}
