// Copies a depth buffer into floats.
#include "matgraph/fullscreen"

@group(0) @binding(0) var depths: texture_2d<f32>;
@group(0) @binding(1) var nearest: sampler;

@fragment
fn copy(screen: MgScreen) -> @location(0) vec4f {
    return textureSampleLevel(depths, nearest, screen.position.xy / vec2f(textureDimensions(depths)), 0.0);
}
