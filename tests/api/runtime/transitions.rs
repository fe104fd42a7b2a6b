//! What an instance shows while its next image or pipeline is on its way, and the jobs that bring those.

use std::path::Path;
use std::sync::{Arc, Mutex};

use matgraph::files::{MemoryResolver, Resolver};
use matgraph::{Instance, JobKind, Library, Pass, Preset, Priority, Texture};

use crate::support::screen::{HeldJobs, glow_pass, screen_pass, show};
use crate::support::{Files, GPU, files, pixel_png};

const RED: [f32; 3] = [1.0, 0.0, 0.0];
const GREEN: [f32; 3] = [0.0, 1.0, 0.0];
const BLUE: [f32; 3] = [0.0, 0.0, 1.0];

fn colors() -> Files {
    files()
        .with("red.png", pixel_png([255, 0, 0, 255]))
        .with("green.png", pixel_png([0, 255, 0, 255]))
        .with("blue.png", pixel_png([0, 0, 255, 255]))
        .with("same.wgsl", "fn same(c: vec3f) -> vec3f { return c; }")
}

struct Held {
    library: Library,
    jobs: HeldJobs,
    pass: Pass,
}

impl Held {
    fn new() -> Held {
        let (mut library, jobs) = colors().held_library(|_| {});
        Held { pass: library.add_pass(glow_pass()).unwrap(), library, jobs }
    }

    /// A child of a new template, which has been drawn.
    fn add(&mut self, color: &str, rest: &str) -> Instance {
        let template = self.library.add(&colors().unlit(color, rest)).unwrap();
        let child = self.library.instantiate(template).unwrap();
        self.show(child);
        self.settle(child);
        child
    }

    fn show(&mut self, material: Instance) -> [f32; 3] {
        show(&mut self.library, material, self.pass)
    }

    /// What a material shows once the jobs so far have run.
    fn settle(&mut self, material: Instance) -> [f32; 3] {
        self.jobs.run();
        self.show(material)
    }

    fn is_ready(&self, material: Instance) -> bool {
        self.library.is_ready(material).unwrap()
    }
}

const MAP: &str = "[parameters]\nmap = { type = 'texture', default = 'red.png' }";
const SAMPLE: &str = "image(file = map, default = vec3(0.5))";
const WET: &str =
    "select(saturate(exp(uv.y)) * tint, saturate(sin(uv.x) + 2) * vec3(0, 1, 0), wet)";
const SWITCH: &str = "[switches]\nwet = false\n[parameters]\ntint = [1, 0, 0]";

#[test]
fn the_old_image_stays_until_the_new_one_is_ready() {
    let mut held = Held::new();
    let material = held.add(SAMPLE, MAP);
    let child = held.library.instantiate(material).unwrap();
    for file in ["blue.png", "green.png"] {
        held.library.set_by_name(material, "map", Texture::new(file)).unwrap();
        assert_eq!([held.show(material), held.show(child)], [RED; 2]);
        assert!(!held.is_ready(material) && !held.is_ready(child));
    }
    assert_eq!([held.settle(material), held.show(child)], [GREEN; 2]);
    assert!(held.is_ready(material) && held.is_ready(child));

    held.library.set_by_name(material, "map", Texture::new("absent.png")).unwrap();
    assert_eq!([held.show(material), held.settle(material)], [GREEN, [0.5; 3]]);
    assert!(held.is_ready(material));
}

#[test]
fn a_switch_flip_shows_the_old_look_or_the_new() {
    let custom = (format!("same(c = {WET})"), format!("{SWITCH}\n[custom]\nsame = 'same.wgsl'"));
    let plain = (WET.to_owned(), SWITCH.to_owned());
    for (is_warm, (color, rest), meanwhile) in
        [(false, &plain, RED), (true, &plain, GREEN), (true, &custom, RED)]
    {
        let mut held = Held::new();
        if is_warm {
            held.library.warm(held.pass, [Preset::Opaque]).unwrap();
        }
        let material = held.add(color, rest);
        held.library.set_by_name(material, "wet", true).unwrap();
        // The old look must outlast the grace period of the class that it came from.
        for _ in 0..70 {
            held.library.upload().unwrap();
        }
        let child = held.library.instantiate(material).unwrap();
        assert_eq!([held.show(material), held.show(child)], [meanwhile; 2]);
        assert_eq!(held.is_ready(material), meanwhile == GREEN);
        assert_eq!([held.settle(material), held.show(child)], [GREEN; 2]);
        assert!(held.is_ready(material));
        held.library.set_by_name(material, "wet", false).unwrap();
        assert_eq!(held.show(material), RED);
    }
}

#[test]
fn a_flip_keeps_each_instances_own_values_and_waits_for_new_images() {
    let mut held = Held::new();
    let material =
        held.add("select(tint, image(file = 'green.png', default = vec3(0.5)), wet)", SWITCH);
    let blue = held.library.instantiate(material).unwrap();
    held.library.set_by_name(blue, "tint", BLUE).unwrap();
    assert_eq!(held.show(blue), BLUE);
    held.library.set_by_name(material, "wet", true).unwrap();
    assert_eq!([held.show(material), held.show(blue)], [RED, BLUE]);

    let jobs = std::mem::take(&mut *held.jobs.0.lock().unwrap());
    let (images, pipelines): (Vec<_>, Vec<_>) =
        jobs.into_iter().partition(|job| job.kind() == JobKind::Image);
    pipelines.into_iter().for_each(|job| job.run());
    assert_eq!([held.show(material), held.show(blue)], [RED, BLUE]);
    images.into_iter().for_each(|job| job.run());
    assert_eq!([held.show(material), held.show(blue)], [GREEN; 2]);
}

