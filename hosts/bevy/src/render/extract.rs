//! Commits the store once a frame, and hands the result to the render world.

use bevy::asset::UntypedAssetId;
use bevy::asset::uuid::Uuid;
use bevy::core_pipeline::prepass::MotionVectorPrepass;
use bevy::ecs::message::MessageCursor;
use bevy::ecs::system::SystemParam;
use bevy::material::OpaqueRendererMethod;
use bevy::pbr::{
    DefaultOpaqueRendererMethod, MeshesToReextractNextFrame, PreparedMaterial,
    RenderMaterialInstance, RenderMaterialInstances,
};
use bevy::platform::collections::HashSet;
use bevy::prelude::*;
use bevy::render::MainWorld;
use bevy::render::camera::DirtySpecializations;
use bevy::render::erased_render_asset::ErasedRenderAssets;
use bevy::render::material_bind_groups::RenderMaterialBindings;
use bevy::render::render_resource::PipelineCache;
use bevy::render::renderer::{RenderDevice, RenderQueue};
use bevy::render::sync_world::MainEntity;
use matgraph_store::Events;

use super::draw::DrawFunctionIds;
use super::groups::Groups;
use super::images::Images;
use super::looks::Looks;
use super::pipelines::Pipelines;
use super::tables::Tables;
use crate::files::WatchedFile;
use crate::instances::{Instances, log};
use crate::{GraphGlobals, GraphMaterial, GraphStatus};

/// Tells the next extraction to give everything again.
#[derive(Resource)]
pub(super) struct HasNewDevice;

/// Our side of the render world.
#[derive(SystemParam)]
pub(super) struct Backend<'w> {
    looks: ResMut<'w, Looks>,
    pipelines: Res<'w, Pipelines>,
    tables: ResMut<'w, Tables>,
    images: ResMut<'w, Images>,
    groups: Res<'w, Groups>,
    device: Res<'w, RenderDevice>,
    queue: Res<'w, RenderQueue>,
    server: Res<'w, AssetServer>,
    cache: Res<'w, PipelineCache>,
    new_device: Option<Res<'w, HasNewDevice>>,
}

/// Where Bevy looks up the material of an entity.
#[derive(SystemParam)]
pub(super) struct Records<'w> {
    instances: ResMut<'w, RenderMaterialInstances>,
    materials: ResMut<'w, ErasedRenderAssets<PreparedMaterial>>,
    bindings: ResMut<'w, RenderMaterialBindings>,
    dirty: ResMut<'w, DirtySpecializations>,
    /// Without it, Bevy extracts every mesh in every frame.
    to_reextract: Option<ResMut<'w, MeshesToReextractNextFrame>>,
}

pub(super) fn extract(
    mut commands: Commands,
    mut main_world: ResMut<MainWorld>,
    mut backend: Backend,
    mut records: Records,
    draw_functions: DrawFunctionIds,
    mut file_events: Local<MessageCursor<AssetEvent<WatchedFile>>>,
    mut moving_views: Local<Option<QueryState<(), With<MotionVectorPrepass>>>>,
) {
    let moving_views = moving_views.get_or_insert_with(|| main_world.query_filtered());
    let needs_history = moving_views.iter(&main_world).next().is_some();
    main_world.resource_scope(|main_world, instances: Mut<Instances>| {
        let instances = instances.into_inner();
        if backend.new_device.is_some() {
            commands.remove_resource::<HasNewDevice>();
            instances.store.move_to(&super::store_options(&backend.device).unwrap_or_default());
            instances.stale.extend(instances.entities.keys().copied());
        }
        if backend.looks.set_deferred(prefers_deferred(main_world)) {
            instances.stale.extend(instances.entities.keys().copied());
        }

        let Backend { looks, images, tables, device, queue, server, cache, .. } = &mut backend;
        let store = &mut instances.store;
        looks.mark_drawn(store, cache);
        for event in file_events.read(main_world.resource()) {
            images.note_file_event(event);
        }
        images.report(store, server);
        let events = match store.commit() {
            Ok(commit) => {
                tables.upload(&commit.tables, store, needs_history, device, queue);
                commit.events
            }
            Err(fault) => return error_once!("{fault}"),
        };
        images.follow(&events, store, &main_world.resource::<GraphGlobals>().0);
        images.start_reading(server, device, queue);
        log(&store.take_warnings());

        let placed_entities =
            place_entities(instances, &events, looks, &mut records, &draw_functions);
        main_world.resource_mut::<GraphStatus>().set_if_neq(GraphStatus {
            waiting_entities: instances.waiting.len(),
            pending_images: backend.images.pending_count(),
            pending_pipelines: backend.pipelines.pending_count(),
            placed_entities,
            pipelines: backend.pipelines.count(),
            bind_groups: backend.groups.count(),
        });
    });
}

