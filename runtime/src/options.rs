//! What a host fixes when it makes a library.

use std::sync::Arc;
use std::time::Duration;

use matgraph_codegen::{ShaderOptions, Tier};
#[cfg(not(all(target_arch = "wasm32", target_os = "unknown")))]
use matgraph_graph::DirectoryResolver as DefaultResolver;
use matgraph_graph::Resolver;

#[cfg(all(target_arch = "wasm32", target_os = "unknown"))]
use crate::fetching::FetchResolver as DefaultResolver;
use crate::jobs::{DEFAULT_EXECUTOR, Executor, Scheduler};

/// The settings of a [`Library`](crate::Library). Start from the default, and set fields.
///
/// ```
/// use matgraph::{Feature, Library, Options, Tier, wgpu};
///
/// fn library(device: &wgpu::Device, queue: &wgpu::Queue) -> Library {
///     let mut options = Options::default();
///     options.tier = Tier::Portable;
///     options.shader_budget = Some(8);
///     options.shader.features = vec![Feature::flag("skinned")];
///     Library::new(device, queue, options)
/// }
/// ```
#[derive(Clone)]
#[non_exhaustive]
pub struct Options {
    /// The bind group, the origin of texture coordinates, and the host's features and names.
    pub shader: ShaderOptions,
    /// The highest tier to use. A device that lacks it gets the best that it has.
    pub tier: Tier,
    /// How many textures the host's passes bind in one stage. The default is 4.
    pub host_textures: u32,
    /// How many samplers the host's passes bind in one stage. The default is 4.
    pub host_samplers: u32,
    /// How many images the bindless tier holds, if the device allows. The default is 4,096.
    pub bindless_images: u32,
    /// Where images are read. By default, the file system, or in a browser a `FetchResolver`.
    pub resolver: Arc<dyn Resolver>,
    /// The smallest mip level that is made and sampled; 0 is the whole image. By default, all are.
    pub max_mip_level: u32,
    /// For how many calls of `upload` something is kept after its last user has gone. The default
    /// is 60.
    pub grace_frames: u32,
    /// The most shaders for each pass, besides the interpreter. By default there is no limit, and
    /// with 0 everything that can be is interpreted.
    pub shader_budget: Option<usize>,
    /// The most pipelines for each pass. They go to what is drawn most, and the rest share wider
    /// ones. Each shader has one in each of its render states, even past the budget. By default there
    /// is no limit, and with 0 nothing is specialised.
    pub pipeline_budget: Option<usize>,
    /// Whether programs merge into supersets where that is cheap, as they do by default.
    pub has_supersets: bool,
    /// Whether materials get pipelines with just their own code and lobes, as they do by default.
    pub has_specializations: bool,
    /// Whether Mesa's software driver gets code and plans that work round its faults, as it does by
    /// default. Without them, tests on that driver run just what a GPU runs.
    pub has_driver_workarounds: bool,
    /// A cache of this device that the host made from an earlier run's data. By default the
    /// library makes an empty one, where the device has the feature.
    pub pipeline_cache: Option<wgpu::PipelineCache>,
    /// What runs a slow job on another thread, such as one of the host's job system. Jobs that read
    /// files take at most half of the cores. By default, pipelines are built in rayon's global pool,
    /// and files are read in a pool of the library's.
    pub executor: Executor,
    /// Takes the place of the executor, for a host that wants each job's kind and priority.
    pub scheduler: Option<Scheduler>,
    /// How long `upload` may keep starting jobs in a browser, which has no threads to run them on.
    /// The default is 4 ms. At least one job runs in each frame.
    pub job_budget: Duration,
    /// The most samples, from 1 to 16, for every image that is filtered linearly. The default is 1,
    /// which is trilinear. A node that asks for anisotropy always gets 16.
    pub anisotropy: u16,
    /// The most bytes of images on the GPU. With a budget, each image's small levels come first, and
    /// larger ones by [what is on screen](crate::Library::report_screen_size). By default there is
    /// none, and every image loads whole.
    pub image_budget: Option<u64>,
    /// Under an image budget, the most bytes that one frame copies to textures. The default is 8 MiB.
    pub upload_budget: u64,
    /// A quality setting: larger 2D images, arrays and cubes start at the first mip level that is at
    /// most this wide and high. By default there is no cap.
    pub max_image_side: Option<u32>,
}

impl Default for Options {
    fn default() -> Options {
        Options {
            shader: ShaderOptions::default(),
            tier: Tier::Bindless,
            host_textures: 4,
            host_samplers: 4,
            bindless_images: 4096,
            resolver: Arc::new(DefaultResolver::default()),
            max_mip_level: u32::MAX,
            grace_frames: 60,
            shader_budget: None,
            pipeline_budget: None,
            has_supersets: true,
            has_specializations: true,
            has_driver_workarounds: true,
            pipeline_cache: None,
            executor: DEFAULT_EXECUTOR.clone(),
            scheduler: None,
            job_budget: Duration::from_millis(4),
            anisotropy: 1,
            image_budget: None,
            upload_budget: 8 << 20,
            max_image_side: None,
        }
    }
}
