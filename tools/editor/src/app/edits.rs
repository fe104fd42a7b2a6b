//! Makes the user's edits. Those of a drag in a large graph are only sketched, until it ends.

use egui::{Context, Event};

use super::{Editor, Tab};
use crate::action::Action;
use crate::panel::Change;
use crate::sheet::Feed;

pub enum Edit {
    Graph(Action),
    Panel(Change),
}

impl Editor {
    pub(super) fn act(&mut self, action: Option<Action>, context: &Context) {
        if let Some(action) = action {
            self.edit(Edit::Graph(action), context);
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
