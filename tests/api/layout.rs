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
        ("matgraph-codegen", &["matgraph-store", "wgpu"]),
        ("matgraph-store", &["matgraph-runtime", "wgpu", "rayon"]),
        ("matgraph-runtime", &["matgraph", "matgraph-render"]),
        ("matgraph", &["matgraph-editor", "egui"]),
    ] {
        let used = dependencies(package);
        assert_eq!(used[0], package);
        assert!(!used.iter().any(|name| banned.contains(&name.as_str())), "{package}: {used:?}");
    }
}

#[test]
fn the_store_has_no_threads_clock_or_files() {
    let mut folders =
        vec![std::path::PathBuf::from(concat!(env!("CARGO_MANIFEST_DIR"), "/store/src"))];
    while let Some(path) = folders.pop() {
        if path.is_dir() {
            folders.extend(std::fs::read_dir(&path).unwrap().map(|entry| entry.unwrap().path()));
            continue;
        }
        let code = std::fs::read_to_string(&path).unwrap();
        for module in ["std::thread", "std::time", "std::fs", "std::env"] {
            assert!(!code.contains(module), "{} uses {module}", path.display());
        }
    }
}
