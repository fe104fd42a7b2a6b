// Shades meshes as they are drawn.
#include "mesh.wgsl"
#include "lights.wgsl"

@fragment
fn shade(v: Varyings, @builtin(front_facing) front_facing: bool) -> @location(0) vec4f {
    let p = point_of(v, front_facing);
    let coverage = mg_coverage(v.material, p);
    let surface = mg_surface(v.material, p);
    if coverage <= 0.0 {
        discard;
    }
    return vec4f(radiance_of(surface, p.position), coverage);
}
