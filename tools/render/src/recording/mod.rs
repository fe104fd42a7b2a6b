//! The passes of one frame, in their order: shadows, the scene's depth, decals, the background, depth
//! or the G-buffer and its lights, forward, what sees the picture so far, post effects and tone mapping.

mod commands;

use matgraph::{Instance, Library, RenderState};
use wgpu::{BindingResource, TextureView};

use crate::geometry::{Extras, Filter, joint_texture, last_frame_texture};
use crate::gpu::{Start, begin};
use crate::passes::{COLOR, DECAL_LAYERS, DEPTH, Kind, SHADOW, Variant};
use crate::resources::Resources;
use crate::{Environment, Error, Gpu, Scene, ShadingPath};

pub(crate) const BACKDROP: [f32; 4] = [0.03125, 0.033_203_125, 0.0390625, 1.0];
const SHADOW_SIZE: u32 = 2048;
const SCENE_COLOR: &str = "scene_color";
const SCENE_DEPTH: &str = "scene_depth";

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
    plain.preset = state.preset;
    plain.cull = state.cull;
    plain.deferred = state.deferred;
    state == plain && !state.preset().is_transparent()
}

fn reads(library: &Library, material: Instance, texture: &str) -> Result<bool, matgraph::Error> {
    Ok(library.host_textures(material)?.any(|name| name == texture))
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
        let fog = scene.lighting.fog.name();
        let is_studio = matches!(scene.lighting.environment, Environment::Studio);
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
        let encoder = gpu.device.create_command_encoder(&Default::default());
        let joints = joint_texture(gpu, &scene.joints);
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
        let scene_color = self.offer(SCENE_COLOR, COLOR)?;
        let scene_depth = self.offer(SCENE_DEPTH, SHADOW)?;
        self.library.upload()?;
        let shadows = self.shadows()?;
        self.look_through_camera();
        if let Some(depth) = &scene_depth {
            self.meshes(Kind::SceneDepth, &[], Some((depth, Start::ZERO)), |library, material| {
                Ok(!reads(library, material, SCENE_DEPTH)?
                    && !reads(library, material, SCENE_COLOR)?)
            })?;
        }
        let decals = self.decals()?;
        self.light(&shadows, decals.as_ref())?;

        let samples = self.variant.samples;
        let drawn =
            if samples > 1 { self.target("samples", COLOR, samples)? } else { color.clone() };
        let depth = self.target("depth", DEPTH, samples)?;
        // What sees the picture so far waits for it, and what is blended waits for that.
        let is_split = self.any(|library, material| reads(library, material, SCENE_COLOR))?;
        let is_late = move |library: &Library, material| {
            Ok(is_split
                && (reads(library, material, SCENE_COLOR)?
                    || library.state(material)?.preset().is_transparent()))
        };
        self.surfaces(&drawn, &depth, is_late)?;
        self.resolve(&drawn, &color);
        if let Some(copy) = scene_color.as_ref().filter(|_| is_split) {
            self.copy(&color, copy);
            self.light(&shadows, None)?;
            self.meshes(
                Kind::Forward,
                &[(&drawn, Start::Keep)],
                Some((&depth, Start::Keep)),
                is_late,
            )?;
            self.resolve(&drawn, &color);
        }
        self.post(&color, scene_color.as_ref())?;
        Ok(color)
    }

    /// Draws how far each pixel has moved since `last`.
    pub(crate) fn velocity(&mut self, last: &Scene) -> Result<TextureView, Error> {
        let color = self.target("color", COLOR, 1)?;
        let depth = self.target("depth", DEPTH, 1)?;
        self.library.upload()?;
        self.look_through_camera();
        let to_clip = last.camera.to_clip(self.aspect());
        let past = last_frame_texture(self.gpu, last);
        self.groups[2] = Some(self.view(last.camera, to_clip, self.size, &past));
        self.meshes(
            Kind::Velocity,
            &[(&color, Start::ZERO)],
            Some((&depth, Start::ZERO)),
            |library, material| Ok(!library.state(material)?.preset().is_transparent()),
        )?;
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

    /// Whether something holds of any object's material.
    fn any(&self, holds: impl Filter) -> Result<bool, matgraph::Error> {
        self.scene
            .objects
            .iter()
            .try_fold(false, |found, object| Ok(found || holds(self.library, object.material)?))
    }

    /// Gives materials a target by its name, if any of them reads it.
    fn offer(
        &mut self,
        name: &'static str,
        format: wgpu::TextureFormat,
    ) -> Result<Option<TextureView>, Error> {
        let mut is_read = self.any(|library, material| reads(library, material, name))?;
        for &effect in &self.scene.post {
            is_read |= reads(self.library, effect, name)?;
        }
        let view = is_read.then(|| self.target(name, format, 1)).transpose()?;
        view.iter().try_for_each(|view| self.library.set_texture(name, Some(view)))?;
        Ok(view)
    }

    fn decals(&mut self) -> Result<Option<TextureView>, Error> {
        let is_decal = |library: &Library, material| Ok(library.target(material)? == Some("decal"));
        if !self.any(is_decal)? {
            return Ok(None);
        }
        let all = self.resources.decals(self.gpu, self.size);
        let layer = |base_array_layer| {
            all.texture().create_view(&wgpu::TextureViewDescriptor {
                dimension: Some(wgpu::TextureViewDimension::D2),
                base_array_layer,
                array_layer_count: Some(1),
                ..Default::default()
            })
        };
        let layers: Vec<TextureView> = (0..DECAL_LAYERS).map(layer).collect();
        self.meshes(
            Kind::Decal,
            &layers.iter().map(|layer| (layer, Start::ZERO)).collect::<Vec<_>>(),
            None,
            is_decal,
        )?;
        Ok(Some(all))
    }

    fn shadows(&mut self) -> Result<TextureView, Error> {
        let to_shadow = self.scene.lighting.sun.to_shadow();
        let size = [if to_shadow.is_some() { SHADOW_SIZE } else { 1 }; 2];
        let map = self.resources.target(self.gpu, "shadows", SHADOW, size, 1)?;
        if let Some(to_shadow) = to_shadow {
            self.look(to_shadow, size);
            self.meshes(Kind::Shadow, &[], Some((&map, Start::ZERO)), |_, _| Ok(true))?;
        }
        Ok(map)
    }

    /// Draws all but what `is_late` picks.
    fn surfaces(
        &mut self,
        color: &TextureView,
        depth: &TextureView,
        is_late: impl Filter,
    ) -> Result<(), Error> {
        drop(begin(
            &mut self.encoder,
            &[(color, Start::Clear(BACKDROP))],
            Some((depth, Start::ZERO)),
        ));
        if matches!(self.scene.lighting.environment, Environment::Image(_)) {
            self.plain(Kind::Sky, color)?;
        }

        let (path, kept) = (self.scene.path, Some((depth, Start::Keep)));
        // Depth and the G-buffer are drawn first, so they take only what needs no order.
        let can_lead = |library: &Library, material| {
            Ok(is_plain(library.state(material)?)
                && !is_late(library, material)?
                && !library.compiled(material)?.program().moves_depth())
        };
        let is_deferred = |library: &Library, material| {
            Ok(path == ShadingPath::Deferred
                && can_lead(library, material)?
                && library.is_deferred(material)?)
        };
        match path {
            ShadingPath::DepthFirst => self.meshes(Kind::Depth, &[], kept, can_lead)?,
            ShadingPath::Deferred => self.deferred(color, depth, is_deferred)?,
            ShadingPath::Forward | ShadingPath::Multisampled => {}
        }
        let is_left = |library: &Library, material| {
            Ok(!is_deferred(library, material)? && !is_late(library, material)?)
        };
        self.queue((Kind::Forward, Extras::Drawn), &[(color, Start::Keep)], kept, is_left)
    }

    fn deferred(
        &mut self,
        color: &TextureView,
        depth: &TextureView,
        is_wanted: impl Filter,
    ) -> Result<(), Error> {
        let layers = ["a", "b", "c", "d"]
            .into_iter()
            .map(|name| self.target(name, COLOR, 1))
            .collect::<Result<Vec<_>, _>>()?;
        let targets: Vec<_> = layers.iter().map(|layer| (layer, Start::ZERO)).collect();
        self.meshes(Kind::Gbuffer, &targets, Some((depth, Start::Keep)), is_wanted)?;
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

    /// Effects read a copy, so that no material can read what it is drawn into.
    fn post(&mut self, color: &TextureView, copy: Option<&TextureView>) -> Result<(), Error> {
        for &effect in &self.scene.post {
            for copy in copy.iter() {
                self.copy(color, copy);
            }
            let pass = self
                .resources
                .passes
                .get(self.library, Variant { kind: Kind::Post, ..self.variant })?;
            let batch = self.library.batch(effect, pass)?;
            self.cover(batch, effect.id(), color)?;
        }
        Ok(())
    }
}
