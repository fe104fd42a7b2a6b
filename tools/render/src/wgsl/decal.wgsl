// The target `decal`. Each channel is blended into a target of its own, by its own weight.
#include "mesh.wgsl"

struct Layers {
    @location(0) color: vec4f,
    @location(1) normal: vec4f,
    @location(2) roughness: vec4f,
}

@fragment
fn project(v: Varyings, @builtin(front_facing) front_facing: bool) -> Layers {
    let decal = mg_target_decal(material_of(v), point_of(v, front_facing));
    let weights = saturate(vec3f(decal.color_weight, decal.normal_weight, decal.roughness_weight) * decal.opacity);
    return Layers(vec4f(decal.color, weights.x), vec4f(decal.world_normal, weights.y), vec4f(vec3f(decal.roughness), weights.z));
}
