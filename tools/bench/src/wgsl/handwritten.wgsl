// glTF's metal and dielectric, as a renderer without materials would have them. One GGX lobe serves both.

#include "fill.wgsl"
#include "matgraph/noise"

struct Values {
    color: vec3f,
    metallic: f32,
    second_color: vec3f,
    roughness: f32,
    coat: f32,
    coat_roughness: f32,
    frequency: f32,
    octaves: f32,
    sheen_alpha: f32,
    anisotropy: f32,
    film: f32,
    film_thickness: f32,
    film_ior: f32,
}

@group(2) @binding(0) var<uniform> values: Values;
@group(2) @binding(1) var color_map: texture_2d<f32>;
@group(2) @binding(2) var packed_map: texture_2d<f32>;
@group(2) @binding(3) var normal_map: texture_2d<f32>;
@group(2) @binding(4) var repeating: sampler;

const PI = 3.14159265;
const F0 = 0.04;

struct Lobe {
    alpha2: f32,
    lambda_v: f32, // The viewer's half of the masking term.
    missing_energy: f32, // For the light that bounces between microfacets.
    dfg: vec2f,
}

fn schlick_weight(cos_theta: f32) -> f32 {
    let x = 1.0 - cos_theta;
    return (x * x) * (x * x) * x;
}

fn to_alpha(roughness: f32) -> f32 {
    return clamp(roughness * roughness, 1e-6, 1.0);
}

fn lobe(alpha: f32, n_dot_v: f32) -> Lobe {
    let x = vec3f(1.0, n_dot_v, n_dot_v * n_dot_v);
    let fit = mat3x4f(0.1003, 0.9345, 1.0, 1.0, -0.6303, -2.323, -1.765, 0.2281, 29.34, 1.424, 28.96, 13.08) * x
        + alpha * (mat3x4f(9.748, 2.229, 8.263, 15.94, -2.038, -3.748, 11.53, -55.83, -26.44, 1.436, -36.11, 54.9) * x
        + alpha * (mat3x4f(-8.245, -0.7684, -7.507, 41.26, 19.99, 0.2913, 15.86, 300.2, -5.448, 0.6286, 33.37, -285.1) * x));
    let dfg = saturate(fit.xy / fit.zw);
    return Lobe(alpha * alpha, sqrt(mix(x.z, 1.0, alpha * alpha)), 1.0 / (dfg.x + dfg.y) - 1.0, dfg);
}

fn D_root_isotropic(l: Lobe, n_dot_h: f32) -> f32 {
    return 1.0 + n_dot_h * n_dot_h * (l.alpha2 - 1.0);
}

fn DV_cos_ggx(l: Lobe, n_dot_v: f32, n_dot_l: f32, D_root: f32) -> f32 {
    return l.alpha2 * n_dot_l / (2.0 * PI * D_root * D_root * (sqrt(mix(n_dot_l * n_dot_l, 1.0, l.alpha2)) * n_dot_v + l.lambda_v * n_dot_l));
}

fn layer_albedo(l: Lobe, reflected: f32) -> f32 {
    return (F0 * l.dfg.x + l.dfg.y) * (1.0 + reflected * l.missing_energy);
}

// Fresnel's equations, for an index of 1.5.
fn F_coat(cos_theta: f32) -> f32 {
    let g = sqrt(1.25 + cos_theta * cos_theta);
    let s = (g - cos_theta) / (g + cos_theta);
    let p = (cos_theta * (g + cos_theta) - 1.0) / (cos_theta * (g - cos_theta) + 1.0);
    return 0.5 * s * s * (1.0 + p * p);
}

// The share of the light that the sheen reflects, by MaterialX's fit.
fn sheen_albedo(alpha: f32, n_dot_v: f32) -> f32 {
    let fit = vec2f(13.673, 1.0) + n_dot_v * (vec2f(-68.78018, 61.57746) + n_dot_v * vec2f(60.28956, 121.81241))
        + alpha * (vec2f(799.08825, 442.78211) + n_dot_v * vec2f(-905.00061, 2597.49308) + alpha * vec2f(1086.96473, 3045.55075));
    return saturate(fit.x / fit.y);
}

