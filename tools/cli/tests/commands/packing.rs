//! `pack` and `build`.

use crate::project::{Project, messages};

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
