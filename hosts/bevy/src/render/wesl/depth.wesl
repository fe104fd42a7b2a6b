// Shadow maps, and prepasses without normals. These never call the surface, so most graphs share a pipeline.

@if(PREPASS_FRAGMENT || MOVES_DEPTH)
@fragment
fn fragment(v: Varyings, @builtin(front_facing) is_front: bool) -> Pixel {
    return prepass_pixel(v, point_of(v, is_front));
}

@if(!PREPASS_FRAGMENT && !MOVES_DEPTH)
@fragment
fn fragment(v: Varyings, @builtin(front_facing) is_front: bool) {
    discard_uncovered(v, point_of(v, is_front));
}
