//! Keeps rows in step with overrides.
//!
//! - An instance in its parent's variant owns just the segments that its overrides reach. For the
//!   others, its row points where its parent's does.
//! - Any other instance owns all of its segments.
//! - Sources are all in one segment, whose owner has its own set of textures.

use matgraph_codegen::{Plan, SEGMENTS};
use matgraph_graph::Value;

use super::Library;
use crate::Error;
use crate::handles::InstanceKey;
use crate::table::Row;

const EVERY_SEGMENT: u8 = (1 << SEGMENTS) - 1;

fn segments(bits: u8) -> impl Iterator<Item = usize> {
    (0..SEGMENTS).filter(move |segment| bits >> segment & 1 != 0)
}

impl Library {
    /// Overrides a parameter that picks no variant.
    pub(super) fn change_value(&mut self, root: InstanceKey, parameter: usize, value: Value) {
        self.instances.replace(root, parameter, Some(value));
        let variant = self.variant(root);
        let (reached, chunks) =
            (variant.plan(parameter).segments(), variant.compiled.program().chunks());
        let (record, mut row) = (&mut self.instances.records[root], self.table.row(root.slot()));
        for segment in segments(reached & !record.owned) {
            row.starts[segment] = self.table.duplicate(row.starts[segment], chunks[segment]);
        }
        record.owned |= reached;
        self.table.set_row(root.slot(), row);

        let mut next = Some(root);
        while let Some(key) = next {
            // One with its own value owns all that the change reaches, and hides it from its children.
            let is_reached = key == root || self.instances.own_value(key, parameter).is_none();
            if is_reached {
                self.inherit(key, self.table.row(key.slot()));
                self.run(key, Some(parameter));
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
        let old = self.instances.replace(root, parameter, value);
        let family = &mut self.families[self.instances.records[root].family as usize];
        let graph = family.graph.clone();
        let pick = |key| {
            Ok((key, family.variant_for(&self.instances.values(key, &graph), &mut self.pipelines)?))
        };
        let picked: Result<Vec<_>, Error> = self.instances.subtree(root).map(pick).collect();
        if picked.is_err() {
            self.instances.replace(root, parameter, old);
        }
        picked?.into_iter().for_each(|(key, variant)| self.rewrite(key, variant));
        Ok(())
    }

    pub(super) fn remove_key(&mut self, removed: InstanceKey) {
        let descendants: Vec<InstanceKey> = self.instances.subtree(removed).skip(1).collect();
        self.release(removed);
        self.instances.remove(removed);
        descendants
            .into_iter()
            .for_each(|key| self.rewrite(key, self.instances.records[key].variant));
    }

    /// Lays out and fills an instance's data afresh. Its parent's must be up to date.
    pub(super) fn rewrite(&mut self, key: InstanceKey, variant: u32) {
        self.release(key);
        self.instances.records[key].variant = variant;
        let parent = self
            .instances
            .parent(key)
            .filter(|&parent| self.instances.records[parent].variant == variant);
        let variant = self.variant(key);
        let owned = match parent {
            Some(_) => self
                .instances
                .own(key)
                .fold(0, |bits, entry| bits | variant.plan(entry.0).segments()),
            None => EVERY_SEGMENT,
        };
        let (mut row, chunks) = (
            Row { program: variant.program, ..Row::default() },
            variant.compiled.program().chunks(),
        );
        segments(owned)
            .for_each(|segment| row.starts[segment] = self.table.allocate(chunks[segment]));
        let record = &mut self.instances.records[key];
        (record.owned, record.textures) = (owned, 0);
        self.inherit(key, row);
        self.run(key, None);
    }

    fn release(&mut self, key: InstanceKey) {
        for segment in segments(std::mem::take(&mut self.instances.records[key].owned)) {
            let chunks = self.variant(key).compiled.program().chunks();
            self.table.release(self.table.row(key.slot()).starts[segment], chunks[segment]);
        }
    }

    /// Stores a row, with the segments that the instance does not own taken from its parent.
    fn inherit(&mut self, key: InstanceKey, mut row: Row) {
        if let Some(parent) = self.instances.parent(key) {
            let (inherited, textures) =
                (self.table.row(parent.slot()), self.instances.records[parent].textures);
            let record = &mut self.instances.records[key];
            segments(!record.owned)
                .for_each(|segment| row.starts[segment] = inherited.starts[segment]);
            if record.owned & Plan::SOURCE_SEGMENT == 0 {
                record.textures = textures;
            }
        }
        self.table.set_row(key.slot(), row);
    }

    /// Runs the preshader, or the part that depends on one parameter, into the owned segments.
    fn run(&mut self, key: InstanceKey, parameter: Option<usize>) {
        let record = self.instances.records[key];
        let family = &self.families[record.family as usize];
        let variant = &family.variants[record.variant as usize];
        let plan = parameter.map_or(&variant.whole, |parameter| variant.plan(parameter));
        if plan.segments() & record.owned == 0 {
            return;
        }
        let (preshader, row) = (variant.compiled.preshader(), self.table.row(key.slot()));
        let value = |index| self.instances.value(key, index, &family.graph);
        let registers = &mut self.registers;
        preshader.run(plan, registers, value);
        preshader.write_numbers(plan, registers, |at, floats| {
            if record.owned >> at.segment & 1 != 0 {
                self.table.write(&row, at, floats);
            }
        });
        if plan.has_samplers() && record.owned & Plan::SOURCE_SEGMENT != 0 {
            let (program, samplings) =
                (variant.compiled.program(), preshader.samplings(registers, value));
            let place = |at, word| self.table.write(&row, at, &[word]);
            self.instances.records[key].textures =
                self.bindings.set_of(program, samplings, &mut self.warnings, place);
        }
    }
}
