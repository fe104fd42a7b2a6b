//! The material bind group: one group for each distinct set of textures.
//!
//! On the bindless tier a group has every image but the host's. Those may be render targets, so a
//! group has only the ones that its materials read.

pub(crate) mod layouts;

use std::sync::{Arc, OnceLock};

use matgraph_codegen::{
    Address, Dimension, Driver, FIRST_SPECIAL_BINDING, HISTORY_BINDING, Program, Requirements,
    SamplerState, Tier,
};
use wgpu::BindingResource;

use self::layouts::Layouts;
use crate::checked::unless_lost;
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
pub(crate) const SAMPLERS: u32 = 27;
/// The index of the first anisotropic sampler.
const ANISOTROPIC: u8 = 18;
/// A bindless binding has its sampler in so many low bits.
const SAMPLER_BITS: u32 = 5;

/// Where the sampler slots of one material are bound.
pub(crate) struct Arrangement {
    pub(crate) contents: Contents,
    /// By sampler slot.
    pub(crate) bindings: Vec<u32>,
    /// A dimension that has too few bindings, and the count of its images.
    excess: Option<(Dimension, usize)>,
}

/// The images of a group.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(crate) struct Contents {
    requirements: Requirements,
    flat: Vec<Pair>,
    /// As [`Requirements::special_slots`].
    special: Vec<Pair>,
}

pub(crate) struct Bindings {
    device: wgpu::Device,
    options: Options,
    driver: Driver,
    pub(crate) layouts: Arc<Layouts>,
    samplers: Vec<wgpu::Sampler>,
    /// By its images, and its page of the table. A group is made when it is first bound.
    pub(crate) groups: Pool<GroupKey, (Contents, usize), OnceLock<wgpu::BindGroup>>,
}

impl Bindings {
    pub(crate) fn new(device: &wgpu::Device, options: &Options) -> Bindings {
        let driver = crate::tier::driver(options, device);
        // The bindless tier cannot pick a sampler by its image, as `sampler_for` does.
        let has_anisotropy = driver == Driver::Hardware
            || options.shader.tier != Tier::Bindless
            || options.max_mip_level == u32::MAX;
        Bindings {
            driver,
            device: device.clone(),
            options: options.clone(),
            layouts: Layouts::new(device, options).into(),
            samplers: (0..SAMPLERS as usize)
                .map(|index| sampler(device, index, has_anisotropy))
                .collect(),
            groups: Pool::default(),
        }
    }

    fn is_bindless(&self) -> bool {
        self.options.shader.tier == Tier::Bindless
    }

