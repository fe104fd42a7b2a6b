// Shades an `MgSurface` under an environment, which the host defines as:
//
//     fn host_radiance(direction: vec3f, roughness: f32) -> vec3f  // blurred by a perceptual roughness
//     fn host_irradiance(normal: vec3f) -> vec3f                   // divided by pi

fn mg_gloss_environment(g: MgGloss, view: vec3f) -> vec3f {
    if !g.is_on {
        return vec3f();
    }
    let m = g.facets;
    let alpha = mg_mean(m.alpha);
    var normal = m.frame[2];
    // An anisotropic lobe reflects about a normal that is bent along its wider axis (McAuley 2015).
    if m.is_stretched {
        let stretch = min(2.0 * abs(sqrt(m.alpha.x) - sqrt(m.alpha.y)), 0.9);
        let grain = select(m.frame[0], m.frame[1], m.alpha.x > m.alpha.y);
        normal = normalize(mix(normal, cross(cross(grain, view), grain), stretch));
    }
    // A rough lobe leans from the mirror direction towards the normal.
    let direction = normalize(mix(reflect(-view, normal), normal, alpha * alpha));
    return g.scale * mg_gloss_albedo(g) * mg_gloss_gain(g, g.reflected) * host_radiance(direction, sqrt(alpha));
}

// Green takes the given index. With dispersion, blue bends more and red less.
fn mg_refracted_radiance(s: MgShading) -> vec3f {
    let spread = (s.refracted_ior - 1.0) * 0.025 * s.dispersion;
    var radiance = vec3f();
    for (var step = 0; step < select(1, 3, spread > 0.0); step++) {
        let side = (step + 1) % 3 - 1;
        let direction = refract(-s.view, s.normal, 1.0 / max(s.refracted_ior + f32(side) * spread, 1.0));
        let takes = vec3i(side) == vec3i(-1, 0, 1) * min(step, 1);
        radiance = select(radiance, host_radiance(direction, s.refracted_roughness), takes);
    }
    return radiance;
}

// The radiance from the environment. Refracted light comes from the environment too.
fn mg_shade_environment(s: MgShading) -> vec3f {
    let diffuse = mg_diffuse_albedo(s.diffuse_model, s.diffuse_color, s.diffuse_roughness, s.facing);
    var sum = (s.diffuse * diffuse + s.scattered + s.fuzz * s.fuzz_albedo) * host_irradiance(s.normal);
    if any(s.translucent > vec3f()) {
        sum += s.translucent * host_irradiance(-s.normal);
    }
    if any(s.refracted > vec3f()) {
        let facets = mg_facets(mat3x3f(vec3f(), vec3f(), s.normal), s.view, s.refracted_roughness, 0.0, 0);
        let boundary = mg_dielectric_gloss(vec3f(), facets, mg_dielectric(s.refracted_ior));
        sum += s.refracted * (1.0 - mg_gloss_albedo(boundary)) * mg_refracted_radiance(s);
    }
    return sum + mg_gloss_environment(s.coat, s.view) + mg_gloss_environment(s.metal, s.view)
        + mg_gloss_environment(s.specular, s.view);
}
