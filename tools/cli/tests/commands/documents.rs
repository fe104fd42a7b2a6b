//! The files of the repository that the command writes.

use std::path::Path;

use crate::project::{Project, messages};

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
fn the_gallery_is_clean_and_its_images_are_what_its_sources_bake() {
    let project = Project::new();
    let gallery = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../examples/gallery");
    let checked = project.command("check").arg(&gallery).output().unwrap();
    assert!(messages(&checked).contains("0 errors, 0 warnings"), "{}", messages(&checked));

    let diagrams = std::fs::read_dir(gallery.join("../../docs/gallery"))
        .unwrap()
        .map(|entry| entry.unwrap().path());
    for drawn in diagrams {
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

    let mut unbaked = std::fs::read_dir(gallery.join("images")).unwrap().count();
    let open = |path| image::open(path).unwrap().into_rgba8();
    for source in std::fs::read_dir(gallery.join("sources")).unwrap().map(|entry| entry.unwrap()) {
        let text = std::fs::read_to_string(source.path()).unwrap();
        project.write(source.file_name().to_str().unwrap(), &text);
        let commands = text
            .lines()
            .filter_map(|line| line.strip_prefix("# matgraph ")?.split_once("../images/"));
        for (line, name) in commands {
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
