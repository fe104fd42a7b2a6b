//! The untyped API, subgraphs, switches and hosts' own formats.

use matgraph::compiler::compile;
use matgraph::files::Request;
use matgraph::graph::{Node, NodeDef, Parameter, Semantic};
use matgraph::{Code, Document, Graph, GraphBuilder, Material};

use crate::support::{files, program, summary, toml};

#[test]
fn nodes_are_added_connected_and_removed() {
    let mut graph = Graph::new("edited");
    let gain = graph.add_parameter(Parameter::new("gain", 3.0)).unwrap();
    let uv = graph.add(Node::builtin("texcoord").unwrap()).unwrap();
    let scaled = graph.add(Node::builtin("multiply").unwrap().named("scaled")).unwrap();
    graph.connect(scaled, "in1", uv).unwrap();
    graph.connect(scaled, "in2", gain).unwrap();
    graph.set_output("out", scaled);
    files().assert_bakes(&graph.clone().into(), |u, v| [3.0 * u, 3.0 * v]);

    assert_eq!(graph.connect(scaled, "in3", 1.0).unwrap_err().code(), Code::UnknownPort);
    graph.remove(uv).unwrap();
    assert!(graph.node(scaled).unwrap().input("in1").is_none());
    graph.connect(scaled, "in1", scaled).unwrap();
    assert_eq!(summary(&graph.check().unwrap_err()), [(Code::Cycle, 0)]);
    graph.disconnect(scaled, "in1").unwrap();
    assert!(graph.check().is_ok());
}

#[test]
fn a_registered_subgraph_is_a_node_in_code_and_in_files() {
    let g = GraphBuilder::new("double");
    g.output("out", g.param("in", 0.0) * 2.0);
    let double = NodeDef::from_subgraph(g.finish().unwrap()).unwrap();

    let g = GraphBuilder::new("twice");
    let once = g.call(&double).with("in", g.uv().x()).out::<f32>();
    g.output("out", g.call(&double).with("in", once).out::<f32>());
    let built = Material::from(g.finish().unwrap());
    files().assert_bakes(&built, |u, _| [4.0 * u]);

    let mut loader = files().loader();
    loader.add_node(double);
    let text = "format = 1\n[outputs]\nout = 'double(in = double(in = uv.x))'";
    assert_eq!(program(&loader.load_bytes("a.mat.toml", text).materials[0]), program(&built));
}

#[test]
fn switches_pick_code_and_descriptors_say_what_a_variant_reads() {
    let mut material = toml(
        r#"[parameters]
           turn = { default = 30, label = "Turn", group = "Layout", range = [0, 360], semantic = "angle", hidden = true }
           flat = 0.25
           [switches]
           shape = { choices = ["flat", "turned"] }
           [outputs]
           out = "select(flat, rotate2d(in = uv, amount = turn).x, shape == 'turned')""#,
    );
    let read = |material: &Material| {
        compile(material).unwrap().parameters().map(|d| d.is_read).collect::<Vec<_>>()
    };
    assert_eq!(read(&material), [false, true, true]);
    files().assert_bakes(&material, |_, _| [0.25]);

    material.set("shape", "turned").unwrap();
    material.set("turn", 90).unwrap();
    assert_eq!(read(&material), [true, false, true]);
    files().assert_bakes(&material, |_, v| [v]);

    let turn = &material.graph().parameters()[0];
    assert_eq!((turn.label.as_deref(), turn.group.as_deref()), (Some("Turn"), Some("Layout")));
    assert_eq!((turn.range, turn.semantic), (Some([0.0, 360.0]), Some(Semantic::Angle)));
    assert!(turn.hidden);
}

#[test]
fn a_host_registers_a_format_by_its_extension() {
    let mut loader = files().with("wall.GREY", [51]).loader();
    assert_eq!(loader.load("wall.GREY").diagnostics[0].code(), Code::UnknownFormat);
    loader.add_format("grey", |request: &Request<'_>| {
        let g = GraphBuilder::new("grey");
        g.output("out", f32::from(request.bytes()[0]) / 255.0);
        Document::from(g.finish().map(Material::from))
    });
    files().assert_bakes(&loader.load("wall.GREY").into_material().unwrap(), |_, _| [0.2]);
}

#[test]
fn a_draft_keeps_what_is_sound_in_a_broken_file() {
    let text = "format = 1\n[nodes]\ngood = 'uv * 2'\nbad = 'nonsense(uv)'\nafter = 'bad + 1'\n\
                [outputs]\nout = 'after'\n[layout]\ngood = [0, 0]";
    let draft = files().loader().draft("a.mat.toml", text);
    assert_eq!(summary(&draft.document.diagnostics), [(Code::UnknownNode, 4)]);
    let graph = draft.graph.unwrap();
    let named = |name| graph.lookup(name).unwrap().node().unwrap();
    let typed = |name| graph.signatures().find(|entry| entry.0 == named(name));
    assert_eq!(typed("good").unwrap().1.outputs(), [matgraph::Type::Vector2]);
    assert!(graph.node(named("bad")).is_none() && typed("after").is_none());
    let factor = graph.node(named("good")).unwrap().input_place("in2").unwrap();
    assert_eq!(&text[factor.range()], "2");
    assert_eq!(&text[graph.results().next().unwrap().1.unwrap().range()], "'after'");
}
