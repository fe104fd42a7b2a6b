// A mesh's vertex in the world. It needs no more than WebGL2 has.
#include "view.wgsl"

// Three texels for each joint: the rows of its transform.
@group(0) @binding(1) var joints: texture_2d<f32>;

struct Vertex {
    @location(0) position: vec3f,
    @location(1) normal: vec3f,
#if MG_READS_TANGENT
    @location(2) tangent: vec4f,
#endif
#if MG_READS_UV0 || MG_READS_UV1
    @location(3) uv01: vec4f,
#endif
#if MG_READS_UV2 || MG_READS_UV3
    @location(4) uv23: vec4f,
#endif
#if MG_READS_COLOR0
    @location(5) color: vec4f,
#endif
#if has_attribute && MG_READS_ATTRIBUTE0
    @location(6) attribute0: vec4f,
#endif
#if bones > 0
    @location(7) joints: vec4u,
    @location(8) weights: vec4f,
#endif
}

struct Object {
    @location(9) row0: vec4f,
    @location(10) row1: vec4f,
    @location(11) row2: vec4f,
    @location(12) value: vec4f,
    @location(13) ids: vec4u, // The material, the first joint, whether `value` is given, and its index in the scene.
    @location(14) center: vec4f, // That of the mesh's bounds, then the least side of its box in world space.
    @location(15) inverse_size: vec3f, // One over each side of the bounds.
}

fn from_rows(a: vec4f, b: vec4f, c: vec4f) -> mat4x4f {
    return transpose(mat4x4f(a, b, c, vec4f(0.0, 0.0, 0.0, 1.0)));
}

fn joint(joints: texture_2d<f32>, index: u32) -> mat4x4f {
    let per_line = textureDimensions(joints).x / 3u;
    let at = vec2u(index % per_line * 3u, index / per_line);
    return from_rows(textureLoad(joints, at, 0), textureLoad(joints, at + vec2u(1u, 0u), 0), textureLoad(joints, at + vec2u(2u, 0u), 0));
}

fn in_world(vertex: Vertex, object: Object, joints: texture_2d<f32>, view: View) -> MgPoint {
    var p = mg_point();
    p.transform = from_rows(object.row0, object.row1, object.row2);
    var to_world = p.transform;
#if bones > 0
    var skin = mat4x4f();
    for (var bone = 0; bone < FEATURE_bones; bone++) {
        skin += joint(joints, object.ids.y + vertex.joints[bone]) * vertex.weights[bone];
    }
    to_world = to_world * skin;
    p.rest_position = vec4f(vertex.position, 1.0);
    p.rest_normal = vertex.normal;
#endif
    p.bounds_position = vec4f((vertex.position - object.center.xyz) * object.inverse_size + 0.5, 1.0);
    let axes = mat3x3f(to_world[0].xyz, to_world[1].xyz, to_world[2].xyz);
    let cofactors = mat3x3f(cross(axes[1], axes[2]), cross(axes[2], axes[0]), cross(axes[0], axes[1]));
    let handedness = sign(determinant(axes));
    p.position = (to_world * vec4f(vertex.position, 1.0)).xyz;
    p.normal = normalize(cofactors * vertex.normal) * handedness;
#if MG_READS_TANGENT
    p.tangent = vec4f(normalize(axes * vertex.tangent.xyz), vertex.tangent.w * handedness);
#endif
#if MG_READS_UV0 || MG_READS_UV1
    p.uv0 = vertex.uv01.xy;
    p.uv1 = vertex.uv01.zw;
#endif
#if MG_READS_UV2 || MG_READS_UV3
    p.uv2 = vertex.uv23.xy;
    p.uv3 = vertex.uv23.zw;
#endif
#if MG_READS_COLOR0
    p.color0 = vertex.color;
#endif
#if has_attribute && MG_READS_ATTRIBUTE0
    p.attribute0 = vertex.attribute0;
#endif
    p.object0 = select(p.object0, object.value, object.ids.z != 0u);
    let clip = view.to_clip * vec4f(p.position, 1.0);
    return with_camera(view, p, (clip.xy / clip.w * vec2f(0.5, -0.5) + 0.5) * view.size.xy);
}
