// This folder has the shader code that works round faults of Mesa's software driver. On any other
// driver the constant is false, and each function folds to a plain load.
override mg_is_software: bool = false;

// Older versions read zero from storage in the pixels that only help to take derivatives, which spoils
// mip levels along each triangle's edges. This copies a chunk from the other pixels of the quad, exactly.
fn mg_in_whole_quad(chunk: vec4f) -> vec4f {
    if !mg_is_software {
        return chunk;
    }
    return mg_quad_max(max(chunk, vec4f())) - mg_quad_max(max(-chunk, vec4f()));
}
