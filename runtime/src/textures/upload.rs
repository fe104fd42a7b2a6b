//! From a picture to a texture with its mip levels.

use matgraph_graph::{Code, Diagnostic, Diagnostics, Resolver, Transfer};
use wgpu::util::DeviceExt;

use super::levels::Levels;
use super::picture::Picture;
use super::read::Opened;
use super::{ImageFile, read};
use crate::Options;
use crate::checked::checked;

pub(super) struct Uploaded {
    pub(super) view: wgpu::TextureView,
    pub(super) tiles: [u32; 2],
    pub(super) bytes: u64,
}

/// All that a worker needs to load an image.
pub(super) struct Uploader {
    pub(super) device: wgpu::Device,
    pub(super) queue: wgpu::Queue,
    pub(super) options: Options,
}

impl Uploader {
    pub(super) fn load(
        &self,
        file: &ImageFile,
        resolver: &dyn Resolver,
        warnings: &mut Diagnostics,
    ) -> Option<Uploaded> {
        let opened = read::open(&file.texture, resolver, warnings)?;
        let (path, limit) = (file.texture.path(), self.device.limits().max_texture_dimension_2d);
        let too_large = |message: String| {
            Diagnostic::warning(Code::Limit, message).with_help("save it smaller").in_file(path)
        };
        let (levels, format) = match opened {
            Opened::Levels(levels) if let Some(format) = self.format_as_stored(&levels, file) => {
                (levels, format)
            }
            other => {
                let mut picture = other.into_picture(file);
                if picture.longest_side() > limit {
                    warnings.push(too_large(format!(
                        "`{}` is wider than the device's {limit} texels, so it is reduced",
                        path.display()
                    )));
                }
                while picture.longest_side() > limit {
                    picture = picture.halved();
                }
                let (format, count) = (picture.format(), self.level_count(picture.size));
                (picture.into_levels(count), format)
            }
        };
        let created =
            checked(&self.device, || self.create(&path.to_string_lossy(), &levels, format));
        warnings.keep(created.map_err(|cause| {
            too_large(format!(
                "the device refuses `{}`, so its node gives its default: {cause}",
                path.display()
            ))
        }))
    }

    pub(super) fn stand_in(&self) -> Uploaded {
        let picture = Picture::new(image::RgbaImage::new(1, 1).into(), Transfer::Linear, false);
        self.create("matgraph stand-in", &picture.into_levels(1), wgpu::TextureFormat::Rgba8Unorm)
    }

    fn level_count(&self, [width, height]: [u32; 2]) -> u32 {
        width.max(height).ilog2().min(self.options.max_mip_level) + 1
    }

    /// `None` if the levels must be decoded for this device and this use, or some are lacking.
    fn format_as_stored(&self, image: &Levels, file: &ImageFile) -> Option<wgpu::TextureFormat> {
        let stored = image.encoding.format()?;
        let format = if file.is_decoded_first {
            Some(stored.add_srgb_suffix())
                .filter(|format| format.is_srgb() && file.transfer == Transfer::Srgb)?
        } else {
            stored
        };
        let fits = image.is_aligned()
            && image.size.iter().all(|&side| side <= self.device.limits().max_texture_dimension_2d);
        (fits
            && image.levels.len() as u32 >= self.level_count(image.size)
            && self.device.features().contains(format.required_features()))
        .then_some(format)
    }

    fn create(&self, label: &str, image: &Levels, format: wgpu::TextureFormat) -> Uploaded {
        let [width, height] = image.size;
        let descriptor = wgpu::TextureDescriptor {
            label: Some(label),
            size: wgpu::Extent3d { width, height, depth_or_array_layers: 1 },
            mip_level_count: self.level_count(image.size),
            sample_count: 1,
            dimension: wgpu::TextureDimension::D2,
            format,
            usage: wgpu::TextureUsages::TEXTURE_BINDING,
            view_formats: &[],
        };
        let bytes = image.levels[..descriptor.mip_level_count as usize].concat();
        let texture = self.device.create_texture_with_data(
            &self.queue,
            &descriptor,
            Default::default(),
            &bytes,
        );
        Uploaded {
            view: texture.create_view(&Default::default()),
            tiles: image.tiles,
            bytes: bytes.len() as u64,
        }
    }
}
