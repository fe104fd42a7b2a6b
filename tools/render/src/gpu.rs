//! A device, and short ways to make things on it.

use wgpu::util::DeviceExt;
use wgpu::{BindingType, TextureUsages, TextureView};

use crate::Error;
use crate::waiting::IS_BROWSER;

/// A device and its queue.
#[derive(Clone)]
pub struct Gpu {
    /// The device.
    pub device: wgpu::Device,
    /// The device's queue.
    pub queue: wgpu::Queue,
    /// The adapter's name.
    pub name: String,
}

impl Gpu {
    /// The binding of a uniform buffer.
    pub const UNIFORM: BindingType = BindingType::Buffer {
        ty: wgpu::BufferBindingType::Uniform,
        has_dynamic_offset: false,
        min_binding_size: None,
    };

    /// The binding of a 2D texture.
    pub fn texture_binding(sample_type: wgpu::TextureSampleType) -> BindingType {
        BindingType::Texture {
            sample_type,
            view_dimension: wgpu::TextureViewDimension::D2,
            multisampled: false,
        }
    }

    /// Opens the fastest adapter, with WebGPU's limits. The variable `WGPU_BACKEND` narrows the
    /// choice, and `gl` there asks for OpenGL.
    pub fn new() -> Result<Gpu, Error> {
        Gpu::on(wgpu::Backends::PRIMARY.with_env())
    }

    /// Opens the fastest adapter of some backends.
    pub fn on(backends: wgpu::Backends) -> Result<Gpu, Error> {
        let instance = wgpu::Instance::new(wgpu::InstanceDescriptor {
            backends,
            ..wgpu::InstanceDescriptor::new_without_display_handle_from_env()
        });
        let options = wgpu::RequestAdapterOptions {
            power_preference: wgpu::PowerPreference::HighPerformance,
            ..Default::default()
        };
        let adapter = pollster::block_on(instance.request_adapter(&options));
        Gpu::open(&adapter.map_err(|error| Error::NoAdapter(error.to_string()))?)
    }

    /// OpenGL gets WebGL2's limits. Any other backend gets WebGPU's, the adapter's largest
    /// texture, and binding arrays if there are any.
    pub fn open(adapter: &wgpu::Adapter) -> Result<Gpu, Error> {
        let mut descriptor = wgpu::DeviceDescriptor::default();
        let info = adapter.get_info();
        descriptor.required_limits = match info.backend {
            wgpu::Backend::Gl => wgpu::Limits::downlevel_webgl2_defaults(),
            _ => wgpu::Limits::default().using_resolution(adapter.limits()),
        };
        matgraph::extend_device_descriptor(&mut descriptor, adapter);
        let (device, queue) = pollster::block_on(adapter.request_device(&descriptor))
            .map_err(|error| Error::NoAdapter(error.to_string()))?;
        Ok(Gpu { device, queue, name: info.name })
    }

    /// Turns what wgpu would panic on, as it does after a lost device, into an error.
    pub(crate) fn checked<T>(&self, work: impl FnOnce() -> Result<T, Error>) -> Result<T, Error> {
        // A browser's WebGPU would answer too late. It logs such errors, and nothing panics.
        if IS_BROWSER && !self.is_webgl() {
            return work();
        }
        let scope = self.device.push_error_scope(wgpu::ErrorFilter::Validation);
        let result = work();
        match pollster::block_on(scope.pop()) {
            Some(error) => Err(Error::Device(error.to_string())),
            None => result,
        }
    }

    pub(crate) fn is_webgl(&self) -> bool {
        IS_BROWSER && self.device.adapter_info().backend == wgpu::Backend::Gl
    }

