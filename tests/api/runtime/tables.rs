//! An engine that binds the tables itself needs nothing of the library.

use matgraph::compiler::{PassSource, Planner, Tables, compile};
use matgraph::{Script, ShaderOptions, wgpu};

use crate::support::probe::draw_screen;
use crate::support::{GPU, assert_close, files};

const PASS: &str = r#"
#include "matgraph/fullscreen"
@fragment
fn shade(screen: MgScreen) -> @location(0) vec4f {
    var p = mg_point();
    p.uv0 = vec2f(0.25);
    return vec4f(mg_surface(screen.material, p).emission, 1.0);
}"#;

#[test]
fn the_tables_and_a_shader_are_enough_to_draw() {
    let files = files().with("a.png", crate::support::pixel_png([0; 4]));
    let materials = [
        files.unlit("0.5 * image(file = 'a.png', type = 'vector3')", ""),
        files.unlit("vec3(uv, wind)", "[globals]\nwind = 2.0"),
    ];
    let compiled = materials.each_ref().map(|material| compile(material).unwrap());
    let mut options = ShaderOptions::default();
    options.group = 0;
    let pass = PassSource::new(&Script::new("pass.wgsl", PASS), &options, &[], None).unwrap();
    let assignments = Planner::new(&options, Some(1)).assign(&compiled.each_ref());
    let mut tables = Tables::new(&options);
    let entries =
        [0, 1].map(|at| tables.add(&materials[at], &compiled[at], &assignments[at], |_| true));
    assert_eq!(entries[0].images[0].texture.path(), std::path::Path::new("a.png"));

    let (device, format) = (&GPU.device, wgpu::TextureFormat::Rgba16Float);
    let source = wgpu::ShaderSource::Wgsl(
        assignments[0].shader().wgsl(Some(&pass), &options).unwrap().into(),
    );
    let module = &device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source });
    let pipeline = device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label: None,
        layout: None,
        vertex: wgpu::VertexState {
            module,
            entry_point: None,
            compilation_options: Default::default(),
            buffers: &[],
        },
        fragment: Some(wgpu::FragmentState {
            module,
            entry_point: None,
            compilation_options: Default::default(),
            targets: &[Some(format.into())],
        }),
        primitive: Default::default(),
        depth_stencil: None,
        multisample: Default::default(),
        multiview_mask: None,
        cache: None,
    });
    let buffers = [
        GPU.buffer(tables.rows(), wgpu::BufferUsages::STORAGE),
        GPU.buffer(tables.values(), wgpu::BufferUsages::STORAGE),
    ];
    let [image, other] = [[255u8, 102, 0, 255], [9; 4]]
        .map(|texel| GPU.image(wgpu::TextureFormat::Rgba8Unorm, [1; 2], 1, &texel));
    let sampler = device.create_sampler(&Default::default());
    let count =
        assignments[0].shader().wgsl(None, &options).unwrap().matches("var mg_texture_").count()
            as u32;
    let pairs = (0..count).flat_map(|pair| {
        [
            wgpu::BindingResource::TextureView(if pair == entries[0].images[0].pair {
                &image
            } else {
                &other
            }),
            wgpu::BindingResource::Sampler(&sampler),
        ]
    });
    let group = GPU.group(
        &pipeline.get_bind_group_layout(0),
        buffers.iter().map(|buffer| buffer.as_entire_binding()).chain(pairs),
    );
    for (entry, expected) in entries.iter().zip([[0.5, 0.2, 0.0], [0.25, 0.75, 2.0]]) {
        let frame = draw_screen(format, [2; 2], entry.id, |drawing| {
            drawing.set_pipeline(&pipeline);
            drawing.set_bind_group(0, &group, &[]);
        });
        assert_close(&frame.pixel(0, 0)[..3], &expected, 1e-3);
    }
}
