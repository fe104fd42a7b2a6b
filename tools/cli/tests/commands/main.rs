//! The command-line contract, tried on the built program.

mod checking;
mod compiling;
mod converting;
mod documents;
mod drawing;
mod libraries;
mod maps;
mod models;
mod overwriting;
mod packing;
mod project;
mod usage;
mod usd;
mod watching;
