//! Finds an image: in a file, in a data URI, or in a part of a buffer.

use std::path::PathBuf;

use base64::prelude::{BASE64_STANDARD, Engine};

use super::Importer;
use super::fields::Object;
use crate::tree::Tree;
use crate::{Code, Diagnostic, Texture, limits};

enum Location {
    Inline(Vec<u8>),
    File(PathBuf),
}

impl Importer<'_> {
    /// The image at `index`. Materials that use the same image share its bytes.
    pub(super) fn image(&mut self, index: Option<&Tree>) -> Texture {
        let Some((index, tree)) = self.reader.item(self.root, "images", index) else {
            return Texture::none();
        };
        if let Some(known) = self.images.get(&index) {
            return known.clone();
        }
        let image = self.reader.object_of(Some(tree), &["bufferView", "mimeType", "uri"]);
        let location = match image.get("uri") {
            Some(uri) => self.locate(uri),
            None => self.view(image.get("bufferView")).map(Location::Inline),
        };
        let request = self.reader.request;
        let texture = match location {
            Some(Location::Inline(bytes)) => {
                let stem = request.path().file_stem().unwrap_or_default().display();
                Texture::embedded(format!("{stem}_{index}.{}", extension(&bytes)), bytes)
            }
            Some(Location::File(path)) => {
                if request.lacks(&path) {
                    self.reader
                        .faults
                        .push(request.missing_image(&path).at(self.reader.place(tree)));
                }
                Texture::new(path)
            }
            None => {
                let warning = Diagnostic::warning(
                    Code::MissingImage,
                    format!("image {index} has no data, so it is left out"),
                );
                self.reader
                    .faults
                    .push(warning.with_help("export the file again").at(self.reader.place(tree)));
                Texture::none()
            }
        };
        self.images.insert(index, texture.clone());
        texture
    }

    fn locate(&mut self, uri: &Tree) -> Option<Location> {
        let text = self.reader.text(uri)?;
        if let Some(data) = text.strip_prefix("data:") {
            return BASE64_STANDARD
                .decode(data.split_once(";base64,")?.1)
                .ok()
                .map(Location::Inline);
        }
        let path = percent_encoding::percent_decode_str(text).decode_utf8_lossy();
        Some(Location::File(self.reader.request.locate(&path)))
    }

    fn view(&mut self, index: Option<&Tree>) -> Option<Vec<u8>> {
        let (_, view) = self.reader.item(self.root, "bufferViews", index)?;
        let view = self.reader.object(Some(view));
        let limit = self.reader.request.limits().file_bytes;
        let copied = self.copied;
        let bytes = self.view_bytes(view)?;
        let length = bytes.len();
        if copied + length as u64 > limit {
            let message = format!("the images in buffers take over {} in all", limits::size(limit));
            let fault = Diagnostic::error(Code::Limit, message)
                .with_help("save them as files, or raise the limit `file_bytes`");
            return self.reader.keep_at(Err(fault), self.reader.place(index?));
        }
        let bytes = bytes.to_vec();
        self.copied += length as u64;
        Some(bytes)
    }

    pub(super) fn view_bytes(&mut self, view: Object<'_>) -> Option<&[u8]> {
        let start = self.reader.index(view.get("byteOffset")).unwrap_or(0);
        let length = self.reader.index(view.get("byteLength"))?;
        self.buffer(view)?.get(start..)?.get(..length)
    }

    fn buffer(&mut self, view: Object<'_>) -> Option<&[u8]> {
        let (index, buffer) = self.reader.item(self.root, "buffers", view.get("buffer"))?;
        let buffer = self.reader.object(Some(buffer));
        let Some(uri) = buffer.get("uri") else {
            // A later buffer with an extension is the empty fallback of compressed views.
            return self.binary.filter(|_| index == 0 || buffer.get("extensions").is_none());
        };
        if !self.buffers.contains_key(&index) {
            let bytes = self.locate(uri).and_then(|location| match location {
                Location::Inline(bytes) => Some(bytes),
                Location::File(path) => match self.reader.request.read(&path) {
                    // The material is built without the pending buffer, so that its clips ask for
                    // their buffers too.
                    Err(error) if error.pending().is_some() => {
                        self.reader.request.pending().note(&error.at(self.reader.place(uri)));
                        None
                    }
                    read => self.reader.keep_at(read, self.reader.place(uri)),
                },
            });
            self.buffers.insert(index, bytes);
        }
        self.buffers[&index].as_deref()
    }
}

fn extension(bytes: &[u8]) -> &'static str {
    match bytes {
        [0xff, 0xd8, ..] => "jpg",
        [b'R', b'I', b'F', b'F', ..] => "webp",
        [0xab, b'K', b'T', b'X', ..] => "ktx2",
        _ => "png",
    }
}
