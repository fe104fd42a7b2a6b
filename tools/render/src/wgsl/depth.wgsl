// Depth and shadows. They have the mesh's depth, without a material's offset of it.
#include "mesh.wgsl"

@fragment
fn cover(v: Varyings, @builtin(front_facing) front_facing: bool) {
    if mg_coverage(material_of(v), point_of(v, front_facing)) <= 0.0 {
        discard;
    }
}
