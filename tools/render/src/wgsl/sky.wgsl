// The environment, behind everything.
#include "lights.wgsl"
#include "matgraph/fullscreen"

@fragment
fn shade(screen: MgScreen) -> @location(0) vec4f {
    return vec4f(host_radiance(normalize(unproject(screen.position.xy, 1e-3) - view.position.xyz), 0.0), 1.0);
}
