//! The command-line contract, tried on the built program.

mod checking;
mod compiling;
mod converting;
mod documents;
mod drawing;
mod packing;
mod project;
mod usage;
