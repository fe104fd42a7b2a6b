//! From texture sets to materials, and back: what `matgraph import` and `matgraph export` do.
//!
//! The command and the editor share it. Its own API is not stable.

mod export;
mod import;

pub use self::export::{Export, Exported, LARGEST_SIZE, Layout, MOST_SAMPLES};
pub use self::import::{ImageUse, Normals, TextureSet, images_in, is_image};
