//! Draws a crowd in which each entity has its own colour and a tenth change in every frame, with
//! `StandardMaterial`, `shadewire-bevy` and our material.
//!
//! Arguments: `--entities N`, `--rounds N`, `--height PIXELS`, or `--tiny` for a check that it runs.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use bevy::app::TaskPoolOptions;
use bevy::camera::RenderTarget;
use bevy::core_pipeline::core_3d::Opaque3d;
use bevy::core_pipeline::tonemapping::Tonemapping;
use bevy::diagnostic::{DiagnosticPath, DiagnosticsStore};
use bevy::ecs::schedule::SingleThreadedExecutor;
use bevy::ecs::system::RunSystemOnce;
use bevy::log::LogPlugin;
use bevy::prelude::*;
use bevy::render::diagnostic::RenderDiagnosticsPlugin;
use bevy::render::error_handler::RenderErrorHandler;
use bevy::render::pipelined_rendering::PipelinedRenderingPlugin;
use bevy::render::render_phase::ViewBinnedRenderPhases;
use bevy::render::render_resource::{CachedRenderPipelineId, PipelineCache};
use bevy::render::renderer::{RenderAdapterInfo, RenderDevice};
use bevy::render::{RenderApp, RenderPlugin};
use bevy::window::ExitCondition;
use bevy::winit::WinitPlugin;
use bevy_matgraph::matgraph::{self, GraphBuilder};
use bevy_matgraph::{GraphMaterial, GraphValues, MatgraphPlugin};
use shadewire_bevy::{FromMtlx, ShadewireAssets, ShadewireMaterial, ShadewirePlugin};

const DOCUMENT: &str = r#"<materialx version="1.39">
  <gltf_pbr name="paint" type="surfaceshader">
    <input name="base_color" type="color3" value="0.5, 0.5, 0.5" />
    <input name="metallic" type="float" value="0" />
    <input name="roughness" type="float" value="0.5" />
  </gltf_pbr>
  <surfacematerial name="Paint" type="material">
    <input name="surfaceshader" type="surfaceshader" nodename="paint" />
  </surfacematerial>
</materialx>"#;

const CHANGING_SHARE: usize = 10;
/// The frames of each kind in a round. The first few are not timed, since they fill the caches.
const ROUND_FRAMES: usize = 8;
const UNTIMED_FRAMES: usize = 3;
/// No round starts after this.
const MOST_TIME: Duration = Duration::from_secs(30);

#[derive(Clone, Copy)]
struct Size {
    entities: usize,
    rounds: usize,
    height: u32,
}

/// Gives an entity a colour.
type Painter = Box<dyn Fn(&mut World, Entity, LinearRgba)>;

struct Contender {
    name: &'static str,
    add_plugin: fn(&mut App),
    /// Gives each entity its material.
    dress: fn(&mut World, &[Entity]) -> Painter,
}

/// One contender's app, with the milliseconds of its frames so far.
struct Run {
    name: &'static str,
    app: App,
    crowd: Vec<Entity>,
    paint: Painter,
    frame_count: usize,
    still: Vec<f64>,
    changing: Vec<f64>,
    gpu: Vec<f64>,
}

fn main() {
    let arguments: Vec<String> = std::env::args().collect();
    let is_tiny = arguments.iter().any(|word| word == "--tiny");
    let number =
        |flag: &str, full: usize, tiny: usize| match arguments.iter().position(|word| word == flag)
        {
            Some(at) => arguments
                .get(at + 1)
                .and_then(|word| word.parse().ok())
                .expect("a whole number follows the flag"),
            None if is_tiny => tiny,
            None => full,
        };
    let size = Size {
        entities: number("--entities", 10_000, 100).max(1),
        rounds: number("--rounds", 16, 1).max(1),
        height: number("--height", 1080, 36).max(1) as u32,
    };

    let contenders = [
        Contender { name: "one shared material", add_plugin: |_| {}, dress: dress_alike },
        Contender { name: "StandardMaterial", add_plugin: |_| {}, dress: dress_in_standard },
        Contender {
            name: "shadewire-bevy",
            add_plugin: |app| _ = app.add_plugins(ShadewirePlugin),
            dress: dress_in_shadewire,
        },
        Contender { name: "bevy_matgraph", add_plugin: add_matgraph, dress: dress_in_graph },
    ];
    let mut runs = contenders.map(|contender| Run::new(&contender, size));
    // The apps take turns, so that a change in the machine's speed reaches all alike.
    let start = Instant::now();
    for _ in (0..size.rounds).take_while(|_| start.elapsed() < MOST_TIME) {
        runs.iter_mut().for_each(Run::round);
    }
    report(&runs, size);
}

