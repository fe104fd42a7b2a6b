//! What differs between the versions of wgpu that this source is built on. The build script of
//! `matgraph-wgpu31` sets `wgpu31`.

/// A 2D texture of one texel that shaders can sample.
pub(crate) fn texture_descriptor(format: wgpu::TextureFormat) -> wgpu::TextureDescriptor<'static> {
    wgpu::TextureDescriptor {
        label: None,
        size: wgpu::Extent3d::default(),
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format,
        usage: wgpu::TextureUsages::TEXTURE_BINDING,
        view_formats: &[],
        #[cfg(wgpu31)]
        texture_binding_view_dimension: None,
    }
}
