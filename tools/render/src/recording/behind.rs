//! The picture that glass shows: the opaque objects without the background, blurred into mip levels.

use wgpu::{BindingResource, TextureView};

use super::Recording;
use crate::Error;
use crate::gpu::{Start, begin};
use crate::layers::Layers;
use crate::passes::{COLOR, Kind, Variant};

impl Recording<'_> {
    /// Draws that picture into `layers`, from the resolved `color` so far and the `depth` that was drawn with it.
    pub(super) fn behind(
        &mut self,
        layers: &Layers,
        color: &TextureView,
        depth: &TextureView,
    ) -> Result<(), Error> {
        let largest = layers.behind_target(0);
        let drawn = match self.variant.samples {
            1 => largest.clone(),
            samples => self.target("samples behind", COLOR, samples)?,
        };
        let group =
            self.gpu.group(&self.resources.passes.picture, [BindingResource::TextureView(color)]);
        self.filter(Kind::Behind, &group, &drawn, Some(depth))?;
        self.resolve(&drawn, &largest);
        for level in 1..layers.all.texture().mip_level_count() {
            let larger = layers.level(level - 1);
            let sampler = BindingResource::Sampler(&self.resources.layer_sampler);
            let layout = &self.resources.passes.layers;
            let group = self.gpu.group(layout, [BindingResource::TextureView(&larger), sampler]);
            self.filter(Kind::Halve, &group, &layers.behind_target(level), None)?;
        }
        Ok(())
    }

    /// Clears a target, and covers it with a pass that reads just `group`.
    pub(super) fn filter(
        &mut self,
        kind: Kind,
        group: &wgpu::BindGroup,
        target: &TextureView,
        depth: Option<&TextureView>,
    ) -> Result<(), Error> {
        let pass = self.resources.passes.get(self.library, Variant { kind, ..self.variant })?;
        let batch = self.library.plain_batch(pass)?;
        let depth = depth.map(|depth| (depth, Start::Keep));
        let mut pass = begin(&mut self.encoder, &[(target, Start::ZERO)], depth);
        if let Some(batch) = batch {
            pass.set_bind_group(0, group, &[]);
            self.library.bind(batch, &mut pass)?;
            pass.draw(0..3, 0..1);
        }
        Ok(())
    }
}
