//! Drives the editor's real interface, and reads the pixels that it shows.

mod authoring;
mod canvas;
mod code;
mod desk;
mod examples;
mod files;
mod images;
mod materialx;
mod panel;
mod preview;
mod reuse;
