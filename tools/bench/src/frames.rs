//! The CPU's time for many objects that each have a material, beside a bind group and a uniform
//! buffer for each. A frame's time runs from its first change to the end of its submission.

use matgraph::draw::{DrawList, Placement};
use matgraph::{Color, Instance, Library, Options, Param, Pass, Script, wgpu};
use matgraph_render::Gpu;

use crate::figures::{Figures, median, timed};
use crate::fill::{self, Fill};
use crate::{Settings, inputs};

const OUR_PASS: &str = "
@vertex fn place(@builtin(vertex_index) vertex: u32, @location(0) ids: vec2u) -> Tile { return tile(vertex, ids.x, ids.y); }
@fragment fn shade(v: Tile) -> @location(0) vec4f { return vec4f(mg_surface(v.material, mg_point()).emission, 1.0); }";

/// `PATTERN` is each template's own.
const THEIR_PASS: &str = "
@group(1) @binding(0) var<uniform> color: vec4f;
@vertex fn place(@builtin(vertex_index) vertex: u32, @builtin(instance_index) object: u32) -> Tile { return tile(vertex, object, 0u); }
@fragment fn shade() -> @location(0) vec4f { return vec4f(color.rgb * PATTERN, 1.0); }";

fn tiles(count: usize) -> String {
    format!("const SIDE = {}u;\n{}", count.isqrt() + 1, include_str!("wgsl/tiles.wgsl"))
}

/// An object, and its new colour.
type Change = (usize, [f32; 4]);

#[derive(Clone, Copy, PartialEq)]
enum List {
    Rebuilt,
    Retained,
}

struct Ours {
    library: Library,
    pass: Pass,
    templates: Vec<(Instance, Param<Color>)>,
    objects: Vec<Instance>,
    list: DrawList<u32>,
    ids: Vec<[u32; 2]>,
    buffer: wgpu::Buffer,
}

struct Theirs {
    layout: wgpu::BindGroupLayout,
    pipelines: Vec<wgpu::RenderPipeline>,
    objects: Vec<(wgpu::Buffer, wgpu::BindGroup)>,
    /// The pipeline of each object, and its index.
    list: Vec<(u32, u32)>,
}

pub fn run(settings: &Settings, figures: &mut Figures) -> anyhow::Result<()> {
    // Each side has a device, since wgpu's time for a submission grows with all that one holds.
    let fill = Fill::new(settings)?;
    let other = Fill::new(settings)?;
    let mut rng = fastrand::Rng::with_seed(1);
    let (count, templates, frames) = settings.scaled((settings.objects, 16, 25), (400, 2, 1));
    let mut ours = Ours::new(&fill, templates, count)?;
    let mut theirs = Theirs::new(&other, templates, count);
    let colors: Vec<[f32; 4]> = (0..count).map(|_| [(); 4].map(|()| rng.f32())).collect();
    let (created, time) = timed(|| ours.create(&fill, &colors));
    created?;
    figures.compare(
        format!("Creating {count} instances"),
        "ms",
        time,
        timed(|| theirs.create(&other, &colors)).1,
    );

    for (name, list) in [("rebuilt", List::Rebuilt), ("retained", List::Retained)] {
        let changes: Vec<Vec<Change>> = (0..frames)
            .map(|_| (0..count / 100).map(|_| (rng.usize(..count), [rng.f32(); 4])).collect())
            .collect();
        let time = |fill: &Fill, frame: &mut dyn FnMut(&[Change]) -> anyhow::Result<()>| {
            let one = |changes: &Vec<Change>| {
                let (drawn, time) = timed(|| frame(changes));
                drawn.and_then(|()| fill.finish()).map(|()| time)
            };
            anyhow::Ok((
                median(changes.iter().map(one).collect::<anyhow::Result<_>>()?),
                fill.picture()?,
            ))
        };
        let own = time(&fill, &mut |changes| ours.frame(&fill, changes, list))?;
        let baseline = time(&other, &mut |changes| theirs.frame(&other, changes, list))?;
        fill::check_same(name, &own.1, &baseline.1)?;
        figures.compare(
            format!("A frame of {count} objects, the list {name}"),
            "ms",
            own.0,
            baseline.0,
        );
    }
    Ok(())
}

