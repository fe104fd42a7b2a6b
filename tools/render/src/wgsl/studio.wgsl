// A photographer's studio, as formulas: a dim room and three soft boxes.

struct SoftBox {
    direction: vec3f,
    half_size: vec2f, // In radians.
    radiance: vec3f,
}

const STUDIO_KEY = SoftBox(vec3f(-0.62, 0.56, 0.55), vec2f(0.4, 0.3), vec3f(4.4, 4.15, 3.8));
const STUDIO_FILL = SoftBox(vec3f(0.9, 0.12, 0.42), vec2f(0.16, 0.55), vec3f(1.7, 1.9, 2.25));
const STUDIO_RIM = SoftBox(vec3f(0.3, 0.68, -0.67), vec2f(0.7, 0.16), vec3f(3.4, 3.5, 3.7));

// A floor, a wall that is brightest at the horizon, and a ceiling.
fn studio_room(height: f32, blur: f32) -> vec3f {
    let floor = vec3f(0.16, 0.145, 0.13) * (1.0 + 0.55 * height);
    let wall = vec3f(0.3, 0.315, 0.345) * (1.0 - 0.45 * max(height, 0.0));
    return mix(floor, wall, smoothstep(-1.0, 1.0, (height + 0.08) / (0.03 + blur)));
}

// A box's edges soften with the blur, and its light spreads without loss.
fn studio_box(light: SoftBox, direction: vec3f, blur: f32) -> vec3f {
    let axis = normalize(light.direction);
    let side = normalize(cross(vec3f(0.0, 1.0, 0.0), axis));
    let off_axis = vec2f(dot(direction, side), dot(direction, cross(axis, side)));
    let angles = off_axis * acos(clamp(dot(direction, axis), -1.0, 1.0)) / max(length(off_axis), 1e-5);
    let edges = (angles.xyxy + vec4f(light.half_size, -light.half_size)) / (0.015 + blur);
    let steps = 0.5 * tanh(clamp(edges, vec4f(-8.0), vec4f(8.0)));
    return light.radiance * (steps.x - steps.z) * (steps.y - steps.w);
}

fn unturned_radiance(direction: vec3f, roughness: f32) -> vec3f {
    let alpha = roughness * roughness;
    let blur = 1.9 * alpha / (1.0 + alpha);
    return studio_room(direction.y, blur) + studio_box(STUDIO_KEY, direction, blur)
        + studio_box(STUDIO_FILL, direction, blur) + studio_box(STUDIO_RIM, direction, blur);
}

// A wide light reaches a little past the point where its centre sets.
fn studio_box_irradiance(light: SoftBox, normal: vec3f) -> vec3f {
    let n_dot_l = dot(normal, normalize(light.direction));
    let wrapped = select(max(n_dot_l, 0.0), (n_dot_l + 0.4) * (n_dot_l + 0.4) / 1.6, abs(n_dot_l) < 0.4);
    return light.radiance * (4.0 * light.half_size.x * light.half_size.y * wrapped / 3.14159265);
}

fn unturned_irradiance(normal: vec3f) -> vec3f {
    return studio_room(0.6 * normal.y, 1.0) + studio_box_irradiance(STUDIO_KEY, normal)
        + studio_box_irradiance(STUDIO_FILL, normal) + studio_box_irradiance(STUDIO_RIM, normal);
}
