//! The three ways to run a program, which must agree: WGSL, the interpreter's bytecode, and the CPU.

pub(crate) mod bytecode;
pub(crate) mod cpu;
pub(crate) mod wgsl;
