// Draws a mesh where its first texture coordinates put it, and writes four of its surface's properties.
#include "matgraph/pbr"

struct Unwrap {
    transform: mat4x4f,
    shift: vec4f, // The sample's offset in clip space, then the target's side.
    choices: vec4u, // The `Layer`, the lobes that are kept apart, and whether z points up.
    bounds: array<vec4f, 2>, // The mesh's lowest and highest corner.
}
@group(0) @binding(0) var<uniform> unwrap: Unwrap;

struct Corner {
    @location(0) position: vec3f,
    @location(1) normal: vec3f,
    @location(2) tangent: vec4f,
    @location(3) uv01: vec4f,
    @location(4) uv23: vec4f,
    @location(5) color: vec4f,
}

struct Texel {
    @builtin(position) clip: vec4f,
    @location(0) position: vec3f,
    @location(1) normal: vec3f,
    @location(2) tangent: vec4f,
    @location(3) uv01: vec4f,
    @location(4) uv23: vec4f,
    @location(5) color: vec4f,
    @location(6) bounds_position: vec3f,
    @location(7) @interpolate(flat, either) material: u32,
}

@vertex
fn flatten(corner: Corner, @builtin(instance_index) material: u32) -> Texel {
    let m = unwrap.transform;
    let axes = mat3x3f(m[0].xyz, m[1].xyz, m[2].xyz);
    let cofactors = mat3x3f(cross(axes[1], axes[2]), cross(axes[2], axes[0]), cross(axes[0], axes[1]));
    let handedness = sign(determinant(axes));
    let low = unwrap.bounds[0].xyz;
    let size = unwrap.bounds[1].xyz - low;
    return Texel(
        vec4f((corner.uv01.xy - 0.5) * vec2f(2.0, -2.0) + unwrap.shift.xy, 0.0, 1.0),
        (m * vec4f(corner.position, 1.0)).xyz, normalize(cofactors * corner.normal) * handedness,
        vec4f(normalize(axes * corner.tangent.xyz), corner.tangent.w * handedness),
        corner.uv01, corner.uv23, corner.color, select(vec3f(0.5), (corner.position - low) / size, size > vec3f(1e-6)), material,
    );
}

// The bits of `Lobes`.
fn lobes_of(s: MgSurface) -> f32 {
    let first = vec4(s.coat_weight, s.transmission_weight, s.fuzz_weight, s.thin_film_weight * s.thin_film_thickness) > vec4f();
    let second = vec3(abs(s.specular_anisotropy), s.subsurface_weight, s.transmission_weight * f32(s.thin_walled == 0)) > vec3f();
    return dot(vec4f(first), vec4f(1.0, 2.0, 4.0, 8.0)) + dot(vec3f(second), vec3f(16.0, 32.0, 64.0));
}

// The target holds integers, which every backend can draw, and no float is rounded on its way.
@fragment
fn bake(texel: Texel) -> @location(0) vec4u {
    var p = mg_point();
    let normal = normalize(texel.normal);
    p.transform = unwrap.transform;
    p.position = texel.position;
    p.normal = normal;
    p.tangent = vec4f(texel.tangent.xyz, sign(texel.tangent.w));
    p.uv0 = texel.uv01.xy;
    p.uv1 = texel.uv01.zw;
    p.uv2 = texel.uv23.xy;
    p.uv3 = texel.uv23.zw;
    p.color0 = texel.color;
    p.pixel = texel.clip.xy;
    p.screen_uv = texel.clip.xy / unwrap.shift.z;
    p.camera_position = texel.position + 5.0 * normal;
    p.view_depth = 5.0;
    p.bounds_position = vec4f(texel.bounds_position, 1.0);
    p.is_z_up = unwrap.choices.z != 0u;

    let surface = mg_surface(texel.material, p);
    let pbr = mg_pbr(surface, normal, unwrap.choices.y);
    let tangent = normalize(p.tangent.xyz);
    let bitangent = cross(normal, tangent) * p.tangent.w;
    // The inverse of a frame whose tangent may lean, as an interpolated one does.
    let duals = mat3x3f(cross(bitangent, normal), cross(normal, tangent), cross(tangent, bitangent));
    let bent = normalize(pbr.normal * duals) * p.tangent.w;
    var layers = array(
        vec4f(pbr.emission, 1.0),
        vec4f(pbr.base_color, saturate(surface.opacity)),
        vec4f(pbr.occlusion, pbr.roughness, pbr.metalness, dot(mg_vertex(texel.material, p).offset, normal)),
        vec4f(bent, lobes_of(surface)),
        vec4f(pbr.coat, pbr.coat_roughness, pbr.transmission, dot(pbr.dielectric_f0, vec3f(1.0 / 3.0))),
    );
    return bitcast<vec4u>(layers[unwrap.choices.x]);
}
