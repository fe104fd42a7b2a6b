//! Keeps rows in step with overrides.
//!
//! - An instance in its parent's variant owns just the segments that its overrides reach. For the
//!   others, its row points where its parent's does.
//! - Any other instance owns all of its segments.
//! - Sampler slots are all in one segment, whose owner has its own images.

use matgraph_codegen::{SEGMENTS, UpdateSlice};
use matgraph_graph::Value;

use super::Library;
use crate::Error;
use crate::bindings::{Pair, sampler_index};
use crate::family::VariantKey;
use crate::handles::InstanceKey;
use crate::pool::slot;
use crate::table::Row;

const EVERY_SEGMENT: u8 = (1 << SEGMENTS) - 1;

pub(super) fn segments(bits: u8) -> impl Iterator<Item = usize> {
    (0..SEGMENTS).filter(move |segment| bits >> segment & 1 != 0)
}

/// The start and the length of each segment that an instance owned. The others have no length.
pub(super) type Owned = [(u32, u32); SEGMENTS];

impl Library {
    /// Overrides a parameter with a value that fits it.
    pub(super) fn assign(
        &mut self,
        key: InstanceKey,
        parameter: usize,
        value: Value,
    ) -> Result<(), Error> {
        if self.family(key).picks_variant[parameter] {
            return self.change_structure(key, parameter, Some(value));
        }
        if self.variant(key).update_slice(parameter).has_samplers() {
            return self.unless_too_large(key, parameter, |library| {
                library.change_value(key, parameter, value);
                Ok(())
            });
        }
        self.change_value(key, parameter, value);
        Ok(())
    }

    /// Makes a change to one override, and takes it back if the device cannot bind the result.
    fn unless_too_large(
        &mut self,
        root: InstanceKey,
        parameter: usize,
        change: impl FnOnce(&mut Library) -> Result<(), Error>,
    ) -> Result<(), Error> {
        // After a move to a smaller device, a host may need several changes to make a material fit.
        let did_fit = self.check_subtree_fits(root).is_ok();
        let old = self.instances.own_value(root, parameter).cloned();
        let checkpoint = self.checkpoint();
        change(self)?;
        match self.check_subtree_fits(root) {
            Err(error) if did_fit => {
                self.restructure(root, parameter, old)?;
                self.discard_since(checkpoint);
                Err(error)
            }
            _ => Ok(()),
        }
    }

    fn change_value(&mut self, root: InstanceKey, parameter: usize, value: Value) {
        self.instances.replace(root, parameter, Some(value));
        let picked = self.draw_key(root).variant;
        let variant = &self.variants[picked];
        let reached = variant.update_slice(parameter).segments();
        let chunks = variant.layout.chunks();
        let lacking = reached & !self.instances.records[root].owned;
        if lacking != 0 {
            let (mut row, page) = (self.table.row(slot(root)), self.page(picked));
            for segment in segments(lacking) {
                row[segment] = self.table.duplicate(page, row[segment], chunks[segment]);
            }
            self.instances.records[root].owned |= lacking;
            self.table.set_row(slot(root), row);
            self.note_new_segments(root);
        }
        self.run(root, picked, Some(parameter));

        let mut next = self.instances.first_child(root);
        while let Some(key) = next {
            // One with its own value owns all that the change reaches, and hides it from its children.
            let is_reached = self.instances.own_value(key, parameter).is_none();
            if is_reached {
                self.inherit(key, self.table.row(slot(key)));
                self.run(key, self.draw_key(key).variant, Some(parameter));
            }
            let child = self.instances.first_child(key).filter(|_| is_reached);
            next = child.or_else(|| self.instances.after(key, root));
        }
    }

    /// Sets or clears an override in a way that may change variants, or who owns a segment.
    pub(super) fn change_structure(
        &mut self,
        root: InstanceKey,
        parameter: usize,
        value: Option<Value>,
    ) -> Result<(), Error> {
        self.unless_too_large(root, parameter, |library| {
            library.restructure(root, parameter, value)
        })
    }

