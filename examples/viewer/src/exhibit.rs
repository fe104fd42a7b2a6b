//! What the window shows.

use std::collections::HashMap;
use std::path::Path;

use anyhow::ensure;
use matgraph::{Color, GraphBuilder, Instance, Loader, Options};
use matgraph_render::{Environment, Gpu, Mesh, Model, Renderer, Scene, ShadingPath, Sky};

pub struct Exhibit {
    pub renderer: Renderer,
    pub scene: Scene,
    model: Option<Model>,
    animation: usize,
}

impl Exhibit {
    /// A file of several materials gives a sphere for each.
    pub fn load(gpu: &Gpu, file: &Path, environment: Option<&Path>) -> anyhow::Result<Exhibit> {
        let (mut renderer, document) =
            (Renderer::new(gpu, Options::default())?, Loader::default().load(file));
        eprint!("{}", document.diagnostics);
        ensure!(!document.materials.is_empty(), "`{}` has no material that loads", file.display());
        let add = |material| renderer.library.add(material).map(Instance::from);
        let materials: Vec<Instance> =
            document.materials.iter().map(add).collect::<Result<_, _>>()?;
        let by_index: HashMap<_, _> = document
            .materials
            .iter()
            .zip(&materials)
            .filter_map(|(material, &instance)| Some((material.gltf_index()?, instance)))
            .collect();

        let mut model = (!by_index.is_empty())
            .then(|| Model::load(file))
            .transpose()?
            .filter(|model| !model.is_empty());
        let mut scene = match (&mut model, &materials[..]) {
            (Some(model), _) => model.scene(|index| by_index.get(&index).copied()),
            (None, &[only]) => Scene::sphere(only),
            (None, all) => Scene::wall(Mesh::sphere(48), all, (all.len() - 1).isqrt() + 1, 0.9),
        };
        let floor = GraphBuilder::new("floor");
        floor.surface().base_color(Color::linear(0.35, 0.35, 0.35)).roughness(0.8);
        scene.add_floor(renderer.library.add(&floor.finish()?.into())?);
        if let Some(path) = environment {
            scene.lighting.environment = Environment::Image(Sky::load(path)?.into());
        }
        Ok(Exhibit { renderer, scene, model, animation: 0 })
    }

    pub fn advance(&mut self, seconds: f64, frame: u32) {
        self.renderer.library.set_time(seconds, frame);
        if let Some(model) = &self.model {
            model.pose(
                &mut self.scene,
                self.animation.checked_rem(model.animations().count()),
                seconds as f32,
            );
        }
        eprint!("{}", self.renderer.library.take_warnings());
    }

    pub fn next_animation(&mut self) {
        self.animation += 1;
    }

    pub fn switch_path(&mut self) {
        self.scene.path = if self.scene.path == ShadingPath::Forward {
            ShadingPath::Deferred
        } else {
            ShadingPath::Forward
        };
    }
}
