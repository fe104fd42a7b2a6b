//! Picks a binding tier from what a device has.

use matgraph_codegen::Tier;
use wgpu::Features;

use crate::Options;
use crate::bindings::SAMPLERS;

const BINDLESS: Features = Features::TEXTURE_BINDING_ARRAY
    .union(Features::SAMPLED_TEXTURE_AND_STORAGE_BUFFER_ARRAY_NON_UNIFORM_INDEXING);
/// Every group binds all of its pairs, so more would cost the materials that need few.
const MOST_PAIRS: u32 = 32;
/// A float holds an image's index beside its sampler's.
const MOST_IMAGES: u32 = 1 << 19;

/// Adds to a request for a device whatever else the adapter has that a library can use: the
/// features and limits of the bindless tier, BC compression, and the pipeline cache.
pub fn extend_device_descriptor(
    descriptor: &mut wgpu::DeviceDescriptor<'_>,
    adapter: &wgpu::Adapter,
) {
    descriptor.required_features |=
        adapter.features() & (Features::PIPELINE_CACHE | Features::TEXTURE_COMPRESSION_BC);
    if adapter.features().contains(BINDLESS) {
        descriptor.required_features |=
            adapter.features() & (BINDLESS | Features::PARTIALLY_BOUND_BINDING_ARRAY);
        let (asked, most) = (&mut descriptor.required_limits, adapter.limits());
        asked.max_binding_array_elements_per_shader_stage =
            most.max_binding_array_elements_per_shader_stage;
        asked.max_binding_array_sampler_elements_per_shader_stage =
            most.max_binding_array_sampler_elements_per_shader_stage;
    }
}

/// The options, with the tier and the counts that a device allows.
pub(crate) fn fitted(options: &Options, device: &wgpu::Device) -> Options {
    let (mut options, limits) = (options.clone(), device.limits());
    // The array has one more, which stands in for absent images.
    let room = limits.max_binding_array_elements_per_shader_stage.saturating_sub(SAMPLERS + 1);
    options.bindless_images = options.bindless_images.min(room).min(MOST_IMAGES - 1);
    let has_arrays = device.features().contains(BINDLESS)
        && limits.max_binding_array_sampler_elements_per_shader_stage >= SAMPLERS
        && options.bindless_images > 0;
    let has_storage =
        limits.max_storage_buffers_per_shader_stage >= 2 + u32::from(options.shader.has_history);
    options.shader.tier = match options.tier {
        Tier::Bindless if has_storage && has_arrays => Tier::Bindless,
        Tier::Bindless | Tier::Portable if has_storage => Tier::Portable,
        _ => Tier::Downlevel,
    };
    let tables = if options.shader.tier == Tier::Downlevel {
        2 + u32::from(options.shader.has_history)
    } else {
        0
    };
    let textures = limits
        .max_sampled_textures_per_shader_stage
        .saturating_sub(options.host_textures.saturating_add(tables));
    let samplers = limits.max_samplers_per_shader_stage.saturating_sub(options.host_samplers);
    options.shader.textures = textures.min(samplers).min(MOST_PAIRS);
    options
}
