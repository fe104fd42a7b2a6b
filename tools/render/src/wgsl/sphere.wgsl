// A unit sphere, seen straight on, under one light and a uniform sky.
#include "rig.wgsl"
#include "matgraph/environment"

fn host_radiance(direction: vec3f, roughness: f32) -> vec3f {
    return vec3f(rig.sky);
}

fn host_irradiance(normal: vec3f) -> vec3f {
    return vec3f(rig.sky);
}

fn host_shade(surface: MgSurface, p: MgPoint) -> vec3f {
    let shading = mg_shading(surface, normalize(p.camera_position - p.position));
    return mg_shade_emission(shading) + mg_shade_environment(shading) + rig.sun * mg_shade_light(shading, vec3f(0.48, 0.6, 0.64));
}

@fragment
fn shade(pixel: Pixel) -> @location(0) Texel {
    let xy = 2.0 * across(pixel) - 1.0;
    let position = vec3f(xy, sqrt(max(1.0 - dot(xy, xy), 1e-8)));
    // WGSL allows `asin` an error that shows in fine patterns.
    let angles = atan2(position.xy, vec2f(position.z, length(position.xz)));
    var p = point_at(position, 0.5 + angles / 3.14159265);
    p.normal = position;
    p.tangent = vec4f(normalize(vec3f(position.z, 0.0, -position.x)), 1.0);

    let closure = mg_closure(pixel.material, p);
    let radiance = mg_shade_closure(closure, p);
    return bitcast<Texel>(select(vec4f(), vec4f(radiance, 1.0) * saturate(closure.opacity), dot(xy, xy) < 1.0));
}
