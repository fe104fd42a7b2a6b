//! All that can be set on one block.

use std::path::Path;

use egui::{RichText, Ui};
use matgraph::graph::{NodeDef, Parameter, ParameterKind};
use matgraph::{Type, Value};

use crate::action::Action;
use crate::canvas::entering;
use crate::panel::value::Field;
use crate::session::Session;
use crate::sheet::{Feed, Kind, OUTPUT, Sheet, Socket};
use crate::widgets::{Icon, choose, labelled, line, named, text_line};
use crate::{theme, vocabulary};

/// A node with more inputs shows them under headings.
const MOST_UNGROUPED: usize = 10;

pub fn show(ui: &mut Ui, session: &Session, sheet: &Sheet, index: usize) -> Option<Action> {
    let block = &sheet.blocks[index];
    let folder = session.buffer.path.with_file_name("");
    let mut action = None;
    if index != OUTPUT {
        let name = block.name.as_deref().unwrap_or_default();
        labelled(ui, "Name", |ui| {
            action = text_line(ui, "Name", name).map(|name| Action::Rename(index, name))
        });
    }
    match &block.kind {
        Kind::Node { op, def, declared } => {
            action = type_choice(ui, def, *declared).map(|ty| Action::Retype(index, ty)).or(action);
            match entering(session, index) {
                Some(enter) => {
                    labelled(ui, "Subgraph", |ui| {
                        action = text_line(ui, "Subgraph", op)
                            .map(|name| Action::RenameSubgraph(index, name))
                            .or(action.take())
                    });
                    action = ui.button("Enter subgraph").clicked().then_some(enter).or(action);
                }
                None => {
                    let text = format!("{op}: {}", vocabulary::plain(def.description()));
                    let first = text.split_inclusive(". ").next().unwrap_or_default();
                    ui.weak(first.trim_end_matches([':', ' '])).on_hover_text(&text);
                }
            }
            ui.separator();
        }
        Kind::Parameter(parameter) => {
            action = declaration(ui, parameter, &folder)
                .map(|new| Action::Redeclare(index, new.into()))
                .or(action);
        }
        Kind::Broken(text) => {
            labelled(ui, "Text", |ui| {
                action = text_line(ui, "Text", text)
                    .map(|text| Action::Mend(index, text))
                    .or(action.take())
            });
        }
        Kind::Output => {
            for (inlet, name) in
                (0..block.inlets.len()).filter_map(|inlet| Some((inlet, sheet.output_name(inlet)?)))
            {
                let label = format!("Name of {name}");
                labelled(ui, &label, |ui| {
                    action = text_line(ui, &label, name)
                        .map(|name| Action::RenameOutput(inlet, name))
                        .or(action.take())
                });
            }
        }
    }
    let mut shown = Vec::from_iter(0..block.inlets.len());
    shown.retain(|&own| block.inlets[own].ty.is_some() || block.inlets[own].feed != Feed::Default);
    let group = |inlet: usize| {
        vocabulary::group(&block.inlets[inlet].name).filter(|_| shown.len() > MOST_UNGROUPED)
    };
    for run in shown.chunk_by(|&a, &b| group(a) == group(b)) {
        let mut rows = |ui: &mut Ui| {
            for &inlet in run {
                action = ui
                    .push_id(inlet, |ui| inlet_row(ui, sheet, (index, inlet), &folder))
                    .inner
                    .or(action.take());
            }
        };
        match group(run[0]).filter(|_| run.len() > 1) {
            Some(title) => {
                let is_used = run[0] == 0 || run.iter().any(|&own| block.inlets[own].is_set());
                egui::CollapsingHeader::new(title)
                    .id_salt(run[0])
                    .default_open(is_used)
                    .show_unindented(ui, rows);
            }
            None => rows(ui),
        }
    }
    action
}

fn type_choice(ui: &mut Ui, def: &NodeDef, declared: Option<Type>) -> Option<Option<Type>> {
    let (mut types, mut picked) = (vec![None], None);
    for ty in def.signatures().iter().map(|signature| Some(signature.outputs()[0])) {
        types.extend((!types.contains(&ty)).then_some(ty));
    }
    if types.len() > 2 {
        labelled(ui, "Type", |ui| {
            picked =
                choose(ui, "Type", declared, &types, |ty| ty.map_or("from its inputs", Type::name))
        });
    }
    picked
}

