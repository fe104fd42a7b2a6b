// The lobes of the surface. Each gives its response to one light, and its albedo. The fitted
// albedos use MaterialX's coefficients, so that layers dim one another as they do there.

// Keeps a mirror's highlight within a float's range.
const MG_LEAST_ALPHA = 1e-6;

// A compiler can fold this for one value, which it cannot do for `==`.
fn mg_is_same(a: f32, b: f32) -> bool {
    return bitcast<u32>(a) == bitcast<u32>(b);
}

fn mg_cosine(a: vec3f, b: vec3f) -> f32 {
    return clamp(dot(a, b), 1e-6, 1.0);
}

// GGX microfacets (Walter et al. 2007), as seen from one direction.
struct MgFacets {
    frame: mat3x3f, // The tangent and the bitangent if they are stretched, and the normal.
    is_stretched: bool,
    alpha: vec2f,
    facing: f32,
    seen: f32, // The viewer's part of the masking term.
    split: vec2f, // The albedo is `f0 * split.x + f90 * split.y`.
}

struct MgGloss {
    is_on: bool,
    scale: vec3f,
    facets: MgFacets,
    fresnel: MgFresnel,
    reflected: vec3f, // The Fresnel term at `facing`.
    face_on: vec3f, // And at a cosine of 1.
}

fn mg_alpha(roughness: f32, anisotropy: f32, model: i32) -> vec2f {
    var alpha = vec2f(min(roughness * roughness, 1.0));
    if anisotropy != 0.0 {
        let ratio = max(1.0 - anisotropy, 1e-6);
        switch model {
            case 1: { alpha *= sqrt(2.0 / (1.0 + ratio * ratio)) * vec2f(1.0, ratio); }
            case 2: { alpha.x = mix(alpha.x, 1.0, anisotropy * anisotropy); }
            default: { alpha *= vec2f(inverseSqrt(ratio), sqrt(ratio)); }
        }
    }
    return clamp(alpha, vec2f(MG_LEAST_ALPHA), vec2f(1.0));
}

fn mg_mean(alpha: vec2f) -> f32 {
    return select(sqrt(alpha.x * alpha.y), alpha.x, mg_is_same(alpha.x, alpha.y));
}

// A frame about `normal` whose first axis is `tangent`, turned by `angle`.
fn mg_frame(normal: vec3f, tangent: vec3f, angle: f32) -> mat3x3f {
    var across = cross(normal, tangent);
    if dot(across, across) < 1e-8 {
        across = cross(normal, select(vec3f(1.0, 0.0, 0.0), vec3f(0.0, 1.0, 0.0), abs(normal.x) > 0.7));
    }
    across = normalize(across);
    if angle != 0.0 {
        across = across * cos(angle) + cross(normal, across) * sin(angle);
    }
    return mat3x3f(cross(across, normal), across, normal);
}

fn mg_ggx_split(facing: f32, alpha: f32) -> vec2f {
    // A ratio of quadratics in both arguments. Each matrix goes with one power of `alpha`.
    let x = vec3f(1.0, facing, facing * facing);
    let fit = mat3x4f(0.1003, 0.9345, 1.0, 1.0, -0.6303, -2.323, -1.765, 0.2281, 29.34, 1.424, 28.96, 13.08) * x
        + alpha * (mat3x4f(9.748, 2.229, 8.263, 15.94, -2.038, -3.748, 11.53, -55.83, -26.44, 1.436, -36.11, 54.9) * x
        + alpha * (mat3x4f(-8.245, -0.7684, -7.507, 41.26, 19.99, 0.2913, 15.86, 300.2, -5.448, 0.6286, 33.37, -285.1) * x));
    return saturate(fit.xy / fit.zw);
}

fn mg_facets(frame: mat3x3f, view: vec3f, roughness: f32, anisotropy: f32, model: i32) -> MgFacets {
    let alpha = mg_alpha(roughness, anisotropy, model);
    let facing = mg_cosine(frame[2], view);
    let seen = sqrt(mix(facing * facing, 1.0, alpha.x * alpha.y));
    return MgFacets(frame, anisotropy != 0.0, alpha, facing, seen, mg_ggx_split(facing, mg_mean(alpha)));
}

