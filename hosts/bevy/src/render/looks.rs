//! A *look* is all that two entities must have in common to share a draw call, besides their mesh.
//! Classes with equal looks have one number, which Bevy takes for that of a bind group.

use std::sync::Arc;

use bevy::material::key::{ErasedMaterialKey, ErasedMeshPipelineKey};
use bevy::material::{MaterialProperties, OpaqueRendererMethod, RenderPhaseType};
use bevy::mesh::MeshVertexBufferLayoutRef;
use bevy::pbr::{MeshPipelineKey, PreparedMaterial, PrepassVertexShader};
use bevy::platform::collections::{HashMap, HashSet};
use bevy::prelude::*;
use bevy::render::material_bind_groups::{
    MaterialBindGroupIndex, MaterialBindGroupSlot, MaterialBindingId,
};
use bevy::render::render_resource::{CachedRenderPipelineId, PipelineCache};
use matgraph_store::state::Cull;
use matgraph_store::{
    Bindings, ClassId, DrawKey, Events, Instance, Lobe, Preset, RenderState, ShaderChoice, Store,
};

use super::draw::DrawFunctionIds;
use super::pipelines;
use super::scene::{SCENE_COLOR, SCENE_DEPTH};
use crate::instances::{ALIVE, Drawn};

/// Bevy's slot has 16 bits. Each *bank* of so many ids has bind groups whose rows start at its first.
pub(super) const BANK_IDS: u32 = 1 << 16;

#[derive(Resource, Default)]
pub(super) struct Looks {
    pub(super) by_number: HashMap<u32, Look>,
    numbers: HashMap<LookKey, u32>,
    next_number: u32,
    classes: HashMap<ClassId, HashMap<Variation, u32>>,
    /// The classes of which the store has not heard that their pipelines are ready.
    undrawn: HashSet<ClassId>,
    /// Whether a class has been forgotten, so that a look may have none.
    may_have_unused: bool,
    is_deferred: bool,
    warned_graphs: HashSet<String>,
}

/// What can differ between the entities of one class.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Variation {
    bank: u32,
    is_mirrored: bool,
    transmits: bool,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct LookKey {
    pub(super) own: Code,
    /// What the entities drew with before a switch or a reload.
    pub(super) previous: Option<Code>,
    pub(super) interpreter: Option<ShaderChoice>,
    /// Whether the interpreter runs the whole graph. Otherwise it draws only the constants.
    pub(super) is_interpretable: bool,
    pub(super) state: RenderState,
    pub(super) bank: u32,
    pub(super) reads_scene_color: bool,
    pub(super) reads_scene_depth: bool,
    is_deferred: bool,
    casts_shadows: bool,
    moves_geometry: bool,
}

/// The shaders of a class, with what their pipelines and bind groups depend on.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Code {
    pub(super) shaders: Vec<ShaderChoice>,
    pub(super) bindings: Bindings,
    pub(super) lobes: Lobes,
    pub(super) moves_depth: bool,
}

/// The lobes that Bevy's lighting has only when a shader def asks for them.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) struct Lobes {
    pub(super) coat: bool,
    pub(super) anisotropy: bool,
    pub(super) translucency: bool,
    pub(super) transmission: bool,
}

pub(super) struct Look {
    pub(super) key: LookKey,
    /// That of the first class with this look.
    pub(super) draw_key: DrawKey,
    properties: Arc<MaterialProperties>,
    /// The pipeline that Bevy was given for each of its requests.
    pub(super) queued: HashMap<Request, CachedRenderPipelineId>,
    /// Whether every pass stays with the interpreter until all have their own pipelines. The two may
    /// round a vertex in different ways, and the main pass would then fail the prepass's depth.
    pub(super) holds_interpreter: bool,
    /// By that pipeline: those that can draw in its place, from the best.
    pub(super) candidates: HashMap<CachedRenderPipelineId, Vec<Candidate>>,
}

/// What Bevy asks a pipeline for.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Request {
    /// A shadow map counts as a prepass.
    pub(super) is_prepass: bool,
    pub(super) mesh_key: MeshPipelineKey,
    pub(super) vertex_layout: MeshVertexBufferLayoutRef,
}

#[derive(Clone, Copy)]
pub(super) struct Candidate {
    pub(super) pipeline: CachedRenderPipelineId,
    pub(super) role: Role,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Own,
    Interpreter,
    Previous,
    Approximation,
}

impl Looks {
    /// Gives whether that changed anything.
    pub(super) fn set_deferred(&mut self, is_deferred: bool) -> bool {
        if self.is_deferred == is_deferred {
            return false;
        }
        self.is_deferred = is_deferred;
        self.classes.clear();
        self.may_have_unused = true;
        true
    }

