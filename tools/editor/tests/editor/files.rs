//! Saving, reloading, recovering, and the browser.

use egui::{Key, Modifiers, ViewportCommand, ViewportEvent, ViewportId};
use matgraph::files::{DirectoryResolver, Limits};
use matgraph::{Loader, Material};
use matgraph_editor::Options;

use crate::desk::{CONTROL, Desk, UNLIT};

const XML: &str = r#"<?xml version="1.0"?>
<materialx version="1.39">
  <!-- Keep this. -->
  <standard_surface name="shader" type="surfaceshader">
    <input name="base" type="float" value="0.5" uiname="Base" />
  </standard_surface>
  <surfacematerial name="first" type="material">
    <input name="surfaceshader" type="surfaceshader" nodename="shader" />
  </surfacematerial>
  <surface_unlit name="other" type="surfaceshader" />
  <surfacematerial name="second" type="material">
    <input name="surfaceshader" type="surfaceshader" nodename="other" />
  </surfacematerial>
</materialx>
"#;

fn load(desk: &Desk, name: &str) -> Vec<Material> {
    Loader::default().load(desk.path(name)).materials
}

#[test]
fn a_save_changes_only_the_edit_in_toml_json_and_materialx() {
    let toml = format!("\u{feff}{}", UNLIT.replace('\n', "\r\n"));
    let json = "{\n  // Keep this.\n  \"format\": 1,\n  \"parameters\": { \"level\": 0.2, /* and this */ \"other\": 1e0 },\n  \"outputs\": { \"out\": \"level  * other\" },\n}\n";
    let mut desk = Desk::new(&[("a.mat.toml", &toml), ("b.mat.json", json), ("c.mtlx", XML)]);
    for (name, text) in [("a.mat.toml", &*toml), ("b.mat.json", json)] {
        let path = desk.path(name);
        desk.harness.state_mut().open(&path, None);
        desk.steps();
        desk.enter("level", "0.35");
        desk.press(CONTROL, Key::S);
        assert_eq!(desk.read(name), text.replace("0.2,", "0.35,"));
    }

    desk.press(CONTROL, Key::O);
    desk.enter("File name", "c.mtlx");
    desk.enter("Base", "0.75");
    desk.enter("shader metalness", "1");
    desk.press(CONTROL, Key::S);
    let added = "\n    <input name=\"metalness\" type=\"float\" value=\"1\" />\n  </standard";
    let patched = XML.replace("0.5", "0.75").replace("\n  </standard", added);
    assert_eq!(desk.read("c.mtlx"), patched);
}

#[test]
fn gltf_and_read_only_files_are_saved_under_another_name() {
    let gltf = r#"{"asset": {"version": "2.0"}, "materials": [{"name": "paint", "pbrMetallicRoughness": {"roughnessFactor": 0.25}}]}"#;
    let child = "format = 1\nparent = 'model.gltf#paint'\n";
    let mut desk = Desk::new(&[("model.gltf", gltf), ("child.mat.toml", child)]);
    desk.press(CONTROL, Key::S);
    desk.enter("File name", "paint");
    assert_eq!(load(&desk, "paint.mat.toml")[0], load(&desk, "model.gltf")[0]);
    desk.press(CONTROL | Modifiers::SHIFT, Key::S);
    desk.enter("File name", "paint.mtlx");
    assert_eq!(load(&desk, "paint.mtlx")[0].get("roughnessFactor").unwrap(), &0.25.into());

    let mut permissions = desk.path("child.mat.toml").metadata().unwrap().permissions();
    permissions.set_readonly(true);
    std::fs::set_permissions(desk.path("child.mat.toml"), permissions).unwrap();
    desk.restart("child.mat.toml");
    desk.enter("roughnessFactor", "0.5");
    desk.press(CONTROL, Key::S);
    assert!(desk.has("is read-only"));
    desk.enter("File name", "deeper/copy.mat.json");
    assert_eq!(desk.read("child.mat.toml"), child);
    assert_eq!(load(&desk, "deeper/copy.mat.json")[0].get("roughnessFactor").unwrap(), &0.5.into());
}

#[test]
fn a_usd_material_is_edited_and_saved_under_another_name() {
    let mut desk =
        Desk::new(&[("car.usda", include_str!("../../../../tests/usd/text/asset.usda"))]);
    desk.enter("roughness", "0.75");
    desk.press(CONTROL, Key::S);
    desk.enter("File name", "paint");
    let saved = &load(&desk, "paint.mat.toml")[0];
    assert_eq!(saved.get("roughness").unwrap(), &0.75.into());
    assert_eq!(saved.get("color").unwrap(), &matgraph::Value::Color3([0.8, 0.1, 0.1]));
}

