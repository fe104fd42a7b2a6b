//! Node libraries, by a flag, by the search path and by a project.

use crate::project::{Project, messages};

fn library(value: f32) -> String {
    format!(
        r#"<materialx version="1.39">
  <nodedef name="ND_level" node="level"><output name="out" type="float"/></nodedef>
  <nodegraph name="NG_level" nodedef="ND_level">
    <constant name="c" type="float"><input name="value" type="float" value="{value}"/></constant>
    <output name="out" type="float" nodename="c"/>
  </nodegraph>
</materialx>"#
    )
}

fn studio() -> Project {
    let project = Project::new();
    project.write("low/libraries/level.mtlx", &library(0.25));
    project.write("high/level.mtlx", &library(0.75));
    project.write(
        "game/look.mtlx",
        r#"<materialx version="1.39"><level name="l" type="float"/><output name="out" type="float" nodename="l"/></materialx>"#,
    );
    project
}

/// The value that `file` bakes to.
fn baked(project: &Project, file: &str, flags: &str, search_path: &[&str]) -> f32 {
    let job = serde_json::json!([{ "command": "bake", "file": file, "size": 1, "out": "a.npy" }]);
    project.write("jobs.json", &job.to_string());
    let mut command = project.command(format!("batch jobs.json --evaluator cpu {flags}").trim());
    let output = command.env("MATERIALX_SEARCH_PATH", std::env::join_paths(search_path).unwrap());
    let output = output.output().unwrap();
    assert!(output.status.success(), "{}", messages(&output));
    project.floats("a.npy")[0]
}

#[test]
fn flags_come_before_the_search_path_and_earlier_folders_first() {
    let project = studio();
    project.run("check game", 1);
    assert_eq!(baked(&project, "game/look.mtlx", "", &["absent", "", "low", "high"]), 0.25);
    assert_eq!(baked(&project, "game/look.mtlx", "--library in --library high", &["low"]), 0.75);
    for command in [
        "check",
        "stats",
        "inspect",
        "bindings",
        "compile -o out",
        "convert -o a.mat.json",
        "pack -o a.mglib",
    ] {
        project.run(&format!("{command} game/look.mtlx --library low"), 0);
    }
    assert_eq!(baked(&project, "a.mglib", "", &[]), 0.25);
    assert!(messages(&project.run("check game --library lwo", 1)).contains("library `lwo`"));
    assert!(messages(&project.run("check game --library low --root game", 1)).contains("outside"));
}

#[test]
fn a_project_names_its_node_libraries() {
    let project = studio();
    let text =
        "node_libraries = ['../high']\n[[library]]\ninputs = ['look.mtlx']\noutput = 'a.mglib'";
    project.write("game/matgraph.toml", text);
    project.run("check game --project game/matgraph.toml", 0);
    for (flags, expected) in [("", 0.75), (" --library low", 0.25)] {
        project.run(&format!("build game/matgraph.toml{flags}"), 0);
        assert_eq!(baked(&project, "game/a.mglib", "", &[]), expected);
    }
    // A build script has no flags, and gets the folders from the project.
    let path = project.0.path().join("game/matgraph.toml");
    let own = matgraph::packing::Project::load(path).unwrap().libraries.remove(0);
    own.packer.build(&own.inputs, &own.output).unwrap();
    assert_eq!(baked(&project, "game/a.mglib", "", &[]), 0.75);

    project.write("game/matgraph.toml", &text.replace("high", "absent"));
    assert!(messages(&project.run("build game/matgraph.toml", 1)).contains("matgraph.toml:1:19"));
}
