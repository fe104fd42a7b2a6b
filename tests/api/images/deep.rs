//! OpenEXR, TIFF, and images of more than eight bits.

use std::io::Cursor;

use matgraph::packing::Packer;
use matgraph::{Code, Pack, PixelFormat, Texture};
use matgraph_render::Renderer;
use tiff::encoder::{TiffEncoder, colortype};
use tiff::tags::Tag;

use super::{exr, nearest};
use crate::support::stage::{add, assert_color};
use crate::support::{GPU, files, gpu_with_bindings_of};

#[test]
fn an_exr_file_may_have_any_channels() {
    let cases = [
        (&[("Y", 0.25)][..], [0.25, 0.25, 1.0]),
        (&[("roughness", 0.3)], [0.3, 0.3, 1.0]),
        (&[("Y", 0.25), ("A", 0.5)], [0.25, 0.25, 0.5]),
        (&[("R", 0.25), ("G", 0.5)], [0.25, 0.5, 1.0]),
        (&[("X", 0.25), ("Y", 0.5), ("Z", 0.1)], [0.25, 0.5, 1.0]),
        (&[("R", 0.25), ("G", 0.5), ("B", 0.1), ("A", 0.75), ("Z", 9.0)], [0.25, 0.5, 0.75]),
    ];
    for (channels, expected) in cases {
        let files = files().with("a.exr", exr(channels));
        files.assert_bakes(&nearest(&files, "a.exr", true), |_, _| expected);
    }
}

#[test]
fn nodes_pick_layers_of_one_file_and_a_pack_keeps_each() {
    let channels = [
        ("R", 0.125),
        ("G", 0.0),
        ("B", 0.0),
        ("View.coat.R", 0.25),
        ("View.coat.G", 0.5),
        ("depth", 0.75),
    ];
    let files = files().with("a.exr", exr(&channels));
    let read = |layer: &str| {
        format!("image(file = map, type = 'float', layer = '{layer}', default = 0.0625)")
    };
    let color =
        format!("vec3({} + {}, {}, {})", read(""), read("nothing"), read("coat"), read("depth"));
    let source = files.unlit(&color, "[parameters]\nmap = { type = 'texture', default = 'a.exr' }");
    let mut packer = Packer::default();
    packer.loader = files.loader();
    let pack =
        Pack::from_bytes("a.mglib", packer.pack(&[("a".into(), source.clone())], None).unwrap().0)
            .unwrap();
    for material in [&source, &pack.material("test").unwrap()] {
        files.assert_bakes(material, |_, _| [0.1875, 0.25, 0.75]);
        assert!(files.evaluator(material).warnings().to_string().contains("no layer `nothing`"));
    }
    assert_eq!(files.evaluator(&source).warnings()[0].help(), Some("name one of: View.coat"));
}

#[test]
fn a_tiff_file_may_have_any_depth_and_several_pages() {
    let mut file = Cursor::new(Vec::new());
    let mut pages = TiffEncoder::new(&mut file).unwrap();
    pages.write_image::<colortype::Gray32Float>(1, 1, &[2.5]).unwrap();
    pages.write_image::<colortype::Gray32>(1, 1, &[u32::MAX / 4]).unwrap();
    pages.write_image::<colortype::RGB64Float>(1, 1, &[0.5, 1.5, 3.0]).unwrap();
    pages.write_image::<colortype::CMYK8>(1, 1, &[255, 51, 0, 0]).unwrap();
    let mut named = pages.new_image::<colortype::RGBA16>(1, 1).unwrap();
    named.encoder().write_tag(Tag::Unknown(285), "rust").unwrap();
    named.write_data(&[13107, 26214, 0, 65535]).unwrap();
    let files = files().with("a.tif", file.into_inner());
    let cases = [
        ("", [2.5; 3]),
        ("1", [0.25; 3]),
        ("2", [0.5, 1.5, 3.0]),
        ("3", [0.0, 0.8, 1.0]),
        ("rust", [0.2, 0.4, 0.0]),
    ];
    for (layer, expected) in cases {
        files.assert_bakes(
            &files
                .unlit(&format!("image(file = 'a.tif', type = 'vector3', layer = '{layer}')"), ""),
            |_, _| expected,
        );
    }
}

#[test]
fn sixteen_bits_keep_their_steps_or_else_a_warning_says_so() {
    let map = Texture::from_pixels("height", 1, 1, PixelFormat::Grey16, &49_153u16.to_le_bytes())
        .unwrap();
    let mut material = files().unlit(
        "(image(file = map, type = 'float') * 65535 - 49150) / 4",
        "[parameters]\nmap = { type = 'texture' }",
    );
    material.set("map", map).unwrap();
    let packed = Pack::from_bytes("a.mglib", crate::support::packed(material.clone()))
        .unwrap()
        .material("test")
        .unwrap();
    for material in [material, packed] {
        // The nearest half is 0.75.
        for (gpu, expected, warnings) in [
            (&*GPU, 0.75, &[][..]),
            (&gpu_with_bindings_of(1 << 20), 0.3125, &[Code::Approximated]),
        ] {
            let mut renderer = Renderer::new(gpu, files().options()).unwrap();
            let instance = add(&mut renderer, &material);
            assert_color(&mut renderer, instance, [expected; 3]);
            assert_eq!(renderer.library.stats().texture_bytes, 2);
            assert_eq!(
                Vec::from_iter(renderer.library.take_warnings().iter().map(|own| own.code())),
                warnings
            );
        }
    }
}
