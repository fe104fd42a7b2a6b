//! The graphs in a store, and those of their variants that are in use. A variant is a graph
//! compiled for one combination of its switches, and a *family* is a graph with its variants.
//!
//! - A variant is compiled when some values first pick it, and freed with its last user.
//! - A variant owns its frame values in the table, and belongs to the page that holds those.
//! - A variant starts with its own layout. If the plan gives it a superset's, its instances move to
//!   a copy with that layout, the *successor*.
//! - Copies of a variant share what was compiled. They differ in their layout or their page.

mod bytecode;
mod globals;
mod packs;
mod variant;

use std::ops::Index;
use std::sync::{Arc, OnceLock};

use matgraph_codegen::{
    Assignment, Compiled, FRAME, Location, Program, Requirements, compile_variant,
};
use matgraph_graph::{Code, Diagnostic, Graph, Type, Value};
use rustc_hash::FxHashMap;
use slotmap::SlotMap;

use self::bytecode::{BytecodeKey, Bytecodes};
use self::globals::Globals;
pub use self::packs::PackCaches;
use self::variant::{Assigned, ParameterValue};
pub(crate) use self::variant::{Family, Stage, Variant};
use crate::pool::Pool;
use crate::table::Table;
use crate::{Error, StoreOptions};

slotmap::new_key_type! {
    pub(crate) struct FamilyKey;
    pub(crate) struct VariantKey;
    struct ProgramId;
}

#[derive(Default)]
pub(crate) struct Variants {
    pub(crate) families: SlotMap<FamilyKey, Family>,
    /// The family of each graph, by the graph's address. The family keeps the graph alive.
    family_of_graph: FxHashMap<usize, FamilyKey>,
    variants: SlotMap<VariantKey, Variant>,
    programs: Pool<ProgramId, Arc<Program>, ()>,
    /// The variants that wait for the next plan. Some may be gone again.
    pub(crate) unplanned: Vec<VariantKey>,
    pub(crate) bytecodes: Bytecodes,
    pub(crate) caches: PackCaches,
    pub(crate) globals: Globals,
}

/// What the copies of a variant have in common.
#[derive(Clone)]
struct Origin {
    family: FamilyKey,
    compiled: Arc<Compiled>,
    picked_by: Vec<ParameterValue>,
}

fn address(graph: &Arc<Graph>) -> usize {
    Arc::as_ptr(graph).addr()
}

impl Variants {
    /// Counts a user of the variant that these values of the parameters pick.
    pub(crate) fn acquire(
        &mut self,
        graph: &Arc<Graph>,
        values: &[&Value],
        table: &mut Table,
        options: &StoreOptions,
    ) -> Result<VariantKey, Error> {
        let family = self.family_of_graph.get(&address(graph));
        let mut known = family.iter().flat_map(|&&family| &self.families[family].variants).copied();
        if let Some(key) = known.find(|&key| self.variants[key].is_picked_by(values)) {
            return Ok(self.retain(key));
        }
        let (compiled, packed_plan) = match self.caches.variant(graph, values, options) {
            Some(cached) => cached,
            None => (compile_variant(graph, values, &options.shader)?, None),
        };
        let origin = self.origin(graph, compiled, values)?;
        let key = self.insert_unplanned(origin, packed_plan, table);
        Ok(self.retain(key))
    }

    /// Adds a variant whose shader the caller has already planned. Its bytecode goes into the table
    /// first.
    pub(crate) fn insert_assigned(
        &mut self,
        graph: &Arc<Graph>,
        (compiled, values): (&Compiled, &[&Value]),
        assignment: &Assignment,
        table: &mut Table,
        options: &StoreOptions,
    ) -> Result<VariantKey, Error> {
        let origin = self.origin(graph, compiled.clone(), values)?;
        let bytecode = self.bytecodes.acquire(assignment, &self.caches, &options.shader);
        let layout = assignment.superset().map_or(compiled.program(), |(program, _)| program);
        let chunks = layout.chunks().iter().sum::<u32>() + self.bytecodes.chunks(bytecode);
        let page = table.space.page_for(chunks);
        self.bytecodes.link(bytecode, page, table);
        let key = self.insert(origin, Some(assignment), page, table);
        self.finish_assigning(key, assignment.clone(), bytecode, table);
        Ok(key)
    }

