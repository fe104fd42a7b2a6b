//! The preview's shapes, light and memory.

use egui::vec2;
use matgraph_editor::Options;

use crate::desk::{BROWN, Desk, UNLIT, grey};

#[test]
#[ignore = "slow, so `release-check` runs it"]
fn the_shape_the_exposure_the_background_and_the_tabs_come_back() {
    let remembering = |folder: &std::path::Path| {
        let mut options = Options::default();
        options.memory = Some(folder.join("state/editor.toml"));
        options
    };
    let dim = UNLIT.replace("= \"color\"", "= \"grey\"");
    let mut desk = Desk::with_options(&[("a.mat.toml", UNLIT), ("b.mat.toml", &dim)], remembering);
    desk.open("b.mat.toml");
    for shape in ["Cube", "Cylinder", "Shader ball"] {
        desk.click("Shape");
        desk.click(shape);
        desk.settle();
        desk.assert_preview(grey(0.2));
    }
    desk.click("Lighting");
    desk.enter("Exposure", "1");
    desk.click("Grey");

    desk.restart_with("", remembering(desk.folder.path()));
    desk.settle();
    let preview = desk.rect("Preview");
    desk.assert_preview(grey(0.4));
    desk.assert_pixel(preview.min + vec2(3.0, 3.0), grey(0.36));
    let beside_the_foot = desk.pixel_at(preview.lerp_inside(vec2(0.22, 0.87)));
    assert!(beside_the_foot[0] < grey(0.34)[0], "there is no shadow: {beside_the_foot:?}");
    assert!(desk.has("Close a.mat.toml"));
}

#[test]
#[ignore = "slow, so `release-check` runs it"]
fn the_light_turns_the_flat_view_is_large_and_glass_has_something_behind_it() {
    let mut desk = Desk::new(&[
        ("a.mat.toml", "format = 1\n[surface]\ntransmission_weight = 0"),
        ("b.mat.toml", UNLIT),
    ]);
    desk.click("Environment");
    desk.click("Sun only");
    let [left, right] = [0.25, 0.75].map(|x| desk.rect("Preview").lerp_inside(vec2(x, 0.5)));
    for (degrees, lit, dark) in [("0", left, right), ("80", right, left)] {
        desk.click("Lighting");
        desk.enter("Rotation", degrees);
        desk.click("Lighting");
        desk.settle();
        assert!(desk.pixel_at(lit)[0] > desk.pixel_at(dark)[0] + 60);
    }
    desk.enter("open_pbr_surface specular_roughness", "0");
    desk.enter("open_pbr_surface transmission_weight", "1");
    desk.settle();
    let across = Vec::from_iter(
        (2..9).map(|step| desk.pixel_at(left.lerp(right, step as f32 / 10.0) + vec2(0.0, 25.0))[0]),
    );
    assert!(across.iter().max().unwrap() - across.iter().min().unwrap() > 40, "{across:?}");

    desk.open("b.mat.toml");
    desk.click("Flat view");
    desk.settle();
    let large = desk.rect("Preview");
    assert!(large.height() > 600.0);
    desk.assert_pixel(large.center() + vec2(0.45, 0.45) * large.height(), BROWN);
}
