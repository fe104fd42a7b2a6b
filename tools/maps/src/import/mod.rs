//! Finds the texture sets among some images.

mod material;
mod names;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use matgraph::files::Resolver;
use matgraph::{Code, Diagnostic};

use self::names::{MapName, Role};

const IMAGES: [&str; 13] =
    ["png", "tif", "tiff", "tga", "exr", "ktx2", "dds", "webp", "jpg", "jpeg", "bmp", "hdr", "gif"];

/// Which way the green of a normal map points.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Normals {
    /// Up, as in glTF, Blender and Unity.
    OpenGl,
    /// Down, as in Unreal.
    DirectX,
}

/// How one image is best read, going by its name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ImageUse {
    /// As a colour, which is also the guess for an unknown name.
    Color,
    /// As one number.
    Number,
    /// As several numbers, one in each channel.
    Channels,
    /// As a normal map.
    Normal(Normals),
}

/// The images of one material.
#[derive(Debug)]
pub struct TextureSet {
    /// What their names start with, in lower case.
    pub name: String,
    /// The convention of its normal map, going by the names.
    pub normals: Normals,
    maps: BTreeMap<Role, Map>,
    unused: Vec<PathBuf>,
}

/// Where a set has one role.
#[derive(Debug)]
struct Map {
    path: PathBuf,
    ending: &'static str,
    channel: Option<char>,
}

/// Whether a file's name is that of an image which materials can read.
pub fn is_image(path: &Path) -> bool {
    format_rank(path).is_some()
}

/// The images of a folder. If it has no maps itself, as in Poly Haven's archives, those below it count too.
pub fn images_in(folder: &Path, files: &dyn Resolver) -> std::io::Result<Vec<PathBuf>> {
    let mut all = files.list(folder)?;
    all.retain(|path| is_image(path));
    let own = Vec::from_iter(all.iter().filter(|path| path.parent() == Some(folder)).cloned());
    Ok(if TextureSet::find(&own).is_empty() { all } else { own })
}

/// Lossless formats come first.
fn format_rank(path: &Path) -> Option<usize> {
    IMAGES
        .iter()
        .position(|known| path.extension().is_some_and(|own| own.eq_ignore_ascii_case(known)))
}

impl ImageUse {
    /// The use that a file's name suggests.
    pub fn of(path: &Path) -> ImageUse {
        let Some(name) = MapName::of(path) else { return ImageUse::Color };
        match name.contents {
            [] | [(Role::Color | Role::Emission, _), ..] => ImageUse::Color,
            [(Role::Normal, _)] => ImageUse::Normal(convention(&name, name.is_unreals())),
            [_] => ImageUse::Number,
            _ => ImageUse::Channels,
        }
    }
}

fn convention(name: &MapName, is_unreals: bool) -> Normals {
    name.normals().unwrap_or(if is_unreals { Normals::DirectX } else { Normals::OpenGl })
}

impl TextureSet {
    /// The sets among some files, in the order of their names.
    pub fn find(files: &[PathBuf]) -> Vec<TextureSet> {
        let mut by_set: BTreeMap<String, Vec<(MapName, PathBuf)>> = BTreeMap::new();
        let mut strangers = Vec::new();
        let is_hidden =
            |path: &Path| path.file_name().is_some_and(|n| n.as_encoded_bytes().starts_with(b"."));
        for path in files.iter().filter(|path| is_image(path) && !is_hidden(path)) {
            match MapName::of(path) {
                Some(name) => {
                    let path =
                        name.tile.as_ref().map_or(path.clone(), |tile| all_tiles(path, tile));
                    by_set.entry(name.set.clone()).or_default().push((name, path));
                }
                None => strangers.push(path.clone()),
            }
        }
        let sets = by_set.into_iter().map(|(name, images)| TextureSet::of(name, images));
        let (mut sets, empty): (Vec<_>, Vec<_>) = sets.partition(|set| !set.maps.is_empty());
        if let [only] = &mut sets[..] {
            only.unused
                .extend(strangers.into_iter().chain(empty.into_iter().flat_map(|set| set.unused)));
        }
        sets
    }

    /// The one set among the files of `folder`, or the one that has the wanted name.
    pub fn pick(
        folder: &Path,
        files: &[PathBuf],
        wanted: Option<&str>,
    ) -> Result<TextureSet, Diagnostic> {
        let mut sets = TextureSet::find(files);
        let names = Vec::from_iter(sets.iter().map(|set| set.name.as_str())).join(", ");
        sets.retain(|set| wanted.is_none_or(|wanted| set.name.eq_ignore_ascii_case(wanted)));
        let (problem, help) = match (sets.len(), wanted) {
            (1, _) => return Ok(sets.remove(0)),
            _ if names.is_empty() && sets.is_empty() => (
                "no image that is named as a texture map".to_owned(),
                "end the names in words such as `_color`, `_normal` and `_roughness`".to_owned(),
            ),
            (0, Some(wanted)) => {
                (format!("no texture set `{wanted}`"), format!("pick one of: {names}"))
            }
            _ => ("several texture sets".to_owned(), format!("pick one of: {names}")),
        };
        let message = format!("`{}` has {problem}", folder.display());
        Err(Diagnostic::error(Code::Incomplete, message).with_help(help))
    }

    fn of(name: String, mut images: Vec<(MapName, PathBuf)>) -> TextureSet {
        // The largest wins, then a packed map, since it saves reads, and then the surest name.
        images.sort_by_key(|(name, path)| {
            let doubt = (
                name.normals() != Some(Normals::OpenGl),
                name.normals().is_none(),
                name.ending == "bump",
            );
            let size = std::cmp::Reverse((name.resolution, name.contents.len()));
            (size, doubt, format_rank(path), path.clone())
        });
        images.dedup_by(|a, b| a.1 == b.1);
        let is_unreals = images.iter().any(|image| image.0.is_unreals());
        let mut set = TextureSet {
            name,
            normals: Normals::OpenGl,
            maps: BTreeMap::new(),
            unused: Vec::new(),
        };
        let mut seen = Vec::new();
        for (name, path) in images {
            for &(role, channel) in name.contents.iter().filter(|own| !seen.contains(&own.0)) {
                set.maps.insert(role, Map { path: path.clone(), ending: name.ending, channel });
                if role == Role::Normal {
                    set.normals = convention(&name, is_unreals);
                }
            }
            seen = set.maps.keys().copied().collect();
            if name.contents.is_empty() {
                set.unused.push(path);
            }
        }
        if set.maps.contains_key(&Role::Roughness) {
            set.maps.remove(&Role::Gloss);
        }
        set
    }

    /// The images that its material reads.
    pub fn images(&self) -> Vec<&Path> {
        let mut paths: Vec<&Path> = self.maps.values().map(|map| map.path.as_path()).collect();
        paths.sort_unstable();
        paths.dedup();
        paths
    }

    /// A warning for each image that has no place in its material. Other files of a map that is used get none.
    pub fn warnings(&self) -> Vec<Diagnostic> {
        let warn = |path: &PathBuf| {
            Diagnostic::warning(Code::Unsupported, format!("`{}` is left out", path.display()))
                .with_help("its name is not that of a metallic-roughness map; add it by hand if it is needed")
        };
        self.unused.iter().map(warn).collect()
    }
}

/// The path of one UDIM tile, as that of its whole set.
fn all_tiles(path: &Path, tile: &str) -> PathBuf {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let Some((before, after)) = name.rsplit_once(tile) else { return path.to_owned() };
    path.with_file_name(format!("{before}<UDIM>{after}"))
}
