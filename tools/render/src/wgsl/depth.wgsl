// Depth and shadows. With a colour target, it writes the distance in front of the camera there.
#include "mesh.wgsl"

@fragment
fn cover(v: Varyings, @builtin(front_facing) front_facing: bool) -> @location(0) vec4f {
    let p = point_of(v, front_facing);
    if mg_coverage(v.material, p) <= 0.0 {
        discard;
    }
    return vec4f(p.view_depth);
}
