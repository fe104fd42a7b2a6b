//! Runs a material without a GPU.

use matgraph_codegen::{Image, Machine, Point, SurfaceValues, compile};
use matgraph_graph::{Diagnostics, Material, Resolver};
use matgraph_store::ImageRequest;

use crate::textures::fitting::Abilities;
use crate::textures::read;
use crate::textures::sampling::Sampler;

/// A material on the CPU. It gives what `mg_surface` gives, with images at their largest level.
///
/// Whatever a host would give keeps its default.
///
/// ```
/// use matgraph::GraphBuilder;
/// use matgraph::compiler::{Evaluator, Point};
/// use matgraph::files::MemoryResolver;
///
/// let g = GraphBuilder::new("ramp");
/// g.surface().metalness(g.uv().x());
/// let evaluator = Evaluator::new(&g.finish()?.into(), &MemoryResolver::default())?;
/// let mut point = Point::default();
/// point.uv[0] = [0.25, 0.0];
/// let [surface, ..] = evaluator.shade_quad(&[(); 4].map(|()| point.clone()));
/// assert_eq!(surface.get("metalness"), Some(&[0.25][..]));
/// # Ok::<(), matgraph::Diagnostics>(())
/// ```
pub struct Evaluator {
    machine: Machine,
    warnings: Diagnostics,
}

impl Evaluator {
    /// Compiles a material, and reads its images. Fails while any of those is [pending](Diagnostics::pending).
    pub fn new(material: &Material, resolver: &dyn Resolver) -> Result<Evaluator, Diagnostics> {
        let compiled = compile(material)?;
        let mut warnings = compiled.warnings().clone();
        let machine = Machine::new(compiled, &material.values(), |sampling| {
            if sampling.texture.is_none() || sampling.texture.host_name().is_some() {
                return None;
            }
            let image = Abilities::CPU.load(
                &ImageRequest::of(sampling),
                u32::MAX,
                resolver,
                &mut warnings,
            )?;
            let (tiles, sampler) =
                (image.layout().tiles, Sampler::new(&image, sampling.dimension, sampling.state));
            Some(Image {
                tiles,
                size: image.levels.tile_size(),
                sample: Box::new(move |at| sampler.sample(at)),
            })
        })?;
        warnings.tidy();
        read::check_arrived(&warnings)?;
        Ok(Evaluator { machine, warnings })
    }

    /// The surface at two pixels of a row, then the two below them. Derivatives are the
    /// differences between these.
    pub fn shade_quad(&self, points: &[Point; 4]) -> [SurfaceValues; 4] {
        self.machine.shade_quad(points)
    }

    /// What is approximated, and the images that could not be read.
    pub fn warnings(&self) -> &Diagnostics {
        &self.warnings
    }
}
