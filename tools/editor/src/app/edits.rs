//! Makes the user's edits. Those of a drag in a large graph are only sketched, until it ends.

use egui::{Context, Event};

use super::dialogs::Purpose;
use super::reuse::Renaming;
use super::{Editor, Tab};
use crate::action::Action;
use crate::panel::Change;
use crate::session::Session;
use crate::sheet::{Feed, Kind};

pub enum Edit {
    Graph(Action),
    Panel(Change),
}

/// What an edit comes from. The screen has shown a drag's result all along.
enum Gesture {
    Drag,
    Other,
}

impl Editor {
    pub(super) fn act(&mut self, action: Option<Action>, context: &Context) {
        match action {
            Some(Action::OpenFunction(index)) => self.open_function(index),
            Some(Action::Extract) => self.choose(Purpose::Extract, ""),
            Some(Action::Rename(index, name)) => self.rename(index, name, context),
            Some(action) => self.edit(Edit::Graph(action), context),
            None => {}
        }
    }

    fn rename(&mut self, index: usize, new: String, context: &Context) {
        let session = &self.tabs[self.active].session;
        let (subgraph, revision) = (session.trail.last().cloned(), session.buffer.revision);
        let block = session.sheet.as_ref().map(|sheet| &sheet.blocks[index]);
        let old = block
            .filter(|own| matches!(own.kind, Kind::Parameter(_)))
            .and_then(|own| own.name.clone());
        self.edit(Edit::Graph(Action::Rename(index, new.clone())), context);
        if let Some(old) =
            old.filter(|_| self.tabs[self.active].session.buffer.revision != revision)
        {
            self.offer_renaming(Renaming { subgraph, old, new, users: Vec::new() });
        }
    }

    pub(super) fn edit(&mut self, edit: Edit, context: &Context) {
        let Some(Tab { session, .. }) = self.tabs.get_mut(self.active) else { return };
        let is_sketched = context.dragged_id().is_some()
            && match &edit {
                Edit::Graph(Action::Feed(socket, Feed::Value(value))) => {
                    session.sketch_inlet(*socket, value)
                }
                Edit::Graph(Action::SetDefault(name, value))
                | Edit::Panel(Change::Set(name, value)) => session.sketch_parameter(name, value),
                _ => false,
            };
        if is_sketched {
            self.sketched = Some(edit);
        } else {
            self.commit_sketch(context);
            let is_move = matches!(edit, Edit::Graph(Action::Move));
            self.make(edit, if is_move { Gesture::Drag } else { Gesture::Other }, context);
        }
    }

    /// Begins a frame. A key may undo or save, so it ends a sketch too.
    pub(super) fn follow_sketch(&mut self, context: &Context) {
        self.read_on(context);
        let is_key =
            |event: &Event| matches!(event, Event::Key { .. } | Event::Cut | Event::Paste(_));
        if context.input(|input| input.events.iter().any(is_key)) {
            self.commit_sketch(context);
        } else if let Some(edit) =
            self.sketched.take_if(|_| !context.input(|i| i.pointer.any_down()))
        {
            self.make(edit, Gesture::Drag, context);
        }
    }

    /// Goes on reading the last drag's edit. Any input but a move of the pointer may start another
    /// edit, so it has the reading finished at once.
    fn read_on(&mut self, context: &Context) {
        let tab = self.tabs.get_mut(self.active).filter(|tab| tab.session.is_reading());
        let Some(Tab { session, .. }) = tab else { return };
        let is_hover = |event: &Event| {
            matches!(event, Event::PointerMoved(_) | Event::MouseMoved(_) | Event::PointerGone)
        };
        match context.input(|i| i.events.iter().all(is_hover) && i.raw.dropped_files.is_empty()) {
            true => session.read_on(),
            false => session.finish_reading(),
        }
        // A look at the disk would finish the reading, and write a recovery file too.
        self.last_poll = context.input(|input| input.time);
    }

    /// Makes the sketched edit, and reads it at once.
    pub(super) fn commit_sketch(&mut self, context: &Context) {
        if let Some(edit) = self.sketched.take() {
            self.make(edit, Gesture::Drag, context);
        }
        if let Some(tab) = self.tabs.get_mut(self.active) {
            tab.session.finish_reading();
        }
    }

    /// Whether the active tab has yet to read the edit that ended a drag.
    pub(super) fn is_reading(&self) -> bool {
        self.tabs.get(self.active).is_some_and(|tab| tab.session.is_reading())
    }

    fn make(&mut self, edit: Edit, gesture: Gesture, context: &Context) {
        let Tab { session, settings, .. } = &mut self.tabs[self.active];
        let apply = |session: &mut Session| match edit {
            Edit::Graph(action) => action.apply(session, context),
            Edit::Panel(change) => settings.apply(session, &change),
        };
        let made = match gesture {
            Gesture::Drag => session.end_drag(apply),
            Gesture::Other => apply(session),
        };
        if session.is_reading() {
            self.last_poll = context.input(|input| input.time);
        }
        self.notice.take_if(|notice| notice.is_refusal);
        self.report(made);
    }
}
