//! The store's images on the GPU. A worker reads each from its file, or the host gives its view.

mod atlas;
pub(crate) mod check;
mod composite;
mod dds;
pub(crate) mod header;
mod hosts;
pub(crate) mod ktx;
pub(crate) mod layers;
pub(crate) mod levels;
pub(crate) mod loaded;
pub(crate) mod picture;
pub(crate) mod read;
mod upload;

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use matgraph_codegen::Sampling;
use matgraph_graph::{Diagnostics, Texture, Transfer};
use matgraph_store::{Dimension, Error, Events, ImageId, ImageRequest, ImageState, Store};
use rustc_hash::FxHashMap;

pub(crate) use self::hosts::Sharing;
use self::hosts::{Given, HostViews};
use self::upload::{Decoded, Uploaded, Uploader};
use crate::Options;
use crate::bindings::layouts::Layouts;
use crate::jobs::{Dispatcher, JobKind};
use crate::stamps::{Recorder, Stamps, are_all_absent};
use crate::workers::{WorkCount, Workers};

/// An image, and how it is read.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct ImageFile {
    /// Without the encoding that it states, which a use as data ignores.
    pub(crate) texture: Texture,
    pub(crate) dimension: Dimension,
    transfer: Transfer,
    is_decoded_first: bool,
}

impl ImageFile {
    fn requested(request: &ImageRequest) -> ImageFile {
        ImageFile {
            texture: request.texture().clone(),
            dimension: request.dimension(),
            transfer: request.transfer(),
            is_decoded_first: request.is_decoded(),
        }
    }

    pub(crate) fn of(sampling: &Sampling) -> ImageFile {
        if let Some(name) = sampling.texture.host_name() {
            return ImageFile::host(name, sampling.dimension);
        }
        let texture = sampling.texture.raw();
        ImageFile {
            texture,
            dimension: sampling.dimension,
            transfer: sampling.transfer(),
            is_decoded_first: sampling.is_decoded_first(),
        }
    }

    /// An image whose values are taken as they are stored.
    fn data(texture: &Texture, dimension: Dimension) -> ImageFile {
        ImageFile { texture: texture.raw(), ..ImageFile::host("", dimension) }
    }

    fn host(name: &str, dimension: Dimension) -> ImageFile {
        ImageFile {
            dimension,
            texture: Texture::host(name),
            transfer: Transfer::Linear,
            is_decoded_first: false,
        }
    }
}

pub(crate) struct Textures {
    uploader: Arc<Uploader>,
    workers: Workers<ImageId, Reading>,
    images: FxHashMap<ImageId, Image>,
    hosts: HostViews,
    /// The images for whose files the resolver has answered "not yet", with those files.
    awaited: FxHashMap<ImageId, Awaited>,
    /// By dimension.
    stand_ins: [OnceLock<Uploaded>; Dimension::ALL.len()],
    /// What the library has yet to pass on to the store and the bind groups.
    pub(crate) changes: Vec<ImageChange>,
    pub(crate) warnings: Diagnostics,
}

/// An image that has come, gone, or got another view.
pub(crate) struct ImageChange {
    pub(crate) image: ImageId,
    pub(crate) state: ImageState,
    /// Whether the old view or the new one is in every array of the bindless tier.
    pub(crate) is_shared: bool,
    /// Whether the image has become exclusive or shared, so that its readers need other groups.
    pub(crate) regroups: bool,
}

struct Image {
    file: ImageFile,
    uploaded: Option<Uploaded>,
    /// Whether only the groups of its readers may bind the image.
    is_exclusive: bool,
    /// The image's files, unless they are being read.
    stamps: Stamps,
    /// Whether the last reading found any of its files.
    had_files: bool,
    /// Counts the readings of the image, so that a late result of an earlier one is dropped.
    readings: u32,
}

struct Awaited {
    files: Vec<PathBuf>,
    /// Whether a worker is asking for the files again.
    is_being_read: bool,
}

struct Reading {
    number: u32,
    /// The files that are not there yet. With any, the rest of the reading does not count.
    awaited: Vec<PathBuf>,
    uploaded: Option<Uploaded>,
    /// What is left for the frame's thread to upload, where workers must not call the device.
    decoded: Option<Decoded>,
    stamps: Stamps,
    warnings: Diagnostics,
}

