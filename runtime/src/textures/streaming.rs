//! Decides at which size each image is on the GPU, under a budget of bytes. It touches no device.
//!
//! - An image's small levels come first, and always stay.
//! - Each larger step has a worth: how blurred the image would be on screen without it, times its
//!   priority. The budget goes to the steps that are worth most.
//! - An image changes its size by being loaded again, and both textures exist until the new one is
//!   whole. An eighth of the budget is kept for that.

use std::cmp::Reverse;

use indexmap::IndexMap;
use matgraph_store::ImageId;
use rustc_hash::FxBuildHasher;

/// The longest side of the largest of an image's small levels.
pub(crate) const SMALL_SIDE: u32 = 64;
/// For how many frames a reported size counts, so that a host need not report it in every frame.
const REPORT_FRAMES: u64 = 60;
/// The most loads at once. More would only delay the images that are wanted next.
const MOST_LOADS: usize = 12;
/// A step that is on the GPU stays until another is worth this many times as much, so that equal
/// ones do not keep swapping.
const INCUMBENT_WORTH: f32 = 1.25;

/// One size that an image can have, with all smaller levels.
#[derive(Clone, Copy)]
pub(super) struct Step {
    pub(super) side: u32,
    pub(super) bytes: u64,
}

pub(super) struct Streamer {
    budget: u64,
    images: IndexMap<ImageId, Residence, FxBuildHasher>,
    frame: u64,
    /// Whether anything has changed since the last plan.
    is_stale: bool,
}

struct Residence {
    /// The image's sizes, from its small levels up. An image that cannot change its size has one,
    /// and an absent image has none.
    steps: Vec<Step>,
    current: usize,
    loading: Option<usize>,
    priority: f32,
    report: Option<Report>,
}

#[derive(Clone, Copy)]
struct Report {
    pixels: f32,
    frame: u64,
}

/// A step above an image's small levels that could be on the GPU. The best candidate sorts first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Candidate {
    /// The bits of a positive float, which sort as it does.
    worth: Reverse<u32>,
    step: u8,
    /// Its image's place in the list.
    place: u32,
}

impl Residence {
    fn bytes(&self, step: usize) -> u64 {
        self.steps.get(step).map_or(0, |step| step.bytes)
    }

    /// The worth of a step, or `None` for one that is neither wanted nor on the GPU.
    fn worth(&self, step: usize, frame: u64) -> Option<f32> {
        let (side, is_there) =
            (self.steps[step - 1].side as f32, step <= self.loading.unwrap_or(self.current));
        let worth = match self.report {
            Some(report) if frame - report.frame < REPORT_FRAMES && report.pixels > side => {
                // A later report wins between equals, since it is nearer to what is on screen now.
                report.pixels / side / (1.0 + (frame - report.frame) as f32 / 8.0)
            }
            // The image that was seen most recently is dropped last.
            Some(report) => is_there.then_some(1.0 / side / (1 + frame - report.frame) as f32)?,
            None => 1.0 / side,
        };
        (is_there || self.priority > 0.0)
            .then_some(worth * self.priority * if is_there { INCUMBENT_WORTH } else { 1.0 })
    }
}

impl Streamer {
    pub(super) fn new(budget: u64) -> Streamer {
        Streamer { budget, images: IndexMap::default(), frame: 0, is_stale: false }
    }

    pub(super) fn add(&mut self, image: ImageId) {
        self.images.insert(
            image,
            Residence { steps: Vec::new(), current: 0, loading: None, priority: 1.0, report: None },
        );
    }

    pub(super) fn remove(&mut self, image: ImageId) {
        self.is_stale |= self.images.swap_remove(&image).is_some();
    }

    pub(super) fn set_priority(&mut self, image: ImageId, priority: f32) {
        if let Some(own) = self.images.get_mut(&image) {
            self.is_stale |= std::mem::replace(&mut own.priority, priority) != priority;
        }
    }

    /// Records an image's size on screen. The largest report of a frame counts.
    pub(super) fn report(&mut self, image: ImageId, pixels: f32) {
        let Some(own) = self.images.get_mut(&image) else { return };
        let earlier = own.report.filter(|report| report.frame == self.frame);
        own.report = Some(Report {
            pixels: earlier.map_or(pixels, |report| report.pixels.max(pixels)),
            frame: self.frame,
        });
        self.is_stale = true;
    }

    /// The side at which an image is read now.
    pub(super) fn side(&self, image: ImageId) -> u32 {
        let step = self
            .images
            .get(&image)
            .and_then(|own| own.steps.get(own.loading.unwrap_or(own.current)));
        step.map_or(SMALL_SIDE, |step| step.side)
    }

