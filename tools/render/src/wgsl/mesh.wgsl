// The vertex stage of the passes that draw meshes.
#include "vertex.wgsl"

struct Varyings {
    @builtin(position) @invariant clip: vec4f,
    // The material, and the bits of the mesh's thickness. WebGL2 has no location to spare.
    @location(0) @interpolate(flat, either) object: vec2u,
#varyings 1 position
}

@vertex
fn place(vertex: Vertex, object: Object) -> Varyings {
    let p = in_world(vertex, object, joints, view);
    let moved = mg_vertex(object.ids.x, p);
    var out: Varyings;
    out.clip = view.to_clip * vec4f(p.position + moved.offset, 1.0);
    out.object = vec2u(object.ids.x, bitcast<u32>(object.center.w));
    mg_send(&out, p, moved);
    return out;
}

fn material_of(v: Varyings) -> u32 {
    return v.object.x;
}

fn thickness_of(v: Varyings) -> f32 {
    return bitcast<f32>(v.object.y);
}

fn point_of(v: Varyings, front_facing: bool) -> MgPoint {
    var p = with_camera(view, mg_receive(v), v.clip.xy);
    p.front_facing = front_facing;
    return p;
}
