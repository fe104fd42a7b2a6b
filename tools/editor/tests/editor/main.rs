//! Drives the editor's real interface, and reads the pixels that it shows.

mod canvas;
mod code;
mod desk;
mod examples;
mod files;
mod panel;
