//! Answers Bevy's requests for pipelines, and warms the interpreter while it has no others to build.

use std::sync::Arc;

use bevy::material::MaterialProperties;
use bevy::material::key::ErasedMaterialPipelineKey;
use bevy::mesh::MeshVertexBufferLayoutRef;
use bevy::pbr::{MeshPipeline, PrepassPipeline};
use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use bevy::render::render_resource::{
    CachedPipelineState, CachedRenderPipelineId, PipelineCache, SpecializedMeshPipelineError,
};
use bevy::render::renderer::RenderDevice;
use bevy::shader::ShaderCacheError;
use matgraph_store::ShaderChoice;

use super::descriptor::{self, Outline, PipelineKey};
use super::groups;
use super::looks::{Candidate, Code, Lobes, Look, Looks, Request, Role};
use super::modules::{Modules, Pass};
use crate::MatgraphPlugin;

type Outcome = Result<CachedRenderPipelineId, SpecializedMeshPipelineError>;

#[derive(Resource)]
pub(super) struct Pipelines {
    ids: HashMap<PipelineKey, CachedRenderPipelineId>,
    /// The first pipeline of each outline. It keeps an entity on screen after a value has turned a lobe on.
    by_outline: HashMap<Outline, CachedRenderPipelineId>,
    building: Vec<(CachedRenderPipelineId, PipelineKey)>,
    /// The interpreter's pipeline for each kind of request that there has been, unless it is queued.
    to_warm: Vec<PipelineKey>,
    warms_interpreter: bool,
    modules: Modules,
}

pub(super) fn specialize_main(
    world: &mut World,
    key: ErasedMaterialPipelineKey,
    layout: &MeshVertexBufferLayoutRef,
    _properties: &Arc<MaterialProperties>,
) -> Outcome {
    let request = Request {
        is_prepass: false,
        mesh_key: key.mesh_key.downcast(),
        vertex_layout: layout.clone(),
    };
    specialize(world, key.material_key.to_key(), request)
}

pub(super) fn specialize_prepass(
    world: &mut World,
    key: &ErasedMaterialPipelineKey,
    layout: &MeshVertexBufferLayoutRef,
    _properties: &Arc<MaterialProperties>,
) -> Outcome {
    let request = Request {
        is_prepass: true,
        mesh_key: key.mesh_key.downcast(),
        vertex_layout: layout.clone(),
    };
    specialize(world, key.material_key.to_key(), request)
}

fn specialize(world: &mut World, number: u32, request: Request) -> Outcome {
    let Some(look) = world.resource::<Looks>().by_number.get(&number) else {
        return Ok(CachedRenderPipelineId::INVALID);
    };
    if let Some(&id) = look.queued.get(&request) {
        return Ok(id);
    }
    world.resource_scope(|world, mut looks: Mut<Looks>| {
        let look = looks.by_number.get_mut(&number).expect("it was just found");
        world.resource_scope(|world, mut pipelines: Mut<Pipelines>| {
            pipelines.answer(look, request, world)
        })
    })
}

/// Runs after the frame's requests, and before Bevy starts on its queue.
pub(super) fn start_pipelines(
    mut pipelines: ResMut<Pipelines>,
    mut cache: ResMut<PipelineCache>,
    main: Res<MeshPipeline>,
    prepass: Res<PrepassPipeline>,
) {
    let Pipelines { building, modules, .. } = &mut *pipelines;
    building.retain(|(id, key)| match cache.get_render_pipeline_state(*id) {
        CachedPipelineState::Ok(_) => false,
        CachedPipelineState::Err(
            ShaderCacheError::ProcessShaderError(_) | ShaderCacheError::CreateShaderModule(_),
        ) => {
            modules.explain_failure(&key.choice.shader);
            false
        }
        _ => true,
    });
    if pipelines.building.is_empty()
        && let Some(key) = pipelines.to_warm.pop()
    {
        // The request has succeeded for another shader, so the mesh has all that it needs.
        _ = pipelines.queue(key, &cache, &main, &prepass);
    }
    pipelines.modules.hand_over(&mut cache);
}

