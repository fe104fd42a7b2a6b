//! Reading, writing and shipping materials.

mod bindings;
mod diagnostics;
mod export;
mod gltf;
mod imported;
mod libraries;
mod materialx;
mod native;
mod packed_images;
mod packs;
mod random_packs;
mod reload;
mod saved;
