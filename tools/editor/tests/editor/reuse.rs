//! Subgraphs, functions in files of their own, and renames that reach other files.

use egui::{Event, Key, Modifiers, vec2};

use crate::desk::{CONTROL, Desk, grey};

/// It shows the grey 0.1 times `factor`.
fn calling(factor: u8) -> String {
    format!(
        "format = 1\n[subgraphs.group]\ninputs = {{ x = 0 }}\nnodes = {{ scaled = {{ op = 'multiply', in1 = 'x', in2 = {factor} }} }}\n\
         outputs = {{ out = 'scaled' }}\n[nodes]\ncall = {{ op = 'group', x = 0.1 }}\n\
         [surface]\nmodel = 'surface_unlit'\nemission = 'call'\n"
    )
}

#[test]
fn a_pasted_subgraph_keeps_its_meaning_beside_another_of_its_name_and_ungroups() {
    let mut desk = Desk::new(&[("a.mat.toml", &calling(5)), ("b.mat.toml", &calling(2))]);
    desk.click("Node call");
    let copied = desk.copy();
    desk.open("b.mat.toml");
    for height in [640.0, 40.0] {
        desk.harness.hover_at(desk.rect("Canvas").left_top() + vec2(40.0, height));
        desk.harness.event(Event::Paste(copied.clone()));
        desk.steps();
    }
    assert!(!desk.text().contains("group_3"), "the second paste uses the first one's subgraph");
    desk.join("call_3 output out", "surface_unlit input emission");
    desk.settle();
    desk.assert_preview(grey(0.5));

    desk.click("Node call");
    desk.press(CONTROL | Modifiers::ALT, Key::G);
    desk.join("scaled output out", "surface_unlit input emission");
    desk.settle();
    desk.assert_preview(grey(0.2));
    assert!(!desk.text().contains("subgraphs.group]"), "{}", desk.text());
}

#[test]
fn a_function_moves_to_a_file_and_an_edit_there_reaches_every_user() {
    let plain = "format = 1\n[surface]\nmodel = 'surface_unlit'\n";
    let mut desk = Desk::new(&[("a.mat.toml", &calling(2)), ("deep/b.mat.toml", plain)]);
    desk.menu("Node call", "Move to a file of its own…");
    desk.enter("File name", "scale.mat.toml");
    assert!(
        desk.text().contains("group = \"scale.mat.toml\"") && !desk.text().contains("subgraphs")
    );

    desk.open("deep/b.mat.toml");
    desk.settle();
    let inlet = desk.point("surface_unlit input emission");
    desk.drag(inlet, inlet - vec2(60.0, 0.0));
    desk.pick("group");
    desk.enter("group_1 x", "0.15");
    assert!(desk.text().contains("group = \"../scale.mat.toml\""), "{}", desk.text());

    // The input's own default is 0, so these greys come from the caller.
    desk.click("Enter subgraph");
    desk.enter("scaled in2", "4");
    desk.settle();
    let node = desk.rect("Node scaled");
    desk.assert_pixel(node.min + vec2(0.25, 0.35) * node.width(), grey(0.6));
    desk.assert_preview(grey(0.6));

    desk.click("Node x");
    desk.enter("Name", "amount");
    desk.click("Update them");
    desk.press(CONTROL | Modifiers::ALT, Key::S);
    assert!(desk.read("deep/b.mat.toml").contains("amount = 0.15"));
    desk.restart("a.mat.toml");
    desk.settle();
    desk.assert_preview(grey(0.4));
}

#[test]
fn a_renamed_parameter_is_followed_by_its_instances_or_else_marked_in_them() {
    let parent = "format = 1\n[parameters]\nlevel = 0.1\nmore = 0.0\n[surface]\nmodel = 'surface_unlit'\nemission = 'level + more'\n";
    let mut desk = Desk::new(&[
        ("a.mat.toml", parent),
        ("b.mat.toml", "format = 1\nparent = 'a.mat.toml'\n"),
        ("c.mat.toml", "format = 1\nparent = 'b.mat.toml'\n[values]\nlevel = 0.3\nmore = 0.2\n"),
    ]);
    desk.settle();
    for (old, new, answer) in
        [("Node level", "base", "Update them"), ("Node more", "extra", "Leave them")]
    {
        desk.click(old);
        desk.enter("Name", new);
        assert!(desk.has(": c.mat.toml."));
        desk.click(answer);
    }
    desk.open("c.mat.toml");
    desk.settle();
    desk.assert_preview(grey(0.3));
    desk.click("Remove more");
    assert!(desk.text().ends_with("[values]\nbase = 0.3\n") && desk.editor().problems().is_empty());
}
