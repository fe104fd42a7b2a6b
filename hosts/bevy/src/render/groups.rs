//! The material bind groups. Looks with equal bindings share one.

use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use bevy::render::render_resource::{BindGroup, BindGroupLayoutDescriptor, Buffer, PipelineCache};
use bevy::render::renderer::RenderDevice;
use matgraph_store::{AddressMode, Binding, Bindings, Dimension, Filter, Sampler, TableId};

use super::images::Images;
use super::looks::{BANK_IDS, LookKey, Looks};
use super::scene::{SceneTextures, SceneViews};
use super::tables::Tables;

const ROW_BYTES: u64 = 16;
const MOST_ANISOTROPY: u16 = 16;

#[derive(Resource)]
pub(super) struct Groups {
    /// By bindings and bank.
    shared: HashMap<(Bindings, u32), BindGroup>,
    by_look: HashMap<u32, LookGroups>,
    /// Those of the looks that read the scene, by view. They last for a frame.
    by_view: HashMap<(u32, Entity), LookGroups>,
    fixed: FixedResources,
}

pub(super) struct LookGroups {
    pub(super) own: BindGroup,
    pub(super) previous: Option<BindGroup>,
}

struct FixedResources {
    /// By [`Sampler::index`].
    samplers: Vec<wgpu::Sampler>,
    /// These stand in for what has not arrived. They hold zeros.
    blank_views: HashMap<wgpu::TextureViewDimension, wgpu::TextureView>,
    blank_table: Buffer,
}

/// All that a bind group is made from.
struct Binder<'b> {
    fixed: &'b FixedResources,
    tables: &'b Tables,
    images: &'b Images,
    device: &'b RenderDevice,
    cache: &'b PipelineCache,
}

pub(super) fn view_dimension(dimension: Dimension) -> wgpu::TextureViewDimension {
    match dimension {
        Dimension::Array => wgpu::TextureViewDimension::D2Array,
        Dimension::Cube => wgpu::TextureViewDimension::Cube,
        Dimension::Volume => wgpu::TextureViewDimension::D3,
        _ => wgpu::TextureViewDimension::D2,
    }
}

pub(super) fn layout(bindings: &Bindings) -> BindGroupLayoutDescriptor {
    let entry = |(number, binding): (u32, Binding)| wgpu::BindGroupLayoutEntry {
        binding: number,
        visibility: wgpu::ShaderStages::VERTEX_FRAGMENT,
        ty: match binding {
            Binding::Table(_) => wgpu::BindingType::Buffer {
                ty: wgpu::BufferBindingType::Storage { read_only: true },
                has_dynamic_offset: false,
                min_binding_size: None,
            },
            Binding::Image(dimension, _) => wgpu::BindingType::Texture {
                sample_type: wgpu::TextureSampleType::Float {
                    filterable: dimension != Dimension::Depth,
                },
                view_dimension: view_dimension(dimension),
                multisampled: false,
            },
            Binding::Sampler(_) => wgpu::BindingType::Sampler(wgpu::SamplerBindingType::Filtering),
            other => unreachable!("the portable tier has no {other:?}"),
        },
        count: None,
    };
    let entries: Vec<_> = bindings.entries().into_iter().map(entry).collect();
    BindGroupLayoutDescriptor::new("matgraph", &entries)
}

impl Groups {
    pub(super) fn new(device: &RenderDevice) -> Groups {
        let dimensions = [Dimension::Flat, Dimension::Array, Dimension::Cube, Dimension::Volume];
        let blank_views = dimensions.map(view_dimension).map(|own| (own, blank_view(device, own)));
        let fixed = FixedResources {
            samplers: Sampler::all().map(|sampler| create_sampler(device, sampler)).collect(),
            blank_views: blank_views.into_iter().collect(),
            blank_table: device.create_buffer(&wgpu::BufferDescriptor {
                label: Some("matgraph blank table"),
                size: ROW_BYTES,
                usage: wgpu::BufferUsages::STORAGE,
                mapped_at_creation: false,
            }),
        };
        Groups { shared: default(), by_look: default(), by_view: default(), fixed }
    }

    pub(super) fn count(&self) -> usize {
        self.shared.len() + self.by_view.len()
    }

    pub(super) fn of_look(&self, number: u32, view: Option<Entity>) -> Option<&LookGroups> {
        view.and_then(|view| self.by_view.get(&(number, view)))
            .or_else(|| self.by_look.get(&number))
    }
}

