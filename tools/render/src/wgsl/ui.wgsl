// The target `ui`, which no light or fog reaches.
#include "mesh.wgsl"

@fragment
fn paint(v: Varyings, @builtin(front_facing) front_facing: bool) -> @location(0) vec4f {
    let p = point_of(v, front_facing);
    let coverage = mg_coverage(material_of(v), p);
    let color = mg_target_ui(material_of(v), p).color;
    if coverage <= 0.0 {
        discard;
    }
    return vec4f(color, coverage);
}
