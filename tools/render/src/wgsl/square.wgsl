// An unlit material over the unit square. It slopes, so that 3D patterns vary in every axis.
#include "rig.wgsl"

@fragment
fn bake(pixel: Pixel) -> @location(0) Texel {
    let uv = across(pixel);
    let surface = mg_surface(pixel.material, point_at(vec3f(2.0 * uv - 1.0, dot(uv, vec2f(0.25, 0.5))), uv));
    return bitcast<Texel>(vec4f(surface.emission, surface.opacity));
}
