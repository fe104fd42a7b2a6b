// What refraction of the environment and of the scene have in common. Light bends once, by Snell's law.
//
// The first ray is green's, which takes the given index and fills all channels. With dispersion, two more
// replace blue, which bends more, and red, as in glTF's KHR_materials_dispersion.

// The share of the light from behind that reaches the viewer.
fn mg_transmittance(s: MgShading) -> vec3f {
    let ggx = mg_ggx(mg_ggx_frame(s.normal, vec3f(), 0.0, false), s.view, s.transmission_roughness, 0.0, 0);
    var boundary = mg_dielectric_lobe(vec3f(), ggx, mg_dielectric(s.transmission_ior));
    if s.refracts_by_specular {
        boundary = s.specular;
        boundary.ggx = ggx;
    }
    return s.transmission * (1.0 - mg_specular_albedo(boundary));
}

// How far blue's index is above green's.
fn mg_ior_spread(s: MgShading) -> f32 {
    return (s.transmission_ior - 1.0) * 0.025 * s.dispersion;
}

// 0 for green, 1 for blue, and -1 for red.
fn mg_ray_side(ray: i32) -> i32 {
    return (ray + 1) % 3 - 1;
}

fn mg_ray_direction(s: MgShading, ray: i32) -> vec3f {
    return refract(-s.view, s.normal, 1.0 / max(s.transmission_ior + f32(mg_ray_side(ray)) * mg_ior_spread(s), 1.0));
}

fn mg_ray_channels(ray: i32) -> vec3<bool> {
    return vec3i(mg_ray_side(ray)) == vec3i(-1, 0, 1) * min(ray, 1);
}
