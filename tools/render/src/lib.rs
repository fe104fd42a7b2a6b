//! A small renderer, written against the public API of `matgraph` alone.
//!
//! It draws scenes forward or deferred, and single materials on the rigs that conformance tests use.
//!
//! A browser cannot block, so there only [`Renderer::present`] and the `async` functions draw.
//!
//! It is an example to read, and the renderer of the command and the editor. Its own API is not stable.

mod error;
mod frame;
mod geometry;
mod gpu;
mod layers;
mod lighting;
mod mesh;
mod model;
mod passes;
mod readback;
mod recording;
mod resources;
mod rig;
mod scene;
mod sheet;
mod sky;
mod unwrap;
mod waiting;

pub use glam;
use matgraph::{Instance, Library, Options, RenderState};

pub use self::error::Error;
pub use self::frame::{FileFormat, Frame, to_srgb};
pub use self::gpu::Gpu;
pub use self::lighting::{Backdrop, Environment, Fog, Lighting, PointLight, Sun};
pub use self::mesh::{Mesh, Vertex};
pub use self::model::Model;
pub use self::passes::{forward_source, mesh_sources, shader_options};
use self::recording::Recording;
use self::resources::Resources;
use self::rig::Rigs;
pub use self::rig::{Rig, bake_on_cpu};
pub use self::scene::{Camera, Channel, Object, Scene, ShadingPath, checkers};
pub use self::sheet::contact_sheet;
pub use self::sky::Sky;
pub use self::unwrap::{Layer, Lobes, Unwrapping};
pub use self::waiting::next_frame;

/// A library of materials, and the passes that draw them.
pub struct Renderer {
    gpu: Gpu,
    /// The materials.
    pub library: Library,
    resources: Resources,
    rigs: Rigs,
    draw_calls: usize,
}

impl Renderer {
    /// A renderer with no materials yet. The first of the options' attributes is
    /// [`Vertex::attribute`], and the first of their object values is [`Object::value`].
    pub fn new(gpu: &Gpu, mut options: Options) -> Result<Renderer, Error> {
        options.shader = shader_options(options.shader);
        let mut library = Library::new(&gpu.device, &gpu.queue, options);
        let rigs = Rigs::new(gpu, &mut library)?;
        Ok(Renderer {
            gpu: gpu.clone(),
            library,
            resources: Resources::new(gpu),
            rigs,
            draw_calls: 0,
        })
    }

    /// Moves to another device, with every material.
    pub fn rebuild(&mut self, gpu: &Gpu) -> Result<(), Error> {
        self.library.rebuild(&gpu.device, &gpu.queue);
        (self.gpu, self.resources, self.rigs) =
            (gpu.clone(), Resources::new(gpu), Rigs::new(gpu, &mut self.library)?);
        Ok(())
    }

    /// Warms the interpreter for these states, in every pass of scenes: those that have been drawn,
    /// and each other one when it first is.
    pub fn warm(
        &mut self,
        states: impl IntoIterator<Item = impl Into<RenderState>>,
    ) -> Result<(), Error> {
        self.resources.passes.warm(&mut self.library, states.into_iter().map(Into::into).collect())
    }

    /// Draws a scene, once its images and pipelines are ready. The result is linear radiance.
    pub fn draw(&mut self, scene: &Scene, size: [u32; 2]) -> Result<Frame, Error> {
        self.blocking(|renderer| renderer.draw_without_waiting(scene, size))
    }

    /// As [`draw`](Renderer::draw), with whatever is ready now.
    pub fn draw_without_waiting(&mut self, scene: &Scene, size: [u32; 2]) -> Result<Frame, Error> {
        self.checked(|Renderer { gpu, library, resources, draw_calls, .. }| {
            let mut recording = Recording::new(gpu, library, resources, scene, size);
            let radiance = recording.scene()?;
            *draw_calls = recording.submit();
            gpu.read(radiance.texture())
        })
    }

    /// Draws a scene, tone mapped, into a target such as a window's. It waits for nothing.
    ///
    /// A target of bytes gets sRGB, also in a format that does not encode it, as a browser's canvas has.
    pub fn present(&mut self, scene: &Scene, target: &wgpu::TextureView) -> Result<(), Error> {
        let size = [target.texture().width(), target.texture().height()];
        self.checked(|Renderer { gpu, library, resources, draw_calls, .. }| {
            let mut recording = Recording::new(gpu, library, resources, scene, size);
            let radiance = recording.scene()?;
            recording.tone_map(&radiance, target)?;
            *draw_calls = recording.submit();
            Ok(())
        })
    }

    /// Draws a scene for a screen: tone mapped, with four samples in each pixel.
    pub fn photograph(&mut self, scene: &Scene, size: [u32; 2]) -> Result<Frame, Error> {
        let target = self.gpu.target(passes::COLOR, size.map(|side| side.saturating_mul(2)), 1)?;
        self.blocking(|renderer| renderer.present(scene, &target))?;
        Ok(self.gpu.read(target.texture())?.halved())
    }

    /// Ends a frame as [`draw`](Renderer::draw) does, and gives how many pixels each opaque point has
    /// moved right and down since the frame before, which showed `last`. Its alpha is 1 where there is one.
    ///
    /// It needs [`ShaderOptions::has_history`](matgraph::ShaderOptions::has_history), and the same objects in both scenes.
    pub fn velocity(
        &mut self,
        scene: &Scene,
        last: &Scene,
        size: [u32; 2],
    ) -> Result<Frame, Error> {
        if scene.objects.len() != last.objects.len() {
            return Err(Error::Scene(format!(
                "it has {} objects, and had {}",
                scene.objects.len(),
                last.objects.len()
            )));
        }
        self.blocking(|Renderer { gpu, library, resources, .. }| {
            let mut recording = Recording::new(gpu, library, resources, scene, size);
            let velocity = recording.velocity(last)?;
            recording.submit();
            gpu.read(velocity.texture())
        })
    }

    /// Bakes a material in each of the frames from 0 up, into a column: an array, a cube or a volume.
    pub fn bake_slices(
        &mut self,
        material: impl Into<Instance>,
        size: u32,
        count: u32,
    ) -> Result<Frame, Error> {
        let material = material.into();
        self.blocking(|Renderer { rigs, gpu, library, .. }| {
            let slices = (0..count)
                .map(|frame| rigs.draw(gpu, library, material, Rig::Square, (size, frame)));
            let slices = slices.collect::<Result<Vec<_>, _>>()?;
            Ok(Frame::new(
                [size, size * count],
                slices.iter().flat_map(Frame::pixels).copied().collect(),
            ))
        })
    }

    /// Draws one material on a rig, with one sample at the centre of each pixel.
    pub fn draw_rig(
        &mut self,
        material: impl Into<Instance>,
        rig: Rig,
        size: u32,
    ) -> Result<Frame, Error> {
        self.blocking(|Renderer { rigs, gpu, library, .. }| {
            rigs.draw(gpu, library, material.into(), rig, (size, 1))
        })
    }

    /// How many draw calls the meshes of the last scene took, over all passes.
    pub fn draw_calls(&self) -> usize {
        self.draw_calls
    }

    fn checked<T>(
        &mut self,
        work: impl FnOnce(&mut Renderer) -> Result<T, Error>,
    ) -> Result<T, Error> {
        self.gpu.clone().checked(|| work(self))
    }

    fn blocking<T>(
        &mut self,
        work: impl FnOnce(&mut Renderer) -> Result<T, Error>,
    ) -> Result<T, Error> {
        self.library.wait();
        self.library.set_blocking(true);
        let result = self.checked(work);
        self.library.set_blocking(false);
        result
    }
}
