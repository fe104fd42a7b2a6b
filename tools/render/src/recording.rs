//! The passes of one frame, in their order: shadows, the background, depth or the G-buffer and its
//! lights, forward, post effects and tone mapping.

use glam::{Mat4, Vec4};
use matgraph::{Batch, Instance, Library, RenderState};
use wgpu::{BindingResource, TextureView};

use crate::geometry::{Queue, joint_texture};
use crate::gpu::{Start, begin};
use crate::passes::{COLOR, DEPTH, Kind, SHADOW, Variant};
use crate::resources::Resources;
use crate::{Environment, Error, Gpu, Scene, ShadingPath};

pub(crate) const BACKDROP: [f32; 4] = [0.03125, 0.033_203_125, 0.0390625, 1.0];
const SHADOW_SIZE: u32 = 2048;
/// The scene's depth where nothing is drawn.
const FAR_AWAY: f32 = 6e4;

pub(crate) struct Recording<'r> {
    gpu: &'r Gpu,
    library: &'r mut Library,
    resources: &'r mut Resources,
    scene: &'r Scene,
    size: [u32; 2],
    encoder: wgpu::CommandEncoder,
    /// With the frame's settings, and a mesh's left at their defaults.
    variant: Variant,
    joints: TextureView,
    /// The bind groups that the next pass gets.
    groups: [Option<wgpu::BindGroup>; 4],
    draw_calls: usize,
}

/// Whether drawing a material's depth ahead changes nothing but the time.
fn is_plain(state: RenderState) -> bool {
    let mut plain = RenderState::default();
    (plain.preset, plain.cull, plain.deferred) = (state.preset, state.cull, state.deferred);
    state == plain && !state.preset().is_transparent()
}

