//! The node editor behind `matgraph edit`, and its parameter [`Panel`] as a widget for other tools.
//!
//! `docs/editor.md` describes it for users.

mod action;
mod app;
mod browser;
mod canvas;
mod chooser;
mod code;
mod file;
mod inspector;
mod panel;
mod session;
mod sheet;
mod stage;
mod theme;
mod window;

pub use egui;

pub use self::app::Editor;
pub use self::panel::{Change, Panel};
pub use self::window::run;
