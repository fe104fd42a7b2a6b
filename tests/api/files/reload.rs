//! Hot reload, from files that are saved as editors save them.

use std::path::PathBuf;

use matgraph::{Changes, Code, Color, Instance, Loader, PassDescriptor, Watcher, wgpu};
use matgraph_render::Renderer;
use tempfile::TempDir;

use crate::support::blend::{self, Feed, Form};
use crate::support::probe::draw_screen;
use crate::support::stage::{add, assert_color};
use crate::support::{GPU, files, pixel_png};

struct Desk {
    folder: TempDir,
    renderer: Renderer,
    watcher: Watcher,
}

impl Desk {
    fn new() -> Desk {
        let renderer = Renderer::new(&GPU, Default::default()).unwrap();
        Desk {
            folder: tempfile::tempdir().unwrap(),
            renderer,
            watcher: Watcher::new(Loader::default()),
        }
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// Renames a new file into place.
    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        // A file system's clock may tick only every few milliseconds.
        std::thread::sleep(std::time::Duration::from_millis(12));
        std::fs::write(self.path("swap~"), contents).unwrap();
        std::fs::rename(self.path("swap~"), self.path(name)).unwrap();
    }

    fn save(&mut self, name: &str, contents: impl AsRef<[u8]>) -> Changes {
        self.write(name, contents);
        self.watcher.check(&mut self.renderer.library)
    }

    fn delete(&mut self, name: &str) -> Changes {
        std::fs::remove_file(self.path(name)).unwrap();
        self.watcher.check(&mut self.renderer.library)
    }

    fn open(&mut self, name: &str, text: &str) -> Instance {
        self.write(name, text);
        let path = self.path(name);
        self.watcher.add(&mut self.renderer.library, path).added[0].1.into()
    }

    fn warnings(&mut self) -> Vec<Code> {
        self.renderer.library.take_warnings().iter().map(|fault| fault.code()).collect()
    }
}

fn unlit(parameters: &str, color: &str) -> String {
    format!(
        "format = 1\n[parameters]\n{parameters}\n[surface]\nmodel = 'surface_unlit'\nemission_color = \"{color}\"\n"
    )
}

#[test]
fn overrides_follow_their_names_and_wait_aside() {
    let mut desk = Desk::new();
    let template = desk.open("a.mat.toml", &unlit("tint = '#fff'\ngain = 0.2", "tint * gain"));
    let library = &mut desk.renderer.library;
    let tint = library.param::<Color>(template, "tint").unwrap();
    let red = library.instantiate(template).unwrap();
    library.set(red, tint, Color::linear(1.0, 0.0, 0.0)).unwrap();
    let child = library.instantiate(red).unwrap();
    assert_color(&mut desk.renderer, child, [0.2, 0.0, 0.0]);
    let built = desk.renderer.library.progress().done;

    let reordered = unlit("first = 1\ngain = 0.7\ntint = '#fff'", "tint * gain * first");
    desk.save("a.mat.toml", &reordered);
    assert_color(&mut desk.renderer, child, [0.7, 0.0, 0.0]);
    assert_eq!(desk.renderer.library.progress().done, built);

    let broken = desk.save("a.mat.toml", unlit("", "nosie"));
    assert_eq!(broken.diagnostics[0].code(), Code::UnknownName);
    assert_color(&mut desk.renderer, child, [0.7, 0.0, 0.0]);

    desk.save("a.mat.toml", unlit("tint = 0.25", "tint"));
    assert_eq!(desk.warnings(), [Code::TypeMismatch]);
    assert_color(&mut desk.renderer, child, [0.25; 3]);
    assert!(desk.renderer.library.set(red, tint, Color::linear(0.0, 1.0, 0.0)).is_err());

    desk.save("a.mat.toml", &reordered);
    assert_color(&mut desk.renderer, child, [0.7, 0.0, 0.0]);
    desk.renderer.library.set(red, tint, Color::linear(0.0, 1.0, 0.0)).unwrap();
    assert_color(&mut desk.renderer, child, [0.0, 0.7, 0.0]);
}

#[test]
fn parents_includes_and_images_are_watched() {
    let mut desk = Desk::new();
    let base = |gain: f32| {
        let color = "image(file = 'map.png', type = 'color3') * gain * own * scaled(x = uv.x)";
        unlit(&format!("gain = {gain:?}\nown = 1"), color) + "[custom]\nscaled = 'scaled.wgsl'"
    };
    desk.write("base.mat.toml", base(1.0));
    desk.write("scaled.wgsl", "#include \"k.wgsl\"\nfn scaled(x: f32) -> f32 { return x * K; }");
    desk.write("k.wgsl", "const K = 2.0;");
    desk.write("map.png", pixel_png([255, 0, 0, 255]));
    let instance =
        |own: f32| format!("format = 1\nparent = 'base.mat.toml'\n[values]\nown = {own:?}");
    let shown = desk.open("child.mat.toml", &instance(0.5));
    assert_color(&mut desk.renderer, shown, [0.5, 0.0, 0.0]);
    for (name, contents, expected) in [
        ("child.mat.toml", instance(0.25).into_bytes(), [0.25, 0.0, 0.0]),
        ("base.mat.toml", base(3.0).into(), [0.75, 0.0, 0.0]),
        ("k.wgsl", "const K = 1.0;".into(), [0.375, 0.0, 0.0]),
        ("k.wgsl", "const K = ;".into(), [0.375, 0.0, 0.0]),
        ("map.png", pixel_png([0, 0, 255, 255]), [0.0, 0.0, 0.375]),
        ("map.png", "half of a file".into(), [0.0, 0.0, 0.375]),
    ] {
        assert!(!desk.save(name, contents).reloaded.is_empty(), "{name}");
        assert_color(&mut desk.renderer, shown, expected);
    }
}

