//! Makes a WESL module of each shader in each kind of pass.
//!
//! The graph's code is in the root module, because WESL renames the pipeline constants of any other.

use std::fmt::Write;
use std::sync::Arc;

use bevy::asset::uuid::Uuid;
use bevy::pbr::MeshPipelineKey;
use bevy::platform::collections::{HashMap, HashSet};
use bevy::prelude::*;
use bevy::render::render_resource::{CachedRenderPipelineId, PipelineCache};
use bevy::shader::Source;
use matgraph_store::compiler::{self, PassSource};
use matgraph_store::{Preset, Script, ShaderChoice, ShaderOptions};

use super::looks::Request;
use crate::instances::log;

const IMPORTS: &str = include_str!("wesl/imports.wesl");
const MESH: &str = include_str!("wesl/mesh.wesl");
const SURFACE: &str = include_str!("wesl/surface.wesl");
const PREPASS: &str = include_str!("wesl/prepass.wesl");

/// The high half of the id of each module.
const MODULE_IDS: u64 = u64::from_be_bytes(*b"matgraph");
/// A module waits no longer for a pause in Bevy's builds.
const MOST_FRAMES_HELD: u32 = 60;

/// The passes that call different parts of a material. Shader defs make all other differences.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Pass {
    Forward,
    Gbuffer,
    Depth,
}

pub(super) struct Modules {
    options: ShaderOptions,
    lightmap_exposure: f32,
    /// By [`Pass`].
    sources: [PassSource; 3],
    /// `None` for a shader that does not fit the pass.
    handles: HashMap<(Arc<compiler::Shader>, Pass), Option<Handle<Shader>>>,
    /// The modules that Bevy does not have yet, and the pipelines that wait for those.
    held: HashMap<AssetId<Shader>, Shader>,
    held_pipelines: HashSet<usize>,
    frames_held: u32,
}

impl Pass {
    pub(super) fn of(request: &Request) -> Pass {
        let needs_surface = MeshPipelineKey::NORMAL_PREPASS | MeshPipelineKey::DEFERRED_PREPASS;
        match request.is_prepass {
            false => Pass::Forward,
            true if request.mesh_key.intersects(needs_surface) => Pass::Gbuffer,
            true => Pass::Depth,
        }
    }
}

impl Modules {
    pub(super) fn new(options: ShaderOptions, lightmap_exposure: f32) -> Modules {
        let source = |name: &str, parts: &[&str]| {
            PassSource::new(&Script::new(name, &parts.concat()), &options, &[], None)
                .expect("our passes have sound directives")
        };
        Modules {
            sources: [
                source("forward.wesl", &[MESH, SURFACE, include_str!("wesl/forward.wesl")]),
                source(
                    "gbuffer.wesl",
                    &[MESH, SURFACE, PREPASS, include_str!("wesl/gbuffer.wesl")],
                ),
                source("depth.wesl", &[MESH, PREPASS, include_str!("wesl/depth.wesl")]),
            ],
            options,
            lightmap_exposure,
            handles: default(),
            held: default(),
            held_pipelines: default(),
            frames_held: 0,
        }
    }

    pub(super) fn source(&self, pass: Pass) -> &PassSource {
        &self.sources[pass as usize]
    }

    pub(super) fn module(&mut self, choice: &ShaderChoice, pass: Pass) -> Option<Handle<Shader>> {
        let key = (choice.shader.clone(), pass);
        if let Some(known) = self.handles.get(&key) {
            return known.clone();
        }
        let number = self.handles.len() as u64;
        let handle = self.text(choice, pass).map(|text| {
            // Bevy parses a module to find its imports. The head has them all, and is short.
            let mut shader = Shader::from_wesl(IMPORTS, format!("matgraph/module_{number}.wesl"));
            shader.source = Source::Wesl(text.into());
            let handle = Handle::from(Uuid::from_u64_pair(MODULE_IDS, number));
            self.held.insert(handle.id(), shader);
            handle
        });
        self.handles.insert(key, handle.clone());
        handle
    }

    fn text(&self, choice: &ShaderChoice, pass: Pass) -> Option<String> {
        let wgsl =
            choice.shader.wgsl(Some(self.source(pass)), &self.options).inspect_err(log).ok()?;
        let mut text = format!("{IMPORTS}{wgsl}");
        _ = writeln!(text, "const LIGHTMAP_EXPOSURE = f32({:?});", self.lightmap_exposure);
        // WESL drops a constant that nothing reads, and wgpu refuses a value for one that is absent.
        text += "fn keep_constants() {\n";
        for (name, _) in choice.constants(Preset::Opaque) {
            _ = writeln!(text, "    _ = {name};");
        }
        Some(text + "}\n")
    }

    pub(super) fn note_user(&mut self, module: &Handle<Shader>, pipeline: CachedRenderPipelineId) {
        if self.held.contains_key(&module.id()) {
            self.held_pipelines.insert(pipeline.id());
        }
    }

    /// Gives Bevy the new modules once it builds no other pipeline. A build holds the lock of Bevy's
    /// shaders while it links, and the frame would wait for that.
    pub(super) fn hand_over(&mut self, cache: &mut PipelineCache) {
        if self.held.is_empty() {
            return;
        }
        self.frames_held += 1;
        let is_busy = cache.waiting_pipelines().any(|id| !self.held_pipelines.contains(&id));
        if is_busy && self.frames_held < MOST_FRAMES_HELD {
            return;
        }
        for (id, shader) in self.held.drain() {
            cache.set_shader(id, shader);
        }
        self.held_pipelines.clear();
        self.frames_held = 0;
    }

    /// Bevy's error shows the linked text. Ours has the file and the line of hand-written code.
    pub(super) fn explain_failure(&self, shader: &compiler::Shader) {
        if let Err(diagnostics) = shader.validate(None, &self.options) {
            log(&diagnostics);
        }
    }
}
