//! Puts a MaterialX file on a sphere.

use bevy::core_pipeline::tonemapping::Tonemapping;
use bevy::prelude::*;
use bevy_matgraph::{GraphMaterial, MatgraphPlugin};

fn main() {
    let assets = AssetPlugin { file_path: "../../examples/materials".into(), ..default() };
    App::new()
        .add_plugins((DefaultPlugins.set(assets), MatgraphPlugin::default()))
        .add_systems(Startup, spawn)
        .run();
}

fn spawn(mut commands: Commands, assets: Res<AssetServer>, mut meshes: ResMut<Assets<Mesh>>) {
    commands.spawn((
        Mesh3d(meshes.add(Sphere::new(1.0))),
        MeshMaterial3d::<GraphMaterial>(assets.load("sea_glass.mtlx")),
    ));

    let from = |x, y, z| Transform::from_xyz(x, y, z).looking_at(Vec3::ZERO, Vec3::Y);
    commands.spawn((DirectionalLight { illuminance: 3000.0, ..default() }, from(1.0, 2.0, 1.0)));
    let sees_through_glass = bevy::pbr::ScreenSpaceTransmission::default();
    commands.spawn((
        Camera3d::default(),
        Tonemapping::KhronosPbrNeutral,
        sees_through_glass,
        from(0.0, 1.0, 4.0),
    ));
}