impl Image {
    fn state(&self) -> ImageState {
        self.uploaded.as_ref().map_or(ImageState::Absent, |own| ImageState::ReadyAsTiles(own.tiles))
    }

    fn is_shared(&self) -> bool {
        self.uploaded.is_some() && self.file.dimension == Dimension::Flat && !self.is_exclusive
    }
}

impl Textures {
    pub(crate) fn new(device: &wgpu::Device, queue: &wgpu::Queue, options: &Options) -> Textures {
        let uploader =
            Uploader { device: device.clone(), queue: queue.clone(), options: options.clone() };
        Textures {
            uploader: uploader.into(),
            workers: Workers::new(Dispatcher::new(options, JobKind::Image)),
            images: FxHashMap::default(),
            hosts: HostViews::default(),
            awaited: FxHashMap::default(),
            stand_ins: Default::default(),
            changes: Vec::new(),
            warnings: Diagnostics::default(),
        }
    }

    /// Follows the store's images.
    pub(crate) fn apply(&mut self, events: &Events, store: &Store) {
        for &id in &events.dropped_images {
            let Some(image) = self.images.remove(&id) else { continue };
            self.awaited.remove(&id);
            if let Some(name) = image.file.texture.host_name() {
                self.hosts.remove_image(name, id);
            }
            let is_shared = image.is_shared();
            self.changes.push(ImageChange {
                image: id,
                state: ImageState::Absent,
                is_shared,
                regroups: false,
            });
        }
        if !events.dropped_images.is_empty() {
            self.workers.cancel(|id| !self.images.contains_key(id));
        }
        for &id in &events.wanted_images {
            let Some(request) = store.image(id) else { continue };
            let host_name = request.texture().host_name();
            let file = ImageFile::requested(request);
            let is_exclusive = host_name.is_some();
            self.images.insert(
                id,
                Image {
                    file,
                    uploaded: None,
                    is_exclusive,
                    stamps: Stamps::new(),
                    had_files: false,
                    readings: 0,
                },
            );
            match host_name {
                Some(name) => {
                    self.hosts.add_image(name, id);
                    self.follow_host(name, id);
                }
                None => self.start_reading(id),
            }
        }
    }

    pub(crate) fn reload(&mut self, path: &Path) {
        let is_from_file = |image: &Image| {
            image.file.texture.host_name().is_none()
                && (image.file.texture.path() == path
                    || image.stamps.iter().any(|(read, _)| read == path))
        };
        let stale = self.images.iter().filter(|(_, image)| is_from_file(image));
        for id in stale.map(|(&id, _)| id).collect::<Vec<_>>() {
            self.start_reading(id);
        }
    }

    fn start_reading(&mut self, id: ImageId) {
        let Some(image) = self.images.get_mut(&id) else { return };
        image.readings += 1;
        image.stamps.clear();
        let (uploader, file, number) = (self.uploader.clone(), image.file.clone(), image.readings);
        self.workers.start(id, move || {
            let mut warnings = Diagnostics::default();
            let recorder = Recorder::new(&uploader.options.resolver);
            let decoded = uploader.decode(&file, &recorder, &mut warnings);
            let awaited = recorder.awaited();
            let mut decoded = decoded.filter(|_| awaited.is_empty());
            let uploaded = decoded
                .take_if(|_| crate::tier::has_workers(&uploader.device))
                .and_then(|decoded| uploader.upload(&file, decoded, &mut warnings));
            Reading { number, awaited, uploaded, decoded, stamps: recorder.stamps(), warnings }
        });
    }

    /// Asks again for the files that were not there yet.
    pub(crate) fn retry(&mut self) {
        let mut idle = Vec::new();
        for (&id, awaited) in &mut self.awaited {
            if !std::mem::replace(&mut awaited.is_being_read, true) {
                idle.push(id);
            }
        }
        for id in idle {
            self.start_reading(id);
        }
    }

    pub(crate) fn awaited_files(&self) -> impl Iterator<Item = &Path> {
        self.awaited.values().flat_map(|awaited| &awaited.files).map(PathBuf::as_path)
    }

