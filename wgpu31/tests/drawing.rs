//! The back end draws on wgpu 31. The rest of its tests run on wgpu 30.

use std::sync::Arc;

use matgraph::files::MemoryResolver;
use matgraph::{Library, Loader, Options, PassDescriptor, Script, Tier, wgpu};

const PASS: &str = r#"
#include "matgraph/fullscreen"
@fragment fn shade(screen: MgScreen) -> @location(0) vec4f {
    return vec4f(mg_surface(screen.material, mg_point()).base_color, 1.0);
}"#;

const MATERIAL: &str = r#"
format = 1
parameters = { level = 1.0 }
surface = { base_color = "image(file = 'orange.tga', type = 'vector3') * level" }
"#;

/// One texel of blue 0, green 100 and red 200.
const ORANGE: [u8; 21] = [0, 0, 2, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 0, 1, 0, 24, 0, 0, 100, 200];

#[test]
fn an_instance_with_an_image_is_drawn() {
    let adapter =
        pollster::block_on(wgpu::Instance::default().request_adapter(&Default::default()));
    let (device, queue) =
        pollster::block_on(adapter.unwrap().request_device(&Default::default())).unwrap();
    let files = Arc::new(MemoryResolver::default().with("orange.tga", ORANGE));
    let material =
        Loader::new(files.clone()).load_bytes("a.mat.toml", MATERIAL).into_material().unwrap();
    let format = wgpu::TextureFormat::Rgba8Unorm;
    for tier in [Tier::Portable, Tier::Downlevel] {
        let mut options = Options::default();
        (options.resolver, options.tier) = (files.clone(), tier);
        let mut library = Library::new(&device, &queue, options);
        let pass = library
            .add_pass(
                PassDescriptor::new("flat", Script::new("flat.wgsl", PASS)).color_target(format),
            )
            .unwrap();
        let template = library.add(&material).unwrap();
        let instance = library.instantiate(template).unwrap();
        library.set_by_name(instance, "level", 0.5).unwrap();
        library.prepare(pass).unwrap();
        library.wait();
        library.upload().unwrap();
        let batch = library.batch(instance, pass).unwrap().unwrap();

        let target = device.create_texture(&wgpu::TextureDescriptor {
            label: None,
            size: wgpu::Extent3d::default(),
            mip_level_count: 1,
            sample_count: 1,
            dimension: wgpu::TextureDimension::D2,
            format,
            usage: wgpu::TextureUsages::RENDER_ATTACHMENT | wgpu::TextureUsages::COPY_SRC,
            view_formats: &[],
            texture_binding_view_dimension: None,
        });
        let view = &target.create_view(&Default::default());
        let color = wgpu::RenderPassColorAttachment {
            view,
            depth_slice: None,
            resolve_target: None,
            ops: Default::default(),
        };
        let mut encoder = device.create_command_encoder(&Default::default());
        let mut drawing = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &[Some(color)],
            ..Default::default()
        });
        library.bind(batch, &mut drawing).unwrap();
        drawing.draw(0..3, instance.id()..instance.id() + 1);
        drop(drawing);

        let usage = wgpu::BufferUsages::COPY_DST | wgpu::BufferUsages::MAP_READ;
        let pixel = device.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size: 4,
            usage,
            mapped_at_creation: false,
        });
        let copy = wgpu::TexelCopyBufferInfo { buffer: &pixel, layout: Default::default() };
        encoder.copy_texture_to_buffer(target.as_image_copy(), copy, target.size());
        queue.submit([encoder.finish()]);
        pixel.map_async(wgpu::MapMode::Read, .., |mapped| mapped.unwrap());
        device.poll(wgpu::PollType::wait_indefinitely()).unwrap();
        assert_eq!(pixel.get_mapped_range(..).unwrap()[..], [100, 50, 0, 255], "{tier:?}");
    }
}
