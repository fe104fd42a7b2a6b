//! The list of errors and warnings, and the way from each to its node or line.

use egui::text::LayoutJob;
use egui::{Button, FontId, ScrollArea, TextFormat, Ui, vec2};
use matgraph::{Diagnostic, Severity};

use super::{Editor, Page};
use crate::file::{file_name, normal};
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
                    let place = fault.file().map(file_name).unwrap_or_default()
                        + &fault
                            .place()
                            .map(|place| format!(":{}", place.line()))
                            .unwrap_or_default();
                    let level =
                        if fault.severity() == Severity::Error { "error" } else { "warning" };
                    let parts = [
                        (level, theme::of_severity(fault.severity())),
                        (fault.message(), theme::TEXT),
                        (fault.help().unwrap_or_default(), theme::FAINT),
                    ];
                    for (text, color) in parts {
                        job.append(
                            &format!("{text}   "),
                            0.0,
                            TextFormat::simple(FontId::proportional(13.0), color),
                        );
                    }
                    let row = Button::selectable(false, job)
                        .right_text(egui::RichText::new(place).weak())
                        .truncate()
                        .min_size(vec2(ui.available_width(), height));
                    let row = named(ui.add(row), &format!("Problem: {}", fault.message()));
                    if row.on_hover_ui(|ui| drop(ui.monospace(fault.to_string()))).clicked() {
                        self.go_to(fault);
                    }
                }
            });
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
        } else if path.is_file() && fault.place().is_some() {
            (tab.page, tab.jump) = (Page::Script(path), line);
        }
    }
}
