// Each object is one small triangle of a grid. The benchmark defines its `SIDE`.

struct Tile {
    @builtin(position) clip: vec4f,
    @location(0) @interpolate(flat) material: u32,
}

fn tile(vertex: u32, object: u32, material: u32) -> Tile {
    let corner = vec2u(vertex & 1u, vertex >> 1u) + vec2u(object % SIDE, object / SIDE);
    return Tile(vec4f(vec2f(corner) * 2.0 / f32(SIDE) - 1.0, 0.0, 1.0), material);
}