    fn origin(
        &mut self,
        graph: &Arc<Graph>,
        compiled: Compiled,
        values: &[&Value],
    ) -> Result<Origin, Error> {
        let globals = self.globals.values_for(graph)?;
        let family = *self
            .family_of_graph
            .entry(address(graph))
            .or_insert_with(|| self.families.insert(Family::new(graph.clone(), globals)));
        let mut picked_by = Vec::new();
        for parameter in (0..values.len()).filter(|&index| compiled.picks_variant(index)) {
            self.families[family].picks_variant[parameter] = true;
            picked_by.push(ParameterValue { parameter, value: values[parameter].clone() });
        }
        Ok(Origin { family, compiled: compiled.into(), picked_by })
    }

    fn origin_of(&self, key: VariantKey) -> Origin {
        let Variant { family, compiled, picked_by, .. } = &self.variants[key];
        Origin { family: *family, compiled: compiled.clone(), picked_by: picked_by.clone() }
    }

    /// A copy of a variant as it was before any plan. `values` are some that pick it.
    pub(crate) fn unplanned_copy(
        &mut self,
        key: VariantKey,
        values: &[&Value],
        table: &mut Table,
        options: &StoreOptions,
    ) -> VariantKey {
        let cached = self.caches.variant(&self.family(key).graph, values, options);
        self.insert_unplanned(self.origin_of(key), cached.and_then(|(_, plan)| plan), table)
    }

    fn insert_unplanned(
        &mut self,
        origin: Origin,
        packed_plan: Option<Assignment>,
        table: &mut Table,
    ) -> VariantKey {
        let page = table.space.page_for(origin.compiled.program().chunks()[usize::from(FRAME)]);
        let key = self.insert(origin, None, page, table);
        self.variants[key].stage = Stage::Unplanned(packed_plan);
        self.unplanned.push(key);
        key
    }

    /// Adds a variant, with the layout that `assignment` asks for, or else with its own.
    fn insert(
        &mut self,
        origin: Origin,
        assignment: Option<&Assignment>,
        page: usize,
        table: &mut Table,
    ) -> VariantKey {
        let Origin { family, compiled, picked_by } = origin;
        let superset = assignment.and_then(Assignment::superset);
        let (layout, preshader) = superset.unwrap_or((compiled.program(), compiled.preshader()));
        let key = self.variants.insert(Variant {
            family,
            program: self.programs.acquire(compiled.program().clone(), |_, _| ()),
            frame_start: table.allocate(page, layout.chunks()[usize::from(FRAME)]),
            users: 0,
            picked_by,
            stage: Stage::Unplanned(None),
            is_drawn: false,
            whole: preshader.whole(),
            frame: preshader.frame(),
            update_slices: vec![OnceLock::new(); compiled.parameters().count()],
            fits_gbuffer: OnceLock::new(),
            layout: layout.clone(),
            preshader: preshader.clone(),
            compiled,
        });
        self.families[family].variants.push(key);
        self.follow_globals(key, table);
        key
    }

    /// Takes what a pack has planned for an unplanned variant.
    pub(crate) fn take_packed_plan(&mut self, key: VariantKey) -> Option<Assignment> {
        match &mut self.variants[key].stage {
            Stage::Unplanned(packed_plan) => packed_plan.take(),
            Stage::Replaced(_) | Stage::Assigned(_) => None,
        }
    }

