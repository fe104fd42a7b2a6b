//! Classes of instances. Instances that differ only in numbers, and have the same lobes, are of one
//! class and draw alike. Draw keys, pipelines and bind groups are all worked out for each class, so
//! their cost does not grow with the count of instances.
//!
//! A class counts as a user of its variant and its images. It outlives its last instance by the
//! grace period, so that a material which comes back soon finds its pipelines and images still
//! there.

use std::collections::VecDeque;
use std::ops::{Index, IndexMut};

use matgraph_codegen::{Assumptions, Program, WishId};
use matgraph_graph::RenderState;
use rustc_hash::FxHashMap;

use crate::bindings::{Arrangement, SampledImage};
use crate::handles::{ClassKey, ImageKey, InstanceKey};
use crate::images::Images;
use crate::pool::Pool;
use crate::variants::{VariantKey, Variants};
use crate::{ClassId, DrawKey, Events, StoreOptions};

/// What the instances of a class have in common.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Identity {
    pub(crate) variant: VariantKey,
    pub(crate) samplers: Samplers,
    pub(crate) state: RenderState,
    pub(crate) assumptions: Assumptions,
    /// The class whose look the instances keep until this one can be drawn.
    pub(crate) previous: Option<ClassKey>,
}

/// The sampler slots of a class.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(crate) struct Samplers {
    /// The images that are bound now.
    pub(crate) shown: Vec<SamplerSlot>,
    /// The images that the instances' values ask for, if those differ because an old image stays
    /// until its replacement is ready.
    pub(crate) awaited: Option<Vec<SamplerSlot>>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct SamplerSlot {
    pub(crate) sampled: Option<SampledImage>,
    /// How the shader reads the image: its [`Sampling::word`](matgraph_codegen::Sampling::word).
    pub(crate) word: u32,
}

pub(crate) struct Class {
    pub(crate) arrangement: Arrangement,
    /// How to draw the class. It is `None` until the class's variant is planned.
    pub(crate) draw_key: Option<DrawKey>,
    /// The instances that have sampler slots of their own. Some may repeat, or have left.
    pub(crate) slot_owners: Vec<InstanceKey>,
    /// Whether the host has pipelines for the class.
    pub(crate) is_drawn: bool,
    /// The class's wish for a specialised pipeline. It is `None` until the class is planned, and if
    /// promotion is off.
    pub(crate) wish: Option<WishId>,
    /// How many objects of the class the host draws in a frame, if it has said.
    pub(crate) drawn_count: Option<u32>,
    /// The last frame in which an instance left the class.
    left_in: u64,
}

#[derive(Default)]
pub(crate) struct Classes {
    pool: Pool<ClassKey, Identity, Class>,
    /// The classes in their grace period, with the frame in which that began. Each counts as a user.
    retired: VecDeque<(u64, ClassKey)>,
    /// The classes that need a new draw key. Some may be gone again.
    pub(crate) undescribed: Vec<ClassKey>,
    /// The wishes of the classes that are gone, which the next plan releases.
    pub(crate) left_wishes: Vec<WishId>,
    changed: Vec<ClassId>,
    dropped: Vec<ClassId>,
}

impl Samplers {
    /// Every image that is bound or awaited. One may repeat.
    pub(crate) fn images(&self) -> impl Iterator<Item = ImageKey> {
        let slots = self.shown.iter().chain(self.awaited.iter().flatten());
        slots.filter_map(|slot| Some(slot.sampled?.image))
    }

    /// The images that the instances' values ask for.
    pub(crate) fn wanted(&self) -> &[SamplerSlot] {
        self.awaited.as_ref().unwrap_or(&self.shown)
    }

    /// Assigns the images to bindings. A class fits only if the images that it awaits will fit too.
    fn arrange(&self, layout: &Program, images: &Images, options: &StoreOptions) -> Arrangement {
        let mut arrangement = arrange(&self.shown, layout, images, options);
        if let Some(awaited) = &self.awaited {
            arrangement.fits = arrangement.fits.and(arrange(awaited, layout, images, options).fits);
        }
        arrangement
    }
}

pub(crate) fn arrange(
    slots: &[SamplerSlot],
    layout: &Program,
    images: &Images,
    options: &StoreOptions,
) -> Arrangement {
    Arrangement::new(layout, slots.iter().map(|slot| slot.sampled), images, options)
}

