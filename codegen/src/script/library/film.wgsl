// Interference in a thin film (Belcour and Barla 2017). Medium 1 is the air, 2 the film, and 3 the base.
// So R12 is the reflectance between the air and the film, and r23 the amplitude between the film and the base.

// A thin film over the metal and the dielectric.
struct MgFilm {
    weight: f32,
    thickness: f32,
    ior: f32, // At least 1.
    is_gltf: bool,
    has_metal: bool,
    has_dielectric: bool,
}

// The eye's response to one bounce inside the film. In Fourier space it is a Gaussian for each of X, Y and Z,
// and a second one for X.
struct MgFilmWaves {
    cos_theta2: f32,
    phase: vec4f,
    envelope: vec4f,
}

const MG_XYZ_TO_REC709 = mat3x3f(
    3.2404542, -0.969266, 0.0556434,
    -1.5371385, 1.8760108, -0.2040259,
    -0.4985314, 0.041556, 1.0572252,
);

// MaterialX takes its film to the CIE's RGB.
const MG_XYZ_TO_CIE_RGB = mat3x3f(
    2.3706743, -0.513885, 0.0052982,
    -0.9000405, 1.4253036, -0.0146949,
    -0.4706338, 0.0885814, 1.0093968,
);

fn mg_film_waves(film: MgFilm, cos_theta: f32) -> MgFilmWaves {
    let cos_theta2 = sqrt(1.0 - (1.0 - cos_theta * cos_theta) / (film.ior * film.ior));
    // This is 2 pi times the optical path difference, in nanometres.
    let path = 4.0 * MG_PI * film.ior * film.thickness * cos_theta2;
    let phase = vec4f(1.6810e-3, 1.7953e-3, 2.2084e-3, 2.2399e-3) * path;
    return MgFilmWaves(cos_theta2, phase, exp(vec4f(-4.3278e-9, -9.3046e-9, -6.6121e-9, -4.5282e-9) * (path * path)));
}

// The first two orders of interference, in XYZ, given the cosine of the shifted phase. The second order has
// twice the phase, so it needs no cosine or exponential of its own.
fn mg_film_orders(waves: MgFilmWaves, cosine: vec4f) -> mat2x3f {
    let gain = vec4f(0.84659, 1.00022, 1.00112, 0.15387);
    let squared = waves.envelope * waves.envelope;
    let first = gain * waves.envelope * cosine;
    let second = gain * (squared * squared) * (2.0 * cosine * cosine - 1.0);
    return mat2x3f(first.xyz + vec3f(first.w, 0.0, 0.0), second.xyz + vec3f(second.w, 0.0, 0.0));
}

// Airy's sum. `first` is the first order times the amplitude of a bounce.
fn mg_airy_sum(R12: f32, R23: vec3f, first: vec3f, second: vec3f) -> vec3f {
    let T12 = 1.0 - R12;
    let R_star = T12 * T12 * R23 / max(1.0 - R12 * R23, vec3f(1e-6));
    return R12 + R_star + 2.0 * (R_star - T12) * (first + R12 * R23 * second);
}

// The amplitudes of s-polarised and of p-polarised light that a dielectric reflects. The sign is the phase shift.
fn mg_amplitudes(cos_theta: f32, eta: f32) -> vec2f {
    let a = sqrt(max(eta * eta - 1.0 + cos_theta * cos_theta, 0.0));
    return vec2f(a - cos_theta, eta * eta * cos_theta - a) / max(vec2f(a + cos_theta, eta * eta * cos_theta + a), vec2f(1e-9));
}

// The film in XYZ, over a base that shifts the phase by 0 or pi. Each polarisation has its amplitudes `r23`.
fn mg_film_on_real(waves: MgFilmWaves, r12: vec2f, r23: mat2x3f) -> vec3f {
    let orders = mg_film_orders(waves, cos(waves.phase));
    return 0.5 * (mg_airy_sum(r12.x * r12.x, r23[0] * r23[0], -r12.x * r23[0] * orders[0], orders[1])
        + mg_airy_sum(r12.y * r12.y, r23[1] * r23[1], -r12.y * r23[1] * orders[0], orders[1]));
}

// One polarisation over a conductor. The phase shift is the angle of the complex number (`re`, `im`).
fn mg_airy_sum_shifted(waves: MgFilmWaves, r12: f32, R23: vec3f, re: vec3f, im: vec3f) -> vec3f {
    let scale = inverseSqrt(max(re * re + im * im, vec3f(1e-30)));
    let orders = mg_film_orders(waves, cos(waves.phase) * (re * scale).xyzx - sin(waves.phase) * (im * scale).xyzx);
    return mg_airy_sum(r12 * r12, R23, -r12 * sqrt(R23) * orders[0], orders[1]);
}

// The film in XYZ, over a conductor whose index is relative to the film's.
fn mg_film_on_conductor(waves: MgFilmWaves, r12: vec2f, eta: vec3f, kappa: vec3f) -> vec3f {
    let c = waves.cos_theta2;
    let R23 = mg_F_polarized(c, eta, kappa);
    let ab = mg_eta_cos_refracted(c, eta, kappa);
    let a2_plus_b2 = ab[0] * ab[0] + ab[1] * ab[1];
    let scaled = (eta * eta + kappa * kappa) * c;
    let twist = 2.0 * eta * kappa * ab[0] - (eta * eta - kappa * kappa) * ab[1];
    return 0.5 * (mg_airy_sum_shifted(waves, r12.x, R23[0], a2_plus_b2 - c * c, 2.0 * c * ab[1])
        + mg_airy_sum_shifted(waves, r12.y, R23[1], scaled * scaled - a2_plus_b2, 2.0 * c * twist));
}

