// A direction along a tangent, its bitangent and a normal. The tangent's w is the bitangent's sign.
fn mg_tangent_to_world(direction: vec3f, normal: vec3f, tangent: vec4f) -> vec3f {
    let n = normal * inverseSqrt(max(dot(normal, normal), 1e-37));
    let t = tangent.xyz * inverseSqrt(max(dot(tangent.xyz, tangent.xyz), 1e-37));
    return direction.x * t + direction.y * (cross(n, t) * tangent.w) + direction.z * n;
}
