//! Keeps each instance's row and class in step with its overrides. This is the only writer of rows.
//!
//! A row points at an instance's segments in the table. Instances are cheap because they share
//! segments:
//!
//! - An instance that has its parent's variant owns only the segments that its overrides reach. For
//!   the others, its row points where its parent's does.
//! - Any other instance owns all of its segments.
//! - All sampler slots are in one segment. An instance that owns that segment has its own images.
//! - A parent's row and class are brought up to date before its children's.
//!
//! [`Rows`] has the steps that every change is made of. Each other file here is one kind of change,
//! written as a few functions over those steps.

pub(crate) mod lifetimes;
pub(crate) mod overriding;
pub(crate) mod paging;
pub(crate) mod previous;
pub(crate) mod samplers;
pub(crate) mod settling;

use matgraph_codegen::{Assumptions, Registers, SEGMENTS, UpdateSlice};
use matgraph_graph::Diagnostics;
use slotmap::Key;

use self::lifetimes::RetiredInstances;
use self::previous::PreviousLooks;
use crate::classes::{Classes, Identity, Samplers};
use crate::handles::{ClassKey, InstanceKey};
use crate::images::Images;
use crate::instances::Instances;
use crate::pool::slot;
use crate::table::{Row, Table};
use crate::variants::{Family, Variant, VariantKey, Variants};
use crate::{Error, StoreOptions};

const EVERY_SEGMENT: u8 = (1 << SEGMENTS) - 1;

/// The indices of the segments whose bits are set.
fn segments(bits: u8) -> impl Iterator<Item = usize> {
    (0..SEGMENTS).filter(move |segment| bits >> segment & 1 != 0)
}

/// A run of chunks in the table.
#[derive(Clone, Copy, Default)]
pub(crate) struct Span {
    start: u32,
    chunks: u32,
}

pub(crate) struct Rows {
    pub(crate) options: StoreOptions,
    pub(crate) instances: Instances,
    pub(crate) variants: Variants,
    pub(crate) classes: Classes,
    pub(crate) images: Images,
    pub(crate) table: Table,
    pub(crate) previous: PreviousLooks,
    pub(crate) retired: RetiredInstances,
    pub(crate) backlog: Backlog,
    pub(crate) warnings: Diagnostics,
    /// Counts the commits.
    pub(crate) frame: u64,
    /// Counts the moves and removals of instances, so that a draw list knows when to sort again.
    pub(crate) revision: u64,
    registers: Registers,
}

/// The instances that the next plan or commit must handle. Some may be gone by then.
#[derive(Default)]
pub(crate) struct Backlog {
    /// The roots of the subtrees whose variants are not planned yet.
    pub(crate) unplanned: Vec<InstanceKey>,
    /// The instances that may have a segment in another page than their variant.
    pub(crate) maybe_misplaced: Vec<InstanceKey>,
    /// The instances that lack an assumption only because their numbers are changing.
    pub(crate) held: Vec<InstanceKey>,
    /// The instances whose class has changed.
    pub(crate) moved: Vec<InstanceKey>,
}

impl Rows {
    pub(crate) fn new(options: StoreOptions) -> Rows {
        Rows {
            table: Table::new(&options),
            options,
            instances: Instances::default(),
            variants: Variants::default(),
            classes: Classes::default(),
            images: Images::default(),
            previous: PreviousLooks::default(),
            retired: RetiredInstances::default(),
            backlog: Backlog::default(),
            warnings: Diagnostics::default(),
            frame: 0,
            revision: 0,
            registers: Registers::default(),
        }
    }

    #[inline]
    pub(crate) fn class(&self, key: InstanceKey) -> ClassKey {
        self.instances.records[key].class
    }

    #[inline]
    pub(crate) fn identity(&self, key: InstanceKey) -> &Identity {
        self.classes.identity(self.class(key))
    }

    #[inline]
    pub(crate) fn variant(&self, key: InstanceKey) -> &Variant {
        &self.variants[self.identity(key).variant]
    }

