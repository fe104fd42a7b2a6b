//! Fills a target with one material, and times that on the GPU.

use anyhow::{Context, ensure};
use matgraph::files::MemoryResolver;
use matgraph::{Batch, Instance, Library, Options, Pass, PassDescriptor, Script, wgpu};
use matgraph_render::{Frame, Gpu};

use crate::Settings;
use crate::figures::median;

pub const FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rgba16Float;

/// One draw of a triangle that covers the target.
pub type Drawing<'d> = &'d dyn Fn(&mut wgpu::RenderPass<'_>);

pub struct Fill {
    pub gpu: Gpu,
    pub lights: u32,
    target: wgpu::TextureView,
    layout: wgpu::BindGroupLayout,
    /// By the count of lights.
    groups: Vec<wgpu::BindGroup>,
    rounds: u32,
    warm_up: std::time::Duration,
}

/// The fastest adapter, with timestamps.
pub fn open_gpu() -> anyhow::Result<Gpu> {
    let backends = wgpu::Backends::PRIMARY.with_env();
    let instance = wgpu::Instance::new(wgpu::InstanceDescriptor {
        backends,
        ..wgpu::InstanceDescriptor::new_without_display_handle_from_env()
    });
    let wanted = wgpu::RequestAdapterOptions {
        power_preference: wgpu::PowerPreference::HighPerformance,
        ..Default::default()
    };
    let adapter = pollster::block_on(instance.request_adapter(&wanted))?;
    let mut descriptor = wgpu::DeviceDescriptor {
        required_features: wgpu::Features::TIMESTAMP_QUERY,
        ..Default::default()
    };
    matgraph::extend_device_descriptor(&mut descriptor, &adapter);
    let (device, queue) = pollster::block_on(adapter.request_device(&descriptor))?;
    Ok(Gpu { device, queue, name: adapter.get_info().name })
}

pub fn script(name: &str) -> anyhow::Result<Script> {
    script_with(name, "0.05")
}

fn script_with(name: &str, ambient: &str) -> anyhow::Result<Script> {
    let files = MemoryResolver::default()
        .with(
            "fill.wgsl",
            format!("const AMBIENT = {ambient};\n{}", include_str!("wgsl/fill.wgsl")),
        )
        .with("handwritten.wgsl", include_str!("wgsl/handwritten.wgsl"))
        .with("material.wgsl", include_str!("wgsl/material.wgsl"));
    Ok(Script::load(name, &files)?)
}

/// A baseline's pipeline, which takes no vertex buffer.
pub fn pipeline(
    gpu: &Gpu,
    wgsl: &str,
    layout: Option<&wgpu::PipelineLayout>,
    constants: &[(&str, f64)],
) -> wgpu::RenderPipeline {
    let module = &gpu.device.create_shader_module(wgpu::ShaderModuleDescriptor {
        label: None,
        source: wgpu::ShaderSource::Wgsl(wgsl.into()),
    });
    let compilation_options = wgpu::PipelineCompilationOptions { constants, ..Default::default() };
    gpu.device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label: None,
        layout,
        vertex: wgpu::VertexState {
            module,
            entry_point: None,
            compilation_options: compilation_options.clone(),
            buffers: &[],
        },
        fragment: Some(wgpu::FragmentState {
            module,
            entry_point: None,
            compilation_options,
            targets: &[Some(FORMAT.into())],
        }),
        primitive: Default::default(),
        depth_stencil: None,
        multisample: Default::default(),
        multiview_mask: None,
        cache: None,
    })
}

/// What draws a material, once it is ready.
pub fn ready_batch(
    library: &mut Library,
    material: impl Into<Instance>,
    pass: Pass,
) -> anyhow::Result<Batch> {
    library.wait();
    library.set_blocking(true);
    library.upload()?;
    library.batch(material, pass)?.context("the material is not drawn")
}

pub fn draw(library: &Library, batch: Batch, id: u32, pass: &mut wgpu::RenderPass<'_>) {
    library.bind(batch, pass).expect("the batch is this library's");
    pass.draw(0..3, id..id + 1);
}

