//! Draws a material with a pass of the test's own, which has no buffers.

use matgraph::{Error, Instance, Library, Pass, PassDescriptor, Script, wgpu};
use matgraph_render::{Frame, Gpu};

const FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rgba16Float;

/// A pass with these stages. It draws three vertices, with the material as the instance.
pub fn descriptor(code: &str) -> PassDescriptor {
    PassDescriptor::new("test", Script::new("test.wgsl", code)).color_target(FORMAT)
}

/// A pass whose fragment stage has this body, which can use `material`, `pixel` and a default `p`.
pub fn fragment_pass(library: &mut Library, declarations: &str, body: &str) -> Pass {
    let code = format!(
        "#include \"matgraph/fullscreen\"
        {declarations}
        @fragment fn shade(screen: MgScreen) -> @location(0) vec4f {{
            let material = screen.material;
            let pixel = vec2u(screen.position.xy);
            var p = mg_point();
            {body}
        }}"
    );
    library.add_pass(descriptor(&code)).unwrap_or_else(|error| panic!("{error}"))
}

pub fn try_draw(
    gpu: &Gpu,
    library: &mut Library,
    material: Instance,
    pass: Pass,
    size: [u32; 2],
) -> Result<Frame, Error> {
    library.wait();
    library.set_blocking(true);
    library.upload()?;
    let batch = library.batch(material, pass)?.expect("the material is drawn in the pass");
    let view = &gpu.target(FORMAT, size, 1).unwrap();
    let mut encoder = gpu.device.create_command_encoder(&Default::default());
    let mut drawing = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
        color_attachments: &[Some(wgpu::RenderPassColorAttachment {
            view,
            depth_slice: None,
            resolve_target: None,
            ops: Default::default(),
        })],
        ..Default::default()
    });
    library.bind(batch, &mut drawing)?;
    drawing.draw(0..3, material.id()..material.id() + 1);
    drop(drawing);
    gpu.queue.submit([encoder.finish()]);
    Ok(gpu.read(view.texture()).unwrap())
}

#[track_caller]
pub fn draw(
    gpu: &Gpu,
    library: &mut Library,
    material: Instance,
    pass: Pass,
    size: [u32; 2],
) -> Frame {
    try_draw(gpu, library, material, pass, size).unwrap_or_else(|error| panic!("{error}"))
}

/// A pass that gives the value of each expression as a `vec3f`, one in each pixel of a row.
pub struct Readout {
    pass: Pass,
    expressions: Vec<String>,
}

impl Readout {
    /// `setup` has the statements that come before the expressions.
    pub fn new(library: &mut Library, declarations: &str, setup: &str, all: &[&str]) -> Readout {
        let values: Vec<String> = all.iter().map(|value| format!("vec3f({value})")).collect();
        let body = format!(
            "{setup}\nvar all = array({});\nreturn vec4f(all[pixel.x], 1.0);",
            values.join(", ")
        );
        let expressions = all.iter().map(|&value| value.to_owned()).collect();
        Readout { pass: fragment_pass(library, declarations, &body), expressions }
    }

    /// Draws a material, and gives a function from an expression to its value.
    pub fn read(
        &self,
        library: &mut Library,
        material: Instance,
    ) -> impl Fn(&str) -> [f32; 3] + use<> {
        let size = [self.expressions.len() as u32, 1];
        let frame = draw(&crate::support::GPU, library, material, self.pass, size);
        let expressions = self.expressions.clone();
        move |wanted| {
            let at = expressions.iter().position(|known| known == wanted);
            *frame
                .pixel(at.unwrap_or_else(|| panic!("no `{wanted}`")) as u32, 0)
                .first_chunk()
                .unwrap()
        }
    }
}
