//! Editing a MaterialX file in place.

use egui::{Key, Modifiers, vec2};
use egui_kittest::kittest::Queryable;

use crate::desk::{CONTROL, Desk, grey};

const XML: &str = r#"<?xml version="1.0"?>
<materialx version="1.39">
  <!-- Keep this. -->
  <nodegraph name="patterns" studio:owner='ann'>
    <input name="level" type="float" value="0.2" xpos="-8" ypos="0" />
    <!-- Above a node. -->
    <multiply name="twice" type="float" xpos="-6" ypos="0">
      <input name="in1" type="float" interfacename="level" />
      <input name="in2" type="float" value="2" />
    </multiply>
    <sqrt name="root" type="float" xpos="-4" ypos="2">
      <input name="in" type="float" nodename="twice" />
    </sqrt>
    <output name="glow" type="float" nodename="root" />
  </nodegraph>
  <surface_unlit name="shader" type="surfaceshader" xpos="-2" ypos="0">
    <input name="emission" type="float" nodegraph="patterns" output="glow" />
  </surface_unlit>
  <surfacematerial name="first" type="material" xpos="1" ypos="0">
    <input name="surfaceshader" type="surfaceshader" nodename="shader" />
  </surfacematerial>
  <surface_unlit name="other" type="surfaceshader">
    <input name="emission" type="float" value="0.1" />
  </surface_unlit>
  <surfacematerial name="second" type="material">
    <input name="surfaceshader" type="surfaceshader" nodename="other" />
  </surfacematerial>
  <look name="hero"><materialassign name="a" material="first" geom="/a" /></look>
</materialx>
"#;

#[test]
fn moves_wires_names_and_nodes_are_saved_in_the_files_own_text() {
    let mut desk = Desk::new(&[("a.mtlx", XML)]);
    let unit = (desk.point("Node root").x - desk.point("Node twice").x) / 2.0;
    assert!((desk.point("Node root").y - desk.point("Node twice").y - 2.0 * unit).abs() < 1.0);
    desk.drag(desk.point("Node twice"), desk.point("Node twice") - vec2(0.0, unit));
    desk.enter("Name", "doubled");
    desk.press(CONTROL, Key::S);
    let moved = XML.replace("twice", "doubled").replace(r#""-6" ypos="0""#, r#""-6" ypos="-1""#);
    assert_eq!(desk.read("a.mtlx"), moved);

    // A new node takes the place of another, and feeds a port of a wider type.
    desk.click("Node root");
    desk.press(Modifiers::NONE, Key::Delete);
    let outlet = desk.point("doubled output out");
    desk.drag(outlet, outlet + vec2(40.0, 200.0));
    desk.pick("invert");
    desk.join("invert_1 output out", "shader input emission_color");
    desk.press(CONTROL, Key::S);
    let saved = desk.read("a.mtlx");
    let lost = Vec::from_iter(moved.lines().filter(|line| !saved.contains(line)));
    assert!(
        lost.len() == 4
            && lost
                .iter()
                .all(|line| ["root", "sqrt", "glow"].iter().any(|own| line.contains(own))),
        "{saved}"
    );
    assert!(saved.contains("\n    <invert name=\"invert_1\" type=\"float\" xpos="), "{saved}");
    assert!(saved.contains("<convert name=\"convert_1\" type=\"color3\">"), "{saved}");

    desk.restart("a.mtlx");
    desk.settle();
    desk.assert_preview(grey(0.6));
    desk.click("Material of the file");
    desk.click("second");
    desk.settle();
    desk.assert_preview(grey(0.1));
}

#[test]
fn what_has_no_form_in_place_asks_first_and_a_problem_has_its_line_in_the_file() {
    let image = r#"<image name="root" type="float" xpos="-4" ypos="2">
      <input name="file" type="filename" value="absent.png" />
    </image>"#;
    let (start, end) = (XML.find("<sqrt").unwrap(), XML.find("</sqrt>").unwrap() + 7);
    let desk = Desk::new(&[("a.mtlx", &XML.replace(&XML[start..end], image))]);
    assert!(desk.harness.query_by_value("a.mtlx:12").is_some());

    let mut desk = Desk::new(&[("a.mtlx", XML)]);
    desk.click("Node root");
    desk.press(CONTROL, Key::G);
    desk.press(CONTROL, Key::S);
    assert_eq!(desk.read("a.mtlx"), XML);
    desk.click("Write it anew");
    assert_eq!(desk.read("a.mtlx.1.bak"), XML);
    assert!(desk.read("a.mtlx").contains("<nodedef"));
}
