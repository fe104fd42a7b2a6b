//! The panel of parameters, and the preview above it.

use base64::prelude::{BASE64_STANDARD, Engine};
use egui::{Key, Modifiers, vec2};
use egui_kittest::Harness;
use egui_kittest::kittest::Queryable;
use matgraph::animation::{Animation, Wave};
use matgraph::{Library, Loader, Options};
use matgraph_editor::Panel;

use crate::desk::{BROWN, CONTROL, Desk, UNLIT, grey, screen};

#[test]
#[ignore = "slow, so `release-check` runs it"]
fn dragging_a_slider_builds_no_pipeline_and_is_one_step_of_the_history() {
    // Hand-written code cannot be interpreted, so this material has a pipeline of its own to rebuild.
    let text =
        UNLIT.replace("= \"color\"", "= \"same(x = grey)\"") + "\n[custom]\nsame = \"same.wgsl\"\n";
    let mut desk =
        Desk::new(&[("a.mat.toml", &text), ("same.wgsl", "fn same(x: f32) -> f32 { return x; }")]);
    desk.harness.hover_at(desk.point("File"));
    desk.settle();
    let (built, slider) = (desk.editor().jobs(), desk.rect("level"));

    desk.harness.hover_at(slider.center());
    desk.harness.drag_at(slider.center());
    let mut last = desk.pixel_at(desk.point("Preview"));
    for step in 1..=100 {
        desk.harness
            .hover_at(slider.center() + vec2(10.0 + step as f32 * slider.width() / 100.0, 0.0));
        desk.harness.step();
        if step % 15 == 1 && step < 50 {
            let pixel = desk.pixel_at(desk.point("Preview"));
            assert!(
                pixel[0] > std::mem::replace(&mut last, pixel)[0],
                "the picture follows the drag"
            );
        }
    }
    desk.release(slider.center());
    desk.settle();
    desk.assert_preview(grey(0.6));
    assert_eq!(desk.editor().jobs(), built);
    assert_eq!(desk.text(), text.replace("default = 0.2", "default = 0.6"));
    desk.press(CONTROL, Key::Z);
    assert_eq!(desk.text(), text);
}

#[test]
#[ignore = "slow, so `release-check` runs it"]
fn an_instance_shows_only_the_panel_and_its_overrides_can_be_reset() {
    let child = "format = 1\nparent = 'a.mat.toml'\n\n[values]\ncolor = '#204080'\n";
    let mut desk = Desk::new(&[("child.mat.toml", child), ("a.mat.toml", UNLIT)]);
    desk.settle();
    desk.assert_preview([0x20, 0x40, 0x80]);
    assert!(!desk.has("Canvas") && desk.has("Reset color") && !desk.has("Reset level"));

    desk.click("color");
    desk.enter("Hex colour", "408020");
    desk.assert_preview([0x40, 0x80, 0x20]);
    assert_eq!(desk.text(), child.replace("'#204080'", "\"#408020\""));
    desk.press(Modifiers::NONE, Key::Escape);
    desk.click("Reset color");
    desk.assert_preview(BROWN);

    desk.click("Render state");
    desk.click("Cull");
    desk.click("none");
    desk.click("Animate level");
    desk.enter("level period", "4");
    desk.press(CONTROL, Key::S);
    let saved = Loader::default().load(desk.path("child.mat.toml")).into_material().unwrap();
    assert!(saved.state().is_double_sided());
    let wave = Animation::wave(Wave::Sine, [0.2, 0.6], 4.0, 0.0);
    assert_eq!(saved.animations().next().unwrap().1, &wave);
    desk.click("Reset level");
    desk.click("Reset Cull");
    assert!(!desk.text().contains("level") && !desk.text().contains("double_sided"));

    // It follows a parent that is edited in another tab, and not yet saved.
    desk.click("An instance of a.mat.toml");
    desk.click("color default");
    desk.enter("Hex colour", "#102030");
    desk.click("child.mat.toml *");
    desk.assert_preview([0x10, 0x20, 0x30]);
}

#[test]
fn an_image_is_chosen_and_followed_on_disk() {
    let text = "format = 1\n[parameters]\nmap = { type = 'texture' }\n[outputs]\nout = \"image(file = map, type = 'color3')\"\n";
    let mut desk = Desk::new(&[("a.mat.toml", text)]);
    let paint = |desk: &Desk, side, color| {
        image::RgbImage::from_pixel(side, side, image::Rgb(color))
            .save(desk.path("a b.png"))
            .unwrap()
    };
    paint(&desk, 2, BROWN);
    desk.click("map");
    desk.click("a b.png");
    desk.click("Use image");
    desk.settle();
    desk.assert_preview(BROWN);
    assert!(desk.text().contains("default = \"a b.png\""));

    paint(&desk, 40, [10, 100, 150]);
    desk.pause();
    desk.settle();
    desk.assert_preview([10, 100, 150]);
}

