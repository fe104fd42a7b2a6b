//! The images that instances read. The host loads each, once for each encoding in which it is used.

use matgraph_codegen::{Dimension, ImageLayout, Sampling};
use matgraph_graph::{Texture, Transfer};
use rustc_hash::FxHashSet;

use crate::handles::{ClassKey, ImageKey};
use crate::pool::Pool;
use crate::{Events, ImageId};

/// An image that the host should load, and the form that shaders expect it in.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ImageRequest {
    texture: Texture,
    dimension: Dimension,
    transfer: Transfer,
    is_decoded: bool,
    follows_file: bool,
}

/// How far the host has got with loading an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ImageState {
    /// The image is on its way, as every image is at first. An instance that had another image
    /// keeps that one meanwhile, and otherwise the image's node gives its default.
    Pending,
    /// The image cannot be loaded, so its node gives its default.
    Absent,
    /// The image is bound as [`Bindings`](crate::Bindings) ask.
    Ready,
    /// The image is bound, as a set of tiles or as a grey in one channel.
    ReadyAs(ImageLayout),
}

#[derive(Default)]
pub(crate) struct Images {
    pool: Pool<ImageKey, ImageRequest, Image>,
    /// The images that the host has not heard of. Some may be gone again.
    wanted: Vec<ImageKey>,
    dropped: Vec<ImageId>,
}

struct Image {
    state: ImageState,
    is_announced: bool,
    /// The classes that read or await the image, so that its arrival touches only those.
    readers: FxHashSet<ClassKey>,
}

impl ImageRequest {
    #[doc(hidden)]
    pub fn of(sampling: &Sampling) -> ImageRequest {
        let dimension = sampling.dimension;
        match sampling.texture.host_name() {
            Some(name) => ImageRequest {
                texture: Texture::host(name),
                dimension,
                transfer: Transfer::Linear,
                is_decoded: false,
                follows_file: false,
            },
            None => ImageRequest {
                texture: sampling.texture.raw(),
                dimension,
                transfer: sampling.transfer(),
                is_decoded: sampling.is_decoded_first(),
                follows_file: sampling.follows_file(),
            },
        }
    }

    /// A path, an embedded file, a composite, or the name of a view of the host's. Its own colour
    /// space does not count: the methods below say how it is read.
    pub fn texture(&self) -> &Texture {
        &self.texture
    }

    /// The kind of view to bind.
    pub fn dimension(&self) -> Dimension {
        self.dimension
    }

    /// Whether the sampler must give linear values. Otherwise it gives them as they are stored.
    pub fn is_decoded(&self) -> bool {
        self.is_decoded
    }

    /// Whether the colours are stored under the sRGB curve, so that an sRGB format decodes them.
    pub fn is_srgb(&self) -> bool {
        self.transfer == Transfer::Srgb
    }

    /// Whether the material states no colour space. The file's own transfer function then counts, if
    /// it has one, and a file of floats is linear.
    pub fn follows_file(&self) -> bool {
        self.follows_file
    }

    /// The linear value of a stored red, green or blue. Mip levels should average these.
    pub fn to_linear(&self, stored: f32) -> f32 {
        self.transfer.decode(stored)
    }

    #[doc(hidden)]
    pub fn transfer(&self) -> Transfer {
        self.transfer
    }
}

impl ImageState {
    /// The layout of the image, if it is bound.
    pub(crate) fn layout(self) -> Option<ImageLayout> {
        match self {
            ImageState::Pending | ImageState::Absent => None,
            ImageState::Ready => Some(ImageLayout::default()),
            ImageState::ReadyAs(layout) => Some(layout),
        }
    }
}

impl Images {
    /// Counts a user of the image that a sampling reads, if it reads any.
    pub(crate) fn acquire(&mut self, sampling: &Sampling) -> Option<ImageKey> {
        if sampling.texture.is_none() {
            return None;
        }
        Some(self.pool.acquire(ImageRequest::of(sampling), |key, _| {
            self.wanted.push(key);
            Image { state: ImageState::Pending, is_announced: false, readers: Default::default() }
        }))
    }

    pub(crate) fn release(&mut self, key: ImageKey) {
        if self.pool.release(key).is_some_and(|(_, image)| image.is_announced) {
            self.dropped.push(ImageId(key));
        }
    }

    /// Notes a class that reads an image. It counts as one user, however many of its slots have the
    /// image.
    pub(crate) fn add_reader(&mut self, key: ImageKey, class: ClassKey) {
        if self.pool[key].readers.insert(class) {
            self.pool.retain(key);
        }
    }

    pub(crate) fn remove_reader(&mut self, key: ImageKey, class: ClassKey) {
        if self.pool.get_mut(key).is_some_and(|image| image.readers.remove(&class)) {
            self.release(key);
        }
    }

    pub(crate) fn readers(&self, key: ImageKey) -> impl Iterator<Item = ClassKey> {
        self.pool.get(key).into_iter().flat_map(|image| image.readers.iter().copied())
    }

    pub(crate) fn request(&self, key: ImageKey) -> Option<&ImageRequest> {
        self.pool.get(key).map(|_| self.pool.key(key))
    }

    pub(crate) fn dimension(&self, key: ImageKey) -> Dimension {
        self.pool.key(key).dimension
    }

    pub(crate) fn state(&self, key: ImageKey) -> ImageState {
        self.pool[key].state
    }

    /// Sets an image's state, and returns whether that changed anything.
    pub(crate) fn set_state(&mut self, key: ImageKey, state: ImageState) -> bool {
        let image = self.pool.get_mut(key);
        image.is_some_and(|image| std::mem::replace(&mut image.state, state) != state)
    }

    /// Asks for every image again, as a new device needs.
    pub(crate) fn want_all(&mut self) {
        self.dropped.clear();
        self.wanted.clear();
        for (key, _, image) in self.pool.iter_mut() {
            image.state = ImageState::Pending;
            image.is_announced = false;
            self.wanted.push(key);
        }
    }

    pub(crate) fn has_events(&self) -> bool {
        !self.wanted.is_empty() || !self.dropped.is_empty()
    }

    pub(crate) fn take_events(&mut self, events: &mut Events) {
        events.dropped_images = std::mem::take(&mut self.dropped);
        for key in self.wanted.drain(..) {
            if let Some(image) = self.pool.get_mut(key) {
                image.is_announced = true;
                events.wanted_images.push(ImageId(key));
            }
        }
    }
}
