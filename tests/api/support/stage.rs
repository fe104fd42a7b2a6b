//! Short ways to put flat squares in front of a camera.

use matgraph::{Instance, Material, Options};
use matgraph_render::glam::{Mat4, Vec3};
use matgraph_render::{
    Camera, Environment, Frame, Mesh, Object, Renderer, Rig, Scene, bake_on_cpu,
};

use crate::support::{Files, GPU, SIZE, assert_close, is_close};

/// The camera is so far from the origin, where it sees from -1 to 1.
pub const DISTANCE: f32 = 10.0;

impl Files {
    /// A material that shows `color`. `rest` has the file's other tables, or more of `[surface]`.
    pub fn unlit(&self, color: &str, rest: &str) -> Material {
        self.toml(&format!(
            "[surface]\nmodel = 'surface_unlit'\nemission_color = \"{color}\"\n{rest}"
        ))
    }

    /// Adds the materials together, and checks that each bakes as it does on the CPU.
    #[track_caller]
    pub fn assert_all_bake_alike(
        &self,
        renderer: &mut Renderer,
        materials: &[Material],
        tolerance: f32,
    ) -> Vec<Instance> {
        let added: Vec<_> = materials.iter().map(|material| add(renderer, material)).collect();
        for (seed, (material, &instance)) in materials.iter().zip(&added).enumerate() {
            let gpu = renderer.draw_rig(instance, Rig::Square, SIZE).unwrap();
            let cpu = bake_on_cpu(&self.evaluator(material), SIZE);
            let is_alike =
                is_close(gpu.pixels().as_flattened(), cpu.pixels().as_flattened(), tolerance);
            let shader = renderer.library.assignment(instance).unwrap().explanation();
            assert!(is_alike, "seed {seed}: {shader}\n{}", material.to_toml("random.mat.toml"));
        }
        added
    }

    pub fn renderer_with(&self, change: impl FnOnce(&mut Options)) -> Renderer {
        let mut options = self.options();
        change(&mut options);
        Renderer::new(&GPU, options).unwrap()
    }
}

pub fn add(renderer: &mut Renderer, material: &Material) -> Instance {
    renderer.library.add(material).unwrap_or_else(|error| panic!("{error}")).into()
}

/// Squares that fill the picture, each at its z, in the dark.
pub fn layers(squares: &[(Instance, f32)]) -> Scene {
    let object = |&(material, z): &(Instance, f32)| {
        Object::new(
            0,
            Mat4::from_translation(z * Vec3::Z) * Mat4::from_scale(Vec3::splat(1.0 - z / DISTANCE)),
            material,
        )
    };
    let mut scene = Scene::new(
        vec![Mesh::square()],
        squares.iter().map(object).collect(),
        Camera::facing(1.0, DISTANCE),
    );
    scene.lighting.environment = Environment::Uniform(Vec3::ZERO);
    scene.lighting.sun.irradiance = Vec3::ZERO;
    scene
}

pub fn draw(renderer: &mut Renderer, scene: &Scene, side: u32) -> Frame {
    renderer.draw(scene, [side; 2]).unwrap_or_else(|error| panic!("{error}"))
}

/// Checks the colour at the centre of a scene.
#[track_caller]
pub fn assert_shows(renderer: &mut Renderer, scene: &Scene, expected: [f32; 3]) {
    assert_close(&draw(renderer, scene, 3).pixel(1, 1)[..3], &expected, 3e-3);
}

/// Checks the colour at the centre of a material, where uv is 0.5.
#[track_caller]
pub fn assert_color(renderer: &mut Renderer, material: Instance, expected: [f32; 3]) {
    assert_shows(renderer, &layers(&[(material, 0.0)]), expected);
}

/// Checks every pixel's colour against a formula of x and y, which run from -1 to 1.
#[track_caller]
pub fn assert_picture(frame: &Frame, tolerance: f32, expected: impl Fn(f32, f32) -> [f32; 3]) {
    let side = frame.size()[0];
    let centre = |pixel: u32| (2 * pixel + 1) as f32 / side as f32 - 1.0;
    for (x, y) in (0..side).flat_map(|y| (0..side).map(move |x| (x, y))) {
        let found = frame.pixel(x, y);
        let expected = expected(centre(x), -centre(y));
        assert!(
            is_close(&found[..3], &expected, tolerance),
            "at ({x}, {y}): {found:?}, expected {expected:?}"
        );
    }
}

/// The share of the pixels in which two pictures differ.
pub fn difference(a: &Frame, b: &Frame, tolerance: f32) -> f32 {
    let unlike =
        a.pixels().iter().zip(b.pixels()).filter(|(a, b)| !is_close(&a[..3], &b[..3], tolerance));
    unlike.count() as f32 / a.pixels().len() as f32
}
