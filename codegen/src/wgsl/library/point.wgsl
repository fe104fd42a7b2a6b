// A point to shade. Start from `mg_point()` and set the fields that you have, by name.
struct MgPoint {
    position: vec3f, // In world space, as are all directions here.
    normal: vec3f, // That of the front face.
    tangent: vec4f, // The bitangent is cross(normal, tangent.xyz) * tangent.w.
    transform: mat4x4f, // From object space to world space.
    uv0: vec2f,
    uv1: vec2f,
    uv2: vec2f,
    uv3: vec2f,
    color0: vec4f,
    color1: vec4f,
    front_facing: bool,
    camera_position: vec3f,
}

fn mg_point() -> MgPoint {
    var p: MgPoint;
    p.normal = vec3f(0.0, 0.0, 1.0);
    p.tangent = vec4f(1.0, 0.0, 0.0, 1.0);
    p.transform = mat4x4f(1.0, 0.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0, 1.0);
    p.front_facing = true;
    p.camera_position = vec3f(0.0, 0.0, 1.0);
    return p;
}

struct MgVertex {
    offset: vec3f, // Add it to the position in world space.
    normal: vec3f,
}

const MG_OPAQUE = 0u;
const MG_MASKED = 1u;
const MG_TRANSPARENT = 2u;
// Each pipeline sets this from its render state, so an opaque one has no code for coverage.
override mg_alpha_mode: u32 = MG_OPAQUE;

fn mg_apply_cutoff(opacity: f32, cutoff: f32) -> f32 {
    return select(saturate(opacity), f32(opacity >= cutoff), mg_alpha_mode == MG_MASKED);
}

// Older versions of Mesa's software driver read zero from storage in the pixels that only help to
// take derivatives, which spoils mip levels along each triangle's edges. There, this copies a chunk
// from the other pixels of the quad. It is exact, and changes nothing on a sound driver.
override mg_fills_helpers: bool = false;

@diagnostic(off, derivative_uniformity)
fn mg_in_whole_quad(chunk: vec4f) -> vec4f {
    if !mg_fills_helpers {
        return chunk;
    }
    return mg_quad_max(max(chunk, vec4f())) - mg_quad_max(max(-chunk, vec4f()));
}

// Each pixel must hold zero or one common positive value.
@diagnostic(off, derivative_uniformity)
fn mg_quad_max(x: vec4f) -> vec4f {
    let in_row = max(x, abs(dpdxFine(x)));
    return max(in_row, abs(dpdyFine(in_row)));
}
