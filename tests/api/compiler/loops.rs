//! Branches, bounded loops, and the passes that a material brings.

use matgraph::compiler::{Planner, compile};
use matgraph::files::to_materialx;
use matgraph::{Code, Material};
use matgraph_render::Rig;

use crate::support::probe::probe;
use crate::support::stage::add;
use crate::support::{assert_close, files, png, program, shader, summary, toml};

/// Halves `x` until it is below `limit`.
const HALVING: &str = "
[subgraphs.halve]
repeat = 'most'
while = 'x > limit'
inputs = { most = { type = 'integer' }, limit = 0, x = 0, count = 0, trail = [0, 0, 0, 0] }
outputs = { x = 'x * 0.5', count = 'count + 1', trail = 'vec4(x, trail.xyz)', left = 'limit - x' }";

fn halving(most: &str, rest: &str) -> String {
    format!(
        "[nodes]\nh = \"halve(most = {most}, limit = uv.y, x = uv.x * 40)\"\n[outputs]\nout = 'vec3(h.count, h.trail.y, h.left)'\n{rest}{HALVING}"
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
fn the_count_of_a_loop_may_be_a_parameter_that_makes_no_variant() {
    let material = toml(&halving("most", "[parameters]\nmost = { type = 'integer', default = 3 }"));
    assert!(compile(&material).unwrap().parameters().all(|descriptor| !descriptor.picks_variant));
    assert!(
        to_materialx(std::slice::from_ref(&material), "")
            .unwrap_err()
            .to_string()
            .contains("the loop `halve`")
    );
    for budget in [None, Some(0)] {
        let mut renderer = files().renderer_with(|options| options.shader_budget = budget);
        let instance = add(&mut renderer, &material);
        // At the middle, 20 takes six halvings to fall below 0.5.
        for (most, rounds) in [(3, 3.0), (0, 0.0), (-5, 0.0), (5, 5.0), (1000, 6.0)] {
            renderer.library.set_by_name(instance, "most", most).unwrap();
            assert_eq!(renderer.draw_rig(instance, Rig::Square, 1).unwrap().pixel(0, 0)[0], rounds);
        }
        assert_eq!(renderer.library.stats().pipelines, 1);
    }
}

#[test]
fn the_count_of_a_loop_may_vary_over_the_surface() {
    let text = halving("floor(in = uv.x * 4, type = 'integer')", "").replace("x > limit", "true");
    let material = toml(&text);
    files().assert_bakes(&material, |u, _| [(u * 4.0).floor()]);
}

#[test]
fn a_compute_pass_takes_derivatives_inside_a_loop_and_of_its_result() {
    let mut renderer = files().renderer();
    let material = files().unlit(
        "vec3(inside(x = uv.x).slopes, dpdx(after(x = uv.x).x), 0)",
        "[subgraphs.inside]\nrepeat = 3\ninputs = { x = 0, slopes = 0 }\noutputs = { x = 'x * 2', slopes = 'slopes + dpdx(x)' }
        [subgraphs.after]\nrepeat = 9\nwhile = 'x < 1'\ninputs = { x = 0, n = 0 }\noutputs = { x = 'x * 2', n = 'n + 1' }",
    );
    let instance = add(&mut renderer, &material);
    let found = probe(
        &mut renderer.library,
        instance,
        "p.uv0.x = 0.45 + 0.1 * x;",
        "vec4f(s.emission, 0.0)",
    );
    // 0.45 doubles twice, and its neighbour at 0.55 only once.
    assert_close(&found[..2], &[0.1 + 0.2 + 0.4, 1.1 - 1.8], 1e-4);
}

#[test]
fn a_loop_is_unrolled_where_its_rounds_or_its_result_pick_code() {
    let material = |out: &str, step: &str| {
        toml(&format!(
            "outputs.out = \"{out}\"\n[subgraphs.f]\nrepeat = 2\ninputs = {{ i = {{ type = 'integer' }}, sum = 0 }}\n\
             outputs = {{ i = 'i + 1', sum = '{step}' }}"
        ))
    };
    files().assert_bakes(&material("f().sum", "sum + extract(in = uv, index = i)"), |u, v| [u + v]);
    let picking = material("extract(in = vec3(uv, f().sum), index = f().i)", "sum + uv.x");
    files().assert_bakes(&picking, |u, _| [2.0 * u]);
    // The preshader works out a loop that is the same for every pixel.
    assert!(program(&material("f().sum", "sum + 0.25")).is_constant());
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
    for (count, code) in [("257", Code::Limit), ("-1", Code::Limit)] {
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
fn a_loop_prints_as_one_whatever_its_count() {
    let wgsl = |counts: &[u32]| {
        shader(&nested(counts, "sin(x)", "while = 'x < 9'"))
            .wgsl(None, &Default::default())
            .unwrap()
    };
    assert_eq!(wgsl(&[256, 32]).lines().count(), wgsl(&[2, 2]).lines().count());
    assert_eq!(wgsl(&[256, 32]).matches("\n            if v").count(), 1);
}

#[test]
fn branches_nest_to_any_depth_and_skip_what_only_they_need() {
    let link = |at: u32| {
        format!(
            "n{} = 'branch(if = uv.y > 0.5 - {at} / 1000, then = n{at} + 1, else = 0)'\n",
            at + 1
        )
    };
    let chain = |count: u32| {
        let links: String = (0..count).map(link).collect();
        toml(&format!("outputs.out = 'n{count}'\n[nodes]\nn0 = 'sin(uv.x)'\n{links}"))
    };
    let wgsl = shader(&chain(3)).wgsl(None, &Default::default()).unwrap();
    assert!(wgsl.lines().any(|line| line.starts_with(&" ".repeat(16)) && line.contains("= sin(")));
    files().assert_bakes(&chain(30), |u, v| {
        [if v > 0.5 { u.sin() + 30.0 } else { (30.0 - ((0.5 - v) * 1000.0).ceil()).max(0.0) }]
    });
    shader(&chain(3000)).validate(None, &Default::default()).unwrap();
}

#[test]
fn a_loop_of_too_many_steps_for_the_interpreter_gets_a_shader_past_the_budget() {
    let mut renderer = files().renderer();
    let compiled = compile(&nested(&[256, 32], "sin(x)", "")).unwrap();
    let plan = Planner::new(&Default::default(), Some(0)).assign(&[&compiled]).remove(0);
    assert!(!plan.shader().is_interpreter());
    let instance = add(&mut renderer, &nested(&[256, 32], "x + 1", ""));
    assert_eq!(renderer.draw_rig(instance, Rig::Square, 1).unwrap().pixel(0, 0)[0], 8192.5);
}

#[test]
fn an_image_in_a_loop_that_ends_early_keeps_its_mip_level() {
    let stripes = Vec::from_iter((0..1024u32).map(|at| [255 * (at & 1) as u8, 0, 0, 255]));
    let files = files().with("stripes.png", png(32, &stripes));
    let material = files.toml(
        "outputs.out = 'f(at = uv).sum'\n[subgraphs.f]\nrepeat = 3\nwhile = 'at.x < 0.8'\ninputs = { at = [0, 0], sum = 0 }\n\
         outputs = { at = 'at + vec2(0.25, 0)', sum = \"sum + image(file = 'stripes.png', texcoord = at, type = 'float')\" }",
    );
    assert_eq!(
        shader(&material).wgsl(None, &Default::default()).unwrap().matches("for (var v").count(),
        1
    );
    for budget in [None, Some(0)] {
        let mut renderer = files
            .renderer_with(|options| (options.max_mip_level, options.shader_budget) = (9, budget));
        let instance = add(&mut renderer, &material);
        let frame = renderer.draw_rig(instance, Rig::Square, 8).unwrap();
        let rounds = [3.0, 3.0, 2.0, 2.0, 1.0, 1.0, 0.0, 0.0];
        assert_close(
            &Vec::from_iter((0..8).map(|x| frame.pixel(x, 3)[0])),
            &rounds.map(|own| own * 0.502),
            0.01,
        );
    }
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
