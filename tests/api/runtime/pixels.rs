//! Images from raw pixels.

use bytemuck::cast_slice;
use matgraph::{Code, Color, GraphBuilder, Material, Pack, PixelFormat, Rgba, Texture};
use matgraph_render::Rig;

use crate::support::{assert_close, files, packed, png};

/// Shows the texels as they are stored, with green times alpha.
fn nearest(texture: Texture) -> Material {
    let g = GraphBuilder::new("nearest");
    let image = g.node("image").with("file", g.param("map", texture));
    let texel = image.with("filtertype", "closest").out::<[f32; 4]>();
    g.output("out", texel.x().extend(texel.y() * texel.w()).extend(texel.z()));
    g.finish().unwrap().into()
}

#[test]
#[ignore = "slow, so `release-check` runs it"]
fn every_format_gives_its_channels_with_the_first_row_at_the_top() {
    use PixelFormat::*;
    // Each holds 0.25, 0.5, 0.75 and 0.5 in the channels that it has.
    let bytes = [64u8, 128, 191, 128];
    let shorts = [0x4000u16, 0x8000, 0xbfff, 0x8000];
    let halves = [0x3400u16, 0x3800, 0x3a00, 0x3800];
    let floats = [0.25f32, 0.5, 0.75, 0.5];
    let (grey, rg) = ([0.25; 3], [0.25, 0.5, 0.0]);
    let (rgb, rgba) = ([0.25, 0.5, 0.75], [0.25, 0.25, 0.75]);
    let cases: [(PixelFormat, &[u8], [f32; 3]); 13] = [
        (Grey8, &bytes, grey),
        (Rg8, &bytes, rg),
        (Rgb8, &bytes, rgb),
        (Rgba8, &bytes, rgba),
        (Grey16, cast_slice(&shorts), grey),
        (Rg16, cast_slice(&shorts), rg),
        (Rgba16, cast_slice(&shorts), rgba),
        (R16Float, cast_slice(&halves), grey),
        (Rg16Float, cast_slice(&halves), rg),
        (Rgba16Float, cast_slice(&halves), rgba),
        (R32Float, cast_slice(&floats), grey),
        (Rg32Float, cast_slice(&floats), rg),
        (Rgba32Float, cast_slice(&floats), rgba),
    ];
    for (format, channels, expected) in cases {
        // Rows of three pixels need no padding. Only the last pixel of the top row is lit.
        let size = format.pixel_bytes();
        let mut pixels = vec![0; 6 * size];
        pixels[2 * size..3 * size].copy_from_slice(&channels[..size]);
        let material = nearest(Texture::from_pixels("map", 3, 2, format, &pixels).unwrap());
        let at = |u: f32, v: f32| if u > 2.0 / 3.0 && v > 0.5 { expected } else { [0.0; 3] };
        println!("{format:?}");
        files().assert_bakes(&material, at);
        let pack = Pack::from_bytes("a.mglib", packed(material.clone())).unwrap();
        files().assert_bakes(&pack.material("nearest").unwrap(), at);
        let saved = files().loader().load_bytes("a.mat.toml", material.to_toml("a.mat.toml"));
        assert_eq!(
            saved.into_material().unwrap().get("map").unwrap(),
            material.get("map").unwrap()
        );
    }
}

#[test]
fn pixels_override_a_file_and_have_the_same_mip_levels() {
    let checker =
        |at: usize| if (at + at / 16).is_multiple_of(2) { [255; 4] } else { [0, 0, 0, 255] };
    let texels: Vec<[u8; 4]> = (0..256).map(checker).collect();
    let g = GraphBuilder::new("far");
    // Sixteen texels fall in each pixel, and level 0 would give a white one.
    let uv = g.uv() * 4.0 + [0.5 / 16.0, -0.5 / 16.0];
    g.output("out", g.param("map", Texture::new("checker.png")).sample::<Color>(uv));
    let material = g.finish().unwrap().into();

    let mut renderer = files().with("checker.png", png(16, &texels)).renderer();
    let template = renderer.library.add(&material).unwrap();
    let map = renderer.library.param::<Texture>(template, "map").unwrap();
    let of_file = renderer.draw_rig(template, Rig::Square, 4).unwrap().pixel(1, 1);
    assert_close(&of_file[..3], &[0.5; 3], 0.01);
    let bytes = renderer.library.stats().texture_bytes;

    // Images of one name and size are still told apart.
    for (texels, expected) in
        [(texels, of_file), (vec![[0, 255, 0, 255]; 256], [0.0, 1.0, 0.0, 1.0])]
    {
        let texture =
            Texture::from_pixels("live", 16, 16, PixelFormat::Rgba8, texels.as_flattened());
        renderer.library.set(template, map, texture.unwrap()).unwrap();
        assert_eq!(renderer.draw_rig(template, Rig::Square, 4).unwrap().pixel(1, 1), expected);
        renderer.library.collect();
        assert_eq!(renderer.library.stats().texture_bytes, bytes);
    }
}

#[test]
fn integers_are_srgb_colours_and_floats_are_linear() {
    for (format, pixel, expected) in [
        (PixelFormat::Grey8, &[128][..], 0.2159),
        (PixelFormat::Grey16, &0x8080u16.to_le_bytes(), 0.2159),
        (PixelFormat::R32Float, &4.0f32.to_le_bytes(), 4.0),
        (PixelFormat::R32Float, &f32::NAN.to_le_bytes(), 0.0),
    ] {
        let g = GraphBuilder::new("color");
        let texture = Texture::from_pixels("", 1, 1, format, pixel).unwrap();
        g.output("out", g.value(texture).sample::<Rgba>(g.uv()));
        files().assert_bakes(&g.finish().unwrap().into(), |_, _| [expected]);
    }
}

#[test]
fn a_wrong_size_or_length_is_refused() {
    let refusal = |width, height, length| {
        Texture::from_pixels("map", width, height, PixelFormat::Rg16, &vec![0; length]).unwrap_err()
    };
    assert_eq!(
        refusal(3, 2, 25).message(),
        "the image `map` has 3 by 2 pixels, which take 24 bytes as Rg16, not 25"
    );
    assert_eq!(refusal(3, 2, 23).code(), Code::InvalidValue);
    assert_eq!(refusal(0, 2, 0).code(), Code::InvalidValue);
    assert_eq!(refusal(1 << 15, 1 << 15, 0).code(), Code::InvalidValue);
    assert_eq!(refusal(u32::MAX, u32::MAX, 4).code(), Code::Limit);
}
