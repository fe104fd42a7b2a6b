// The head of every module. Only modules are imported, so no name of Bevy's can meet one of a graph's.
import bevy_pbr::render::{
    forward_io,
    mesh_bindings,
    mesh_functions,
    mesh_view_bindings,
    pbr_functions,
    pbr_lighting,
    pbr_types,
};
@if(SKINNED) import bevy_pbr::render::skinning;
@if(MORPH_TARGETS) import bevy_pbr::render::morph;
@if(LIGHTMAP) import bevy_pbr::lightmap;
@if(SCREEN_SPACE_AMBIENT_OCCLUSION) import bevy_pbr::ssao::utils as ssao_utils;
@if(!PREPASS_PIPELINE) import bevy_pbr::decal::clustered as clustered_decals;
@if(PREPASS_PIPELINE && MOTION_VECTOR_PREPASS) import bevy_pbr::prepass::bindings as prepass_bindings;
@if(PREPASS_PIPELINE && DEFERRED_PREPASS) import bevy_pbr::deferred::functions as deferred_functions;
@if(MATERIAL_OIT_ENABLED) import bevy_core_pipeline::oit::draw as oit;
