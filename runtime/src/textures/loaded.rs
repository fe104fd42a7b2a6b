//! Loads one of a store's images for an engine that has no library.

use std::path::PathBuf;
use std::sync::Arc;

use matgraph_graph::{Diagnostics, Resolver};
use matgraph_store::{ImageRequest, ImageState};

use super::reading::Reading;
use super::upload::Uploader;
use crate::Options;

/// An image of a [`Store`](matgraph_store::Store) on the GPU, as a [`Library`](crate::Library) would
/// load it: with its mip levels, its tiles and its channels. It is for an engine on wgpu that hosts a store.
#[derive(Debug)]
#[non_exhaustive]
pub struct LoadedImage {
    /// What to bind, if the image is ready.
    pub view: Option<wgpu::TextureView>,
    /// What to tell [`Store::set_image`](matgraph_store::Store::set_image).
    pub state: ImageState,
    /// The files of which the resolver said "not yet". Load the image again once they have arrived.
    pub pending: Vec<PathBuf>,
    /// Why the image is absent or reduced.
    pub warnings: Diagnostics,
}

impl LoadedImage {
    /// Reads, decodes and uploads an image on the calling thread. The request must not name a view of the host's.
    pub fn new(
        request: &ImageRequest,
        resolver: Arc<dyn Resolver>,
        device: &wgpu::Device,
        queue: &wgpu::Queue,
    ) -> LoadedImage {
        let uploader = Uploader::new(device, queue, &Options { resolver, ..Options::default() });
        let mut reading = Reading::new(&uploader, request, u32::MAX, 0);
        if !reading.awaited.is_empty() {
            let warnings = Diagnostics::default();
            return LoadedImage {
                view: None,
                state: ImageState::Pending,
                pending: reading.awaited,
                warnings,
            };
        }
        let uploaded =
            reading.take_arrival(&uploader, request).map(|arrival| arrival.staged.uploaded);
        let state =
            uploaded.as_ref().map_or(ImageState::Absent, |own| ImageState::ReadyAs(own.layout));
        LoadedImage {
            view: uploaded.map(|own| own.view),
            state,
            pending: Vec::new(),
            warnings: reading.warnings,
        }
    }
}