    #[inline]
    pub(crate) fn family(&self, key: InstanceKey) -> &Family {
        self.variants.family(self.identity(key).variant)
    }

    #[inline]
    pub(crate) fn row(&self, key: InstanceKey) -> Row {
        self.table.row(slot(key))
    }

    /// An instance and its descendants, parents first.
    pub(crate) fn subtree(&self, root: InstanceKey) -> Vec<InstanceKey> {
        self.instances.subtree(root).collect()
    }

    /// Whether the device can bind a class's images and values.
    pub(crate) fn check_fits(&self, class: ClassKey) -> Result<(), Error> {
        self.classes[class].arrangement.fits.clone()?;
        self.table
            .check_fits(self.variants.footprint(self.classes.identity(class).variant) as usize)
    }

    pub(crate) fn check_subtree_fits(&self, root: InstanceKey) -> Result<(), Error> {
        self.instances.subtree(root).try_for_each(|key| self.check_fits(self.class(key)))
    }

    /// A child without overrides, which shares all of its parent's data.
    #[inline]
    pub(crate) fn add_child(&mut self, parent: InstanceKey) -> InstanceKey {
        let key = self.instances.add(Some(parent));
        let inherited = self.instances.records[parent];
        let record = &mut self.instances.records[key];
        record.class = self.classes.retain(inherited.class);
        record.motion = inherited.motion.inherited();
        record.changed_in = inherited.changed_in;
        self.table.set_row(slot(key), self.row(parent));
        self.previous.share(parent, key, &mut self.table);
        key
    }

    /// Allocates and fills an instance's segments afresh. Its parent must be up to date.
    pub(crate) fn rewrite(&mut self, key: InstanceKey, picked: VariantKey) {
        self.release_segments(key);
        let parent = self.instances.parent(key);
        let parent = parent.filter(|&parent| self.identity(parent).variant == picked);
        let variant = &self.variants[picked];
        let reached = |(index, _)| variant.update_slice(index).segments();
        let owned = match parent {
            Some(_) => self.instances.own(key).map(reached).fold(0, |all, bits| all | bits),
            None => EVERY_SEGMENT,
        };
        if parent.is_none() && variant.assigned().is_none() {
            self.backlog.unplanned.push(key);
        }
        let mut row = variant.frame_row();
        let chunks = variant.layout.chunks();
        let page = self.variants.page(picked, &self.table);
        for segment in segments(owned) {
            row[segment] = self.table.allocate(page, chunks[segment]);
        }
        self.instances.records[key].owned = owned;
        self.inherit(key, row);
        self.run(key, picked, None);
        self.note_new_segments(key);
    }

    #[inline]
    fn note_new_segments(&mut self, key: InstanceKey) {
        if self.table.space.is_paged() {
            self.backlog.maybe_misplaced.push(key);
        }
    }

    fn release_segments(&mut self, key: InstanceKey) {
        for Span { start, chunks } in self.disown(key) {
            self.table.space.release(start, chunks);
        }
    }

    /// Takes an instance's own segments from it, and returns them. The spans of the shared ones are
    /// empty.
    fn disown(&mut self, key: InstanceKey) -> [Span; SEGMENTS] {
        let mut spans = [Span::default(); SEGMENTS];
        for segment in segments(std::mem::take(&mut self.instances.records[key].owned)) {
            let chunks = self.variant(key).layout.chunks()[segment];
            spans[segment] = Span { start: self.row(key)[segment], chunks };
        }
        spans
    }

    /// Stores a row, with the segments that the instance does not own taken from its parent.
    fn inherit(&mut self, key: InstanceKey, mut row: Row) {
        if let Some(parent) = self.instances.parent(key) {
            let inherited = self.row(parent);
            for segment in segments(!self.instances.records[key].owned) {
                row[segment] = inherited[segment];
            }
        }
        self.table.set_row(slot(key), row);
    }