    /// Gives a variant its shader. If that needs a superset's layout, or a page with room for the
    /// bytecode, a successor gets the shader in its place.
    pub(crate) fn assign(
        &mut self,
        key: VariantKey,
        assignment: Assignment,
        table: &mut Table,
        options: &StoreOptions,
    ) {
        let bytecode = self.bytecodes.acquire(&assignment, &self.caches, &options.shader);
        let (page, code_chunks) = (self.page(key, table), self.bytecodes.chunks(bytecode));
        let has_room =
            self.bytecodes.is_in_page(bytecode, page) || table.space.has_room(page, code_chunks);
        let layout = match assignment.superset() {
            Some((program, _)) => program,
            None if has_room => return self.finish_assigning(key, assignment, bytecode, table),
            None => &self.variants[key].layout,
        };
        let page = table.space.page_for(layout.chunks()[usize::from(FRAME)] + code_chunks);
        let successor = self.insert(self.origin_of(key), Some(&assignment), page, table);
        self.families[self.variants[key].family].variants.retain(|&other| other != key);
        self.variants[key].stage = Stage::Replaced(self.retain(successor));
        self.finish_assigning(successor, assignment, bytecode, table);
    }

    /// Completes a variant's assignment. The variant takes over the caller's use of `bytecode`.
    fn finish_assigning(
        &mut self,
        key: VariantKey,
        assignment: Assignment,
        bytecode: BytecodeKey,
        table: &mut Table,
    ) {
        self.variants[key].stage = Stage::Assigned(Assigned { assignment, bytecode });
        self.link(key, table);
    }

    /// Gives an assigned variant another shader that reads the same rows.
    pub(crate) fn reassign(&mut self, key: VariantKey, assignment: Assignment, table: &mut Table) {
        let variant = &mut self.variants[key];
        table.write(
            &variant.frame_row(),
            Location { segment: FRAME, word: 0 },
            &[assignment.case() as f32],
        );
        if let Stage::Assigned(assigned) = &mut variant.stage {
            assigned.assignment = assignment;
        }
    }

    pub(crate) fn mark_drawn(&mut self, key: VariantKey) {
        self.variants[key].is_drawn = true;
    }

    /// Writes into a variant's frame values where its code is: its case in a `switch`, and the
    /// start of its bytecode in its page.
    fn link(&mut self, key: VariantKey, table: &mut Table) {
        let (variant, page) = (&self.variants[key], self.page(key, table));
        let Some(Assigned { assignment, bytecode }) = variant.assigned() else { return };
        let start = self.bytecodes.link(*bytecode, page, table);
        let link = [assignment.case() as f32, table.space.in_page(start) as f32];
        table.write(&variant.frame_row(), Location { segment: FRAME, word: 0 }, &link);
    }

    /// An assigned variant's copy in a page.
    pub(crate) fn page_copy(
        &mut self,
        key: VariantKey,
        page: usize,
        table: &mut Table,
    ) -> VariantKey {
        let variant = &self.variants[key];
        let is_there = |&other: &VariantKey| {
            Arc::ptr_eq(&self.variants[other].compiled, &variant.compiled)
                && self.page(other, table) == page
        };
        if let Some(known) = self.family(key).variants.iter().copied().find(is_there) {
            return known;
        }
        let assigned = variant.assigned().expect("every variant in use is assigned");
        let (assignment, bytecode) =
            (assigned.assignment.clone(), self.bytecodes.retain(assigned.bytecode));
        let copy = self.insert(self.origin_of(key), Some(&assignment), page, table);
        self.finish_assigning(copy, assignment, bytecode, table);
        copy
    }

    /// Gives every variant its frame values and its bytecode in a new table.
    pub(crate) fn fill_new_table(&mut self, table: &mut Table) {
        self.bytecodes.unlink_all();
        for key in self.variants.keys().collect::<Vec<_>>() {
            let page = table.space.page_for(self.footprint(key));
            let variant = &mut self.variants[key];
            variant.frame_start = table.allocate(page, variant.frame_chunks());
            self.follow_globals(key, table);
            self.link(key, table);
        }
    }

    pub(crate) fn retain(&mut self, key: VariantKey) -> VariantKey {
        self.variants[key].users += 1;
        key
    }

