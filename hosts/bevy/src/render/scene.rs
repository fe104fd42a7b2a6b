//! The scene's colour and depth, for the graphs that read them. Each camera has its own.

use bevy::asset::load_embedded_asset;
use bevy::core_pipeline::FullscreenShader;
use bevy::core_pipeline::prepass::{DepthPrepass, ViewPrepassTextures};
use bevy::ecs::query::QueryData;
use bevy::pbr::{ScreenSpaceTransmission, ViewTransmissionTexture};
use bevy::prelude::*;
use bevy::render::camera::ExtractedCamera;
use bevy::render::render_resource::binding_types::texture_depth_2d_multisampled;
use bevy::render::render_resource::{
    BindGroupEntries, BindGroupLayoutDescriptor, BindGroupLayoutEntries, CachedRenderPipelineId,
    FragmentState, PipelineCache, RenderPipelineDescriptor,
};
use bevy::render::renderer::{RenderContext, RenderDevice, ViewQuery};
use bevy::render::texture::{CachedTexture, TextureCache};
use bevy::render::view::ExtractedView;
use matgraph_store::Dimension;

use super::looks::{LookKey, Looks};

pub(super) const SCENE_COLOR: &str = "scene_color";
pub(super) const SCENE_DEPTH: &str = "scene_depth";
const COPY_FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::R32Float;

pub(super) type SceneViews<'w, 's> =
    Query<'w, 's, SceneView, (With<Camera3d>, With<ExtractedView>)>;

#[derive(QueryData)]
pub(super) struct SceneView {
    pub(super) entity: Entity,
    has_transmission: Has<ScreenSpaceTransmission>,
    behind: Option<&'static ViewTransmissionTexture>,
    prepass: Option<&'static ViewPrepassTextures>,
    depth_copy: Option<&'static DepthCopy>,
}

pub(super) struct SceneTextures {
    color: Option<wgpu::TextureView>,
    depth: Option<wgpu::TextureView>,
}

/// One sample of each pixel of a multisampled prepass, since graphs read plain textures.
#[derive(Component)]
pub(super) struct DepthCopy(CachedTexture);

#[derive(Resource)]
pub(super) struct DepthCopier {
    layout: BindGroupLayoutDescriptor,
    shader: Handle<Shader>,
    pipeline: Option<CachedRenderPipelineId>,
}

impl SceneViewItem<'_, '_> {
    /// Warns of a texture that the look reads, and the camera lacks.
    pub(super) fn textures(&self, look: &LookKey) -> SceneTextures {
        let prepass = self.prepass.and_then(ViewPrepassTextures::depth_only_view);
        if look.reads_scene_color && !self.has_transmission {
            warn_once!(
                "a graph reads the scene's colour as black; give the camera `ScreenSpaceTransmission`"
            );
        }
        if look.reads_scene_depth && prepass.is_none() {
            warn_once!(
                "a graph reads the scene's depth as endless; give the camera `DepthPrepass`"
            );
        }
        let single = prepass.filter(|view| view.texture().sample_count() == 1);
        let depth = single.or(self.depth_copy.map(|copy| &copy.0.default_view));
        SceneTextures {
            color: self.behind.map(|behind| (*behind.view).clone()),
            depth: depth.map(|view| (**view).clone()),
        }
    }
}

impl SceneTextures {
    pub(super) fn named(&self, name: &str, dimension: Dimension) -> Option<&wgpu::TextureView> {
        match (name, dimension) {
            (SCENE_COLOR, Dimension::Flat) => self.color.as_ref(),
            (SCENE_DEPTH, Dimension::Depth) => self.depth.as_ref(),
            _ => None,
        }
    }
}

impl DepthCopier {
    pub(super) fn new(world: &World) -> DepthCopier {
        let entries = BindGroupLayoutEntries::single(
            wgpu::ShaderStages::FRAGMENT,
            texture_depth_2d_multisampled(),
        );
        DepthCopier {
            layout: BindGroupLayoutDescriptor::new("matgraph depth copy", &entries),
            shader: load_embedded_asset!(world, "wesl/first_sample.wesl"),
            pipeline: None,
        }
    }
}

pub(super) fn prepare_depth_copies(
    mut commands: Commands,
    views: Query<(Entity, &ExtractedCamera, &Msaa, Has<DepthPrepass>)>,
    copies: Query<(), With<DepthCopy>>,
    looks: Res<Looks>,
    (mut copier, mut textures): (ResMut<DepthCopier>, ResMut<TextureCache>),
    (device, cache, fullscreen): (Res<RenderDevice>, Res<PipelineCache>, Res<FullscreenShader>),
) {
    let is_read = looks.by_number.values().any(|look| look.key.reads_scene_depth);
    for (view, camera, msaa, has_depth) in &views {
        let needs_copy = is_read && has_depth && msaa.samples() > 1;
        let Some(size) = camera.physical_target_size.filter(|_| needs_copy) else {
            if copies.contains(view) {
                commands.entity(view).remove::<DepthCopy>();
            }
            continue;
        };
        let descriptor = wgpu::TextureDescriptor {
            label: Some("matgraph depth copy"),
            size: wgpu::Extent3d { width: size.x, height: size.y, depth_or_array_layers: 1 },
            mip_level_count: 1,
            sample_count: 1,
            dimension: wgpu::TextureDimension::D2,
            format: COPY_FORMAT,
            usage: wgpu::TextureUsages::RENDER_ATTACHMENT | wgpu::TextureUsages::TEXTURE_BINDING,
            view_formats: &[],
        };
        commands.entity(view).insert(DepthCopy(textures.get(&device, descriptor)));
        let DepthCopier { layout, shader, pipeline } = &mut *copier;
        pipeline.get_or_insert_with(|| {
            let targets = vec![Some(COPY_FORMAT.into())];
            cache.queue_render_pipeline(RenderPipelineDescriptor {
                label: Some("matgraph depth copy".into()),
                layout: vec![layout.clone()],
                vertex: fullscreen.to_vertex_state(),
                fragment: Some(FragmentState { shader: shader.clone(), targets, ..default() }),
                ..default()
            })
        });
    }
}

pub(super) fn copy_depth(
    view: ViewQuery<(&ViewPrepassTextures, &DepthCopy)>,
    copier: Res<DepthCopier>,
    cache: Res<PipelineCache>,
    mut context: RenderContext,
) {
    let (prepass, copy) = view.into_inner();
    let pipeline = copier.pipeline.and_then(|id| cache.get_render_pipeline(id));
    let (Some(pipeline), Some(depth)) = (pipeline, prepass.depth_only_view()) else { return };
    let group = context.render_device().create_bind_group(
        "matgraph depth copy",
        &cache.get_bind_group_layout(&copier.layout),
        &BindGroupEntries::single(depth),
    );
    let mut pass = context.command_encoder().begin_render_pass(&wgpu::RenderPassDescriptor {
        label: Some("matgraph depth copy"),
        color_attachments: &[Some(wgpu::RenderPassColorAttachment {
            view: &copy.0.default_view,
            depth_slice: None,
            resolve_target: None,
            ops: default(),
        })],
        ..default()
    });
    pass.set_pipeline(pipeline);
    pass.set_bind_group(0, &*group, &[]);
    pass.draw(0..3, 0..1);
}
