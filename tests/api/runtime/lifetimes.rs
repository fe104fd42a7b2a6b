//! What is freed and when, images on their way, and a new device.

use std::sync::{Arc, Mutex};

use matgraph::animation::{Animation, Wave};
use matgraph::{Error, Instance, Library, Material, Preset, Stats, Texture, wgpu};
use matgraph_render::{Gpu, Renderer};

use crate::support::stage::{add, assert_color, draw, layers};
use crate::support::{Files, GPU, files, pixel_png};

fn images() -> Files {
    files()
        .with("red.png", pixel_png([255, 0, 0, 255]))
        .with("green.png", pixel_png([0, 255, 0, 255]))
        .with("blue.png", pixel_png([0, 0, 255, 255]))
}

fn textured() -> Material {
    let rest = "[parameters]\nmap = { type = 'texture', default = 'red.png' }\ngain = 1\n[switches]\nlifted = false\n[globals]\nlift = 0.5";
    images().unlit("image(file = map, type = 'color3', default = color3(0.25)) * gain + select(0, lift, lifted)", rest)
}

/// All but what is kept for reuse, or tells of the last frame.
fn held(library: &Library) -> Stats {
    let mut stats = library.stats();
    (stats.table_capacity, stats.uploaded_bytes) = (0, 0);
    stats
}

#[test]
#[ignore = "slow, so `release-check` runs it"]
fn after_ten_thousand_rounds_counts_and_bytes_are_back() {
    let mut renderer = images().renderer_with(|options| options.grace_frames = 3);
    let kept = add(&mut renderer, &textured());
    assert_color(&mut renderer, kept, [1.0, 0.0, 0.0]);
    renderer.library.collect();
    let start = held(&renderer.library);
    let mut rng = fastrand::Rng::with_seed(4);
    let (mut live, mut capacities) = (Vec::<Instance>::new(), Vec::new());
    for round in 0..10_000 {
        let library = &mut renderer.library;
        let parent = rng.choice(&live).copied().unwrap_or(kept);
        live.push(match rng.u8(..40) {
            0 => library.add(&textured()).unwrap().into(),
            1..8 => library.duplicate(parent).unwrap(),
            _ => library.instantiate(parent).unwrap(),
        });
        let edited = *rng.choice(&live).unwrap();
        match rng.u8(..6) {
            0 => library.set_by_name(
                edited,
                "map",
                Texture::new(["green.png", "blue.png", "absent.png"][round % 3]),
            ),
            1 => library.set_by_name(edited, "lifted", rng.bool()),
            2 => library.set_state(edited, [Preset::Masked, Preset::Opaque][round % 2]),
            3 => library.animate(edited, "gain", Animation::wave(Wave::Sine, [0.0, 1.0], 1.0, 0.0)),
            4 => library.clear(edited, ["map", "gain", "lifted"][round % 3]),
            _ => library.set_by_name(edited, "gain", rng.f32()),
        }
        .unwrap();
        if live.len() > 20 {
            library.remove(live.swap_remove(rng.usize(..live.len()))).unwrap();
        }
        library.set_time(round as f64, 0);
        library.upload().unwrap();
        if round % 2500 == 100 {
            draw(
                &mut renderer,
                &layers(&live.iter().map(|&instance| (instance, 0.0)).collect::<Vec<_>>()),
                1,
            );
            assert!(renderer.library.stats().pipelines > start.pipelines);
            capacities.push(renderer.library.stats().table_capacity);
        }
    }
    for instance in live {
        renderer.library.remove(instance).unwrap();
    }
    for _ in 0..8 {
        assert_color(&mut renderer, kept, [1.0, 0.0, 0.0]);
    }
    assert_eq!(held(&renderer.library), start);
    assert_eq!(capacities[0], capacities[3]);
}

