//! Materials move to quicker pipelines as those are built, and their pictures stay the same.

use std::collections::HashSet;

use matgraph::animation::{Animation, Wave};
use matgraph::packing::Packer;
use matgraph::{Instance, Library, Material, Pack, Pass, PassDescriptor, Preset, Priority, Script};

use crate::support::screen::{COLOR, HeldJobs, lit_pass, on_general_pipeline, screen_pass, show};
use crate::support::{GPU, assert_close, files, is_close, toml};

const LOBES: [&str; 5] = ["coat", "fuzz", "film", "anisotropy", "subsurface"];

/// A material with a parameter for each of the [`LOBES`], of which those with a bit are on.
pub fn layered(bits: usize) -> Material {
    static PLAIN: std::sync::LazyLock<Material> = std::sync::LazyLock::new(|| {
        let parameters: String = LOBES.iter().map(|lobe| format!("{lobe} = 0.0\n")).collect();
        toml(&format!(
            "[parameters]\n{parameters}rough = 0.4\n[surface]\ncoat_weight = 'coat'\ncoat_roughness = 0.4\nfuzz_weight = 'fuzz'
            thin_film_weight = 'film'\nspecular_roughness_anisotropy = 'anisotropy'\nsubsurface_weight = 'subsurface'
            specular_roughness = 'rough'\nbase_color = [0.8, 0.3, 0.1]"
        ))
    });
    let mut material = PLAIN.clone();
    for (_, lobe) in LOBES.iter().enumerate().filter(|(bit, _)| bits >> bit & 1 != 0) {
        material.set(lobe, 0.75).unwrap();
    }
    material
}

struct Held {
    library: Library,
    jobs: HeldJobs,
    pass: Pass,
}

impl Held {
    fn new() -> Held {
        let (mut library, jobs) = files().held_library(|_| {});
        Held { pass: library.add_pass(lit_pass()).unwrap(), library, jobs }
    }

    fn add(&mut self, material: &Material) -> Instance {
        self.library.add(material).unwrap().into()
    }

    fn show(&mut self, material: Instance) -> [f32; 3] {
        show(&mut self.library, material, self.pass)
    }

    /// Asks for a material's pipeline, and runs the jobs.
    fn settle(&mut self, material: Instance) -> [f32; 3] {
        self.show(material);
        self.jobs.run();
        self.show(material)
    }

    fn waiting_jobs(&self) -> Vec<Priority> {
        self.jobs.0.lock().unwrap().iter().map(|job| job.priority()).collect()
    }
}

#[test]
fn a_lobe_that_is_turned_on_never_blanks_its_object() {
    let [plain, coated] = [0, 1].map(|bits| on_general_pipeline(&layered(bits)));
    assert!(!is_close(&plain, &coated, 0.01), "{plain:?} {coated:?}");
    // A pipeline without the coat still shows how the coat darkens the base.
    for (is_warm, meanwhile, tolerance) in [(false, plain, 0.02), (true, coated, 2e-3)] {
        let mut held = Held::new();
        held.library.warm(held.pass, is_warm.then_some(Preset::Opaque)).unwrap();
        let material = held.add(&layered(0));
        assert_close(&held.settle(material), &plain, 2e-3);
        held.library.set_by_name(material, "coat", 0.75).unwrap();
        assert_close(&held.show(material), &meanwhile, tolerance);
        assert_eq!(held.library.is_ready(material).unwrap(), is_warm);
        assert_close(&held.settle(material), &coated, 2e-3);
        assert!(held.library.is_ready(material).unwrap());
        assert_eq!(held.library.explain_pipeline(material).unwrap(), "its own code, with coat");
    }
}

