// The lobes of the surface. Each gives its response to one light, and its directional albedo E. The
// fitted albedos use MaterialX's coefficients, so that layers dim one another as they do there.

// This floor keeps a mirror's highlight within a float's range.
const MG_MIN_ALPHA = 1e-6;

// A shader compiler can fold this comparison of a value with itself, which it cannot do for `==`.
fn mg_is_same(a: f32, b: f32) -> bool {
    return bitcast<u32>(a) == bitcast<u32>(b);
}

fn mg_clamped_dot(a: vec3f, b: vec3f) -> f32 {
    return max(saturate(dot(a, b)), 1e-6);
}

// The axes of a GGX lobe: the tangent, the bitangent and the normal. An isotropic lobe has only the normal.
struct MgGgxFrame {
    axes: mat3x3f,
    is_anisotropic: bool,
}

// A GGX distribution (Walter et al. 2007), with the terms that depend only on the view.
struct MgGgx {
    frame: mat3x3f,
    is_anisotropic: bool,
    alpha: vec2f,
    n_dot_v: f32,
    lambda_v: f32, // The viewer's root in V, which is n_dot_v * (1 + 2 Lambda(v)).
    dfg: vec2f, // The split-sum terms (Karis 2013): the albedo is f0 * dfg.x + f90 * dfg.y.
}

struct MgSpecularLobe {
    is_on: bool,
    weight: vec3f, // The lobe's tint and weight, times the throughput of the layers above.
    ggx: MgGgx,
    fresnel: MgFresnel,
    F_view: vec3f, // F at n_dot_v, with any thin film.
    f0: vec3f, // F at normal incidence, with any thin film.
}

// GGX's widths along the tangent and the bitangent. Model 0 stretches them as Burley (2012) does, 1 as
// OpenPBR does, and 2 as glTF's KHR_materials_anisotropy does.
fn mg_alpha(roughness: f32, anisotropy: f32, model: i32) -> vec2f {
    var alpha = vec2f(saturate(roughness * roughness));
    if anisotropy != 0.0 {
        let ratio = max(1.0 - anisotropy, 1e-6);
        switch model {
            case 1: { alpha *= sqrt(2.0 / (1.0 + ratio * ratio)) * vec2f(1.0, ratio); }
            case 2: { alpha.x = mix(alpha.x, 1.0, anisotropy * anisotropy); }
            default: { alpha *= vec2f(inverseSqrt(ratio), sqrt(ratio)); }
        }
    }
    return max(saturate(alpha), vec2f(MG_MIN_ALPHA));
}

fn mg_mean_alpha(alpha: vec2f) -> f32 {
    return select(sqrt(alpha.x * alpha.y), alpha.x, mg_is_same(alpha.x, alpha.y));
}

// An orthonormal frame about `normal` whose first axis is `tangent`, turned by `angle`.
fn mg_frame(normal: vec3f, tangent: vec3f, angle: f32) -> mat3x3f {
    var bitangent = cross(normal, tangent);
    if dot(bitangent, bitangent) < 1e-8 {
        bitangent = cross(normal, select(vec3f(1.0, 0.0, 0.0), vec3f(0.0, 1.0, 0.0), abs(normal.x) > 0.7));
    }
    bitangent = normalize(bitangent);
    if angle != 0.0 {
        bitangent = bitangent * cos(angle) + cross(normal, bitangent) * sin(angle);
    }
    return mat3x3f(cross(bitangent, normal), bitangent, normal);
}

// The DFG terms, by MaterialX's fit: a ratio of quadratics in both arguments. Each matrix goes with
// one power of `alpha`.
fn mg_dfg_ggx(n_dot_v: f32, alpha: f32) -> vec2f {
    let x = vec3f(1.0, n_dot_v, n_dot_v * n_dot_v);
    let fit = mat3x4f(0.1003, 0.9345, 1.0, 1.0, -0.6303, -2.323, -1.765, 0.2281, 29.34, 1.424, 28.96, 13.08) * x
        + alpha * (mat3x4f(9.748, 2.229, 8.263, 15.94, -2.038, -3.748, 11.53, -55.83, -26.44, 1.436, -36.11, 54.9) * x
        + alpha * (mat3x4f(-8.245, -0.7684, -7.507, 41.26, 19.99, 0.2913, 15.86, 300.2, -5.448, 0.6286, 33.37, -285.1) * x));
    return saturate(fit.xy / fit.zw);
}

