//! The CPU evaluator, compiled shaders, merged ones and the interpreter agree, and cover the whole
//! node table.

use matgraph::compiler::{Point, Shader, compile};
use matgraph::graph::NodeDef;
use matgraph::{Material, ShaderOptions};

use crate::support::files;
use crate::support::random::Recipe;
use crate::support::signatures;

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

#[test]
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
