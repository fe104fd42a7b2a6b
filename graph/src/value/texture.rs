//! References to images.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::panic::AssertUnwindSafe;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use smol_str::SmolStr;

use crate::packed::PackedImage;
use crate::{ColorSpace, Diagnostic, ImageFiles, Resolver};

/// An image file and its encoding. The encoding applies only where a node reads a colour.
///
/// A path with `<UDIM>` or `<UVTILE>` names a set of tiles, each a unit square.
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
    selection: Option<Arc<Selection>>,
    is_host: bool,
    color_space: ColorSpace,
    follows_file: bool,
    decode: Decode,
}

/// The bytes of an image that has no file of its own.
#[derive(Clone)]
enum Contents {
    Bytes(Arc<Vec<u8>>),
    Packed(Arc<PackedImage>),
}

impl Contents {
    fn length(&self) -> u64 {
        match self {
            Contents::Bytes(bytes) => bytes.len() as u64,
            Contents::Packed(image) => image.length(),
        }
    }
}

impl PartialEq for Contents {
    fn eq(&self, other: &Contents) -> bool {
        use Contents::*;
        match (self, other) {
            (Bytes(a), Bytes(b)) => a == b,
            (Packed(a), Packed(b)) => Arc::ptr_eq(a, b) || a == b,
            (Bytes(bytes), Packed(image)) | (Packed(image), Bytes(bytes)) => {
                self.length() == other.length()
                    && image.read_first().is_ok_and(|own| own == **bytes)
            }
        }
    }
}

impl Eq for Contents {}

impl Hash for Contents {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.length().hash(state);
    }
}

impl fmt::Debug for Contents {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} bytes", self.length())
    }
}

/// What the compiler or the packer adds to a texture. No material file has it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
struct Selection {
    layer: SmolStr,
    mip_rules: Vec<MipRule>,
}

/// What the packer does to one channel in an image's smaller mip levels. Numbers are in thousandths.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum MipRule {
    /// Scales the channel, so that the same share of it is above the cutoff.
    KeepCoverage { channel: u8, cutoff: u32 },
    /// Adds the variance of a normal map, whose slopes are scaled by `strength`, to a roughness
    /// that is `factor` times the channel.
    AddVariance { channel: u8, factor: u32, normal_map: Texture, strength: u32 },
}

/// The paths that are still to be tried for an image, if the loader's resolver could not tell which
/// file exists.
struct Search {
    fallbacks: Vec<PathBuf>,
    /// The resolver that finishes the search when the material is saved, since a file can hold only
    /// one path.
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

/// When stored colours are converted to linear ones. Midway between a black and a white sRGB texel,
/// decoding before filtering gives 0.5, and decoding after it gives 0.214.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Decode {
    /// As glTF does.
    BeforeFiltering,
    /// As MaterialX does.
    AfterFiltering,
}

impl Texture {
    /// An image in sRGB, or a linear one if it is an `.hdr` or `.exr` file. Until a colour space is
    /// stated, a KTX2 file's own transfer function counts, and a DDS or TIFF file of floats is linear.
    pub fn new(path: impl Into<PathBuf>) -> Texture {
        let path: PathBuf = path.into();
        let extension = path.extension().unwrap_or_default();
        let is_any =
            |endings: &[&str]| endings.iter().any(|own| extension.eq_ignore_ascii_case(own));
        let follows_file = is_any(&["ktx2", "dds", "tif", "tiff"]);
        let color_space =
            if is_any(&["hdr", "exr"]) { ColorSpace::Linear } else { ColorSpace::Srgb };
        Texture {
            path: path.into(),
            contents: None,
            search: None,
            composite: None,
            selection: None,
            is_host: false,
            color_space,
            follows_file,
            decode: Decode::BeforeFiltering,
        }
    }

    /// An image file that is held in memory. `name` appears in messages.
    pub fn embedded(name: impl Into<PathBuf>, contents: Vec<u8>) -> Texture {
        Texture { contents: Some(Contents::Bytes(contents.into())), ..Texture::new(name) }
    }

    pub(crate) fn packed_as(name: &str, image: PackedImage) -> Texture {
        Texture { contents: Some(Contents::Packed(image.into())), ..Texture::new(name) }
    }

    /// The view that the host gives under this name, and may swap at any time. Its values are
    /// taken as linear.
    pub fn host(name: &str) -> Texture {
        Texture { is_host: true, ..Texture::new(name).with_color_space(ColorSpace::Linear) }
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
        Texture { color_space, follows_file: false, ..self }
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

    /// The bytes of an [embedded](Texture::embedded) image, or the KTX2 file of one from a pack. That
    /// is read now and kept, and gives `None` if it is damaged or has not arrived.
    pub fn contents(&self) -> Option<&[u8]> {
        self.try_contents().ok()?
    }

    #[doc(hidden)]
    pub fn try_contents(&self) -> Result<Option<&[u8]>, Diagnostic> {
        match &self.contents {
            None => Ok(None),
            Some(Contents::Bytes(bytes)) => Ok(Some(bytes)),
            Some(Contents::Packed(image)) => image.contents().map(Some),
        }
    }

    /// Whether it has [`contents`](Texture::contents) in place of a file. This reads nothing.
    pub fn is_embedded(&self) -> bool {
        self.contents.is_some()
    }

    #[doc(hidden)]
    pub fn packed(&self) -> Option<&PackedImage> {
        match &self.contents {
            Some(Contents::Packed(image)) => Some(image),
            _ => None,
        }
    }

    /// The layer of an OpenEXR or TIFF file that a node asks for. It is empty for the main image.
    pub fn layer(&self) -> &str {
        self.selection.as_ref().map_or("", |own| &own.layer)
    }

    #[doc(hidden)]
    pub fn with_layer(self, layer: &str) -> Texture {
        self.with_selection(|own| own.layer = layer.into())
    }

    #[doc(hidden)]
    pub fn mip_rules(&self) -> &[MipRule] {
        self.selection.as_ref().map_or(&[], |own| &own.mip_rules)
    }

    #[doc(hidden)]
    pub fn with_mip_rule(self, rule: MipRule) -> Texture {
        self.with_selection(|own| own.mip_rules.push(rule))
    }

    fn with_selection(self, change: impl FnOnce(&mut Selection)) -> Texture {
        let mut selection = self.selection.as_deref().cloned().unwrap_or_default();
        change(&mut selection);
        Texture { selection: (selection != Selection::default()).then(|| selection.into()), ..self }
    }

    /// Whether no colour space is stated, so that the file's own transfer function counts, if it has one.
    pub fn follows_file(&self) -> bool {
        self.follows_file
    }

    /// Whether it is a set of UDIM tiles, or a KTX2 file that a pack may have made from one. This reads nothing.
    pub fn may_have_tiles(&self) -> bool {
        if let Some(image) = self.packed() {
            return image.forms().iter().any(|form| form.may_have_tiles);
        }
        let mut parts = self.channels().filter_map(|(source, _)| source);
        super::tiles::is_set(&self.path)
            || self.path.extension().is_some_and(|own| own.eq_ignore_ascii_case("ktx2"))
            || parts.any(|(part, _)| part.may_have_tiles())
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
        let &Texture { color_space, follows_file, decode, .. } = other;
        Texture { color_space, follows_file, decode, ..self }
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
