//! The texture cache. An image is read once for each encoding in which it is used.
//!
//! An image has its id from the first moment. It is absent until a worker, or the host, gives it.

mod atlas;
mod composite;
mod dds;
pub(crate) mod ktx;
pub(crate) mod levels;
pub(crate) mod picture;
pub(crate) mod read;
mod upload;

use std::path::Path;
use std::sync::Arc;

use matgraph_codegen::Sampling;
use matgraph_graph::{Diagnostics, Texture, Transfer};
use rustc_hash::FxHashMap;

use self::upload::{Uploaded, Uploader};
use crate::Options;
use crate::pool::Pool;
use crate::stamps::{Stamps, recording};
use crate::workers::Workers;

slotmap::new_key_type! {
    pub(crate) struct ImageKey;
}

/// What makes two uses of an image the same texture.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct ImageFile {
    /// Without the encoding that it states, which a use as data ignores.
    pub(crate) texture: Texture,
    transfer: Transfer,
    is_decoded_first: bool,
}

impl ImageFile {
    pub(crate) fn of(sampling: &Sampling) -> ImageFile {
        if let Some(name) = sampling.texture.host_name() {
            return ImageFile::host(name);
        }
        let texture = sampling.texture.raw();
        ImageFile {
            texture,
            transfer: sampling.transfer(),
            is_decoded_first: sampling.is_decoded_first(),
        }
    }

    fn host(name: &str) -> ImageFile {
        ImageFile {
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
    hosts: FxHashMap<String, wgpu::TextureView>,
    stand_in: Uploaded,
}

#[derive(Default)]
struct Image {
    uploaded: Option<Uploaded>,
    /// Its files, unless they are being read.
    stamps: Stamps,
    /// How often they have been. Only the last reading counts.
    readings: u32,
}

struct Reading {
    id: ImageKey,
    number: u32,
    uploaded: Option<Uploaded>,
    stamps: Stamps,
    warnings: Diagnostics,
}

fn from_host(view: &wgpu::TextureView) -> Uploaded {
    Uploaded { view: view.clone(), tiles: [1; 2], bytes: 0 }
}

impl Textures {
    pub(crate) fn new(device: &wgpu::Device, queue: &wgpu::Queue, options: &Options) -> Textures {
        let uploader = Arc::new(Uploader {
            device: device.clone(),
            queue: queue.clone(),
            options: options.clone(),
        });
        let (images, hosts) = Default::default();
        Textures {
            stand_in: uploader.stand_in(),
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
                    .map(from_host),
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

    pub(crate) fn is_given(&self, name: &str) -> bool {
        self.hosts.contains_key(name)
    }

    /// Gives the image that changed, if any material reads it.
    pub(crate) fn set_host(
        &mut self,
        name: &str,
        view: Option<&wgpu::TextureView>,
    ) -> Option<ImageKey> {
        let old = match view {
            Some(view) => self.hosts.insert(name.to_owned(), view.clone()),
            None => self.hosts.remove(name),
        };
        let id = self.images.find(&ImageFile::host(name)).filter(|_| old.as_ref() != view)?;
        self.images[id].uploaded = view.map(from_host);
        Some(id)
    }

    /// Takes in what the workers have read, and gives the images that changed.
    pub(crate) fn receive(&mut self, warnings: &mut Diagnostics) -> Vec<ImageKey> {
        let take = |reading: Reading| {
            let image =
                self.images.get_mut(reading.id).filter(|image| image.readings == reading.number)?;
            warnings.extend(reading.warnings);
            image.stamps = reading.stamps;
            image.uploaded = Some(reading.uploaded?);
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

    pub(crate) fn is_hosts(&self, image: ImageKey) -> bool {
        self.images.key(image).texture.host_name().is_some()
    }

    pub(crate) fn view(&self, image: Option<ImageKey>) -> &wgpu::TextureView {
        &image
            .and_then(|image| self.images.get(image)?.uploaded.as_ref())
            .unwrap_or(&self.stand_in)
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
        let (uploader, file, number, mut warnings) =
            (uploader.clone(), file.clone(), image.readings, Diagnostics::default());
        workers.start(move || {
            let (uploaded, stamps) = recording(&uploader.options.resolver, |resolver| {
                uploader.load(&file, resolver.as_ref(), &mut warnings)
            });
            Reading { id, number, uploaded, stamps, warnings }
        });
    }
}
