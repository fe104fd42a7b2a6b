//! USD files, named or found.

use crate::project::{Project, messages};

/// A folder with a package, beside a native material.
fn scene() -> Project {
    let project = Project::new();
    project.write("scene/plain.mat.toml", "format = 1\n[surface]");
    let package = include_bytes!("../../../../tests/usd/package.usdz");
    std::fs::write(project.0.path().join("scene/set.usdz"), package).unwrap();
    project
}

fn count(project: &Project, line: &str) -> u64 {
    let stats: serde_json::Value = serde_json::from_slice(&project.run(line, 0).stdout).unwrap();
    stats["materials"].as_u64().unwrap()
}

#[test]
fn a_search_takes_usd_only_when_a_flag_or_a_project_asks() {
    let project = scene();
    assert_eq!(count(&project, "stats scene --json"), 1);
    assert_eq!(count(&project, "stats scene/set.usdz --json"), 11);
    assert_eq!(count(&project, "stats scene --json --also usd,blend"), 12);
    project.run("check scene --also obj", 2);
    for (also, expected) in [("", 1), ("also = ['usd']", 12)] {
        project.write(
            "matgraph.toml",
            &format!("[[library]]\ninputs = ['scene']\noutput = 'a.mglib'\n{also}"),
        );
        project.run("build", 0);
        assert_eq!(count(&project, "stats a.mglib --json"), expected);
    }
    std::fs::remove_file(project.0.path().join("scene/plain.mat.toml")).unwrap();
    assert!(messages(&project.run("check scene", 1)).contains("--also usd"));
}

#[test]
fn a_pack_and_a_converted_file_draw_as_the_package_does() {
    let project = scene();
    project.run("pack scene --also usd --no-compression -o a.mglib", 0);
    let drawn = |input: &str| {
        project.run(&format!("render {input} --size 16 --rig sun -o a.npy"), 0);
        project.floats("a.npy")
    };
    for name in ["Raw", "Tiles"] {
        project.run(&format!("convert scene/set.usdz --element {name} -o out/a.mat.toml"), 0);
        let expected = drawn(&format!("scene/set.usdz --element {name}"));
        for found in [drawn("out/a.mat.toml"), drawn(&format!("a.mglib --element {name}"))] {
            assert!(found.iter().zip(&expected).all(|(a, b)| (a - b).abs() < 0.01), "{name}");
        }
    }
}
