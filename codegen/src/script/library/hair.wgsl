// The scattering of a fibre (Chiang et al. 2016). Light is reflected (R), passes through (TT), is reflected
// once inside (TRT), or more often. Each path is a longitudinal term M, an azimuthal term N and an attenuation A.
//
// The fibre runs along the tangent. The normal says where across its width the view meets it, so a flat card
// shows the middle of its fibres. Theta is the angle from the plane across the fibre, and phi lies in that plane.

struct MgHair {
    weight: f32,
    // For the environment: the attenuations of R, of TT and of the rest, and a roughness for the first two.
    reflected: vec3f,
    transmitted: vec3f,
    scattered: vec3f,
    roughness: f32,
    paths: mat4x3f, // The tinted attenuation of each path.
    frame: mat3x3f, // Along the fibre, towards the viewer, and across both.
    theta_v: vec2f, // Its sine and cosine.
    exits: vec3f, // The phi at which a smooth fibre would let out each of the first three paths.
    variance: vec3f,
    spread: vec3f,
    tilt: f32,
}

fn mg_cosine_of(sine: f32) -> f32 {
    return sqrt(saturate(1.0 - sine * sine));
}

fn mg_hair(s: MgSurface, normal: vec3f, view: vec3f) -> MgHair {
    var hair: MgHair;
    let along = mg_frame(normal, s.tangent, 0.0)[0];
    let across = mg_frame(along, view, 0.0);
    hair.frame = mat3x3f(along, across[0], across[1]);
    let sine = dot(view, along);
    hair.theta_v = vec2f(sine, max(mg_cosine_of(sine), 1e-4));
    // The offset h is the sine of gamma, the angle between the view and the normal across the fibre.
    let h = clamp(-dot(normal, hair.frame[2]), -1.0, 1.0);
    let ior = s.specular_ior;
    let refracted = clamp(h * hair.theta_v.y / sqrt(max(ior * ior - sine * sine, 1e-8)), -1.0, 1.0);
    hair.exits = vec3f(0.0, 1.0, 2.0) * (2.0 * asin(refracted) + MG_PI) - 2.0 * asin(h);

    let F = mg_F_dielectric(mg_dielectric(ior), max(hair.theta_v.y * mg_cosine_of(h), 1e-6));
    let T = exp(-2.0 * s.hair_absorption * mg_cosine_of(refracted) / max(mg_cosine_of(sine / ior), 1e-4));
    let through = (1.0 - F) * (1.0 - F) * T;
    let back = through * T * F * max(s.hair_tint_trt, vec3f());
    // MaterialX divides the whole by pi.
    hair.weight = s.hair_weight / MG_PI;
    hair.paths = hair.weight * mat4x3f(F * s.specular_color, through * max(s.hair_tint_tt, vec3f()), back, back * T * F / max(1.0 - T * F, vec3f(1e-4)));
    hair.variance = clamp(s.hair_variance, vec3f(0.001), vec3f(1.0));
    hair.spread = clamp(s.hair_spread, vec3f(0.001), vec3f(1.0)) * sqrt(MG_PI / 8.0);
    hair.tilt = s.hair_tilt;

    hair.reflected = hair.paths[0];
    hair.transmitted = hair.paths[1];
    hair.scattered = hair.paths[2] + hair.paths[3] * MG_PI * MG_PI;
    hair.roughness = sqrt(sqrt(hair.variance.x * hair.spread.x));
    return hair;
}

// The logarithm of the Bessel function I0, by its series or, for a large argument, its asymptote.
fn mg_log_bessel(x: f32) -> f32 {
    if x > 7.0 {
        return x - 0.5 * log(2.0 * MG_PI * x) + (1.0 + 0.5 / x) / (8.0 * x);
    }
    let q = 0.25 * x * x;
    return log(1.0 + q * (1.0 + q / 4.0 * (1.0 + q / 9.0 * (1.0 + q / 16.0 * (1.0 + q / 25.0 * (1.0 + q / 36.0 * (1.0 + q / 49.0 * (1.0 + q / 64.0))))))));
}

// M (d'Eon et al. 2011), in logarithms so that a small variance does not overflow. The scales turn the light by `tilt`.
fn mg_hair_M(hair: MgHair, theta_l: vec2f, tilt: f32, variance: f32) -> f32 {
    let turned = theta_l * cos(tilt) + vec2f(theta_l.y, -theta_l.x) * sin(tilt);
    let products = turned * hair.theta_v / variance;
    return exp(mg_log_bessel(abs(products.y)) - products.x - 1.0 / variance) / (variance * (1.0 - exp(-2.0 / variance)));
}

// The radiance from a light of irradiance 1.
fn mg_hair_light(hair: MgHair, light: vec3f) -> vec3f {
    if hair.weight <= 0.0 {
        return vec3f();
    }
    let local = light * hair.frame;
    let theta_l = vec2f(local.x, mg_cosine_of(local.x));
    // N is a logistic distribution, trimmed to one turn.
    let turns = (atan2(local.z, local.y + 1e-12) - hair.exits) / (2.0 * MG_PI);
    let falloff = exp(-2.0 * MG_PI * abs(turns - round(turns)) / hair.spread);
    let beyond = exp(-MG_PI / hair.spread);
    let N = falloff * (1.0 + beyond) / (hair.spread * (1.0 + falloff) * (1.0 + falloff) * (1.0 - beyond));
    // The last path leaves in all directions alike. MaterialX gives it pi / 2, where the paper has 1 / (2 pi).
    return hair.paths * vec4f(
        mg_hair_M(hair, theta_l, 2.0 * hair.tilt, hair.variance.x) * N.x,
        mg_hair_M(hair, theta_l, -hair.tilt, hair.variance.y) * N.y,
        mg_hair_M(hair, theta_l, -4.0 * hair.tilt, hair.variance.z) * N.z,
        mg_hair_M(hair, theta_l, 0.0, hair.variance.z) * MG_PI / 2.0,
    );
}
