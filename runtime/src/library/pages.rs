//! Keeps all that a shader reads of an instance in one page of the table, since it binds only one.
//!
//! - A variant is in the page of its frame values, and that page has a copy of its bytecode.
//! - An instance with a segment in another page than its variant is misplaced. Before it is drawn, it
//!   moves to a copy of the variant in a page that has room.

use std::sync::Arc;

use super::Library;
use super::rows::segments;
use crate::Error;
use crate::family::VariantKey;
use crate::handles::InstanceKey;
use crate::pool::slot;
use crate::table::Table;

impl Library {
    pub(super) fn page(&self, variant: VariantKey) -> usize {
        self.table.space.page_of(self.variants[variant].frame_start)
    }

    /// Call it when an instance has got new segments.
    #[inline]
    pub(super) fn note_new_segments(&mut self, key: InstanceKey) {
        if self.table.space.is_paged() {
            self.maybe_misplaced.push(key);
        }
    }

    pub(super) fn check_fits_page(&self, variant: VariantKey) -> Result<(), Error> {
        self.table.check_fits(self.footprint(variant) as usize)
    }

    /// The chunks that the first instance of a variant takes in a page.
    fn footprint(&self, variant: VariantKey) -> u32 {
        let variant = &self.variants[variant];
        let code =
            variant.assigned.as_ref().map_or(0, |assigned| self.codes[assigned.code].chunks());
        variant.layout.chunks().iter().sum::<u32>() + code
    }

    /// Every variant must be assigned.
    #[cold]
    pub(super) fn move_misplaced(&mut self) {
        while !self.maybe_misplaced.is_empty() {
            // All let go first, so that a page of nothing but misplaced instances is free again.
            let mut misplaced = std::mem::take(&mut self.maybe_misplaced);
            misplaced.retain(|&key| {
                let is_misplaced = self.is_misplaced(key);
                if is_misplaced {
                    self.release_segments(key);
                }
                is_misplaced
            });
            for key in misplaced {
                // One that has segments again has followed an ancestor.
                if self.instances.records[key].owned == 0 {
                    self.move_to_room(key);
                }
            }
        }
    }

    /// An instance that fits in no page does not count: asking for its batch is an error.
    fn is_misplaced(&self, key: InstanceKey) -> bool {
        if !self.instances.is_live(key) {
            return false;
        }
        let variant = self.draw_key(key).variant;
        let row = self.table.row(slot(key));
        let chunks = self.variants[variant].layout.chunks();
        let is_away = |segment: usize| {
            chunks[segment] > 0 && self.table.space.page_of(row[segment]) != self.page(variant)
        };
        segments(self.instances.records[key].owned).any(is_away)
            && self.check_fits_page(variant).is_ok()
    }

    fn move_to_room(&mut self, root: InstanceKey) {
        let old = self.draw_key(root).variant;
        let page = self.table.space.page_for(self.footprint(old));
        let page_copy = self.page_copy(old, page);
        for key in self.instances.subtree(root).collect::<Vec<_>>() {
            let own = self.draw_key(key).variant;
            self.rewrite(key, if own == old { page_copy } else { own });
        }
    }

    /// A variant that differs only in its page.
    fn page_copy(&mut self, key: VariantKey, page: usize) -> VariantKey {
        let variant = &self.variants[key];
        let known = self.families[variant.family].variants.iter().copied().find(|&other| {
            Arc::ptr_eq(&self.variants[other].compiled, &variant.compiled)
                && self.page(other) == page
        });
        known.unwrap_or_else(|| {
            let Some(assigned) = &self.variants[key].assigned else {
                unreachable!("every variant in use is assigned")
            };
            let assignment = assigned.assignment.clone();
            let code = self.codes.retain(assigned.code);
            let page_copy = self.copy_variant(key, &assignment, page);
            self.assign_shader(page_copy, assignment, code);
            page_copy
        })
    }

    /// Fills a new table, whose pages may have another size. Nothing may be retired or unplanned.
    pub(super) fn move_table(&mut self) {
        self.table = Table::new(&self.device, &self.options.shader);
        for (_, _, code) in self.codes.iter_mut() {
            code.copies.clear();
        }
        for key in self.variants.keys().collect::<Vec<_>>() {
            let page = self.table.space.page_for(self.footprint(key));
            let variant = &mut self.variants[key];
            variant.frame_start = self.table.allocate(page, variant.frame_chunks());
            self.follow_globals(key);
            self.link_code(key);
        }
        for key in self.instances.parents_first() {
            self.instances.records[key].owned = 0;
            self.rewrite(key, self.draw_key(key).variant);
        }
    }
}