fn mg_ggx(frame: MgGgxFrame, view: vec3f, roughness: f32, anisotropy: f32, model: i32) -> MgGgx {
    let alpha = mg_alpha(roughness, anisotropy, model);
    let n_dot_v = mg_clamped_dot(frame.axes[2], view);
    let lambda_v = sqrt(mix(n_dot_v * n_dot_v, 1.0, alpha.x * alpha.y));
    return MgGgx(frame.axes, frame.is_anisotropic, alpha, n_dot_v, lambda_v, mg_dfg_ggx(n_dot_v, mg_mean_alpha(alpha)));
}

fn mg_ggx_frame(normal: vec3f, tangent: vec3f, angle: f32, is_anisotropic: bool) -> MgGgxFrame {
    var axes: mat2x3f;
    if is_anisotropic {
        let frame = mg_frame(normal, tangent, angle);
        axes = mat2x3f(frame[0], frame[1]);
    }
    return MgGgxFrame(mat3x3f(axes[0], axes[1], normal), is_anisotropic);
}

fn mg_dielectric_lobe(weight: vec3f, ggx: MgGgx, fresnel: MgFresnel) -> MgSpecularLobe {
    return MgSpecularLobe(true, weight, ggx, fresnel, mg_F_dielectric(fresnel, ggx.n_dot_v), fresnel.f0);
}

// The energy that single scattering loses, as a share of what it keeps: (1 - E_ss) / E_ss (Turquin 2019).
fn mg_missing_energy(ggx: MgGgx) -> f32 {
    return 1.0 / (ggx.dfg.x + ggx.dfg.y) - 1.0;
}

// The factor that puts the light of multiple scattering back (Turquin 2019).
fn mg_energy_compensation(lobe: MgSpecularLobe, F: vec3f) -> vec3f {
    return 1.0 + F * mg_missing_energy(lobe.ggx);
}

// The lobe's albedo as a grey, which is the share of the light that it keeps from the layers below.
fn mg_layer_albedo(lobe: MgSpecularLobe) -> f32 {
    let E_ss = mat2x3f(lobe.fresnel.f0, lobe.fresnel.f90) * lobe.ggx.dfg;
    let E = E_ss * mg_energy_compensation(lobe, lobe.F_view);
    return select(dot(E, vec3f(1.0 / 3.0)), E.x, mg_is_same(E.x, E.y) && mg_is_same(E.x, E.z));
}

// The albedo of single scattering. The DFG terms assume Schlick's curve, so a smooth lobe corrects
// them towards its own F.
fn mg_specular_albedo(lobe: MgSpecularLobe) -> vec3f {
    let f0_f90 = mat2x3f(lobe.f0, lobe.fresnel.f90);
    let F_schlick = mix(f0_f90[0], f0_f90[1], mg_schlick_weight(lobe.ggx.n_dot_v, 5.0));
    let smoothness = 1.0 - sqrt(mg_mean_alpha(lobe.ggx.alpha));
    let E_white = lobe.ggx.dfg.x + lobe.ggx.dfg.y;
    // A mirror needs no fit.
    let E_schlick = mix(f0_f90 * lobe.ggx.dfg, F_schlick * E_white, saturate(4.0 * smoothness - 3.0));
    return saturate(E_schlick + (lobe.F_view - F_schlick) * (smoothness * E_white));
}