// The frame of facets, which need only their normal unless they are stretched.
fn mg_facet_frame(normal: vec3f, tangent: vec3f, angle: f32, anisotropy: f32) -> mat3x3f {
    var axes: mat2x3f;
    if anisotropy != 0.0 {
        let frame = mg_frame(normal, tangent, angle);
        axes = mat2x3f(frame[0], frame[1]);
    }
    return mat3x3f(axes[0], axes[1], normal);
}

fn mg_dielectric_gloss(scale: vec3f, facets: MgFacets, fresnel: MgFresnel) -> MgGloss {
    return MgGloss(true, scale, facets, fresnel, mg_dielectric_fresnel(fresnel, facets.facing), fresnel.f0);
}

// The light that bounces between microfacets, beside what leaves at once.
fn mg_lost(m: MgFacets) -> f32 {
    return 1.0 / (m.split.x + m.split.y) - 1.0;
}

// Puts that back (Turquin 2019).
fn mg_gloss_gain(g: MgGloss, reflected: vec3f) -> vec3f {
    return 1.0 + reflected * mg_lost(g.facets);
}

// The share of the light that the lobe keeps from the layers below.
fn mg_gloss_blocked(g: MgGloss) -> f32 {
    let albedo = mat2x3f(g.fresnel.f0, g.fresnel.f90) * g.facets.split;
    return dot(albedo * mg_gloss_gain(g, g.reflected), vec3f(1.0 / 3.0));
}

// The albedo of one bounce. The split assumes Schlick's curve, and a smooth surface corrects it.
fn mg_gloss_albedo(g: MgGloss) -> vec3f {
    let ends = mat2x3f(g.face_on, g.fresnel.f90);
    let assumed = mix(ends[0], ends[1], mg_schlick_weight(g.facets.facing, 5.0));
    let smoothness = 1.0 - sqrt(mg_mean(g.facets.alpha));
    let kept = g.facets.split.x + g.facets.split.y;
    // A mirror needs no fit.
    let fitted = mix(ends * g.facets.split, assumed * kept, saturate(4.0 * smoothness - 3.0));
    return saturate(fitted + (g.reflected - assumed) * (smoothness * kept));
}

// What perfect mirrors would reflect of a light at the cosine `lit`, which is not below zero.
fn mg_facet_light(m: MgFacets, half: vec3f, lit: f32) -> f32 {
    let alpha2 = m.alpha.x * m.alpha.y;
    var spread: f32;
    if m.is_stretched {
        let local = half * m.frame;
        let aside = local.xy / m.alpha;
        spread = (dot(aside, aside) + local.z * local.z) * alpha2;
    } else {
        // The squared sine, from the chord. One less the squared cosine would lose a sharp highlight to rounding.
        let chord = half - m.frame[2];
        let square = dot(chord, chord);
        spread = alpha2 + (square - 0.25 * square * square) * (1.0 - alpha2);
    }
    // Height-correlated Smith masking (Heitz 2014), with the cosines that cancel left out.
    let masking = sqrt(alpha2 + lit * lit * (1.0 - alpha2)) * m.facing + m.seen * lit;
    return lit * (alpha2 * (0.5 / MG_PI)) / (spread * spread * masking);
}

// The colour of a lobe whose Fresnel term is `reflected`, with its gain.
fn mg_gloss_color(g: MgGloss, reflected: vec3f) -> vec3f {
    return reflected * (g.scale + reflected * (g.scale * mg_lost(g.facets)));
}

// Diffuse reflection. Model 0 is Oren and Nayar's (1994), 1 is the energy-preserving one of
// Portsmouth et al. (2024), and 2 is Burley's (2012).

// For model 1: the albedo of one bounce, at one angle and over all angles.
fn mg_one_bounce(cosine: f32, roughness: f32) -> vec2f {
    let sine = sqrt(1.0 - cosine * cosine);
    let shape = sine * (acos(cosine) - sine * cosine) + (2.0 / 3.0) * sine * ((1.0 - sine * sine * sine) / cosine - 1.0);
    return (1.0 + roughness * vec2f(shape / MG_PI, 0.07248821)) / (1.0 + 0.2877934 * roughness);
}

fn mg_many_bounces(color: vec3f, mean_albedo: f32) -> vec3f {
    return color * color * mean_albedo / (1.0 - color * (1.0 - mean_albedo));
}

