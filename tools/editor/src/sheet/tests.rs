//! Edits of sheets, against the text that they must give and against a plain model of a graph.

use std::collections::BTreeMap;
use std::path::Path;

use egui::{Context, pos2};
use matgraph::Value;
use matgraph::compiler::compile;
use matgraph::graph::NodeDef;

use super::shape::Shape;
use super::{Feed, Kind, Sheet, Socket};
use crate::action::{Action, Addition, NewBlock};
use crate::file::Overlay;
use crate::session::Session;

const TANGLE: &str = r#"# A comment at the top.
format = 1

[parameters]
gain = 0.5 # On a parameter.
tint = { default = '#336699', label = "Tint" }

[subgraphs.twice]
inputs = { x = 0 }
outputs = { out = "x * 2" }

[nodes]
# Above a node.
wave = "sin(uv.x * 3.5) * -gain + (1 - gain)"
"odd name" = { op = "mix", fg = { op = "absval", in = "wave - 2" }, bg = 0.25, mix = "twice(x = gain)" }
alias = "wave"
number = 0.75
parts = "separate3(in = position * gain).outx"
escaped = "gain\t* 4 + degrees(wave)"
picked = "select(0.1, alias, wave != `odd name`)"

[surface]
base_color = "mix(tint, vec3(picked, parts, 0.5), saturate(escaped))" # On a port.
specular_roughness = "number"

[vertex]
offset = "normal * gain * 0.01"
"#;

fn open(text: &str) -> Session {
    let mut session = Session::open(Path::new("/absent/test.mat.toml"), None, &Overlay::default());
    session.buffer.edit(text.into());
    session.buffer.seal();
    session.catch_up();
    session
}

fn sheet(session: &Session) -> &Sheet {
    session.sheet.as_ref().unwrap()
}

fn block(session: &Session, key: &str) -> usize {
    sheet(session)
        .blocks
        .iter()
        .position(|block| block.key == key)
        .unwrap_or_else(|| panic!("no {key}"))
}

fn inlet(session: &Session, key: &str, port: &str) -> Socket {
    let index = block(session, key);
    (
        index,
        sheet(session).blocks[index].inlets.iter().position(|inlet| inlet.name == port).unwrap(),
    )
}

fn act(session: &mut Session, action: Action) -> Result<(), String> {
    action.apply(session, &Context::default())
}

fn select(session: &mut Session, keys: &[&str]) {
    let indices: Vec<usize> = keys.iter().map(|key| block(session, key)).collect();
    session.sheet.as_mut().unwrap().select(|index| indices.contains(&index));
}

/// The lines that an edit of `TANGLE` writes.
fn new_lines(edit: impl FnOnce(&Session) -> Action) -> Vec<String> {
    let mut session = open(TANGLE);
    let action = edit(&session);
    act(&mut session, action).unwrap();
    assert!(session.is_sound(), "{}", session.draft.document.diagnostics);
    session
        .buffer
        .text()
        .lines()
        .filter(|line| !TANGLE.lines().any(|old| old == *line))
        .map(str::to_owned)
        .collect()
}

