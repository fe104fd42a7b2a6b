// Shades an `MgSurface`. Call `mg_shading` once for a pixel, then `mg_shade_light` for each light.
//
// The layers, from the top down, are fuzz, the coat, and the metal beside the dielectric. Under the
// dielectric are refraction, subsurface scattering and diffuse reflection. Each layer dims those
// below by its directional albedo (albedo scaling, Kulla and Conty 2017). A lobe of no weight is skipped.
//
// Names follow the papers: n is the normal, v points to the viewer, l to the light, and h is the half
// vector between those two. A microfacet lobe is D * V * F: distribution, visibility and Fresnel term.

// The terms that do not depend on the lights. The fields are private. Each colour includes the
// throughput of the layers above its lobe.
struct MgShading {
    view: vec3f,
    normal: vec3f,
    n_dot_v: f32,
    coat: MgSpecularLobe,
    metal: MgSpecularLobe,
    specular: MgSpecularLobe,
    has_two_roughnesses: bool,
    film: MgFilmCurve,
    fuzz: vec3f,
    fuzz_albedo: f32,
    fuzz_roughness: f32,
    fuzz_model: i32,
    transmission: vec3f,
    transmission_roughness: f32,
    transmission_ior: f32,
    thickness: f32,
    is_thin_walled: bool,
    dispersion: f32,
    refracts_by_specular: bool,
    has_subsurface: bool,
    subsurface: vec3f,
    is_curved: bool,
    diffusion: MgDiffusion,
    wrap: vec3f,
    translucent: vec3f,
    diffuse: vec3f,
    diffuse_color: vec3f,
    diffuse_roughness: f32,
    diffuse_model: i32,
    emission: vec3f,
    hair: MgHair,
}

// Whether the pipeline's materials have a lobe, so that a branch round it would cost more than it saves.
fn mg_is_likely(lobe: u32) -> bool {
    return (mg_more_facts & lobe) != 0u;
}

fn mg_face_forward(normal: vec3f, view: vec3f) -> vec3f {
    return select(normal, -normal, dot(normal, view) < 0.0);
}

// Blends a thin film into the Fresnel terms from which the two lobes' albedos are estimated.
fn mg_apply_film(s: MgSurface, weight: f32, out: ptr<function, MgShading>) {
    let has_dielectric = out.specular.is_on || s.transmission_fresnel == 1;
    let film = MgFilm(weight, s.thin_film_thickness, max(s.thin_film_ior, 1.0), s.thin_film_model == 1, out.metal.is_on, has_dielectric);
    out.film = mg_film_curve(film, out.metal.fresnel, out.specular.fresnel, out.n_dot_v);
    let F_view = mg_F_film_curve(out.film, out.n_dot_v);
    let f0 = out.film.F[0];
    out.metal.F_view = mix(out.metal.F_view, F_view[0], out.film.weight);
    out.specular.F_view = mix(out.specular.F_view, F_view[1], out.film.weight);
    out.metal.f0 = mix(out.metal.f0, f0[0], out.film.weight);
    out.specular.f0 = mix(out.specular.f0, f0[1], out.film.weight);
}

// A rough coat roughens the lobes under it (OpenPBR Surface 1.1, "Roughening").
fn mg_coated_roughness(roughness: f32, s: MgSurface) -> f32 {
    if s.coat_roughening <= 0.0 {
        return roughness;
    }
    let alphas = vec2f(roughness * roughness, s.coat_roughness * s.coat_roughness);
    return mix(roughness, sqrt(sqrt(min(dot(alphas * alphas, vec2f(1.0, 2.0)), 1.0))), s.coat_roughening);
}

// A coat saturates the colours under it (Autodesk Standard Surface, `coat_affect_color`).
fn mg_coated_color(color: vec3f, s: MgSurface) -> vec3f {
    if s.coat_saturation <= 0.0 {
        return max(color, vec3f());
    }
    return pow(max(color, vec3f(1e-9)), vec3f(1.0 + s.coat_saturation));
}

