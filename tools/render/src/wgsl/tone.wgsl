// Rolls off highlights towards white, and leaves darker colours as they are. The picture is
// opaque, whatever alpha-to-coverage has left in it.
#include "matgraph/fullscreen"

@group(0) @binding(0) var picture: texture_2d<f32>;

const KNEE = 0.7;

@fragment
fn map(screen: MgScreen) -> @location(0) vec4f {
    let pixel = textureLoad(picture, vec2u(screen.position.xy), 0);
    let peak = min(max(max(pixel.r, pixel.g), pixel.b), 1e4);
    if peak <= KNEE {
        return vec4f(pixel.rgb, 1.0);
    }
    let rolled = 1.0 - (1.0 - KNEE) * (1.0 - KNEE) / (peak + 1.0 - 2.0 * KNEE);
    let kept = 1.0 / (1.0 + 0.2 * (peak - rolled));
    return vec4f(rolled * (1.0 + kept * (min(pixel.rgb, vec3f(peak)) / peak - 1.0)), 1.0);
}
