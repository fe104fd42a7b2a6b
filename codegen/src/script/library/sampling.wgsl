// How hand-written code reads a texture, on every tier. v points up, the image repeats, and its
// colours are decoded as the texture states. An absent image gives zeros.

// Hand-written code has no point, so its caller copies `MgPoint::mip_bias` here.
var<private> mg_mip_bias: f32;

fn mg_has_image(texture: MgTexture) -> bool {
    return (texture.x & 1u) == 0u;
}

// `right` and `down` are the changes of `uv` to the next pixels. Zeros read the largest level.
fn mg_sample_gradient(texture: MgTexture, uv: vec2f, right: vec2f, down: vec2f) -> vec4f {
    let scale = exp2(mg_mip_bias);
    let stored = mg_read(texture, uv, right * scale, down * scale);
    return select(vec4f(), vec4f(mg_decode(texture, stored.rgb), stored.a), mg_has_image(texture));
}

// For the fragment stage only.
fn mg_sample(texture: MgTexture, uv: vec2f) -> vec4f {
    return mg_sample_gradient(texture, uv, dpdx(uv), dpdy(uv));
}
