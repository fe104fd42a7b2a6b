//! Keeps sampler slots in step with the images that they name, and updates them as those images
//! arrive.

use matgraph_codegen::{Location, Sampling, UpdateSlice};

use super::Rows;
use crate::ImageState;
use crate::bindings::SampledImage;
use crate::classes::{SamplerSlot, Samplers, arrange};
use crate::handles::{ClassKey, ImageKey, InstanceKey};
use crate::variants::VariantKey;

/// Gives new images to an instance that owns its sampler slots, and moves it to the class that has
/// those images.
pub(super) fn replace(
    rows: &mut Rows,
    key: InstanceKey,
    variant: VariantKey,
    samplings: &[(Location, Sampling)],
) {
    let slot = |(_, sampling): &(Location, Sampling)| SamplerSlot {
        sampled: SampledImage::acquire(sampling, &mut rows.images),
        word: sampling.word(None) as u32,
    };
    let wanted: Vec<SamplerSlot> = samplings.iter().map(slot).collect();
    let acquired: Vec<ImageKey> =
        wanted.iter().filter_map(|slot| Some(slot.sampled?.image)).collect();
    let samplers = match with_old_images(rows, key, variant, &wanted) {
        Some(shown) => Samplers { shown, awaited: Some(wanted) },
        None => Samplers { shown: wanted, awaited: None },
    };
    // The instance's assumptions are read from these words.
    let row = rows.row(key);
    for ((at, _), slot) in samplings.iter().zip(&samplers.shown) {
        rows.table.write(&row, *at, &[slot.word as f32]);
    }
    rows.classify(key, variant, Some(samplers));
    for image in acquired {
        rows.images.release(image);
    }
    write(rows, key);
}

/// The wanted slots, with the instance's old image wherever the new one is still on its way.
/// Returns `None` if that changes nothing, or if the bind group has no room for such a mix.
fn with_old_images(
    rows: &Rows,
    key: InstanceKey,
    variant: VariantKey,
    wanted: &[SamplerSlot],
) -> Option<Vec<SamplerSlot>> {
    let old = rows.classes.identity(rows.instances.class(key)?);
    if old.variant != variant {
        return None;
    }
    let state = |slot: &SamplerSlot| slot.sampled.map(|sampled| rows.images.state(sampled.image));
    let pick = |(new, old): (&SamplerSlot, &SamplerSlot)| {
        let keeps_old = state(new) == Some(ImageState::Pending)
            && state(old).and_then(ImageState::layout).is_some();
        if keeps_old { *old } else { *new }
    };
    let shown: Vec<SamplerSlot> = wanted.iter().zip(&old.samplers.shown).map(pick).collect();
    let layout = &rows.variants[variant].layout;
    (shown != wanted && arrange(&shown, layout, &rows.images, &rows.options).fits.is_ok())
        .then_some(shown)
}

/// Writes into an instance's own sampler slots where each image is bound, and whether it has
/// arrived.
fn write(rows: &mut Rows, key: InstanceKey) {
    let (class, row) = (rows.class(key), rows.row(key));
    let identity = rows.classes.identity(class);
    let locations = rows.variants[identity.variant].preshader.sampler_slots();
    let numbers = &rows.classes[class].arrangement.numbers;
    for ((at, &number), slot) in locations.zip(numbers).zip(&identity.samplers.shown) {
        let layout = slot.sampled.and_then(|sampled| rows.images.state(sampled.image).layout());
        let words = [Sampling::with_layout(slot.word as f32, layout), number as f32];
        if !rows.table.floats_from(&row, at).starts_with(&words) {
            rows.table.write(&row, at, &words);
        }
    }
}

/// Lists an instance in its class as one that owns sampler slots, so that an arrival finds it.
pub(super) fn note_owner(rows: &mut Rows, key: InstanceKey) {
    let class = rows.class(key);
    if rows.classes.identity(class).samplers.images().next().is_none() {
        return;
    }
    rows.classes[class].slot_owners.push(key);
    // Stale entries are removed only when the list has doubled, which keeps the cost of each push
    // constant.
    if rows.classes[class].slot_owners.len() > 2 * rows.classes.users(class) + 8 {
        tidy_owners(rows, class);
    }
}

fn tidy_owners(rows: &mut Rows, class: ClassKey) {
    let owners = &mut rows.classes[class].slot_owners;
    owners.retain(|&key| {
        rows.instances.class(key) == Some(class)
            && rows.instances.records[key].owned & UpdateSlice::SAMPLER_SEGMENT != 0
    });
    owners.sort_unstable();
    owners.dedup();
}

/// Records how far the host has got with an image. Only the instances that read or await it are
/// touched.
pub(crate) fn set_image(rows: &mut Rows, image: ImageKey, state: ImageState) {
    if !rows.images.set_state(image, state) {
        return;
    }
    for class in rows.images.readers(image).collect::<Vec<_>>() {
        tidy_owners(rows, class);
        let is_awaiting = rows.classes.identity(class).samplers.awaited.is_some();
        for owner in rows.classes[class].slot_owners.clone() {
            if !is_awaiting {
                write(rows, owner);
                continue;
            }
            for key in rows.subtree(owner) {
                rows.run(key, rows.identity(key).variant, None);
            }
        }
        // The host may be waiting for this image to leave the previous look.
        if rows.classes.identity(class).previous.is_some() {
            rows.classes.undescribed.push(class);
        }
    }
}

/// Whether a class shows the images that its values ask for, or knows that they are absent.
pub(crate) fn are_settled(rows: &Rows, class: ClassKey) -> bool {
    let mut wanted = rows.classes.identity(class).samplers.wanted().iter();
    wanted.all(|slot| {
        slot.sampled.is_none_or(|own| rows.images.state(own.image) != ImageState::Pending)
    })
}
