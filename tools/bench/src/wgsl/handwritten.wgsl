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
    seen: f32, // The viewer's half of the masking term.
    gain: f32, // For the light that bounces between microfacets.
    split: vec2f,
}

fn rim(cosine: f32) -> f32 {
    let x = 1.0 - cosine;
    return (x * x) * (x * x) * x;
}

fn lobe(roughness: f32, facing: f32) -> Lobe {
    let alpha = clamp(roughness * roughness, 1e-6, 1.0);
    let x = vec3f(1.0, facing, facing * facing);
    let fit = mat3x4f(0.1003, 0.9345, 1.0, 1.0, -0.6303, -2.323, -1.765, 0.2281, 29.34, 1.424, 28.96, 13.08) * x
        + alpha * (mat3x4f(9.748, 2.229, 8.263, 15.94, -2.038, -3.748, 11.53, -55.83, -26.44, 1.436, -36.11, 54.9) * x
        + alpha * (mat3x4f(-8.245, -0.7684, -7.507, 41.26, 19.99, 0.2913, 15.86, 300.2, -5.448, 0.6286, 33.37, -285.1) * x));
    let split = saturate(fit.xy / fit.zw);
    return Lobe(alpha * alpha, sqrt(mix(x.z, 1.0, alpha * alpha)), 1.0 / (split.x + split.y) - 1.0, split);
}

fn microfacets(l: Lobe, facing: f32, lit: f32, aligned: f32) -> f32 {
    let spread = 1.0 + aligned * aligned * (l.alpha2 - 1.0);
    return l.alpha2 * lit / (2.0 * PI * spread * spread * (sqrt(mix(lit * lit, 1.0, l.alpha2)) * facing + l.seen * lit));
}

fn blocked(l: Lobe, reflected: f32) -> f32 {
    return (F0 * l.split.x + l.split.y) * (1.0 + reflected * l.gain);
}

// Fresnel's equations, for an index of 1.5.
fn varnish(cosine: f32) -> f32 {
    let g = sqrt(1.25 + cosine * cosine);
    let s = (g - cosine) / (g + cosine);
    let p = (cosine * (g + cosine) - 1.0) / (cosine * (g - cosine) + 1.0);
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
    let facing = clamp(dot(normal, view), 1e-6, 1.0);
    let base = lobe(roughness, facing);
    var reach = 1.0;
#if kind == coated
    let coat = lobe(values.coat_roughness, facing);
    reach -= values.coat * blocked(coat, varnish(facing));
#endif
    let metal = reach * metallic;
    let dielectric = reach - metal;
    let diffuse = color * (dielectric * (1.0 - blocked(base, mix(F0, 1.0, rim(facing)))) / PI);
    var radiance = AMBIENT * occlusion * color;
    for (var index = 0u; index < lights.count; index++) {
        let towards = lights.places[index].xyz - v.position;
        let nearness = inverseSqrt(dot(towards, towards));
        let light = towards * nearness;
        let lit = saturate(dot(normal, light));
        // The half vector itself is not needed.
        let square = max(2.0 + 2.0 * dot(view, light), 1e-12);
        let aligned = (facing + lit) * inverseSqrt(square);
        let cosine = 0.5 * square * inverseSqrt(square);
        let tinted = mix(color, vec3f(1.0), rim(cosine));
        let white = mix(F0, 1.0, rim(cosine));
        let reflected = tinted * (metal + tinted * (metal * base.gain)) + white * (dielectric + white * (dielectric * base.gain));
        var sum = diffuse * lit + reflected * microfacets(base, facing, lit, aligned);
#if kind == coated
        let glaze = varnish(cosine);
        sum += values.coat * glaze * (1.0 + glaze * coat.gain) * microfacets(coat, facing, lit, aligned);
#endif
        radiance += lights.strengths[index].rgb * (nearness * nearness) * sum;
    }
    return vec4f(radiance, 1.0);
}
