//! Reads an image, and brings it into a form that a device takes and that its reader expects.

use matgraph_codegen::{Dimension, ImageLayout};
use matgraph_graph::{Code, Diagnostic, Diagnostics, Resolver, Transfer};
use matgraph_store::ImageRequest;
use wgpu::{Features, TextureFormat};

use super::levels::{Levels, is_aligned, level_size, longest, slice_bytes};
use super::raster::{Channels, Depth, on_color};
use super::streaming::Step;
use super::{read, shape};
use crate::Options;

/// What a device and its options allow of an image.
#[derive(Clone, Copy)]
pub(crate) struct Abilities {
    features: Features,
    device_side: u32,
    /// The host's own cap, which needs no warning.
    most_side: u32,
    max_mip_level: u32,
}

/// An image that is ready for a device.
pub(crate) struct Fitted {
    pub(crate) levels: Levels,
    /// Whether the sampler is to undo the sRGB curve.
    pub(crate) is_srgb: bool,
}

impl Abilities {
    pub(super) fn new(device: &wgpu::Device, options: &Options) -> Abilities {
        Abilities {
            features: device.features(),
            device_side: device.limits().max_texture_dimension_2d,
            most_side: options.max_image_side.unwrap_or(u32::MAX).max(1),
            max_mip_level: options.max_mip_level,
        }
    }

    /// The abilities of the CPU evaluator, which samples only the largest level, at any depth.
    pub(crate) const CPU: Abilities = Abilities {
        features: Features::TEXTURE_FORMAT_16BIT_NORM.union(Features::FLOAT32_FILTERABLE),
        device_side: u32::MAX,
        most_side: u32::MAX,
        max_mip_level: 0,
    };

    fn can_filter(&self, format: TextureFormat) -> bool {
        self.features.contains(format.required_features())
            && format.sample_type(None, Some(self.features))
                == Some(wgpu::TextureSampleType::Float { filterable: true })
    }

    fn longest_side(&self, dimension: Dimension) -> u32 {
        if dimension == Dimension::Volume { u32::MAX } else { self.device_side.min(self.most_side) }
    }

    /// Reads and decodes an image, without the levels of a 2D one that are larger than `side`.
    pub(crate) fn load(
        &self,
        request: &ImageRequest,
        side: u32,
        resolver: &dyn Resolver,
        warnings: &mut Diagnostics,
    ) -> Option<Fitted> {
        let (path, dimension) = (request.texture().path(), request.dimension());
        let most_side = self.longest_side(dimension);
        // A strip must be cut into its slices before any level is skipped.
        let (side, unread_side) = match dimension {
            Dimension::Flat => (side.min(most_side), side.min(most_side)),
            _ => (most_side, u32::MAX),
        };
        let levels =
            read::open_for(request.texture(), resolver, self.features, unread_side, warnings)?;
        let mut levels = warnings.keep(shape::arranged(levels, path, dimension))?;
        if longest(levels.origin.size) > most_side && most_side < self.most_side {
            let message = format!(
                "`{}` is wider than the device's {most_side} texels, so it is reduced",
                path.display()
            );
            warnings.push(shape::too_large(path, message));
        }
        let transfer =
            levels.origin.transfer.filter(|_| request.follows_file()).unwrap_or(request.transfer());
        // A host may give a packed colour to a node that reads data, or the reverse.
        let has_levels = levels.has_smaller_levels()
            && levels.origin.mip_transfer.is_none_or(|own| own == transfer);
        if !has_levels || dimension == Dimension::Volume {
            levels.levels.truncate(1);
        }
        levels.skip_above(side);

        let wants_levels = dimension != Dimension::Volume
            && (self.max_mip_level > 0 || longest(levels.size) > side);
        let makes_levels = !has_levels && wants_levels && levels.most_levels() > 1
            || longest(levels.size) > most_side;
        if makes_levels || !self.takes(&levels, dimension) {
            levels = levels.decoded();
        }
        let is_decoded = request.is_decoded() && transfer != Transfer::Linear;
        if is_decoded {
            levels = decodable(levels, transfer);
        }
        let is_srgb = is_decoded && levels.depth() == Depth::Byte;
        if makes_levels {
            let above = |side: u32| {
                (0..).take_while(|&level| longest(level_size(levels.size, level)) > side).count()
                    as u32
            };
            let count = above(side)
                .saturating_add(self.max_mip_level)
                .saturating_add(1)
                .min(levels.most_levels());
            let count = count.max(above(most_side) + 1);
            levels = levels
                .extended(count, if is_decoded && !is_srgb { Transfer::Linear } else { transfer });
        }
        levels.skip_above(side);
        levels.levels.truncate((self.max_mip_level as usize).saturating_add(1));
        if !self.can_filter(levels.format) {
            levels = self.filterable(levels, path, warnings);
        }
        Some(Fitted { levels, is_srgb })
    }

