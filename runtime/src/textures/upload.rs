//! From a picture to a texture with its mip levels.

use matgraph_graph::{Code, Diagnostic, Diagnostics, Resolver, Transfer};
use wgpu::util::DeviceExt;

use super::picture::Picture;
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
        let mut picture = warnings.keep(read::picture(file, resolver))?;
        let (path, limit) = (file.texture.path(), self.device.limits().max_texture_dimension_2d);
        let too_large = |message: String| {
            Diagnostic::warning(Code::Limit, message).with_help("save it smaller").in_file(path)
        };
        if picture.longest_side() > limit {
            warnings.push(too_large(format!(
                "`{}` is wider than the device's {limit} texels, so it is reduced",
                path.display()
            )));
        }
        while picture.longest_side() > limit {
            picture = picture.halved();
        }
        let created = checked(&self.device, || self.create(&path.to_string_lossy(), picture));
        warnings.keep(created.map_err(|cause| {
            too_large(format!(
                "the device refuses `{}`, so its node gives its default: {cause}",
                path.display()
            ))
        }))
    }

    pub(super) fn stand_in(&self) -> Uploaded {
        self.create(
            "matgraph stand-in",
            Picture::new(image::RgbaImage::new(1, 1).into(), Transfer::Linear, false),
        )
    }

    fn create(&self, label: &str, mut level: Picture) -> Uploaded {
        let [width, height] = level.size;
        let descriptor = wgpu::TextureDescriptor {
            label: Some(label),
            size: wgpu::Extent3d { width, height, depth_or_array_layers: 1 },
            mip_level_count: level.longest_side().ilog2().min(self.options.max_mip_level) + 1,
            sample_count: 1,
            dimension: wgpu::TextureDimension::D2,
            format: level.format(),
            usage: wgpu::TextureUsages::TEXTURE_BINDING,
            view_formats: &[],
        };
        let mut bytes = level.bytes().to_vec();
        for _ in 1..descriptor.mip_level_count {
            level = level.halved();
            bytes.extend_from_slice(level.bytes());
        }
        let texture = self.device.create_texture_with_data(
            &self.queue,
            &descriptor,
            Default::default(),
            &bytes,
        );
        Uploaded {
            view: texture.create_view(&Default::default()),
            tiles: level.tiles,
            bytes: bytes.len() as u64,
        }
    }
}