fn inlet_row(ui: &mut Ui, sheet: &Sheet, socket: Socket, folder: &Path) -> Option<Action> {
    let block = &sheet.blocks[socket.0];
    let (inlet, mut fed) = (&block.inlets[socket.1], None);
    let is_set = inlet.is_set();
    let label = RichText::new(block.label(&inlet.name)).color(if is_set {
        theme::ACCENT
    } else {
        theme::TEXT
    });
    let field = |ui: &mut Ui| {
        fed = match (&inlet.feed, inlet.value()) {
            (_, Some(value)) => Field::of_inlet(block, socket.1, &inlet.name, folder)
                .show(ui, &value)
                .map(Feed::Value),
            (Feed::Wire(from), _) => {
                ui.add(
                    egui::Label::new(
                        RichText::new(format!("⬅ {}", sheet.blocks[from.0].title())).weak(),
                    )
                    .truncate(),
                );
                None
            }
            _ => text_line(ui, &inlet.name, inlet.text().unwrap_or_default())
                .map(|text| if text.trim().is_empty() { Feed::Default } else { Feed::Text(text) }),
        };
    };
    let top = ui.cursor().min;
    let pressed = line(ui, label, 2, field, |ui| {
        let can_promote = !matches!(inlet.feed, Feed::Wire(_))
            && inlet.ty.is_some_and(|ty| !matches!(Value::neutral(ty), Value::Nothing(_)));
        let promote = format!("Promote {} to a parameter", inlet.name);
        let is_promoted = Icon::new("⬈", &promote).shown_if(can_promote).clicked(ui);
        let reset = format!("Reset input {}", inlet.name);
        let is_reset = Icon::new("⟲", &reset).shown_if(is_set).clicked(ui);
        is_promoted
            .then_some(Action::Promote(socket))
            .or(is_reset.then_some(Action::Feed(socket, Feed::Default)))
    });
    let label = egui::Rect::from_min_size(
        top,
        egui::vec2(0.4 * ui.available_width(), ui.spacing().interact_size.y),
    );
    ui.interact(label, ui.id().with("hint"), egui::Sense::hover())
        .on_hover_ui(|ui| crate::canvas::describe_port(ui, block, &inlet.name, inlet.ty));
    pressed.or(fed.map(|feed| Action::Feed(socket, feed)))
}

fn declaration(ui: &mut Ui, old: &Parameter, folder: &Path) -> Option<Parameter> {
    let mut new = old.clone();
    labelled(ui, "Default", |ui| {
        new.default =
            Field::of(old, "Default", folder).show(ui, &old.default).unwrap_or(old.default.clone())
    });
    for (name, word) in [("Label", &mut new.label), ("Group", &mut new.group)] {
        labelled(ui, name, |ui| {
            if let Some(text) = text_line(ui, name, word.as_deref().unwrap_or_default()) {
                *word = (!text.is_empty()).then(|| text.into());
            }
        });
    }
    let flag = |ui: &mut Ui, name: &str, mut is_on: bool| {
        labelled(ui, name, |ui| drop(named(ui.checkbox(&mut is_on, ""), name)));
        is_on
    };
    if matches!(
        old.ty(),
        Type::Integer | Type::Float | Type::Vector2 | Type::Vector3 | Type::Vector4
    ) {
        new.range =
            flag(ui, "Slider", old.range.is_some()).then(|| old.range.unwrap_or([0.0, 1.0]));
        if let Some(range) = &mut new.range {
            labelled(ui, "Range", |ui| {
                if let Some(Value::Vector2(ends)) = Field::plain("Range").show(ui, &(*range).into())
                {
                    *range = ends;
                }
            });
        }
    }
    new.hidden = flag(ui, "Hidden", old.hidden);
    if matches!(old.kind, ParameterKind::Value | ParameterKind::Fixed) {
        let is_fixed = flag(ui, "Fixed in the code", old.kind == ParameterKind::Fixed);
        new.kind = if is_fixed { ParameterKind::Fixed } else { ParameterKind::Value };
    }
    (new != *old).then_some(new)
}
