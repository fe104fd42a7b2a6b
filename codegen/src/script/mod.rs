//! WGSL as text: a host's passes, hand-written nodes, and our own library in `library/`, which both
//! may include. This folder applies directives, renames declarations and picks the library snippets
//! that a module needs.
//!
//! - Nothing here knows of programs.
//! - Each hand-written line remembers its file and its place, so that an error points at what a
//!   person wrote.
//! - Scans of WGSL go through the lexer of the `graph` crate, so that comments are never read as
//!   code.

mod branching;
pub(crate) mod condition;
pub(crate) mod function;
mod inputs;
pub(crate) mod listing;
mod namespace;
pub(crate) mod preprocess;
pub(crate) mod request;
pub(crate) mod snippets;

pub(crate) use self::branching::with_branches;
pub(crate) use self::condition::Definition;
pub(crate) use self::function::Function;
pub use self::inputs::Inputs;
