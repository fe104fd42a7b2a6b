//! No command writes over a file that an input reads, or two results to one file.

use serde_json::json;

use crate::project::{Project, messages};

const BASE: &str =
    "format = 1\ncustom.f = 'f.wgsl'\nparameters.map = { type = 'texture', default = 'old.png' }
[outputs]\nout = \"f() * image(file = map, type = 'float')\"";
const LOOK: &str =
    r#"<materialx version="1.39" xmlns:xi="x"><xi:include href="part.mtlx"/></materialx>"#;
const PART: &str =
    r#"<materialx version="1.39"><gltf_pbr name="s" type="surfaceshader"/></materialx>"#;

/// A project, and its files with their contents.
fn inputs() -> (Project, Vec<(&'static str, String)>) {
    let model = json!({
        "asset": { "version": "2.0" },
        "buffers": [{ "uri": "table.bin", "byteLength": 4 }],
        "materials": [{ "name": "plain" }, { "name": "lit", "emissiveTexture": { "index": 0 } }],
        "textures": [{ "source": 0 }],
        "images": [{ "uri": "glow%20map.png" }],
    });
    let files = [
        ("base.mat.toml", BASE),
        ("child.mat.toml", "format = 1\nparent = 'base.mat.toml'\nvalues.map = 't.<UDIM>.png'"),
        ("f.wgsl", "#include \"k.wgsl\"\nfn f() -> f32 { return K; }"),
        ("k.wgsl", "const K = 1.0;"),
        ("old.png", "the parent's image"),
        ("t.1001.png", "the first tile"),
        ("t.1012.png", "a later tile"),
        ("look.mtlx", LOOK),
        ("part.mtlx", PART),
        ("nodes/unused.mtlx", "<materialx version=\"1.39\"/>"),
        ("model.gltf", &model.to_string()),
        ("table.bin", "mesh"),
        ("glow map.png", "another material's image"),
    ];
    let project = Project::new();
    for (name, text) in files {
        project.write(name, text);
    }
    (project, files.map(|(name, text)| (name, text.to_owned())).into())
}

#[track_caller]
fn assert_refused(project: &Project, line: &str) {
    assert!(messages(&project.run(line, 1)).contains("is also an input"), "{line}");
}

fn assert_unchanged(project: &Project, files: &[(&str, String)]) {
    for (name, text) in files {
        assert_eq!(project.read(name), text.as_bytes(), "{name}");
    }
}

#[test]
fn what_an_input_refers_to_is_not_overwritten() {
    let (project, files) = inputs();
    project.write("look.s.mat.toml", "format = 1\nparent = 'model.gltf#plain'");
    for line in [
        "convert child.mat.toml -o base.mat.toml",
        "convert child.mat.toml -o absent/../base.mat.toml",
        "convert look.mtlx -o part.mtlx",
        "convert look.mtlx --library nodes -o nodes/unused.mtlx",
        "bake child.mat.toml --element out -o t.1012.png",
        "bake child.mat.toml --element out -o old.png",
        "render in --post child.mat.toml -o t.1001.png",
        "watch in --post child.mat.toml -o old.png",
        "compile model.gltf --target wgsl -o .",
        "compile look.s.mat.toml --target wgsl -o .",
    ] {
        assert_refused(&project, line);
    }
    let mut other_element = project.command("render model.gltf --element plain -o");
    assert!(
        messages(&other_element.arg("glow map.png").output().unwrap()).contains("also an input")
    );
    assert_unchanged(&project, &files);
}

#[cfg(unix)]
#[test]
fn no_link_leads_an_output_onto_an_input() {
    let (project, files) = inputs();
    let at = |name: &str| project.0.path().join(name);
    let link = |name: &str, target: &str| std::os::unix::fs::symlink(target, at(name)).unwrap();
    for name in ["a.rs", "a.svg", "a.mglib", "in/manifest.json"] {
        link(name, at("k.wgsl").to_str().unwrap());
    }
    link("in/up", "../nodes");
    std::fs::hard_link(at("base.mat.toml"), at("hard.mat.toml")).unwrap();
    for line in [
        "bindings child.mat.toml -o a.rs",
        "inspect child.mat.toml -o a.svg",
        "pack child.mat.toml -o a.mglib",
        "compile child.mat.toml -o in",
        "convert child.mat.toml -o in/up/../base.mat.toml",
        "convert child.mat.toml -o hard.mat.toml",
    ] {
        assert_refused(&project, line);
    }
    assert_unchanged(&project, &files);

    link("dangling.npy", "out.npy");
    let job = |out| json!({ "command": "bake", "file": "in/ramp.mat.toml", "size": 2, "out": out });
    project.write("jobs.json", &json!([job("out.npy"), job("dangling.npy")]).to_string());
    assert!(messages(&project.run("batch jobs.json --evaluator cpu", 1)).contains("two results"));
}

#[test]
fn convert_writes_nothing_if_one_of_its_files_is_an_input() {
    let project = Project::new();
    let two =
        PART.replace("</materialx>", "<gltf_pbr name=\"t\" type=\"surfaceshader\"/></materialx>");
    project.write("two.mtlx", &two);
    std::fs::hard_link(project.0.path().join("two.mtlx"), project.0.path().join("out.t.mat.toml"))
        .unwrap();
    assert_refused(&project, "convert two.mtlx -o out.mat.toml");
    assert!(!project.0.path().join("out.s.mat.toml").exists());
}

#[test]
fn a_job_overwrites_nothing_of_another_and_stops_no_other() {
    let (project, files) = inputs();
    let job = |file, out| json!({ "command": "bake", "file": file, "size": 2, "out": out });
    let ramp = "in/ramp.mat.toml";
    let wrong = json!({ "command": "bake", "file": "child.mat.toml" });
    let jobs =
        json!([job(ramp, "t.1012.png"), job(ramp, "a.npy"), job(ramp, "in/../a.npy"), wrong]);
    project.write("jobs.json", &jobs.to_string());
    let said = messages(&project.run("batch jobs.json --evaluator cpu", 1));
    for part in
        ["job 0 failed", "is also an input", "job 2 failed", "two results", "4 jobs, 3 failed"]
    {
        assert!(said.contains(part), "{part}: {said}");
    }
    assert_eq!(project.floats("a.npy").len(), 16);
    assert_unchanged(&project, &files);
}

#[test]
fn a_pack_replaces_neither_its_inputs_nor_its_project() {
    let project = Project::new();
    project.run("pack in -o first.mglib", 0);
    let first = project.read("first.mglib");
    project.write("more/child.mat.toml", "format = 1\nparent = '../first.mglib#ramp'");
    assert_refused(&project, "pack first.mglib more -o first.mglib");
    assert_refused(&project, "pack more -o first.mglib");

    project.write("pass.wgsl", "");
    let library = |input: &str, output: &str| {
        format!("[[library]]\ninputs = ['{input}']\noutput = '{output}'\n")
    };
    for (libraries, expected) in [
        (library("in", "matgraph.toml"), "is also an input"),
        (library("in", "pass.wgsl"), "is also an input"),
        (library("in", "in/ramp.mat.toml"), "is also an input"),
        (
            library("in/ramp.mat.toml", "first.mglib") + &library("more", "b.mglib"),
            "is also an input",
        ),
        (library("in", "b.mglib") + &library("more", "out/../b.mglib"), "two results"),
    ] {
        let text = format!("host.pass = [{{ script = 'pass.wgsl' }}]\n{libraries}");
        project.write("matgraph.toml", &text);
        assert!(messages(&project.run("build", 1)).contains(expected), "{text}");
        assert_eq!(project.read("matgraph.toml"), text.as_bytes());
    }
    assert!(project.read("first.mglib") == first && project.read("pass.wgsl").is_empty());
    assert!(!project.0.path().join("b.mglib").exists());
}