// D * V * n_dot_l, with one division for both terms. `n_dot_l` must not be negative.
//
//     D = alpha2 / (pi * D_root^2)   GGX (Walter et al. 2007; anisotropic as in Burley 2012)
//     V = 0.5 / V_denominator        height-correlated Smith (Heitz 2014)
fn mg_DV_cos_ggx(ggx: MgGgx, h: vec3f, n_dot_l: f32) -> f32 {
    let alpha2 = ggx.alpha.x * ggx.alpha.y;
    var D_root: f32;
    if ggx.is_anisotropic {
        let local_h = h * ggx.frame;
        let stretched = local_h.xy * (1.0 / ggx.alpha);
        D_root = (dot(stretched, stretched) + local_h.z * local_h.z) * alpha2;
    } else {
        // The chord from n to h gives 1 - n_dot_h^2. Taking n_dot_h itself would lose a sharp highlight to rounding.
        let chord = h - ggx.frame[2];
        let chord2 = dot(chord, chord);
        D_root = alpha2 + chord2 * ((1.0 - alpha2) - chord2 * (0.25 - 0.25 * alpha2));
    }
    let V_denominator = sqrt(alpha2 + n_dot_l * n_dot_l * (1.0 - alpha2)) * ggx.n_dot_v + ggx.lambda_v * n_dot_l;
    return n_dot_l * (alpha2 * (0.5 / MG_PI)) / (D_root * D_root * V_denominator);
}

// F, times the lobe's weight and its energy compensation.
fn mg_compensated_F(lobe: MgSpecularLobe, F: vec3f) -> vec3f {
    return F * (lobe.weight + F * (lobe.weight * mg_missing_energy(lobe.ggx)));
}

// Diffuse reflection. Model 0 is Oren and Nayar's (1994), 1 is EON, the energy-preserving Oren-Nayar of
// Portsmouth et al. (2024), and 2 is Burley's (2012).

// The albedo of EON's single-scattering lobe, which is Fujii's: at the cosine `mu`, then its average.
fn mg_E_fujii(mu: f32, roughness: f32) -> vec2f {
    let sine = sqrt(1.0 - mu * mu);
    let G = sine * (acos(mu) - sine * mu) + (2.0 / 3.0) * sine * ((1.0 - sine * sine * sine) / mu - 1.0);
    return (1.0 + roughness * vec2f(G / MG_PI, 0.07248821)) / (1.0 + 0.2877934 * roughness);
}

// The albedo of EON's multiple-scattering lobe.
fn mg_rho_ms(rho: vec3f, E_average: f32) -> vec3f {
    return rho * rho * E_average / (1.0 - rho * (1.0 - E_average));
}

// The diffuse BRDF, times pi. `rho` is the albedo.
fn mg_diffuse(model: i32, rho: vec3f, roughness: f32, n_dot_v: f32, n_dot_l: f32, l_dot_v: f32) -> vec3f {
    if model == 2 {
        // Burley's F_D90 is 0.5 + 2 roughness l_dot_h^2, and 2 l_dot_h^2 is 1 + l_dot_v.
        let F_D90_less_1 = roughness * (1.0 + l_dot_v) - 0.5;
        return rho * (1.0 + F_D90_less_1 * mg_schlick_weight(n_dot_l, 5.0)) * (1.0 + F_D90_less_1 * mg_schlick_weight(n_dot_v, 5.0));
    }
    if roughness <= 0.0 {
        return rho;
    }
    let s = max(l_dot_v, 0.0) - n_dot_l * n_dot_v;
    let s_over_t = max(s, 0.0) / max(n_dot_l, n_dot_v);
    if model == 0 {
        // The qualitative model is A + B s / t.
        let sigma2 = roughness * roughness;
        return rho * (1.0 - 0.5 * sigma2 / (sigma2 + 0.33) + s_over_t * 0.45 * sigma2 / (sigma2 + 0.09));
    }
    let E_view = mg_E_fujii(n_dot_v, roughness);
    // The lanes hold 1 - E for the view, on average, and for the light.
    let missing = max(1.0 - vec3f(E_view, mg_E_fujii(n_dot_l, roughness).x), vec3f(1e-8));
    let f_ss = (1.0 + roughness * (s_over_t + min(s, 0.0))) / (1.0 + 0.2877934 * roughness);
    return rho * f_ss + mg_rho_ms(rho, E_view.y) * (missing.x * missing.z / missing.y);
}

