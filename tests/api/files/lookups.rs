//! What a resolver is asked about images, and what is found through one that defines few methods.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use matgraph::files::{DirectoryResolver, ImageChecker, Resolver};
use matgraph::packing::Packer;
use matgraph::{Code, Loader, Material, Pack};
use matgraph_render::Rig;

use crate::support::sources::{Methods, Server};
use crate::support::stage::add;
use crate::support::{files, pixel_png, summary};

pub const RED: [u8; 4] = [255, 0, 0, 255];
pub const GREEN: [u8; 4] = [0, 255, 0, 255];

/// A document that shows an image, at u + 1 if that is a set of tiles. Without the image it is blue.
pub fn showing(image: &str) -> String {
    let (image, u) = (image.replace('<', "&lt;"), if image.contains('<') { 1.5 } else { 0.5 });
    format!(
        "<materialx version='1.39'>
           <image name='i' type='color3'>
             <input name='file' type='filename' value='{image}'/>
             <input name='texcoord' type='vector2' nodename='at'/>
             <input name='default' type='color3' value='0, 0, 1'/>
           </image>
           <constant name='at' type='vector2'><input name='value' type='vector2' value='{u}, 0.5'/></constant>
           <output name='out' type='color3' nodename='i'/>
         </materialx>"
    )
}

/// The material's pixel, and the codes of the library's warnings.
fn drawn(resolver: Arc<dyn Resolver>, material: &Material) -> ([u8; 4], Vec<Code>) {
    let mut renderer = files().renderer_with(|options| options.resolver = resolver);
    let instance = add(&mut renderer, material);
    let pixel = renderer.draw_rig(instance, Rig::Square, 1).unwrap().pixel(0, 0);
    let warnings = renderer.library.take_warnings().iter().map(|own| own.code()).collect();
    (pixel.map(|x| (x * 255.0).round() as u8), warnings)
}

#[test]
fn a_load_reads_no_image_and_a_library_reads_each_once() {
    let gltf = r#"{"asset": {"version": "2.0"}, "images": [{"uri": "red.png"}], "textures": [{"source": 0}],
        "materials": [{"pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}, "extensions": {"KHR_materials_unlit": {}}}]}"#;
    let server = Server::default()
        .with("a/red.png", pixel_png(RED))
        .with("a/t.1002.png", pixel_png(RED))
        .with(
            "a/m.mat.toml",
            "format = 1\noutputs.out = \"image(file = 'red.png', type = 'color3')\"",
        )
        .with("a/m.gltf", gltf)
        .with("a/m.mtlx", showing("red.png"))
        .with("a/tiles.mtlx", showing("t.<UDIM>.png"));
    let reads =
        |name: &str| server.take_calls().iter().filter(|call| call.starts_with(name)).count();
    for methods in Methods::EACH {
        for (file, image) in [
            ("a/m.mat.toml", "a/red.png"),
            ("a/m.gltf", "a/red.png"),
            ("a/m.mtlx", "a/red.png"),
            ("a/tiles.mtlx", "a/t.1002.png"),
        ] {
            let document = Loader::new(server.resolver(methods)).load(file);
            assert!(document.diagnostics.is_empty(), "{}", document.diagnostics);
            assert_eq!(reads("read"), 1, "{methods:?} {file}");
            assert_eq!(drawn(server.resolver(methods), &document.materials[0]), (RED, vec![]));
            assert_eq!(reads(&format!("read {image}")), 1, "{methods:?} {file}");
        }
    }
}

#[test]
fn every_resolver_finds_the_nearest_image_in_the_folders_above() {
    for (name, file) in [("maps/t.png", "maps/t.png"), ("t.<UDIM>.png", "t.1002.png")] {
        let server = Server::default()
            .with(&format!("a/{file}"), pixel_png(GREEN))
            .with(file, pixel_png(RED))
            .with("a/b/c/m.mtlx", showing(name));
        for methods in Methods::EACH {
            let resolver = server.resolver(methods);
            let material =
                Loader::new(resolver.clone()).load("a/b/c/m.mtlx").into_material().unwrap();
            assert_eq!(drawn(resolver.clone(), &material), (GREEN, vec![]), "{methods:?} {name}");
            assert!(material.to_toml("m.mat.toml").contains(&format!("\"a/{name}\"")));

            let mut packer = Packer::default();
            packer.loader = Loader::new(resolver);
            let bytes = packer.pack(&[("m".into(), material)], None).unwrap().0;
            let packed = Pack::from_bytes("m.mglib", bytes).unwrap().materials().next().unwrap();
            assert_eq!(drawn(Server::default().resolver(methods), &packed.unwrap()).0, GREEN);
        }
    }
}

#[test]
fn an_absent_image_has_a_warning_from_the_loader_or_else_from_its_readers() {
    for (name, methods, is_known) in [
        ("t.png", Methods::Read, false),
        ("t.png", Methods::ReadAndExists, true),
        ("t.<UDIM>.png", Methods::Read, false),
        ("t.<UDIM>.png", Methods::ReadAndExists, false),
        ("t.<UDIM>.png", Methods::All, true),
    ] {
        let server = Server::default().with("a/b/c/m.mtlx", showing(name));
        let resolver = server.resolver(methods);
        let document = Loader::new(resolver.clone()).load("a/b/c/m.mtlx");
        // The image is looked for in thirteen folders.
        let calls = server.take_calls();
        assert!(calls.len() <= 30, "{calls:?}");
        let material = &document.materials[0];
        let checked = ImageChecker::new(resolver.clone(), &Default::default())
            .check(material, &matgraph::compiler::compile(material).unwrap());
        assert_eq!(
            (document.diagnostics.len(), checked.len()),
            if is_known { (1, 0) } else { (0, 1) }
        );

        server.take_calls();
        assert_eq!(drawn(resolver, material), ([0, 0, 255, 255], vec![Code::MissingImage]));
        assert!(methods != Methods::All || server.take_calls().len() <= 3);
    }
}

#[test]
fn a_wrapper_of_the_file_system_lists_no_folder_for_a_set_of_tiles() {
    struct Counting(DirectoryResolver, AtomicUsize);

    impl Resolver for Counting {
        fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
            self.0.read(path)
        }

        fn list(&self, folder: &Path) -> io::Result<Vec<PathBuf>> {
            assert!(folder.ends_with("t.<UDIM>.png"), "this would walk {folder:?}");
            self.1.fetch_add(1, Ordering::Relaxed);
            self.0.list(folder)
        }
    }

    let folder = tempfile::tempdir().unwrap();
    let resolver = Arc::new(Counting(DirectoryResolver::new(folder.path()), 0.into()));
    let load = || Loader::new(resolver.clone()).load_bytes("a/m.mtlx", showing("t.<UDIM>.png"));
    assert_eq!(summary(&load().diagnostics), [(Code::MissingImage, 3)]);
    assert_eq!(resolver.1.load(Ordering::Relaxed), 14);
    std::fs::write(folder.path().join("t.1002.png"), pixel_png(RED)).unwrap();
    assert_eq!(drawn(resolver.clone(), &load().into_material().unwrap()), (RED, vec![]));
}

#[test]
fn the_default_of_exists_still_answers_its_own_caller() {
    let resolver = Server::default().with("a.png", "").resolver(Methods::Read);
    assert!(resolver.exists("a.png".as_ref()) && !resolver.exists("b.png".as_ref()));
}
