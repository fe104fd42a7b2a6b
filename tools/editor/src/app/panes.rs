//! Where each part of the editor stands in the window.

use egui::{
    Align2, Area, CentralPanel, CollapsingHeader, Frame, Id, Order, RichText, ScrollArea, Ui, vec2,
};

use super::dialogs::{Closing, Purpose};
use super::edits::Edit;
use super::pages::show_warnings;
use super::{Editor, Page, Tab};

use crate::browser::Standing;

use crate::Change;
use crate::file::file_name;
use crate::widgets::Icon;
use crate::{inspector, theme};

/// How long a notice stays, in seconds.
const NOTICE: f64 = 6.0;

impl Editor {
    pub(super) fn show_panes(&mut self, ui: &mut Ui) {
        egui::Panel::top("menus").show(ui, |ui| self.show_menus(ui));
        egui::Panel::left("browser")
            .default_size(210.0)
            .size_range(150.0..=420.0)
            .show(ui, |ui| self.show_browser(ui));
        if self.tabs.is_empty() {
            CentralPanel::default_margins().show(ui, |ui| {
                self.show_notice(ui);
                ui.centered_and_justified(|ui| {
                    ui.weak("Pick a material on the left, or start one with File > New.")
                });
            });
            return;
        }
        let width = if self.tabs[self.active].session.is_instance() {
            ("instance", 560.0)
        } else {
            ("properties", 370.0)
        };
        egui::Panel::right(width.0)
            .default_size(width.1)
            .size_range(280.0..=900.0)
            .show(ui, |ui| self.show_properties(ui));
        let problems = self.problems();
        egui::Panel::bottom("problems")
            .resizable(false)
            .show(ui, |ui| self.show_problems(ui, &problems));
        egui::Panel::top("pages").show(ui, |ui| {
            self.show_pages(ui);
            if let Some(buffer) = self.current_buffer() {
                show_warnings(ui, buffer);
            }
            self.tabs[self.active].session.catch_up();
        });
        CentralPanel::no_frame().frame(Frame::NONE.fill(ui.visuals().panel_fill)).show(ui, |ui| {
            self.show_notice(ui);
            self.show_page(ui, &problems);
        });
    }

    pub(super) fn show_tabs(&mut self, ui: &mut Ui) {
        let (mut picked, mut closed) = (None, None);
        ScrollArea::horizontal().show(ui, |ui| {
            for (index, tab) in self.tabs.iter().enumerate() {
                if ui.selectable_label(index == self.active, tab.title()).clicked() {
                    picked = Some(index);
                }
                ui.add_space(-ui.spacing().item_spacing.x);
                let label = format!("Close {}", file_name(&tab.session.buffer.path));
                if Icon::new("×", &label).clicked(ui) {
                    closed = Some(index);
                }
            }
        });
        if let Some(index) = picked {
            self.active = index;
            self.follow_files();
        }
        if let Some(index) = closed {
            self.close(Closing::Tab(index), &ui.ctx().clone());
        }
    }

    fn show_browser(&mut self, ui: &mut Ui) {
        ui.add_space(4.0);
        let clicked = self.browser.show(ui, &mut self.file_pictures, |entry| {
            let is_it = |tab: &Tab| {
                (&tab.session.buffer.path, &tab.session.buffer.element)
                    == (&entry.path, &entry.element)
            };
            let found = self.tabs.iter().position(is_it);
            found.map_or(Standing::default(), |tab| Standing {
                is_active: tab == self.active,
                is_modified: self.tabs[tab].session.buffer.is_modified(),
            })
        });
        if let Some(entry) = clicked.map(|index| &self.browser.entries[index]) {
            self.open(entry.path.clone(), entry.element.clone().as_deref());
        }
    }

