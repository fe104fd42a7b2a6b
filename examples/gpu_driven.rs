//! A compute pass culls 1,024 objects, and fills an indirect draw for each bin of materials.

use std::error::Error;

use matgraph::draw::Bins;
use matgraph::{Color, GraphBuilder, Instance, Library, Options, PassDescriptor, Script, wgpu};
use matgraph_render::{FileFormat, Frame, Gpu};
use wgpu::BufferUsages;

/// The objects across the picture, and up it.
pub const SIDE: u32 = 32;
const COUNT: u32 = SIDE * SIDE;
const FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rgba16Float;

// The view is a disc, so that the picture shows what was culled.
const CULL: &str = "
struct Object { place: vec2f, radius: f32, material: u32 }
struct Draw { vertices: u32, instances: atomic<u32>, first_vertex: u32, first_instance: u32 }

@group(0) @binding(0) var<storage> objects: array<Object>;
@group(0) @binding(1) var<storage> bin_of_material: array<u32>;
@group(0) @binding(2) var<storage, read_write> draws: array<Draw>;
@group(0) @binding(3) var<storage, read_write> seen: array<Object>;

@compute @workgroup_size(64)
fn cull(@builtin(global_invocation_id) id: vec3u) {
    let object = objects[id.x];
    let bin = bin_of_material[object.material];
    if bin < arrayLength(&draws) && length(object.place) - object.radius < 0.8 {
        seen[bin * arrayLength(&objects) + atomicAdd(&draws[bin].instances, 1u)] = object;
    }
}";

const DRAW: &str = "
struct Varyings {
    @builtin(position) clip: vec4f,
    @location(0) @interpolate(flat, either) material: u32,
#varyings 1
}

@vertex
fn place(@builtin(vertex_index) vertex: u32, @location(0) centre: vec3f, @location(1) material: u32) -> Varyings {
    var p = mg_point();
    p.uv0 = vec2f(vec2u(0x32u >> vertex, 0x2cu >> vertex) & vec2u(1u));
    p.position = vec3f(centre.xy + (p.uv0 - 0.5) * 0.05, 0.0);
    let moved = mg_vertex(material, p);
    var out: Varyings;
    out.clip = vec4f(p.position + moved.offset, 1.0);
    out.material = material;
    mg_send(&out, p, moved);
    return out;
}

@fragment
fn shade(v: Varyings) -> @location(0) vec4f {
    return vec4f(mg_surface(v.material, mg_receive(v)).base_color, 1.0);
}";

/// Of two graphs in turn. The colour's red grows to the right, and its green upwards.
fn materials(library: &mut Library) -> Result<Vec<Instance>, Box<dyn Error>> {
    let mut template = |is_lifted: bool| -> Result<_, Box<dyn Error>> {
        let g = GraphBuilder::new("tile");
        g.surface().base_color(g.param("color", Color::linear(1.0, 1.0, 1.0)));
        if is_lifted {
            g.vertex_offset(g.uv().x() * g.param("lift", [0.0, 0.0, 0.5]));
        }
        let mut graph = g.finish()?;
        graph.set_terminal(
            matgraph::graph::Terminal::OffsetBound,
            if is_lifted { 0.1 } else { 0.0 },
        );
        Ok(library.add(&graph.into())?)
    };
    let templates = [template(false)?, template(true)?];
    let instance = |index: u32| {
        let instance = library.instantiate(templates[index as usize % 2])?;
        let [x, y] = [index % SIDE, index / SIDE];
        library.set_by_name(
            instance,
            "color",
            Color::linear(x as f32 / SIDE as f32, y as f32 / SIDE as f32, 0.5),
        )?;
        Ok(instance)
    };
    (0..COUNT).map(instance).collect()
}

/// The picture, and the count of its draw calls.
pub fn draw(gpu: &Gpu, size: u32) -> Result<(Frame, usize), Box<dyn Error>> {
    let mut library = Library::new(&gpu.device, &gpu.queue, Options::default());
    let objects = wgpu::VertexBufferLayout {
        array_stride: 16,
        step_mode: wgpu::VertexStepMode::Instance,
        attributes: &wgpu::vertex_attr_array![0 => Float32x3, 1 => Uint32],
    };
    let pass = PassDescriptor::new("tiles", Script::new("tiles.wgsl", DRAW));
    let pass = library.add_pass(pass.vertex_buffer(objects).color_target(FORMAT))?;

    // Objects are uploaded once. Each is culled as a ball that its material's offset cannot leave.
    let mut objects = Vec::new();
    for (index, material) in (0..).zip(materials(&mut library)?) {
        let [x, y] =
            [index % SIDE, index / SIDE].map(|cell| (2 * cell + 1) as f32 / SIDE as f32 - 1.0);
        let radius = 0.04 + library.offset_bound(material)?;
        objects.push([x.to_bits(), y.to_bits(), radius.to_bits(), material.id()]);
    }
    let objects = gpu.buffer(&objects, BufferUsages::STORAGE);
    library.prepare(pass)?;
    library.wait();

    // In each frame, the CPU looks at no object.
    let mut bins = Bins::new(pass);
    library.upload()?;
    bins.update(&mut library)?;
    let count = bins.batches().len();
    let draws =
        gpu.buffer(&vec![[6u32, 0, 0, 0]; count], BufferUsages::STORAGE | BufferUsages::INDIRECT);
    let seen = gpu.buffer(
        &vec![[0u32; 4]; count * COUNT as usize],
        BufferUsages::STORAGE | BufferUsages::VERTEX,
    );

    let source = wgpu::ShaderSource::Wgsl(CULL.into());
    let cull = gpu.device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
        label: None,
        layout: None,
        module: &gpu
            .device
            .create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source }),
        entry_point: None,
        compilation_options: Default::default(),
        cache: None,
    });
    let buffers = [&objects, bins.buffer().ok_or("the bins are not updated")?, &draws, &seen];
    let mut encoder = gpu.device.create_command_encoder(&Default::default());
    let mut culling = encoder.begin_compute_pass(&Default::default());
    culling.set_pipeline(&cull);
    culling.set_bind_group(
        0,
        &gpu.group(&cull.get_bind_group_layout(0), buffers.map(wgpu::Buffer::as_entire_binding)),
        &[],
    );
    culling.dispatch_workgroups(COUNT / 64, 1, 1);
    drop(culling);

    let target = gpu.target(FORMAT, [size; 2], 1)?;
    let attachment = wgpu::RenderPassColorAttachment {
        view: &target,
        depth_slice: None,
        resolve_target: None,
        ops: Default::default(),
    };
    let mut drawing = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
        color_attachments: &[Some(attachment)],
        ..Default::default()
    });
    for (bin, &batch) in (0..).zip(bins.batches()) {
        library.bind(batch, &mut drawing)?;
        drawing.set_vertex_buffer(0, seen.slice(bin * objects.size()..));
        drawing.draw_indirect(&draws, 16 * bin);
    }
    drop(drawing);
    gpu.queue.submit([encoder.finish()]);
    Ok((gpu.read(target.texture())?, count))
}

fn main() -> Result<(), Box<dyn Error>> {
    let (picture, draws) = draw(&Gpu::new()?, 512)?;
    let path = std::env::args().nth(1).unwrap_or("culled.png".into());
    std::fs::write(&path, picture.encode(FileFormat::Png)?)?;
    println!("{COUNT} objects, {draws} indirect draws: {path}");
    Ok(())
}
