//! A whole wgpu renderer, with a BRDF of its own, that draws 256 instances of a material in one call, and saves the picture.

use matgraph::{Color, GraphBuilder, Library, Options, PassDescriptor, Script, wgpu};
use wgpu::util::DeviceExt;

const SIZE: u32 = 512;
const FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rgba8UnormSrgb;

// The pass is yours. It fills an `MgPoint`, and calls the material with the id that you gave it.
const PASS: &str = r#"
#include "matgraph/pbr"

struct Varyings {
    @builtin(position) clip: vec4f,
    @location(0) corner: vec2f,
    @location(1) @interpolate(flat) material: u32,
}

@vertex
fn place(@builtin(vertex_index) vertex: u32, @builtin(instance_index) tile: u32, @location(0) material: u32) -> Varyings {
    let corner = vec2f(vec2u(0x32u >> vertex, 0x2cu >> vertex) & vec2u(1u));
    let centre = vec2f(vec2u(tile % 16u, tile / 16u));
    return Varyings(vec4f((centre + corner) / 8.0 - 1.0, 0.0, 1.0), corner * 2.0 - 1.0, material);
}

// The lighting is yours too: Lambert's diffuse light beside a GGX lobe, times pi and the light's cosine.
fn brdf(pbr: MgPbr, view: vec3f, light: vec3f) -> vec3f {
    let h = normalize(view + light);
    let cosines = saturate(pbr.normal * mat3x3f(light, view, h));
    let alpha = max(pbr.roughness * pbr.roughness, 0.002);
    let root = alpha / (cosines.z * cosines.z * (alpha * alpha - 1.0) + 1.0);
    let visibility = 0.5 / max(mix(2.0 * cosines.x * cosines.y, cosines.x + cosines.y, alpha), 1e-4);
    let fresnel = mix(pbr.f0, saturate(50.0 * pbr.f0), pow(1.0 - dot(view, h), 5.0));
    return (pbr.albedo + root * root * visibility * fresnel) * cosines.x;
}

@fragment
fn shade(v: Varyings) -> @location(0) vec4f {
    var p = mg_point();
    p.position = vec3f(v.corner, sqrt(max(1.0 - dot(v.corner, v.corner), 0.0)));
    p.normal = p.position;
    let view = vec3f(0.0, 0.0, 1.0);
    // This BRDF has no coat and no other lobe, so `mg_pbr` folds them all into its albedo and f0.
    let pbr = mg_pbr(mg_surface(v.material, p), view, 0u);
    let ambient = 0.05 * pbr.occlusion * (pbr.albedo + pbr.f0);
    return vec4f((pbr.emission + ambient + brdf(pbr, view, vec3f(-0.48, 0.6, 0.64))) * sign(p.position.z), 1.0);
}
"#;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let adapter =
        pollster::block_on(wgpu::Instance::default().request_adapter(&Default::default()));
    let (device, queue) = pollster::block_on(adapter?.request_device(&Default::default()))?;

    // Once: a library, a template and your pass.
    let mut library = Library::new(&device, &queue, Options::default());
    let g = GraphBuilder::new("plastic");
    let color = g.param("color", Color::linear(1.0, 1.0, 1.0));
    g.surface().base_color(color).roughness(g.param("roughness", 0.3));
    let plastic = library.add(&g.finish()?.into())?;
    let ids = wgpu::VertexBufferLayout {
        array_stride: 4,
        step_mode: wgpu::VertexStepMode::Instance,
        attributes: &wgpu::vertex_attr_array![0 => Uint32],
    };
    let pass = PassDescriptor::new("tiles", Script::new("tiles.wgsl", PASS));
    let pass = library.add_pass(pass.vertex_buffer(ids).color_target(FORMAT))?;

    // An instance is a row of a table. Its id goes into your own per-instance data.
    let color = library.param::<Color>(plastic, "color")?;
    let mut ids = Vec::new();
    for tile in 0..256 {
        let (x, y) = ((tile % 16) as f32 / 15.0, (tile / 16) as f32 / 15.0);
        let instance = library.instantiate(plastic)?;
        library.set(instance, color, Color::srgb(x, 0.4, 1.0 - x))?;
        library.set_by_name(instance, "roughness", 0.15 + 0.6 * y)?;
        ids.push(instance.id());
    }
    let ids = device.create_buffer_init(&wgpu::util::BufferInitDescriptor {
        label: None,
        contents: bytemuck::cast_slice(&ids),
        usage: wgpu::BufferUsages::VERTEX,
    });

    // Workers build pipelines. A loading screen asks for them, and waits.
    library.prepare(pass)?;
    library.wait();

    // Each frame: upload what changed, bind a batch, draw.
    library.upload()?;
    let batch = library.batch(plastic, pass)?.ok_or("the material skips the pass")?;
    let target = device.create_texture(&wgpu::TextureDescriptor {
        label: None,
        size: wgpu::Extent3d { width: SIZE, height: SIZE, depth_or_array_layers: 1 },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format: FORMAT,
        usage: wgpu::TextureUsages::RENDER_ATTACHMENT | wgpu::TextureUsages::COPY_SRC,
        view_formats: &[],
    });
    let mut encoder = device.create_command_encoder(&Default::default());
    let mut drawing = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
        color_attachments: &[Some(wgpu::RenderPassColorAttachment {
            view: &target.create_view(&Default::default()),
            depth_slice: None,
            resolve_target: None,
            ops: Default::default(),
        })],
        ..Default::default()
    });
    library.bind(batch, &mut drawing)?;
    drawing.set_vertex_buffer(0, ids.slice(..));
    drawing.draw(0..6, 0..256);
    drop(drawing);

    let pixels = device.create_buffer(&wgpu::BufferDescriptor {
        label: None,
        size: u64::from(4 * SIZE * SIZE),
        usage: wgpu::BufferUsages::COPY_DST | wgpu::BufferUsages::MAP_READ,
        mapped_at_creation: false,
    });
    let layout =
        wgpu::TexelCopyBufferLayout { bytes_per_row: Some(4 * SIZE), ..Default::default() };
    let copy = wgpu::TexelCopyBufferInfo { buffer: &pixels, layout };
    encoder.copy_texture_to_buffer(target.as_image_copy(), copy, target.size());
    queue.submit([encoder.finish()]);
    pixels.map_async(wgpu::MapMode::Read, .., |mapped| mapped.expect("the device is not lost"));
    device.poll(wgpu::PollType::wait_indefinitely())?;

    let path = std::env::args().nth(1).unwrap_or("tiles.png".into());
    image::save_buffer(&path, &pixels.get_mapped_range(..)?, SIZE, SIZE, image::ColorType::Rgba8)?;
    println!("256 instances, {} pipeline: {path}", library.stats().pipelines);
    Ok(())
}
