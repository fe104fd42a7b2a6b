// The target `toon`, whose graph says what each light does.
#include "mesh.wgsl"
#include "lights.wgsl"

@fragment
fn shade(v: Varyings, @builtin(front_facing) front_facing: bool) -> @location(0) vec4f {
    var p = point_of(v, front_facing);
    let coverage = mg_coverage(material_of(v), p);
    let sun = sun_visibility(p.position);
    var toon: MgTarget_toon;
    var radiance = vec3f();
    // There is always the sun.
    for (var index = 0u; index < lights.counts.x; index++) {
        let light = incident_light(index, p.position, sun);
        p.light_direction = light.to_light;
        p.light_color = light.irradiance;
        toon = mg_target_toon(material_of(v), p);
        radiance += toon.light;
    }
    if coverage <= 0.0 {
        discard;
    }
    radiance += toon.emission + toon.ambient * host_irradiance(vec3f(0.0, 1.0, 0.0));
    return vec4f(at_camera(radiance, p.position), coverage);
}
