//! Bounds the time and the memory of one load. A few bytes of a file can stand for a tree of any
//! size, so each loop over what a file says takes its steps from here.

use std::cell::Cell;

use crate::{Code, Diagnostic, Limits};

/// How many steps a stage may take for each mark of the limit. A scene lists its meshes too, and
/// each prim is first read and then composed.
const STEPS_PER_MARK: usize = 16;
const BYTES_PER_STEP: usize = 32;

pub(super) struct Budget {
    most: usize,
    spent: Cell<usize>,
}

impl Budget {
    pub(super) fn new(limits: &Limits) -> Budget {
        Budget { most: limits.punctuation.saturating_mul(STEPS_PER_MARK), spent: Cell::new(0) }
    }

    /// Charges some steps. Once this has failed it always fails, so a caller that goes on after an
    /// error soon stops.
    pub(super) fn spend(&self, steps: usize) -> Result<(), Diagnostic> {
        self.spent.set(self.spent.get().saturating_add(steps));
        if self.spent.get() <= self.most {
            return Ok(());
        }
        let message = format!("the stage takes over {} steps to read and compose", self.most);
        let help = "load the layer that holds the materials, or raise the limit `punctuation`";
        Err(Diagnostic::error(Code::Limit, message).with_help(help))
    }

    /// One step, and more for a text or a buffer of this length.
    pub(super) fn spend_bytes(&self, length: usize) -> Result<(), Diagnostic> {
        self.spend(1 + length / BYTES_PER_STEP)
    }
}
