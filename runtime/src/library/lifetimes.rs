//! Frees what has lost its last user, and moves everything to a new device.

use super::Library;
use super::rows::Owned;
use crate::bindings::Bindings;
use crate::class::{Class, ClassKey};
use crate::handles::{InstanceKey, Owner};
use crate::pipelines::Pipelines;
use crate::tier;

pub(super) enum Retired {
    Instance(InstanceKey, Owned),
    /// It counts as a user of the class.
    Class(ClassKey),
}

/// Where the lists that a call adds to ended before it.
#[derive(Clone, Copy)]
pub(super) struct Checkpoint {
    retired: usize,
    warnings: usize,
}

impl Library {
    /// Frees at once whatever has no user, as after a level is unloaded.
    pub fn collect(&mut self) {
        self.expire(u64::MAX);
        self.pipelines.caches.retain(|cache| cache.is_wanted());
    }

    /// Moves to a new device, as after the old one is lost. Every template, instance, parameter,
    /// global and id stays, and so does [`set_blocking`](Library::set_blocking). Images are read
    /// again, and shaders are planned for the new device.
    ///
    /// Passes, batches and host textures belonged to the old device: add, warm and set them again.
    pub fn rebuild(&mut self, device: &wgpu::Device, queue: &wgpu::Queue) {
        self.plan_pending();
        self.collect();
        let old_plan_limits = self.plan_limits();
        self.device = device.clone();
        self.queue = queue.clone();
        self.device_id = Owner::new();
        self.wanted.pipeline_cache = None;
        self.options = tier::fitted(&self.wanted, device);
        self.textures.move_to(device, queue, &self.options);
        self.bindings = Bindings::new(device, &self.options);
        let caches = std::mem::take(&mut self.pipelines.caches);
        self.pipelines = Pipelines::new(
            device,
            &self.options,
            &self.bindings.layouts,
            std::mem::take(&mut self.pipelines.shaders),
        );
        self.pipelines.caches = caches;
        self.set_blocking(self.wants_blocking);
        self.uses.clear();
        for variant in self.variants.values_mut() {
            variant.replayed.clear();
        }
        for (_, draw_key, class) in self.classes.iter_mut() {
            let program = &self.variants[draw_key.variant].layout;
            *class = Class::new(self.bindings.arrange(program, &draw_key.images, &self.textures));
        }
        if self.plan_limits() != old_plan_limits {
            self.plan_again();
        }
        self.move_table();
    }

    pub(super) fn checkpoint(&self) -> Checkpoint {
        Checkpoint { retired: self.retired.len(), warnings: self.warnings.len() }
    }

    /// Drops what a refused call has left behind. No frame has drawn it, so it needs no grace period.
    pub(super) fn discard_since(&mut self, checkpoint: Checkpoint) {
        for (_, retired) in self.retired.split_off(checkpoint.retired) {
            self.free(retired);
        }
        let warnings = std::mem::take(&mut self.warnings);
        self.warnings.extend(warnings.into_iter().take(checkpoint.warnings));
    }

    pub(super) fn remove_key(&mut self, removed: InstanceKey) {
        let descendants: Vec<InstanceKey> = self.instances.subtree(removed).skip(1).collect();
        let owned = self.disown(removed);
        let class = self.instances.records[removed].class;
        self.instances.retire(removed);
        self.template_files.remove(&removed);
        self.retired.push_back((self.frame, Retired::Instance(removed, owned)));
        self.leave_class(class);
        self.changes += 1;
        for key in descendants {
            self.rewrite(key, self.draw_key(key).variant);
        }
    }

    pub(super) fn leave_class(&mut self, class: ClassKey) {
        self.classes[class].left_in = self.frame;
        match self.classes.users(class) {
            1 => self.retired.push_back((self.frame, Retired::Class(class))),
            _ => drop(self.classes.release(class)),
        }
    }

    /// Frees what lost its last user before a frame.
    pub(super) fn expire(&mut self, before: u64) {
        while let Some((_, retired)) = self.retired.pop_front_if(|entry| entry.0 < before) {
            match retired {
                // The class was used again in the meantime.
                Retired::Class(class) if self.classes[class].left_in >= before => {
                    self.leave_class(class)
                }
                _ => self.free(retired),
            }
        }
    }

    fn free(&mut self, retired: Retired) {
        match retired {
            Retired::Instance(key, owned) => {
                for (start, chunks) in owned {
                    self.table.space.release(start, chunks);
                }
                self.instances.free(key);
            }
            Retired::Class(class) => self.release_class(class),
        }
    }

    fn release_class(&mut self, key: ClassKey) {
        let Some((draw_key, class)) = self.classes.release(key) else { return };
        let held = class.drawings.into_iter().flat_map(|drawing| {
            [drawing.own, drawing.earlier]
                .into_iter()
                .flatten()
                .map(|kept| kept.0)
                .chain(drawing.specialized)
        });
        for kept in held {
            self.pipelines.release(kept);
        }
        for group in class.groups.into_iter().flatten() {
            self.bindings.groups.release(group);
        }
        for (image, _) in draw_key.images.into_iter().flatten() {
            if self.textures.release(image) {
                self.bindings.invalidate_arrays();
            }
        }
        self.release_variant(draw_key.variant);
    }
}
