//! Sets and clears one override, for an instance and its descendants.

use matgraph_codegen::UpdateSlice;
use matgraph_graph::Value;

use super::{Rows, lifetimes, previous, samplers, segments};
use crate::Error;
use crate::handles::InstanceKey;
use crate::pool::slot;
use crate::variants::VariantKey;

/// Overrides a parameter with a value that fits it.
#[inline]
pub(crate) fn assign(
    rows: &mut Rows,
    key: InstanceKey,
    parameter: usize,
    value: Value,
) -> Result<(), Error> {
    let variant = rows.variant(key);
    if rows.variants.families[variant.family].picks_variant[parameter] {
        return unless_too_large(rows, key, parameter, |rows| {
            restructure(rows, key, parameter, Some(value))
        });
    }
    if variant.update_slice(parameter).has_samplers() {
        return unless_too_large(rows, key, parameter, |rows| {
            change_value(rows, key, parameter, value);
            Ok(())
        });
    }
    change_value(rows, key, parameter, value);
    Ok(())
}

pub(crate) fn clear(rows: &mut Rows, key: InstanceKey, parameter: usize) -> Result<(), Error> {
    unless_too_large(rows, key, parameter, |rows| restructure(rows, key, parameter, None))
}

/// Makes a change to one override, and takes it back if the device cannot bind the result.
fn unless_too_large(
    rows: &mut Rows,
    root: InstanceKey,
    parameter: usize,
    change: impl FnOnce(&mut Rows) -> Result<(), Error>,
) -> Result<(), Error> {
    let old = rows.instances.own_value(root, parameter).cloned();
    lifetimes::unless_too_large(rows, root, change, |rows| restructure(rows, root, parameter, old))
}

/// The fast path, for a value that picks no code. Only the slots that depend on the value are
/// written.
fn change_value(rows: &mut Rows, root: InstanceKey, parameter: usize, value: Value) {
    rows.instances.replace(root, parameter, Some(value));
    let picked = rows.identity(root).variant;
    let variant = &rows.variants[picked];
    let lacking = variant.update_slice(parameter).segments() & !rows.instances.records[root].owned;
    if lacking != 0 {
        let chunks = variant.layout.chunks();
        let (mut row, page) = (rows.row(root), rows.variants.page(picked, &rows.table));
        for segment in segments(lacking) {
            row[segment] = rows.table.duplicate(page, row[segment], chunks[segment]);
        }
        rows.instances.records[root].owned |= lacking;
        rows.table.set_row(slot(root), row);
        rows.note_new_segments(root);
        if lacking & UpdateSlice::SAMPLER_SEGMENT != 0 {
            samplers::note_owner(rows, root);
        }
    }
    rows.run(root, picked, Some(parameter));

    let mut next = rows.instances.first_child(root);
    while let Some(key) = next {
        // A descendant with its own value owns every segment that the change reaches, and shields
        // its children from the change.
        let is_reached = rows.instances.own_value(key, parameter).is_none();
        if is_reached {
            rows.inherit(key, rows.row(key));
            rows.run(key, rows.identity(key).variant, Some(parameter));
        }
        let child = rows.instances.first_child(key).filter(|_| is_reached);
        next = child.or_else(|| rows.instances.after(key, root));
    }
}

/// Sets or clears an override in a way that may change variants, or who owns a segment.
fn restructure(
    rows: &mut Rows,
    root: InstanceKey,
    parameter: usize,
    value: Option<Value>,
) -> Result<(), Error> {
    let old = rows.instances.replace(root, parameter, value);
    let graph = rows.family(root).graph.clone();
    let keys = rows.subtree(root);
    let mut picked: Vec<VariantKey> = Vec::with_capacity(keys.len());
    let outcome = keys.iter().try_for_each(|&key| {
        let values = rows.instances.values(key, &graph);
        picked.push(rows.variants.acquire(&graph, &values, &mut rows.table, &rows.options)?);
        Ok(())
    });
    match outcome {
        Ok(()) => previous::rewrite_keeping_looks(rows, &keys, &picked),
        Err(_) => drop(rows.instances.replace(root, parameter, old)),
    }
    for variant in picked {
        rows.variants.release(variant, &mut rows.table);
    }
    outcome
}