impl<'r> Recording<'r> {
    pub(crate) fn new(
        gpu: &'r Gpu,
        library: &'r mut Library,
        resources: &'r mut Resources,
        scene: &'r Scene,
        size: [u32; 2],
    ) -> Recording<'r> {
        resources.meshes.update(gpu, scene);
        let (path, samples) = match scene.path {
            ShadingPath::Multisampled => ("forward", 4),
            ShadingPath::Deferred => ("deferred", 1),
            ShadingPath::Forward | ShadingPath::DepthFirst => ("forward", 1),
        };
        let (fog, is_studio) =
            (scene.lighting.fog.name(), matches!(scene.lighting.environment, Environment::Studio));
        let variant = Variant {
            kind: Kind::Forward,
            path,
            fog,
            is_studio,
            samples,
            bones: 0,
            has_attribute: false,
            is_mirrored: false,
        };
        let (encoder, joints) = (
            gpu.device.create_command_encoder(&Default::default()),
            joint_texture(gpu, &scene.joints),
        );
        Recording {
            gpu,
            library,
            resources,
            scene,
            size,
            encoder,
            variant,
            joints,
            groups: Default::default(),
            draw_calls: 0,
        }
    }

    /// Draws the scene, and gives its radiance.
    pub(crate) fn scene(&mut self) -> Result<TextureView, Error> {
        let color = self.target("color", COLOR, 1)?;
        let copies =
            (!self.scene.post.is_empty()).then(|| self.offer_scene_textures()).transpose()?;
        self.library.upload()?;
        let shadows = self.shadows()?;
        self.groups[2] = Some(self.resources.lights(self.gpu, &self.scene.lighting, &shadows)?);
        self.look(self.scene.camera.to_clip(self.size[0] as f32 / self.size[1] as f32), self.size);
        self.surfaces(&color)?;
        copies.map_or(Ok(()), |copies| self.post(&color, &copies))?;
        Ok(color)
    }

    pub(crate) fn tone_map(
        &mut self,
        radiance: &TextureView,
        target: &TextureView,
    ) -> Result<(), Error> {
        self.groups = Default::default();
        self.groups[0] = Some(
            self.gpu
                .group(&self.resources.passes.picture, [BindingResource::TextureView(radiance)]),
        );
        self.plain(Kind::Tone(target.texture().format()), target)
    }

    /// Gives the count of draw calls that meshes took.
    pub(crate) fn submit(self) -> usize {
        self.gpu.queue.submit([self.encoder.finish()]);
        self.draw_calls
    }

    pub(crate) fn target(
        &mut self,
        name: &'static str,
        format: wgpu::TextureFormat,
        samples: u32,
    ) -> Result<TextureView, Error> {
        self.resources.target(self.gpu, name, format, self.size, samples)
    }

    fn look(&mut self, to_clip: Mat4, size: [u32; 2]) {
        let camera = self.scene.camera;
        let (forward, size) = (
            (camera.target - camera.position).normalize(),
            Vec4::new(size[0] as f32, size[1] as f32, 0.0, 0.0),
        );
        let view = [
            to_clip,
            to_clip.as_dmat4().inverse().as_mat4(),
            Mat4::from_cols(camera.position.extend(1.0), forward.extend(0.0), size, Vec4::ZERO),
        ];
        let view = self.gpu.buffer(&view, wgpu::BufferUsages::UNIFORM);
        self.groups[0] = Some(self.gpu.group(
            &self.resources.passes.view,
            [view.as_entire_binding(), BindingResource::TextureView(&self.joints)],
        ));
    }

    fn shadows(&mut self) -> Result<TextureView, Error> {
        let to_shadow = self.scene.lighting.sun.to_shadow();
        let size = [if to_shadow.is_some() { SHADOW_SIZE } else { 1 }; 2];
        let map = self.resources.target(self.gpu, "shadows", SHADOW, size, 1)?;
        if let Some(to_shadow) = to_shadow {
            self.look(to_shadow, size);
            self.meshes(Kind::Shadow, &[], (&map, Start::ZERO), |_, _| Ok(true))?;
        }
        Ok(map)
    }

    fn surfaces(&mut self, resolved: &TextureView) -> Result<(), Error> {
        let (path, samples) = (self.scene.path, self.variant.samples);
        let color =
            if samples > 1 { self.target("samples", COLOR, samples)? } else { resolved.clone() };
        let depth = self.target("depth", DEPTH, samples)?;
        drop(begin(
            &mut self.encoder,
            &[(&color, Start::Clear(BACKDROP))],
            Some((&depth, Start::ZERO)),
        ));
        if matches!(self.scene.lighting.environment, Environment::Image(_)) {
            self.plain(Kind::Sky, &color)?;
        }
        // The G-buffer is drawn first, so it takes only what needs no order.
        let is_deferred = |library: &Library, material| {
            Ok(path == ShadingPath::Deferred
                && is_plain(library.state(material)?)
                && library.is_deferred(material)?)
        };
        match path {
            ShadingPath::DepthFirst => {
                self.meshes(Kind::Depth, &[], (&depth, Start::Keep), |library, material| {
                    library.state(material).map(is_plain)
                })?
            }
            ShadingPath::Deferred => self.deferred(&color, &depth, is_deferred)?,
            ShadingPath::Forward | ShadingPath::Multisampled => {}
        }
        self.meshes(
            Kind::Forward,
            &[(&color, Start::Keep)],
            (&depth, Start::Keep),
            |library, material| Ok(!is_deferred(library, material)?),
        )?;
        if samples > 1 {
            drop(begin(&mut self.encoder, &[(&color, Start::Resolve(resolved))], None));
        }
        Ok(())
    }

    fn deferred(
        &mut self,
        color: &TextureView,
        depth: &TextureView,
        is_wanted: impl Fn(&Library, Instance) -> Result<bool, matgraph::Error>,
    ) -> Result<(), Error> {
        let layers = ["a", "b", "c", "d"]
            .into_iter()
            .map(|name| self.target(name, COLOR, 1))
            .collect::<Result<Vec<_>, _>>()?;
        let targets: Vec<_> = layers.iter().map(|layer| (layer, Start::ZERO)).collect();
        self.meshes(Kind::Gbuffer, &targets, (depth, Start::Keep), is_wanted)?;
        let depths = depth.texture().create_view(&wgpu::TextureViewDescriptor {
            aspect: wgpu::TextureAspect::DepthOnly,
            ..Default::default()
        });
        self.groups[3] = Some(self.gpu.group(
            &self.resources.passes.gbuffer,
            [&depths].into_iter().chain(&layers).map(BindingResource::TextureView),
        ));
        self.plain(Kind::Deferred, color)?;
        self.groups[3] = None;
        Ok(())
    }

    fn offer_scene_textures(&mut self) -> Result<[TextureView; 2], Error> {
        let mut offer = |name| -> Result<TextureView, Error> {
            let view = self.target(name, COLOR, 1)?;
            self.library.set_texture(name, Some(&view))?;
            Ok(view)
        };
        Ok([offer("scene_color")?, offer("scene_depth")?])
    }

    /// Effects read copies, so that no material can read what it is drawn into.
    fn post(
        &mut self,
        color: &TextureView,
        [scene_color, scene_depth]: &[TextureView; 2],
    ) -> Result<(), Error> {
        let (distances, depth) =
            (self.target("distances", COLOR, 1)?, self.target("depth of distances", DEPTH, 1)?);
        self.meshes(
            Kind::Distance,
            &[(&distances, Start::Clear([FAR_AWAY; 4]))],
            (&depth, Start::ZERO),
            |library, material| library.state(material).map(is_plain),
        )?;
        self.copy(&distances, scene_depth);
        let pass = self
            .resources
            .passes
            .get(self.library, Variant { kind: Kind::Post, ..self.variant })?;
        for &effect in &self.scene.post {
            self.copy(color, scene_color);
            let batch = self.library.batch(effect, pass)?;
            self.cover(batch, effect.id(), color)?;
        }
        Ok(())
    }

    fn copy(&mut self, from: &TextureView, to: &TextureView) {
        self.encoder.copy_texture_to_texture(
            from.texture().as_image_copy(),
            to.texture().as_image_copy(),
            to.texture().size(),
        );
    }

    fn meshes(
        &mut self,
        kind: Kind,
        colors: &[(&TextureView, Start<'_>)],
        depth: (&TextureView, Start<'_>),
        is_wanted: impl Fn(&Library, Instance) -> Result<bool, matgraph::Error>,
    ) -> Result<(), Error> {
        let queue = Queue::new(
            self.scene,
            (self.library, &mut self.resources.passes),
            Variant { kind, ..self.variant },
            is_wanted,
        )?;
        let mut pass = begin(&mut self.encoder, colors, Some(depth));
        (0..).zip(&self.groups).for_each(|(index, group)| pass.set_bind_group(index, group, &[]));
        self.draw_calls += queue.draw(self.gpu, self.library, &self.resources.meshes, &mut pass)?;
        Ok(())
    }

    fn plain(&mut self, kind: Kind, target: &TextureView) -> Result<(), Error> {
        let pass = self.resources.passes.get(self.library, Variant { kind, ..self.variant })?;
        let batch = self.library.plain_batch(pass)?;
        self.cover(batch, 0, target)
    }

    fn cover(
        &mut self,
        batch: Option<Batch>,
        material: u32,
        target: &TextureView,
    ) -> Result<(), Error> {
        let Some(batch) = batch else { return Ok(()) };
        let mut pass = begin(&mut self.encoder, &[(target, Start::Keep)], None);
        (0..).zip(&self.groups).for_each(|(index, group)| pass.set_bind_group(index, group, &[]));
        self.library.bind(batch, &mut pass)?;
        pass.draw(0..3, material..material + 1);
        Ok(())
    }
}
