//! What the passes of a frame are made of: targets, bind groups, copies and draws.

use glam::{Mat4, Vec4};
use matgraph::Batch;
use wgpu::{BindingResource, TextureView};

use super::Recording;
use crate::geometry::{Extras, Filter, Queue};
use crate::gpu::{Start, begin};
use crate::layers::{Decals, Layers};
use crate::passes::{Kind, Variant};
use crate::{Camera, Error};

type Attachment<'v> = (&'v TextureView, Start<'v>);

impl Recording<'_> {
    pub(super) fn target(
        &mut self,
        name: &'static str,
        format: wgpu::TextureFormat,
        samples: u32,
    ) -> Result<TextureView, Error> {
        self.resources.target(self.gpu, name, format, self.size, samples)
    }

    pub(super) fn aspect(&self) -> f32 {
        self.size[0] as f32 / self.size[1] as f32
    }

    pub(super) fn look(&mut self, to_clip: Mat4, size: [u32; 2]) {
        self.groups[0] = Some(self.view(self.scene.camera, to_clip, size, &self.joints));
    }

    pub(super) fn look_through_camera(&mut self) {
        self.look(self.scene.camera.to_clip(self.aspect()), self.size);
    }

    /// The bind group of `wgsl/view.wgsl` and `wgsl/vertex.wgsl`.
    pub(super) fn view(
        &self,
        camera: Camera,
        to_clip: Mat4,
        size: [u32; 2],
        joints: &TextureView,
    ) -> wgpu::BindGroup {
        let forward = (camera.target - camera.position).normalize();
        let size = Vec4::new(size[0] as f32, size[1] as f32, 0.0, 0.0);
        let view = [
            to_clip,
            to_clip.as_dmat4().inverse().as_mat4(),
            Mat4::from_cols(camera.position.extend(1.0), forward.extend(0.0), size, Vec4::ZERO),
        ];
        let view = self.gpu.buffer(&view, wgpu::BufferUsages::UNIFORM);
        self.gpu.group(
            &self.resources.passes.view,
            [view.as_entire_binding(), BindingResource::TextureView(joints)],
        )
    }

    pub(super) fn light(
        &mut self,
        shadows: &TextureView,
        layers: &Layers,
        decals: Decals,
    ) -> Result<(), Error> {
        self.groups[2] =
            Some(self.resources.lights(self.gpu, self.scene, shadows, layers, decals)?);
        Ok(())
    }

    pub(super) fn resolve(&mut self, drawn: &TextureView, resolved: &TextureView) {
        if self.variant.samples > 1 {
            drop(begin(&mut self.encoder, &[(drawn, Start::Resolve(resolved))], None));
        }
    }

    pub(super) fn copy(&mut self, from: &TextureView, to: &TextureView) {
        self.encoder.copy_texture_to_texture(
            from.texture().as_image_copy(),
            to.texture().as_image_copy(),
            to.texture().size(),
        );
    }

    pub(super) fn meshes(
        &mut self,
        kind: Kind,
        colors: &[Attachment<'_>],
        depth: Option<Attachment<'_>>,
        is_wanted: impl Filter,
    ) -> Result<(), Error> {
        self.queue((kind, Extras::None), colors, depth, is_wanted)
    }

    pub(super) fn queue(
        &mut self,
        (kind, extras): (Kind, Extras),
        colors: &[Attachment<'_>],
        depth: Option<Attachment<'_>>,
        is_wanted: impl Filter,
    ) -> Result<(), Error> {
        let queue = Queue::new(
            self.scene,
            (self.library, &mut self.resources.passes),
            (Variant { kind, ..self.variant }, extras),
            is_wanted,
        )?;
        let mut pass = begin(&mut self.encoder, colors, depth);
        for (index, group) in (0..).zip(&self.groups) {
            pass.set_bind_group(index, group, &[]);
        }
        self.draw_calls += queue.draw(self.gpu, self.library, &self.resources.meshes, &mut pass)?;
        Ok(())
    }

    pub(super) fn plain(&mut self, kind: Kind, target: &TextureView) -> Result<(), Error> {
        let pass = self.resources.passes.get(self.library, Variant { kind, ..self.variant })?;
        let batch = self.library.plain_batch(pass)?;
        self.cover(batch, 0, target)
    }

    pub(super) fn cover(
        &mut self,
        batch: Option<Batch>,
        material: u32,
        target: &TextureView,
    ) -> Result<(), Error> {
        let Some(batch) = batch else { return Ok(()) };
        let mut pass = begin(&mut self.encoder, &[(target, Start::Keep)], None);
        for (index, group) in (0..).zip(&self.groups) {
            pass.set_bind_group(index, group, &[]);
        }
        self.library.bind(batch, &mut pass)?;
        pass.draw(0..3, material..material + 1);
        Ok(())
    }
}