impl Classes {
    /// Counts an instance of a class, which is made if it is new.
    pub(crate) fn acquire(
        &mut self,
        identity: Identity,
        variants: &mut Variants,
        images: &mut Images,
        options: &StoreOptions,
    ) -> ClassKey {
        let mut previous = None;
        let key = self.pool.acquire(identity, |key, identity| {
            variants.retain(identity.variant);
            for image in identity.samplers.images() {
                images.add_reader(image, key);
            }
            previous = identity.previous;
            self.undescribed.push(key);
            Class {
                arrangement: identity.samplers.arrange(
                    &variants[identity.variant].layout,
                    images,
                    options,
                ),
                draw_key: None,
                slot_owners: Vec::new(),
                is_drawn: false,
                wish: None,
                drawn_count: None,
                left_in: 0,
            }
        });
        if let Some(previous) = previous {
            self.pool.retain(previous);
        }
        key
    }

    /// Counts one more instance of a class.
    #[inline]
    pub(crate) fn retain(&mut self, key: ClassKey) -> ClassKey {
        self.pool.retain(key)
    }

    /// Counts one instance less. The last one starts the grace period.
    pub(crate) fn leave(&mut self, key: ClassKey, frame: u64) {
        self.pool[key].left_in = frame;
        match self.pool.users(key) {
            1 => self.retired.push_back((frame, key)),
            _ => drop(self.pool.release(key)),
        }
    }

    pub(crate) fn users(&self, key: ClassKey) -> usize {
        self.pool.users(key) as usize
    }

    /// The next class whose grace period began before a frame. The caller must [`free`](Self::free) it.
    pub(crate) fn next_expired(&mut self, before: u64, frame: u64) -> Option<ClassKey> {
        loop {
            let (_, key) = self.retired.pop_front_if(|&mut (since, _)| since < before)?;
            if self.pool[key].left_in < before {
                return Some(key);
            }
            // The class was used again in the meantime.
            self.leave(key, frame);
        }
    }

    pub(crate) fn retired_count(&self) -> usize {
        self.retired.len()
    }

    /// Ends the grace period of all but the first `count` retired classes, which the caller must free.
    pub(crate) fn retired_after(&mut self, count: usize) -> Vec<ClassKey> {
        self.retired.drain(count..).map(|(_, key)| key).collect()
    }

    /// Counts one user less. If that was the last, this releases the class's images and returns its
    /// identity, so that the caller can release the rest.
    pub(crate) fn free(&mut self, key: ClassKey, images: &mut Images) -> Option<Identity> {
        let (identity, class) = self.pool.release(key)?;
        for image in identity.samplers.images() {
            images.remove_reader(image, key);
        }
        self.left_wishes.extend(class.wish);
        if class.draw_key.is_some() {
            self.dropped.push(ClassId(key));
        }
        Some(identity)
    }

    #[inline]
    pub(crate) fn identity(&self, key: ClassKey) -> &Identity {
        self.pool.key(key)
    }

    #[inline]
    pub(crate) fn get(&self, key: ClassKey) -> Option<&Class> {
        self.pool.get(key)
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (ClassKey, &Identity, &Class)> {
        self.pool.iter()
    }

    /// How many instances each class has.
    pub(crate) fn sizes(&self) -> FxHashMap<ClassKey, usize> {
        let mut sizes: FxHashMap<_, _> =
            self.iter().map(|(key, ..)| (key, self.users(key))).collect();
        let keepers = self.iter().filter_map(|(_, identity, _)| identity.previous);
        for key in self.retired.iter().map(|&(_, key)| key).chain(keepers) {
            sizes.entry(key).and_modify(|size| *size -= 1);
        }
        sizes
    }

    pub(crate) fn describe(&mut self, key: ClassKey, draw_key: DrawKey) {
        self.pool[key].draw_key = Some(draw_key);
        self.changed.push(ClassId(key));
    }

    /// Assigns every class's images to bindings again for new options, and forgets what the host
    /// has built.
    pub(crate) fn start_again(
        &mut self,
        variants: &Variants,
        images: &Images,
        options: &StoreOptions,
    ) {
        self.changed.clear();
        self.dropped.clear();
        self.undescribed.clear();
        for (key, identity, class) in self.pool.iter_mut() {
            class.arrangement =
                identity.samplers.arrange(&variants[identity.variant].layout, images, options);
            class.draw_key = None;
            class.is_drawn = false;
            self.left_wishes.extend(class.wish.take());
            self.undescribed.push(key);
        }
    }

    pub(crate) fn has_events(&self) -> bool {
        !self.changed.is_empty() || !self.dropped.is_empty()
    }

    pub(crate) fn take_events(&mut self, events: &mut Events) {
        self.changed.retain(|class| self.pool.get(class.0).is_some());
        events.changed_classes = std::mem::take(&mut self.changed);
        events.dropped_classes = std::mem::take(&mut self.dropped);
    }
}

impl Index<ClassKey> for Classes {
    type Output = Class;

    fn index(&self, key: ClassKey) -> &Class {
        &self.pool[key]
    }
}

impl IndexMut<ClassKey> for Classes {
    fn index_mut(&mut self, key: ClassKey) -> &mut Class {
        &mut self.pool[key]
    }
}
