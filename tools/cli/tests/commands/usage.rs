//! What holds for every command.

use crate::project::{Project, messages};

#[test]
fn wrong_usage_has_status_two() {
    let project = Project::new();
    for line in [
        "check",
        "paint in",
        "render in -o out.gif",
        "render in --size 0 -o a.png",
        "render in --time nan -o a.png",
        "compile in --jobs 0 -o out",
    ] {
        project.run(line, 2);
    }
}

#[test]
fn the_flags_for_strangers_hold_in_every_command_that_reads() {
    let project = Project::new();
    project.write("mods/out.mat.toml", "format = 1\nparent = '../in/ramp.mat.toml'");
    project.write("mods/f.wgsl", "fn f() -> f32 { return 1.0; }");
    project.write("mods/code.mat.toml", "format = 1\ncustom.f = 'f.wgsl'\noutputs.out = 'f()'");
    project.run("check mods --root mods --root in", 0);
    for command in [
        "check",
        "stats",
        "inspect",
        "bindings",
        "compile -o out",
        "convert -o a.mat.json",
        "pack -o a.mglib",
        "render -o a.png",
        "bake --element ramp -o a.png",
    ] {
        let said = messages(&project.run(&format!("{command} mods/out.mat.toml --root mods"), 1));
        assert!(said.contains("outside the folders"), "{command}: {said}");
    }
    assert!(messages(&project.run("check mods --no-wgsl", 1)).contains("WGSL is not allowed"));
    assert!(
        messages(&project.run("check in --limit file_bytes=20", 1))
            .contains("larger than 20 bytes")
    );
    for wrong in ["nodes", "node=1", "nesting=129"] {
        project.run(&format!("check in --limit {wrong}"), 2);
    }
}

#[test]
fn completions_know_the_commands_and_their_flags() {
    for shell in ["bash", "zsh", "fish", "elvish", "powershell"] {
        let script =
            String::from_utf8(Project::new().run(&format!("completions {shell}"), 0).stdout)
                .unwrap();
        assert!(script.contains("bindings") && script.contains("no-validate"), "{shell}");
    }
}

#[test]
fn no_output_replaces_an_input() {
    let project = Project::new();
    let text = "format = 1\n[outputs]\nout = \"image(file = 'brick.png', type = 'color3')\"";
    let job = r#"[{"command": "render", "file": "brick.mat.toml", "size": 2, "out": "brick.png"}]"#;
    let files =
        [("brick.mat.toml", text), ("brick.png", "a"), ("sky.exr", "b"), ("jobs.json", job)];
    for (name, text) in files {
        project.write(name, text);
    }
    for line in [
        "render brick.mat.toml -o brick.png",
        "render in --environment sky.exr -o sky.exr",
        "watch in --environment sky.exr -o sky.exr",
        "bake brick.mat.toml --element out -o ./brick.png",
        "batch jobs.json --evaluator cpu",
        "convert brick.mat.toml -o absent/../brick.mat.toml",
    ] {
        assert!(messages(&project.run(line, 1)).contains("is also an input"), "{line}");
    }
    project.run("bindings brick.mat.toml -o brick.mat.toml", 2);
    for (name, text) in files {
        assert_eq!(project.read(name), text.as_bytes());
    }
}

#[test]
fn a_reader_that_leaves_is_no_error() {
    let project = Project::new();
    for line in ["nodes --reference", "check in --json", "stats in", "completions bash"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut command = project.command(line);
        let status = command.stdout(writer.try_clone().unwrap()).stderr(writer).status().unwrap();
        assert_eq!(status.code(), Some(0), "{line}");
    }
}
