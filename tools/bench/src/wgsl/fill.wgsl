// A curved surface that fills the target, and the lights on it. The benchmark defines `AMBIENT`.

struct Lights {
    places: array<vec4f, 4>,
    strengths: array<vec4f, 4>,
    camera: vec3f,
    count: u32,
}

@group(0) @binding(0) var<uniform> lights: Lights;

struct Varyings {
    @builtin(position) clip: vec4f,
    @location(0) position: vec3f,
    @location(1) normal: vec3f,
    @location(2) tangent: vec4f,
    @location(3) uv: vec2f,
    @location(4) @interpolate(flat) material: u32,
}

@vertex
fn place(@builtin(vertex_index) vertex: u32, @builtin(instance_index) material: u32) -> Varyings {
    let uv = vec2f(vec2u(vertex & 1u, vertex >> 1u)) * 2.0;
    let at = uv * 2.0 - 1.0;
    return Varyings(vec4f(at, 0.0, 1.0), vec3f(at, 0.0), vec3f(0.4 * at, 1.0), vec4f(1.0, 0.0, -0.4 * at.x, 1.0), uv, material);
}
