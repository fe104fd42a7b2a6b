//! The invariants of `docs/architecture.md` that concern crates.

use std::process::Command;

fn dependencies(package: &str) -> Vec<String> {
    let output = Command::new(env!("CARGO"))
        .args([
            "tree",
            "--offline",
            "--edges=normal",
            "--prefix=none",
            "--all-features",
            "-p",
            package,
        ])
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let lines = String::from_utf8(output.stdout).unwrap();
    lines.lines().filter_map(|line| line.split(' ').next()).map(str::to_owned).collect()
}

#[test]
fn imports_point_one_way_and_only_the_runtime_needs_a_gpu() {
    for (package, banned) in [
        ("matgraph-graph", &["matgraph-codegen", "naga", "wgpu"][..]),
        ("matgraph-codegen", &["matgraph-runtime", "wgpu"]),
        ("matgraph-runtime", &["matgraph", "matgraph-render"]),
        ("matgraph", &["matgraph-editor", "egui"]),
    ] {
        let used = dependencies(package);
        assert_eq!(used[0], package);
        assert!(!used.iter().any(|name| banned.contains(&name.as_str())), "{package}: {used:?}");
    }
}
