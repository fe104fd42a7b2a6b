//! Finds out what a device can do, and picks a binding tier from that.

use matgraph_codegen::Tier;
use matgraph_store::{Sampler, StoreOptions, TABLE_WIDTH};
use wgpu::Features;

use crate::Options;
use crate::checked::checked;
use crate::table::CHUNK_BYTES;

const BINDLESS: Features = Features::TEXTURE_BINDING_ARRAY
    .union(Features::SAMPLED_TEXTURE_AND_STORAGE_BUFFER_ARRAY_NON_UNIFORM_INDEXING);
const IMAGE_FORMATS: Features = Features::TEXTURE_COMPRESSION_BC
    .union(Features::TEXTURE_COMPRESSION_ASTC)
    .union(Features::TEXTURE_COMPRESSION_ASTC_HDR)
    .union(Features::TEXTURE_COMPRESSION_ETC2)
    .union(Features::TEXTURE_FORMAT_16BIT_NORM)
    .union(Features::FLOAT32_FILTERABLE);
const SAMPLERS: u32 = Sampler::COUNT as u32;
/// The most pairs of a texture and a sampler in a bind group. Every group binds all of its pairs,
/// so more would slow the materials that need few.
const MOST_PAIRS: u32 = 32;
/// The most bindless images. One float must hold an image's index together with its sampler's.
const MOST_IMAGES: u32 = 1 << 19;

/// Adds to a request for a device whatever else the adapter has that a library can use: the
/// features and limits of the bindless tier, compressed formats, the filtering of 16-bit integers and
/// of floats, and the pipeline cache.
pub fn extend_device_descriptor(
    descriptor: &mut wgpu::DeviceDescriptor<'_>,
    adapter: &wgpu::Adapter,
) {
    descriptor.required_features |= adapter.features() & (Features::PIPELINE_CACHE | IMAGE_FORMATS);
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
    // The array has one more entry, which stands in for absent images.
    let room = limits.max_binding_array_elements_per_shader_stage.saturating_sub(SAMPLERS + 1);
    options.bindless_images = options.bindless_images.min(room).min(MOST_IMAGES - 1);
    let has_arrays = device.features().contains(BINDLESS)
        && limits.max_binding_array_sampler_elements_per_shader_stage >= SAMPLERS
        && options.bindless_images > 0;
    let has_storage = limits.max_storage_buffers_per_shader_stage
        >= 2 + u32::from(options.shader.has_history)
        && has_storage_in_both_stages(device);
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
    options.shader.varyings = limits.max_inter_stage_shader_variables;
    options.shader.textures = textures.min(samplers).min(MOST_PAIRS);
    options
}

/// Whether both stages can read storage buffers. Some GLES drivers, such as Mali's, have them only
/// for pixels, and wgpu then reports the limit of that stage. Only the adapter has the flag that
/// tells, so this tests the device instead.
fn has_storage_in_both_stages(device: &wgpu::Device) -> bool {
    let entry = wgpu::BindGroupLayoutEntry {
        binding: 0,
        visibility: wgpu::ShaderStages::VERTEX_FRAGMENT,
        ty: wgpu::BindingType::Buffer {
            ty: wgpu::BufferBindingType::Storage { read_only: true },
            has_dynamic_offset: false,
            min_binding_size: None,
        },
        count: None,
    };
    let descriptor = wgpu::BindGroupLayoutDescriptor { label: None, entries: &[entry] };
    checked(device, || device.create_bind_group_layout(&descriptor)).is_ok()
}

/// Whether other threads may call the device. OpenGL has one lock, and wgpu panics in a thread that
/// waits a second or more for it, as it would while another links a shader. In a
/// browser, jobs run on the one thread that there is.
pub(crate) fn has_workers(device: &wgpu::Device) -> bool {
    !crate::jobs::HAS_THREADS || device.adapter_info().backend != wgpu::Backend::Gl
}

/// What the store must know of options that are [`fitted`] to a device.
pub(crate) fn store_options(fitted: &Options, device: &wgpu::Device) -> StoreOptions {
    let limits = device.limits();
    let mut store = StoreOptions::default();
    store.shader = fitted.shader.clone();
    store.bindless_images = fitted.bindless_images;
    store.binding_bytes = match fitted.shader.tier {
        Tier::Downlevel => {
            u64::from(limits.max_texture_dimension_2d) * u64::from(TABLE_WIDTH) * CHUNK_BYTES as u64
        }
        _ => limits.max_storage_buffer_binding_size.min(limits.max_buffer_size),
    };
    store.grace_frames = fitted.grace_frames;
    store.shader_budget = fitted.shader_budget;
    store.pipeline_budget = fitted.pipeline_budget;
    store.has_supersets = fitted.has_supersets;
    store.has_specializations = fitted.has_specializations;
    store.set_adapter(&device.adapter_info().name);
    store.is_software_driver &= fitted.has_driver_workarounds;
    store
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use matgraph_graph::Script;
    use wgpu::hal::Instance as _;

    use super::*;
    use crate::{Library, PassDescriptor};

    #[test]
    #[expect(unsafe_code, reason = "only wgpu's backends can make an adapter that lacks a flag")]
    fn a_device_without_vertex_storage_gets_the_downlevel_tier() {
        let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle());
        // SAFETY: the adapter is this instance's own, and only claims less than it can do.
        let adapter = unsafe {
            let backend = instance.as_hal::<wgpu::hal::api::Vulkan>().unwrap();
            let mut exposed = backend.enumerate_adapters(None).remove(0);
            exposed.capabilities.downlevel.flags.remove(wgpu::DownlevelFlags::VERTEX_STORAGE);
            instance.create_adapter_from_hal(exposed)
        };
        let (device, queue) =
            pollster::block_on(adapter.request_device(&Default::default())).unwrap();
        let mut library = Library::new(&device, &queue, Options::default());
        assert_eq!(library.shader_options().tier, Tier::Downlevel);
        library.add_pass(PassDescriptor::new("empty", Script::new("empty.wgsl", ""))).unwrap();
    }
}