fn report(runs: &[Run; 4], size: Size) {
    let [floor, standard, shadewire, ours] = runs;
    let adapter = &floor.app.world().resource::<RenderAdapterInfo>().name;
    let (entities, height, frames) = (size.entities, size.height, floor.still.len());
    println!("{adapter}: {entities} entities, {height} pixels high, medians of {frames} frames");
    println!(
        "| Material | Still frame | Changing frame | For the changes | GPU | Draw calls | Pipelines |"
    );
    println!("|---|--:|--:|--:|--:|--:|--:|");
    let for_changes = |run: &Run| median(&run.changing) - median(&run.still);
    let over_floor = |run: &Run| median(&run.changing) - median(&floor.changing);
    for run in runs {
        let [still, changing, gpu] =
            [&run.still, &run.changing, &run.gpu].map(|times| median(times));
        let (name, changes, draws) = (run.name, for_changes(run), run.draws());
        let pipelines = draws.iter().collect::<HashSet<_>>().len();
        let draws = draws.len();
        println!(
            "| {name} | {still:.2} ms | {changing:.2} ms | {changes:.2} ms | {gpu:.3} ms | {draws} | {pipelines} |"
        );
    }
    let share = |time: &dyn Fn(&Run) -> f64| time(ours) / time(standard).min(time(shadewire));
    println!("Our CPU time for the changes is {:.3} of the faster peer's.", share(&for_changes));
    println!(
        "Our CPU time beyond one shared material is {:.3} of the faster peer's.",
        share(&over_floor)
    );
    println!(
        "Our GPU time is {:.3} of StandardMaterial's.",
        median(&ours.gpu) / median(&standard.gpu)
    );
}

fn color(seed: usize) -> LinearRgba {
    Oklcha::sequential_dispersed(seed as u32).into()
}

fn add_matgraph(app: &mut App) {
    let mut plugin = MatgraphPlugin::default();
    plugin.warms_interpreter = false;
    app.add_plugins(plugin);
}

/// What a frame costs without any work for materials.
fn dress_alike(world: &mut World, crowd: &[Entity]) -> Painter {
    let material = MeshMaterial3d(world.add_asset::<StandardMaterial>(StandardMaterial::default()));
    world.insert_batch(crowd.iter().map(|&entity| (entity, material.clone())));
    Box::new(|_, _, _| {})
}

fn dress_in_assets<M: Material>(
    world: &mut World,
    crowd: &[Entity],
    material: M,
    paint: impl Fn(&mut M, LinearRgba) + 'static,
) -> Painter {
    for &entity in crowd {
        let handle = world.add_asset::<M>(material.clone());
        world.entity_mut(entity).insert(MeshMaterial3d(handle));
    }
    Box::new(move |world, entity, color| {
        let id = world.get::<MeshMaterial3d<M>>(entity).expect("it is dressed").id();
        paint(&mut world.resource_mut::<Assets<M>>().get_mut(id).expect("it has a handle"), color);
    })
}

fn dress_in_standard(world: &mut World, crowd: &[Entity]) -> Painter {
    dress_in_assets(world, crowd, StandardMaterial::default(), |material, color| {
        material.base_color = color.into()
    })
}

