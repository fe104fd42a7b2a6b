//! Gives new variants their shaders. All that came since the last frame are planned together.
//!
//! A variant that joins a superset needs other rows. It gets a successor, and its instances move there.

use std::sync::Arc;

use matgraph_codegen::{Assignment, Bytecode, Driver, FRAME, Location, Planner, Refusal, Tier};
use rustc_hash::FxHashMap;

use super::Library;
use crate::family::{Assigned, BytecodeKey, VariantKey};
use crate::handles::InstanceKey;
use crate::{Error, Instance, Options};

/// Bytecode, and its copies in the table.
pub(crate) struct LoadedBytecode {
    bytecode: Bytecode,
    /// By page: the start of the copy there, and how many variants use it.
    pub(super) copies: FxHashMap<usize, (u32, u32)>,
    /// Why it is only a stand-in.
    pub(super) refusal: Option<Refusal>,
}

impl LoadedBytecode {
    pub(super) fn chunks(&self) -> u32 {
        self.bytecode.chunks().len() as u32
    }
}

#[derive(Default)]
pub(super) struct Unplanned {
    pub(super) variants: Vec<VariantKey>,
    /// The highest instances that have those.
    pub(super) instances: Vec<InstanceKey>,
    /// Whether a reload made some, whose new values must build nothing.
    pub(super) is_edit: bool,
}

pub(super) fn planner(options: &Options, device: &wgpu::Device) -> Planner {
    Planner::new(&options.shader, options.shader_budget)
        .supersets(options.has_supersets)
        .specializations(options.has_specializations)
        .for_driver(crate::tier::driver(options, device))
}

impl Library {
    /// Which shader draws an instance, and why. New materials get their shaders here, as they do
    /// in [`upload`](Library::upload) and [`batch`](Library::batch), so add all of a level first.
    pub fn assignment(&mut self, instance: impl Into<Instance>) -> Result<&Assignment, Error> {
        let key = self.key(instance.into())?;
        self.plan_pending();
        Ok(&self
            .variant(key)
            .assigned
            .as_ref()
            .expect("every variant in use is assigned")
            .assignment)
    }

    #[inline]
    pub(super) fn plan_pending(&mut self) {
        if !self.unplanned.variants.is_empty() {
            self.plan_all();
        }
        if !self.maybe_misplaced.is_empty() {
            self.move_misplaced();
        }
    }

    fn plan_all(&mut self) {
        let Unplanned { mut variants, instances, is_edit } = std::mem::take(&mut self.unplanned);
        variants.retain(|&key| self.variants.contains_key(key));
        let mut adopted = Vec::new();
        variants.retain(|&key| {
            let variant = &mut self.variants[key];
            let Some(mut assignment) = variant.packed_plan.take() else { return true };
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
            let code = self.acquire_code(&assignment);
            let key = self.with_layout_for(key, &assignment, code);
            self.assign_shader(key, assignment, code);
        }
        for root in instances {
            if self.instances.is_live(root) && self.variant(root).successor.is_some() {
                for key in self.instances.subtree(root).collect::<Vec<_>>() {
                    self.rewrite(
                        key,
                        self.variant(key).successor.unwrap_or(self.draw_key(key).variant),
                    );
                }
            }
        }
    }

    /// All that plans take from the device.
    pub(super) fn plan_limits(&self) -> (Driver, Tier, u32) {
        let shader = &self.options.shader;
        (crate::tier::driver(&self.options, &self.device), shader.tier, shader.textures)
    }

    /// Gives every variant its shader afresh, since another device may allow other plans.
    pub(super) fn plan_again(&mut self) {
        self.planner = planner(&self.options, &self.device);
        // By the address of what was compiled, which the copies in other pages share.
        let mut unplanned: FxHashMap<usize, VariantKey> = FxHashMap::default();
        for key in self.instances.parents_first() {
            let old = self.draw_key(key).variant;
            let address = Arc::as_ptr(&self.variants[old].compiled).addr();
            let new = *unplanned.entry(address).or_insert_with(|| self.unplanned_copy(old, key));
            self.rewrite(key, new);
        }
        // The old variants go first, or their shaders and bytecode would be shared again.
        self.collect();
        self.plan_pending();
        self.collect();
    }

    fn acquire_code(&mut self, assignment: &Assignment) -> BytecodeKey {
        self.codes.acquire(assignment.code().clone(), |_, program| {
            let cached = self.pipelines.caches.iter().find_map(|cache| cache.bytecode(program));
            let (bytecode, refusal) = match cached {
                Some(bytecode) => (bytecode.clone(), None),
                None => assignment.bytecode(&self.options.shader),
            };
            LoadedBytecode { bytecode, copies: FxHashMap::default(), refusal }
        })
    }

    /// The variant, or a successor if it needs a superset's rows, or a page with room for its code.
    fn with_layout_for(
        &mut self,
        key: VariantKey,
        assignment: &Assignment,
        code: BytecodeKey,
    ) -> VariantKey {
        let (page, code_chunks) = (self.page(key), self.codes[code].chunks());
        let is_roomy = self.codes[code].copies.contains_key(&page)
            || self.table.space.has_room(page, code_chunks);
        let layout = match assignment.superset() {
            Some((program, _)) => program,
            None if is_roomy => return key,
            None => &self.variants[key].layout,
        };
        let page = self.table.space.page_for(layout.chunks()[usize::from(FRAME)] + code_chunks);
        let successor = self.copy_variant(key, assignment, page);
        self.families[self.variants[key].family].variants.retain(|&other| other != key);
        self.variants[key].successor = Some(successor);
        self.variants[successor].users = 1;
        successor
    }

    /// The variant takes over a use of `code`.
    pub(super) fn assign_shader(
        &mut self,
        key: VariantKey,
        assignment: Assignment,
        code: BytecodeKey,
    ) {
        let shader = self.pipelines.shaders.acquire(assignment.shader().clone(), |_, _| Vec::new());
        self.variants[key].assigned = Some(Assigned { assignment, shader, code });
        self.link_code(key);
        self.replay(key);
    }

    /// Tells an assigned variant's frame values where its code is, in a `switch` and in its page.
    pub(super) fn link_code(&mut self, key: VariantKey) {
        let (variant, page) = (&self.variants[key], self.page(key));
        let Some(Assigned { assignment, code, .. }) = &variant.assigned else { return };
        let LoadedBytecode { bytecode, copies, .. } = &mut self.codes[*code];
        let (start, users) =
            copies.entry(page).or_insert_with(|| (self.table.insert(page, bytecode.chunks()), 0));
        *users += 1;
        let link = [assignment.case() as f32, self.table.space.in_page(*start) as f32];
        self.table.write(&variant.frame_row(), Location { segment: FRAME, word: 0 }, &link);
    }

    pub(super) fn release_code(&mut self, key: BytecodeKey, page: usize) {
        let code = &mut self.codes[key];
        let (start, users) = code.copies.remove(&page).expect("an assigned variant is linked");
        match users {
            1 => self.table.space.release(start, code.chunks()),
            _ => drop(code.copies.insert(page, (start, users - 1))),
        }
        self.codes.release(key);
    }
}
