//! Draws materials into textures that egui shows.
//!
//! The preview, the nodes and the browser each have a library, so that none waits for the pipelines of another.

mod preview;
mod probe;
mod props;
mod sets;
mod setup;
mod thumbnails;
mod viewpoint;

use std::sync::Arc;

use eframe::egui_wgpu::RenderState;
use egui::{TextureId, Vec2};
use matgraph::wgpu::{self, TextureFormat};
use matgraph::{Material, Options, Progress, Template};
use matgraph_render::{Error, Gpu, Renderer, Scene, ShadingPath};

pub use self::preview::Preview;
pub use self::probe::of_node;
pub use self::sets::Set;
use self::sets::Sets;
pub use self::setup::{Prop, Setup, Shape};
pub use self::thumbnails::Thumbnails;
use crate::file::{Overlay, Stamps};
use crate::platform::IS_PAGE;

/// How many steps of the interpreter a software adapter is given for one picture.
const SOFTWARE_STEPS: f32 = 200_000.0;

struct Stage {
    renderer: Renderer,
    /// Counts the times that image files have changed.
    image_changes: u64,
    /// Whether the adapter draws on the CPU, so that pixels must be spared.
    is_software: bool,
    sets: Sets,
    gpu: Gpu,
    screen: RenderState,
    images: Arc<Stamps>,
}

/// What draws a stage's materials.
#[derive(Clone, Copy, PartialEq)]
pub enum Code {
    Compiled,
    /// Wherever the interpreter can run them.
    Interpreted,
}

/// A texture that egui knows by one id, whatever its size, until it is dropped.
struct Picture {
    id: TextureId,
    /// It holds sRGB, which egui must read undecoded.
    target: wgpu::TextureView,
    screen: RenderState,
}

impl Stage {
    fn new(screen: &RenderState, overlay: &Overlay, code: Code) -> Result<Stage, Error> {
        let device = screen.device.clone();
        let queue = screen.queue.clone();
        let adapter = screen.adapter.get_info();
        let gpu = Gpu { device, queue, name: adapter.name };
        let images = overlay.stamps();
        let mut options = Options::default();
        options.shader_budget = (code == Code::Interpreted).then_some(0);
        options.resolver = images.clone();
        // With one pipeline for each program, no value can ask for another.
        (options.has_supersets, options.has_specializations) = (false, false);
        let mut renderer = Renderer::new(&gpu, options)?;
        let sets = Sets::new(&mut renderer.library)?;
        let is_software = adapter.device_type == wgpu::DeviceType::Cpu;
        Ok(Stage {
            renderer,
            image_changes: 0,
            is_software,
            sets,
            gpu,
            screen: screen.clone(),
            images,
        })
    }

    fn follow_images(&mut self) {
        for path in self.images.take_changed() {
            self.renderer.library.reload_image(path);
            self.image_changes += 1;
        }
    }

    fn progress(&self) -> Progress {
        self.renderer.library.progress()
    }

    /// A page has no workers. An upload does their jobs, and must not wait for the next picture.
    fn run_jobs(&mut self) {
        if IS_PAGE && self.progress().pending > 0 {
            // That picture uploads too, and reports what fails.
            let _ = self.renderer.library.upload();
        }
    }

    /// Gives a template a material, or makes one.
    fn load(
        &mut self,
        template: &mut Option<Template>,
        material: &Material,
    ) -> Result<Template, matgraph::Error> {
        let library = &mut self.renderer.library;
        let material = &sets::unclipped(material);
        match *template {
            Some(template) => library.reload(template, material).map(|()| template),
            None => Ok(*template.insert(library.add(material)?)),
        }
    }

    /// As much of `size` as the interpreter fills in good time.
    fn interpreted_size(&self, template: Template, size: Vec2) -> Vec2 {
        let steps = self
            .renderer
            .library
            .compiled(template)
            .map_or(1, |compiled| compiled.program().operations().max(1));
        let share = SOFTWARE_STEPS / (steps as f32 * size.x * size.y);
        if self.is_software { size * share.sqrt().min(1.0) } else { size }
    }

    /// Makes a picture, or gives one another size.
    fn fit<'p>(&self, picture: &'p mut Option<Picture>, size: Vec2) -> Result<&'p Picture, Error> {
        let size = [size.x, size.y].map(|side| side.round().max(1.0) as u32);
        if let Some(fitting) = picture.take_if(|picture| picture.size() == size) {
            return Ok(picture.insert(fitting));
        }
        let target = self.gpu.target(TextureFormat::Rgba8Unorm, size, 1)?;
        let mut textures = self.screen.renderer.write();
        let device = &self.gpu.device;
        let filter = wgpu::FilterMode::Linear;
        Ok(match picture {
            Some(picture) => {
                textures.update_egui_texture_from_wgpu_texture(device, &target, filter, picture.id);
                picture.target = target;
                picture
            }
            None => {
                let id = textures.register_native_texture(device, &target, filter);
                picture.insert(Picture { id, target, screen: self.screen.clone() })
            }
        })
    }

    /// Whether the picture is final: no image or pipeline was on its way.
    fn draw(&mut self, scene: &mut Scene, picture: &Picture) -> Result<bool, Error> {
        scene.path =
            if self.is_software { ShadingPath::Forward } else { ShadingPath::Multisampled };
        let before = self.progress();
        self.renderer.present(scene, &picture.target)?;
        Ok(before.pending == 0 && before == self.progress())
    }
}

impl Picture {
    fn size(&self) -> [u32; 2] {
        [self.target.texture().width(), self.target.texture().height()]
    }
}

impl Drop for Picture {
    fn drop(&mut self) {
        self.screen.renderer.write().free_texture(&self.id);
    }
}
