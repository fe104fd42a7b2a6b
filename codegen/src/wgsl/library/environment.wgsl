// Shades an `MgSurface` under an environment, which the host defines as:
//
//     fn host_radiance(direction: vec3f, roughness: f32) -> vec3f  // blurred by a perceptual roughness
//     fn host_irradiance(normal: vec3f) -> vec3f                   // divided by pi

fn mg_gloss_environment(g: MgGloss, view: vec3f) -> vec3f {
    if all(g.scale == vec3f()) {
        return vec3f();
    }
    // An anisotropic lobe reflects about a normal that is bent along its wider axis (McAuley 2015).
    let alpha = mg_mean(g.alpha);
    let stretch = min(2.0 * abs(sqrt(g.alpha.x) - sqrt(g.alpha.y)), 0.9);
    let grain = select(g.frame[0], g.frame[1], g.alpha.x > g.alpha.y);
    let normal = normalize(mix(g.frame[2], cross(cross(grain, view), grain), stretch));
    // A rough lobe leans from the mirror direction towards the normal.
    let direction = normalize(mix(reflect(-view, normal), normal, alpha * alpha));
    return g.scale * mg_gloss_albedo(g) * mg_gloss_gain(g, g.reflected) * host_radiance(direction, sqrt(alpha));
}

// The radiance from the environment. Refracted light comes from the environment too.
fn mg_shade_environment(s: MgShading) -> vec3f {
    let diffuse = mg_diffuse_albedo(s.diffuse_model, s.diffuse_color, s.diffuse_roughness, s.facing);
    var sum = (s.diffuse * diffuse + s.scattered + s.fuzz * s.fuzz_albedo) * host_irradiance(s.normal);
    if any(s.translucent > vec3f()) {
        sum += s.translucent * host_irradiance(-s.normal);
    }
    if any(s.refracted > vec3f()) {
        let alpha = mg_alpha(s.refracted_roughness, 0.0, 0);
        let boundary = mg_gloss(mat3x3f(vec3f(), vec3f(), s.normal), s.view, alpha, mg_dielectric(s.refracted_ior));
        let direction = refract(-s.view, s.normal, 1.0 / max(s.refracted_ior, 1.0));
        sum += s.refracted * (1.0 - mg_gloss_albedo(boundary)) * host_radiance(direction, s.refracted_roughness);
    }
    return sum + mg_gloss_environment(s.coat, s.view) + mg_gloss_environment(s.metal, s.view)
        + mg_gloss_environment(s.specular, s.view);
}
