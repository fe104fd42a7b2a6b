#include "fill.wgsl"
#include "matgraph/shading"

@fragment
fn shade(v: Varyings) -> @location(0) vec4f {
    var p = mg_point();
    p.position = v.position;
    p.normal = v.normal;
    p.tangent = v.tangent;
    p.uv0 = v.uv;
    p.camera_position = lights.camera;
    let surface = mg_surface(v.material, p);
    let shading = mg_shading(surface, normalize(lights.camera - v.position));
    var radiance = mg_shade_emission(shading) + AMBIENT * surface.occlusion * surface.base_color;
    for (var index = 0u; index < lights.count; index++) {
        let towards = lights.places[index].xyz - v.position;
        let nearness = inverseSqrt(dot(towards, towards));
        radiance += lights.strengths[index].rgb * (nearness * nearness) * mg_shade_light(shading, towards * nearness);
    }
    return vec4f(radiance, 1.0);
}
