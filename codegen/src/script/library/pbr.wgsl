// Projects an `MgSurface` to the inputs of an engine's own BRDF. They mean what glTF's do, so a glTF
// material gives back its own factors, and the BRDF itself dims each layer by the Fresnel term above it.
//
// A lobe that the BRDF lacks is folded into the others, so that the surface reflects as much as it did.

// The lobes that a BRDF can have, besides diffuse light and one GGX lobe.
const MG_PBR_COAT = 1u;
const MG_PBR_TRANSMISSION = 2u;
const MG_PBR_TRANSLUCENCY = 4u;
const MG_PBR_ANISOTROPY = 8u;
const MG_PBR_FUZZ = 16u;
const MG_PBR_THIN_FILM = 32u;

// Engines give their coat an index of 1.5.
const MG_COAT_F0 = 0.04;
// Engines that take a `reflectance` reach this f0 at most. A brighter dielectric becomes partly metal.
const MG_MAX_DIELECTRIC_F0 = 0.16;

// Every colour but the emission is from 0 to 1. The fields of a lobe that the BRDF lacks are zero.
struct MgPbr {
    // The metallic workflow.
    base_color: vec3f,
    metalness: f32,
    dielectric_f0: vec3f,
    transmission: f32,
    translucency: f32,
    // The specular workflow, in which each colour includes its lobe's weight.
    albedo: vec3f,
    f0: vec3f,
    transmittance: vec3f,
    translucent_albedo: vec3f,
    // Both workflows.
    roughness: f32,
    normal: vec3f,
    emission: vec3f,
    occlusion: f32,
    coat: f32,
    coat_roughness: f32,
    coat_normal: vec3f,
    transmission_roughness: f32,
    ior: f32,
    dispersion: f32,
    thickness: f32,
    is_thin_walled: bool,
    anisotropy: f32,
    tangent: vec3f,
    fuzz_color: vec3f,
    fuzz_roughness: f32,
    thin_film: f32,
    thin_film_thickness: f32,
    thin_film_ior: f32,
}

// What the coat and the fuzz leave to the base, where the BRDF does not draw them itself.
struct MgFoldedLayers {
    throughput: vec3f, // The share of the light that passes the coat, and comes back.
    coat_f0: vec3f, // The coat's reflectance that the base must add to its own.
    fuzz_albedo: vec3f, // The fuzz's reflection, as diffuse light.
    under_fuzz: f32, // The share of the light that passes a fuzz which covers the whole base.
    under_lowest_fuzz: f32, // The same for a fuzz that covers only the diffuse lobes.
}

fn mg_mean(color: vec3f) -> f32 {
    return dot(color, vec3f(1.0 / 3.0));
}

fn mg_brightest(color: vec3f) -> f32 {
    return max(max(color.r, color.g), color.b);
}

// The share of `part` in `whole`, or `fallback` where both are black.
fn mg_share(part: vec3f, whole: vec3f, fallback: f32) -> f32 {
    return select(fallback, saturate(mg_mean(part) / max(mg_mean(whole), 1e-6)), mg_mean(whole) > 1e-6);
}

// Sets the coat and the fuzz of `out`.
fn mg_pbr_layers(s: MgSurface, n_dot_v: f32, lobes: u32, out: ptr<function, MgPbr>) -> MgFoldedLayers {
    var folded = MgFoldedLayers(vec3f(1.0), vec3f(), vec3f(), 1.0, 1.0);
    if s.coat_weight > 0.0 {
        let f0 = mg_coat_fresnel(s).f0;
        let reflected = saturate(s.coat_weight * s.coat_color * f0);
        if (lobes & MG_PBR_COAT) != 0u {
            out.coat = saturate(mg_mean(reflected) / MG_COAT_F0);
            out.coat_roughness = saturate(s.coat_roughness);
        }
        let drawn = MG_COAT_F0 * out.coat;
        folded.coat_f0 = max(reflected - drawn, vec3f()) / (1.0 - drawn);
        folded.throughput = saturate((1.0 - s.coat_cover * mg_mean(f0)) / (1.0 - drawn)) * saturate(s.coat_tint) * mg_coat_darkening(s);
    }
    if s.fuzz_weight > 0.0 {
        var color = saturate(s.fuzz_weight * s.fuzz_color) * select(folded.throughput, vec3f(1.0), s.fuzz_layer == 0);
        if s.fuzz_layer == 2 {
            color *= saturate(1.0 - s.metalness) * saturate(1.0 - s.transmission_weight);
        }
        if (lobes & MG_PBR_FUZZ) != 0u {
            out.fuzz_color = color;
            // glTF squares its sheen's roughness for Conty and Kulla's lobe.
            out.fuzz_roughness = select(saturate(s.fuzz_roughness), sqrt(saturate(s.fuzz_roughness)), s.fuzz_model == 0);
        } else {
            let albedo = mg_fuzz_albedo(s.fuzz_model, s.fuzz_roughness, n_dot_v);
            let passed = saturate(1.0 - s.fuzz_cover * albedo);
            folded.fuzz_albedo = color * albedo;
            folded.under_fuzz = select(passed, 1.0, s.fuzz_layer == 2);
            folded.under_lowest_fuzz = select(1.0, passed, s.fuzz_layer == 2);
        }
    }
    return folded;
}