// The share of the base's light that is left after its bounces inside the coat (OpenPBR Surface 1.1,
// "Darkening"). K is the coat's internal diffuse reflection coefficient.
fn mg_coat_darkening(s: MgSurface) -> vec3f {
    if s.coat_darkening == 0.0 {
        return vec3f(1.0);
    }
    let K = 1.0 - (1.0 - mg_ior_to_f0(s.coat_ior)) / (s.coat_ior * s.coat_ior);
    let base_albedo = mix(mix(s.base_color, s.subsurface_color, s.subsurface_weight), s.metal_color * s.metal_tint, s.metalness);
    return saturate(mix(vec3f(1.0), (1.0 - K) / (1.0 - base_albedo * K), s.coat_darkening));
}

fn mg_coat_fresnel(s: MgSurface) -> MgFresnel {
    var fresnel = mg_dielectric(s.coat_ior);
    if s.coat_fresnel == 1 {
        fresnel = mg_schlick(s.coat_f0, vec3f(1.0), vec3f(1.0), 5.0);
    }
    return fresnel;
}

fn mg_metal_fresnel(s: MgSurface) -> MgFresnel {
    var fresnel: MgFresnel;
    if s.metal_fresnel == 1 && s.metalness > 0.0 {
        fresnel = mg_conductor(s.metal_color, s.metal_edge_color);
    } else {
        fresnel = mg_schlick(s.metal_color, s.metal_edge_color, s.metal_f90, s.metal_exponent);
    }
    return fresnel;
}

fn mg_specular_fresnel(s: MgSurface) -> MgFresnel {
    var fresnel = mg_dielectric(s.specular_ior);
    if s.specular_fresnel == 1 {
        fresnel = mg_schlick(s.specular_f0, s.specular_f82, s.specular_f90, s.specular_exponent);
    }
    return fresnel;
}

// The factor of the emission at this angle.
fn mg_emission_falloff(s: MgSurface, n_dot_v: f32) -> vec3f {
    var falloff = s.emission_facing;
    if any(bitcast<vec3u>(s.emission_facing) != bitcast<vec3u>(s.emission_grazing)) {
        falloff = mix(s.emission_facing, s.emission_grazing, mg_schlick_weight(n_dot_v, s.emission_exponent));
    }
    return falloff;
}

