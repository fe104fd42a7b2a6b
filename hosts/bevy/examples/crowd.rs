//! One graph from code on 10,000 entities. Each has its own values, and all share one draw call.

use bevy::core_pipeline::tonemapping::Tonemapping;
use bevy::prelude::*;
use bevy_matgraph::matgraph::{self, Diagnostics, Graph, GraphBuilder};
use bevy_matgraph::{GraphMaterial, GraphValues, MatgraphPlugin};

const SIDE: u16 = 100;

fn main() {
    App::new()
        .add_plugins((DefaultPlugins, MatgraphPlugin::default()))
        .add_systems(Startup, spawn)
        .add_systems(Update, wear_in_waves)
        .run();
}

fn worn_paint() -> Result<Graph, Diagnostics> {
    let g = GraphBuilder::new("worn_paint");
    let paint = g.param("paint", matgraph::Color::srgb(0.7, 0.1, 0.1));
    let bare = ((g.world_position() * 3.0).noise() + g.param("wear", 0.0)).smoothstep(0.45, 0.55);
    g.surface()
        .base_color(paint.mix(matgraph::Color::linear(0.56, 0.57, 0.58), bare))
        .metalness(bare);
    g.finish()
}

fn spawn(
    mut commands: Commands,
    mut meshes: ResMut<Assets<Mesh>>,
    mut materials: ResMut<Assets<GraphMaterial>>,
) -> Result {
    let (mesh, material) = (meshes.add(Cuboid::from_length(0.8)), materials.add(worn_paint()?));
    for cell in 0..SIDE * SIDE {
        let [x, z] = [cell % SIDE, cell / SIDE].map(|at| f32::from(at) - f32::from(SIDE / 2));
        commands.spawn((
            Mesh3d(mesh.clone()),
            MeshMaterial3d(material.clone()),
            GraphValues::default()
                .with("paint", Color::from(Oklcha::sequential_dispersed(cell.into()))),
            Transform::from_xyz(x, 0.0, z),
        ));
    }

    let from = |x, y, z| Transform::from_xyz(x, y, z).looking_at(Vec3::ZERO, Vec3::Y);
    commands.spawn((DirectionalLight { illuminance: 3000.0, ..default() }, from(1.0, 2.0, 1.0)));
    commands.spawn((Camera3d::default(), Tonemapping::KhronosPbrNeutral, from(0.0, 14.0, 24.0)));
    Ok(())
}

fn wear_in_waves(time: Res<Time>, mut crowd: Query<(&Transform, &mut GraphValues)>) {
    for (transform, mut values) in &mut crowd {
        values.set("wear", (transform.translation.length() * 0.3 - time.elapsed_secs()).sin());
    }
}
