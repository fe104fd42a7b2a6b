// A blue of zero is that of a map with two channels, whose z follows from them, unless those are too
// long for a unit vector. Black counts as upright.
fn mg_unpack_normal(texel: vec3f) -> vec3f {
    let direction = texel * 2.0 - 1.0;
    if texel.z != 0.0 {
        return direction;
    }
    let across = select(direction.xy, vec2f(), all(texel.xy == vec2f()));
    return select(vec3f(across, sqrt(max(1.0 - dot(across, across), 0.0))), direction, dot(across, across) > 1.2);
}
