// Shades meshes as they are drawn.
#include "mesh.wgsl"
#include "lights.wgsl"

struct Shaded {
    @location(0) color: vec4f,
#if MG_MOVES_DEPTH
    @builtin(frag_depth) depth: f32,
#endif
}

var<private> mesh_thickness: f32;

fn host_shade(bare: MgSurface, p: MgPoint) -> vec3f {
    var surface = bare;
    if mg_alpha_mode <= MG_MASKED {
        surface = with_decals(surface, p.pixel);
    }
    return radiance_of(surface, p.position, mesh_thickness);
}

@fragment
fn shade(v: Varyings, @builtin(front_facing) front_facing: bool) -> Shaded {
    let p = point_of(v, front_facing);
    let coverage = mg_coverage(material_of(v), p);
    let closure = mg_closure(material_of(v), p);
    var out: Shaded;
#if MG_MOVES_DEPTH
    let moved = p.position + normalize(p.position - p.camera_position) * mg_depth_offset(material_of(v), p);
    let clip = view.to_clip * vec4f(moved, 1.0);
    out.depth = clip.z / clip.w;
#endif
    if coverage <= 0.0 {
        discard;
    }
    mesh_thickness = thickness_of(v);
    out.color = vec4f(at_camera(mg_shade_closure(closure, p), p.position), coverage);
    return out;
}
