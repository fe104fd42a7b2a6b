//! Seeded random graphs.

use fastrand::Rng;
use matgraph::graph::{Geometry, Input, Node, NodeDef, Parameter};
use matgraph::{Graph, Type, Value};

/// Continuous nodes, so that rounding cannot move a pixel across an edge.
const SMOOTH: &[&str] = &[
    "add",
    "subtract",
    "multiply",
    "min",
    "max",
    "mix",
    "sin",
    "cos",
    "absval",
    "invert",
    "screen",
    "dotproduct",
    "crossproduct",
    "magnitude",
    "noise2d",
    "noise3d",
    "fractal3d",
    "worleynoise2d",
    "rotate2d",
    "luminance",
    "contrast",
    "combine2",
    "combine3",
    "convert",
    "ramplr",
    "clamp",
];

pub struct Recipe {
    pub seed: u64,
    /// Changes the numbers, the names and the order of the nodes, but not the structure.
    pub disguise: u64,
}

pub fn value(ty: Type, rng: &mut Rng) -> Option<Value> {
    let floats: Vec<f32> = (0..4).map(|_| rng.f32() * 2.0 - 0.5).collect();
    (1..=4).find_map(|count| Value::from_floats(ty, &floats[..count]))
}

impl Recipe {
    /// A graph with the one output `out`.
    pub fn graph(&self) -> Graph {
        let mut shape = Rng::with_seed(self.seed);
        let mut looks = Rng::with_seed(self.disguise);
        let mut graph = Graph::new("random");
        let kinds: Vec<(std::sync::Arc<NodeDef>, usize)> = (0..16)
            .map(|_| {
                let def = NodeDef::builtin(shape.choice(SMOOTH).unwrap()).unwrap();
                let is_numeric = |ty: Type| value(ty, &mut Rng::new()).is_some();
                let usable = def.signatures().iter().enumerate().filter(|(_, s)| {
                    is_numeric(s.outputs()[0]) && s.input(0).is_some_and(is_numeric)
                });
                let signature = shape.choice(usable.map(|entry| entry.0).collect::<Vec<_>>());
                (def, signature.unwrap())
            })
            .collect();

        let mut order: Vec<usize> = (0..kinds.len()).collect();
        looks.shuffle(&mut order);
        let mut ids = vec![None; kinds.len()];
        for index in order {
            let (def, signature) = &kinds[index];
            let mut node = Node::new(def.clone()).typed(def.signatures()[*signature].outputs()[0]);
            if looks.bool() {
                node = node.named(&format!("n {}", looks.u64(..)));
            }
            ids[index] = graph.add(node).ok();
        }

        let mut wires: Vec<(Type, Input)> =
            [Geometry::Uv, Geometry::Position, Geometry::VertexColor]
                .map(|input| (input.ty(), graph.add(Node::geometry(input)).unwrap().into()))
                .into();
        let mut total = Input::from([0.0; 3]);
        for ((def, signature), id) in kinds.iter().zip(ids.into_iter().flatten()) {
            let signature = &def.signatures()[*signature];
            for (index, port) in def.ports().iter().enumerate() {
                let Some(ty) = signature.input(index) else { continue };
                let Some(literal) = value(ty, &mut looks) else { continue };
                let fitting: Vec<_> = wires.iter().filter(|wire| wire.0 == ty).collect();
                let input = match shape.choice(fitting).filter(|_| index == 0 || shape.bool()) {
                    Some(wire) => wire.1.clone(),
                    None if looks.bool() => literal.into(),
                    None => {
                        let name = format!("p{}", looks.u64(..));
                        graph.add_parameter(Parameter::new(&name, literal)).unwrap().into()
                    }
                };
                graph.connect(id, port.name(), input).unwrap();
            }
            wires.push((signature.outputs()[0], id.into()));
            let widened = Node::builtin("convert").unwrap().typed(Type::Vector3).with("in", id);
            let widened = graph.add(widened.unwrap()).unwrap();
            let [first, second] = if looks.bool() { ["in1", "in2"] } else { ["in2", "in1"] };
            let sum = Node::builtin("add").unwrap().with(first, total).unwrap();
            total = graph.add(sum.with(second, widened).unwrap()).unwrap().into();
        }
        graph.set_output("out", total);
        graph
    }
}
