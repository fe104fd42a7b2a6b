//! Building graphs with the pointer and the keys.

use egui::{Event, Key, Modifiers, vec2};

use crate::desk::{BROWN, CONTROL, Desk, UNLIT, grey};

#[test]
fn a_material_is_built_from_nothing_saved_and_opened_again() {
    let mut desk = Desk::new(&[("new.mat.toml", "")]);
    desk.click("Node open_pbr_surface");
    desk.press(Modifiers::NONE, Key::Delete);
    assert!(desk.has("Problem: the material has nothing to draw"));

    let socket = desk.point("Output input surface");
    desk.drag(socket, socket - vec2(80.0, 0.0));
    desk.steps();
    desk.write("s");
    assert!(desk.has("Add surface_unlit") && !desk.has("Add sin"), "only what fits is offered");
    desk.pick("urface_unl");
    desk.harness.hover_at(desk.rect("Canvas").left_top() + vec2(260.0, 60.0));
    desk.press(Modifiers::SHIFT, Key::A);
    desk.pick("multiply");
    desk.enter("multiply_1 in1", "0.25");
    desk.enter("multiply_1 in2", "2");
    desk.join("multiply_1 output out", "surface_unlit_1 input emission_color");
    desk.settle();
    desk.assert_preview(grey(0.5));

    desk.click("Promote in1 to a parameter");
    desk.enter("value default", "0.1");
    desk.assert_preview(grey(0.2));
    desk.press(CONTROL, Key::Z);
    desk.assert_preview(grey(0.5));
    let promoted = desk.text();
    desk.press(CONTROL, Key::Z);
    assert!(!desk.has("Node value"));
    desk.press(CONTROL | Modifiers::SHIFT, Key::Z);
    desk.press(CONTROL, Key::S);
    assert_eq!(desk.read("new.mat.toml"), promoted);
    let offset = |desk: &Desk| desk.point("Node value") - desk.point("Node Output");
    let before = offset(&desk).normalized();

    desk.restart("new.mat.toml");
    desk.settle();
    desk.assert_preview(grey(0.5));
    assert!((offset(&desk).normalized() - before).length() < 0.02, "the nodes are where they were");
    let loaded =
        matgraph::Loader::default().load(desk.path("new.mat.toml")).into_material().unwrap();
    assert_eq!(loaded.get("value").unwrap(), &0.25.into());
}

#[test]
fn a_new_wire_shows_in_the_frame_that_makes_it() {
    let mut desk = Desk::new(&[("a.mat.toml", UNLIT)]);
    desk.harness.hover_at(desk.point("File"));
    desk.settle();
    desk.assert_preview(BROWN);
    let node = desk.rect("Node grey");
    desk.assert_pixel(node.min + vec2(0.25, 0.35) * node.width(), grey(0.2));

    desk.drag(desk.point("grey output out"), desk.point("surface_unlit input emission_color"));
    desk.assert_preview(grey(0.2));
    assert_eq!(desk.text(), UNLIT.replace("= \"color\"", "= \"grey\""));

    // A wire that is pulled out and dropped on nothing is gone.
    desk.steps();
    desk.drag(desk.point("grey input in1"), desk.rect("Canvas").left_top() + vec2(30.0, 30.0));
    desk.assert_preview([0; 3]);
}

#[test]
fn a_wrong_type_and_a_cycle_are_refused_with_the_reason() {
    let text = UNLIT.replace("[nodes]", "[nodes]\nafter = \"sin(grey)\"\nidle = \"cos(1)\"");
    let mut desk = Desk::new(&[("a.mat.toml", &text)]);
    desk.join("surface_unlit output out", "idle input in");
    assert!(desk.has("but gets surfaceshader") && !desk.has("`"));
    desk.join("after output out", "grey input in2");
    assert!(desk.has("form a cycle"));
    assert_eq!(desk.text(), text);
}

#[test]
fn nodes_are_boxed_copied_duplicated_deleted_and_collapsed() {
    let mut desk = Desk::new(&[("a.mat.toml", UNLIT)]);
    let (before, canvas) = (desk.rect("Node grey"), desk.rect("Canvas"));
    desk.harness.hover_at(before.center_top());
    desk.harness.event(Event::Zoom(0.8));
    desk.steps();
    let node = desk.rect("Node grey");
    assert!(
        (node.width() / before.width() - 0.8).abs() < 0.01
            && node.center_top().distance(before.center_top()) < 1.0
    );

    desk.drag(node.right_bottom() + vec2(15.0, 5.0), node.center());
    let copied = desk.copy();
    desk.harness.hover_at(canvas.left_top() + vec2(40.0, 40.0));
    desk.harness.event(Event::Paste(copied));
    desk.steps();
    assert!(desk.rect("Node grey_2").min.distance(canvas.left_top() + vec2(40.0, 40.0)) < 2.0);
    desk.press(CONTROL, Key::D);
    assert!(
        desk.text().contains(r#"grey_3 = { op = "multiply", in1 = "level", in2 = 1 }"#),
        "{}",
        desk.text()
    );
    desk.press(Modifiers::NONE, Key::Delete);
    assert!(!desk.text().contains("grey_3"));

    let header = desk.point("Node grey_2");
    desk.drag(header, header + vec2(100.0, 20.0));
    desk.steps();
    assert!(desk.point("Node grey_2").distance(header + vec2(100.0, 20.0)) < 2.0);
    desk.press(CONTROL, Key::G);
    desk.click("Enter subgraph");
    assert!(desk.has("Node grey_2") && !desk.has("Node surface_unlit"));
    desk.enter("grey_2 in2", "3");
    desk.click("Node Output");
    desk.enter("Name of out", "tripled");
    desk.click("Material");
    desk.enter("Subgraph", "triple");
    assert!(
        desk.text().contains("op = \"triple\"") && desk.text().contains("tripled = \"grey_2\"")
    );
    assert!(desk.has("Node group_1") && desk.editor().problems().is_empty());
    assert!(desk.text().contains("in2 = 3"));

    for _ in 0..8 {
        desk.press(CONTROL, Key::Z);
    }
    assert_eq!(desk.text(), UNLIT);
}

#[test]
fn a_loose_node_that_is_dropped_on_a_wire_goes_between_its_ends() {
    let layout = "[layout]\n'@' = [600, 0]\n'@/surface' = [300, 0]\ncolor = [-200, 0]\ngrey = [-200, 200]\nlevel = [-200, 400]\nwave = [50, 300]\n";
    let mut desk = Desk::new(&[(
        "a.mat.toml",
        &(UNLIT.replace("[nodes]", "[nodes]\nwave = { op = 'sqrt' }") + layout),
    )]);
    let middle =
        desk.point("grey output out").lerp(desk.point("surface_unlit input emission"), 0.5);
    desk.join("grey output out", "surface_unlit input emission");
    let header = desk.point("Node wave");
    desk.drag(header, header + (middle - desk.rect("Node wave").center()));
    assert!(
        desk.text().contains("wave = { op = 'sqrt', in = \"grey\" }")
            && desk.text().contains("emission = \"wave\""),
        "{}",
        desk.text()
    );
}
