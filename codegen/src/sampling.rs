//! How a program reads an image. All of it is a value in the row, and none of it is code.

use matgraph_graph::{ColorSpace, Decode, Primaries, Texture, Transfer};

use crate::Dimension;

/// What happens outside the unit square, in the order of the `image` node's choices.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum Address {
    /// The node's default.
    Constant,
    Clamp,
    Repeat,
    Mirror,
}

/// What a GPU sampler is made from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SamplerState {
    /// For u and for v.
    pub address: [Address; 2],
    /// Whether the nearest texel is taken, without filtering.
    pub is_nearest: bool,
    /// Whether it filters along the slant of a surface.
    pub is_anisotropic: bool,
}

/// One use of an image by an instance.
#[derive(Clone, Debug, PartialEq)]
pub struct Sampling {
    /// The image.
    pub texture: Texture,
    /// How it is sampled.
    pub state: SamplerState,
    /// What it is bound as.
    pub dimension: Dimension,
    pub(crate) is_color: bool,
}

/// The bits of a sampler slot's slot. `wgsl/library/texture.wgsl` reads the same ones.
const ABSENT: u32 = 1;
const BORDERS: [u32; 2] = [2, 4];
const TRANSFER_SHIFT: u32 = 3;
const PRIMARIES_SHIFT: u32 = 6;
/// The third bit of the primaries, for which there is no room beside the other two.
const WIDE_PRIMARIES_SHIFT: u32 = 16;
const TILES_SHIFTS: [u32; 2] = [8, 12];
pub(crate) const BORDER_BITS: u32 = BORDERS[0] | BORDERS[1];
pub(crate) const DECODING_BITS: u32 =
    ((1 << TILES_SHIFTS[0]) - (1 << TRANSFER_SHIFT)) | 1 << WIDE_PRIMARIES_SHIFT;

impl Sampling {
    /// `modes` are the two address modes and the filter, as `texture.nodes` numbers them.
    pub(crate) fn new(texture: Texture, modes: [f32; 3], is_color: bool) -> Sampling {
        use Address::*;
        let address = |mode: f32| [Constant, Clamp, Repeat, Mirror][mode as usize % 4];
        let filter = modes[2] as usize % 4;
        let dimension = modes[2] as usize / 4 % Dimension::ALL.len();
        let state = SamplerState {
            address: [address(modes[0]), address(modes[1])],
            is_nearest: filter == 0,
            is_anisotropic: filter == 3,
        };
        Sampling { texture, state, dimension: Dimension::ALL[dimension], is_color }
    }

    fn color_space(&self) -> ColorSpace {
        if self.is_color { self.texture.color_space() } else { ColorSpace::Linear }
    }

    /// The curve that the image's values are stored under, as far as this use is concerned.
    pub fn transfer(&self) -> Transfer {
        self.color_space().parts().0
    }

    /// Whether the sampler must give linear values. Otherwise the shader decodes them.
    pub fn is_decoded_first(&self) -> bool {
        self.texture.decode() == Decode::BeforeFiltering && self.transfer() != Transfer::Linear
    }

    /// The first float of the slot's slot, given the image's columns and rows of tiles, or
    /// `None` if there is no image. The second is its binding.
    pub fn word(&self, tiles: Option<[u32; 2]>) -> f32 {
        let transfer = if self.is_decoded_first() { Transfer::Linear } else { self.transfer() };
        let borders =
            BORDERS.into_iter().zip(self.state.address).filter(|b| b.1 == Address::Constant);
        let primaries = self.color_space().parts().1 as u32;
        let word = borders.map(|border| border.0).sum::<u32>()
            | (transfer as u32) << TRANSFER_SHIFT
            | (primaries & 3) << PRIMARIES_SHIFT
            | (primaries >> 2) << WIDE_PRIMARIES_SHIFT;
        Sampling::with_tiles(word as f32, tiles)
    }

    /// A [`word`](Self::word) for other tiles.
    pub fn with_tiles(word: f32, tiles: Option<[u32; 2]>) -> f32 {
        let bits = tiles.map_or(ABSENT, |[columns, rows]| {
            (columns - 1) << TILES_SHIFTS[0] | (rows - 1) << TILES_SHIFTS[1]
        });
        (word as u32 & !(ABSENT | 0xff << TILES_SHIFTS[0]) | bits) as f32
    }
}

/// Where coordinates are in a slot's image, which may hold several tiles.
pub(crate) fn within_tiles(word: f32, uv: [f32; 2]) -> [f32; 2] {
    [0, 1].map(|axis| uv[axis] / ((word as u32 >> TILES_SHIFTS[axis] & 15) + 1) as f32)
}

/// Whether a slot gives its node's default at these coordinates.
pub(crate) fn gives_default(word: f32, uv: [f32; 2]) -> bool {
    let is_set = |bit: u32| word as u32 & bit != 0;
    is_set(ABSENT)
        || BORDERS
            .into_iter()
            .zip(within_tiles(word, uv))
            .any(|(bit, x)| is_set(bit) && (x - 0.5).abs() > 0.5)
}

/// Brings what a slot sampled to the working colour space.
pub(crate) fn decode(word: f32, sampled: [f32; 3]) -> [f32; 3] {
    let transfer = Transfer::ALL[(word as u32 >> TRANSFER_SHIFT & 7) as usize];
    let (low, high) = (word as u32 >> PRIMARIES_SHIFT & 3, word as u32 >> WIDE_PRIMARIES_SHIFT & 1);
    let primaries = Primaries::ALL[(high << 2 | low) as usize];
    primaries.to_rec709(sampled.map(|channel| transfer.decode(channel)))
}
