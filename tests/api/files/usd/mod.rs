//! Materials from USD. `tests/usd/make.py` has USD itself write the stages, as text and as binary.

mod composition;
mod faults;
mod networks;
mod sources;

use std::path::Path;

use matgraph::{Document, Material};
use matgraph_render::{Renderer, Rig};

use crate::support::stage::difference;
use crate::support::{Files, files};

pub const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/usd");

/// The files of `tests/usd`, by their paths from there.
pub fn fixtures() -> Vec<(String, Vec<u8>)> {
    let mut found = Vec::new();
    for folder in ["", "text/", "binary/"] {
        for entry in Path::new(FOLDER).join(folder).read_dir().unwrap().map(Result::unwrap) {
            if entry.path().is_file() {
                let name = format!("{folder}{}", entry.file_name().display());
                found.push((name, std::fs::read(entry.path()).unwrap()));
            }
        }
    }
    found.sort();
    found
}

pub fn stages() -> Files {
    fixtures().into_iter().fold(files(), |files, (path, bytes)| files.with(&path, bytes))
}

fn both_forms(stage: &str) -> [String; 2] {
    [format!("text/{stage}.usda"), format!("binary/{stage}.usdc")]
}

fn names(document: &Document) -> Vec<&str> {
    document.materials.iter().map(Material::name).collect()
}

fn named<'d>(document: &'d Document, name: &str) -> &'d Material {
    let found = document.materials.iter().find(|material| material.name() == name);
    found
        .unwrap_or_else(|| panic!("no `{name}` in {:?}\n{}", names(document), document.diagnostics))
}

fn preview(inputs: &str) -> String {
    format!("[surface]\nmodel = 'UsdPreviewSurface'\n{inputs}")
}

/// Checks a material against the body of a native file, on a lit sphere.
#[track_caller]
fn assert_draws_as(renderer: &mut Renderer, material: &Material, native: &str) {
    let native = stages().toml(native);
    assert_eq!(material.state().preset(), native.state().preset(), "{}", material.name());
    let [found, expected] = [material, &native].map(|own| {
        let template = renderer.library.add(own).unwrap();
        renderer.draw_rig(template, Rig::Sun, 24).unwrap()
    });
    assert!(expected.pixels().iter().any(|pixel| pixel[..3].iter().any(|&x| x > 0.05)));
    assert_eq!(difference(&found, &expected, 2e-3), 0.0, "{}", material.name());
}

/// Checks that both forms of a stage have just these materials, each drawn as its native equal is.
#[track_caller]
fn assert_stage(stage: &str, expected: &[(&str, String)]) {
    let (loader, mut renderer) = (stages().loader(), stages().renderer());
    for path in both_forms(stage) {
        let document = loader.load(&path);
        assert!(document.diagnostics.is_empty(), "{}", document.diagnostics);
        assert_eq!(names(&document), Vec::from_iter(expected.iter().map(|entry| entry.0)));
        for (material, (_, native)) in document.materials.iter().zip(expected) {
            assert_draws_as(&mut renderer, material, native);
        }
    }
}
