//! `bake`, `render`, `batch` and `watch`.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use serde_json::json;

use crate::project::{BAKED, Project, RAMP, messages};

#[test]
fn bake_writes_every_format() {
    let project = Project::new();
    for out in ["a.npy", "a.exr", "a.png"] {
        project.run(&format!("bake in/ramp.mat.toml --element ramp --size 2 -o {out}"), 0);
    }
    let open = |name| image::load_from_memory(&project.read(name)).unwrap();
    assert_eq!(project.floats("a.npy"), BAKED.as_flattened());
    assert_eq!(open("a.exr").into_rgba32f().into_raw(), BAKED.as_flattened());
    assert_eq!(open("a.png").into_rgba8().get_pixel(0, 0).0, [128, 255, 0, 255]);
    let misspelt = project.run("bake in/ramp.mat.toml --element rmap -o a.png", 1);
    assert!(messages(&misspelt).contains("did you mean `ramp`?"));
}

#[test]
fn render_draws_a_sheet_and_counts_what_it_took() {
    let project = Project::new();
    let output =
        project.run("render in/ramp.mat.toml in/blended.mat.toml --size 32 -o sheet.png", 0);
    assert!(
        messages(&output).contains("2 materials, 1 program, 2 pipelines"),
        "{}",
        messages(&output)
    );
    let sheet = image::load_from_memory(&project.read("sheet.png")).unwrap().into_rgb8();
    let [red, green, blue] = sheet.get_pixel(22, 22).0;
    assert!(red > 220 && (160..190).contains(&green) && blue < 60, "the first sphere is orange");
}

#[test]
fn batch_runs_the_other_jobs_when_one_fails() {
    let project = Project::new();
    let jobs = json!([
        { "command": "bake", "file": "lost.mtlx", "element": "x", "size": 2, "out": "0.npy" },
        { "command": "bake", "file": "in/ramp.mat.toml", "element": "ramp", "size": 2, "out": "1.npy" },
    ]);
    project.write("jobs.json", &jobs.to_string());
    for (evaluator, interpreted) in
        [("compiled", 0), ("compiled --budget 1", 0), ("interpreted", 1), ("cpu", 0)]
    {
        project.write("1.npy", "");
        let output = project.run(&format!("batch jobs.json --evaluator {evaluator}"), 1);
        let counts = format!(
            "2 jobs, 1 failed; 1 had per-pixel code, and the interpreter ran {interpreted}"
        );
        assert!(messages(&output).contains(&counts));
        assert_eq!(project.floats("1.npy"), BAKED.as_flattened());
    }
}

#[test]
fn watch_draws_again_after_a_save_and_reports_a_broken_one() {
    let project = Project::new();
    let mut command = project.command("watch in/ramp.mat.toml --size 4 -o out.npy");
    let mut child = command.stderr(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(child.stderr.take().unwrap()).lines().map(Result::unwrap);
    let mut next = || {
        let said: Vec<String> =
            lines.by_ref().take_while(|line| !line.starts_with("watching")).collect();
        (said.concat().contains("error["), project.floats("out.npy")[21])
    };
    let mut seen = vec![next()];
    for green in ["0.25", "oops"] {
        project.write("in/ramp.mat.toml", &RAMP.replace("0.5", green));
        seen.push(next());
    }
    child.kill().unwrap();
    child.wait().unwrap();
    assert_eq!(seen, [(false, 0.5), (false, 0.25), (true, 0.25)]);
}

#[test]
fn a_material_that_tests_the_stencil_shows_on_its_own() {
    let project = Project::new();
    let state = "[state]\nstencil = { reference = 1, compare = 'equal' }";
    project.write("clipped.mat.toml", &format!("{RAMP}\n{state}"));
    project.run("render clipped.mat.toml --size 4 --time -1 -o out.npy", 0);
    assert_eq!(project.floats("out.npy")[20..23], [1.0, 0.5, 0.0]);
}
