// The light that leaves a surface for the camera. Both shading paths call it.
#include "view.wgsl"
#include "matgraph/environment"

struct Light {
    place: vec4f, // The sun's direction and 0, or a position and 1.
    strength: vec4f,
}

struct Lights {
    to_shadow: mat4x4f,
    sky: vec4f, // Scales the environment's image.
    fog_color: vec4f,
    fog: vec4f, // Its start and end, or its density.
    counts: vec4u, // Of lights, and of shadow maps.
    all: array<Light, 64>,
}

@group(2) @binding(0) var<uniform> lights: Lights;
@group(2) @binding(1) var shadow_map: texture_depth_2d;
@group(2) @binding(2) var shadow_sampler: sampler_comparison;
@group(2) @binding(3) var sky: texture_2d<f32>;
@group(2) @binding(4) var sky_sampler: sampler;

#if studio
#include "studio.wgsl"
#else
// The image's six levels are blurred by rising roughness. The roughest lobe is a cosine.
fn host_radiance(direction: vec3f, roughness: f32) -> vec3f {
    let uv = vec2f(0.5 + atan2(direction.x, 1e-9 - direction.z) / 6.2831853, acos(clamp(direction.y, -1.0, 1.0)) / 3.1415927);
    return lights.sky.rgb * textureSampleLevel(sky, sky_sampler, uv, 5.0 * roughness).rgb;
}

fn host_irradiance(normal: vec3f) -> vec3f {
    return host_radiance(normal, 1.0);
}
#endif

fn sunlit(position: vec3f) -> f32 {
    let at = (lights.to_shadow * vec4f(position, 1.0)).xyz;
    if lights.counts.y == 0u || any(abs(at.xy) > vec2f(1.0)) {
        return 1.0;
    }
    let texel = 1.0 / vec2f(textureDimensions(shadow_map));
    var sum = 0.0;
    for (var tap = 0u; tap < 4u; tap++) {
        let uv = at.xy * vec2f(0.5, -0.5) + 0.5 + (vec2f(vec2u(tap & 1u, tap >> 1u)) - 0.5) * texel;
        sum += textureSampleCompareLevel(shadow_map, shadow_sampler, uv, max(at.z, 0.0) + 1e-3);
    }
    return sum / 4.0;
}

fn fogged(radiance: vec3f, away: f32) -> vec3f {
#if fog == linear
    return mix(radiance, lights.fog_color.rgb, saturate((away - lights.fog.x) / (lights.fog.y - lights.fog.x)));
#elif fog == exponential
    return mix(lights.fog_color.rgb, radiance, exp(-lights.fog.x * away));
#else
    return radiance;
#endif
}

fn radiance_of(surface: MgSurface, position: vec3f) -> vec3f {
    let shading = mg_shading(surface, normalize(view.position.xyz - position));
    var radiance = mg_shade_emission(shading) + surface.occlusion * mg_shade_environment(shading);
    let sun = sunlit(position);
    for (var index = 0u; index < lights.counts.x; index++) {
        let light = lights.all[index];
        let towards = light.place.xyz - position * light.place.w;
        let share = select(1.0 / max(dot(towards, towards), 1e-8), sun, light.place.w == 0.0);
        radiance += light.strength.rgb * share * mg_shade_light(shading, normalize(towards));
    }
    // The target holds halves.
    return min(fogged(radiance, distance(view.position.xyz, position)), vec3f(6e4));
}
