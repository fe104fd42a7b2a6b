//! The menus, and their keys.

use egui::{
    Button, Context, Event, Key, KeyboardShortcut, MenuBar, Modifiers, Ui, ViewportCommand,
};

use super::dialogs::{Closing, Dialog, Purpose};
use super::{Editor, Page};
use crate::action::Action;
use crate::file::{Buffer, Rewrite};
use crate::platform::IS_PAGE;
use crate::sheet::notes::{Alignment, NoteEdit};
use crate::widgets::named;

#[derive(Clone, Copy, PartialEq)]
enum Command {
    New,
    NewInstance,
    Open,
    Save,
    SaveAs,
    SaveAll,
    Import,
    Export,
    Close,
    Quit,
    Undo,
    Redo,
    Cut,
    Copy,
    Paste,
    Duplicate,
    Delete,
    SelectAll,
    Add,
    Collapse,
    Leave,
    Arrange,
    Frame,
    Find,
    Dissolve,
    Ungroup,
    Mute,
    Preview,
    AddFrame,
    AddComment,
    AlignColumn,
    AlignRow,
}

const PLAIN: Modifiers = Modifiers::NONE;
const CONTROL: Modifiers = Modifiers::COMMAND;
const BOTH: Modifiers = Modifiers::COMMAND.plus(Modifiers::SHIFT);