#[test]
fn things_outlive_their_last_user_by_the_grace_period() {
    let mut renderer = images().renderer_with(|options| options.grace_frames = 5);
    let (empty, material) = (held(&renderer.library), textured());
    let first = add(&mut renderer, &material);
    assert_color(&mut renderer, first, [1.0, 0.0, 0.0]);
    let library = &mut renderer.library;
    let counts = |stats: Stats| [stats.templates, stats.programs, stats.pipelines, stats.textures];
    library.remove(first).unwrap();
    for _ in 0..4 {
        library.upload().unwrap();
    }
    let second = library.add(&material).unwrap();
    assert_ne!(Instance::from(second).id(), first.id());
    library.remove(second).unwrap();
    for _ in 0..5 {
        library.upload().unwrap();
    }
    assert_eq!(counts(library.stats()), [1, 1, 1, 1]);
    for _ in 0..5 {
        library.upload().unwrap();
    }
    assert_eq!(held(library), empty);

    let third = library.add(&material).unwrap();
    library.remove(third).unwrap();
    library.wait();
    library.collect();
    assert_eq!(held(library), empty);
}

#[test]
fn an_image_is_read_once_by_a_worker_and_its_default_stands_in() {
    let jobs = Arc::new(Mutex::new(Vec::new()));
    let queue = jobs.clone();
    let mut renderer = images().renderer_with(|options| {
        options.executor = Arc::new(move |job| queue.lock().unwrap().push(job))
    });
    let [first, _] = [(); 2].map(|()| add(&mut renderer, &textured()));
    let child = renderer.library.instantiate(first).unwrap();
    renderer.library.set_by_name(child, "gain", 0.5).unwrap();
    let target = GPU.target(wgpu::TextureFormat::Rgba16Float, [1; 2], 1).unwrap();
    let shown = |renderer: &mut Renderer| {
        renderer.library.set_blocking(true);
        renderer.present(&layers(&[(child, 0.0)]), &target).unwrap();
        (GPU.read(target.texture()).unwrap().pixel(0, 0), renderer.library.progress().pending)
    };
    assert_eq!(shown(&mut renderer), ([0.125, 0.125, 0.125, 1.0], 1));
    for job in jobs.lock().unwrap().drain(..) {
        job();
    }
    assert_eq!(shown(&mut renderer), ([0.5, 0.0, 0.0, 1.0], 0));
    assert_eq!((renderer.library.stats().textures, renderer.library.stats().texture_bytes), (1, 4));
}

#[test]
fn after_a_lost_device_every_instance_is_intact_on_a_new_one() {
    let lost = Gpu::new().unwrap();
    let mut renderer = Renderer::new(&lost, images().options()).unwrap();
    let template = add(&mut renderer, &textured());
    let library = &mut renderer.library;
    let gain = library.param::<f32>(template, "gain").unwrap();
    let child = library.instantiate(template).unwrap();
    library.set_by_name(child, "map", Texture::new("blue.png")).unwrap();
    library.set_by_name(child, "lifted", true).unwrap();
    library.set_global("lift", 2.0).unwrap();
    let old_pass = library
        .add_pass(matgraph::PassDescriptor::new("old", matgraph::Script::new("old.wgsl", "")))
        .unwrap();
    assert_color(&mut renderer, child, [2.0, 2.0, 3.0]);

    lost.device.destroy();
    // The second new device has another tier.
    for (gpu, level) in [(Gpu::new(), 3.0), (Gpu::on(wgpu::Backends::GL), 4.0)] {
        renderer.library.set(template, gain, level).unwrap();
        renderer.rebuild(&gpu.unwrap()).unwrap();
        assert_color(&mut renderer, template, [level, 0.0, 0.0]);
        assert_color(&mut renderer, child, [2.0, 2.0, 2.0 + level]);
    }
    assert!(matches!(renderer.library.batch(child, old_pass), Err(Error::StaleHandle)));
}

#[test]
fn a_library_is_shared_between_threads() {
    let library = std::sync::RwLock::new(images().renderer().library);
    std::thread::scope(|scope| {
        (0..4).for_each(|_| _ = scope.spawn(|| library.write().unwrap().add(&textured()).unwrap()))
    });
    assert_eq!(library.read().unwrap().stats().instances, 4);
}
