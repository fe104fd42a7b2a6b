//! The one kind of driver that gets other code and another plan: Mesa's software one.
//!
//! Each decision that works round one of its faults is a method here. The shader code that does is in
//! `script/library/software/`, behind the pipeline constant `mg_is_software`.

use crate::Program;
use crate::ir::noise::MOST_OCTAVES;
use crate::program::layout::PATTERN;

/// Past any of these three limits, the software driver takes from ten seconds to many minutes to
/// build a program.
const MOST_OPERATIONS: usize = 4096;
const MOST_CHUNKS: u32 = 512;
const MOST_COST: u32 = 40_000;

/// The software driver ends every loop once a shader has run 65,535 rounds in all. This leaves the
/// rest of them to the host's code.
const MOST_ROUNDS: usize = 64_000;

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

    /// The most rounds of loops that a shader may run, if the driver counts them. Such a driver has no
    /// watchdog, so this replaces the interpreter's usual limits.
    pub(crate) fn most_rounds(self) -> Option<usize> {
        (self == Driver::Software).then_some(MOST_ROUNDS)
    }

    /// The rounds that the software driver counts for one step of the interpreter. It runs every
    /// case of the switch, and so one round of each of the five loops there.
    pub(crate) fn rounds_of_step(is_noise: bool) -> usize {
        1 + 5 + if is_noise { MOST_OCTAVES as usize } else { 0 }
    }

    /// Whether an image whose smallest mip level has such a side is better read without anisotropy.
    /// Older versions visit every texel under a pixel, which takes minutes where one covers many repeats.
    #[doc(hidden)]
    pub fn stalls_on_anisotropy(self, smallest_side: u32) -> bool {
        self == Driver::Software && smallest_side > 4
    }

    /// The name and the value of the constant that turns on the workarounds in a shader.
    pub(crate) fn pipeline_constant(self) -> (&'static str, f64) {
        ("mg_is_software", (self == Driver::Software).into())
    }
}
