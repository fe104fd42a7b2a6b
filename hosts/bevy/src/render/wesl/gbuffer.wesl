// The prepasses that write normals or the G-buffer.

@fragment
fn fragment(v: Varyings, @builtin(front_facing) is_front: bool) -> Pixel {
    let p = point_of(v, is_front);
    let input = lighting_input(v, p);
    var out = prepass_pixel(v, p);
    // Beside a G-buffer, which has the shading normal, Bevy's other passes expect the mesh's.
    @if(NORMAL_PREPASS && DEFERRED_PREPASS)
    out.normal = vec4f(input.world_normal * 0.5 + 0.5, 1.0);
    @elif(NORMAL_PREPASS)
    out.normal = vec4f(input.N * 0.5 + 0.5, 1.0);
    @if(DEFERRED_PREPASS) {
        out.gbuffer = deferred_functions::deferred_gbuffer_from_pbr_input(input);
        out.lighting_pass = input.material.deferred_lighting_pass_id;
    }
    return out;
}
