// Worley's cellular noise (1996), with one point in each lattice cell.

struct MgWorley {
    distances: vec3f, // The three least, in order. They are squared during the search.
    nearest: vec3f,
}

fn mg_worley_consider(found: MgWorley, p: vec3f, offset: vec3f) -> MgWorley {
    let square = dot(offset, offset);
    let shifted = vec3f(square, max(found.distances.xy, vec2f(square)));
    return MgWorley(min(found.distances, shifted), select(found.nearest, p + offset, square < found.distances.x));
}

fn mg_worley2(p: vec2f, jitter: f32) -> MgWorley {
    var found = MgWorley(vec3f(1e6), vec3f());
    for (var index = 0; index < 9; index++) {
        let cell = floor(p) + vec2f(vec2i(index / 3, index % 3) - 1);
        let random = mg_unit3(mg_hash_start(3u, vec3i(vec2i(cell), 0)), vec3u(0u, 0u, 1u)).xy;
        found = mg_worley_consider(found, vec3f(p, 0.0), vec3f(cell - p + 0.5 + (random - 0.5) * jitter, 0.0));
    }
    return MgWorley(sqrt(found.distances), found.nearest);
}

fn mg_worley3(p: vec3f, jitter: f32) -> MgWorley {
    var found = MgWorley(vec3f(1e6), vec3f());
    for (var index = 0; index < 27; index++) {
        let cell = floor(p) + vec3f(vec3i(index / 9, index / 3, index) % 3 - 1);
        found = mg_worley_consider(found, p, cell - p + 0.5 + (mg_cell3_vector(cell) - 0.5) * jitter);
    }
    return MgWorley(sqrt(found.distances), found.nearest);
}
