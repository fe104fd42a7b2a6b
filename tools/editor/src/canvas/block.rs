//! Draws one block, with its sockets and the widgets of its values.

use std::path::Path;

use egui::text::{LayoutJob, TextWrapping};
use egui::{
    Align, Align2, Color32, CornerRadius, FontId, Id, Layout, Pos2, Rect, Response, Sense, Stroke,
    StrokeKind, TextureId, Ui, UiBuilder, Vec2, pos2, vec2,
};
use matgraph::{Diagnostic, Type, Value};

use super::view::View;
use crate::action::{Action, End};
use crate::panel::value::Field;
use crate::sheet::shape::{HEADER, MARGIN, ROW, Shape, THUMBNAIL};
use crate::sheet::{Block, Feed, Kind, Sheet};
use crate::widgets::{named, paint_picture};
use crate::{theme, vocabulary};

/// Below these zooms, a block shows no widgets and ports, and then no title either.
pub const DETAILED: f32 = 0.4;
const TITLED: f32 = 0.2;
const INSET: f32 = 10.0;
/// About how wide a letter of a label is.
const LETTER: f32 = 6.0;

pub struct Drawing<'d> {
    pub view: View,
    pub sheet: &'d Sheet,
    pub index: usize,
    pub shape: &'d Shape,
    pub fault: Option<&'d Diagnostic>,
    pub is_previewed: bool,
    pub thumbnail: Option<TextureId>,
    /// The wire that is being dragged.
    pub loose: Option<End>,
    pub folder: &'d Path,
}

/// What the user did to the blocks in one frame.
#[derive(Default)]
pub struct Touches {
    pub action: Option<Action>,
    /// A socket that a drag starts from.
    pub pulled: Option<End>,
    pub expanded: Option<usize>,
}