/// Fails unless both sides of a comparison drew the same. It compares the means of small squares,
/// since a GPU fuses operations as it likes, and a hash then moves an image by a part of a texel.
pub fn check_same(name: &str, ours: &Frame, theirs: &Frame) -> anyhow::Result<()> {
    let side = ours.size()[0].div_ceil(480);
    let means = |frame: &Frame| {
        let ([width, height], mut means) = (frame.size(), Vec::new());
        for (x, y) in
            (0..width / side).flat_map(|x| (0..height / side).map(move |y| (x * side, y * side)))
        {
            let pixels = || (0..side * side).map(|at| frame.pixel(x + at % side, y + at / side));
            means.extend(
                [0, 1, 2].map(|lane| {
                    pixels().map(|pixel| pixel[lane]).sum::<f32>() / (side * side) as f32
                }),
            );
        }
        means
    };
    let (own, other) = (means(ours), means(theirs));
    let is_close = |(a, b): (&f32, &f32)| a == b || (a - b).abs() <= 0.004 + 0.02 * b.abs();
    let share =
        own.iter().zip(&other).filter(|&pair| !is_close(pair)).count() as f64 / own.len() as f64;
    ensure!(share < 0.01, "{name}: {:.1}% of the picture differs", 100.0 * share);
    ensure!(ours.pixels().iter().any(|pixel| pixel[3] > 0.0), "{name}: nothing was drawn");
    Ok(())
}

impl Fill {
    pub fn new(settings: &Settings) -> anyhow::Result<Fill> {
        let gpu = open_gpu()?;
        eprintln!("on {}:", gpu.name);
        let layout = gpu.layout(&[Gpu::UNIFORM]);
        let places = [
            [-1.0, 1.0, 2.0, 0.0],
            [1.5, 0.5, 1.5, 0.0],
            [0.0, -1.5, 2.5, 0.0],
            [0.3, 0.2, 3.0f32, 0.0],
        ];
        let strengths = [[3.0, 2.5, 2.0, 0.0], [1.0, 1.5, 2.0, 0.0], [2.0; 4], [4.0; 4]];
        let group = |count: u32| {
            let data =
                [&places[..], &strengths, &[[0.0, 0.0, 4.0, f32::from_bits(count)]]].concat();
            gpu.group(&layout, [gpu.buffer(&data, wgpu::BufferUsages::UNIFORM).as_entire_binding()])
        };
        let (size, rounds, warm_up) = settings.scaled(([1920, 1080], 3, 100), ([48, 27], 1, 0));
        Ok(Fill {
            lights: 4,
            target: gpu.target(FORMAT, size, 1)?,
            groups: (0..=4).map(group).collect(),
            layout,
            gpu,
            rounds,
            warm_up: std::time::Duration::from_millis(warm_up),
        })
    }

    /// The material pass, with a constant that no driver has seen, so that none has it in a cache.
    pub fn cold_script() -> anyhow::Result<Script> {
        script_with("material.wgsl", &format!("{}", 0.05 + 1e-5 * fastrand::f32()))
    }

    pub fn describe(&self, script: Script) -> PassDescriptor {
        PassDescriptor::new("fill", script)
            .bind_group(0, &self.layout)
            .color_target(FORMAT)
            .without_render_state()
    }

    /// An empty library, and the pass that shades its materials.
    pub fn library(&self, options: Options) -> anyhow::Result<(Library, Pass)> {
        let mut library = Library::new(&self.gpu.device, &self.gpu.queue, options);
        let pass = library.add_pass(self.describe(script("material.wgsl")?))?;
        Ok((library, pass))
    }

