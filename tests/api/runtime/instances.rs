//! Instances, their overrides, and the rows that hold them.

use fastrand::Rng;
use matgraph::animation::{Animation, Wave};
use matgraph::{Color, Error, GraphBuilder, Instance, Material, Preset};
use matgraph_render::{Frame, Mesh, Renderer, Rig, Scene};

use crate::support::stage::{add, assert_color};
use crate::support::{assert_close, files, gpu_with_bindings_of, is_close, toml};

fn glowing() -> Material {
    let g = GraphBuilder::new("glowing");
    let color = g.param("color", Color::linear(0.0, 0.0, 0.0));
    g.node("surface_unlit").with("emission_color", color).as_surface();
    g.finish().unwrap().into()
}

/// Draws each instance on a square of one pixel.
fn draw_wall(renderer: &mut Renderer, instances: &[Instance], columns: usize) -> Frame {
    let wall = Scene::wall(Mesh::square(), instances, columns, 1.0);
    renderer.draw(&wall, [columns, instances.len() / columns].map(|side| side as u32)).unwrap()
}

#[test]
fn ten_thousand_instances_with_their_own_colours_take_one_draw_call() {
    let mut renderer = files().renderer();
    let library = &mut renderer.library;
    let template = library.add(&glowing()).unwrap();
    let color = library.param::<Color>(template, "color").unwrap();
    let expected = |n: usize| [(n % 100) as f32 / 100.0, (n / 100) as f32 / 100.0, (n % 7) as f32];
    let make = |n| {
        let instance = library.instantiate(template).unwrap();
        let [r, g, b] = expected(n);
        library.set(instance, color, Color::linear(r, g, b)).unwrap();
        instance
    };
    let instances: Vec<Instance> = (0..10_000).map(make).collect();

    let frame = draw_wall(&mut renderer, &instances, 100);
    for (n, pixel) in frame.pixels().iter().enumerate() {
        assert_close(&pixel[..3], &expected(n), 1e-3);
    }
    assert_eq!((renderer.draw_calls(), renderer.library.stats().shaders), (1, 1));

    renderer.library.set(instances[4321], color, Color::linear(9.0, 8.0, 7.0)).unwrap();
    assert_close(
        &draw_wall(&mut renderer, &instances, 100).pixel(21, 43)[..3],
        &[9.0, 8.0, 7.0],
        1e-3,
    );
    assert_eq!(renderer.library.stats().uploaded_bytes, 16, "one chunk changed");
}

#[test]
fn changing_a_parameter_builds_no_pipeline() {
    let mut renderer = files().renderer();
    let material = toml("[parameters]\ngain = 2\n[outputs]\nout = 'uv.x * sqrt(gain)'");
    let template = renderer.library.add(&material).unwrap();
    // 0 and 1 are the values that a compiler would be tempted to fold.
    for gain in [4.0, 1.0, 0.0, 9.0f32] {
        renderer.library.set_by_name(template, "gain", gain).unwrap();
        let frame = renderer.draw_rig(template, Rig::Square, 1).unwrap();
        assert_eq!(frame.pixel(0, 0)[0], 0.5 * gain.sqrt());
        let stats = renderer.library.stats();
        assert_eq!((stats.templates, stats.programs, stats.shaders, stats.pipelines), (1, 1, 1, 1));
    }
}

#[test]
fn setting_tells_its_failures_apart_and_a_failure_changes_nothing() {
    let mut renderer = files().renderer();
    let library = &mut renderer.library;
    let template = library.add(&glowing()).unwrap();
    let other = library.add(&toml("[parameters]\ncolor = '#fff'\n[surface]")).unwrap();
    let instance = library.instantiate(template).unwrap();
    let red = Color::linear(1.0, 0.0, 0.0);

    assert!(library.set_by_name(instance, "color", red).is_ok());
    let misspelt = library.set_by_name(instance, "colour", red).unwrap_err();
    assert!(
        matches!(&misspelt, Error::NoSuchParameter(d) if d.help() == Some("did you mean `color`?"))
    );
    assert!(matches!(library.set_by_name(instance, "color", true), Err(Error::WrongType(_))));
    assert!(matches!(
        library.set_by_name(instance, "color", f32::NAN),
        Err(Error::InvalidValue(_))
    ));
    assert!(matches!(library.param::<f32>(template, "color"), Err(Error::WrongType(_))));
    let foreign = library.param::<Color>(other, "color").unwrap();
    assert!(matches!(library.set(instance, foreign, red), Err(Error::NoSuchParameter(_))));
    assert_eq!(library.get(instance, "color").unwrap(), &red.into());

    library.remove(instance).unwrap();
    library.collect();
    let successor = library.instantiate(template).unwrap();
    assert_eq!(successor.id(), instance.id());
    assert!(matches!(library.set_by_name(instance, "color", red), Err(Error::StaleHandle)));
}

