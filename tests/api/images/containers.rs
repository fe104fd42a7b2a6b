//! What KTX2 and DDS files say of their texels.

use bytemuck::cast_slice;
use matgraph::packing::Packer;
use matgraph::{Code, Material, Pack};

use super::{Ktx, dds, grey_png, nearest};
use crate::support::stage::{add, assert_color};
use crate::support::{Files, assert_close, files, png, summary};

const RGBA8: u32 = 37;
const RED: [u8; 4] = [255, 0, 0, 255];
const GREEN: [u8; 4] = [0, 255, 0, 255];
const BLUE: [u8; 4] = [0, 0, 255, 255];

fn packed(files: &Files, material: &Material) -> Material {
    let mut packer = Packer::default();
    packer.loader = files.loader();
    let bytes = packer.pack(&[("a".into(), material.clone())], None).unwrap().0;
    Pack::from_bytes("a.mglib", bytes).unwrap().material("test").unwrap()
}

/// Checks the colour at the centre, from the file and from a pack.
#[track_caller]
fn assert_reads(file: &str, bytes: Vec<u8>, color: &str, expected: [f32; 3]) {
    let files = files().with(file, bytes);
    let (source, mut renderer) = (files.unlit(color, ""), files.renderer());
    for material in [packed(&files, &source), source] {
        let instance = add(&mut renderer, &material);
        assert_color(&mut renderer, instance, expected);
    }
}

#[test]
fn each_uncompressed_format_gives_the_values_of_its_specification() {
    let word = |word: u32| word.to_le_bytes().to_vec();
    let shorts = |shorts: &[u16]| cast_slice(shorts).to_vec();
    // By its number in Vulkan and in DXGI.
    let cases: [(u32, u32, Vec<u8>, [f32; 3]); 18] = [
        (9, 61, vec![51], [0.2; 3]),
        (10, 63, vec![0x81], [-1.0; 3]),
        (13, 62, vec![7], [7.0; 3]),
        (16, 49, vec![51, 102], [0.2, 0.4, 0.0]),
        (21, 52, vec![0xfe, 3], [-2.0, 3.0, 0.0]),
        (38, 31, vec![127, 0, 0x80, 0], [1.0, 0.0, -1.0]),
        (44, 87, vec![51, 102, 153, 255], [0.6, 0.4, 0.2]),
        (4, 85, shorts(&[0xf800 | 21 << 5]), [1.0, 1.0 / 3.0, 0.0]),
        (64, 24, word(341 | 1023 << 20), [1.0 / 3.0, 0.0, 1.0]),
        (68, 25, word(5 | 600 << 10), [5.0, 600.0, 0.0]),
        (70, 56, shorts(&[13107]), [0.2; 3]),
        (78, 37, shorts(&[0x8001, 0x4000]), [-1.0, 0.5, 0.0]),
        (83, 34, shorts(&[0x3400, 0xc000]), [0.25, -2.0, 0.0]),
        (95, 12, shorts(&[300, 2, 1, 0]), [300.0, 2.0, 1.0]),
        (99, 43, word(-9i32 as u32), [-9.0; 3]),
        (106, 6, cast_slice(&[1.5f32, -3.0, 0.25]).to_vec(), [1.5, -3.0, 0.25]),
        (122, 26, word(15 << 6 | (14 << 6 | 32) << 11 | 16 << 27), [1.0, 0.75, 2.0]),
        (123, 67, word(256 | 128 << 9 | 64 << 18 | 17 << 27), [2.0, 1.0, 0.5]),
    ];
    let mut files = files();
    for (at, (vulkan, dxgi, texel, _)) in cases.iter().enumerate() {
        files =
            files.with(&format!("{at}.ktx2"), Ktx::new(*vulkan, [2; 2], texel.repeat(4)).bytes());
        files = files.with(&format!("{at}.dds"), dds(*dxgi, [2; 2], [1; 2], &texel.repeat(4)));
    }
    let mut renderer = files.renderer();
    for (at, (.., expected)) in cases.iter().enumerate() {
        for file in [format!("{at}.ktx2"), format!("{at}.dds")] {
            println!("{file}");
            let material =
                files.unlit(&format!("image(file = '{file}', type = 'vector3') + 10"), "");
            let expected = expected.map(|value| value + 10.0);
            assert_close(
                &files.surface(&material, [0.5; 2]).get("emission").unwrap()[..3],
                &expected,
                1e-4,
            );
            for material in [packed(&files, &material), material] {
                let instance = add(&mut renderer, &material);
                assert_color(&mut renderer, instance, expected);
            }
        }
    }
}