#[test]
fn a_change_on_disk_is_followed_unless_it_would_lose_edits() {
    let mut desk = Desk::new(&[("a.mat.toml", UNLIT)]);
    let [first, second] = ["# One.\n", "# Two more.\n"].map(|line| format!("{line}{UNLIT}"));
    std::fs::write(desk.path("a.mat.toml"), &first).unwrap();
    desk.pause();
    assert_eq!(desk.text(), first);

    desk.enter("level", "0.35");
    let edited = desk.text();
    std::fs::write(desk.path("a.mat.toml"), &second).unwrap();
    desk.press(CONTROL, Key::S);
    assert_eq!((desk.read("a.mat.toml"), desk.text()), (second.clone(), edited.clone()));
    desk.click("Reload");
    assert_eq!(desk.text(), second);
    desk.press(CONTROL, Key::Z);
    assert_eq!(desk.text(), edited);
}

#[test]
fn unsaved_work_outlives_a_crash_and_closing_asks_about_it() {
    let mut desk = Desk::new(&[("a.mat.toml", UNLIT)]);
    desk.enter("level", "0.35");
    let edited = desk.text();
    desk.pause();
    desk.restart("a.mat.toml");
    assert!(desk.has("recovered"));
    assert_eq!((desk.text(), desk.read("a.mat.toml")), (edited.clone(), UNLIT.into()));

    desk.harness
        .input_mut()
        .viewports
        .entry(ViewportId::ROOT)
        .or_default()
        .events
        .push(ViewportEvent::Close);
    desk.harness.step();
    assert!(
        desk.harness.output().viewport_output[&ViewportId::ROOT]
            .commands
            .contains(&ViewportCommand::CancelClose)
    );
    desk.steps();
    desk.click("Cancel");
    desk.press(CONTROL, Key::W);
    desk.click("Save");
    assert_eq!((desk.editor().text(), desk.read("a.mat.toml")), (None, edited.clone()));

    desk.restart("a.mat.toml");
    desk.enter("level", "0.5");
    desk.pause();
    desk.press(CONTROL, Key::W);
    desk.click("Discard");
    desk.pause();
    assert_eq!(
        (desk.read("a.mat.toml"), desk.folder.path().read_dir().unwrap().count()),
        (edited, 1)
    );
}

#[test]
fn a_file_that_cannot_be_read_is_mended_as_text_and_never_overwritten() {
    let broken = "{ \"format\": 1, \"surface\": {} ";
    let mut desk = Desk::new(&[("a.mat.json", broken)]);
    desk.press(CONTROL, Key::S);
    assert_eq!(desk.read("a.mat.json"), broken);
    desk.click(&format!("Problem: {}", desk.editor().problems()[0].message()));
    desk.press(Modifiers::NONE, Key::End);
    desk.write("}");
    desk.press(CONTROL, Key::S);
    desk.pause();
    desk.click("Graph");
    assert!(desk.has("Node open_pbr_surface") && desk.editor().problems().is_empty());
}

#[test]
fn the_browser_shows_sharing_and_edits_and_builds_the_libraries() {
    let noisy = "format = 1\n[surface]\nbase_color = 'fractal3d() * worleynoise3d()'\n";
    let project = "[[library]]\ninputs = ['.']\noutput = 'game.mglib'\n";
    let mut desk = Desk::new(&[
        ("a.mat.toml", UNLIT),
        ("b.mat.toml", &UNLIT.replace("#804020", "#206060")),
        ("c.mat.toml", noisy),
        ("matgraph.toml", project),
    ]);
    desk.settle();
    let row = desk.rect("Open b");
    desk.assert_pixel(row.left_center() + egui::vec2(row.height() / 2.0, 0.0), [0x20, 0x60, 0x60]);
    assert!(desk.has("shader 1, with 1 more") && desk.has("own shader") && !desk.has("modified"));
    desk.click("Open b");
    desk.enter("level", "0.35");
    assert!(row.contains_rect(desk.rect("modified")));

    desk.press(CONTROL, Key::S);
    desk.click("Build libraries");
    desk.settle();
    assert_eq!(load(&desk, "game.mglib")[1].get("level").unwrap(), &0.35.into());
    let path = desk.path("game.mglib");
    desk.harness.state_mut().open(&path, None);
    desk.settle();
    desk.assert_preview(crate::desk::BROWN);
}