#[test]
fn every_type_of_value_reaches_the_pixel_code_of_a_second_instance() {
    let material = toml(
        "[parameters]
         v = [0, 0, 0]\nf = 0\nm = [[0, 0, 0], [0, 0, 0], [0, 0, 0]]\nb = false\nt = { type = 'uvtransform' }
         [outputs]
         out = 'transformmatrix(in = v * ceil(uv.x), mat = m) + vec3(transformuv(transform = t), select(0, f * uv.x, b))'",
    );
    let mut renderer = files().renderer();
    let library = &mut renderer.library;
    let template = library.add(&material).unwrap();
    let instance = library.instantiate(template).unwrap();
    library.set_by_name(instance, "v", [1.0, 2.0, 3.0]).unwrap();
    library.set_by_name(instance, "f", 4).unwrap();
    library
        .set_by_name(instance, "m", [[1.0, 2.0, 3.0], [4.0, 5.0, 6.0], [7.0, 8.0, 9.0]])
        .unwrap();
    library.set_by_name(instance, "b", true).unwrap();
    library
        .set_by_name(instance, "t", matgraph::UvTransform::new([2.0, 4.0], 90.0, [100.0, 200.0]))
        .unwrap();
    let pixel = renderer.draw_rig(instance, Rig::Square, 1).unwrap().pixel(0, 0);
    assert_close(&pixel[..3], &[30.0 + 98.0, 36.0 + 201.0, 42.0 + 2.0], 1e-6);
}

const NAMES: [&str; 4] = ["varying", "plain", "layer", "flipped"];

/// What the library should hold, kept in the plainest way.
struct Model {
    instance: Instance,
    parent: Option<Instance>,
    own: [Option<f32>; 4],
}

fn resolved(models: &[Model], instance: Instance, parameter: usize) -> f32 {
    let model = models.iter().find(|model| model.instance == instance).unwrap();
    let inherited = || Some(resolved(models, model.parent?, parameter));
    model.own[parameter].or_else(inherited).unwrap_or([0.25, 0.5, 1.0, 0.0][parameter])
}

fn edit(renderer: &mut Renderer, models: &mut Vec<Model>, rng: &mut Rng) {
    let (at, parameter) = (rng.usize(..models.len()), rng.usize(..4));
    let (instance, library) = (models[at].instance, &mut renderer.library);
    match rng.u8(..10) {
        0..3 => {
            let child = library.instantiate(instance).unwrap();
            models.push(Model { instance: child, parent: Some(instance), own: [None; 4] });
        }
        3 if at > 0 => {
            library.remove(instance).unwrap();
            let removed = models.remove(at);
            for child in models.iter_mut().filter(|model| model.parent == Some(instance)) {
                child.parent = removed.parent;
                child.own = std::array::from_fn(|index| child.own[index].or(removed.own[index]));
            }
        }
        4 => {
            library.clear(instance, NAMES[parameter]).unwrap();
            models[at].own[parameter] = None;
        }
        _ => {
            let number = if parameter == 3 { f32::from(rng.bool()) } else { rng.f32() };
            let value =
                if parameter == 3 { matgraph::Value::from(number > 0.5) } else { number.into() };
            library.set_by_name(instance, NAMES[parameter], value).unwrap();
            models[at].own[parameter] = Some(number);
        }
    }
}

#[test]
fn random_edits_of_a_tree_of_instances_draw_what_each_inherits() {
    edit_at_random(&mut files().renderer(), 7, |_, _| {});
}

#[test]
fn they_do_so_over_many_pages_and_on_devices_with_other_pages() {
    let [small, smaller] = [8192, 2048].map(gpu_with_bindings_of);
    for (seed, shader_budget) in [(1, None), (2, Some(0))] {
        let mut options = files().options();
        (options.shader_budget, options.grace_frames) = (shader_budget, 2);
        let mut renderer = Renderer::new(&smaller, options).unwrap();
        let mut most_pages = 0;
        edit_at_random(&mut renderer, seed, |renderer, round| {
            most_pages = most_pages.max(renderer.library.stats().bind_groups);
            if round == 15 && shader_budget.is_none() {
                renderer.rebuild(&small).unwrap();
            }
        });
        assert!(most_pages > 3, "{most_pages}");
    }
}