#[test]
fn orientation_swizzle_and_premultiplied_alpha_are_undone() {
    let corner = Ktx::new(RGBA8, [2; 2], [RED, BLUE, BLUE, BLUE].concat());
    for (orientation, is_left, is_top) in
        [("rd", true, true), ("ru", true, false), ("lu", false, false)]
    {
        let files = files().with(
            "a.ktx2",
            Ktx { notes: vec![("KTXorientation", orientation)], ..corner.clone() }.bytes(),
        );
        let expected = |u: f32, v: f32| {
            if (u < 0.5, v > 0.5) == (is_left, is_top) { [1.0, 0.0] } else { [0.0; 2] }
        };
        files.assert_bakes(&nearest(&files, "a.ktx2", false), expected);
    }
    let swizzled = |format, texel: &[u8], letters| Ktx {
        notes: vec![("KTXswizzle", letters)],
        ..Ktx::new(format, [1; 2], texel)
    };
    let premultiplied =
        Ktx { description: [1, 1, 1, 1], ..Ktx::new(RGBA8, [1; 2], [51, 102, 0, 102]) };
    for (file, expected) in [
        (swizzled(RGBA8, &[51, 102, 153, 204], "b1ar"), [0.6, 1.0, 0.2]),
        (swizzled(16, &[51, 102], "rrrg"), [0.2, 0.2, 0.4]),
        (swizzled(9, &[51], "000r"), [0.0, 0.0, 0.2]),
        (swizzled(9, &[51], "r001"), [0.2, 0.0, 1.0]),
        (premultiplied, [0.5, 1.0, 0.4]),
    ] {
        assert_reads(
            "a.ktx2",
            file.bytes(),
            "image(file = 'a.ktx2', type = 'vector4').xyw",
            expected,
        );
    }
}

#[test]
fn the_files_transfer_function_counts_until_a_colour_space_is_stated() {
    let grey = |transfer: u8| {
        Ktx { description: [1, 1, transfer, 0], ..Ktx::new(RGBA8, [1; 2], [128; 4]) }.bytes()
    };
    let (linear, decoded) = ([0.502; 3], [0.2159; 3]);
    let unstated = "image(file = 'a.ktx2', type = 'color3')";
    assert_reads("a.ktx2", grey(1), unstated, linear);
    assert_reads("a.ktx2", grey(2), unstated, decoded);
    assert_reads(
        "a.dds",
        dds(41, [1; 2], [1; 2], &4f32.to_le_bytes()),
        "image(file = 'a.dds', type = 'color3')",
        [4.0; 3],
    );

    let files = files().with("a.ktx2", grey(1)).with("b.ktx2", grey(2));
    let stated = files.unlit("image(file = map, type = 'color3')", "[parameters]\nmap = { type = 'texture', default = { path = 'a.ktx2', color_space = 'srgb' } }");
    let saved = files
        .loader()
        .load_bytes("a.mat.toml", stated.to_toml("a.mat.toml"))
        .into_material()
        .unwrap();
    files.assert_bakes(&saved, |_, _| decoded);
    for (attribute, expected) in [("", decoded), ("colorspace='lin_rec709'", linear)] {
        let body = format!(
            "<image name='i' type='color3'><input name='file' type='filename' value='b.ktx2' {attribute}/></image>
            <output name='out' type='color3' nodename='i'/>"
        );
        files.assert_bakes(&files.mtlx(&body), |_, _| expected);
    }
}