    pub(crate) fn release(&mut self, key: VariantKey, table: &mut Table) {
        self.variants[key].users -= 1;
        if self.variants[key].users > 0 {
            return;
        }
        let page = self.page(key, table);
        let variant = self.variants.remove(key).expect("the variant had a user");
        table.space.release(variant.frame_start, variant.frame_chunks());
        self.programs.release(variant.program);
        self.globals.readers.swap_remove(&key);
        let family = &mut self.families[variant.family];
        family.variants.retain(|&other| other != key);
        if family.variants.is_empty() {
            self.family_of_graph.remove(&address(&family.graph));
            self.families.remove(variant.family);
        }
        match variant.stage {
            Stage::Unplanned(_) => {}
            Stage::Replaced(successor) => self.release(successor, table),
            Stage::Assigned(assigned) => self.bytecodes.release(assigned.bytecode, page, table),
        }
    }

    pub(crate) fn contains(&self, key: VariantKey) -> bool {
        self.variants.contains_key(key)
    }

    #[inline]
    pub(crate) fn family(&self, key: VariantKey) -> &Family {
        &self.families[self.variants[key].family]
    }

    #[inline]
    pub(crate) fn page(&self, key: VariantKey, table: &Table) -> usize {
        table.space.page_of(self.variants[key].frame_start)
    }

    /// The chunks that the first instance of a variant takes in a page.
    pub(crate) fn footprint(&self, key: VariantKey) -> u32 {
        let variant = &self.variants[key];
        let code =
            variant.assigned().map_or(0, |assigned| self.bytecodes.chunks(assigned.bytecode));
        variant.layout.chunks().iter().sum::<u32>() + code
    }

    /// How many variants there are. Those that a successor has replaced do not count.
    pub(crate) fn count(&self) -> usize {
        self.families.values().map(|family| family.variants.len()).sum()
    }

    pub(crate) fn requirements(&self) -> impl Iterator<Item = Requirements> {
        self.variants.values().map(|variant| variant.layout.requirements())
    }

    pub(crate) fn program_count(&self) -> usize {
        self.programs.len()
    }

    /// Makes a new variant follow the globals, if it declares any or reads the clock.
    fn follow_globals(&mut self, key: VariantKey, table: &mut Table) {
        let variant = &self.variants[key];
        let family = &self.families[variant.family];
        if variant.frame.segments() != 0 || !family.globals.is_empty() {
            self.globals.readers.insert(key);
            self.globals.write_frame_values(variant, family, table);
        }
    }

    /// Sets a global in every graph that declares it, or in none if one refuses it.
    pub(crate) fn set_global(&mut self, name: &str, value: Value) -> Result<(), Error> {
        if value.ty() == Type::Texture || !value.is_finite() {
            let error = Diagnostic::error(
                Code::InvalidValue,
                format!("the global `{name}` cannot be {value:?}"),
            );
            return Err(Error::InvalidValue(
                error.with_help("give finite numbers; `set_texture` takes textures"),
            ));
        }
        let mut accepted = Vec::new();
        for key in self.globals.readers.iter().map(|&variant| self.variants[variant].family) {
            let Family { graph, globals, .. } = &self.families[key];
            let declared = globals.iter().map(|global| &graph.parameters()[global.parameter]);
            if let Some((at, parameter)) = declared.enumerate().find(|(_, own)| own.name == name) {
                accepted.push((key, at, parameter.accept(&value).map_err(Error::refused)?));
            }
        }
        for (family, at, value) in accepted {
            self.families[family].globals[at].value = value;
        }
        self.globals.values.insert(name.to_owned(), value);
        self.globals.has_changed = true;
        Ok(())
    }

    /// Writes the frame values again, if the time or a global has changed.
    pub(crate) fn refresh_frame_values(&mut self, table: &mut Table) {
        if std::mem::take(&mut self.globals.has_changed) {
            for index in 0..self.globals.readers.len() {
                let variant = &self.variants[self.globals.readers[index]];
                self.globals.write_frame_values(variant, &self.families[variant.family], table);
            }
        }
    }
}

impl Index<VariantKey> for Variants {
    type Output = Variant;

    #[inline]
    fn index(&self, key: VariantKey) -> &Variant {
        &self.variants[key]
    }
}
