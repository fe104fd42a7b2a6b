//! What makes a graph quick to build and easy to read: conversions, search, ramps, frames and the like.

use egui::{Key, Modifiers, vec2};

use crate::desk::{CONTROL, Desk, grey};

const CHAIN: &str = "format = 1
[parameters]
level = 0.2
color = { type = 'color3', default = [0.5, 0.25, 1] }
[nodes]
twice = { op = 'multiply', in1 = 'level', in2 = 2 }
[surface]
model = 'surface_unlit'
emission = 'twice'
[layout]
'@' = [700, 0]
'@/surface' = [400, 0]
twice = [50, 90]
level = [-200, 150]
color = [-200, 330]
";

#[test]
fn a_node_is_muted_previewed_found_and_deleted_with_its_wire_kept() {
    let mut desk = Desk::new(&[(
        "a.mat.toml",
        &CHAIN.replace("emission = ", "emission_color = 0.5\nemission = "),
    )]);
    desk.menu("Node twice", "Mute");
    desk.press(CONTROL, Key::S);
    desk.restart("a.mat.toml");
    desk.settle();
    desk.assert_preview(grey(0.1));
    desk.menu("Node twice", "Unmute");
    desk.settle();
    desk.assert_preview(grey(0.2));
    for wanted in [0.4, 0.2] {
        desk.press(Modifiers::NONE, Key::V);
        desk.settle();
        desk.assert_preview(grey(wanted));
    }

    desk.click("Node level");
    desk.press(CONTROL, Key::F);
    desk.pick("multiply");
    assert!(desk.rect("Node twice").center().distance(desk.point("Canvas")) < 2.0);
    desk.press(CONTROL, Key::Delete);
    assert!(desk.text().contains("emission = \"level\"") && !desk.text().contains("twice"));
}

#[test]
fn frames_comments_reroutes_and_alignment_are_saved_and_outlast_an_outside_edit() {
    let mut desk = Desk::new(&[("a.mat.toml", CHAIN)]);
    desk.double_click(
        desk.point("twice output out").lerp(desk.point("surface_unlit input emission"), 0.5),
    );
    assert!(desk.rect("Node dot_1").width() < 50.0 && desk.text().contains("emission = \"dot_1\""));

    desk.drag(desk.rect("Node color").right_bottom() + vec2(9.0, 9.0), desk.point("Node level"));
    desk.steps();
    desk.press(Modifiers::SHIFT, Key::Q);
    let [level, color] = ["Node level", "Node color"].map(|label| desk.rect(label));
    assert!(level.top() == color.top() && !level.intersects(color));
    desk.press(CONTROL, Key::Z);
    desk.press(CONTROL, Key::J);
    desk.double_click(desk.point("Frame: Frame"));
    desk.retype("Inputs");
    desk.drag(desk.point("Frame: Inputs"), desk.point("Frame: Inputs") + vec2(0.0, 60.0));
    desk.harness.hover_at(desk.rect("Canvas").left_top() + vec2(50.0, 50.0));
    desk.press(Modifiers::NONE, Key::C);
    desk.double_click(desk.point("Comment: Comment"));
    desk.retype("Mind the gap");
    desk.click("Node level");
    desk.enter("Name", "gain");
    assert!((desk.rect("Node gain").top() - level.top() - 60.0).abs() < 2.0);
    desk.press(CONTROL, Key::S);
    assert!(
        desk.read("a.mat.toml").contains(r#""frame Inputs" = { nodes = ["gain", "color"] }"#),
        "{}",
        desk.text()
    );

    desk.restart("a.mat.toml");
    assert!(desk.has("Frame: Inputs") && desk.has("Comment: Mind the gap"));
    let inside = desk.rect("Node gain").center_bottom() + vec2(0.0, 5.0);
    desk.drag(desk.point("Node twice"), inside);
    desk.press(CONTROL, Key::S);
    assert!(desk.text().contains(r#"nodes = ["gain", "color", "twice"]"#), "{}", desk.text());
    let (saved, place) = (desk.text(), desk.rect("Node color"));
    let many = (0..12)
        .fold("[nodes]".to_owned(), |text, number| format!("{text}\nn{number} = 'sin(gain)'"));
    let grown = saved.replace("[nodes]", &many);
    for text in [&grown, &grown[..grown.find("[layout]").unwrap()]] {
        std::fs::write(desk.path("a.mat.toml"), text).unwrap();
        desk.pause();
        assert_eq!((desk.text().as_str(), desk.rect("Node color")), (text, place));
    }
}

#[test]
fn a_colour_on_a_number_gets_its_conversion_and_an_opacity_its_blending() {
    let mut desk = Desk::new(&[("a.mat.toml", CHAIN)]);
    desk.join("color output out", "twice input in1");
    desk.settle();
    let luminance = 0.2126 * 0.5 + 0.7152 * 0.25 + 0.0722;
    desk.assert_preview(grey(2.0 * luminance));
    desk.enter("surface_unlit opacity", "0");
    desk.settle();
    let backdrop = desk.pixel_at(desk.rect("Preview").min + vec2(3.0, 3.0));
    desk.assert_preview(backdrop);
    assert!(desk.editor().problems().is_empty());
}

#[test]
#[ignore = "slow, so `release-check` runs it"]
fn a_gradient_and_a_curve_are_found_by_other_names_and_edited_without_a_new_pipeline() {
    let mut desk = Desk::new(&[("a.mat.toml", CHAIN)]);
    let outlet = desk.point("level output out");
    desk.drag(outlet, outlet + vec2(90.0, 120.0));
    desk.pick("color ramp");
    desk.join("gradient_1 output out", "surface_unlit input emission_color");
    desk.click("gradient_1 stops");
    let bar = desk.rect("gradient_1 stops area");
    desk.click_at(bar.lerp_inside(vec2(0.5, 0.3)));
    desk.settle();
    desk.assert_preview(grey(0.4 * 0.2));
    let (jobs, stop) = (desk.editor().jobs(), desk.point("gradient_1 stops point 2"));
    desk.drag(stop, stop - vec2(0.25 * bar.width(), 0.0));
    desk.settle();
    desk.assert_preview(grey(0.4 * 0.4));
    assert_eq!(desk.editor().jobs(), jobs);

    desk.click_at(desk.rect("Canvas").left_top() + vec2(5.0, 5.0));
    let inlet = desk.point("surface_unlit input emission");
    desk.drag(inlet, inlet - vec2(60.0, 200.0));
    desk.steps();
    desk.drag(inlet, inlet - vec2(200.0, 260.0));
    desk.pick("float curve");
    desk.click("curve_1 points");
    desk.click_at(desk.rect("curve_1 points area").lerp_inside(vec2(0.5, 0.25)));
    desk.settle();
    desk.assert_preview(grey(0.75 * 0.4));
}

#[test]
fn the_palette_has_categories_and_a_numbered_choice_has_names() {
    let mut desk = Desk::new(&[("a.mat.toml", &CHAIN.replace("in1 = 'level'", "in1 = 'color.r'"))]);
    desk.click("extract index");
    desk.click("G or Y");
    desk.settle();
    desk.assert_preview(grey(0.5));
    desk.harness.hover_at(desk.rect("Canvas").left_top() + vec2(20.0, 20.0));
    desk.press(Modifiers::SHIFT, Key::A);
    desk.steps();
    desk.click("Category Pattern");
    assert!(desk.has("Add art.voronoi") && !desk.has("Add mix"));
    desk.click("Category Pattern");
    desk.pick("lerp");
    assert!(desk.has("Node mix_1") && desk.has("Factor"));
}