#[test]
fn an_instance_leads_to_the_very_material_that_is_its_parent() {
    let child = "format = 1\nparent = 'c.mtlx#second'\n";
    let mut desk = Desk::new(&[("child.mat.toml", child), ("c.mtlx", XML)]);
    desk.click("An instance of c.mtlx");
    assert!(desk.has("c.mtlx#second"), "{}", desk.text());
}

#[test]
fn a_project_file_that_is_mended_from_its_problem_is_saved() {
    let mut desk = Desk::new(&[("a.mat.toml", UNLIT), ("matgraph.toml", "oops = 1\n")]);
    desk.click(&format!("Problem: {}", desk.editor().problems()[0].message()));
    desk.write("# ");
    desk.press(CONTROL, Key::S);
    assert_eq!(desk.read("matgraph.toml"), "# oops = 1\n");
}

#[test]
fn the_rules_for_strangers_hold_for_parents_scripts_and_projects() {
    let files = [
        ("mods/child.mat.toml", "format = 1\nparent = '../a.mat.toml'"),
        (
            "mods/code.mat.toml",
            "format = 1\ncustom.f = 'f.wgsl'\nnodes.n = 'f()'\noutputs.out = 'n'",
        ),
        ("mods/f.wgsl", "fn f() -> f32 { return 1.0; }"),
        ("mods/matgraph.toml", "oops = 1"),
        ("a.mat.toml", UNLIT),
    ];
    let mut desk = Desk::with_options(&files, |folder| {
        let mut limits = Limits::default();
        limits.allows_wgsl = false;
        let mut options = Options::default();
        let files = DirectoryResolver::default().with_limits(limits);
        options.files = files.confined_to([folder.join("mods")]).unwrap();
        options.reads_project = false;
        options
    });
    for (name, cause) in [
        ("mods/child.mat.toml", "outside the folders"),
        ("mods/code.mat.toml", "WGSL is not allowed"),
    ] {
        let path = desk.path(name);
        desk.harness.state_mut().open(path, None);
        desk.settle();
        let problems = desk.editor().problems();
        assert!(matches!(&problems[..], [only] if only.message().contains(cause)), "{problems:?}");
    }
    assert!(!desk.has("own shader"), "the browser loads neither");
    assert_eq!(desk.editor().jobs(), 0, "no picture runs the script");
}

#[test]
fn a_material_is_not_saved_over_its_parent() {
    let mut desk = Desk::new(&[
        ("child.mat.toml", "format = 1\nparent = 'base.mat.toml'"),
        ("base.mat.toml", UNLIT),
    ]);
    desk.press(CONTROL | Modifiers::SHIFT, Key::S);
    desk.enter("File name", "base.mat.toml");
    desk.click("Replace");
    assert!(desk.has("is also an input"));
    assert_eq!(desk.read("base.mat.toml"), UNLIT);
}

#[test]
fn node_libraries_come_from_the_options_and_from_the_project() {
    let library = |node: &str, value: f32| {
        format!(
            "<materialx version='1.39'><nodedef name='ND_{node}' node='{node}'><output name='out' type='float'/></nodedef>
             <nodegraph name='NG_{node}' nodedef='ND_{node}'><constant name='c' type='float'><input name='value' type='float' value='{value}'/></constant>
             <output name='out' type='float' nodename='c'/></nodegraph></materialx>"
        )
    };
    let look = "<materialx version='1.39'><low name='a' type='float'/><high name='b' type='float'/>
        <add name='sum' type='float'><input name='in1' type='float' nodename='a'/><input name='in2' type='float' nodename='b'/></add>
        <surface_unlit name='s' type='surfaceshader'><input name='emission' type='float' nodename='sum'/></surface_unlit></materialx>";
    let files = [
        ("child.mat.toml", "format = 1\nparent = 'look.mtlx'"),
        ("look.mtlx", look),
        ("matgraph.toml", "node_libraries = ['ours']"),
        ("ours/low.mtlx", &library("low", 0.125)),
        ("theirs/high.mtlx", &library("high", 0.25)),
    ];
    let mut desk = Desk::with_options(&files, |folder| {
        let mut options = Options::default();
        options.node_libraries = vec![folder.join("theirs")];
        options
    });
    desk.settle();
    desk.assert_preview(crate::desk::grey(0.375));
}
