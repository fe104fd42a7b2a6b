//! Writes many scattered chunks in one dispatch. A copy for each would cost the CPU microseconds.

const WORKGROUP: usize = 64;
/// The most chunks in one dispatch, which fits every device's count of workgroups and its largest
/// binding.
const MOST_AT_ONCE: usize = 1 << 20;

/// The index of a chunk, and its words.
pub(super) type Change = [u32; 5];

pub(super) struct Scatter {
    pipeline: wgpu::ComputePipeline,
    /// The bindings of the last dispatch. Most frames can use them again.
    bound: Option<Bound>,
}

struct Bound {
    /// The count of changes, then the changes.
    source: wgpu::Buffer,
    target: wgpu::Buffer,
    group: wgpu::BindGroup,
}

impl Scatter {
    /// Makes the compute pipeline, or returns `None` on a device that has no compute shaders.
    pub(super) fn new(device: &wgpu::Device) -> Option<Scatter> {
        (device.limits().max_compute_workgroup_size_x as usize >= WORKGROUP).then(|| Scatter {
            pipeline: device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
                label: Some("matgraph scatter"),
                layout: None,
                module: &device.create_shader_module(wgpu::include_wgsl!("scatter.wgsl")),
                entry_point: None,
                compilation_options: Default::default(),
                cache: None,
            }),
            bound: None,
        })
    }

    /// Lets go of the last target, so that a page which was replaced can be freed.
    pub(super) fn unbind(&mut self) {
        self.bound = None;
    }

    pub(super) fn write(
        &mut self,
        device: &wgpu::Device,
        queue: &wgpu::Queue,
        target: &wgpu::Buffer,
        changes: &[Change],
    ) {
        for changes in changes.chunks(MOST_AT_ONCE) {
            let words = [&[changes.len() as u32], changes.as_flattened()].concat();
            let size = size_of_val(&words[..]) as u64;
            let fits = |bound: &Bound| bound.target == *target && bound.source.size() >= size;
            let kept = self.bound.take().filter(fits);
            let bound = kept.unwrap_or_else(|| self.bind(device, target, size.next_power_of_two()));
            queue.write_buffer(&bound.source, 0, bytemuck::cast_slice(&words));

            let mut encoder = device.create_command_encoder(&Default::default());
            let mut pass = encoder.begin_compute_pass(&Default::default());
            pass.set_pipeline(&self.pipeline);
            pass.set_bind_group(0, &bound.group, &[]);
            pass.dispatch_workgroups(changes.len().div_ceil(WORKGROUP) as u32, 1, 1);
            drop(pass);
            queue.submit([encoder.finish()]);
            self.bound = Some(bound);
        }
    }

    fn bind(&self, device: &wgpu::Device, target: &wgpu::Buffer, size: u64) -> Bound {
        // A buffer that is mapped at its creation would panic on a lost device.
        let source = device.create_buffer(&wgpu::BufferDescriptor {
            label: Some("matgraph changes"),
            size,
            usage: wgpu::BufferUsages::STORAGE | wgpu::BufferUsages::COPY_DST,
            mapped_at_creation: false,
        });
        let entries = [(0, &source), (1, target)].map(|(binding, buffer)| wgpu::BindGroupEntry {
            binding,
            resource: buffer.as_entire_binding(),
        });
        let group = device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout: &self.pipeline.get_bind_group_layout(0),
            entries: &entries,
        });
        Bound { source, target: target.clone(), group }
    }
}
