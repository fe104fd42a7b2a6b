//! Surfaces that are given by formulas, so that each pixel has a known answer.

use matgraph::compiler::{Evaluator, Point};
use matgraph::{Instance, Library, Pass, PassDescriptor};

use crate::gpu::{Start, begin};
use crate::passes::script;
use crate::{Error, Frame, Gpu};

const FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rgba32Float;

/// A surface and its lights. The time is 0 and the frame is 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rig {
    /// The emission and the opacity over the unit square, which is how an output is baked.
    Square,
    /// A unit sphere under one white light of irradiance 2, towards (0.48, 0.6, 0.64).
    Sun,
    /// A unit sphere under radiance 1 from every direction.
    Furnace,
}

pub(crate) struct Rigs {
    layout: wgpu::BindGroupLayout,
    square: Pass,
    sphere: Pass,
}

impl Rigs {
    pub(crate) fn new(gpu: &Gpu, library: &mut Library) -> Result<Rigs, Error> {
        let layout = gpu.layout(&[Gpu::UNIFORM]);
        let mut add = |name| {
            let pass = PassDescriptor::new(name, script(name)).bind_group(0, &layout);
            library.add_pass(pass.color_target(FORMAT).without_render_state())
        };
        Ok(Rigs { square: add("square")?, sphere: add("sphere")?, layout })
    }

    pub(crate) fn draw(
        &self,
        gpu: &Gpu,
        library: &mut Library,
        material: Instance,
        rig: Rig,
        (size, frame): (u32, u32),
    ) -> Result<Frame, Error> {
        let (pass, sun, sky) = match rig {
            Rig::Square => (self.square, 0.0, 0.0),
            Rig::Sun => (self.sphere, 2.0, 0.0),
            Rig::Furnace => (self.sphere, 0.0, 1.0),
        };
        let batch = library.batch(material, pass)?;
        let target = gpu.target(FORMAT, [size; 2], 1)?;
        library.set_time(0.0, frame);
        library.upload()?;
        let settings = gpu.buffer(&[size as f32, sun, sky, 0.0], wgpu::BufferUsages::UNIFORM);
        let mut encoder = gpu.device.create_command_encoder(&Default::default());
        let mut pass = begin(&mut encoder, &[(&target, Start::ZERO)], None);
        if let Some(batch) = batch {
            library.bind(batch, &mut pass)?;
            pass.set_bind_group(0, &gpu.group(&self.layout, [settings.as_entire_binding()]), &[]);
            pass.draw(0..3, material.id()..material.id() + 1);
        }
        drop(pass);
        gpu.queue.submit([encoder.finish()]);
        gpu.read(target.texture())
    }
}

/// What [`Rig::Square`] gives, without a GPU.
pub fn bake_on_cpu(evaluator: &Evaluator, size: u32) -> Frame {
    let point = |(x, y): (u32, u32)| {
        let u = (x as f32 + 0.5) / size as f32;
        let v = 1.0 - (y as f32 + 0.5) / size as f32;
        let mut point = Point::default();
        point.position = [2.0 * u - 1.0, 2.0 * v - 1.0, 0.25 * u + 0.5 * v];
        point.uv.fill([u, v]);
        point.pixel = [x as f32 + 0.5, y as f32 + 0.5];
        point.color.fill([u, v, 1.0 - u, 1.0 - 0.5 * v]);
        (point.camera_position, point.frame) = ([0.0, 0.0, 5.0], 1.0);
        point
    };
    let mut frame = Frame::from_fn([size; 2], |_, _| [0.0; 4]);
    for (x, y) in (0..size).step_by(2).flat_map(|y| (0..size).step_by(2).map(move |x| (x, y))) {
        let quad = [(x, y), (x + 1, y), (x, y + 1), (x + 1, y + 1)];
        for ((x, y), surface) in quad.into_iter().zip(evaluator.shade_quad(&quad.map(point))) {
            if let (Some(&[r, g, b]), Some(&[a])) =
                (surface.get("emission"), surface.get("opacity"))
                && x.max(y) < size
            {
                frame.set_pixel(x, y, [r, g, b, a]);
            }
        }
    }
    frame
}
