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
mod platform;
mod session;
mod sheet;
mod stage;
mod theme;
mod vocabulary;
mod widgets;
#[cfg(not(target_arch = "wasm32"))]
mod window;

pub use eframe::egui_wgpu;
pub use egui;

pub use self::app::Editor;
pub use self::error::Error;
pub use self::options::Options;
pub use self::panel::{Change, Panel};
#[cfg(not(target_arch = "wasm32"))]
pub use self::window::run;

/// What the playground's page needs besides. It is not stable.
#[cfg(target_arch = "wasm32")]
#[doc(hidden)]
pub mod page {
    pub use crate::app::Bundle;
    pub use crate::platform::disk::{put, take_changes};
}

/// The manual's Rust is compiled with the tests.
#[cfg(doctest)]
#[doc = include_str!("../../../docs/editor.md")]
struct Manual;