pub(super) fn prepare_groups(
    mut groups: ResMut<Groups>,
    (mut tables, mut images): (ResMut<Tables>, ResMut<Images>),
    looks: Res<Looks>,
    views: SceneViews,
    device: Res<RenderDevice>,
    cache: Res<PipelineCache>,
) {
    let Groups { shared, by_look, by_view, fixed } = &mut *groups;
    let changed = std::mem::take(&mut images.changed);
    if std::mem::take(&mut tables.has_new_buffer) {
        shared.clear();
        by_look.clear();
    } else if !changed.is_empty() {
        let is_stale = |(_, binding): &(u32, Binding)| matches!(binding, Binding::Image(_, Some(image)) if changed.contains(image));
        shared.retain(|(bindings, _), _| !bindings.entries().iter().any(is_stale));
        by_look.clear();
    }

    let binder = Binder { fixed, tables: &tables, images: &images, device: &device, cache: &cache };
    if by_look.len() != looks.by_number.len()
        || looks.by_number.keys().any(|own| !by_look.contains_key(own))
    {
        // What no look takes from the old groups is freed with them.
        let mut old = std::mem::take(shared);
        by_look.clear();
        for (&number, look) in &looks.by_number {
            let bank = look.key.bank;
            let groups = LookGroups::new(&look.key, |bindings| {
                let make = |key: &_| {
                    old.remove(key).unwrap_or_else(|| binder.create(bindings, bank, None))
                };
                shared.entry((bindings.clone(), bank)).or_insert_with_key(make).clone()
            });
            by_look.insert(number, groups);
        }
    }

    by_view.clear();
    let readers = looks.by_number.iter().map(|(&number, look)| (number, &look.key));
    for (number, key) in readers.filter(|(_, key)| key.reads_scene_color || key.reads_scene_depth) {
        for view in &views {
            let scene = view.textures(key);
            let groups =
                LookGroups::new(key, |bindings| binder.create(bindings, key.bank, Some(&scene)));
            by_view.insert((number, view.entity), groups);
        }
    }
}

impl LookGroups {
    fn new(key: &LookKey, mut group: impl FnMut(&Bindings) -> BindGroup) -> LookGroups {
        LookGroups {
            own: group(&key.own.bindings),
            previous: key.previous.as_ref().map(|code| group(&code.bindings)),
        }
    }
}

impl Binder<'_> {
    fn create(&self, bindings: &Bindings, bank: u32, scene: Option<&SceneTextures>) -> BindGroup {
        let resource = |binding| match binding {
            Binding::Table(table) => wgpu::BindingResource::Buffer(self.table(table, bank)),
            Binding::Image(dimension, image) => {
                let of_scene = || scene?.named(self.images.host_name(image?)?, dimension);
                let view = image.and_then(|image| self.images.view(image)).or_else(of_scene);
                let blank = &self.fixed.blank_views[&view_dimension(dimension)];
                wgpu::BindingResource::TextureView(view.unwrap_or(blank))
            }
            Binding::Sampler(sampler) => {
                wgpu::BindingResource::Sampler(&self.fixed.samplers[sampler.index()])
            }
            other => unreachable!("the portable tier has no {other:?}"),
        };
        let entries: Vec<_> = (bindings.entries().into_iter())
            .map(|(number, binding)| wgpu::BindGroupEntry {
                binding: number,
                resource: resource(binding),
            })
            .collect();
        let layout = self.cache.get_bind_group_layout(&layout(bindings));
        self.device.create_bind_group("matgraph", &layout, &entries)
    }

    fn table(&self, table: TableId, bank: u32) -> wgpu::BufferBinding<'_> {
        let has_rows = matches!(table, TableId::Rows | TableId::PreviousRows);
        let offset = if has_rows { u64::from(bank * BANK_IDS) * ROW_BYTES } else { 0 };
        match self.tables.buffer(table).filter(|buffer| offset < buffer.size()) {
            Some(buffer) => wgpu::BufferBinding { buffer, offset, size: None },
            None => self.fixed.blank_table.as_entire_buffer_binding(),
        }
    }
}

fn create_sampler(device: &RenderDevice, sampler: Sampler) -> wgpu::Sampler {
    let (filter, mipmap_filter) = match sampler.filter {
        Filter::Nearest => (wgpu::FilterMode::Nearest, wgpu::MipmapFilterMode::Nearest),
        _ => (wgpu::FilterMode::Linear, wgpu::MipmapFilterMode::Linear),
    };
    let [u, v] = sampler.address.map(|mode| match mode {
        AddressMode::Clamp => wgpu::AddressMode::ClampToEdge,
        AddressMode::Mirror => wgpu::AddressMode::MirrorRepeat,
        _ => wgpu::AddressMode::Repeat,
    });
    device.wgpu_device().create_sampler(&wgpu::SamplerDescriptor {
        label: Some("matgraph"),
        address_mode_u: u,
        address_mode_v: v,
        address_mode_w: u,
        mag_filter: filter,
        min_filter: filter,
        mipmap_filter,
        anisotropy_clamp: if sampler.filter == Filter::Anisotropic { MOST_ANISOTROPY } else { 1 },
        ..default()
    })
}

fn blank_view(device: &RenderDevice, dimension: wgpu::TextureViewDimension) -> wgpu::TextureView {
    let layers = if dimension == wgpu::TextureViewDimension::Cube { 6 } else { 1 };
    let texture = device.wgpu_device().create_texture(&wgpu::TextureDescriptor {
        label: Some("matgraph blank image"),
        size: wgpu::Extent3d { width: 1, height: 1, depth_or_array_layers: layers },
        mip_level_count: 1,
        sample_count: 1,
        dimension: dimension.compatible_texture_dimension(),
        format: wgpu::TextureFormat::Rgba8Unorm,
        usage: wgpu::TextureUsages::TEXTURE_BINDING,
        view_formats: &[],
    });
    texture.create_view(&wgpu::TextureViewDescriptor { dimension: Some(dimension), ..default() })
}
