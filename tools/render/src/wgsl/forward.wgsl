// The forward pass: instanced meshes, lit by the studio.
#include "matgraph/environment"

struct View {
    to_clip: mat4x4f,
    position: vec3f,
}

struct Object {
    transform: mat4x4f,
    material: u32,
}

@group(0) @binding(0) var<uniform> view: View;
@group(0) @binding(1) var<storage> objects: array<Object>;

struct Vertex {
    @location(0) position: vec3f,
    @location(1) normal: vec3f,
    @location(2) tangent: vec4f,
    @location(3) uv01: vec4f,
    @location(4) uv23: vec4f,
    @location(5) color: vec4f,
}

// In world space.
struct Varyings {
    @builtin(position) @invariant clip: vec4f,
    @location(0) position: vec3f,
    @location(1) normal: vec3f,
    @location(2) tangent: vec4f,
    @location(3) uv01: vec4f,
    @location(4) uv23: vec4f,
    @location(5) color: vec4f,
    @location(6) @interpolate(flat, either) object: u32,
}

fn point_of(v: Varyings) -> MgPoint {
    var p = mg_point();
    p.position = v.position;
    p.normal = v.normal;
    p.tangent = v.tangent;
    p.transform = objects[v.object].transform;
    p.uv0 = v.uv01.xy;
    p.uv1 = v.uv01.zw;
    p.uv2 = v.uv23.xy;
    p.uv3 = v.uv23.zw;
    p.color0 = v.color;
    p.camera_position = view.position;
    return p;
}

@vertex
fn place(vertex: Vertex, @builtin(instance_index) index: u32) -> Varyings {
    let object = objects[index];
    let axes = mat3x3f(object.transform[0].xyz, object.transform[1].xyz, object.transform[2].xyz);
    let cofactors = mat3x3f(cross(axes[1], axes[2]), cross(axes[2], axes[0]), cross(axes[0], axes[1]));
    let handedness = sign(determinant(axes));
    var out = Varyings(
        vec4f(),
        (object.transform * vec4f(vertex.position, 1.0)).xyz,
        normalize(cofactors * vertex.normal) * handedness,
        vec4f(normalize(axes * vertex.tangent.xyz), vertex.tangent.w * handedness),
        vertex.uv01,
        vertex.uv23,
        vertex.color,
        index,
    );
    let moved = mg_vertex(object.material, point_of(out));
    out.position += moved.offset;
    out.normal = moved.normal;
    out.clip = view.to_clip * vec4f(out.position, 1.0);
    return out;
}

@fragment
fn shade(v: Varyings, @builtin(front_facing) front_facing: bool) -> @location(0) vec4f {
    var p = point_of(v);
    p.front_facing = front_facing;
    let material = objects[v.object].material;
    let coverage = mg_coverage(material, p);
    let surface = mg_surface(material, p);
    if coverage <= 0.0 {
        discard;
    }
    let shading = mg_shading(surface, normalize(view.position - p.position));
    let radiance = mg_shade_emission(shading) + surface.occlusion * mg_shade_environment(shading)
        + STUDIO_SUN_IRRADIANCE * mg_shade_light(shading, normalize(STUDIO_SUN));
    // The target holds halves.
    return vec4f(min(radiance, vec3f(6e4)), coverage);
}
