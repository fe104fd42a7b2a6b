// Fresnel terms F: the share of the light that a smooth interface reflects. `cos_theta` is v_dot_h for a
// microfacet, and n_dot_v for a whole lobe. f0 is F at normal incidence, and f90 is F at grazing incidence.

const MG_PI = 3.14159265;

struct MgFresnel {
    is_schlick: bool,
    f0: vec3f,
    // Schlick's curve uses these.
    f90: vec3f,
    f82_term: vec3f, // The depth of the F82-tint correction (Kutz et al. 2021).
    exponent: f32,
    // Fresnel's equations use the complex index of refraction.
    eta: vec3f,
    kappa: vec3f,
}

// The weight of f90 in the approximation of Schlick (1994).
fn mg_schlick_weight(cos_theta: f32, exponent: f32) -> f32 {
    let m = 1.0 - cos_theta;
    if exponent == 5.0 {
        return (m * m) * (m * m) * m;
    }
    return pow(max(m, 1e-7), exponent);
}

fn mg_schlick(f0: vec3f, f82: vec3f, f90: vec3f, exponent: f32) -> MgFresnel {
    var f: MgFresnel;
    f.is_schlick = true;
    f.f0 = max(f0, vec3f());
    f.f90 = f90;
    f.exponent = exponent;
    // The correction has the shape c (1 - c)^6, whose peak, at c = 1/7, is 1/17.65.
    f.f82_term = mix(f.f0, f90, mg_schlick_weight(1.0 / 7.0, exponent)) * (1.0 - f82) * 17.651385;
    return f;
}

fn mg_ior_to_f0(ior: f32) -> f32 {
    let amplitude = (ior - 1.0) / (ior + 1.0);
    return amplitude * amplitude;
}

fn mg_f0_to_ior(f0: vec3f) -> vec3f {
    return (1.0 + sqrt(f0)) / (1.0 - sqrt(f0));
}

fn mg_dielectric(ior: f32) -> MgFresnel {
    var f: MgFresnel;
    f.f0 = vec3f(mg_ior_to_f0(ior));
    f.f90 = vec3f(1.0);
    f.eta = vec3f(ior);
    return f;
}

// The complex index of refraction for two colours (Gulbrandsen 2014).
fn mg_conductor(reflectivity: vec3f, edge_tint: vec3f) -> MgFresnel {
    var f: MgFresnel;
    f.f0 = clamp(reflectivity, vec3f(), vec3f(0.99));
    f.f90 = vec3f(1.0);
    f.eta = mix(mg_f0_to_ior(f.f0), (1.0 - f.f0) / (1.0 + f.f0), edge_tint);
    let kappa2_numerator = (f.eta + 1.0) * (f.eta + 1.0) * f.f0 - (f.eta - 1.0) * (f.eta - 1.0);
    f.kappa = sqrt(max(kappa2_numerator / (1.0 - f.f0), vec3f()));
    return f;
}

// The a and b of Fresnel's equations for a conductor: the real and imaginary parts of the index times
// the cosine of the refracted ray.
fn mg_eta_cos_refracted(cos_theta: f32, eta: vec3f, kappa: vec3f) -> mat2x3f {
    let t = eta * eta - kappa * kappa - (1.0 - cos_theta * cos_theta);
    let a2_plus_b2 = sqrt(t * t + 4.0 * eta * eta * kappa * kappa);
    return mat2x3f(sqrt(max(0.5 * (a2_plus_b2 + t), vec3f())), sqrt(max(0.5 * (a2_plus_b2 - t), vec3f())));
}

// Fresnel's equations give R_s and R_p, the reflectances of s-polarised and of p-polarised light.
fn mg_F_polarized(cos_theta: f32, eta: vec3f, kappa: vec3f) -> mat2x3f {
    let ab = mg_eta_cos_refracted(cos_theta, eta, kappa);
    let b2 = ab[1] * ab[1];
    let R_s = ((ab[0] - cos_theta) * (ab[0] - cos_theta) + b2) / max((ab[0] + cos_theta) * (ab[0] + cos_theta) + b2, vec3f(1e-12));
    let a_cos = ab[0] * cos_theta;
    let sin2_theta = 1.0 - cos_theta * cos_theta;
    let b2_cos2 = b2 * cos_theta * cos_theta;
    let R_p_over_R_s = ((a_cos - sin2_theta) * (a_cos - sin2_theta) + b2_cos2) / max((a_cos + sin2_theta) * (a_cos + sin2_theta) + b2_cos2, vec3f(1e-12));
    return mat2x3f(R_s, R_s * R_p_over_R_s);
}

// Schlick's curve, less the F82-tint correction (Kutz et al. 2021).
fn mg_F_schlick(f: MgFresnel, cos_theta: f32) -> vec3f {
    let m2 = (1.0 - cos_theta) * (1.0 - cos_theta);
    return mix(f.f0, f.f90, mg_schlick_weight(cos_theta, f.exponent)) - f.f82_term * (cos_theta * m2 * m2 * m2);
}

fn mg_F_metal(f: MgFresnel, cos_theta: f32) -> vec3f {
    if f.is_schlick {
        return mg_F_schlick(f, cos_theta);
    }
    return mg_F_polarized(cos_theta, f.eta, f.kappa) * vec2f(0.5);
}

// Schlick's curve, or the exact term in the form of Cook and Torrance (1982).
fn mg_F_dielectric(f: MgFresnel, cos_theta: f32) -> vec3f {
    if f.is_schlick {
        return mg_F_schlick(f, cos_theta);
    }
    let g = sqrt(max(f.eta.x * f.eta.x - 1.0 + cos_theta * cos_theta, 0.0));
    let r_s = (g - cos_theta) / (g + cos_theta);
    let r_p_over_r_s = (cos_theta * (g + cos_theta) - 1.0) / max(cos_theta * (g - cos_theta) + 1.0, 1e-9);
    return vec3f(0.5 * r_s * r_s * (1.0 + r_p_over_r_s * r_p_over_r_s));
}