type Entry = (Command, &'static str, Modifiers, Key);

const MENUS: [(&str, &[Entry]); 3] = [
    (
        "File",
        &[
            (Command::New, "New…", CONTROL, Key::N),
            (Command::NewInstance, "New instance of this…", BOTH, Key::N),
            (Command::Open, "Open…", CONTROL, Key::O),
            (Command::Save, "Save", CONTROL, Key::S),
            (Command::SaveAs, "Save as…", BOTH, Key::S),
            (Command::SaveAll, "Save all", CONTROL.plus(Modifiers::ALT), Key::S),
            (Command::Import, "Import a texture set…", CONTROL, Key::I),
            (Command::Export, "Export…", CONTROL, Key::E),
            (Command::Close, "Close", CONTROL, Key::W),
            (Command::Quit, "Quit", CONTROL, Key::Q),
        ],
    ),
    (
        "Edit",
        &[
            (Command::Undo, "Undo", CONTROL, Key::Z),
            (Command::Redo, "Redo", BOTH, Key::Z),
            (Command::Cut, "Cut", CONTROL, Key::X),
            (Command::Copy, "Copy", CONTROL, Key::C),
            (Command::Paste, "Paste", CONTROL, Key::V),
            (Command::Duplicate, "Duplicate", CONTROL, Key::D),
            (Command::Delete, "Delete", PLAIN, Key::Delete),
            (Command::Dissolve, "Delete and reconnect", CONTROL, Key::Delete),
            (Command::SelectAll, "Select all", CONTROL, Key::A),
            (Command::Find, "Find a node…", CONTROL, Key::F),
        ],
    ),
    (
        "Node",
        &[
            (Command::Add, "Add…", Modifiers::SHIFT, Key::A),
            (Command::Collapse, "Collapse to subgraph", CONTROL, Key::G),
            (Command::Ungroup, "Ungroup", CONTROL.plus(Modifiers::ALT), Key::G),
            (Command::Leave, "Leave subgraph", BOTH, Key::G),
            (Command::Mute, "Mute or unmute", PLAIN, Key::M),
            (Command::Preview, "Preview the node, or the material", PLAIN, Key::V),
            (Command::AddFrame, "Put in a frame", CONTROL, Key::J),
            (Command::AddComment, "Add a comment", PLAIN, Key::C),
            (Command::AlignColumn, "Align in a column", PLAIN, Key::Q),
            (Command::AlignRow, "Align in a row", Modifiers::SHIFT, Key::Q),
            (Command::Arrange, "Arrange", CONTROL, Key::L),
            (Command::Frame, "Zoom to the selection, or all", PLAIN, Key::F),
        ],
    ),
];

/// The keys of other editors.
const ALIASES: [Entry; 5] = [
    (Command::Redo, "", CONTROL, Key::Y),
    (Command::Duplicate, "", Modifiers::SHIFT, Key::D),
    (Command::Delete, "", PLAIN, Key::Backspace),
    (Command::Frame, "", PLAIN, Key::Home),
    (Command::Add, "", PLAIN, Key::Space),
];

impl Editor {
    pub(super) fn show_menus(&mut self, ui: &mut Ui) {
        let context = ui.ctx().clone();
        MenuBar::new().ui(ui, |ui| {
            for (title, entries) in MENUS {
                ui.menu_button(title, |ui| {
                    for &(command, label, modifiers, key) in entries {
                        let keys = match command {
                            Command::Quit if IS_PAGE => continue,
                            // A browser keeps these keys for its own windows and tabs.
                            Command::New | Command::NewInstance | Command::Close if IS_PAGE => {
                                String::new()
                            }
                            _ => context.format_shortcut(&KeyboardShortcut::new(modifiers, key)),
                        };
                        if named(
                            ui.add_enabled(
                                self.allows(command),
                                Button::new(label).shortcut_text(keys),
                            ),
                            label,
                        )
                        .clicked()
                        {
                            self.run(command, &context);
                        }
                    }
                });
            }
            ui.separator();
            self.show_tabs(ui);
        });
    }

    pub(super) fn take_shortcuts(&mut self, context: &Context) {
        if self.dialog.is_some() {
            return;
        }
        // A palette takes the focus only some frames after it opens.
        let is_searching = self
            .tabs
            .get(self.active)
            .is_some_and(|tab| tab.page == Page::Graph && tab.canvas.is_searching());
        let is_typing = context.text_edit_focused() || is_searching;
        let is_in_code = crate::code::has_focus(context);
        let is_free = |command| match command {
            Command::Undo | Command::Redo => !is_typing || is_in_code,
            _ => !is_typing || MENUS[0].1.iter().any(|entry| entry.0 == command),
        };
        let mut entries: Vec<&Entry> = MENUS
            .iter()
            .flat_map(|menu| menu.1)
            .chain(&ALIASES)
            .filter(|entry| is_free(entry.0))
            .collect();
        // A shortcut also matches with Shift or Alt held, so those that have one go first.
        entries.sort_by_key(|entry| !entry.2.shift && !entry.2.alt);
        for &(command, _, modifiers, key) in entries {
            if context.input_mut(|input| input.consume_key(modifiers, key)) && self.allows(command)
            {
                self.run(command, context);
            }
        }
        // The window turns the clipboard's keys into events.
        let events = if is_typing || !self.allows(Command::Paste) {
            Vec::new()
        } else {
            context.input(|input| input.events.clone())
        };
        for event in events {
            match event {
                Event::Cut => self.act(Some(Action::Cut), context),
                Event::Copy => self.act(Some(Action::Copy), context),
                Event::Paste(text) => {
                    let tab = &self.tabs[self.active];
                    self.act(
                        Some(Action::Paste(
                            text,
                            tab.canvas.spot(&tab.session, context.pointer_hover_pos()),
                        )),
                        context,
                    );
                }
                _ => {}
            }
        }
    }

    fn allows(&mut self, command: Command) -> bool {
        let tab = self.tabs.get(self.active);
        let sheet =
            tab.filter(|tab| tab.page == Page::Graph).and_then(|tab| tab.session.sheet.as_ref());
        match command {
            Command::New | Command::Open => true,
            Command::Quit => !IS_PAGE,
            Command::NewInstance | Command::SaveAs => {
                tab.is_some_and(|tab| !tab.session.buffer.has_failed())
            }
            Command::Save | Command::SaveAll | Command::Close => tab.is_some(),
            Command::Export => {
                tab.is_some_and(|tab| tab.session.is_sound() && tab.session.material.is_some())
                    && !self.exporter.is_busy()
            }
            Command::Undo => self.current_buffer().is_some_and(|buffer| buffer.can_undo()),
            Command::Redo => self.current_buffer().is_some_and(|buffer| buffer.can_redo()),
            Command::Cut
            | Command::Copy
            | Command::Duplicate
            | Command::Delete
            | Command::Dissolve
            | Command::Ungroup
            | Command::Mute
            | Command::AddFrame
            | Command::AlignColumn
            | Command::AlignRow
            | Command::Collapse => sheet.is_some_and(|sheet| !sheet.selected().is_empty()),
            Command::Leave => sheet.is_some_and(|sheet| sheet.scope.is_some()),
            Command::Paste
            | Command::SelectAll
            | Command::Add
            | Command::Import
            | Command::Find
            | Command::Preview
            | Command::AddComment
            | Command::Arrange
            | Command::Frame => sheet.is_some(),
        }
    }

    fn run(&mut self, command: Command, context: &Context) {
        let mut action = None;
        match (command, self.tabs.get_mut(self.active)) {
            (Command::New, _) => self.choose(Purpose::New, ""),
            (Command::NewInstance, _) => self.choose(Purpose::NewInstance, ""),
            (Command::Open, _) => self.choose(Purpose::Open, ""),
            (Command::SaveAs, _) => self.choose(Purpose::SaveAs, ""),
            (Command::Save, _) => drop(self.save(Rewrite::Forbidden)),
            (Command::Close, _) => self.close(Closing::Tab(self.active), context),
            (Command::Quit, _) => self.close(Closing::Window, context),
            (Command::Undo, _) => self.current_buffer().into_iter().for_each(Buffer::undo),
            (Command::Redo, _) => self.current_buffer().into_iter().for_each(Buffer::redo),
            (Command::Paste, _) if IS_PAGE => {
                let keys = context.format_shortcut(&KeyboardShortcut::new(CONTROL, Key::V));
                self.tell(format!("A browser pastes only by its keys: press {keys}."))
            }
            (Command::Paste, _) => context.send_viewport_cmd(ViewportCommand::RequestPaste),
            (Command::Cut, _) => action = Some(Action::Cut),
            (Command::Copy, _) => action = Some(Action::Copy),
            (Command::Duplicate, _) => action = Some(Action::Duplicate),
            (Command::Delete, _) => action = Some(Action::Delete),
            (Command::Collapse, _) => action = Some(Action::Collapse),
            (Command::SaveAll, _) => drop(self.save_tabs(0..self.tabs.len())),
            (Command::Import, _) => self.choose(Purpose::Import, ""),
            (Command::Export, _) => self.dialog = Some(Dialog::Export(self.export_form())),
            (Command::Dissolve, _) => action = Some(Action::Dissolve),
            (Command::Ungroup, _) => action = Some(Action::Ungroup),
            (Command::Mute, _) => action = Some(Action::Mute),
            (Command::Preview, _) => action = Some(Action::Preview),
            (Command::AddFrame, _) => action = Some(Action::Note(NoteEdit::AddFrame)),
            (Command::AlignColumn, _) => action = Some(Action::Align(Alignment::Column)),
            (Command::AlignRow, _) => action = Some(Action::Align(Alignment::Row)),
            (_, None) => {}
            (Command::AddComment, Some(tab)) => {
                let at = tab.canvas.spot(&tab.session, context.pointer_hover_pos());
                action = Some(Action::Note(NoteEdit::AddComment(at)))
            }
            (Command::Find, Some(tab)) => tab.canvas.wants_finder = true,
            (Command::SelectAll, Some(tab)) => {
                tab.session.sheet.iter_mut().for_each(|sheet| sheet.select(|_| true))
            }
            (Command::Add, Some(tab)) => tab.canvas.wants_palette = true,
            (Command::Frame, Some(tab)) => tab.canvas.wants_framing = true,
            (Command::Leave, Some(tab)) => {
                action = tab.session.trail.split_last().map(|trail| Action::Enter(trail.1.to_vec()))
            }
            (Command::Arrange, Some(tab)) => {
                (action, tab.canvas.wants_framing) = (Some(Action::Arrange), true)
            }
        }
        if let Some(tab) = self.tabs.get_mut(self.active) {
            tab.session.catch_up();
        }
        self.act(action, context);
    }
}
