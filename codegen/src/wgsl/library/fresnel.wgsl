// How much a smooth interface reflects at each angle.

const MG_PI = 3.14159265;

struct MgFresnel {
    is_schlick: bool,
    f0: vec3f,
    // For Schlick's curve.
    f90: vec3f,
    dip: vec3f, // How far the curve sinks near 82 degrees (Kutz et al. 2021).
    exponent: f32,
    // Otherwise, the complex index of refraction.
    eta: vec3f,
    kappa: vec3f,
}

// A thin film over the metal and the dielectric.
struct MgFilm {
    weight: f32,
    thickness: f32,
    ior: f32,
}

fn mg_schlick_weight(cosine: f32, exponent: f32) -> f32 {
    return pow(max(1.0 - cosine, 1e-7), exponent);
}

fn mg_schlick(f0: vec3f, f82: vec3f, f90: vec3f, exponent: f32) -> MgFresnel {
    var f: MgFresnel;
    f.is_schlick = true;
    f.f0 = max(f0, vec3f());
    f.f90 = f90;
    f.exponent = exponent;
    // The dip has the shape c (1 - c)^6, whose peak, at c = 1/7, is 1/17.65.
    f.dip = mix(f.f0, f90, mg_schlick_weight(1.0 / 7.0, exponent)) * (1.0 - f82) * 17.651385;
    return f;
}

fn mg_reflectance(ior: f32) -> f32 {
    let amplitude = (ior - 1.0) / (ior + 1.0);
    return amplitude * amplitude;
}

fn mg_index_of(reflectance: vec3f) -> vec3f {
    return (1.0 + sqrt(reflectance)) / (1.0 - sqrt(reflectance));
}

fn mg_dielectric(ior: f32) -> MgFresnel {
    var f: MgFresnel;
    f.f0 = vec3f(mg_reflectance(ior));
    f.f90 = vec3f(1.0);
    f.eta = vec3f(ior);
    return f;
}

// Gulbrandsen 2014.
fn mg_conductor(color: vec3f, edge: vec3f) -> MgFresnel {
    var f: MgFresnel;
    f.f0 = clamp(color, vec3f(), vec3f(0.99));
    f.f90 = vec3f(1.0);
    f.eta = mix(mg_index_of(f.f0), (1.0 - f.f0) / (1.0 + f.f0), edge);
    let excess = (f.eta + 1.0) * (f.eta + 1.0) * f.f0 - (f.eta - 1.0) * (f.eta - 1.0);
    f.kappa = sqrt(max(excess / (1.0 - f.f0), vec3f()));
    return f;
}

// The real and imaginary parts of the index times the cosine of the refracted ray.
fn mg_refracted(cosine: f32, eta: vec3f, kappa: vec3f) -> mat2x3f {
    let real = eta * eta - kappa * kappa - (1.0 - cosine * cosine);
    let modulus = sqrt(real * real + 4.0 * eta * eta * kappa * kappa);
    return mat2x3f(sqrt(max(0.5 * (modulus + real), vec3f())), sqrt(max(0.5 * (modulus - real), vec3f())));
}

// Fresnel's equations: the reflectance of s-polarised light, then of p-polarised light.
fn mg_polarized(cosine: f32, eta: vec3f, kappa: vec3f) -> mat2x3f {
    let w = mg_refracted(cosine, eta, kappa);
    let loss = w[1] * w[1];
    let s = ((w[0] - cosine) * (w[0] - cosine) + loss) / max((w[0] + cosine) * (w[0] + cosine) + loss, vec3f(1e-12));
    let along = w[0] * cosine;
    let sine2 = 1.0 - cosine * cosine;
    let across = loss * cosine * cosine;
    let ratio = ((along - sine2) * (along - sine2) + across) / max((along + sine2) * (along + sine2) + across, vec3f(1e-12));
    return mat2x3f(s, s * ratio);
}

fn mg_fresnel(f: MgFresnel, cosine: f32) -> vec3f {
    if f.is_schlick {
        let rim = (1.0 - cosine) * (1.0 - cosine);
        return mix(f.f0, f.f90, mg_schlick_weight(cosine, f.exponent)) - f.dip * (cosine * rim * rim * rim);
    }
    return mg_polarized(cosine, f.eta, f.kappa) * vec2f(0.5);
}

