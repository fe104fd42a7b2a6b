//! One uncompressed picture, with just the channels and the depth that its file has.

use half::f16;
use matgraph_graph::Transfer;
use wgpu::TextureFormat;

/// How one channel of a texel is stored, from the least exact.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Depth {
    /// From 0 to 1, in 8 bits.
    Byte,
    Half,
    /// From 0 to 1, in 16 bits.
    Word,
    Float,
}

/// What the stored channels mean. Any other colour channel is 0, and alpha is 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Channels {
    Red,
    Grey,
    GreyAlpha,
    Rg,
    Rgba,
}

#[derive(Clone)]
pub(crate) struct Raster {
    pub(crate) size: [u32; 2],
    pub(crate) channels: Channels,
    pub(crate) depth: Depth,
    /// The texels, row by row from the top, in little-endian order.
    pub(crate) bytes: Vec<u8>,
}

/// The format of each depth with one, two and four channels.
const FORMATS: [(Depth, [TextureFormat; 3]); 4] = {
    use TextureFormat::*;
    [
        (Depth::Byte, [R8Unorm, Rg8Unorm, Rgba8Unorm]),
        (Depth::Half, [R16Float, Rg16Float, Rgba16Float]),
        (Depth::Word, [R16Unorm, Rg16Unorm, Rgba16Unorm]),
        (Depth::Float, [R32Float, Rg32Float, Rgba32Float]),
    ]
};

pub(crate) fn on_color([r, g, b, a]: [f32; 4], curve: impl Fn(f32) -> f32) -> [f32; 4] {
    [curve(r), curve(g), curve(b), a]
}

impl Depth {
    /// The depth of a format that a raster can have.
    pub(crate) fn of(format: TextureFormat) -> Option<Depth> {
        FORMATS.iter().find(|(_, formats)| formats.contains(&format)).map(|&(depth, _)| depth)
    }

    pub(crate) fn bytes(self) -> usize {
        match self {
            Depth::Byte => 1,
            Depth::Half | Depth::Word => 2,
            Depth::Float => 4,
        }
    }

    /// The smallest depth that holds the values of both.
    pub(crate) fn join(self, other: Depth) -> Depth {
        match (self.min(other), self.max(other)) {
            (Depth::Half, Depth::Word) => Depth::Float,
            (_, wider) => wider,
        }
    }

    /// The number that `bytes` start with.
    #[inline]
    pub(crate) fn read(self, bytes: &[u8]) -> f32 {
        match self {
            Depth::Byte => f32::from(bytes[0]) / 255.0,
            Depth::Half => f16::from_le_bytes([bytes[0], bytes[1]]).into(),
            Depth::Word => f32::from(u16::from_le_bytes([bytes[0], bytes[1]])) / 65535.0,
            Depth::Float => f32::from_le_bytes([bytes[0], bytes[1], bytes[2], bytes[3]]),
        }
    }

    /// Appends a number. A NaN or an infinity would spread through every mip level, so it is
    /// replaced.
    #[inline]
    fn write(self, x: f32, bytes: &mut Vec<u8>) {
        let finite = |most: f32| if x.is_nan() { 0.0 } else { x.clamp(-most, most) };
        match self {
            Depth::Byte => bytes.push((x * 255.0 + 0.5) as u8),
            Depth::Half => bytes.extend(f16::from_f32(finite(f16::MAX.into())).to_le_bytes()),
            Depth::Word => bytes.extend(((x * 65535.0 + 0.5) as u16).to_le_bytes()),
            Depth::Float => bytes.extend(finite(f32::MAX / 16.0).to_le_bytes()),
        }
    }
}

impl Channels {
    /// What a file's channels mean by default.
    pub(crate) fn counting(count: usize) -> Channels {
        match count {
            1 => Channels::Grey,
            2 => Channels::Rg,
            _ => Channels::Rgba,
        }
    }

