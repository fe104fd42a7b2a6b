//! The node editor behind `matgraph edit`, and its parameter [`Panel`] as a widget for other tools.
//!
//! [`run`] opens the editor in a window, and [`Editor`] shows it in a window of yours.
//! `docs/editor.md` describes it for users.

mod action;
mod app;
mod browser;
mod canvas;
mod chooser;
mod code;
mod error;
mod file;
mod inspector;
mod options;
mod panel;
mod session;
mod sheet;
mod stage;
mod theme;
mod vocabulary;
mod widgets;
mod window;

pub use eframe::egui_wgpu;
pub use egui;

pub use self::app::Editor;
pub use self::error::Error;
pub use self::options::Options;
pub use self::panel::{Change, Panel};
pub use self::window::run;

/// The manual's Rust is compiled with the tests.
#[cfg(doctest)]
#[doc = include_str!("../../../docs/editor.md")]
struct Manual;
