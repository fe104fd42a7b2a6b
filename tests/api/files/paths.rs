//! References through symbolic links, and in another letter case.
#![cfg(unix)]

use std::path::{Path, PathBuf};
use std::sync::Arc;

use matgraph::files::{DirectoryResolver, Resolver};
use matgraph::packing::Packer;
use matgraph::{Loader, Material, Options, Pack};
use matgraph_render::{Renderer, Rig};
use tempfile::TempDir;

use crate::support::stage::add;
use crate::support::{GPU, assert_close, files, pixel_png};

struct Folder(TempDir);

impl Folder {
    fn at(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.at(name).parent().unwrap()).unwrap();
        std::fs::write(self.at(name), contents).unwrap();
    }

    /// One file of each kind under `folder`, which all give `value`.
    fn with_parts(self, folder: &str, value: u8) -> Folder {
        let number = f32::from(value) / 255.0;
        for image in ["a.png", "t.1001.png"] {
            self.write(&format!("{folder}/{image}"), pixel_png([value; 4]));
        }
        self.write(&format!("{folder}/a.bin"), pixel_png([value; 4]));
        self.write(
            &format!("{folder}/a.mat.toml"),
            format!("format = 1\noutputs.out = {number:?}"),
        );
        self.write(&format!("{folder}/a.wgsl"), format!("fn f() -> f32 {{ return {number:?}; }}"));
        self.write(
            &format!("{folder}/a.mtlx"),
            format!("<materialx version='1.39'><constant name='c' type='float'><input name='value' type='float' value='{number}'/></constant></materialx>"),
        );
        self
    }

    /// Writes a material under `folder` for each kind of reference to `parts`, and gives their names.
    fn refer(&self, folder: &str, parts: &str) -> Vec<&'static str> {
        let image = |name: &str| {
            format!("format = 1\noutputs.out = \"image(file = '{parts}/{name}', type = 'float')\"")
        };
        let mtlx = |body: String| {
            format!(
                "<materialx version='1.39'>{body}<output name='out' type='float' nodename='c'/></materialx>"
            )
        };
        let gltf = |rest: String| {
            format!(
                r#"{{"asset": {{"version": "2.0"}}, "textures": [{{"source": 0}}], {rest},
                "materials": [{{"emissiveTexture": {{"index": 0}}, "emissiveFactor": [1, 1, 1]}}]}}"#
            )
        };
        let length = pixel_png([51; 4]).len();
        self.write(
            &format!("{folder}/outer.wgsl"),
            format!("#include \"{parts}/a.wgsl\"\nfn g() -> f32 {{ return f(); }}"),
        );
        let materials = [
            ("image.mat.toml", image("a.png")),
            ("tiles.mat.toml", image("t.<UDIM>.png")),
            ("child.mat.toml", format!("format = 1\nparent = '{parts}/a.mat.toml'")),
            (
                "custom.mat.toml",
                format!("format = 1\ncustom.f = '{parts}/a.wgsl'\noutputs.out = 'f()'"),
            ),
            ("include.mat.toml", "format = 1\ncustom.g = 'outer.wgsl'\noutputs.out = 'g()'".into()),
            ("include.mtlx", mtlx(format!("<xi:include href='{parts}/a.mtlx'/>"))),
            (
                "image.mtlx",
                mtlx(format!(
                    "<image name='c' type='float'><input name='file' type='filename' value='{parts}/a.png'/></image>"
                )),
            ),
            ("image.gltf", gltf(format!(r#""images": [{{"uri": "{parts}/a.png"}}]"#))),
            (
                "buffer.gltf",
                gltf(format!(
                    r#""images": [{{"bufferView": 0}}], "bufferViews": [{{"buffer": 0, "byteLength": {length}}}], "buffers": [{{"uri": "{parts}/a.bin"}}]"#
                )),
            ),
        ];
        for (name, text) in &materials {
            self.write(&format!("{folder}/{name}"), text);
        }
        materials.map(|(name, _)| name).into()
    }
}

/// `game/materials` is a link to `store/materials`, whose files refer to `../parts`.
fn linked() -> (Folder, Vec<&'static str>) {
    let folder = Folder(tempfile::tempdir().unwrap()).with_parts("game/parts", 204);
    let names = folder.refer("store/materials", "../parts");
    std::os::unix::fs::symlink("../store/materials", folder.at("game/materials")).unwrap();
    (folder, names)
}

/// Checks that a material shows `byte`, which a glTF file takes as sRGB.
#[track_caller]
fn assert_shows(renderer: &mut Renderer, material: &Material, name: &str, byte: u8) {
    let stored = f32::from(byte) / 255.0;
    let expected =
        if name.ends_with("gltf") { ((stored + 0.055) / 1.055).powf(2.4) } else { stored };
    let instance = add(renderer, material);
    let found = renderer.draw_rig(instance, Rig::Square, 1).unwrap().pixel(0, 0)[0];
    assert!((found - expected).abs() < 5e-3, "{name}: {found}, expected {expected}");
}

#[test]
fn going_up_from_a_linked_folder_leads_where_the_system_does() {
    let (folder, names) = linked();
    let folder = folder.with_parts("store/parts", 51);
    let mut renderer = Renderer::new(&GPU, Options::default()).unwrap();
    for name in names {
        let path = folder.at("game/materials").join(name);
        let material = Loader::default().load(&path).into_material().unwrap();
        assert_shows(&mut renderer, &material, name, 51);

        let (bytes, _) = Packer::default().pack(&[(name.into(), material)], None).unwrap();
        let packed = Pack::from_bytes("a.mglib", bytes).unwrap().materials().next().unwrap();
        assert_shows(&mut renderer, &packed.unwrap(), name, 51);
    }
}

#[test]
fn a_file_that_is_only_beside_the_link_still_loads() {
    let (folder, names) = linked();
    let mut renderer = Renderer::new(&GPU, Options::default()).unwrap();
    for name in names {
        let document = Loader::default().load(folder.at("game/materials").join(name));
        assert_shows(&mut renderer, &document.into_material().unwrap(), name, 204);
    }
}

#[test]
fn a_file_saved_in_a_linked_folder_names_what_the_system_opens() {
    let folder = linked().0.with_parts("store/parts", 51);
    folder.refer("game", "parts");
    let material =
        Loader::default().load(folder.at("game/image.mat.toml")).into_material().unwrap();
    folder.write(
        "game/materials/saved.mat.toml",
        material.to_toml(folder.at("game/materials/saved.mat.toml")),
    );
    for path in ["game/materials/saved.mat.toml", "store/materials/saved.mat.toml"] {
        let saved = Loader::default().load(folder.at(path)).into_material().unwrap();
        let evaluator = matgraph::compiler::Evaluator::new(&saved, &DirectoryResolver::default());
        assert_close(
            &matgraph_render::bake_on_cpu(&evaluator.unwrap(), 1).pixel(0, 0)[..1],
            &[0.8],
            1e-3,
        );
    }
}

#[test]
fn going_up_from_a_link_does_not_leave_the_roots() {
    let (folder, names) = linked();
    let folder = folder.with_parts("store/parts", 51);
    std::fs::remove_dir_all(folder.at("game/parts")).unwrap();
    let confined =
        |roots: &[&str]| DirectoryResolver::new(folder.0.path()).confined_to(roots).unwrap();
    for (roots, is_allowed) in
        [(&["game/materials"][..], false), (&["game/materials", "store/parts"], true)]
    {
        let resolver = confined(roots);
        assert_eq!(resolver.exists(Path::new("game/materials/../parts/a.png")), is_allowed);
        let loader = Loader::new(Arc::new(resolver));
        for name in &names {
            let document = loader.load(Path::new("game/materials").join(name));
            assert_eq!(
                document.diagnostics.is_empty(),
                is_allowed,
                "{name}: {}",
                document.diagnostics
            );
        }
    }
    // Neither a link nor a name outside the roots shows through.
    std::os::unix::fs::symlink("parts/deep/er", folder.at("store/hidden")).unwrap();
    let resolver = confined(&["game/materials"]);
    assert_eq!(resolver.normalize(Path::new("store/hidden/../a")), Path::new("store/a"));
    assert_eq!(resolver.in_other_case(Path::new("store/parts/A.png")), None);
    std::os::unix::fs::symlink("circle", folder.at("store/materials/circle")).unwrap();
    assert!(!resolver.exists(Path::new("game/materials/circle/../absent")));
}

#[cfg(target_os = "linux")]
#[test]
fn a_message_names_the_file_that_differs_only_in_letter_case() {
    let folder = Folder(tempfile::tempdir().unwrap()).with_parts("Parts", 51);
    std::fs::rename(folder.at("Parts/t.1001.png"), folder.at("Parts/T.1001.PNG")).unwrap();
    for name in folder.refer(".", "parts") {
        let said = Loader::default().load(folder.at(name)).diagnostics.to_string();
        assert!(said.contains("/Parts/") && said.contains("differs only in letter case"), "{said}");
    }
    let in_memory = files()
        .with("Tex/Wood.png", "")
        .toml_document("outputs.out = \"imagesize(file = 'tex/wood.png')\"");
    assert!(in_memory.diagnostics[0].message().contains("`Tex/Wood.png`"));
}
