//! The one kind of driver that gets other code and another plan: Mesa's software one.

use crate::Program;
use crate::program::layout::PATTERN;

/// Past any of these, it takes from ten seconds to many minutes to build a program.
const MOST_OPERATIONS: usize = 4096;
const MOST_CHUNKS: u32 = 512;
const MOST_COST: u32 = 40_000;

/// The kind of driver that will run the shaders.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Driver {
    /// Any GPU's.
    Hardware,
    /// Mesa's `llvmpipe`.
    Software,
}

impl Driver {
    /// The driver of the adapter that has this name.
    pub fn of_adapter(name: &str) -> Driver {
        if name.starts_with("llvmpipe") { Driver::Software } else { Driver::Hardware }
    }

    /// Whether a program is better interpreted than built. On a GPU none is: the interpreter would
    /// take as long for a few frames of a long program as the driver does to build it.
    pub(crate) fn stalls_on(self, program: &Program) -> bool {
        self == Driver::Software
            && (program.operations() > MOST_OPERATIONS
                || program.chunks()[usize::from(PATTERN)] > MOST_CHUNKS
                || program.code_cost() > MOST_COST)
    }
}
