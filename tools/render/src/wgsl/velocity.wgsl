// How many pixels each point has moved since the last frame: right, then down.
#include "vertex.wgsl"

@group(2) @binding(0) var<uniform> last_view: View;
// Two entries for each object: its transform, then its value and its ids. The joints follow.
@group(2) @binding(1) var last_frame: texture_2d<f32>;

struct Varyings {
    @builtin(position) clip: vec4f,
    @location(0) @interpolate(flat, either) material: u32,
    @location(1) last_clip: vec4f,
#varyings 2 position
}

@vertex
fn place(vertex: Vertex, object: Object) -> Varyings {
    let rows = transpose(joint(last_frame, 2u * object.ids.w));
    let rest = transpose(joint(last_frame, 2u * object.ids.w + 1u));
    let was = in_world(vertex, Object(rows[0], rows[1], rows[2], rest[0], vec4u(rest[1]), object.center, object.inverse_size), last_frame, last_view);
    let p = in_world(vertex, object, joints, view);
    let moved = mg_vertex(object.ids.x, p);
    var out: Varyings;
    out.clip = view.to_clip * vec4f(p.position + moved.offset, 1.0);
    out.last_clip = last_view.to_clip * vec4f(was.position + mg_previous_vertex(object.ids.x, was).offset, 1.0);
    out.material = object.ids.x;
    mg_send(&out, p, moved);
    return out;
}

@fragment
fn measure(v: Varyings, @builtin(front_facing) front_facing: bool) -> @location(0) vec4f {
    var p = with_camera(view, mg_receive(v), v.clip.xy);
    p.front_facing = front_facing;
    if mg_coverage(v.material, p) <= 0.0 {
        discard;
    }
    let last_pixel = (v.last_clip.xy / v.last_clip.w * vec2f(0.5, -0.5) + 0.5) * view.size.xy;
    return vec4f(v.clip.xy - last_pixel, 0.0, 1.0);
}
