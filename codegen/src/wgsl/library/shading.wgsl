// Shades an `MgSurface`. Call `mg_shading` once for a pixel, then `mg_shade_light` for each light.
//
// From the top down: fuzz, the coat, then the metal beside the dielectric. Under the dielectric
// are refraction, subsurface scattering and diffuse reflection. A lobe of no weight is skipped.

// What does not depend on the lights. Its fields are private.
struct MgShading {
    view: vec3f,
    normal: vec3f,
    facing: f32,
    coat: MgGloss,
    metal: MgGloss,
    specular: MgGloss,
    has_two_roughnesses: bool,
    film: MgFilm,
    fuzz: vec3f,
    fuzz_albedo: f32,
    fuzz_roughness: f32,
    fuzz_model: i32,
    refracted: vec3f,
    refracted_roughness: f32,
    refracted_ior: f32,
    dispersion: f32,
    has_subsurface: bool,
    scattered: vec3f,
    wrap: vec3f,
    translucent: vec3f,
    diffuse: vec3f,
    diffuse_color: vec3f,
    diffuse_roughness: f32,
    diffuse_model: i32,
    emission: vec3f,
}

fn mg_towards(normal: vec3f, view: vec3f) -> vec3f {
    return select(normal, -normal, dot(normal, view) < 0.0);
}

fn mg_apply_film(s: MgSurface, out: ptr<function, MgShading>) {
    out.film = MgFilm(s.thin_film_weight, s.thin_film_thickness, s.thin_film_ior, select(3u, 0u, out.metal.is_on), select(3u, 6u, out.specular.is_on));
    let filmed = mg_filmed(out.film, out.metal.fresnel, out.specular.fresnel, out.facing);
    let face_on = mg_filmed(out.film, out.metal.fresnel, out.specular.fresnel, 1.0);
    out.metal.reflected = mix(out.metal.reflected, filmed[0], out.film.weight);
    out.specular.reflected = mix(out.specular.reflected, filmed[1], out.film.weight);
    out.metal.face_on = mix(out.metal.face_on, face_on[0], out.film.weight);
    out.specular.face_on = mix(out.specular.face_on, face_on[1], out.film.weight);
}

// A rough coat blurs what is under it, as OpenPBR defines.
fn mg_roughened(roughness: f32, s: MgSurface) -> f32 {
    if s.coat_roughening <= 0.0 {
        return roughness;
    }
    let squares = vec2f(roughness * roughness, s.coat_roughness * s.coat_roughness);
    return mix(roughness, sqrt(sqrt(min(dot(squares * squares, vec2f(1.0, 2.0)), 1.0))), s.coat_roughening);
}

fn mg_saturated(color: vec3f, s: MgSurface) -> vec3f {
    if s.coat_saturation <= 0.0 {
        return max(color, vec3f());
    }
    return pow(max(color, vec3f(1e-9)), vec3f(1.0 + s.coat_saturation));
}

// What is left of the base's light after it bounces inside the coat, as OpenPBR defines.
fn mg_darkening(s: MgSurface) -> vec3f {
    if s.coat_darkening == 0.0 {
        return vec3f(1.0);
    }
    let trapped = 1.0 - (1.0 - mg_reflectance(s.coat_ior)) / (s.coat_ior * s.coat_ior);
    let albedo = mix(mix(s.base_color, s.subsurface_color, s.subsurface_weight), s.metal_color * s.metal_tint, s.metalness);
    return saturate(mix(vec3f(1.0), (1.0 - trapped) / (1.0 - albedo * trapped), s.coat_darkening));
}

