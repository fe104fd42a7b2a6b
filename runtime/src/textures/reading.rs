//! One job of a worker: from an image's files to a texture.

use std::path::PathBuf;

use matgraph_graph::Diagnostics;
use matgraph_store::{Dimension, ImageRequest};

use super::fitting::Fitted;
use super::levels::longest;
use super::streaming::Step;
use super::upload::{Staged, Uploader};
use crate::stamps::{Recorder, Stamps};

pub(super) struct Reading {
    /// Which of the image's readings this is.
    pub(super) number: u32,
    /// The files that have not arrived. If there are any, the rest of the result is ignored.
    pub(super) awaited: Vec<PathBuf>,
    pub(super) stamps: Stamps,
    pub(super) warnings: Diagnostics,
    arrival: Option<Arrival>,
    /// What is left for the frame's thread to upload, where workers must not call the device.
    fitted: Option<Fitted>,
}

pub(super) struct Arrival {
    pub(super) staged: Staged,
    pub(super) step: Step,
    /// Every size that the image can have.
    pub(super) steps: Vec<Step>,
}

impl Reading {
    /// Reads an image. `side` is the longest side that a 2D image should have.
    pub(super) fn new(
        uploader: &Uploader,
        request: &ImageRequest,
        side: u32,
        number: u32,
    ) -> Reading {
        let mut warnings = Diagnostics::default();
        let recorder = Recorder::new(&uploader.options.resolver);
        let fitted = uploader.abilities.load(request, side, &recorder, &mut warnings);
        // A pack is read without the resolver, so only the diagnostics tell that a part of it has
        // not arrived.
        let mut awaited = recorder.awaited();
        awaited.extend(
            warnings
                .pending()
                .filter(|path| !recorder.awaited().iter().any(|own| own == path))
                .map(Into::into),
        );
        let fitted = fitted.filter(|_| awaited.is_empty());
        let mut reading =
            Reading { number, awaited, stamps: recorder.stamps(), warnings, arrival: None, fitted };
        if crate::tier::has_workers(&uploader.device) {
            reading.arrival = reading.take_arrival(uploader, request);
        }
        reading
    }

    /// The new texture, or `None` if the image cannot be read or the device refuses it.
    pub(super) fn take_arrival(
        &mut self,
        uploader: &Uploader,
        request: &ImageRequest,
    ) -> Option<Arrival> {
        let Some(fitted) = self.fitted.take() else { return self.arrival.take() };
        let staged = self.warnings.keep(uploader.upload(request, &fitted))?;
        let step = Step { side: longest(fitted.levels.size), bytes: staged.uploaded.bytes };
        let is_flat = request.dimension() == Dimension::Flat;
        let steps = if is_flat { uploader.abilities.steps(&fitted.levels) } else { Vec::new() };
        Some(Arrival { staged, step, steps })
    }
}
