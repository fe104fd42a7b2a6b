//! Builds packs: first the graphs, then their images, and then the compiler's cache.
//!
//! - The same input gives the same bytes and the same warnings, whatever is reused from the
//!   previous build.
//! - A packed material draws as its source does, apart from compression, whatever an instance
//!   overrides.
//! - The output is replaced in one step, and never overwrites a file that an input reads.

mod atomic;
mod baking;
mod compress;
mod contents;
mod encoders;
mod files;
mod guard;
mod images;
mod mip_rules;
mod profile;
mod project;
mod spool;
mod usage;

use std::path::PathBuf;
use std::sync::Arc;

use matgraph_codegen::{CacheInputs, PassSource, ShaderOptions, switch_values};
use matgraph_graph::packed::{Layout, MaterialFile};
use matgraph_graph::{Code, Diagnostic, Diagnostics, Loader, Material, Pack, ParameterKind};

pub use self::atomic::write_atomically;
use self::baking::Baker;
pub use self::guard::OutputGuard;
pub use self::profile::Profile;
pub use self::project::{Project, ProjectLibrary};
use self::spool::Spool;

const MOST_DECLARED_VARIANTS: usize = 1 << 16;

/// The settings of a build. Start from the default, and set fields.
///
/// ```
/// use matgraph::packing::Packer;
/// use matgraph::{GraphBuilder, Material, Pack};
///
/// let g = GraphBuilder::new("chalk");
/// g.surface().roughness(g.param("roughness", 0.9));
/// let chalk = Material::from(g.finish()?);
/// let (bytes, report) = Packer::default().pack(&[("chalk".into(), chalk.clone())], None)?;
/// assert_eq!(report.shaders, 1);
/// assert_eq!(Pack::from_bytes("game.mglib", bytes)?.material("chalk")?, chalk);
/// # Ok::<(), matgraph::Diagnostics>(())
/// ```
#[derive(Clone)]
#[non_exhaustive]
pub struct Packer {
    /// What reads the materials and their images.
    pub loader: Loader,
    /// Folders of MaterialX definitions that [`build`](Packer::build) uses after the loader's own.
    /// [`Loader::add_library`] says how they are read.
    pub node_libraries: Vec<PathBuf>,
    /// The formats that a search of a directory takes too, besides those that the loader asks for.
    pub also: Vec<matgraph_graph::SceneFormat>,
    /// The game's features and names. If the game has others, it ignores the cache, and compiles
    /// materials as it adds them.
    pub shader: ShaderOptions,
    /// The shader budget, as the game's [`Options`](crate::Options) have it.
    pub shader_budget: Option<usize>,
    /// The most pipelines for each pass. A library that uses the pack starts on those.
    pub pipeline_budget: Option<usize>,
    /// The variants of the game's passes, whose WGSL is then validated and kept. By default, none.
    pub passes: Vec<PassSource>,
    /// The name of a material, and switches whose every combination is built besides those in use.
    pub variants: Vec<(String, Vec<String>)>,
    /// Whether images that are read together become composites, as they do by default.
    pub makes_composites: bool,
    /// Whether images get block compression, as they do by default.
    pub compresses: bool,
    /// The GPUs that images are compressed for. By default, desktop ones.
    pub profile: Profile,
    /// Whether a masked material's opacity image is scaled in each mip level, so that the same share of
    /// it stays. By default it is not, and leaves and fences thin out in the distance.
    pub keeps_coverage: bool,
    /// Whether the mip levels of a roughness image take in the bumps that its material's normal map
    /// loses there. By default they do not, and distant metal may sparkle.
    pub roughens_bumps: bool,
    /// Is called with how many images are done, and how many there are.
    pub progress: Arc<dyn Fn(usize, usize) + Send + Sync>,
}

/// What a build made.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct PackReport {
    /// Materials, instances included.
    pub materials: usize,
    /// Distinct programs in the cache.
    pub programs: usize,
    /// The shaders of the merge plan.
    pub shaders: usize,
    /// The distinct WGSL modules of those shaders in all passes.
    pub pass_variants: usize,
    /// Images, composites included.
    pub images: usize,
    /// How many of the images the previous build did not have.
    pub new_images: usize,
    /// The size of the library.
    pub bytes: usize,
    /// Whether the result equals the previous build, whose file is then left alone.
    pub is_unchanged: bool,
    /// What is approximated, and the images that could not be read.
    pub warnings: Diagnostics,
}

