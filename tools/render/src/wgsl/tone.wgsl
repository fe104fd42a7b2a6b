// Rolls off highlights towards white, and leaves darker colours as they are. The picture is
// opaque, whatever alpha-to-coverage has left in it.
#include "matgraph/fullscreen"
#include "settings.wgsl"

@group(0) @binding(0) var picture: texture_2d<f32>;

const KNEE = 0.7;

fn rolled_off(pixel: vec3f) -> vec3f {
    let peak = min(max(max(pixel.r, pixel.g), pixel.b), 1e4);
    if peak <= KNEE {
        return pixel;
    }
    let rolled = 1.0 - (1.0 - KNEE) * (1.0 - KNEE) / (peak + 1.0 - 2.0 * KNEE);
    let kept = 1.0 / (1.0 + 0.2 * (peak - rolled));
    return rolled * (1.0 + kept * (min(pixel, vec3f(peak)) / peak - 1.0));
}

fn to_srgb(linear: vec3f) -> vec3f {
    let curved = 1.055 * pow(max(linear, vec3f(0.0031308)), vec3f(1.0 / 2.4)) - 0.055;
    return select(curved, 12.92 * linear, linear <= vec3f(0.0031308));
}

@fragment
fn map(screen: MgScreen) -> @location(0) vec4f {
    let color = rolled_off(textureLoad(picture, vec2u(screen.position.xy), 0).rgb);
    return vec4f(select(color, to_srgb(color), ENCODES_SRGB), 1.0);
}
