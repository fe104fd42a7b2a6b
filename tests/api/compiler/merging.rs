//! Supersets, and the shader budget.

use fastrand::Rng;
use matgraph::compiler::{Assignment, Compiled, PassSource, Planner, ProgramKey, compile};
use matgraph::{Material, Script, ShaderOptions};

use crate::support::random::Recipe;
use crate::support::stage::{add, assert_color};
use crate::support::{Files, files, png, toml};

fn images() -> Files {
    let mut rng = Rng::with_seed(1);
    (0..3).fold(files(), |files, n| {
        let texels: Vec<[u8; 4]> = (0..16).map(|_| [(); 4].map(|()| rng.u8(60..))).collect();
        files.with(&format!("{n}.png"), png(4, &texels))
    })
}

/// A value, an image times a factor, or a short pattern.
fn input(rng: &mut Rng, ty: &str) -> String {
    let (file, k) = (["0", "1", "2", "absent"][rng.usize(..4)], rng.f32());
    let place = ["uv", "uv * 2 + 0.25", "texcoord(index = 1)", "uv.yx"][rng.usize(..4)];
    let image = |ty: &str| format!("image(file = '{file}.png', type = '{ty}', texcoord = {place})");
    match rng.u8(..7) {
        0 => format!("{k:?}"),
        1 => image(ty),
        2 => format!("{} * {k:?}", image(ty)),
        3 => format!("1 - {}.y", image("vector3")),
        4 => format!("mix({}, {}, {k:?})", image(ty), input(rng, "float")),
        5 => format!("{}.w * {k:?} + 0.1", image("color4")),
        _ => format!("sin(uv.x * {k:?}) * 0.5"),
    }
}

fn textured(seed: u64) -> Material {
    let mut rng = Rng::with_seed(seed);
    let color = input(&mut rng, "color3");
    let opacity = input(&mut rng, "float");
    images().unlit(&color, &format!("opacity = \"{opacity}\""))
}

fn plan(materials: &[Material], budget: Option<usize>) -> Vec<Assignment> {
    let compiled: Vec<Compiled> = materials.iter().map(|one| compile(one).unwrap()).collect();
    Planner::new(&ShaderOptions::default(), budget).assign(&compiled.iter().collect::<Vec<_>>())
}

/// The shader and the specialisation of each material.
fn shaders(plan: &[Assignment]) -> Vec<(ProgramKey, Option<u32>)> {
    plan.iter().map(|assignment| (assignment.shader().key(), assignment.specialization())).collect()
}

#[test]
#[ignore = "slow, so `release-check` runs it"]
fn random_textured_graphs_share_supersets_and_keep_their_pictures() {
    let materials: Vec<Material> = (0..60).map(textured).collect();
    // Promotion gives each program its own code again, but not under a budget of shaders.
    for (budget, promotes, shaders) in
        [(None, false, 2..=6), (None, true, 41..=60), (Some(0), true, 1..=1)]
    {
        let mut renderer = images().baking_renderer(|options| {
            (options.shader_budget, options.has_specializations) = (budget, promotes);
        });
        images().assert_all_bake_alike(&mut renderer, &materials, 8e-3);
        let stats = renderer.library.stats();
        assert!(stats.programs > 40 && shaders.contains(&stats.shaders), "{stats:?}");
    }
}

fn branched(seed: u64) -> Material {
    let mut rng = Rng::with_seed(seed);
    let flag = ["uv.x > 0.4", "uv.y < uv.x", "is_on"][rng.usize(..3)];
    let [inner, outer, other, color] = [(); 4].map(|()| input(&mut rng, "float"));
    let then = match rng.bool() {
        true => format!("branch(if = uv.y > 0.3, then = {inner}, else = {outer})"),
        false => inner,
    };
    let color = format!("vec3(branch(if = {flag}, then = {then}, else = {other}), {color}, 0.5)");
    images().unlit(&color, &format!("[parameters]\nis_on = {}", rng.bool()))
}

#[test]
#[ignore = "slow, so `release-check` runs it"]
fn graphs_with_branches_share_supersets_with_those_without() {
    let materials: Vec<Material> = (0..12).map(branched).chain((0..6).map(textured)).collect();
    let plan = shaders(&plan(&materials, None));
    let (with, without) = plan.split_at(12);
    assert!(with.iter().any(|own| without.iter().any(|other| other.0 == own.0)), "{plan:?}");
    for promotes in [false, true] {
        let mut renderer = images().baking_renderer(|own| own.has_specializations = promotes);
        images().assert_all_bake_alike(&mut renderer, &materials, 8e-3);
    }
}