#[test]
fn an_edit_writes_only_what_it_changes() {
    let fed = |key, port, feed| new_lines(|session| Action::Feed(inlet(session, key, port), feed));
    assert_eq!(
        fed("wave/in1/in1/in", "in2", Feed::Value(4.0.into())),
        [r#"wave = "sin(uv.x * 4.0) * -gain + (1 - gain)""#]
    );
    assert_eq!(fed("number", "in", Feed::Value(0.5.into())), ["number = 0.5"]);
    assert_eq!(fed("@/surface", "coat_weight", Feed::Value(0.3.into())), ["coat_weight = 0.3"]);
    assert_eq!(
        fed("@/surface/base_color/mix", "low", Feed::Value(0.1.into())),
        [
            r#"clamp_1 = { op = "clamp", in = "escaped", low = 0.1 }"#,
            r#"base_color = "mix(tint, vec3(picked, parts, 0.5), clamp_1)" # On a port."#
        ]
    );
    assert_eq!(
        new_lines(|session| Action::Feed(
            inlet(session, "wave", "in2"),
            Feed::Wire((block(session, "number"), 0))
        )),
        [r#"wave = "sin(uv.x * 3.5) * -gain + (number)""#, r#"subtract_1 = "1 - gain""#]
    );
    assert_eq!(
        new_lines(|session| Action::Rename(block(session, "tint"), "paint".into())),
        [
            r#"paint = { default = '#336699', label = "Tint" }"#,
            r#"base_color = "mix(paint, vec3(picked, parts, 0.5), saturate(escaped))" # On a port."#
        ]
    );
    assert_eq!(
        new_lines(|session| Action::Promote(inlet(session, "`odd name`", "bg"))),
        [
            r#"value = { type = "float", default = 0.25 }"#,
            r#""odd name" = { op = "mix", fg = { op = "absval", in = "wave - 2" }, bg = "value", mix = "twice(x = gain)" }"#
        ]
    );
}

fn first_number(value: &Value) -> f32 {
    match *value {
        Value::Boolean(flag) => flag.into(),
        Value::Integer(number) => number as f32,
        _ => value.floats()[0],
    }
}

/// By the block's id: its kind, and what feeds each inlet.
fn model(sheet: &Sheet) -> BTreeMap<u64, Vec<String>> {
    let describe = |block: &super::Block| {
        let kind = if let Kind::Node { op, .. } = &block.kind { op.as_str() } else { "other" };
        let feeds = block.inlets.iter().filter_map(|inlet| match &inlet.feed {
            Feed::Default => None,
            Feed::Wire((from, outlet)) => {
                Some(format!("{} from {}.{outlet}", inlet.name, sheet.blocks[*from].look.id))
            }
            // A number is the same whether it is written whole, or spreads to a vector.
            Feed::Value(value) if value.ty() != matgraph::Type::String => {
                Some(format!("{} = {}", inlet.name, first_number(value)))
            }
            other => Some(format!("{} = {other:?}", inlet.name)),
        });
        [kind.to_owned()].into_iter().chain(feeds).collect()
    };
    sheet.alive().map(|(_, block)| (block.look.id, describe(block))).collect()
}

#[test]
fn random_edits_read_back_as_they_were_made_and_undo_restores_every_byte() {
    let mut made = 0;
    for seed in 0..40 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut session = open(TANGLE);
        for step in 0..12 {
            let mut expected = sheet(&session).clone();
            let before = session.buffer.text().to_owned();
            let [index, other] = [0; 2].map(|_| random.usize(..expected.blocks.len()));
            let usable = (0..expected.blocks[index].inlets.len())
                .filter(|&inlet| expected.blocks[index].inlets[inlet].ty.is_some());
            let socket = random.choice(usable.collect::<Vec<_>>()).map(|inlet| (index, inlet));
            let action = match (random.u8(..6), socket) {
                (0, _) if other != 0 => {
                    expected.remove(&[other]);
                    session.sheet.as_mut().unwrap().select(|index| index == other);
                    Action::Delete
                }
                (1, _) if other != 0 => Action::Rename(other, format!("name {step}")),
                (choice, Some(socket)) if other != 0 => {
                    let feed = match choice {
                        2 => Feed::Default,
                        3 => Feed::Value(Value::Float(-0.5)),
                        _ => Feed::Wire((
                            other,
                            random.usize(..expected.blocks[other].outlets.len()),
                        )),
                    };
                    expected.feed(socket, feed.clone());
                    Action::Feed(socket, feed)
                }
                _ => continue,
            };
            if act(&mut session, action).is_err() {
                assert_eq!(session.buffer.text(), before);
                continue;
            }
            made += 1;
            session.buffer.seal();
            assert_eq!(
                model(sheet(&session)),
                model(&expected),
                "seed {seed}:\n{before}\n{}",
                session.buffer.text()
            );
        }
        assert!(session.buffer.text().starts_with("# A comment at the top."));
        while session.buffer.text() != TANGLE {
            assert!(session.buffer.can_undo());
            session.buffer.undo();
        }
    }
    assert!(made > 200, "{made}");
}

#[test]
fn collapsing_moving_and_arranging_keep_the_program() {
    let key =
        |session: &Session| compile(&session.draft.document.materials[0]).unwrap().program().key();
    let (original, mut collapsed) = (key(&open(TANGLE)), 0);
    for seed in 0..30 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut session = open(TANGLE);
        for _ in 0..2 {
            let picks: Vec<bool> =
                sheet(&session).blocks.iter().map(|_| random.u8(..8) == 0).collect();
            session.sheet.as_mut().unwrap().select(|index| picks[index]);
            match act(&mut session, Action::Collapse) {
                Ok(()) => collapsed += 1,
                Err(why) => assert!(
                    why.contains("cycle") || why.contains("select some"),
                    "seed {seed}: {why}"
                ),
            }
        }
        act(&mut session, Action::Arrange).unwrap();
        assert!(session.buffer.text().contains("[layout]"));
        assert_eq!(key(&session), original, "seed {seed}:\n{}", session.buffer.text());
    }
    assert!(collapsed > 15, "{collapsed}");
}

