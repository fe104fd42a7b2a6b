//! Materials of a `.blend` file on the model that Blender exported, against Cycles' pictures.

use std::path::Path;

use bevy::prelude::*;
use bevy_matgraph::GraphScene;

use crate::stage::Stage;

const TILE: u32 = 32;

#[test]
fn a_pattern_sits_where_cycles_has_it() {
    let mut stage = Stage::new();
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/blender");
    for name in ["materials.blend", "library.blend", "model.glb"] {
        stage.write(name, std::fs::read(folder.join(name)).unwrap());
    }
    let cycles = image::open(folder.join("cycles.png")).unwrap().into_rgba8();
    let names = std::fs::read_to_string(folder.join("names.txt")).unwrap();
    for name in ["generated", "object", "normal", "box", "linked"] {
        let material = stage.load(&format!("materials.blend#{name}"));
        let graphs = GraphScene::default().with("Top", material.clone()).with("Bottom", material);
        let scene = WorldAssetRoot(stage.load("model.glb#Scene0"));
        let root = stage.spawn((scene, graphs));
        stage.run_until(|stage| stage.world().get::<Children>(root).is_some());
        let picture = stage.settle();
        stage.world().despawn(root);

        let row = names.lines().position(|known| known == name).unwrap() as u32;
        let centre = |pixel: u32| (2 * pixel + 1) as f32 / TILE as f32 - 1.0;
        let pixels = (0..TILE).flat_map(|y| (0..TILE).map(move |x| (x, y)));
        let errors = pixels.filter_map(|(x, y)| {
            let [r, g, b, a] =
                cycles.get_pixel(x, row * TILE + y).0.map(|byte| f32::from(byte) / 255.0);
            (a == 1.0).then(|| {
                (picture.at(centre(x), -centre(y)) - Vec3::new(r, g, b)).abs().max_element()
            })
        });
        let (alike, unlike): (Vec<f32>, Vec<f32>) = errors.partition(|&error| error < 0.03);
        assert!(
            alike.len() > 400 && unlike.len() < 25,
            "`{name}` differs in {} pixels",
            unlike.len()
        );
    }
}
