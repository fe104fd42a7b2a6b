// The radiance that leaves a surface for the camera. The forward and the deferred path share this code.
#include "view.wgsl"
#include "matgraph/environment"
#include "matgraph/transmission"

struct Light {
    position: vec4f, // The sun's direction and 0, or a position and 1.
    strength: vec4f,
}

struct Lights {
    to_shadow: mat4x4f,
    sky: vec4f, // Scales the environment's image.
    turn: vec4f, // The cosine and the sine of the environment's rotation.
    fog_color: vec4f,
    fog: vec4f, // The fog's start and end, or its density.
    counts: vec4u, // The numbers of lights, of shadow maps, and of sets of decals; then the channel that is shown.
    all: array<Light, 64>,
}

@group(2) @binding(0) var<uniform> lights: Lights;
@group(2) @binding(1) var shadow_map: texture_depth_2d;
@group(2) @binding(2) var shadow_sampler: sampler_comparison;
@group(2) @binding(3) var sky: texture_2d<f32>;
@group(2) @binding(4) var sky_sampler: sampler;
// Pictures of the screen's size share one binding, since WebGL2 has none to spare. Layer 0 has the opaque objects that
// `behind.wgsl` kept, with mip levels. Then come the decals' colour, normal and roughness. Each is premultiplied by its alpha.
@group(2) @binding(5) var layers: texture_2d_array<f32>;
@group(2) @binding(6) var layer_sampler: sampler;

#if studio
#include "studio.wgsl"
#else
// The image's six levels are blurred by rising roughness. The roughest lobe is a cosine.
fn unturned_radiance(direction: vec3f, roughness: f32) -> vec3f {
    let uv = vec2f(0.5 + atan2(direction.x, 1e-9 - direction.z) / 6.2831853, acos(clamp(direction.y, -1.0, 1.0)) / 3.1415927);
    return lights.sky.rgb * textureSampleLevel(sky, sky_sampler, uv, 5.0 * roughness).rgb;
}

fn unturned_irradiance(normal: vec3f) -> vec3f {
    return unturned_radiance(normal, 1.0);
}
#endif

fn unturned(direction: vec3f) -> vec3f {
    let turn = lights.turn.xy;
    return vec3f(turn.x * direction.x - turn.y * direction.z, direction.y, turn.y * direction.x + turn.x * direction.z);
}

fn host_radiance(direction: vec3f, roughness: f32) -> vec3f {
    return unturned_radiance(unturned(direction), roughness);
}

fn host_irradiance(normal: vec3f) -> vec3f {
    return unturned_irradiance(unturned(normal));
}

// The share of the sun's light that no shadow takes, by percentage-closer filtering (Reeves et al. 1987).
fn sun_visibility(position: vec3f) -> f32 {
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

fn fogged(radiance: vec3f, view_distance: f32) -> vec3f {
#if fog == linear
    return mix(radiance, lights.fog_color.rgb, saturate((view_distance - lights.fog.x) / (lights.fog.y - lights.fog.x)));
#elif fog == exponential
    return mix(lights.fog_color.rgb, radiance, exp(-lights.fog.x * view_distance));
#else
    return radiance;
#endif
}

// What glass shows: the objects at the pixel where the ray leaves it, and the environment between them.
fn host_behind(ray: MgRay) -> vec3f {
    let environment = host_radiance(ray.direction, ray.roughness);
    let clip = view.to_clip * vec4f(ray.position + ray.direction * ray.thickness, 1.0);
    let uv = clip.xy / max(clip.w, 1e-6) * vec2f(0.5, -0.5) + 0.5;
    // The blur is a share of the picture's height, so that it looks the same at any size.
    let blur = 0.25 * ray.roughness * ray.roughness * view.size.y;
    let objects = textureSampleLevel(layers, layer_sampler, uv, 0, log2(max(blur, 1.0)));
    // The objects already have the fog in front of the glass, which `at_camera` adds again.
    let view_distance = distance(view.position.xyz, ray.position);
    let haze = fogged(vec3f(), view_distance);
    let clear = (objects.rgb - haze * objects.a) / max(fogged(vec3f(1.0), view_distance) - haze, vec3f(1e-3));
    return max(clear, vec3f()) + environment * (1.0 - objects.a);
}

fn with_decals(bare: MgSurface, pixel: vec2f) -> MgSurface {
    var s = bare;
    if lights.counts.z != 0u {
        let color = textureLoad(layers, vec2u(pixel), 1, 0);
        let normal = textureLoad(layers, vec2u(pixel), 2, 0);
        let roughness = textureLoad(layers, vec2u(pixel), 3, 0);
        s.base_color = s.base_color * (1.0 - color.a) + color.rgb;
        s.metal_color = s.metal_color * (1.0 - color.a) + color.rgb;
        s.normal = normalize(s.normal * (1.0 - normal.a) + normal.xyz);
        s.specular_roughness = s.specular_roughness * (1.0 - roughness.a) + roughness.x;
        s.metal_roughness = s.metal_roughness * (1.0 - roughness.a) + roughness.x;
    }
    return s;
}

struct IncidentLight {
    to_light: vec3f,
    irradiance: vec3f,
}

// A point light falls off with the square of its distance. `sun` is the sun's visibility.
fn incident_light(index: u32, position: vec3f, sun: f32) -> IncidentLight {
    let light = lights.all[index];
    let to_light = light.position.xyz - position * light.position.w;
    let attenuation = select(1.0 / max(dot(to_light, to_light), 1e-8), sun, light.position.w == 0.0);
    return IncidentLight(normalize(to_light), light.strength.rgb * attenuation);
}

// The radiance after fog, capped to fit a target of 16-bit floats.
fn at_camera(radiance: vec3f, position: vec3f) -> vec3f {
    return min(fogged(radiance, distance(view.position.xyz, position)), vec3f(6e4));
}

// At a slant, a normal map can turn a normal from the eye, and the point would then be lit from below.
fn view_facing_normal(normal: vec3f, to_camera: vec3f) -> vec3f {
    return normalize(normal + to_camera * max(0.01 - dot(normal, to_camera), 0.0));
}

// The radiance before fog.
fn radiance_of(mapped: MgSurface, position: vec3f, thickness: f32) -> vec3f {
    let to_camera = normalize(view.position.xyz - position);
    var surface = mapped;
    surface.normal = view_facing_normal(surface.normal, to_camera);
    let shading = mg_shading(surface, to_camera);
    let ambient = mg_shade_environment_diffuse(shading) + mg_shade_environment_specular(shading);
    var radiance = mg_shade_emission(shading) + surface.occlusion * ambient + mg_shade_transmission(shading, position, thickness);
    let sun = sun_visibility(position);
    for (var index = 0u; index < lights.counts.x; index++) {
        let light = incident_light(index, position, sun);
        radiance += light.irradiance * mg_shade_light(shading, light.to_light);
    }
    return radiance;
}
