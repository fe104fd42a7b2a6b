//! The kinds of image that a program reads.

use serde::{Deserialize, Serialize};

/// The kind of view that an image is bound as.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Dimension {
    /// A 2D image.
    Flat,
    /// An array of 2D images.
    Array,
    /// A cube.
    Cube,
    /// A 3D image.
    Volume,
    /// 2D, and never filtered.
    Depth,
}

impl Dimension {
    /// In the order in which nodes number them.
    #[doc(hidden)]
    pub const ALL: [Dimension; 5] =
        [Self::Flat, Self::Array, Self::Cube, Self::Volume, Self::Depth];

    /// The name of this dimension's bindings, after `mg_`.
    #[doc(hidden)]
    pub fn name(self) -> &'static str {
        ["texture", "array", "cube", "volume", "depth"][self as usize]
    }

    /// How many bindings of this dimension a program gets if it needs any. They replace as many 2D
    /// bindings.
    #[doc(hidden)]
    pub fn room(self) -> usize {
        [0, 4, 2, 2, 1][self as usize]
    }
}
