//! The WGSL printer and the CPU evaluator agree, and cover the whole node table.

use matgraph::{Graph, Input, Material, Node, NodeDef, ShaderOptions, Terminal, Type, compile};

use crate::random::Recipe;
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

/// Something of type `ty` that varies over the surface, where that type can.
fn varying(graph: &mut Graph, ty: Type) -> Option<Input> {
    let mut add = |op: &str, ty: Type, port: &str, input: Option<Input>| {
        let node = Node::builtin(op).unwrap().typed(ty);
        let node = input.into_iter().fold(node, |node, input| node.with(port, input).unwrap());
        Some(Input::from(graph.add(node).unwrap()))
    };
    let noise = add("noise2d", Type::Float, "", None);
    match ty {
        Type::Boolean => add("ifgreater", ty, "value1", noise),
        Type::Integer => add("floor", ty, "in", noise),
        Type::Matrix33 | Type::Matrix44 => add("ifgreater", ty, "value1", noise),
        Type::Bsdf => add("dielectric_bsdf", ty, "weight", noise),
        Type::Edf => add("uniform_edf", ty, "color", noise),
        Type::Vdf => add("absorption_vdf", ty, "absorption", noise),
        Type::Displacement => add("displacement", ty, "displacement", noise),
        Type::Texture | Type::String | Type::UvTransform => None,
        _ => add("convert", ty, "in", noise),
    }
}

/// Feeds the surface with a value of any type.
fn draw(graph: &mut Graph, mut input: Input, ty: Type) {
    let steps: &[(&str, &str)] = match ty {
        Type::Surface => &[],
        Type::Bsdf => &[("surface", "bsdf")],
        Type::Edf => &[("surface", "edf")],
        Type::Vdf => &[("layer", "base"), ("surface", "bsdf")],
        Type::Displacement => &[("surfacematerial", "displacementshader")],
        Type::Matrix33 | Type::Matrix44 => &[("determinant", "in"), ("surface_unlit", "emission")],
        Type::UvTransform => &[("transformuv", "transform"), ("convert", "in")],
        Type::Texture => &[("image", "file"), ("convert", "in")],
        Type::String => &[("geompropvalue", "geomprop"), ("convert", "in")],
        _ => &[("convert", "in")],
    };
    for (op, port) in steps {
        let node = Node::builtin(op).unwrap().with(port, input).unwrap();
        input = graph
            .add(if *op == "convert" { node.typed(Type::Surface) } else { node })
            .unwrap()
            .into();
    }
    graph.set_terminal(Terminal::Surface, input);
}

#[test]
fn every_signature_of_every_node_gives_valid_wgsl() {
    for def in NodeDef::builtin_names().filter_map(NodeDef::builtin) {
        assert!(!def.description().is_empty(), "`{}` has no description", def.name());
        for signature in def.signatures() {
            let mut graph = Graph::new(def.name());
            let id = graph.add(Node::new(def.clone()).typed(signature.outputs()[0])).unwrap();
            let picks_image = signature.outputs()[0] == Type::Texture;
            for (index, port) in def.ports().iter().enumerate() {
                let ty = signature.input(index).filter(|_| !port.is_structural() && !picks_image);
                if let Some(input) = ty.and_then(|ty| varying(&mut graph, ty)) {
                    graph.connect(id, port.name(), input).unwrap();
                }
            }
            for (output, &ty) in signature.outputs().iter().enumerate() {
                let mut graph = graph.clone();
                draw(&mut graph, Input::Output(id, output), ty);
                let fail = |fault: String| panic!("{} giving {ty}: {fault}", def.name());
                match compile(&graph.into()) {
                    Ok(compiled) => compiled
                        .program()
                        .validate(None, &ShaderOptions::default())
                        .unwrap_or_else(|fault| fail(fault.to_string())),
                    Err(faults) => fail(faults.to_string()),
                }
            }
        }
    }
}