#[test]
fn a_copy_takes_its_parameters_subgraphs_and_images_to_another_folder() {
    let mut from = open(
        &TANGLE.replace("number = 0.75", "number = \"image(file = 'maps/a.png', type = 'float')\""),
    );
    select(&mut from, &["`odd name`", "`odd name`/mix", "number"]);
    let text = sheet(&from).copy(from.root().unwrap(), &from.buffer.path, &from.used_files());

    let mut to =
        Session::open(Path::new("/absent/deeper/other.mat.toml"), None, &Overlay::default());
    for _ in 0..2 {
        act(&mut to, Action::Paste(text.clone(), pos2(0.0, 0.0))).unwrap();
    }
    let pasted = to.buffer.text();
    assert!(to.is_sound(), "{pasted}");
    assert_eq!(to.draft.graph.as_ref().unwrap().parameters().len(), 1, "{pasted}");
    assert!(
        pasted.contains(r#"twice_2 = { op = "twice", x = "gain" }"#)
            && pasted.contains(r#"file = "../maps/a.png""#),
        "{pasted}"
    );
    assert!(act(&mut to, Action::Paste("some words".into(), pos2(0.0, 0.0))).is_err());
}

#[test]
fn renaming_a_subgraph_leaves_images_of_a_like_name() {
    let images = "a = { op = 'image', file = 'twice (1).png' }\nb = \"twice(x = image(file = 'twice (2).png'))\"";
    let mut session = open(&TANGLE.replace("[nodes]", &format!("[nodes]\n{images}")));
    let index = block(&session, "b");
    act(&mut session, Action::RenameSubgraph(index, "double".into())).unwrap();
    let text = session.buffer.text();
    assert!(text.contains(&images.replace("twice(x", "double(x")), "{text}");
}

#[test]
fn a_number_stays_one_on_a_port_that_carries_colours() {
    let session =
        open("format = 1\n[nodes]\nblend = 'mix(fg = #ff0000, bg = 3)'\n[outputs]\nout = 'blend'");
    let values: Vec<_> = sheet(&session).blocks[block(&session, "blend")]
        .inlets
        .iter()
        .filter_map(|inlet| inlet.value())
        .collect();
    assert_eq!(values, [Value::Color3([1.0, 0.0, 0.0]), Value::Float(3.0), Value::Float(0.0)]);
}

#[test]
fn a_graph_with_errors_shows_and_can_be_edited() {
    let broken =
        TANGLE.replace("number = 0.75", "number = { op = 'nonsense' }").replace("- 2", "- absent");
    let mut session = open(&broken);
    assert!(matches!(sheet(&session).blocks[block(&session, "number")].kind, Kind::Broken(_)));
    let block = NewBlock::Node("sin".into(), NodeDef::builtin("sin").unwrap(), None);
    act(&mut session, Action::Add(Addition { block, at: pos2(0.0, 0.0), wire: None })).unwrap();
    assert!(broken.lines().all(|line| session.buffer.text().contains(line)));

    let number = self::block(&session, "number");
    let absent = inlet(&session, "`odd name`/fg/in", "in2");
    act(&mut session, Action::Feed(absent, Feed::Wire((number, 0)))).unwrap();
    let number = self::block(&session, "number");
    act(&mut session, Action::Mend(number, "gain + 1".into())).unwrap();
    assert!(session.is_sound(), "{}", session.draft.document.diagnostics);
}

#[test]
fn a_layout_has_no_overlaps_and_wires_lead_right_and_those_of_a_tree_never_cross() {
    let tree = "format = 1\n[outputs]\nout = '(sin(1) + cos(2) * sin(3)) * mix(sin(4), cos(5 + sin(6)), fract(7))'";
    for text in [TANGLE, tree] {
        let session = open(text);
        let sheet = sheet(&session);
        let rects: Vec<_> = sheet.blocks.iter().map(|block| Shape::of(block).rect(block)).collect();
        let mut wires = Vec::new();
        for (index, block) in sheet.alive() {
            assert!(rects[..index].iter().all(|other| !other.intersects(rects[index])));
            assert!(block.wires().all(|wire| rects[wire.1.0].right() < rects[index].left()));
            wires.extend(block.wires().map(|(inlet, from)| {
                (rects[from.0].min, rects[index].min + session.shapes[index].inlet(inlet))
            }));
        }
        let cross = |a: &(egui::Pos2, egui::Pos2), b: &(egui::Pos2, egui::Pos2)| {
            a.0.x == b.0.x && (a.0.y - b.0.y) * (a.1.y - b.1.y) < 0.0
        };
        assert!(text != tree || wires.iter().all(|a| wires.iter().all(|b| !cross(a, b))));
    }
}

#[test]
fn a_renamed_parameter_keeps_its_animations_in_clips() {
    let mut session = open(&format!("{TANGLE}\n[clips.pulse]\ngain = {{ keys = [[0, 1]] }}\n"));
    let index = block(&session, "gain");
    act(&mut session, Action::Rename(index, "level".into())).unwrap();
    let text = session.buffer.text();
    assert!(text.ends_with("[clips.pulse]\nlevel = { keys = [[0, 1]] }\n"), "{text}");
}

#[test]
fn a_material_of_blenders_opens_with_its_places_labels_and_frames() {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/blender/materials.blend");
    let material = matgraph::Loader::default().load_element(path, "exposed").into_material();
    let session = open(&material.unwrap().to_toml("a.mat.toml"));
    let sheet = session.sheet.as_ref().unwrap();
    let [frame] = &sheet.frames[..] else { panic!("it has {} frames", sheet.frames.len()) };
    let placed =
        frame.blocks.iter().map(|&at| (sheet.blocks[at].title(), sheet.blocks[at].look.position));
    assert_eq!(frame.label, "Colours");
    assert!(placed.eq([("Tint", Some(pos2(320.0, 0.0))), ("Blend it", Some(pos2(1280.0, 0.0)))]));
}
