//! What the window shows.

use std::collections::HashMap;
use std::path::Path;

use anyhow::ensure;
use matgraph::{
    Color, GraphBuilder, Instance, Loader, Material, Options, Preset, Template, Watcher,
};
use matgraph_render::{Environment, Gpu, Mesh, Model, Renderer, Scene, ShadingPath, Sky};

pub struct Exhibit {
    pub renderer: Renderer,
    pub scene: Scene,
    watcher: Watcher,
    model: Option<Model>,
    animation: usize,
    /// The materials that the model's animations move, as they were loaded.
    animated: Vec<(Material, Template)>,
}

impl Exhibit {
    /// A file of several materials gives a sphere for each.
    pub fn load(gpu: &Gpu, file: &Path, environment: Option<&Path>) -> anyhow::Result<Exhibit> {
        let mut renderer = Renderer::new(gpu, Options::default())?;
        let mut watcher = Watcher::new(Loader::default());
        let loaded = watcher.add(&mut renderer.library, file);
        eprint!("{}", loaded.diagnostics);
        ensure!(!loaded.added.is_empty(), "`{}` has no material that loads", file.display());
        let materials: Vec<Instance> = loaded.added.iter().map(|entry| entry.1.into()).collect();
        let by_index: HashMap<_, Instance> = loaded
            .added
            .iter()
            .filter_map(|(material, template)| Some((material.gltf_index()?, (*template).into())))
            .collect();
        renderer.warm(
            loaded.added.iter().map(|entry| entry.0.state()).chain([Preset::Opaque.into()]),
        )?;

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
        let animated =
            loaded.added.into_iter().filter(|entry| !entry.0.clips().is_empty()).collect();
        let mut exhibit = Exhibit { renderer, scene, watcher, model, animation: 0, animated };
        exhibit.play_clips();
        Ok(exhibit)
    }

    pub fn advance(&mut self, seconds: f64, frame: u32) {
        eprint!("{}", self.watcher.update(&mut self.renderer.library).diagnostics);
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
        self.play_clips();
    }

    /// Lets the materials follow the model's present animation.
    fn play_clips(&mut self) {
        let count = self.model.iter().flat_map(Model::animations).count();
        let Some(playing) = self.animation.checked_rem(count) else { return };
        let library = &mut self.renderer.library;
        for (material, template) in &self.animated {
            // The clip that plays comes last, since others may move the same parameters.
            let mut clips = Vec::from_iter(material.clips());
            clips.sort_by_key(|clip| clip.gltf_index() == Some(playing));
            for clip in clips {
                for (name, animation) in clip.animations() {
                    let changed = match material.get(name) {
                        Ok(rest) if clip.gltf_index() != Some(playing) => {
                            library.set_by_name(*template, name, rest.clone())
                        }
                        _ => library.animate(*template, name, animation.clone()),
                    };
                    changed.unwrap_or_else(|error| eprintln!("{error}"));
                }
            }
        }
    }

    pub fn switch_path(&mut self) {
        self.scene.path = if self.scene.path == ShadingPath::Forward {
            ShadingPath::Deferred
        } else {
            ShadingPath::Forward
        };
    }
}
