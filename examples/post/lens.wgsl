// A cheap lens: dark corners, and colours that part towards the edges.
#include "matgraph/fullscreen"

#parameter vignette = { default = 0.6, range = [0, 1] }
#parameter fringe = { default = 0.012, range = [0, 0.05] }
#switch fringed = true

@fragment
fn shade(screen: MgScreen) -> @location(0) vec4f {
    let lens = mg_parameters(screen.material);
    let outward = screen.uv - 0.5;
    var color = mg_sample(lens.scene_color, screen.uv).rgb;
#if fringed
    color.g = mg_sample(lens.scene_color, screen.uv - outward * lens.fringe).g;
    color.b = mg_sample(lens.scene_color, screen.uv - outward * 2.0 * lens.fringe).b;
#endif
    return vec4f(color * (1.0 - lens.vignette * 2.0 * dot(outward, outward)), 1.0);
}