    /// A buffer with these contents.
    pub fn buffer<T: bytemuck::Pod>(
        &self,
        contents: &[T],
        usage: wgpu::BufferUsages,
    ) -> wgpu::Buffer {
        // A buffer that is mapped at its creation would panic on a lost device.
        let buffer = self.device.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size: size_of_val(contents) as u64,
            usage: usage | wgpu::BufferUsages::COPY_DST,
            mapped_at_creation: false,
        });
        self.queue.write_buffer(&buffer, 0, bytemuck::cast_slice(contents));
        buffer
    }

    /// A layout of bindings that both stages see.
    pub fn layout(&self, bindings: &[BindingType]) -> wgpu::BindGroupLayout {
        let visibility = wgpu::ShaderStages::VERTEX_FRAGMENT;
        let entries = (0..).zip(bindings).map(|(binding, &ty)| wgpu::BindGroupLayoutEntry {
            binding,
            visibility,
            ty,
            count: None,
        });
        self.device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor {
            label: None,
            entries: &entries.collect::<Vec<_>>(),
        })
    }

    /// A bind group, with its bindings numbered from 0.
    pub fn group<'r>(
        &self,
        layout: &wgpu::BindGroupLayout,
        resources: impl IntoIterator<Item = wgpu::BindingResource<'r>>,
    ) -> wgpu::BindGroup {
        let entries = (0..)
            .zip(resources)
            .map(|(binding, resource)| wgpu::BindGroupEntry { binding, resource });
        self.device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout,
            entries: &entries.collect::<Vec<_>>(),
        })
    }

    /// A texture to sample. `texels` has each level after the one before.
    pub fn image<T: bytemuck::Pod>(
        &self,
        format: wgpu::TextureFormat,
        size: [u32; 2],
        mip_level_count: u32,
        texels: &[T],
    ) -> TextureView {
        let descriptor = wgpu::TextureDescriptor { mip_level_count, ..describe(format, size) };
        let texture = self.device.create_texture_with_data(
            &self.queue,
            &descriptor,
            Default::default(),
            bytemuck::cast_slice(texels),
        );
        texture.create_view(&Default::default())
    }

    /// A texture to draw into.
    pub fn target(
        &self,
        format: wgpu::TextureFormat,
        size: [u32; 2],
        sample_count: u32,
    ) -> Result<TextureView, Error> {
        let limit = self.device.limits().max_texture_dimension_2d;
        if let Some(side) = size.into_iter().find(|side| !(1..=limit).contains(side)) {
            return Err(Error::Size { side, limit });
        }
        let usage = TextureUsages::RENDER_ATTACHMENT
            | match sample_count {
                1 if format.has_depth_aspect() => TextureUsages::TEXTURE_BINDING,
                1 => {
                    TextureUsages::TEXTURE_BINDING
                        | TextureUsages::COPY_SRC
                        | TextureUsages::COPY_DST
                }
                _ => TextureUsages::empty(),
            };
        Ok(self
            .device
            .create_texture(&wgpu::TextureDescriptor {
                sample_count,
                usage,
                ..describe(format, size)
            })
            .create_view(&Default::default()))
    }
}

pub(crate) fn describe(
    format: wgpu::TextureFormat,
    [width, height]: [u32; 2],
) -> wgpu::TextureDescriptor<'static> {
    wgpu::TextureDescriptor {
        label: None,
        size: wgpu::Extent3d { width, height, depth_or_array_layers: 1 },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format,
        usage: TextureUsages::TEXTURE_BINDING,
        view_formats: &[],
    }
}

/// What a pass does with a target besides drawing.
#[derive(Clone, Copy)]
pub(crate) enum Start<'v> {
    Keep,
    /// Depth and stencil are always cleared to zero.
    Clear([f32; 4]),
    /// Keeps it, and averages its samples into another.
    Resolve(&'v TextureView),
}

impl Start<'_> {
    pub(crate) const ZERO: Start<'static> = Start::Clear([0.0; 4]);

    fn operations<T>(self, cleared: impl Fn([f64; 4]) -> T) -> wgpu::Operations<T> {
        let load = if let Start::Clear(value) = self {
            wgpu::LoadOp::Clear(cleared(value.map(f64::from)))
        } else {
            wgpu::LoadOp::Load
        };
        wgpu::Operations { load, store: wgpu::StoreOp::Store }
    }
}

pub(crate) fn begin<'e>(
    encoder: &'e mut wgpu::CommandEncoder,
    colors: &[(&TextureView, Start<'_>)],
    depth: Option<(&TextureView, Start<'_>)>,
) -> wgpu::RenderPass<'e> {
    let colors = colors.iter().map(|&(view, start)| {
        let resolve_target = if let Start::Resolve(target) = start { Some(target) } else { None };
        Some(wgpu::RenderPassColorAttachment {
            view,
            depth_slice: None,
            resolve_target,
            ops: start.operations(|[r, g, b, a]| wgpu::Color { r, g, b, a }),
        })
    });
    encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
        color_attachments: &colors.collect::<Vec<_>>(),
        depth_stencil_attachment: depth.map(|(view, start)| {
            wgpu::RenderPassDepthStencilAttachment {
                view,
                depth_ops: Some(start.operations(|_| 0.0)),
                stencil_ops: view
                    .texture()
                    .format()
                    .has_stencil_aspect()
                    .then(|| start.operations(|_| 0)),
            }
        }),
        ..Default::default()
    })
}
