// Shows one property of each surface, unlit. The cases follow `Channel`.
#include "mesh.wgsl"
#include "lights.wgsl"
#include "matgraph/pbr"

// The radiance that an sRGB screen shows as these stored values.
fn as_stored(value: vec3f) -> vec3f {
    let x = saturate(value);
    return select(pow((x + 0.055) / 1.055, vec3f(2.4)), x / 12.92, x <= vec3f(0.04045));
}

@fragment
fn shade(v: Varyings) -> @location(0) vec4f {
    let p = point_of(v, true);
    let surface = mg_surface(material_of(v), p);
    let normal = normalize(p.normal);
    let pbr = mg_pbr(surface, normal, MG_PBR_COAT | MG_PBR_FUZZ);
    let tangent = normalize(p.tangent.xyz);
    let bent = normalize(pbr.normal) * mat3x3f(tangent, cross(normal, tangent) * p.tangent.w, normal);
    let is_bent = distance(normalize(pbr.normal), normal) > 1e-4;
    var shown = array(
        pbr.base_color, as_stored(vec3f(pbr.roughness)), as_stored(vec3f(pbr.metalness)),
        as_stored(select(vec3f(0.0, 0.0, 1.0), bent, is_bent) * 0.5 + 0.5), as_stored(vec3f(pbr.occlusion)),
        pbr.emission, as_stored(vec3f(surface.opacity)),
    );
    return vec4f(shown[lights.counts.w], 1.0);
}
