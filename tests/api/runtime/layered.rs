//! Arrays, cubes and volumes, and the other ways to sample.

use matgraph::packing::Packer;
use matgraph::{Code, Error, Instance, Material, wgpu};
use matgraph_render::{Renderer, Rig};

use crate::support::probe::probe;
use crate::support::stage::{add, assert_color, assert_picture, draw, layers};
use crate::support::{Files, GPU, assert_close, files, png, summary};

/// Red counts the slices, green grows to the right, and blue downwards.
fn column(slices: u8, side: u8) -> Vec<[u8; 4]> {
    let texel = |n: u8| [n / (side * side) * 40, n % side * 60, n / side % side * 60, 255];
    (0..slices * side * side).map(texel).collect()
}

pub fn layered_files() -> Files {
    files().with("six.png", png(2, &column(6, 2))).with("tall.png", png(4, &column(3, 4)))
}

const LAYERED: [&str; 3] = [
    "arrayimage(file = 'six.png', layer = uv.x * 8 - 1.25, filtertype = 'closest', type = 'vector3')",
    "volumeimage(file = 'six.png', position = vec3(uv, uv.x), addressmode = 'clamp', type = 'vector3')",
    "cubeimage(file = 'six.png', direction = vec3(uv * 0.8 - 0.4, -1), type = 'vector3')",
];

fn expected(kind: usize, u: f32, v: f32) -> [f32; 3] {
    let ramp = |x: f32, count: f32| (x * count - 0.5).clamp(0.0, count - 1.0);
    let [slice, column, row] = match kind {
        0 => [(u * 8.0 - 1.25).round().clamp(0.0, 5.0), (u * 2.0).floor(), (2.0 - v * 2.0).floor()],
        1 => [ramp(u, 6.0), ramp(u, 2.0), ramp(1.0 - v, 2.0)],
        // On the face -z, +x is to the left.
        _ => [5.0, ramp(0.7 - 0.4 * u, 2.0), ramp(0.7 - 0.4 * v, 2.0)],
    };
    [slice * 40.0, column * 60.0, row * 60.0].map(|byte| byte / 255.0)
}

/// `renderer` reads [`layered_files`].
pub fn each_dimension_is_sampled(mut renderer: Renderer) {
    let all = format!(
        "{} + {} + {} + vec3(imagesize(file = 'tall.png'), 0) / 64",
        LAYERED[0], LAYERED[1], LAYERED[2]
    );
    let scene = layers(&[(add(&mut renderer, &layered_files().unlit(&all, "")), 0.0)]);
    assert_picture(&draw(&mut renderer, &scene, 8), 8e-3, |x, y| {
        let sum = |lane: usize| {
            (0..3).map(|kind| expected(kind, x / 2.0 + 0.5, y / 2.0 + 0.5)[lane]).sum::<f32>()
        };
        [sum(0) + 4.0 / 64.0, sum(1) + 12.0 / 64.0, sum(2)]
    });
}

/// `renderer` reads [`layered_files`], and does not promote.
pub fn each_dimension_joins_a_superset(mut renderer: Renderer) {
    let files = layered_files();
    let flat = |ty| format!("image(file = 'tall.png', type = '{ty}')");
    let extras = ["0.1".to_owned(), flat("vector3"), format!("{} * 0.5", flat("float"))];
    let materials: Vec<Material> = LAYERED
        .iter()
        .flat_map(|read| extras.iter().map(move |extra| format!("{read} + {extra}")))
        .map(|color| files.unlit(&color, ""))
        .collect();
    let added = files.assert_all_bake_alike(&mut renderer, &materials, 8e-3);
    let shader = |own: &Instance| renderer.library.assignment(*own).unwrap().shader().key();
    let mut shaders: Vec<_> = added.iter().map(shader).collect();
    shaders.dedup();
    assert_eq!(shaders.len(), LAYERED.len());
}

#[test]
fn the_cpu_and_the_interpreter_sample_each_dimension() {
    let files = layered_files();
    for (kind, color) in LAYERED.into_iter().enumerate() {
        files.assert_bakes(&files.unlit(color, ""), |u, v| expected(kind, u, v));
    }
    each_dimension_is_sampled(files.renderer_with(|options| options.shader_budget = Some(0)));
}

#[test]
fn the_cpu_and_the_gpu_agree_on_every_face_of_a_cube() {
    let files = layered_files();
    let direction = "select(vec3(way, 1), select(vec3(1, way), vec3(way.x, 1, way.y), uv.x > 0.7), uv.x > 0.4) * sign(uv.y - 0.5)";
    let color = format!("cubeimage(file = 'six.png', direction = {direction}, type = 'vector3')");
    let [gpu, cpu, _] =
        files.bake(&files.unlit(&color, "[nodes]\nway = 'fract(uv * vec2(4, 2)) * 0.8 - 0.4'"));
    assert_close(cpu.pixels().as_flattened(), gpu.pixels().as_flattened(), 4e-3);
    let faces: std::collections::BTreeSet<u8> =
        cpu.pixels().iter().map(|pixel| (pixel[0] * 255.0).round() as u8).collect();
    assert_eq!(faces.len(), 6);
}

