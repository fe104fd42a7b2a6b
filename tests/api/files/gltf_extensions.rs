//! How glTF's material extensions shade, against values from their specifications.

use std::path::Path;

use matgraph::{Code, Material};
use serde_json::{Value, json};

use crate::files::export::assert_exports;
use crate::files::gltf::{TEXEL, file, load, material};
use crate::files::native::assert_survives_saving;
use crate::support::probe::{probe, probe_with};
use crate::support::{assert_close, files, pixel_png};

/// Smooth white glass with these further extensions.
fn glass(mut extensions: Value) -> Material {
    extensions["KHR_materials_transmission"] = json!({ "transmissionFactor": 1 });
    let base = json!({ "metallicFactor": 0, "roughnessFactor": 0 });
    material(json!({ "pbrMetallicRoughness": base, "extensions": extensions }), pixel_png([0; 4]))
}

#[test]
fn a_thickness_is_in_the_meshs_space_and_tints_only_transmitted_light() {
    let volume =
        json!({ "thicknessFactor": 1, "attenuationDistance": 1, "attenuationColor": [1, 0.5, 0] });
    let library = &mut files().renderer().library;
    let glass = library.add(&glass(json!({ "KHR_materials_volume": volume }))).unwrap().into();
    let stretch = "p.transform[0].x = 7.0; p.transform[2].z = 3.0;";
    let found = probe(library, glass, stretch, "vec4f(s.transmission_color, s.base_color.g)");
    assert_close(&found, &[1.0, 0.125, 0.0, 1.0], 1e-4);
}

/// What a pass finds for a material at the default point, under an environment that shows its
/// directions. `view` is the direction to the camera, and `result` may use `shading`.
fn shaded(material: &Material, setup: &str, view: &str, result: &str) -> [f32; 4] {
    let library = &mut files().renderer().library;
    let instance = library.add(material).unwrap().into();
    let environment = "#include \"matgraph/environment\"
        fn host_radiance(direction: vec3f, roughness: f32) -> vec3f { return abs(direction); }
        fn host_irradiance(normal: vec3f) -> vec3f { return vec3f(f32(normal.z < 0.0)); }";
    let result = result.replace("shading", &format!("mg_shading(s, {view})"));
    probe_with(library, instance, environment, setup, &format!("vec4f({result}, 0.0)"))
}

#[test]
fn transmission_refracts_only_into_a_volume() {
    let volume = |thickness: f32| json!({ "KHR_materials_volume": { "thicknessFactor": thickness, "thicknessTexture": { "index": 0 } } });
    // The sine of the view's angle is 0.6, and Snell's law makes it 0.4 in glass.
    for (extensions, sine) in [(json!({}), 0.6f32), (volume(0.0), 0.6), (volume(1.0), 0.4)] {
        let mut glass = glass(extensions);
        let [x, _, z, _] =
            shaded(&glass, "", "vec3f(0.6, 0.0, 0.8)", "mg_shade_environment(shading)");
        // The reflection, which is about 4%, keeps the view's angle.
        assert_close(&[x / x.hypot(z)], &[sine], 0.012);
        glass.set("transmissionFactor", 0.5).unwrap();
        assert_exports(
            &files(),
            "gltf_glass",
            &[glass.with_textures(|_| matgraph::Texture::none())],
        );
    }
}

#[test]
fn a_clearcoat_darkens_the_emission_by_its_fresnel_term() {
    let coat = json!({ "KHR_materials_clearcoat": { "clearcoatFactor": 0.5 } });
    let lamp = material(json!({ "emissiveFactor": [1, 1, 1], "extensions": coat }), Vec::new());
    for n_dot_v in [1.0f32, 0.2] {
        let view = format!("vec3f({:?}, 0.0, {n_dot_v:?})", (1.0 - n_dot_v * n_dot_v).sqrt());
        let fresnel = 0.04 + 0.96 * (1.0 - n_dot_v).powi(5);
        let found = shaded(&lamp, "", &view, "mg_shade_emission(shading)");
        assert_close(&found[..3], &[1.0 - 0.5 * fresnel; 3], 1e-4);
    }
}

