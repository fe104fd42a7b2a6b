//! Makes the user's edits. Those of a drag in a large graph are only sketched, until it ends.

use egui::{Context, Event};

use super::dialogs::Purpose;
use super::reuse::Renaming;
use super::{Editor, Tab};
use crate::action::Action;
use crate::panel::Change;
use crate::sheet::{Feed, Kind};

pub enum Edit {
    Graph(Action),
    Panel(Change),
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
            self.make(edit, context);
        }
    }

    /// Begins a frame. A key may undo or save, so it ends a sketch too.
    pub(super) fn follow_sketch(&mut self, context: &Context) {
        let is_key =
            |event: &Event| matches!(event, Event::Key { .. } | Event::Cut | Event::Paste(_));
        if context.input(|input| !input.pointer.any_down() || input.events.iter().any(is_key)) {
            self.commit_sketch(context);
        }
    }

    pub(super) fn commit_sketch(&mut self, context: &Context) {
        if let Some(edit) = self.sketched.take() {
            self.tabs[self.active].session.end_sketch();
            self.make(edit, context);
        }
    }

    fn make(&mut self, edit: Edit, context: &Context) {
        let Tab { session, settings, .. } = &mut self.tabs[self.active];
        let made = match edit {
            Edit::Graph(action) => action.apply(session, context),
            Edit::Panel(change) => settings.apply(session, &change),
        };
        self.notice.take_if(|notice| notice.is_refusal);
        self.report(made);
    }
}
