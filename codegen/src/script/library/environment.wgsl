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

// The radiance from the environment, with what the surface refracts of it.
fn mg_shade_environment(s: MgShading) -> vec3f {
    return mg_shade_environment_diffuse(s) + mg_shade_environment_refraction(s) + mg_shade_environment_specular(s);
}

// The part of `mg_shade_environment` from the diffuse, subsurface and translucent lobes.
fn mg_shade_environment_diffuse(s: MgShading) -> vec3f {
    let E_diffuse = mg_diffuse_albedo(s.diffuse_model, s.diffuse_color, s.diffuse_roughness, s.n_dot_v);
    var radiance = (s.diffuse * E_diffuse + s.subsurface) * host_irradiance(s.normal);
    if any(s.translucent > vec3f()) {
        radiance += s.translucent * host_irradiance(-s.normal);
    }
    return radiance;
}

// The part of `mg_shade_environment` from the dielectric, the metal, the fuzz, the coat and hair.
fn mg_shade_environment_specular(s: MgShading) -> vec3f {
    var radiance = mg_specular_environment(s.coat, s.view) + mg_specular_environment(s.metal, s.view)
        + mg_specular_environment(s.specular, s.view);
    if s.fuzz_albedo > 0.0 {
        radiance += s.fuzz * s.fuzz_albedo * host_irradiance(s.normal);
    }
    if s.hair.weight > 0.0 {
        radiance += s.hair.reflected * host_radiance(reflect(-s.view, s.normal), s.hair.roughness)
            + s.hair.transmitted * host_radiance(-s.view, s.hair.roughness) + s.hair.scattered * host_irradiance(s.normal);
    }
    return radiance;
}

// The part of `mg_shade_environment` that passes through the surface.
fn mg_shade_environment_refraction(s: MgShading) -> vec3f {
    var radiance = vec3f();
    if any(s.transmission > vec3f()) {
        for (var ray = 0; ray < select(1, 3, mg_ior_spread(s) > 0.0); ray++) {
            radiance = select(radiance, host_radiance(mg_ray_direction(s, ray), s.transmission_roughness), mg_ray_channels(ray));
        }
        radiance *= mg_transmittance(s);
    }
    return radiance;
}