    pub fn begin<'e>(
        &self,
        encoder: &'e mut wgpu::CommandEncoder,
        timestamp_writes: Option<wgpu::RenderPassTimestampWrites<'_>>,
    ) -> wgpu::RenderPass<'e> {
        let color = wgpu::RenderPassColorAttachment {
            view: &self.target,
            depth_slice: None,
            resolve_target: None,
            ops: Default::default(),
        };
        let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &[Some(color)],
            timestamp_writes,
            ..Default::default()
        });
        pass.set_bind_group(0, &self.groups[self.lights as usize], &[]);
        pass
    }

    pub fn submit(&self, drawing: impl FnOnce(&mut wgpu::RenderPass<'_>)) {
        let mut encoder = self.gpu.device.create_command_encoder(&Default::default());
        drawing(&mut self.begin(&mut encoder, None));
        self.gpu.queue.submit([encoder.finish()]);
    }

    pub fn finish(&self) -> anyhow::Result<()> {
        self.gpu.device.poll(wgpu::PollType::wait_indefinitely())?;
        Ok(())
    }

    /// What was drawn last.
    pub fn picture(&self) -> anyhow::Result<Frame> {
        Ok(self.gpu.read(self.target.texture())?)
    }

    /// Fails unless all of the drawings give one picture.
    pub fn check(&self, name: &str, drawings: &[Drawing<'_>]) -> anyhow::Result<()> {
        let picture = |drawing: &Drawing<'_>| {
            self.submit(drawing);
            self.picture()
        };
        let first = picture(&drawings[0])?;
        (1..drawings.len()).try_for_each(|index| {
            check_same(&format!("{name}, drawing {index}"), &picture(&drawings[index])?, &first)
        })
    }

    /// The median milliseconds of each drawing. They take turns, so that a change of the GPU's clock reaches all alike.
    pub fn time(&self, drawings: &[Drawing<'_>]) -> anyhow::Result<Vec<f64>> {
        // An idle GPU lowers its clock.
        let start = std::time::Instant::now();
        while start.elapsed() < self.warm_up {
            self.submit(|pass| drawings.iter().for_each(|drawing| drawing(pass)));
            self.finish()?;
        }
        let device = &self.gpu.device;
        let count = 2 * self.rounds * drawings.len() as u32;
        let queries = device.create_query_set(&wgpu::QuerySetDescriptor {
            label: None,
            ty: wgpu::QueryType::Timestamp,
            count,
        });
        let mut encoder = device.create_command_encoder(&Default::default());
        for (first, drawing) in (0..count).step_by(2).zip(drawings.iter().cycle()) {
            let writes = wgpu::RenderPassTimestampWrites {
                query_set: &queries,
                beginning_of_pass_write_index: Some(first),
                end_of_pass_write_index: Some(first + 1),
            };
            let mut pass = self.begin(&mut encoder, Some(writes));
            drawing(&mut pass);
        }
        let ticks = self.resolve(encoder, &queries, count)?;
        let milliseconds = |pair: &[u64]| {
            (pair[1] - pair[0]) as f64 * f64::from(self.gpu.queue.get_timestamp_period()) / 1e6
        };
        Ok((0..drawings.len())
            .map(|at| {
                median(ticks.chunks(2).skip(at).step_by(drawings.len()).map(milliseconds).collect())
            })
            .collect())
    }

    fn resolve(
        &self,
        mut encoder: wgpu::CommandEncoder,
        queries: &wgpu::QuerySet,
        count: u32,
    ) -> anyhow::Result<Vec<u64>> {
        use wgpu::BufferUsages as Usages;
        let [resolved, mapped] =
            [Usages::QUERY_RESOLVE | Usages::COPY_SRC, Usages::COPY_DST | Usages::MAP_READ]
                .map(|usage| self.gpu.buffer(&vec![0u64; count as usize], usage));
        encoder.resolve_query_set(queries, 0..count, &resolved, 0);
        encoder.copy_buffer_to_buffer(&resolved, 0, &mapped, 0, None);
        self.gpu.queue.submit([encoder.finish()]);
        mapped.map_async(wgpu::MapMode::Read, .., |_| {});
        self.finish()?;
        Ok(bytemuck::pod_collect_to_vec(&mapped.get_mapped_range(..)?))
    }
}