    /// Runs the preshader, or the part that depends on one parameter, into the owned segments. The
    /// instance then moves to the class that its new slots ask for.
    fn run(&mut self, key: InstanceKey, picked: VariantKey, parameter: Option<usize>) {
        let owned = self.instances.records[key].owned;
        let variant = &self.variants[picked];
        let slice = parameter.map_or(&variant.whole, |parameter| variant.update_slice(parameter));
        let (preshader, row) = (&variant.preshader, self.table.row(slot(key)));
        let value = |index| self.instances.value(key, index, &self.variants.family(picked).graph);
        if slice.segments() & owned != 0 {
            preshader.run(slice, &mut self.registers, value);
            preshader.write_numbers(slice, &self.registers, value, |at, floats| {
                if owned >> at.segment & 1 != 0 {
                    self.table.write(&row, at, floats);
                }
            });
        }
        if parameter.is_some() && !slice.has_samplers() {
            let at_stake = slice.assumptions();
            if at_stake != Assumptions::default() {
                settling::note_change(self, key);
                let old = self.identity(key).assumptions & at_stake;
                let holding = self.assumptions(key, picked, at_stake);
                if settling::allowed(self, key, holding, old) != old {
                    self.classify(key, picked, None);
                }
            }
        } else if owned & UpdateSlice::SAMPLER_SEGMENT == 0 {
            self.classify(key, picked, None);
        } else {
            let samplings = preshader.samplings(&self.registers, value);
            samplers::replace(self, key, picked, &samplings);
        }
    }

    /// The assumptions among `wanted` that hold for an instance's row.
    fn assumptions(
        &self,
        key: InstanceKey,
        variant: VariantKey,
        wanted: Assumptions,
    ) -> Assumptions {
        let (row, variant) = (self.row(key), &self.variants[variant]);
        wanted.in_row(&variant.compiled, &variant.preshader, |at| self.table.floats_from(&row, at))
    }

    /// Moves an instance to its class. Its parent must be in the right one. Without `samplers` the
    /// instance keeps its images, or follows its parent's.
    pub(crate) fn classify(
        &mut self,
        key: InstanceKey,
        variant: VariantKey,
        samplers: Option<Samplers>,
    ) {
        let record = self.instances.records[key];
        let own_state = self.instances.own_state(key);
        let parent = self.instances.parent(key).map(|parent| self.class(parent));
        let owns_slots = record.owned & UpdateSlice::SAMPLER_SEGMENT != 0;
        let image_owner = parent.filter(|_| !owns_slots);
        let mut assumptions = self.assumptions(key, variant, Assumptions::ALL);
        if let Some(old) = self.instances.class(key).map(|class| self.classes.identity(class))
            && old.variant == variant
        {
            assumptions = settling::allowed(self, key, assumptions, old.assumptions);
        }
        let previous = self.previous.class_of(key);
        let is_alike = |class: &ClassKey| {
            let identity = self.classes.identity(*class);
            own_state.is_none()
                && identity.assumptions == assumptions
                && identity.previous == previous
        };
        let class = match image_owner.filter(is_alike) {
            Some(parent) => self.classes.retain(parent),
            None => {
                let inherited = match parent {
                    Some(parent) => self.classes.identity(parent).state,
                    None => self.variants.family(variant).graph.state(),
                };
                let samplers = samplers.unwrap_or_else(|| {
                    self.classes.identity(image_owner.unwrap_or(record.class)).samplers.clone()
                });
                let state = own_state.unwrap_or_default().over(inherited);
                let identity = Identity { variant, samplers, state, assumptions, previous };
                self.classes.acquire(identity, &mut self.variants, &mut self.images, &self.options)
            }
        };
        self.instances.records[key].class = class;
        if owns_slots {
            samplers::note_owner(self, key);
        }
        if record.class.is_null() {
            return;
        }
        if class != record.class {
            self.revision += 1;
            self.backlog.moved.push(key);
        }
        self.classes.leave(record.class, self.frame);
    }
}
