//! The list of errors and warnings, and the way from each to its node or line.

use egui::text::LayoutJob;
use egui::{Button, FontId, ScrollArea, TextFormat, Ui, vec2};
use matgraph::{Diagnostic, Severity};

use super::{Editor, Page};
use crate::file::{Format, file_name, normal};
use crate::platform::disk;
use crate::theme;
use crate::widgets::named;

impl Editor {
    pub(super) fn show_problems(&mut self, ui: &mut Ui, problems: &[Diagnostic]) {
        if problems.is_empty() {
            ui.weak("No problems");
            return;
        }
        let height = ui.spacing().interact_size.y;
        ScrollArea::vertical()
            .max_height(4.6 * height)
            .min_scrolled_height(4.6 * height)
            .auto_shrink([false, true])
            .show_rows(ui, height, problems.len(), |ui, rows| {
                for fault in &problems[rows] {
                    let mut job = LayoutJob::default();
                    let place = self.place_of(fault);
                    let level =
                        if fault.severity() == Severity::Error { "error" } else { "warning" };
                    let parts = [
                        (level, theme::of_severity(fault.severity())),
                        (fault.message(), theme::TEXT),
                        (fault.help().unwrap_or_default(), theme::FAINT),
                    ];
                    for (text, color) in parts {
                        job.append(
                            &format!("{}   ", crate::vocabulary::plain(text)),
                            0.0,
                            TextFormat::simple(FontId::proportional(13.0), color),
                        );
                    }
                    let row = Button::selectable(false, job)
                        .right_text(egui::RichText::new(&place).weak())
                        .truncate()
                        .min_size(vec2(ui.available_width(), height));
                    let row = named(ui.add(row), &format!("Problem: {}", fault.message()));
                    ui.ctx().accesskit_node_builder(row.id, |node| node.set_value(place));
                    if row.on_hover_ui(|ui| drop(ui.monospace(fault.to_string()))).clicked() {
                        self.go_to(fault);
                    }
                }
            });
    }

    /// A file of another format has other lines than the text that stands for it.
    fn place_of(&self, fault: &Diagnostic) -> String {
        let session = &self.tabs[self.active].session;
        let mut located = fault;
        if session.buffer.format != Format::Toml && session.byte_of(fault).is_some() {
            match session.buffer.import_faults.iter().find(|own| own.message() == fault.message()) {
                Some(original) => located = original,
                None => return format!("Source:{}", fault.place().map_or(1, |place| place.line())),
            }
        }
        let line = located.place().map(|place| format!(":{}", place.line()));
        located.file().map(file_name).unwrap_or_default() + &line.unwrap_or_default()
    }

    fn go_to(&mut self, fault: &Diagnostic) {
        let Some(path) = fault.file().map(normal) else { return };
        let is_script = self.scripts_of(self.active).contains(&path);
        if !is_script
            && path != self.tabs[self.active].session.buffer.path
            && matgraph::Loader::default().recognizes(&path)
        {
            self.open(&path, None);
        }
        let tab = &mut self.tabs[self.active];
        let line = fault.place().map(|place| place.line());
        let byte = tab.session.byte_of(fault);
        if byte
            .is_some_and(|byte| tab.page != Page::Source && tab.session.select_at(byte).is_some())
        {
            (tab.page, tab.canvas.wants_framing) = (Page::Graph, true);
        } else if byte.is_some() {
            (tab.page, tab.jump) = (Page::Source, line);
        } else if disk::is_file(&path) && fault.place().is_some() {
            (tab.page, tab.jump) = (Page::Script(path), line);
        }
    }
}