impl Ours {
    fn new(fill: &Fill, templates: usize, count: usize) -> anyhow::Result<Ours> {
        // So that both sides have a pipeline for each template.
        let mut options = Options::default();
        options.has_supersets = false;
        let mut library = Library::new(&fill.gpu.device, &fill.gpu.queue, options);
        let ids = wgpu::VertexBufferLayout {
            array_stride: 8,
            step_mode: wgpu::VertexStepMode::Instance,
            attributes: &wgpu::vertex_attr_array![0 => Uint32x2],
        };
        let pass = library.add_pass(
            fill.describe(Script::new("tiles.wgsl", &format!("{}{OUR_PASS}", tiles(count))))
                .vertex_buffer(ids),
        )?;
        let template = |structure| {
            let template = library.add(&inputs::tinted(structure)?)?;
            Ok((template.into(), library.param(template, "color")?))
        };
        let templates = (0..templates).map(template).collect::<anyhow::Result<_>>()?;
        library.prepare(pass)?;
        library.wait();
        let buffer = fill.gpu.buffer(
            &vec![[0u32; 2]; count],
            wgpu::BufferUsages::VERTEX | wgpu::BufferUsages::COPY_DST,
        );
        Ok(Ours {
            library,
            pass,
            templates,
            objects: Vec::with_capacity(count),
            list: DrawList::default(),
            ids: Vec::new(),
            buffer,
        })
    }

    fn set(&mut self, &(object, [r, g, b, _]): &Change) -> Result<(), matgraph::Error> {
        self.library.set(
            self.objects[object],
            self.templates[object % self.templates.len()].1,
            Color::linear(r, g, b),
        )
    }

    fn create(&mut self, fill: &Fill, colors: &[[f32; 4]]) -> anyhow::Result<()> {
        for (object, &color) in colors.iter().enumerate() {
            self.objects
                .push(self.library.instantiate(self.templates[object % self.templates.len()].0)?);
            self.set(&(object, color))?;
        }
        self.library.upload()?;
        fill.gpu.queue.submit([]);
        Ok(())
    }

    fn frame(&mut self, fill: &Fill, changes: &[Change], list: List) -> anyhow::Result<()> {
        changes.iter().try_for_each(|change| self.set(change))?;
        self.library.upload()?;
        if list == List::Rebuilt {
            self.list.clear();
            for (index, &material) in (0..).zip(&self.objects) {
                _ = self.list.insert(material, self.pass, Placement::default(), index)
            }
        }
        if self.list.update(&mut self.library)? {
            self.ids.clear();
            self.ids.extend(self.list.objects().map(|(material, &object)| [object, material.id()]));
            fill.gpu.queue.write_buffer(&self.buffer, 0, bytemuck::cast_slice(&self.ids));
        }
        fill.submit(|pass| {
            pass.set_vertex_buffer(0, self.buffer.slice(..));
            for draw in self.list.draws() {
                self.library.bind(draw.batch, pass).expect("the list is up to date");
                pass.draw(0..3, draw.instances.clone());
            }
        });
        Ok(())
    }
}

impl Theirs {
    fn new(fill: &Fill, templates: usize, count: usize) -> Theirs {
        let layout = fill.gpu.layout(&[Gpu::UNIFORM]);
        let whole = fill.gpu.device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
            bind_group_layouts: &[None, Some(&layout)],
            ..Default::default()
        });
        let pattern = |structure: usize| {
            format!("{}0.0{}", "cos(".repeat(structure + 1), ")".repeat(structure + 1))
        };
        let pipeline = |structure| {
            fill::pipeline(
                &fill.gpu,
                &format!("{}{THEIR_PASS}const PATTERN = {};", tiles(count), pattern(structure)),
                Some(&whole),
                &[],
            )
        };
        Theirs {
            pipelines: (0..templates).map(pipeline).collect(),
            layout,
            objects: Vec::new(),
            list: Vec::new(),
        }
    }

    fn create(&mut self, fill: &Fill, colors: &[[f32; 4]]) {
        self.objects.extend(colors.iter().map(|color| {
            let buffer =
                fill.gpu.buffer(color, wgpu::BufferUsages::UNIFORM | wgpu::BufferUsages::COPY_DST);
            let group = fill.gpu.group(&self.layout, [buffer.as_entire_binding()]);
            (buffer, group)
        }));
        fill.gpu.queue.submit([]);
    }

    fn frame(&mut self, fill: &Fill, changes: &[Change], list: List) -> anyhow::Result<()> {
        for (object, color) in changes.iter() {
            fill.gpu.queue.write_buffer(&self.objects[*object].0, 0, bytemuck::cast_slice(color))
        }
        if list == List::Rebuilt {
            self.list.clear();
            self.list.extend(
                (0..self.objects.len() as u32)
                    .map(|object| (object % self.pipelines.len() as u32, object)),
            );
            self.list.sort_by_key(|entry| entry.0);
        }
        fill.submit(|pass| {
            for run in self.list.chunk_by(|a, b| a.0 == b.0) {
                pass.set_pipeline(&self.pipelines[run[0].0 as usize]);
                for &(_, object) in run {
                    pass.set_bind_group(1, &self.objects[object as usize].1, &[]);
                    pass.draw(0..3, object..object + 1);
                }
            }
        });
        Ok(())
    }
}
