//! `pack` and `build`.

use matgraph::Pack;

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

#[test]
fn bindings_and_packs_name_repeated_materials_alike() {
    let project = Project::new();
    let files = ["a/rock", "b/rock", "b/old/rock", "c/a/rock"];
    for (number, file) in files.iter().enumerate() {
        project.write(
            &format!("{file}.mat.toml"),
            &format!("format = 1\nparameters.n = {number}\n[surface]"),
        );
    }
    project.run("pack a b c/a -o a/all.mglib", 0);
    let pack = Pack::from_bytes("all.mglib", project.read("a/all.mglib")).unwrap();
    let number = |name: &str| pack.material(name).ok().map(|own| own.get("n").unwrap().clone());

    let code = String::from_utf8(project.run("bindings a b c/a", 0).stdout).unwrap();
    let names = code.lines().filter_map(|line| line.split_once("=> \"")?.1.strip_suffix("\","));
    assert!(names.eq(pack.names()), "{code}");
    assert_eq!(number("rock.mat.toml#rock"), Some(0.0.into()));
    assert_eq!(number("rock.mat.toml#rock#2"), Some(1.0.into()));
    // Earlier bindings have each path as it was given.
    for (expected, file) in (0u8..).zip(files) {
        assert_eq!(
            number(&format!("{file}.mat.toml#rock")),
            Some(f32::from(expected).into()),
            "{file}"
        );
    }
    assert_eq!(number("/game/b/rock.mat.toml#rock"), Some(1.0.into()));
    assert_eq!(number("d/rock.mat.toml#rock"), None);
}
