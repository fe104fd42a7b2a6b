//! An app without a window, with a folder of assets and a camera that sees from -1 to 1 at z = 0.

use std::sync::{Mutex, Once};
use std::time::{Duration, Instant};

use bevy::app::PluginGroupBuilder;
use bevy::camera::RenderTarget;
use bevy::core_pipeline::tonemapping::{DebandDither, Tonemapping};
use bevy::light::DirectionalLightShadowMap;
use bevy::log::{Level, LogPlugin, tracing_subscriber};
use bevy::prelude::*;
use bevy::render::error_handler::RenderErrorHandler;
use bevy::render::pipelined_rendering::PipelinedRenderingPlugin;
use bevy::render::render_asset::RenderAssets;
use bevy::render::render_resource::{CachedPipelineState, PipelineCache};
use bevy::render::texture::GpuImage;
use bevy::render::{RenderApp, RenderPlugin};
use bevy::window::ExitCondition;
use bevy::winit::WinitPlugin;
use bevy_matgraph::{GraphMaterial, GraphStatus, MatgraphPlugin};

use crate::picture::Picture;

const SIDE: u32 = 96;
/// Only a hang takes so long.
const PATIENCE: Duration = Duration::from_secs(120);

/// The warnings and errors of every app in the process.
static LOG: Mutex<String> = Mutex::new(String::new());

/// A material that shows the colour `glow`, whatever the light.
pub const GLOW: &str = "parameters.glow = { type = 'color3', default = [1, 0, 0] }
surface = { model = 'surface_unlit', emission_color = 'glow' }";

pub struct Stage {
    pub app: App,
    pub camera: Entity,
    target: Handle<Image>,
    folder: tempfile::TempDir,
    file_count: usize,
}

struct LogWriter;

impl std::io::Write for LogWriter {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        let text = String::from_utf8_lossy(bytes);
        eprint!("{text}");
        *LOG.lock().unwrap() += &text;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}

pub fn times_logged(words: &str) -> usize {
    LOG.lock().unwrap().matches(words).count()
}

impl Stage {
    /// Pipelines are built within the frame, and the interpreter's never.
    pub fn new() -> Stage {
        let mut plugin = MatgraphPlugin::default();
        plugin.warms_interpreter = false;
        Stage::with(plugin, |bevys| {
            bevys.set(RenderPlugin { synchronous_pipeline_compilation: true, ..default() })
        })
    }

    pub fn with(
        plugin: MatgraphPlugin,
        change: fn(PluginGroupBuilder) -> PluginGroupBuilder,
    ) -> Stage {
        static START_LOG: Once = Once::new();
        START_LOG.call_once(|| {
            tracing_subscriber::fmt().with_max_level(Level::WARN).with_writer(|| LogWriter).init();
        });
        let folder = tempfile::tempdir().unwrap();
        let assets = AssetPlugin { file_path: folder.path().display().to_string(), ..default() };
        let window = WindowPlugin {
            primary_window: None,
            exit_condition: ExitCondition::DontExit,
            ..default()
        };
        let bevys = change(DefaultPlugins.set(assets).set(window));
        let mut app = App::new();
        app.add_plugins(
            bevys
                .disable::<WinitPlugin>()
                .disable::<LogPlugin>()
                .disable::<PipelinedRenderingPlugin>(),
        )
        .add_plugins(plugin)
        .insert_resource(ClearColor(Color::BLACK))
        .insert_resource(GlobalAmbientLight::NONE)
        .insert_resource(DirectionalLightShadowMap { size: 512 })
        .insert_resource(RenderErrorHandler(|error, _, _| panic!("{}", error.description)));
        app.finish();
        app.cleanup();

        let image = Image::new_target_texture(SIDE, SIDE, wgpu::TextureFormat::Rgba16Float, None);
        let target = app.world_mut().add_asset(image);
        let mut stage = Stage { app, camera: Entity::PLACEHOLDER, target, folder, file_count: 0 };
        stage.set_camera(());
        stage
    }

    /// Replaces the camera by one with these components.
    pub fn set_camera(&mut self, components: impl Bundle) {
        let (old, target) = (self.camera, RenderTarget::from(self.target.clone()));
        _ = self.world().try_despawn(old);
        let lens = PerspectiveProjection { fov: 2.0 * 0.25f32.atan(), ..default() };
        let view = (
            Camera3d::default(),
            target,
            Projection::from(lens),
            Transform::from_xyz(0.0, 0.0, 4.0),
        );
        let plain = (bevy::camera::Hdr, Tonemapping::None, DebandDither::Disabled, Msaa::Off);
        self.camera = self.world().spawn((view, plain)).insert(components).id();
    }