// `view` is the unit direction from the point to the camera.
fn mg_shading(s: MgSurface, view: vec3f) -> MgShading {
    var out: MgShading;
    out.normal = mg_face_forward(s.normal, view);
    out.view = select(view, reflect(-view, out.normal), s.retroreflective == 1);
    out.n_dot_v = mg_clamped_dot(out.normal, view);
    out.emission = s.emission * mg_emission_falloff(s, out.n_dot_v);

    // The fuzz can lie at three depths. The lane of `fuzz_layer` has its transmittance, and the others 1.
    var fuzz_transmittance = vec3f(1.0);
    if mg_is_likely(MG_LIKELY_FUZZ) || s.fuzz_weight > 0.0 {
        out.fuzz_albedo = select(0.0, mg_fuzz_albedo(s.fuzz_model, s.fuzz_roughness, out.n_dot_v), s.fuzz_weight > 0.0);
        out.fuzz_roughness = s.fuzz_roughness;
        out.fuzz_model = s.fuzz_model;
        fuzz_transmittance -= s.fuzz_cover * out.fuzz_albedo * vec3f(vec3i(s.fuzz_layer) == vec3i(0, 1, 2));
    }

    // The throughput is the share of the light that gets down to the next lobe, and back.
    var throughput = vec3f(fuzz_transmittance.x);
    if s.hair_weight > 0.0 {
        out.hair = mg_hair(s, out.normal, view);
        throughput *= 1.0 - s.hair_weight;
    }
    // Where a coat is likely, a branch round it costs more than it saves.
    if (mg_facts & MG_LIKELY_COAT) != 0u || s.coat_weight > 0.0 {
        let fresnel = mg_coat_fresnel(s);
        let frame = mg_ggx_frame(mg_face_forward(s.coat_normal, view), s.coat_tangent, s.coat_rotation, s.coat_anisotropy != 0.0);
        let ggx = mg_ggx(frame, view, s.coat_roughness, s.coat_anisotropy, select(s.anisotropy_model, 0, s.anisotropy_model == 2));
        out.coat = mg_dielectric_lobe(throughput * max(s.coat_weight, 0.0) * s.coat_color, ggx, fresnel);
        let transmittance = (1.0 - s.coat_cover * mg_layer_albedo(out.coat)) * saturate(s.coat_tint) * mg_coat_darkening(s);
        throughput *= select(vec3f(1.0), transmittance, s.coat_weight > 0.0);
    }
    var fuzz_throughput = select(vec3f(1.0), throughput, s.fuzz_layer == 1);
    throughput *= fuzz_transmittance.y;

    let frame = mg_ggx_frame(out.normal, s.tangent, s.specular_rotation, mg_is_likely(MG_LIKELY_ANISOTROPY) || s.specular_anisotropy != 0.0);
    let ggx = mg_ggx(frame, view, mg_coated_roughness(s.specular_roughness, s), s.specular_anisotropy, s.anisotropy_model);
    out.metal.is_on = s.metalness > 0.0;
    out.metal.ggx = ggx;
    out.has_two_roughnesses = !mg_is_same(s.metal_roughness, s.specular_roughness);
    if out.has_two_roughnesses {
        out.metal.ggx = mg_ggx(frame, view, mg_coated_roughness(s.metal_roughness, s), s.specular_anisotropy, s.anisotropy_model);
    }
    out.metal.fresnel = mg_metal_fresnel(s);
    out.metal.F_view = mg_F_metal(out.metal.fresnel, out.n_dot_v);
    out.metal.f0 = out.metal.fresnel.f0;
    out.metal.weight = throughput * max(s.metalness, 0.0) * s.metal_tint;
    throughput *= saturate(1.0 - s.metalness);

    let fresnel = mg_specular_fresnel(s);
    out.specular = mg_dielectric_lobe(throughput * max(s.specular_weight, 0.0) * max(s.specular_color, vec3f()), ggx, fresnel);
    out.specular.is_on = s.metalness < 1.0 && s.specular_weight > 0.0;
    let film_weight = select(0.0, s.thin_film_weight, s.thin_film_weight > 0.0 && s.thin_film_thickness > 0.0);
    if mg_is_likely(MG_LIKELY_FILM) || film_weight > 0.0 {
        mg_apply_film(s, film_weight, &out);
    }
    throughput *= 1.0 - select(0.0, s.specular_cover * mg_layer_albedo(out.specular), s.specular_weight > 0.0);

    out.transmission = throughput * s.transmission_weight * max(s.transmission_color, vec3f());
    out.transmission_roughness = saturate(mg_coated_roughness(s.transmission_roughness, s));
    out.transmission_ior = s.transmission_ior;
    out.thickness = s.transmission_thickness;
    out.is_thin_walled = s.thin_walled == 1;
    out.dispersion = s.transmission_dispersion;
    out.refracts_by_specular = s.transmission_fresnel == 1;
    throughput *= 1.0 - s.transmission_weight;
    fuzz_throughput = select(fuzz_throughput, throughput, s.fuzz_layer == 2);
    out.fuzz = fuzz_throughput * select(0.0, s.fuzz_weight, out.fuzz_albedo > 0.0) * s.fuzz_color;
    throughput *= fuzz_transmittance.z;

    out.has_subsurface = s.subsurface_weight > 0.0;
    if out.has_subsurface {
        out.subsurface = throughput * s.subsurface_weight * mg_coated_color(s.subsurface_color, s);
        out.translucent = throughput * s.subsurface_weight * mg_coated_color(s.translucent_color, s);
        out.wrap = 0.5 - 0.5 / (1.0 + max(s.subsurface_radius, vec3f()));
        out.is_curved = s.curvature > 0.0 && s.thin_walled == 0 && any(s.subsurface_color > vec3f());
        if out.is_curved {
            out.diffusion = mg_diffusion(max(s.subsurface_radius, vec3f(1e-9)), s.curvature);
        }
    }
    out.diffuse = throughput * (1.0 - s.subsurface_weight) * s.base_weight;
    out.diffuse_color = mg_coated_color(s.base_color, s);
    out.diffuse_roughness = s.diffuse_roughness;
    out.diffuse_model = s.diffuse_model;
    return out;
}