#[test]
fn a_files_own_levels_are_used_for_flat_images_arrays_and_cubes() {
    let levels = |slices: usize| vec![RED.repeat(64 * slices), GREEN.repeat(16 * slices)];
    let flat = Ktx { levels: levels(1), ..Ktx::new(RGBA8, [8; 2], []) };
    assert_reads(
        "a.ktx2",
        flat.bytes(),
        "imagelevel(file = 'a.ktx2', type = 'vector3', level = 1)",
        [0.0, 1.0, 0.0],
    );
    let cube = Ktx { levels: levels(6), faces: 6, ..flat };
    assert_reads(
        "a.ktx2",
        cube.bytes(),
        "cubeimage(file = 'a.ktx2', type = 'vector3', level = 1)",
        [0.0, 1.0, 0.0],
    );
    // Its slices are not square, and the second one's small level is blue.
    let array = [RED.repeat(8), GREEN.repeat(2), RED.repeat(8), BLUE.repeat(2)].concat();
    let minified = "arrayimage(file = 'a.dds', type = 'vector3', layer = 1, texcoord = uv * 100)";
    assert_reads("a.dds", dds(28, [4, 2], [2, 2], &array), minified, [0.0, 0.0, 1.0]);
}

#[test]
fn a_grey_image_takes_one_channel_and_fills_three() {
    let files = files().with("grey.png", grey_png(4, vec![128; 16]));
    for (ty, expected, texel_bytes) in [("vector3", 0.502, 1), ("color3", 0.2159, 2)] {
        let material = files.unlit(&format!("image(file = 'grey.png', type = '{ty}')"), "");
        files.assert_bakes(&material, |_, _| [expected; 3]);
        assert_reads(
            "grey.png",
            grey_png(4, vec![128; 16]),
            &format!("image(file = 'grey.png', type = '{ty}')"),
            [expected; 3],
        );
        let mut renderer = files.renderer();
        add(&mut renderer, &material);
        renderer.library.wait();
        assert_eq!(renderer.library.stats().texture_bytes, (16 + 4 + 1) * texel_bytes);
    }
}

#[test]
fn only_a_normal_map_rebuilds_z() {
    let files = files().with("n.ktx2", Ktx::new(16, [1; 2], [204, 128]).bytes());
    files.assert_bakes(&nearest(&files, "n.ktx2", false), |_, _| [0.8, 0.502, 0.0]);
    for normal in [
        "normalmap(in = image(file = 'n.ktx2', type = 'vector3'))",
        "hextilednormalmap(file = 'n.ktx2', rotation = 0)",
    ] {
        files.assert_bakes(&files.unlit(normal, ""), |_, _| [0.6, 0.004, 0.8]);
    }
    // No z makes this a unit vector, so it is read as three channels.
    let flipped = files.unlit("normalmap(in = vec3(0, 1, uv.x * 0)) + 1", "");
    files.assert_bakes(&flipped, |_, _| [0.4226, 1.5774, 0.4226]);
}

#[test]
fn a_jpeg_that_ends_early_is_drawn_with_a_warning_in_every_build() {
    let noise = png(
        32,
        &Vec::from_iter((0..1024u32).map(|at| (at.wrapping_mul(0x9e37_79b9)).to_le_bytes())),
    );
    let mut jpeg = std::io::Cursor::new(Vec::new());
    image::load_from_memory(&noise)
        .unwrap()
        .into_rgb8()
        .write_to(&mut jpeg, image::ImageFormat::Jpeg)
        .unwrap();
    let jpeg = jpeg.into_inner();
    let files = files()
        .with("whole.jpg", [&jpeg[..], b"trailer"].concat())
        .with("cut.jpg", &jpeg[..jpeg.len() - 200]);
    assert!(files.evaluator(&nearest(&files, "whole.jpg", false)).warnings().is_empty());
    let cut = nearest(&files, "cut.jpg", false);
    assert_eq!(summary(files.evaluator(&cut).warnings()), [(Code::MissingImage, 0)]);

    let (mut packer, mut previous) = (Packer::default(), None);
    packer.loader = files.loader();
    for _ in 0..2 {
        let (bytes, report) = packer.pack(&[("a".into(), cut.clone())], previous.as_ref()).unwrap();
        assert_eq!((report.images, report.warnings.len()), (1, 1));
        previous = Some(Pack::from_bytes("a.mglib", bytes).unwrap());
    }
}
