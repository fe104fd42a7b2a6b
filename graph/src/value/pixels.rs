//! Images from raw pixels. They become embedded DDS files, so that libraries, packs and native
//! files treat them as they do any other image.

use crate::{Code, ColorSpace, Diagnostic, Texture};

/// How the pixels given to [`Texture::from_pixels`] are stored. Numbers wider than a byte are
/// little-endian, and integers stand for 0 to 1.
///
/// A lone channel is a grey, which fills red, green and blue. Otherwise an absent channel is 0, and an absent alpha is 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum PixelFormat {
    /// One byte.
    Grey8,
    /// Two bytes.
    Rg8,
    /// Three bytes.
    Rgb8,
    /// Four bytes.
    Rgba8,
    /// One `u16`.
    Grey16,
    /// Two `u16`s.
    Rg16,
    /// Four `u16`s.
    Rgba16,
    /// One half float.
    R16Float,
    /// Two half floats.
    Rg16Float,
    /// Four half floats.
    Rgba16Float,
    /// One `f32`.
    R32Float,
    /// Two `f32`s.
    Rg32Float,
    /// Four `f32`s.
    Rgba32Float,
}

/// How the header of a DDS file states a format.
enum DdsFormat {
    /// By a value of `DXGI_FORMAT`, in a second header.
    Dxgi(u32),
    /// By flags, and by the bits of red, green and blue.
    Masks(u32, [u32; 3]),
}

const DDPF_FOURCC: u32 = 0x4;
const DDPF_RGB: u32 = 0x40;
const DDPF_LUMINANCE: u32 = 0x2_0000;
/// The header has a valid size, pitch, format and capabilities.
const DDSD_FIELDS: u32 = 0x100f;
const DDSCAPS_TEXTURE: u32 = 0x1000;
const DDS_DIMENSION_TEXTURE2D: u32 = 3;

/// The longest side that is accepted, which is four times what the largest GPUs take.
const LONGEST_SIDE: u32 = 1 << 17;

impl PixelFormat {
    /// The bytes of one pixel.
    pub fn pixel_bytes(self) -> usize {
        self.layout().0 as usize
    }

    /// The bytes of a pixel, the format in a file, and the encoding that such pixels mostly have.
    fn layout(self) -> (u32, DdsFormat, ColorSpace) {
        use ColorSpace::{Linear, Srgb};
        use DdsFormat::{Dxgi, Masks};
        match self {
            PixelFormat::Grey8 => (1, Masks(DDPF_LUMINANCE, [0xff, 0, 0]), Srgb),
            PixelFormat::Rg8 => (2, Dxgi(49), Linear),
            PixelFormat::Rgb8 => (3, Masks(DDPF_RGB, [0xff_0000, 0xff00, 0xff]), Srgb),
            PixelFormat::Rgba8 => (4, Dxgi(28), Srgb),
            PixelFormat::Grey16 => (2, Masks(DDPF_LUMINANCE, [0xffff, 0, 0]), Srgb),
            PixelFormat::Rg16 => (4, Dxgi(35), Linear),
            PixelFormat::Rgba16 => (8, Dxgi(11), Srgb),
            PixelFormat::R16Float => (2, Dxgi(54), Linear),
            PixelFormat::Rg16Float => (4, Dxgi(34), Linear),
            PixelFormat::Rgba16Float => (8, Dxgi(10), Linear),
            PixelFormat::R32Float => (4, Dxgi(41), Linear),
            PixelFormat::Rg32Float => (8, Dxgi(16), Linear),
            PixelFormat::Rgba32Float => (16, Dxgi(2), Linear),
        }
    }

    fn dds_header(self, width: u32, height: u32) -> Vec<u8> {
        let (pixel_bytes, format, _) = self.layout();
        let magic = u32::from_le_bytes(*b"DDS ");
        // Each header starts with its own length. The zeros are a depth, mip levels and reserved words.
        let mut words = vec![magic, 124, DDSD_FIELDS, height, width, width * pixel_bytes];
        words.extend([0; 13]);
        words.extend(match format {
            DdsFormat::Dxgi(_) => [32, DDPF_FOURCC, u32::from_le_bytes(*b"DX10"), 0, 0, 0, 0, 0],
            DdsFormat::Masks(flags, [r, g, b]) => [32, flags, 0, 8 * pixel_bytes, r, g, b, 0],
        });
        words.extend([DDSCAPS_TEXTURE, 0, 0, 0, 0]);
        if let DdsFormat::Dxgi(number) = format {
            let layers = 1;
            words.extend([number, DDS_DIMENSION_TEXTURE2D, 0, layers, 0]);
        }
        words.into_iter().flat_map(u32::to_le_bytes).collect()
    }
}

impl Texture {
    /// An image of `width` by `height` pixels, given row by row from the top, without padding. It gets
    /// mip levels as a file does, and needs none of the crate's features. `name` appears in messages.
    ///
    /// Floats and formats of two channels are linear. The others are sRGB where a node reads a colour,
    /// unless [`with_color_space`](Texture::with_color_space) says otherwise.
    ///
    /// ```
    /// use matgraph::{PixelFormat, Texture};
    ///
    /// let checker = Texture::from_pixels("checker", 2, 2, PixelFormat::Grey8, &[0, 255, 255, 0])?;
    /// assert!(checker.contents().is_some());
    /// assert!(Texture::from_pixels("short", 2, 2, PixelFormat::Rgba8, &[0; 4]).is_err());
    /// # Ok::<(), matgraph::Diagnostic>(())
    /// ```
    pub fn from_pixels(
        name: &str,
        width: u32,
        height: u32,
        format: PixelFormat,
        pixels: &[u8],
    ) -> Result<Texture, Diagnostic> {
        let size = || format!("the image `{name}` has {width} by {height} pixels");
        if width.min(height) == 0 || width.max(height) > LONGEST_SIDE {
            let code = if width.min(height) == 0 { Code::InvalidValue } else { Code::Limit };
            let help = format!("give each side from 1 to {LONGEST_SIDE}");
            return Err(Diagnostic::error(code, size()).with_help(help));
        }
        let wanted = u64::from(width) * u64::from(height) * format.pixel_bytes() as u64;
        if pixels.len() as u64 != wanted {
            let (size, given) = (size(), pixels.len());
            let message = format!("{size}, which take {wanted} bytes as {format:?}, not {given}");
            return Err(Diagnostic::error(Code::InvalidValue, message)
                .with_help("check the size and the format, and leave no padding between rows"));
        }
        let mut file = format.dds_header(width, height);
        let start = file.len();
        file.extend(pixels);
        // Readers of DDS expect blue first in this format.
        if format == PixelFormat::Rgb8 {
            for pixel in file[start..].chunks_mut(3) {
                pixel.reverse();
            }
        }
        Ok(Texture::embedded(format!("{name}.dds"), file).with_color_space(format.layout().2))
    }
}
