//! References to images.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::panic::AssertUnwindSafe;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::{ColorSpace, ImageFiles, Resolver};

/// An image file and its encoding. The encoding applies only where a node reads a colour.
///
/// A path with `<UDIM>` or `<UVTILE>` names a set of up to 10 by 10 tiles, each a unit square.
///
/// ```
/// use matgraph::{ColorSpace, Texture};
///
/// assert_eq!(Texture::new("wood.png").color_space(), ColorSpace::Srgb);
/// assert_eq!(Texture::new("sky.exr").color_space(), ColorSpace::Linear);
/// let graded = Texture::new("sky.exr").with_color_space(ColorSpace::AcesCg);
/// assert_eq!(graded.color_space().name(), "acescg");
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Texture {
    path: Arc<Path>,
    contents: Option<Contents>,
    search: Option<Arc<Search>>,
    pub(crate) composite: Option<Arc<crate::Composite>>,
    is_host: bool,
    color_space: ColorSpace,
    decode: Decode,
}

/// The bytes of an image that has no file of its own.
#[derive(Clone, PartialEq, Eq)]
struct Contents(Arc<Vec<u8>>);

impl Hash for Contents {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.len().hash(state);
    }
}

impl fmt::Debug for Contents {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} bytes", self.0.len())
    }
}

/// What is left of the search for an image, where the loader's resolver could not tell which file exists.
struct Search {
    fallbacks: Vec<PathBuf>,
    /// Saving a material ends the search, since a file holds one path.
    resolver: AssertUnwindSafe<Arc<dyn Resolver>>,
}

impl PartialEq for Search {
    fn eq(&self, other: &Search) -> bool {
        self.fallbacks == other.fallbacks
    }
}

impl Eq for Search {}

impl Hash for Search {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.fallbacks.len().hash(state);
    }
}

impl fmt::Debug for Search {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.fallbacks.fmt(f)
    }
}

/// When stored colours become linear. Midway between a black and a white sRGB texel, the first
/// gives 0.5 and the second 0.214.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Decode {
    /// As glTF does.
    BeforeFiltering,
    /// As MaterialX does.
    AfterFiltering,
}

impl Texture {
    /// An image in sRGB, or a linear one if it is an `.hdr` or `.exr` file.
    pub fn new(path: impl Into<PathBuf>) -> Texture {
        let path: PathBuf = path.into();
        let extension = path.extension().unwrap_or_default();
        let linear = ["hdr", "exr"].iter().any(|float| extension.eq_ignore_ascii_case(float));
        let color_space = if linear { ColorSpace::Linear } else { ColorSpace::Srgb };
        Texture {
            path: path.into(),
            contents: None,
            search: None,
            composite: None,
            is_host: false,
            color_space,
            decode: Decode::BeforeFiltering,
        }
    }

    /// An image file that is held in memory. `name` appears in messages.
    pub fn embedded(name: impl Into<PathBuf>, contents: Vec<u8>) -> Texture {
        Texture { contents: Some(Contents(contents.into())), ..Texture::new(name) }
    }

    /// The view that the host gives under this name, and may swap at any time. Its values are
    /// taken as linear.
    pub fn host(name: &str) -> Texture {
        Texture { is_host: true, color_space: ColorSpace::Linear, ..Texture::new(name) }
    }

    /// The name of a [host](Texture::host) texture.
    pub fn host_name(&self) -> Option<&str> {
        self.path.to_str().filter(|_| self.is_host)
    }

    /// No image, so that a node gives its default.
    pub fn none() -> Texture {
        Texture::new("")
    }

    /// States the image's encoding.
    pub fn with_color_space(self, color_space: ColorSpace) -> Texture {
        Texture { color_space, ..self }
    }

    /// States when the image is decoded.
    pub fn with_decode(self, decode: Decode) -> Texture {
        Texture { decode, ..self }
    }

    /// What the resolver is asked for. It is empty for [`Texture::none`].
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The paths to try in turn if there is no file at [`path`](Texture::path). Only a MaterialX
    /// image has any, and only if its loader's resolver could not tell [which exists](Resolver::exists).
    pub fn fallbacks(&self) -> &[PathBuf] {
        self.search.as_ref().map_or(&[], |search| &search.fallbacks)
    }

    pub(crate) fn with_fallbacks(
        self,
        fallbacks: Vec<PathBuf>,
        resolver: &Arc<dyn Resolver>,
    ) -> Texture {
        let search = Search { fallbacks, resolver: AssertUnwindSafe(resolver.clone()) };
        Texture { search: (!search.fallbacks.is_empty()).then(|| search.into()), ..self }
    }

    /// The path that has the image. If the texture has fallbacks, finding it reads the image.
    pub(crate) fn found_path(&self) -> PathBuf {
        let read = |search: &Arc<Search>| ImageFiles::read(self, search.resolver.as_ref()).ok();
        let files = self.search.as_ref().and_then(read);
        files.as_ref().map_or(self.path(), ImageFiles::path).to_owned()
    }

    /// The bytes of an [embedded](Texture::embedded) image.
    pub fn contents(&self) -> Option<&[u8]> {
        self.contents.as_ref().map(|contents| contents.0.as_slice())
    }

    /// Whether it is made from channels of other images, as a pack's may be, and so has no file.
    pub fn is_composite(&self) -> bool {
        self.composite.is_some()
    }

    /// For each channel of a composite: the image and the channel that it comes from, if any, and the
    /// byte that it holds where that is absent.
    pub fn channels(&self) -> impl Iterator<Item = (Option<(&Texture, u8)>, u8)> {
        self.composite.iter().flat_map(|composite| {
            let sources = composite.channels.iter().map(Option::as_ref);
            sources
                .map(|source| source.map(|(image, channel)| (image, *channel)))
                .zip(composite.fill)
        })
    }

    /// The channels of other images that it is made from.
    #[doc(hidden)]
    pub fn composite(&self) -> Option<&crate::Composite> {
        self.composite.as_deref()
    }

    /// The same image, with no encoding stated.
    #[doc(hidden)]
    pub fn raw(&self) -> Texture {
        self.clone().with_color_space(ColorSpace::Linear).with_decode(Decode::AfterFiltering)
    }

    /// This image, with the encoding of another.
    #[doc(hidden)]
    pub fn encoded_as(self, other: &Texture) -> Texture {
        self.with_color_space(other.color_space).with_decode(other.decode)
    }

    /// Whether this names no image.
    pub fn is_none(&self) -> bool {
        self.path.as_os_str().is_empty()
    }

    /// The image's encoding.
    pub fn color_space(&self) -> ColorSpace {
        self.color_space
    }

    /// When the image is decoded.
    pub fn decode(&self) -> Decode {
        self.decode
    }
}

/// The column, the row and the file of each tile that a path with `<UDIM>` or `<UVTILE>` can name.
/// Any other path has none.
pub fn tiles(path: &Path) -> impl Iterator<Item = ([u32; 2], PathBuf)> {
    let pattern = path.to_str().filter(|text| text.contains("<UDIM>") || text.contains("<UVTILE>"));
    pattern.into_iter().flat_map(|pattern| {
        (0..100).map(move |index| {
            let (column, row) = (index % 10, index / 10);
            let file = pattern
                .replace("<UDIM>", &(1001 + index).to_string())
                .replace("<UVTILE>", &format!("u{}_v{}", column + 1, row + 1));
            ([column, row], file.into())
        })
    })
}
