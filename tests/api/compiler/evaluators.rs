//! The CPU evaluator, compiled shaders, merged ones and the interpreter agree, and cover the whole
//! node table.

use matgraph::compiler::{Point, Shader, compile};
use matgraph::graph::NodeDef;
use matgraph::{Material, ShaderOptions};
use matgraph_render::{Renderer, Rig, bake_on_cpu};

use crate::support::flow::{Derivatives, FlowGraph, flow_files};
use crate::support::random::Recipe;
use crate::support::stage::add;
use crate::support::{SIZE, files, is_close, seeds, signatures};

#[test]
fn random_graphs_bake_alike_on_every_evaluator() {
    let materials: Vec<Material> =
        (0..24).map(|seed| Recipe { seed, disguise: seed }.graph().into()).collect();
    for (budget, shaders) in [(None, 24), (Some(6), 6), (Some(0), 1)] {
        let mut renderer = files().renderer_with(|options| options.shader_budget = budget);
        for instance in files().assert_all_bake_alike(&mut renderer, &materials, 2e-3) {
            let shader = renderer.library.assignment(instance).unwrap().shader();
            assert_eq!(shader.is_interpreter(), budget == Some(0));
        }
        assert_eq!(renderer.library.stats().shaders, shaders);
    }
}

/// Bakes random graphs with control flow in one library, or on the CPU, and checks their pixels.
pub fn check_control_flow(count: u64, derivatives: Derivatives, mut renderer: Option<Renderer>) {
    let graphs: Vec<FlowGraph> =
        (0..seeds(count)).map(|seed| FlowGraph::new(seed, derivatives)).collect();
    let added: Vec<_> =
        graphs.iter().map(|graph| Some(add(renderer.as_mut()?, &graph.material))).collect();
    let mut checked = 0;
    for (seed, (graph, instance)) in graphs.iter().zip(added).enumerate() {
        let baked = match renderer.as_mut().zip(instance) {
            Some((renderer, instance)) => renderer.draw_rig(instance, Rig::Square, SIZE).unwrap(),
            None => bake_on_cpu(&flow_files().evaluator(&graph.material), SIZE),
        };
        for (at, pixel) in baked.pixels().iter().enumerate() {
            for channel in (0..3).filter(|&channel| !graph.expected[channel][at].is_nan()) {
                let expected = graph.expected[channel][at];
                assert!(
                    is_close(&[pixel[channel]], &[expected], 1e-3),
                    "seed {seed}, pixel {at}: {pixel:?}, expected {expected} in channel {channel}\n{}",
                    graph.material.to_toml("random.mat.toml")
                );
                checked += 1;
            }
        }
    }
    let all = graphs.len() * (3 * SIZE * SIZE) as usize;
    assert!(checked * 10 > all * 8, "only {checked} of {all} values are far from an edge");
}

#[test]
#[ignore = "slow, so `release-check` runs it"]
fn random_branches_loops_and_images_give_their_values_on_every_evaluator() {
    check_control_flow(24, Derivatives::Taken, None);
    for budget in [None, Some(3), Some(0)] {
        let renderer = flow_files().baking_renderer(|options| options.shader_budget = budget);
        check_control_flow(24, Derivatives::Taken, Some(renderer));
    }
}

/// Derivatives are left out, since older software drivers get them wrong without a workaround.
#[test]
#[ignore = "slow, so `release-check` runs it"]
fn they_do_so_in_the_code_that_a_gpu_gets() {
    for budget in [None, Some(12), Some(0)] {
        let renderer = flow_files().baking_renderer(|options| {
            options.shader_budget = budget;
            options.has_driver_workarounds = false;
        });
        check_control_flow(24, Derivatives::Left, Some(renderer));
    }
}

#[test]
#[ignore = "slow, so `release-check` runs it"]
fn every_signature_of_every_node_gives_valid_wgsl() {
    for def in NodeDef::builtin_names().filter_map(NodeDef::builtin) {
        assert!(!def.description().is_empty(), "`{}` has no description", def.name());
        for material in signatures::materials(&def) {
            let valid = compile(&material).and_then(|compiled| {
                Shader::from(compiled.program().clone()).validate(None, &ShaderOptions::default())
            });
            valid.unwrap_or_else(|faults| panic!("{}: {faults}", material.name()));
        }
    }
}

#[test]
fn on_the_cpu_as_on_a_gpu_only_pixels_have_derivatives() {
    let material = files()
        .unlit("slope", "[nodes]\nslope = 'dpdx(in = uv.x) + 1'\n[vertex]\noffset = 'slope'");
    let quad = [0.0, 0.5, 0.0, 0.5].map(|u| {
        let mut point = Point::default();
        point.uv[0][0] = u;
        point
    });
    let [surface, ..] = files().evaluator(&material).shade_quad(&quad);
    assert_eq!(
        ["emission", "vertex_offset"].map(|field| surface.get(field).unwrap()[0]),
        [1.5, 1.0]
    );
}
