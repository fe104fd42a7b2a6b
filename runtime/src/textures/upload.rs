//! From a fitted image to a texture: at once, or over several frames.

use std::collections::VecDeque;

use matgraph_codegen::{Dimension, ImageLayout};
use matgraph_graph::Diagnostic;
use matgraph_store::ImageRequest;
use wgpu::util::DeviceExt;

use super::fitting::{Abilities, Fitted};
use super::levels::{Levels, Origin, block_bytes, block_counts, level_size};
use super::raster::{Channels, Depth};
use super::{atlas, shape};
use crate::Options;
use crate::bindings::layouts::view_dimension;
use crate::checked::checked;

pub(super) struct Uploaded {
    pub(super) view: wgpu::TextureView,
    pub(super) layout: ImageLayout,
    pub(super) bytes: u64,
}

/// A texture whose texels may still wait in buffers that a worker has filled. A frame only has to
/// record the copies.
pub(super) struct Staged {
    pub(super) uploaded: Uploaded,
    batches: VecDeque<StagingBuffer>,
}

struct StagingBuffer {
    buffer: wgpu::Buffer,
    bands: Vec<Band>,
}

/// Some rows of blocks of one slice of a level.
#[derive(Clone, Copy)]
struct Band {
    level: u32,
    slice: u32,
    first_row: u32,
    /// The band's size, in blocks.
    size: [u32; 2],
    /// The bytes from one row to the next in the buffer.
    stride: u32,
    offset: u64,
}

/// All that a worker needs to load an image.
pub(super) struct Uploader {
    pub(super) device: wgpu::Device,
    pub(super) queue: wgpu::Queue,
    pub(super) options: Options,
    pub(super) abilities: Abilities,
}

impl Band {
    fn end(&self) -> u64 {
        self.offset + u64::from(self.stride) * u64::from(self.size[1])
    }
}

impl Uploader {
    pub(super) fn new(device: &wgpu::Device, queue: &wgpu::Queue, options: &Options) -> Uploader {
        let abilities = Abilities::new(device, options);
        Uploader {
            device: device.clone(),
            queue: queue.clone(),
            options: options.clone(),
            abilities,
        }
    }

    /// Makes the texture. Under an image budget, its texels are left in buffers for later frames.
    /// Otherwise they are queued at once.
    pub(super) fn upload(
        &self,
        request: &ImageRequest,
        image: &Fitted,
    ) -> Result<Staged, Diagnostic> {
        let path = request.texture().path();
        let most_bytes = self.options.image_budget.map(|_| self.options.upload_budget);
        let create =
            || self.create(&path.to_string_lossy(), image, request.dimension(), most_bytes);
        checked(&self.device, create).map_err(|cause| {
            let message = format!(
                "the device refuses `{}`, so its node gives its default: {cause}",
                path.display()
            );
            shape::too_large(path, message)
        })
    }

    pub(super) fn stand_in(&self, dimension: Dimension) -> Uploaded {
        let slices = (0..if dimension == Dimension::Cube { 6 } else { 1 })
            .map(|_| atlas::blank([1; 2], Channels::Rgba, Depth::Byte));
        let levels = Levels::of_rasters([slices], Origin::new([1; 2]));
        self.create("matgraph stand-in", &Fitted { levels, is_srgb: false }, dimension, None)
            .uploaded
    }

    fn create(
        &self,
        label: &str,
        image: &Fitted,
        dimension: Dimension,
        most_bytes: Option<u64>,
    ) -> Staged {
        let (levels, slices) = (&image.levels, image.levels.slices);
        // On OpenGL, wgpu treats a texture of one layer as a 2D image, and one with a multiple of
        // six layers as cubes.
        let is_gl = self.device.adapter_info().backend == wgpu::Backend::Gl;
        let is_padded =
            is_gl && dimension == Dimension::Array && (slices == 1 || slices.is_multiple_of(6));
        let [width, height] = levels.size;
        let descriptor = wgpu::TextureDescriptor {
            label: Some(label),
            size: wgpu::Extent3d {
                width,
                height,
                depth_or_array_layers: slices + u32::from(is_padded),
            },
            mip_level_count: levels.count(),
            dimension: view_dimension(dimension).compatible_texture_dimension(),
            usage: wgpu::TextureUsages::TEXTURE_BINDING | wgpu::TextureUsages::COPY_DST,
            ..crate::versions::texture_descriptor(image.format())
        };
        // The extra layer repeats the last.
        let slice = |level: u32, slice: u32| levels.slice(level, slice.min(slices - 1));
        let all = || {
            (0..levels.count()).flat_map(|level| {
                (0..descriptor.size.depth_or_array_layers).map(move |at| (level, at))
            })
        };
        let (texture, batches) = match most_bytes {
            None => {
                let bytes = all().map(|(level, at)| slice(level, at)).collect::<Vec<_>>().concat();
                let order = wgpu::util::TextureDataOrder::MipMajor;
                (
                    self.device.create_texture_with_data(&self.queue, &descriptor, order, &bytes),
                    VecDeque::new(),
                )
            }
            Some(most_bytes) => {
                let texture = self.device.create_texture(&descriptor);
                (
                    texture,
                    bands(levels, all(), most_bytes)
                        .into_iter()
                        .map(|own| self.fill(own, slice))
                        .collect(),
                )
            }
        };
        let view = texture.create_view(&wgpu::TextureViewDescriptor {
            dimension: Some(view_dimension(dimension)),
            ..Default::default()
        });
        let bytes = all().map(|(level, at)| slice(level, at).len() as u64).sum();
        Staged { uploaded: Uploaded { view, layout: image.layout(), bytes }, batches }
    }

