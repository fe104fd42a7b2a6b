//! The store's images on the GPU. A worker reads each from its file, or the host gives its own
//! view.
//!
//! `read.rs` gets an image's texels, `formats/` decodes them, `fitting.rs` converts them for the
//! device, and `upload.rs` makes the texture. Under a budget, `streaming.rs` decides each image's
//! size.
//!
//! - A frame never waits for an image. Until one arrives, a stand-in is bound in its place.
//! - An image that is read again stays as it was until the new one is whole.
//! - An image that cannot be read gives a warning, and never an error.

mod atlas;
pub(crate) mod check;
mod composite;
pub(crate) mod fitting;
pub(crate) mod formats;
mod hosts;
pub(crate) mod levels;
pub(crate) mod loaded;
pub(crate) mod raster;
pub(crate) mod read;
mod reading;
pub(crate) mod sampling;
pub(crate) mod shape;
mod streaming;
mod upload;

use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use matgraph_graph::{Code, Diagnostic, Diagnostics, limits};
use matgraph_store::{Dimension, Error, Events, ImageId, ImageRequest, ImageState, Store};
use rustc_hash::FxHashMap;

pub(crate) use self::hosts::Sharing;
use self::hosts::{Given, HostViews};
use self::reading::{Arrival, Reading};
use self::streaming::Streamer;
use self::upload::{Uploaded, Uploader};
use crate::Options;
use crate::bindings::layouts::Layouts;
use crate::checked::unless_lost;
use crate::jobs::{Dispatcher, JobKind};
use crate::stamps::{Stamps, are_all_absent};
use crate::workers::{WorkCount, Workers};

pub(crate) struct Textures {
    uploader: Arc<Uploader>,
    workers: Workers<ImageId, Reading>,
    images: FxHashMap<ImageId, Image>,
    hosts: HostViews,
    /// The images for whose files the resolver has answered "not yet", with those files.
    awaited: FxHashMap<ImageId, Awaited>,
    /// The streamer, if there is an image budget.
    streamer: Option<Streamer>,
    /// The textures that wait for their texels, in the order in which they get them.
    arrivals: VecDeque<(ImageId, Arrival)>,
    /// The textures that are whole, and wait for a frame that shows them.
    copied: Vec<(ImageId, Arrival)>,
    has_warned_of_budget: bool,
    /// The bytes that the last frame copied to textures.
    pub(crate) copied_bytes: u64,
    /// For each dimension, the texture that is bound in place of an absent image.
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
    request: ImageRequest,
    uploaded: Option<Uploaded>,
    /// Whether only the groups of its readers may bind the image.
    is_exclusive: bool,
    /// The versions of the image's files, unless they are being read.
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

impl Image {
    fn state(&self) -> ImageState {
        self.uploaded.as_ref().map_or(ImageState::Absent, |own| ImageState::ReadyAs(own.layout))
    }

    fn is_shared(&self) -> bool {
        self.uploaded.is_some() && self.request.dimension() == Dimension::Flat && !self.is_exclusive
    }
}

impl Textures {
    pub(crate) fn new(device: &wgpu::Device, queue: &wgpu::Queue, options: &Options) -> Textures {
        Textures {
            uploader: Uploader::new(device, queue, options).into(),
            streamer: options.image_budget.map(Streamer::new),
            arrivals: VecDeque::new(),
            copied: Vec::new(),
            has_warned_of_budget: false,
            copied_bytes: 0,
            workers: Workers::new(Dispatcher::new(options, JobKind::Image)),
            images: FxHashMap::default(),
            hosts: HostViews::default(),
            awaited: FxHashMap::default(),
            stand_ins: Default::default(),
            changes: Vec::new(),
            warnings: Diagnostics::default(),
        }
    }

