//! Lays a pack out as a file of format 2. The index needs only the parts' checksums, so it comes
//! first, and the images are then copied one part at a time.

use super::container::{self, too_large};
use super::stored::{ImageForm, Index, Part};
use super::{Pack, PackedImage};
use crate::{Diagnostic, Texture};

/// The file of a pack, ready to be written.
pub struct Layout<'p> {
    pack: &'p Pack,
    cache: &'p [u8],
    images: Vec<Texture>,
    /// The head of the file, including the index.
    head: Vec<u8>,
    parts_length: u64,
}

fn packed(image: &Texture) -> &PackedImage {
    image.packed().expect("the layout has made it so")
}

impl Pack {
    /// Lays out a file with this pack's contents and a cache. No part may exceed `most_bytes`.
    #[doc(hidden)]
    pub fn layout<'p>(
        &'p self,
        cache: &'p [u8],
        most_bytes: u64,
    ) -> Result<Layout<'p>, Diagnostic> {
        let images: Vec<Texture> =
            self.0.images.values().map(|own| PackedImage::of(own, most_bytes)).collect();
        let (mut end, mut longest) = (0, 0);
        let mut place = |part: &Part| {
            end += part.length;
            longest = part.length.max(longest);
            Part { start: end - part.length, ..*part }
        };
        let mut index = Index::default();
        for graph in &self.0.graphs {
            index.graphs.push((place(&graph.part), graph.outputs.clone()));
        }
        for own in &self.0.materials {
            index.materials.push((own.file.clone(), own.name.clone(), own.graph, place(&own.part)));
        }
        index.cache = place(&Part::of(0, cache));
        for (name, image) in self.0.images.keys().zip(&images) {
            let form = |own: &ImageForm| ImageForm {
                parts: own.parts.iter().map(&mut place).collect(),
                ..own.clone()
            };
            index.images.push((name.clone(), packed(image).forms.iter().map(form).collect()));
        }
        let index = postcard::to_stdvec(&index).expect("every list has a length");
        if longest.max(index.len() as u64) > most_bytes {
            return Err(too_large("a part of the library", most_bytes));
        }
        Ok(Layout { pack: self, cache, images, head: container::head(&index), parts_length: end })
    }

    /// The parts of the graphs and the materials.
    pub(super) fn small_parts(&self) -> impl Iterator<Item = &Part> {
        let of_graphs = self.0.graphs.iter().map(|own| &own.part);
        of_graphs.chain(self.0.materials.iter().map(|own| &own.part))
    }
}

impl Layout<'_> {
    /// The bytes of the file.
    pub fn length(&self) -> u64 {
        self.head.len() as u64 + self.parts_length
    }

    /// Whether an open pack's file has just these bytes, with no damage.
    pub fn is_file_of(&self, other: &Pack) -> bool {
        let file = &other.0.file;
        other.0.head_hash == Some(blake3::hash(&self.head))
            && other
                .small_parts()
                .chain([&other.0.cache_part])
                .all(|part| file.read(part, "").is_ok())
            && other
                .0
                .images
                .values()
                .all(|image| image.packed().is_some_and(PackedImage::is_whole))
    }

    /// Gives the file's bytes in their order.
    pub fn write(
        &self,
        mut write: impl FnMut(&[u8]) -> Result<(), Diagnostic>,
    ) -> Result<(), Diagnostic> {
        write(&self.head)?;
        for part in self.pack.small_parts() {
            write(&self.pack.0.file.read(part, "a graph")?)?;
        }
        write(self.cache)?;
        for image in self.images.iter().map(packed) {
            image.parts().try_for_each(|part| write(&image.read(part)?))?;
        }
        Ok(())
    }
}
