//! The layouts of the material bind group: one for each set of requirements, made when it is first wanted.

use std::num::NonZero;
use std::sync::{Mutex, OnceLock};

use matgraph_store::compiler::Shader;
use matgraph_store::{Binding, Bindings, Dimension, Sampler, StoreOptions, Tier};
use rustc_hash::FxHashMap;
use wgpu::{BindingType, TextureSampleType, TextureViewDimension};

use crate::checked::checked;

pub(crate) struct Layouts {
    device: wgpu::Device,
    options: StoreOptions,
    made: Mutex<FxHashMap<Vec<wgpu::BindGroupLayoutEntry>, wgpu::BindGroupLayout>>,
    /// For each dimension, a layout with one texture, against which the host's views are tested.
    probes: [OnceLock<wgpu::BindGroupLayout>; Dimension::ALL.len()],
}

pub(crate) fn view_dimension(dimension: Dimension) -> TextureViewDimension {
    match dimension {
        Dimension::Array => TextureViewDimension::D2Array,
        Dimension::Cube => TextureViewDimension::Cube,
        Dimension::Volume => TextureViewDimension::D3,
        _ => TextureViewDimension::D2,
    }
}

fn texture(sample_type: TextureSampleType, dimension: Dimension) -> BindingType {
    BindingType::Texture {
        sample_type,
        view_dimension: view_dimension(dimension),
        multisampled: false,
    }
}

fn image(dimension: Dimension) -> BindingType {
    texture(TextureSampleType::Float { filterable: dimension != Dimension::Depth }, dimension)
}

impl Layouts {
    pub(crate) fn new(device: &wgpu::Device, options: &StoreOptions) -> Layouts {
        Layouts {
            device: device.clone(),
            options: options.clone(),
            made: Mutex::default(),
            probes: Default::default(),
        }
    }

    pub(crate) fn of_shader(&self, shader: &Shader) -> wgpu::BindGroupLayout {
        self.of_entries(&Bindings::layout_of(shader, &self.options).entries())
    }

    pub(crate) fn of_entries(&self, entries: &[(u32, Binding)]) -> wgpu::BindGroupLayout {
        let entries =
            entries.iter().map(|&(number, binding)| self.entry(number, binding)).collect();
        let mut made = self.made.lock().expect("nothing panics under the lock");
        made.entry(entries).or_insert_with_key(|entries| self.create(entries)).clone()
    }

    /// Checks that a view can be bound as this dimension, and otherwise says why not.
    pub(crate) fn check_view(
        &self,
        view: &wgpu::TextureView,
        dimension: Dimension,
    ) -> Result<(), String> {
        let layout = self.probes[dimension as usize]
            .get_or_init(|| self.create(&[self.entry(0, Binding::Image(dimension, None))]));
        let entries = &[wgpu::BindGroupEntry {
            binding: 0,
            resource: wgpu::BindingResource::TextureView(view),
        }];
        let descriptor = wgpu::BindGroupDescriptor { label: None, layout, entries };
        checked(&self.device, || self.device.create_bind_group(&descriptor)).map(drop)
    }

    fn entry(&self, number: u32, binding: Binding) -> wgpu::BindGroupLayoutEntry {
        let sampler = BindingType::Sampler(wgpu::SamplerBindingType::Filtering);
        let (ty, count) = match binding {
            Binding::Table(table) if self.options.shader.tier == Tier::Downlevel => {
                let floats = TextureSampleType::Float { filterable: false };
                let sample_type =
                    if table.holds_integers() { TextureSampleType::Uint } else { floats };
                (texture(sample_type, Dimension::Flat), 0)
            }
            Binding::Table(_) => {
                let ty = wgpu::BufferBindingType::Storage { read_only: true };
                (BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size: None }, 0)
            }
            Binding::Image(dimension, _) => (image(dimension), 0),
            Binding::Sampler(_) => (sampler, 0),
            Binding::ImageArray(length) => (image(Dimension::Flat), length),
            Binding::SamplerArray => (sampler, Sampler::COUNT as u32),
            other => unreachable!("the store of this release has no {other:?}"),
        };
        let mut visibility = wgpu::ShaderStages::VERTEX_FRAGMENT;
        let has_compute = self.device.limits().max_compute_invocations_per_workgroup > 0;
        visibility.set(wgpu::ShaderStages::COMPUTE, has_compute);
        wgpu::BindGroupLayoutEntry { binding: number, visibility, ty, count: NonZero::new(count) }
    }

    fn create(&self, entries: &[wgpu::BindGroupLayoutEntry]) -> wgpu::BindGroupLayout {
        self.device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor {
            label: Some("matgraph materials"),
            entries,
        })
    }
}
