//! From a picture to a texture with its mip levels.

use matgraph_codegen::Dimension;
use matgraph_graph::{Code, Diagnostic, Diagnostics, Resolver, Transfer};
use wgpu::util::DeviceExt;

use super::layers::{self, Layers};
use super::levels::Levels;
use super::picture::Picture;
use super::read::Opened;
use super::{ImageFile, read};
use crate::Options;
use crate::bindings::layouts::view_dimension;
use crate::checked::checked;

pub(super) struct Uploaded {
    pub(super) view: wgpu::TextureView,
    pub(super) tiles: [u32; 2],
    pub(super) bytes: u64,
}

/// An image with its mip levels, in a format that the device takes.
pub(super) struct Decoded {
    levels: Levels,
    format: wgpu::TextureFormat,
}

fn too_large(file: &ImageFile, message: String) -> Diagnostic {
    Diagnostic::warning(Code::Limit, message)
        .with_help("save it smaller")
        .in_file(file.texture.path())
}

/// All that a worker needs to load an image.
pub(super) struct Uploader {
    pub(super) device: wgpu::Device,
    pub(super) queue: wgpu::Queue,
    pub(super) options: Options,
}

impl Uploader {
    /// Reads and decodes an image. This takes no lock of the device.
    pub(super) fn decode(
        &self,
        file: &ImageFile,
        resolver: &dyn Resolver,
        warnings: &mut Diagnostics,
    ) -> Option<Decoded> {
        let opened = read::open(&file.texture, resolver, warnings)?;
        let path = file.texture.path();
        let limit = self.device.limits().max_texture_dimension_2d;
        let (levels, format) = match opened {
            opened if file.dimension != Dimension::Flat => {
                warnings.keep(self.layered(opened, file))?
            }
            Opened::Levels(mut levels)
                if let Some(format) = self.format_as_stored(
                    &levels,
                    file,
                    levels.size,
                    self.level_count(levels.size),
                ) =>
            {
                levels.levels.truncate(self.level_count(levels.size) as usize);
                (levels, format)
            }
            other => {
                let mut picture = other.into_picture(file);
                if picture.longest_side() > limit {
                    warnings.push(too_large(
                        file,
                        format!(
                            "`{}` is wider than the device's {limit} texels, so it is reduced",
                            path.display()
                        ),
                    ));
                }
                while picture.longest_side() > limit {
                    picture = picture.halved();
                }
                let format = picture.format();
                let count = self.level_count(picture.size);
                (picture.into_levels(count), format)
            }
        };
        Some(Decoded { levels, format })
    }

    pub(super) fn upload(
        &self,
        file: &ImageFile,
        Decoded { levels, format }: Decoded,
        warnings: &mut Diagnostics,
    ) -> Option<Uploaded> {
        let path = file.texture.path();
        let created = checked(&self.device, || {
            self.create(&path.to_string_lossy(), &levels, format, file.dimension)
        });
        warnings.keep(created.map_err(|cause| {
            too_large(
                file,
                format!(
                    "the device refuses `{}`, so its node gives its default: {cause}",
                    path.display()
                ),
            )
        }))
    }

    /// A column of slices. One that is stored so, with its levels, stays compressed.
    fn layered(
        &self,
        opened: Opened,
        file: &ImageFile,
    ) -> Result<(Levels, wgpu::TextureFormat), Diagnostic> {
        match opened {
            Opened::Levels(mut levels)
                if let [side, height] = levels.size
                && file.dimension != Dimension::Volume
                && side.is_power_of_two()
                && let block = levels.encoding.blocks().map_or(1, |_| 4) && (block..=height).contains(&side)
                // In smaller levels, one block would hold parts of several slices.
                && let count = self.level_count([side / block; 2])
                && let Some(format) = self.format_as_stored(&levels, file, [side; 2], count) =>
            {
                layers::count(file, levels.size)?;
                levels.levels.truncate(count as usize);
                Ok((levels, format))
            }
            other => {
                let layers = Layers::cut(&other.into_image().0, file)?;
                let count = if file.dimension == Dimension::Volume {
                    1
                } else {
                    self.level_count([layers.side(); 2])
                };
                let format = layers.format();
                Ok((layers.into_levels(count), format))
            }
        }
    }

    pub(super) fn stand_in(&self, dimension: Dimension) -> Uploaded {
        let slices = if dimension == Dimension::Cube { 6 } else { 1 };
        let picture = Picture::as_stored(image::RgbaImage::new(1, slices).into(), Transfer::Linear);
        self.create(
            "matgraph stand-in",
            &picture.into_levels(1),
            wgpu::TextureFormat::Rgba8Unorm,
            dimension,
        )
    }

    fn level_count(&self, [width, height]: [u32; 2]) -> u32 {
        width.max(height).ilog2().min(self.options.max_mip_level) + 1
    }

    /// `None` if the levels must be decoded for this device and this use, or some are lacking.
    fn format_as_stored(
        &self,
        image: &Levels,
        file: &ImageFile,
        size: [u32; 2],
        level_count: u32,
    ) -> Option<wgpu::TextureFormat> {
        let stored = image.encoding.format()?;
        let format = if file.is_decoded_first {
            Some(stored.add_srgb_suffix()).filter(|format| {
                format.remove_srgb_suffix() != *format && file.transfer == Transfer::Srgb
            })?
        } else {
            stored
        };
        let fits = image.is_aligned()
            && size.iter().all(|&side| side <= self.device.limits().max_texture_dimension_2d);
        // A host may give a packed colour to a node that reads data, or the reverse.
        let has_right_curve =
            level_count == 1 || image.mip_transfer.is_none_or(|own| own == file.transfer);
        (fits
            && has_right_curve
            && image.levels.len() as u32 >= level_count
            && self.device.features().contains(format.required_features()))
        .then_some(format)
    }

    fn create(
        &self,
        label: &str,
        image: &Levels,
        format: wgpu::TextureFormat,
        dimension: Dimension,
    ) -> Uploaded {
        let is_flat = matches!(dimension, Dimension::Flat | Dimension::Depth);
        let [width, height] = if is_flat { image.size } else { [image.size[0]; 2] };
        let slices = image.size[1] / height;
        // On OpenGL, wgpu takes one layer for a 2D image, and any multiple of six for cubes.
        let is_gl = self.device.adapter_info().backend == wgpu::Backend::Gl;
        let is_padded =
            is_gl && dimension == Dimension::Array && (slices == 1 || slices.is_multiple_of(6));
        let descriptor = wgpu::TextureDescriptor {
            label: Some(label),
            size: wgpu::Extent3d {
                width,
                height,
                depth_or_array_layers: slices + u32::from(is_padded),
            },
            mip_level_count: image.levels.len() as u32,
            dimension: view_dimension(dimension).compatible_texture_dimension(),
            ..crate::versions::texture_descriptor(format)
        };
        let parts = image.levels.iter().flat_map(|level| {
            [
                &level[..],
                &level[level.len() - usize::from(is_padded) * level.len() / slices as usize..],
            ]
        });
        let bytes = parts.collect::<Vec<_>>().concat();
        let texture = self.device.create_texture_with_data(
            &self.queue,
            &descriptor,
            wgpu::util::TextureDataOrder::MipMajor,
            &bytes,
        );
        Uploaded {
            view: texture.create_view(&wgpu::TextureViewDescriptor {
                dimension: Some(view_dimension(dimension)),
                ..Default::default()
            }),
            tiles: if is_flat { image.tiles } else { [1; 2] },
            bytes: bytes.len() as u64,
        }
    }
}
