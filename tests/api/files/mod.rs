//! Reading, writing and shipping materials.

mod arrivals;
mod bindings;
mod blend;
mod blend_container;
mod clips;
mod definitions;
mod diagnostics;
mod export;
mod filenames;
mod gltf;
mod gltf_extensions;
mod imported;
mod inline_wgsl;
mod libraries;
mod lints;
mod lookups;
mod materialx;
mod models;
pub mod native;
mod packed_images;
mod packs;
mod paths;
mod properties;
mod random_packs;
mod reload;
mod saved;
pub mod usd;
