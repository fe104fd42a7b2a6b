//! The material bind group: one layout, and one group for each distinct set of textures.

use std::sync::OnceLock;

use indexmap::IndexMap;
use matgraph_codegen::{Address, Program, SamplerState, Sampling, ShaderOptions};
use matgraph_graph::Diagnostics;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::table::Table;
use crate::textures::Textures;
use crate::{Error, Options};

/// An image of the cache, and how it is sampled. `None` binds a stand-in that is never read.
type Pair = Option<(u32, SamplerState)>;

const STAND_IN_SAMPLER: SamplerState =
    SamplerState { address: [Address::Repeat; 2], is_nearest: false };

pub(crate) struct Bindings {
    device: wgpu::Device,
    options: ShaderOptions,
    pub(crate) layout: wgpu::BindGroupLayout,
    pub(crate) textures: Textures,
    samplers: FxHashMap<SamplerState, wgpu::Sampler>,
    /// Set 0 is the empty one. A group is made when it is first bound.
    sets: IndexMap<Vec<Pair>, OnceLock<wgpu::BindGroup>, FxBuildHasher>,
}

impl Bindings {
    pub(crate) fn new(device: &wgpu::Device, queue: &wgpu::Queue, options: &Options) -> Bindings {
        Bindings {
            device: device.clone(),
            options: options.shader.clone(),
            layout: layout(device, options.shader.textures),
            textures: Textures::new(device, queue, options),
            samplers: [(STAND_IN_SAMPLER, sampler(device, STAND_IN_SAMPLER))].into_iter().collect(),
            sets: [Default::default()].into_iter().collect(),
        }
    }

    /// The set that binds a program's images. `place` is told the value of each source's slot.
    pub(crate) fn set_of<At>(
        &mut self,
        program: &Program,
        samplings: Vec<(At, Sampling)>,
        warnings: &mut Diagnostics,
        mut place: impl FnMut(At, f32),
    ) -> u32 {
        let is_shared = self.options.shares_bindings(program);
        let mut pairs: Vec<Pair> = Vec::new();
        for (at, sampling) in samplings {
            let pair = self.textures.find(&sampling, warnings).map(|image| (image, sampling.state));
            self.samplers
                .entry(sampling.state)
                .or_insert_with(|| sampler(&self.device, sampling.state));
            let known = pairs.iter().position(|known| is_shared && *known == pair);
            let binding = known.unwrap_or(pairs.len()) as u32;
            if !is_shared || pair.is_some() && known.is_none() {
                pairs.push(pair);
            }
            place(at, sampling.word(pair.map(|(image, _)| (binding, self.textures.tiles(image)))));
        }
        while pairs.pop_if(|pair| pair.is_none()).is_some() {}
        let entry = self.sets.entry(pairs);
        let index = entry.index() as u32;
        entry.or_default();
        index
    }

    pub(crate) fn check_fits(&self, set: u32) -> Result<(), Error> {
        let (count, limit) = (self.set(set).0.len(), self.options.textures);
        if count > limit as usize { Err(Error::TooManyImages { count, limit }) } else { Ok(()) }
    }

    fn set(&self, set: u32) -> (&Vec<Pair>, &OnceLock<wgpu::BindGroup>) {
        self.sets.get_index(set as usize).expect("sets are never removed")
    }

    pub(crate) fn group(&self, set: u32, table: &Table) -> &wgpu::BindGroup {
        let (pairs, group) = self.set(set);
        group.get_or_init(|| {
            let pairs = (0..self.options.textures as usize).flat_map(|index| {
                let (image, state) = pairs.get(index).copied().flatten().unzip();
                let sampler = &self.samplers[&state.unwrap_or(STAND_IN_SAMPLER)];
                [
                    wgpu::BindingResource::TextureView(self.textures.view(image)),
                    wgpu::BindingResource::Sampler(sampler),
                ]
            });
            let resources =
                table.buffers().map(wgpu::Buffer::as_entire_binding).into_iter().chain(pairs);
            let entries = (0..)
                .zip(resources)
                .map(|(binding, resource)| wgpu::BindGroupEntry { binding, resource });
            self.device.create_bind_group(&wgpu::BindGroupDescriptor {
                label: Some("matgraph materials"),
                layout: &self.layout,
                entries: &entries.collect::<Vec<_>>(),
            })
        })
    }

    /// Drops the groups, which hold buffers that the table has replaced.
    pub(crate) fn invalidate(&mut self) {
        self.sets.values_mut().for_each(|group| drop(group.take()));
    }

    pub(crate) fn group_count(&self) -> usize {
        self.sets.values().filter_map(OnceLock::get).count()
    }
}

fn layout(device: &wgpu::Device, pairs: u32) -> wgpu::BindGroupLayout {
    let ty = wgpu::BufferBindingType::Storage { read_only: true };
    let storage =
        wgpu::BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size: None };
    let texture = wgpu::BindingType::Texture {
        sample_type: wgpu::TextureSampleType::Float { filterable: true },
        view_dimension: wgpu::TextureViewDimension::D2,
        multisampled: false,
    };
    let pair = [texture, wgpu::BindingType::Sampler(wgpu::SamplerBindingType::Filtering)];
    let types = [storage; 2].into_iter().chain((0..pairs).flat_map(|_| pair));
    let visibility = wgpu::ShaderStages::VERTEX_FRAGMENT;
    let entries = (0..).zip(types).map(|(binding, ty)| wgpu::BindGroupLayoutEntry {
        binding,
        visibility,
        ty,
        count: None,
    });
    device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor {
        label: Some("matgraph materials"),
        entries: &entries.collect::<Vec<_>>(),
    })
}

fn sampler(device: &wgpu::Device, state: SamplerState) -> wgpu::Sampler {
    let [address_mode_u, address_mode_v] = state.address.map(|address| match address {
        // The shader puts the node's default outside the image.
        Address::Constant | Address::Clamp => wgpu::AddressMode::ClampToEdge,
        Address::Repeat => wgpu::AddressMode::Repeat,
        Address::Mirror => wgpu::AddressMode::MirrorRepeat,
    });
    let (filter, mipmap_filter) = match state.is_nearest {
        true => (wgpu::FilterMode::Nearest, wgpu::MipmapFilterMode::Nearest),
        false => (wgpu::FilterMode::Linear, wgpu::MipmapFilterMode::Linear),
    };
    device.create_sampler(&wgpu::SamplerDescriptor {
        label: Some("matgraph"),
        address_mode_u,
        address_mode_v,
        mag_filter: filter,
        min_filter: filter,
        mipmap_filter,
        ..Default::default()
    })
}
