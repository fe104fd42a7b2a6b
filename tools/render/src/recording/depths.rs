//! The depth that materials and the deferred lights read.
//!
//! WebGL2 loads only zeros from a depth buffer that has no sampler. So there they read a copy.

use wgpu::{BindingResource, TextureFormat, TextureView};

use super::{Recording, SCENE_COLOR, SCENE_DEPTH, reads};
use crate::Error;
use crate::gpu::Start;
use crate::passes::{DEPTH_COPY, Kind, SHADOW};

impl Recording<'_> {
    pub(super) fn scene_depth_format(&self) -> TextureFormat {
        if self.gpu.is_webgl() { DEPTH_COPY } else { SHADOW }
    }

    /// Fills the texture that materials were offered, with the objects that read no picture of the scene.
    pub(super) fn scene_depth(&mut self, offered: &TextureView) -> Result<(), Error> {
        let is_copy = offered.texture().format() == DEPTH_COPY;
        let drawn = if is_copy { self.target("drawn depth", SHADOW, 1)? } else { offered.clone() };
        self.meshes(Kind::SceneDepth, &[], Some((&drawn, Start::ZERO)), |library, material| {
            Ok(!reads(library, material, SCENE_DEPTH)? && !reads(library, material, SCENE_COLOR)?)
        })?;
        if is_copy { self.copy_depth(&drawn, offered) } else { Ok(()) }
    }

    /// What a shader can load of a buffer of depth and stencil.
    pub(super) fn loadable_depth(&mut self, depth: &TextureView) -> Result<TextureView, Error> {
        let depth = depth.texture().create_view(&wgpu::TextureViewDescriptor {
            aspect: wgpu::TextureAspect::DepthOnly,
            ..Default::default()
        });
        if !self.gpu.is_webgl() {
            return Ok(depth);
        }
        let copy = self.target("depth copy", DEPTH_COPY, 1)?;
        self.copy_depth(&depth, &copy)?;
        Ok(copy)
    }

    fn copy_depth(&mut self, depth: &TextureView, copy: &TextureView) -> Result<(), Error> {
        let sampler = BindingResource::Sampler(&self.resources.nearest_sampler);
        let layout = &self.resources.passes.depths;
        let group = self.gpu.group(layout, [BindingResource::TextureView(depth), sampler]);
        self.filter(Kind::DepthCopy, &group, copy, None)
    }
}
