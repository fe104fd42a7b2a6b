//! A device without a window, and targets that are read back.

use half::f16;
use wgpu::util::DeviceExt;

use crate::{Error, Frame};

/// The bytes read back at a time, well within the size of a buffer on any device.
const STRIP_BYTES: u32 = 64 << 20;

/// A device and its queue.
#[derive(Clone)]
pub struct Gpu {
    /// It has WebGPU's default limits, but for the adapter's largest texture.
    pub device: wgpu::Device,
    /// The device's queue.
    pub queue: wgpu::Queue,
    /// The adapter's name.
    pub name: String,
}

impl Gpu {
    /// Opens the fastest adapter. The variable `WGPU_BACKEND` narrows the choice.
    pub fn new() -> Result<Gpu, Error> {
        let instance =
            wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env());
        let options = wgpu::RequestAdapterOptions {
            power_preference: wgpu::PowerPreference::HighPerformance,
            ..Default::default()
        };
        let adapter = pollster::block_on(instance.request_adapter(&options));
        let adapter = adapter.map_err(|error| Error::NoAdapter(error.to_string()))?;
        let required_limits = wgpu::Limits::default().using_resolution(adapter.limits());
        let device = adapter
            .request_device(&wgpu::DeviceDescriptor { required_limits, ..Default::default() });
        let (device, queue) =
            pollster::block_on(device).map_err(|error| Error::NoAdapter(error.to_string()))?;
        Ok(Gpu { device, queue, name: adapter.get_info().name })
    }

    pub(crate) fn buffer<T: bytemuck::Pod>(
        &self,
        contents: &[T],
        usage: wgpu::BufferUsages,
    ) -> wgpu::Buffer {
        let contents = bytemuck::cast_slice(contents);
        self.device.create_buffer_init(&wgpu::util::BufferInitDescriptor {
            label: None,
            contents,
            usage,
        })
    }

    /// A layout of buffers that both stages see.
    pub(crate) fn layout(&self, buffers: &[wgpu::BufferBindingType]) -> wgpu::BindGroupLayout {
        let entries = (0..).zip(buffers).map(|(binding, &ty)| wgpu::BindGroupLayoutEntry {
            binding,
            visibility: wgpu::ShaderStages::VERTEX_FRAGMENT,
            ty: wgpu::BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size: None },
            count: None,
        });
        let entries = &entries.collect::<Vec<_>>();
        self.device
            .create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: None, entries })
    }

    pub(crate) fn group(
        &self,
        layout: &wgpu::BindGroupLayout,
        buffers: &[wgpu::Buffer],
    ) -> wgpu::BindGroup {
        let entries = (0..).zip(buffers).map(|(binding, buffer)| wgpu::BindGroupEntry {
            binding,
            resource: buffer.as_entire_binding(),
        });
        let entries = &entries.collect::<Vec<_>>();
        self.device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries })
    }

    pub(crate) fn target(
        &self,
        format: wgpu::TextureFormat,
        size: [u32; 2],
    ) -> Result<wgpu::TextureView, Error> {
        let limit = self.device.limits().max_texture_dimension_2d;
        if let Some(side) = size.into_iter().find(|side| !(1..=limit).contains(side)) {
            return Err(Error::Size { side, limit });
        }
        let texture = self.device.create_texture(&wgpu::TextureDescriptor {
            label: None,
            size: wgpu::Extent3d { width: size[0], height: size[1], depth_or_array_layers: 1 },
            mip_level_count: 1,
            sample_count: 1,
            dimension: wgpu::TextureDimension::D2,
            format,
            usage: wgpu::TextureUsages::RENDER_ATTACHMENT | wgpu::TextureUsages::COPY_SRC,
            view_formats: &[],
        });
        Ok(texture.create_view(&Default::default()))
    }

    /// Clears the targets, lets `draw` fill them, and reads back the colour.
    pub(crate) fn render(
        &self,
        (color, background): (&wgpu::TextureView, wgpu::Color),
        depth: Option<&wgpu::TextureView>,
        draw: impl FnOnce(&mut wgpu::RenderPass<'_>) -> Result<(), matgraph::Error>,
    ) -> Result<Frame, Error> {
        let mut encoder = self.device.create_command_encoder(&Default::default());
        let ops =
            wgpu::Operations { load: wgpu::LoadOp::Clear(background), store: wgpu::StoreOp::Store };
        let depth_ops = Some(wgpu::Operations {
            load: wgpu::LoadOp::Clear(0.0),
            store: wgpu::StoreOp::Discard,
        });
        draw(&mut encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &[Some(wgpu::RenderPassColorAttachment {
                view: color,
                depth_slice: None,
                resolve_target: None,
                ops,
            })],
            depth_stencil_attachment: depth.map(|view| wgpu::RenderPassDepthStencilAttachment {
                view,
                depth_ops,
                stencil_ops: None,
            }),
            ..Default::default()
        }))?;
        self.queue.submit([encoder.finish()]);
        self.read(color.texture())
    }

    /// Reads a texture of four halves or four floats.
    fn read(&self, texture: &wgpu::Texture) -> Result<Frame, Error> {
        let (width, height) = (texture.width(), texture.height());
        let has_halves = texture.format() == wgpu::TextureFormat::Rgba16Float;
        let row_bytes = width * if has_halves { 8 } else { 16 };
        let stride = row_bytes.next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT);
        let mut pixels = Vec::with_capacity(width as usize * height as usize);
        for top in (0..height).step_by((STRIP_BYTES / stride) as usize) {
            let strip =
                self.read_rows(texture, top..height.min(top + STRIP_BYTES / stride), stride)?;
            for row in strip.chunks(stride as usize).map(|row| &row[..row_bytes as usize]) {
                match has_halves {
                    true => pixels.extend(
                        bytemuck::cast_slice::<u8, [f16; 4]>(row).iter().map(|p| p.map(f32::from)),
                    ),
                    false => pixels.extend_from_slice(bytemuck::cast_slice(row)),
                }
            }
        }
        Ok(Frame::new([width, height], pixels))
    }

    fn read_rows(
        &self,
        texture: &wgpu::Texture,
        rows: std::ops::Range<u32>,
        stride: u32,
    ) -> Result<wgpu::BufferView, Error> {
        let buffer = self.device.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size: u64::from(stride) * rows.len() as u64,
            usage: wgpu::BufferUsages::COPY_DST | wgpu::BufferUsages::MAP_READ,
            mapped_at_creation: false,
        });
        let mut encoder = self.device.create_command_encoder(&Default::default());
        encoder.copy_texture_to_buffer(
            wgpu::TexelCopyTextureInfo {
                origin: wgpu::Origin3d { x: 0, y: rows.start, z: 0 },
                ..texture.as_image_copy()
            },
            wgpu::TexelCopyBufferInfo {
                buffer: &buffer,
                layout: wgpu::TexelCopyBufferLayout {
                    bytes_per_row: Some(stride),
                    ..Default::default()
                },
            },
            wgpu::Extent3d { height: rows.len() as u32, ..texture.size() },
        );
        self.queue.submit([encoder.finish()]);
        let (sender, mapped) = std::sync::mpsc::channel();
        buffer.map_async(wgpu::MapMode::Read, .., move |result| drop(sender.send(result)));
        let lost = |error: &dyn std::error::Error| Error::Device(error.to_string());
        self.device.poll(wgpu::PollType::wait_indefinitely()).map_err(|error| lost(&error))?;
        mapped.recv().map_err(|error| lost(&error))?.map_err(|error| lost(&error))?;
        buffer.get_mapped_range(..).map_err(|error| lost(&error))
    }
}
