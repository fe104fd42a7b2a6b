//! Puts a composite together from the channels of its sources.

use image::imageops::FilterType;
use image::{DynamicImage, ImageBuffer, Rgba};
use matgraph_graph::{Composite, Diagnostics, Resolver, Texture};

use super::read::{self, has_bytes};

/// With its image and its tiles, if it can be read.
type Source<'t> = (&'t Texture, Option<(DynamicImage, [u32; 2])>);

/// The image, and its tiles. It has the size and the depth of the largest source, or is `None` without any.
pub(super) fn join(
    composite: &Composite,
    resolver: &dyn Resolver,
    warnings: &mut Diagnostics,
) -> Option<(DynamicImage, [u32; 2])> {
    let mut sources: Vec<Source<'_>> = Vec::new();
    for (texture, _) in composite.channels.iter().flatten() {
        if sources.iter().all(|known| known.0 != texture) {
            sources.push((
                texture,
                read::open(texture, resolver, warnings).map(read::Opened::into_image),
            ));
        }
    }
    let present = || sources.iter().filter_map(|source| source.1.as_ref());
    let (largest, tiles) =
        present().max_by_key(|entry| u64::from(entry.0.width()) * u64::from(entry.0.height()))?;
    let size = (largest.width(), largest.height());
    let image = match present().all(|entry| has_bytes(entry.0.color())) {
        true => gather(composite, &sources, size, composite.fill, DynamicImage::into_rgba8).into(),
        false => gather(
            composite,
            &sources,
            size,
            composite.fill.map(|byte| f32::from(byte) / 255.0),
            DynamicImage::into_rgba32f,
        )
        .into(),
    };
    Some((image, *tiles))
}

type Texels<T> = ImageBuffer<Rgba<T>, Vec<T>>;

fn gather<T: image::Primitive>(
    composite: &Composite,
    sources: &[Source<'_>],
    (width, height): (u32, u32),
    fill: [T; 4],
    convert: fn(DynamicImage) -> Texels<T>,
) -> Texels<T>
where
    Rgba<T>: image::Pixel<Subpixel = T>,
{
    let mut joined = Texels::from_pixel(width, height, Rgba(fill));
    for (texture, image) in
        sources.iter().filter_map(|(texture, opened)| Some((texture, &opened.as_ref()?.0)))
    {
        let fits = (image.width(), image.height()) == (width, height);
        let source = convert(if fits {
            image.clone()
        } else {
            image.resize_exact(width, height, FilterType::Triangle)
        });
        for (at, (_, channel)) in composite.channels.iter().enumerate().filter_map(|(at, entry)| {
            Some((at, entry.as_ref().filter(|entry| entry.0 == **texture)?))
        }) {
            for (to, from) in joined.pixels_mut().zip(source.pixels()) {
                to[at] = from[usize::from(*channel)];
            }
        }
    }
    joined
}
