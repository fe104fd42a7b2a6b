// A vertex stage that covers the target. Draw three vertices, with a material's id as the instance.

struct MgScreen {
    @builtin(position) position: vec4f,
    @location(0) uv: vec2f, // With v pointing up.
    @location(1) @interpolate(flat, either) material: u32,
}

@vertex
fn mg_cover(@builtin(vertex_index) corner: u32, @builtin(instance_index) material: u32) -> MgScreen {
    let uv = vec2f(vec2u(corner & 1u, corner >> 1u)) * 2.0;
    return MgScreen(vec4f(uv * 2.0 - 1.0, 0.0, 1.0), uv, material);
}