/// The resource has no getter, but it is reflected.
fn prefers_deferred(main_world: &World) -> bool {
    let method = main_world.resource::<DefaultOpaqueRendererMethod>().field(0);
    method.and_then(|method| method.try_downcast_ref()) == Some(&OpaqueRendererMethod::Deferred)
}

/// Gives how many entities were placed or forgotten.
fn place_entities(
    instances: &mut Instances,
    events: &Events,
    looks: &mut Looks,
    records: &mut Records,
    draw_functions: &DrawFunctionIds,
) -> usize {
    let Instances { store, entities, owners, stale, .. } = instances;
    let changed_classes = looks.forget_classes(events);
    let mut moved_templates = HashSet::new();
    for instance in &events.moved_instances {
        match owners.get(instance) {
            Some(&entity) => _ = stale.insert(entity),
            None => _ = moved_templates.insert(*instance),
        }
    }
    if !changed_classes.is_empty() || !moved_templates.is_empty() {
        let affected = entities.iter().filter(|(_, drawn)| {
            moved_templates.contains(&drawn.instance)
                || store.class(drawn.instance).is_ok_and(|class| changed_classes.contains(&class))
        });
        stale.extend(affected.map(|(&entity, _)| entity));
    }

    let count = stale.len();
    for entity in stale.drain() {
        let drawn = entities.get(&entity);
        match drawn.and_then(|drawn| looks.prepare(store, drawn, draw_functions)) {
            Some(material) => records.place(entity, material),
            None => records.forget(entity),
        }
    }
    looks.drop_unused();
    count
}

/// The id under which Bevy finds an entity's `PreparedMaterial`. No asset has it.
fn record_id(entity: Entity) -> UntypedAssetId {
    AssetId::<GraphMaterial>::from(Uuid::from_u64_pair(0, entity.to_bits())).untyped()
}

impl Records<'_> {
    fn place(&mut self, entity: Entity, material: PreparedMaterial) {
        let (asset_id, main_entity) = (record_id(entity), MainEntity::from(entity));
        let last_change_tick = self.instances.current_change_tick;
        self.instances
            .instances
            .insert(main_entity, RenderMaterialInstance { asset_id, last_change_tick });
        self.bindings.insert(asset_id, material.binding);
        self.materials.insert(asset_id, material);
        self.dirty.changed_renderables.insert(main_entity);
        if let Some(meshes) = &mut self.to_reextract {
            meshes.insert(main_entity);
        }
    }

    fn forget(&mut self, entity: Entity) {
        let (asset_id, main_entity) = (record_id(entity), MainEntity::from(entity));
        if self.materials.remove(asset_id).is_none() {
            return;
        }
        self.bindings.remove(&asset_id);
        self.dirty.removed_renderables.insert(main_entity);
        // The entity may have a material of another type by now.
        if self.instances.instances.get(&main_entity).is_some_and(|own| own.asset_id == asset_id) {
            self.instances.instances.remove(&main_entity);
        }
    }
}