// `view` is the unit direction from the point to the camera.
fn mg_shading(s: MgSurface, view: vec3f) -> MgShading {
    var out: MgShading;
    out.view = view;
    out.normal = mg_towards(s.normal, view);
    out.facing = mg_cosine(out.normal, view);
    out.emission = s.emission * s.emission_facing;
    if any(bitcast<vec3u>(s.emission_facing) != bitcast<vec3u>(s.emission_grazing)) {
        out.emission = s.emission * mix(s.emission_facing, s.emission_grazing, mg_schlick_weight(out.facing, s.emission_exponent));
    }

    // What the fuzz lets through at each of its three possible depths.
    var past_fuzz = vec3f(1.0);
    if s.fuzz_weight > 0.0 {
        out.fuzz_albedo = mg_fuzz_albedo(s.fuzz_model, s.fuzz_roughness, out.facing);
        out.fuzz_roughness = s.fuzz_roughness;
        out.fuzz_model = s.fuzz_model;
        past_fuzz -= s.fuzz_cover * out.fuzz_albedo * vec3f(vec3i(s.fuzz_layer) == vec3i(0, 1, 2));
    }

    // The share of the light that gets as far as each lobe, and back.
    var reach = vec3f(past_fuzz.x);
    // Where a coat is likely, a branch round it costs more than it saves.
    if (mg_facts & MG_LIKELY_COAT) != 0u || s.coat_weight > 0.0 {
        var fresnel = mg_dielectric(s.coat_ior);
        if s.coat_fresnel == 1 {
            fresnel = mg_schlick(s.coat_f0, vec3f(1.0), vec3f(1.0), 5.0);
        }
        let frame = mg_facet_frame(mg_towards(s.coat_normal, view), s.coat_tangent, s.coat_rotation, s.coat_anisotropy);
        let facets = mg_facets(frame, view, s.coat_roughness, s.coat_anisotropy, select(s.anisotropy_model, 0, s.anisotropy_model == 2));
        out.coat = mg_dielectric_gloss(reach * max(s.coat_weight, 0.0) * s.coat_color, facets, fresnel);
        let passed = (1.0 - s.coat_cover * mg_gloss_blocked(out.coat)) * saturate(s.coat_tint) * mg_darkening(s);
        reach *= select(vec3f(1.0), passed, s.coat_weight > 0.0);
    }
    var fuzz_reach = select(vec3f(1.0), reach, s.fuzz_layer == 1);
    reach *= past_fuzz.y;

    let frame = mg_facet_frame(out.normal, s.tangent, s.specular_rotation, s.specular_anisotropy);
    let facets = mg_facets(frame, view, mg_roughened(s.specular_roughness, s), s.specular_anisotropy, s.anisotropy_model);
    out.metal.is_on = s.metalness > 0.0;
    out.metal.facets = facets;
    out.has_two_roughnesses = !mg_is_same(s.metal_roughness, s.specular_roughness);
    if out.has_two_roughnesses {
        out.metal.facets = mg_facets(frame, view, mg_roughened(s.metal_roughness, s), s.specular_anisotropy, s.anisotropy_model);
    }
    if s.metal_fresnel == 1 && out.metal.is_on {
        out.metal.fresnel = mg_conductor(s.metal_color, s.metal_edge_color);
    } else {
        out.metal.fresnel = mg_schlick(s.metal_color, s.metal_edge_color, s.metal_f90, s.metal_exponent);
    }
    out.metal.reflected = mg_metal_fresnel(out.metal.fresnel, out.facing);
    out.metal.face_on = out.metal.fresnel.f0;
    out.metal.scale = reach * max(s.metalness, 0.0) * s.metal_tint;
    reach *= 1.0 - max(s.metalness, 0.0);

    var fresnel = mg_dielectric(s.specular_ior);
    if s.specular_fresnel == 1 {
        fresnel = mg_schlick(s.specular_f0, s.specular_f82, s.specular_f90, s.specular_exponent);
    }
    let has_specular = s.metalness < 1.0 && s.specular_weight > 0.0;
    out.specular = mg_dielectric_gloss(reach * select(0.0, s.specular_weight, has_specular) * max(s.specular_color, vec3f()), facets, fresnel);
    out.specular.is_on = has_specular;
    if s.thin_film_weight > 0.0 && s.thin_film_thickness > 0.0 {
        mg_apply_film(s, &out);
    }
    reach *= 1.0 - select(0.0, s.specular_cover * mg_gloss_blocked(out.specular), out.specular.is_on);

    out.refracted = reach * s.transmission_weight * max(s.transmission_color, vec3f());
    out.refracted_roughness = saturate(mg_roughened(s.transmission_roughness, s));
    out.refracted_ior = s.transmission_ior;
    out.dispersion = s.transmission_dispersion;
    reach *= 1.0 - s.transmission_weight;
    fuzz_reach = select(fuzz_reach, reach, s.fuzz_layer == 2);
    out.fuzz = fuzz_reach * s.fuzz_weight * s.fuzz_color;
    reach *= past_fuzz.z;

    out.has_subsurface = s.subsurface_weight > 0.0;
    if out.has_subsurface {
        out.scattered = reach * s.subsurface_weight * mg_saturated(s.subsurface_color, s);
        out.translucent = reach * s.subsurface_weight * mg_saturated(s.translucent_color, s);
        out.wrap = 0.5 - 0.5 / (1.0 + max(s.subsurface_radius, vec3f()));
    }
    out.diffuse = reach * (1.0 - s.subsurface_weight) * s.base_weight;
    out.diffuse_color = mg_saturated(s.base_color, s);
    out.diffuse_roughness = s.diffuse_roughness;
    out.diffuse_model = s.diffuse_model;
    return out;
}