#[test]
fn updates_alone_find_each_save_even_in_a_folder_that_was_made_anew() {
    let mut desk = Desk::new();
    std::fs::create_dir(desk.path("set")).unwrap();
    let shown = desk.open("set/a.mat.toml", &unlit("gain = 0.25", "gain"));
    for (gain, is_made_anew) in [(0.5, false), (0.75, true), (1.0, false)] {
        if is_made_anew {
            std::fs::remove_dir_all(desk.path("set")).unwrap();
            std::fs::create_dir(desk.path("set")).unwrap();
        }
        desk.write("set/a.mat.toml", unlit(&format!("gain = {gain:?}"), "gain"));
        let is_reloaded = (0..12_000).any(|_| {
            std::thread::sleep(std::time::Duration::from_millis(10));
            !desk.watcher.update(&mut desk.renderer.library).reloaded.is_empty()
        });
        assert!(is_reloaded, "{gain}");
        assert_color(&mut desk.renderer, shown, [gain; 3]);
    }
}

#[test]
fn a_pass_is_reloaded_and_a_broken_one_stays() {
    let mut desk = Desk::new();
    let wgsl = |gain: &str| {
        format!(
            "#include \"matgraph/fullscreen\"\n@fragment fn f(s: MgScreen) -> @location(0) vec4f {{\n\
             return vec4f(mg_surface(s.material, mg_point()).emission * {gain}, 1.0);\n}}"
        )
    };
    desk.write("flat.wgsl", wgsl("1.0"));
    let script = desk.watcher.add_script(desk.path("flat.wgsl")).unwrap();
    let format = wgpu::TextureFormat::Rgba16Float;
    let descriptor =
        PassDescriptor::new("flat", script).color_target(format).without_render_state();
    let pass = desk.renderer.library.add_pass(descriptor).unwrap();
    let material = add(&mut desk.renderer, &files().unlit("0.5", ""));
    let shown = |desk: &mut Desk| {
        let library = &mut desk.renderer.library;
        library.set_blocking(true);
        library.upload().unwrap();
        let batch = library.batch(material, pass).unwrap().unwrap();
        let bind = |pass: &mut wgpu::RenderPass<'_>| library.bind(batch, pass).unwrap();
        draw_screen(format, [1; 2], material.id(), bind).pixel(0, 0)[0]
    };
    assert_eq!(shown(&mut desk), 0.5);
    desk.save("flat.wgsl", wgsl("4.0"));
    assert_eq!(shown(&mut desk), 2.0);
    let broken = desk.save("flat.wgsl", wgsl("absent"));
    assert_eq!(crate::support::summary(&broken.diagnostics), [(Code::Shader, 3)]);
    assert_eq!(shown(&mut desk), 2.0);
}

#[test]
#[ignore = "slow, so `release-check` runs it"]
fn a_thousand_reloads_leave_nothing_behind() {
    let mut renderer = files().renderer();
    let version = |n: usize| {
        let color = format!("gain * {}uv.x{}", "abs(0 - ".repeat(n % 7), ")".repeat(n % 7));
        files().unlit(&color, "[parameters]\ngain = 1")
    };
    let template = renderer.library.add(&version(0)).unwrap();
    let child = renderer.library.instantiate(template).unwrap();
    renderer.library.set_by_name(child, "gain", 0.5).unwrap();
    let held = |renderer: &mut Renderer| {
        assert_color(renderer, child, [0.25; 3]);
        renderer.library.collect();
        let stats = renderer.library.stats();
        (stats.templates, stats.programs, stats.shaders, stats.pipelines, stats.value_bytes)
    };
    let start = held(&mut renderer);
    for round in 1..=1001 {
        renderer.library.reload(template, &version(round)).unwrap();
        renderer.library.upload().unwrap();
        if round % 500 == 0 {
            assert_color(&mut renderer, child, [0.25; 3]);
        }
    }
    renderer.library.collect();
    assert_eq!(held(&mut renderer), start);
}

