// Each lattice cell may hold a tumbled cube. Where cubes overlap, the highest priority shows.

// A uniformly random rotation (Arvo 1992): a mirror, then a turn about z.
fn mg_tumble(p: vec3f, random: vec3f) -> vec3f {
    let angles = 6.2831855 * random.xy;
    let mirror = vec3f(vec2f(sin(angles.y), cos(angles.y)) * sqrt(2.0 * random.z), sqrt(2.0 - 2.0 * random.z));
    let q = mirror * dot(mirror, p) - p;
    return vec3f(q.xy * cos(angles.x) + vec2f(-q.y, q.x) * sin(angles.x), q.z);
}

fn mg_flake(p: vec3f, chance: f32) -> vec4f {
    var winner = vec4f(); // A cell and its priority.
    for (var index = 0; index < 27; index++) {
        let cell = floor(p) + vec3f(vec3i(index / 9, index / 3, index) % 3 - 1);
        let offset = p - cell - 0.5;
        if dot(offset, offset) < 2.25 && mg_cell3(cell) <= chance {
            let priority = mg_cell4(vec4f(cell, 3.0));
            if priority >= winner.w && all(abs(mg_tumble(offset, mg_cell3_vector(cell))) <= vec3f(0.8660254)) {
                winner = vec4f(cell, priority);
            }
        }
    }
    let random = mg_unit3(mg_hash_more(mg_hash_start(5u, vec3i(winner.xyz)), vec2i(2, 0)), vec3u(0u, 1u, 0u));
    return select(vec4f(), vec4f(random, winner.w), winner.w > 0.0);
}
