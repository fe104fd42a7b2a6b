//! The texture cache. An image is read once for each encoding in which it is used.

mod atlas;
pub(crate) mod picture;
pub(crate) mod read;

use std::sync::Arc;

use indexmap::IndexMap;
use matgraph_codegen::Sampling;
use matgraph_graph::{
    Code, ColorSpace, Decode, Diagnostic, Diagnostics, Resolver, Texture, Transfer,
};
use rustc_hash::FxBuildHasher;
use wgpu::util::DeviceExt;

use self::picture::Picture;
use crate::Options;

#[derive(PartialEq, Eq, Hash)]
struct Key {
    /// Without the encoding that the texture states, which a use as data ignores.
    file: Texture,
    transfer: Transfer,
    is_decoded_first: bool,
}

pub(crate) struct Textures {
    device: wgpu::Device,
    queue: wgpu::Queue,
    resolver: Arc<dyn Resolver>,
    max_mip_level: u32,
    /// `None` for an image that could not be read.
    views: IndexMap<Key, Option<Uploaded>, FxBuildHasher>,
    stand_in: Uploaded,
}

struct Uploaded {
    view: wgpu::TextureView,
    tiles: [u32; 2],
}

impl Textures {
    pub(crate) fn new(device: &wgpu::Device, queue: &wgpu::Queue, options: &Options) -> Textures {
        let black = Picture::new(image::RgbaImage::new(1, 1).into(), Transfer::Linear, false);
        Textures {
            device: device.clone(),
            queue: queue.clone(),
            resolver: options.resolver.clone(),
            max_mip_level: options.max_mip_level,
            views: IndexMap::default(),
            stand_in: create(device, queue, "matgraph stand-in", black, 0),
        }
    }

    /// The index of an image, or `None` if it is absent. A fault is reported once.
    pub(crate) fn find(&mut self, sampling: &Sampling, warnings: &mut Diagnostics) -> Option<u32> {
        if sampling.texture.is_none() {
            return None;
        }
        let file = sampling
            .texture
            .clone()
            .with_color_space(ColorSpace::Linear)
            .with_decode(Decode::AfterFiltering);
        let key = Key {
            file,
            transfer: sampling.transfer(),
            is_decoded_first: sampling.is_decoded_first(),
        };
        let index = self.views.get_index_of(&key).unwrap_or_else(|| {
            let view = self.load(sampling, warnings);
            self.views.insert_full(key, view).0
        });
        self.views[index].as_ref().map(|_| index as u32)
    }

    fn load(&self, sampling: &Sampling, warnings: &mut Diagnostics) -> Option<Uploaded> {
        let mut picture = warnings.keep(read::picture(sampling, self.resolver.as_ref()))?;
        let (path, limit) =
            (sampling.texture.path(), self.device.limits().max_texture_dimension_2d);
        if picture.longest_side() > limit {
            let message = format!(
                "`{}` is wider than the device's {limit} texels, so it is reduced",
                path.display()
            );
            warnings.push(
                Diagnostic::warning(Code::Limit, message)
                    .with_help("save it smaller")
                    .in_file(path),
            );
        }
        while picture.longest_side() > limit {
            picture = picture.halved();
        }
        Some(create(
            &self.device,
            &self.queue,
            &path.to_string_lossy(),
            picture,
            self.max_mip_level,
        ))
    }

    pub(crate) fn view(&self, image: Option<u32>) -> &wgpu::TextureView {
        &self.get(image).view
    }

    pub(crate) fn tiles(&self, image: u32) -> [u32; 2] {
        self.get(Some(image)).tiles
    }

    fn get(&self, image: Option<u32>) -> &Uploaded {
        image.and_then(|image| self.views[image as usize].as_ref()).unwrap_or(&self.stand_in)
    }

    pub(crate) fn count(&self) -> usize {
        self.views.values().flatten().count()
    }
}

fn create(
    device: &wgpu::Device,
    queue: &wgpu::Queue,
    label: &str,
    mut level: Picture,
    max_mip_level: u32,
) -> Uploaded {
    let [width, height] = level.size;
    let descriptor = wgpu::TextureDescriptor {
        label: Some(label),
        size: wgpu::Extent3d { width, height, depth_or_array_layers: 1 },
        mip_level_count: level.longest_side().ilog2().min(max_mip_level) + 1,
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
    let order = wgpu::util::TextureDataOrder::default();
    let texture = device.create_texture_with_data(queue, &descriptor, order, &bytes);
    Uploaded { view: texture.create_view(&Default::default()), tiles: level.tiles }
}
