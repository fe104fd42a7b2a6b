// A graph as a post effect: its emission replaces each pixel. A hand-written shader brings its own stages.
#include "view.wgsl"
#include "matgraph/fullscreen"

@fragment
fn shade(screen: MgScreen) -> @location(0) vec4f {
    var p = with_camera(view, mg_point(), screen.position.xy);
    p.uv0 = p.screen_uv;
    return vec4f(mg_surface(screen.material, p).emission, mg_coverage(screen.material, p));
}