#[test]
fn a_wider_pipeline_draws_exactly_until_the_narrow_one_is_built() {
    let mut held = Held::new();
    let coated = held.add(&layered(1));
    held.settle(coated);
    let plain = held.add(&layered(0));
    assert_close(&held.show(plain), &on_general_pipeline(&layered(0)), 2e-3);
    assert!(held.library.is_ready(plain).unwrap());
    let batches =
        |held: &mut Held| [plain, coated].map(|own| held.library.batch(own, held.pass).unwrap());
    assert!(matches!(batches(&mut held), [a, b] if a == b));
    held.settle(plain);
    assert!(matches!(batches(&mut held), [a, b] if a != b));
}

#[test]
fn a_number_that_changes_no_assumption_builds_nothing() {
    let mut held = Held::new();
    let material = held.add(&layered(1));
    held.settle(material);
    let revision = held.library.revision();
    for step in 1..10 {
        held.library.set_by_name(material, "rough", step as f32 / 10.0).unwrap();
        held.library.set_by_name(material, "coat", step as f32 / 10.0).unwrap();
        held.show(material);
    }
    assert_eq!((held.waiting_jobs().len(), held.library.revision()), (0, revision));
}

#[test]
fn an_animated_lobe_keeps_one_pipeline_until_it_rests() {
    for is_set_by_host in [false, true] {
        let mut library = files().blocking_library(&GPU, |_| {});
        let pass = library.add_pass(lit_pass()).unwrap();
        let material: Instance = library.add(&layered(1)).unwrap().into();
        if !is_set_by_host {
            library
                .animate(material, "coat", Animation::wave(Wave::Square, [0.0, 0.75], 4.0, 0.0))
                .unwrap();
        }
        let (mut batches, mut colors) = (HashSet::new(), HashSet::new());
        for frame in 0..12 {
            library.set_time(f64::from(frame) + 0.5, frame);
            if is_set_by_host {
                library
                    .set_by_name(material, "coat", [0.75, 0.75, 0.0, 0.0][frame as usize % 4])
                    .unwrap();
            }
            colors.insert(show(&mut library, material, pass).map(f32::to_bits));
            batches.insert(library.batch(material, pass).unwrap());
        }
        assert_eq!((batches.len(), colors.len()), (1, 2));

        library.set_by_name(material, "coat", 0.0).unwrap();
        (0..400).for_each(|_| library.upload().unwrap());
        assert_eq!(
            library.explain_pipeline(material).unwrap(),
            "its own code, with the base lobes alone"
        );
        assert_close(&show(&mut library, material, pass), &on_general_pipeline(&layered(0)), 2e-3);
    }
}

#[test]
fn siblings_and_other_states_are_specialised_in_any_order_loose_or_packed() {
    let mut double_sided = layered(0);
    let mut state = matgraph::RenderState::default();
    state.cull = Some(matgraph::state::Cull::None);
    double_sided.override_state(state);
    let mut materials = [
        (layered(2), "fuzz"),
        (layered(0), "the base lobes alone"),
        (double_sided, "the base lobes alone"),
    ];
    for _ in 0..2 {
        materials.reverse();
        let named: Vec<_> = (0..)
            .zip(&materials)
            .map(|(at, (material, _))| (format!("m{at}"), material.clone()))
            .collect();
        let pack =
            Pack::from_bytes("a.mglib", Packer::default().pack(&named, None).unwrap().0).unwrap();
        for is_packed in [false, true] {
            let mut library = files().blocking_library(&GPU, |_| {});
            assert!(library.use_pack(&pack));
            for ((name, loose), (_, lobes)) in named.iter().zip(&materials) {
                let template = library
                    .add(&if is_packed {
                        pack.material(&format!("{name}#test")).unwrap()
                    } else {
                        loose.clone()
                    })
                    .unwrap();
                assert_eq!(
                    library.explain_pipeline(template).unwrap(),
                    format!("its own code, with {lobes}")
                );
            }
        }
    }
}