impl Drawing<'_> {
    fn block(&self) -> &Block {
        &self.sheet.blocks[self.index]
    }

    fn rect(&self) -> Rect {
        self.view.rect_to_screen(self.shape.rect(self.block()))
    }

    fn point(&self, offset: Vec2) -> Pos2 {
        self.rect().min + offset * self.view.zoom
    }

    fn id(&self) -> Id {
        Id::new(("block", self.block().look.id))
    }

    /// Gives the response of its body.
    pub fn show(&self, ui: &mut Ui, touches: &mut Touches) -> Response {
        let (block, rect, zoom) = (self.block(), self.rect(), self.view.zoom);
        let body = named(
            ui.interact(rect, self.id(), Sense::click_and_drag()),
            &format!("Node {}", block.title()),
        );
        if block.is_reroute() {
            self.reroute(ui, touches);
            return body.on_hover_text(block.title());
        }
        let category = match &block.kind {
            Kind::Node { op, def, .. } => vocabulary::listing(op, def).category,
            Kind::Parameter(_) => "Parameter",
            Kind::Output | Kind::Broken(_) => "Output",
        };
        let radius = if zoom < DETAILED { 0 } else { (5.0 * zoom) as u8 };
        let header =
            rect.with_max_y(rect.top() + HEADER * zoom * if zoom < DETAILED { 1.8 } else { 1.0 });
        ui.painter().rect_filled(rect, radius, theme::BLOCK);
        ui.painter().rect_filled(
            header,
            CornerRadius { nw: radius, ne: radius, sw: 0, se: 0 },
            if block.muted.is_some() { theme::GRID } else { theme::of_category(category) },
        );
        let outline = match (self.fault, block.look.is_selected) {
            (_, true) => Some(Color32::WHITE),
            (None, false) if self.is_previewed => Some(theme::ACCENT),
            (fault, false) => fault.map(|fault| theme::of_severity(fault.severity())),
        };
        if let Some(color) = outline {
            ui.painter().rect_stroke(rect, radius, Stroke::new(1.5, color), StrokeKind::Outside);
        }

        if zoom >= TITLED {
            let color =
                self.fault.map_or(Color32::WHITE, |fault| theme::of_severity(fault.severity()));
            let size = if zoom < DETAILED { 9.5 / zoom } else { 13.5 };
            let title =
                format!("{}{}", block.title(), if block.muted.is_some() { " (muted)" } else { "" });
            self.text(
                ui,
                header.shrink2(vec2(7.0 * zoom, 0.0)),
                Align::Min,
                &vocabulary::shortened(&title, (2.0 * self.shape.size.x / size) as usize - 2),
                size,
                color,
            );
        }
        if zoom < DETAILED {
            return body;
        }
        self.summary(ui, touches);
        for outlet in 0..block.outlets.len() {
            self.outlet(ui, outlet, touches);
        }
        for (row, &inlet) in self.shape.rows.iter().enumerate() {
            self.inlet(ui, row, inlet, touches);
        }
        if self.shape.can_expand {
            let row = self.row(self.shape.rows.len());
            let toggle = named(
                ui.interact(row, self.id().with("more"), Sense::click()),
                &format!("All inputs of {}", block.title()),
            );
            let color = if toggle.hovered() { Color32::WHITE } else { theme::FAINT };
            self.text(
                ui,
                row,
                Align::Center,
                if block.look.is_expanded { "⏶ fewer" } else { "⏷ more" },
                11.5,
                color,
            );
            touches.expanded = touches.expanded.or(toggle.clicked().then_some(self.index));
        }
        match self.fault {
            Some(fault) => body.on_hover_text(vocabulary::plain(fault.message())),
            None => body,
        }
    }

    fn reroute(&self, ui: &Ui, touches: &mut Touches) {
        let (block, rect) = (self.block(), self.rect());
        let ty = block.outlets[0].1;
        let fill = if block.look.is_selected { Color32::WHITE } else { theme::of_type(ty) };
        ui.painter().rect_filled(rect.shrink2(vec2(0.0, rect.height() / 3.0)), 0.0, fill);
        self.socket(ui, End::Inlet((self.index, 0)), rect.left_center(), ("in", ty, true), touches);
        self.socket(
            ui,
            End::Outlet((self.index, 0)),
            rect.right_center(),
            ("out", ty, true),
            touches,
        );
    }

    fn row(&self, row: usize) -> Rect {
        let size = vec2(self.shape.size.x - 2.0 * INSET, ROW - 3.0) * self.view.zoom;
        Rect::from_center_size(
            self.point(self.shape.row(row) + vec2(self.shape.size.x / 2.0, 0.0)),
            size,
        )
    }

    /// What stands beside the outlets: a thumbnail, a parameter's value, or a broken node's text.
    fn summary(&self, ui: &mut Ui, touches: &mut Touches) {
        let block = self.block();
        let corner = self.point(vec2(INSET, HEADER + MARGIN));
        let line =
            Rect::from_min_size(corner + vec2(0.0, 1.5 * self.view.zoom), self.row(0).size());
        match &block.kind {
            Kind::Parameter(parameter) => {
                let name = format!("{} default", parameter.name);
                if let Some(value) = self.field(
                    ui,
                    line,
                    usize::MAX,
                    Field::of(parameter, &name, self.folder),
                    &parameter.default,
                ) {
                    touches.action = Some(Action::SetDefault(parameter.name.to_string(), value));
                }
            }
            Kind::Broken(text) => self.text(ui, line, Align::Min, text, 12.0, theme::FAINT),
            Kind::Node { op, .. } if self.shape.has_thumbnail => {
                let rect = Rect::from_min_size(corner, Vec2::splat(THUMBNAIL * self.view.zoom));
                paint_picture(ui, rect, self.thumbnail);
                let op = vocabulary::short_name(op);
                if !block.title().starts_with(op) && block.outlets.len() < 3 {
                    let below = Rect::from_min_max(
                        pos2(rect.right() + 4.0 * self.view.zoom, rect.bottom() - line.height()),
                        pos2(line.right(), rect.bottom()),
                    );
                    self.text(ui, below, Align::Max, op, 11.5, theme::FAINT);
                }
            }
            Kind::Node { .. } | Kind::Output => {}
        }
    }

    fn outlet(&self, ui: &mut Ui, outlet: usize, touches: &mut Touches) {
        let block = self.block();
        let at = self.point(self.shape.outlet(outlet));
        let zoom = self.view.zoom;
        let (name, ty) = &block.outlets[outlet];
        if block.def().is_some() {
            let left = self.rect().left()
                + (INSET + if self.shape.has_thumbnail { THUMBNAIL + 4.0 } else { 0.0 }) * zoom;
            let label = Rect::from_x_y_ranges(left..=at.x - INSET * zoom, at.y..=at.y);
            let word = ty
                .filter(|_| name == "out")
                .map_or_else(|| block.label(name), |ty| type_word(ty).into());
            self.text(ui, label, Align::Max, &word, 12.0, theme::TEXT);
        }
        let fits = match self.loose {
            Some(End::Inlet((block, inlet))) => {
                ty.is_none_or(|ty| self.sheet.blocks[block].can_take(inlet, ty))
            }
            _ => true,
        };
        self.socket(ui, End::Outlet((self.index, outlet)), at, (name, *ty, fits), touches);
    }

    fn inlet(&self, ui: &mut Ui, row: usize, index: usize, touches: &mut Touches) {
        let block = self.block();
        let rect = self.row(row);
        let socket = (self.index, index);
        let inlet = &block.inlets[index];
        let (value, text) = (inlet.value(), inlet.text());
        let title = block.label(&inlet.name);
        let free = self.shape.size.x - 2.0 * INSET - LETTER * (title.len() + 1) as f32;
        let width = free.clamp(64.0, 104.0) * self.view.zoom;
        let (label, field) = rect.split_left_right_at_x(rect.right() - width);
        let is_spare = matches!(block.kind, Kind::Output) && inlet.feed == Feed::Default;
        let color = if is_spare {
            theme::FAINT
        } else if inlet.docked.is_some() {
            theme::PARAMETER
        } else {
            theme::TEXT
        };
        let title = if is_spare && index + 1 == block.inlets.len() { "New output" } else { &title };
        self.text(
            ui,
            if value.is_some() || text.is_some() { label } else { rect },
            Align::Min,
            title,
            12.0,
            color,
        );
        if let Some(value) = value {
            let name = format!("{} {}", block.title(), inlet.name);
            if let Some(value) = self.field(
                ui,
                field,
                index,
                Field::of_inlet(block, index, &name, self.folder),
                &value,
            ) {
                touches.action = Some(Action::Feed(socket, Feed::Value(value)));
            }
        } else if let Some(text) = text {
            let color = theme::of_type(
                matgraph::graph::Geometry::from_name(text).map(matgraph::graph::Geometry::ty),
            );
            ui.painter().rect_stroke(
                field,
                field.height() / 2.0,
                Stroke::new(1.0, color.gamma_multiply(0.6)),
                StrokeKind::Inside,
            );
            self.text(ui, field.shrink2(vec2(3.0, 0.0)), Align::Center, text, 11.5, theme::TEXT);
        }
        let fits = match self.loose {
            Some(End::Outlet(from)) => {
                self.sheet.type_of(from).is_none_or(|ty| block.can_take(index, ty))
            }
            _ => true,
        };
        let response = self.socket(
            ui,
            End::Inlet(socket),
            self.point(self.shape.row(row)),
            (&inlet.name, inlet.ty, fits),
            touches,
        );
        response.context_menu(|ui| {
            if ui
                .add_enabled(inlet.docked.is_none(), egui::Button::new("Promote to parameter"))
                .clicked()
            {
                touches.action = Some(Action::Promote(socket));
            }
            if ui.add_enabled(inlet.is_set(), egui::Button::new("Reset to default")).clicked() {
                touches.action = Some(Action::Feed(socket, Feed::Default));
            }
        });
    }

    fn socket(
        &self,
        ui: &Ui,
        end: End,
        at: Pos2,
        (name, ty, fits): (&str, Option<Type>, bool),
        touches: &mut Touches,
    ) -> Response {
        let (side, number) = match end {
            End::Inlet(socket) => ("input", socket.1),
            End::Outlet(socket) => ("output", socket.1),
        };
        let rect = Rect::from_center_size(at, Vec2::splat((ROW - 2.0) * self.view.zoom));
        let response = ui.interact(rect, self.id().with((side, number)), Sense::click_and_drag());
        let response = named(response, &format!("{} {side} {name}", self.block().title()));
        let radius = self.view.zoom * if response.contains_pointer() && fits { 7.0 } else { 5.0 };
        let color = theme::of_type(ty).gamma_multiply(if fits { 1.0 } else { 0.2 });
        ui.painter().circle(at, radius, color, Stroke::new(1.0, theme::CANVAS));
        if response.drag_started_by(egui::PointerButton::Primary) {
            touches.pulled = Some(end);
        }
        response.on_hover_ui(|ui| describe_port(ui, self.block(), name, ty))
    }

    fn field(
        &self,
        ui: &mut Ui,
        rect: Rect,
        inlet: usize,
        field: Field<'_>,
        value: &Value,
    ) -> Option<Value> {
        let builder = UiBuilder::new()
            .id(self.id().with(inlet))
            .max_rect(rect)
            .layout(Layout::top_down(Align::Min));
        let mut child = ui.new_child(builder);
        child.shrink_clip_rect(rect.expand(1.0));
        let (style, zoom) = (child.style_mut(), self.view.zoom);
        style.override_font_id = Some(self.font(11.5));
        style.spacing.interact_size = vec2(0.0, rect.height());
        style.spacing.button_padding = vec2(3.0 * zoom, 0.0);
        style.spacing.icon_width = 13.0 * zoom;
        style.spacing.icon_width_inner = 8.0 * zoom;
        style.spacing.icon_spacing = 0.0;
        Field { is_compact: true, ..field }.show(&mut child, value)
    }

    /// Sizes come in steps, since each takes room in the font's atlas.
    fn font(&self, size: f32) -> FontId {
        FontId::proportional((2.0 * size * self.view.zoom).round() / 2.0)
    }

    /// One line, cut short to fit.
    fn text(&self, ui: &Ui, rect: Rect, align: Align, text: &str, size: f32, color: Color32) {
        let mut job = LayoutJob::simple_singleline(text.to_owned(), self.font(size), color);
        job.wrap = TextWrapping::truncate_at_width(rect.width().round());
        let galley = ui.painter().layout_job(job);
        let placed = Align2([align, Align::Center]).align_size_within_rect(galley.size(), rect);
        ui.painter().galley(placed.min, galley, color);
    }
}

fn type_word(ty: Type) -> &'static str {
    match ty {
        Type::Float => "Number",
        Type::Color3 => "Colour",
        Type::Color4 => "RGBA",
        Type::Vector2 => "2D vector",
        Type::Vector3 => "Vector",
        Type::Vector4 => "4D vector",
        Type::Surface => "Surface",
        Type::Texture => "Image",
        other => other.name().trim_end_matches("shader"),
    }
}

/// The tooltip of an inlet or an outlet.
pub fn describe_port(ui: &mut Ui, block: &Block, name: &str, ty: Option<Type>) {
    ui.label(format!("{}: {}", block.label(name), ty.map_or("any type", type_word)));
    let hint = vocabulary::hint(block.op(), name);
    if !hint.is_empty() {
        ui.label(hint);
    }
    ui.weak(format!("In files, “{name}”"));
}
