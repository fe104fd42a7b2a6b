//! Keeps each instance in the class of its variant, images and state.

use matgraph_codegen::{Facts, Plan, Sampling};
use rustc_hash::FxHashSet;
use slotmap::Key;

use super::Library;
use crate::Error;
use crate::bindings::Pair;
use crate::class::{Class, ClassKey, Traits};
use crate::family::VariantKey;
use crate::handles::InstanceKey;
use crate::pool::slot;
use crate::textures::ImageKey;

impl Library {
    /// Moves an instance to its class. Its parent must be in the right one. Without `sources` it
    /// keeps its images, or follows its parent's.
    pub(super) fn classify(
        &mut self,
        key: InstanceKey,
        variant: VariantKey,
        sources: Option<&[Pair]>,
    ) {
        let record = self.instances.records[key];
        let own_state = self.instances.own_state(key);
        let parent = self.instances.parent(key).map(|parent| self.instances.records[parent].class);
        let lender = parent.filter(|_| record.owned & Plan::SOURCE_SEGMENT == 0);
        let facts = self.facts(key, variant, Facts::ALL);
        let class = match (lender, own_state) {
            (Some(lender), None) if self.classes.key(lender).facts == facts => {
                self.classes.retain(lender)
            }
            _ => {
                let graph = &self.families[self.variants[variant].family].graph;
                let inherited =
                    parent.map_or(graph.state(), |parent| self.classes.key(parent).state);
                let sources = sources
                    .unwrap_or_else(|| &self.classes.key(lender.unwrap_or(record.class)).sources)
                    .to_vec();
                self.acquire_class(Traits {
                    variant,
                    sources,
                    facts,
                    state: own_state.unwrap_or_default().over(inherited),
                })
            }
        };
        self.instances.records[key].class = class;
        if !record.class.is_null() {
            self.changes += u64::from(class != record.class);
            self.leave_class(record.class);
        }
    }

    /// Whether the device can bind a class's images and values.
    pub(super) fn check_fits(&self, class: ClassKey) -> Result<(), Error> {
        self.bindings.check_fits(&self.classes[class].arrangement)?;
        self.check_fits_page(self.classes.key(class).variant)
    }

    /// [`check_fits`](Self::check_fits), for an instance and its descendants.
    pub(super) fn check_subtree_fits(&self, root: InstanceKey) -> Result<(), Error> {
        let mut subtree = self.instances.subtree(root);
        subtree.try_for_each(|key| self.check_fits(self.instances.records[key].class))
    }

    /// Those of `wanted` that hold in an instance's row.
    pub(super) fn facts(&self, key: InstanceKey, variant: VariantKey, wanted: Facts) -> Facts {
        let row = self.table.row(slot(key));
        let variant = &self.variants[variant];
        wanted.in_row(&variant.compiled, &variant.preshader, |at| self.table.floats_from(&row, at))
    }

    fn acquire_class(&mut self, traits: Traits) -> ClassKey {
        self.classes.acquire(traits, |_, traits| {
            let variant = &mut self.variants[traits.variant];
            variant.users += 1;
            for pair in traits.sources.iter().flatten() {
                self.textures.retain(pair.0);
            }
            Class::new(self.bindings.arrange(&variant.rows, &traits.sources, &self.textures))
        })
    }

    /// Tells the sources of an instance that owns them where their images are, and if they are there.
    pub(super) fn write_sources(&mut self, key: InstanceKey) {
        let class = self.instances.records[key].class;
        let row = self.table.row(slot(key));
        let traits = self.classes.key(class);
        let places = self.variants[traits.variant]
            .preshader
            .sources()
            .zip(&self.classes[class].arrangement.bindings);
        for ((at, &binding), pair) in places.zip(&traits.sources) {
            let tiles = pair.and_then(|pair| self.textures.tiles(pair.0));
            self.table.write(
                &row,
                at,
                &[Sampling::with_tiles(self.table.floats_from(&row, at)[0], tiles), binding as f32],
            );
        }
    }

    /// Writes the sources of every instance that reads an image for which `has_changed` holds.
    pub(super) fn refresh_sources(&mut self, has_changed: impl Fn(ImageKey) -> bool) {
        let classes = self.classes.iter().filter(|(_, traits, _)| {
            traits.sources.iter().flatten().any(|pair| has_changed(pair.0))
        });
        let classes: FxHashSet<ClassKey> = classes.map(|entry| entry.0).collect();
        let owners = self.instances.records.iter().filter(|(_, record)| {
            record.owned & Plan::SOURCE_SEGMENT != 0 && classes.contains(&record.class)
        });
        for key in owners.map(|entry| entry.0).collect::<Vec<_>>() {
            self.write_sources(key);
        }
    }
}
