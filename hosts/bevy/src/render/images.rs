//! The store's images: files that matgraph decodes, since Bevy makes no mip levels, and Bevy's own images.

use std::sync::Arc;

use bevy::platform::collections::{HashMap, HashSet};
use bevy::prelude::*;
use bevy::render::render_asset::RenderAssets;
use bevy::render::renderer::{RenderDevice, RenderQueue};
use bevy::render::texture::GpuImage;
use bevy::tasks::futures::check_ready;
use bevy::tasks::{AsyncComputeTaskPool, Task};
use matgraph_runtime::files::LoadedImage;
use matgraph_store::{Dimension, Events, ImageId, ImageRequest, ImageState, Store};

use super::groups::view_dimension;
use super::scene::{SCENE_COLOR, SCENE_DEPTH};
use crate::files::{self, FetchedFiles, WatchedFile};
use crate::instances::log;
use crate::values::named_image;
use crate::{GraphValue, GraphValues};

#[derive(Resource, Default)]
pub(super) struct Images {
    views: HashMap<ImageId, wgpu::TextureView>,
    files: HashMap<ImageId, FileImage>,
    hosts: HashMap<ImageId, HostImage>,
    unread: HashSet<ImageId>,
    reading: HashMap<ImageId, Task<Reading>>,
    /// What the store has yet to hear.
    states: Vec<(ImageId, ImageState)>,
    /// The images whose views have changed since the bind groups were made.
    pub(super) changed: HashSet<ImageId>,
}

struct FileImage {
    request: ImageRequest,
    watched: Vec<Handle<WatchedFile>>,
    /// Whether the last reading found no file, so that a new one is news.
    is_missing: bool,
}

struct HostImage {
    name: String,
    dimension: Dimension,
    asset: Option<AssetId<Image>>,
    /// The view that was last looked at, whether it could be bound or not.
    seen: Option<wgpu::TextureView>,
}

struct Reading {
    image: LoadedImage,
    files: Vec<std::path::PathBuf>,
}

impl Images {
    pub(super) fn view(&self, image: ImageId) -> Option<&wgpu::TextureView> {
        self.views.get(&image)
    }

    pub(super) fn host_name(&self, image: ImageId) -> Option<&str> {
        self.hosts.get(&image).map(|host| host.name.as_str())
    }

    pub(super) fn pending_count(&self) -> usize {
        self.reading.len()
    }

    pub(super) fn note_file_event(&mut self, event: &AssetEvent<WatchedFile>) {
        let (AssetEvent::Added { id } | AssetEvent::Modified { id }) = *event else { return };
        let is_news = |file: &FileImage| {
            (file.is_missing || event.is_modified(id))
                && file.watched.iter().any(|own| own.id() == id)
        };
        self.unread
            .extend(self.files.iter().filter(|(_, file)| is_news(file)).map(|(&image, _)| image));
    }

    /// Takes in what the tasks have read, and tells the store of every image that has come or gone.
    pub(super) fn report(&mut self, store: &mut Store, server: &AssetServer) {
        let mut finished = Vec::new();
        self.reading
            .retain(|&id, task| check_ready(task).map(|done| finished.push((id, done))).is_none());
        for (id, Reading { image, files: mut paths }) in finished {
            let Some(file) = self.files.get_mut(&id) else { continue };
            log(&image.warnings);
            let texture = file.request.texture();
            file.is_missing = paths.is_empty() && image.view.is_none() && !texture.is_embedded();
            if file.is_missing {
                paths.push(texture.path().to_owned());
            }
            if server.watching_for_changes() {
                let paths = paths.iter().filter_map(|path| files::asset_path(path).ok());
                file.watched = paths.map(|path| server.load(path)).collect();
            }
            match image.view {
                Some(view) => {
                    self.views.insert(id, view);
                    self.changed.insert(id);
                }
                // A broken file may be half saved, so the old image stays.
                None if self.views.contains_key(&id) => continue,
                None => {}
            }
            self.states.push((id, image.state));
        }
        for (image, state) in self.states.drain(..) {
            store.set_image(image, state);
        }
    }

