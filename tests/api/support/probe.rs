//! Calls a material at one point, from a compute shader, or over a whole target.

use matgraph::{Instance, Library, PassDescriptor, Script, wgpu};
use matgraph_render::Frame;

use crate::support::GPU;

/// The value of a `vec4f` expression, which can use `material`, `p`, and `s`, its surface there.
///
/// `setup` has statements that change `p`, and `x` and `y` in them are 0 but at the next pixels.
pub fn probe(library: &mut Library, material: Instance, setup: &str, result: &str) -> [f32; 4] {
    probe_with(library, material, "", setup, result)
}

/// [`probe`], in a shader that starts with `declarations`.
pub fn probe_with(
    library: &mut Library,
    material: Instance,
    declarations: &str,
    setup: &str,
    result: &str,
) -> [f32; 4] {
    let text = format!(
        "{declarations}
        @group(0) @binding(0) var result: texture_storage_2d<rgba32float, write>;
        fn at(x: f32, y: f32) -> MgPoint {{ var p = mg_point(); {setup} return p; }}
        @compute @workgroup_size(1)
        fn probe() {{
            let material = {}u;
            let p = at(0.0, 0.0);
            let s = mg_surface_gradient(material, p, at(1.0, 0.0), at(0.0, 1.0));
            textureStore(result, vec2u(), {result});
        }}",
        material.id()
    );
    let format = wgpu::TextureFormat::Rgba32Float;
    let ty = wgpu::BindingType::StorageTexture {
        access: wgpu::StorageTextureAccess::WriteOnly,
        format,
        view_dimension: Default::default(),
    };
    let entries = &[wgpu::BindGroupLayoutEntry {
        binding: 0,
        visibility: wgpu::ShaderStages::COMPUTE,
        ty,
        count: None,
    }];
    let layout = GPU
        .device
        .create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: None, entries });
    let target = GPU.device.create_texture(&wgpu::TextureDescriptor {
        label: None,
        size: Default::default(),
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format,
        usage: wgpu::TextureUsages::STORAGE_BINDING | wgpu::TextureUsages::COPY_SRC,
        view_formats: &[],
    });

    let pass = library
        .add_pass(
            PassDescriptor::new("probe", Script::new("probe.wgsl", &text)).bind_group(0, &layout),
        )
        .unwrap();
    library.prepare(pass).unwrap();
    library.wait();
    library.upload().unwrap();
    let batch = library.batch(material, pass).unwrap_or_else(|error| panic!("{error}")).unwrap();
    let mut encoder = GPU.device.create_command_encoder(&Default::default());
    let mut computing = encoder.begin_compute_pass(&Default::default());
    library.bind_compute(batch, &mut computing).unwrap();
    computing.set_bind_group(
        0,
        &GPU.group(
            &layout,
            [wgpu::BindingResource::TextureView(&target.create_view(&Default::default()))],
        ),
        &[],
    );
    computing.dispatch_workgroups(1, 1, 1);
    drop(computing);
    GPU.queue.submit([encoder.finish()]);
    GPU.read(&target).unwrap().pixel(0, 0)
}

/// Draws a material through `matgraph/fullscreen`. `bind` sets the pipeline and its groups.
pub fn draw_screen(
    format: wgpu::TextureFormat,
    size: [u32; 2],
    material: u32,
    bind: impl FnOnce(&mut wgpu::RenderPass<'_>),
) -> Frame {
    let view = &GPU.target(format, size, 1).unwrap();
    let color = wgpu::RenderPassColorAttachment {
        view,
        depth_slice: None,
        resolve_target: None,
        ops: Default::default(),
    };
    let mut encoder = GPU.device.create_command_encoder(&Default::default());
    let mut drawing = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
        color_attachments: &[Some(color)],
        ..Default::default()
    });
    bind(&mut drawing);
    drawing.draw(0..3, material..material + 1);
    drop(drawing);
    GPU.queue.submit([encoder.finish()]);
    GPU.read(view.texture()).unwrap()
}
