//! Dropped images and texture sets, the image picker, and the export.

use egui::{Key, vec2};

use crate::desk::{BROWN, CONTROL, Desk, UNLIT, grey};

#[test]
#[ignore = "slow, so `release-check` runs it"]
fn a_dropped_set_becomes_the_surface_and_its_export_has_the_same_texels() {
    let mut desk = Desk::new(&[("a.mat.toml", "")]);
    desk.paint("set/rock_diff_1k.png", BROWN);
    desk.paint("set/rock_arm_1k.png", [200, 100, 0]);
    desk.paint("set/rock_nor_dx_1k.png", [128, 60, 236]);
    desk.paint("set/rock_disp_1k.png", [90; 3]);
    desk.drop_files(&["set"]);
    let text = desk.text();
    assert!(
        text.contains("roughness = \"arm_map.g\"") && text.contains("height = \"height_map\""),
        "{text}"
    );
    assert!(
        desk.has("Node tiling") && !desk.has("open_pbr") && desk.editor().problems().is_empty()
    );
    for (channel, wanted) in [("Colour only", BROWN), ("Roughness only", [100; 3])] {
        desk.click("Channel");
        desk.click(channel);
        desk.settle();
        desk.assert_preview(wanted);
    }

    for _ in 0..2 {
        desk.press(CONTROL, Key::E);
        desk.click("Size");
        desk.click("128");
        desk.click("Bake");
        desk.settle();
    }
    assert!(desk.has("exists; export elsewhere"));
    let texel = |name: &str| image::open(desk.path(name)).unwrap().into_rgb8().get_pixel(5, 5).0;
    assert_eq!(texel("a_baked/a_basecolor.png"), BROWN);
    assert_eq!(texel("a_baked/a_orm.png"), [200, 100, 0]);
    assert_eq!(texel("a_baked/a_normal.png"), [128, 195, 236]);
}

#[test]
fn an_image_gets_the_type_of_its_use_and_has_an_output_for_each_channel() {
    let mut desk = Desk::new(&[(
        "a.mat.toml",
        &UNLIT.replace("[nodes]", "[nodes]\nlit = { op = 'gltf_pbr' }"),
    )]);
    desk.paint("photo.png", BROWN);
    desk.paint("wall_rough.png", BROWN);
    desk.harness.hover_at(desk.rect("Canvas").left_top() + vec2(20.0, 10.0));
    desk.drop_files(&["photo.png", "wall_rough.png"]);
    assert!(
        desk.text().contains(r#"wall_rough = { op = "image", type = "float""#),
        "{}",
        desk.text()
    );
    desk.join("photo output r", "surface_unlit input emission_color");
    desk.settle();
    desk.assert_preview([BROWN[0]; 3]);
    assert!(desk.text().contains("emission_color = \"photo.r\"") && !desk.has("Node extract"));

    desk.press(CONTROL, Key::Z);
    desk.join("photo output out", "lit input normal");
    let text = desk.text();
    assert!(
        text.contains(r#"photo = { op = "image", type = "vector3""#)
            && text.contains("normal = \"normalmap_1\""),
        "{text}"
    );
}

#[test]
fn the_picker_shows_thumbnails_and_keeps_the_colour_space() {
    let map =
        "color = { type = 'texture', default = { path = 'old.png', color_space = 'lin_rec709' } }";
    let text = UNLIT
        .replace("color = \"#804020\"", map)
        .replace("= \"color\"", "= \"image(file = color, type = 'color3')\"");
    let mut desk = Desk::new(&[("a.mat.toml", &text)]);
    desk.paint("old.png", BROWN);
    desk.paint("new.png", [51; 3]);
    desk.click("color");
    let thumbnail = desk.rect("new.png").left_center() - vec2(26.0, 0.0);
    desk.wait_until(|desk| desk.pixel_at(thumbnail) == [51; 3]);
    desk.click("new.png");
    desk.click("Use image");
    desk.settle();
    desk.assert_preview(grey(0.2));
}
