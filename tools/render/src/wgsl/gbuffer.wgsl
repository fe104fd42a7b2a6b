// Stores the surfaces of meshes, for `deferred.wgsl` to shade.
#include "mesh.wgsl"
#include "matgraph/gbuffer"

@fragment
fn store(v: Varyings, @builtin(front_facing) front_facing: bool) -> MgGbuffer {
    let p = point_of(v, front_facing);
    let coverage = mg_coverage(material_of(v), p);
    let surface = mg_surface(material_of(v), p);
    if coverage <= 0.0 {
        discard;
    }
    return mg_pack_gbuffer(surface);
}