    /// Whether the image is on its way from one size to another.
    pub(super) fn is_resizing(&self, image: ImageId) -> bool {
        self.images.get(&image).is_some_and(|own| own.loading.is_some())
    }

    /// Takes in the image that is now on the GPU, and the other sizes that it can have.
    pub(super) fn arrived(&mut self, image: ImageId, now: Step, mut steps: Vec<Step>) {
        let Some(own) = self.images.get_mut(&image) else { return };
        let first = steps.iter().rposition(|step| step.side <= SMALL_SIDE).unwrap_or(0);
        steps.drain(..first);
        // No single image may take so much that it cannot be replaced within the budget.
        steps.retain(|step| {
            step.side != now.side && (step.side < now.side || step.bytes <= self.budget / 2)
        });
        // An image that did not come at the size that was asked for would otherwise be asked for it
        // again without end.
        let missed =
            own.loading.take().map(|step| own.steps[step].side).filter(|&side| side != now.side);
        steps.retain(|step| Some(step.side) != missed);
        own.current = steps.partition_point(|step| step.side < now.side);
        steps.insert(own.current, now);
        own.steps = steps;
        self.is_stale = true;
    }

    /// Records a failed load. The image stays as it is, or is gone, until it is read again.
    pub(super) fn failed(&mut self, image: ImageId, is_gone: bool) {
        let Some(own) = self.images.get_mut(&image) else { return };
        own.steps = own.steps.get(own.current).filter(|_| !is_gone).copied().into_iter().collect();
        (own.current, own.loading, self.is_stale) = (0, None, true);
    }

    /// The bytes that stay whatever the budget is, if they exceed the budget.
    pub(super) fn excess(&self) -> Option<u64> {
        Some(self.images.values().map(|own| own.bytes(0)).sum())
            .filter(|&least| least > self.budget)
    }

    pub(super) fn is_stale(&self) -> bool {
        self.is_stale
    }

    /// Ends a frame, and returns its number.
    pub(super) fn end_frame(&mut self) -> u64 {
        self.frame += 1;
        self.frame
    }

    /// Returns the step of each image that the budget has room for, and the images that should
    /// grow, from the most blurred.
    fn targets(&self) -> (Vec<usize>, Vec<usize>) {
        let mut candidates = Vec::with_capacity(4 * self.images.len());
        for (place, own) in (0..).zip(self.images.values()) {
            let candidate = |step: usize| {
                let worth = Reverse(own.worth(step, self.frame)?.to_bits());
                Some(Candidate { worth, step: step as u8, place })
            };
            candidates.extend((1..own.steps.len()).map_while(candidate));
        }
        candidates.sort_unstable();
        let least: u64 = self.images.values().map(|own| own.bytes(0)).sum();
        let mut room = (self.budget - self.budget / 8).saturating_sub(least);
        let (mut targets, mut growing) = (vec![0; self.images.len()], Vec::new());
        for Candidate { step, place, .. } in candidates {
            let (step, place) = (usize::from(step), place as usize);
            let own = &self.images[place];
            let bytes = own.bytes(step).saturating_sub(own.bytes(step - 1));
            if targets[place] == step - 1 && bytes <= room {
                room -= bytes;
                targets[place] = step;
                if step == own.current + 1 {
                    growing.push(place);
                }
            }
        }
        (targets, growing)
    }

    /// The images to load now, each at its new [`side`](Self::side).
    pub(super) fn plan(&mut self) -> Vec<ImageId> {
        if !std::mem::take(&mut self.is_stale) {
            return Vec::new();
        }
        let (targets, growing) = self.targets();
        let mut used: u64 = self
            .images
            .values()
            .map(|own| own.bytes(own.current) + own.loading.map_or(0, |step| own.bytes(step)))
            .sum();
        let mut loads = self.images.values().filter(|own| own.loading.is_some()).count();
        // Shrinking makes the room that growing needs, and the largest image frees the most.
        let is_too_large = |&place: &usize| targets[place] < self.images[place].current;
        let mut shrinking: Vec<usize> = (0..targets.len()).filter(is_too_large).collect();
        shrinking
            .sort_by_key(|&place| Reverse(self.images[place].bytes(self.images[place].current)));
        let mut started = Vec::new();
        for place in shrinking.into_iter().chain(growing) {
            let (&image, own) = self.images.get_index_mut(place).expect("it was just listed");
            let step = targets[place];
            if own.loading.is_some() || step == own.current || loads == MOST_LOADS {
                continue;
            }
            let is_only_way_down = step < own.current && loads == 0;
            if used + own.bytes(step) <= self.budget || is_only_way_down {
                used += own.bytes(step);
                loads += 1;
                own.loading = Some(step);
                started.push(image);
            }
        }
        started
    }
}
