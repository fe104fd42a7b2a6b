//! What a buffer does with the disk, where a mistake would lose work.

use std::path::Path;

use matgraph::Loader;
use matgraph::files::DirectoryResolver;
use tempfile::TempDir;

use super::{Buffer, Format, Rewrite};

const JSON: &str = r#"{ "format": 1, "parameters": { "level": 0.25 }, "surface": {} }"#;

fn open(name: &str, text: &str) -> (TempDir, Buffer) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(name);
    std::fs::write(&path, text).unwrap();
    (folder, reopen(&path))
}

fn reopen(path: &Path) -> Buffer {
    Buffer::open(path, Format::of(path), None, &Loader::default())
}

#[track_caller]
fn replace(buffer: &mut Buffer, old: &str, new: &str) {
    assert!(buffer.text().contains(old), "{}", buffer.text());
    buffer.edit(buffer.text().replace(old, new));
}

#[test]
fn edits_that_are_kept_replace_a_file_that_was_broken_meanwhile() {
    let (_folder, mut buffer) = open("a.mat.json", JSON);
    replace(&mut buffer, "0.25", "0.5");
    std::fs::write(&buffer.path, "<<<<<<< ours").unwrap();
    assert!(buffer.save(Rewrite::Forbidden).is_err() && buffer.has_conflict);
    buffer.prevail();
    assert!(buffer.save(Rewrite::Forbidden).is_ok());
    let saved = buffer.loader().load(&buffer.path).into_material().unwrap();
    assert_eq!(saved.get("level").unwrap(), &0.5.into());
}

#[test]
fn a_whole_number_past_64_bits_opens_and_keeps_its_spelling() {
    let json = JSON.replace("0.25", "0.25, \"far\": 100000000000000000000");
    let (_folder, mut buffer) = open("a.mat.json", &json);
    replace(&mut buffer, "0.25", "0.5");
    assert!(buffer.save(Rewrite::Forbidden).is_ok());
    assert_eq!(std::fs::read_to_string(&buffer.path).unwrap(), json.replace("0.25", "0.5"));
}

#[test]
fn a_renamed_materialx_material_is_saved_in_its_place_again() {
    let xml = r#"<materialx version="1.39">
      <surface_unlit name="s" type="surfaceshader"><input name="emission" type="float" value="0.25"/></surface_unlit>
      <surfacematerial name="old" type="material"><input name="surfaceshader" nodename="s"/></surfacematerial>
    </materialx>"#;
    let (_folder, mut buffer) = open("a.mtlx", xml);
    for (old, new) in [("\"old\"", "\"new\""), ("0.25", "0.5")] {
        replace(&mut buffer, old, new);
        assert!(buffer.save(Rewrite::Allowed).is_ok());
    }
    let saved = reopen(&buffer.path);
    assert_eq!(saved.elements, ["new"]);
    assert!(saved.text().contains("0.5"), "{}", saved.text());
}

#[test]
#[cfg(unix)]
fn a_link_in_place_of_the_recovery_file_is_neither_read_nor_written() {
    let (folder, buffer) = open("a.mat.toml", "format = 1");
    let other = folder.path().join("other");
    std::fs::write(&other, "private").unwrap();
    std::os::unix::fs::symlink(&other, folder.path().join(".a.mat.toml.recovery")).unwrap();
    let mut buffer = reopen(&buffer.path);
    assert_eq!(buffer.text(), "format = 1");
    buffer.edit("# Edited".into());
    buffer.back_up().unwrap();
    assert_eq!(std::fs::read_to_string(other).unwrap(), "private");
    assert_eq!(reopen(&buffer.path).text(), "# Edited");
}

#[test]
fn a_file_outside_the_roots_is_neither_read_nor_replaced() {
    let (_folder, buffer) = open("a.mat.toml", "format = 1");
    let root = tempfile::tempdir().unwrap();
    let files = DirectoryResolver::default().confined_to([root.path()]).unwrap();
    let mut buffer =
        Buffer::open(&buffer.path, Format::Toml, None, &Loader::new(std::sync::Arc::new(files)));
    assert_eq!(buffer.text(), "");
    buffer.edit("# Edited".into());
    assert!(buffer.save(Rewrite::Allowed).is_err());
    assert_eq!(std::fs::read_to_string(&buffer.path).unwrap(), "format = 1");
}
