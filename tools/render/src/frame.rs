//! A picture in linear floats, and the files that it is saved as.

use std::io::{self, Cursor};
use std::path::Path;

use image::{DynamicImage, ImageFormat, Rgba32FImage, RgbaImage};
use npyz::WriterBuilder;

/// Linear red, green, blue and alpha. Row 0 is the top.
#[derive(Clone, Debug, PartialEq)]
pub struct Frame {
    size: [u32; 2],
    pixels: Vec<[f32; 4]>,
}

/// A kind of file that a frame can be saved as.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileFormat {
    /// NumPy's array of floats, of shape (height, width, 4).
    Npy,
    /// Eight bits of sRGB.
    Png,
    /// Eight bits of the values themselves, for what is no colour.
    LinearPng,
    /// OpenEXR floats.
    Exr,
}

impl FileFormat {
    /// The format that a file's extension names.
    pub fn of(path: &Path) -> Option<FileFormat> {
        match path.extension()?.to_ascii_lowercase().to_str()? {
            "npy" => Some(FileFormat::Npy),
            "png" => Some(FileFormat::Png),
            "exr" => Some(FileFormat::Exr),
            _ => None,
        }
    }
}

impl Frame {
    pub(crate) fn new(size: [u32; 2], pixels: Vec<[f32; 4]>) -> Frame {
        assert_eq!(pixels.len(), size[0] as usize * size[1] as usize);
        Frame { size, pixels }
    }

    pub(crate) fn from_fn(
        [width, height]: [u32; 2],
        pixel: impl Fn(u32, u32) -> [f32; 4],
    ) -> Frame {
        let positions = (0..height).flat_map(|y| (0..width).map(move |x| (x, y)));
        Frame::new([width, height], positions.map(|(x, y)| pixel(x, y)).collect())
    }

    /// The width and the height.
    pub fn size(&self) -> [u32; 2] {
        self.size
    }

    /// The pixels, row by row.
    pub fn pixels(&self) -> &[[f32; 4]] {
        &self.pixels
    }

    /// One pixel.
    pub fn pixel(&self, x: u32, y: u32) -> [f32; 4] {
        self.pixels[y as usize * self.size[0] as usize + x as usize]
    }

    pub(crate) fn set_pixel(&mut self, x: u32, y: u32, pixel: [f32; 4]) {
        self.pixels[y as usize * self.size[0] as usize + x as usize] = pixel;
    }

    pub(crate) fn halved(&self) -> Frame {
        Frame::from_fn(self.size.map(|side| side / 2), |x, y| {
            let quad =
                [(0, 0), (1, 0), (0, 1), (1, 1)].map(|(dx, dy)| self.pixel(2 * x + dx, 2 * y + dy));
            std::array::from_fn(|lane| quad.iter().map(|pixel| pixel[lane]).sum::<f32>() / 4.0)
        })
    }

    /// The bytes of a file.
    pub fn encode(&self, format: FileFormat) -> io::Result<Vec<u8>> {
        let ([width, height], floats) = (self.size, self.pixels.as_flattened());
        let mut file = Cursor::new(Vec::new());
        let bytes = |curve: fn(f32) -> f32| {
            let pixels =
                self.pixels.iter().flat_map(|&[r, g, b, a]| [curve(r), curve(g), curve(b), a]);
            RgbaImage::from_raw(width, height, pixels.map(|x| (x * 255.0).round() as u8).collect())
                .map(DynamicImage::from)
        };
        let (image, format) = match format {
            FileFormat::Npy => {
                let options = npyz::WriteOptions::<f32>::new().default_dtype().shape(&[
                    height.into(),
                    width.into(),
                    4,
                ]);
                let mut writer = options.writer(&mut file).begin_nd()?;
                writer.extend(floats.iter().copied())?;
                writer.finish()?;
                return Ok(file.into_inner());
            }
            FileFormat::Png => (bytes(to_srgb), ImageFormat::Png),
            FileFormat::LinearPng => (bytes(|x| x), ImageFormat::Png),
            FileFormat::Exr => (
                Rgba32FImage::from_raw(width, height, floats.to_vec()).map(Into::into),
                ImageFormat::OpenExr,
            ),
        };
        image
            .expect("a frame has all of its pixels")
            .write_to(&mut file, format)
            .map_err(io::Error::other)?;
        Ok(file.into_inner())
    }
}

/// The value that an sRGB file stores for a linear one.
pub fn to_srgb(linear: f32) -> f32 {
    if linear <= 0.003_130_8 { linear * 12.92 } else { 1.055 * linear.powf(1.0 / 2.4) - 0.055 }
}
