//! WGSL as text: a host's passes, hand-written nodes, and our own library that both may include.
//! Nothing here knows a program.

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
