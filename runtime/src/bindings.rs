//! The material bind group: one layout, and one group for each distinct set of textures.
//!
//! On the bindless tier a group has every image but the host's. Those may be render targets, so a
//! group has only the ones that its materials read.

use std::num::NonZero;
use std::sync::OnceLock;

use matgraph_codegen::{Address, Program, SamplerState, Tier};
use wgpu::{BindingResource, BindingType};

use crate::checked::checked;
use crate::pool::{Pool, slot};
use crate::table::Table;
use crate::textures::{ImageKey, Textures};
use crate::{Error, Options};

slotmap::new_key_type! {
    pub(crate) struct GroupKey;
}

/// An image, and the index of its sampler. `None` binds a stand-in that is never read.
pub(crate) type Pair = Option<(ImageKey, u8)>;

const ADDRESS_MODES: [wgpu::AddressMode; 3] =
    [wgpu::AddressMode::Repeat, wgpu::AddressMode::ClampToEdge, wgpu::AddressMode::MirrorRepeat];
/// One for each two address modes and a filter.
pub(crate) const SAMPLERS: u32 = 18;
/// A bindless binding has its sampler in so many low bits.
const SAMPLER_BITS: u32 = 5;

const FILTERED: BindingType = texture_type(wgpu::TextureSampleType::Float { filterable: true });

/// Where the sources of one material are bound.
pub(crate) struct Arrangement {
    /// What tells its group from others.
    pub(crate) pairs: Vec<Pair>,
    /// By source.
    pub(crate) bindings: Vec<u32>,
}

pub(crate) struct Bindings {
    device: wgpu::Device,
    options: Options,
    pub(crate) layout: wgpu::BindGroupLayout,
    /// Of one texture, to try the host's views on.
    probe: wgpu::BindGroupLayout,
    samplers: Vec<wgpu::Sampler>,
    /// A group is made when it is first bound.
    pub(crate) groups: Pool<GroupKey, Vec<Pair>, OnceLock<wgpu::BindGroup>>,
}

