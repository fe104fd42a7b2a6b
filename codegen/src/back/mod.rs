//! The back ends, which are the three ways to run a program: as WGSL, as the interpreter's
//! bytecode, and on the CPU.
//!
//! - All three give the same finite result for every operation. A material moves from the
//!   interpreter to a compiled pipeline while it is on screen, and its picture must not change.
//! - All three take their branches and loops from `ir/regions.rs`, and read the same rows.

pub(crate) mod bytecode;
pub(crate) mod cpu;
pub(crate) mod wgsl;
