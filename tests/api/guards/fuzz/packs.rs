//! Packs with forged checksums, so that a mutation reaches the decoder.

use super::{check, examples, fuzz, mutate};
use crate::support::{files, packed};

const HEAD_BYTES: usize = 52;

/// A part's start, length and checksum.
type Extent = (u64, u64, [u8; 16]);
type Forms<Part> = Vec<(String, u8, bool, Vec<Part>)>;
/// The index of format 2: graphs, materials, the cache and images.
type Index<Part> = (
    Vec<(Part, Option<Vec<String>>)>,
    Vec<(String, String, u32, Part)>,
    Part,
    Vec<(String, Forms<Part>)>,
);

/// Visits the parts in the order of the file.
fn map_parts<A, B>(index: Index<A>, mut map: impl FnMut(A) -> B) -> Index<B> {
    let (graphs, materials, cache, images) = index;
    let graphs = graphs.into_iter().map(|(part, outputs)| (map(part), outputs)).collect();
    let materials = materials
        .into_iter()
        .map(|(file, name, graph, part)| (file, name, graph, map(part)))
        .collect();
    let cache = map(cache);
    let mut map_forms = |forms: Forms<A>| {
        Vec::from_iter(forms.into_iter().map(|(layer, family, has_tiles, parts)| {
            (layer, family, has_tiles, parts.into_iter().map(&mut map).collect())
        }))
    };
    let images = images.into_iter().map(|(name, forms)| (name, map_forms(forms))).collect();
    (graphs, materials, cache, images)
}

fn sealed(format: u32, body: &[u8]) -> Vec<u8> {
    let length = (body.len() as u64).to_le_bytes();
    [b"\x89MGLIB\r\n", &format.to_le_bytes()[..], &length, blake3::hash(body).as_bytes(), body]
        .concat()
}

#[test]
fn format_1() {
    let body = &include_bytes!("../../../format1/format1.mglib")[HEAD_BYTES..];
    let (length, rest) = body.split_first_chunk().unwrap();
    let contents = rest[..u64::from_le_bytes(*length) as usize].to_vec();
    fuzz("contents", vec![contents], mutate::bytes, |contents| {
        let body = [&(contents.len() as u64).to_le_bytes(), contents].concat();
        check(&files().loader(), "a.mglib", sealed(1, &body))
    });
}

/// An input is an index with the bytes of each part in place of its extent.
#[test]
fn format_2() {
    let inlined = |pack: Vec<u8>| {
        let (index, parts): (Index<Extent>, _) =
            postcard::take_from_bytes(&pack[HEAD_BYTES..]).unwrap();
        let mut index =
            map_parts(index, |(start, length, _)| &parts[start as usize..][..length as usize]);
        // A loader ignores the cache.
        index.2 = &[];
        postcard::to_stdvec(&index).unwrap()
    };
    let plain = examples().into_iter().filter(|material| material.graph().textures().is_empty());
    let frozen = include_bytes!("../../../format2/format2.mglib").to_vec();
    let seeds = plain.take(6).map(packed).chain(vec![frozen; 3]).map(inlined);
    fuzz("index", seeds.collect(), mutate::bytes, |input| {
        let Ok(index) = postcard::from_bytes::<Index<&[u8]>>(input) else { return false };
        let mut parts = Vec::new();
        let index: Index<Extent> = map_parts(index, |bytes| {
            let start = parts.len() as u64;
            parts.extend(bytes);
            (start, bytes.len() as u64, *blake3::hash(bytes).as_bytes().first_chunk().unwrap())
        });
        let head = sealed(2, &postcard::to_stdvec(&index).unwrap());
        check(&files().loader(), "a.mglib", [head, parts].concat())
    });
}
