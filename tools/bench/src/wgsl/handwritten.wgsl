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

fn lobe(roughness: f32, n_dot_v: f32) -> Lobe {
    let alpha = clamp(roughness * roughness, 1e-6, 1.0);
    let x = vec3f(1.0, n_dot_v, n_dot_v * n_dot_v);
    let fit = mat3x4f(0.1003, 0.9345, 1.0, 1.0, -0.6303, -2.323, -1.765, 0.2281, 29.34, 1.424, 28.96, 13.08) * x
        + alpha * (mat3x4f(9.748, 2.229, 8.263, 15.94, -2.038, -3.748, 11.53, -55.83, -26.44, 1.436, -36.11, 54.9) * x
        + alpha * (mat3x4f(-8.245, -0.7684, -7.507, 41.26, 19.99, 0.2913, 15.86, 300.2, -5.448, 0.6286, 33.37, -285.1) * x));
    let dfg = saturate(fit.xy / fit.zw);
    return Lobe(alpha * alpha, sqrt(mix(x.z, 1.0, alpha * alpha)), 1.0 / (dfg.x + dfg.y) - 1.0, dfg);
}

fn DV_cos_ggx(l: Lobe, n_dot_v: f32, n_dot_l: f32, n_dot_h: f32) -> f32 {
    let D_root = 1.0 + n_dot_h * n_dot_h * (l.alpha2 - 1.0);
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
    let base = lobe(roughness, n_dot_v);
    var throughput = 1.0;
#if kind == coated
    let coat = lobe(values.coat_roughness, n_dot_v);
    throughput -= values.coat * layer_albedo(coat, F_coat(n_dot_v));
#endif
    let metal = throughput * metallic;
    let dielectric = throughput - metal;
    let diffuse = color * (dielectric * (1.0 - layer_albedo(base, mix(F0, 1.0, schlick_weight(n_dot_v)))) / PI);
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
        let tinted = mix(color, vec3f(1.0), schlick_weight(v_dot_h));
        let white = mix(F0, 1.0, schlick_weight(v_dot_h));
        let reflected = tinted * (metal + tinted * (metal * base.missing_energy)) + white * (dielectric + white * (dielectric * base.missing_energy));
        var sum = diffuse * n_dot_l + reflected * DV_cos_ggx(base, n_dot_v, n_dot_l, n_dot_h);
#if kind == coated
        let glaze = F_coat(v_dot_h);
        sum += values.coat * glaze * (1.0 + glaze * coat.missing_energy) * DV_cos_ggx(coat, n_dot_v, n_dot_l, n_dot_h);
#endif
        radiance += lights.strengths[index].rgb * (nearness * nearness) * sum;
    }
    return vec4f(radiance, 1.0);
}