// The reflectance times pi.
fn mg_diffuse(model: i32, color: vec3f, roughness: f32, facing: f32, lit: f32, between: f32) -> vec3f {
    if model == 2 {
        let rim = roughness * (1.0 + between) - 0.5;
        return color * (1.0 + rim * mg_schlick_weight(lit, 5.0)) * (1.0 + rim * mg_schlick_weight(facing, 5.0));
    }
    if roughness <= 0.0 {
        return color;
    }
    let sideways = max(between, 0.0) - lit * facing;
    let backward = max(sideways, 0.0) / max(lit, facing);
    if model == 0 {
        let variance = roughness * roughness;
        return color * (1.0 - 0.5 * variance / (variance + 0.33) + backward * 0.45 * variance / (variance + 0.09));
    }
    let seen = mg_one_bounce(facing, roughness);
    let lost = max(1.0 - vec3f(seen, mg_one_bounce(lit, roughness).x), vec3f(1e-8));
    let single = (1.0 + roughness * (backward + min(sideways, 0.0))) / (1.0 + 0.2877934 * roughness);
    return color * single + mg_many_bounces(color, seen.y) * (lost.x * lost.z / lost.y);
}

fn mg_diffuse_albedo(model: i32, color: vec3f, roughness: f32, facing: f32) -> vec3f {
    if model == 2 {
        let rough = 1.55754 + facing * (facing * (2.56283 - 1.06244 * facing) - 2.02221);
        return color * mix(0.97619 - 0.488095 * mg_schlick_weight(facing, 5.0), rough, roughness);
    }
    if roughness <= 0.0 {
        return color;
    }
    if model == 0 {
        let fit = 1.0 + roughness * (mat3x2f(-0.4297, -0.6076, -0.7632, -0.4993, 1.4385, 2.0315) * vec3f(1.0, facing, roughness));
        return color * saturate(fit.x / fit.y);
    }
    let seen = mg_one_bounce(facing, roughness);
    return mix(mg_many_bounces(color, seen.y), color, seen.x);
}

// Fuzz. Model 0 is Conty and Kulla's (2017), and 1 is that of Zeltner et al. (2022).

fn mg_fuzz_albedo(model: i32, roughness: f32, facing: f32) -> f32 {
    if model == 0 {
        let fit = mat3x2f(13.673, 1.0, -68.78018, 61.57746, 60.28956, 121.81241) * vec3f(1.0, facing, facing * facing)
            + mat3x2f(799.08825, 442.78211, -905.00061, 2597.49308, 1086.96473, 3045.55075) * vec3f(1.0, facing, roughness) * roughness;
        return saturate(fit.x / fit.y);
    }
    // A Gaussian in `facing`, over a floor.
    let r = clamp(roughness, 0.01, 1.0);
    let width = r * (0.0206607 + 1.58491 * r) / (0.0379424 + r * (1.32227 + r));
    let centre = r * (r * (r * (1.7932 - 0.95943 * r * r) - 1.14885) - 0.193854) / (0.046391 + r);
    let ground = r * (0.000654023 + r * (0.119681 * r - 0.0207818)) / (1.26264 + r * (r - 1.92021));
    let off_centre = (facing - centre) / width;
    return exp(-0.5 * off_centre * off_centre) / (2.5066283 * width) + ground;
}

// The reflectance times the cosine of the light.
fn mg_fuzz(model: i32, roughness: f32, albedo: f32, normal: vec3f, view: vec3f, light: vec3f) -> f32 {
    let facing = mg_cosine(normal, view);
    let lit = mg_cosine(normal, light);
    if model == 0 {
        let sharpness = 1.0 / max(roughness, 0.005);
        let aligned = mg_cosine(normal, normalize(view + light));
        let fibres = (2.0 + sharpness) * pow(max(1.0 - aligned * aligned, 1e-9), 0.5 * sharpness) / (2.0 * MG_PI);
        return fibres * lit / (4.0 * (lit + facing - lit * facing));
    }
    // A cosine lobe, squeezed about the normal and sheared towards the viewer.
    let r = clamp(roughness, 0.01, 1.0);
    let squeeze = r * (2.58126 * facing + 0.813703 * r) / (1.0 + facing * (0.310327 * facing + 2.60994 * r));
    let shear = sqrt(1.0 - facing) * (r - 1.0) * r * r * r / (0.0000254053 + facing * (1.71228 - 1.71506 * r) + 1.34174 * r * r);
    let local = light * mg_frame(normal, view, 0.0);
    let warped = vec3f(squeeze * local.xy + vec2f(shear * lit, 0.0), lit);
    let density = squeeze / dot(warped, warped);
    return albedo * density * density * lit / MG_PI;
}
