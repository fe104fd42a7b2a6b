// The vertex stage of the passes that draw meshes.
#include "vertex.wgsl"

struct Varyings {
    @builtin(position) @invariant clip: vec4f,
    @location(0) @interpolate(flat, either) material: u32,
#varyings 1 position
}

@vertex
fn place(vertex: Vertex, object: Object) -> Varyings {
    let p = in_world(vertex, object, joints, view);
    let moved = mg_vertex(object.ids.x, p);
    var out: Varyings;
    out.clip = view.to_clip * vec4f(p.position + moved.offset, 1.0);
    out.material = object.ids.x;
    mg_send(&out, p, moved);
    return out;
}

fn point_of(v: Varyings, front_facing: bool) -> MgPoint {
    var p = with_camera(view, mg_receive(v), v.clip.xy);
    p.front_facing = front_facing;
    return p;
}