impl Default for Packer {
    fn default() -> Packer {
        Packer {
            loader: Loader::default(),
            node_libraries: Vec::new(),
            also: Vec::new(),
            shader: ShaderOptions::default(),
            shader_budget: None,
            pipeline_budget: None,
            passes: Vec::new(),
            variants: Vec::new(),
            makes_composites: true,
            compresses: true,
            profile: Profile::default(),
            keeps_coverage: false,
            roughens_bumps: false,
            progress: Arc::new(|_, _| {}),
        }
    }
}

impl Packer {
    /// The bytes of a library. Each material comes with the path of its file from the library's root.
    /// What has not changed is taken from `previous`, and the bytes are the same without it.
    pub fn pack(
        &self,
        materials: &[(String, Material)],
        previous: Option<&Pack>,
    ) -> Result<(Vec<u8>, PackReport), Diagnostics> {
        let materials: Vec<_> = materials
            .iter()
            .map(|(path, material)| (MaterialFile { path, distinct_path: path }, material))
            .collect();
        let mut bytes = Vec::new();
        let report = self.pack_files(&materials, previous, Spool::in_memory(), |layout, _| {
            layout.write(|part| {
                bytes.extend(part);
                Ok(())
            })
        })?;
        Ok((bytes, report))
    }

    fn has_mip_rules(&self) -> bool {
        self.keeps_coverage || self.roughens_bumps
    }

    /// Packs some files, and gives the finished pack to `save`.
    fn pack_files(
        &self,
        materials: &[(MaterialFile<'_>, &Material)],
        previous: Option<&Pack>,
        spool: Spool,
        save: impl FnOnce(&Layout<'_>, &PackReport) -> Result<(), Diagnostic>,
    ) -> Result<PackReport, Diagnostics> {
        let mut report = PackReport { materials: materials.len(), ..PackReport::default() };
        let layers = usage::layer_names(materials.iter().map(|&(_, material)| material));
        let pack = contents::write(
            self,
            materials,
            &Baker::new(self, previous, spool, layers),
            &mut report,
        )?;
        crate::textures::read::check_arrived(&report.warnings)?;

        let mut variants = pack.materials().collect::<Result<Vec<_>, _>>()?;
        for (name, switches) in &self.variants {
            variants.extend(combinations(pack.material(name)?, switches)?);
        }
        let plan = CacheInputs {
            options: &self.shader,
            budget: self.shader_budget,
            pipeline_budget: self.pipeline_budget,
            passes: &self.passes,
            variants: &variants,
        };
        let (cache, counts) = plan.write(&pack, previous)?;
        let layout = pack.layout(&cache, self.loader.resolver().limits().file_bytes)?;
        [report.programs, report.shaders, report.pass_variants] = counts;
        report.bytes = layout.length().try_into().unwrap_or(usize::MAX);
        report.is_unchanged = previous.is_some_and(|previous| layout.is_file_of(previous));
        report.warnings.tidy();
        save(&layout, &report)?;
        Ok(report)
    }
}

/// A material in every combination of some of its switches.
fn combinations(material: Material, switches: &[String]) -> Result<Vec<Material>, Diagnostic> {
    let (graph, mut all) = (material.graph().clone(), vec![material]);
    for name in switches {
        let switch = &graph.parameters()[graph.find_parameter(name)?.index()];
        if switch.kind != ParameterKind::Switch {
            return Err(Diagnostic::error(
                Code::TypeMismatch,
                format!("`{name}` of `{}` is no switch", graph.name()),
            )
            .with_help("declare variants of switches only"));
        }
        let values = switch_values(switch);
        if all.len() * values.len() > MOST_DECLARED_VARIANTS {
            let error = Diagnostic::error(
                Code::Limit,
                format!(
                    "over {MOST_DECLARED_VARIANTS} variants of `{}` are declared",
                    graph.name()
                ),
            );
            return Err(
                error.with_help("name fewer switches; a variant that is not packed still draws")
            );
        }
        let pairs = all
            .iter()
            .flat_map(|material| values.iter().map(|value| (material.clone(), value.clone())));
        all = pairs
            .map(|(mut material, value)| material.set(name, value).map(|()| material))
            .collect::<Result<_, _>>()?;
    }
    Ok(all)
}
