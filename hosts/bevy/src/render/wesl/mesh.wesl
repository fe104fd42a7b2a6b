// From a vertex of Bevy's to a point of matgraph's, in every pass.

struct Varyings {
    // The prepass and the main pass must agree on depth to the bit.
    @builtin(position) @invariant clip: vec4f,
    @location(0) @interpolate(flat, either) instance: u32,
    @if(VISIBILITY_RANGE_DITHER) @location(1) @interpolate(flat, either) dither: i32,
    @if(LIGHTMAP) @location(2) lightmap_uv: vec2f,
    @if(PREPASS_PIPELINE && MOTION_VECTOR_PREPASS) @location(3) previous_position: vec3f,
#varyings 4 position normal
}

// The slot has the low 16 bits of the id. The bind group's rows start at the id's high bits.
fn material_of(instance: u32) -> u32 {
    return mesh_bindings::mesh[instance].material_and_lightmap_bind_group_slot & 0xffffu;
}

fn is_orthographic() -> bool {
    return mesh_view_bindings::view.clip_from_view[3].w == 1.0;
}

fn direction_to_camera(position: vec3f) -> vec3f {
    return pbr_functions::calculate_view(vec4f(position, 1.0), is_orthographic());
}

fn with_camera(point: MgPoint, screen_uv: vec2f) -> MgPoint {
    var p = point;
    let viewport = mesh_view_bindings::view.main_pass_viewport;
    p.view_depth = -(mesh_view_bindings::view.view_from_world * vec4f(p.position, 1.0)).z;
    p.camera_position = mesh_view_bindings::view.world_position;
    if is_orthographic() {
        // Graphs take the view's direction from this position, and here all rays are parallel.
        p.camera_position = p.position + direction_to_camera(p.position) * max(p.view_depth, 1e-2);
    }
    p.from_clip = mesh_view_bindings::view.world_from_clip;
    p.screen_uv = screen_uv;
    p.pixel = viewport.xy + screen_uv * viewport.zw;
    return p;
}

@if(MORPH_TARGETS)
fn morphed(rest: forward_io::UncompressedVertex, is_previous: bool) -> forward_io::UncompressedVertex {
    var vertex = rest;
    let index = rest.index - mesh_bindings::mesh[rest.instance_index].first_vertex_index;
    let descriptor = mesh_bindings::mesh[rest.instance_index].morph_descriptor_index;
    for (var layer = 0u; layer < morph::layer_count(descriptor); layer++) {
        var weight = morph::weight_at(layer, descriptor);
        @if(PREPASS_PIPELINE && MOTION_VECTOR_PREPASS && HAS_PREVIOUS_MORPH)
        if is_previous {
            weight = morph::prev_weight_at(layer, descriptor);
        }
        if weight != 0.0 {
            vertex.position += weight * morph::morph_position(index, layer, descriptor);
            @if(VERTEX_NORMALS)
            vertex.normal += weight * morph::morph_normal(index, layer, descriptor);
            @if(VERTEX_TANGENTS)
            vertex.tangent += vec4f(weight * morph::morph_tangent(index, layer, descriptor), 0.0);
        }
    }
    return vertex;
}

fn unit_or_zero(direction: vec3f) -> vec3f {
    return direction * inverseSqrt(max(dot(direction, direction), 1e-37));
}

