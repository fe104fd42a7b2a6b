//! Sets of UDIM tiles.

use matgraph::packing::Packer;
use matgraph::{Code, Pack};
use matgraph_render::Rig;

use super::grey_png;
use crate::support::stage::add;
use crate::support::{assert_close, files, pixel_png, png, summary};

#[test]
fn a_large_tile_keeps_its_texels_beside_a_small_one_in_any_row() {
    let stripes = grey_png(8, [0, 255].repeat(32));
    for (set, first, far) in [
        ("t.<udim>.png", "t.1001.png", "t.1302.png"),
        ("t_<uvtile>.png", "t_u0_v0.png", "t_u1_v30.png"),
    ] {
        let files = files().with(first, pixel_png([255, 0, 0, 255])).with(far, stripes.clone());
        let at = |tile: &str| {
            files.unlit(
                &format!("image(file = '{set}', type = 'vector3', texcoord = uv + {tile})"),
                "",
            )
        };
        files.assert_bakes(&at("vec2(0, 0)"), |_, _| [1.0, 0.0, 0.0]);
        files.assert_bakes(&at("vec2(1, 30)"), |u, _| [(u * 8.0).floor() % 2.0; 3]);
    }
}

#[test]
fn no_tile_bleeds_into_another_at_any_mip_level() {
    let plain = |texel| png(32, &[texel; 1024]);
    let files = files()
        .with("t.1001.png", plain([255, 0, 0, 255]))
        .with("t.1002.png", plain([0, 255, 0, 255]))
        .with("t.1011.png", plain([0, 0, 255, 255]));
    let source = files.unlit("image(file = 't.<UDIM>.png', type = 'vector3')", "");
    let mut packer = Packer::default();
    packer.loader = files.loader();
    let pack =
        Pack::from_bytes("a.mglib", packer.pack(&[("a".into(), source.clone())], None).unwrap().0)
            .unwrap();
    for budget in [None, Some(0)] {
        let mut renderer = files.renderer_with(|options| options.shader_budget = budget);
        for material in [&source, &pack.material("test").unwrap()] {
            let instance = add(&mut renderer, material);
            for side in [1, 3, 11, 100] {
                println!("{budget:?}, {side} pixels");
                for pixel in renderer.draw_rig(instance, Rig::Square, side).unwrap().pixels() {
                    assert_close(&pixel[..3], &[1.0, 0.0, 0.0], 3e-3);
                }
            }
        }
    }
}

#[test]
fn a_row_that_is_longer_than_a_texture_is_folded_and_keeps_its_texels() {
    let mut files = files();
    for tile in 0..20 {
        let name = format!("t.{}.png", 1001 + tile);
        files = files.with(&name, grey_png(2048, [0, 10 * tile as u8].repeat(1024)));
    }
    let mut packer = Packer::default();
    packer.loader = files.loader();
    for (column, row, tile) in [(0, 0, 0), (7, 0, 7), (9, 1, 19), (-1, 2, 9)] {
        let at = format!("vec2({column} + uv.x / 256, {row} + 0.5)");
        let read = format!(
            "image(file = 't.<UDIM>.png', type = 'vector3', texcoord = {at}, filtertype = 'closest')"
        );
        let source = files.unlit(&read, "");
        assert!(files.evaluator(&source).warnings().is_empty());
        let bytes = packer.pack(&[("a".into(), source.clone())], None).unwrap().0;
        let packed = Pack::from_bytes("a.mglib", bytes).unwrap().material("test").unwrap();
        for material in [source, packed] {
            files.assert_bakes(&material, |u, _| [(u * 8.0).floor() % 2.0 * tile as f32 / 25.5; 3]);
        }
    }
}

#[test]
fn a_tile_that_is_reduced_or_left_out_gives_a_warning() {
    let tile = png(8, &[[255; 4]; 64]);
    let set = files().with("t.1001.png", tile.clone());
    for files in [
        set.clone().with("t.9999.png", tile.clone()),
        set.with("t.1021.png", tile).limited(|limits| limits.image_bytes = 256),
    ] {
        let material = files.unlit("image(file = 't.<UDIM>.png', type = 'vector3')", "");
        assert_eq!(summary(files.evaluator(&material).warnings()), [(Code::Limit, 0)]);
        files.assert_bakes(&material, |_, _| [1.0; 3]);
    }
}
