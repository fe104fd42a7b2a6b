//! The parts of the light, and the ray that a transmitting surface hands to its host.

use std::f32::consts::PI;

use super::screen::Readout;
use crate::support::stage::add;
use crate::support::{assert_close, files, toml};

const ENVIRONMENT: &str = "#include \"matgraph/environment\"
    fn host_radiance(direction: vec3f, roughness: f32) -> vec3f { return vec3f(2.0); }
    fn host_irradiance(normal: vec3f) -> vec3f { return vec3f(0.5); }";

#[test]
fn diffuse_and_specular_light_come_apart_and_add_up() {
    let mut renderer = files().renderer();
    let light =
        ["mg_shade_light(s, l)", "mg_shade_light_diffuse(s, l)", "mg_shade_light_specular(s, l)"];
    let sky = [
        "mg_shade_environment(s)",
        "mg_shade_environment_diffuse(s)",
        "mg_shade_environment_specular(s)",
        "mg_shade_environment_refraction(s)",
    ];
    let setup =
        "let s = mg_shading(mg_surface(material, p), p.normal); let l = vec3f(0.6, 0.0, 0.8);";
    let all = [&light[..], &sky].concat();
    let readout = Readout::new(&mut renderer.library, ENVIRONMENT, setup, &all);
    let mut read = |surface: &str| {
        let material = add(&mut renderer, &toml(&format!("[surface]\n{surface}")));
        readout.read(&mut renderer.library, material)
    };

    // Smooth plastic reflects 4% face on, and that has no colour.
    let plastic = read("model = 'gltf_pbr'\nmetallic = 0\nroughness = 0\nbase_color = [1, 0.5, 0]");
    assert_close(&plastic(light[1]), &[1.0, 0.5, 0.0].map(|c| c * 0.96 * 0.8 / PI), 3e-3);
    assert_close(&plastic(sky[1]), &[1.0, 0.5, 0.0].map(|c| c * 0.96 * 0.5), 3e-3);
    assert_close(&plastic(sky[2]), &[0.08; 3], 3e-3);
    assert_eq!(plastic(sky[3]), [0.0; 3]);

    let metal = read("base_metalness = 1\nspecular_roughness = 0.6");
    assert_eq!([metal(light[1]), metal(sky[1])], [[0.0; 3]; 2]);
    assert!(metal(light[2])[0] > 0.1);

    let fuzz = read("model = 'surface'\nbsdf = 'sheen_bsdf(roughness = 1)'");
    assert_eq!([fuzz(light[1]), fuzz(sky[1])], [[0.0; 3]; 2]);
    assert!(fuzz(light[2])[0] > 0.005 && fuzz(sky[2])[0] > 0.005);

    let layered = read(
        "base_metalness = 0.3\ntransmission_weight = 0.3\nsubsurface_weight = 0.5\nfuzz_weight = 0.5\ncoat_weight = 1",
    );
    for names in [&light[..], &sky] {
        let parts: Vec<[f32; 3]> = names[1..].iter().map(|name| layered(name)).collect();
        assert!(parts.iter().all(|part| part[0] > 0.005), "{parts:?}");
        let sum = [0, 1, 2].map(|channel| parts.iter().map(|part| part[channel]).sum());
        assert_close(&layered(names[0]), &sum, 3e-3);
    }
}

