//! An image that stays in its pack until a part of it is read.

use std::borrow::Borrow;
use std::panic::AssertUnwindSafe;
use std::sync::{Arc, OnceLock};

use smol_str::SmolStr;

use super::container::PartFile;
use super::stored::{ImageForm, Part};
use crate::{Diagnostic, Texture};

/// One or more KTX2 files of one image: one for each kind of GPU, and for each layer that is read.
pub struct PackedImage {
    name: SmolStr,
    file: AssertUnwindSafe<Arc<PartFile>>,
    /// The image's KTX2 files. There is at least one.
    pub(super) forms: Vec<ImageForm>,
    /// Cached results. The trait object hides them from Clippy, which would otherwise warn of every
    /// map with a texture in its key. No comparison depends on them.
    memo: AssertUnwindSafe<Box<dyn Borrow<Memo> + Send + Sync>>,
}

#[derive(Default)]
struct Memo {
    /// The first form, for a host that asks for [`Texture::contents`].
    contents: OnceLock<Vec<u8>>,
    is_whole: OnceLock<bool>,
}

impl PackedImage {
    /// A texture with these forms, of which there must be one. Their parts are in `file`.
    pub fn texture(name: &str, file: Arc<PartFile>, forms: Vec<ImageForm>) -> Texture {
        let memo = AssertUnwindSafe(Box::new(Memo::default()) as Box<_>);
        let image = PackedImage { name: name.into(), file: AssertUnwindSafe(file), forms, memo };
        Texture::packed_as(name, image)
    }

    /// The texture itself if it is packed, or else one whose only form is its embedded file.
    pub(super) fn of(texture: &Texture, most_bytes: u64) -> Texture {
        if texture.packed().is_some() {
            return texture.clone();
        }
        let bytes = texture.contents().unwrap_or_default();
        let form = ImageForm {
            layer: SmolStr::default(),
            family: 0,
            may_have_tiles: texture.may_have_tiles(),
            parts: parts_of(bytes, 0, &[], most_bytes),
        };
        let file = PartFile::new(texture.path(), Arc::new(bytes.to_vec()));
        PackedImage::texture(&texture.path().to_string_lossy(), file.into(), vec![form])
    }

    fn memo(&self) -> &Memo {
        (*self.memo.0).borrow()
    }

    /// Its KTX2 files.
    pub fn forms(&self) -> &[ImageForm] {
        &self.forms
    }

    /// The bytes of one part of a form.
    pub fn read(&self, part: &Part) -> Result<Vec<u8>, Diagnostic> {
        self.file.read(part, format_args!("the image `{}`", self.name))
    }

    /// Reads further parts of a form, until `bytes` has `length` of the file's start, or all of it.
    pub fn read_to(
        &self,
        form: &ImageForm,
        length: u64,
        bytes: &mut Vec<u8>,
    ) -> Result<(), Diagnostic> {
        let mut end = 0;
        for part in &form.parts {
            end += part.length;
            if end > bytes.len() as u64 && (bytes.len() as u64) < length {
                bytes.extend(self.read(part)?);
            }
        }
        Ok(())
    }

    /// All of the first form.
    pub(crate) fn read_first(&self) -> Result<Vec<u8>, Diagnostic> {
        let mut bytes = Vec::new();
        self.read_to(&self.forms[0], u64::MAX, &mut bytes).map(|()| bytes)
    }

    pub(crate) fn contents(&self) -> Result<&[u8], Diagnostic> {
        if let Some(known) = self.memo().contents.get() {
            return Ok(known);
        }
        let bytes = self.read_first()?;
        Ok(self.memo().contents.get_or_init(|| bytes))
    }

    pub(crate) fn length(&self) -> u64 {
        self.forms[0].parts.iter().map(|part| part.length).sum()
    }

    /// Whether every part matches its checksum. The first call reads them all.
    pub fn is_whole(&self) -> bool {
        *self.memo().is_whole.get_or_init(|| self.parts().all(|part| self.read(part).is_ok()))
    }

    pub(super) fn parts(&self) -> impl Iterator<Item = &Part> {
        self.forms.iter().flat_map(|form| &form.parts)
    }
}

impl PartialEq for PackedImage {
    fn eq(&self, other: &PackedImage) -> bool {
        self.parts().map(|part| part.checksum).eq(other.parts().map(|part| part.checksum))
    }
}

/// Cuts a file that lies at `start` at each of the `cuts`, and wherever a part would pass `most_bytes`.
pub fn parts_of(bytes: &[u8], start: u64, cuts: &[usize], most_bytes: u64) -> Vec<Part> {
    /// Parts are kept small anyway, since a game may set a lower limit than the packer had.
    const MOST_BYTES: u64 = 32 << 20;
    let (mut parts, mut at) = (Vec::new(), 0);
    for end in cuts.iter().copied().chain([bytes.len()]) {
        for piece in bytes[at..end].chunks(most_bytes.clamp(1, MOST_BYTES) as usize) {
            parts.push(Part::of(start + at as u64, piece));
            at += piece.len();
        }
    }
    parts
}