#[test]
fn the_order_of_loading_does_not_change_a_plan() {
    let procedural = (0..20).map(|seed| Recipe { seed, disguise: 0 }.graph().into());
    let materials: Vec<Material> = (0..40).map(textured).chain(procedural).collect();
    for budget in [None, Some(3), Some(1)] {
        let expected = shaders(&plan(&materials, budget));
        let mut order: Vec<usize> = (0..materials.len()).collect();
        for seed in 0..4 {
            Rng::with_seed(seed).shuffle(&mut order);
            let shuffled: Vec<Material> = order.iter().map(|&at| materials[at].clone()).collect();
            let expected: Vec<_> = order.iter().map(|&at| expected[at]).collect();
            assert_eq!(shaders(&plan(&shuffled, budget)), expected);
        }
    }
}

#[test]
fn a_switch_holds_sixteen_and_the_rest_is_interpreted() {
    let materials: Vec<Material> = (1..=20)
        .map(|depth| {
            toml(&format!(
                "[surface]\nbase_color = '{}noise2d(texcoord = uv){}'",
                "sin(".repeat(depth),
                ")".repeat(depth)
            ))
        })
        .collect();
    let plan = plan(&materials, Some(1));
    let (interpreted, switched): (Vec<_>, Vec<_>) =
        plan.iter().partition(|assignment| assignment.shader().is_interpreter());
    assert_eq!((interpreted.len(), switched.len()), (4, 16));
    assert!(interpreted[0].explanation().contains("the budget is spent"));
    assert!(switched[0].explanation().contains("bake the pattern to an image"));
}

#[test]
fn a_later_material_rebuilds_nothing() {
    let mut renderer = images().renderer_with(|options| options.has_specializations = false);
    let image = "image(file = 'absent.png', type = 'color3', default = color3(0.5))";
    let first = add(&mut renderer, &images().unlit(image, ""));
    assert_color(&mut renderer, first, [0.5; 3]);
    let shader = renderer.library.assignment(first).unwrap().shader().clone();
    let built = renderer.library.progress().done;

    let scaled = add(&mut renderer, &images().unlit(&format!("{image} * 0.5 + 0.125"), ""));
    assert_color(&mut renderer, scaled, [0.375; 3]);
    assert_eq!(renderer.library.progress().done, built);

    let other = add(&mut renderer, &images().unlit("cos(uv.x - 0.5)", ""));
    assert_color(&mut renderer, other, [1.0; 3]);
    assert_color(&mut renderer, first, [0.5; 3]);
    assert_eq!(renderer.library.progress().done, built + 1);
    assert_eq!(renderer.library.assignment(first).unwrap().shader(), &shader);
}

#[test]
fn a_pack_whose_materials_are_interpreted_can_have_a_compute_pass() {
    let code = "@compute @workgroup_size(1)
        fn shade() { _ = mg_surface_gradient(0u, mg_point(), mg_point(), mg_point()); }";
    let mut packer = matgraph::packing::Packer::default();
    packer.shader_budget = Some(0);
    packer.passes = PassSource::all(&Script::new("pass.wgsl", code), &packer.shader, None).unwrap();
    let packed = packer.pack(&[("a".into(), toml("outputs.out = 'sin(uv)'"))], None);
    assert_eq!(packed.unwrap_or_else(|faults| panic!("{faults}")).1.shaders, 0);
}

#[test]
fn a_materials_own_code_places_its_images_once_and_clamps_nothing() {
    let own_code = |place: &str| {
        let image = |n| format!("image(file = '{n}.png', type = 'float', texcoord = place)");
        let material = images().toml(&format!(
            "[parameters]\nscale = 2.0\n[nodes]\nplace = '{place}'
            [surface]\nbase_metalness = \"{}\"\nspecular_roughness = \"{}\"",
            image(0),
            image(1)
        ));
        plan(&[material], None)[0].code().clone()
    };
    let products = |place| own_code(place).to_string().matches("vec2 = multiply").count();
    assert_eq!((products("uv"), products("uv * scale")), (0, 2));
    let shader = matgraph::compiler::Shader::from(own_code("uv"));
    let wgsl = shader.wgsl(None, &ShaderOptions::default()).unwrap();
    assert!(!wgsl.contains("3e38"), "{wgsl}");
}
