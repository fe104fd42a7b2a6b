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

// A thin film over the metal and the dielectric.
struct MgFilm {
    weight: f32,
    thickness: f32,
    ior: f32,
    first: u32, // The range of lobes to compute: 0 is the metal, and 1 the dielectric.
    end: u32,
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

// Airy's sum for one polarisation, to its second order, in XYZ (Belcour and Barla 2017). R12 is the reflectance
// between the air and the film, and R23 that between the film and the base. `opd` is the optical path
// difference in nanometres, and `phi` the phase shift.
fn mg_airy_sum(R12: f32, R23: vec3f, opd: f32, phi: vec3f) -> vec3f {
    let R_star = (1.0 - R12) * (1.0 - R12) * R23 / max(1.0 - R12 * R23, vec3f(1e-6));
    let r123 = sqrt(max(R12 * R23, vec3f()));
    // The eye's sensitivity in Fourier space is a Gaussian for each channel, and a second one for X.
    let phase = 2.0 * MG_PI * opd;
    let cosine = cos(vec4f(1.6810e-3, 1.7953e-3, 2.2084e-3, 2.2399e-3) * phase + phi.xyzx);
    let envelope = exp(-vec4f(4.3278e-9, 9.3046e-9, 6.6121e-9, 4.5282e-9) * (phase * phase));
    // The second order has twice the phase, so it needs no cosine or exponential of its own.
    let second = (2.0 * cosine * cosine - 1.0) * envelope * envelope * envelope;
    let orders = vec4f(0.84659, 1.00022, 1.00112, 0.15387) * envelope * (cosine + r123.xyzx * second);
    return R12 + R_star + 2.0 * (R_star - (1.0 - R12)) * r123 * (orders.xyz + vec3f(orders.w, 0.0, 0.0));
}

// Interference in a thin film (Belcour and Barla 2017), with MaterialX's choices.
fn mg_F_film(film: MgFilm, f: MgFresnel, cos_theta: f32) -> vec3f {
    let ior = max(film.ior, 1.0);
    let cos_theta2 = sqrt(1.0 - (1.0 - cos_theta * cos_theta) / (ior * ior));
    var R23: mat2x3f;
    var phi23: mat2x3f;
    if f.is_schlick {
        let R = 0.5 * mg_F_schlick(f, cos_theta2);
        let phi = MG_PI * vec3f(mg_f0_to_ior(clamp(f.f0, vec3f(0.01), vec3f(0.99))) < vec3f(ior));
        R23 = mat2x3f(R, R);
        phi23 = mat2x3f(phi, phi);
    } else {
        let eta = f.eta / ior;
        let kappa = f.kappa / ior;
        R23 = mg_F_polarized(cos_theta2, eta, kappa);
        let ab = mg_eta_cos_refracted(cos_theta2, eta, kappa);
        let a2_plus_b2 = ab[0] * ab[0] + ab[1] * ab[1];
        let scaled = (eta * eta + kappa * kappa) * cos_theta2;
        let twist = 2.0 * eta * kappa * ab[0] - (eta * eta - kappa * kappa) * ab[1];
        phi23 = mat2x3f(
            atan2(2.0 * cos_theta2 * ab[1] + 1e-12, a2_plus_b2 - cos_theta2 * cos_theta2),
            atan2(2.0 * cos_theta2 * twist + 1e-12, scaled * scaled - a2_plus_b2),
        );
    }
    let R12 = transpose(mg_F_polarized(cos_theta, vec3f(ior), vec3f()))[0];
    let is_past_brewster = cos_theta * cos_theta * (1.0 + ior * ior) < 1.0;
    let opd = 2.0 * ior * cos_theta2 * film.thickness;
    let xyz = 0.5 * (mg_airy_sum(R12.x, R23[0], opd, phi23[0] + MG_PI)
        + mg_airy_sum(R12.y, R23[1], opd, phi23[1] + select(MG_PI, 0.0, is_past_brewster)));
    let to_rgb = mat3x3f(
        2.3706743, -0.513885, 0.0052982,
        -0.9000405, 1.4253036, -0.0146949,
        -0.4706338, 0.0885814, 1.0093968,
    );
    return saturate(to_rgb * xyz);
}

// F of the metal and of the dielectric under a film. The loop keeps the code to one copy, which builds sooner.
fn mg_F_films(film: MgFilm, metal: MgFresnel, dielectric: MgFresnel, cos_theta: f32) -> mat2x3f {
    var both: mat2x3f;
    for (var lobe = film.first; lobe < film.end; lobe++) {
        var f = metal;
        if lobe == 1u {
            f = dielectric;
        }
        let F = mg_F_film(film, f, cos_theta);
        both = mat2x3f(select(both[0], F, lobe == 0u), F);
    }
    return both;
}

// A film's F at every angle, as straight lines between four knots: normal incidence, 37 degrees, the
// view's angle, and grazing incidence. It is exact in a highlight, and a light costs it only a few products.
struct MgFilmCurve {
    weight: f32,
    knots: vec3f, // Where each line starts, by `mg_film_abscissas`.
    slopes: vec3f, // One over the length of each line.
    F: array<mat2x3f, 3>, // The metal's and the dielectric's, at the first three knots.
}

// What each line is straight in. The hue changes with the sine squared, and the rise to white lies
// between the fourth and the fifth power of 1 - cos, which is all that the last line has.
fn mg_film_abscissas(cos_theta: vec3f) -> vec3f {
    let m2 = (1.0 - cos_theta) * (1.0 - cos_theta);
    return m2 * m2 * (1.0 - 0.5 * cos_theta) + vec3f(0.05, 0.05, 0.0) * (1.0 - cos_theta * cos_theta);
}

fn mg_film_curve(film: MgFilm, metal: MgFresnel, dielectric: MgFresnel, n_dot_v: f32) -> MgFilmCurve {
    var curve: MgFilmCurve;
    let cosines = vec2f(max(n_dot_v, 0.8), min(n_dot_v, 0.8));
    var cos_theta = 1.0;
    // The results move down by one place each round, since an index that varies would put them in memory.
    for (var knot = 0; knot < 3; knot++) {
        curve.F = array(curve.F[1], curve.F[2], mg_F_films(film, metal, dielectric, cos_theta));
        cos_theta = select(cosines.y, cosines.x, knot == 0);
    }
    curve.weight = film.weight;
    curve.knots = mg_film_abscissas(vec3f(1.0, cosines));
    curve.slopes = 1.0 / max(mg_film_abscissas(vec3f(cosines, 0.0)) - curve.knots, vec3f(1e-7));
    return curve;
}

fn mg_F_film_curve(curve: MgFilmCurve, cos_theta: f32) -> mat2x3f {
    let t = saturate((mg_film_abscissas(vec3f(cos_theta)) - curve.knots) * curve.slopes);
    let white = mat2x3f(vec3f(1.0), vec3f(1.0));
    return curve.F[0] + (curve.F[1] - curve.F[0]) * t.x + (curve.F[2] - curve.F[1]) * t.y + (white - curve.F[2]) * t.z;
}
