//! The cache of shader modules and pipelines, and the jobs that build them.
//!
//! A module is the WGSL of one pass with one shader. A pipeline is a module with targets, a render
//! state and assumptions.
//!
//! - No value of any material is part of a key, so materials share entries.
//! - Entries are counted by their users, and freed with the last.
//! - A failure is cached like a success, so a broken pipeline is not built again in every frame.

mod build;
mod descriptor;
mod state;

use std::sync::Arc;

use matgraph_graph::Diagnostics;
use matgraph_store::compiler::Shader;
use matgraph_store::pool::Pool;
use matgraph_store::{PackCaches, ShaderChoice};

pub(crate) use self::build::{Builder, HostPass, Pipeline};
use self::build::{Module, Order};
pub use self::descriptor::PassDescriptor;
pub(crate) use self::state::PipelineState;
use crate::checked::Verdict;
use crate::jobs::{Dispatcher, Priority};
use crate::workers::{WorkCount, Workers};

slotmap::new_key_type! {
    struct ModuleKey;
    pub(crate) struct PipelineKey;
}

pub(crate) type Built = Result<Pipeline, Diagnostics>;

/// What to build.
pub(crate) struct PipelineRequest<'r> {
    /// The shader, already cut for the pass.
    pub(crate) choice: ShaderChoice,
    pub(crate) pass: &'r Arc<HostPass>,
    pub(crate) state: PipelineState,
    /// The name of the first material that asks, for labels.
    pub(crate) material: &'r str,
    pub(crate) caches: &'r PackCaches,
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct ModuleId {
    shader: Arc<Shader>,
    source_number: u32,
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct PipelineId {
    choice: ShaderChoice,
    pass_number: u32,
    state: PipelineState,
}

struct Entry {
    module: ModuleKey,
    /// The result, or `None` while a worker is building it. Failures are kept too, so that none is
    /// built again in every frame.
    built: Option<Built>,
}

/// A pipeline that may still turn out invalid. A browser says that only later, and using an invalid
/// one would void the host's frame.
struct Attempt {
    built: Built,
    verdict: Verdict,
    order: Order,
}

pub(crate) struct Pipelines {
    pub(crate) builder: Arc<Builder>,
    workers: Workers<PipelineKey, Attempt>,
    /// The pipelines whose verdicts are still to come.
    unjudged: Vec<(PipelineKey, Attempt)>,
    modules: Pool<ModuleKey, ModuleId, Arc<Module>>,
    entries: Pool<PipelineKey, PipelineId, Entry>,
    /// Whether the caller will wait, and so may as well do the work itself.
    pub(crate) is_blocking: bool,
}

/// How many modules and finished pipelines draw materials.
pub(crate) struct PipelineCount {
    pub(crate) modules: usize,
    pub(crate) pipelines: usize,
}

impl PipelineRequest<'_> {
    fn id(&self) -> PipelineId {
        PipelineId {
            choice: self.choice.clone(),
            pass_number: self.pass.number,
            state: self.state.clone(),
        }
    }
}

impl Pipelines {
    pub(crate) fn new(builder: Builder, dispatcher: Dispatcher) -> Pipelines {
        Pipelines {
            builder: builder.into(),
            workers: Workers::new(dispatcher),
            unjudged: Vec::new(),
            modules: Pool::default(),
            entries: Pool::default(),
            is_blocking: false,
        }
    }

    /// Counts a user of a pipeline, which a worker builds if it is new.
    pub(crate) fn acquire(
        &mut self,
        request: &PipelineRequest<'_>,
        priority: Priority,
    ) -> PipelineKey {
        let key = self.entries.acquire(request.id(), |key, _| {
            let id = ModuleId {
                shader: request.choice.shader.clone(),
                source_number: request.pass.source_number,
            };
            let module = self.modules.acquire(id, |_, _| Arc::default());
            let order = Order::new(request, self.modules[module].clone());
            let builder = self.builder.clone();
            // A pipeline that is built ahead for all materials goes first, since it lets every one
            // of them show.
            let cost = if request.material.is_empty() { 0 } else { request.choice.build_cost() };
            self.workers.queue(key, priority, cost, move || {
                let (built, verdict) = Verdict::on(|| builder.pipeline(&order));
                Attempt { built, verdict, order }
            });
            Entry { module, built: None }
        });
        if priority == Priority::Needed && self.entries[key].built.is_none() {
            self.workers.hurry(&key);
        }
        self.hand_over();
        key
    }

    /// A pipeline that someone has asked for.
    pub(crate) fn find(&self, request: &PipelineRequest<'_>) -> Option<PipelineKey> {
        self.entries.find(&request.id())
    }

    pub(crate) fn is_interpreter(&self, key: PipelineKey) -> bool {
        self.entries.key(key).choice.shader.is_interpreter()
    }

    pub(crate) fn is_pending(&self, key: PipelineKey) -> bool {
        self.entries.get(key).is_some_and(|entry| entry.built.is_none())
    }

    pub(crate) fn retain(&mut self, key: PipelineKey) -> PipelineKey {
        self.entries.retain(key)
    }

    pub(crate) fn release(&mut self, key: PipelineKey) {
        if let Some((_, entry)) = self.entries.release(key) {
            self.modules.release(entry.module);
            if entry.built.is_none() {
                self.workers.cancel(|&queued| queued == key);
            }
        }
    }

    /// A finished pipeline, or `None` before it is built and after it is freed.
    #[inline]
    pub(crate) fn get(&self, key: PipelineKey) -> Option<&Built> {
        self.entries.get(key)?.built.as_ref()
    }

    pub(crate) fn is_ready(&self, key: PipelineKey) -> bool {
        matches!(self.get(key), Some(Ok(_)))
    }

    /// Gives the workers the jobs that a blocking caller queued but did not wait for.
    pub(crate) fn hand_over(&mut self) {
        if !self.is_blocking {
            self.workers.hand_over();
        }
    }

    pub(crate) fn finish(&self) {
        self.workers.finish();
    }

    pub(crate) fn work(&self) -> WorkCount {
        let WorkCount { pending, done } = self.workers.count();
        WorkCount { pending: pending + self.unjudged.len(), done: done - self.unjudged.len() }
    }

    /// Takes in what the workers have built, and returns whether there was anything. No caller asks
    /// how an interpreter's build turned out, so its errors become warnings.
    pub(crate) fn receive(&mut self, warnings: &mut Diagnostics) -> bool {
        let mut arrived = std::mem::take(&mut self.unjudged);
        arrived.extend(self.workers.take());
        let mut has_any = false;
        for (key, mut attempt) in arrived {
            if !attempt.verdict.poll() && !self.is_blocking {
                self.unjudged.push((key, attempt));
                continue;
            }
            has_any = true;
            if self.entries.get(key).is_none() {
                continue;
            }
            let Attempt { mut built, mut verdict, order } = attempt;
            if let Some(cause) = verdict.take_cause() {
                built = Err(self.builder.explain(&order, cause));
            }
            verdict.abandon();
            if let Err(errors) = &built
                && self.entries.key(key).choice.shader.is_interpreter()
            {
                warnings.extend(errors.iter().cloned());
            }
            self.entries[key].built = Some(built);
        }
        has_any
    }

    pub(crate) fn count(&self) -> PipelineCount {
        let modules = self.modules.iter().filter(|(_, id, _)| !id.shader.is_blank());
        let pipelines = self
            .entries
            .iter()
            .filter(|&(key, id, _)| self.is_ready(key) && !id.choice.shader.is_blank());
        PipelineCount { modules: modules.count(), pipelines: pipelines.count() }
    }
}
