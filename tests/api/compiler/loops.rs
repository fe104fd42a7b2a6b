//! Branches, bounded loops, and the passes that a material brings.

use matgraph::compiler::compile;
use matgraph::files::to_materialx;
use matgraph::{Code, Material};
use matgraph_render::Rig;

use crate::support::stage::add;
use crate::support::{assert_close, files, png, program, shader, summary, toml};

/// Halves `x` until it is below `limit`. The lanes that it carries do not fit one branch.
const HALVING: &str = "
[subgraphs.halve]
repeat = 'most'
while = 'x > limit'
inputs = { most = { type = 'integer' }, limit = 0, x = 0, count = 0, trail = [0, 0, 0, 0] }
outputs = { x = 'x * 0.5', count = 'count + 1', trail = 'vec4(x, trail.xyz)', left = 'limit - x' }";

fn halving(most: &str, rest: &str) -> String {
    format!(
        "[nodes]\nh = 'halve(most = {most}, limit = uv.y, x = uv.x * 40)'\n[outputs]\nout = 'vec3(h.count, h.trail.y, h.left)'\n{rest}{HALVING}"
    )
}

#[test]
fn a_loop_ends_at_its_condition_or_its_bound_on_every_evaluator() {
    for most in [0, 1, 5] {
        let expected = |u: f32, v: f32| {
            let (mut x, mut trail) = (u * 40.0, vec![0.0, 0.0]);
            while x > v && trail.len() - 2 < most {
                trail.push(x);
                x *= 0.5;
            }
            [(trail.len() - 2) as f32, trail[trail.len() - 2], v - x]
        };
        files().assert_bakes(&toml(&halving(&most.to_string(), "")), expected);
    }
}

#[test]
fn the_count_of_a_loop_picks_a_variant_and_its_numbers_do_not() {
    let material = toml(&halving("most", "[parameters]\nmost = { type = 'integer', default = 3 }"));
    assert!(compile(&material).unwrap().parameters().all(|descriptor| descriptor.picks_variant));
    assert_eq!(program(&material), program(&toml(&halving("3", "").replace("0.5", "0.7"))));
    assert!(to_materialx(&[material], "").unwrap_err().to_string().contains("the loop `halve`"));
}

#[test]
fn the_rounds_of_a_loop_share_their_image() {
    let files = files().with("a.png", png(2, &[[0, 0, 0, 255], [255; 4]]));
    let body = "[outputs]\nout = 'blur().sum'\n[subgraphs.blur]\nrepeat = 32\ninputs = { u = 0.015625, sum = 0 }\n\
        outputs = { u = 'u + 0.03125', sum = \"sum + image(file = 'a.png', texcoord = vec2(u, 0), filtertype = 'closest', default = 0)\" }";
    let material = files.toml(body);
    files.assert_bakes(&material, |_, _| [16.0]);
    assert_eq!(program(&material).sampler_slots(), 1);
}

#[test]
fn loops_without_an_end_or_a_change_are_errors() {
    let looping =
        |keys: &str| format!("[outputs]\nout = 'spin()'\n[subgraphs.spin]\ninputs.x = 0\n{keys}");
    for (keys, code) in [
        ("while = true\noutputs.x = 'x + 1'", Code::InvalidValue),
        ("repeat = 2\noutputs.y = 'x + 1'", Code::Incomplete),
        ("outputs.x = 'uv'\nrepeat = 2", Code::TypeMismatch),
    ] {
        assert_eq!(
            summary(&files().toml_document(&looping(keys)).diagnostics),
            [(code, 6)],
            "{keys}"
        );
    }
    for (count, code) in [
        ("257", Code::Limit),
        ("-1", Code::Limit),
        ("\"floor(in = uv.x, type = 'integer')\"", Code::InvalidValue),
    ] {
        let faults = compile(&toml(&looping(&format!("repeat = {count}\noutputs.x = 'x + 1'"))))
            .unwrap_err();
        assert_eq!(summary(&faults), [(code, 3)], "{count}");
    }
}

/// Loops inside loops, from the innermost, which has `step`. Each has these `keys` too.
fn nested(counts: &[u32], step: &str, keys: &str) -> Material {
    let level = |(level, count): (usize, &u32)| {
        let next = if level == 0 { step.to_owned() } else { format!("f{}(x = x)", level - 1) };
        format!(
            "[subgraphs.f{level}]\nrepeat = {count}\n{keys}\ninputs.x = 0\noutputs.x = '{next}'\n"
        )
    };
    let levels: String = counts.iter().enumerate().map(level).collect();
    toml(&format!("outputs.out = 'f{}(x = uv.x)'\n{levels}", counts.len() - 1))
}

#[test]
fn four_billion_rounds_that_do_nothing_are_refused() {
    assert_eq!(compile(&nested(&[256; 4], "x", "")).unwrap_err()[0].code(), Code::Limit);
}

#[test]
fn each_round_of_nested_loops_is_a_branch() {
    let material = nested(&[256, 32], "sin(x)", "while = 'x < 9'");
    let wgsl = shader(&material).wgsl(None, &Default::default()).unwrap();
    assert_eq!(wgsl.matches(" = sin(").count(), 256 * 32);
    assert_eq!(wgsl.matches("\n        let v").count(), 256 * 32);
}

#[test]
fn an_image_under_a_branch_keeps_its_mip_level_at_the_seam() {
    let stripes: Vec<[u8; 4]> =
        (0..1024).map(|n: u32| [255 * (n & 1) as u8, 255 * (n >> 3 & 1) as u8, 0, 255]).collect();
    let files = files().with("stripes.png", png(32, &stripes));
    let mut renderer = files.renderer_with(|options| options.max_mip_level = 9);
    let image = "image(file = 'stripes.png', type = 'vector3')";
    let [branched, selected] = ["branch", "select"].map(|op| {
        let instance = add(
            &mut renderer,
            &files.unlit(
                &format!("{op}(if = uv.x + uv.y > 0.9, then = {image} * 2, else = 0.25)"),
                "",
            ),
        );
        renderer.draw_rig(instance, Rig::Square, 8).unwrap()
    });
    assert_eq!(branched, selected);
    assert_close(&branched.pixel(3, 3)[..2], &[1.0, 2.0], 0.01);
}

#[test]
fn faults_in_an_extra_pass_have_their_lines() {
    for (pass, code, line) in [
        ("vertex.offset = 1", Code::Incomplete, 3),
        ("surface = {}\nvertex.ofset = 1", Code::UnknownKey, 5),
        ("surface = 'uv'", Code::TypeMismatch, 4),
    ] {
        assert_eq!(
            summary(
                &files().toml_document(&format!("[surface]\n[passes.line]\n{pass}")).diagnostics
            ),
            [(code, line)],
            "{pass}"
        );
    }
}
