//! Lit pictures, from the tools' renderer.

mod gallery;
mod scenes;
mod shading;
