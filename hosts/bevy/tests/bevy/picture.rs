//! The texels of a texture, as linear floats.

use bevy::prelude::*;
use bevy::render::renderer::{RenderDevice, RenderQueue};

const COPY: &str = "
@group(0) @binding(0) var source: texture_2d<f32>;
@group(0) @binding(1) var<storage, read_write> texels: array<vec4f>;

@compute @workgroup_size(1)
fn copy(@builtin(global_invocation_id) at: vec3u) {
    texels[at.y * textureDimensions(source).x + at.x] = textureLoad(source, at.xy, 0);
}";

#[derive(Clone, PartialEq)]
pub struct Picture {
    side: usize,
    texels: Vec<Vec3>,
}

impl Picture {
    /// Reads a square texture through a shader, since Bevy's own cannot be copied from.
    pub fn read(view: &wgpu::TextureView, render_world: &World) -> Picture {
        let device = render_world.resource::<RenderDevice>().wgpu_device();
        let side = view.texture().width();
        let buffer = |usage| {
            let size = u64::from(side * side) * 16;
            device.create_buffer(&wgpu::BufferDescriptor {
                label: None,
                size,
                usage,
                mapped_at_creation: false,
            })
        };
        let written = buffer(wgpu::BufferUsages::STORAGE | wgpu::BufferUsages::COPY_SRC);
        let mapped = buffer(wgpu::BufferUsages::MAP_READ | wgpu::BufferUsages::COPY_DST);
        let source = wgpu::ShaderSource::Wgsl(COPY.into());
        let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: None,
            layout: None,
            module: &device
                .create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source }),
            entry_point: None,
            compilation_options: default(),
            cache: None,
        });
        let group = device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout: &pipeline.get_bind_group_layout(0),
            entries: &[
                wgpu::BindGroupEntry {
                    binding: 0,
                    resource: wgpu::BindingResource::TextureView(view),
                },
                wgpu::BindGroupEntry { binding: 1, resource: written.as_entire_binding() },
            ],
        });
        let mut encoder = device.create_command_encoder(&default());
        let mut pass = encoder.begin_compute_pass(&default());
        pass.set_pipeline(&pipeline);
        pass.set_bind_group(0, &group, &[]);
        pass.dispatch_workgroups(side, side, 1);
        drop(pass);
        encoder.copy_buffer_to_buffer(&written, 0, &mapped, 0, None);
        render_world.resource::<RenderQueue>().submit([encoder.finish()]);
        mapped.map_async(wgpu::MapMode::Read, .., Result::unwrap);
        device.poll(wgpu::PollType::wait_indefinitely()).unwrap();
        let texels: Vec<[f32; 4]> =
            bytemuck::pod_collect_to_vec(&mapped.get_mapped_range(..).unwrap());
        Picture {
            side: side as usize,
            texels: texels.iter().map(|texel| Vec3::from_slice(texel)).collect(),
        }
    }

    /// The texel at a place from -1 to 1, with y pointing up.
    pub fn at(&self, x: f32, y: f32) -> Vec3 {
        let [column, row] = [x, -y].map(|place| ((place * 0.5 + 0.5) * self.side as f32) as usize);
        self.texels[row * self.side + column]
    }

    pub fn middle(&self) -> Vec3 {
        self.at(0.0, 0.0)
    }

    /// The sum of the differences, as a share of the light in `reference`. A NaN stays one.
    pub fn difference(&self, reference: &Picture) -> f32 {
        let pairs = self.texels.iter().zip(&reference.texels);
        let total: f32 = reference.texels.iter().map(|texel| texel.abs().element_sum()).sum();
        assert!(total > 0.5, "the reference shows nothing");
        pairs.map(|(own, other)| (own - other).abs().element_sum()).sum::<f32>() / total
    }

    #[track_caller]
    pub fn assert_matches(&self, reference: &Picture, what: &str) {
        let difference = self.difference(reference);
        println!("{what}: {:.2}%", difference * 100.0);
        assert!(difference < 0.02, "{what} is off by {:.1}%", difference * 100.0);
    }

    /// Guards a comparison against a feature that does nothing on either side.
    #[track_caller]
    pub fn assert_differs(&self, reference: &Picture, what: &str) {
        let difference = self.difference(reference);
        assert!(difference > 0.04, "{what} changes only {:.1}%", difference * 100.0);
    }
}

pub fn is_near(found: Vec3, expected: impl Into<Vec3>) -> bool {
    found.abs_diff_eq(expected.into(), 0.01)
}

#[track_caller]
pub fn assert_near(found: Vec3, expected: impl Into<Vec3>) {
    let expected = expected.into();
    assert!(is_near(found, expected), "found {found}, not {expected}");
}
