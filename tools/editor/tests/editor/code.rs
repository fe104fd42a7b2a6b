//! The list of problems, and the tabs of text.

use egui::{Key, Modifiers};
use egui_kittest::kittest::Queryable;

use crate::desk::{CONTROL, Desk, UNLIT, grey};

#[test]
fn a_click_on_a_problem_goes_to_its_node_or_its_line() {
    let text = format!(
        "{UNLIT}[subgraphs.inner]\nnodes = {{ wrong = 'uv + position' }}\noutputs = {{ out = 'wrong' }}\n[state]\npreset = 'glass'\n"
    );
    let mut desk = Desk::new(&[("a.mat.toml", &text)]);
    let problems = desk.editor().problems();
    let [in_node, in_line] = [0, 1].map(|index| format!("Problem: {}", problems[index].message()));
    desk.click(&in_node);
    assert!(desk.rect("Canvas").center().distance(desk.rect("Node wrong").center()) < 2.0);
    assert!(desk.has("Reset input in2"), "it is selected");

    desk.click(&in_line);
    desk.write("# ");
    assert_eq!(desk.text(), text.replace("preset", "# preset"));
    assert_eq!(desk.editor().problems().len(), 1);
    desk.press(CONTROL, Key::S);
    assert_eq!(desk.read("a.mat.toml"), desk.text(), "a graph with errors can be saved");
}

#[test]
fn an_include_is_edited_and_validated_for_a_pass_and_a_switch() {
    let material = "format = 1\n[custom]\nglow = 'glow.wgsl'\n[outputs]\nout = 'glow()'\n";
    let glow = "#include \"level.wgsl\"\n#switch dim = false\nfn glow() -> f32 {\n#if dim\n    return absent;\n#else\n    return LEVEL;\n#endif\n}\n";
    let mut desk = Desk::new(&[
        ("a.mat.toml", material),
        ("glow.wgsl", glow),
        ("level.wgsl", "const LEVEL = 0.1;"),
    ]);
    desk.click("level.wgsl");
    desk.click("Text of level.wgsl");
    desk.press(CONTROL, Key::A);
    desk.write("const LEVEL = 0.4;");
    desk.settle();
    desk.assert_preview(grey(0.4));
    assert_eq!(desk.read("level.wgsl"), "const LEVEL = 0.1;");
    desk.press(CONTROL, Key::S);
    assert_eq!(desk.read("level.wgsl"), "const LEVEL = 0.4;");

    let wgsl = |desk: &Desk| desk.harness.get_by_label("Generated WGSL").value().unwrap();
    desk.click("WGSL");
    assert!(
        desk.has("Valid. A pixel costs")
            && wgsl(&desk).contains("= 0.4;")
            && !wgsl(&desk).contains("@fragment")
    );
    desk.click("Try Pass");
    desk.click("forward.wgsl");
    let clear = wgsl(&desk);
    desk.click("Try fog");
    desk.click("linear");
    assert!(clear.contains("@fragment") && wgsl(&desk) != clear);

    desk.click("Try dim");
    desk.click("true");
    assert!(desk.has("Not valid"));
    let problem = desk.editor().problems()[0].clone();
    assert_eq!(problem.place().unwrap().line(), 5);
    desk.click(&format!("Problem: {}", problem.message()));
    desk.press(Modifiers::NONE, Key::Home);
    desk.write("let absent = 0.2;");
    desk.settle();
    desk.assert_preview(grey(0.2));
    assert!(desk.editor().problems().is_empty());
    assert_eq!(desk.text(), material, "a switch that is tried is no edit");
}
