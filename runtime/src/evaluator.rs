//! Runs a material without a GPU.

use matgraph_codegen::{Dimension, Image, Machine, Point, SurfaceValues, compile};
use matgraph_graph::{Diagnostics, Material, Resolver};

use crate::textures::layers::Layers;
use crate::textures::{ImageFile, read};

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
            let file = (!sampling.texture.is_none() && sampling.texture.host_name().is_none())
                .then(|| ImageFile::of(sampling))?;
            let opened = read::open(&file.texture, resolver, &mut warnings)?;
            let state = sampling.state;
            if file.dimension != Dimension::Flat {
                let layers = warnings.keep(Layers::cut(&opened.into_image().0, &file))?;
                return Some(Image {
                    tiles: [1; 2],
                    size: [layers.side(); 2],
                    sample: Box::new(move |at| layers.sample(state, at)),
                });
            }
            let picture = opened.into_picture(&file);
            Some(Image {
                tiles: picture.tiles,
                size: [0, 1].map(|axis| picture.size[axis] / picture.tiles[axis]),
                sample: Box::new(move |[u, v, _]| picture.sample(state, [u, v])),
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