#[test]
fn a_material_leaves_the_interpreter_once_the_budget_has_room() {
    let mut library = files().blocking_library(&GPU, |options| {
        (options.shader_budget, options.grace_frames) = (Some(1), 2)
    });
    let pass = library.add_pass(crate::support::screen::glow_pass()).unwrap();
    let first = library.add(&files().unlit("vec3(fract(exp(uv.x) * 0))", "")).unwrap();
    library.upload().unwrap();
    let late = library
        .add(&files().unlit("vec3(0.5, sin(uv.x * 0), noise2d(texcoord = uv * 0) + 0.25)", ""))
        .unwrap();
    assert!(library.assignment(late).unwrap().shader().is_interpreter());
    assert_close(&show(&mut library, late.into(), pass), &[0.5, 0.0, 0.25], 1e-3);

    library.remove(first).unwrap();
    (0..6).for_each(|_| library.upload().unwrap());
    assert!(!library.assignment(late).unwrap().shader().is_interpreter());
    assert_close(&show(&mut library, late.into(), pass), &[0.5, 0.0, 0.25], 1e-3);
    library.upload().unwrap();
    assert_eq!(library.stats().pipelines, 1);
}

#[test]
fn a_material_that_moves_vertices_leaves_the_interpreter_in_all_passes_together() {
    let moving = |name: &str, color: &str| {
        let code = format!(
            "struct Out {{ @builtin(position) @invariant clip: vec4f, @location(0) @interpolate(flat, either) material: u32 }}
            @vertex fn place(@builtin(vertex_index) corner: u32, @builtin(instance_index) material: u32) -> Out {{
                var p = mg_point();
                p.position = vec3f(vec2f(vec2u(corner & 1u, corner >> 1u)) * 4.0 - 1.0, 0.5);
                return Out(vec4f(p.position + mg_vertex(material, p).offset, 1.0), material);
            }}
            @fragment fn shade(v: Out) -> @location(0) vec4f {{ return vec4f({color}, 1.0); }}"
        );
        PassDescriptor::new(name, Script::new(name, &code)).color_target(COLOR)
    };
    let (mut library, jobs) = files().held_library(|_| {});
    let passes = [
        moving("depth", "vec3f(1.0)"),
        moving("color", "mg_surface(v.material, mg_point()).emission"),
    ];
    let passes = passes.map(|pass| library.add_pass(pass).unwrap());
    passes.iter().for_each(|&pass| library.warm(pass, [Preset::Opaque]).unwrap());
    jobs.run();
    let waving =
        files().unlit("vec3(1)", "[vertex]\noffset = 'vec3(0, 0, 0.1 * sin(world_position.x))'");
    let material: Instance = library.add(&waving).unwrap().into();

    let mut frames = Vec::new();
    loop {
        assert_eq!(passes.map(|pass| show(&mut library, material, pass)), [[1.0; 3]; 2]);
        frames.push(passes.map(|pass| library.batch(material, pass).unwrap()));
        let Some(job) = jobs.0.lock().unwrap().pop() else { break };
        job.run();
    }
    let [first, half_way, last] = frames[..] else { panic!("{frames:?}") };
    assert!(first == half_way && first[0] != last[0] && first[1] != last[1]);
}

#[test]
fn a_pass_with_its_own_brdf_is_specialised_and_tests_for_lobes() {
    let code = "@fragment fn shade(s: MgScreen) -> @location(0) vec4f {
        let surface = mg_surface(s.material, mg_point());
        var color = vec4f(0.0, surface.subsurface_weight, 0.0, 1.0);
#if MG_HAS_COAT
        color.r = 1.0 + surface.coat_weight;
#endif
        return color;
    }";
    for has_specializations in [true, false] {
        let mut library = files()
            .blocking_library(&GPU, |options| options.has_specializations = has_specializations);
        let pass = library.add_pass(screen_pass(code).color_target(COLOR)).unwrap();
        let colors = [0, 1, 2, 16].map(|bits| {
            let template = library.add(&layered(bits)).unwrap();
            show(&mut library, template.into(), pass)
        });
        let none = if has_specializations { 0.0 } else { 1.0 };
        assert_eq!(
            colors,
            [[none, 0.0, 0.0], [1.75, 0.0, 0.0], [none, 0.0, 0.0], [none, 0.75, 0.0]]
        );
        // The pass reads nothing of fuzz, so that splits no pipeline.
        assert_eq!(library.stats().pipelines, if has_specializations { 3 } else { 1 });
    }
}

