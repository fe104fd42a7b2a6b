//! Draws the store's instances through the untyped layer under Bevy's `Material`.
//!
//! - Each entity has a `PreparedMaterial` of its own. Its binding's *slot* is the instance's id, and
//!   its *group* is the number of a [look](looks). Bevy batches by group, so values split no draw.
//! - Bevy queues an entity with the pipeline of its quickest shader. Our [command](draw) binds the
//!   first of several that is ready, so no entity is specialised again when a pipeline arrives.

mod descriptor;
mod draw;
mod extract;
mod groups;
mod images;
mod looks;
mod modules;
mod pipelines;
mod scene;
mod tables;

use bevy::asset::embedded_asset;
use bevy::core_pipeline::{Core3d, Core3dSystems};
use bevy::pbr::MeshExtractionSystems;
use bevy::prelude::*;
use bevy::render::camera::DirtySpecializationSystems;
use bevy::render::renderer::RenderDevice;
use bevy::render::{Render, RenderApp, RenderStartup, RenderSystems};
use matgraph_store::StoreOptions;

use crate::MatgraphPlugin;

/// Bevy leaves this many textures and samplers to its own material, in any view.
const LEAST_IMAGES: u32 = 6;
/// Every bind group has all of its pairs, so more would cost the materials that need few.
const MOST_IMAGES: u32 = 16;
/// What a view and a mesh bind at most, outside binding arrays.
const BEVYS_TEXTURES: u32 = 18;
const BEVYS_SAMPLERS: u32 = 10;

/// How far the renderer is with graph materials. A loading screen can wait on it.
#[derive(Resource, Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct GraphStatus {
    /// The entities whose assets are still loading, or have failed to.
    pub waiting_entities: usize,
    /// The image files that are being read.
    pub pending_images: usize,
    /// The pipelines that are being built, or will be to warm the interpreter.
    pub pending_pipelines: usize,
    /// The entities that were given to Bevy to specialise in the last frame.
    pub placed_entities: usize,
    /// The pipelines that have been asked for so far.
    pub pipelines: usize,
    /// The material bind groups.
    pub bind_groups: usize,
}

impl GraphStatus {
    /// Whether every entity is drawn with its own shader and images, and the interpreter is warm.
    pub fn is_settled(&self) -> bool {
        self.waiting_entities + self.pending_images + self.pending_pipelines + self.placed_entities
            == 0
    }
}

/// `None` if the device has no storage buffers.
pub(crate) fn store_options(device: &RenderDevice) -> Option<StoreOptions> {
    let limits = device.limits();
    let mut options = StoreOptions::default();
    options.shader.group = bevy::pbr::MATERIAL_BIND_GROUP_INDEX as u32;
    options.shader.has_history = true;
    options.shader.varyings = limits.max_inter_stage_shader_variables;
    let textures = limits.max_sampled_textures_per_shader_stage.saturating_sub(BEVYS_TEXTURES);
    let samplers = limits.max_samplers_per_shader_stage.saturating_sub(BEVYS_SAMPLERS);
    options.shader.textures = textures.min(samplers).clamp(LEAST_IMAGES, MOST_IMAGES);
    options.binding_bytes = limits.max_storage_buffer_binding_size.min(limits.max_buffer_size);
    options.set_adapter(&device.wgpu_device().adapter_info().name);
    (limits.max_storage_buffers_per_shader_stage > 0).then_some(options)
}

pub(crate) fn build(app: &mut App, plugin: &MatgraphPlugin) {
    embedded_asset!(app, "wesl/first_sample.wesl");
    let render_app = app.sub_app_mut(RenderApp);
    draw::add_commands(render_app);
    let plugin = plugin.clone();
    let extract = extract::extract
        .in_set(DirtySpecializationSystems::CheckForChanges)
        .before(MeshExtractionSystems);
    let prepare = (
        pipelines::start_pipelines.in_set(RenderSystems::PrepareResources),
        scene::prepare_depth_copies.in_set(RenderSystems::PrepareResources),
        (images::follow_host_images, groups::prepare_groups)
            .chain()
            .in_set(RenderSystems::PrepareBindGroups),
    );
    render_app
        .add_systems(RenderStartup, move |world: &mut World| start(world, &plugin))
        .add_systems(ExtractSchedule, extract)
        .add_systems(Render, prepare)
        .add_systems(
            Core3d,
            scene::copy_depth.after(Core3dSystems::Prepass).before(Core3dSystems::MainPass),
        );
}

/// Bevy runs this again after it has lost its device.
fn start(world: &mut World, plugin: &MatgraphPlugin) {
    let device = world.resource::<RenderDevice>().clone();
    if world.contains_resource::<looks::Looks>() {
        world.insert_resource(extract::HasNewDevice);
    }
    world.insert_resource(looks::Looks::default());
    world.insert_resource(pipelines::Pipelines::new(plugin, &device));
    world.insert_resource(tables::Tables::default());
    world.insert_resource(images::Images::default());
    world.insert_resource(groups::Groups::new(&device));
    let depth_copier = scene::DepthCopier::new(world);
    world.insert_resource(depth_copier);
}
