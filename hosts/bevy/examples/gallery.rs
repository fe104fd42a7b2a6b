//! The materials of `examples/`. Save one of their files or images, and the window follows.

use bevy::core_pipeline::prepass::DepthPrepass;
use bevy::core_pipeline::tonemapping::Tonemapping;
use bevy::pbr::ScreenSpaceTransmission;
use bevy::prelude::*;
use bevy_matgraph::{GraphMaterial, MatgraphPlugin};

const ON_SPHERES: [&str; 15] = [
    "materials/marble.mat.toml",
    "materials/walnut.mat.toml",
    "materials/lava.mat.toml",
    "materials/glazed_tiles.mat.toml",
    "materials/rusty_iron.mat.toml",
    "materials/gold.mat.toml",
    "materials/car_paint.mat.toml",
    "materials/brushed_copper.mat.json",
    "materials/velvet.mat.toml",
    "materials/green_marble.mat.toml",
    "gallery/dissolving.mat.toml",
    "materials/tempered_steel.mat.toml",
    "materials/sea_glass.mtlx",
    "gallery/parallax.mat.toml",
    "gallery/foliage.mat.toml",
];

fn main() {
    let assets = AssetPlugin {
        file_path: "../../examples".into(),
        watch_for_changes_override: Some(true),
        ..default()
    };
    App::new()
        .add_plugins((DefaultPlugins.set(assets), MatgraphPlugin::default()))
        .add_systems(Startup, (spawn_materials, spawn_view))
        .run();
}

fn spawn_materials(
    mut commands: Commands,
    assets: Res<AssetServer>,
    mut meshes: ResMut<Assets<Mesh>>,
) -> Result {
    let material = |path| MeshMaterial3d::<GraphMaterial>(assets.load(path));
    let upright = Quat::from_rotation_x(-std::f32::consts::FRAC_PI_2);
    let sphere = meshes
        .add(Sphere::new(1.0).mesh().uv(64, 32).rotated_by(upright).with_generated_tangents()?);
    for (index, path) in ON_SPHERES.into_iter().enumerate() {
        let [column, row] = [index % 5, index / 5].map(|at| at as f32);
        let place = Transform::from_xyz(column * 2.6 - 5.2, 0.8, row * 3.2 - 3.6);
        commands.spawn((Mesh3d(sphere.clone()), material(path), place));
    }
    let ground = Plane3d::new(Vec3::Y, Vec2::splat(30.0));
    commands.spawn((Mesh3d(meshes.add(ground)), material("gallery/water.mat.toml")));
    let bed = MeshMaterial3d::<StandardMaterial>(assets.add(Color::srgb(0.6, 0.55, 0.45).into()));
    commands.spawn((Mesh3d(meshes.add(ground)), bed, Transform::from_xyz(0.0, -0.3, 0.0)));
    Ok(())
}

fn spawn_view(mut commands: Commands, mut images: ResMut<Assets<Image>>) {
    let from = |x, y, z| Transform::from_xyz(x, y, z).looking_at(Vec3::Y * 0.4, Vec3::Y);
    let sun = DirectionalLight { illuminance: 2500.0, shadow_maps_enabled: true, ..default() };
    commands.spawn((sun, from(-2.0, 4.0, 2.0)));
    let [top, horizon, bottom] =
        [Color::srgb(0.5, 0.7, 1.0), Color::WHITE, Color::srgb(0.2, 0.2, 0.2)];
    let sky = EnvironmentMapLight::hemispherical_gradient(&mut images, top, horizon, bottom);
    commands.spawn((
        (
            Camera3d::default(),
            bevy::camera::Hdr,
            Tonemapping::KhronosPbrNeutral,
            from(0.0, 8.0, 8.2),
        ),
        sky.with_intensity(600.0),
        // The water and the glass read the scene's depth and colour.
        (DepthPrepass, ScreenSpaceTransmission { steps: 2, ..default() }),
    ));
}