// The eye's XYZ response to a path difference in nanometres, from Gaussian fits of its spectrum.
fn mg_film_response(path: f32, shift: vec3f) -> vec3f {
    let phase = 2.0 * MG_PI * path;
    let height = vec4f(0.84659, 1.00022, 1.00112, 0.15387);
    let centre = vec4f(1.6810e-3, 1.7953e-3, 2.2084e-3, 2.2399e-3);
    let spread = vec4f(4.3278e-9, 9.3046e-9, 6.6121e-9, 4.5282e-9);
    let peaks = height * cos(centre * phase + shift.xyzx) * exp(-spread * phase * phase);
    return vec3f(peaks.x + peaks.w, peaks.yz);
}

// Airy's sum for one polarisation, to its second order.
fn mg_film_sum(outer: f32, inner: vec3f, path: f32, shift: vec3f) -> vec3f {
    let escaped = (1.0 - outer) * (1.0 - outer) * inner / max(1.0 - outer * inner, vec3f(1e-6));
    let bounce = sqrt(max(outer * inner, vec3f()));
    let orders = mg_film_response(path, shift) + bounce * mg_film_response(2.0 * path, 2.0 * shift);
    return outer + escaped + 2.0 * (escaped - (1.0 - outer)) * bounce * orders;
}

// Interference in a thin film (Belcour and Barla 2017), with MaterialX's choices.
fn mg_film_fresnel(film: MgFilm, f: MgFresnel, cosine: f32) -> vec3f {
    let ior = max(film.ior, 1.0);
    let inside = sqrt(1.0 - (1.0 - cosine * cosine) / (ior * ior));
    let outer = mg_polarized(cosine, vec3f(ior), vec3f());
    var inner: mat2x3f;
    var shift: mat2x3f;
    if f.is_schlick {
        let half = 0.5 * mg_fresnel(f, inside);
        let turn = MG_PI * vec3f(mg_index_of(clamp(f.f0, vec3f(0.01), vec3f(0.99))) < vec3f(ior));
        inner = mat2x3f(half, half);
        shift = mat2x3f(turn, turn);
    } else {
        let eta = f.eta / ior;
        let kappa = f.kappa / ior;
        inner = mg_polarized(inside, eta, kappa);
        let w = mg_refracted(inside, eta, kappa);
        let modulus = w[0] * w[0] + w[1] * w[1];
        let scaled = (eta * eta + kappa * kappa) * inside;
        let twist = 2.0 * eta * kappa * w[0] - (eta * eta - kappa * kappa) * w[1];
        shift = mat2x3f(
            atan2(2.0 * inside * w[1] + 1e-12, modulus - inside * inside),
            atan2(2.0 * inside * twist + 1e-12, scaled * scaled - modulus),
        );
    }
    let is_past_brewster = cosine * cosine * (1.0 + ior * ior) < 1.0;
    let path = 2.0 * ior * inside * film.thickness;
    let xyz = mg_film_sum(outer[0].x, inner[0], path, shift[0] + MG_PI)
        + mg_film_sum(outer[1].x, inner[1], path, shift[1] + select(MG_PI, 0.0, is_past_brewster));
    let to_rgb = mat3x3f(
        2.3706743, -0.513885, 0.0052982,
        -0.9000405, 1.4253036, -0.0146949,
        -0.4706338, 0.0885814, 1.0093968,
    );
    return saturate(to_rgb * (0.5 * xyz));
}

// The reflectances of the metal and of the dielectric under a film, at the first cosine and then, if
// `count` is 4, at the second. A loop keeps one copy of this long code, which drivers are slow to build.
fn mg_filmed(film: MgFilm, metal: MgFresnel, dielectric: MgFresnel, cosines: vec2f, count: u32) -> mat4x3f {
    var results: mat4x3f;
    for (var index = 0u; index < count; index++) {
        var f = metal;
        if (index & 1u) == 1u {
            f = dielectric;
        }
        results = mat4x3f(results[1], results[2], results[3], mg_film_fresnel(film, f, select(cosines.x, cosines.y, index > 1u)));
    }
    if count == 2u {
        return mat4x3f(results[2], results[3], vec3f(), vec3f());
    }
    return results;
}
