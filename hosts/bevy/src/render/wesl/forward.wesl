// The main passes: opaque, masked, transmissive and transparent.

struct Pixel {
    @location(0) color: vec4f,
    @if(MOVES_DEPTH) @builtin(frag_depth) depth: f32,
}

@vertex
fn vertex(vertex: forward_io::Vertex) -> Varyings {
    return placed_vertex(forward_io::decompress_vertex(vertex, vertex.instance_index));
}

@fragment
fn fragment(v: Varyings, @builtin(front_facing) is_front: bool) -> Pixel {
    let p = point_of(v, is_front);
    var input = lighting_input(v, p);
    var out: Pixel;
    @if(MOVES_DEPTH)
    out.depth = depth_of(v, p);
    let coverage = covered_share(v, p);

    clustered_decals::apply_decals(&input);
    // The coverage joins only now, since Bevy's lighting would scale the emission by it a second time.
    let lit = vec4f(pbr_functions::apply_pbr_lighting(input).rgb, coverage);
    @if(ADDS_LIGHT)
    input.material.flags |= pbr_types::STANDARD_MATERIAL_FLAGS_ALPHA_MODE_ADD;
    out.color = pbr_functions::main_pass_post_lighting_processing(input, lit);

    @if(MATERIAL_OIT_ENABLED) {
        @if(!PREMULTIPLY_ALPHA)
        out.color = vec4f(out.color.rgb * out.color.a, out.color.a);
        oit::oit_draw(v.clip, out.color);
        discard;
    }
    return out;
}
