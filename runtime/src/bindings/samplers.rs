//! Every sampler that materials use.

use matgraph_codegen::Driver;
use matgraph_store::{AddressMode, Filter, Sampler, StoreOptions, Tier};

use crate::Options;

/// The highest anisotropy that wgpu accepts.
const MOST_ANISOTROPY: u16 = 16;

pub(super) struct Samplers {
    /// The samplers, by [`Sampler::index`].
    pub(super) all: Vec<wgpu::Sampler>,
    /// The same without anisotropy, for the software driver.
    isotropic: Option<Vec<wgpu::Sampler>>,
    driver: Driver,
}

impl Samplers {
    pub(super) fn new(device: &wgpu::Device, options: &Options, store: &StoreOptions) -> Samplers {
        let create_all = |most_anisotropy: u16| {
            let anisotropy = |sampler: Sampler| match sampler.filter {
                Filter::Anisotropic => most_anisotropy,
                Filter::Linear => options.anisotropy.clamp(1, most_anisotropy),
                _ => 1,
            };
            Sampler::all().map(|sampler| create(device, sampler, anisotropy(sampler))).collect()
        };
        // The bindless tier cannot pick a sampler by its image, as `for_view` does.
        let may_stall = store.driver().stalls_on_anisotropy(u32::MAX);
        let would_stall =
            may_stall && store.shader.tier == Tier::Bindless && options.max_mip_level != u32::MAX;
        Samplers {
            all: create_all(if would_stall { 1 } else { MOST_ANISOTROPY }),
            isotropic: may_stall.then(|| create_all(1)),
            driver: store.driver(),
        }
    }

    pub(super) fn for_view(&self, view: &wgpu::TextureView, sampler: Sampler) -> &wgpu::Sampler {
        let texture = view.texture();
        let smallest_side =
            texture.width().max(texture.height()) >> (texture.mip_level_count() - 1);
        &self
            .isotropic
            .as_ref()
            .filter(|_| self.driver.stalls_on_anisotropy(smallest_side))
            .unwrap_or(&self.all)[sampler.index()]
    }
}

fn create(device: &wgpu::Device, sampler: Sampler, anisotropy_clamp: u16) -> wgpu::Sampler {
    let (filter, mipmap_filter) = match sampler.filter {
        Filter::Nearest => (wgpu::FilterMode::Nearest, wgpu::MipmapFilterMode::Nearest),
        _ => (wgpu::FilterMode::Linear, wgpu::MipmapFilterMode::Linear),
    };
    let [u, v] = sampler.address.map(|mode| match mode {
        AddressMode::Clamp => wgpu::AddressMode::ClampToEdge,
        AddressMode::Mirror => wgpu::AddressMode::MirrorRepeat,
        _ => wgpu::AddressMode::Repeat,
    });
    device.create_sampler(&wgpu::SamplerDescriptor {
        label: Some("matgraph"),
        address_mode_u: u,
        address_mode_v: v,
        address_mode_w: u,
        anisotropy_clamp,
        mag_filter: filter,
        min_filter: filter,
        mipmap_filter,
        ..Default::default()
    })
}
