// Jenkins's lookup3 hash, seeded as MaterialX seeds it. The state is three words.

fn mg_rotate(x: u32, bits: u32) -> u32 {
    return (x << bits) | (x >> (32u - bits));
}

fn mg_hash_start(count: u32, keys: vec3i) -> vec3u {
    return bitcast<vec3u>(keys) + (0xdeadbeefu + 4u * count + 13u);
}

// One round, after which the words have moved down by one place.
fn mg_stir(s: vec3u, bits: u32) -> vec3u {
    return vec3u(s.y, s.z + s.y, (s.x - s.z) ^ mg_rotate(s.z, bits));
}

// Takes in a second block of keys.
fn mg_hash_more(state: vec3u, keys: vec2i) -> vec3u {
    let half = mg_stir(mg_stir(mg_stir(state, 4u), 6u), 8u);
    return mg_stir(mg_stir(mg_stir(half, 16u), 19u), 4u) + vec3u(bitcast<vec2u>(keys), 0u);
}

fn mg_fold(word: u32, other: u32, bits: u32) -> u32 {
    return (word ^ other) - mg_rotate(other, bits);
}

fn mg_hash_finish(state: vec3u) -> u32 {
    let first = mg_fold(state.z, state.y, 14u);
    let second = mg_fold(state.x, first, 11u);
    let third = mg_fold(state.y, second, 25u);
    let fourth = mg_fold(first, third, 16u);
    return mg_fold(fourth, mg_fold(third, mg_fold(second, fourth, 4u), 14u), 24u);
}

fn mg_unit(state: vec3u) -> f32 {
    return f32(mg_hash_finish(state)) / 4294967296.0;
}

// Three numbers from 0 to 1, for a last key of 0, 1 and 2. `key` picks the word that holds it.
fn mg_unit3(state: vec3u, key: vec3u) -> vec3f {
    return vec3f(mg_unit(state), mg_unit(state + key), mg_unit(state + 2u * key));
}

fn mg_cell2(p: vec2f) -> f32 {
    return mg_unit(mg_hash_start(2u, vec3i(vec2i(floor(p)), 0)));
}

fn mg_cell3(p: vec3f) -> f32 {
    return mg_unit(mg_hash_start(3u, vec3i(floor(p))));
}

fn mg_cell4(p: vec4f) -> f32 {
    let keys = vec4i(floor(p));
    return mg_unit(mg_hash_more(mg_hash_start(4u, keys.xyz), vec2i(keys.w, 0)));
}

fn mg_cell3_vector(cell: vec3f) -> vec3f {
    return mg_unit3(mg_hash_more(mg_hash_start(4u, vec3i(cell)), vec2i()), vec3u(1u, 0u, 0u));
}
