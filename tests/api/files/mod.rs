//! Reading, writing and shipping materials.

mod bindings;
mod diagnostics;
mod export;
mod gltf;
mod imported;
mod libraries;
mod materialx;
mod native;
mod packs;
mod reload;
mod saved;
