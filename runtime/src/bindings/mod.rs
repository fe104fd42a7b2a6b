//! The material bind groups: one for each distinct [`Bindings`], made when it is first bound.
//!
//! - On the bindless tier a group has every image, except the host's *exclusive* ones. Those may be
//!   render targets, which no pass may bind while it writes them, so a group has only the ones that
//!   its materials read.
//! - A bind group cannot be edited. When a view or a table that it holds is replaced, the group is
//!   dropped, and made again at its next use.

pub(crate) mod layouts;
mod samplers;

use std::sync::{Arc, OnceLock};

use matgraph_store::pool::Pool;
use matgraph_store::{Binding, Bindings, Dimension, Error, ImageId, StoreOptions, Tier};
use rustc_hash::{FxHashMap, FxHashSet};
use wgpu::BindingResource;

use self::layouts::Layouts;
use self::samplers::Samplers;
use crate::Options;
use crate::checked::unless_lost;
use crate::table::GpuTables;
use crate::textures::{ImageChange, Textures};

/// The bindless array grows by this many views, since each step replaces all bind groups.
const VIEWS_PER_STEP: usize = 16;

slotmap::new_key_type! {
    pub(crate) struct GroupKey;
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Contents {
    pub(crate) bindings: Bindings,
    /// The exclusive images that this group adds to the bindless tier's array, in order.
    pub(crate) exclusive: Vec<ImageId>,
}

pub(crate) struct BindGroups {
    device: wgpu::Device,
    is_bindless: bool,
    /// How many views of the bindless array a group binds, on a device that need not bind all.
    bound_views: Option<usize>,
    pub(crate) layouts: Arc<Layouts>,
    samplers: Samplers,
    groups: Pool<GroupKey, Contents, OnceLock<wgpu::BindGroup>>,
    /// The groups that name each image, so that a new view replaces only those.
    holders: FxHashMap<ImageId, FxHashSet<GroupKey>>,
    /// Counts the times that groups were dropped, after which render bundles are out of date.
    pub(crate) replacements: u64,
}

impl Contents {
    fn images(&self) -> impl Iterator<Item = ImageId> {
        let named = self.bindings.entries().into_iter().filter_map(|(_, binding)| match binding {
            Binding::Image(_, image) => image,
            _ => None,
        });
        named.chain(self.exclusive.iter().copied())
    }
}

impl BindGroups {
    pub(crate) fn new(
        device: &wgpu::Device,
        options: &Options,
        store: &StoreOptions,
    ) -> BindGroups {
        let is_bindless = store.shader.tier == Tier::Bindless;
        let is_partial = device.features().contains(wgpu::Features::PARTIALLY_BOUND_BINDING_ARRAY);
        BindGroups {
            device: device.clone(),
            is_bindless,
            bound_views: (is_bindless && is_partial).then_some(VIEWS_PER_STEP),
            layouts: Layouts::new(device, store).into(),
            samplers: Samplers::new(device, options, store),
            groups: Pool::default(),
            holders: FxHashMap::default(),
            replacements: 0,
        }
    }

    /// Makes the samplers again, after the options for sampling have changed.
    pub(crate) fn replace_samplers(&mut self, options: &Options, store: &StoreOptions) {
        self.samplers = Samplers::new(&self.device, options, store);
        self.invalidate_all();
    }

    /// The exclusive images among those that a class reads.
    pub(crate) fn exclusive_among(&self, images: &[ImageId], textures: &Textures) -> Vec<ImageId> {
        let is_exclusive = |image: &ImageId| self.is_bindless && textures.is_exclusive(*image);
        let mut exclusive: Vec<ImageId> = images.iter().copied().filter(is_exclusive).collect();
        exclusive.sort_unstable();
        exclusive.dedup();
        exclusive
    }

    pub(crate) fn acquire(&mut self, contents: Contents) -> GroupKey {
        self.groups.acquire(contents, |key, contents| {
            for image in contents.images() {
                self.holders.entry(image).or_default().insert(key);
            }
            OnceLock::new()
        })
    }

    pub(crate) fn retain(&mut self, key: GroupKey) {
        self.groups.retain(key);
    }

    pub(crate) fn release(&mut self, key: GroupKey) {
        let Some((contents, _)) = self.groups.release(key) else { return };
        for image in contents.images() {
            if self
                .holders
                .get_mut(&image)
                .is_some_and(|groups| groups.remove(&key) && groups.is_empty())
            {
                self.holders.remove(&image);
            }
        }
    }

    pub(crate) fn contents(&self, key: GroupKey) -> &Contents {
        self.groups.key(key)
    }

    pub(crate) fn group(
        &self,
        key: GroupKey,
        tables: &GpuTables,
        textures: &Textures,
    ) -> Result<&wgpu::BindGroup, Error> {
        let group = self.groups.get(key).ok_or(Error::StaleHandle)?;
        if let Some(made) = group.get() {
            return Ok(made);
        }
        let made =
            unless_lost(&self.device, || self.create(self.groups.key(key), tables, textures))?;
        let made = made.ok_or(Error::StaleHandle)?;
        Ok(group.get_or_init(|| made))
    }

    /// Creates a bind group. Returns `None` if one of the tables is not uploaded yet.
    fn create(
        &self,
        contents: &Contents,
        tables: &GpuTables,
        textures: &Textures,
    ) -> Option<wgpu::BindGroup> {
        let described = contents.bindings.entries();
        let array = described.iter().find_map(|&(_, binding)| match binding {
            Binding::ImageArray(length) => {
                Some(self.array(length as usize, &contents.exclusive, textures))
            }
            _ => None,
        });
        let samplers: Vec<&wgpu::Sampler> = self.samplers.all.iter().collect();
        // Each sampler follows its image.
        let mut last_view = textures.view(None, Dimension::Flat);
        let mut entries = Vec::new();
        for &(number, binding) in &described {
            let resource = match binding {
                Binding::Table(table) => tables.resource(table)?,
                Binding::Image(dimension, image) => {
                    last_view = textures.view(image, dimension);
                    BindingResource::TextureView(last_view)
                }
                Binding::Sampler(sampler) => {
                    BindingResource::Sampler(self.samplers.for_view(last_view, sampler))
                }
                Binding::ImageArray(_) => BindingResource::TextureViewArray(array.as_ref()?),
                _ => BindingResource::SamplerArray(&samplers),
            };
            entries.push(wgpu::BindGroupEntry { binding: number, resource });
        }
        Some(self.device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: Some("matgraph materials"),
            layout: &self.layouts.of_entries(&described),
            entries: &entries,
        }))
    }

    fn array<'t>(
        &self,
        length: usize,
        exclusive: &[ImageId],
        textures: &'t Textures,
    ) -> Vec<&'t wgpu::TextureView> {
        let length = length.min(self.bound_views.unwrap_or(length));
        let mut views = vec![textures.view(None, Dimension::Flat); length];
        for image in textures.flat_ids().filter(|image| image.index() < length) {
            if !textures.is_exclusive(image) || exclusive.contains(&image) {
                views[image.index()] = textures.view(Some(image), Dimension::Flat);
            }
        }
        views
    }

    /// Makes the bindless array reach these images. A shader reads an image's place even before the
    /// image arrives, and a read past the bound views can crash the driver.
    pub(crate) fn reach(&mut self, images: &[ImageId]) {
        let needed = images.iter().map(|image| image.index() + 1).max().unwrap_or(0);
        if self.bound_views.is_some_and(|bound| bound < needed) {
            self.bound_views = Some(needed.next_multiple_of(VIEWS_PER_STEP));
            self.invalidate_all();
        }
    }

    /// Drops the groups that hold an image whose view has changed or gone.
    pub(crate) fn invalidate(&mut self, changes: &[ImageChange]) {
        if self.is_bindless && changes.iter().any(|change| change.is_shared) {
            return self.invalidate_all();
        }
        for &key in changes.iter().filter_map(|change| self.holders.get(&change.image)).flatten() {
            if self.groups[key].take().is_some() {
                self.replacements += 1;
            }
        }
    }

    pub(crate) fn invalidate_all(&mut self) {
        self.replacements += 1;
        for (_, _, group) in self.groups.iter_mut() {
            group.take();
        }
    }

    pub(crate) fn count(&self) -> usize {
        self.groups.iter().filter_map(|(_, _, group)| group.get()).count()
    }
}