    pub fn world(&mut self) -> &mut World {
        self.app.world_mut()
    }

    pub fn render_world(&mut self) -> &mut World {
        self.app.sub_app_mut(RenderApp).world_mut()
    }

    pub fn status(&self) -> GraphStatus {
        *self.app.world().resource()
    }

    pub fn add<A: Asset>(&mut self, asset: impl Into<A>) -> Handle<A> {
        self.world().add_asset(asset)
    }

    pub fn load<A: Asset>(&mut self, path: &str) -> Handle<A> {
        self.world().load_asset(path.to_owned())
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        std::fs::write(self.folder.path().join(name), bytes).unwrap();
    }

    pub fn write_png(&self, name: &str, side: u32, texel: impl Fn(u32, u32) -> [u8; 4]) {
        let image = image::RgbaImage::from_fn(side, side, |x, y| texel(x, y).into());
        image.save(self.folder.path().join(name)).unwrap();
    }

    /// Loads a native file with this text.
    pub fn graph(&mut self, toml: &str) -> MeshMaterial3d<GraphMaterial> {
        self.file_count += 1;
        let name = format!("graph{}.mat.toml", self.file_count);
        self.write(&name, format!("format = 1\n{toml}"));
        MeshMaterial3d(self.load(&name))
    }

    pub fn standard(&mut self, material: StandardMaterial) -> MeshMaterial3d<StandardMaterial> {
        MeshMaterial3d(self.add(material))
    }

    pub fn sphere(&mut self) -> Mesh3d {
        Mesh3d(self.add(Sphere::new(0.8).mesh().uv(32, 16).with_generated_tangents().unwrap()))
    }

    /// A square that faces the camera.
    pub fn square(&mut self, side: f32) -> Mesh3d {
        Mesh3d(self.add(Rectangle::from_length(side)))
    }

    pub fn spawn(&mut self, components: impl Bundle) -> Entity {
        self.world().spawn(components).id()
    }

    pub fn insert(&mut self, entity: Entity, components: impl Bundle) {
        self.world().entity_mut(entity).insert(components);
    }

    /// Runs frames until the condition holds.
    #[track_caller]
    pub fn run_until(&mut self, mut is_done: impl FnMut(&mut Stage) -> bool) {
        let start = Instant::now();
        loop {
            self.app.update();
            if is_done(self) {
                return;
            }
            assert!(start.elapsed() < PATIENCE, "nothing came of waiting: {:?}", self.status());
            std::thread::sleep(Duration::from_millis(5));
        }
    }

    /// Runs frames until everything is loaded and built, and gives the last.
    #[track_caller]
    pub fn settle(&mut self) -> Picture {
        let mut quiet_frames = 0;
        self.run_until(|stage| {
            let cache = stage.render_world().resource::<PipelineCache>();
            let is_building = cache.waiting_pipelines().next().is_some();
            quiet_frames =
                if stage.status().is_settled() && !is_building { quiet_frames + 1 } else { 0 };
            quiet_frames > 3
        });
        self.picture()
    }

    /// Whether Bevy has failed to build any pipeline.
    pub fn has_broken_pipeline(&mut self) -> bool {
        let cache = self.render_world().resource::<PipelineCache>();
        cache.pipelines().any(|pipeline| matches!(pipeline.state, CachedPipelineState::Err(_)))
    }

    /// The last frame.
    pub fn picture(&mut self) -> Picture {
        let target = self.target.id();
        let world = self.render_world();
        Picture::read(
            &world.resource::<RenderAssets<GpuImage>>().get(target).unwrap().texture_view,
            world,
        )
    }

    pub fn next_frame(&mut self) -> Picture {
        self.app.update();
        self.picture()
    }

    /// The settled picture with one more entity, which then goes again.
    #[track_caller]
    pub fn picture_with(&mut self, components: impl Bundle) -> Picture {
        let entity = self.spawn(components);
        let picture = self.settle();
        assert!(!self.has_broken_pipeline(), "a pipeline failed");
        self.world().despawn(entity);
        picture
    }

    /// A sun, a point light and a spot light, and some ambient light.
    pub fn add_lights(&mut self) {
        let from = |x, y, z| Transform::from_xyz(x, y, z).looking_at(Vec3::ZERO, Vec3::Y);
        self.spawn((DirectionalLight { illuminance: 1500.0, ..default() }, from(1.0, 2.0, 2.0)));
        self.spawn((PointLight { intensity: 150_000.0, ..default() }, from(-2.0, 0.0, 2.0)));
        self.spawn((SpotLight { intensity: 150_000.0, ..default() }, from(1.0, -2.0, 2.0)));
        self.world().insert_resource(GlobalAmbientLight::default());
    }
}
