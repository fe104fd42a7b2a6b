//! GPU time beside hand-written shaders that have just the lobes of one material.

use anyhow::Context;
use matgraph::{Feature, Options, wgpu};
use matgraph_render::Gpu;

use crate::figures::Figures;
use crate::fill::{self, Fill};
use crate::{Settings, inputs};

/// The choices of `kind` in `wgsl/handwritten.wgsl`, and the same materials as graphs.
const KINDS: [(&str, &str); 7] = [
    ("plain", "base_color = 'color'\nmetallic = 'metallic'\nroughness = 'roughness'"),
    (
        "textured",
        "base_color = \"color * image(file = color_map, type = 'color3')\"\n\
         occlusion = 'packed.x'\nroughness = 'roughness * packed.y'\nmetallic = 'metallic * packed.z'\n\
         normal = \"normalmap(in = image(file = normal_map, type = 'vector3'))\"",
    ),
    (
        "coated",
        "base_color = 'color'\nmetallic = 'metallic'\nroughness = 'roughness'\nclearcoat = 1\nclearcoat_roughness = 0.2",
    ),
    (
        "procedural",
        "base_color = 'mix(color, vec3(0.1, 0.2, 0.6), pattern)'\nmetallic = 'metallic'\nroughness = 'roughness + 0.3 * pattern'",
    ),
    (
        "velvet",
        "base_color = 'color'\nmetallic = 0\nroughness = 'roughness'\nsheen_color = [0.1, 0.2, 0.6]\nsheen_roughness = 0.5",
    ),
    (
        "brushed",
        "base_color = 'color'\nmetallic = 1\nroughness = 'roughness'\nanisotropy_strength = 0.7",
    ),
    (
        "film",
        "base_color = 'color'\nmetallic = 'metallic'\nroughness = 'roughness'\n\
         iridescence = 1\niridescence_thickness = 400\niridescence_ior = 1.3",
    ),
];

const PREAMBLE: &str = r#"
[parameters]
color = [0.8, 0.4, 0.2]
metallic = 0.5
roughness = 0.4

[globals]
color_map = { type = "texture" }
packed_map = { type = "texture" }
normal_map = { type = "texture" }

[nodes]
packed = "image(file = packed_map, type = 'vector3')"
pattern = "saturate(fractal3d(position = world_position * 6, octaves = 3, type = 'float') + 0.5)"

[surface]
"#;

/// `Values` in `wgsl/handwritten.wgsl`.
const VALUES: [f32; 20] = [
    0.8, 0.4, 0.2, 0.5, 0.1, 0.2, 0.6, 0.4, 1.0, 0.2, 6.0, 3.0, 0.25, 0.7, 1.0, 400.0, 1.3, 0.0,
    0.0, 0.0,
];

pub fn run(settings: &Settings, figures: &mut Figures) -> anyhow::Result<()> {
    let fill = Fill::new(settings)?;
    let (gpu, side) = (&fill.gpu, settings.scaled(1024, 8));
    let maps = [
        ("color_map", noise_image(gpu, side, [0, 0, 0], 255)),
        ("packed_map", noise_image(gpu, side, [128; 3], 127)),
        ("normal_map", noise_image(gpu, side, [108, 108, 215], 40)),
    ];
    let (layout, group) = bindings(gpu, maps.each_ref().map(|map| &map.1));
    for (has_specializations, (kind, surface)) in
        [true, false].into_iter().flat_map(|flag| KINDS.map(|kind| (flag, kind)))
    {
        let mut options = Options::default();
        options.has_specializations = has_specializations;
        options.shader.features = vec![Feature::choice("kind", &KINDS.map(|entry| entry.0))];
        let (mut library, pass) = fill.library(options)?;
        maps.iter().try_for_each(|(name, view)| library.set_texture(name, Some(view)))?;
        // MaterialX's `gltf_pbr` has its own film, and not that of glTF's extension.
        let model = if kind == "film" { "gltf_surface" } else { "gltf_pbr" };
        let text = format!("{PREAMBLE}model = '{model}'\n{surface}");
        let material = matgraph::Instance::from(library.add(&inputs::toml(kind, &text)?)?);
        let ours = fill::ready_batch(&mut library, material, pass)?;

        let pass = fill
            .describe(fill::script("handwritten.wgsl")?)
            .feature("kind", kind)
            .bind_group(2, &layout)
            .without_materials();
        let pass = library.add_pass(pass)?;
        let theirs = library.plain_batch(pass)?.context("the baseline is not drawn")?;
        let drawings: [fill::Drawing<'_>; 2] =
            [&|pass| fill::draw(&library, ours, material.id(), pass), &|pass| {
                pass.set_bind_group(2, &group, &[]);
                fill::draw(&library, theirs, 0, pass);
            }];
        fill.check(kind, &drawings)?;
        let times = fill.time(&drawings)?;
        figures.compare(
            format!(
                "GPU, {kind}{}, beside hand-written",
                if has_specializations { "" } else { " on the general pipeline" }
            ),
            "ms",
            times[0],
            times[1],
        );
    }
    Ok(())
}

fn noise_image(gpu: &Gpu, side: u32, least: [u8; 3], span: u8) -> wgpu::TextureView {
    let mut rng = fastrand::Rng::with_seed(span.into());
    let texels = (0..side * side)
        .map(|_| least.map(|least| least + rng.u8(..=span)))
        .map(|[r, g, b]| [r, g, b, 255]);
    gpu.image(wgpu::TextureFormat::Rgba8Unorm, [side; 2], 1, &texels.collect::<Vec<_>>())
}

fn bindings(gpu: &Gpu, maps: [&wgpu::TextureView; 3]) -> (wgpu::BindGroupLayout, wgpu::BindGroup) {
    let image = Gpu::texture_binding(wgpu::TextureSampleType::Float { filterable: true });
    let layout = gpu.layout(&[
        Gpu::UNIFORM,
        image,
        image,
        image,
        wgpu::BindingType::Sampler(wgpu::SamplerBindingType::Filtering),
    ]);
    let sampler = gpu.device.create_sampler(&wgpu::SamplerDescriptor {
        address_mode_u: wgpu::AddressMode::Repeat,
        address_mode_v: wgpu::AddressMode::Repeat,
        mag_filter: wgpu::FilterMode::Linear,
        min_filter: wgpu::FilterMode::Linear,
        mipmap_filter: wgpu::MipmapFilterMode::Linear,
        ..Default::default()
    });
    let values = gpu.buffer(&VALUES, wgpu::BufferUsages::UNIFORM);
    let resources = [values.as_entire_binding()]
        .into_iter()
        .chain(maps.map(wgpu::BindingResource::TextureView));
    let group = gpu.group(&layout, resources.chain([wgpu::BindingResource::Sampler(&sampler)]));
    (layout, group)
}