/// Three layers of 2 by 2 texels.
fn array_files() -> [(&'static str, Vec<u8>); 2] {
    let words =
        |words: &[u32]| words.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<u8>>();
    let texels = column(3, 2).concat();
    let ktx =
        words(&[37, 1, 2, 2, 0, 3, 1, 1, 0, 104, 4, 0, 0, 0, 0, 0, 0, 108, 0, 48, 0, 48, 0, 4]);
    let mut dds = [0; 36];
    dds[0] = 124;
    dds[1] = 0x1007;
    dds[2] = 2;
    dds[3] = 2;
    dds[18] = 32;
    dds[19] = 4;
    dds[26] = 0x1000;
    dds[20] = u32::from_le_bytes(*b"DX10");
    dds[31] = 28;
    dds[32] = 3;
    dds[34] = 3;
    [
        ("array.ktx2", [b"\xabKTX 20\xbb\r\n\x1a\n", &ktx[..], &texels].concat()),
        ("array.dds", [b"DDS ", &words(&dds)[..], &texels].concat()),
    ]
}

#[test]
fn ktx2_and_dds_files_hold_arrays() {
    for (name, bytes) in array_files() {
        let files = files().with(name, bytes);
        let color = format!(
            "arrayimage(file = '{name}', layer = floor(uv.y * 3), filtertype = 'closest', type = 'vector3')"
        );
        files.assert_bakes(&files.unlit(&color, ""), |u, v| {
            [(v * 3.0).floor() * 40.0 / 255.0, (u * 2.0).floor() * 60.0 / 255.0]
        });
    }
}

#[test]
fn an_array_stays_compressed_in_a_pack() {
    let texels: Vec<[u8; 4]> =
        (0..3 * 256).map(|n: u32| [(n / 256 * 100) as u8, 0, 0, 255]).collect();
    let files = files().with("array.png", png(16, &texels));
    let material = files.unlit("arrayimage(file = 'array.png', layer = 2, type = 'vector3')", "");
    let mut packer = Packer::default();
    packer.loader = files.loader();
    let pack = matgraph::Pack::from_bytes(
        "a.mglib",
        packer.pack(&[("a".into(), material)], None).unwrap().0,
    )
    .unwrap();
    let mut renderer = files.renderer();
    let packed = add(&mut renderer, &pack.materials().next().unwrap().unwrap());
    assert_close(
        &renderer.draw_rig(packed, Rig::Square, 2).unwrap().pixel(0, 0)[..1],
        &[200.0 / 255.0],
        0.01,
    );
    // Only red is in use, and BC4 takes half a byte for a texel.
    assert_eq!(renderer.library.stats().texture_bytes, 3 * (16 * 16 + 8 * 8 + 4 * 4) / 2);
}

#[test]
fn a_strip_or_a_view_of_the_wrong_shape_warns_and_too_many_are_an_error() {
    let files = layered_files();
    let mut renderer = layered_files().renderer();
    renderer
        .library
        .set_texture("flat", Some(&GPU.image(wgpu::TextureFormat::R8Unorm, [1; 2], 1, &[255u8])))
        .unwrap();
    for file in ["'tall.png'", "flat"] {
        let material = files.unlit(
            &format!("cubeimage(file = {file}, default = 0.25)"),
            "[globals]\nflat = { type = 'texture' }",
        );
        let instance = add(&mut renderer, &material);
        assert_color(&mut renderer, instance, [0.25; 3]);
        assert_eq!(summary(&renderer.library.take_warnings()), [(Code::MissingImage, 0)]);
    }
    let volumes = ["clamp", "mirror", "periodic"]
        .map(|mode| format!("volumeimage(file = 'six.png', addressmode = '{mode}', default = 0)"));
    let refused = renderer.library.add(&files.unlit(&volumes.join(" + "), ""));
    assert!(
        matches!(refused, Err(Error::TooManyOfKind { kind: "volume", count: 3, limit: 2, .. })),
        "{refused:?}"
    );
}

#[test]
fn a_level_or_a_gradient_picks_the_mip_and_anisotropy_keeps_a_slant_sharp() {
    // The stripes of red, green and blue are 1, 2 and 4 texels wide.
    let stripes: Vec<[u8; 4]> = (0..1024)
        .map(|n: u32| [n & 1, n >> 1 & 1, n >> 2 & 1, 1].map(|bit| 255 * bit as u8))
        .collect();
    let files = files().with("stripes.png", png(32, &stripes));
    let mut renderer = files.renderer_with(|options| options.max_mip_level = 9);
    let slant = "right = vec2(0.02, 0), down = vec2(0, 0.125)";
    for (op, ports, expected) in [
        ("imagelevel", "level = 0".to_owned(), [0.0, 1.0, 1.0]),
        ("imagelevel", "level = 2".to_owned(), [0.5, 0.5, 1.0]),
        ("imagegradient", slant.to_owned(), [0.5, 0.5, 1.0]),
    ] {
        let u = if expected[0] == 0.0 { 6.5 } else { 6.0 };
        let sample = format!(
            "{op}(file = 'stripes.png', type = 'vector3', texcoord = vec2({u} / 32, 0.5), {ports})"
        );
        let material: Material = files.unlit(&sample, &format!("[vertex]\noffset = \"{sample}\""));
        let instance = add(&mut renderer, &material);
        assert_close(
            &probe(&mut renderer.library, instance, "", "vec4f(s.emission, 0.0)")[..3],
            &expected,
            0.02,
        );
        assert_close(
            &probe(
                &mut renderer.library,
                instance,
                "",
                "vec4f(mg_vertex(material, p).offset, 0.0)",
            )[..3],
            &expected,
            0.02,
        );
    }

    // Eight texels down to a pixel, and one across.
    let mut contrast = |filter: &str| {
        let color = format!(
            "image(file = 'stripes.png', type = 'vector3', texcoord = uv * vec2(0.25, 2), filtertype = '{filter}')"
        );
        let instance = add(&mut renderer, &files.unlit(&color, ""));
        let frame = renderer.draw_rig(instance, Rig::Square, 8).unwrap();
        frame.pixel(6, 3)[2] - frame.pixel(1, 3)[2]
    };
    assert!(contrast("linear").abs() < 0.02 && contrast("anisotropic") > 0.9);
}