// The directional albedo of each model. Models 0 and 2 use MaterialX's fits.
fn mg_diffuse_albedo(model: i32, rho: vec3f, roughness: f32, n_dot_v: f32) -> vec3f {
    if model == 2 {
        let E_rough = 1.55754 + n_dot_v * (n_dot_v * (2.56283 - 1.06244 * n_dot_v) - 2.02221);
        return rho * mix(0.97619 - 0.488095 * mg_schlick_weight(n_dot_v, 5.0), E_rough, roughness);
    }
    if roughness <= 0.0 {
        return rho;
    }
    if model == 0 {
        let fit = 1.0 + roughness * (mat3x2f(-0.4297, -0.6076, -0.7632, -0.4993, 1.4385, 2.0315) * vec3f(1.0, n_dot_v, roughness));
        return rho * saturate(fit.x / fit.y);
    }
    let E_view = mg_E_fujii(n_dot_v, roughness);
    return mix(mg_rho_ms(rho, E_view.y), rho, E_view.x);
}

// Fuzz, or sheen. Model 0 is Conty and Kulla's (2017), and 1 is that of Zeltner et al. (2022).

// The directional albedo of each model, by MaterialX's fits.
fn mg_fuzz_albedo(model: i32, roughness: f32, n_dot_v: f32) -> f32 {
    if model == 0 {
        let fit = mat3x2f(13.673, 1.0, -68.78018, 61.57746, 60.28956, 121.81241) * vec3f(1.0, n_dot_v, n_dot_v * n_dot_v)
            + mat3x2f(799.08825, 442.78211, -905.00061, 2597.49308, 1086.96473, 3045.55075) * vec3f(1.0, n_dot_v, roughness) * roughness;
        return saturate(fit.x / fit.y);
    }
    // The fit is a Gaussian in n_dot_v, plus an offset.
    let r = clamp(roughness, 0.01, 1.0);
    let sigma = r * (0.0206607 + 1.58491 * r) / (0.0379424 + r * (1.32227 + r));
    let mean = r * (r * (r * (1.7932 - 0.95943 * r * r) - 1.14885) - 0.193854) / (0.046391 + r);
    let offset = r * (0.000654023 + r * (0.119681 * r - 0.0207818)) / (1.26264 + r * (r - 1.92021));
    let z = (n_dot_v - mean) / sigma;
    return exp(-0.5 * z * z) / (2.5066283 * sigma) + offset;
}

// The fuzz's BRDF, times n_dot_l.
fn mg_fuzz(model: i32, roughness: f32, albedo: f32, normal: vec3f, view: vec3f, light: vec3f, h: vec3f) -> f32 {
    let n_dot_v = mg_clamped_dot(normal, view);
    let n_dot_l = saturate(dot(normal, light));
    if model == 0 {
        // Conty and Kulla's D, with the V of Neubelt and Pettineo (2013).
        let inverse_roughness = 1.0 / max(roughness, 0.005);
        // The chord from n to h gives 1 - n_dot_h^2, and GGX has computed it already.
        let chord2 = dot(h - normal, h - normal);
        let D_shape = pow(max(chord2 * (1.0 - 0.25 * chord2), 1e-9), 0.5 * inverse_roughness);
        return (2.0 + inverse_roughness) / (8.0 * MG_PI) * (D_shape * n_dot_l / (n_dot_v + n_dot_l * (1.0 - n_dot_v)));
    }
    // A linearly transformed cosine (Heitz et al. 2016). Its inverse matrix scales by `a_inverse` about
    // the normal, and shears by `b_inverse` towards the viewer.
    let r = clamp(roughness, 0.01, 1.0);
    let a_inverse = r * (2.58126 * n_dot_v + 0.813703 * r) / (1.0 + n_dot_v * (0.310327 * n_dot_v + 2.60994 * r));
    let b_inverse = sqrt(1.0 - n_dot_v) * (r - 1.0) * r * r * r / (0.0000254053 + n_dot_v * (1.71228 - 1.71506 * r) + 1.34174 * r * r);
    let local_l = light * mg_frame(normal, view, 0.0);
    let transformed = vec3f(a_inverse * local_l.xy + vec2f(b_inverse * n_dot_l, 0.0), n_dot_l);
    let jacobian_root = a_inverse / max(dot(transformed, transformed), 1e-12);
    return albedo * jacobian_root * jacobian_root * n_dot_l / MG_PI;
}
