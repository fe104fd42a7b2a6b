//! Where each part of the editor stands in the window.

use std::path::Path;

use egui::{
    Align2, Area, CentralPanel, CollapsingHeader, Frame, Id, Order, RichText, ScrollArea, Ui, vec2,
};
use matgraph::Diagnostic;

use super::dialogs::{Closing, Purpose};
use super::edits::Edit;
use super::{Editor, Page, Tab};
use crate::action::Action;
use crate::browser::Standing;
use crate::code::{Language, Listing};
use crate::file::{Buffer, Format, file_name, normal};
use crate::panel::icon;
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
            self.current_buffer().into_iter().for_each(|buffer| show_warnings(ui, buffer));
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
                picked = ui
                    .selectable_label(index == self.active, tab.title())
                    .clicked()
                    .then_some(index)
                    .or(picked);
                ui.add_space(-ui.spacing().item_spacing.x);
                closed = icon(
                    ui,
                    "×",
                    &format!("Close {}", file_name(&tab.session.buffer.path)),
                    true,
                    false,
                )
                .clicked()
                .then_some(index)
                .or(closed);
            }
        });
        if let Some(index) = picked {
            self.active = index;
            self.follow_files();
        }
        closed.into_iter().for_each(|index| self.close(Closing::Tab(index), &ui.ctx().clone()));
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
            self.open(&entry.path.clone(), entry.element.clone().as_deref());
        }
    }

    fn show_properties(&mut self, ui: &mut Ui) {
        let Tab { session, trial, .. } = &self.tabs[self.active];
        let caption =
            match (session.is_sound() && !self.preview.faults.has_errors(), &session.material) {
                (true, _) => {
                    trial.is_switching().then_some("With the switches that are being tried")
                }
                (false, Some(_)) => Some("Out of date: the material has errors"),
                (false, None) => Some("The material has errors"),
            };
        ui.add_space(4.0);
        if let Some(prop) = self.preview.show(ui, caption) {
            self.choose(Purpose::Prop(prop), "");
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

    fn show_panel(&mut self, ui: &mut Ui) {
        let Tab { id, session, settings, .. } = &mut self.tabs[self.active];
        let panel =
            settings.panel(session, self.preview.read.as_deref().filter(|_| session.is_sound()));
        let changes = ui
            .scope_builder(egui::UiBuilder::new().id(Id::new(("panel", *id))), |ui| panel.show(ui))
            .inner;
        changes.into_iter().for_each(|change| self.edit(Edit::Panel(change), &ui.ctx().clone()));
    }

    fn show_pages(&mut self, ui: &mut Ui) {
        let mut paths = self.scripts_of(self.active);
        if let Page::Script(path) = &self.tabs[self.active].page {
            paths.extend((!paths.contains(path)).then(|| path.clone()));
        }
        let scripts: Vec<_> = paths
            .into_iter()
            .map(|path| {
                (
                    file_name(&path) + if self.script(&path).is_modified() { " *" } else { "" },
                    Page::Script(path),
                )
            })
            .collect();
        let (Tab { session, page, .. }, mut trail) = (&mut self.tabs[self.active], None);
        ui.horizontal_wrapped(|ui| {
            let first = if session.is_instance() { "Overrides" } else { "Graph" };
            let own = [(first, Page::Graph), ("Source", Page::Source), ("WGSL", Page::Wgsl)]
                .map(|(name, page)| (name.to_owned(), page));
            for (name, offered) in own.into_iter().chain(scripts) {
                ui.selectable_value(page, offered, name);
            }
            if *page != Page::Graph || session.draft.subgraphs.is_empty() {
                return;
            }
            ui.separator();
            for (depth, name) in
                ["Material"].into_iter().chain(session.trail.iter().map(String::as_str)).enumerate()
            {
                trail = ui
                    .selectable_label(depth == session.trail.len(), name)
                    .clicked()
                    .then(|| session.trail[..depth].to_vec())
                    .or(trail.take());
                ui.weak("⏵");
            }
            ui.menu_button("Subgraphs", |ui| {
                for graph in &session.draft.subgraphs {
                    trail = ui
                        .button(graph.name())
                        .clicked()
                        .then(|| vec![graph.name().to_owned()])
                        .or(trail.take());
                }
            });
        });
        self.act(trail.map(Action::Enter), &ui.ctx().clone());
    }

    fn show_page(&mut self, ui: &mut Ui, problems: &[Diagnostic]) {
        let tab = &mut self.tabs[self.active];
        let (page, jump) = (tab.page.clone(), tab.jump.take());
        match (&page, &tab.session.material) {
            (Page::Wgsl | Page::Script(_), Some(material)) => {
                Frame::NONE.inner_margin(6.0).show(ui, |ui| match tab.session.is_sound() {
                    true => tab.trial.show(
                        ui,
                        &self.host,
                        &self.overlay,
                        material,
                        tab.session.readings,
                    ),
                    false => drop(ui.colored_label(theme::ERROR, "The material has errors.")),
                });
            }
            _ => tab.trial.end(),
        }
        let generated = Listing {
            name: "Generated WGSL",
            language: Language::Wgsl,
            marks: Vec::new(),
            jump: None,
        };
        match page {
            Page::Graph if tab.session.is_instance() => {
                let parent = tab
                    .session
                    .used_files()
                    .into_iter()
                    .find(|path| Some(file_name(path)) == parent_name(tab));
                ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
                    Frame::NONE.inner_margin(12.0).show(ui, |ui| {
                        ui.set_max_width(ui.available_width().min(620.0));
                        let parent = parent.filter(|path| {
                            ui.link(format!("An instance of {}", file_name(path))).clicked()
                        });
                        ui.separator();
                        self.show_panel(ui);
                        parent.iter().for_each(|path| self.open(path, None));
                    });
                });
            }
            Page::Graph | Page::Source if tab.session.buffer.has_failed() => {
                ui.centered_and_justified(|ui| {
                    ui.weak("This file could not be read. The list below says why.")
                });
            }
            Page::Graph if tab.session.sheet.is_some() => {
                let action =
                    tab.canvas.show(ui, &mut tab.session, &mut self.node_pictures, problems);
                self.act(action, &ui.ctx().clone());
            }
            // Text that is not well formed has no graph.
            Page::Graph | Page::Source => {
                tab.page = Page::Source;
                let own: Vec<_> = problems
                    .iter()
                    .filter(|fault| tab.session.byte_of(fault).is_some())
                    .cloned()
                    .collect();
                edit_text(ui, &mut tab.session.buffer, &own, jump);
            }
            Page::Wgsl => generated.show(ui, &mut tab.trial.wgsl.as_str()),
            Page::Script(path) => {
                let result = egui::Panel::bottom("result")
                    .resizable(true)
                    .default_size(ui.available_height() * 0.35)
                    .frame(Frame::NONE);
                result.show(ui, |ui| generated.show(ui, &mut tab.trial.wgsl.as_str()));
                edit_text(ui, self.script(&path), problems, jump);
            }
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
                text,
                egui::FontId::proportional(14.0),
                color,
                ui.max_rect().width() - 80.0,
            );
            Frame::popup(inner.style()).show(inner, |ui| ui.label(galley));
        });
    }
}

