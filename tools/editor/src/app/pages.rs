//! The middle of the window: a material's graph, its texts, and the strip that picks between them.

use std::path::PathBuf;

use egui::{Frame, ScrollArea, Ui};
use matgraph::Diagnostic;

use super::{Editor, Page, Tab};
use crate::action::Action;
use crate::code::{Language, Listing};
use crate::file::{Buffer, Format, file_name, normal};
use crate::session::Session;
use crate::sheet::clipboard::beside;
use crate::theme;
use crate::widgets::choose;

impl Editor {
    pub(super) fn show_pages(&mut self, ui: &mut Ui) {
        let mut scripts = Vec::new();
        for path in self.scripts_of(self.active) {
            let mark = if self.script(&path).is_modified() { " *" } else { "" };
            scripts.push((file_name(&path) + mark, Page::Script(path)));
        }
        let Tab { session, page, .. } = &mut self.tabs[self.active];
        let (mut trail, mut element) = (None, None);
        ui.horizontal_wrapped(|ui| {
            let first = if session.is_instance() { "Overrides" } else { "Graph" };
            let own = [
                (first, Page::Graph),
                ("Flat view", Page::Flat),
                ("Source", Page::Source),
                ("WGSL", Page::Wgsl),
            ]
            .map(|(name, page)| (name.to_owned(), page));
            for (name, offered) in own.into_iter().chain(scripts) {
                ui.selectable_value(page, offered, name);
            }
            let Buffer { elements, element: current, .. } = &session.buffer;
            if let Some(current) = current.as_deref().filter(|_| elements.len() > 1) {
                ui.separator();
                let names = Vec::from_iter(elements.iter().map(String::as_str));
                let list =
                    |ui: &mut Ui| choose(ui, "Material of the file", current, &names, |name| name);
                element = ui.allocate_ui(egui::vec2(180.0, 20.0), list).inner.map(str::to_owned);
            }
            if *page == Page::Graph && !session.draft.subgraphs.is_empty() {
                ui.separator();
                trail = show_trail(ui, session);
            }
        });
        self.act(trail.map(Action::Enter), &ui.ctx().clone());
        if element.is_some() {
            self.open(self.tabs[self.active].session.buffer.path.clone(), element.as_deref());
        }
    }

    pub(super) fn show_page(&mut self, ui: &mut Ui, problems: &[Diagnostic]) {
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
            Page::Flat => self.show_preview(ui, ui.available_height() - 28.0),
            Page::Graph if tab.session.is_instance() => self.show_overrides(ui),
            Page::Graph | Page::Source if tab.session.buffer.has_failed() => {
                ui.centered_and_justified(|ui| {
                    ui.weak("This file could not be read. The list below says why.")
                });
            }
            Page::Graph if tab.session.sheet.is_some() => {
                tab.canvas.functions = self.browser.functions.clone();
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

    fn show_overrides(&mut self, ui: &mut Ui) {
        let parent = parent_of(&self.tabs[self.active].session);
        ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
            Frame::NONE.inner_margin(12.0).show(ui, |ui| {
                ui.set_max_width(ui.available_width().min(620.0));
                let followed = parent.filter(|(path, _)| {
                    ui.link(format!("An instance of {}", file_name(path))).clicked()
                });
                ui.separator();
                self.show_panel(ui);
                if let Some((path, element)) = followed {
                    self.open(path, element.as_deref());
                }
            });
        });
    }
}

/// The way to the subgraph that shows. Gives the way to one that was picked.
fn show_trail(ui: &mut Ui, session: &Session) -> Option<Vec<String>> {
    let mut picked = None;
    let names = ["Material"].into_iter().chain(session.trail.iter().map(String::as_str));
    for (depth, name) in names.enumerate().skip(usize::from(session.holds_only_functions())) {
        if ui.selectable_label(depth == session.trail.len(), name).clicked() {
            picked = Some(session.trail[..depth].to_vec());
        }
        ui.weak("⏵");
    }
    ui.menu_button("Subgraphs", |ui| {
        for graph in &session.draft.subgraphs {
            if ui.button(graph.name()).clicked() {
                picked = Some(vec![graph.name().to_owned()]);
            }
        }
    });
    picked
}

/// The file that an instance's parent was read from, and which of its materials that is.
fn parent_of(session: &Session) -> Option<(PathBuf, Option<String>)> {
    let reference = session.root()?.get("parent")?.as_str()?;
    let whole = beside(&session.buffer.path, reference);
    // A file's name may have a `#` too.
    let Some((file, element)) =
        reference.rsplit_once('#').filter(|_| !crate::platform::disk::exists(&whole))
    else {
        return Some((whole, None));
    };
    let path = beside(&session.buffer.path, file);
    let holds_several = matches!(Format::of(&path), Format::MaterialX | Format::Foreign);
    Some((path, holds_several.then(|| element.to_owned())))
}

fn edit_text(ui: &mut Ui, buffer: &mut Buffer, problems: &[Diagnostic], jump: Option<usize>) {
    let own = problems.iter().filter_map(|fault| {
        Some((
            fault.place().filter(|place| normal(place.source().path()) == buffer.path)?.line(),
            theme::of_severity(fault.severity()),
        ))
    });
    let name = format!("Text of {}", file_name(&buffer.path));
    let mut text = buffer.text().to_owned();
    let language = if buffer.format == Format::Text { Language::Wgsl } else { Language::Toml };
    Listing { name: &name, language, marks: own.collect(), jump }.show(ui, &mut text);
    buffer.edit(text);
}

/// What the user must decide about a file.
pub(super) fn show_warnings(ui: &mut Ui, buffer: &mut Buffer) {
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
        }
        if ui.button(answers[1]).clicked() {
            buffer.revert();
        }
    });
}