    /// Which of red, green, blue and alpha each stored channel is.
    pub(crate) fn lanes(self) -> &'static [usize] {
        match self {
            Channels::Red | Channels::Grey => &[0],
            Channels::GreyAlpha => &[0, 3],
            Channels::Rg => &[0, 1],
            Channels::Rgba => &[0, 1, 2, 3],
        }
    }

    pub(crate) fn is_grey(self) -> bool {
        matches!(self, Channels::Grey | Channels::GreyAlpha)
    }

    pub(crate) fn join(self, other: Channels) -> Channels {
        if self == other { self } else { Channels::Rgba }
    }

    /// A texel from its stored channels.
    #[inline]
    pub(crate) fn texel(self, stored: impl Fn(usize) -> f32) -> [f32; 4] {
        let first = stored(0);
        match self {
            Channels::Red => [first, 0.0, 0.0, 1.0],
            Channels::Grey => [first, first, first, 1.0],
            Channels::GreyAlpha => [first, first, first, stored(1)],
            Channels::Rg => [first, stored(1), 0.0, 1.0],
            Channels::Rgba => [first, stored(1), stored(2), stored(3)],
        }
    }
}

impl Raster {
    /// Makes a raster by calling `texel` with each column and row.
    pub(crate) fn from_fn(
        size: [u32; 2],
        channels: Channels,
        depth: Depth,
        mut texel: impl FnMut(u32, u32) -> [f32; 4],
    ) -> Raster {
        let lanes = channels.lanes();
        let mut bytes =
            Vec::with_capacity(size[0] as usize * size[1] as usize * lanes.len() * depth.bytes());
        for y in 0..size[1] {
            for x in 0..size[0] {
                let texel = texel(x, y);
                for &lane in lanes {
                    depth.write(texel[lane], &mut bytes);
                }
            }
        }
        Raster { size, channels, depth, bytes }
    }

    pub(crate) fn format(&self) -> TextureFormat {
        FORMATS[self.depth as usize].1[self.channels.lanes().len().ilog2() as usize]
    }

    pub(crate) fn texel_bytes(&self) -> usize {
        self.channels.lanes().len() * self.depth.bytes()
    }

    #[inline]
    pub(crate) fn texel(&self, x: u32, y: u32) -> [f32; 4] {
        let start = (y as usize * self.size[0] as usize + x as usize) * self.texel_bytes();
        self.channels.texel(|at| self.depth.read(&self.bytes[start + at * self.depth.bytes()..]))
    }

    pub(crate) fn map(
        &self,
        channels: Channels,
        depth: Depth,
        change: impl Fn([f32; 4]) -> [f32; 4],
    ) -> Raster {
        Raster::from_fn(self.size, channels, depth, |x, y| change(self.texel(x, y)))
    }

    pub(crate) fn converted(self, channels: Channels, depth: Depth) -> Raster {
        if (self.channels, self.depth) == (channels, depth) {
            self
        } else {
            self.map(channels, depth, |texel| texel)
        }
    }

    pub(crate) fn cropped(&self, [left, top]: [u32; 2], size: [u32; 2]) -> Raster {
        let texel = self.texel_bytes();
        let rows = self
            .bytes
            .chunks(self.size[0] as usize * texel)
            .skip(top as usize)
            .take(size[1] as usize);
        let rows: Vec<&[u8]> =
            rows.map(|row| &row[left as usize * texel..][..size[0] as usize * texel]).collect();
        Raster { size, bytes: rows.concat(), ..*self }
    }

    /// Puts a raster of the same format into this one.
    pub(crate) fn paste(&mut self, [left, top]: [u32; 2], part: &Raster) {
        let texel = self.texel_bytes();
        let rows = self.bytes.chunks_mut(self.size[0] as usize * texel).skip(top as usize);
        for (row, from) in rows.zip(part.bytes.chunks(part.size[0] as usize * texel)) {
            row[left as usize * texel..][..from.len()].copy_from_slice(from);
        }
    }

    /// The raster at another size, scaled as a linear filter would with its edges clamped.
    pub(crate) fn resized(mut self, size: [u32; 2]) -> Raster {
        while (0..2).all(|axis| self.size[axis] >= 2 * size[axis]) {
            self = self.halved(Transfer::Linear);
        }
        if self.size == size {
            return self;
        }
        Raster::from_fn(size, self.channels, self.depth, |x, y| {
            let at = [(x, 0), (y, 1)]
                .map(|(at, axis)| (at as f32 + 0.5) * self.size[axis] as f32 / size[axis] as f32);
            bilinear(at, |x, y| {
                self.texel((x as u32).min(self.size[0] - 1), (y as u32).min(self.size[1] - 1))
            })
        })
    }

