//! The command-line contract, tried on the built program.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Output, Stdio};

use serde_json::{Value, json};
use tempfile::TempDir;

const RAMP: &str = "format = 1
[parameters]
gain = 2
[surface]
model = 'surface_unlit'
emission_color = [1, 0.5, 0]
[outputs]
ramp = 'uv * gain'";
const BLENDED: &str = "format = 1\n[surface]\n[state]\npreset = 'blended'";
const NOISY: &str = r#"<materialx version="1.39">
  <noise2d name="n" type="float"/>
  <gltf_pbr name="s" type="surfaceshader"><input name="roughness" type="float" nodename="n"/></gltf_pbr>
  <surfacematerial name="Noisy" type="material"><input name="surfaceshader" nodename="s"/></surfacematerial>
</materialx>"#;

struct Project(TempDir);

impl Project {
    fn new() -> Project {
        let project = Project(tempfile::tempdir().unwrap());
        project.write("in/ramp.mat.toml", RAMP);
        project.write("in/blended.mat.toml", BLENDED);
        project.write("in/größe 2/noisy.MTLX", NOISY);
        project.write("in/notes.txt", "no material");
        project
    }

    fn write(&self, name: &str, text: &str) {
        let path = self.0.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }

    fn read(&self, name: impl AsRef<Path>) -> Vec<u8> {
        std::fs::read(self.0.path().join(name)).unwrap()
    }

    fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_matgraph"));
        command.args(line.split(' ')).current_dir(self.0.path());
        command
    }

    #[track_caller]
    fn run(&self, line: &str, status: i32) -> Output {
        let output = self.command(line).output().unwrap();
        assert_eq!(output.status.code(), Some(status), "{line}: {}", messages(&output));
        output
    }

    #[track_caller]
    fn json(&self, line: &str, status: i32) -> Value {
        serde_json::from_slice(&self.run(line, status).stdout).unwrap()
    }

    fn floats(&self, name: &str) -> Vec<f32> {
        npyz::NpyFile::new(&self.read(name)[..]).unwrap().into_vec().unwrap()
    }
}