const TO_RGB = mat3x3f(3.2404542, -0.969266, 0.0556434, -1.5371385, 1.8760108, -0.2040259, -0.4985314, 0.041556, 1.0572252);

// What the metal and the dielectric under a film have in common.
struct Film {
    R12: f32,
    inner_weight: f32,
    first_xyz: vec3f,
    second_rgb: vec3f,
}

fn film_at(n_dot_v: f32) -> Film {
    let ior = values.film_ior;
    let inside = sqrt(1.0 - (1.0 - n_dot_v * n_dot_v) / (ior * ior));
    let phase = 4.0 * PI * ior * values.film_thickness * inside;
    let wave = cos(phase * vec4f(1.6810e-3, 1.7953e-3, 2.2084e-3, 2.2399e-3));
    let fade = exp(phase * phase * vec4f(-4.3278e-9, -9.3046e-9, -6.6121e-9, -4.5282e-9));
    let gain = vec4f(0.84659, 1.00022, 1.00112, 0.15387);
    let first = gain * fade * wave;
    let second = gain * (fade * fade) * (fade * fade) * (2.0 * wave * wave - 1.0);
    let r = (ior - 1.0) / (ior + 1.0);
    let to_xyz = vec3f(1.0, 0.0, 0.0);
    return Film(mix(r * r, 1.0, schlick_weight(n_dot_v)), schlick_weight(inside), first.xyz + first.w * to_xyz, TO_RGB * (second.xyz + second.w * to_xyz));
}

// KHR_materials_iridescence. `root` is the square root of the base's f0.
fn F_film(film: Film, root: vec3f) -> vec3f {
    let scaled = values.film_ior * (1.0 - root);
    let r = (1.0 + root - scaled) / (1.0 + root + scaled);
    let R23 = mix(r * r, vec3f(1.0), film.inner_weight);
    let T = 1.0 - film.R12;
    let bounce = min(film.R12 * R23, vec3f(0.9999));
    let through = T * T * R23 / (1.0 - bounce);
    let first = TO_RGB * select(-film.first_xyz, film.first_xyz, r < vec3f());
    return saturate(film.R12 + through + 2.0 * (through - T) * (sqrt(bounce) * first + bounce * film.second_rgb));
}

