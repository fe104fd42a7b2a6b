//! The render command, in each of Bevy's nine phases.

use bevy::app::SubApp;
use bevy::core_pipeline::core_3d::{AlphaMask3d, Opaque3d, Transparent3d};
use bevy::core_pipeline::deferred::{AlphaMask3dDeferred, Opaque3dDeferred};
use bevy::core_pipeline::prepass::{AlphaMask3dPrepass, Opaque3dPrepass};
use bevy::ecs::system::lifetimeless::SRes;
use bevy::ecs::system::{SystemParam, SystemParamItem};
use bevy::material::MaterialProperties;
use bevy::pbr::{
    self, DrawMesh, MATERIAL_BIND_GROUP_INDEX, RenderMaterialInstances, SetMeshBindGroup,
    SetMeshViewBindGroup, SetMeshViewBindingArrayBindGroup, SetPrepassViewBindGroup,
    SetPrepassViewEmptyBindGroup, Shadow, Transmissive3d,
};
use bevy::prelude::*;
use bevy::render::material_bind_groups::RenderMaterialBindings;
use bevy::render::render_phase::{
    AddRenderCommand, CachedRenderPipelinePhaseItem, DrawFunctions, RenderCommand,
    RenderCommandResult, TrackedRenderPass,
};
use bevy::render::render_resource::PipelineCache;

use super::groups::Groups;
use super::looks::{Looks, Role};

type DrawMain = (
    SetLook<true>,
    SetMeshViewBindGroup<0>,
    SetMeshViewBindingArrayBindGroup<1>,
    SetMeshBindGroup<2>,
    DrawMesh,
);

type DrawPrepass = (
    SetLook<false>,
    SetPrepassViewBindGroup<0>,
    SetPrepassViewEmptyBindGroup<1>,
    SetMeshBindGroup<2>,
    DrawMesh,
);

/// Binds the best pipeline that is ready, and its material bind group. Only a main pass `HAS_SCENE`
/// textures, since the others draw them.
struct SetLook<const HAS_SCENE: bool>;

impl<P: CachedRenderPipelinePhaseItem, const HAS_SCENE: bool> RenderCommand<P>
    for SetLook<HAS_SCENE>
{
    type Param = (
        SRes<Looks>,
        SRes<Groups>,
        SRes<PipelineCache>,
        SRes<RenderMaterialInstances>,
        SRes<RenderMaterialBindings>,
    );
    type ViewQuery = Entity;
    type ItemQuery = ();

    fn render<'w>(
        item: &P,
        view: Entity,
        _entity: Option<()>,
        (looks, groups, cache, instances, bindings): SystemParamItem<'w, '_, Self::Param>,
        pass: &mut TrackedRenderPass<'w>,
    ) -> RenderCommandResult {
        let (groups, cache) = (groups.into_inner(), cache.into_inner());
        let best = || {
            let number =
                bindings.get(&instances.instances.get(&item.main_entity())?.asset_id)?.group.0;
            let look = looks.by_number.get(&number)?;
            let candidates = look.candidates.get(&item.cached_pipeline())?;
            let held = candidates
                .iter()
                .filter(|own| look.holds_interpreter && own.role == Role::Interpreter);
            held.chain(candidates).find_map(|candidate| {
                let pipeline = cache.get_render_pipeline(candidate.pipeline)?;
                let of_look = groups.of_look(number, HAS_SCENE.then_some(view))?;
                match candidate.role {
                    Role::Own | Role::Interpreter | Role::Approximation => {
                        Some((pipeline, &of_look.own))
                    }
                    Role::Previous => Some((pipeline, of_look.previous.as_ref()?)),
                }
            })
        };
        let Some((pipeline, group)) = best() else { return RenderCommandResult::Skip };
        pass.set_render_pipeline(pipeline);
        pass.set_bind_group(MATERIAL_BIND_GROUP_INDEX, group, &[]);
        RenderCommandResult::Success
    }
}

macro_rules! phases {
    ($($field:ident: $phase:ident, $command:ident, $label:ident;)*) => {
        #[derive(SystemParam)]
        pub(super) struct DrawFunctionIds<'w> {
            $($field: Res<'w, DrawFunctions<$phase>>,)*
        }

        impl DrawFunctionIds<'_> {
            pub(super) fn add_to(&self, properties: &mut MaterialProperties) {
                $(properties.add_draw_function(pbr::$label, self.$field.read().id::<$command>());)*
            }
        }

        pub(super) fn add_commands(render_app: &mut SubApp) {
            $(render_app.add_render_command::<$phase, $command>();)*
        }
    };
}

phases! {
    opaque: Opaque3d, DrawMain, MainPassOpaqueDrawFunction;
    masked: AlphaMask3d, DrawMain, MainPassAlphaMaskDrawFunction;
    transmissive: Transmissive3d, DrawMain, MainPassTransmissiveDrawFunction;
    transparent: Transparent3d, DrawMain, MainPassTransparentDrawFunction;
    opaque_prepass: Opaque3dPrepass, DrawPrepass, PrepassOpaqueDrawFunction;
    masked_prepass: AlphaMask3dPrepass, DrawPrepass, PrepassAlphaMaskDrawFunction;
    opaque_deferred: Opaque3dDeferred, DrawPrepass, DeferredOpaqueDrawFunction;
    masked_deferred: AlphaMask3dDeferred, DrawPrepass, DeferredAlphaMaskDrawFunction;
    shadow: Shadow, DrawPrepass, ShadowsDrawFunction;
}