fn dress_in_shadewire(world: &mut World, crowd: &[Entity]) -> Painter {
    let build = |mut assets: ShadewireAssets| {
        ShadewireMaterial::from_mtlx(DOCUMENT, None, &default(), default(), &mut assets)
            .expect("the document is valid")
    };
    let built = world.run_system_once(build).expect("its plugin is there");
    let mut names = built.reflection.uniforms.iter().map(|uniform| uniform.name.to_string());
    let name = names.find(|name| name.ends_with("base_color")).expect("values are uniforms");
    dress_in_assets(world, crowd, built.material, move |material, color| {
        let value = shadewire::Value::Color3(color.to_f32_array_no_alpha());
        material.extension.set_uniform(&built.reflection, &name, &value).expect("it is a colour");
    })
}

fn dress_in_graph(world: &mut World, crowd: &[Entity]) -> Painter {
    let g = GraphBuilder::new("paint");
    let color = g.param("base_color", matgraph::Color::linear(0.5, 0.5, 0.5));
    g.gltf_surface()
        .base_color(color)
        .metallic(0.0)
        .roughness(g.param("roughness", 0.5))
        .as_surface();
    let material =
        MeshMaterial3d(world.add_asset::<GraphMaterial>(g.finish().expect("the graph is valid")));
    world.insert_batch(
        crowd.iter().map(|&entity| (entity, (material.clone(), GraphValues::default()))),
    );
    Box::new(|world, entity, color| {
        world.get_mut::<GraphValues>(entity).expect("it is dressed").set("base_color", color)
    })
}

/// An app that runs its systems one after the other, so that the time of a frame is CPU time.
fn scene(contender: &Contender, size: Size) -> App {
    let plugins = DefaultPlugins
        .set(TaskPoolPlugin { task_pool_options: TaskPoolOptions::with_num_threads(1) })
        .set(AssetPlugin { watch_for_changes_override: Some(false), ..default() })
        .set(WindowPlugin {
            primary_window: None,
            exit_condition: ExitCondition::DontExit,
            ..default()
        })
        .set(RenderPlugin { synchronous_pipeline_compilation: true, ..default() });
    let mut app = App::new();
    app.add_plugins(
        plugins
            .disable::<WinitPlugin>()
            .disable::<LogPlugin>()
            .disable::<PipelinedRenderingPlugin>(),
    )
    .add_plugins(RenderDiagnosticsPlugin)
    .insert_resource(RenderErrorHandler(|error, _, _| panic!("{}", error.description)));
    (contender.add_plugin)(&mut app);
    app.finish();
    app.cleanup();
    for sub_app in app.sub_apps_mut().iter_mut() {
        for (_, schedule) in sub_app.world_mut().resource_mut::<Schedules>().iter_mut() {
            schedule.set_executor(SingleThreadedExecutor::new());
        }
    }

    let world = app.world_mut();
    let image = Image::new_target_texture(
        size.height * 16 / 9,
        size.height,
        wgpu::TextureFormat::Rgba8UnormSrgb,
        None,
    );
    let target = RenderTarget::from(world.add_asset::<Image>(image));
    // The crowd fills a picture that is 9 units high.
    let lens = PerspectiveProjection { fov: 2.0 * 0.25_f32.atan(), ..default() };
    let view = (Projection::from(lens), Transform::from_xyz(0.0, 0.0, 18.0));
    world.spawn((Camera3d::default(), target, view, Msaa::Off, Tonemapping::KhronosPbrNeutral));
    world.spawn((
        DirectionalLight::default(),
        Transform::from_xyz(1.0, 2.0, 3.0).looking_at(Vec3::ZERO, Vec3::Y),
    ));
    for x in [-6.0, -2.0, 2.0, 6.0] {
        world.spawn((PointLight::default(), Transform::from_xyz(x, 0.0, 3.0)));
    }
    app
}

