//! Draws packs of random materials against their sources, with the default options.
//!
//! `MATGRAPH_PACK_SEEDS` sets how many seeds are tried.

use std::io::Cursor;

use fastrand::Rng;
use matgraph::packing::Packer;
use matgraph::{ColorSpace, Instance, Material, Options, Pack, Texture, Value};
use matgraph_render::{Frame, Renderer, Rig, ShadingPath};

use super::packs::host_view;
use crate::support::stage::{add, draw, layers};
use crate::support::{Files, GPU, files};

const QUICK_SEEDS: u64 = 6;
const SIDE: u32 = 16;
const PARAMETERS: [&str; 4] = ["p0", "p1", "p2", "p3"];
const SWITCHES: [&str; 2] = ["s0", "s1"];
/// Images of one size, which can share a composite.
const ALIKE: [&str; 7] = ["a.png", "b.png", "c.png", "d.png", "e.png", "f.png", "g.png"];
/// Images that a composite cannot take as they are.
const UNLIKE: [&str; 5] = ["small.png", "wide.png", "deep.png", "tile.<UDIM>.png", "absent.png"];

/// A checkerboard of a dark and a light colour, which shows under which curve it was averaged.
/// One quarter is lighter, which shows a shift or a flip.
fn checkerboard(rng: &mut Rng, [width, height]: [u32; 2]) -> image::DynamicImage {
    let colors = [[(); 4].map(|()| rng.u8(..90)), [(); 4].map(|()| rng.u8(150..230))];
    let texel = |x: u32, y: u32| {
        let lift = if x < width / 2 && y < height / 2 { 24 } else { 0 };
        image::Rgba(colors[(x + y) as usize % 2].map(|byte| byte + lift))
    };
    image::RgbaImage::from_fn(width, height, texel).into()
}

fn images(rng: &mut Rng) -> Files {
    let others = [
        ("small.png", [2, 2]),
        ("wide.png", [32, 8]),
        ("deep.png", [SIDE; 2]),
        ("tile.1001.png", [SIDE; 2]),
        ("tile.1002.png", [SIDE; 2]),
        ("tile.1011.png", [SIDE; 2]),
    ];
    let wgsl = "fn blue(map: MgTexture, at: vec2f) -> f32 { return mg_sample(map, at).b; }";
    let mut files = files().with("blue.wgsl", wgsl);
    for (name, size) in ALIKE.map(|name| (name, [SIDE; 2])).into_iter().chain(others) {
        let mut image = checkerboard(rng, size);
        if name == "deep.png" {
            image = image.into_rgba16().into();
        }
        let mut bytes = Cursor::new(Vec::new());
        image.write_to(&mut bytes, image::ImageFormat::Png).unwrap();
        files = files.with(name, bytes.into_inner());
    }
    files
}

fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())]
}

/// Writes the text of a random material.
struct Author {
    rng: Rng,
    /// Most samples share these coordinates, so that the packer can join them.
    usual_coordinates: &'static str,
}

impl Author {
    /// The last two minify the images.
    const COORDINATES: [&str; 4] = ["uv * 0.4", "uv", "uv * 2", "uv * 37"];

    fn plain_texture(&mut self) -> String {
        if self.rng.u8(..4) == 0 {
            return format!("'{}'", pick(&mut self.rng, &ALIKE[4..]));
        }
        pick(&mut self.rng, &PARAMETERS).to_owned()
    }

    fn texture(&mut self) -> String {
        let [a, b] = [(); 2].map(|()| self.plain_texture());
        match self.rng.u8(..14) {
            0 => format!("select(if = s0, then = {}, else = p1)", pick(&mut self.rng, &PARAMETERS)),
            1 => format!("handed_on(map = {a})"),
            2 => format!("composite(red = {a}, green = {b}, blue = {a}, channels = 'gab')"),
            _ => a,
        }
    }

