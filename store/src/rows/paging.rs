//! Keeps everything that a shader reads of an instance in one page of the table, since a draw binds
//! only one page.
//!
//! An instance is *misplaced* if it has a segment in another page than its variant. Before it is
//! drawn, it moves to a copy of the variant in a page that has room.

use super::{Rows, segments};
use crate::handles::InstanceKey;
use crate::table::Table;

/// Moves each misplaced instance to a page with room. Every variant must be planned already.
#[cold]
pub(crate) fn move_misplaced(rows: &mut Rows) {
    while !rows.backlog.maybe_misplaced.is_empty() {
        // All misplaced instances release their segments first, so that a page which held nothing
        // else is free again.
        let mut misplaced = std::mem::take(&mut rows.backlog.maybe_misplaced);
        misplaced.retain(|&key| {
            let is_misplaced = is_misplaced(rows, key);
            if is_misplaced {
                rows.release_segments(key);
            }
            is_misplaced
        });
        for key in misplaced {
            // An instance that owns segments again has already moved with an ancestor.
            if rows.instances.records[key].owned == 0 {
                move_to_room(rows, key);
            }
        }
    }
}

/// Whether an instance is misplaced. One that fits in no page is not, since drawing it is an error
/// anyway.
fn is_misplaced(rows: &Rows, key: InstanceKey) -> bool {
    if !rows.instances.is_live(key) {
        return false;
    }
    let (variant, row) = (rows.identity(key).variant, rows.row(key));
    let page = rows.variants.page(variant, &rows.table);
    let chunks = rows.variants[variant].layout.chunks();
    let is_away =
        |segment: usize| chunks[segment] > 0 && rows.table.space.page_of(row[segment]) != page;
    segments(rows.instances.records[key].owned).any(is_away)
        && rows.table.check_fits(rows.variants.footprint(variant) as usize).is_ok()
}

fn move_to_room(rows: &mut Rows, root: InstanceKey) {
    let old = rows.identity(root).variant;
    let page = rows.table.space.page_for(rows.variants.footprint(old));
    let copy = rows.variants.page_copy(old, page, &mut rows.table);
    for key in rows.subtree(root) {
        let own = rows.identity(key).variant;
        rows.rewrite(key, if own == old { copy } else { own });
    }
}

/// Fills a new table, whose pages may have another size. Nothing may be retired or unplanned.
pub(crate) fn fill_new_table(rows: &mut Rows) {
    rows.table = Table::new(&rows.options);
    rows.variants.fill_new_table(&mut rows.table);
    for key in rows.instances.parents_first() {
        rows.instances.records[key].owned = 0;
        rows.rewrite(key, rows.identity(key).variant);
    }
}