impl Run {
    fn new(contender: &Contender, size: Size) -> Run {
        let mut app = scene(contender, size);
        let world = app.world_mut();
        let columns = (size.entities as f32 * 16.0 / 9.0).sqrt().ceil() as usize;
        let spacing = 16.0 / columns as f32;
        let mesh = Mesh3d(world.add_asset(Sphere::new(spacing * 0.6).mesh().uv(12, 8)));
        let spawn = |index: usize| {
            let cell = Vec2::new((index % columns) as f32, (index / columns) as f32) + 0.5;
            let place = cell * spacing - Vec2::new(8.0, 4.5);
            world.spawn((mesh.clone(), Transform::from_translation(place.extend(0.0)))).id()
        };
        let crowd: Vec<Entity> = (0..size.entities).map(spawn).collect();
        let paint = (contender.dress)(world, &crowd);
        for (index, &entity) in crowd.iter().enumerate() {
            paint(world, entity, color(index));
        }

        let (still, changing, gpu) = default();
        let mut run =
            Run { name: contender.name, app, crowd, paint, frame_count: 0, still, changing, gpu };
        let mut quiet_frames = 0;
        while quiet_frames < UNTIMED_FRAMES {
            run.frame(&[]);
            quiet_frames =
                if run.cache().waiting_pipelines().next().is_some() { 0 } else { quiet_frames + 1 };
        }
        let draws = run.draws();
        let is_drawn = !draws.is_empty()
            && draws.iter().all(|&id| run.cache().get_render_pipeline(id).is_some());
        assert!(is_drawn, "{} has drawn nothing", run.name);
        run
    }

    fn round(&mut self) {
        let still: Vec<f64> = (0..ROUND_FRAMES).map(|_| self.frame(&[])).collect();
        self.still.extend(&still[UNTIMED_FRAMES..]);
        let gpu_path = DiagnosticPath::new("render/main_opaque_pass_3d/elapsed_gpu");
        for number in 0..ROUND_FRAMES {
            let chosen = self
                .crowd
                .iter()
                .enumerate()
                .skip(self.frame_count % CHANGING_SHARE)
                .step_by(CHANGING_SHARE);
            let changes: Vec<_> =
                chosen.map(|(index, &entity)| (entity, color(index + self.frame_count))).collect();
            let time = self.frame(&changes);
            if number >= UNTIMED_FRAMES {
                self.changing.push(time);
                let diagnostics = self.app.world().resource::<DiagnosticsStore>();
                self.gpu.extend(diagnostics.get(&gpu_path).and_then(|own| own.value()));
            }
        }
    }

    /// The milliseconds of the changes and the frame. The wait for the GPU comes after those.
    fn frame(&mut self, changes: &[(Entity, LinearRgba)]) -> f64 {
        let start = Instant::now();
        for &(entity, color) in changes {
            (self.paint)(self.app.world_mut(), entity, color);
        }
        self.app.update();
        let elapsed = start.elapsed();
        let device = self.app.world().resource::<RenderDevice>();
        device.poll(wgpu::PollType::wait_indefinitely()).expect("the device lives");
        self.frame_count += 1;
        elapsed.as_secs_f64() * 1e3
    }

    fn cache(&self) -> &PipelineCache {
        self.app.sub_app(RenderApp).world().resource()
    }

    /// The pipeline of each draw call. A multi-draw counts as one.
    fn draws(&self) -> Vec<CachedRenderPipelineId> {
        let phases =
            self.app.sub_app(RenderApp).world().resource::<ViewBinnedRenderPhases<Opaque3d>>();
        let phase = phases.values().next().expect("there is one camera");
        let sets = phase
            .multidrawable_meshes
            .keys()
            .chain(phase.batchable_meshes.keys().map(|key| &key.0));
        sets.map(|set| set.pipeline).collect()
    }
}

/// NaN if there are no values, as for the GPU time of an adapter without timestamps.
fn median(values: &[f64]) -> f64 {
    let mut values = values.to_vec();
    values.sort_by(f64::total_cmp);
    values.get(values.len() / 2).copied().unwrap_or(f64::NAN)
}