    /// Applies the store's events about images.
    pub(crate) fn apply(&mut self, events: &Events, store: &Store) {
        for &id in &events.dropped_images {
            let Some(image) = self.images.remove(&id) else { continue };
            self.awaited.remove(&id);
            if let Some(streamer) = &mut self.streamer {
                streamer.remove(id);
            }
            if let Some(name) = image.request.texture().host_name() {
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
            self.arrivals.retain(|(id, _)| self.images.contains_key(id));
            self.copied.retain(|(id, _)| self.images.contains_key(id));
        }
        for &id in &events.wanted_images {
            let Some(request) = store.image(id) else { continue };
            let host_name = request.texture().host_name();
            let is_exclusive = host_name.is_some();
            self.images.insert(
                id,
                Image {
                    request: request.clone(),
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
                None => {
                    if let Some(streamer) = &mut self.streamer {
                        streamer.add(id);
                    }
                    self.start_reading(id);
                }
            }
        }
    }

    pub(crate) fn reload(&mut self, path: &Path) {
        let is_from_file = |image: &Image| {
            image.request.texture().host_name().is_none()
                && (image.request.texture().path() == path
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
        let (uploader, request, number) =
            (self.uploader.clone(), image.request.clone(), image.readings);
        let side = self.streamer.as_ref().map_or(u32::MAX, |streamer| streamer.side(id));
        self.arrivals.retain(|(own, _)| *own != id);
        self.copied.retain(|(own, _)| *own != id);
        self.workers.start(id, move || Reading::new(&uploader, &request, side, number));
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
        for (id, mut reading) in self.workers.take() {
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
            let arrival = reading.take_arrival(&self.uploader, &image.request);
            // Reading an image at another size finds the same flaws again, so those are not
            // reported twice.
            let is_resizing =
                self.streamer.as_ref().is_some_and(|streamer| streamer.is_resizing(id));
            if !is_resizing || arrival.is_none() {
                self.warnings.extend(reading.warnings);
            }
            image.stamps = reading.stamps;
            let had_files = std::mem::replace(&mut image.had_files, !are_all_absent(&image.stamps));
            match arrival {
                // Small levels go first.
                Some(arrival) if arrival.staged.next_bytes().is_some() && !is_resizing => {
                    self.arrivals.push_front((id, arrival))
                }
                Some(arrival) if arrival.staged.next_bytes().is_some() => {
                    self.arrivals.push_back((id, arrival))
                }
                Some(arrival) => self.show(id, arrival),
                // A broken file may be half saved, so the old image stays. The image of a deleted
                // file is dropped.
                None => {
                    let is_deleted = had_files && !image.had_files;
                    if let Some(streamer) = &mut self.streamer {
                        streamer.failed(id, is_deleted);
                    }
                    self.replace(id, |old| old.filter(|_| !is_deleted));
                }
            }
        }
        // A ticket may have ended just as more work came.
        self.workers.hand_over();
    }

    fn show(&mut self, id: ImageId, arrival: Arrival) {
        if let Some(streamer) = &mut self.streamer {
            streamer.arrived(id, arrival.step, arrival.steps);
        }
        self.replace(id, |_| Some(arrival.staged.uploaded));
    }

    fn replace(&mut self, id: ImageId, new: impl FnOnce(Option<Uploaded>) -> Option<Uploaded>) {
        let Some(image) = self.images.get_mut(&id) else { return };
        let was_shared = image.is_shared();
        image.uploaded = new(image.uploaded.take());
        let is_shared = was_shared || image.is_shared();
        self.changes.push(ImageChange {
            image: id,
            state: image.state(),
            is_shared,
            regroups: false,
        });
    }

    /// Does one frame's share of streaming. On the bindless tier, a new view costs a bind group of
    /// all images. So frames take turns: one plans the next loads, one shows the textures that are
    /// whole, and every frame but that one copies texels.
    pub(crate) fn stream(&mut self) -> Result<(), Error> {
        let Some(frame) = self.streamer.as_mut().map(Streamer::end_frame) else { return Ok(()) };
        self.copied_bytes = 0;
        if frame % 3 == 0 && !self.copied.is_empty() {
            self.show_copied();
            return Ok(());
        }
        if frame % 3 == 1 {
            self.start_resizing();
        }
        self.copied_bytes = self.copy_texels(self.uploader.options.upload_budget)?;
        Ok(())
    }

    fn show_copied(&mut self) {
        for (id, arrival) in std::mem::take(&mut self.copied) {
            self.show(id, arrival);
        }
    }

    /// Copies waiting texels to their textures, and returns how many bytes that was. It always
    /// copies at least one buffer, if any waits.
    fn copy_texels(&mut self, most_bytes: u64) -> Result<u64, Error> {
        /// The count is limited too, since recording the copies of a small buffer takes as long as
        /// for a large one.
        const MOST_BUFFERS: usize = 32;
        if self.arrivals.is_empty() {
            return Ok(0);
        }
        let (uploader, mut copied, mut buffers) = (self.uploader.clone(), 0u64, 0);
        unless_lost(&uploader.device, || {
            let mut encoder = uploader.device.create_command_encoder(&Default::default());
            while let Some((_, arrival)) = self.arrivals.front_mut() {
                match arrival.staged.next_bytes() {
                    Some(bytes) if copied > 0 && copied + bytes > most_bytes => break,
                    Some(_) if buffers == MOST_BUFFERS => break,
                    Some(bytes) => {
                        arrival.staged.copy_next(&mut encoder);
                        copied += bytes;
                        buffers += 1;
                    }
                    None => self.copied.extend(self.arrivals.pop_front()),
                }
            }
            uploader.queue.submit([encoder.finish()]);
        })?;
        Ok(copied)
    }

    fn start_resizing(&mut self) {
        let Some(streamer) = self.streamer.as_mut().filter(|streamer| streamer.is_stale()) else {
            return;
        };
        if !self.has_warned_of_budget
            && let Some(least) = streamer.excess()
        {
            self.has_warned_of_budget = true;
            let message = format!(
                "the images' small levels, arrays, cubes and volumes take {}, which passes the image budget",
                limits::size(least)
            );
            self.warnings.push(
                Diagnostic::warning(Code::Limit, message)
                    .with_help("raise `image_budget`, or load fewer materials"),
            );
        }
        for id in streamer.plan() {
            self.start_reading(id);
        }
    }

    pub(crate) fn report_size(&mut self, images: &[ImageId], pixels: f32) {
        if let Some(streamer) = &mut self.streamer {
            images.iter().for_each(|&image| streamer.report(image, pixels));
        }
    }

    pub(crate) fn set_priority(&mut self, images: &[ImageId], priority: f32) {
        if let Some(streamer) = &mut self.streamer {
            images.iter().for_each(|&image| streamer.set_priority(image, priority));
        }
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

    /// Updates an image after the host has set its view. An image without a view stays as exclusive
    /// as it was, so that giving it one again keeps its bind groups.
    fn follow_host(&mut self, name: &str, id: ImageId) {
        let Some(image) = self.images.get_mut(&id) else { return };
        let fits = |given: &&Given| {
            self.warnings.keep(given.check_fits(name, image.request.dimension())).is_some()
        };
        let given = self.hosts.get(name).filter(fits);
        let (was_shared, was_exclusive) = (image.is_shared(), image.is_exclusive);
        image.uploaded = given.map(|given| Uploaded {
            view: given.view.clone(),
            layout: Default::default(),
            bytes: 0,
        });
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

    /// Waits until every image that can be read has the size that the budget gives it.
    pub(crate) fn finish(&mut self) {
        loop {
            self.workers.finish();
            self.receive();
            // A device that refuses this refuses the next frame's upload too, which reports it.
            let has_copied = self.copy_texels(u64::MAX).is_ok();
            self.show_copied();
            self.start_resizing();
            let is_idle = self.workers.count().pending == 0 && !self.workers.has_results();
            if !has_copied || is_idle && self.arrivals.is_empty() {
                return;
            }
        }
    }

    pub(crate) fn work(&self) -> WorkCount {
        let WorkCount { pending, done } = self.workers.count();
        let idle = self.awaited.values().filter(|awaited| !awaited.is_being_read).count();
        let untaken = usize::from(self.streamer.is_some() && self.workers.has_results());
        WorkCount {
            pending: pending + idle + self.arrivals.len() + self.copied.len() + untaken,
            done,
        }
    }

    /// Whether an image is a 2D one that only its readers may have in the bindless tier's array.
    pub(crate) fn is_exclusive(&self, id: ImageId) -> bool {
        self.images
            .get(&id)
            .is_some_and(|image| image.is_exclusive && image.request.dimension() == Dimension::Flat)
    }

    pub(crate) fn view(&self, id: Option<ImageId>, dimension: Dimension) -> &wgpu::TextureView {
        let uploaded = id.and_then(|id| self.images.get(&id)?.uploaded.as_ref());
        let stand_in =
            || self.stand_ins[dimension as usize].get_or_init(|| self.uploader.stand_in(dimension));
        &uploaded.unwrap_or_else(stand_in).view
    }

    pub(crate) fn flat_ids(&self) -> impl Iterator<Item = ImageId> {
        let flat =
            self.images.iter().filter(|(_, image)| image.request.dimension() == Dimension::Flat);
        flat.map(|(&id, _)| id)
    }

    /// The bytes of each image that was read from a file.
    pub(crate) fn sizes(&self) -> impl Iterator<Item = u64> {
        let sizes = self.images.values().filter_map(|image| Some(image.uploaded.as_ref()?.bytes));
        sizes.filter(|&bytes| bytes > 0)
    }

    /// The bytes of the textures that are not whole yet.
    pub(crate) fn arriving_bytes(&self) -> u64 {
        self.arrivals
            .iter()
            .chain(&self.copied)
            .map(|(_, arrival)| arrival.staged.uploaded.bytes)
            .sum()
    }
}
