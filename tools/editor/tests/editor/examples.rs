//! Opens the project's examples, and MaterialX's.

use std::path::{Path, PathBuf};

use egui::vec2;
use matgraph::compiler::compile;
use matgraph::{Loader, Severity};

use crate::desk::{Desk, UNLIT};

/// Each material must open without an error, be the one that the loader gives, and show in the
/// preview. Gives their count.
fn open_each(paths: &[PathBuf]) -> usize {
    paths.iter().for_each(|path| assert!(path.exists(), "there is no {}", path.display()));
    let mut desk = Desk::new(&[("a.mat.toml", UNLIT)]);
    let loader = Loader::default();
    let mut count = 0;
    desk.harness.set_size(vec2(900.0, 420.0));
    desk.settle();
    let backdrop = desk.pixel_at(desk.rect("Preview").min + vec2(3.0, 3.0));
    for found in loader.find(paths) {
        for material in loader.load(&found.path).materials {
            let is_named = found.relative.ends_with(".mtlx");
            desk.harness.state_mut().open(&found.path, is_named.then(|| material.name()));
            desk.settle();
            let (name, problems) = (&found.relative, desk.editor().problems());
            assert!(
                problems.iter().all(|fault| fault.severity() != Severity::Error),
                "{name}: {problems:?}"
            );
            let opened = loader.draft(&found.path, &desk.text()).document.into_material().unwrap();
            let [ours, theirs] =
                [&opened, &material].map(|material| compile(material).unwrap().program().key());
            assert_eq!(ours, theirs, "{name}");
            assert!(desk.has("Node Output") || desk.has("An instance of"), "{name}");

            let preview = desk.rect("Preview").shrink(20.0);
            let image = desk.harness.render().unwrap();
            let inside = image
                .enumerate_pixels()
                .filter(|pixel| preview.contains(egui::pos2(pixel.0 as f32, pixel.1 as f32)));
            let covered =
                inside.filter(|pixel| pixel.2.0[..3] != backdrop).count() as f32 / preview.area();
            assert!(covered > 0.05, "{name} covers {covered} of the preview");
            desk.press(crate::desk::CONTROL, egui::Key::W);
            count += 1;
        }
    }
    count
}

fn in_checkout(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}

#[test]
fn an_example_of_each_kind_of_file_opens() {
    let names = ["brushed_copper.mat.json", "green_marble.mat.toml", "sea_glass.mtlx"];
    assert_eq!(open_each(&names.map(|name| in_checkout("examples/materials").join(name))), 3);
}

#[test]
#[ignore = "slow, so `release-check` runs it"]
fn each_example_opens() {
    assert!(open_each(&[in_checkout("examples")]) >= 25);
}

#[test]
#[ignore = "needs the conformance kit, at ../shared or $MATGRAPH_SHARED"]
fn each_materialx_example_opens() {
    let kit = in_checkout(&std::env::var("MATGRAPH_SHARED").unwrap_or("../shared".into()));
    assert_eq!(open_each(&[kit.join("conformance/corpus/resources/Materials/Examples")]), 66);
}