#[test]
fn diffuse_transmission_takes_its_share_of_the_diffuse_light_to_the_other_side() {
    let map = json!({ "index": 0 });
    let mut written = json!({
        "pbrMetallicRoughness": { "metallicFactor": 0 },
        "extensions": {
            "KHR_materials_specular": { "specularFactor": 0 },
            "KHR_materials_diffuse_transmission": {
                "diffuseTransmissionFactor": 0.5, "diffuseTransmissionTexture": map,
                "diffuseTransmissionColorFactor": [1, 1, 0.5], "diffuseTransmissionColorTexture": map,
            },
        },
    });
    let leaf = material(written.clone(), pixel_png(TEXEL));
    let (view, pi) = ("vec3f(0.0, 0.0, 1.0)", std::f32::consts::PI);
    let through = [0.0331, 0.1329, 0.15925].map(|color| 0.4 * color);
    let lit_from = |z: &str| {
        shaded(&leaf, "", view, &format!("mg_shade_light(shading, vec3f(0.0, 0.0, {z}))"))
    };
    assert_close(&lit_from("1.0")[..3], &[0.6 / pi; 3], 1e-4);
    assert_close(&lit_from("-1.0")[..3], &through.map(|albedo| albedo / pi), 1e-3);
    assert_close(&shaded(&leaf, "", view, "mg_shade_environment(shading)")[..3], &through, 1e-3);
    assert_survives_saving(&leaf, &files().loader(), Path::new(""));

    written["extensions"]["KHR_materials_volume"] =
        json!({ "thicknessFactor": 2, "attenuationDistance": 1, "attenuationColor": [1, 0.5, 1] });
    let wax = files().surface(&material(written, pixel_png(TEXEL)), [0.5; 2]);
    assert_close(wax.get("translucent_color").unwrap(), &[0.0331, 0.0332, 0.15925], 1e-3);

    let plain = |factor: f32| {
        let extension = json!({ "KHR_materials_diffuse_transmission": { "diffuseTransmissionFactor": factor } });
        matgraph::files::to_materialx(
            &[material(json!({ "extensions": extension }), Vec::new())],
            "",
        )
    };
    assert!(plain(0.0).is_ok());
    assert!(plain(0.5).unwrap_err()[0].message().contains("diffuse_transmission"));
}

#[test]
fn anisotropy_turns_towards_the_bitangent_on_mirrored_meshes_and_back_faces() {
    let extension =
        json!({ "anisotropyStrength": 1, "anisotropyRotation": std::f32::consts::FRAC_PI_4 });
    let brushed = json!({
        "pbrMetallicRoughness": { "roughnessFactor": 0.2 },
        "extensions": { "KHR_materials_anisotropy": extension },
    });
    let brushed = material(brushed, Vec::new());
    for (w, z) in [(1.0, 1.0), (-1.0, 1.0), (1.0, -1.0), (-1.0, -1.0)] {
        let setup = format!(
            "p.tangent.w = {w:?}; p.camera_position.z = {z:?}; p.front_facing = {};",
            z > 0.0
        );
        let light =
            |y: f32| format!("mg_shade_light(shading, normalize(vec3f(0.5, {y:?}, {z:?}))).x");
        let both = format!("vec3f({}, {}, 0.0)", light(0.5 * w), light(-0.5 * w));
        let [along, across, ..] =
            shaded(&brushed, &setup, &format!("vec3f(0.0, 0.0, {z:?})"), &both);
        assert!(along > 100.0 * across, "w {w}, z {z}: {along} along, and {across} across");
    }
}

#[test]
fn a_required_extension_that_we_lack_is_named_and_the_materials_still_load() {
    let mut root = file(json!({}), "");
    root["extensionsRequired"] = json!([
        "KHR_materials_sheen",
        "KHR_draco_mesh_compression",
        "KHR_lights_punctual",
        "EXT_fur"
    ]);
    let document = load(&files(), &root);
    let named = |diagnostic: &matgraph::Diagnostic| {
        (diagnostic.code(), diagnostic.message().split('`').nth(1).unwrap().to_owned())
    };
    let expected = ["KHR_draco_mesh_compression", "EXT_fur"]
        .map(|name| (Code::RequiredExtension, name.to_owned()));
    assert_eq!(Vec::from_iter(document.diagnostics.iter().map(named)), expected);
    assert!(document.into_material().is_ok());
}
