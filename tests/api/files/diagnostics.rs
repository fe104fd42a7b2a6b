//! Bad input gets every one of its errors, each with its place, cause and cure.

use matgraph::compiler::compile;
use matgraph::{Code, GraphBuilder, Severity};

use crate::support::{files, summary};

#[test]
fn a_message_shows_the_file_the_line_and_the_cure() {
    let document = files().toml_document("[surface]\nbase_colour = 0.5");
    assert_eq!(
        document.diagnostics.to_string(),
        "\
error[unknown-port]: `open_pbr_surface` has no input `base_colour`
 --> test.mat.toml:3:1
  |
3 | base_colour = 0.5
  | ^^^^^^^^^^^
  |
  = help: did you mean `base_color`?"
    );
}

#[test]
fn all_errors_of_a_native_file_are_listed() {
    let document = files().toml_document(
        "[parameters]
         gloss = { default = 0.5, lable = 'Gloss' }
         [nodes]
         a = { op = 'fractl3d' }
         b = 'glos * 2'
         c = 'uv + position'
         d = '1 +'
         e = 'f + 1'
         f = 'e * 2'
         g = { op = 'add', in1 = nan }
         [surface]
         base_color = 'a + b'",
    );
    use Code::*;
    assert_eq!(
        summary(&document.diagnostics),
        [
            (UnknownKey, 3),
            (UnknownNode, 5),
            (UnknownName, 6),
            (TypeMismatch, 7),
            (Syntax, 8),
            (Cycle, 9),
            (InvalidValue, 11)
        ]
    );
    let text = document.diagnostics.to_string();
    for expected in ["`label`?", "`fractal3d`?", "`gloss`?", "e → f → e"] {
        assert!(text.contains(expected), "no {expected} in:\n{text}");
    }
    assert_eq!((document.materials.len(), document.failed), (0, 1));
}

#[test]
fn a_syntax_error_has_its_line_in_every_format() {
    for (name, text) in [
        ("a.mat.toml", "format = 1\n[surface\n"),
        ("a.mat.json", "{\n\"format\" 1 }"),
        ("a.mtlx", "<materialx>\n<add></multiply></materialx>"),
    ] {
        let document = files().loader().load_bytes(name, text);
        assert_eq!(summary(&document.diagnostics), [(Code::Syntax, 2)], "{name}");
    }
}

#[test]
fn an_instance_file_is_checked_against_its_parent() {
    let files = files().with("base.mat.toml", "format = 1\n[parameters]\ngloss = 0.5\n[surface]");
    let document =
        files.toml_document("parent = 'base.mat.toml'\n[values]\nglos = 1\ngloss = [1, 2]");
    assert_eq!(
        summary(&document.diagnostics),
        [(Code::UnknownParameter, 4), (Code::TypeMismatch, 5)]
    );
    assert_eq!(document.diagnostics[0].help(), Some("did you mean `gloss`?"));
}

#[test]
fn parents_includes_and_subgraphs_that_refer_to_themselves_name_their_loop() {
    let include = |file| format!("<materialx><xi:include href='{file}'/></materialx>");
    let looped = "format = 1\n[subgraphs.f.outputs]\nout = 'f()'\n[outputs]\nout = 'f()'";
    let files = files()
        .with("a.mat.toml", "format = 1\nparent = 'b.mat.toml'")
        .with("b.mat.toml", "format = 1\nparent = 'a.mat.toml'")
        .with("a.mtlx", include("b.mtlx"))
        .with("b.mtlx", include("a.mtlx"))
        .with("f.mat.toml", looped);
    for (file, path) in [
        ("a.mat.toml", "a.mat.toml → b.mat.toml → a.mat.toml"),
        ("a.mtlx", "a.mtlx → b.mtlx → a.mtlx"),
        ("f.mat.toml", "f → f"),
    ] {
        let faults = files.loader().load(file).diagnostics;
        assert!(faults.iter().any(|f| f.code() == Code::Cycle && f.message().contains(path)));
    }
}

#[test]
fn deep_nesting_is_refused() {
    let nested = |open: &str, close: &str| open.repeat(5000) + "1" + &close.repeat(5000);
    for (name, text) in [
        ("a.mat.toml", format!("format = 1\n[outputs]\nout = '{}'", nested("(", ")"))),
        ("a.mat.toml", format!("format = 1\n[outputs]\nout = {}", nested("[", "]"))),
        ("a.mat.json", format!("{{\"format\": 1, \"outputs\": {}}}", nested("[", "]"))),
        ("a.mtlx", format!("<materialx>{}</materialx>", nested("<nodegraph>", "</nodegraph>"))),
    ] {
        assert!(files().loader().load_bytes(name, text).diagnostics.has_errors(), "{name}");
    }
}

#[test]
fn one_broken_material_does_not_stop_the_others_in_its_file() {
    let document = files().mtlx_document(
        "1.39",
        r#"<gltf_pbr name="good" type="surfaceshader"/>
           <gltf_pbr name="bad" type="surfaceshader"><input name="metalic" type="float" value="1"/></gltf_pbr>
           <surfacematerial name="A" type="material"><input name="surfaceshader" nodename="good"/></surfacematerial>
           <surfacematerial name="B" type="material"><input name="surfaceshader" nodename="bad"/></surfacematerial>"#,
    );
    assert_eq!((document.materials[0].name(), document.failed), ("A", 1));
    assert_eq!(summary(&document.diagnostics), [(Code::UnknownPort, 3)]);
}

#[test]
fn the_builder_reports_its_faults_at_finish() {
    let g = GraphBuilder::new("faulty");
    g.param("x", 1.0);
    g.param("x", 2.0);
    g.output("out", g.node("nosie2d").out::<f32>());
    let faults = g.finish().unwrap_err();
    assert_eq!(summary(&faults), [(Code::DuplicateName, 0), (Code::UnknownNode, 0)]);
}

#[test]
fn a_port_that_picks_code_cannot_vary() {
    let material = files().toml(
        "[outputs]\nout = { op = 'extract', in = 'position', index = \"floor(in = uv.x, type = 'integer')\" }",
    );
    let faults = compile(&material).unwrap_err();
    assert_eq!(
        (summary(&faults), faults[0].severity()),
        (vec![(Code::InvalidValue, 3)], Severity::Error)
    );
}
