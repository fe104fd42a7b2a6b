// What the prepasses and the shadow maps share.

// `StandardMaterial` casts no shadow below this opacity either.
const LEAST_SHADOW_COVERAGE = 0.05;

@if(PREPASS_FRAGMENT || MOVES_DEPTH)
struct Pixel {
    @if(NORMAL_PREPASS) @location(0) normal: vec4f,
    @if(MOTION_VECTOR_PREPASS) @location(1) motion: vec2f,
    @if(DEFERRED_PREPASS) @location(2) gbuffer: vec4u,
    @if(DEFERRED_PREPASS) @location(3) lighting_pass: u32,
    @if(MOVES_DEPTH || UNCLIPPED_DEPTH_ORTHO_EMULATION) @builtin(frag_depth) depth: f32,
}

@if(MOTION_VECTOR_PREPASS)
fn previous_position(vertex: forward_io::UncompressedVertex) -> vec3f {
    let instance = vertex.instance_index;
    let transform = mesh_functions::get_previous_world_from_local(instance);
    @if(SKINNED && HAS_PREVIOUS_SKIN)
    let to_world = skinning::skin_prev_model(vertex.joint_indices, vertex.joint_weights, instance);
    @elif(SKINNED)
    let to_world = skinning::skin_model(vertex.joint_indices, vertex.joint_weights, instance);
    @else
    let to_world = transform;
    let p = posed_point(vertex, transform, to_world, true);
    return p.position + mg_previous_vertex(material_of(instance), p).offset;
}

@vertex
fn vertex(compressed: forward_io::Vertex) -> Varyings {
    let vertex = forward_io::decompress_vertex(compressed, compressed.instance_index);
    var out = placed_vertex(vertex);
    @if(MOTION_VECTOR_PREPASS)
    out.previous_position = previous_position(vertex);
    // A caster in front of the light's near plane must not be clipped. Its pixels write their true depth.
    @if(UNCLIPPED_DEPTH_ORTHO_EMULATION)
    out.clip.z = min(out.clip.z, 1.0);
    return out;
}

fn discard_uncovered(v: Varyings, p: MgPoint) {
    let coverage = covered_share(v, p);
    // A pixel that alpha to coverage draws in part must not hide what shows through the rest.
    @if(NEEDS_FULL_COVERAGE)
    if coverage < 1.0 {
        discard;
    }
    @if(MAY_LEAVE_OUT)
    if coverage < LEAST_SHADOW_COVERAGE {
        discard;
    }
}

// Fills in the depth and the motion.
@if(PREPASS_FRAGMENT || MOVES_DEPTH)
fn prepass_pixel(v: Varyings, p: MgPoint) -> Pixel {
    var out: Pixel;
    @if(MOVES_DEPTH || UNCLIPPED_DEPTH_ORTHO_EMULATION)
    out.depth = depth_of(v, p);
    @if(MOTION_VECTOR_PREPASS) {
        let now = mesh_view_bindings::view.unjittered_clip_from_world * vec4f(p.position, 1.0);
        let before = prepass_bindings::previous_view_uniforms.unjittered_clip_from_world * vec4f(v.previous_position, 1.0);
        out.motion = (now.xy / now.w - before.xy / before.w) * vec2f(0.5, -0.5);
    }
    discard_uncovered(v, p);
    return out;
}