    /// Whether the device takes the levels without decoding their blocks.
    fn takes(&self, levels: &Levels, dimension: Dimension) -> bool {
        let is_compressed_volume = dimension == Dimension::Volume && levels.format.is_compressed();
        self.can_filter(levels.format)
            && is_aligned(levels.format, levels.size)
            && !is_compressed_volume
    }

    /// Rounds 16-bit integers or 32-bit floats to half floats, if the device cannot filter them.
    fn filterable(
        &self,
        levels: Levels,
        path: &std::path::Path,
        warnings: &mut Diagnostics,
    ) -> Levels {
        let has_floats = self.features.contains(Features::FLOAT32_FILTERABLE);
        if !has_floats {
            let (what, feature) = match levels.depth() {
                Depth::Word => ("16-bit integers", "TEXTURE_FORMAT_16BIT_NORM"),
                _ => ("32-bit floats", "FLOAT32_FILTERABLE"),
            };
            let message = format!(
                "the device cannot filter the {what} of `{}`, so they are rounded to half floats",
                path.display()
            );
            let help = format!(
                "ask for the feature `{feature}` if the adapter has it, as `extend_device_descriptor` does"
            );
            warnings.push(
                Diagnostic::warning(Code::Approximated, message).with_help(help).in_file(path),
            );
        }
        let (channels, depth) =
            (levels.channels, if has_floats { Depth::Float } else { Depth::Half });
        levels.map(|raster| raster.converted(channels, depth))
    }

    /// The sizes at which a fitted 2D image can be on the GPU, from the smallest.
    pub(super) fn steps(&self, levels: &Levels) -> Vec<Step> {
        let (format, full) = (levels.format, levels.origin.size);
        let skipped = (0..32).find(|&level| level_size(full, level) == levels.size).unwrap_or(0);
        let end = skipped + levels.count();
        let step = |first: u32| {
            let kept = (first..end).take((self.max_mip_level as usize).saturating_add(1));
            let bytes = kept.map(|level| slice_bytes(format, level_size(full, level)) as u64).sum();
            Step { side: longest(level_size(full, first)), bytes }
        };
        let fits = |&level: &u32| {
            let size = level_size(full, level);
            is_aligned(format, size) && longest(size) <= self.longest_side(Dimension::Flat)
        };
        (0..end).rev().filter(fits).map(step).collect()
    }
}

/// Converts levels so that a sampler gives linear values: to bytes that an sRGB format decodes, or
/// else to linear values at a greater depth.
fn decodable(levels: Levels, transfer: Transfer) -> Levels {
    let (channels, depth) = (levels.channels, levels.depth());
    if transfer == Transfer::Srgb && levels.format.add_srgb_suffix() != levels.format {
        return levels;
    }
    let of_bytes: [f32; 256] = std::array::from_fn(|byte| transfer.decode(byte as f32 / 255.0));
    let decode = |x: f32| {
        if depth == Depth::Byte { of_bytes[(x * 255.0 + 0.5) as usize] } else { transfer.decode(x) }
    };
    levels
        .map(|raster| raster.map(channels, depth.max(Depth::Half), |texel| on_color(texel, decode)))
}

impl Fitted {
    pub(super) fn format(&self) -> TextureFormat {
        if self.is_srgb { self.levels.format.add_srgb_suffix() } else { self.levels.format }
    }

    pub(crate) fn layout(&self) -> ImageLayout {
        let mut layout = ImageLayout::default();
        layout.tiles = self.levels.origin.tiles;
        layout.is_grey = self.levels.channels.is_grey();
        layout.has_alpha_in_green = self.levels.channels == Channels::GreyAlpha;
        layout
    }
}
