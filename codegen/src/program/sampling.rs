//! How a program reads an image. Everything about that is a value in the row, so changing an image
//! or its sampler never changes the program.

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

/// The bits of a sampler slot's first word. `script/library/texture.wgsl` reads the same ones.
const ABSENT: u32 = 1;
const BORDERS: [u32; 2] = [2, 4];
const TRANSFER_SHIFT: u32 = 3;
const PRIMARIES_SHIFT: u32 = 6;
const GREY: u32 = 1 << 9;
const ALPHA_IN_GREEN: u32 = 1 << 10;
/// With several tiles, this bit says that they are folded. With one tile, it says that the image
/// may turn out to be a set of tiles, which pipelines must know before it arrives.
const FOLDED: u32 = 1 << 11;
const TILES_SHIFTS: [u32; 2] = [12, 16];
/// Any of these means that coordinates cannot go to the sampler as they are.
pub(crate) const PLACEMENT_BITS: u32 = BORDER_BITS | !(FOLDED - 1);
const BORDER_BITS: u32 = BORDERS[0] | BORDERS[1];
pub(crate) const DECODING_BITS: u32 = GREY - (1 << TRANSFER_SHIFT);

/// How an image is bound, as far as shaders must know. Start from the default, and set fields.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ImageLayout {
    /// Where its UDIM tiles are. Only a texture that [may have tiles](Texture::may_have_tiles) can have several.
    pub tiles: TileGrid,
    /// Whether its red is a grey, which shaders then copy to green and blue.
    pub is_grey: bool,
    /// Whether its green is the alpha of that grey.
    pub has_alpha_in_green: bool,
}

/// How a set of UDIM tiles lies in one image, in cells of equal size.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TileGrid {
    count: [u32; 2],
    is_folded: bool,
}

impl TileGrid {
    /// The most columns and rows of a set.
    pub const MOST: [u32; 2] = [16, 128];

    /// So many columns and rows, up to [`MOST`](Self::MOST), as they lie in UV space.
    pub fn new(count: [u32; 2]) -> TileGrid {
        let count = [0, 1].map(|axis| count[axis].clamp(1, Self::MOST[axis]));
        TileGrid { count, is_folded: false }
    }

    /// The same tiles, row after row in a grid that is about square, so that a long row fits a
    /// device. Such a set repeats, whatever its sampler's address modes.
    pub fn folded(self) -> TileGrid {
        TileGrid { is_folded: self.count != [1; 2], ..self }
    }

    /// Whether the tiles are [folded](Self::folded).
    pub fn is_folded(self) -> bool {
        self.is_folded
    }

    /// The columns and rows of the set.
    pub fn count(self) -> [u32; 2] {
        self.count
    }

    /// The columns and rows of the image.
    pub fn cells(self) -> [u32; 2] {
        if !self.is_folded {
            return self.count;
        }
        let tiles = self.count[0] * self.count[1];
        let across = (tiles - 1).isqrt() + 1;
        [across, tiles.div_ceil(across)]
    }

    /// The cell of the tile in a column and a row. Rows count from the bottom, and the set repeats.
    pub fn cell(self, tile: [u32; 2]) -> [u32; 2] {
        let index = tile[0] % self.count[0] + tile[1] % self.count[1] * self.count[0];
        [index % self.cells()[0], index / self.cells()[0]]
    }

    /// Where coordinates are in the image. In one of several tiles, each of `tile_size`, they stay
    /// half a texel from the edge.
    pub(crate) fn place(self, tile_size: [u32; 2], uv: [f32; 2]) -> [f32; 2] {
        if self.count == [1; 2] {
            return uv;
        }
        let mut cell = uv.map(f32::floor);
        if self.is_folded {
            let tile = [0, 1].map(|axis| cell[axis].rem_euclid(self.count[axis] as f32) as u32);
            cell = self.cell(tile).map(|at| at as f32);
        }
        [0, 1].map(|axis| {
            let margin = 0.5 / tile_size[axis].max(1) as f32;
            let within = (uv[axis] - uv[axis].floor()).clamp(margin, 1.0 - margin);
            (cell[axis] + within) / self.cells()[axis] as f32
        })
    }
}

impl Default for TileGrid {
    fn default() -> TileGrid {
        TileGrid::new([1; 2])
    }
}

impl ImageLayout {
    fn bits(self) -> u32 {
        let last = |axis: usize| (self.tiles.count[axis] - 1) << TILES_SHIFTS[axis];
        last(0)
            | last(1)
            | flag(self.tiles.is_folded, FOLDED)
            | flag(self.is_grey, GREY)
            | flag(self.has_alpha_in_green, ALPHA_IN_GREEN)
    }
}

fn flag(is_set: bool, bit: u32) -> u32 {
    if is_set { bit } else { 0 }
}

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

    /// Whether the file's own transfer function, if it has one, takes the place of [`transfer`](Self::transfer).
    pub fn follows_file(&self) -> bool {
        self.is_color && self.texture.follows_file()
    }

    /// Whether the sampler must give linear values. Otherwise the shader decodes them.
    pub fn is_decoded_first(&self) -> bool {
        self.follows_file()
            || self.texture.decode() == Decode::BeforeFiltering
                && self.transfer() != Transfer::Linear
    }

    /// The first float of the sampler slot, given how the image is bound, or `None` if there is no
    /// image. The second is its binding.
    pub fn word(&self, layout: Option<ImageLayout>) -> f32 {
        let transfer = if self.is_decoded_first() { Transfer::Linear } else { self.transfer() };
        let borders =
            BORDERS.into_iter().zip(self.state.address).filter(|b| b.1 == Address::Constant);
        let word = borders.map(|border| border.0).sum::<u32>()
            | (transfer as u32) << TRANSFER_SHIFT
            | (self.color_space().parts().1 as u32) << PRIMARIES_SHIFT
            | flag(self.texture.may_have_tiles(), FOLDED);
        Sampling::with_layout(word as f32, layout)
    }

    /// The [`word`](Self::word) for a layout, from the one for no image.
    pub fn with_layout(word: f32, layout: Option<ImageLayout>) -> f32 {
        let is_one_tile = layout.is_none_or(|own| own.tiles.count == [1; 2]);
        let kept = BORDER_BITS | DECODING_BITS | flag(is_one_tile, FOLDED);
        (word as u32 & kept | layout.map_or(ABSENT, ImageLayout::bits)) as f32
    }
}

fn tiles(word: f32) -> [f32; 2] {
    [0, 1].map(|axis| ((word as u32 >> TILES_SHIFTS[axis]) % TileGrid::MOST[axis] + 1) as f32)
}

/// Whether a slot gives its node's default at these coordinates.
pub(crate) fn gives_default(word: f32, uv: [f32; 2]) -> bool {
    let is_set = |bit: u32| word as u32 & bit != 0;
    is_set(ABSENT)
        || (0..2)
            .any(|axis| is_set(BORDERS[axis]) && (uv[axis] / tiles(word)[axis] - 0.5).abs() > 0.5)
}

/// Brings what a slot sampled to the working colour space.
pub(crate) fn decode(word: f32, sampled: [f32; 3]) -> [f32; 3] {
    let transfer = Transfer::ALL[(word as u32 >> TRANSFER_SHIFT & 7) as usize];
    let primaries = Primaries::ALL[(word as u32 >> PRIMARIES_SHIFT & 7) as usize];
    primaries.to_rec709(sampled.map(|channel| transfer.decode(channel)))
}
