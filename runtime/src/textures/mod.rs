//! The texture cache. An image is read once for each encoding in which it is used.
//!
//! An image has its id from the first moment. It is absent until a worker, or the host, gives it.

mod atlas;
pub(crate) mod check;
mod composite;
mod dds;
pub(crate) mod header;
pub(crate) mod ktx;
pub(crate) mod layers;
pub(crate) mod levels;
pub(crate) mod picture;
pub(crate) mod read;
mod upload;

use std::path::Path;
use std::sync::{Arc, OnceLock};

use matgraph_codegen::{Dimension, Sampling};
use matgraph_graph::{Code, Diagnostic, Diagnostics, Texture, Transfer};
use rustc_hash::FxHashMap;

use self::upload::{Decoded, Uploaded, Uploader};
use crate::Options;
use crate::bindings::layouts::view_dimension;
use crate::pool::Pool;
use crate::stamps::{Stamps, are_all_absent, recording};
use crate::workers::Workers;

slotmap::new_key_type! {
    pub(crate) struct ImageKey;
}

/// What makes two uses of an image the same texture.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct ImageFile {
    /// Without the encoding that it states, which a use as data ignores.
    pub(crate) texture: Texture,
    pub(crate) dimension: Dimension,
    transfer: Transfer,
    is_decoded_first: bool,
}

impl ImageFile {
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
    workers: Workers<Reading>,
    images: Pool<ImageKey, ImageFile, Image>,
    hosts: FxHashMap<String, HostView>,
    /// By dimension.
    stand_ins: [OnceLock<Uploaded>; Dimension::ALL.len()],
    /// For the next [`receive`](Self::receive).
    warnings: Diagnostics,
}

#[derive(Clone)]
pub(crate) struct HostView {
    pub(crate) view: wgpu::TextureView,
    /// By dimension: whether it can be bound so.
    pub(crate) fits: [bool; Dimension::ALL.len()],
}

#[derive(Default)]
struct Image {
    uploaded: Option<Uploaded>,
    /// Its files, unless they are being read.
    stamps: Stamps,
    /// Whether the last reading found any of its files.
    had_files: bool,
    /// Counts the readings of the image, so that a late result of an earlier one is dropped.
    readings: u32,
}

struct Reading {
    id: ImageKey,
    number: u32,
    uploaded: Option<Uploaded>,
    /// What is left for the frame's thread to upload, where workers must not call the device.
    decoded: Option<Decoded>,
    stamps: Stamps,
    warnings: Diagnostics,
}

impl HostView {
    fn bound_for(&self, file: &ImageFile, warnings: &mut Diagnostics) -> Option<Uploaded> {
        if !self.fits[file.dimension as usize] {
            let name = file.texture.path().display();
            let kind = view_dimension(file.dimension);
            let message = format!(
                "the host's `{name}` is no filterable {kind:?} view, so its node gives its default"
            );
            warnings.push(
                Diagnostic::warning(Code::MissingImage, message)
                    .with_help("give such a view, or read it with another node"),
            );
            return None;
        }
        Some(Uploaded { view: self.view.clone(), tiles: [1; 2], bytes: 0 })
    }
}

impl Textures {
    pub(crate) fn new(device: &wgpu::Device, queue: &wgpu::Queue, options: &Options) -> Textures {
        let uploader = Arc::new(Uploader {
            device: device.clone(),
            queue: queue.clone(),
            options: options.clone(),
        });
        let (images, hosts, stand_ins, warnings) = Default::default();
        Textures {
            stand_ins,
            warnings,
            uploader,
            workers: Workers::new(&options.executor),
            images,
            hosts,
        }
    }

    /// Keeps every id, forgets the host's views, and reads the files again.
    pub(crate) fn move_to(
        &mut self,
        device: &wgpu::Device,
        queue: &wgpu::Queue,
        options: &Options,
    ) {
        *self = Textures {
            images: std::mem::take(&mut self.images),
            ..Textures::new(device, queue, options)
        };
        for (id, file, image) in self.images.iter_mut() {
            image.uploaded = None;
            start(&mut self.workers, &self.uploader, (id, file), image);
        }
    }

    pub(crate) fn reload(&mut self, path: &Path) {
        for (id, file, image) in self.images.iter_mut() {
            if file.texture.path() == path || image.stamps.iter().any(|stamp| stamp.0 == path) {
                start(&mut self.workers, &self.uploader, (id, file), image);
            }
        }
    }

    pub(crate) fn stamps(&self) -> Stamps {
        self.images.iter().flat_map(|entry| entry.2.stamps.clone()).collect()
    }

    pub(crate) fn acquire(&mut self, sampling: &Sampling) -> Option<ImageKey> {
        let make = |id, file: &ImageFile| {
            let mut image = Image {
                uploaded: file
                    .texture
                    .host_name()
                    .and_then(|name| self.hosts.get(name))
                    .and_then(|host| host.bound_for(file, &mut self.warnings)),
                ..Image::default()
            };
            start(&mut self.workers, &self.uploader, (id, file), &mut image);
            image
        };
        (!sampling.texture.is_none()).then(|| self.images.acquire(ImageFile::of(sampling), make))
    }

