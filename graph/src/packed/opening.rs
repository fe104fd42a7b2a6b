//! From a file of either format to the list of its parts.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use smol_str::SmolStr;

use super::container::{self, Body, PartFile, damaged};
use super::stored::{self, Index, Part};
use super::{GraphEntry, MaterialEntry, OpenPack, Pack, PackedImage, malformed};
use crate::{Diagnostic, Limits, RangedFile, Texture};

impl Pack {
    pub(super) fn open(
        path: &Path,
        file: Arc<dyn RangedFile>,
        limits: Limits,
    ) -> Result<Pack, Diagnostic> {
        let open = || match container::open(path, file, limits.file_bytes)? {
            Body::Whole(body) => open_format_1(path, body, limits),
            Body::Indexed(index, file) => open_format_2(&index, file, limits),
        };
        limits
            .check_ceilings()
            .and_then(|()| open())
            .map(|own| Pack(own.into()))
            .map_err(|error| error.in_file(path))
    }
}

impl OpenPack {
    /// Opens a pack from its index. The caller adds the images.
    pub(super) fn new(
        index: Index,
        file: Arc<PartFile>,
        images: BTreeMap<SmolStr, Texture>,
        limits: Limits,
    ) -> OpenPack {
        let graph = |(part, outputs)| GraphEntry { part, outputs, decoded: Default::default() };
        let material = |(file, name, graph, part)| MaterialEntry { file, name, graph, part };
        OpenPack {
            file,
            limits,
            head_hash: None,
            graphs: index.graphs.into_iter().map(graph).collect(),
            materials: index.materials.into_iter().map(material).collect(),
            images,
            cache_part: index.cache,
            by_name: Default::default(),
            graph_indices: Default::default(),
        }
    }
}

fn open_format_2(bytes: &[u8], file: PartFile, limits: Limits) -> Result<OpenPack, Diagnostic> {
    let mut index: Index = postcard::from_bytes(bytes).map_err(malformed)?;
    check_extent(&index, file.length())?;
    let file = Arc::new(file);
    let image = |(name, forms): (SmolStr, Vec<_>)| match forms.is_empty() {
        true => Err(malformed(format_args!("the image `{name}` has no file"))),
        false => Ok((name.clone(), PackedImage::texture(&name, file.clone(), forms))),
    };
    let images =
        std::mem::take(&mut index.images).into_iter().map(image).collect::<Result<_, _>>()?;
    let head_hash = Some(blake3::hash(&container::head(bytes)));
    Ok(OpenPack { head_hash, ..OpenPack::new(index, file, images, limits) })
}

/// Checks that the parts follow one another and fill the file. Otherwise a small file could ask for
/// much work, with parts that overlap.
fn check_extent(index: &Index, length: u64) -> Result<(), Diagnostic> {
    let of_graphs = index.graphs.iter().map(|(part, _)| part);
    let of_materials = index.materials.iter().map(|(.., part)| part);
    let of_images = index.images.iter().flat_map(|(_, forms)| forms).flat_map(|form| &form.parts);
    let mut parts = of_graphs.chain(of_materials).chain([&index.cache]).chain(of_images);
    let follow = |end: u64, part: &Part| end.checked_add(part.length).filter(|_| part.start == end);
    match parts.try_fold(0, follow) {
        None => Err(malformed("its parts do not follow one another")),
        Some(end) if end > length => Err(damaged("is cut short")),
        Some(end) if end < length => Err(damaged("was altered, since it has bytes after its end")),
        Some(_) => Ok(()),
    }
}

/// Opens a pack of format 1. Its cache is from another release, and so is dropped.
fn open_format_1(path: &Path, body: Vec<u8>, limits: Limits) -> Result<OpenPack, Diagnostic> {
    let contents = body
        .split_first_chunk()
        .and_then(|(length, rest)| rest.get(..u64::from_le_bytes(*length).try_into().ok()?))
        .ok_or_else(|| malformed("its contents pass its end"))?;
    let stored::Contents { graphs, materials, images } =
        postcard::from_bytes(contents).map_err(malformed)?;
    let mut parts = Vec::new();
    let mut keep = |bytes: &[u8]| {
        parts.extend(bytes);
        Part {
            start: (parts.len() - bytes.len()) as u64,
            length: bytes.len() as u64,
            checksum: [0; 16],
        }
    };
    let mut index = Index::default();
    index.graphs.extend(graphs.into_iter().map(|graph| (keep(graph), None)));
    for (file, name, bytes) in materials {
        // A material starts with the number of its graph.
        let graph = postcard::from_bytes(bytes).unwrap_or(u32::MAX);
        index.materials.push((file.into(), name.into(), graph, keep(bytes)));
    }
    let images = images
        .into_iter()
        .map(|(name, file)| (name.into(), Texture::embedded(name, file.to_vec())));
    let mut file = PartFile::new(path, Arc::new(parts));
    file.has_checksums = false;
    Ok(OpenPack::new(index, file.into(), images.collect(), limits))
}
