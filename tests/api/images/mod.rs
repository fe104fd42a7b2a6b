//! Image files of each kind, their streaming, and their place in packs.

mod blocks;
mod containers;
mod deep;
mod packs;
mod streaming;
mod tiles;

use exr::prelude::{AnyChannel, AnyChannels, FlatSamples, Image, WritableImage, f16};
use matgraph::Material;

use crate::support::Files;

/// Shows the nearest texel of a file as it is stored, with its alpha in place of blue if `shows_alpha`.
fn nearest(files: &Files, file: &str, shows_alpha: bool) -> Material {
    let lanes = if shows_alpha { "xyw" } else { "xyz" };
    files.unlit(
        &format!("image(file = '{file}', type = 'vector4', filtertype = 'closest').{lanes}"),
        "",
    )
}

fn grey_png(width: u32, texels: Vec<u8>) -> Vec<u8> {
    let image = image::GrayImage::from_raw(width, texels.len() as u32 / width, texels).unwrap();
    let mut file = std::io::Cursor::new(Vec::new());
    image.write_to(&mut file, image::ImageFormat::Png).unwrap();
    file.into_inner()
}

/// A KTX2 file, field by field from its specification.
#[derive(Clone, Default)]
pub struct Ktx {
    pub format: u32,
    pub size: [u32; 2],
    pub layers: u32,
    pub faces: u32,
    /// The colour model, the primaries, the transfer function and the flags.
    pub description: [u8; 4],
    pub notes: Vec<(&'static str, &'static str)>,
    pub levels: Vec<Vec<u8>>,
}

impl Ktx {
    pub fn new(format: u32, size: [u32; 2], texels: impl Into<Vec<u8>>) -> Ktx {
        Ktx {
            format,
            size,
            faces: 1,
            description: [1, 1, 1, 0],
            levels: vec![texels.into()],
            ..Ktx::default()
        }
    }

    pub fn bytes(&self) -> Vec<u8> {
        let words = |words: &[u32]| bytemuck::cast_slice::<_, u8>(words).to_vec();
        let mut description = words(&[44, 0, 40 << 16 | 2]);
        description.extend(self.description);
        description.extend([3, 3, 0, 0, 16]);
        description.resize(44, 0);
        let mut notes = Vec::new();
        for (key, value) in &self.notes {
            let note = format!("{key}\0{value}\0");
            notes.extend(words(&[note.len() as u32]).into_iter().chain(note.bytes()));
            notes.resize(notes.len().next_multiple_of(4), 0);
        }
        let (count, [width, height]) = (self.levels.len() as u32, self.size);
        let start = 80 + 24 * count;
        let mut file = b"\xabKTX 20\xbb\r\n\x1a\n".to_vec();
        file.extend(words(&[self.format, 1, width, height, 0, self.layers, self.faces, count, 0]));
        file.extend(words(&[start, 44, start + 44, notes.len() as u32, 0, 0, 0, 0]));
        let mut end = start + 44 + notes.len() as u32;
        for length in self.levels.iter().map(|level| level.len() as u32) {
            file.extend(words(&[end, 0, length, 0, length, 0]));
            end += length;
        }
        [file, description, notes, self.levels.concat()].concat()
    }
}

/// A DDS file with the second header. Each layer has its own levels after it.
pub fn dds(
    format: u32,
    [width, height]: [u32; 2],
    [layers, levels]: [u32; 2],
    texels: &[u8],
) -> Vec<u8> {
    let mut words = [0; 37];
    words[..8].copy_from_slice(&[
        u32::from_le_bytes(*b"DDS "),
        124,
        0x2_1007,
        height,
        width,
        0,
        0,
        levels,
    ]);
    words[19..22].copy_from_slice(&[32, 4, u32::from_le_bytes(*b"DX10")]);
    words[32..36].copy_from_slice(&[format, 3, 0, layers]);
    [bytemuck::cast_slice(&words), texels].concat()
}

/// An OpenEXR file of two by two texels, with one value in each channel. Those that halves can hold are stored so.
pub fn exr(channels: &[(&str, f32)]) -> Vec<u8> {
    let channel = |&(name, value): &(&str, f32)| match f16::from_f32(value) {
        half if f32::from(half) == value => AnyChannel::new(name, FlatSamples::F16(vec![half; 4])),
        _ => AnyChannel::new(name, FlatSamples::F32(vec![value; 4])),
    };
    let mut file = std::io::Cursor::new(Vec::new());
    Image::from_channels((2, 2), AnyChannels::sort(channels.iter().map(channel).collect()))
        .write()
        .to_buffered(&mut file)
        .unwrap();
    file.into_inner()
}