    fn fill<'l>(
        &self,
        bands: Vec<(Band, usize)>,
        slice: impl Fn(u32, u32) -> &'l [u8],
    ) -> StagingBuffer {
        let buffer = self.device.create_buffer(&wgpu::BufferDescriptor {
            label: Some("matgraph texels"),
            size: bands.last().map_or(0, |(band, _)| band.end()),
            usage: wgpu::BufferUsages::MAP_WRITE | wgpu::BufferUsages::COPY_SRC,
            mapped_at_creation: true,
        });
        // A lost device maps nothing.
        if let Ok(mut mapped) = buffer.get_mapped_range_mut(..) {
            for &(band, row_bytes) in &bands {
                let rows =
                    slice(band.level, band.slice).chunks(row_bytes).skip(band.first_row as usize);
                for (start, row) in (band.offset as usize..band.end() as usize)
                    .step_by(band.stride as usize)
                    .zip(rows)
                {
                    mapped.slice(start..start + row_bytes).copy_from_slice(row);
                }
            }
        }
        buffer.unmap();
        StagingBuffer { buffer, bands: bands.into_iter().map(|(band, _)| band).collect() }
    }
}

/// Cuts the slices into groups of at most `most_bytes`, or of one row. Each band comes with the bytes of a row.
fn bands(
    levels: &Levels,
    slices: impl Iterator<Item = (u32, u32)>,
    most_bytes: u64,
) -> Vec<Vec<(Band, usize)>> {
    /// Smaller buffers fill a frame's budget more evenly.
    const MOST_BUFFER_BYTES: u64 = 2 << 20;
    let (most_bytes, mut groups) =
        (most_bytes.min(MOST_BUFFER_BYTES), Vec::<Vec<(Band, usize)>>::new());
    for (level, slice) in slices {
        let [columns, rows] = block_counts(levels.format, level_size(levels.size, level));
        let row_bytes = columns as usize * block_bytes(levels.format);
        let stride = (row_bytes as u32).next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT);
        let most_rows = (most_bytes / u64::from(stride)).max(1) as u32;
        for first_row in (0..rows).step_by(most_rows as usize) {
            let band = Band {
                level,
                slice,
                first_row,
                size: [columns, most_rows.min(rows - first_row)],
                stride,
                offset: 0,
            };
            let end = groups.last().and_then(|group| group.last()).map(|(last, _)| last.end());
            match (groups.last_mut(), end.filter(|end| end + band.end() <= most_bytes)) {
                (Some(group), Some(offset)) => group.push((Band { offset, ..band }, row_bytes)),
                _ => groups.push(vec![(band, row_bytes)]),
            }
        }
    }
    groups
}

impl Staged {
    /// The bytes of the next buffer, or `None` once the texture is whole.
    pub(super) fn next_bytes(&self) -> Option<u64> {
        self.batches.front().map(|batch| batch.buffer.size())
    }

    pub(super) fn copy_next(&mut self, encoder: &mut wgpu::CommandEncoder) {
        let Some(StagingBuffer { buffer, bands }) = self.batches.pop_front() else { return };
        let texture = self.uploaded.view.texture();
        let (across, down) = texture.format().block_dimensions();
        for Band { level, slice, first_row, size, stride, offset } in bands {
            let layout = wgpu::TexelCopyBufferLayout {
                offset,
                bytes_per_row: Some(stride),
                rows_per_image: None,
            };
            encoder.copy_buffer_to_texture(
                wgpu::TexelCopyBufferInfo { buffer: &buffer, layout },
                wgpu::TexelCopyTextureInfo {
                    mip_level: level,
                    origin: wgpu::Origin3d { x: 0, y: first_row * down, z: slice },
                    ..texture.as_image_copy()
                },
                wgpu::Extent3d {
                    width: size[0] * across,
                    height: size[1] * down,
                    depth_or_array_layers: 1,
                },
            );
        }
    }
}
