//! Draws a material frame by frame with a library's default options, as a game in a browser does.
#![cfg(target_arch = "wasm32")]

use std::error::Error;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use js_sys::{Function, Promise};
use matgraph::{Library, Loader, Options, PassDescriptor, Script, Watcher, wgpu};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;

const SIZE: u32 = 64;
/// WebGL2 may not draw full floats, so the pass writes their bits.
const FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rgba32Uint;

type Outcome<T> = Result<T, Box<dyn Error>>;

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_namespace = console)]
    fn error(text: &str);
}

#[wasm_bindgen(getter_with_clone)]
pub struct Picture {
    pub floats: Vec<f32>,
    pub tier: String,
    pub warnings: String,
}

#[wasm_bindgen]
pub struct Host {
    device: wgpu::Device,
    queue: wgpu::Queue,
    library: Library,
    loader: Loader,
    /// Gives a promise of the next frame.
    next_frame: Function,
}

#[wasm_bindgen]
impl Host {
    /// With a canvas it draws on WebGL2, and otherwise on WebGPU.
    pub async fn open(
        canvas: Option<web_sys::HtmlCanvasElement>,
        next_frame: Function,
    ) -> Result<Host, JsError> {
        std::panic::set_hook(Box::new(|panic| error(&panic.to_string())));
        let mut descriptor = wgpu::InstanceDescriptor::new_without_display_handle();
        descriptor.backends =
            if canvas.is_some() { wgpu::Backends::GL } else { wgpu::Backends::BROWSER_WEBGPU };
        let instance = wgpu::Instance::new(descriptor);
        let surface = canvas.map(|own| instance.create_surface(wgpu::SurfaceTarget::Canvas(own)));
        let surface = surface.transpose()?;
        let wanted = wgpu::RequestAdapterOptions {
            compatible_surface: surface.as_ref(),
            ..Default::default()
        };
        let adapter = instance.request_adapter(&wanted).await?;
        let mut descriptor = wgpu::DeviceDescriptor::default();
        if surface.is_some() {
            descriptor.required_limits = wgpu::Limits::downlevel_webgl2_defaults();
        }
        matgraph::extend_device_descriptor(&mut descriptor, &adapter);
        let (device, queue) = adapter.request_device(&descriptor).await?;
        let options = Options::default();
        let loader = Loader::new(options.resolver.clone());
        let library = Library::new(&device, &queue, options);
        Ok(Host { device, queue, library, loader, next_frame })
    }

    pub async fn draw(&mut self, path: &str, code: &str) -> Result<Picture, JsError> {
        let floats = self.frames(path, code).await.map_err(|own| JsError::new(&own.to_string()))?;
        let tier = format!("{:?}", self.library.shader_options().tier);
        Ok(Picture { floats, tier, warnings: self.library.take_warnings().to_string() })
    }
}

impl Host {
    async fn pause(&self) {
        let frame: Promise = self.next_frame.call0(&JsValue::NULL).unwrap().unchecked_into();
        JsFuture::from(frame).await.unwrap();
    }

    async fn frames(&mut self, path: &str, code: &str) -> Outcome<Vec<f32>> {
        let mut document = self.loader.load(path);
        while document.pending().next().is_some() {
            self.pause().await;
            document = self.loader.load(path);
        }
        let material = matgraph::Instance::from(self.library.add(&document.into_material()?)?);
        let pass = PassDescriptor::new("sphere", Script::new("pass.wgsl", code));
        let pass = self.library.add_pass(pass.color_target(FORMAT).without_render_state())?;
        let mut watcher = Watcher::new(self.loader.clone());
        let mut quiet_frames = 0;
        while quiet_frames < 3 {
            watcher.update(&mut self.library);
            self.library.set_time(0.0, 1);
            self.library.upload()?;
            self.library.batch(material, pass)?;
            quiet_frames = if self.library.progress().pending == 0 { quiet_frames + 1 } else { 0 };
            self.pause().await;
        }
        let batch = self.library.batch(material, pass)?.ok_or("the material has no pipeline")?;

        let target = self.device.create_texture(&wgpu::TextureDescriptor {
            label: None,
            size: wgpu::Extent3d { width: SIZE, height: SIZE, depth_or_array_layers: 1 },
            mip_level_count: 1,
            sample_count: 1,
            dimension: wgpu::TextureDimension::D2,
            format: FORMAT,
            usage: wgpu::TextureUsages::RENDER_ATTACHMENT | wgpu::TextureUsages::COPY_SRC,
            view_formats: &[],
        });
        let mut encoder = self.device.create_command_encoder(&Default::default());
        let mut drawing = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &[Some(wgpu::RenderPassColorAttachment {
                view: &target.create_view(&Default::default()),
                depth_slice: None,
                resolve_target: None,
                ops: Default::default(),
            })],
            ..Default::default()
        });
        self.library.bind(batch, &mut drawing)?;
        drawing.draw(0..3, material.id()..material.id() + 1);
        drop(drawing);
        self.read(encoder, &target).await
    }

    async fn read(
        &self,
        mut encoder: wgpu::CommandEncoder,
        target: &wgpu::Texture,
    ) -> Outcome<Vec<f32>> {
        let buffer = self.device.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size: (16 * SIZE * SIZE).into(),
            usage: wgpu::BufferUsages::MAP_READ | wgpu::BufferUsages::COPY_DST,
            mapped_at_creation: false,
        });
        let layout =
            wgpu::TexelCopyBufferLayout { bytes_per_row: Some(16 * SIZE), ..Default::default() };
        let copy = wgpu::TexelCopyBufferInfo { buffer: &buffer, layout };
        encoder.copy_texture_to_buffer(target.as_image_copy(), copy, target.size());
        self.queue.submit([encoder.finish()]);

        let is_mapped = Arc::new(AtomicBool::new(false));
        let flag = is_mapped.clone();
        buffer.map_async(wgpu::MapMode::Read, .., move |_| flag.store(true, Ordering::Relaxed));
        while !is_mapped.load(Ordering::Relaxed) {
            self.device.poll(wgpu::PollType::Poll)?;
            self.pause().await;
        }
        let bytes = buffer.get_mapped_range(..)?;
        Ok(bytes.as_chunks().0.iter().copied().map(f32::from_le_bytes).collect())
    }
}
