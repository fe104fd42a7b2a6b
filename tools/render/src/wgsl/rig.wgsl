// What the rigs share: a triangle over the whole target, whose instance is the material.
#include "settings.wgsl"

struct Rig {
    size: f32,
    sun: f32, // The irradiance of the one light.
    sky: f32, // The radiance from every direction.
}
@group(0) @binding(0) var<uniform> rig: Rig;

struct Pixel {
    @builtin(position) position: vec4f,
    @location(0) @interpolate(flat, either) material: u32,
}

@vertex
fn cover(@builtin(vertex_index) corner: u32, @builtin(instance_index) material: u32) -> Pixel {
    return Pixel(vec4f(vec2f(vec2u(corner & 1u, corner >> 1u)) * 4.0 - 1.0, 0.0, 1.0), material);
}

// From 0 at the bottom left to 1 at the top right.
fn across(pixel: Pixel) -> vec2f {
    return vec2f(pixel.position.x, rig.size - pixel.position.y) / rig.size;
}

// `uv` has v pointing up.
fn point_at(position: vec3f, uv: vec2f) -> MgPoint {
    var p = mg_point();
    p.position = position;
    p.uv0 = vec2f(uv.x, 1.0 - uv.y);
    p.uv1 = p.uv0;
    p.uv2 = p.uv0;
    p.uv3 = p.uv0;
    p.color0 = vec4f(uv, 1.0 - uv.x, 1.0 - 0.5 * uv.y);
    p.color1 = p.color0;
    p.pixel = p.uv0 * rig.size;
    p.camera_position = vec3f(0.0, 0.0, 5.0);
    // The rigs give a material of Blender's their coordinates as they are.
    p.is_z_up = true;
    return p;
}
