// Samples an image that only its slot knows. `right` and `down` are the changes of `uv` to the next pixels.
fn mg_read(slot: MgTexture, uv: vec2f, right: vec2f, down: vec2f) -> vec4f {
    var at = mg_flipped(uv);
    var slopes = vec4f(right, down);
    if mg_is_tiled(slot) {
        at = mg_in_tile(slot, mg_size(slot), uv, right, down);
        slopes /= mg_cells(slot).xyxy;
    }
    return mg_channels(slot, mg_fetch(slot, at, slopes.xy, slopes.zw));
}

// As `mg_texel`, for an image that only its slot knows.
fn mg_texel_by_slot(slot: MgTexture, whole: vec4f, uv: vec2f, right: vec2f, down: vec2f) -> vec4f {
    if (mg_facts & MG_NO_BORDERS_OR_TILES) == 0u && mg_is_tiled(slot) {
        return mg_read(slot, uv, right, down);
    }
    return mg_channels(slot, whole);
}