@fragment
fn shade(v: Varyings) -> @location(0) vec4f {
    var color = values.color;
    var metallic = values.metallic;
    var roughness = values.roughness;
    var occlusion = 1.0;
    var normal = normalize(v.normal);
#if kind == textured
    color *= textureSample(color_map, repeating, v.uv).rgb;
    let packed = textureSample(packed_map, repeating, v.uv);
    occlusion = packed.r;
    roughness *= packed.g;
    metallic *= packed.b;
    let tangent = normalize(v.tangent.xyz);
    let tilt = textureSample(normal_map, repeating, v.uv).xyz * 2.0 - 1.0;
    normal = normalize(mat3x3f(tangent, cross(normal, tangent) * v.tangent.w, normal) * tilt);
#elif kind == procedural
    let pattern = saturate(mg_fractal3(v.position * values.frequency, values.octaves, 2.0, 0.5).x + 0.5);
    color = mix(color, values.second_color, pattern);
    roughness += 0.3 * pattern;
#endif
    let view = normalize(lights.camera - v.position);
    let n_dot_v = clamp(dot(normal, view), 1e-6, 1.0);
    let alpha = to_alpha(roughness);
#if kind == brushed
    let bitangent = normalize(cross(normal, v.tangent.xyz));
    let alpha_along = mix(alpha, 1.0, values.anisotropy * values.anisotropy);
    let stretched = mat2x3f(cross(bitangent, normal) / alpha_along, bitangent / alpha);
    let base = lobe(sqrt(alpha * alpha_along), n_dot_v);
#else
    let base = lobe(alpha, n_dot_v);
#endif
    var throughput = 1.0;
    var reflected_to_view = mix(F0, 1.0, schlick_weight(n_dot_v));
#if kind == coated
    let coat = lobe(to_alpha(values.coat_roughness), n_dot_v);
    throughput -= values.coat * layer_albedo(coat, F_coat(n_dot_v));
#elif kind == velvet
    let sheen = values.second_color;
    throughput -= max(max(sheen.r, sheen.g), sheen.b) * sheen_albedo(values.sheen_alpha, n_dot_v);
    let sheen_power = 0.5 / values.sheen_alpha;
    let sheen_scale = sheen * ((1.0 + sheen_power) / (4.0 * PI));
    metallic = 0.0;
#elif kind == film
    let film = film_at(n_dot_v);
    let film_on_metal = values.film * F_film(film, sqrt(color));
    let film_on_dielectric = values.film * F_film(film, vec3f(sqrt(F0)));
    reflected_to_view = reflected_to_view * (1.0 - values.film) + dot(film_on_dielectric, vec3f(1.0 / 3.0));
#endif
    let metal = throughput * metallic;
    let dielectric = throughput - metal;
    let diffuse = color * (dielectric * (1.0 - layer_albedo(base, reflected_to_view)) / PI);
    var radiance = AMBIENT * occlusion * color;
    for (var index = 0u; index < lights.count; index++) {
        let towards = lights.places[index].xyz - v.position;
        let nearness = inverseSqrt(dot(towards, towards));
        let light = towards * nearness;
        let n_dot_l = saturate(dot(normal, light));
        // The half vector itself is not needed.
        let square = max(2.0 + 2.0 * dot(view, light), 1e-12);
        let n_dot_h = (n_dot_v + n_dot_l) * inverseSqrt(square);
        let v_dot_h = 0.5 * square * inverseSqrt(square);
#if kind == film
        let tinted = mix(color, vec3f(1.0), schlick_weight(v_dot_h)) * (1.0 - values.film) + film_on_metal;
        let white = mix(F0, 1.0, schlick_weight(v_dot_h)) * (1.0 - values.film) + film_on_dielectric;
#else
        let tinted = mix(color, vec3f(1.0), schlick_weight(v_dot_h));
        let white = mix(F0, 1.0, schlick_weight(v_dot_h));
#endif
        let by_dielectric = white * (dielectric + white * (dielectric * base.missing_energy));
#if kind == brushed
        let across = (view + light) * stretched;
        let D_root = (dot(across, across) / square + n_dot_h * n_dot_h) * base.alpha2;
        var sum = tinted * (1.0 + tinted * base.missing_energy) * DV_cos_ggx(base, n_dot_v, n_dot_l, D_root);
#elif kind == velvet
        var sum = diffuse * n_dot_l + by_dielectric * DV_cos_ggx(base, n_dot_v, n_dot_l, D_root_isotropic(base, n_dot_h));
        sum += sheen_scale * (pow(max(1.0 - n_dot_h * n_dot_h, 1e-9), sheen_power) * n_dot_l / (n_dot_l + n_dot_v - n_dot_l * n_dot_v));
#else
        let reflected = tinted * (metal + tinted * (metal * base.missing_energy)) + by_dielectric;
        var sum = diffuse * n_dot_l + reflected * DV_cos_ggx(base, n_dot_v, n_dot_l, D_root_isotropic(base, n_dot_h));
#endif
#if kind == coated
        let glaze = F_coat(v_dot_h);
        sum += values.coat * glaze * (1.0 + glaze * coat.missing_energy) * DV_cos_ggx(coat, n_dot_v, n_dot_l, D_root_isotropic(coat, n_dot_h));
#endif
        radiance += lights.strengths[index].rgb * (nearness * nearness) * sum;
    }
    return vec4f(radiance, 1.0);
}
