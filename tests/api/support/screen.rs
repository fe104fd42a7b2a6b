//! Passes that cover a small target with one material, as a host's own would.

use std::sync::{Arc, LazyLock, Mutex};

use matgraph::{Instance, Job, Library, Material, Options, Pass, PassDescriptor, Script, wgpu};
use matgraph_render::{Frame, Gpu};

use crate::support::{Files, GPU};

pub const COLOR: wgpu::TextureFormat = wgpu::TextureFormat::Rgba16Float;
pub const SIDE: u32 = 8;

/// A pass without targets. `code` follows a vertex stage that covers the screen, and the function `glow`.
pub fn screen_pass(code: &str) -> PassDescriptor {
    let source = format!(
        "#include \"matgraph/fullscreen\"
        fn glow(s: MgScreen) -> vec4f {{
            var p = mg_point();
            p.uv0 = s.uv;
            return vec4f(mg_surface(s.material, p).emission, mg_coverage(s.material, p));
        }}
        {code}"
    );
    PassDescriptor::new("screen", Script::new("screen.wgsl", &source))
}

/// A pass that writes the emission and the coverage.
pub fn glow_pass() -> PassDescriptor {
    screen_pass("@fragment fn shade(s: MgScreen) -> @location(0) vec4f { return glow(s); }")
        .color_target(COLOR)
}

/// The targets of one render pass, each of which starts as zeros.
#[derive(Default)]
pub struct Targets<'t> {
    pub colors: &'t [&'t wgpu::TextureView],
    pub resolved: Option<&'t wgpu::TextureView>,
    /// Depth starts as 1 unless it is kept.
    pub depth: Option<&'t wgpu::TextureView>,
    pub keeps_depth: bool,
    pub multiview_mask: Option<std::num::NonZeroU32>,
}

impl Targets<'_> {
    pub fn render(&self, gpu: &Gpu, draw: impl FnOnce(&mut wgpu::RenderPass<'_>)) {
        let mut encoder = gpu.device.create_command_encoder(&Default::default());
        let color = |&view| {
            Some(wgpu::RenderPassColorAttachment {
                view,
                depth_slice: None,
                resolve_target: self.resolved,
                ops: Default::default(),
            })
        };
        let load = if self.keeps_depth { wgpu::LoadOp::Load } else { wgpu::LoadOp::Clear(1.0) };
        draw(&mut encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &self.colors.iter().map(color).collect::<Vec<_>>(),
            depth_stencil_attachment: self.depth.map(|view| {
                wgpu::RenderPassDepthStencilAttachment {
                    view,
                    depth_ops: Some(wgpu::Operations { load, store: wgpu::StoreOp::Store }),
                    stencil_ops: view
                        .texture()
                        .format()
                        .has_stencil_aspect()
                        .then(Default::default),
                }
            }),
            multiview_mask: self.multiview_mask,
            ..Default::default()
        }));
        gpu.queue.submit([encoder.finish()]);
    }
}

/// What `draw` leaves in a new colour target.
pub fn picture(gpu: &Gpu, draw: impl FnOnce(&mut wgpu::RenderPass<'_>)) -> Frame {
    let target = gpu.target(COLOR, [SIDE; 2], 1).unwrap();
    Targets { colors: &[&target], ..Default::default() }.render(gpu, draw);
    gpu.read(target.texture()).unwrap()
}

pub fn centre(frame: &Frame) -> [f32; 3] {
    let [r, g, b, _] = frame.pixel(SIDE / 2, SIDE / 2);
    [r, g, b]
}

/// Draws a material over the target, if it has a batch.
pub fn cover(
    library: &mut Library,
    material: Instance,
    pass: Pass,
    drawing: &mut wgpu::RenderPass<'_>,
) {
    if let Some(batch) = library.batch(material, pass).unwrap() {
        library.bind(batch, drawing).unwrap();
        drawing.draw(0..3, material.id()..material.id() + 1);
    }
}

/// One frame of a material, and the colour at its centre.
pub fn show(library: &mut Library, material: Instance, pass: Pass) -> [f32; 3] {
    library.upload().unwrap();
    centre(&picture(&GPU, |drawing| cover(library, material, pass, drawing)))
}

/// The jobs of a library, which run only when they are told to.
#[derive(Clone, Default)]
pub struct HeldJobs(pub Arc<Mutex<Vec<Job>>>);

impl HeldJobs {
    pub fn run(&self) {
        let jobs = std::mem::take(&mut *self.0.lock().unwrap());
        jobs.into_iter().for_each(Job::run);
    }
}

impl Files {
    /// A library that builds each pipeline when it is asked for.
    pub fn blocking_library(&self, gpu: &Gpu, change: impl FnOnce(&mut Options)) -> Library {
        let mut options = self.options();
        change(&mut options);
        let mut library = Library::new(&gpu.device, &gpu.queue, options);
        library.set_blocking(true);
        library
    }

    pub fn held_library(&self, change: impl FnOnce(&mut Options)) -> (Library, HeldJobs) {
        let (mut options, jobs) = (self.options(), HeldJobs::default());
        change(&mut options);
        let queue = jobs.clone();
        options.scheduler = Some(Arc::new(move |job| queue.0.lock().unwrap().push(job)));
        (Library::new(&GPU.device, &GPU.queue, options), jobs)
    }
}

/// A pass that lights a flat surface with our own BRDF.
pub fn lit_pass() -> PassDescriptor {
    let code = "#include \"matgraph/shading\"
        @fragment fn shade(s: MgScreen) -> @location(0) vec4f {
            var p = mg_point();
            p.uv0 = s.uv;
            let shading = mg_shading(mg_surface(s.material, p), vec3f(0.6, 0.0, 0.8));
            return vec4f(mg_shade_emission(shading) + mg_shade_light(shading, vec3f(-0.48, 0.36, 0.8)), 1.0);
        }";
    screen_pass(code).color_target(COLOR)
}

/// The colour that a general pipeline gives a material in the [`lit_pass`].
pub fn on_general_pipeline(material: &Material) -> [f32; 3] {
    static GENERAL: LazyLock<Mutex<Library>> = LazyLock::new(|| {
        crate::support::files()
            .blocking_library(&GPU, |options| options.has_specializations = false)
            .into()
    });
    let library = &mut *GENERAL.lock().unwrap();
    let (pass, template) = (library.add_pass(lit_pass()).unwrap(), library.add(material).unwrap());
    show(library, template.into(), pass)
}
