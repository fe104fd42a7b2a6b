//! Keeps each instance in the class of its variant, images and state.

use matgraph_codegen::{Assumptions, Sampling, UpdateSlice};
use rustc_hash::FxHashSet;
use slotmap::Key;

use super::Library;
use crate::Error;
use crate::bindings::Pair;
use crate::class::{Class, ClassKey, DrawKey};
use crate::family::VariantKey;
use crate::handles::InstanceKey;
use crate::pool::slot;
use crate::textures::ImageKey;

impl Library {
    /// Moves an instance to its class. Its parent must be in the right one. Without `images` it
    /// keeps its images, or follows its parent's.
    pub(super) fn classify(
        &mut self,
        key: InstanceKey,
        variant: VariantKey,
        images: Option<&[Pair]>,
    ) {
        let record = self.instances.records[key];
        let own_state = self.instances.own_state(key);
        let parent = self.instances.parent(key).map(|parent| self.instances.records[parent].class);
        let image_owner = parent.filter(|_| record.owned & UpdateSlice::SAMPLER_SEGMENT == 0);
        let assumptions = self.assumptions(key, variant, Assumptions::ALL);
        let class = match (image_owner, own_state) {
            (Some(image_owner), None)
                if self.classes.key(image_owner).assumptions == assumptions =>
            {
                self.classes.retain(image_owner)
            }
            _ => {
                let graph = &self.families[self.variants[variant].family].graph;
                let inherited =
                    parent.map_or(graph.state(), |parent| self.classes.key(parent).state);
                let images = images
                    .unwrap_or_else(|| {
                        &self.classes.key(image_owner.unwrap_or(record.class)).images
                    })
                    .to_vec();
                self.acquire_class(DrawKey {
                    variant,
                    images,
                    assumptions,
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
    pub(super) fn assumptions(
        &self,
        key: InstanceKey,
        variant: VariantKey,
        wanted: Assumptions,
    ) -> Assumptions {
        let row = self.table.row(slot(key));
        let variant = &self.variants[variant];
        wanted.in_row(&variant.compiled, &variant.preshader, |at| self.table.floats_from(&row, at))
    }

    fn acquire_class(&mut self, draw_key: DrawKey) -> ClassKey {
        self.classes.acquire(draw_key, |_, draw_key| {
            let variant = &mut self.variants[draw_key.variant];
            variant.users += 1;
            for pair in draw_key.images.iter().flatten() {
                self.textures.retain(pair.0);
            }
            Class::new(self.bindings.arrange(&variant.layout, &draw_key.images, &self.textures))
        })
    }

    /// Tells the sampler slots of an instance that owns them where their images are, and if they are there.
    pub(super) fn write_sampler_slots(&mut self, key: InstanceKey) {
        let class = self.instances.records[key].class;
        let row = self.table.row(slot(key));
        let draw_key = self.classes.key(class);
        let places = self.variants[draw_key.variant]
            .preshader
            .sampler_slots()
            .zip(&self.classes[class].arrangement.bindings);
        for ((at, &binding), pair) in places.zip(&draw_key.images) {
            let tiles = pair.and_then(|pair| self.textures.tiles(pair.0));
            self.table.write(
                &row,
                at,
                &[Sampling::with_tiles(self.table.floats_from(&row, at)[0], tiles), binding as f32],
            );
        }
    }

    /// Writes the sampler slots of every instance that reads an image for which `has_changed` holds.
    pub(super) fn refresh_sampler_slots(&mut self, has_changed: impl Fn(ImageKey) -> bool) {
        let classes = self.classes.iter().filter(|(_, draw_key, _)| {
            draw_key.images.iter().flatten().any(|pair| has_changed(pair.0))
        });
        let classes: FxHashSet<ClassKey> = classes.map(|entry| entry.0).collect();
        let owners = self.instances.records.iter().filter(|(_, record)| {
            record.owned & UpdateSlice::SAMPLER_SEGMENT != 0 && classes.contains(&record.class)
        });
        for key in owners.map(|entry| entry.0).collect::<Vec<_>>() {
            self.write_sampler_slots(key);
        }
    }
}
