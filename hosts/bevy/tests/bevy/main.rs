//! Headless apps on a real adapter, whose pixels are compared with `StandardMaterial`'s or with known values.

mod batching;
mod blender;
mod files;
mod geometry;
mod gltf;
mod lighting;
mod picture;
mod pipelines;
mod stage;
mod values;
