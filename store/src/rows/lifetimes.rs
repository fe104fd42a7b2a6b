//! Frees what has lost its last user, once no frame in flight can draw it.

use std::collections::VecDeque;

use matgraph_codegen::SEGMENTS;

use super::{Rows, Span, previous};
use crate::Error;
use crate::handles::{ClassKey, InstanceKey};

/// The instances that are waiting out their grace period, each with the frame in which that began.
#[derive(Default)]
pub(crate) struct RetiredInstances(VecDeque<(u64, Retired)>);

enum Retired {
    /// An id, and the segments that its row still points at.
    Instance(InstanceKey, [Span; SEGMENTS]),
    /// The segments of a previous look.
    Spans(Vec<Span>),
}

/// The lengths of the retired lists before a call, so that the call can be undone.
#[derive(Clone, Copy)]
pub(crate) struct Checkpoint {
    instances: usize,
    classes: usize,
    warnings: usize,
}

impl RetiredInstances {
    pub(super) fn push_spans(&mut self, frame: u64, spans: Vec<Span>) {
        self.0.push_back((frame, Retired::Spans(spans)));
    }
}

/// Removes an instance. Its children take over what they inherited from it.
pub(crate) fn remove(rows: &mut Rows, removed: InstanceKey) {
    let descendants: Vec<InstanceKey> = rows.instances.subtree(removed).skip(1).collect();
    let (class, spans) = (rows.class(removed), rows.disown(removed));
    previous::forget(rows, removed);
    rows.instances.retire(removed);
    rows.retired.0.push_back((rows.frame, Retired::Instance(removed, spans)));
    rows.classes.leave(class, rows.frame);
    rows.revision += 1;
    for key in descendants {
        rows.rewrite(key, rows.identity(key).variant);
    }
}

/// Frees whatever lost its last user before the frame `before`.
pub(crate) fn expire(rows: &mut Rows, before: u64) {
    while let Some((_, retired)) = rows.retired.0.pop_front_if(|&mut (since, _)| since < before) {
        free_retired(rows, retired);
    }
    while let Some(class) = rows.classes.next_expired(before, rows.frame) {
        free_class(rows, class);
    }
}

fn free_retired(rows: &mut Rows, retired: Retired) {
    let spans = match &retired {
        Retired::Instance(key, spans) => {
            rows.instances.free(*key);
            &spans[..]
        }
        Retired::Spans(spans) => spans,
    };
    for span in spans {
        rows.table.space.release(span.start, span.chunks);
    }
}

fn free_class(rows: &mut Rows, class: ClassKey) {
    if let Some(identity) = rows.classes.free(class, &mut rows.images) {
        rows.variants.release(identity.variant, &mut rows.table);
        if let Some(previous) = identity.previous {
            rows.classes.leave(previous, rows.frame);
        }
    }
}

pub(crate) fn checkpoint(rows: &Rows) -> Checkpoint {
    Checkpoint {
        instances: rows.retired.0.len(),
        classes: rows.classes.retired_count(),
        warnings: rows.warnings.len(),
    }
}

/// Drops what a refused call has left behind. No frame has drawn it, so it needs no grace period.
pub(crate) fn discard_since(rows: &mut Rows, checkpoint: Checkpoint) {
    for (_, retired) in rows.retired.0.split_off(checkpoint.instances) {
        free_retired(rows, retired);
    }
    // Freeing a class may retire its previous one.
    while rows.classes.retired_count() > checkpoint.classes {
        for class in rows.classes.retired_after(checkpoint.classes) {
            free_class(rows, class);
        }
    }
    let warnings = std::mem::take(&mut rows.warnings);
    rows.warnings.extend(warnings.into_iter().take(checkpoint.warnings));
}

/// Makes a change to an instance and its descendants, and undoes it if the device cannot bind the result.
pub(crate) fn unless_too_large(
    rows: &mut Rows,
    root: InstanceKey,
    change: impl FnOnce(&mut Rows) -> Result<(), Error>,
    undo: impl FnOnce(&mut Rows) -> Result<(), Error>,
) -> Result<(), Error> {
    // After a move to a smaller device, a host may need several changes to make a material fit.
    let did_fit = rows.check_subtree_fits(root).is_ok();
    let checkpoint = checkpoint(rows);
    change(rows)?;
    match rows.check_subtree_fits(root) {
        Err(error) if did_fit => {
            undo(rows)?;
            // An instance that is back in the variant of its previous look no longer needs that
            // look.
            previous::end(rows, |rows, class| {
                let identity = rows.classes.identity(class);
                identity
                    .previous
                    .is_some_and(|old| rows.classes.identity(old).variant == identity.variant)
            });
            discard_since(rows, checkpoint);
            Err(error)
        }
        _ => Ok(()),
    }
}
