//! `check`, `stats` and `inspect`.

use serde_json::json;

use crate::project::{Project, messages};

#[test]
fn check_reports_a_bad_file_and_goes_on() {
    let project = Project::new();
    assert!(project.run("check in", 0).stdout.is_empty());
    project.write("in/bad.mat.toml", "format = 1\n[surface]\nbase_color = 'nosie'");
    let report = project.json("check in --json", 1);
    let fault = &report["files"][0]["diagnostics"][0];
    assert_eq!(
        ["severity", "code", "line", "column"].map(|key| fault[key].clone()),
        [json!("error"), json!("unknown-name"), json!(3), json!(15)]
    );
    assert_eq!(report["files"][2]["materials"], json!(["Noisy"]));
    assert!(messages(&project.run("check missing.mtlx", 1)).contains("cannot read `missing.mtlx`"));
}

#[test]
fn stats_counts_programs_and_render_states() {
    let stats = Project::new().json("stats in --json", 0);
    let keys = ["materials", "failed", "programs", "shaders", "interpreted", "pipelines"];
    assert_eq!(keys.map(|key| stats[key].as_u64().unwrap()), [3, 0, 2, 2, 0, 6]);
}

#[test]
fn stats_keeps_to_a_budget_and_says_why() {
    let stats = Project::new().json("stats in --json --budget 1", 0);
    assert_eq!((&stats["shaders"], &stats["interpreted"]), (&json!(1), &json!(0)));
    let noisy = stats["assignments"][1]["explanation"].as_str().unwrap();
    assert!(noisy.contains("switch of 2 programs") && noisy.contains("`perlin`"), "{noisy}");
}

#[test]
fn inspect_shows_each_stage_and_keeps_names_as_text() {
    let project = Project::new();
    let text = String::from_utf8(project.run("inspect in/ramp.mat.toml --element ramp", 0).stdout)
        .unwrap();
    assert!(
        ["gain: float = 2.0", "== preshader", "multiply", "samples: 0", "fn mg_surface"]
            .iter()
            .all(|part| text.contains(part)),
        "{text:.600}"
    );
    project.write("odd.mat.toml", "format = 1\nname = '<a> \"b\"'\n[surface]");
    for (file, escaped) in [("g.svg", "&lt;a&gt;"), ("g.dot", "\\\"b\\\"")] {
        project.run(&format!("inspect odd.mat.toml -o {file}"), 0);
        assert!(String::from_utf8(project.read(file)).unwrap().contains(escaped));
    }
}