    pub(crate) fn retain(&mut self, image: ImageKey) {
        self.images.retain(image);
    }

    /// Whether it is gone.
    pub(crate) fn release(&mut self, image: ImageKey) -> bool {
        self.images.release(image).is_some()
    }

    /// What is known of a view that the host has given under any name.
    pub(crate) fn known_host(&self, view: &wgpu::TextureView) -> Option<HostView> {
        self.hosts.values().find(|known| known.view == *view).cloned()
    }

    /// Gives each image that changed, and whether it has come or gone.
    pub(crate) fn set_host(
        &mut self,
        name: &str,
        given: Option<HostView>,
        warnings: &mut Diagnostics,
    ) -> Vec<(ImageKey, bool)> {
        let old = match &given {
            Some(given) => self.hosts.insert(name.to_owned(), given.clone()),
            None => self.hosts.remove(name),
        };
        let is_new = old.map(|old| old.view) != given.as_ref().map(|given| given.view.clone());
        let replace = |dimension| {
            let file = ImageFile::host(name, dimension);
            let id = self.images.find(&file).filter(|_| is_new)?;
            let uploaded = given.as_ref().and_then(|given| given.bound_for(&file, warnings));
            let is_there = uploaded.is_some();
            Some((
                id,
                std::mem::replace(&mut self.images[id].uploaded, uploaded).is_some() != is_there,
            ))
        };
        Dimension::ALL.into_iter().filter_map(replace).collect()
    }

    /// Takes in what the workers have read, and gives the images that changed.
    pub(crate) fn receive(&mut self, warnings: &mut Diagnostics) -> Vec<ImageKey> {
        warnings.extend(std::mem::take(&mut self.warnings));
        let take = |reading: Reading| {
            let image =
                self.images.get_mut(reading.id).filter(|image| image.readings == reading.number)?;
            warnings.extend(reading.warnings);
            image.stamps = reading.stamps;
            let had_files = std::mem::replace(&mut image.had_files, !are_all_absent(&image.stamps));
            let is_deleted = had_files && !image.had_files;
            let uploaded = reading.uploaded.or_else(|| {
                self.uploader.upload(self.images.key(reading.id), reading.decoded?, warnings)
            });
            // A broken file may be half saved, so the old image stays. A deleted one goes.
            if uploaded.is_none() && !is_deleted {
                return None;
            }
            self.images[reading.id].uploaded = uploaded;
            Some(reading.id)
        };
        self.workers.take().into_iter().filter_map(take).collect()
    }

    pub(crate) fn finish(&self) {
        self.workers.finish();
    }

    pub(crate) fn progress(&self) -> [usize; 2] {
        self.workers.progress()
    }

    pub(crate) fn host_name(&self, image: ImageKey) -> Option<&str> {
        self.images.key(image).texture.host_name()
    }

    pub(crate) fn is_hosts(&self, image: ImageKey) -> bool {
        self.host_name(image).is_some()
    }

    pub(crate) fn dimension(&self, image: ImageKey) -> Dimension {
        self.images.key(image).dimension
    }

    pub(crate) fn view(&self, image: Option<ImageKey>, dimension: Dimension) -> &wgpu::TextureView {
        let uploaded = image.and_then(|image| self.images.get(image)?.uploaded.as_ref());
        &uploaded
            .unwrap_or_else(|| {
                self.stand_ins[dimension as usize].get_or_init(|| self.uploader.stand_in(dimension))
            })
            .view
    }

    /// `None` while the image is absent.
    pub(crate) fn tiles(&self, image: ImageKey) -> Option<[u32; 2]> {
        self.images[image].uploaded.as_ref().map(|image| image.tiles)
    }

    pub(crate) fn ids(&self) -> impl Iterator<Item = ImageKey> {
        self.images.iter().map(|entry| entry.0)
    }

    /// The bytes of each image that was read from a file.
    pub(crate) fn sizes(&self) -> impl Iterator<Item = u64> {
        self.images
            .iter()
            .filter_map(|entry| Some(entry.2.uploaded.as_ref()?.bytes))
            .filter(|&bytes| bytes > 0)
    }
}

fn start(
    workers: &mut Workers<Reading>,
    uploader: &Arc<Uploader>,
    (id, file): (ImageKey, &ImageFile),
    image: &mut Image,
) {
    if file.texture.host_name().is_none() {
        (image.readings, image.stamps) = (image.readings + 1, Vec::new());
        let uploader = uploader.clone();
        let file = file.clone();
        let number = image.readings;
        let mut warnings = Diagnostics::default();
        workers.start(move || {
            let (mut decoded, stamps) = recording(&uploader.options.resolver, |resolver| {
                uploader.decode(&file, resolver.as_ref(), &mut warnings)
            });
            let uploaded = decoded
                .take_if(|_| crate::tier::has_workers(&uploader.device))
                .and_then(|decoded| uploader.upload(&file, decoded, &mut warnings));
            Reading { id, number, uploaded, decoded, stamps, warnings }
        });
    }
}
