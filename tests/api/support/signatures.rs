//! A material for each output of each signature in the node table.

use matgraph::graph::{Input, Node, NodeDef, Terminal};
use matgraph::{Graph, Material, Type};

/// Something of type `ty` that varies over the surface, where that type can.
fn varying(graph: &mut Graph, ty: Type, port: usize) -> Option<Input> {
    let mut add = |op: &str, ty: Type, port: &str, input: Option<Input>| {
        let node = Node::builtin(op).unwrap().typed(ty);
        let node = input.into_iter().fold(node, |node, input| node.with(port, input).unwrap());
        Some(Input::from(graph.add(node).unwrap()))
    };
    let noise = add("noise2d", Type::Float, "pivot", Some((0.3 + 0.07 * port as f32).into()));
    match ty {
        Type::Boolean => add("ifgreater", ty, "value1", noise),
        Type::Integer => add("floor", ty, "in", noise),
        Type::Matrix33 | Type::Matrix44 => add("ifgreater", ty, "value1", noise),
        Type::Bsdf => add("dielectric_bsdf", ty, "weight", noise),
        Type::Edf => add("uniform_edf", ty, "color", noise),
        Type::Vdf => add("absorption_vdf", ty, "absorption", noise),
        Type::Displacement => add("displacement", ty, "displacement", noise),
        Type::Texture | Type::String | Type::UvTransform => None,
        _ if ty.element().is_some() => None,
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

/// Every port that can vary over the surface does.
pub fn materials(def: &std::sync::Arc<NodeDef>) -> Vec<Material> {
    let mut materials = Vec::new();
    for (number, signature) in def.signatures().iter().enumerate() {
        let mut graph = Graph::new(&format!("{} {number}", def.name()));
        let id = graph.add(Node::new(def.clone()).typed(signature.outputs()[0])).unwrap();
        let picks_image = signature.outputs()[0] == Type::Texture;
        for (index, port) in def.ports().iter().enumerate() {
            let ty = signature.input(index).filter(|_| !port.is_structural() && !picks_image);
            if let Some(input) = ty.and_then(|ty| varying(&mut graph, ty, index)) {
                graph.connect(id, port.name(), input).unwrap();
            }
        }
        for (output, &ty) in signature.outputs().iter().enumerate() {
            let mut graph = graph.clone();
            graph.set_state(matgraph::Preset::Blended);
            draw(&mut graph, Input::Output(id, output), ty);
            materials.push(graph.into());
        }
    }
    materials
}
