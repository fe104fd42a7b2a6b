// Shades the G-buffer.
#include "lights.wgsl"
#include "matgraph/fullscreen"
#include "matgraph/gbuffer"

@group(3) @binding(0) var depths: texture_2d<f32>;
@group(3) @binding(1) var a: texture_2d<f32>;
@group(3) @binding(2) var b: texture_2d<f32>;
@group(3) @binding(3) var c: texture_2d<f32>;
@group(3) @binding(4) var d: texture_2d<f32>;

@fragment
fn shade(screen: MgScreen) -> @location(0) vec4f {
    let at = vec2u(screen.position.xy);
    let depth = textureLoad(depths, at, 0).x;
    if depth == 0.0 {
        discard;
    }
    let stored = MgGbuffer(textureLoad(a, at, 0), textureLoad(b, at, 0), textureLoad(c, at, 0), textureLoad(d, at, 0));
    let surface = with_decals(mg_unpack_gbuffer(stored), screen.position.xy);
    let position = unproject(screen.position.xy, depth);
    return vec4f(at_camera(radiance_of(surface, position, 0.0), position), 1.0);
}
