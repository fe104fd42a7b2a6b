//! The canvas, which shows a sheet as blocks and wires.

mod block;
mod drag;
mod notes;
mod offers;
mod palette;
mod stamps;
mod view;
mod wires;

use std::collections::HashMap;
use std::sync::Arc;

use egui::{PointerButton, Pos2, Rect, Response, Sense, Ui};
use matgraph::Diagnostic;

pub use self::block::describe_port;
use self::block::{DETAILED, Drawing, Touches};
use self::drag::Drag;
use self::notes::Notes;
pub use self::offers::Function;
use self::palette::{Outcome, Palette};
use self::view::View;
use self::wires::Wires;
use crate::action::{Action, End};
use crate::session::Session;
use crate::sheet::notes::{Alignment, NoteEdit};
use crate::sheet::shape::{ROW, Shape};
use crate::sheet::{OUTPUT, Sheet, functions};
use crate::stage::Thumbnails;
use crate::theme;
use crate::widgets::named;

#[derive(Default)]
pub struct Canvas {
    /// By subgraph.
    views: HashMap<Option<String>, View>,
    /// Whether the view should move to the selection, or else to all.
    pub wants_framing: bool,
    pub wants_palette: bool,
    pub wants_finder: bool,
    /// Those of the folder's files of functions.
    pub functions: Arc<[Function]>,
    notes: Notes,
    drag: Option<Drag>,
    palette: Option<Palette>,
    stamps: Vec<u64>,
    reading: u64,
}

impl Canvas {
    pub fn is_searching(&self) -> bool {
        self.palette.is_some()
    }

    /// Where something pasted goes.
    pub fn spot(&self, session: &Session, pointer: Option<Pos2>) -> Pos2 {
        let view = self.views.get(&session.trail.last().cloned());
        view.map_or(Pos2::ZERO, |view| {
            pointer.filter(|&at| view.rect.contains(at)).map_or(view.centre, |at| view.to_sheet(at))
        })
    }

    pub fn show(
        &mut self,
        ui: &mut Ui,
        session: &mut Session,
        thumbnails: &mut Thumbnails,
        faults: &[Diagnostic],
    ) -> Option<Action> {
        let sheet = session.sheet.as_ref()?;
        if std::mem::replace(&mut self.reading, session.readings) != session.readings {
            self.stamps = stamps::of(sheet, session.readings);
            self.palette.take_if(|palette| palette.reading != session.readings);
            self.drag = None;
        }
        let (rect, background) =
            ui.allocate_exact_size(ui.available_size(), Sense::click_and_drag());
        let background = named(background, "Canvas");
        ui.shrink_clip_rect(rect);
        let view = self.view(ui, rect, sheet, &session.shapes);
        view.paint_grid(ui.painter());
        let noted = self.notes.show(ui, view, session.sheet.as_mut()?, &session.shapes);
        let sheet = session.sheet.as_ref()?;
        self.paint_wires(ui, view, sheet, &session.shapes);

        let at_fault: HashMap<usize, &Diagnostic> = faults
            .iter()
            .rev()
            .filter_map(|fault| Some((sheet.block_at(session.byte_of(fault)?)?, fault)))
            .collect();
        let mut touches = Touches::default();
        let mut touched = None;
        let folder = session.buffer.path.with_file_name("");
        let loose = if let Some(Drag::Wire(end, _)) = self.drag { Some(end) } else { None };
        for index in from_the_back(sheet) {
            let (block, shape) = (&sheet.blocks[index], &session.shapes[index]);
            if !view.rect_to_screen(shape.rect(block)).expand(ROW).intersects(rect) {
                continue;
            }
            let has_thumbnail = shape.has_thumbnail && view.zoom >= DETAILED;
            let thumbnail =
                has_thumbnail.then(|| thumbnails.get(block.look.id, self.stamps[index])).flatten();
            let fault = at_fault.get(&index).copied();
            let body = Drawing {
                view,
                sheet,
                index,
                shape,
                fault,
                is_previewed: session.previewed == Some(block.look.id),
                thumbnail,
                loose,
                folder: &folder,
            }
            .show(ui, &mut touches);
            body.context_menu(|ui| {
                touches.action = block_menu(ui, session, index).or(touches.action.take())
            });
            if body.double_clicked() {
                touches.action = entering(session, index);
            }
            if body.clicked()
                || body.secondary_clicked()
                || body.drag_started_by(PointerButton::Primary)
            {
                touched = Some((index, body));
            }
        }

        let sheet = session.sheet.as_mut()?;
        if let Some(index) = touches.expanded {
            sheet.blocks[index].look.is_expanded ^= true;
            session.shapes[index] = Shape::of(&sheet.blocks[index]);
        }
        self.begin_drag(ui, view, sheet, &background, touched, touches.pulled);
        let dropped = self.follow_drag(ui, view, session);
        let chosen = self.show_palette(ui, view, session, &background);
        self.wants_framing |= matches!(chosen, Some(Action::Find(_)));
        touches.action.or(dropped).or(chosen).or(noted)
    }

    fn view(&mut self, ui: &Ui, rect: Rect, sheet: &Sheet, shapes: &[Shape]) -> View {
        let bounds = |indices: Vec<usize>| {
            indices
                .into_iter()
                .map(|index| shapes[index].rect(&sheet.blocks[index]))
                .reduce(Rect::union)
        };
        let all = || bounds(sheet.shown().map(|entry| entry.0).collect()).unwrap_or(Rect::ZERO);
        let view = self.views.entry(sheet.scope.clone()).or_insert_with(|| {
            View::opening(rect, all(), shapes[OUTPUT].rect(&sheet.blocks[OUTPUT]))
        });
        if std::mem::take(&mut self.wants_framing) {
            *view = View::framing(rect, bounds(sheet.selected()).unwrap_or_else(all));
        }
        view.rect = rect;
        view.navigate(ui);
        *view
    }

