//! Transcodes Basis Universal to a format that the device has.

use basisu::{DecodeFlags, TargetFormat, Transcoder};
use wgpu::{AstcBlock, AstcChannel, TextureFormat};

use super::super::levels::{Levels, Origin, first_within, is_aligned, level_size, slice_bytes};
use super::super::raster::Channels;
use super::ktx::Shape;
use super::{Read, Wanted, malformed};

/// The formats to transcode to, from the best. The last of each range needs no feature of the
/// device.
const TARGETS: [(TargetFormat, TextureFormat); 6] = [
    (TargetFormat::Bc7Rgba, TextureFormat::Bc7RgbaUnorm),
    (
        TargetFormat::Astc4x4Rgba,
        TextureFormat::Astc { block: AstcBlock::B4x4, channel: AstcChannel::Unorm },
    ),
    (TargetFormat::Etc2Rgba, TextureFormat::Etc2Rgba8Unorm),
    (TargetFormat::Rgba32, TextureFormat::Rgba8Unorm),
    (TargetFormat::Bc6h, TextureFormat::Bc6hRgbUfloat),
    (TargetFormat::RgbaHalf, TextureFormat::Rgba16Float),
];

/// Transcodes a file. An image that `needs_texels` will be decoded anyway, so it skips the
/// compressed formats.
pub(super) fn read(
    bytes: &[u8],
    shape: &Shape,
    wanted: Wanted<'_>,
    needs_texels: bool,
) -> Read<Levels> {
    let failed = |error| {
        malformed(format_args!("its Basis Universal data cannot be transcoded ({error:?})"))
    };
    wanted.check_size(shape.size, shape.slices, 8)?;
    let transcoder = Transcoder::new(bytes).map_err(failed)?;
    let keeps_blocks = !needs_texels && shape.level_count > 1;
    let is_of_use = |&(target, format): &(TargetFormat, TextureFormat)| {
        let fits = keeps_blocks
            && wanted.features.contains(format.required_features())
            && is_aligned(format, shape.size);
        transcoder.supports(target) && (fits || !format.is_compressed())
    };
    let (target, format) = TARGETS
        .into_iter()
        .find(is_of_use)
        .ok_or_else(|| malformed("it has an unknown kind of compression"))?;
    let (first, faces) =
        (first_within(format, shape.size, shape.level_count, wanted.side), shape.header.face_count);
    let level = |level: u32| {
        let mut all = Vec::new();
        for slice in 0..shape.slices {
            let bytes = transcoder
                .transcode_image(level, slice / faces, slice % faces, target, DecodeFlags::NONE)
                .map_err(failed)?;
            if bytes.len() != slice_bytes(format, level_size(shape.size, level)) {
                return Err(malformed("a level has the wrong length"));
            }
            all.extend(bytes);
        }
        Ok(all)
    };
    Ok(Levels {
        format,
        size: level_size(shape.size, first),
        levels: (first..shape.level_count).map(level).collect::<Read<_>>()?,
        slices: shape.slices,
        channels: Channels::Rgba,
        origin: Origin::new(shape.size),
    })
}
