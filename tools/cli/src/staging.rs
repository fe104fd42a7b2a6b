//! What `render` puts around a material or a model.

use std::cell::RefCell;
use std::path::{Path, PathBuf};

use anyhow::ensure;
use matgraph::state::Compare;
use matgraph::{Color, GraphBuilder, Instance, Library, RenderState, Template};
use matgraph_render::glam::{Mat4, Vec3};
use matgraph_render::{Environment, Mesh, Model, Object, Renderer, Scene, ShadingPath, Sky};

use crate::output::Report;
use crate::{drawing, files, inputs, models};

#[derive(clap::Args)]
pub struct Staging {
    /// Shade through a G-buffer
    #[arg(long)]
    deferred: bool,
    /// A glTF model to put the material on, in place of the sphere
    #[arg(long, value_name = "MODEL")]
    pub mesh: Option<PathBuf>,
    /// Add a floor, and shadows
    #[arg(long)]
    floor: bool,
    /// A latitude-longitude .hdr or .exr file, in place of the studio
    #[arg(long, value_name = "FILE")]
    environment: Option<PathBuf>,
    /// A material to apply as a post effect; repeat it for more
    #[arg(long, value_name = "FILE")]
    post: Vec<PathBuf>,
    /// The time, for animations
    #[arg(long, value_name = "SECONDS", default_value_t = 0.0, allow_negative_numbers = true, value_parser = seconds)]
    pub time: f32,
}

/// The default is the bare studio.
#[derive(Default)]
pub struct Stage {
    is_deferred: bool,
    floor: Option<Instance>,
    environment: Option<Environment>,
    post: Vec<Instance>,
    pub model: RefCell<Option<Model>>,
}

fn seconds(text: &str) -> anyhow::Result<f32> {
    let seconds: f32 = text.parse()?;
    ensure!(seconds.is_finite(), "it is not a finite number");
    Ok(seconds)
}

/// Nothing else marks the stencil buffer, so a material passes its test of it.
fn unclipped(library: &mut Library, template: Template) -> anyhow::Result<Instance> {
    let Some(mut stencil) = library.state(template)?.stencil else { return Ok(template.into()) };
    stencil.compare = Compare::Always;
    let mut state = RenderState::default();
    state.stencil = Some(stencil);
    let instance = library.instantiate(template)?;
    library.set_state(instance, state)?;
    Ok(instance)
}

fn grey(renderer: &mut Renderer) -> anyhow::Result<Instance> {
    let g = GraphBuilder::new("grey");
    g.surface().base_color(Color::linear(0.35, 0.35, 0.35)).roughness(0.8);
    Ok(renderer.library.add(&g.finish()?.into())?.into())
}

/// A model or else a sphere of the material, or a grey sphere inside the box of a decal.
pub fn sphere(
    renderer: &mut Renderer,
    template: Template,
    model: Option<&mut Model>,
) -> anyhow::Result<Scene> {
    let material = unclipped(&mut renderer.library, template)?;
    if let Some(model) = model {
        return Ok(model.scene(|_| Some(material)));
    }
    if renderer.library.target(material)? != Some("decal") {
        return Ok(Scene::sphere(material));
    }
    let mut scene = Scene::sphere(grey(renderer)?);
    scene.meshes.push(Mesh::cube().into());
    scene.objects.push(Object::new(1, Mat4::from_translation(0.5 * Vec3::Z), material));
    Ok(scene)
}

impl Staging {
    /// Claims the path of the picture, which must be none of the files that the stage reads.
    pub fn claim(&self, output: &Path) -> anyhow::Result<()> {
        if let Some(environment) = &self.environment {
            files::guard().add_input(environment);
        }
        if let Some(mesh) = &self.mesh {
            files::guard().add_document(mesh);
        }
        for effect in &self.post {
            files::guard().add_document(effect);
        }
        Ok(files::guard().claim(output)?)
    }

    pub fn build(&self, renderer: &mut Renderer, report: &Report) -> anyhow::Result<Stage> {
        renderer.library.set_time(self.time.into(), 0);
        let mut stage = Stage { is_deferred: self.deferred, ..Stage::default() };
        stage.model = self.mesh.as_deref().map(models::load_mesh).transpose()?.into();
        stage.floor = self.floor.then(|| grey(renderer)).transpose()?;
        stage.environment = self
            .environment
            .as_deref()
            .map(Sky::load)
            .transpose()?
            .map(|sky| Environment::Image(sky.into()));
        for path in &self.post {
            stage.post.push(
                drawing::add(renderer, &inputs::load_one(path, None, report)?, report)?.into(),
            );
        }
        Ok(stage)
    }
}

impl Stage {
    /// Whether nothing is behind the subject.
    pub fn is_bare(&self) -> bool {
        self.floor.is_none() && self.environment.is_none()
    }

    pub fn dress(&self, mut scene: Scene) -> Scene {
        if let Some(floor) = self.floor {
            scene.add_floor(floor);
        }
        scene.lighting.environment = self.environment.clone().unwrap_or(Environment::Studio);
        if self.environment.is_some() {
            scene.lighting.sun.irradiance = Vec3::ZERO;
        }
        scene.path = if self.is_deferred { ShadingPath::Deferred } else { ShadingPath::Forward };
        Scene { post: self.post.clone(), ..scene }
    }
}
