//! Brings a target back from the GPU.

use std::sync::mpsc::{self, TryRecvError};

use half::f16;
use wgpu::PollType;

use crate::waiting::{IS_BROWSER, next_frame};
use crate::{Error, Frame, Gpu};

/// The bytes read back at a time, well within the size of a buffer on any device.
const STRIP_BYTES: u32 = 64 << 20;

impl Gpu {
    /// Reads a texture of four halves, or of four floats or their bits.
    pub fn read(&self, texture: &wgpu::Texture) -> Result<Frame, Error> {
        pollster::block_on(self.read_async(texture))
    }

    /// As [`read`](Gpu::read). It blocks natively, and in a browser it takes some frames.
    pub(crate) async fn read_async(&self, texture: &wgpu::Texture) -> Result<Frame, Error> {
        let (width, height) = (texture.width(), texture.height());
        let has_halves = texture.format() == wgpu::TextureFormat::Rgba16Float;
        let row_bytes = width * if has_halves { 8 } else { 16 };
        let stride = row_bytes.next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT);
        let mut pixels = Vec::with_capacity(width as usize * height as usize);
        for top in (0..height).step_by((STRIP_BYTES / stride) as usize) {
            let rows = top..height.min(top + STRIP_BYTES / stride);
            let buffer = self.checked(|| Ok(self.copy_rows(texture, rows, stride)))?;
            let strip = self.map(&buffer).await?;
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

    fn copy_rows(
        &self,
        texture: &wgpu::Texture,
        rows: std::ops::Range<u32>,
        stride: u32,
    ) -> wgpu::Buffer {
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
        buffer
    }

    async fn map(&self, buffer: &wgpu::Buffer) -> Result<wgpu::BufferView, Error> {
        let (sender, mapped) = mpsc::channel();
        self.checked(|| {
            buffer.map_async(wgpu::MapMode::Read, .., move |result| drop(sender.send(result)));
            Ok(())
        })?;
        let lost = |error: &dyn std::error::Error| Error::Device(error.to_string());
        loop {
            let how = if IS_BROWSER { PollType::Poll } else { PollType::wait_indefinitely() };
            self.device.poll(how).map_err(|error| lost(&error))?;
            match mapped.try_recv() {
                Ok(result) => break result.map_err(|error| lost(&error))?,
                Err(TryRecvError::Empty) => next_frame().await,
                Err(error @ TryRecvError::Disconnected) => return Err(lost(&error)),
            }
        }
        buffer.get_mapped_range(..).map_err(|error| lost(&error))
    }
}