    /// Gives the changed classes that had a look.
    pub(super) fn forget_classes(&mut self, events: &Events) -> HashSet<ClassId> {
        for class in &events.dropped_classes {
            self.may_have_unused |= self.classes.remove(class).is_some();
        }
        let mut changed = HashSet::new();
        for &class in &events.changed_classes {
            if self.classes.remove(&class).is_some() {
                self.may_have_unused = true;
                changed.insert(class);
            }
        }
        changed
    }

    pub(super) fn drop_unused(&mut self) {
        if !std::mem::take(&mut self.may_have_unused) {
            return;
        }
        let used: HashSet<u32> = self.classes.values().flat_map(HashMap::values).copied().collect();
        self.by_number.retain(|number, _| used.contains(number));
        self.numbers.retain(|_, number| used.contains(number));
    }

    /// Tells the store of each class whose own pipelines are ready in every view that has asked.
    pub(super) fn mark_drawn(&mut self, store: &mut Store, cache: &PipelineCache) {
        self.undrawn.retain(|class| {
            let Some(numbers) = self.classes.get(class) else { return false };
            let (mut is_requested, mut is_built) = (false, true);
            for number in numbers.values() {
                let look = self.by_number.get_mut(number).expect("a class keeps its looks");
                let is_ready = |own: &Candidate| {
                    own.role == Role::Own && cache.get_render_pipeline(own.pipeline).is_some()
                };
                let has_own =
                    look.candidates.values().all(|candidates| candidates.iter().any(is_ready));
                look.holds_interpreter &= !has_own || look.candidates.is_empty();
                is_requested |= !look.candidates.is_empty();
                is_built &= has_own;
            }
            let is_drawn = is_requested && is_built;
            if is_drawn {
                store.mark_drawn(*class);
            }
            !is_drawn
        });
    }

    /// `None` if the entity cannot be drawn.
    pub(super) fn prepare(
        &mut self,
        store: &Store,
        drawn: &Drawn,
        draw_functions: &DrawFunctionIds,
    ) -> Option<PreparedMaterial> {
        let instance = drawn.instance;
        let class = store.class(instance).expect(ALIVE);
        let variation = Variation {
            bank: instance.id() / BANK_IDS,
            is_mirrored: drawn.is_mirrored,
            transmits: store.transmits(instance).expect(ALIVE),
        };
        let number = match self.classes.get(&class).and_then(|numbers| numbers.get(&variation)) {
            Some(&number) => number,
            None => {
                let draw_key = store.draw_key(class)?;
                let key = self.key(store, instance, draw_key, variation)?;
                let number = self.number(key, draw_key, draw_functions);
                self.classes.entry(class).or_default().insert(variation, number);
                self.undrawn.insert(class);
                number
            }
        };
        let binding = MaterialBindingId {
            group: MaterialBindGroupIndex(number),
            slot: MaterialBindGroupSlot(instance.id() % BANK_IDS),
        };
        Some(PreparedMaterial { binding, properties: self.by_number[&number].properties.clone() })
    }

    fn key(
        &mut self,
        store: &Store,
        instance: Instance,
        draw_key: &DrawKey,
        variation: Variation,
    ) -> Option<LookKey> {
        let name = store.name(instance).expect(ALIVE);
        if let Some(warning) = warning(draw_key, name)
            && self.warned_graphs.insert(name.to_owned())
        {
            warn!("{warning}");
        }
        if draw_key.graph.shader().is_some() {
            return None;
        }

        let moves_depth = store.compiled(instance).expect(ALIVE).program().moves_depth();
        let code = |key: &DrawKey| Code {
            shaders: key.shaders.clone(),
            bindings: key.bindings.clone(),
            lobes: Lobes {
                coat: key.has_lobe(Lobe::Coat),
                anisotropy: key.has_lobe(Lobe::Anisotropy),
                translucency: key.has_lobe(Lobe::Subsurface),
                transmission: variation.transmits,
            },
            moves_depth,
        };
        let previous = draw_key.previous.and_then(|class| store.draw_key(class));
        let previous = previous.filter(|key| key.graph.shader().is_none());
        let reads = |texture| store.host_textures(instance).expect(ALIVE).any(|own| own == texture);
        let (reads_scene_color, reads_scene_depth) = (reads(SCENE_COLOR), reads(SCENE_DEPTH));
        let mut state = draw_key.state;
        if variation.is_mirrored {
            state.cull = Some(flipped(state.cull));
        }
        Some(LookKey {
            own: code(draw_key),
            previous: previous
                .map(|key| Code { bindings: key.bindings.with_previous_rows(), ..code(key) }),

            interpreter: draw_key.interpreter.clone(),
            is_interpretable: draw_key.interpreter_refusal.is_none(),
            state,
            bank: variation.bank,
            reads_scene_color,
            reads_scene_depth,
            is_deferred: self.is_deferred
                && store.is_deferred(instance).expect(ALIVE)
                && !(variation.transmits || reads_scene_color || reads_scene_depth),
            moves_geometry: moves_depth || store.offset_bound(instance).expect(ALIVE) > 0.0,
            casts_shadows: draw_key.graph.skipped_passes().all(|pass| pass != "shadow"),
        })
    }

