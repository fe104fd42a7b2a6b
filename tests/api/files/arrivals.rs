//! Loading from a source that answers "not yet".

use std::path::Path;

use matgraph::compiler::{Evaluator, compile};
use matgraph::files::{ImageChecker, Request};
use matgraph::packing::Packer;
use matgraph::{Code, Diagnostics, Document, Instance, Loader, Material, Pack, Script, Watcher};
use matgraph_render::{Renderer, Rig};
use serde_json::json;

use super::lookups::{GREEN, RED, showing};
use crate::support::sources::{Methods, Server};
use crate::support::{files, packed, pixel_png, summary, toml};

fn pending(diagnostics: &Diagnostics) -> Vec<String> {
    let mut paths: Vec<_> = diagnostics.pending().map(|path| path.display().to_string()).collect();
    paths.sort();
    paths
}

/// Loads a file until it is whole, and gives what each attempt lacked.
fn attempts(server: &Server, loader: &Loader, path: &str) -> (Vec<Vec<String>>, Document) {
    let mut lacked = Vec::new();
    loop {
        let document = loader.load(path);
        if document.pending().next().is_none() {
            return (lacked, document);
        }
        assert!(document.materials.is_empty() && document.failed > 0);
        assert!(document.diagnostics.iter().all(|error| error.code() == Code::Pending));
        // Asking again too soon changes nothing.
        assert_eq!(pending(&loader.load(path).diagnostics), pending(&document.diagnostics));
        assert_eq!(pending(&document.diagnostics), server.deliver());
        lacked.push(pending(&document.diagnostics));
    }
}

fn mtlx(body: &str) -> String {
    format!("<materialx version='1.39'>{body}</materialx>")
}

fn defining(node: &str, value: f32) -> String {
    mtlx(&format!(
        "<nodedef name='ND_{node}' node='{node}'><output name='out' type='float'/></nodedef>
         <nodegraph name='NG_{node}' nodedef='ND_{node}'><output name='out' type='float' value='{value}'/></nodegraph>"
    ))
}

const SUM: &str = "<first name='a' type='float'/><second name='b' type='float'/>
    <add name='sum' type='float'><input name='in1' type='float' nodename='a'/><input name='in2' type='float' nodename='b'/></add>
    <output name='out' type='float' nodename='sum'/>";

#[track_caller]
fn assert_shows(document: Document, expected: f32) {
    assert!(document.diagnostics.is_empty(), "{}", document.diagnostics);
    files().assert_bakes(&document.into_material().unwrap(), |_, _| [expected]);
}

#[test]
fn parents_and_their_wgsl_are_listed_level_by_level() {
    for methods in Methods::EACH {
        let server = Server::slow()
            .with("child.mat.toml", "format = 1\nparent = 'base.mat.toml#base'\nvalues.gain = 3")
            .with(
                "base.mat.toml",
                "format = 1\nparameters.gain = 1\ncustom = { f = 'f.wgsl', g = 'g.wgsl' }\n\
                 outputs.out = 'f(x = gain) + g(x = gain)'",
            )
            .with("f.wgsl", "#include \"a.wgsl\"\n#include \"b.wgsl\"\nfn f(x: f32) -> f32 { return x * A + B; }")
            .with("g.wgsl", "fn g(x: f32) -> f32 { return x; }")
            .with("a.wgsl", "const A = 0.5;")
            .with("b.wgsl", "const B = 0.25;");
        let loader = Loader::new(server.resolver(methods));
        let (lacked, document) = attempts(&server, &loader, "child.mat.toml");
        let levels: [&[&str]; 4] =
            [&["child.mat.toml"], &["base.mat.toml"], &["f.wgsl", "g.wgsl"], &["a.wgsl", "b.wgsl"]];
        assert_eq!(lacked, levels);
        let mut renderer = files().renderer();
        let template = renderer.library.add(&document.into_material().unwrap()).unwrap();
        let frame = renderer.draw_rig(template, Rig::Square, 1).unwrap();
        assert_eq!(frame.pixel(0, 0)[0], 4.75);
    }
}