impl Bindings {
    pub(crate) fn new(device: &wgpu::Device, options: &Options) -> Bindings {
        let sampler_type = BindingType::Sampler(wgpu::SamplerBindingType::Filtering);
        let ty = wgpu::BufferBindingType::Storage { read_only: true };
        let tables = match options.shader.tier {
            Tier::Downlevel => [
                wgpu::TextureSampleType::Uint,
                wgpu::TextureSampleType::Float { filterable: false },
            ]
            .map(texture_type),
            _ => [BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size: None }; 2],
        };
        let images = match options.shader.tier {
            Tier::Bindless => {
                vec![(FILTERED, options.bindless_images + 1), (sampler_type, SAMPLERS)]
            }
            _ => [(FILTERED, 0), (sampler_type, 0)].repeat(options.shader.textures as usize),
        };
        Bindings {
            device: device.clone(),
            options: options.clone(),
            layout: layout(device, tables.map(|ty| (ty, 0)).into_iter().chain(images)),
            probe: layout(device, [(FILTERED, 0)]),
            samplers: (0..SAMPLERS as usize).map(|index| sampler(device, index)).collect(),
            groups: Pool::default(),
        }
    }

    fn is_bindless(&self) -> bool {
        self.options.shader.tier == Tier::Bindless
    }

    pub(crate) fn arrange(
        &self,
        program: &Program,
        sources: &[Pair],
        textures: &Textures,
    ) -> Arrangement {
        let (mut pairs, is_shared) = (Vec::new(), self.options.shader.shares_bindings(program));
        let place = |pair: &Pair| match *pair {
            Some((image, sampler)) if self.is_bindless() => {
                pairs.extend(
                    (textures.is_hosts(image) && !pairs.contains(&Some((image, 0))))
                        .then_some(Some((image, 0))),
                );
                slot(image) << SAMPLER_BITS | u32::from(sampler)
            }
            None if is_shared => 0,
            _ => pairs.iter().position(|known| is_shared && known == pair).unwrap_or_else(|| {
                pairs.push(*pair);
                pairs.len() - 1
            }) as u32,
        };
        let bindings = sources.iter().map(place).collect();
        while pairs.pop_if(|pair| pair.is_none()).is_some() {}
        Arrangement { pairs, bindings }
    }

    pub(crate) fn check_fits(&self, arrangement: &Arrangement) -> Result<(), Error> {
        let (count, limit) = match self.is_bindless() {
            true => (
                arrangement.bindings.iter().max().map_or(0, |last| last >> SAMPLER_BITS),
                self.options.bindless_images,
            ),
            false => (arrangement.pairs.len() as u32, self.options.shader.textures),
        };
        match self.is_bindless() {
            _ if count <= limit => Ok(()),
            true => Err(Error::ImageArrayFull { limit }),
            false => Err(Error::TooManyImages { count: count as usize, limit }),
        }
    }

    /// Why a view cannot stand for an image.
    pub(crate) fn check_view(&self, view: &wgpu::TextureView) -> Result<(), String> {
        checked(&self.device, || self.create(&self.probe, [BindingResource::TextureView(view)]))
            .map(drop)
    }

    pub(crate) fn group(
        &self,
        id: GroupKey,
        table: &Table,
        textures: &Textures,
    ) -> Option<&wgpu::BindGroup> {
        Some(self.groups.get(id)?.get_or_init(|| {
            let (pairs, tables) = (self.groups.key(id), table.resources().into_iter());
            if self.is_bindless() {
                let (views, samplers) =
                    (self.array(pairs, textures), self.samplers.iter().collect::<Vec<_>>());
                let arrays = [
                    BindingResource::TextureViewArray(&views),
                    BindingResource::SamplerArray(&samplers),
                ];
                return self.create(&self.layout, tables.chain(arrays));
            }
            let pairs = (0..self.options.shader.textures as usize).flat_map(|index| {
                let (image, sampler) = pairs.get(index).copied().flatten().unzip();
                let sampler = &self.samplers[usize::from(sampler.unwrap_or(0))];
                [
                    BindingResource::TextureView(textures.view(image)),
                    BindingResource::Sampler(sampler),
                ]
            });
            self.create(&self.layout, tables.chain(pairs))
        }))
    }

    fn array<'t>(&self, hosts: &[Pair], textures: &'t Textures) -> Vec<&'t wgpu::TextureView> {
        let whole = self.options.bindless_images + 1;
        let is_partial =
            self.device.features().contains(wgpu::Features::PARTIALLY_BOUND_BINDING_ARRAY);
        let length = if is_partial {
            whole.min(textures.ids().map(slot).max().unwrap_or(0) + 1)
        } else {
            whole
        };
        let mut views = vec![textures.view(None); length as usize];
        for image in textures.ids().filter(|&image| slot(image) < length) {
            if !textures.is_hosts(image) || hosts.contains(&Some((image, 0))) {
                views[slot(image) as usize] = textures.view(Some(image));
            }
        }
        views
    }

    fn create<'r>(
        &self,
        layout: &wgpu::BindGroupLayout,
        resources: impl IntoIterator<Item = BindingResource<'r>>,
    ) -> wgpu::BindGroup {
        let entries = (0..)
            .zip(resources)
            .map(|(binding, resource)| wgpu::BindGroupEntry { binding, resource });
        self.device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: Some("matgraph materials"),
            layout,
            entries: &entries.collect::<Vec<_>>(),
        })
    }

    /// Drops the groups that hold an image for which `is_stale` holds.
    pub(crate) fn invalidate(&mut self, is_stale: impl Fn(ImageKey) -> bool) {
        let stale = self
            .groups
            .iter_mut()
            .filter(|(_, pairs, _)| pairs.iter().flatten().any(|pair| is_stale(pair.0)));
        stale.for_each(|(_, _, group)| drop(group.take()));
    }

    /// Drops the groups that hold every image of a file.
    pub(crate) fn invalidate_arrays(&mut self) {
        if self.is_bindless() {
            self.invalidate_all();
        }
    }

    pub(crate) fn invalidate_all(&mut self) {
        self.groups.iter_mut().for_each(|(_, _, group)| drop(group.take()));
    }

    pub(crate) fn group_count(&self) -> usize {
        self.groups.iter().filter_map(|entry| entry.2.get()).count()
    }
}

const fn texture_type(sample_type: wgpu::TextureSampleType) -> BindingType {
    BindingType::Texture {
        sample_type,
        view_dimension: wgpu::TextureViewDimension::D2,
        multisampled: false,
    }
}

/// Each binding has its type, and a length if it is an array.
fn layout(
    device: &wgpu::Device,
    bindings: impl IntoIterator<Item = (BindingType, u32)>,
) -> wgpu::BindGroupLayout {
    let visibility = wgpu::ShaderStages::VERTEX_FRAGMENT;
    let entries = (0..).zip(bindings).map(|(binding, (ty, length))| wgpu::BindGroupLayoutEntry {
        binding,
        visibility,
        ty,
        count: NonZero::new(length),
    });
    device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor {
        label: Some("matgraph materials"),
        entries: &entries.collect::<Vec<_>>(),
    })
}

pub(crate) fn sampler_index(state: SamplerState) -> u8 {
    let [u, v] = state.address.map(|address| match address {
        Address::Repeat => 0,
        // The shader puts the node's default outside the image.
        Address::Constant | Address::Clamp => 1,
        Address::Mirror => 2,
    });
    u + 3 * v + 9 * u8::from(state.is_nearest)
}

fn sampler(device: &wgpu::Device, index: usize) -> wgpu::Sampler {
    let (filter, mipmap_filter) = match index / 9 {
        0 => (wgpu::FilterMode::Linear, wgpu::MipmapFilterMode::Linear),
        _ => (wgpu::FilterMode::Nearest, wgpu::MipmapFilterMode::Nearest),
    };
    device.create_sampler(&wgpu::SamplerDescriptor {
        label: Some("matgraph"),
        address_mode_u: ADDRESS_MODES[index % 3],
        address_mode_v: ADDRESS_MODES[index / 3 % 3],
        mag_filter: filter,
        min_filter: filter,
        mipmap_filter,
        ..Default::default()
    })
}