#[test]
fn every_pass_leaves_the_old_look_together() {
    let mut held = Held::new();
    let code = "@fragment fn other(s: MgScreen) -> @location(0) vec4f { return glow(s).rgba; }";
    let other = held
        .library
        .add_pass(screen_pass(code).color_target(crate::support::screen::COLOR))
        .unwrap();
    let material = held.add(WET, SWITCH);
    show(&mut held.library, material, other);
    held.jobs.run();
    assert_eq!(show(&mut held.library, material, other), RED);

    held.library.set_by_name(material, "wet", true).unwrap();
    let mut seen = Vec::new();
    loop {
        let colors = [held.show(material), show(&mut held.library, material, other)];
        assert_eq!(colors[0], colors[1]);
        seen.push(colors[0]);
        let Some(job) = held.jobs.0.lock().unwrap().pop() else { break };
        job.run();
    }
    seen.dedup();
    assert_eq!(seen, [RED, GREEN]);
}

#[test]
fn a_reload_keeps_the_old_look_and_a_removal_frees_it() {
    let mut held = Held::new();
    let template = held.library.add(&colors().unlit("vec3(1, 0, 0)", "")).unwrap();
    held.show(template.into());
    assert_eq!(held.settle(template.into()), RED);
    held.library
        .reload(template, &colors().unlit("saturate(sin(uv.x) + 2) * vec3(0, 1, 0)", ""))
        .unwrap();
    assert_eq!(held.show(template.into()), RED);
    held.library.remove(template).unwrap();
    held.library.collect();
    let stats = held.library.stats();
    assert_eq!((stats.templates, stats.pipelines, stats.value_bytes), (0, 0, 0));
    assert_eq!(held.library.progress().pending, 0);
}

#[test]
fn a_scheduler_is_told_each_jobs_kind_and_priority() {
    let mut held = Held::new();
    let template = held.library.add(&colors().unlit(SAMPLE, MAP)).unwrap();
    held.show(template.into());
    let jobs = held.jobs.0.lock().unwrap();
    let told: Vec<_> = jobs.iter().map(|job| (job.kind(), job.priority())).collect();
    assert_eq!(told, [(JobKind::Image, Priority::Needed), (JobKind::Pipeline, Priority::Needed)]);
}

/// Each read waits until the test lets go of the lock.
#[derive(Default)]
struct Stuck(Mutex<()>);

impl Resolver for Stuck {
    fn read(&self, _: &Path) -> std::io::Result<Vec<u8>> {
        drop(self.0.lock());
        Ok(pixel_png([255, 0, 0, 255]))
    }
}

#[test]
fn reads_that_block_leave_the_default_workers_free_for_pipelines() {
    let (stuck, mut options) = (Arc::new(Stuck::default()), files().options());
    options.resolver = stuck.clone();
    let mut library = Library::new(&GPU.device, &GPU.queue, options);
    let blocked = stuck.0.lock().unwrap();
    let pass = library.add_pass(glow_pass()).unwrap();
    let template = library.add(&colors().unlit(SAMPLE, MAP)).unwrap();
    for index in 0..300 {
        let child = library.instantiate(template).unwrap();
        library.set_by_name(child, "map", Texture::new(format!("{index}.png"))).unwrap();
    }
    while library.batch(template, pass).unwrap().is_none() {
        std::thread::sleep(std::time::Duration::from_millis(5));
        library.upload().unwrap();
    }
    assert_eq!(show(&mut library, template.into(), pass), [0.5; 3]);
    drop(blocked);
    library.wait();
    assert_eq!(show(&mut library, template.into(), pass), RED);
}

/// Answers "not yet" for every file that it has not been given.
#[derive(Default)]
struct Download(Mutex<MemoryResolver>);

impl Resolver for Download {
    fn read(&self, path: &Path) -> std::io::Result<Vec<u8>> {
        self.0.lock().unwrap().read(path).map_err(|_| std::io::ErrorKind::WouldBlock.into())
    }
}

#[test]
fn an_image_that_is_not_there_yet_is_listed_and_asked_for_again() {
    let download = Arc::new(Download::default());
    let mut library = files().blocking_library(&GPU, |options| options.resolver = download.clone());
    let pass = library.add_pass(glow_pass()).unwrap();
    let material = library.add(&colors().unlit(SAMPLE, MAP)).unwrap().into();
    library.wait();
    assert_eq!(library.awaited_files().collect::<Vec<_>>(), [Path::new("red.png")]);
    assert_eq!(library.progress().pending_images, 1);
    assert_eq!(show(&mut library, material, pass), [0.5; 3]);
    assert!(!library.is_ready(material).unwrap());
    library.wait();

    *download.0.lock().unwrap() =
        MemoryResolver::default().with("red.png", pixel_png([255, 0, 0, 255]));
    library.wait();
    assert_eq!(show(&mut library, material, pass), RED);
    assert_eq!((library.awaited_files().count(), library.progress().pending_images), (0, 0));
    assert!(library.take_warnings().is_empty());
}