#[test]
fn the_hook_gets_a_ray_that_a_solid_bends_and_a_thin_wall_does_not() {
    let mut renderer = files().renderer();
    let hook = "#include \"matgraph/transmission\"
        var<private> seen: MgRay;
        fn host_behind(ray: MgRay) -> vec3f { seen = ray; return vec3f(1.0); }";
    let setup = "let s = mg_shading(mg_surface(material, p), vec3f(0.6, 0.0, 0.8));
        let light = mg_shade_transmission(s, vec3f(1.0, 2.0, 3.0), 7.0);";
    let all = ["light", "seen.position", "seen.direction", "seen.thickness", "seen.roughness"];
    let readout = Readout::new(&mut renderer.library, hook, setup, &all);
    let gltf = "metallic = 0\nroughness = 0.25\ntransmission = 1";
    // The sine of the view's angle is 0.6, and Snell's law makes it 0.4 in glass.
    for (surface, sine, thickness) in [
        ("transmission_weight = 1\nspecular_roughness = 0.25".to_owned(), 0.4f32, 7.0),
        ("transmission_weight = 1\nspecular_roughness = 0.25\ngeometry_thin_walled = true".into(), 0.6, 0.0),
        ("model = 'standard_surface'\ntransmission = 1\nspecular_roughness = 0.25\nthin_walled = true".into(), 0.6, 0.0),
        ("model = 'surface'\nthin_walled = true\nbsdf = \"dielectric_bsdf(roughness = 0.0625, scatter_mode = 'T')\"".into(), 0.6, 0.0),
        (format!("model = 'gltf_surface'\n{gltf}"), 0.6, 0.0),
        (format!("model = 'gltf_surface'\n{gltf}\nthickness = 0.5"), 0.4, 0.5),
        (format!("model = 'gltf_pbr'\n{gltf}\nthickness = 0.5"), 0.4, 0.5),
    ] {
        let material = add(&mut renderer, &toml(&format!("[surface]\n{surface}")));
        let found = readout.read(&mut renderer.library, material);
        assert_eq!(found("seen.position"), [1.0, 2.0, 3.0], "{surface}");
        assert_close(&found("seen.direction"), &[-sine, 0.0, -(1.0 - sine * sine).sqrt()], 2e-3);
        assert_eq!(found("seen.thickness")[0], thickness, "{surface}");
        assert_close(&found("seen.roughness")[..1], &[0.25], 1e-3);
        // Each face reflects about 4%.
        assert_close(&found("light"), &[0.94; 3], 0.035);
    }

    let opaque = add(&mut renderer, &toml("[surface]"));
    let found = readout.read(&mut renderer.library, opaque);
    assert_eq!([found("light"), found("seen.position")], [[0.0; 3]; 2]);
}

/// A film with the index of its base leaves a plain interface, whose reflectance needs no curve.
#[test]
fn a_films_curve_follows_fresnels_equations_under_every_light() {
    let mut renderer = files().renderer();
    let surface = "[surface]\nmodel = 'standard_surface'\nbase = 0\nspecular_roughness = 0.8\n";
    let film = format!("{surface}thin_film_thickness = 400\nthin_film_IOR = 1.5");
    let [plain, filmed] = [surface, &film].map(|body| add(&mut renderer, &toml(body)));
    let direction = |angle: f32| format!("vec3f({:?}, 0.0, {:?})", angle.sin(), angle.cos());
    let angles = [0.0, 0.4, 0.8, 1.1, 1.4];
    let lit = |(view, light): (f32, f32)| {
        let (view, light) = (direction(view), direction(-light));
        format!("100.0 * mg_shade_light_specular(mg_shading(surface, {view}), {light})")
    };
    let pairs = angles.into_iter().flat_map(|view| angles.map(|light| (view, light)));
    let all: Vec<String> = pairs.clone().map(lit).collect();
    let readout = Readout::new(
        &mut renderer.library,
        ENVIRONMENT,
        "let surface = mg_surface(material, p);",
        &all.iter().map(String::as_str).collect::<Vec<_>>(),
    );
    let [exact, curved] = [plain, filmed].map(|own| readout.read(&mut renderer.library, own));
    for ((view, light), radiance) in pairs.zip(&all) {
        let error = (curved(radiance)[1] / exact(radiance)[1] - 1.0).abs();
        assert!(
            error < if view == light { 0.005 } else { 0.15 },
            "{view}, {light}: off by {error}"
        );
    }
}

