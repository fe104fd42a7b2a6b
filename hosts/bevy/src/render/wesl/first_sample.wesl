// Copies the first sample of a multisampled depth buffer.

@group(0) @binding(0) var depths: texture_depth_multisampled_2d;

@fragment
fn fragment(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
    return vec4f(textureLoad(depths, vec2i(pixel.xy), 0));
}
