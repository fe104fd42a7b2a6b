//! Tells from an image's name what it holds, by the habits of ambientCG, Poly Haven, Substance, Quixel,
//! Unreal and Unity.

use std::path::Path;

use super::Normals;

/// What some channels of an image hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Role {
    Color,
    Metalness,
    Roughness,
    Gloss,
    Normal,
    Occlusion,
    Height,
    Emission,
    Opacity,
}

/// Each role of a map, with its channel unless it takes the whole image.
pub(super) type Contents = &'static [(Role, Option<char>)];

use Role::*;

/// The endings of names, in lower case and without separators. Those without contents are maps that
/// a metallic-roughness material has no use for.
#[rustfmt::skip]
const ENDINGS: &[(&[&str], Contents)] = &[
    (&["basecolor", "basecolour", "basemap", "albedo", "diffuse", "color", "colour", "diff", "col", "alb", "bc", "d", "b"], &[(Color, None)]),
    (&["albedotransparency"], &[(Color, None), (Opacity, Some('a'))]),
    (&["metalness", "metallic", "metal", "mtl", "m"], &[(Metalness, None)]),
    (&["roughness", "rough", "rgh", "r"], &[(Roughness, None)]),
    (&["glossiness", "gloss", "smoothness"], &[(Gloss, None)]),
    (&["normalgl", "normalopengl", "norgl", "normaldx", "normaldirectx", "nordx", "normal", "normals", "normalmap", "nor", "norm", "nrm", "n"], &[(Normal, None)]),
    (&["ambientocclusion", "mixedao", "occlusion", "occ", "ao"], &[(Occlusion, None)]),
    (&["displacement", "height", "heightmap", "disp", "bump", "h"], &[(Height, None)]),
    (&["emission", "emissive", "emit", "e"], &[(Emission, None)]),
    (&["opacity", "alpha", "mask"], &[(Opacity, None)]),
    (&["occlusionroughnessmetallic", "orm", "arm"], &[(Occlusion, Some('r')), (Roughness, Some('g')), (Metalness, Some('b'))]),
    (&["metallicroughness", "roughnessmetallic"], &[(Roughness, Some('g')), (Metalness, Some('b'))]),
    (&["rma"], &[(Roughness, Some('r')), (Metalness, Some('g')), (Occlusion, Some('b'))]),
    (&["mra", "mrao"], &[(Metalness, Some('r')), (Roughness, Some('g')), (Occlusion, Some('b'))]),
    (&["ord", "ordp"], &[(Occlusion, Some('r')), (Roughness, Some('g')), (Height, Some('b'))]),
    (&["metallicsmoothness"], &[(Metalness, Some('r')), (Gloss, Some('a'))]),
    (&["maskmap"], &[(Metalness, Some('r')), (Occlusion, Some('g')), (Gloss, Some('a'))]),
    (&["roughao", "specular", "spec", "cavity", "curvature", "translucency", "fuzz", "preview"], &[]),
];

/// What the name of one image says.
pub(super) struct MapName {
    /// The words before the ending, which the images of a set share.
    pub set: String,
    pub ending: &'static str,
    pub contents: Contents,
    /// The side that it states, or 0.
    pub resolution: u32,
    pub has_unreal_prefix: bool,
    /// The number of its UDIM tile.
    pub tile: Option<String>,
}

impl MapName {
    pub fn of(path: &Path) -> Option<MapName> {
        let stem = path.file_stem()?.to_string_lossy().to_lowercase();
        let mut words: Vec<&str> = stem
            .split(|letter: char| !letter.is_alphanumeric())
            .filter(|w| !w.is_empty())
            .collect();
        let is_tile = |word: &mut &str| {
            word.parse().is_ok_and(|number: u32| (1001..1100).contains(&number) && number != 1024)
        };
        let tile = words.pop_if(is_tile).map(str::to_owned);
        let resolution = words.iter().filter_map(|word| resolution_of(word)).max().unwrap_or(0);
        words.retain(|word| resolution_of(word).is_none() && !is_remark(word));
        let has_unreal_prefix = words.len() > 2 && words[0] == "t";
        let words = &words[usize::from(has_unreal_prefix)..];

        let known = || ENDINGS.iter().flat_map(|own| own.0.iter().map(|&ending| (ending, own.1)));
        let whole_words = (1..=words.len().min(3)).rev().find_map(|count| {
            let (set, last) = words.split_at(words.len() - count);
            let last = last.concat();
            // A lone letter is a map only after the name of a set.
            let found = known().find(|own| own.0 == last && (last.len() > 1 || !set.is_empty()));
            Some((set.join("_"), found?))
        });
        // As in `RockAlbedo`.
        let run_together = || {
            let all = words.join("_");
            let fitting = known().filter(|own| own.0.len() >= 6 && all.ends_with(own.0));
            let found = fitting.max_by_key(|own| own.0.len())?;
            Some((all[..all.len() - found.0.len()].to_owned(), found))
        };
        let (set, (ending, contents)) = whole_words.or_else(run_together)?;
        Some(MapName { set, ending, contents, resolution, has_unreal_prefix, tile })
    }

    /// The convention that the name itself states.
    pub fn normals(&self) -> Option<Normals> {
        match self.ending {
            "normalgl" | "normalopengl" | "norgl" => Some(Normals::OpenGl),
            "normaldx" | "normaldirectx" | "nordx" => Some(Normals::DirectX),
            _ => None,
        }
    }

    /// Whether the name is one that Unreal's tools give, whose normal maps are DirectX's.
    pub fn is_unreals(&self) -> bool {
        self.has_unreal_prefix || self.ending == "occlusionroughnessmetallic"
    }
}

fn resolution_of(word: &str) -> Option<u32> {
    match word.strip_suffix('k') {
        Some(count) => count.parse::<u8>().ok().map(|count| 1024 * u32::from(count)),
        None => word.parse().ok().filter(|side: &u32| *side >= 256 && side.is_power_of_two()),
    }
}

/// Whether a word tells files of one map apart, and not maps or sets.
fn is_remark(word: &str) -> bool {
    let is_level = word.strip_prefix("lod").is_some_and(|level| level.parse::<u8>().is_ok());
    is_level || ["jpg", "png", "exr", "tif", "8bit", "16bit", "32bit"].contains(&word)
}
