//! `MgPoint::mip_bias`, in every way that a material reads an image.

use matgraph::{Library, Options};
use matgraph_render::Gpu;

use super::screen::{draw, fragment_pass};
use crate::support::probe::probe;
use crate::support::{Files, GPU, assert_close, files, is_close, png};

/// At the centre of each square, mip levels 0, 1 and 2 are 1, 1/4 and 1/16.
fn dots(count: usize) -> Vec<u8> {
    let is_central = |at: usize| matches!(at % 32, 15 | 16);
    let texel = |n| if is_central(n) && is_central(n / 32) { [255; 4] } else { [0, 0, 0, 255] };
    png(32, &(0..count * 32 * 32).map(texel).collect::<Vec<_>>())
}

pub fn dot_files() -> Files {
    let code = "fn written(map: MgTexture, uv: vec2f) -> f32 { return mg_sample(map, uv).r; }";
    let files = files().with("six.png", dots(6)).with("written.wgsl", code);
    ["dot.png", "tile.1001.png", "tile.1002.png"]
        .into_iter()
        .fold(files, |files, name| files.with(name, dots(1)))
}

const PLAIN: &str = "image(file = 'dot.png', type = 'float')";
const FOLLOWS: [f32; 3] = [1.0, 0.25, 0.0625];

/// `options` read [`dot_files`].
pub fn every_read_follows_the_bias(gpu: &Gpu, options: Options) {
    let is_interpreted = options.shader_budget == Some(0);
    let mut library = Library::new(&gpu.device, &gpu.queue, options);
    // Each quad starts at the image's centre, and steps two texels, which is level 1.
    let body = "
        p.uv0 = 0.5 + vec2f(pixel & vec2u(1u)) / 16.0;
        p.position = vec3f(p.uv0, 0.0);
        p.mip_bias = f32(pixel.x / 2u) - 1.0;
        return vec4f(mg_surface(material, p).emission, 1.0);";
    let pass = fragment_pass(&mut library, "", body);
    let still = "rotation = 0, scale = 0, offset = 0";
    let mut cases = vec![
        [
            (PLAIN.to_owned(), FOLLOWS),
            ("image(file = 'tile.<UDIM>.png', type = 'float')".into(), FOLLOWS),
            ("triplanarprojection(filez = 'dot.png', type = 'float')".into(), FOLLOWS),
        ],
        [
            (format!("hextiledimage(file = 'dot.png', {still}, type = 'color3').r"), FOLLOWS),
            ("flipbook(file = 'dot.png', grid = 1, type = 'float')".into(), FOLLOWS),
            ("imagelevel(file = 'dot.png', level = 1, type = 'float')".into(), [0.25; 3]),
        ],
        [
            ("arrayimage(file = 'six.png', layer = 2, type = 'float')".into(), FOLLOWS),
            (
                "cubeimage(file = 'six.png', direction = vec3(uv * 2 - 1, 1), type = 'float')"
                    .into(),
                FOLLOWS,
            ),
            // Beside those two, a 2D image is read through a switch over the bindings.
            (PLAIN.into(), FOLLOWS),
        ],
    ];
    let gradient = "imagegradient(file = 'dot.png', right = vec2(0.0625, 0), down = vec2(0, 0.0625), type = 'float')";
    let other = if is_interpreted { PLAIN } else { "written(map = 'dot.png', uv = uv)" };
    cases.push([gradient, other, PLAIN].map(|read| (read.to_owned(), FOLLOWS)));

    for reads in cases {
        let color = format!("vec3({}, {}, {})", reads[0].0, reads[1].0, reads[2].0);
        let material = dot_files().unlit(&color, "[custom]\nwritten = 'written.wgsl'");
        let material = library.add(&material).unwrap().into();
        assert_eq!(library.assignment(material).unwrap().shader().is_interpreter(), is_interpreted);
        let frame = draw(gpu, &mut library, material, pass, [6, 2]);
        for (channel, (read, expected)) in reads.iter().enumerate() {
            let found = [0, 2, 4].map(|x| frame.pixel(x, 0)[channel]);
            assert!(is_close(&found, expected, 0.02), "{read}: {found:?}, expected {expected:?}");
        }
    }
}

#[test]
fn the_interpreter_follows_the_bias() {
    let mut options = dot_files().options();
    options.shader_budget = Some(0);
    every_read_follows_the_bias(&GPU, options);
}

#[test]
fn a_compute_pass_follows_the_bias_and_one_that_sets_none_has_none() {
    let library = &mut dot_files().renderer().library;
    let material = library.add(&dot_files().unlit(PLAIN, "")).unwrap().into();
    for (bias, expected) in [("", 0.25), ("p.mip_bias = 1.0;", 0.0625)] {
        let setup = format!("p.uv0 = 0.5 + vec2f(x, y) / 16.0; {bias}");
        assert_close(&probe(library, material, &setup, "s.emission.rrrr"), &[expected; 4], 0.01);
    }
}
