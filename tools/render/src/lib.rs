//! A small renderer, written against the public API of `matgraph` alone.
//!
//! It draws scenes in a studio, and single materials on the rigs that conformance tests use.

mod error;
mod forward;
mod frame;
mod gpu;
mod mesh;
mod model;
mod rig;
mod scene;
mod sheet;

use matgraph::{Instance, Library, Options};

pub use self::error::Error;
use self::forward::Forward;
pub use self::forward::forward_source;
pub use self::frame::{FileFormat, Frame};
pub use self::gpu::Gpu;
pub use self::mesh::{Mesh, Vertex};
pub use self::model::Model;
use self::rig::Rigs;
pub use self::rig::{Rig, bake_on_cpu};
pub use self::scene::{Camera, Object, Scene};
pub use self::sheet::contact_sheet;

/// A library of materials, and the passes that draw them.
pub struct Renderer {
    gpu: Gpu,
    /// The materials.
    pub library: Library,
    forward: Forward,
    rigs: Rigs,
    draw_calls: usize,
}

impl Renderer {
    /// A renderer with no materials yet.
    pub fn new(gpu: &Gpu, options: Options) -> Result<Renderer, Error> {
        let mut library = Library::new(&gpu.device, &gpu.queue, options);
        let (forward, rigs) = (Forward::new(gpu, &mut library)?, Rigs::new(gpu, &mut library)?);
        Ok(Renderer { gpu: gpu.clone(), library, forward, rigs, draw_calls: 0 })
    }

    /// Draws a scene in the studio. The result is linear radiance.
    pub fn draw(&mut self, scene: &Scene, size: [u32; 2]) -> Result<Frame, Error> {
        let frame;
        (frame, self.draw_calls) = self.forward.draw(&self.gpu, &mut self.library, scene, size)?;
        Ok(frame)
    }

    /// Draws a scene for a screen: tone mapped, with four samples in each pixel.
    pub fn photograph(&mut self, scene: &Scene, size: [u32; 2]) -> Result<Frame, Error> {
        Ok(self.draw(scene, size.map(|side| side.saturating_mul(2)))?.tone_mapped().halved())
    }

    /// Draws one material on a rig, with one sample at the centre of each pixel.
    pub fn draw_rig(
        &mut self,
        material: impl Into<Instance>,
        rig: Rig,
        size: u32,
    ) -> Result<Frame, Error> {
        self.rigs.draw(&self.gpu, &mut self.library, material.into(), rig, size)
    }

    /// How many draw calls the last scene took.
    pub fn draw_calls(&self) -> usize {
        self.draw_calls
    }
}