fn parent_name(tab: &Tab) -> Option<String> {
    let reference = tab.session.root()?.get("parent")?.as_str()?.replace('\\', "/");
    Some(file_name(Path::new(reference.split('#').next()?)))
}

fn edit_text(ui: &mut Ui, buffer: &mut Buffer, problems: &[Diagnostic], jump: Option<usize>) {
    let own = problems.iter().filter_map(|fault| {
        Some((
            fault.place().filter(|place| normal(place.source().path()) == buffer.path)?.line(),
            theme::of_severity(fault.severity()),
        ))
    });
    let (name, mut text) =
        (format!("Text of {}", file_name(&buffer.path)), buffer.text().to_owned());
    let language = if buffer.format == Format::Text { Language::Wgsl } else { Language::Toml };
    Listing { name: &name, language, marks: own.collect(), jump }.show(ui, &mut text);
    buffer.edit(text);
}

/// What the user must decide about a file.
fn show_warnings(ui: &mut Ui, buffer: &mut Buffer) {
    let (text, answers) = match (buffer.has_conflict, buffer.is_recovered) {
        (true, _) => {
            ("The file has changed on disk since these edits began.", ["Keep my edits", "Reload"])
        }
        (false, true) => (
            "Unsaved edits from an earlier run have been recovered.",
            ["Keep them", "Discard them"],
        ),
        (false, false) => return,
    };
    ui.horizontal_wrapped(|ui| {
        ui.colored_label(theme::ACCENT, text);
        if ui.button(answers[0]).clicked() {
            buffer.prevail();
            buffer.is_recovered = false;
        }
        if ui.button(answers[1]).clicked() {
            buffer.revert();
        }
    });
}
