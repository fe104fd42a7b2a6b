// Shades an `MgSurface` under an environment, which the host defines as:
//
//     fn host_radiance(direction: vec3f, roughness: f32) -> vec3f  // blurred by a perceptual roughness
//     fn host_irradiance(normal: vec3f) -> vec3f                   // divided by pi

// The split-sum approximation (Karis 2013): the lobe's albedo, times the prefiltered radiance.
fn mg_specular_environment(lobe: MgSpecularLobe, view: vec3f) -> vec3f {
    if !lobe.is_on {
        return vec3f();
    }
    let ggx = lobe.ggx;
    let alpha = mg_mean_alpha(ggx.alpha);
    var normal = ggx.frame[2];
    // An anisotropic lobe reflects about a normal that is bent along its wider axis (McAuley 2015).
    if ggx.is_anisotropic {
        let bend = min(2.0 * abs(sqrt(ggx.alpha.x) - sqrt(ggx.alpha.y)), 0.9);
        let grain = select(ggx.frame[0], ggx.frame[1], ggx.alpha.x > ggx.alpha.y);
        normal = normalize(mix(normal, cross(cross(grain, view), grain), bend));
    }
    // The dominant direction of a rough lobe leans towards the normal (Lagarde and de Rousiers 2014).
    let dominant = normalize(mix(reflect(-view, normal), normal, alpha * alpha));
    return lobe.weight * mg_specular_albedo(lobe) * mg_energy_compensation(lobe, lobe.F_view) * host_radiance(dominant, sqrt(alpha));
}

// The environment, bent once by Snell's law. Green takes the given index. With dispersion, blue bends
// more and red less, as in glTF's KHR_materials_dispersion.
fn mg_refracted_radiance(s: MgShading) -> vec3f {
    let half_spread = (s.transmission_ior - 1.0) * 0.025 * s.dispersion;
    var radiance = vec3f();
    for (var ray = 0; ray < select(1, 3, half_spread > 0.0); ray++) {
        // The first ray is green's, and fills all channels. The next two replace blue and red.
        let side = (ray + 1) % 3 - 1;
        let direction = refract(-s.view, s.normal, 1.0 / max(s.transmission_ior + f32(side) * half_spread, 1.0));
        let channels = vec3i(side) == vec3i(-1, 0, 1) * min(ray, 1);
        radiance = select(radiance, host_radiance(direction, s.transmission_roughness), channels);
    }
    return radiance;
}

// The radiance from the environment. Refracted light comes from the environment too.
fn mg_shade_environment(s: MgShading) -> vec3f {
    let E_diffuse = mg_diffuse_albedo(s.diffuse_model, s.diffuse_color, s.diffuse_roughness, s.n_dot_v);
    var radiance = (s.diffuse * E_diffuse + s.subsurface + s.fuzz * s.fuzz_albedo) * host_irradiance(s.normal);
    if any(s.translucent > vec3f()) {
        radiance += s.translucent * host_irradiance(-s.normal);
    }
    if any(s.transmission > vec3f()) {
        let ggx = mg_ggx(mat3x3f(vec3f(), vec3f(), s.normal), s.view, s.transmission_roughness, 0.0, 0);
        let boundary = mg_dielectric_lobe(vec3f(), ggx, mg_dielectric(s.transmission_ior));
        radiance += s.transmission * (1.0 - mg_specular_albedo(boundary)) * mg_refracted_radiance(s);
    }
    return radiance + mg_specular_environment(s.coat, s.view) + mg_specular_environment(s.metal, s.view)
        + mg_specular_environment(s.specular, s.view);
}
