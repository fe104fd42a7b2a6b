//! Writes many scattered chunks in one dispatch. A copy for each would cost the CPU microseconds.

const WORKGROUP: usize = 64;
/// The most chunks in one dispatch, which fits every device's count of workgroups and its largest
/// binding.
const MOST_AT_ONCE: usize = 1 << 20;

/// The index of a chunk, and its words.
pub(super) type Change = [u32; 5];

pub(super) struct Scatter(wgpu::ComputePipeline);

impl Scatter {
    /// Makes the compute pipeline, or returns `None` on a device that has no compute shaders.
    pub(super) fn new(device: &wgpu::Device) -> Option<Scatter> {
        (device.limits().max_compute_workgroup_size_x as usize >= WORKGROUP).then(|| {
            Scatter(device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
                label: Some("matgraph scatter"),
                layout: None,
                module: &device.create_shader_module(wgpu::include_wgsl!("scatter.wgsl")),
                entry_point: None,
                compilation_options: Default::default(),
                cache: None,
            }))
        })
    }

    pub(super) fn write(
        &self,
        device: &wgpu::Device,
        queue: &wgpu::Queue,
        target: &wgpu::Buffer,
        changes: &[Change],
    ) {
        let mut encoder = device.create_command_encoder(&Default::default());
        let mut pass = encoder.begin_compute_pass(&Default::default());
        pass.set_pipeline(&self.0);
        for changes in changes.chunks(MOST_AT_ONCE) {
            // A buffer that is mapped at its creation would panic on a lost device.
            let source = device.create_buffer(&wgpu::BufferDescriptor {
                label: Some("matgraph changes"),
                size: size_of_val(changes) as u64,
                usage: wgpu::BufferUsages::STORAGE | wgpu::BufferUsages::COPY_DST,
                mapped_at_creation: false,
            });
            queue.write_buffer(&source, 0, bytemuck::cast_slice(changes));
            let entries = [(0, &source), (1, target)].map(|(binding, buffer)| {
                wgpu::BindGroupEntry { binding, resource: buffer.as_entire_binding() }
            });
            pass.set_bind_group(
                0,
                &device.create_bind_group(&wgpu::BindGroupDescriptor {
                    label: None,
                    layout: &self.0.get_bind_group_layout(0),
                    entries: &entries,
                }),
                &[],
            );
            pass.dispatch_workgroups(changes.len().div_ceil(WORKGROUP) as u32, 1, 1);
        }
        drop(pass);
        queue.submit([encoder.finish()]);
    }
}
