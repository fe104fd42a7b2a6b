// The inverse of an affine transform: three axes and an origin.
fn mg_inverse(m: mat4x4f) -> mat4x3f {
    let cofactors = mat3x3f(cross(m[1].xyz, m[2].xyz), cross(m[2].xyz, m[0].xyz), cross(m[0].xyz, m[1].xyz));
    let axes = transpose(cofactors) * (1.0 / dot(m[0].xyz, cofactors[0]));
    return mat4x3f(axes[0], axes[1], axes[2], -(axes * m[3].xyz));
}