#[test]
fn a_pack_and_a_composites_source_are_reloaded() {
    let mut desk = Desk::new();
    let (source, pack) = (desk.path("a.mat.toml"), desk.path("a.mglib"));
    let color = "image(file = composite(red = 'a.png', blue = 'a.png', channels = 'rrg'), type = 'vector3')";
    std::fs::write(
        &source,
        format!("format = 1\n[surface]\nmodel = 'surface_unlit'\nemission_color = \"{color}\""),
    )
    .unwrap();
    let image = desk.path("a.png");
    let save = |texel| {
        matgraph::files::write_atomically(&image, &pixel_png(texel)).unwrap();
        matgraph::packing::Packer::default().build(std::slice::from_ref(&source), &pack).unwrap();
    };
    save([51, 102, 0, 255]);
    let instances = [&source, &pack]
        .map(|path| Instance::from(desk.watcher.add(&mut desk.renderer.library, path).added[0].1));
    for instance in instances {
        assert_color(&mut desk.renderer, instance, [0.2, 0.0, 0.4]);
    }
    save([255, 51, 0, 255]);
    assert_eq!(desk.watcher.check(&mut desk.renderer.library).reloaded.len(), 2);
    for instance in instances {
        assert_color(&mut desk.renderer, instance, [1.0, 0.0, 0.2]);
    }
}

#[test]
fn a_tile_that_appears_or_goes_is_drawn_so() {
    let mut desk = Desk::new();
    let color = "image(file = 't.<UDIM>.png', type = 'float', texcoord = uv + vec2(1, 0), default = 0.25, uaddressmode = 'constant')";
    let shown = desk.open("a.mat.toml", &unlit("", color));
    assert_color(&mut desk.renderer, shown, [0.25; 3]);
    for (tile, byte, expected) in [("t.1001.png", 255, 0.25), ("t.1002.png", 153, 0.6)] {
        assert!(desk.save(tile, pixel_png([byte; 4])).reloaded.contains(&desk.path(tile)));
        assert_color(&mut desk.renderer, shown, [expected; 3]);
    }
    for tile in ["t.1001.png", "t.1002.png"] {
        desk.delete(tile);
        desk.renderer.library.wait();
    }
    assert_color(&mut desk.renderer, shown, [0.25; 3]);
}

#[test]
fn an_image_that_appears_nearer_to_its_document_is_taken() {
    let mut desk = Desk::new();
    std::fs::create_dir(desk.path("looks")).unwrap();
    // The search climbs into the system's temporary folder, where a common name may be taken.
    let text = "<materialx version='1.39'><image name='i' type='float'><input name='file' type='filename' value='climbed_to.png'/></image>
        <output name='out' type='float' nodename='i'/></materialx>";
    let shown = desk.open("looks/a.mtlx", text);
    assert_color(&mut desk.renderer, shown, [0.0; 3]);
    for (name, byte, expected) in [("climbed_to.png", 51, 0.2), ("looks/climbed_to.png", 153, 0.6)]
    {
        assert!(desk.save(name, pixel_png([byte; 4])).diagnostics.is_empty());
        assert_color(&mut desk.renderer, shown, [expected; 3]);
    }
}

#[test]
fn a_deleted_file_is_reported_and_added_again_when_it_returns() {
    let mut desk = Desk::new();
    let first = desk.open("a.mat.toml", &unlit("", "0.25"));
    assert!(desk.save("a.mat.toml", "half of a file").missing.is_empty());
    let missing = desk.delete("a.mat.toml").missing;
    assert_eq!(missing.iter().map(|&own| own.into()).collect::<Vec<Instance>>(), [first]);
    assert_color(&mut desk.renderer, first, [0.25; 3]);

    desk.renderer.library.remove(first).unwrap();
    let second = desk.save("a.mat.toml", unlit("", "0.5")).added[0].1;
    assert_color(&mut desk.renderer, second.into(), [0.5; 3]);
    assert_eq!(desk.watcher.remove(desk.path("a.mat.toml")).missing, [second]);
    assert!(desk.save("a.mat.toml", unlit("", "1")).reloaded.is_empty());
}

#[test]
fn a_save_in_blender_reloads_and_a_new_value_builds_nothing() {
    let file = |value| blend::file(Form::Since5, &[blend::glowing(vec![], Feed::Value(value))]);
    let mut desk = Desk::new();
    desk.write("a.blend", file(0.25));
    let path = desk.path("a.blend");
    let material = desk.watcher.add(&mut desk.renderer.library, path).added[0].1.into();
    assert_color(&mut desk.renderer, material, [0.25; 3]);
    let built = desk.renderer.library.progress().done;

    desk.save("a.blend", file(0.75));
    assert_color(&mut desk.renderer, material, [0.75; 3]);
    assert_eq!(desk.renderer.library.progress().done, built);
    let half_written = desk.save("a.blend", &file(0.5)[..200]);
    assert_eq!(half_written.diagnostics[0].code(), Code::Syntax);
    assert_color(&mut desk.renderer, material, [0.75; 3]);
}
