//! One mip level, as the GPU stores it.

use half::f16;
use image::DynamicImage;
use matgraph_codegen::{Address, SamplerState};
use matgraph_graph::Transfer;

use super::levels::{Encoding, Levels};

pub(crate) struct Picture {
    pub(crate) size: [u32; 2],
    /// Its columns and rows of UDIM tiles.
    pub(crate) tiles: [u32; 2],
    texels: Texels,
    /// The curve that the texels are stored under.
    transfer: Transfer,
    /// Whether the sampler undoes that curve, which is then sRGB.
    is_srgb_format: bool,
}

enum Texels {
    Bytes(Vec<[u8; 4]>),
    Halves(Vec<[f16; 4]>),
}

fn on_color(texel: [f32; 4], curve: impl Fn(f32) -> f32) -> [f32; 4] {
    [curve(texel[0]), curve(texel[1]), curve(texel[2]), texel[3]]
}

fn to_half(x: f32) -> f16 {
    if x.is_nan() { f16::ZERO } else { f16::from_f32(x.clamp(f16::MIN.into(), f16::MAX.into())) }
}

fn unit(byte: u8) -> f32 {
    f32::from(byte) / 255.0
}

impl Picture {
    /// Keeps the texels under their curve, for a shader or a later reader to decode.
    pub(crate) fn as_stored(image: DynamicImage, transfer: Transfer) -> Picture {
        Picture::new(image, transfer, false)
    }

    pub(crate) fn new(image: DynamicImage, transfer: Transfer, is_decoded_first: bool) -> Picture {
        let size = [image.width(), image.height()];
        let has_bytes = super::read::has_bytes(image.color());
        if has_bytes && (!is_decoded_first || transfer == Transfer::Srgb) {
            let texels = Texels::Bytes(bytemuck::cast_vec(exact(image.into_rgba8().into_raw())));
            return Picture {
                size,
                tiles: [1; 2],
                texels,
                transfer,
                is_srgb_format: is_decoded_first,
            };
        }
        let (undone, transfer) = if is_decoded_first {
            (transfer, Transfer::Linear)
        } else {
            (Transfer::Linear, transfer)
        };
        let floats = image.into_rgba32f();
        let texels =
            floats.pixels().map(|texel| on_color(texel.0, |x| undone.decode(x)).map(to_half));
        Picture {
            size,
            tiles: [1; 2],
            texels: Texels::Halves(texels.collect()),
            transfer,
            is_srgb_format: false,
        }
    }

    pub(crate) fn longest_side(&self) -> u32 {
        self.size[0].max(self.size[1])
    }

    pub(crate) fn format(&self) -> wgpu::TextureFormat {
        match self.texels {
            Texels::Bytes(_) if self.is_srgb_format => wgpu::TextureFormat::Rgba8UnormSrgb,
            Texels::Bytes(_) => wgpu::TextureFormat::Rgba8Unorm,
            Texels::Halves(_) => wgpu::TextureFormat::Rgba16Float,
        }
    }

    pub(crate) fn bytes(&self) -> &[u8] {
        match &self.texels {
            Texels::Bytes(texels) => texels.as_flattened(),
            Texels::Halves(texels) => bytemuck::cast_slice(texels),
        }
    }

    /// This level and those below it, `count` in all.
    pub(crate) fn into_levels(self, count: u32) -> Levels {
        let encoding =
            if matches!(self.texels, Texels::Bytes(_)) { Encoding::RGBA } else { Encoding::Halves };
        let mip_transfer = Some(self.transfer);
        let (size, tiles, mut level) = (self.size, self.tiles, self);
        let mut levels = vec![level.bytes().to_vec()];
        for _ in 1..count {
            level = level.halved();
            levels.push(level.bytes().to_vec());
        }
        Levels { encoding, size, tiles, levels, mip_transfer }
    }

