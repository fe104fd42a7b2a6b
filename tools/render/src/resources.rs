//! What the renderer keeps on the device from frame to frame.

use std::collections::HashMap;
use std::sync::Arc;

use half::f16;
use wgpu::{BindingResource, TextureFormat, TextureView};

use crate::geometry::Meshes;
use crate::layers::{Decals, LayerContents, Layers};
use crate::passes::{COLOR, Passes};
use crate::{Environment, Error, Gpu, Scene, Sky};

pub(crate) struct Resources {
    pub(crate) passes: Passes,
    pub(crate) meshes: Meshes,
    targets: HashMap<&'static str, TextureView>,
    sky: Option<(Arc<Sky>, TextureView)>,
    white: TextureView,
    layers: Option<Layers>,
    pub(crate) layer_sampler: wgpu::Sampler,
    pub(crate) nearest_sampler: wgpu::Sampler,
    shadow_sampler: wgpu::Sampler,
    sky_sampler: wgpu::Sampler,
}

impl Resources {
    pub(crate) fn new(gpu: &Gpu) -> Resources {
        let linear = wgpu::SamplerDescriptor {
            mag_filter: wgpu::FilterMode::Linear,
            min_filter: wgpu::FilterMode::Linear,
            ..Default::default()
        };
        let shadow = wgpu::SamplerDescriptor {
            compare: Some(wgpu::CompareFunction::GreaterEqual),
            ..linear.clone()
        };
        let trilinear =
            wgpu::SamplerDescriptor { mipmap_filter: wgpu::MipmapFilterMode::Linear, ..linear };
        let sky = wgpu::SamplerDescriptor {
            address_mode_u: wgpu::AddressMode::Repeat,
            ..trilinear.clone()
        };
        Resources {
            passes: Passes::new(gpu),
            meshes: Meshes::default(),
            targets: HashMap::new(),
            sky: None,
            layers: None,
            white: gpu.image(COLOR, [1; 2], 1, &[f16::ONE; 4]),
            layer_sampler: gpu.device.create_sampler(&trilinear),
            nearest_sampler: gpu.device.create_sampler(&Default::default()),
            shadow_sampler: gpu.device.create_sampler(&shadow),
            sky_sampler: gpu.device.create_sampler(&sky),
        }
    }

    /// The target of this name, made again if it has another size or count of samples.
    pub(crate) fn target(
        &mut self,
        gpu: &Gpu,
        name: &'static str,
        format: TextureFormat,
        size: [u32; 2],
        samples: u32,
    ) -> Result<TextureView, Error> {
        let fits = |texture: &wgpu::Texture| {
            ([texture.width(), texture.height()], texture.sample_count()) == (size, samples)
        };
        if !self.targets.get(name).is_some_and(|view| fits(view.texture())) {
            self.targets.insert(name, gpu.target(format, size, samples)?);
        }
        Ok(self.targets[name].clone())
    }

    /// The layers for a frame, made again if it needs others than the last. A target of this size must exist already.
    pub(crate) fn layers(&mut self, gpu: &Gpu, contents: LayerContents) -> Layers {
        self.layers.take_if(|layers| layers.contents != contents);
        self.layers.get_or_insert_with(|| Layers::new(gpu, contents)).clone()
    }

    /// The bind group of `wgsl/lights.wgsl`.
    pub(crate) fn lights(
        &mut self,
        gpu: &Gpu,
        Scene { lighting, channel, .. }: &Scene,
        shadows: &TextureView,
        layers: &Layers,
        decals: Decals,
    ) -> Result<wgpu::BindGroup, Error> {
        self.sky = match (&lighting.environment, self.sky.take()) {
            (Environment::Image(sky), Some(kept)) if Arc::ptr_eq(sky, &kept.0) => Some(kept),
            (Environment::Image(sky), _) => Some((sky.clone(), sky.upload(gpu))),
            _ => None,
        };
        let data = gpu.buffer(
            &[lighting.data(decals == Decals::Applied, *channel)?],
            wgpu::BufferUsages::UNIFORM,
        );
        let resources = [
            data.as_entire_binding(),
            BindingResource::TextureView(shadows),
            BindingResource::Sampler(&self.shadow_sampler),
            BindingResource::TextureView(self.sky.as_ref().map_or(&self.white, |sky| &sky.1)),
            BindingResource::Sampler(&self.sky_sampler),
            BindingResource::TextureView(&layers.all),
            BindingResource::Sampler(&self.layer_sampler),
        ];
        Ok(gpu.group(&self.passes.lights, resources))
    }
}
