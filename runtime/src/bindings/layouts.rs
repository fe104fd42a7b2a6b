//! The layouts of the material bind group: one for each set of requirements, made when it is first wanted.

use std::num::NonZero;
use std::sync::OnceLock;

use matgraph_codegen::{Dimension, FIRST_SPECIAL_BINDING, HISTORY_BINDING, Requirements, Tier};
use wgpu::{BindingType, TextureSampleType, TextureViewDimension};

use crate::Options;
use crate::bindings::SAMPLERS;
use crate::checked::checked;

const SAMPLER: BindingType = BindingType::Sampler(wgpu::SamplerBindingType::Filtering);
const UNFILTERED: TextureSampleType = TextureSampleType::Float { filterable: false };

pub(crate) struct Layouts {
    device: wgpu::Device,
    options: Options,
    made: [OnceLock<wgpu::BindGroupLayout>; Requirements::LAYOUTS],
    /// Of one texture of each dimension, to try the host's views on.
    probes: [OnceLock<wgpu::BindGroupLayout>; Dimension::ALL.len()],
}

pub(crate) fn view_dimension(dimension: Dimension) -> TextureViewDimension {
    match dimension {
        Dimension::Flat | Dimension::Depth => TextureViewDimension::D2,
        Dimension::Array => TextureViewDimension::D2Array,
        Dimension::Cube => TextureViewDimension::Cube,
        Dimension::Volume => TextureViewDimension::D3,
    }
}

fn image(dimension: Dimension) -> BindingType {
    let sample_type = TextureSampleType::Float { filterable: dimension != Dimension::Depth };
    BindingType::Texture {
        sample_type,
        view_dimension: view_dimension(dimension),
        multisampled: false,
    }
}

impl Layouts {
    pub(crate) fn new(device: &wgpu::Device, options: &Options) -> Layouts {
        let (made, probes) = Default::default();
        Layouts { device: device.clone(), options: options.clone(), made, probes }
    }

    pub(crate) fn get(&self, requirements: Requirements) -> &wgpu::BindGroupLayout {
        self.made[requirements.layout()].get_or_init(|| {
            let shader = &self.options.shader;
            let table = |sample_type| match shader.tier {
                Tier::Downlevel => BindingType::Texture {
                    sample_type,
                    view_dimension: TextureViewDimension::D2,
                    multisampled: false,
                },
                _ => BindingType::Buffer {
                    ty: wgpu::BufferBindingType::Storage { read_only: true },
                    has_dynamic_offset: false,
                    min_binding_size: None,
                },
            };
            let flat = match shader.tier {
                Tier::Bindless => vec![
                    (image(Dimension::Flat), self.options.bindless_images + 1),
                    (SAMPLER, SAMPLERS),
                ],
                _ => [(image(Dimension::Flat), 0), (SAMPLER, 0)]
                    .repeat(requirements.flat_slots(shader.textures) as usize),
            };
            let tables =
                [TextureSampleType::Uint, UNFILTERED].map(|sample_type| (table(sample_type), 0));
            let history = shader.has_history.then(|| (HISTORY_BINDING, (table(UNFILTERED), 0)));
            let special =
                requirements.special_slots().flat_map(|slot| [(image(slot.0), 0), (SAMPLER, 0)]);
            self.create(
                (0..)
                    .zip(tables.into_iter().chain(flat))
                    .chain(history)
                    .chain((FIRST_SPECIAL_BINDING..).zip(special)),
            )
        })
    }

    /// Why a view cannot be bound as this dimension.
    pub(crate) fn check_view(
        &self,
        view: &wgpu::TextureView,
        dimension: Dimension,
    ) -> Result<(), String> {
        let layout = self.probes[dimension as usize]
            .get_or_init(|| self.create([(0, (image(dimension), 0))]));
        let entries = &[wgpu::BindGroupEntry {
            binding: 0,
            resource: wgpu::BindingResource::TextureView(view),
        }];
        checked(&self.device, || {
            self.device.create_bind_group(&wgpu::BindGroupDescriptor {
                label: None,
                layout,
                entries,
            })
        })
        .map(drop)
    }

    /// Each binding has its type, and a length if it is an array.
    fn create(
        &self,
        bindings: impl IntoIterator<Item = (u32, (BindingType, u32))>,
    ) -> wgpu::BindGroupLayout {
        let mut visibility = wgpu::ShaderStages::VERTEX_FRAGMENT;
        visibility.set(
            wgpu::ShaderStages::COMPUTE,
            self.device.limits().max_compute_invocations_per_workgroup > 0,
        );
        let entries = bindings.into_iter().map(|(binding, (ty, length))| {
            wgpu::BindGroupLayoutEntry { binding, visibility, ty, count: NonZero::new(length) }
        });
        self.device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor {
            label: Some("matgraph materials"),
            entries: &entries.collect::<Vec<_>>(),
        })
    }
}
