//! The untyped API, subgraphs, switches and hosts' own formats.

use matgraph::compiler::compile;
use matgraph::files::Request;
use matgraph::graph::{Node, NodeDef, Parameter, Semantic, Terminal};
use matgraph::{Code, Document, Graph, GraphBuilder, Material, Preset, Script, Type, Value};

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
    assert_eq!(typed("good").unwrap().1.outputs(), [Type::Vector2]);
    assert!(graph.node(named("bad")).is_none() && typed("after").is_none());
    let factor = graph.node(named("good")).unwrap().input_place("in2").unwrap();
    assert_eq!(&text[factor.range()], "2");
    assert_eq!(&text[graph.results().next().unwrap().1.unwrap().range()], "'after'");
}

#[test]
fn passes_paths_and_named_outputs_are_built_as_a_file_gives_them() {
    let mut graph = Graph::new("test");
    let node = |op| Node::builtin(op).unwrap();
    let uv = graph.add(node("texcoord").typed(Type::Vector2)).unwrap();
    let parts = graph.add(node("separate2").with("in", uv).unwrap()).unwrap();
    let v = graph.output_of(parts, "outy").unwrap();
    assert_eq!(graph.output_of(parts, "outz").unwrap_err().code(), Code::UnknownPort);
    let [usual, mobile, outline] = [
        node("gltf_pbr").with("roughness", v).unwrap(),
        node("surface_unlit"),
        node("open_pbr_surface"),
    ]
    .map(|model| graph.add(model).unwrap());
    graph.set_terminal(Terminal::Surface, usual);
    graph.set_path_surface("mobile", mobile);
    graph.extra_pass_mut("outline").set_terminal(Terminal::Surface, outline);
    graph.extra_pass_mut("outline").set_state(Preset::Additive);
    graph.skip_pass("shadow");
    assert!(graph.skipped_passes().eq(["shadow"]));

    let written = toml(
        "surface = { model = 'gltf_pbr', roughness = 'separate2(in = uv).outy' }
         paths.mobile.model = 'surface_unlit'
         passes.outline = { surface = {}, state.preset = 'additive' }
         state.skip = ['shadow']",
    );
    assert!(graph == **written.graph());
}

#[test]
fn the_builder_gives_globals_normals_cutoffs_and_named_outputs_as_a_file_does() {
    let g = GraphBuilder::new("test");
    g.surface();
    g.vertex_normal(g.global("up", [0.0, 1.0, 0.0]));
    g.alpha_cutoff(g.node("separate2").with("in", g.uv()).out_named::<f32>("outy"));
    let written = toml(
        "globals.up = [0, 1, 0]\nvertex.normal = 'up'\nstate.cutoff = 'separate2(in = uv).outy'\n[surface]",
    );
    assert!(g.finish().unwrap() == **written.graph());
}

#[test]
fn a_whole_shader_is_set_as_a_file_sets_it() {
    let code = "@fragment fn fragment() -> @location(0) vec4f { return vec4f(1.0); }";
    let mut graph = Graph::new("test");
    graph.set_shader(Script::new("own.wgsl", code));
    assert!(graph == **files().with("a.wgsl", code).toml("shader = 'a.wgsl'").graph());
}

#[test]
fn a_value_that_belies_its_type_is_an_error() {
    for value in [Value::Array(Type::Matrix44, [[0.0; 4]].into()), Value::Nothing(Type::Float)] {
        assert!(value.is_finite());
        let mut graph = Graph::new("wrong");
        graph.add_parameter(Parameter::new("p", value)).unwrap();
        assert_eq!(summary(&graph.check().unwrap_err()), [(Code::InvalidValue, 0)]);
    }
}

#[test]
fn a_misspelt_node_is_one_fault_in_the_builder() {
    let g = GraphBuilder::new("wrong");
    g.output("out", g.node("mutliply").with("in1", 2.0).out::<f32>());
    assert_eq!(summary(&g.finish().unwrap_err()), [(Code::UnknownNode, 0)]);
}
