//! The window, and the device that draws into it.

use std::sync::Arc;

use anyhow::Context;
use matgraph::wgpu::{self, CurrentSurfaceTexture};
use matgraph_render::{Error, Gpu};
use winit::event_loop::ActiveEventLoop;
use winit::window::Window;

pub struct Screen {
    pub gpu: Gpu,
    window: Arc<Window>,
    surface: wgpu::Surface<'static>,
    /// Its size is zero while the surface needs to be configured.
    configuration: wgpu::SurfaceConfiguration,
}

impl Screen {
    pub fn open(events: &ActiveEventLoop, title: &str) -> anyhow::Result<Screen> {
        let window =
            Arc::new(events.create_window(Window::default_attributes().with_title(title))?);
        let instance =
            wgpu::Instance::new(wgpu::InstanceDescriptor::new_with_display_handle_from_env(
                Box::new(events.owned_display_handle()),
            ));
        let surface = instance.create_surface(window.clone())?;
        let adapter = pollster::block_on(instance.request_adapter(&wgpu::RequestAdapterOptions {
            compatible_surface: Some(&surface),
            ..Default::default()
        }))?;
        let mut configuration = surface
            .get_default_config(&adapter, 0, 0)
            .context("the adapter cannot draw into a window")?;
        configuration.format = surface
            .get_capabilities(&adapter)
            .formats
            .into_iter()
            .find(|format| format.is_srgb())
            .context("the window has no sRGB format")?;
        configuration.present_mode = wgpu::PresentMode::Fifo;
        Ok(Screen { gpu: Gpu::open(&adapter)?, window, surface, configuration })
    }

    /// Lets `draw` fill the window, unless it is hidden, and asks for the next frame.
    pub fn show(
        &mut self,
        draw: impl FnOnce(&wgpu::TextureView) -> Result<(), Error>,
    ) -> Result<(), Error> {
        self.window.request_redraw();
        let size = self.window.inner_size();
        let limit = self.gpu.device.limits().max_texture_dimension_2d;
        let [width, height] = [size.width, size.height].map(|side| side.clamp(1, limit));
        if (width, height) != (self.configuration.width, self.configuration.height) {
            (self.configuration.width, self.configuration.height) = (width, height);
            self.surface.configure(&self.gpu.device, &self.configuration);
        }
        match self.surface.get_current_texture() {
            CurrentSurfaceTexture::Success(frame) | CurrentSurfaceTexture::Suboptimal(frame) => {
                draw(&frame.texture.create_view(&Default::default()))?;
                self.gpu.queue.present(frame);
            }
            _ => self.configuration.width = 0,
        }
        Ok(())
    }
}
