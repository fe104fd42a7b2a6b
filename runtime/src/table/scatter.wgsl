// The first word counts the changes. Each change is the index of a chunk, and its four words.
@group(0) @binding(0) var<storage> changes: array<u32>;
@group(0) @binding(1) var<storage, read_write> chunks: array<vec4u>;

@compute @workgroup_size(64)
fn scatter(@builtin(global_invocation_id) id: vec3u) {
    let at = 1u + 5u * id.x;
    if id.x < changes[0] {
        chunks[changes[at]] = vec4u(changes[at + 1u], changes[at + 2u], changes[at + 3u], changes[at + 4u]);
    }
}
