//! Reads image files into `Levels`, with one module for each kind of file.
//!
//! - An image keeps the channels and the depth that its file has.
//! - An image's size is checked against the limit before its texels are decoded.
//! - KTX2 and DDS need no cargo feature, since packs hold KTX2 files and raw pixels become DDS
//!   files.

mod blocks;
mod dds;
pub(crate) mod ktx;
mod texels;

#[cfg(feature = "image-formats")]
mod basis;
#[cfg(feature = "image-formats")]
mod common;
#[cfg(feature = "image-formats")]
mod exr;
#[cfg(feature = "image-formats")]
mod tiff;

use std::path::Path;

use wgpu::{Features, TextureFormat};

#[cfg(feature = "packer")]
pub(crate) use self::blocks::EAC_MODIFIERS;
use super::levels::Levels;
use super::raster::{Channels, Depth, Raster};

/// Why an image cannot be read.
#[derive(Debug)]
pub(crate) enum Unreadable {
    Io(std::io::Error),
    /// The image has this size, at which it would exceed the limit `image_bytes`.
    TooLarge([u32; 2]),
    /// The file has these layers, none of which is the one that was asked for.
    NoSuchLayer(Vec<String>),
    Malformed(String),
}

pub(crate) type Read<T> = Result<T, Unreadable>;

/// What a reader is asked for.
#[derive(Clone, Copy)]
pub(crate) struct Wanted<'w> {
    pub(crate) most_bytes: u64,
    pub(crate) layer: &'w str,
    /// The compressed formats that are of use, for a file that can give several.
    pub(crate) features: Features,
    /// A file with mip levels may skip those that are wider or higher than this.
    pub(crate) side: u32,
}

/// What the start of an image file says.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Header {
    /// The size of one slice.
    pub(crate) size: [u32; 2],
    pub(crate) slices: u32,
    pub(crate) depth: Depth,
    pub(crate) channels: Channels,
    pub(crate) transfer: Option<matgraph_graph::Transfer>,
}

enum Kind {
    Ktx,
    Dds,
    Exr,
    Tiff,
    Other,
}

impl From<std::io::Error> for Unreadable {
    fn from(error: std::io::Error) -> Unreadable {
        Unreadable::Io(error)
    }
}

fn malformed(cause: impl ToString) -> Unreadable {
    Unreadable::Malformed(cause.to_string())
}

fn cut_short() -> Unreadable {
    malformed("it is cut short")
}

impl Wanted<'_> {
    /// All of a file's main image, for no device in particular.
    pub(crate) fn whole(most_bytes: u64) -> Wanted<'static> {
        Wanted { most_bytes, layer: "", features: Features::empty(), side: u32::MAX }
    }

    /// Refuses an image that has no texels, or that would decode to more than the limit.
    fn check_size(&self, size: [u32; 2], slices: u32, texel_bytes: usize) -> Read<()> {
        let column = [size[0], size[1].saturating_mul(slices)];
        match u64::from(column[0]) * u64::from(column[1]) {
            0 => Err(malformed("it has no texels")),
            texels if texels > self.most_bytes / texel_bytes as u64 || column[1] == u32::MAX => {
                Err(Unreadable::TooLarge(column))
            }
            _ => Ok(()),
        }
    }
}

impl Header {
    pub(crate) fn of(levels: &Levels) -> Header {
        let &Levels { slices, channels, ref origin, .. } = levels;
        Header {
            size: origin.size,
            slices,
            depth: levels.depth(),
            channels,
            transfer: origin.transfer,
        }
    }
}

impl Kind {
    fn of(bytes: &[u8]) -> Read<Kind> {
        Ok(match bytes {
            [0xab, b'K', b'T', b'X', ..] => Kind::Ktx,
            [b'D', b'D', b'S', b' ', ..] => Kind::Dds,
            [0x76, 0x2f, 0x31, 0x01, ..] => Kind::Exr,
            [b'I', b'I', 42 | 43, 0, ..] | [b'M', b'M', 0, 42 | 43, ..] => Kind::Tiff,
            _ if bytes.starts_with(b"version https://git-lfs") => {
                return Err(std::io::Error::other(
                    "it is a Git LFS pointer, which `git lfs pull` replaces",
                )
                .into());
            }
            _ => Kind::Other,
        })
    }
}

/// Whether the bytes are those of a file that may bring its own mip levels.
#[cfg(feature = "packer")]
pub(crate) fn has_levels(bytes: &[u8]) -> bool {
    matches!(Kind::of(bytes), Ok(Kind::Ktx | Kind::Dds))
}

#[cfg_attr(
    not(feature = "image-formats"),
    expect(unused_variables, reason = "only TGA is told by its name")
)]
pub(crate) fn read(path: &Path, bytes: &[u8], wanted: Wanted<'_>) -> Read<Levels> {
    match Kind::of(bytes)? {
        Kind::Ktx => ktx::read(bytes, wanted),
        Kind::Dds => dds::read(bytes, wanted),
        #[cfg(feature = "image-formats")]
        Kind::Exr => exr::read(bytes, wanted),
        #[cfg(feature = "image-formats")]
        Kind::Tiff => tiff::read(bytes, wanted),
        #[cfg(feature = "image-formats")]
        Kind::Other => common::read(path, bytes, wanted),
        #[cfg(not(feature = "image-formats"))]
        _ => Err(needs_feature()),
    }
}

/// Reads only a file's header. It fails wherever [`read`] would fail before the first texel.
pub(crate) fn header(path: &Path, bytes: &[u8], wanted: Wanted<'_>) -> Read<Header> {
    match Kind::of(bytes)? {
        #[cfg(feature = "image-formats")]
        Kind::Exr => exr::header(bytes, wanted),
        #[cfg(feature = "image-formats")]
        Kind::Tiff => tiff::header(bytes, wanted),
        #[cfg(feature = "image-formats")]
        Kind::Other => common::header(path, bytes, wanted),
        _ => read(path, bytes, wanted).map(|levels| Header::of(&levels)),
    }
}

#[cfg(not(feature = "image-formats"))]
fn needs_feature() -> Unreadable {
    malformed("its format needs the feature `image-formats`")
}

/// The depth that a format decodes to, if it is not one that a raster can have.
pub(super) fn decoded_depth(format: TextureFormat) -> Depth {
    texels::packed(format).map_or_else(|| blocks::depth(format), texels::Packing::depth)
}

/// Decodes one slice of a format that a raster cannot have.
pub(super) fn decode(format: TextureFormat, size: [u32; 2], bytes: &[u8]) -> Raster {
    match texels::packed(format) {
        Some(packing) => packing.unpack(size, bytes),
        None => blocks::decode(format, size, bytes),
    }
}
