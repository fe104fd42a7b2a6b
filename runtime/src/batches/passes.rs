//! The host's passes, and what each draws of a material.

use std::sync::Arc;

use matgraph_graph::{Diagnostics, Graph, RenderState, Script};
use matgraph_store::{Error, Owner, ShaderChoice, ShaderOptions, Store};
use slotmap::SlotMap;

use crate::handles::PassKey;
use crate::jobs::Priority;
use crate::pipelines::{Builder, HostPass, PipelineKey, PipelineRequest, PipelineState, Pipelines};
use crate::{Pass, PassDescriptor};

pub(crate) struct Passes {
    /// Marks passes and batches, so that those of another library or an earlier device are refused.
    pub(crate) device: Owner,
    entries: SlotMap<PassKey, PassEntry>,
    versions: u32,
}

pub(crate) struct PassEntry {
    pub(crate) current: Arc<HostPass>,
    /// The interpreters that the pass keeps.
    pub(super) warm: Vec<Warm>,
    /// The pass's variants for the extra passes of materials.
    pub(crate) extra: Vec<Pass>,
}

/// What a pass builds ahead, to draw materials whose pipelines are not ready.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Warmth {
    Interpreter,
    StandIn,
}

pub(super) struct Warm {
    pub(super) warmth: Warmth,
    pub(super) state: PipelineState,
    pub(super) interpreter: ShaderChoice,
    pub(super) pipeline: PipelineKey,
}

/// How a pass draws a material.
pub(crate) struct Drawn {
    /// The render state of the material, or of its extra pass.
    pub(crate) state: RenderState,
    pub(crate) in_pass: PipelineState,
}

impl Warmth {
    pub(super) fn choice(self, interpreter: &ShaderChoice) -> ShaderChoice {
        match self {
            Warmth::Interpreter => interpreter.clone(),
            Warmth::StandIn => interpreter.as_stand_in(),
        }
    }
}

impl PassEntry {
    pub(super) fn is_warm(&self, warmth: Warmth, state: &PipelineState) -> bool {
        self.warm.iter().any(|warm| warm.warmth == warmth && warm.state == *state)
    }

    pub(super) fn warm(
        &mut self,
        warmth: Warmth,
        state: &PipelineState,
        interpreter: &ShaderChoice,
        pipelines: &mut Pipelines,
        store: &Store,
    ) {
        if self.warm.iter().any(|warm| {
            (warm.warmth, &warm.state, &warm.interpreter) == (warmth, state, interpreter)
        }) {
            return;
        }
        let choice = warmth.choice(interpreter);
        let request = PipelineRequest {
            choice: choice.with_cut(choice.shader.clone(), &self.current.source),
            pass: &self.current,
            state: state.clone(),
            material: "",
            caches: store.pack_caches(),
        };
        let pipeline = pipelines.acquire(&request, Priority::Needed);
        self.warm.push(Warm {
            warmth,
            state: state.clone(),
            interpreter: interpreter.clone(),
            pipeline,
        });
    }
}

impl Passes {
    pub(super) fn new() -> Passes {
        Passes { device: Owner::unique(), entries: SlotMap::default(), versions: 0 }
    }

    #[inline]
    pub(crate) fn key(&self, pass: Pass) -> Result<PassKey, Error> {
        let is_live = pass.device == self.device && self.entries.contains_key(pass.key);
        if is_live { Ok(pass.key) } else { Err(Error::StaleHandle) }
    }

    pub(super) fn keys(&self) -> Vec<PassKey> {
        self.entries.keys().collect()
    }

    pub(super) fn find(&self, descriptor: &PassDescriptor) -> Option<Pass> {
        let (key, _) =
            self.entries.iter().find(|(_, entry)| entry.current.descriptor == *descriptor)?;
        Some(Pass { device: self.device, key })
    }

    pub(super) fn insert(
        &mut self,
        descriptor: PassDescriptor,
        builder: &Builder,
    ) -> Result<Pass, Diagnostics> {
        let current = self.version(descriptor, builder)?;
        let key = self.entries.insert(PassEntry { current, warm: Vec::new(), extra: Vec::new() });
        Ok(Pass { device: self.device, key })
    }

    pub(super) fn remove(&mut self, key: PassKey) -> Option<PassEntry> {
        self.entries.remove(key)
    }

    /// Gives new code to every pass whose script has the same path, or to none if it is not valid in one.
    pub(super) fn reload(
        &mut self,
        script: &Script,
        builder: &Builder,
    ) -> Result<Vec<PassKey>, Diagnostics> {
        let mut reloaded = Vec::new();
        for key in self.keys() {
            let old = &self.entries[key].current.descriptor;
            if old.script.source().path() == script.source().path() && old.script != *script {
                let version = self
                    .version(PassDescriptor { script: script.clone(), ..old.clone() }, builder)?;
                builder.validate(&version)?;
                reloaded.push((key, version));
            }
        }
        let keys = reloaded.iter().map(|&(key, _)| key).collect();
        for (key, version) in reloaded {
            self.entries[key].current = version;
        }
        Ok(keys)
    }

    fn version(
        &mut self,
        descriptor: PassDescriptor,
        builder: &Builder,
    ) -> Result<Arc<HostPass>, Diagnostics> {
        self.versions += 1;
        let others = self.entries.values().map(|entry| &*entry.current);
        builder.pass(descriptor, self.versions, others).map(Arc::new)
    }

    /// How a pass draws a graph in this state, or `None` if it draws nothing of it.
    pub(crate) fn drawn(
        &self,
        key: PassKey,
        graph: &Graph,
        own: RenderState,
        options: &ShaderOptions,
    ) -> Option<Drawn> {
        let pass = &self.entries[key].current;
        let (state, target) = match pass.descriptor.extra {
            Some(extra) => (graph.extra_passes().get(usize::from(extra))?.state(), None),
            None => (own, graph.target()),
        };
        if !pass.source.draws(target, options)
            || graph.skipped_passes().any(|name| name == pass.descriptor.name)
        {
            return None;
        }
        Some(Drawn { state, in_pass: PipelineState::of(state, pass)? })
    }
}

impl std::ops::Index<PassKey> for Passes {
    type Output = PassEntry;

    fn index(&self, key: PassKey) -> &PassEntry {
        &self.entries[key]
    }
}

impl std::ops::IndexMut<PassKey> for Passes {
    fn index_mut(&mut self, key: PassKey) -> &mut PassEntry {
        &mut self.entries[key]
    }
}
