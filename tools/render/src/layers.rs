//! The pictures of the screen's size that lighting reads, as one array: what glass shows, then the decals.

use wgpu::TextureView;

use crate::Gpu;
use crate::passes::{COLOR, DECAL_LAYERS};

/// What a frame keeps in its layers.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct LayerContents {
    pub(crate) size: [u32; 2],
    pub(crate) has_glass: bool,
    pub(crate) has_decals: bool,
}

/// Whether decals reach what a pass draws.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Decals {
    Applied,
    Ignored,
}

#[derive(Clone)]
pub(crate) struct Layers {
    pub(crate) contents: LayerContents,
    pub(crate) all: TextureView,
}

impl Layers {
    pub(crate) fn new(gpu: &Gpu, contents: LayerContents) -> Layers {
        let LayerContents { size, has_glass, has_decals } = contents;
        let size = if has_glass || has_decals { size } else { [1; 2] };
        let mut descriptor = crate::gpu::describe(COLOR, size);
        // OpenGL takes a texture of one layer for no array.
        descriptor.size.depth_or_array_layers = if has_decals { 1 + DECAL_LAYERS } else { 2 };
        if has_glass {
            descriptor.mip_level_count = descriptor.size.max_mips(descriptor.dimension);
        }
        descriptor.usage |= wgpu::TextureUsages::RENDER_ATTACHMENT;
        let all = gpu.device.create_texture(&descriptor).create_view(&Default::default());
        Layers { contents, all }
    }

    pub(crate) fn decal_targets(&self) -> Vec<TextureView> {
        (1..=DECAL_LAYERS).map(|layer| self.target(layer, 0)).collect()
    }

    /// One mip level of what glass shows, to draw into.
    pub(crate) fn behind_target(&self, level: u32) -> TextureView {
        self.target(0, level)
    }

    /// One mip level of all layers, to sample.
    pub(crate) fn level(&self, level: u32) -> TextureView {
        self.all.texture().create_view(&wgpu::TextureViewDescriptor {
            base_mip_level: level,
            mip_level_count: Some(1),
            ..Default::default()
        })
    }

    fn target(&self, layer: u32, level: u32) -> TextureView {
        self.all.texture().create_view(&wgpu::TextureViewDescriptor {
            dimension: Some(wgpu::TextureViewDimension::D2),
            base_mip_level: level,
            mip_level_count: Some(1),
            base_array_layer: layer,
            array_layer_count: Some(1),
            ..Default::default()
        })
    }
}
