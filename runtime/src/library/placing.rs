//! Gives new variants their shaders. All that came since the last frame are planned together.
//!
//! A variant that joins a superset needs other rows. It gets a successor, and its instances move there.

use matgraph_codegen::{Assignment, FRAME, Location, Refusal};

use super::Library;
use crate::family::{Placed, VariantKey};
use crate::handles::InstanceKey;
use crate::table::Row;
use crate::{Error, Instance};

/// Bytecode in the table.
pub(crate) struct Code {
    pub(super) start: u32,
    pub(super) chunks: u32,
    /// Why it is only a stand-in.
    pub(super) refusal: Option<Refusal>,
}

#[derive(Default)]
pub(super) struct Unplaced {
    pub(super) variants: Vec<VariantKey>,
    /// The highest instances that have those.
    pub(super) instances: Vec<InstanceKey>,
    /// Whether a reload made some, whose new values must build nothing.
    pub(super) is_edit: bool,
}

impl Library {
    /// Which shader draws an instance, and why. New materials get their shaders here, as they do
    /// in [`upload`](Library::upload) and [`batch`](Library::batch), so add all of a level first.
    pub fn assignment(&mut self, instance: impl Into<Instance>) -> Result<&Assignment, Error> {
        let key = self.key(instance.into())?;
        self.settle();
        Ok(&self.variant(key).placed.as_ref().expect("every variant in use is placed").assignment)
    }

    #[inline]
    pub(super) fn settle(&mut self) {
        if !self.unplaced.variants.is_empty() {
            self.place_all();
        }
    }

    fn place_all(&mut self) {
        let Unplaced { mut variants, instances, is_edit } = std::mem::take(&mut self.unplaced);
        variants.retain(|&key| self.variants.contains_key(key));
        let mut adopted = Vec::new();
        variants.retain(|&key| {
            let variant = &mut self.variants[key];
            let Some(mut assignment) = variant.planned.take() else { return true };
            self.planner.adopt(&variant.compiled, &mut assignment);
            adopted.push((key, assignment));
            false
        });
        let compiled: Vec<_> = variants.iter().map(|&key| &*self.variants[key].compiled).collect();
        let assignments = if is_edit {
            self.planner.assign_edited(&compiled)
        } else {
            self.planner.assign(&compiled)
        };
        for (key, assignment) in adopted.into_iter().chain(variants.into_iter().zip(assignments)) {
            let key = assignment
                .superset()
                .map_or(key, |(program, preshader)| self.succeed(key, program, preshader));
            self.place(key, assignment);
        }
        for root in instances {
            if self.instances.is_live(root) && self.variant(root).successor.is_some() {
                for key in self.instances.subtree(root).collect::<Vec<_>>() {
                    self.rewrite(
                        key,
                        self.variant(key).successor.unwrap_or(self.traits(key).variant),
                    );
                }
            }
        }
    }

    fn place(&mut self, key: VariantKey, assignment: Assignment) {
        let code = self.codes.acquire(assignment.code().clone(), |_, program| {
            let cached = self
                .pipelines
                .caches
                .iter()
                .find_map(|cache| Some((cache.bytecode(program)?.clone(), None)));
            let (bytecode, refusal) =
                cached.unwrap_or_else(|| assignment.bytecode(&self.options.shader));
            Code {
                start: self.table.insert(bytecode.chunks()),
                chunks: bytecode.chunks().len() as u32,
                refusal,
            }
        });
        let mut row = Row::default();
        row[usize::from(FRAME)] = self.variants[key].frame_start;
        self.table.write(
            &row,
            Location { segment: FRAME, word: 0 },
            &[assignment.case() as f32, self.codes[code].start as f32],
        );
        let shader = self.pipelines.shaders.acquire(assignment.shader().clone(), |_, _| Vec::new());
        self.variants[key].placed = Some(Placed { assignment, shader, code });
        self.replay(key);
    }
}