    /// One number from an image.
    fn sample(&mut self) -> String {
        let at = match self.rng.u8(..6) {
            0 => pick(&mut self.rng, &Author::COORDINATES),
            _ => self.usual_coordinates,
        };
        let file = self.texture();
        let image = |ty: &str| format!("image(file = {file}, texcoord = {at}, type = '{ty}')");
        match self.rng.u8(..12) {
            0 => format!("{}.{}", image("color3"), pick(&mut self.rng, &["r", "g", "b"])),
            1 => format!("{}.a", image("color4")),
            2 | 3 => format!("{}.{}", image("vector4"), pick(&mut self.rng, &["y", "z", "w"])),
            4 => format!("dot({}, vec2(0.5))", image("vector2")),
            5 => format!("green(map = {file}, at = {at})"),
            6 => format!("blue(map = {}, at = {at})", self.plain_texture()),
            7 => format!("image(file = {file}, texcoord = {at}, default = 0.3, type = 'float')"),
            _ => image("float"),
        }
    }

    fn number(&mut self) -> String {
        let sample = self.sample();
        if self.rng.bool() {
            return sample;
        }
        format!("select({sample}, {}, {})", self.sample(), pick(&mut self.rng, &SWITCHES))
    }

    fn unlit(&mut self, blue: &str) -> String {
        let (red, green) = (self.number(), self.number());
        format!("model = 'surface_unlit'\nemission_color = \"vec3({red}, {green}, {blue})\"\n")
    }

    fn material(&mut self) -> String {
        let mut text =
            "format = 1\ncustom.blue = 'blue.wgsl'\n[switches]\ns0 = false\ns1 = false\n\
            [subgraphs.green]\ninputs = { map = { type = 'texture' }, at = [0, 0] }\n\
            outputs.out = \"image(file = map, texcoord = at, type = 'vector3').y\"\n\
            [subgraphs.handed_on]\ninputs.map = { type = 'texture' }\noutputs.out = 'map'\n\
            [parameters]\n"
                .to_owned();
        for (name, own) in PARAMETERS.into_iter().zip(ALIKE) {
            let image = if self.rng.u8(..8) == 0 { pick(&mut self.rng, &ALIKE) } else { own };
            text += &format!("{name} = {{ type = 'texture', default = '{image}' }}\n");
        }
        text += &format!("[surface]\n{}", self.unlit("0"));
        if self.rng.bool() {
            text += &format!("[paths.deferred]\n{}", self.unlit("0.125"));
        }
        if self.rng.bool() {
            // The pass shows its own offset, which is too small to move a pixel.
            let (file, shown) = (self.plain_texture(), self.sample());
            text += &format!(
                "[passes.glow]\nstate = {{ preset = 'additive', depth_test = 'always' }}\n\
                 vertex.offset = \"vec3(0, 0, 0.01 * imagelevel(file = {file}, type = 'vector3').z)\"\n\
                 surface.model = 'surface_unlit'\n\
                 surface.emission_color = \"vec3(0, 0, 50 * world_position.z + 0.5 * {shown})\"\n"
            );
        }
        text + &format!("[outputs]\nmask = \"vec2({}, {})\"\n", self.number(), self.number())
    }
}

/// A new value, and how a file spells it.
struct Override {
    name: &'static str,
    value: Value,
    text: String,
}

fn overrides(rng: &mut Rng) -> Vec<Override> {
    let mut all = Vec::new();
    for name in SWITCHES {
        let is_on = rng.bool();
        all.push(Override { name, value: is_on.into(), text: is_on.to_string() });
    }
    for name in PARAMETERS {
        let (alike, unlike) = (pick(rng, &ALIKE), pick(rng, &UNLIKE));
        let (texture, text) = match rng.u8(..14) {
            0 | 1 => (Texture::new(alike), format!("'{alike}'")),
            2 | 3 => (Texture::new(unlike), format!("'{unlike}'")),
            4 => (Texture::host("screen"), "{ host = 'screen' }".to_owned()),
            5 => (Texture::none(), "''".to_owned()),
            6 => (
                Texture::new(alike).with_color_space(ColorSpace::AcesCg),
                format!("{{ path = '{alike}', color_space = 'acescg' }}"),
            ),
            _ => continue,
        };
        all.push(Override { name, value: texture.into(), text });
    }
    all
}

