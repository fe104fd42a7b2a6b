//! Spreads the reading of a large graph over the frames after a drag, so that none of them is long.
//!
//! The screen already shows what the drag did. Until the reading ends, the draft and the document
//! are those of the old text, so whatever needs them calls `finish_reading` first.

use toml_edit::Document;

use super::{Reading, Session};
use crate::sheet::Refusal;

/// How far the reading of the new text has come.
pub(super) enum Stage {
    Unread,
    Drafted(Box<Reading>),
    Parsed(Box<Reading>, Option<Box<Document<String>>>),
}

impl Session {
    /// Makes the edit that ends a drag. Such an edit moves nodes or changes a number that has been
    /// sketched, so it adds no error, and need not be read to be accepted.
    pub fn end_drag(
        &mut self,
        edit: impl FnOnce(&mut Session) -> Result<(), Refusal>,
    ) -> Result<(), Refusal> {
        let sketched = self.sketch.written.take().and_then(|written| self.sheet.replace(written));
        self.is_paced = self.can_sketch();
        let outcome = edit(self);
        self.is_paced = false;
        match (self.is_reading(), sketched) {
            (true, Some(sketched)) => self.sketch.written = self.sheet.replace(sketched),
            (false, Some(_)) => self.end_sketch(),
            (_, None) => {}
        }
        outcome
    }

    pub fn is_reading(&self) -> bool {
        self.stage.is_some()
    }

    pub fn finish_reading(&mut self) {
        while self.is_reading() {
            self.read_on();
        }
    }

    /// Does one frame's share of the reading.
    pub fn read_on(&mut self) {
        self.stage = match self.stage.take() {
            Some(Stage::Unread) => Some(Stage::Drafted(self.reading(self.buffer.text()).into())),
            Some(Stage::Drafted(reading)) => {
                Some(Stage::Parsed(reading, self.parse().map(Box::new)))
            }
            Some(Stage::Parsed(reading, document)) => {
                self.end_sketch();
                return self.adopt(*reading, document.map(|document| *document));
            }
            None => None,
        };
    }
}
