//! `mg_pbr`, against values worked out by hand and against the pictures of our own lighting.

use matgraph::{Loader, Material};
use matgraph_render::{Frame, Renderer};

use super::screen::{Readout, draw, fragment_pass};
use crate::support::stage::add;
use crate::support::{GPU, files, is_close, toml};

const ALL_LOBES: &str = "MG_PBR_COAT | MG_PBR_TRANSMISSION | MG_PBR_TRANSLUCENCY | MG_PBR_ANISOTROPY | MG_PBR_FUZZ | MG_PBR_THIN_FILM";

/// Fields of `MgPbr`, each with one number for all of its lanes or with three.
type Expected<'e> = &'e [(&'e str, &'e [f32])];

/// Checks what each surface gives face on, for a BRDF that has `lobes`.
fn assert_projects(lobes: &str, cases: &[(&str, Expected<'_>)]) {
    let mut renderer = files().renderer_with(|options| options.has_specializations = false);
    let mut fields: Vec<String> = cases
        .iter()
        .flat_map(|case| case.1.iter().map(|field| format!("vec3f(pbr.{})", field.0)))
        .map(|field| field.replace("pbr.is_thin_walled", "f32(pbr.is_thin_walled)"))
        .collect();
    fields.sort();
    fields.dedup();
    let names: Vec<&str> = fields.iter().map(String::as_str).collect();
    let setup = format!("let pbr = mg_pbr(mg_surface(material, p), p.normal, {lobes});");
    let readout = Readout::new(&mut renderer.library, "#include \"matgraph/pbr\"", &setup, &names);
    for (surface, expected) in cases {
        let material = add(&mut renderer, &toml(&format!("[surface]\n{surface}")));
        let read = readout.read(&mut renderer.library, material);
        for (field, value) in *expected {
            let name = names.iter().find(|name| name.contains(&format!("pbr.{field})"))).unwrap();
            let value: Vec<f32> = value.iter().copied().cycle().take(3).collect();
            let found = read(name);
            assert!(
                is_close(&found, &value, 3e-3),
                "{field} is {found:?}, not {value:?}, in:\n{surface}"
            );
        }
    }
}

#[test]
fn a_gltf_material_gives_back_its_own_factors() {
    let gltf = |rest: &str| {
        format!("model = 'gltf_surface'\nbase_color = [0.8, 0.4, 0.2]\nroughness = 0.5\n{rest}")
    };
    let base: &[f32] = &[0.8, 0.4, 0.2];
    assert_projects(
        ALL_LOBES,
        &[
            (
                &gltf("metallic = 0.25\nocclusion = 0.5\nemissive = [3, 0, 1]"),
                &[
                    ("base_color", base),
                    ("metalness", &[0.25]),
                    ("dielectric_f0", &[0.04]),
                    ("roughness", &[0.5]),
                    ("albedo", &[0.6, 0.3, 0.15]),
                    ("f0", &[0.23, 0.13, 0.08]),
                    ("normal", &[0.0, 0.0, 1.0]),
                    ("occlusion", &[0.5]),
                    ("emission", &[3.0, 0.0, 1.0]),
                    ("coat", &[0.0]),
                    ("transmission", &[0.0]),
                ],
            ),
            (
                &gltf(
                    "metallic = 1\nclearcoat = 0.5\nclearcoat_roughness = 0.125\nemissive = 2\nclearcoat_normal = [0.6, 0, 0.8]",
                ),
                &[
                    ("base_color", base),
                    ("metalness", &[1.0]),
                    ("roughness", &[0.5]),
                    ("emission", &[2.0]),
                    ("coat", &[0.5]),
                    ("coat_roughness", &[0.125]),
                    ("coat_normal", &[0.6, 0.0, 0.8]),
                ],
            ),
            (
                &gltf(
                    "metallic = 0\ntransmission = 0.75\nthickness = 0.25\nior = 2\ndispersion = 3",
                ),
                &[
                    ("base_color", base),
                    ("dielectric_f0", &[1.0 / 9.0]),
                    ("transmission", &[0.75]),
                    ("transmittance", &[0.6, 0.3, 0.15]),
                    ("albedo", &[0.2, 0.1, 0.05]),
                    ("ior", &[2.0]),
                    ("thickness", &[0.25]),
                    ("is_thin_walled", &[0.0]),
                    ("dispersion", &[3.0]),
                    ("transmission_roughness", &[0.5]),
                ],
            ),
            (
                &gltf("metallic = 0\ntransmission = 1"),
                &[("thickness", &[0.0]), ("is_thin_walled", &[1.0])],
            ),
            (
                &gltf("anisotropy_strength = 0.75\nanisotropy_rotation = 1.5707964"),
                &[("roughness", &[0.5]), ("anisotropy", &[0.75]), ("tangent", &[0.0, 1.0, 0.0])],
            ),
            (
                &gltf(
                    "metallic = 0\nsheen_color = [0.5, 0.25, 0]\nsheen_roughness = 0.75\niridescence = 0.5\niridescence_thickness = 300",
                ),
                &[
                    ("base_color", base),
                    ("fuzz_color", &[0.5, 0.25, 0.0]),
                    ("fuzz_roughness", &[0.75]),
                    ("thin_film", &[0.5]),
                    ("thin_film_thickness", &[300.0]),
                    ("thin_film_ior", &[1.3]),
                ],
            ),
            (
                "model = 'diffuse_transmission'\nin = 'gltf_surface(metallic = 0, base_color = 0.5)'\nweight = 0.25\ncolor = 0.5",
                &[
                    ("base_color", &[0.5]),
                    ("translucency", &[0.25]),
                    ("albedo", &[0.375]),
                    ("translucent_albedo", &[0.125]),
                ],
            ),
        ],
    );
}

#[test]
fn every_model_gives_the_colours_that_it_shows() {
    let gold: Expected<'_> = &[
        ("base_color", &[0.9, 0.7, 0.3]),
        ("metalness", &[1.0]),
        ("f0", &[0.9, 0.7, 0.3]),
        ("albedo", &[0.0]),
        ("roughness", &[0.6]),
    ];
    assert_projects(
        "0u",
        &[
            ("base_color = [0.9, 0.7, 0.3]\nbase_metalness = 1\nspecular_roughness = 0.6", gold),
            (
                "model = 'standard_surface'\nbase_color = [0.9, 0.7, 0.3]\nmetalness = 1\nspecular_roughness = 0.6",
                gold,
            ),
            (
                "model = 'UsdPreviewSurface'\ndiffuseColor = [0.9, 0.7, 0.3]\nmetallic = 1\nroughness = 0.6",
                gold,
            ),
            // A specular colour this bright can only be a metal's.
            (
                "model = 'UsdPreviewSurface'\nuseSpecularWorkflow = 1\ndiffuseColor = 0\nspecularColor = [0.9, 0.7, 0.3]\nroughness = 0.6",
                gold,
            ),
            // ((n - 1)^2 + k^2) / ((n + 1)^2 + k^2), and a roughness that is the root of the width.
            (
                "model = 'surface'\nbsdf = 'conductor_bsdf(ior = 1, extinction = 2, roughness = 0.36)'",
                &[("base_color", &[0.5]), ("metalness", &[1.0]), ("roughness", &[0.6])],
            ),
            // Chocolate has all of its colour below the surface, and leaves `base_color` light grey.
            (
                "subsurface_weight = 1\nsubsurface_color = [0.2, 0.1, 0.05]",
                &[
                    ("base_color", &[0.2, 0.1, 0.05]),
                    ("albedo", &[0.2, 0.1, 0.05]),
                    ("f0", &[0.04]),
                ],
            ),
            (
                "base_weight = 0.5\nspecular_weight = 0.5",
                &[("base_color", &[0.4]), ("dielectric_f0", &[0.02])],
            ),
            // A colour from a wider gamut.
            (
                "base_color = [1.2, -0.1, 0.5]",
                &[("base_color", &[1.0, 0.0, 0.5]), ("albedo", &[1.0, 0.0, 0.5])],
            ),
            (
                "base_color = [1.2, -0.1, 0.5]\nbase_metalness = 1",
                &[("base_color", &[1.0, 0.0, 0.5]), ("f0", &[1.0, 0.0, 0.5])],
            ),
            (
                "model = 'surface_unlit'\nemission_color = [2, 1, 0]",
                &[("emission", &[2.0, 1.0, 0.0]), ("base_color", &[0.0]), ("f0", &[0.0])],
            ),
            // The coat passes 96%, with its tint, and adds its own 4% to the base's.
            (
                "model = 'standard_surface'\nbase_color = 0.5\ncoat = 1\ncoat_color = [1, 0.5, 0]",
                &[
                    ("albedo", &[0.48, 0.24, 0.0]),
                    ("f0", &[0.0784, 0.0592, 0.04]),
                    ("coat", &[0.0]),
                ],
            ),
            (
                "transmission_weight = 1\ntransmission_color = [0, 1, 0.5]",
                &[
                    ("base_color", &[0.0, 1.0, 0.5]),
                    ("transmission", &[0.0]),
                    ("transmittance", &[0.0]),
                ],
            ),
        ],
    );
}

/// An engine's usual model: Lambert's diffuse light beside a GGX lobe with Schlick's curve, under a coat.
const ENGINE: &str = "
#include \"matgraph/pbr\"
#include \"matgraph/environment\"
fn host_radiance(direction: vec3f, roughness: f32) -> vec3f { return vec3f(1.0); }
fn host_irradiance(normal: vec3f) -> vec3f { return vec3f(1.0); }

// The albedo of the GGX lobe, with multiple scattering.
fn specular(f0: vec3f, roughness: f32, n_dot_v: f32) -> vec3f {
    let dfg = mg_dfg_ggx(n_dot_v, roughness * roughness);
    return (f0 * dfg.x + saturate(dot(f0, vec3f(16.5))) * dfg.y) * (1.0 + f0 * (1.0 / (dfg.x + dfg.y) - 1.0));
}

// The radiance in a white furnace. Refracted light is dimmed by the Fresnel term, and diffuse light is not.
fn metallic(pbr: MgPbr, n_dot_v: f32) -> vec3f {
    let reflected = specular(mix(pbr.dielectric_f0, pbr.base_color, pbr.metalness), pbr.roughness, n_dot_v);
    let base = reflected + pbr.base_color * (1.0 - pbr.metalness) * (1.0 - pbr.transmission * reflected);
    return mix(base, vec3f(1.0), pbr.coat * (0.04 + 0.96 * pow(1.0 - n_dot_v, 5.0)));
}

fn raw_fields(s: MgSurface) -> MgPbr {
    var pbr: MgPbr;
    pbr.base_color = s.base_color;
    pbr.metalness = s.metalness;
    pbr.dielectric_f0 = vec3f(0.04);
    pbr.roughness = s.specular_roughness;
    return pbr;
}";

/// The rows of [`furnace`], after our own lighting.
const WAYS: [&str; 4] =
    ["raw fields", "specular workflow", "metallic workflow", "with coat and transmission"];

/// A row for each way to shade, and a column for each of the cosines 1, 0.85 and 0.7 of the view.
fn furnace(renderer: &mut Renderer, materials: &[Material]) -> Vec<Frame> {
    let body = "
        let n_dot_v = 0.9999 - 0.15 * f32(pixel.x);
        let view = vec3f(sqrt(1.0 - n_dot_v * n_dot_v), 0.0, n_dot_v);
        let s = mg_surface(material, p);
        let bare = mg_pbr(s, view, 0u);
        let layered = mg_pbr(s, view, MG_PBR_COAT | MG_PBR_TRANSMISSION);
        var rows = array(
            mg_shade_environment(mg_shading(s, view)),
            metallic(raw_fields(s), n_dot_v),
            bare.albedo + specular(bare.f0, bare.roughness, n_dot_v),
            metallic(bare, n_dot_v),
            metallic(layered, n_dot_v),
            min(min(bare.albedo, bare.f0), min(bare.base_color, layered.base_color)),
        );
        return vec4f(rows[pixel.y], 1.0);";
    let pass = fragment_pass(&mut renderer.library, ENGINE, body);
    let added: Vec<_> = materials.iter().map(|material| add(renderer, material)).collect();
    added
        .into_iter()
        .map(|material| draw(&GPU, &mut renderer.library, material, pass, [3, 6]))
        .collect()
}

/// For each of [`WAYS`], each material's largest error in any channel and at any angle.
fn errors(materials: &[Material]) -> [Vec<f32>; 4] {
    let mut renderer = files().renderer_with(|options| options.has_specializations = false);
    let frames = furnace(&mut renderer, materials);
    for (frame, material) in frames.iter().zip(materials) {
        assert!(frame.pixel(0, 5).iter().all(|&x| x >= 0.0), "{} is negative", material.name());
    }
    let error = |frame: &Frame, row| {
        let lanes = (0..3).flat_map(|x| (0..3).map(move |channel| (x, channel)));
        let errors = lanes.map(|(x, at)| (frame.pixel(x, row)[at] - frame.pixel(x, 0)[at]).abs());
        errors.max_by(f32::total_cmp).unwrap()
    };
    [1, 2, 3, 4].map(|row| frames.iter().map(|frame| error(frame, row)).collect())
}

#[test]
fn an_engines_brdf_reflects_as_much_as_our_own() {
    let surfaces = [
        "base_color = 0.1\nfuzz_weight = 1\nfuzz_color = [1, 0.2, 0.2]\nfuzz_roughness = 0.9",
        "base_metalness = 1\nfuzz_weight = 1\nfuzz_color = [0, 0, 1]\nfuzz_roughness = 0.9",
        "model = 'standard_surface'\nbase_color = 0.3\nsheen = 1\nsheen_color = [0, 1, 0]\nsheen_roughness = 0.8",
        "base_color = [0.1, 0.5, 0.9]\ncoat_weight = 1\ncoat_color = [1, 0.6, 0.3]",
        "base_color = [0.9, 0.5, 0.1]\nbase_metalness = 0.5\ncoat_weight = 1\ncoat_ior = 2.5",
        "base_color = 0.5\nbase_metalness = 1\nthin_film_weight = 1\nthin_film_thickness = 0.3\nthin_film_ior = 2",
        "base_weight = 0\nthin_film_weight = 1\nthin_film_thickness = 0.3\nthin_film_ior = 2.5",
        "base_color = [0.2, 0.5, 0.2]\nspecular_ior = 4",
        "subsurface_weight = 1\nsubsurface_color = [0.9, 0.6, 0.3]\ngeometry_thin_walled = true",
        "model = 'standard_surface'\ndiffuse_roughness = 1\ncoat = 1\ncoat_affect_color = 1\nbase_color = [0.8, 0.5, 0.2]",
        "model = 'disney_principled'\nbaseColor = [0.7, 0.3, 0.1]\nmetallic = 0.5\nclearcoat = 1",
    ];
    let errors = errors(&surfaces.map(|surface| toml(&format!("[surface]\n{surface}"))));
    for (way, errors) in WAYS.iter().zip(&errors).skip(1) {
        for (surface, &error) in surfaces.iter().zip(errors) {
            assert!(error < 0.07, "{way}: off by {error} for\n{surface}\n{errors:?}");
        }
    }
    assert!(
        errors[0].iter().all(|&error| error > 0.07),
        "these need no projection: {:?}",
        errors[0]
    );
}

/// With `--nocapture`, it prints the figures of `docs/wgsl.md`.
#[test]
#[ignore = "needs the kit of reference files, at ../shared or $MATGRAPH_SHARED"]
fn an_engines_brdf_matches_on_openpbrs_examples() {
    let kit = std::env::var("MATGRAPH_SHARED").unwrap_or("../shared".into());
    let loader = Loader::default();
    let found = loader.find(&[std::path::Path::new(&kit).join("wild/mtlx/openpbr")]);
    let all = found.iter().flat_map(|file| loader.load(&file.path).materials);
    let (opaque, clear): (Vec<_>, Vec<_>) = all.partition(|material| {
        !material.get("transmission_weight").is_ok_and(|weight| weight.floats()[0] > 0.0)
    });
    assert_eq!([opaque.len(), clear.len()], [62, 21]);
    // Glass is held to a bound only where the BRDF has transmission.
    for (materials, checked, tolerance) in [(opaque, &WAYS[1..], 0.07), (clear, &WAYS[3..], 0.15)] {
        for (way, errors) in WAYS.into_iter().zip(errors(&materials)) {
            let worst = errors.iter().zip(&materials).max_by(|a, b| a.0.total_cmp(b.0)).unwrap();
            let mean = errors.iter().sum::<f32>() / errors.len() as f32;
            let wrong = errors.iter().filter(|&&error| error > 0.15).count();
            let report = format!(
                "{way}: {wrong} of {} off by over 0.15, mean {mean:.3}, worst {:.3} ({})",
                errors.len(),
                worst.0,
                worst.1.name()
            );
            println!("{report}");
            assert!(!checked.contains(&way) || *worst.0 < tolerance, "{report}");
        }
    }
}
