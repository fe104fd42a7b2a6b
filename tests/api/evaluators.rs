//! The WGSL printer and the CPU evaluator agree, and cover the whole node table.

use matgraph::{Material, NodeDef, ShaderOptions, compile};

use crate::random::Recipe;
use crate::signatures;
use crate::support::{files, is_close};

#[test]
fn random_graphs_bake_alike_on_the_gpu_and_the_cpu() {
    for seed in 0..24 {
        let material = Material::from(Recipe { seed, disguise: seed }.graph());
        let [gpu, cpu] = files().bake(&material);
        assert!(
            is_close(gpu.pixels().as_flattened(), cpu.pixels().as_flattened(), 2e-3),
            "seed {seed}\n{}",
            material.to_toml("random.mat.toml")
        );
    }
}

#[test]
fn every_signature_of_every_node_gives_valid_wgsl() {
    for def in NodeDef::builtin_names().filter_map(NodeDef::builtin) {
        assert!(!def.description().is_empty(), "`{}` has no description", def.name());
        for material in signatures::materials(&def) {
            let valid = compile(&material)
                .and_then(|compiled| compiled.program().validate(None, &ShaderOptions::default()));
            valid.unwrap_or_else(|faults| panic!("{}: {faults}", material.name()));
        }
    }
}
