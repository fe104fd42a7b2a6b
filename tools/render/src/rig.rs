//! Surfaces that are given by formulas, so that each pixel has a known answer.

use matgraph::compiler::{Evaluator, Point};
use matgraph::{Instance, Library, Pass, PassDescriptor, Script};
use wgpu::TextureFormat;

use crate::gpu::{Start, begin};
use crate::passes::script_with;
use crate::{Error, Frame, Gpu};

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
    /// From the most exact. A material is drawn into the first that it can write.
    targets: Vec<RigTarget>,
}

/// A format, and the passes that draw into it.
struct RigTarget {
    format: TextureFormat,
    square: Pass,
    sphere: Pass,
}

impl Rigs {
    pub(crate) fn new(gpu: &Gpu, library: &mut Library) -> Result<Rigs, Error> {
        // wgpu may not draw full floats on OpenGL, so there the rigs write their bits as integers.
        // A whole hand-written shader cannot do that, and gets halves.
        let formats: &[TextureFormat] = match gpu.device.adapter_info().backend {
            wgpu::Backend::Gl => &[TextureFormat::Rgba32Uint, TextureFormat::Rgba16Float],
            _ => &[TextureFormat::Rgba32Float],
        };
        let layout = gpu.layout(&[Gpu::UNIFORM]);
        let mut targets = Vec::new();
        for &format in formats {
            let mut add = |name| {
                let pass =
                    PassDescriptor::new(name, rig_script(name, format)).bind_group(0, &layout);
                library.add_pass(pass.color_target(format).without_render_state())
            };
            targets.push(RigTarget { format, square: add("square")?, sphere: add("sphere")? });
        }
        Ok(Rigs { layout, targets })
    }

    pub(crate) fn draw(
        &self,
        gpu: &Gpu,
        library: &mut Library,
        material: Instance,
        rig: Rig,
        (size, frame): (u32, u32),
    ) -> Result<Frame, Error> {
        let (sun, sky) = match rig {
            Rig::Square => (0.0, 0.0),
            Rig::Sun => (2.0, 0.0),
            Rig::Furnace => (0.0, 1.0),
        };
        let mut attempt = |target: &RigTarget| {
            let pass = if rig == Rig::Square { target.square } else { target.sphere };
            library.batch(material, pass).map(|batch| (batch, target.format))
        };
        let mut outcome = attempt(&self.targets[0]);
        for fallback in &self.targets[1..] {
            outcome = outcome.or_else(|_| attempt(fallback));
        }
        let (batch, format) = outcome?;
        let target = gpu.target(format, [size; 2], 1)?;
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

/// A rig's code, with the `Texel` that it writes into a format.
fn rig_script(name: &str, format: TextureFormat) -> Script {
    let texel = if format == TextureFormat::Rgba32Uint { "vec4u" } else { "vec4f" };
    script_with(name, &format!("alias Texel = {texel};"))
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
        point.is_z_up = true;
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
