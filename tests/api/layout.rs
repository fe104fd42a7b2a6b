//! The invariants of `docs/architecture.md` that concern crates and folders.

use std::path::{Path, PathBuf};
use std::process::Command;

fn rust_files(folder: &Path) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let files = entries.flat_map(|path| if path.is_dir() { rust_files(&path) } else { vec![path] });
    files.filter(|path| path.extension().is_some_and(|own| own == "rs")).collect()
}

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
    for path in rust_files(Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/store/src"))) {
        let code = std::fs::read_to_string(&path).unwrap();
        for module in ["std::thread", "std::time", "std::fs", "std::env"] {
            assert!(!code.contains(module), "{} uses {module}", path.display());
        }
    }
}

/// The modules of `codegen`, each of which may import only from those before it.
const CODEGEN_LAYERS: [&str; 12] = [
    "parallel", "ir", "script", "program", "lower", "passes", "back", "compile", "plan",
    "variants", "cache", "profile",
];

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_alphanumeric() && letter != '_')
        .filter(|word| !word.is_empty())
}

#[test]
fn the_folders_of_the_compiler_form_no_cycle() {
    let root = Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/codegen/src"));
    let rank = |module: &str| CODEGEN_LAYERS.iter().position(|known| *known == module);
    let exports = std::fs::read_to_string(root.join("lib.rs")).unwrap();
    // A name that the crate's root exports counts as its module does.
    let rank_of_name = |name: &str| {
        let mut lists = exports.split("pub use ").skip(1).filter_map(|rest| rest.split(';').next());
        rank(name)
            .or_else(|| rank(words(lists.find(|list| words(list).any(|own| own == name))?).next()?))
    };
    let files = rust_files(root);
    assert!(files.len() > 50);
    for path in files.iter().filter(|path| !path.ends_with("lib.rs")) {
        let module = words(path.strip_prefix(root).unwrap().to_str().unwrap()).next().unwrap();
        let own = rank(module).unwrap_or_else(|| panic!("`{module}` is in no layer"));
        let text = std::fs::read_to_string(path).unwrap();
        let lines = text.lines().take_while(|line| *line != "#[cfg(test)]");
        let code: String = lines.filter_map(|line| line.split("//").next()).collect();
        for rest in code.split("crate::").skip(1) {
            let count = if rest.starts_with('{') { usize::MAX } else { 1 };
            for name in words(rest.split(';').next().unwrap()).take(count) {
                assert!(
                    rank_of_name(name).is_some_and(|other| other <= own),
                    "{} imports `{name}`",
                    path.display()
                );
            }
        }
    }
}