fn edit_at_random(renderer: &mut Renderer, seed: u64, mut between: impl FnMut(&mut Renderer, u32)) {
    // Each parameter reaches another segment of the row, and the switch picks another program.
    let material = toml(
        "[parameters]\nvarying = 0.25\nplain = 0.5\nlayer = 1
         [switches]\nflipped = false
         [nodes]
         glow = { op = 'uniform_edf', color = 'vec3(select(varying * uv.x, varying + uv.x, flipped), 1, 0)' }
         dimmed = { op = 'generalized_schlick_edf', base = 'glow', color0 = 'layer', color90 = 'layer' }
         [surface]\nmodel = 'surface'\nedf = 'dimmed'\nopacity = 'plain'\n[state]\npreset = 'blended'",
    );
    let root: Instance = renderer.library.add(&material).unwrap().into();
    renderer.library.wait();
    renderer.library.collect();
    let empty = renderer.library.stats().value_bytes;
    let mut models = vec![Model { instance: root, parent: None, own: [None; 4] }];
    let mut rng = Rng::with_seed(seed);
    for round in 0..20 {
        between(renderer, round);
        for _ in 0..15 {
            edit(renderer, &mut models, &mut rng);
        }
        for model in &models {
            let [varying, plain, layer, flipped] =
                [0, 1, 2, 3].map(|p| resolved(&models, model.instance, p));
            let red = if flipped > 0.5 { varying + 0.5 } else { varying * 0.5 };
            let expected = [red * layer * plain, layer * plain, 0.0, plain];
            let found = renderer.draw_rig(model.instance, Rig::Sun, 1).unwrap().pixel(0, 0);
            assert!(
                is_close(&found, &expected, 1e-5),
                "round {round}: {found:?}, expected {expected:?}"
            );
        }
    }
    for model in models[1..].iter() {
        renderer.library.remove(model.instance).unwrap();
    }
    for name in NAMES.iter() {
        renderer.library.clear(root, name).unwrap();
    }
    // The root keeps the rows of its last look until the new one has been drawn.
    renderer.draw_rig(root, Rig::Sun, 1).unwrap();
    renderer.library.collect();
    assert_eq!(renderer.library.stats().value_bytes, empty);
}

const LAYERED: &str = "format = 1\n[parameters]\na = 1\nb = 2\nunused = 0\n[switches]\nswap = false\n\
    [surface]\nmodel = 'surface_unlit'\nemission_color = 'select(vec3(a, b, uv.x), vec3(b, a, 0), swap)'";

#[test]
fn a_duplicate_keeps_the_parent_and_leaves_the_original() {
    let mut renderer = files().renderer();
    let template = add(
        &mut renderer,
        &files().loader().load_bytes("base.mat.toml", LAYERED).into_material().unwrap(),
    );
    let library = &mut renderer.library;
    let deepest = (0..2000).fold(template, |parent, _| library.instantiate(parent).unwrap());
    library.set_by_name(deepest, "a", 5.0).unwrap();
    let copy = library.duplicate(deepest).unwrap();
    library.set_by_name(deepest, "a", 6.0).unwrap();
    library.set_by_name(template, "b", 7.0).unwrap();
    assert_color(&mut renderer, copy, [5.0, 7.0, 0.5]);
    assert_color(&mut renderer, deepest, [6.0, 7.0, 0.5]);
}

#[test]
fn an_instance_lists_its_parameters_and_saves_as_an_instance_file() {
    let (files, mut renderer) = (files().with("base.mat.toml", LAYERED), files().renderer());
    let base = files.loader().load("base.mat.toml").into_material().unwrap();
    let template = add(&mut renderer, &base);
    let library = &mut renderer.library;
    let instance = library.instantiate(template).unwrap();
    library.set_by_name(instance, "a", 3.0).unwrap();
    let [own, inherited] =
        [instance, template].map(|instance| library.parameters(instance).unwrap());
    let listed: Vec<_> = own
        .iter()
        .map(|setting| (setting.is_overridden, setting.descriptor.is_read, setting.offsets.len()))
        .collect();
    assert_eq!(listed, [(true, true, 1), (false, true, 1), (false, false, 0), (false, true, 0)]);
    assert_eq!(own[0].value, &3.0.into());
    assert_ne!(own[0].offsets, inherited[0].offsets);

    library.set_by_name(instance, "swap", true).unwrap();
    library.set_state(instance, Preset::Masked).unwrap();
    library.animate(instance, "b", Animation::wave(Wave::Sawtooth, [0.0, 8.0], 2.0, 0.0)).unwrap();
    let mut saved = Material::instance_of("mine", base, "base.mat.toml".as_ref());
    library.save_into(instance, &mut saved).unwrap();
    let text = saved.to_toml("mine.mat.toml");
    assert!(text.contains("base.mat.toml") && !text.contains("unused"), "{text}");
    let loaded = add(
        &mut renderer,
        &files.loader().load_bytes("mine.mat.toml", text).into_material().unwrap(),
    );
    renderer.library.set_time(1.0, 0);
    assert_color(&mut renderer, loaded, [4.0, 3.0, 0.0]);
    assert_eq!(renderer.library.state(loaded).unwrap().preset(), Preset::Masked);
}

#[test]
fn scattered_changes_all_reach_the_table() {
    let mut renderer = files().renderer();
    let template = add(&mut renderer, &files().unlit("grey", "[parameters]\ngrey = 0.0"));
    let instances: Vec<Instance> =
        (0..4000).map(|_| renderer.library.instantiate(template).unwrap()).collect();
    for &instance in instances.iter() {
        renderer.library.set_by_name(instance, "grey", 0.125).unwrap();
    }
    renderer.library.upload().unwrap();
    for (step, &instance) in instances.iter().step_by(100).enumerate() {
        renderer.library.set_by_name(instance, "grey", step as f32).unwrap();
    }
    for (index, grey) in [(100, 1.0), (101, 0.125), (3900, 39.0)] {
        assert_color(&mut renderer, instances[index], [grey; 3]);
    }
}