#[test]
fn a_file_that_turns_out_absent_is_an_ordinary_error_at_the_same_place() {
    let server = Server::slow();
    let loader = Loader::new(server.resolver(Methods::Read));
    let load = || loader.load_bytes("a.mat.toml", "format = 1\nparent = 'lost.mat.toml'");
    let waiting = load().into_material().unwrap_err();
    assert_eq!(summary(&waiting), [(Code::Pending, 2)]);
    assert_eq!(waiting[0].pending(), Some(Path::new("lost.mat.toml")));
    server.deliver();
    assert_eq!(summary(&load().diagnostics), [(Code::Unreadable, 2)]);
}

#[test]
fn includes_come_together_and_are_found_in_a_library_too() {
    let text = mtlx(&format!("<xi:include href='a.mtlx'/><xi:include href='b.mtlx'/>{SUM}"));
    let server = Server::slow()
        .with("m.mtlx", text)
        .with("a.mtlx", defining("first", 0.5))
        .with("studio/b.mtlx", defining("second", 0.25));
    let mut loader = Loader::new(server.resolver(Methods::Read));
    loader.add_library("studio");
    let (lacked, document) = attempts(&server, &loader, "m.mtlx");
    let levels: [&[&str]; 3] = [&["m.mtlx"], &["a.mtlx", "b.mtlx"], &["studio/b.mtlx"]];
    assert_eq!(lacked, levels);
    assert_shows(document, 0.75);
}

#[test]
fn a_late_library_still_takes_precedence_over_an_early_one() {
    let server = Server::slow()
        .with("m.mtlx", mtlx(SUM))
        .with("late/first.mtlx", defining("first", 0.5))
        .with("early/first.mtlx", defining("first", 8.0))
        .with("early/second.mtlx", defining("second", 0.25));
    let mut early = Loader::new(server.resolver(Methods::All));
    early.add_library("early");
    assert_shows(attempts(&server, &early, "m.mtlx").1, 8.25);

    let mut both = Loader::new(server.resolver(Methods::All));
    both.add_library("late");
    both.add_library("early");
    let (lacked, document) = attempts(&server, &both, "m.mtlx");
    assert_eq!(lacked, [["late"], ["late/first.mtlx"]]);
    assert_shows(document, 0.75);
}

#[test]
fn a_model_waits_for_the_buffers_of_its_images_and_clips_but_not_for_others() {
    let image = pixel_png(GREEN);
    let pointer = "/materials/1/pbrMetallicRoughness/baseColorFactor";
    let model = json!({
        "asset": { "version": "2.0" },
        "buffers": [
            { "uri": "image.bin", "byteLength": image.len() },
            { "uri": "clip.bin", "byteLength": 20 },
            { "uri": "mesh.bin", "byteLength": 1 },
        ],
        "bufferViews": [
            { "buffer": 0, "byteLength": image.len() },
            { "buffer": 1, "byteLength": 4 },
            { "buffer": 1, "byteOffset": 4, "byteLength": 16 },
        ],
        "accessors": [
            { "bufferView": 1, "componentType": 5126, "count": 1, "type": "SCALAR" },
            { "bufferView": 2, "componentType": 5126, "count": 1, "type": "VEC4" },
        ],
        "animations": [{
            "samplers": [{ "input": 0, "output": 1 }],
            "channels": [{ "sampler": 0, "target": {
                "path": "pointer", "extensions": { "KHR_animation_pointer": { "pointer": pointer } },
            } }],
        }],
        "images": [{ "bufferView": 0, "mimeType": "image/png" }],
        "textures": [{ "source": 0 }],
        "materials": [
            { "extensions": { "KHR_materials_unlit": {} } },
            {
                "pbrMetallicRoughness": { "baseColorTexture": { "index": 0 } },
                "extensions": { "KHR_materials_unlit": {} },
            },
        ],
    });
    let server = Server::slow()
        .with("m.gltf", model.to_string())
        .with("image.bin", image)
        .with("clip.bin", bytemuck::cast_slice(&[0.0f32, 1.0, 1.0, 1.0, 1.0]));
    let (lacked, document) =
        attempts(&server, &Loader::new(server.resolver(Methods::Read)), "m.gltf");
    let levels: [&[&str]; 2] = [&["m.gltf"], &["clip.bin", "image.bin"]];
    assert_eq!(lacked, levels);
    assert_eq!(document.materials[1].clips().len(), 1);
    files().assert_bakes(&document.materials[1], |_, _| [0.0, 1.0, 0.0]);
}