// Sets the thin film of `out`, and gives the f0 of the metal and of the dielectric, before their tints.
fn mg_pbr_film(s: MgSurface, n_dot_v: f32, lobes: u32, out: ptr<function, MgPbr>) -> mat2x3f {
    let metal = mg_metal_fresnel(s);
    let dielectric = mg_specular_fresnel(s);
    var f0 = mat2x3f(saturate(metal.f0), saturate(dielectric.f0));
    if s.thin_film_weight > 0.0 && s.thin_film_thickness > 0.0 {
        let weight = saturate(s.thin_film_weight);
        if (lobes & MG_PBR_THIN_FILM) != 0u {
            out.thin_film = weight;
            out.thin_film_thickness = s.thin_film_thickness;
            out.thin_film_ior = s.thin_film_ior;
        } else {
            // The f0 whose Schlick curve has the film's colour at the view's angle. At the rim, f0 has no say.
            let cos_theta = max(n_dot_v, 0.25);
            let film = MgFilm(weight, s.thin_film_thickness, max(s.thin_film_ior, 1.0), s.thin_film_model == 1, s.metalness > 0.0, s.metalness < 1.0);
            var F: mat2x3f;
            if film.is_gltf {
                F = mg_F_films_gltf(film, f0, cos_theta);
            } else {
                F = mg_F_films(film, metal, dielectric, cos_theta);
            }
            let rim = mg_schlick_weight(cos_theta, 5.0);
            f0 = mat2x3f(mix(f0[0], saturate((F[0] - rim) / (1.0 - rim)), weight), mix(f0[1], saturate((F[1] - rim) / (1.0 - rim)), weight));
        }
    }
    return f0;
}

// Sets the roughness of `out`, with glTF's anisotropy, which widens a lobe along its tangent alone.
fn mg_pbr_roughness(s: MgSurface, roughness: f32, lobes: u32, out: ptr<function, MgPbr>) {
    out.roughness = roughness;
    out.tangent = s.tangent;
    if s.specular_anisotropy != 0.0 {
        let alpha = mg_alpha(roughness, s.specular_anisotropy, s.anisotropy_model);
        out.roughness = sqrt(mg_mean_alpha(alpha));
        if (lobes & MG_PBR_ANISOTROPY) != 0u {
            let narrow = min(alpha.x, alpha.y);
            let frame = mg_frame(s.normal, s.tangent, s.specular_rotation);
            out.roughness = sqrt(narrow);
            out.anisotropy = sqrt(saturate(abs(alpha.x - alpha.y) / max(1.0 - narrow, 1e-6)));
            out.tangent = select(frame[1], frame[0], alpha.x >= alpha.y);
        }
    }
}

// Sets the metallic workflow of `out` from its specular one. The base colour holds all light but the
// dielectric's reflection, so the two workflows reflect the same in total.
fn mg_pbr_metallic(metalness: f32, metal_f0: vec3f, dielectric_f0: vec3f, out: ptr<function, MgPbr>) {
    let scattered = out.albedo + out.translucent_albedo + out.transmittance;
    out.base_color = scattered + metal_f0;
    out.metalness = metalness;
    out.dielectric_f0 = min(dielectric_f0, vec3f(MG_MAX_DIELECTRIC_F0));
    let f = mg_brightest(dielectric_f0);
    if f > MG_MAX_DIELECTRIC_F0 && metalness < 1.0 {
        // The share k that stays a dielectric solves base * k = a, and mix(base, MG_MAX_DIELECTRIC_F0, k) = f.
        let a = mg_brightest(scattered) / (1.0 - metalness);
        let k = 2.0 * a / (a + f + sqrt(max((a + f) * (a + f) - 4.0 * MG_MAX_DIELECTRIC_F0 * a, 0.0)));
        out.base_color += (1.0 - metalness) * (dielectric_f0 - k * out.dielectric_f0);
        out.metalness = saturate(1.0 - (1.0 - metalness) * k);
    }
    out.base_color = saturate(out.base_color);
}