// The radiance that the surface gives off by itself.
fn mg_shade_emission(s: MgShading) -> vec3f {
    return s.emission;
}

// The radiance from a light of irradiance 1. `light` is the unit direction towards it.
fn mg_shade_light(s: MgShading, light: vec3f) -> vec3f {
    return mg_shade_light_specular(s, light) + mg_shade_light_diffuse(s, light);
}

// The part of `mg_shade_light` from the diffuse, subsurface and translucent lobes.
fn mg_shade_light_diffuse(s: MgShading, light: vec3f) -> vec3f {
    let signed_n_dot_l = dot(s.normal, light);
    let n_dot_l = saturate(signed_n_dot_l);
    var radiance = s.diffuse / MG_PI * mg_diffuse(s.diffuse_model, s.diffuse_color, s.diffuse_roughness, s.n_dot_v, max(n_dot_l, 1e-6), dot(light, s.view)) * n_dot_l;
    if s.has_subsurface {
        var scattered: vec3f;
        if s.is_curved {
            scattered = mg_diffused_cosine(s.diffusion, signed_n_dot_l);
        } else {
            // Energy-conserving wrapped diffuse light (McAuley 2011).
            scattered = max(signed_n_dot_l + s.wrap, vec3f()) / ((1.0 + s.wrap) * (1.0 + s.wrap));
        }
        radiance += (s.subsurface * scattered + s.translucent * max(-signed_n_dot_l, 0.0)) / MG_PI;
    }
    return radiance;
}

// The part of `mg_shade_light` from the dielectric, the metal, the fuzz, the coat and hair.
//
// A branch costs as much as a short Fresnel term, so a term that the pipeline knows to be short has none.
fn mg_shade_light_specular(s: MgShading, light: vec3f) -> vec3f {
    let n_dot_l = saturate(dot(s.normal, light));
    let v_plus_l = s.view + light;
    // The floor is a term of the sum, where it costs no instruction.
    let length2 = v_plus_l.z * v_plus_l.z + (v_plus_l.y * v_plus_l.y + (v_plus_l.x * v_plus_l.x + 1e-12));
    let h = v_plus_l * inverseSqrt(length2);
    let v_dot_h = 0.5 * length2 * inverseSqrt(length2);

    var F_metal = vec3f();
    if (mg_facts & MG_PLAIN_METAL) == MG_PLAIN_METAL || s.metal.is_on {
        F_metal = mg_F_metal(s.metal.fresnel, v_dot_h);
    }
    var F_specular = vec3f();
    if (mg_facts & MG_KNOWN_FRESNEL) != 0u || s.specular.is_on {
        F_specular = mg_F_dielectric(s.specular.fresnel, v_dot_h);
    }
    if mg_is_likely(MG_LIKELY_FILM) || s.film.weight > 0.0 {
        let F_films = mg_F_film_curve(s.film, v_dot_h);
        F_metal = mix(F_metal, F_films[0], s.film.weight);
        F_specular = mix(F_specular, F_films[1], s.film.weight);
    }
    let DV_cos = mg_DV_cos_ggx(s.specular.ggx, h, n_dot_l);
    var radiance: vec3f;
    if s.has_two_roughnesses {
        radiance = mg_compensated_F(s.metal, F_metal) * mg_DV_cos_ggx(s.metal.ggx, h, n_dot_l) + mg_compensated_F(s.specular, F_specular) * DV_cos;
    } else {
        radiance = (mg_compensated_F(s.metal, F_metal) + mg_compensated_F(s.specular, F_specular)) * DV_cos;
    }
    if mg_is_likely(MG_LIKELY_FUZZ) || s.fuzz_albedo > 0.0 {
        radiance += s.fuzz * mg_fuzz(s.fuzz_model, s.fuzz_roughness, s.fuzz_albedo, s.normal, s.view, light, h);
    }
    if s.coat.is_on {
        let coat_n_dot_l = saturate(dot(s.coat.ggx.frame[2], light));
        radiance += mg_compensated_F(s.coat, mg_F_dielectric(s.coat.fresnel, v_dot_h)) * mg_DV_cos_ggx(s.coat.ggx, h, coat_n_dot_l);
    }
    return radiance + mg_hair_light(s.hair, light);
}
