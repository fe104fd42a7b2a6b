//! Nodes against values from their specifications, with their inputs fixed, as parameters and varying.

use std::f32::consts::FRAC_PI_2;
use std::fmt::Write;

use matgraph::{GraphBuilder, Material};

use crate::support::{files, png};

/// An expression, the values of its `A`, `B` and `C`, and what it gives.
type Case = (&'static str, &'static [&'static str], f32);

const GROW: &str = "[[2, 0, 0, 0], [0, 2, 0, 0], [0, 0, 2, 0], [0, 0, 0, 1]]";
const SHIFT: &str = "[[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 1, 0], [1, 0, 0, 1]]";
const SMOOTHSTEP: &str = "smoothstep(in = A, low = B, high = C)";
const SHARED: &str = "select(select(3 * (A + A), A + A, B > 0.5), A + A + 1, A > 0.5)";
const ROW: &str =
    "image(file = 'rows.png', type = 'float', filtertype = 'closest', texcoord = vec2(0.5, A + B))";

const SPECIFIED: &[Case] = &[
    ("floor(A * B)", &["0.33333334", "3"], 1.0),
    ("A * B", &["1e-9", "1e9"], 1.0),
    ("A * B", &["3e9", "1e-9"], 3.0),
    ("ifgreater(value1 = A, value2 = B, in1 = 0.25, in2 = A / B)", &["1", "0"], 0.25),
    (SMOOTHSTEP, &["0.4", "0.5", "0.5"], 0.0),
    (SMOOTHSTEP, &["0.5", "0.5", "0.5"], 1.0),
    (SMOOTHSTEP, &["0.6", "0.5", "0.5"], 1.0),
    (SMOOTHSTEP, &["0.1", "0.8", "0.2"], 0.0),
    (SMOOTHSTEP, &["0.5", "0.8", "0.2"], 1.0),
    (SMOOTHSTEP, &["0.9", "0.8", "0.2"], 1.0),
    (SMOOTHSTEP, &["0.25", "0", "1"], 0.15625),
    ("A % B", &["-0.25", "1"], 0.75),
    ("A % B", &["-7", "3"], 2.0),
    ("A % B", &["41", "41"], 0.0),
    ("A % B", &["-1e-9", "1"], 1.0),
    ("A % B", &["0.25", "-1"], -0.75),
    ("pow(A, B)", &["0", "2"], 0.0),
    ("safepower(in1 = A, in2 = B)", &["-2", "2"], -4.0),
    ("acos(A)", &["1"], 0.0),
    ("atan2(A, B)", &["1", "-1"], 2.356_194_5),
    ("dot(rotate2d(in = A, amount = B), vec2(10, 1))", &["[1, 0]", "90"], -1.0),
    (
        "dot(rotate3d(in = A, amount = B, axis = C), vec3(10, 1, 100))",
        &["[1, 0, 0]", "90", "[0, 0, 1]"],
        -1.0,
    ),
    (
        "dot(transformmatrix(in = A, mat = B * C), vec3(1, 10, 100))",
        &["[1, 0, 0]", GROW, SHIFT],
        3.0,
    ),
    (
        "dot(transformmatrix(in = A, mat = B * C), vec3(1, 10, 100))",
        &["[1, 0, 0]", SHIFT, GROW],
        4.0,
    ),
    ("sign(A)", &["0"], 0.0),
    ("fract(A)", &["-0.25"], 0.75),
    (SHARED, &["0.75", "0.25"], 2.5),
    (SHARED, &["0.25", "0.75"], 0.5),
    (SHARED, &["0.25", "0.25"], 1.5),
    ("twice(x = twice(x = A))", &["0.1"], 0.4),
    (ROW, &["0.125", "0"], 1.0),
    (ROW, &["0.125", "0.25"], 2.0 / 3.0),
    ("ramptb(valuet = B, valueb = C, texcoord = A)", &["[0, 1]", "5", "1"], 5.0),
    ("rgbtohsv(in = color3(A, B, B)).r", &["0", "1"], 0.5),
    ("mix(A, B, C)", &["2", "4", "1.5"], 5.0),
    ("length(cross(A, B))", &["[3, 0, 0]", "[0, 2, 0]"], 6.0),
];

/// What has no value in MaterialX or WGSL, and the one that `docs/diagnostics.md` gives it.
const UNDEFINED: &[Case] = &[
    ("A / B", &["1", "0"], 1e20),
    ("A / B", &["0", "0"], 0.0),
    ("A * B", &["1e30", "1e30"], 3e38),
    ("clamp(A, B, C)", &["0.5", "0.8", "0.2"], 0.2),
    ("A % B", &["1", "0"], 1.0),
    ("pow(A, B)", &["-2", "2"], 4.0),
    ("pow(A, B)", &["0", "0"], 1.0),
    ("pow(A, B)", &["0", "-1"], 0.0),
    ("log(A)", &["0"], -85.195_65),
    ("log(A)", &["-1"], -85.195_65),
    ("sqrt(A)", &["-1"], 0.0),
    ("acos(A)", &["1.0000001"], 0.0),
    ("asin(A)", &["-2"], -FRAC_PI_2),
    ("length(normalize(A))", &["[0, 0, 0]"], 0.0),
    ("atan2(A, B)", &["0", "0"], 0.0),
    ("round(A)", &["2.5"], 2.0),
];

#[derive(Clone, Copy, PartialEq)]
enum Rate {
    Fixed,
    Parameter,
    Varying,
}

/// Gives each case a pixel, with `A` at the first rate and its other inputs at the second.
fn assert_cases(first: Rate, others: Rate) {
    let cases = [SPECIFIED, UNDEFINED].concat();
    let mut parameters = String::new();
    let mut nodes = String::new();
    let mut sum = "0".to_owned();
    for (index, (expression, values, _)) in cases.iter().enumerate() {
        let mut expression = expression.to_string();
        for (letter, value) in ['A', 'B', 'C'].into_iter().zip(*values) {
            let rate = if letter == 'A' { first } else { others };
            let mut name = format!("{}{index}", letter.to_lowercase());
            let is_fixed = rate == Rate::Fixed;
            writeln!(parameters, "{name} = {{ default = {value}, fixed = {is_fixed} }}").unwrap();
            if rate == Rate::Varying {
                writeln!(nodes, "v{name} = 'ifgreater(value1 = uv.x, in1 = {name})'").unwrap();
                name.insert(0, 'v');
            }
            expression = expression.replace(letter, &name);
        }
        write!(sum, " + select(0.0, {expression}, cell == {index})").unwrap();
    }
    let files = files().with("rows.png", png(1, &[0, 85, 170, 255].map(|red| [red, 0, 0, 255])));
    let material = files.toml(&format!(
        "[parameters]\n{parameters}
         [nodes]\n{nodes}cell = 'floor(uv.x * 8) + 8 * floor(uv.y * 8)'
         [subgraphs.twice]\ninputs.x = 0.0\noutputs.out = 'x * 2'
         [outputs]\nout = \"{sum}\""
    ));
    files.assert_bakes(&material, |u, v| {
        [cases.get((u * 8.0) as usize + 8 * (v * 8.0) as usize).map_or(0.0, |case| case.2)]
    });
}

#[test]
fn nodes_give_their_values_at_every_rate() {
    for rate in [Rate::Fixed, Rate::Parameter, Rate::Varying] {
        assert_cases(rate, rate);
    }
}

/// WGSL refuses some constant operands even where the others vary.
#[test]
fn nodes_give_their_values_where_only_some_inputs_are_fixed() {
    assert_cases(Rate::Varying, Rate::Fixed);
    assert_cases(Rate::Fixed, Rate::Varying);
}

#[test]
fn any_fixed_number_reaches_the_pixels_bit_for_bit() {
    let mut rng = fastrand::Rng::with_seed(3);
    let random = std::iter::repeat_with(|| f32::from_bits(rng.u32(..))).filter(|x| x.is_normal());
    let edges = [0.33333334, 1e-9, 3e9, 1e-4, 1e7, 16_777_216.0, f32::MIN_POSITIVE, f32::MAX];
    let (mut parameters, mut matches) = (String::new(), Vec::new());
    for (index, number) in edges.into_iter().chain(random).take(64).enumerate() {
        let line =
            format!("p{index} = {number:e}\nk{index} = {{ default = {number:e}, fixed = true }}\n");
        parameters += &line;
        matches.push(format!("select(0, 1, p{index} * ceil(uv.x) == k{index})"));
    }
    let sum = matches.join(" + ");
    let material = files().toml(&format!("[parameters]\n{parameters}[outputs]\nout = '{sum}'"));
    files().assert_bakes(&material, |_, _| [64.0]);
}

#[test]
fn a_sum_of_more_terms_than_the_interpreter_has_registers_is_interpreted() {
    let g = GraphBuilder::new("series");
    let terms = (1..=100).map(|n| (g.uv().x() * n as f32).fract());
    g.output("out", terms.reduce(|sum, term| sum + term).unwrap());
    files().assert_bakes(&Material::from(g.finish().unwrap()), |u, _| {
        [(1..=100).map(|n| (u * n as f32).fract()).sum()]
    });
}

#[test]
fn what_overflows_under_a_branch_is_finite() {
    let color = "branch(if = uv.x > 0.5, then = color3(uv.x) * 1e30 * 1e30, else = 0)";
    let text = format!("[surface]\nmodel = 'surface'\nedf = 'uniform_edf(color = {color})'");
    files().assert_bakes(&files().toml(&text), |u, _| [if u > 0.5 { 3e38 } else { 0.0 }]);
}
