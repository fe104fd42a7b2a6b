//! Bakes the images that a pack stores, and says what replaces each texture there.
//!
//! Only the images that will be stored are baked, since a later build can reuse only those.

use std::sync::atomic::{AtomicUsize, Ordering};

use indexmap::IndexMap;
use matgraph_graph::{Diagnostic, Texture};
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::PackReport;
use super::baking::{Baked, Baker};
use super::usage::{TextureOwner, Usage, needs_baking};

/// How many images are baked at once. Each holds its image in memory, and all share the cores for
/// their blocks.
const IMAGES_AT_ONCE: usize = 4;

/// The baked images, by their raw textures.
#[derive(Default)]
pub(super) struct PackedImages(IndexMap<Texture, (Usage, Baked)>);

impl PackedImages {
    /// Bakes the images. A composite with a part that cannot be read is taken apart. Each build
    /// then tries that part again and warns of it, and reuses the other parts.
    pub(super) fn bake(
        owners: &mut [TextureOwner<'_>],
        baker: &Baker<'_>,
        progress: &(dyn Fn(usize, usize) + Sync),
    ) -> Result<PackedImages, Diagnostic> {
        let mut images = PackedImages::default();
        loop {
            images.bake_missing(wanted_images(owners, baker), baker, progress)?;
            let has_failed = |composite: &Texture| {
                images.0.get(&composite.raw()).is_some_and(|(_, baked)| baked.image.is_none())
            };
            let mut has_changed = false;
            for owner in owners.iter_mut() {
                has_changed |= owner.unjoin(has_failed);
            }
            if !has_changed {
                return Ok(images);
            }
        }
    }

    /// Bakes the `wanted` images that are not there yet, and drops all others.
    fn bake_missing(
        &mut self,
        wanted: IndexMap<Texture, Usage>,
        baker: &Baker<'_>,
        progress: &(dyn Fn(usize, usize) + Sync),
    ) -> Result<(), Diagnostic> {
        self.0.retain(|texture, (usage, _)| wanted.get(texture) == Some(usage));
        let (done, all) = (AtomicUsize::new(self.0.len()), wanted.len());
        let missing: Vec<_> =
            wanted.into_iter().filter(|(texture, _)| !self.0.contains_key(texture)).collect();
        let bake = |(texture, usage): &(Texture, Usage)| {
            let baked = baker.bake(texture, *usage)?;
            progress(done.fetch_add(1, Ordering::Relaxed) + 1, all);
            Ok((texture.clone(), (*usage, baked)))
        };
        for batch in missing.chunks(IMAGES_AT_ONCE) {
            self.0.extend(batch.par_iter().map(bake).collect::<Result<Vec<_>, Diagnostic>>()?);
        }
        Ok(())
    }

    pub(super) fn report(&self, report: &mut PackReport) {
        // Copies of one file get one name, and are stored once.
        let mut names = FxHashSet::default();
        for (_, baked) in self.0.values() {
            if baked.image.as_ref().is_some_and(|image| names.insert(image.path())) {
                report.images += 1;
                if baked.is_new {
                    report.new_images += 1;
                }
            }
            report.warnings.extend(baked.warnings.iter().cloned());
        }
    }

    /// The texture that replaces one of an owner's in the pack. An image that could not be read
    /// becomes no texture.
    pub(super) fn substitute(
        &self,
        texture: &Texture,
        owner: &TextureOwner<'_>,
        baker: &Baker<'_>,
    ) -> Texture {
        if !needs_baking(texture) {
            return texture.clone();
        }
        let image = |texture: &Texture| self.0.get(&texture.raw())?.1.image.as_ref();
        let found = match owner.composite_of(texture) {
            Some(whole) => whole
                .composite()
                .zip(image(whole))
                .map(|(composite, image)| composite.view(texture, image)),
            None => image(texture).cloned(),
        };
        found.map_or_else(Texture::none, |found| found.encoded_as(&baker.stated(texture)))
    }
}

/// The images and composites that the owners store, by the raw texture.
fn wanted_images(owners: &[TextureOwner<'_>], baker: &Baker<'_>) -> IndexMap<Texture, Usage> {
    let mut usages = IndexMap::new();
    for owner in owners {
        owner.add_usages(&mut usages, baker);
    }
    let mut wanted = IndexMap::new();
    for owner in owners {
        for &texture in owner.stored.iter().filter(|texture| needs_baking(texture)) {
            let image = owner.composite_of(texture).unwrap_or(texture);
            let usage: Usage = usages.get(&image.raw()).copied().unwrap_or_default();
            wanted.entry(image.raw()).or_insert(usage.or_whole(&baker.stated(image)));
        }
    }
    wanted
}