/// The 20 materials that have at most one of the three costly lobes, or just fuzz and a film.
fn level() -> Vec<Material> {
    (0..32usize)
        .filter(|bits| (bits & 0b1110).count_ones() <= 1 || bits & 0b1110 == 0b0110)
        .map(layered)
        .collect()
}

#[test]
fn a_level_starts_on_few_pipelines_and_is_promoted_afterwards() {
    let (mut held, level) = (Held::new(), level());
    let instances: Vec<_> = level.iter().map(|material| held.add(material)).collect();
    let frame =
        |held: &mut Held| instances.iter().map(|&instance| held.show(instance)).collect::<Vec<_>>();
    frame(&mut held);
    assert_eq!(held.waiting_jobs(), [Priority::Needed; 5]);
    held.jobs.run();
    let started = frame(&mut held);
    assert!(instances.iter().all(|&instance| held.library.is_ready(instance).unwrap()));
    let promotions = held.waiting_jobs();
    assert!(
        promotions.len() >= 15 && promotions.iter().all(|&priority| priority == Priority::Spare),
        "{promotions:?}"
    );
    held.jobs.run();
    for ((material, started), promoted) in level.iter().zip(started).zip(frame(&mut held)) {
        let general = on_general_pipeline(material);
        assert_close(&started, &general, 2e-3);
        assert_close(&promoted, &general, 2e-3);
    }
    held.library.upload().unwrap();
    assert_eq!(held.library.stats().pipelines, level.len());
}

#[test]
fn blocking_goes_straight_to_the_final_pipeline() {
    let mut held = Held::new();
    held.library.set_blocking(true);
    let instances: Vec<_> = level().iter().map(|material| held.add(material)).collect();
    held.show(instances[0]);
    assert_eq!((held.library.progress().done, held.library.progress().pending), (1, 0));
}

#[test]
fn a_quick_stand_in_shows_every_object_and_says_that_it_is_approximate() {
    let mut held = Held::new();
    held.library.warm_stand_in(held.pass, [Preset::Opaque]).unwrap();
    held.jobs.run();
    let noisy = toml(
        "[surface]\nbase_color = 'vec3(0.8, 0.3, 0.1) + noise2d(texcoord = uv * 3.3)'\nspecular_roughness = 0.4\nfuzz_weight = 1",
    );
    let moved = toml(
        "[surface]\nbase_color = [0.8, 0.3, 0.1]\nspecular_roughness = 0.4\n[vertex]\noffset = 'vec3(uv * 0.001, 0)'\nbound = 1",
    );
    for material in [layered(0b110), noisy, moved] {
        let instance = held.add(&material);
        assert_close(&held.show(instance), &on_general_pipeline(&layered(0)), 0.01);
        assert!(!held.library.is_ready(instance).unwrap());
        assert_close(&held.settle(instance), &on_general_pipeline(&material), 2e-3);
        assert!(held.library.is_ready(instance).unwrap());
    }
}

#[test]
fn a_parameter_at_its_usual_value_is_not_assumed_to_stay_there() {
    let material = toml(
        "[parameters]\nmetal = 0.0\nglow = 0.0\n[surface]\nmodel = 'gltf_pbr'
        metallic = 'metal'\nemissive = 'vec3(glow, 0, 0)'\nbase_color = [0.8, 0.3, 0.1]",
    );
    let (mut held, mut changed) = (Held::new(), material.clone());
    let instance = held.add(&material);
    held.settle(instance);
    for name in ["metal", "glow"] {
        held.library.set_by_name(instance, name, 1.0).unwrap();
        changed.set(name, 1.0).unwrap();
        assert_close(&held.show(instance), &on_general_pipeline(&changed), 2e-3);
        assert_eq!(held.waiting_jobs(), []);
    }
}