    pub(super) fn show_preview(&mut self, ui: &mut Ui, height: f32) {
        let Tab { session, trial, page, .. } = &self.tabs[self.active];
        let is_sound = session.is_sound() && !self.preview.faults.has_errors();
        let caption = match (session.previewed_block(), &session.material) {
            (Some(block), _) => Some(format!("Showing {}", block.title())),
            _ if is_sound => {
                trial.is_switching().then(|| "With the switches that are being tried".into())
            }
            (_, Some(_)) => Some("Out of date: the material has errors".into()),
            (_, None) => Some("The material has errors".into()),
        };
        self.preview.viewpoint.set_flat(*page == Page::Flat);
        if let Some(prop) = self.preview.show(ui, height, caption.as_deref()) {
            self.choose(Purpose::Prop(prop), "");
        }
    }

    fn show_properties(&mut self, ui: &mut Ui) {
        ui.add_space(4.0);
        if self.tabs[self.active].page != Page::Flat {
            self.show_preview(ui, (ui.available_width() * 0.85).min(ui.available_height() * 0.45));
        }
        if self.tabs[self.active].session.is_instance() {
            return;
        }
        ui.separator();
        ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
            // The scroll bar floats over this margin.
            ui.set_width(ui.available_width() - 4.0);
            let Tab { session, page, .. } = &self.tabs[self.active];
            let sheet = session.sheet.as_ref().filter(|_| *page == Page::Graph);
            if let Some((sheet, &[index])) =
                sheet.zip(sheet.map(|sheet| sheet.selected()).as_deref())
            {
                let header =
                    CollapsingHeader::new(RichText::new(sheet.blocks[index].title()).strong())
                        .id_salt("node")
                        .default_open(true);
                let shown = header.show_unindented(ui, |ui| {
                    ui.push_id(sheet.blocks[index].look.id, |ui| {
                        inspector::show(ui, session, sheet, index)
                    })
                    .inner
                });
                self.act(shown.body_returned.flatten(), &ui.ctx().clone());
                ui.separator();
            }
            CollapsingHeader::new(RichText::new("Parameters").strong())
                .default_open(true)
                .show_unindented(ui, |ui| self.show_panel(ui));
        });
    }

    pub(super) fn show_panel(&mut self, ui: &mut Ui) {
        let Tab { id, session, settings, .. } = &mut self.tabs[self.active];
        let is_whole = session.is_sound() && session.previewed_block().is_none();
        let panel = settings.panel(session, self.preview.read.as_deref().filter(|_| is_whole));
        let mut removed = None;
        for name in &session.stale {
            ui.horizontal(|ui| {
                ui.colored_label(theme::ERROR, format!("The parent has no “{name}” to override"));
                if ui.button(format!("Remove {name}")).clicked() {
                    removed = Some(Change::Reset(name.clone()));
                }
            });
        }
        let changes = ui
            .scope_builder(egui::UiBuilder::new().id(Id::new(("panel", *id))), |ui| panel.show(ui))
            .inner;
        for change in changes.into_iter().chain(removed) {
            self.edit(Edit::Panel(change), &ui.ctx().clone());
        }
    }

    fn show_notice(&mut self, ui: &Ui) {
        let now = ui.input(|input| input.time);
        self.notice.take_if(|notice| now - *notice.since.get_or_insert(now) > NOTICE);
        let Some(notice) = &self.notice else { return };
        let area = Area::new(Id::new("notice"))
            .order(Order::Foreground)
            .interactable(false)
            .pivot(Align2::CENTER_BOTTOM);
        area.fixed_pos(ui.max_rect().center_bottom() - vec2(0.0, 16.0)).show(ui.ctx(), |inner| {
            let color = if notice.is_refusal { theme::ERROR } else { theme::TEXT };
            let text = if notice.is_refusal {
                format!("Refused: {}", notice.text)
            } else {
                notice.text.clone()
            };
            let galley = inner.painter().layout(
                crate::vocabulary::plain(&text),
                egui::FontId::proportional(14.0),
                color,
                ui.max_rect().width() - 80.0,
            );
            Frame::popup(inner.style()).show(inner, |ui| ui.label(galley));
        });
    }
}
