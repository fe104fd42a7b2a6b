//! The menus, and their keys.

use egui::{
    Button, Context, Event, Key, KeyboardShortcut, MenuBar, Modifiers, Ui, ViewportCommand,
};

use super::dialogs::{Closing, Purpose};
use super::{Editor, Page};
use crate::action::Action;
use crate::file::{Buffer, Rewrite};
use crate::widgets::named;

#[derive(Clone, Copy, PartialEq)]
enum Command {
    New,
    NewInstance,
    Open,
    Save,
    SaveAs,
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
            (Command::SelectAll, "Select all", CONTROL, Key::A),
        ],
    ),
    (
        "Node",
        &[
            (Command::Add, "Add…", Modifiers::SHIFT, Key::A),
            (Command::Collapse, "Collapse to subgraph", CONTROL, Key::G),
            (Command::Leave, "Leave subgraph", BOTH, Key::G),
            (Command::Arrange, "Arrange", CONTROL, Key::L),
            (Command::Frame, "Frame the selection, or all", PLAIN, Key::F),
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
                        let keys = context.format_shortcut(&KeyboardShortcut::new(modifiers, key));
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
        let is_typing = context.text_edit_focused();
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
        // A shortcut also matches with Shift held, so those that have it go first.
        entries.sort_by_key(|entry| !entry.2.shift);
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
            Command::New | Command::Open | Command::Quit => true,
            Command::NewInstance | Command::SaveAs => {
                tab.is_some_and(|tab| !tab.session.buffer.has_failed())
            }
            Command::Save | Command::Close => tab.is_some(),
            Command::Undo => self.current_buffer().is_some_and(|buffer| buffer.can_undo()),
            Command::Redo => self.current_buffer().is_some_and(|buffer| buffer.can_redo()),
            Command::Cut
            | Command::Copy
            | Command::Duplicate
            | Command::Delete
            | Command::Collapse => sheet.is_some_and(|sheet| !sheet.selected().is_empty()),
            Command::Leave => sheet.is_some_and(|sheet| sheet.scope.is_some()),
            Command::Paste
            | Command::SelectAll
            | Command::Add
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
            (Command::Paste, _) => context.send_viewport_cmd(ViewportCommand::RequestPaste),
            (Command::Cut, _) => action = Some(Action::Cut),
            (Command::Copy, _) => action = Some(Action::Copy),
            (Command::Duplicate, _) => action = Some(Action::Duplicate),
            (Command::Delete, _) => action = Some(Action::Delete),
            (Command::Collapse, _) => action = Some(Action::Collapse),
            (_, None) => {}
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