    /// The next mip level, averaged in linear light. The colours are stored under `transfer`.
    pub(crate) fn halved(&self, transfer: Transfer) -> Raster {
        let (lanes, depth) = (self.channels.lanes(), self.depth);
        let curves: Vec<Curve> = lanes
            .iter()
            .map(|&lane| Curve::new(if lane == 3 { Transfer::Linear } else { transfer }, depth))
            .collect();
        let [width, height] = self.size.map(|side| side as usize);
        // Each texel of the result covers two texels along a side. On a side of odd length, the
        // last covers three.
        let spans = |side: usize| {
            (0..(side / 2).max(1))
                .map(move |at| (2 * at, if 2 * at + 3 >= side { side } else { 2 * at + 2 }))
        };
        let (step, texel) = (depth.bytes(), self.texel_bytes());
        let mut bytes = Vec::with_capacity(self.bytes.len() / 4);
        for (top, bottom) in spans(height) {
            for (left, right) in spans(width) {
                for (at, curve) in curves.iter().enumerate() {
                    let mut sum = 0.0;
                    for y in top..bottom {
                        for x in left..right {
                            sum += curve.read(&self.bytes[(y * width + x) * texel + at * step..]);
                        }
                    }
                    curve.write(sum / ((bottom - top) * (right - left)) as f32, &mut bytes);
                }
            }
        }
        Raster { size: self.size.map(|side| (side / 2).max(1)), bytes, ..*self }
    }
}

/// Blends the four texels around a place, which counts texels from the corner. `texel` is given whole numbers.
pub(crate) fn bilinear(at: [f32; 2], texel: impl Fn(f32, f32) -> [f32; 4]) -> [f32; 4] {
    let [x, y] = at.map(|along| along - 0.5);
    let row = |y: f32| mix(texel(x.floor(), y), texel(x.floor() + 1.0, y), x - x.floor());
    mix(row(y.floor()), row(y.floor() + 1.0), y - y.floor())
}

pub(crate) fn mix(a: [f32; 4], b: [f32; 4], share: f32) -> [f32; 4] {
    std::array::from_fn(|lane| a[lane] + (b[lane] - a[lane]) * share)
}

/// Turns one channel's stored values into linear ones, and back. Bytes take tables, which are quicker than powers.
struct Curve {
    transfer: Transfer,
    depth: Depth,
    linear: Vec<f32>,
    /// Where each byte gives way to the next.
    bounds: Vec<f32>,
}

impl Curve {
    fn new(transfer: Transfer, depth: Depth) -> Curve {
        let count = if depth == Depth::Byte { 256u16 } else { 0 };
        let table = |shift: f32| {
            (0..count).map(|byte| transfer.decode((f32::from(byte) + shift) / 255.0)).collect()
        };
        Curve { transfer, depth, linear: table(0.0), bounds: table(0.5) }
    }

    #[inline]
    fn read(&self, bytes: &[u8]) -> f32 {
        match self.depth {
            Depth::Byte => self.linear[usize::from(bytes[0])],
            depth => self.transfer.decode(depth.read(bytes)),
        }
    }

    #[inline]
    fn write(&self, linear: f32, bytes: &mut Vec<u8>) {
        match (self.depth, self.transfer) {
            (depth, Transfer::Linear) => depth.write(linear, bytes),
            (Depth::Byte, _) => {
                bytes.push(self.bounds[..255].partition_point(|&bound| bound <= linear) as u8)
            }
            (depth, transfer) => depth.write(transfer.encode(linear), bytes),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn mip_levels_average_light_and_keep_the_odd_texel() {
        let stripes = Raster {
            size: [3, 1],
            channels: Channels::Grey,
            depth: Depth::Byte,
            bytes: vec![0, 0, 255],
        };
        assert_eq!(stripes.halved(Transfer::Linear).bytes, [85]);
        assert_eq!(stripes.halved(Transfer::Srgb).bytes, [156]);
    }
}
