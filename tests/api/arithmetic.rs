//! Nodes against values from their specifications, as constants, as values and per pixel.

use matgraph::{GraphBuilder, Material};

use crate::support::{files, toml};

/// Expressions in `one`, which is 1, and what they give.
const CASES: &[(&str, f32)] = &[
    ("(one * -0.25) % 1", 0.75),
    ("(one * -7) % 3", 2.0),
    ("(one * 0.25) % -1", -0.75),
    ("smoothstep(0.5, 0.5, one * 0.4)", 0.0),
    ("smoothstep(0.5, 0.5, one * 0.5)", 1.0),
    ("smoothstep(0.5, 0.5, one * 0.6)", 1.0),
    ("smoothstep(0.8, 0.2, one * 0.1)", 0.0),
    ("smoothstep(0.8, 0.2, one * 0.5)", 1.0),
    ("smoothstep(0.8, 0.2, one * 0.9)", 1.0),
    ("one * 3e9 / 1e9", 3.0),
    ("round(one * 2.5)", 2.0),
    ("smoothstep(0, 1, one * 0.25)", 0.15625),
    ("clamp(one * 0.5, 0.8, 0.2)", 0.2),
    ("pow(one - 1, 2)", 0.0),
    ("safepower(in1 = one * -2, in2 = 2)", -4.0),
    ("acos(one)", 0.0),
    ("sign(one - 1)", 0.0),
    ("fract(one * -0.25)", 0.75),
    ("floor(one * 0.33333334 * 3)", 1.0),
    ("one * 1e-9 * 1e9", 1.0),
    ("atan2(one, -1)", 2.356_194_5),
    ("select(1 / (one - 1), 0.25, one > 0.5)", 0.25),
    ("rotate2d(in = vec2(one, 0), amount = 90).y", -1.0),
    ("rotate3d(in = vec3(one, 0, 0), amount = 90, axis = vec3(0, 0, 1)).y", -1.0),
    ("transformmatrix(in = vec3(one, 0, 0), mat = grow * shift).x", 3.0),
    ("transformmatrix(in = vec3(one, 0, 0), mat = shift * grow).x", 4.0),
    ("rgbtohsv(in = color3(0, one, one)).r", 0.5),
    ("mix(2, 4, one * 1.5)", 5.0),
    ("length(cross(vec3(one * 3, 0, 0), vec3(0, 2, 0)))", 6.0),
];

const MATRICES: &str = "
grow = [[2, 0, 0, 0], [0, 2, 0, 0], [0, 0, 2, 0], [0, 0, 0, 1]]
shift = [[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 1, 0], [1, 0, 0, 1]]";

/// What has no value in MaterialX or WGSL, and the one that `docs/diagnostics.md` gives it.
const UNDEFINED: &[(&str, f32)] = &[
    ("one / (one - 1)", 1e20),
    ("(one - 1) / (one - 1)", 0.0),
    ("one % (one - 1)", 1.0),
    ("pow(one * -2, 2)", 4.0),
    ("pow(one - 1, one - 1)", 1.0),
    ("pow(one - 1, -1)", 0.0),
    ("log(one - 1)", -85.195_65),
    ("log(-one)", -85.195_65),
    ("sqrt(-one)", 0.0),
    ("acos(one * 1.0000001)", 0.0),
    ("asin(one * -2)", -std::f32::consts::FRAC_PI_2),
    ("normalize(vec3(one - 1)).x", 0.0),
    ("atan2(one - 1, one - 1)", 0.0),
    ("one * 1e30 * 1e30", 3e38),
];

/// Gives each case a pixel, with `one` fixed, a parameter, and computed there.
fn assert_at_every_rate(cases: &[(&str, f32)]) {
    let pick =
        |(index, case): (usize, &(&str, f32))| format!("select(0.0, {}, cell == {index})", case.0);
    let sum = cases.iter().enumerate().map(pick).collect::<Vec<_>>().join(" + ");
    for (parameter, node) in
        [("one = { default = 1, fixed = true }", ""), ("one = 1", ""), ("", "one = 'ceil(uv.x)'")]
    {
        let material = toml(&format!(
            "[parameters]\n{parameter}{MATRICES}
             [nodes]\n{node}\ncell = 'floor(uv.x * 8) + 8 * floor(uv.y * 8)'
             [outputs]\nout = '{sum}'"
        ));
        files().assert_bakes(&material, |u, v| {
            [cases.get((u * 8.0) as usize + 8 * (v * 8.0) as usize).map_or(0.0, |case| case.1)]
        });
    }
}

#[test]
fn nodes_give_their_specified_values_at_every_rate() {
    assert_at_every_rate(CASES);
}

#[test]
fn undefined_arithmetic_has_its_documented_value_at_every_rate() {
    assert_at_every_rate(UNDEFINED);
}

#[test]
fn long_chains_and_stacked_diamonds_fit_a_small_stack() {
    let run = || {
        let g = GraphBuilder::new("deep");
        let diamonds = (0..64).fold(g.uv().x(), |n, _| 0.5 * (n + n));
        g.output("out", (0..10_000).fold(diamonds, |n, _| n + 1.0 / 1024.0));
        let material = Material::from(g.finish().unwrap());
        let saved = material.to_toml("test.mat.toml");
        let loaded = files().loader().load_bytes("test.mat.toml", saved).into_material().unwrap();
        assert!(loaded == material);
        matgraph_render::bake_on_cpu(&files().evaluator(&loaded), 1).pixel(0, 0)[0]
    };
    assert_eq!(crate::support::on_small_stack(run), 10.265625);
}
