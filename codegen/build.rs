//! Hashes the compiler's sources, so that a pack's cache serves only the compiler that wrote it.

fn main() {
    let mut hasher = blake3::Hasher::new();
    hasher.update(env!("CARGO_PKG_VERSION").as_bytes());
    // In a registry the graph crate is elsewhere, and the version stands for it.
    for folder in
        ["src", "../graph/src"].into_iter().filter(|folder| std::path::Path::new(folder).is_dir())
    {
        println!("cargo::rerun-if-changed={folder}");
        let entries = walkdir::WalkDir::new(folder).sort_by_file_name().into_iter().flatten();
        let sources = entries.filter(|entry| {
            entry
                .path()
                .extension()
                .is_some_and(|ending| ["rs", "wgsl", "nodes"].iter().any(|known| ending == *known))
        });
        for text in sources.flat_map(|entry| std::fs::read_to_string(entry.path())) {
            hasher.update(text.replace('\r', "").as_bytes());
        }
    }
    println!("cargo::rustc-env=MATGRAPH_COMPILER={}", hasher.finalize());
}
