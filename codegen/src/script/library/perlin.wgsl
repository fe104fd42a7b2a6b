// Perlin's improved noise (2002). Each channel takes its gradient from one byte of the hash.

const MG_MOST_OCTAVES = 32.0;

fn mg_fade(t: vec3f) -> vec3f {
    return t * t * t * (t * (t * 6.0 - 15.0) + 10.0);
}

fn mg_gradient_bits(count: u32, corner: vec3i) -> vec3u {
    return (vec3u(mg_hash_finish(mg_hash_start(count, corner))) >> vec3u(0u, 8u, 16u)) & vec3u(15u);
}

fn mg_signed_sum(bits: vec3u, first: vec3f, second: vec3f) -> vec3f {
    return select(first, -first, (bits & vec3u(1u)) != vec3u())
        + select(second, -second, (bits & vec3u(2u)) != vec3u());
}

fn mg_slope2(cell: vec2i, within: vec2f, side: vec2i) -> vec3f {
    let bits = mg_gradient_bits(2u, vec3i(cell + side, 0));
    let offset = within - vec2f(side);
    let swapped = (bits & vec3u(4u)) != vec3u();
    return mg_signed_sum(bits, select(offset.xxx, offset.yyy, swapped), 2.0 * select(offset.yyy, offset.xxx, swapped));
}

fn mg_slope3(cell: vec3i, within: vec3f, side: vec3i) -> vec3f {
    let bits = mg_gradient_bits(3u, cell + side);
    let offset = within - vec3f(side);
    let late = select(offset.zzz, offset.xxx, (bits & vec3u(13u)) == vec3u(12u));
    return mg_signed_sum(bits, select(offset.yyy, offset.xxx, bits < vec3u(8u)), select(late, offset.yyy, bits < vec3u(4u)));
}

fn mg_perlin2(p: vec2f) -> vec3f {
    let cell = vec2i(floor(p));
    let within = p - floor(p);
    let t = mg_fade(vec3f(within, 0.0));
    let low = mix(mg_slope2(cell, within, vec2i(0, 0)), mg_slope2(cell, within, vec2i(1, 0)), t.x);
    let high = mix(mg_slope2(cell, within, vec2i(0, 1)), mg_slope2(cell, within, vec2i(1, 1)), t.x);
    return 0.6616 * mix(low, high, t.y);
}

fn mg_perlin_face(cell: vec3i, within: vec3f, t: vec3f, z: i32) -> vec3f {
    let low = mix(mg_slope3(cell, within, vec3i(0, 0, z)), mg_slope3(cell, within, vec3i(1, 0, z)), t.x);
    let high = mix(mg_slope3(cell, within, vec3i(0, 1, z)), mg_slope3(cell, within, vec3i(1, 1, z)), t.x);
    return mix(low, high, t.y);
}

fn mg_perlin3(p: vec3f) -> vec3f {
    let cell = vec3i(floor(p));
    let within = p - floor(p);
    let t = mg_fade(within);
    return 0.982 * mix(mg_perlin_face(cell, within, t, 0), mg_perlin_face(cell, within, t, 1), t.z);
}

fn mg_fractal2(p: vec2f, octaves: f32, lacunarity: f32, diminish: f32) -> vec3f {
    var sum = vec3f();
    var octave = vec3f(p, 1.0); // The point and the amplitude.
    for (var left = min(octaves, MG_MOST_OCTAVES); left >= 1.0; left -= 1.0) {
        sum += octave.z * mg_perlin2(octave.xy);
        octave *= vec3f(vec2f(lacunarity), diminish);
    }
    return sum;
}

fn mg_fractal3(p: vec3f, octaves: f32, lacunarity: f32, diminish: f32) -> vec3f {
    var sum = vec3f();
    var octave = vec4f(p, 1.0);
    for (var left = min(octaves, MG_MOST_OCTAVES); left >= 1.0; left -= 1.0) {
        sum += octave.w * mg_perlin3(octave.xyz);
        octave *= vec4f(vec3f(lacunarity), diminish);
    }
    return sum;
}