#[test]
fn packs_and_scripts_say_what_they_lack() {
    let server = Server::slow()
        .with("game.mglib", packed(toml("outputs.out = 0.5")))
        .with("child.mat.toml", "format = 1\nparent = 'game.mglib#test'")
        .with("pass.wgsl", "");
    let resolver = server.resolver(Methods::Read);
    let error = Pack::load("game.mglib", &*resolver).unwrap_err();
    assert_eq!(error.pending(), Some(Path::new("game.mglib")));
    assert_eq!(pending(&Script::load("pass.wgsl", &*resolver).unwrap_err()), ["pass.wgsl"]);
    server.deliver();
    assert_eq!(Pack::load("game.mglib", &*resolver).unwrap().names().len(), 1);
    assert_eq!(Script::load("pass.wgsl", &*resolver).unwrap().paths().count(), 1);
    assert_shows(attempts(&server, &Loader::new(resolver), "child.mat.toml").1, 0.5);
}

#[test]
fn a_format_that_goes_on_without_a_file_gives_no_material_meanwhile() {
    fn with_optional_gain(request: &Request<'_>) -> Document {
        let gain = request.read(&request.locate("gain")).map_or(0, |bytes| bytes.len());
        Ok(toml(&format!("outputs.out = {gain}"))).into()
    }

    let server = Server::slow().with("m.own", "").with("gain", "123");
    let mut loader = Loader::new(server.resolver(Methods::Read));
    loader.add_format("own", with_optional_gain);
    let (lacked, document) = attempts(&server, &loader, "m.own");
    assert_eq!(lacked, [["m.own"], ["gain"]]);
    assert_shows(document, 3.0);
}

#[test]
fn the_packer_the_evaluator_and_the_checker_wait_for_images() {
    let server = Server::slow().with("red.png", pixel_png(RED));
    let resolver = server.resolver(Methods::Read);
    let mut packer = Packer::default();
    packer.loader = Loader::new(resolver.clone());
    let material: Material =
        packer.loader.load_bytes("m.mtlx", showing("red.png")).into_material().unwrap();
    let checker = ImageChecker::new(resolver.clone(), &Default::default());
    let check = || checker.check(&material, &compile(&material).unwrap());
    let pack = || packer.pack(&[("m".into(), material.clone())], None);
    assert_eq!(pending(&check()), ["red.png"]);
    assert_eq!(pending(&pack().unwrap_err()), ["red.png"]);
    assert_eq!(pending(&Evaluator::new(&material, &*resolver).unwrap_err()), ["red.png"]);

    server.deliver();
    assert!(check().is_empty() && Evaluator::new(&material, &*resolver).is_ok());
    let pack = Pack::from_bytes("m.mglib", pack().unwrap().0).unwrap();
    files().assert_bakes(&pack.materials().next().unwrap().unwrap(), |_, _| [1.0, 0.0, 0.0]);
}

fn color(renderer: &mut Renderer, material: impl Into<Instance>) -> [u8; 4] {
    let frame = renderer.draw_rig(material.into(), Rig::Square, 1).unwrap();
    frame.pixel(0, 0).map(|x| (x * 255.0).round() as u8)
}

