//! Image files whose headers and texels we read ourselves.

use std::io::Cursor;

use fastrand::Rng;
use matgraph::compiler::Point;
use tiff::encoder::{TiffEncoder, colortype};

use super::{fuzz, mutate};
use crate::images::{Ktx, dds, exr};
use crate::support::files;

fn fuzz_images(extension: &str, seeds: Vec<Vec<u8>>) {
    let file = format!("a.{extension}");
    let reads = ["image", "arrayimage", "cubeimage"]
        .map(|node| files().unlit(&format!("{node}(file = '{file}', type = 'vector3')"), ""));
    fuzz(extension, seeds, mutate::bytes, |bytes| {
        let files = files().with(&file, bytes).limited(|limits| limits.image_bytes = 1 << 20);
        let is_read = reads.each_ref().map(|material| {
            let evaluator = files.evaluator(material);
            evaluator.shade_quad(&[(); 4].map(|()| Point::default()));
            evaluator.warnings().is_empty()
        });
        is_read.contains(&true)
    });
}

fn noise(length: usize) -> Vec<u8> {
    let mut bytes = vec![0; length];
    Rng::with_seed(0).fill(&mut bytes);
    bytes
}

#[test]
fn ktx2() {
    // RGBA8, RG16, packed floats, BC1, BC6H, BC7, ETC2, EAC and ASTC, with the bytes of 4 by 4 texels.
    let formats = [
        (37, 64),
        (77, 64),
        (122, 64),
        (133, 8),
        (143, 16),
        (145, 16),
        (147, 8),
        (156, 16),
        (157, 16),
    ];
    let mut seeds =
        Vec::from(formats.map(|(format, bytes)| Ktx::new(format, [4; 2], noise(bytes))));
    let notes = vec![("KTXorientation", "ru"), ("KTXswizzle", "bg1r")];
    let levels = vec![noise(96), noise(24)];
    seeds.push(Ktx { faces: 6, notes, levels, ..Ktx::new(37, [2; 2], []) });
    seeds.push(Ktx { layers: 2, ..Ktx::new(139, [4; 2], noise(16)) });
    seeds.push(Ktx { description: [166, 1, 1, 0], ..Ktx::new(0, [4; 2], 0x17u128.to_le_bytes()) });
    fuzz_images("ktx2", seeds.iter().map(Ktx::bytes).collect());
}

#[test]
fn direct_draw_surfaces() {
    let seeds = vec![
        dds(28, [2; 2], [2, 2], &noise(40)),
        dds(98, [4; 2], [1, 3], &noise(48)),
        dds(84, [8, 4], [1; 2], &noise(32)),
    ];
    fuzz_images("dds", seeds);
}

#[test]
fn open_exr() {
    fuzz_images("exr", vec![exr(&[("Y", 0.3)]), exr(&[("R", 0.5), ("G", 0.1), ("coat.A", 1.0)])]);
}

#[test]
fn tiff() {
    let mut file = Cursor::new(Vec::new());
    let mut pages = TiffEncoder::new(&mut file).unwrap();
    pages.write_image::<colortype::RGBA8>(2, 2, &noise(16)).unwrap();
    pages.write_image::<colortype::Gray32Float>(1, 1, &[2.5]).unwrap();
    fuzz_images("tif", vec![file.into_inner()]);
}