    fn paint_wires(&self, ui: &Ui, view: View, sheet: &Sheet, shapes: &[Shape]) {
        let point = |end| position_of(end, sheet, shapes);
        let wires = Wires::new(view, sheet.shown().map(|(index, block)| shapes[index].rect(block)));
        let pulled = if let Some(Drag::Wire(_, pulled)) = self.drag { pulled } else { None };
        let has_selection = sheet.blocks.iter().any(|block| block.look.is_selected);
        for (index, block) in sheet.blocks.iter().enumerate() {
            for &(to, outlet) in block.muted.iter().flatten() {
                let ends = [End::Outlet((index, outlet)), End::Inlet(to)]
                    .map(|end| view.to_screen(point(end)));
                ui.painter().extend(egui::Shape::dashed_line(&ends, (1.0, theme::FAINT), 4.0, 4.0));
            }
            for (inlet, from) in block.shown_wires().filter(|wire| pulled != Some((index, wire.0)))
            {
                let is_lit = !has_selection
                    || block.look.is_selected
                    || sheet.blocks[from.0].look.is_selected;
                let color = theme::of_type(sheet.type_of(from)).gamma_multiply(if is_lit {
                    1.0
                } else {
                    0.6
                });
                wires.paint(
                    ui.painter(),
                    [point(End::Outlet(from)), point(End::Inlet((index, inlet)))],
                    from.0 + from.1,
                    color,
                );
            }
        }
    }

    fn show_palette(
        &mut self,
        ui: &Ui,
        view: View,
        session: &Session,
        background: &Response,
    ) -> Option<Action> {
        let pointer =
            ui.input(|input| input.pointer.hover_pos()).filter(|&at| view.rect.contains(at));
        let (sheet, at) = (session.sheet.as_ref()?, pointer.unwrap_or(view.rect.center()));
        if background.double_clicked()
            && let Some((.., to)) =
                wires::near(sheet, &session.shapes, view.to_sheet(at), 8.0 / view.zoom).next()
        {
            return Some(Action::Reroute(to, view.to_sheet(at) - egui::vec2(ROW, ROW / 2.0)));
        }
        let is_finding = std::mem::take(&mut self.wants_finder);
        if std::mem::take(&mut self.wants_palette)
            || is_finding
            || background.secondary_clicked()
            || background.double_clicked()
        {
            let offers = if is_finding {
                offers::blocks(sheet)
            } else {
                offers::nodes(session, sheet, &self.functions, None)
            };
            self.palette = Some(Palette::new(session, offers, [at, view.to_sheet(at)], None));
            // It shows from the next frame, so that the key that opened it is not typed into it.
            ui.ctx().request_repaint();
            return None;
        }
        let Outcome::Closed(action) = self.palette.as_mut()?.show(ui.ctx()) else { return None };
        self.palette = None;
        action
    }
}

/// Selected blocks are in front.
fn from_the_back(sheet: &Sheet) -> impl Iterator<Item = usize> {
    let with = |is_selected| {
        sheet
            .shown()
            .filter(move |entry| entry.1.look.is_selected == is_selected)
            .map(|entry| entry.0)
    };
    with(false).chain(with(true))
}

fn position_of(end: End, sheet: &Sheet, shapes: &[Shape]) -> Pos2 {
    let (block, offset) = match end {
        End::Outlet((block, outlet)) => (block, shapes[block].outlet(outlet)),
        End::Inlet((block, inlet)) => (block, shapes[block].inlet(inlet)),
    };
    sheet.blocks[block].look.position.unwrap_or_default() + offset
}

/// Goes into a block's subgraph, if it has one.
pub fn entering(session: &Session, index: usize) -> Option<Action> {
    let op = session.sheet.as_ref()?.blocks[index].op().to_owned();
    if functions::source(session.root()?, &session.buffer.path, &op).is_some() {
        return Some(Action::OpenFunction(index));
    }
    let is_subgraph = session.draft.subgraphs.iter().any(|graph| graph.name() == op);
    is_subgraph.then(|| Action::Enter([&session.trail[..], &[op]].concat()))
}

fn block_menu(ui: &mut Ui, session: &Session, index: usize) -> Option<Action> {
    let sheet = session.sheet.as_ref()?;
    let (block, is_several) = (&sheet.blocks[index], sheet.selected().len() > 1);
    let is_subgraph = matches!(entering(session, index), Some(Action::Enter(_)));
    let is_previewed = session.previewed == Some(block.look.id);
    let entries = [
        (
            if is_previewed { "Preview the material" } else { "Preview this node" },
            block.node.map(|_| Action::Preview),
        ),
        (if block.muted.is_some() { "Unmute" } else { "Mute" }, block.node.map(|_| Action::Mute)),
        ("Enter subgraph", entering(session, index)),
        ("Collapse to subgraph", Some(Action::Collapse)),
        ("Ungroup", is_subgraph.then_some(Action::Ungroup)),
        ("Move to a file of its own…", is_subgraph.then_some(Action::Extract)),
        ("Put in a frame", Some(Action::Note(NoteEdit::AddFrame))),
        ("Align in a column", is_several.then_some(Action::Align(Alignment::Column))),
        ("Align in a row", is_several.then_some(Action::Align(Alignment::Row))),
        ("Duplicate", Some(Action::Duplicate)),
        ("Copy", Some(Action::Copy)),
        ("Delete", Some(Action::Delete)),
        ("Delete and reconnect", Some(Action::Dissolve)),
    ];
    let clicked = entries
        .into_iter()
        .filter_map(|(label, action)| action.filter(|_| ui.button(label).clicked()));
    clicked.last()
}
