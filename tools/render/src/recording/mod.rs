//! The passes of one frame, in their order: shadows, the scene's depth, decals, the background, depth
//! or the G-buffer and its lights, forward, glass, what sees the picture so far, post effects and
//! tone mapping.

mod behind;
mod commands;
mod depths;

use matgraph::{Instance, Library, RenderState};
use wgpu::{BindingResource, TextureView};

use crate::geometry::{Extras, Filter, joint_texture, last_frame_texture};
use crate::gpu::{Start, begin};
use crate::layers::{Decals, LayerContents, Layers};
use crate::passes::{COLOR, DEPTH, Kind, SHADOW, Variant};
use crate::resources::Resources;
use crate::{Backdrop, Environment, Error, Gpu, Scene, ShadingPath};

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

fn is_decal(library: &Library, material: Instance) -> Result<bool, matgraph::Error> {
    Ok(library.target(material)? == Some("decal"))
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
        let scene_depth = self.offer(SCENE_DEPTH, self.scene_depth_format())?;
        self.library.upload()?;
        let shadows = self.shadows()?;
        self.look_through_camera();
        if let Some(depth) = &scene_depth {
            self.scene_depth(depth)?;
        }
        let has_glass = self.any(|library, material| library.transmits(material))?;
        let has_decals = self.any(is_decal)?;
        let contents = LayerContents { size: self.size, has_glass, has_decals };
        let layers = self.resources.layers(self.gpu, contents);
        let decals = self.decals(&layers)?;
        self.light(&shadows, &layers, decals)?;

        let samples = self.variant.samples;
        let drawn =
            if samples > 1 { self.target("samples", COLOR, samples)? } else { color.clone() };
        let depth = self.target("depth", DEPTH, samples)?;
        let (kept_color, kept_depth) = ([(&drawn, Start::Keep)], Some((&depth, Start::Keep)));
        if self.scene.channel.is_some() {
            self.background(&drawn, &depth)?;
            self.meshes(Kind::Channel, &kept_color, kept_depth, |_, _| Ok(true))?;
            self.resolve(&drawn, &color);
            return Ok(color);
        }
        // Glass waits for the opaque objects. What sees the picture so far waits for both, as does
        // what is blended.
        let is_color_read = self.any(|library, material| reads(library, material, SCENE_COLOR))?;
        let is_split = has_glass || is_color_read;
        let is_last = move |library: &Library, material| {
            Ok(is_split
                && (reads(library, material, SCENE_COLOR)?
                    || library.state(material)?.preset().is_transparent()))
        };
        self.surfaces(&drawn, &depth, |library, material| {
            Ok(is_last(library, material)? || has_glass && library.transmits(material)?)
        })?;
        self.resolve(&drawn, &color);

        if has_glass {
            self.behind(&layers, &color, &depth)?;
            let glass = (Kind::Forward, Extras::OfGlass);
            self.queue(glass, &kept_color, kept_depth, |library, material| {
                Ok(library.transmits(material)? && !is_last(library, material)?)
            })?;
            self.resolve(&drawn, &color);
        }
        if let Some(copy) = scene_color.as_ref().filter(|_| is_color_read) {
            self.copy(&color, copy);
        }
        if is_split {
            self.light(&shadows, &layers, Decals::Ignored)?;
            self.meshes(Kind::Forward, &kept_color, kept_depth, is_last)?;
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

    fn decals(&mut self, layers: &Layers) -> Result<Decals, Error> {
        if !layers.contents.has_decals {
            return Ok(Decals::Ignored);
        }
        let views = layers.decal_targets();
        let targets: Vec<_> = views.iter().map(|layer| (layer, Start::ZERO)).collect();
        self.meshes(Kind::Decal, &targets, None, is_decal)?;
        Ok(Decals::Applied)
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

    fn background(&mut self, color: &TextureView, depth: &TextureView) -> Result<(), Error> {
        let lighting = &self.scene.lighting;
        let (fill, shows_sky) = match lighting.backdrop {
            Some(Backdrop::Color(radiance)) => (radiance.extend(1.0).into(), false),
            Some(Backdrop::Environment) => (BACKDROP, true),
            None => (BACKDROP, matches!(lighting.environment, Environment::Image(_))),
        };
        drop(begin(&mut self.encoder, &[(color, Start::Clear(fill))], Some((depth, Start::ZERO))));
        if shows_sky { self.plain(Kind::Sky, color) } else { Ok(()) }
    }

    /// Draws all but what `is_late` picks.
    fn surfaces(
        &mut self,
        color: &TextureView,
        depth: &TextureView,
        is_late: impl Filter,
    ) -> Result<(), Error> {
        self.background(color, depth)?;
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
        self.queue((Kind::Forward, Extras::OfOthers), &[(color, Start::Keep)], kept, is_left)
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
        let depths = self.loadable_depth(depth)?;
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