fn messages(output: &Output) -> String {
    String::from_utf8_lossy(&output.stderr).into_owned()
}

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
fn wrong_usage_has_status_two() {
    let project = Project::new();
    for line in ["check", "paint in", "render in -o out.gif", "render in --size 0 -o a.png"] {
        project.run(line, 2);
    }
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
fn compile_writes_the_same_bytes_with_any_number_of_threads() {
    let project = Project::new();
    project.run("compile in -o one --pass forward --jobs 1", 0);
    project.run("compile in -o two --pass forward --jobs 4 --no-validate", 0);
    assert_eq!(project.read("one/manifest.json"), project.read("two/manifest.json"));
    let manifest: Value = serde_json::from_slice(&project.read("one/manifest.json")).unwrap();
    let [blended, noisy, ramp] = [0, 1, 2].map(|index| &manifest["materials"][index]);
    assert_eq!(noisy["name"], "größe 2/noisy.MTLX#Noisy");
    assert_eq!(
        (&ramp["shader"], &ramp["parameters"][0]["name"]),
        (&blended["shader"], &json!("gain"))
    );
    let [one, two] = ["one", "two"]
        .map(|out| project.read(Path::new(out).join(noisy["shader"].as_str().unwrap())));
    assert!(one == two && String::from_utf8(one).unwrap().contains("@fragment"));
}

const BAKED: [[f32; 4]; 4] =
    [[0.5, 1.5, 0.0, 1.0], [1.5, 1.5, 0.0, 1.0], [0.5, 0.5, 0.0, 1.0], [1.5, 0.5, 0.0, 1.0]];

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
    assert!(messages(&output).contains("2 materials, 1 program, 3 pipelines"));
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
fn convert_goes_through_every_format_and_keeps_the_picture() {
    let project = Project::new();
    project.run("convert in/ramp.mat.toml -o out/a.mat.json", 0);
    project.run("convert out/a.mat.json -o out/b.mtlx", 0);
    project.run("convert out/b.mtlx --element NG_ramp/ramp -o out/c.mat.toml", 0);
    project.run("bake out/c.mat.toml --element ramp --size 2 -o c.npy", 0);
    assert_eq!(project.floats("c.npy"), BAKED.as_flattened());
    project.run("convert out/b.mtlx -o out/b.mtlx", 1);
    project.run("convert out/b.mtlx -o out/b.txt", 2);
}

#[test]
fn convert_gives_each_material_and_embedded_image_a_file_in_the_targets_folder() {
    let project = Project::new();
    let model = json!({
        "asset": { "version": "2.0" },
        "materials": [{ "name": "../up", "emissiveTexture": { "index": 0 } }, { "name": "plain" }],
        "textures": [{ "source": 0 }],
        "images": [{ "uri": "data:image/png;base64,AQID" }],
    });
    project.write("model.gltf", &model.to_string());
    project.run("convert model.gltf -o out/m.mat.toml", 0);
    assert_eq!(project.read("out/m.model_0.png"), [1, 2, 3]);
    assert!(
        String::from_utf8(project.read("out/m.___up.mat.toml"))
            .unwrap()
            .contains("\"m.model_0.png\"")
    );
    assert_eq!(project.json("stats out --json", 0)["materials"], 2);
}

#[test]
fn the_generated_documents_are_up_to_date() {
    for (flag, name) in [("--reference", "nodes.md"), ("--schema", "material.schema.json")] {
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../docs").join(name);
        let is_fresh =
            std::fs::read(path).unwrap() == Project::new().run(&format!("nodes {flag}"), 0).stdout;
        assert!(is_fresh, "run `cargo run -p matgraph-cli -- nodes {flag} > docs/{name}`");
    }
}

#[test]
fn a_pack_stands_for_its_sources_and_outlives_a_failed_build() {
    let project = Project::new();
    project.run("pack in -o in/all.mglib", 0);
    assert!(messages(&project.run("pack in -o in/all.mglib", 0)).contains("unchanged"));
    assert_eq!(project.json("stats in/all.mglib --json", 0)["materials"], 3);
    for (source, line) in [
        ("in/ramp.mat.toml", "bake {} --element ramp --size 4"),
        ("in/blended.mat.toml", "render {} --element blended --size 8"),
    ] {
        let pictures = [source, "in/all.mglib"].map(|path| {
            project.run(&format!("{} -o out.npy", line.replace("{}", path)), 0);
            project.read("out.npy")
        });
        assert!(pictures[0] == pictures[1], "{line}");
    }

    let whole = project.read("in/all.mglib");
    project.write("in/ramp.mat.toml", "format = 1\n[surface]\nbase_color = 'missing'");
    assert!(messages(&project.run("pack in -o in/all.mglib", 1)).contains("left as it was"));
    assert!(project.read("in/all.mglib") == whole);
    project.run("pack in -o all.bin", 2);
}

#[test]
fn a_project_builds_its_libraries_and_checks_its_passes() {
    let project = Project::new();
    let pass = "#include \"matgraph/fullscreen\"\n@fragment fn shade() -> @location(0) vec4f {\n#if fog == thick\nreturn vec4f();\n#else\nreturn vec4f(mg_surface(0u, mg_point()).emission, 1.0);\n#endif\n}";
    project.write("game/pass.wgsl", pass);
    let text = "\u{feff}[host]\r\nfeatures = { fog = ['none', 'thick'], skinned = false }\npass = [{ script = 'pass.wgsl' }]\n\
        [[library]]\ninputs = ['../in']\noutput = 'out/a.mglib'\n[[library]]\ninputs = ['..\\in\\ramp.mat.toml']\noutput = 'out/b.mglib'";
    project.write("game/matgraph.toml", text);
    let built = messages(&project.run("build game/matgraph.toml", 0));
    assert!(built.contains("b.mglib: 1 material, 1 program, 1 shader, 2 pass variants"), "{built}");
    project.run("check game/out --all-variants --project game/matgraph.toml", 0);

    project.write("game/pass.wgsl", &pass.replace("vec4f();", "1;"));
    assert!(
        messages(&project.run("check in --all-variants --project game/matgraph.toml", 1))
            .contains("fog = 'thick'")
    );
    project.write("game/matgraph.toml", &text.replace("output", "outptu"));
    assert!(messages(&project.run("build game/matgraph.toml", 1)).contains("matgraph.toml:6"));
}

#[test]
fn every_target_has_its_files_and_its_tables() {
    let project = Project::new();
    for target in ["wgsl", "spirv", "glsl", "hlsl", "msl"] {
        project.run(&format!("compile in/ramp.mat.toml --target {target} -o out"), 0);
        let manifest: Value = serde_json::from_slice(&project.read("out/manifest.json")).unwrap();
        let (material, table) = (&manifest["materials"][0], project.read("out/table.bin"));
        let shader = &manifest["shaders"][material["shader"].as_str().unwrap()];
        assert!(
            shader["files"]
                .as_array()
                .unwrap()
                .iter()
                .all(|file| project.read(format!("out/{}", file.as_str().unwrap())).len() > 1000)
        );
        assert!(
            shader["bindings"]
                .as_array()
                .unwrap()
                .iter()
                .any(|binding| binding["name"] == "mg_table")
        );
        let color = material["bytes"].as_str().unwrap().find("0000803f0000003f00000000").unwrap()
            / 2
            + material["offset"].as_u64().unwrap() as usize;
        assert_eq!(table[color..][..4], 1f32.to_le_bytes());
    }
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

#[test]
fn the_gallery_is_clean_and_its_images_are_what_its_sources_bake() {
    let (project, gallery) =
        (Project::new(), Path::new(env!("CARGO_MANIFEST_DIR")).join("../../examples/gallery"));
    let checked = project.command("check").arg(&gallery).output().unwrap();
    assert!(messages(&checked).contains("0 errors, 0 warnings"), "{}", messages(&checked));

    for drawn in std::fs::read_dir(gallery.join("../../docs/gallery"))
        .unwrap()
        .map(|entry| entry.unwrap().path())
    {
        let name = drawn.file_stem().unwrap().to_str().unwrap();
        project
            .command("inspect -o graph.svg")
            .arg(gallery.join(format!("{name}.mat.toml")))
            .output()
            .unwrap();
        let is_fresh = project.read("graph.svg") == std::fs::read(&drawn).unwrap();
        assert!(
            is_fresh,
            "run `matgraph inspect examples/gallery/{name}.mat.toml -o docs/gallery/{name}.svg`"
        );
    }

    let (mut unbaked, open) =
        (std::fs::read_dir(gallery.join("images")).unwrap().count(), |path| {
            image::open(path).unwrap().into_rgba8()
        });
    for source in std::fs::read_dir(gallery.join("sources")).unwrap().map(|entry| entry.unwrap()) {
        let text = std::fs::read_to_string(source.path()).unwrap();
        project.write(source.file_name().to_str().unwrap(), &text);
        for (line, name) in text
            .lines()
            .filter_map(|line| line.strip_prefix("# matgraph ")?.split_once("../images/"))
        {
            project.run(&format!("{line}{name}"), 0);
            let [baked, kept] =
                [project.0.path().join(name), gallery.join("images").join(name)].map(open);
            // Another driver may round a few texels across an edge.
            let unlike = baked.iter().zip(kept.iter()).filter(|(a, b)| a.abs_diff(**b) > 2).count();
            assert!(
                baked.dimensions() == kept.dimensions() && unlike < kept.len() / 200,
                "{name}: {unlike}"
            );
            unbaked -= 1;
        }
    }
    assert_eq!(unbaked, 0);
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
    for wrong in ["nodes", "node=1", "nesting=65"] {
        project.run(&format!("check in --limit {wrong}"), 2);
    }
}

#[test]
fn completions_know_the_commands_and_their_flags() {
    for shell in ["bash", "zsh", "fish", "powershell"] {
        let script =
            String::from_utf8(Project::new().run(&format!("completions {shell}"), 0).stdout)
                .unwrap();
        assert!(script.contains("bindings") && script.contains("no-validate"), "{shell}");
    }
}
