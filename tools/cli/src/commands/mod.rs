//! One module for each command.

pub mod adapter;
pub mod bake;
pub mod batch;
pub mod bindings;
pub mod check;
pub mod compile;
pub mod convert;
#[cfg(feature = "editor")]
pub mod edit;
pub mod export;
pub mod import;
pub mod inspect;
pub mod nodes;
pub mod pack;
pub mod render;
pub mod stats;
pub mod watch;
