// Copies the picture so far. The depth test keeps only the pixels that an object covers.
#include "matgraph/fullscreen"

@group(0) @binding(0) var picture: texture_2d<f32>;

@fragment
fn keep(screen: MgScreen) -> @location(0) vec4f {
    return vec4f(textureLoad(picture, vec2u(screen.position.xy), 0).rgb, 1.0);
}
