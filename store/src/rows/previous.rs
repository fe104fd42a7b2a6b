//! Lets an instance keep its old look while the pipelines of its new variant are built, so that it
//! never goes blank.
//!
//! A new variant has another layout, so the old pipeline cannot read the instance's new row. The
//! instance therefore gets a frozen copy of its old segments, and a row for those in a second table
//! of rows. Its real row is never held back, so any pass can switch to the new look at any time.

use std::sync::Arc;

use matgraph_codegen::SEGMENTS;
use rustc_hash::FxHashMap;

use super::{Rows, Span};
use crate::handles::{ClassKey, InstanceKey};
use crate::pool::slot;
use crate::table::{Row, Table};
use crate::variants::VariantKey;

#[derive(Default)]
pub(crate) struct PreviousLooks {
    looks: FxHashMap<InstanceKey, Look>,
}

#[derive(Clone)]
struct Look {
    /// The instance's old class, which its present class keeps alive.
    class: ClassKey,
    /// The copied segments of all the instances that changed together.
    copies: Arc<Vec<Span>>,
}

/// An instance as it was before a rewrite.
struct Before {
    key: InstanceKey,
    class: ClassKey,
    row: Row,
}

impl PreviousLooks {
    #[inline]
    pub(super) fn class_of(&self, key: InstanceKey) -> Option<ClassKey> {
        if self.looks.is_empty() { None } else { self.looks.get(&key).map(|look| look.class) }
    }

    /// A new child is in its parent's class, and so needs its parent's previous look too.
    #[inline]
    pub(super) fn share(&mut self, parent: InstanceKey, child: InstanceKey, table: &mut Table) {
        if self.class_of(parent).is_some() {
            self.looks.insert(child, self.looks[&parent].clone());
            table.set_previous_row(slot(child), table.previous_row(slot(parent)));
        }
    }
}

/// Rewrites instances into their variants, parents first. An instance that has been drawn keeps its
/// look, if its new class cannot be drawn yet.
pub(crate) fn rewrite_keeping_looks(rows: &mut Rows, keys: &[InstanceKey], picked: &[VariantKey]) {
    let mut before = Vec::new();
    // The values of the old segments, by their starts. They are saved because the rewrite frees the
    // segments, and may use their chunks again.
    let mut old_values: FxHashMap<u32, Vec<[f32; 4]>> = FxHashMap::default();
    for (&key, &variant) in keys.iter().zip(picked) {
        let (class, row, old) = (rows.class(key), rows.row(key), rows.variant(key));
        let is_new_code = !Arc::ptr_eq(&old.compiled, &rows.variants[variant].compiled);
        if is_new_code && rows.classes[class].is_drawn && rows.previous.class_of(key).is_none() {
            for (&start, chunks) in
                row.iter().zip(old.layout.chunks()).take(SEGMENTS).filter(|(_, chunks)| *chunks > 0)
            {
                let values = || rows.table.values()[start as usize..][..chunks as usize].to_vec();
                old_values.entry(start).or_insert_with(values);
            }
            before.push(Before { key, class, row });
        }
    }
    for (&key, &variant) in keys.iter().zip(picked) {
        rows.rewrite(key, variant);
    }
    before.retain(|old| !rows.classes[rows.class(old.key)].is_drawn);
    if !before.is_empty() {
        keep(rows, &before, &old_values);
        reclassify(rows, before.iter().map(|old| old.key));
    }
}

fn keep(rows: &mut Rows, before: &[Before], old_values: &FxHashMap<u32, Vec<[f32; 4]>>) {
    let mut copies: FxHashMap<u32, Span> = FxHashMap::default();
    let mut kept = Vec::new();
    for &Before { key, class, mut row } in before {
        let variant = rows.classes.identity(class).variant;
        let page = rows.variants.page(variant, &rows.table);
        let chunks = rows.variants[variant].layout.chunks();
        let mut is_in_page = true;
        for segment in (0..SEGMENTS).filter(|&segment| chunks[segment] > 0) {
            let values = &old_values[&row[segment]];
            let copy = || Span { start: rows.table.insert(page, values), chunks: chunks[segment] };
            row[segment] = copies.entry(row[segment]).or_insert_with(copy).start;
            is_in_page &= rows.table.space.page_of(row[segment]) == page;
        }
        // A shader binds one page, so a full page leaves no room for a previous look.
        if is_in_page {
            rows.table.set_previous_row(slot(key), row);
            kept.push((key, class));
        }
    }
    let copies = Arc::new(copies.into_values().collect::<Vec<Span>>());
    for (key, class) in kept {
        rows.previous.looks.insert(key, Look { class, copies: copies.clone() });
    }
    retire_if_last(rows, copies);
}

fn reclassify(rows: &mut Rows, keys: impl IntoIterator<Item = InstanceKey>) {
    for key in keys {
        rows.classify(key, rows.identity(key).variant, None);
    }
}

fn retire_if_last(rows: &mut Rows, copies: Arc<Vec<Span>>) {
    if let Some(copies) = Arc::into_inner(copies) {
        rows.retired.push_spans(rows.frame, copies);
    }
}

/// Takes an instance's previous look from it, without moving it to another class.
pub(super) fn forget(rows: &mut Rows, key: InstanceKey) {
    if let Some(look) = rows.previous.looks.remove(&key) {
        retire_if_last(rows, look.copies);
    }
}

/// Ends the previous look of each instance for whose present class `is_done` is true.
pub(crate) fn end(rows: &mut Rows, is_done: impl Fn(&Rows, ClassKey) -> bool) {
    let mut keys: Vec<InstanceKey> = rows.previous.looks.keys().copied().collect();
    keys.retain(|&key| is_done(rows, rows.class(key)));
    keys.sort_unstable();
    for key in keys {
        let was_drawn = rows.classes[rows.class(key)].is_drawn;
        forget(rows, key);
        reclassify(rows, [key]);
        let class = rows.class(key);
        rows.classes[class].is_drawn |= was_drawn;
    }
}
