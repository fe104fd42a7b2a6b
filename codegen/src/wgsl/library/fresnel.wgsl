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
    first: u32, // Of the metal's three channels and the dielectric's, those that are on.
    end: u32,
}

fn mg_schlick_weight(cosine: f32, exponent: f32) -> f32 {
    let rim = 1.0 - cosine;
    if exponent == 5.0 {
        return (rim * rim) * (rim * rim) * rim;
    }
    return pow(max(rim, 1e-7), exponent);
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

fn mg_schlick_fresnel(f: MgFresnel, cosine: f32) -> vec3f {
    let rim = (1.0 - cosine) * (1.0 - cosine);
    return mix(f.f0, f.f90, mg_schlick_weight(cosine, f.exponent)) - f.dip * (cosine * rim * rim * rim);
}

fn mg_metal_fresnel(f: MgFresnel, cosine: f32) -> vec3f {
    if f.is_schlick {
        return mg_schlick_fresnel(f, cosine);
    }
    return mg_polarized(cosine, f.eta, f.kappa) * vec2f(0.5);
}

fn mg_dielectric_fresnel(f: MgFresnel, cosine: f32) -> vec3f {
    if f.is_schlick {
        return mg_schlick_fresnel(f, cosine);
    }
    let g = sqrt(max(f.eta.x * f.eta.x - 1.0 + cosine * cosine, 0.0));
    let s = (g - cosine) / (g + cosine);
    let p = (cosine * (g + cosine) - 1.0) / max(cosine * (g - cosine) + 1.0, 1e-9);
    return vec3f(0.5 * s * s * (1.0 + p * p));
}

// The eye's X, Y or Z response to a path difference in nanometres, from Gaussian fits of its spectrum.
fn mg_film_response(channel: u32, path: f32, shift: f32) -> f32 {
    let phase = 2.0 * MG_PI * path;
    let height = vec2f(mg_lane(vec3f(0.84659, 1.00022, 1.00112), channel), select(0.0, 0.15387, channel == 0u));
    let centre = vec2f(mg_lane(vec3f(1.6810e-3, 1.7953e-3, 2.2084e-3), channel), 2.2399e-3);
    let spread = vec2f(mg_lane(vec3f(4.3278e-9, 9.3046e-9, 6.6121e-9), channel), 4.5282e-9);
    return dot(height, cos(centre * phase + shift) * exp(-spread * phase * phase));
}

fn mg_lane(v: vec3f, channel: u32) -> f32 {
    return select(select(v.x, v.y, channel == 1u), v.z, channel == 2u);
}

// Airy's sum for one polarisation, to its second order.
fn mg_film_sum(channel: u32, outer: f32, inner: f32, path: f32, shift: f32) -> f32 {
    let escaped = (1.0 - outer) * (1.0 - outer) * inner / max(1.0 - outer * inner, 1e-6);
    let bounce = sqrt(max(outer * inner, 0.0));
    let orders = mg_film_response(channel, path, shift) + bounce * mg_film_response(channel, 2.0 * path, 2.0 * shift);
    return outer + escaped + 2.0 * (escaped - (1.0 - outer)) * bounce * orders;
}

// Interference in a thin film (Belcour and Barla 2017), with MaterialX's choices. Each channel of `f` is the same.
fn mg_film_fresnel(film: MgFilm, f: MgFresnel, cosine: f32, channel: u32) -> f32 {
    let ior = max(film.ior, 1.0);
    let inside = sqrt(1.0 - (1.0 - cosine * cosine) / (ior * ior));
    var inner: vec2f;
    var shift: vec2f;
    if f.is_schlick {
        inner = vec2f(0.5 * mg_schlick_fresnel(f, inside).x);
        shift = vec2f(MG_PI * f32(mg_index_of(clamp(f.f0, vec3f(0.01), vec3f(0.99))).x < ior));
    } else {
        let eta = f.eta / ior;
        let kappa = f.kappa / ior;
        inner = transpose(mg_polarized(inside, eta, kappa))[0];
        let w = transpose(mg_refracted(inside, eta, kappa))[0];
        let scaled = (eta * eta + kappa * kappa).x * inside;
        let twist = (2.0 * eta * kappa * w.x - (eta * eta - kappa * kappa) * w.y).x;
        shift = atan2(2.0 * inside * vec2f(w.y, twist) + 1e-12, vec2f(dot(w, w) - inside * inside, scaled * scaled - dot(w, w)));
    }
    let outer = transpose(mg_polarized(cosine, vec3f(ior), vec3f()))[0];
    let is_past_brewster = cosine * cosine * (1.0 + ior * ior) < 1.0;
    let path = 2.0 * ior * inside * film.thickness;
    return 0.5 * (mg_film_sum(channel, outer.x, inner.x, path, shift.x + MG_PI)
        + mg_film_sum(channel, outer.y, inner.y, path, shift.y + select(MG_PI, 0.0, is_past_brewster)));
}

// The reflectances of the metal and of the dielectric under a film. One channel at a time needs few
// registers, and every material of a general pipeline pays for those.
fn mg_filmed(film: MgFilm, metal: MgFresnel, dielectric: MgFresnel, cosine: f32) -> mat2x3f {
    var xyz: mat2x3f;
    for (var index = film.first; index < film.end; index++) {
        var f = metal;
        if index > 2u {
            f = dielectric;
        }
        let channel = index % 3u;
        f.f0 = vec3f(mg_lane(f.f0, channel));
        f.f90 = vec3f(mg_lane(f.f90, channel));
        f.dip = vec3f(mg_lane(f.dip, channel));
        f.eta = vec3f(mg_lane(f.eta, channel));
        f.kappa = vec3f(mg_lane(f.kappa, channel));
        let value = vec3f(mg_film_fresnel(film, f, cosine, channel));
        xyz = mat2x3f(select(xyz[0], value, vec3u(index) == vec3u(0u, 1u, 2u)), select(xyz[1], value, vec3u(index) == vec3u(3u, 4u, 5u)));
    }
    let to_rgb = mat3x3f(
        2.3706743, -0.513885, 0.0052982,
        -0.9000405, 1.4253036, -0.0146949,
        -0.4706338, 0.0885814, 1.0093968,
    );
    return mat2x3f(saturate(to_rgb * xyz[0]), saturate(to_rgb * xyz[1]));
}