// `view` is the unit direction from the point to the camera. `lobes` has the bits of those that the BRDF has.
fn mg_pbr(s: MgSurface, view: vec3f, lobes: u32) -> MgPbr {
    var out: MgPbr;
    let n_dot_v = mg_clamped_dot(mg_face_forward(s.normal, view), view);
    out.normal = s.normal;
    out.coat_normal = s.coat_normal;
    out.occlusion = saturate(s.occlusion);
    let folded = mg_pbr_layers(s, n_dot_v, lobes, &out);
    let f0 = mg_pbr_film(s, n_dot_v, lobes, &out);

    // The BRDF's own coat dims the emission, so the surface's falloff must not do that too.
    let falloff = mg_emission_falloff(s, n_dot_v);
    let past_coat = 1.0 - out.coat * mix(MG_COAT_F0, 1.0, mg_schlick_weight(n_dot_v, 5.0));
    out.emission = max(s.emission * min(falloff / max(past_coat, 1e-3), max(falloff, vec3f(1.0))), vec3f());

    // The two glossy lobes and a folded coat become one lobe, whose roughness follows the brightest.
    let m = saturate(s.metalness);
    let metal = folded.throughput * saturate(s.metal_tint * f0[0]);
    let dielectric = folded.throughput * saturate(max(s.specular_weight, 0.0) * s.specular_color * f0[1]);
    let weights = vec3f(m * (mg_mean(metal) + 1e-4), (1.0 - m) * (mg_mean(dielectric) + 1e-4), mg_mean(folded.coat_f0));
    let roughnesses = vec3f(mg_coated_roughness(s.metal_roughness, s), mg_coated_roughness(s.specular_roughness, s), s.coat_roughness);
    mg_pbr_roughness(s, dot(weights, saturate(roughnesses)) / dot(weights, vec3f(1.0)), lobes, &out);

    // A folded fuzz is diffuse, so the part of the metal that it covers counts as a dielectric.
    let metalness = m * folded.under_fuzz;
    let bare_dielectric = (1.0 - m) * folded.under_fuzz;
    let metal_f0 = metalness * saturate(metal + folded.coat_f0);
    let dielectric_f0 = saturate(dielectric + folded.coat_f0) * select(1.0, bare_dielectric / max(1.0 - metalness, 1e-6), metalness < 1.0);
    out.f0 = metal_f0 + (1.0 - metalness) * dielectric_f0;

    // A BRDF dims what is under a usual dielectric, or sees no need to. A brighter one must dim it here.
    let cover = select(0.0, saturate(s.specular_cover * mg_mean(f0[1])), s.specular_weight > 0.0);
    let throughput = folded.throughput * bare_dielectric * ((1.0 - cover) / (1.0 - min(cover, MG_MAX_DIELECTRIC_F0)));
    let refracted = saturate(s.transmission_weight);
    let opaque = throughput * (1.0 - refracted) * folded.under_lowest_fuzz;
    // The mean cosine of diffuse light is 2/3, and the albedo there stands for all angles.
    var albedo = s.base_weight * mg_diffuse_albedo(s.diffuse_model, mg_coated_color(s.base_color, s), s.diffuse_roughness, 2.0 / 3.0);
    var translucent = vec3f();
    if s.subsurface_weight > 0.0 {
        albedo = mix(albedo, mg_coated_color(s.subsurface_color, s), saturate(s.subsurface_weight));
        translucent = opaque * saturate(s.subsurface_weight * mg_coated_color(s.translucent_color, s));
    }
    albedo = opaque * saturate(albedo) + folded.fuzz_albedo;
    let transmittance = throughput * refracted * saturate(s.transmission_color);

    if (lobes & MG_PBR_TRANSMISSION) != 0u {
        out.transmittance = transmittance;
        out.transmission = mg_share(transmittance, albedo + translucent + transmittance, refracted);
        out.transmission_roughness = saturate(mg_coated_roughness(s.transmission_roughness, s));
        out.ior = max(s.transmission_ior, 1.0);
        out.dispersion = max(s.transmission_dispersion, 0.0);
        out.is_thin_walled = s.thin_walled == 1;
        out.thickness = select(max(s.transmission_thickness, 0.0), 0.0, out.is_thin_walled);
    } else {
        albedo += transmittance;
    }
    if (lobes & MG_PBR_TRANSLUCENCY) != 0u {
        out.translucent_albedo = translucent;
        out.translucency = mg_share(translucent, albedo + translucent, 0.0);
    } else {
        albedo += translucent;
    }
    out.albedo = saturate(albedo);
    mg_pbr_metallic(metalness, metal_f0, dielectric_f0, &out);
    return out;
}
