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
    attribute0: vec4f, // The host's named vertex attributes. Left as they are, graphs read their defaults.
    attribute1: vec4f,
    attribute2: vec4f,
    attribute3: vec4f,
    object0: vec4f, // The host's named values of the object, likewise.
    object1: vec4f,
    object2: vec4f,
    object3: vec4f,
    front_facing: bool,
    camera_position: vec3f,
    screen_uv: vec2f, // From 0 at the top left to 1 at the bottom right.
    view_depth: f32, // The distance in front of the camera.
    pixel: vec2f, // The place in the target, as `@builtin(position)` has it.
    from_clip: mat4x4f, // From the camera's clip space to world space.
    light_direction: vec3f, // Towards the light, where you call a function once for each.
    light_color: vec3f, // That light's irradiance here, with its shadow.
    varyings: mat4x4f, // `mg_receive` sets them.
    rest_position: vec4f, // In object space, before skins and morphs. Its w is 1 where the host gives it.
    rest_normal: vec3f, // Likewise, or zero.
    mip_bias: f32, // Added to the mip level at which images are read.
    bounds_position: vec4f, // From 0 to 1 over the mesh's bounds at rest. Its w is 1 where the host gives it.
    is_z_up: bool, // Whether z points up, in the world and in objects, and not y.
}

alias MgTexture = vec2u;

fn mg_point() -> MgPoint {
    var p: MgPoint;
    p.normal = vec3f(0.0, 0.0, 1.0);
    p.tangent = vec4f(1.0, 0.0, 0.0, 1.0);
    p.transform = mat4x4f(1.0, 0.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0, 1.0);
    p.from_clip = p.transform;
    p.light_direction = p.normal;
    p.attribute0 = vec4f(-2e38);
    p.attribute1 = vec4f(-2e38);
    p.attribute2 = vec4f(-2e38);
    p.attribute3 = vec4f(-2e38);
    p.object0 = vec4f(-2e38);
    p.object1 = vec4f(-2e38);
    p.object2 = vec4f(-2e38);
    p.object3 = vec4f(-2e38);
    p.front_facing = true;
    p.camera_position = vec3f(0.0, 0.0, 1.0);
    return p;
}

struct MgVertex {
    offset: vec3f, // Add it to the position in world space.
    normal: vec3f,
    varyings: mat4x4f, // `mg_send` passes them on.
}

const MG_OPAQUE = 0u;
const MG_MASKED = 1u;
const MG_TRANSPARENT = 2u;
const MG_PREMULTIPLIED = 3u;
// Each pipeline sets this from its render state, so an opaque one has no code for coverage.
override mg_alpha_mode: u32 = MG_OPAQUE;
// A multisampled prepass sets this for alpha to coverage, so that it hides nothing that shows through.
override mg_needs_full_coverage: bool = false;

// A specialised pipeline sets bits here for what holds of all its materials. `program/assumptions` lists them.
override mg_facts: u32 = 0u;
override mg_more_facts: u32 = 0u;

fn mg_seen_normal(p: MgPoint) -> vec3f {
    return p.normal * (select(-1.0, 1.0, p.front_facing) * inverseSqrt(max(dot(p.normal, p.normal), 1e-37)));
}

fn mg_apply_cutoff(opacity: f32, cutoff: f32) -> f32 {
    // A premultiplied pixel adds its light at any opacity, so the host must not discard it.
    let least = select(0.0, 1e-30, mg_alpha_mode == MG_PREMULTIPLIED);
    let is_kept = opacity >= select(cutoff, 1.0, mg_needs_full_coverage);
    return select(clamp(opacity, least, 1.0), f32(is_kept), mg_alpha_mode == MG_MASKED);
}

// Each pixel must hold zero or one common positive value.
fn mg_quad_max(x: vec4f) -> vec4f {
    let in_row = max(x, abs(dpdxFine(x)));
    return max(in_row, abs(dpdyFine(in_row)));
}
