// The inverse of an affine transform: three axes and an origin.
fn mg_inverse(m: mat4x4f) -> mat4x3f {
    let cofactors = mat3x3f(cross(m[1].xyz, m[2].xyz), cross(m[2].xyz, m[0].xyz), cross(m[0].xyz, m[1].xyz));
    let axes = transpose(cofactors) * (1.0 / dot(m[0].xyz, cofactors[0]));
    return mat4x3f(axes[0], axes[1], axes[2], -(axes * m[3].xyz));
}

// The position that graphs read in object space, for a vertex that has moved by `offset`.
fn mg_object_position(p: MgPoint, offset: vec3f) -> vec3f {
    if p.rest_position.w > 0.0 {
        return p.rest_position.xyz;
    }
    return mg_inverse(p.transform) * vec4f(p.position + offset, 1.0);
}
