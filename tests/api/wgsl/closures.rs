//! `mg_closure`: graphs of BSDFs that the flat surface cannot hold, hair, and subsurface scattering.

use std::f32::consts::PI;

use fastrand::Rng;
use matgraph::compiler::compile;
use matgraph::packing::Packer;
use matgraph::{Code, Instance, Library, Material, Pack};
use matgraph_render::{Renderer, Rig};

use super::screen::Readout;
use crate::support::stage::add;
use crate::support::{assert_close, files, program, seeds, summary, toml};

const HOST: &str = "#include \"matgraph/environment\"
    fn host_radiance(direction: vec3f, roughness: f32) -> vec3f { return vec3f(0.5); }
    fn host_irradiance(normal: vec3f) -> vec3f { return vec3f(0.5); }
    fn host_shade(surface: MgSurface, p: MgPoint) -> vec3f {
        let s = mg_shading(surface, normalize(p.camera_position));
        return mg_shade_emission(s) + mg_shade_environment(s) + mg_shade_light(s, vec3f(-0.6, 0.0, 0.8));
    }";
const EXACT: &str = "mg_shade_closure(mg_closure(material, p), p)";
const FLAT: &str = "host_shade(mg_surface(material, p), p)";

/// One point under a light and a sky.
struct Viewer(Readout, &'static str);

impl Viewer {
    fn new(library: &mut Library, radiance: &'static str) -> Viewer {
        let setup = "p.camera_position = vec3f(0.8, 0.0, 0.6);";
        Viewer(Readout::new(library, HOST, setup, &[radiance]), radiance)
    }

    fn see(&self, renderer: &mut Renderer, instance: Instance) -> [f32; 3] {
        self.0.read(&mut renderer.library, instance)(self.1)
    }

    fn shade(&self, renderer: &mut Renderer, material: &Material) -> [f32; 3] {
        let instance = add(renderer, material);
        self.see(renderer, instance)
    }
}

fn of_bsdf(bsdf: &str) -> Material {
    toml(&format!("[surface]\nmodel = 'surface'\nbsdf = \"{bsdf}\""))
}

/// A BSDF, with its light and the share that it lets through.
#[derive(Clone)]
struct Known {
    bsdf: String,
    light: [f32; 3],
    throughput: f32,
}

/// Joins random lobes by MaterialX's rules.
fn random_tree(rng: &mut Rng, lobes: &[Known], depth: u32) -> Known {
    if depth == 0 {
        return rng.choice(lobes).unwrap().clone();
    }
    let [a, b] = [depth - 1, rng.u32(..depth)].map(|depth| random_tree(rng, lobes, depth));
    let (a, b) = if rng.bool() { (a, b) } else { (b, a) };
    let (one, two, t, u) = (&a.bsdf, &b.bsdf, a.throughput, b.throughput);
    let (bsdf, weights, throughput) = match rng.u8(..6) {
        0 => (format!("({one} + {two})"), [1.0, 1.0], (t + u - 1.0).max(0.0)),
        1 => (format!("({one} * 0.5)"), [0.5, 0.0], t),
        2 | 3 => (format!("mix({one}, {two}, 0.25)"), [0.75, 0.25], 0.75 * t + 0.25 * u),
        _ => (format!("layer(top = {one}, base = {two})"), [1.0, t], t * u),
    };
    let light = [0, 1, 2].map(|lane| a.light[lane] * weights[0] + b.light[lane] * weights[1]);
    Known { bsdf, light, throughput }
}

#[test]
fn random_trees_of_bsdfs_give_the_sum_of_their_lobes() {
    let mut renderer = files().renderer();
    let [exact, flat] = [EXACT, FLAT].map(|call| Viewer::new(&mut renderer.library, call));
    let white = "oren_nayar_diffuse_bsdf(color = 1)";
    let of_white = flat.shade(&mut renderer, &of_bsdf(white))[0];
    // The flat surface holds each lobe alone, and over white.
    let lobes = [
        "oren_nayar_diffuse_bsdf(color = #f84)",
        "oren_nayar_diffuse_bsdf(color = #48f, roughness = 1, energy_compensation = true)",
        "dielectric_bsdf(roughness = 0.3, ior = 2)",
        "dielectric_bsdf(roughness = 0.3, ior = 2, weight = 0.5)",
        "dielectric_bsdf(roughness = vec2(0.6, 0.2), tint = #8f8)",
        "generalized_schlick_bsdf(roughness = 0.5, color0 = #864, color90 = 0.5)",
        "conductor_bsdf(roughness = 0.4)",
        "sheen_bsdf(roughness = 0.8)",
        "sheen_bsdf(roughness = 0.6, mode = 'zeltner', color = #f8f)",
    ]
    .map(|bsdf| {
        let light = flat.shade(&mut renderer, &of_bsdf(bsdf));
        let is_opaque = bsdf.starts_with("oren") || bsdf.starts_with("conductor");
        let over = of_bsdf(&format!("layer(top = {bsdf}, base = {white})"));
        let below = if is_opaque { 0.0 } else { flat.shade(&mut renderer, &over)[0] - light[0] };
        Known { bsdf: bsdf.into(), light, throughput: below / of_white }
    });
    let mut with_parts = 0;
    for seed in 0..seeds(24) {
        let tree = random_tree(&mut Rng::with_seed(seed), &lobes, 2 + seed as u32 % 2);
        println!("seed {seed}: {}", tree.bsdf);
        let material = of_bsdf(&tree.bsdf);
        assert!(compile(&material).unwrap().warnings().is_empty());
        with_parts += u64::from(program(&material).has_parts());
        assert_close(&exact.shade(&mut renderer, &material), &tree.light, 0.01);
    }
    assert!((seeds(24) / 2..seeds(24)).contains(&with_parts));
}

#[test]
fn an_opaque_sum_hides_the_layer_under_it() {
    let mut renderer = files().renderer();
    let top = "oren_nayar_diffuse_bsdf(color = #48f) + dielectric_bsdf(roughness = 0.3)";
    let layered = of_bsdf(&format!("layer(top = {top}, base = oren_nayar_diffuse_bsdf())"));
    for call in [EXACT, FLAT] {
        let viewer = Viewer::new(&mut renderer.library, call);
        let alone = viewer.shade(&mut renderer, &of_bsdf(top));
        assert_close(&viewer.shade(&mut renderer, &layered), &alone, 0.01);
    }
}

#[test]
fn only_what_the_flat_surface_cannot_hold_has_parts() {
    let plastic = "layer(top = dielectric_bsdf(), base = oren_nayar_diffuse_bsdf())";
    let painted = format!("mix(conductor_bsdf(), {plastic}, uv.x)");
    let coated = format!("layer(top = dielectric_bsdf(roughness = 0.01), base = {painted})");
    for (bsdf, has_parts) in [
        (coated.clone(), false),
        (format!("layer(top = sheen_bsdf(), base = {coated})"), false),
        (format!("layer(top = dielectric_bsdf(ior = 2), base = {coated})"), true),
        ("mix(burley_diffuse_bsdf(color = 0), burley_diffuse_bsdf(color = 1), 0.5)".into(), false),
        ("mix(conductor_bsdf(roughness = 0.1), conductor_bsdf(roughness = 0.5), 0)".into(), false),
    ] {
        assert_eq!(program(&of_bsdf(&bsdf)).has_parts(), has_parts, "{bsdf}");
    }
    let many =
        Vec::from_iter((1..18).map(|lobe| format!("conductor_bsdf(roughness = 1 / {lobe})")));
    let compiled = compile(&of_bsdf(&many.join(" + "))).unwrap();
    assert_eq!(summary(compiled.warnings()), [(Code::Approximated, 4)]);
}

const GOLD: &str = "standard_surface(base_color = #fc6, metalness = 1, specular_roughness = 0.3";
const PAINT: &str = "standard_surface(base_color = #26c, specular_roughness = 0.6";

fn of_surface(surface: &str) -> Material {
    toml(&format!("surface = \"{surface}\"\n[parameters]\ncoat = 0.0\nwear = 0.25"))
}

#[test]
fn mixed_surfaces_mix_their_light_for_every_instance_in_any_plan_and_from_a_pack() {
    let mixed = of_surface(&format!("mix({PAINT}, coat = coat), {GOLD}, opacity = 0.5), wear)"));
    let other = of_bsdf("sheen_bsdf() + sheen_bsdf(roughness = 1) * uv.x");
    let plain = of_surface(&format!("{GOLD}, opacity = 1 - uv.x)"));
    let bytes = Packer::default().pack(&[("a".into(), mixed.clone())], None).unwrap().0;
    let pack = Pack::from_bytes("a.mglib", bytes).unwrap();
    for (budget, material) in
        [(None, &mixed), (Some(1), &mixed), (None, &pack.material("test").unwrap())]
    {
        let mut renderer = files().renderer_with(|options| options.shader_budget = budget);
        renderer.library.use_pack(&pack);
        let exact = Viewer::new(&mut renderer.library, EXACT);
        let [template, _, gold] = [material, &other, &plain].map(|own| add(&mut renderer, own));
        let gold = exact.see(&mut renderer, gold);
        let mut reference = files().renderer();
        let flat = Viewer::new(&mut reference.library, FLAT);
        for coat in [0.0, 1.0] {
            let instance = renderer.library.instantiate(template).unwrap();
            renderer.library.set_by_name(instance, "coat", coat).unwrap();
            let paint =
                flat.shade(&mut reference, &of_surface(&format!("{PAINT}, coat = {coat})")));
            // Gold covers an eighth of the point, and paint six.
            let expected = [0, 1, 2].map(|lane| (gold[lane] + 6.0 * paint[lane]) / 7.0);
            assert_close(&exact.see(&mut renderer, instance), &expected, 3e-3);
        }
        assert_eq!(renderer.library.take_warnings().to_string(), "");
    }
}

#[test]
fn emission_and_the_choice_of_a_surface_reach_the_parts() {
    let mut renderer = files().renderer();
    let exact = Viewer::new(&mut renderer.library, EXACT);
    let bsdf = "mix(conductor_bsdf(roughness = 0.1), conductor_bsdf(roughness = 0.5), 0.5)";
    let dark = exact.shade(&mut renderer, &of_bsdf(bsdf));
    let glowing = format!("surface(bsdf = {bsdf}, edf = uniform_edf(color = 2))");
    let unlit = "surface_unlit(emission_color = 0.5)";
    for (test, expected) in [("uv.x < 1", dark.map(|x| x + 2.0)), ("uv.x > 1", [0.5; 3])] {
        let material = of_surface(&format!("select({unlit}, {glowing}, {test})"));
        assert_close(&exact.shade(&mut renderer, &material), &expected, 3e-3);
    }
}

#[test]
fn whatever_takes_the_flat_surface_warns_once() {
    let material = of_surface(&format!("mix({PAINT}), {GOLD}), wear)"));
    for (call, budget, count) in [(EXACT, None, 0), (FLAT, None, 1), (EXACT, Some(0), 1)] {
        let mut renderer = files().renderer_with(|options| options.shader_budget = budget);
        let viewer = Viewer::new(&mut renderer.library, call);
        let instance = add(&mut renderer, &material);
        for expected in [count, 0] {
            assert!(viewer.see(&mut renderer, instance)[0] > 0.05);
            let warnings = renderer.library.take_warnings();
            assert_eq!(
                Vec::from_iter(warnings.iter().map(|own| own.code())),
                [Code::Approximated].repeat(expected)
            );
        }
    }
}

#[test]
fn a_retroreflector_is_brightest_towards_the_light() {
    let mut renderer = files().renderer();
    let exact = Viewer::new(&mut renderer.library, EXACT);
    let [mirror, retro] = [false, true].map(|is_retro| {
        let bsdf = format!("conductor_bsdf(roughness = 0.2, retroreflective = {is_retro})");
        exact.shade(&mut renderer, &of_bsdf(&bsdf))[0]
    });
    // The light is near the mirror direction, and the sky gives about 0.45 either way.
    assert!(mirror > 1.5 && (0.4..0.55).contains(&retro), "{mirror}, {retro}");
}

/// Burley's profile round a ring of radius 1, summed over 32 steps.
fn diffused_cosine(angle: f32, radius: f32) -> f32 {
    let steps = (0..32).map(|step| (step as f32 - 15.5) * PI / 16.0);
    let profile = |x: f32| {
        let chord = 2.0 * (x / 2.0).sin().abs();
        ((-chord / radius).exp() + (-chord / radius / 3.0).exp()) / chord
    };
    let lit: f32 = steps.clone().map(|x| profile(x) * (angle + x).cos().max(0.0)).sum();
    lit / steps.map(profile).sum::<f32>()
}

#[test]
fn light_diffuses_past_the_terminator_by_each_channels_radius() {
    let (mut renderer, side, radii) = (files().renderer(), 32, [1.0, 0.3, 0.1]);
    let skin =
        add(&mut renderer, &of_bsdf("subsurface_bsdf(color = 1, radius = color3(1, 0.3, 0.1))"));
    let frame = renderer.draw_rig(skin, Rig::Sun, side).unwrap();
    for step in 6..26 {
        let [x, y] = [step, side - 1 - step].map(|at| (2 * at + 1) as f32 / side as f32 - 1.0);
        let cosine = 0.48 * x - 0.6 * y + 0.64 * (1.0 - x * x - y * y).sqrt();
        let expected = radii.map(|radius| 2.0 / PI * diffused_cosine(cosine.acos(), radius));
        assert_close(&frame.pixel(step, side - 1 - step)[..3], &expected, 4e-3);
    }
}

#[test]
fn a_clear_fibre_loses_no_light_and_a_dark_one_keeps_just_its_reflection() {
    let mut renderer = files().renderer();
    // It sums the light from 64 by 64 directions of equal solid angle.
    let host = "#include \"matgraph/shading\"
        fn host_shade(surface: MgSurface, p: MgPoint) -> vec3f {
            let s = mg_shading(surface, p.normal);
            var sum = vec3f();
            for (var at = 0u; at < 4096u; at++) {
                let cell = (vec2f(vec2u(at % 64u, at / 64u)) + 0.5) / 32.0 - 1.0;
                let across = sqrt(1.0 - cell.x * cell.x) * vec2f(sin(cell.y * 3.14159), cos(cell.y * 3.14159));
                sum += mg_shade_light(s, vec3f(cell.x, across));
            }
            return sum * (4.0 * 3.14159 / 4096.0);
        }";
    let readout = Readout::new(&mut renderer.library, host, "", &[EXACT]);
    let hair = "chiang_hair_bsdf(roughness_R = 0.2, roughness_TT = 0.2, absorption_coefficient = vec3(0, 0.5, 50))";
    let instance = add(&mut renderer, &of_bsdf(hair));
    let albedo = readout.read(&mut renderer.library, instance)(EXACT).map(|share| share * PI);
    // An index of 1.55 reflects 4.65% face on, and the way through the middle is two radii long.
    // MaterialX's weight for the last path adds 2% to a clear fibre.
    let through = 0.9535f32.powi(2) * (-1f32).exp();
    assert_close(&albedo, &[1.019, 0.0465 + through * 1.02, 0.0465], 0.01);
}

#[test]
fn antialiasing_widens_a_highlight_by_how_fast_the_normal_turns() {
    let mut renderer = files().renderer();
    let host = "fn host_shade(s: MgSurface, p: MgPoint) -> vec3f { return vec3f(s.specular_roughness, s.metal_roughness, s.coat_roughness); }";
    let filtered = "mg_shade_closure(mg_antialiased_closure(mg_closure(material, p)), p)";
    let instance =
        add(&mut renderer, &toml("[surface]\nspecular_roughness = 0.3\ncoat_weight = 1"));
    for turn in [0.0f32, 0.1] {
        let setup = format!(
            "let angle = screen.position.x * {turn:?}; p.normal = vec3f(sin(angle), 0.0, cos(angle));"
        );
        let found = Readout::new(&mut renderer.library, host, &setup, &[filtered]);
        let expected = [0.3f32, 0.3, 0.0].map(|own| (own.powi(4) + turn * turn / PI).powf(0.25));
        assert_close(&found.read(&mut renderer.library, instance)(filtered), &expected, 3e-3);
    }
}
