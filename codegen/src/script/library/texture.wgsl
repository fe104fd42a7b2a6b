// The bits of a sampler slot's first word: 0 no image, 1 and 2 a border in u and v, 3 to 5 the transfer curve,
// 6 to 8 the primaries, 9 a grey in red, 10 an alpha in green, 11 folded tiles, 12 to 15 the last column
// of tiles, and from 16 their last row. The second word is the binding.

// Adding 2^23 leaves a whole number in the low bits, and is quicker than a conversion.
fn mg_sampler_slot(floats: vec2f) -> MgTexture {
    return bitcast<vec2u>(floats + 8388608.0) & vec2u(0x7fffffu);
}

fn mg_tiles(slot: MgTexture) -> vec2f {
    return vec2f((slot.xx >> vec2u(12u, 16u)) & vec2u(15u, 127u)) + 1.0;
}

fn mg_is_tiled(slot: MgTexture) -> bool {
    return slot.x >= 0x1000u;
}

// The columns and rows of the image that holds the tiles.
fn mg_cells(slot: MgTexture) -> vec2f {
    let tiles = mg_tiles(slot);
    let count = tiles.x * tiles.y - 0.5;
    let across = ceil(sqrt(count));
    return select(tiles, vec2f(across, ceil(count / across)), (slot.x & 0x800u) != 0u);
}

// Stays half a texel of the coarser mip level inside the tile, so that filtering takes in no other.
fn mg_in_tile(slot: MgTexture, size: vec2u, uv: vec2f, right: vec2f, down: vec2f) -> vec2f {
    let cells = mg_cells(slot);
    let texels = vec2f(size) / cells;
    let footprint = max(max(length(right * texels), length(down * texels)), 1.0);
    let margin = min(exp2(ceil(log2(footprint) - 0.004) - 1.0) / texels, vec2f(0.5));
    var cell = floor(uv);
    if (slot.x & 0x800u) != 0u {
        let tiles = mg_tiles(slot);
        let tile = cell - tiles * floor((cell + 0.5) / tiles);
        let index = tile.x + tile.y * tiles.x;
        let row = floor((index + 0.5) / cells.x);
        cell = vec2f(index - row * cells.x, row);
    }
    return mg_flipped((cell + clamp(fract(uv), margin, 1.0 - margin)) / cells);
}

// Graphs see v pointing up, and an image's first row is its top.
fn mg_flipped(uv: vec2f) -> vec2f {
    return vec2f(uv.x, 1.0 - uv.y);
}

// `whole` is the image sampled as a single tile. A set is sampled again with the derivatives of `uv`,
// since those of the place in its image jump between tiles.
fn mg_texel(slot: MgTexture, image: texture_2d<f32>, filtering: sampler, whole: vec4f, uv: vec2f, right: vec2f, down: vec2f) -> vec4f {
    var texel = whole;
    if (mg_facts & MG_NO_BORDERS_OR_TILES) == 0u && mg_is_tiled(slot) {
        let at = mg_in_tile(slot, textureDimensions(image), uv, right, down);
        texel = textureSampleGrad(image, filtering, at, right / mg_cells(slot), down / mg_cells(slot));
    }
    return mg_channels(slot, texel);
}

// Spreads a grey over the colour channels, which a view of wgpu's cannot do.
fn mg_channels(slot: MgTexture, texel: vec4f) -> vec4f {
    return select(texel, texel.xxxy, (slot.xxxx & vec4u(0u, 0x200u, 0x200u, 0x400u)) != vec4u());
}

fn mg_gives_default(slot: MgTexture, uv: vec2f) -> bool {
    if (mg_facts & MG_NO_BORDERS_OR_TILES) != 0u || (slot.x & 6u) == 0u {
        return (slot.x & 1u) != 0u;
    }
    let outside = vec2u(abs(uv / mg_tiles(slot) - 0.5) > vec2f(0.5));
    return (slot.x & (1u | (outside.x << 1u) | (outside.y << 2u))) != 0u;
}

fn mg_decode(slot: MgTexture, stored: vec3f) -> vec3f {
    if (mg_facts & MG_NO_DECODING) != 0u || (slot.x & 0x1f8u) == 0u {
        return stored;
    }
    var color = stored;
    let transfer = (slot.x >> 3u) & 7u;
    if transfer == 1u {
        let curved = pow(max(stored + 0.055, vec3f(1e-9)) / 1.055, vec3f(2.4));
        color = select(stored / 12.92, curved, stored > vec3f(0.04045));
    } else if transfer > 1u {
        let gamma = vec4f(1.8, 2.2, 2.4, 563.0 / 256.0)[transfer - 2u];
        color = pow(max(stored, vec3f(1e-9)), vec3f(gamma));
    }
    switch (slot.x >> 6u) & 7u {
        case 1u: { // AP1
            return mat3x3f(
                1.705051, -0.1302564, -0.02400336,
                -0.6217921, 1.1408047, -0.12896898,
                -0.08325887, -0.01054832, 1.1529723,
            ) * color;
        }
        case 2u: { // Adobe RGB
            return mat3x3f(1.3983557, 0.0, 0.0, -0.3983557, 1.0, -0.042929, 0.0, 0.0, 1.042929) * color;
        }
        case 3u: { // Display P3
            return mat3x3f(
                1.2249303, -0.04205868, -0.01964128,
                -0.2249297, 1.042059, -0.07864794,
                0.0, 0.0, 1.0982893,
            ) * color;
        }
        case 4u: { // AP0
            return mat3x3f(
                2.521686, -0.2764799, -0.01537806,
                -1.134131, 1.372719, -0.15297534,
                -0.3875552, -0.09623917, 1.1683534,
            ) * color;
        }
        case 5u: { // Rec. 2020
            return mat3x3f(
                1.660491, -0.12455047, -0.01815076,
                -0.5876411, 1.1328999, -0.1005789,
                -0.07284986, -0.00834942, 1.1187297,
            ) * color;
        }
        case 6u: { // CIE XYZ
            return mat3x3f(
                3.24097, -0.9692436, 0.05563008,
                -1.5373832, 1.8759675, -0.20397696,
                -0.49861076, 0.04155506, 1.0569715,
            ) * color;
        }
        default: {
            return color;
        }
    }
}