// `transform` is the object's. `to_world` is the vertex's, which a skin makes another.
fn posed_point(rest: forward_io::UncompressedVertex, transform: mat4x4f, to_world: mat4x4f, is_previous: bool) -> MgPoint {
    @if(MORPH_TARGETS)
    let vertex = morphed(rest, is_previous);
    @else
    let vertex = rest;

    var p = mg_point();
    p.transform = transform;
    p.position = (to_world * vec4f(vertex.position, 1.0)).xyz;
    let axes = mat3x3f(to_world[0].xyz, to_world[1].xyz, to_world[2].xyz);
    let cofactors = mat3x3f(cross(axes[1], axes[2]), cross(axes[2], axes[0]), cross(axes[0], axes[1]));
    let handedness = select(-1.0, 1.0, dot(axes[0], cofactors[0]) >= 0.0);
    @if(VERTEX_NORMALS)
    p.normal = unit_or_zero(cofactors * vertex.normal) * handedness;
    @if(VERTEX_TANGENTS)
    p.tangent = vec4f(unit_or_zero(axes * vertex.tangent.xyz), vertex.tangent.w * handedness);
    @else
    p.tangent = vec4f(unit_or_zero(cross(axes[1] + 1e-3 * axes[2], p.normal)), 1.0);
    @if(SKINNED || MORPH_TARGETS)
    p.rest_position = vec4f(rest.position, 1.0);
    @if((SKINNED || MORPH_TARGETS) && VERTEX_NORMALS)
    p.rest_normal = rest.normal;
    // A flat mesh lies in the middle of its bounds.
    let bounds = mesh_functions::get_metadata(rest.instance_index);
    let inverse_size = select(vec3f(), 0.5 / max(bounds.aabb_half_extents, vec3f(1e-7)), bounds.aabb_half_extents > vec3f(1e-6));
    p.bounds_position = vec4f((rest.position - bounds.aabb_center) * inverse_size + 0.5, 1.0);

    @if(VERTEX_UVS_A)
    p.uv0 = vertex.uv;
    @if(VERTEX_UVS_B)
    p.uv1 = vertex.uv_b;
    @else
    p.uv1 = p.uv0;
    @if(VERTEX_COLORS)
    p.color0 = vertex.color;
    @else
    p.color0 = vec4f(1.0);

    let clip = mesh_view_bindings::view.unjittered_clip_from_world * vec4f(p.position, 1.0);
    return with_camera(p, clip.xy / clip.w * vec2f(0.5, -0.5) + 0.5);
}

fn placed_vertex(vertex: forward_io::UncompressedVertex) -> Varyings {
    keep_constants();
    let instance = vertex.instance_index;
    let transform = mesh_functions::get_world_from_local(instance);
    @if(SKINNED)
    let to_world = skinning::skin_model(vertex.joint_indices, vertex.joint_weights, instance);
    @else
    let to_world = transform;
    let p = posed_point(vertex, transform, to_world, false);
    let moved = mg_vertex(material_of(instance), p);

    var out: Varyings;
    out.clip = mesh_view_bindings::view.clip_from_world * vec4f(p.position + moved.offset, 1.0);
    out.instance = instance;
    @if(VISIBILITY_RANGE_DITHER)
    out.dither = mesh_functions::get_visibility_range_dither_level(instance, transform[3]);
    @if(LIGHTMAP)
    out.lightmap_uv = p.uv1;
    mg_send(&out, p, moved);
    return out;
}

fn point_of(v: Varyings, is_front: bool) -> MgPoint {
    let viewport = mesh_view_bindings::view.main_pass_viewport;
    var p = with_camera(mg_receive(v), (v.clip.xy - viewport.xy) / viewport.zw);
    p.pixel = v.clip.xy;
    p.mip_bias = mesh_view_bindings::view.mip_bias;
    p.front_facing = pbr_functions::winding_corrected_front_facing(mesh_bindings::mesh[v.instance].flags, is_front);
    @if(INVERT_CULLING)
    p.front_facing = !p.front_facing;
    return p;
}

// Discards the pixels that the material or the mesh's visibility range leaves out.
fn covered_share(v: Varyings, p: MgPoint) -> f32 {
    let coverage = mg_coverage(material_of(v.instance), p);
    @if(MAY_LEAVE_OUT)
    if coverage <= 0.0 {
        discard;
    }
    @if(VISIBILITY_RANGE_DITHER)
    pbr_functions::visibility_range_dither(v.clip, v.dither);
    return coverage;
}

fn depth_of(v: Varyings, p: MgPoint) -> f32 {
    let position = p.position - direction_to_camera(p.position) * mg_depth_offset(material_of(v.instance), p);
    let clip = mesh_view_bindings::view.clip_from_world * vec4f(position, 1.0);
    return saturate(clip.z / clip.w);
}
