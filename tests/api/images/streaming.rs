//! Images under a budget. Each mip level of these has its own colour, so a pixel tells which is the largest on the GPU.

use std::sync::PoisonError;

use fastrand::Rng;
use matgraph::{Code, Instance, Library, Options, Pass, Texture};

use super::{Ktx, grey_png};
use crate::runtime::tiers::{OPENGL_TURN, WEBGL2};
use crate::support::screen::{glow_pass, show};
use crate::support::{Files, GPU, assert_close, files, seeds};

const SIDE: u32 = 256;
/// Those of an image with all of its levels.
const WHOLE_BYTES: u64 = 87_381;
const COUNT: usize = 8;

fn images() -> Files {
    (0..COUNT).fold(files(), |files, number| {
        let level = |level: u32| {
            vec![(SIDE >> level).ilog2() as u8 * 16 + number as u8; (SIDE >> level).pow(2) as usize]
        };
        files.with(
            &format!("{number}.ktx2"),
            Ktx { levels: (0..=8).map(level).collect(), ..Ktx::new(9, [SIDE; 2], []) }.bytes(),
        )
    })
}

struct Host {
    library: Library,
    pass: Pass,
    materials: Vec<Instance>,
}

impl Host {
    fn new(mut library: Library) -> Host {
        let material = images().unlit(
            "imagelevel(file = map, type = 'float', level = 0)",
            "[parameters]\nmap = { type = 'texture' }",
        );
        let template = library.add(&material).unwrap();
        let instance = |number| {
            let instance = library.instantiate(template).unwrap();
            library.set_by_name(instance, "map", Texture::new(format!("{number}.ktx2"))).unwrap();
            instance
        };
        let materials = (0..COUNT).map(instance).collect();
        Host { pass: library.add_pass(glow_pass()).unwrap(), library, materials }
    }

    fn with(change: impl FnOnce(&mut Options)) -> Host {
        Host::new(images().blocking_library(&GPU, change))
    }

    /// The side of each material's largest level, or 0 while it shows its default.
    fn sides(&mut self) -> Vec<u32> {
        let side = |(number, &material): (u32, &Instance)| match (show(
            &mut self.library,
            material,
            self.pass,
        )[0] * 255.0)
            .round() as u32
        {
            0 => 0,
            byte => {
                assert_eq!(byte % 16, number);
                1 << (byte / 16)
            }
        };
        (0..).zip(&self.materials).map(side).collect()
    }
}

#[test]
fn small_levels_come_first_and_no_frame_passes_a_budget_or_shows_a_default() {
    let (budget, upload_budget) = (4 * WHOLE_BYTES, 20_000);
    for seed in 0..seeds(2) {
        let (library, jobs) = images().held_library(|options| {
            (options.image_budget, options.upload_budget) = (Some(budget), upload_budget)
        });
        let (mut host, mut rng) = (Host::new(library), Rng::with_seed(seed));
        host.library.prepare(host.pass).unwrap();
        jobs.run();
        // Two frames in three copy texels.
        (0..27).for_each(|_| host.library.upload().unwrap());
        assert_eq!(host.sides(), [64; COUNT]);

        let mut near = 0;
        for frame in 0..240 {
            if frame % 20 == 0 && frame < 100 {
                near = rng.usize(..COUNT);
            }
            host.library.report_screen_size(host.materials[near], 200.0).unwrap();
            if rng.bool() {
                jobs.run();
            }
            host.library.upload().unwrap();
            let stats = host.library.stats();
            assert!(
                stats.texture_bytes <= budget
                    && stats.uploaded_texture_bytes <= upload_budget
                    && stats.textures == COUNT,
                "{stats:?}"
            );
        }
        let sides = host.sides();
        assert!(
            sides[near] == SIDE && sides.iter().all(|&side| side >= 64),
            "seed {seed}: {sides:?}"
        );
    }
}

#[test]
fn the_budget_goes_by_size_on_screen_and_by_priority() {
    let mut host = Host::with(|options| options.image_budget = Some(2 * WHOLE_BYTES));
    let settle = |host: &mut Host, sizes: [f32; COUNT]| {
        host.library.upload().unwrap();
        for (&material, size) in host.materials.iter().zip(sizes) {
            host.library.report_screen_size(material, size).unwrap();
        }
        host.library.wait();
        assert_eq!(host.library.progress().pending_images, 0);
        host.sides()
    };
    assert_eq!(
        settle(&mut host, [0.0, 300.0, 0.0, 100.0, 0.0, 0.0, 0.0, 9.0]),
        [64, 256, 64, 128, 64, 64, 64, 64]
    );
    let equal = [0.0, 300.0, 300.0, 0.0, 0.0, 0.0, 0.0, 0.0];
    assert_eq!(settle(&mut host, equal)[1..4], [256, 128, 64]);
    host.library.set_image_priority(host.materials[2], 4.0).unwrap();
    assert_eq!(settle(&mut host, equal)[1..4], [128, 256, 64]);
    assert!(host.library.report_screen_size(host.materials[0], f32::NAN).is_err());
}

#[test]
fn an_ample_budget_loads_all_up_to_the_quality_setting_and_a_tiny_one_warns() {
    for (budget, most_side, expected) in [
        (Some(1 << 30), None, SIDE),
        (Some(1 << 30), Some(200), 128),
        (None, Some(16), 16),
        (Some(100), None, 64),
    ] {
        let mut host = Host::with(|options| {
            (options.image_budget, options.max_image_side) = (budget, most_side)
        });
        host.library.wait();
        assert_eq!(host.sides(), [expected; COUNT]);
        let codes =
            Vec::from_iter(host.library.take_warnings().iter().map(|warning| warning.code()));
        assert_eq!(codes, Vec::from_iter((budget == Some(100)).then_some(Code::Limit)));
    }
}

#[test]
fn a_file_without_levels_streams_on_the_downlevel_device_too_and_survives_a_new_one() {
    let _turn = OPENGL_TURN.lock().unwrap_or_else(PoisonError::into_inner);
    // Its stripes are one texel wide, so only the largest level has them.
    let files = files().with("a.png", grey_png(130, [0, 255].repeat(65 * 70)));
    let material = files.unlit("imagelevel(file = 'a.png', type = 'float', texcoord = vec2(0.011, 0.5), filtertype = 'closest')", "");
    let mut options = files.options();
    (options.image_budget, options.upload_budget) = (Some(1 << 20), 3000);
    let mut renderer = matgraph_render::Renderer::new(&WEBGL2, options).unwrap();
    let instance = crate::support::stage::add(&mut renderer, &material);
    crate::support::stage::assert_color(&mut renderer, instance, [1.0; 3]);
    renderer.rebuild(&GPU).unwrap();
    let frame = renderer.draw_rig(instance, matgraph_render::Rig::Square, 1).unwrap();
    assert_close(&frame.pixel(0, 0)[..3], &[1.0; 3], 1e-3);
}