impl Pipelines {
    pub(super) fn new(plugin: &MatgraphPlugin, device: &RenderDevice) -> Pipelines {
        let options = super::store_options(device).unwrap_or_default().shader;
        Pipelines {
            ids: default(),
            by_outline: default(),
            building: default(),
            to_warm: default(),
            warms_interpreter: plugin.warms_interpreter,
            modules: Modules::new(options, plugin.lightmap_exposure),
        }
    }

    pub(super) fn count(&self) -> usize {
        self.ids.len()
    }

    pub(super) fn pending_count(&self) -> usize {
        self.building.len() + self.to_warm.len()
    }

    /// Queues the look's quickest shader, and lists the pipelines that can draw until it is built.
    fn answer(&mut self, look: &mut Look, request: Request, world: &World) -> Outcome {
        let keys = |code: &Code| -> Vec<PipelineKey> {
            code.shaders.iter().map(|choice| self.key(look, code, choice, &request)).collect()
        };
        let own = keys(&look.key.own);
        let previous = look.key.previous.iter().flat_map(keys).collect::<Vec<_>>();
        let interpreter = look.key.interpreter.as_ref().map(|choice| {
            // Graphs with and without these lobes must find one pipeline. Anisotropy cannot join
            // them, since Bevy's code for it narrows every highlight.
            let lobes = Lobes { coat: true, translucency: true, ..look.key.own.lobes };
            self.key(look, &Code { lobes, ..look.key.own.clone() }, choice, &request)
        });

        let id =
            self.queue(own[0].clone(), world.resource(), world.resource(), world.resource())?;
        let found = |key, role| Some(Candidate { pipeline: *self.ids.get(key)?, role });
        let mut candidates: Vec<_> = own.iter().filter_map(|key| found(key, Role::Own)).collect();
        let interpreted = |role| interpreter.as_ref().and_then(|key| found(key, role));
        candidates.extend(interpreted(Role::Interpreter).filter(|_| look.key.is_interpretable));
        candidates.extend(previous.iter().filter_map(|key| found(key, Role::Previous)));
        let alike = own.iter().filter_map(|key| self.by_outline.get(&key.outline()));
        candidates.extend(alike.map(|&pipeline| Candidate { pipeline, role: Role::Approximation }));
        candidates.extend(interpreted(Role::Approximation));
        look.candidates.insert(id, candidates);
        look.queued.insert(request, id);

        if let Some(key) = interpreter.filter(|_| self.warms_interpreter)
            && !self.ids.contains_key(&key)
            && !self.to_warm.contains(&key)
        {
            self.to_warm.push(key);
        }
        Ok(id)
    }

    fn key(
        &self,
        look: &Look,
        code: &Code,
        choice: &ShaderChoice,
        request: &Request,
    ) -> PipelineKey {
        let pass = Pass::of(request);
        let coverage = descriptor::coverage(&look.key.state, request);
        PipelineKey {
            choice: look.draw_key.cut(choice, self.modules.source(pass), coverage),
            request: request.clone(),
            state: descriptor::state_in_pass(look.key.state, request),
            coverage,
            lobes: if pass == Pass::Depth { default() } else { code.lobes },
            moves_depth: code.moves_depth,
            layout: groups::layout(&code.bindings),
        }
    }

    fn queue(
        &mut self,
        key: PipelineKey,
        cache: &PipelineCache,
        main: &MeshPipeline,
        prepass: &PrepassPipeline,
    ) -> Outcome {
        if let Some(&id) = self.ids.get(&key) {
            return Ok(id);
        }
        let Some(module) = self.modules.module(&key.choice, Pass::of(&key.request)) else {
            return Ok(CachedRenderPipelineId::INVALID);
        };
        let id = cache.queue_render_pipeline(key.descriptor(module.clone(), main, prepass)?);
        self.modules.note_user(&module, id);
        self.building.push((id, key.clone()));
        self.by_outline.entry(key.outline()).or_insert(id);
        self.ids.insert(key, id);
        Ok(id)
    }
}