    /// The next mip level, averaged in linear light.
    pub(crate) fn halved(&self) -> Picture {
        let transfer = self.transfer;
        let texels = match &self.texels {
            Texels::Bytes(texels) => {
                let linear: [f32; 256] =
                    std::array::from_fn(|byte| transfer.decode(unit(byte as u8)));
                // Where each byte gives way to the next. Searching these is quicker than a power.
                let bounds: [f32; 255] =
                    std::array::from_fn(|byte| transfer.decode((byte as f32 + 0.5) / 255.0));
                let round = |x: f32| (x * 255.0 + 0.5) as u8;
                let encode = |x: f32| match transfer {
                    Transfer::Linear => round(x),
                    _ => bounds.partition_point(|&bound| bound <= x) as u8,
                };
                let decode = |byte: u8| linear[usize::from(byte)];
                let read = |[r, g, b, a]: [u8; 4]| [decode(r), decode(g), decode(b), unit(a)];
                Texels::Bytes(self.average(texels, read, |[r, g, b, a]| {
                    [encode(r), encode(g), encode(b), round(a)]
                }))
            }
            Texels::Halves(texels) => Texels::Halves(self.average(
                texels,
                |texel| on_color(texel.map(f32::from), |x| transfer.decode(x)),
                |mean| on_color(mean, |x| transfer.encode(x)).map(to_half),
            )),
        };
        Picture { size: self.size.map(|side| (side / 2).max(1)), texels, ..*self }
    }

    /// Each texel of the result covers two of a side, and the last covers three of an odd one.
    fn average<T: Copy>(
        &self,
        texels: &[T],
        read: impl Fn(T) -> [f32; 4],
        write: impl Fn([f32; 4]) -> T,
    ) -> Vec<T> {
        let [width, height] = self.size.map(|side| side as usize);
        let spans = |side: usize| {
            (0..(side / 2).max(1))
                .map(move |at| 2 * at..if 2 * at + 3 >= side { side } else { 2 * at + 2 })
        };
        let mut means = Vec::with_capacity(texels.len() / 4);
        for rows in spans(height) {
            for columns in spans(width) {
                let mut sum = [0.0; 4];
                for &texel in rows.clone().flat_map(|row| &texels[row * width..][columns.clone()]) {
                    let texel = read(texel);
                    sum = std::array::from_fn(|lane| sum[lane] + texel[lane]);
                }
                means.push(write(sum.map(|total| total / (rows.len() * columns.len()) as f32)));
            }
        }
        means
    }

    /// What a GPU sampler gives at coordinates whose v points up.
    pub(crate) fn sample(&self, state: SamplerState, uv: [f32; 2]) -> [f32; 4] {
        let [x, y] = [uv[0] * self.size[0] as f32, (1.0 - uv[1]) * self.size[1] as f32];
        if state.is_nearest {
            return self.texel(state, [x, y]);
        }
        let [x, y] = [x - 0.5, y - 0.5];
        let mix = |a: [f32; 4], b: [f32; 4], at: f32| {
            std::array::from_fn(|i| a[i] + (b[i] - a[i]) * (at - at.floor()))
        };
        let row =
            |y: f32| mix(self.texel(state, [x, y]), self.texel(state, [x.floor() + 1.0, y]), x);
        mix(row(y), row(y.floor() + 1.0), y)
    }

    fn texel(&self, state: SamplerState, at: [f32; 2]) -> [f32; 4] {
        let [x, y] = [0, 1].map(|axis| wrapped(at[axis], self.size[axis], state.address[axis]));
        let index = y * self.size[0] as usize + x;
        match &self.texels {
            Texels::Bytes(texels) if self.is_srgb_format => {
                on_color(texels[index].map(unit), |x| Transfer::Srgb.decode(x))
            }
            Texels::Bytes(texels) => texels[index].map(unit),
            Texels::Halves(texels) => texels[index].map(f32::from),
        }
    }
}

/// Which of `side` texels is read at a place.
pub(super) fn wrapped(at: f32, side: u32, address: Address) -> usize {
    let (at, side) = (at.floor() as i64, i64::from(side));
    (match address {
        Address::Constant | Address::Clamp => at.clamp(0, side - 1),
        Address::Repeat => at.rem_euclid(side),
        Address::Mirror => at.rem_euclid(2 * side).min(2 * side - 1 - at.rem_euclid(2 * side)),
    }) as usize
}

/// A cast needs a capacity that is a whole number of texels.
fn exact(bytes: Vec<u8>) -> Vec<u8> {
    bytes.into_boxed_slice().into_vec()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn mip_levels_average_light_and_keep_the_odd_texel() {
        let stripes = image::GrayImage::from_raw(3, 1, vec![0, 0, 255]).unwrap();
        let level = |transfer| Picture::as_stored(stripes.clone().into(), transfer).halved();
        assert_eq!(level(Transfer::Linear).bytes(), [85, 85, 85, 255]);
        assert_eq!(level(Transfer::Srgb).bytes(), [156, 156, 156, 255]);
    }
}