#[test]
#[ignore = "slow, so `release-check` runs it"]
fn the_preview_orbits_and_takes_other_shapes_and_lights() {
    let text = "format = 1\n[outputs]\nout = 'saturate(normal) * 0.5'\n";
    let corners: Vec<u8> = [-1.0f32, -1.0, 0.0, 1.0, -1.0, 0.0, 0.0, 1.0, 0.0]
        .iter()
        .flat_map(|x| x.to_le_bytes())
        .collect();
    let triangle = format!(
        r#"{{"asset": {{"version": "2.0"}}, "scenes": [{{"nodes": [0]}}], "nodes": [{{"mesh": 0}}],
        "meshes": [{{"primitives": [{{"attributes": {{"POSITION": 0}}}}]}}], "bufferViews": [{{"buffer": 0, "byteLength": 36}}],
        "accessors": [{{"bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3", "min": [-1, -1, 0], "max": [1, 1, 0]}}],
        "buffers": [{{"byteLength": 36, "uri": "data:application/octet-stream;base64,{}"}}]}}"#,
        BASE64_STANDARD.encode(corners)
    );
    let mut desk = Desk::new(&[("a.mat.toml", text), ("triangle.gltf", &triangle)]);
    let (preview, half) = (desk.rect("Preview"), grey(0.5)[0]);
    let corner = preview.center() + vec2(0.4, -0.4) * preview.height();
    desk.settle();
    let front = desk.pixel_at(preview.center());
    let backdrop = desk.pixel_at(corner);
    assert!(front[2].abs_diff(half) <= 2 && front[0] < 20, "{front:?}");

    // A quarter of a turn, at a hundredth of a radian for each point.
    desk.drag(preview.center() + vec2(80.0, 0.0), preview.center() - vec2(77.0, 0.0));
    let side = desk.pixel_at(preview.center());
    assert!(side[0].abs_diff(half) <= 2 && side[2] < 20, "{side:?}");

    desk.click("Shape");
    desk.click("Plane");
    desk.assert_pixel(corner, [0, 0, half]);
    desk.click("Shape");
    desk.click("Model…");
    desk.enter("File name", "triangle.gltf");
    desk.settle();
    desk.assert_preview([0, 0, half]);
    desk.assert_pixel(corner, backdrop);

    image::Rgb32FImage::from_pixel(8, 4, image::Rgb([0.25; 3])).save(desk.path("sky.hdr")).unwrap();
    desk.click("Environment");
    desk.click("Image…");
    desk.enter("File name", "sky.hdr");
    desk.settle();
    desk.assert_pixel(corner, grey(0.25));
}

#[test]
fn the_panel_edits_an_instance_in_another_tool() {
    let screen = screen();
    let mut library = Library::new(&screen.device, &screen.queue, Options::default());
    let text = format!("{UNLIT}[switches]\nworn = false");
    let template =
        library.add(&Loader::default().load_bytes("a.mat.toml", text).materials[0]).unwrap();
    let instance = library.instantiate(template).unwrap();
    let tool = |ui: &mut egui::Ui, library: &mut Library| {
        for change in Panel::new(library, instance).unwrap().show(ui) {
            change.apply(library, instance).unwrap();
        }
    };
    let mut harness = Harness::new_ui_state(tool, library);
    for (label, wanted) in [("worn", true), ("Reset worn", false)] {
        harness.get_all_by_label(label).last().unwrap().click();
        harness.run();
        assert_eq!(harness.state().get(instance, "worn").unwrap(), &wanted.into());
        assert_eq!(harness.state().get(template, "worn").unwrap(), &false.into());
    }
}

#[test]
#[ignore = "slow, so `release-check` runs it"]
fn a_drag_in_a_large_graph_shows_at_once_and_is_written_when_it_ends() {
    let filler: String = (0..150).map(|node| format!("spare{node} = 'sin({node})'\n")).collect();
    let text =
        UNLIT.replace("= \"color\"", "= \"grey\"").replace("[surface]", &(filler + "[surface]"));
    let mut desk = Desk::new(&[("a.mat.toml", &text)]);
    desk.settle();
    // The slider stops at its end, and a free value moves by 0.005 for each point.
    let edits = [
        ("level", 300.0, 0.6, ("default = 0.2", "default = 0.6")),
        ("grey in2", -100.0, 0.3, ("in2 = 1", "in2 = 0.5")),
    ];
    for (label, way, level, (old, new)) in edits {
        let (before, start) = (desk.text(), desk.point(label));
        desk.harness.hover_at(start);
        desk.harness.drag_at(start);
        desk.harness.hover_at(start + vec2(way / 2.0, 0.0));
        desk.harness.hover_at(start + vec2(way, 0.0));
        desk.harness.step();
        desk.assert_preview(grey(level));
        assert_eq!(desk.text(), before);
        desk.release(start + vec2(way, 0.0));
        desk.assert_preview(grey(level));
        assert_eq!(desk.text(), before.replace(old, new));
        // The text is read over the next frames, and the old value shows in none of them.
        for _ in 0..2 {
            desk.harness.step();
            desk.assert_preview(grey(level));
        }
    }
    for _ in 0..2 {
        desk.press(CONTROL, Key::Z);
    }
    assert_eq!(desk.text(), text);
}