    pub(super) fn follow(&mut self, events: &Events, store: &Store, globals: &GraphValues) {
        for id in &events.dropped_images {
            self.views.remove(id);
            self.files.remove(id);
            self.hosts.remove(id);
            self.reading.remove(id);
            self.changed.insert(*id);
        }
        for &id in &events.wanted_images {
            let Some(request) = store.image(id) else { continue };
            let Some(name) = request.texture().host_name() else {
                let file =
                    FileImage { request: request.clone(), watched: default(), is_missing: false };
                self.files.insert(id, file);
                self.unread.insert(id);
                continue;
            };
            // Each view binds its own scene.
            let is_scene = [SCENE_COLOR, SCENE_DEPTH].contains(&name);
            self.states.extend(is_scene.then_some((id, ImageState::Ready)));
            let dimension = request.dimension();
            self.hosts.insert(
                id,
                HostImage { name: name.to_owned(), dimension, asset: None, seen: None },
            );
            self.changed.insert(id);
        }
        for host in self.hosts.values_mut() {
            host.asset = match globals.get(&host.name) {
                Some(GraphValue::Image(image)) => Some(image.id()),
                _ => named_image(&host.name),
            };
        }
    }

    pub(super) fn start_reading(
        &mut self,
        server: &AssetServer,
        device: &RenderDevice,
        queue: &RenderQueue,
    ) {
        for id in self.unread.drain() {
            let Some(file) = self.files.get(&id) else { continue };
            let task = read(file.request.clone(), server.clone(), device.clone(), queue.clone());
            self.reading.insert(id, AsyncComputeTaskPool::get().spawn(task));
        }
    }
}

async fn read(
    request: ImageRequest,
    server: AssetServer,
    device: RenderDevice,
    queue: RenderQueue,
) -> Reading {
    let fetched = Arc::new(FetchedFiles::default());
    loop {
        let image = LoadedImage::new(&request, fetched.clone(), device.wgpu_device(), &queue);
        if image.pending.is_empty() {
            return Reading { image, files: fetched.found() };
        }
        for path in &image.pending {
            fetched.insert(path, files::read(&server, path).await);
        }
    }
}

/// Binds whichever texture Bevy has for each of its images in this frame.
pub(super) fn follow_host_images(
    mut images: ResMut<Images>,
    textures: Res<RenderAssets<GpuImage>>,
    device: Res<RenderDevice>,
) {
    let Images { hosts, views, states, changed, .. } = &mut *images;
    for (&id, host) in hosts {
        let texture = host.asset.and_then(|asset| textures.get(asset));
        let view = texture.map(|texture| &*texture.texture_view);
        if view == host.seen.as_ref() {
            continue;
        }
        host.seen = view.cloned();
        changed.insert(id);
        match texture.filter(|texture| can_bind(texture, host.dimension, &device)) {
            Some(texture) => {
                views.insert(id, (*texture.texture_view).clone());
                states.push((id, ImageState::Ready));
            }
            None => {
                views.remove(&id);
                states.push((id, ImageState::Absent));
            }
        }
    }
}

/// Warns of an image that wgpu would refuse, since Bevy quits on such an error.
fn can_bind(image: &GpuImage, dimension: Dimension, device: &RenderDevice) -> bool {
    let (texture, view) = (&image.texture_descriptor, image.texture_view_descriptor.as_ref());
    let implied = match texture.dimension {
        wgpu::TextureDimension::D1 => wgpu::TextureViewDimension::D1,
        wgpu::TextureDimension::D2 if texture.size.depth_or_array_layers > 1 => {
            wgpu::TextureViewDimension::D2Array
        }
        wgpu::TextureDimension::D2 => wgpu::TextureViewDimension::D2,
        wgpu::TextureDimension::D3 => wgpu::TextureViewDimension::D3,
    };
    let kind = view.and_then(|view| view.dimension).unwrap_or(implied);
    let is_readable = match texture.format.sample_type(None, Some(device.features())) {
        Some(wgpu::TextureSampleType::Float { filterable: true }) => true,
        Some(wgpu::TextureSampleType::Float { .. } | wgpu::TextureSampleType::Depth) => {
            dimension == Dimension::Depth
        }
        _ => false,
    };
    let wanted = view_dimension(dimension);
    let fits = is_readable
        && kind == wanted
        && texture.sample_count == 1
        && texture.usage.contains(wgpu::TextureUsages::TEXTURE_BINDING);
    if !fits {
        warn!(
            "a graph cannot sample a {kind:?} image of the format {:?}, so its node gives its default; \
             give it a {wanted:?} image of one sample that can be bound and filtered",
            texture.format
        );
    }
    fits
}