fn spelled(overrides: &[Override]) -> String {
    overrides.iter().map(|own| format!("values.{} = {}\n", own.name, own.text)).collect()
}

/// A material on both shading paths, and its output, each with these overrides at run time.
fn pictures(renderer: &mut Renderer, material: &Material, overrides: &[Override]) -> [Frame; 3] {
    let [whole, output] = [material.clone(), material.showing("mask").unwrap()].map(|material| {
        let template = add(renderer, &material);
        let instance: Instance = renderer.library.instantiate(template).unwrap();
        for Override { name, value, .. } in overrides {
            renderer.library.set_by_name(instance, name, value.clone()).unwrap();
        }
        instance
    });
    let [forward, deferred] = [ShadingPath::Forward, ShadingPath::Deferred].map(|path| {
        let mut scene = layers(&[(whole, 0.0)]);
        scene.path = path;
        draw(renderer, &scene, SIDE)
    });
    [forward, deferred, renderer.draw_rig(output, Rig::Square, SIDE).unwrap()]
}

fn largest_difference(a: &Frame, b: &Frame) -> f32 {
    let pairs = a.pixels().as_flattened().iter().zip(b.pixels().as_flattened());
    pairs.map(|(a, b)| (a - b).abs()).max_by(f32::total_cmp).unwrap()
}

fn try_seed(seed: u64) -> Result<(), String> {
    let mut rng = Rng::with_seed(seed);
    let usual_coordinates = pick(&mut rng, &Author::COORDINATES);
    let base = Author { rng: rng.fork(), usual_coordinates }.material();
    let child = format!("format = 1\nparent = 'base.mat.toml'\n{}", spelled(&overrides(&mut rng)));
    let files =
        images(&mut rng).with("base.mat.toml", base.clone()).with("child.mat.toml", child.clone());
    let sources = ["base.mat.toml", "child.mat.toml"]
        .map(|path| (path.to_owned(), files.loader().load(path).into_material().expect(&base)));

    let mut packer = Packer::default();
    packer.loader = files.loader();
    packer.shader = matgraph_render::shader_options(packer.shader);
    // Block compression may hide a small error, so some packs go without.
    packer.compresses = seed % 3 != 2;
    let tolerance = if packer.compresses { 0.08 } else { 0.01 };
    let pack = Pack::from_bytes("random.mglib", packer.pack(&sources, None).unwrap().0).unwrap();
    let again = packer.pack(&sources, Some(&pack)).unwrap().1;
    assert!(again.is_unchanged && again.new_images == 0, "seed {seed}: {again:?}");

    let mut options = Options::default();
    options.resolver = files.loader().resolver().clone();
    let mut renderer = Renderer::new(&GPU, options).unwrap();
    assert!(renderer.library.use_pack(&pack));
    renderer.library.set_texture("screen", Some(&host_view([40, 220, 130, 90]))).unwrap();
    let at_run_time = overrides(&mut rng);
    let [(_, parent), (_, instance)] = &sources;
    let overridden = if rng.bool() { parent } else { instance };
    for (source, overrides) in [(instance, &[][..]), (overridden, &at_run_time)] {
        let expected = pictures(&mut renderer, source, overrides);
        let found = pictures(&mut renderer, &pack.material(source.name()).unwrap(), overrides);
        for (at, name) in ["forward", "deferred", "mask"].into_iter().enumerate() {
            let error = largest_difference(&expected[at], &found[at]);
            if error.is_nan() || error > tolerance {
                return Err(format!(
                    "seed {seed}: `{name}` of `{}` is off by {error}\n{base}\n{child}\nat run time:\n{}",
                    source.name(),
                    spelled(overrides)
                ));
            }
        }
    }
    Ok(())
}

#[test]
#[ignore = "slow, so `release-check` runs it"]
fn random_packs_draw_as_their_sources_do() {
    let seeds = std::env::var("MATGRAPH_PACK_SEEDS").map_or(QUICK_SEEDS, |n| n.parse().unwrap());
    let failures: Vec<String> = (0..seeds).filter_map(|seed| try_seed(seed).err()).collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}
