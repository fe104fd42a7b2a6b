//! Lays the baked layers out in the channels of PNG files.

use image::codecs::png::PngEncoder;
use image::{ExtendedColorType, ImageEncoder};
use matgraph::{Preset, RenderState};
use matgraph_render::Lobes;
use matgraph_render::glam::{Vec3, Vec4};

use super::Layout;
use super::baking::Baked;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Map {
    Color,
    Factors,
    Normal,
    Emission,
    Height,
    /// A copy of the colour's alpha, which tells an importer that the alpha counts.
    Opacity,
    Coat,
    Transmission,
}

pub(super) struct Image {
    pub map: Map,
    pub png: Vec<u8>,
}

/// The maps that hold something.
pub(super) fn of(baked: &Baked, layout: Layout, state: RenderState, is_model: bool) -> Vec<Image> {
    let mut images = Vec::new();
    let mut add = |map, channels: usize, layer: &[Vec4], texel: &dyn Fn(Vec4) -> Vec4| {
        let bytes = |own: &Vec4| texel(*own).to_array().map(|x| (x * 255.0).round() as u8);
        let bytes: Vec<u8> =
            layer.iter().flat_map(|own| bytes(own).into_iter().take(channels)).collect();
        let kind = match channels {
            1 => ExtendedColorType::L8,
            3 => ExtendedColorType::Rgb8,
            _ => ExtendedColorType::Rgba8,
        };
        images.push(Image { map, png: png(&bytes, baked.size, kind) });
    };
    let has_alpha = state.preset() != Preset::Opaque;
    add(Map::Color, 3 + usize::from(has_alpha), &baked.color, &|own| {
        srgb(own.truncate()).extend(own.w)
    });
    match layout {
        Layout::Unity => {
            add(Map::Factors, 4, &baked.factors, &|own| Vec4::new(own.z, own.x, 0.0, 1.0 - own.y))
        }
        Layout::Gltf | Layout::Unreal => add(Map::Factors, 3, &baked.factors, &|own| own),
    }
    let axes = Vec3::new(1.0, if layout == Layout::Unreal { -1.0 } else { 1.0 }, 1.0);
    // The small bias keeps a flat normal at 128, whatever the sign of its rounding error.
    add(Map::Normal, 3, &baked.normal, &|own| {
        (own.truncate().normalize_or(Vec3::Z) * axes * 0.5 + 0.5001).extend(1.0)
    });
    if baked.emission.iter().any(|texel| texel.truncate().max_element() > 0.0) {
        let strength = baked.emission_strength();
        add(Map::Emission, 3, &baked.emission, &|own| srgb(own.truncate() / strength).extend(1.0));
    }
    if is_model {
        if baked.lobes.has(Lobes::COAT) {
            add(Map::Coat, 3, &baked.extras, &|own| own.with_z(0.0));
        }
        if baked.lobes.has(Lobes::TRANSMISSION) {
            add(Map::Transmission, 1, &baked.extras, &|own| Vec4::splat(own.z));
        }
        return images;
    }
    if has_alpha {
        add(Map::Opacity, 1, &baked.color, &|own| Vec4::splat(own.w));
    }
    if let Some((heights, [low, high])) = baked.height.as_ref().zip(baked.height_range()) {
        let level =
            |height: &f32| ((height - low) / (high - low).max(1e-20) * 65535.0).round() as u16;
        let levels: Vec<u16> = heights.iter().map(level).collect();
        let png = png(bytemuck::cast_slice(&levels), baked.size, ExtendedColorType::L16);
        images.push(Image { map: Map::Height, png });
    }
    images
}

fn srgb(linear: Vec3) -> Vec3 {
    linear.map(matgraph_render::to_srgb)
}

fn png(bytes: &[u8], side: u32, kind: ExtendedColorType) -> Vec<u8> {
    let mut file = Vec::new();
    PngEncoder::new(&mut file)
        .write_image(bytes, side, side, kind)
        .expect("memory takes any image");
    file
}
