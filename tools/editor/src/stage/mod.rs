//! Draws materials into textures that egui shows.
//!
//! All that the interpreter can run is left to it, so no edit of a graph waits for a pipeline.

mod preview;
mod sets;
mod thumbnails;

use std::sync::Arc;

use eframe::egui_wgpu::RenderState;
use egui::TextureId;
use matgraph::wgpu::{self, TextureFormat};
use matgraph::{Material, Options, Template};
use matgraph_render::{Error, Gpu, Renderer, Scene, ShadingPath};

pub use self::preview::{Preview, Prop};
pub use self::sets::Set;
use self::sets::Sets;
pub use self::thumbnails::{Subject, Thumbnails, of_node};
use crate::file::{Overlay, Stamps};

pub struct Stage {
    pub renderer: Renderer,
    /// Counts the times that image files have changed.
    pub image_changes: u64,
    sets: Sets,
    gpu: Gpu,
    screen: RenderState,
    images: Arc<Stamps>,
}

/// A texture that egui knows, until it is dropped.
pub struct Picture {
    pub id: TextureId,
    /// The renderer encodes sRGB as it writes, and egui must read the same bytes undecoded.
    target: wgpu::TextureView,
    shown: wgpu::TextureView,
    screen: RenderState,
}

impl Stage {
    pub fn new(screen: &RenderState, overlay: &Overlay) -> Result<Stage, Error> {
        let (device, queue) = (screen.device.clone(), screen.queue.clone());
        let (gpu, images) =
            (Gpu { device, queue, name: screen.adapter.get_info().name }, overlay.stamps());
        let mut options = Options::default();
        (options.shader_budget, options.resolver) = (Some(0), images.clone());
        let mut renderer = Renderer::new(&gpu, options)?;
        let sets = Sets::new(&mut renderer.library)?;
        Ok(Stage { renderer, image_changes: 0, sets, gpu, screen: screen.clone(), images })
    }

    pub fn follow_images(&mut self) {
        for path in self.images.take_changed() {
            self.renderer.library.reload_image(path);
            self.image_changes += 1;
        }
    }

    /// Whether the adapter draws on the CPU, so that pixels must be spared.
    fn is_software(&self) -> bool {
        self.screen.adapter.get_info().device_type == wgpu::DeviceType::Cpu
    }

    /// Gives a template a material, or makes one.
    fn load(
        &mut self,
        template: &mut Option<Template>,
        material: &Material,
    ) -> Result<Template, matgraph::Error> {
        let (library, material) = (&mut self.renderer.library, &sets::unclipped(material));
        match *template {
            Some(template) => library.reload(template, material).map(|()| template),
            None => Ok(*template.insert(library.add(material)?)),
        }
    }

    fn picture(&self, size: [u32; 2]) -> Result<Picture, Error> {
        let target = self.gpu.target(TextureFormat::Rgba8UnormSrgb, size, 1)?;
        let shown = self.gpu.target(TextureFormat::Rgba8Unorm, size, 1)?;
        let id = self.screen.renderer.write().register_native_texture(
            &self.gpu.device,
            &shown,
            wgpu::FilterMode::Linear,
        );
        Ok(Picture { id, target, shown, screen: self.screen.clone() })
    }

    /// Whether the picture is final: no image or pipeline was on its way.
    fn draw(&mut self, scene: &mut Scene, picture: &Picture) -> Result<bool, Error> {
        scene.path =
            if self.is_software() { ShadingPath::Forward } else { ShadingPath::Multisampled };
        let before = self.renderer.library.progress();
        self.renderer.present(scene, &picture.target)?;
        let (from, to) = (picture.target.texture(), picture.shown.texture());
        let mut encoder = self.gpu.device.create_command_encoder(&Default::default());
        encoder.copy_texture_to_texture(from.as_image_copy(), to.as_image_copy(), to.size());
        self.gpu.queue.submit([encoder.finish()]);
        Ok(before.pending == 0 && before == self.renderer.library.progress())
    }
}

impl Picture {
    fn size(&self) -> [u32; 2] {
        [self.shown.texture().width(), self.shown.texture().height()]
    }
}

impl Drop for Picture {
    fn drop(&mut self) {
        self.screen.renderer.write().free_texture(&self.id);
    }
}