    fn restructure(
        &mut self,
        root: InstanceKey,
        parameter: usize,
        value: Option<Value>,
    ) -> Result<(), Error> {
        let old = self.instances.replace(root, parameter, value);
        let graph = self.family(root).graph.clone();
        let keys: Vec<InstanceKey> = self.instances.subtree(root).collect();
        let mut picked: Vec<VariantKey> = Vec::with_capacity(keys.len());
        // Compiling needs the library while it reads the values.
        let instances = std::mem::take(&mut self.instances);
        let outcome = keys.iter().try_for_each(|&key| {
            self.acquire_variant(&graph, &instances.values(key, &graph))
                .map(|variant| picked.push(variant))
        });
        self.instances = instances;
        match outcome {
            Ok(()) => {
                keys.into_iter().zip(&picked).for_each(|(key, &variant)| self.rewrite(key, variant))
            }
            Err(_) => drop(self.instances.replace(root, parameter, old)),
        }
        for variant in picked {
            self.release_variant(variant);
        }
        outcome
    }

    /// Lays out and fills an instance's data afresh. Its parent's must be up to date.
    pub(super) fn rewrite(&mut self, key: InstanceKey, picked: VariantKey) {
        self.release_segments(key);
        let parent =
            self.instances.parent(key).filter(|&parent| self.draw_key(parent).variant == picked);
        let variant = &self.variants[picked];
        let owned = match parent {
            Some(_) => self
                .instances
                .own(key)
                .fold(0, |bits, entry| bits | variant.update_slice(entry.0).segments()),
            None => EVERY_SEGMENT,
        };
        if parent.is_none() && variant.assigned.is_none() {
            self.unplanned.instances.push(key);
        }
        let mut row = variant.frame_row();
        let chunks = variant.layout.chunks();
        let page = self.page(picked);
        for segment in segments(owned) {
            row[segment] = self.table.allocate(page, chunks[segment]);
        }
        self.instances.records[key].owned = owned;
        self.inherit(key, row);
        self.run(key, picked, None);
        self.note_new_segments(key);
    }

    pub(super) fn release_segments(&mut self, key: InstanceKey) {
        for (start, chunks) in self.disown(key) {
            self.table.space.release(start, chunks);
        }
    }

    pub(super) fn disown(&mut self, key: InstanceKey) -> Owned {
        let mut owned = Owned::default();
        for segment in segments(std::mem::take(&mut self.instances.records[key].owned)) {
            owned[segment] =
                (self.table.row(slot(key))[segment], self.variant(key).layout.chunks()[segment]);
        }
        owned
    }

    /// Stores a row, with the segments that the instance does not own taken from its parent.
    fn inherit(&mut self, key: InstanceKey, mut row: Row) {
        if let Some(parent) = self.instances.parent(key) {
            let inherited = self.table.row(slot(parent));
            for segment in segments(!self.instances.records[key].owned) {
                row[segment] = inherited[segment];
            }
        }
        self.table.set_row(slot(key), row);
    }

    /// Runs the preshader, or the part that depends on one parameter, into the owned segments.
    fn run(&mut self, key: InstanceKey, picked: VariantKey, parameter: Option<usize>) {
        let owned = self.instances.records[key].owned;
        let variant = &self.variants[picked];
        let slice = parameter.map_or(&variant.whole, |parameter| variant.update_slice(parameter));
        let (preshader, row) = (&variant.preshader, self.table.row(slot(key)));
        let value = |index| self.instances.value(key, index, &self.families[variant.family].graph);
        if slice.segments() & owned != 0 {
            preshader.run(slice, &mut self.registers, value);
            preshader.write_numbers(slice, &self.registers, value, |at, floats| {
                if owned >> at.segment & 1 != 0 {
                    self.table.write(&row, at, floats);
                }
            });
        }
        if parameter.is_some() && !slice.has_samplers() {
            if slice.assumptions() != Default::default()
                && self.assumptions(key, picked, slice.assumptions())
                    != self.draw_key(key).assumptions & slice.assumptions()
            {
                self.classify(key, picked, None);
            }
            return;
        }
        if owned & UpdateSlice::SAMPLER_SEGMENT == 0 {
            return self.classify(key, picked, None);
        }
        let samplings = preshader.samplings(&self.registers, value).into_iter();
        let images = samplings.map(|(at, sampling)| {
            self.table.write(&row, at, &[sampling.word(None)]);
            self.textures.acquire(&sampling).map(|image| (image, sampler_index(sampling.state)))
        });
        let images: Vec<Pair> = images.collect();
        self.classify(key, picked, Some(&images));
        for pair in images.into_iter().flatten() {
            _ = self.textures.release(pair.0);
        }
        self.write_sampler_slots(key);
    }
}