/// The reflectance of KHR_materials_iridescence, summed order by order as the extension describes it.
fn gltf_film(f0: [f32; 3], ior: f32, thickness: f32, cosine: f32) -> [f32; 3] {
    const TO_RGB: [[f32; 3]; 3] =
        [[3.2405, -1.5371, -0.4985], [-0.9693, 1.876, 0.0416], [0.0556, -0.204, 1.0572]];
    // The channel, height, centre and variance of each Gaussian, in metres.
    const EYE: [(usize, f32, f32, f32); 4] = [
        (0, 5.4856e-13, 1.681e6, 4.3278e9),
        (1, 4.4201e-13, 1.7953e6, 9.3046e9),
        (2, 5.2481e-13, 2.2084e6, 6.6121e9),
        (0, 9.747e-14, 2.2399e6, 4.5282e9),
    ];
    let schlick = |inner: f32, outer: f32, cosine: f32| {
        let f0 = ((inner - outer) / (inner + outer)).powi(2);
        f0 + (1.0 - f0) * (1.0 - cosine).powi(5)
    };
    let inside = (1.0 - (1.0 - cosine * cosine) / (ior * ior)).sqrt();
    let base = f0.map(|f0| (1.0 + f0.sqrt()) / (1.0 - f0.sqrt()));
    let response = |order: f32, to_channel: [f32; 3]| {
        let phase = order * 4e-9 * PI * ior * thickness * inside;
        let term = |(lane, height, centre, variance): (usize, f32, f32, f32)| {
            let shift = order * if base[lane] < ior { 2.0 * PI } else { PI };
            let wave = (centre * phase + shift).cos() * (-variance * phase * phase).exp();
            to_channel[lane] * height * (2.0 * PI * variance).sqrt() * wave / 1.0685e-7
        };
        EYE.map(term).iter().sum::<f32>()
    };
    [0, 1, 2].map(|lane| {
        let (top, bottom) = (schlick(ior, 1.0, cosine), schlick(base[lane], ior, inside));
        let through = (1.0 - top).powi(2) * bottom / (1.0 - top * bottom);
        let bounce = |order: f32| (top * bottom).powf(order / 2.0) * response(order, TO_RGB[lane]);
        top + through + 2.0 * (through - (1.0 - top)) * (bounce(1.0) + bounce(2.0))
    })
}

#[test]
fn gltfs_film_has_the_colour_that_its_extension_gives() {
    let mut renderer = files().renderer();
    let mut metal = |color: [f32; 3], rest: &str| {
        let surface = format!("model = 'gltf_surface'\nroughness = 0.1\nbase_color = {color:?}");
        add(&mut renderer, &toml(&format!("[surface]\n{surface}\n{rest}")))
    };
    // The base's index is above the film's in red and green, and below it in blue.
    let color = [0.6, 0.3, 0.01];
    let mirror = metal([1.0; 3], "");
    let filmed =
        metal(color, "iridescence = 1\niridescence_ior = 1.4\niridescence_thickness = 380");
    let angles = [0.1f32, 0.7, 1.2];
    let highlights = angles.map(|angle| {
        let [view, light] =
            [angle, -angle].map(|own| format!("vec3f({:?}, 0.0, {:?})", own.sin(), own.cos()));
        format!("0.001 * mg_shade_light_specular(mg_shading(surface, {view}), {light})")
    });
    let readout = Readout::new(
        &mut renderer.library,
        ENVIRONMENT,
        "let surface = mg_surface(material, p);",
        &highlights.each_ref().map(String::as_str),
    );
    let [white, tinted] = [mirror, filmed].map(|own| readout.read(&mut renderer.library, own));
    for (angle, highlight) in angles.into_iter().zip(&highlights) {
        let found = [0, 1, 2].map(|lane| tinted(highlight)[lane] / white(highlight)[lane]);
        let expected = gltf_film(color, 1.4, 380.0, angle.cos()).map(|own| own.clamp(0.0, 1.0));
        assert_close(&found, &expected, 0.01);
    }
}