    fn number(
        &mut self,
        key: LookKey,
        draw_key: &DrawKey,
        draw_functions: &DrawFunctionIds,
    ) -> u32 {
        *self.numbers.entry(key).or_insert_with_key(|key| {
            let number = self.next_number;
            self.next_number += 1;
            let look = Look {
                key: key.clone(),
                draw_key: draw_key.clone(),
                properties: key.properties(number, draw_functions).into(),
                queued: default(),
                holds_interpreter: key.moves_geometry,
                candidates: default(),
            };
            self.by_number.insert(number, look);
            number
        })
    }
}

pub(super) fn flipped(cull: Option<Cull>) -> Cull {
    match cull {
        Some(Cull::None) => Cull::None,
        Some(Cull::Front) => Cull::Back,
        _ => Cull::Front,
    }
}

/// What Bevy cannot draw of a material.
fn warning(key: &DrawKey, name: &str) -> Option<String> {
    if key.graph.shader().is_some() {
        return Some(format!(
            "`{name}` is a whole hand-written shader, which Bevy's passes cannot call, so it is not drawn; \
             make its code a hand-written node"
        ));
    }
    let faults = [
        (key.has_lobe(Lobe::Fuzz), "its fuzz becomes diffuse light"),
        (key.has_lobe(Lobe::ThinFilm), "its thin film becomes a tint"),
        (key.has_parts(), "its lobes are blended into one surface"),
        (!key.graph.extra_passes().is_empty(), "its extra passes are left out"),
        (key.state.stencil.is_some(), "its stencil test is left out"),
    ];
    let faults: Vec<&str> =
        faults.into_iter().filter(|fault| fault.0).map(|fault| fault.1).collect();
    (!faults.is_empty())
        .then(|| format!("Bevy lacks what `{name}` needs, so {}", faults.join(", and ")))
}

impl LookKey {
    /// The mode that gives the material its phase. [`descriptor`](super::descriptor) sets the exact blend.
    fn alpha_mode(&self) -> AlphaMode {
        match self.state.preset() {
            _ if self.state.blend.is_some() => AlphaMode::Blend,
            Preset::Opaque | Preset::Masked if self.state.alpha_to_coverage == Some(true) => {
                AlphaMode::AlphaToCoverage
            }
            Preset::Opaque => AlphaMode::Opaque,
            // The graph has the cutoff.
            Preset::Masked => AlphaMode::Mask(0.5),
            Preset::Additive => AlphaMode::Add,
            Preset::Premultiplied => AlphaMode::Premultiplied,
            _ => AlphaMode::Blend,
        }
    }

    fn properties(&self, number: u32, draw_functions: &DrawFunctionIds) -> MaterialProperties {
        let alpha_mode = self.alpha_mode();
        let reads_behind = self.own.lobes.transmission || self.reads_scene_color;
        let state = &self.state;
        let has_plain_depth = state.depth_write != Some(false) && state.depth_test.is_none();
        let mut properties = MaterialProperties {
            render_method: match self.is_deferred && has_plain_depth {
                true => OpaqueRendererMethod::Deferred,
                false => OpaqueRendererMethod::Forward,
            },
            alpha_mode,
            mesh_pipeline_key_bits: ErasedMeshPipelineKey::new(MeshPipelineKey::empty()),
            // Bevy adds this to the distance by which it sorts.
            depth_bias: f32::from(state.priority.unwrap_or(0)) * PRIORITY_DISTANCE,
            reads_view_transmission_texture: reads_behind,
            render_phase_type: match alpha_mode {
                _ if reads_behind => RenderPhaseType::Transmissive,
                AlphaMode::Opaque | AlphaMode::AlphaToCoverage => RenderPhaseType::Opaque,
                AlphaMode::Mask(_) => RenderPhaseType::AlphaMask,
                _ => RenderPhaseType::Transparent,
            },
            base_specialize: Some(pipelines::specialize_main),
            prepass_specialize: Some(pipelines::specialize_prepass),
            material_key: ErasedMaterialKey::new(number),
            shadows_enabled: self.casts_shadows,
            prepass_enabled: has_plain_depth && !self.reads_scene_depth,
            ..default()
        };
        draw_functions.add_to(&mut properties);
        // With any shader here, Bevy keeps the bind group in its depth passes. The pipelines name the real one.
        properties.add_shader(PrepassVertexShader, Handle::default());
        properties
    }
}

/// One step of priority outweighs this much distance in the order of transparent meshes.
const PRIORITY_DISTANCE: f32 = 1024.0;