    /// Takes in what the workers have read.
    pub(crate) fn receive(&mut self) {
        for (id, reading) in self.workers.take() {
            let Some(image) =
                self.images.get_mut(&id).filter(|image| image.readings == reading.number)
            else {
                continue;
            };
            if !reading.awaited.is_empty() {
                self.awaited.insert(id, Awaited { files: reading.awaited, is_being_read: false });
                continue;
            }
            self.awaited.remove(&id);
            self.warnings.extend(reading.warnings);
            image.stamps = reading.stamps;
            let had_files = std::mem::replace(&mut image.had_files, !are_all_absent(&image.stamps));
            let is_deleted = had_files && !image.had_files;
            let was_shared = image.is_shared();
            let late = || self.uploader.upload(&image.file, reading.decoded?, &mut self.warnings);
            // A broken file may be half saved, so the old image stays. A deleted one goes.
            image.uploaded =
                reading.uploaded.or_else(late).or(image.uploaded.take().filter(|_| !is_deleted));
            let is_shared = was_shared || image.is_shared();
            self.changes.push(ImageChange {
                image: id,
                state: image.state(),
                is_shared,
                regroups: false,
            });
        }
        // A ticket may have ended just as more work came.
        self.workers.hand_over();
    }

    pub(crate) fn set_host(
        &mut self,
        name: &str,
        view: Option<&wgpu::TextureView>,
        sharing: Sharing,
        layouts: &Layouts,
    ) -> Result<(), Error> {
        if view.is_some_and(|view| self.hosts.has(name, view, sharing)) {
            return Ok(());
        }
        let given = view.map(|view| Given::new(name, view, sharing, layouts)).transpose()?;
        for id in self.hosts.set(name, given) {
            self.follow_host(name, id);
        }
        Ok(())
    }

    /// An image without a view stays as exclusive as it was, so that giving one again keeps its groups.
    fn follow_host(&mut self, name: &str, id: ImageId) {
        let Some(image) = self.images.get_mut(&id) else { return };
        let fits = |given: &&Given| {
            self.warnings.keep(given.check_fits(name, image.file.dimension)).is_some()
        };
        let given = self.hosts.get(name).filter(fits);
        let (was_shared, was_exclusive) = (image.is_shared(), image.is_exclusive);
        image.uploaded =
            given.map(|given| Uploaded { view: given.view.clone(), tiles: [1; 2], bytes: 0 });
        image.is_exclusive = given.map_or(was_exclusive, |given| given.is_exclusive);
        self.changes.push(ImageChange {
            image: id,
            state: image.state(),
            is_shared: was_shared || image.is_shared(),
            regroups: image.is_exclusive != was_exclusive,
        });
    }

    pub(crate) fn stamps(&self) -> Stamps {
        self.images.values().flat_map(|image| image.stamps.clone()).collect()
    }

    pub(crate) fn finish(&self) {
        self.workers.finish();
    }

    pub(crate) fn work(&self) -> WorkCount {
        let WorkCount { pending, done } = self.workers.count();
        let idle = self.awaited.values().filter(|awaited| !awaited.is_being_read).count();
        WorkCount { pending: pending + idle, done }
    }

    /// Whether an image is a 2D one that only its readers may have in the bindless tier's array.
    pub(crate) fn is_exclusive(&self, id: ImageId) -> bool {
        self.images
            .get(&id)
            .is_some_and(|image| image.is_exclusive && image.file.dimension == Dimension::Flat)
    }

    pub(crate) fn view(&self, id: Option<ImageId>, dimension: Dimension) -> &wgpu::TextureView {
        let uploaded = id.and_then(|id| self.images.get(&id)?.uploaded.as_ref());
        let stand_in =
            || self.stand_ins[dimension as usize].get_or_init(|| self.uploader.stand_in(dimension));
        &uploaded.unwrap_or_else(stand_in).view
    }

    pub(crate) fn flat_ids(&self) -> impl Iterator<Item = ImageId> {
        let flat = self.images.iter().filter(|(_, image)| image.file.dimension == Dimension::Flat);
        flat.map(|(&id, _)| id)
    }

    /// The bytes of each image that was read from a file.
    pub(crate) fn sizes(&self) -> impl Iterator<Item = u64> {
        let sizes = self.images.values().filter_map(|image| Some(image.uploaded.as_ref()?.bytes));
        sizes.filter(|&bytes| bytes > 0)
    }
}
