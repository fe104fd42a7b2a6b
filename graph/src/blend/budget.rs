//! Bounds the work that one file causes, since a few blocks can stand for a very large graph.

use crate::{Code, Diagnostic, Limits};

/// How many steps a file may take for each mark of [`Limits::punctuation`].
const STEPS_PER_MARK: usize = 4;

/// A step is a socket, a link or a node that is read or expanded, or an entry of a ramp's table.
pub(super) struct Budget {
    most: usize,
    spent: usize,
}

impl Budget {
    pub(super) fn new(limits: &Limits) -> Budget {
        Budget { most: limits.punctuation.saturating_mul(STEPS_PER_MARK), spent: 0 }
    }

    pub(super) fn spend(&mut self, steps: usize) -> Result<(), Diagnostic> {
        self.spent = self.spent.saturating_add(steps);
        if self.spent <= self.most {
            return Ok(());
        }
        let most = self.most;
        let message =
            format!("the file's materials have over {most} nodes, sockets and links once expanded");
        let help = "split it into smaller files, or raise the limit `punctuation`";
        Err(Diagnostic::error(Code::Limit, message).with_help(help))
    }
}
