// Shades meshes as they are drawn.
#include "mesh.wgsl"
#include "lights.wgsl"

struct Shaded {
    @location(0) color: vec4f,
#if MG_MOVES_DEPTH
    @builtin(frag_depth) depth: f32,
#endif
}

@fragment
fn shade(v: Varyings, @builtin(front_facing) front_facing: bool) -> Shaded {
    let p = point_of(v, front_facing);
    let coverage = mg_coverage(material_of(v), p);
    var surface = mg_surface(material_of(v), p);
    var out: Shaded;
#if MG_MOVES_DEPTH
    let moved = p.position + normalize(p.position - p.camera_position) * mg_depth_offset(material_of(v), p);
    let clip = view.to_clip * vec4f(moved, 1.0);
    out.depth = clip.z / clip.w;
#endif
    if coverage <= 0.0 {
        discard;
    }
    if mg_alpha_mode <= MG_MASKED {
        surface = with_decals(surface, p.pixel);
    }
    out.color = vec4f(radiance_of(surface, p.position, thickness_of(v)), coverage);
    return out;
}
