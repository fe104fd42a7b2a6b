//! An engine that draws from the store alone, with its own pipelines, bind groups and images.

#[path = "../../../examples/own_engine/engine.rs"]
mod engine;

use matgraph_store::animation::{Animation, Interpolation, Repeat};
use matgraph_store::{Binding, ImageState, Instance, Store, StoreOptions, TableId, Texture};

use self::engine::Engine;
use crate::support::screen::{centre, picture};
use crate::support::stage::assert_picture;
use crate::support::{Files, GPU, assert_close, files, pixel_png, png};

struct Host {
    files: Files,
    store: Store,
    engine: Engine,
}

impl Host {
    fn new(files: Files, options: StoreOptions) -> Host {
        let store = Store::new(options);
        Host { engine: Engine::new(&GPU.device, &GPU.queue, &store).unwrap(), files, store }
    }

    /// A material that is black but for its emission.
    fn add(&mut self, emission: &str, rest: &str) -> Instance {
        self.store.add(&self.files.glowing(emission, rest)).unwrap().into()
    }

    fn frame(&mut self, material: Instance) -> matgraph_render::Frame {
        self.engine.update(&mut self.store, self.files.loader().resolver().as_ref()).unwrap();
        picture(&GPU, |pass| self.engine.draw(&self.store, material, pass).unwrap())
    }

    #[track_caller]
    fn assert_shows(&mut self, material: Instance, expected: [f32; 3]) {
        assert_close(&centre(&self.frame(material)), &expected, 3e-3);
    }
}

impl Files {
    fn glowing(&self, emission: &str, rest: &str) -> matgraph_store::Material {
        self.toml(&format!("[surface]\nbase_color = 0\nemission_luminance = 1\nemission_color = \"{emission}\"\n{rest}"))
    }
}

#[test]
fn overrides_animations_switches_and_reloads_reach_the_picture() {
    let mut host = Host::new(files(), StoreOptions::default());
    let rest = "[parameters]\nlevel = 0.25\n[switches]\nis_blue = false";
    let material =
        host.files.glowing("select(vec3(level, 0, 0), vec3(0, 0, level), is_blue)", rest);
    let template = host.store.add(&material).unwrap();
    let child = host.store.instantiate(template).unwrap();
    host.assert_shows(child, [0.25, 0.0, 0.0]);

    host.store.set_by_name(child, "level", 0.5).unwrap();
    host.assert_shows(child, [0.5, 0.0, 0.0]);
    host.assert_shows(template.into(), [0.25, 0.0, 0.0]);
    assert_eq!(host.engine.pipelines.len(), 1);

    host.store
        .animate(
            template,
            "level",
            Animation::keys([(0.0, 0.0), (4.0, 1.0)], Interpolation::Linear, Repeat::Loop),
        )
        .unwrap();
    host.store.set_time(3.0, 0);
    host.assert_shows(template.into(), [0.75, 0.0, 0.0]);

    host.store.set_by_name(child, "is_blue", true).unwrap();
    host.assert_shows(child, [0.0, 0.0, 0.5]);
    host.store.reload(template, &host.files.glowing("vec3(level, uv.x, uv.y)", rest)).unwrap();
    assert_picture(&host.frame(child), 3e-3, |x, y| [0.5, (x + 1.0) / 2.0, (y + 1.0) / 2.0]);
}

const MAP: &str = "[parameters]\nmap = { type = 'texture', default = 'corners.png' }";

#[test]
fn the_hosts_images_are_sampled_as_the_material_asks() {
    let corners = png(2, &[[255, 0, 0, 255], [0, 128, 0, 255], [0, 0, 255, 255], [0, 0, 0, 255]]);
    for shader_budget in [None, Some(0)] {
        let mut options = StoreOptions::default();
        options.shader_budget = shader_budget;
        let files = files()
            .with("corners.png", corners.clone())
            .with("red.png", pixel_png([255, 0, 0, 255]));
        let mut host = Host::new(files, options);
        let material =
            host.add("image(file = map, filtertype = 'closest', default = color3(0.5))", MAP);
        assert_picture(&host.frame(material), 3e-3, |x, y| match (x > 0.0, y > 0.0) {
            (false, true) => [1.0, 0.0, 0.0],
            (true, true) => [0.0, 0.2158, 0.0],
            (false, false) => [0.0, 0.0, 1.0],
            (true, false) => [0.0; 3],
        });
        for (file, expected) in [("red.png", [1.0, 0.0, 0.0]), ("absent.png", [0.5; 3])] {
            host.store.set_by_name(material, "map", Texture::new(file)).unwrap();
            host.assert_shows(material, expected);
        }
    }
}

#[test]
fn values_past_one_binding_are_drawn_from_further_pages() {
    let mut options = StoreOptions::default();
    options.binding_bytes = 4096;
    let mut host = Host::new(files(), options);
    let template = host.add("vec3(level)", "[parameters]\nlevel = 0.0");
    let mut last = template;
    for step in 1..=200 {
        last = host.store.instantiate(template).unwrap();
        host.store.set_by_name(last, "level", step as f32 / 400.0).unwrap();
    }
    host.assert_shows(last, [0.5; 3]);
    let key = host.store.draw_key(host.store.class(last).unwrap()).unwrap();
    assert!(matches!(key.bindings.entries()[1], (_, Binding::Table(TableId::Values(1..)))));
}

#[test]
fn a_commit_gives_only_what_has_changed() {
    let mut store = Store::new(StoreOptions::default());
    let files = files().with("corners.png", pixel_png([0; 4]));
    let template = store
        .add(&files.glowing("image(file = map) * level", &format!("{MAP}\nlevel = 1.0")))
        .unwrap();
    let first = store.commit().unwrap().events;
    let [image] = first.wanted_images[..] else { panic!("{first:?}") };
    assert_eq!(store.image(image).unwrap().texture().path().to_str(), Some("corners.png"));
    assert_eq!(first.changed_classes, [store.class(template).unwrap()]);
    assert!(!store.is_ready(template).unwrap());

    let changed_bytes = |store: &mut Store| {
        let commit = store.commit().unwrap();
        assert!(commit.events.changed_classes.is_empty() && commit.events.wanted_images.is_empty());
        commit
            .tables
            .iter()
            .flat_map(|change| &change.ranges)
            .map(|range| range.len())
            .sum::<usize>()
    };
    assert_eq!(changed_bytes(&mut store), 0);
    store.set_image(image, ImageState::Ready);
    assert_eq!(changed_bytes(&mut store), 16);
    assert!(store.is_ready(template).unwrap());
    store.set_by_name(template, "level", 0.5).unwrap();
    assert_eq!(changed_bytes(&mut store), 16);

    store.remove(template).unwrap();
    store.collect();
    let last = store.commit().unwrap().events;
    assert_eq!((last.dropped_images, last.dropped_classes), (vec![image], first.changed_classes));
}

#[test]
fn the_parts_of_a_module_make_the_whole() {
    let mut store = Store::new(StoreOptions::default());
    let template = store.add(&files().glowing("image(file = map)", MAP)).unwrap();
    store.plan();
    let shader = &store.draw_key(store.class(template).unwrap()).unwrap().general().shader;
    let options = &store.options().shader;
    let parts = shader.wgsl_parts(None, options).unwrap();
    assert!(parts.tables.contains("fn mg_row(") && parts.images.contains("@binding"));
    assert!(!parts.code.contains("@binding"));
    let whole = [parts.directives, parts.pass, parts.tables, parts.images, parts.code].concat();
    assert_eq!(whole, shader.wgsl(None, options).unwrap());
}
