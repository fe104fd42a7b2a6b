//! Bakes a material to texture maps, or to a glTF model that holds them.

mod baking;
mod glb;
mod images;
mod losses;
mod padding;

use std::path::{Path, PathBuf};

use matgraph::{Code, Diagnostic, Diagnostics, Material, Options};
use matgraph_render::glam::Mat4;
use matgraph_render::{
    Camera, Error, Gpu, Lobes, Mesh, Model, Object, Renderer, Scene, Unwrapping,
};

use self::baking::Baked;
use self::images::{Image, Map};

/// The longest side of a map. A bake of this size takes 2 GiB.
pub const LARGEST_SIZE: u32 = 4096;
/// The most samples along each side of a texel.
pub const MOST_SAMPLES: u32 = 4;

/// The names of the maps, and what their channels hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layout {
    /// Occlusion, roughness and metalness in one map, and normals with green up.
    Gltf,
    /// The same map, and normals with green down.
    Unreal,
    /// Metalness, occlusion and smoothness in red, green and alpha, and normals with green up.
    Unity,
}

/// How to bake.
#[derive(Clone, Copy, Debug)]
pub struct Export {
    /// The side of each map, up to [`LARGEST_SIZE`].
    pub size: u32,
    /// The samples along each side of a texel, up to [`MOST_SAMPLES`].
    pub samples: u32,
    /// How many texels each island of a mesh grows by.
    pub padding: u32,
    /// That of a folder of maps. A model always has glTF's.
    pub layout: Layout,
}

/// The result of a bake, which the caller writes.
pub struct Exported {
    /// Each path, and its contents.
    pub files: Vec<(PathBuf, Vec<u8>)>,
    /// What the files cannot hold, and the scales that a reader must apply.
    pub warnings: Diagnostics,
}

impl Default for Export {
    fn default() -> Export {
        Export { size: 1024, samples: 2, padding: 16, layout: Layout::Gltf }
    }
}

impl Export {
    /// Bakes over a model's first texture coordinates, or else over the unit square. `output` is a
    /// model if it ends in `.glb`, and else a folder.
    pub fn run(
        &self,
        gpu: &Gpu,
        options: Options,
        material: &Material,
        model: Option<&mut Model>,
        output: &Path,
    ) -> Result<Exported, Error> {
        pollster::block_on(self.run_async(gpu, options, material, model, output))
    }

    /// As [`run`](Export::run), for a browser, which cannot block. Poll it once a frame.
    pub async fn run_async(
        &self,
        gpu: &Gpu,
        options: Options,
        material: &Material,
        model: Option<&mut Model>,
        output: &Path,
    ) -> Result<Exported, Error> {
        self.check(material)?;
        let mut renderer = Renderer::new(gpu, options)?;
        let instance = renderer.library.add(material)?.into();
        let has_height = material.graph().outputs().any(|output| output.0 == "height");
        let height = has_height.then(|| material.showing("height")).transpose()?;
        let height = height.map(|height| renderer.library.add(&height)).transpose()?;
        let has_mesh = model.is_some();
        let scene = match model {
            Some(model) => model.scene(|_| Some(instance)),
            None => Scene::new(
                vec![Mesh::square()],
                vec![Object::new(0, Mat4::IDENTITY, instance)],
                Camera::facing(1.0, 5.0),
            ),
        };
        let is_model = output.extension().is_some_and(|own| own.eq_ignore_ascii_case("glb"));
        let mut unwrapping = Unwrapping::new(&mut renderer, &scene, self.size)?;
        // The square then lies as Blender's own plane does.
        unwrapping.is_z_up = !has_mesh;
        if is_model {
            unwrapping.kept = Lobes(Lobes::COAT.0 | Lobes::TRANSMISSION.0);
        }
        let baked =
            Baked::new(self, &mut renderer, &unwrapping, instance, height.map(Into::into)).await?;
        if baked.covered == 0.0 {
            let fault = Diagnostic::error(Code::Incomplete, "the mesh covers no texel of the maps")
                .with_help("unwrap it, so that its first texture coordinates lie from 0 to 1");
            return Err(Diagnostics::from(fault).into());
        }

        let mut warnings = Diagnostics::default();
        warnings.extend(losses::of_baking(renderer.library.take_warnings()));
        let inputs = unwrapping.inputs(&renderer, instance)?;
        warnings.extend(losses::of_material(material, inputs, has_mesh));
        warnings.extend(losses::of_surface(&baked, unwrapping.kept, is_model));
        warnings.extend(losses::of_meshes(&scene, &baked, is_model));
        let layout = if is_model { Layout::Gltf } else { self.layout };
        let images = images::of(&baked, layout, material.state(), is_model);
        let files = if is_model {
            vec![(output.to_owned(), glb::write(material, &scene, &baked, &images))]
        } else {
            let name = file_stem(material.name());
            let file = |image: Image| (output.join(layout.file_name(&name, image.map)), image.png);
            images.into_iter().map(file).collect()
        };
        Ok(Exported { files, warnings })
    }

    fn check(&self, material: &Material) -> Result<(), Diagnostics> {
        let (graph, name) = (material.graph(), material.name());
        let (message, help) = if !(1..=LARGEST_SIZE).contains(&self.size) {
            (
                format!("a map cannot have a side of {}", self.size),
                format!("use 1 to {LARGEST_SIZE}"),
            )
        } else if !(1..=MOST_SAMPLES).contains(&self.samples) {
            (
                format!("a texel cannot take {} samples a side", self.samples),
                format!("use 1 to {MOST_SAMPLES}"),
            )
        } else if graph.shader().is_some() || graph.target().is_some() {
            (
                format!("`{name}` has no surface to bake"),
                "`matgraph bake` draws one of its outputs".to_owned(),
            )
        } else {
            return Ok(());
        };
        Err(Diagnostic::error(Code::Unsupported, message).with_help(help).into())
    }
}

impl Layout {
    fn file_name(self, name: &str, map: Map) -> String {
        let endings = match map {
            Map::Color => ["basecolor", "BC", "BaseMap"],
            Map::Factors => ["orm", "ORM", "MaskMap"],
            Map::Normal => ["normal", "N", "Normal"],
            Map::Emission => ["emissive", "E", "Emission"],
            Map::Height => ["height", "H", "Height"],
            Map::Opacity => ["opacity", "Opacity", "Opacity"],
            Map::Coat | Map::Transmission => unreachable!("only a model has these"),
        };
        let prefix = if self == Layout::Unreal { "T_" } else { "" };
        format!("{prefix}{name}_{}.png", endings[self as usize])
    }
}

/// A material chooses its name, so only plain letters of it reach a path.
fn file_stem(name: &str) -> String {
    let plain = name.chars().map(|letter| if letter.is_alphanumeric() { letter } else { '_' });
    let stem: String = plain.take(60).collect();
    if stem.is_empty() { "material".to_owned() } else { stem }
}