// The radiance that the surface gives off by itself.
fn mg_shade_emission(s: MgShading) -> vec3f {
    return s.emission;
}

// The radiance from a light of irradiance 1. `light` is the unit direction towards it.
//
// A branch costs as much as a short term, so those that the pipeline knows to be short have none.
fn mg_shade_light(s: MgShading, light: vec3f) -> vec3f {
    let signed_lit = dot(s.normal, light);
    let lit = saturate(signed_lit);
    let between = s.view + light;
    let square = max(dot(between, between), 1e-12);
    let half = between * inverseSqrt(square);
    let cosine = 0.5 * square * inverseSqrt(square);

    var metal = vec3f();
    if (mg_facts & MG_PLAIN_METAL) == MG_PLAIN_METAL || s.metal.is_on {
        metal = mg_metal_fresnel(s.metal.fresnel, cosine);
    }
    var specular = vec3f();
    if (mg_facts & MG_KNOWN_FRESNEL) != 0u || s.specular.is_on {
        specular = mg_dielectric_fresnel(s.specular.fresnel, cosine);
    }
    if s.film.weight > 0.0 && lit > 0.0 {
        let filmed = mg_filmed(s.film, s.metal.fresnel, s.specular.fresnel, cosine);
        metal = mix(metal, filmed[0], s.film.weight);
        specular = mix(specular, filmed[1], s.film.weight);
    }
    let mirrored = mg_facet_light(s.specular.facets, half, lit);
    var sum = s.diffuse / MG_PI * mg_diffuse(s.diffuse_model, s.diffuse_color, s.diffuse_roughness, s.facing, max(lit, 1e-6), dot(light, s.view)) * lit;
    if s.has_two_roughnesses {
        sum += mg_gloss_color(s.metal, metal) * mg_facet_light(s.metal.facets, half, lit) + mg_gloss_color(s.specular, specular) * mirrored;
    } else {
        sum += (mg_gloss_color(s.metal, metal) + mg_gloss_color(s.specular, specular)) * mirrored;
    }
    if s.fuzz_albedo > 0.0 && lit > 0.0 {
        sum += s.fuzz * mg_fuzz(s.fuzz_model, s.fuzz_roughness, s.fuzz_albedo, s.normal, s.view, light);
    }
    if s.has_subsurface {
        let wrapped = max(signed_lit + s.wrap, vec3f()) / ((1.0 + s.wrap) * (1.0 + s.wrap));
        sum += (s.scattered * wrapped + s.translucent * max(-signed_lit, 0.0)) / MG_PI;
    }
    if s.coat.is_on {
        let coat_lit = saturate(dot(s.coat.facets.frame[2], light));
        sum += mg_gloss_color(s.coat, mg_dielectric_fresnel(s.coat.fresnel, cosine)) * mg_facet_light(s.coat.facets, half, coat_lit);
    }
    return sum;
}