/// Delivers what the library awaits, until that is nothing. Gives how many files each round had.
fn deliver_images(server: &Server, renderer: &mut Renderer) -> Vec<usize> {
    let mut rounds = Vec::new();
    loop {
        renderer.library.upload().unwrap();
        renderer.library.wait();
        let awaited = renderer.library.awaited_files().count();
        if awaited == 0 {
            return rounds;
        }
        assert_eq!(server.deliver().len(), awaited);
        rounds.push(awaited);
    }
}

#[test]
fn images_and_tiles_arrive_after_their_material_and_a_farther_one_never_stands_in() {
    for (name, methods, rounds) in [
        ("t.1002.png", Methods::Read, &[1, 1][..]),
        ("t.1002.png", Methods::ReadAndExists, &[1]),
        ("t.<UDIM>.png", Methods::Read, &[100, 1, 100]),
        ("t.<UDIM>.png", Methods::ReadAndExists, &[1, 2]),
        ("t.<UDIM>.png", Methods::All, &[1, 1, 1, 1, 2]),
    ] {
        let server = Server::slow()
            .with("a/t.1002.png", pixel_png(GREEN))
            .with("a/t.1003.png", pixel_png(RED))
            .with("t.1002.png", pixel_png(RED));
        let resolver = server.resolver(methods);
        let document = Loader::new(resolver.clone()).load_bytes("a/b/m.mtlx", showing(name));
        assert!(document.diagnostics.is_empty(), "{}", document.diagnostics);
        let mut renderer = files().renderer_with(|options| options.resolver = resolver);
        let template = renderer.library.add(&document.materials[0]).unwrap();
        assert_eq!(color(&mut renderer, template), [0, 0, 255, 255]);
        assert_eq!(deliver_images(&server, &mut renderer), rounds, "{name} {methods:?}");
        assert_eq!(color(&mut renderer, template), GREEN);
        assert!(renderer.library.take_warnings().is_empty());
    }
}

#[test]
fn a_watcher_keeps_what_it_has_until_a_change_has_arrived_whole() {
    let server =
        Server::slow().with("m.mtlx", showing("t.<UDIM>.png")).with("t.1001.png", pixel_png(RED));
    let resolver = server.resolver(Methods::All);
    let mut renderer = files().renderer_with(|options| options.resolver = resolver.clone());
    let mut watcher = Watcher::new(Loader::new(resolver));
    let changes = watcher.add(&mut renderer.library, "m.mtlx");
    assert!(changes.added.is_empty() && changes.diagnostics.is_empty());
    assert!(watcher.awaited_files().eq([Path::new("m.mtlx")]));
    server.deliver();
    let template = watcher.check(&mut renderer.library).added[0].1;
    deliver_images(&server, &mut renderer);
    assert_eq!(color(&mut renderer, template), RED);

    // A new tile, and then a new version of it.
    for (before, after) in [(RED, GREEN), (GREEN, [255; 4])] {
        server.save("t.1002.png", pixel_png(after));
        assert_eq!(watcher.check(&mut renderer.library).reloaded, [Path::new("t.1002.png")]);
        assert_eq!(color(&mut renderer, template), before);
        deliver_images(&server, &mut renderer);
        assert_eq!(color(&mut renderer, template), after);
    }

    server.save("m.mtlx", mtlx("<xi:include href='more.mtlx'/>"));
    server.save("more.mtlx", mtlx("<output name='out' type='color3' value='1, 0, 0'/>"));
    for awaited in ["m.mtlx", "more.mtlx"] {
        let changes = watcher.check(&mut renderer.library);
        assert!(
            changes.reloaded.is_empty()
                && changes.missing.is_empty()
                && changes.diagnostics.is_empty()
        );
        assert!(watcher.awaited_files().eq([Path::new(awaited)]));
        assert_eq!(color(&mut renderer, template), [255; 4]);
        server.deliver();
    }
    assert_eq!(watcher.check(&mut renderer.library).reloaded, [Path::new("m.mtlx")]);
    assert_eq!(color(&mut renderer, template), RED);
    assert!(watcher.check(&mut renderer.library).reloaded.is_empty());
}
