// Draws a mip level of layer 0 from the one before. Four bilinear taps overlap their neighbours', which hides the texels.
#include "matgraph/fullscreen"

@group(0) @binding(0) var larger: texture_2d_array<f32>;
@group(0) @binding(1) var larger_sampler: sampler;

@fragment
fn halve(screen: MgScreen) -> @location(0) vec4f {
    let centre = vec2f(screen.uv.x, 1.0 - screen.uv.y);
    let reach = 0.75 / vec2f(textureDimensions(larger));
    var sum = vec4f();
    for (var tap = 0u; tap < 4u; tap++) {
        let corner = vec2f(vec2u(tap & 1u, tap >> 1u)) * 2.0 - 1.0;
        sum += textureSampleLevel(larger, larger_sampler, centre + corner * reach, 0, 0.0);
    }
    return sum / 4.0;
}