// The amplitudes under the film for Schlick's curve, as MaterialX has them: half of F for each polarisation.
fn mg_schlick_amplitudes(f: MgFresnel, ior: f32, cos_theta2: f32) -> mat2x3f {
    let r = sqrt(max(0.5 * mg_F_schlick(f, cos_theta2), vec3f()));
    // The margin keeps rounding from turning the phase where the base has the film's own index.
    let signed = select(r, -r, clamp(f.f0, vec3f(0.01), vec3f(0.99)) < vec3f(mg_ior_to_f0(ior) - 1e-7));
    return mat2x3f(signed, signed);
}

// F of the metal and of the dielectric under MaterialX's film.
fn mg_F_films(film: MgFilm, metal: MgFresnel, dielectric: MgFresnel, cos_theta: f32) -> mat2x3f {
    let waves = mg_film_waves(film, cos_theta);
    let r12 = mg_amplitudes(cos_theta, film.ior);
    var F: mat2x3f;
    if film.has_metal {
        var xyz: vec3f;
        if metal.is_schlick {
            xyz = mg_film_on_real(waves, r12, mg_schlick_amplitudes(metal, film.ior, waves.cos_theta2));
        } else {
            xyz = mg_film_on_conductor(waves, r12, metal.eta / film.ior, metal.kappa / film.ior);
        }
        F[0] = saturate(MG_XYZ_TO_CIE_RGB * xyz);
    }
    if film.has_dielectric {
        var r23: mat2x3f;
        if dielectric.is_schlick {
            r23 = mg_schlick_amplitudes(dielectric, film.ior, waves.cos_theta2);
        } else {
            let r = mg_amplitudes(waves.cos_theta2, dielectric.eta.x / film.ior);
            r23 = mat2x3f(r.xxx, r.yyy);
        }
        F[1] = saturate(MG_XYZ_TO_CIE_RGB * mg_film_on_real(waves, r12, r23));
    }
    return F;
}

// F of a base under glTF's film. `orders` has the first order in XYZ, and the second in RGB.
fn mg_film_on_gltf(film: MgFilm, R12: f32, cos_theta2: f32, orders: mat2x3f, f0: vec3f) -> vec3f {
    // The base's index is (1 + root) / (1 - root).
    let root = sqrt(saturate(f0));
    let r23 = (root * (1.0 + film.ior) + (1.0 - film.ior)) / (root * (1.0 - film.ior) + (1.0 + film.ior));
    let R23 = mix(r23 * r23, vec3f(1.0), mg_schlick_weight(cos_theta2, 5.0));
    let first = MG_XYZ_TO_REC709 * select(-orders[0], orders[0], r23 < vec3f(-1e-5));
    return saturate(mg_airy_sum(R12, R23, sqrt(R12 * R23) * first, orders[1]));
}

// F of the metal and of the dielectric as KHR_materials_iridescence has it: with Schlick's curves, and no polarisation.
fn mg_F_films_gltf(film: MgFilm, f0: mat2x3f, cos_theta: f32) -> mat2x3f {
    let waves = mg_film_waves(film, cos_theta);
    let R12 = mix(mg_ior_to_f0(film.ior), 1.0, mg_schlick_weight(cos_theta, 5.0));
    var orders = mg_film_orders(waves, cos(waves.phase));
    orders[1] = MG_XYZ_TO_REC709 * orders[1];
    return mat2x3f(mg_film_on_gltf(film, R12, waves.cos_theta2, orders, f0[0]), mg_film_on_gltf(film, R12, waves.cos_theta2, orders, f0[1]));
}

// A film's F at every angle, as straight lines between four knots: normal incidence, 37 degrees, the
// view's angle, and grazing incidence. It is exact in a highlight, and a light costs it only a few products.
struct MgFilmCurve {
    weight: f32,
    is_flat: bool, // glTF's film has one F for all angles.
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
    curve.weight = film.weight;
    curve.is_flat = film.is_gltf;
    if film.is_gltf {
        curve.F[0] = mg_F_films_gltf(film, mat2x3f(metal.f0, dielectric.f0), n_dot_v);
        return curve;
    }
    let cosines = vec2f(max(n_dot_v, 0.8), min(n_dot_v, 0.8));
    var cos_theta = 1.0;
    // The results move down by one place each round, since an index that varies would put them in memory.
    for (var knot = 0; knot < 3; knot++) {
        curve.F = array(curve.F[1], curve.F[2], mg_F_films(film, metal, dielectric, cos_theta));
        cos_theta = select(cosines.y, cosines.x, knot == 0);
    }
    curve.knots = mg_film_abscissas(vec3f(1.0, cosines));
    curve.slopes = 1.0 / max(mg_film_abscissas(vec3f(cosines, 0.0)) - curve.knots, vec3f(1e-7));
    return curve;
}

fn mg_F_film_curve(curve: MgFilmCurve, cos_theta: f32) -> mat2x3f {
    if curve.is_flat {
        return curve.F[0];
    }
    let t = saturate((mg_film_abscissas(vec3f(cos_theta)) - curve.knots) * curve.slopes);
    let white = mat2x3f(vec3f(1.0), vec3f(1.0));
    return curve.F[0] + (curve.F[1] - curve.F[0]) * t.x + (curve.F[2] - curve.F[1]) * t.y + (white - curve.F[2]) * t.z;
}
