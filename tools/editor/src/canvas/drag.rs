//! The gestures that select and move blocks, and pull wires.

use egui::{PointerButton, Pos2, Rect, Response, Stroke, StrokeKind, Ui, Vec2};

use super::palette::Palette;
use super::view::View;
use super::wires::{self, Wires};
use super::{Canvas, from_the_back, offers, position_of};
use crate::action::{Action, End};
use crate::session::Session;
use crate::sheet::shape::ROW;
use crate::sheet::{Feed, Sheet, Socket};
use crate::theme;

#[derive(Clone, Copy)]
pub enum Drag {
    /// From where on the sheet.
    Box(Pos2),
    /// Where on the sheet the pointer last was.
    Blocks(Pos2),
    /// With the inlet that it was pulled out of.
    Wire(End, Option<Socket>),
}

impl Canvas {
    /// Selects what was clicked, and starts a drag from a block, a socket or the background.
    pub(super) fn begin_drag(
        &mut self,
        ui: &Ui,
        view: View,
        sheet: &mut Sheet,
        background: &Response,
        touched: Option<(usize, Response)>,
        pulled: Option<End>,
    ) {
        let origin = ui.input(|input| input.pointer.press_origin()).map(|at| view.to_sheet(at));
        let is_adding = ui.input(|input| input.modifiers.shift || input.modifiers.command);
        if let Some((index, body)) = touched {
            let was_selected = sheet.blocks[index].look.is_selected;
            if is_adding {
                sheet.blocks[index].look.is_selected = !(was_selected && body.clicked());
            } else if body.clicked() || !was_selected {
                sheet.select(|other| other == index);
            }
            self.drag = origin.filter(|_| body.drag_started()).map(Drag::Blocks);
        } else if let Some(end) = pulled {
            self.drag = Some(match end {
                End::Inlet(socket)
                    if let Some((_, from)) =
                        sheet.blocks[socket.0].shown_wires().find(|wire| wire.0 == socket.1) =>
                {
                    Drag::Wire(End::Outlet(from), Some(socket))
                }
                _ => Drag::Wire(end, None),
            });
        } else if background.clicked() || background.drag_started_by(PointerButton::Primary) {
            if !is_adding {
                sheet.select(|_| false);
            }
            self.drag = origin.filter(|_| background.drag_started()).map(Drag::Box);
        }
    }

    /// Gives the edit of a drag that ends.
    pub(super) fn follow_drag(
        &mut self,
        ui: &Ui,
        view: View,
        session: &mut Session,
    ) -> Option<Action> {
        let drag = self.drag?;
        let is_down = ui.input(|input| input.pointer.primary_down());
        self.drag.take_if(|_| !is_down);
        let pointer = ui.input(|input| input.pointer.latest_pos())?;
        let sheet = session.sheet.as_mut()?;
        let shapes = &session.shapes;
        let at = view.to_sheet(pointer);
        match drag {
            Drag::Box(start) => {
                let area = Rect::from_two_pos(start, at);
                let color = ui.visuals().selection.bg_fill;
                ui.painter().rect(
                    view.rect_to_screen(area),
                    0.0,
                    color.gamma_multiply(0.25),
                    Stroke::new(1.0, color),
                    StrokeKind::Inside,
                );
                for (block, shape) in sheet.blocks.iter_mut().zip(shapes).filter(|_| !is_down) {
                    block.look.is_selected |=
                        area.intersects(shape.rect(block)) && !block.is_docked;
                }
                None
            }
            Drag::Blocks(last) => {
                let moved = sheet.blocks.iter_mut().filter(|block| block.look.is_selected);
                for position in moved.filter_map(|block| block.look.position.as_mut()) {
                    *position += at - last;
                }
                self.drag = is_down.then_some(Drag::Blocks(at));
                let insertion = wires::insertion(sheet, shapes);
                if let Some((ends, _)) = insertion.as_ref().filter(|_| is_down) {
                    Wires::new(view, std::iter::empty()).paint(
                        ui.painter(),
                        *ends,
                        0,
                        theme::ACCENT,
                    );
                }
                (!is_down).then(|| insertion.map_or(Action::Move, |insertion| insertion.1))
            }
            Drag::Wire(end, _) if is_down => {
                let fixed = position_of(end, sheet, shapes);
                let (points, ty) = match end {
                    End::Outlet(from) => ([fixed, at], sheet.type_of(from)),
                    End::Inlet((block, inlet)) => {
                        ([at, fixed], sheet.blocks[block].inlets[inlet].ty)
                    }
                };
                Wires::new(view, std::iter::empty()).paint(
                    ui.painter(),
                    points,
                    0,
                    theme::of_type(ty),
                );
                None
            }
            Drag::Wire(end, pulled) => self
                .drop_wire(session, end, pulled, [pointer, at])
                .filter(|_| view.rect.contains(pointer)),
        }
    }

    fn drop_wire(
        &mut self,
        session: &Session,
        end: End,
        pulled: Option<Socket>,
        at: [Pos2; 2],
    ) -> Option<Action> {
        let (sheet, shapes) = (session.sheet.as_ref()?, &session.shapes);
        let is_under = |&index: &usize| {
            shapes[index]
                .rect(&sheet.blocks[index])
                .expand2(Vec2::new(ROW * 0.7, 0.0))
                .contains(at[1])
        };
        let under = from_the_back(sheet).filter(is_under).last();
        let is_level = |end| (position_of(end, sheet, shapes).y - at[1].y).abs() <= ROW / 2.0;
        match (end, under) {
            (End::Outlet(from), Some(index)) => {
                let inlet = shapes[index]
                    .rows
                    .iter()
                    .map(|&inlet| (index, inlet))
                    .find(|&to| is_level(End::Inlet(to)));
                match (inlet, pulled) {
                    (Some(to), _) => {
                        return (Some(to) != pulled).then_some(Action::Connect {
                            to,
                            from,
                            pulled,
                        });
                    }
                    (None, _) if index == from.0 => {}
                    (None, _) => {
                        self.palette = Some(Palette::new(
                            session,
                            offers::inlets(sheet, from, index),
                            at,
                            Some(end),
                        ))
                    }
                }
            }
            (End::Inlet(to), Some(index)) => {
                let outlets = (0..sheet.blocks[index].outlets.len()).map(|outlet| (index, outlet));
                let from =
                    outlets.clone().find(|&from| is_level(End::Outlet(from))).or(outlets.min())?;
                return (index != to.0).then_some(Action::Connect { to, from, pulled: None });
            }
            (_, None) if pulled.is_some() => {
                return pulled.map(|socket| Action::Feed(socket, Feed::Default));
            }
            (_, None) => {
                let offers = offers::nodes(session, sheet, &self.functions, Some(end));
                self.palette = Some(Palette::new(session, offers, at, Some(end)));
            }
        }
        None
    }
}