    pub(crate) fn arrange(
        &self,
        program: &Program,
        images: &[Pair],
        textures: &Textures,
    ) -> Arrangement {
        let mut pairs = Vec::new();
        let is_shared = self.options.shader.shares_bindings(program);
        let mut special: [Vec<(ImageKey, u8)>; Dimension::ALL.len()] = Default::default();
        let place = |pair: &Pair| match *pair {
            Some(pair) if textures.dimension(pair.0) != Dimension::Flat => {
                let alike = &mut special[textures.dimension(pair.0) as usize];
                alike.iter().position(|known| *known == pair).unwrap_or_else(|| {
                    alike.push(pair);
                    alike.len() - 1
                }) as u32
            }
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
        let bindings = images.iter().map(place).collect();
        while pairs.pop_if(|pair| pair.is_none()).is_some() {}
        let requirements = program.requirements().of_bindings();
        let slots = requirements
            .special_slots()
            .map(|(dimension, at)| special[dimension as usize].get(at as usize).copied());
        let counts = Dimension::ALL.into_iter().zip(special.iter().map(Vec::len));
        let excess = counts.clone().find(|&(dimension, count)| count > dimension.room());
        Arrangement {
            contents: Contents { requirements, flat: pairs, special: slots.collect() },
            bindings,
            excess,
        }
    }

    pub(crate) fn check_fits(
        &self,
        Arrangement { contents, bindings, excess }: &Arrangement,
    ) -> Result<(), Error> {
        if let Some((dimension, count)) = *excess {
            return Err(Error::TooManyOfKind {
                kind: dimension.name(),
                count,
                limit: dimension.room(),
            });
        }
        if self.is_bindless() {
            let limit = self.options.bindless_images;
            let fits = bindings.iter().all(|binding| binding >> SAMPLER_BITS <= limit);
            return if fits { Ok(()) } else { Err(Error::ImageArrayFull { limit }) };
        }
        let count = contents.flat.len();
        let limit = contents.requirements.flat_slots(self.options.shader.textures);
        if count <= limit as usize { Ok(()) } else { Err(Error::TooManyImages { count, limit }) }
    }

    pub(crate) fn group(
        &self,
        id: GroupKey,
        table: &Table,
        textures: &Textures,
    ) -> Result<&wgpu::BindGroup, Error> {
        let group = self.groups.get(id).ok_or(Error::StaleHandle)?;
        if let Some(made) = group.get() {
            return Ok(made);
        }
        let (Contents { requirements, flat, special }, page) = self.groups.key(id);
        let tables = table.resources(*page).ok_or(Error::StaleHandle)?;
        let made = unless_lost(&self.device, || {
            let bound = |pair: Pair, dimension: Dimension| {
                let (image, sampler) = pair.unzip();
                let view = textures.view(image, dimension);
                let sampler = self.sampler_for(view, sampler.unwrap_or(0));
                [BindingResource::TextureView(view), BindingResource::Sampler(sampler)]
            };
            let arrays = self
                .is_bindless()
                .then(|| (self.array(flat, textures), self.samplers.iter().collect::<Vec<_>>()));
            let flat = match &arrays {
                Some((views, samplers)) => vec![
                    BindingResource::TextureViewArray(views),
                    BindingResource::SamplerArray(samplers),
                ],
                None => (0..requirements.flat_slots(self.options.shader.textures) as usize)
                    .flat_map(|index| bound(flat.get(index).copied().flatten(), Dimension::Flat))
                    .collect(),
            };
            let special = special
                .iter()
                .zip(requirements.special_slots())
                .flat_map(|(&pair, slot)| bound(pair, slot.0));
            let entries = (0..)
                .zip(tables.into_iter().chain(flat))
                .chain(table.history_resource(*page).map(|resource| (HISTORY_BINDING, resource)))
                .chain((FIRST_SPECIAL_BINDING..).zip(special))
                .map(|(binding, resource)| wgpu::BindGroupEntry { binding, resource });
            self.device.create_bind_group(&wgpu::BindGroupDescriptor {
                label: Some("matgraph materials"),
                layout: self.layouts.get(*requirements),
                entries: &entries.collect::<Vec<_>>(),
            })
        })?;
        Ok(group.get_or_init(|| made))
    }

    /// Older versions of the software driver filter anisotropically by visiting every texel under a
    /// pixel. Without small mip levels, that takes minutes for a pixel that covers many repeats.
    fn sampler_for(&self, view: &wgpu::TextureView, index: u8) -> &wgpu::Sampler {
        let texture = view.texture();
        let smallest_side =
            texture.width().max(texture.height()) >> (texture.mip_level_count() - 1);
        let would_stall = self.driver == Driver::Software && smallest_side > 4;
        &self.samplers[usize::from(if would_stall { index % ANISOTROPIC } else { index })]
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
        let mut views = vec![textures.view(None, Dimension::Flat); length as usize];
        let flat = textures
            .ids()
            .filter(|&image| slot(image) < length && textures.dimension(image) == Dimension::Flat);
        for image in flat {
            if !textures.is_hosts(image) || hosts.contains(&Some((image, 0))) {
                views[slot(image) as usize] = textures.view(Some(image), Dimension::Flat);
            }
        }
        views
    }

    /// Drops the groups that hold an image for which `is_stale` holds.
    pub(crate) fn invalidate(&mut self, is_stale: impl Fn(ImageKey) -> bool) {
        let stale = self.groups.iter_mut().filter(|(_, (contents, _), _)| {
            contents.flat.iter().chain(&contents.special).flatten().any(|pair| is_stale(pair.0))
        });
        for (_, _, group) in stale {
            group.take();
        }
    }

    /// Drops the groups that hold every image of a file.
    pub(crate) fn invalidate_arrays(&mut self) {
        if self.is_bindless() {
            self.invalidate_all();
        }
    }

    pub(crate) fn invalidate_all(&mut self) {
        for (_, _, group) in self.groups.iter_mut() {
            group.take();
        }
    }

    pub(crate) fn group_count(&self) -> usize {
        self.groups.iter().filter_map(|entry| entry.2.get()).count()
    }
}

pub(crate) fn sampler_index(state: SamplerState) -> u8 {
    let [u, v] = state.address.map(|address| match address {
        Address::Repeat => 0,
        // The shader puts the node's default outside the image.
        Address::Constant | Address::Clamp => 1,
        Address::Mirror => 2,
    });
    u + 3 * v + 9 * u8::from(state.is_nearest) + ANISOTROPIC * u8::from(state.is_anisotropic)
}

fn sampler(device: &wgpu::Device, index: usize, has_anisotropy: bool) -> wgpu::Sampler {
    let (filter, mipmap_filter) = match index / 9 {
        1 => (wgpu::FilterMode::Nearest, wgpu::MipmapFilterMode::Nearest),
        _ => (wgpu::FilterMode::Linear, wgpu::MipmapFilterMode::Linear),
    };
    device.create_sampler(&wgpu::SamplerDescriptor {
        label: Some("matgraph"),
        address_mode_u: ADDRESS_MODES[index % 3],
        address_mode_v: ADDRESS_MODES[index / 3 % 3],
        address_mode_w: ADDRESS_MODES[index % 3],
        anisotropy_clamp: if has_anisotropy && index >= ANISOTROPIC.into() { 16 } else { 1 },
        mag_filter: filter,
        min_filter: filter,
        mipmap_filter,
        ..Default::default()
    })
}
