//! The envelope of a pack, which starts with a signature and the number of its format.
//!
//! - Format 2 then has the length and the checksum of an index, the index, and the parts that it lists.
//! - Format 1 has the length and the checksum of all the rest: the contents, then the compiler's cache.

use std::fmt::Display;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::stored::Part;
use crate::{Code, Diagnostic, RangedFile, limits};

const SIGNATURE: &[u8; 8] = b"\x89MGLIB\r\n";
const FORMAT: u32 = 2;
const HEAD_BYTES: u64 = 52;

/// What follows the head of a file, after its checksum has been tested.
pub(super) enum Body {
    /// Format 1's contents and cache.
    Whole(Vec<u8>),
    /// Format 2's index, and the parts.
    Indexed(Vec<u8>, PartFile),
}

/// A file that holds parts.
pub struct PartFile {
    file: Arc<dyn RangedFile>,
    /// The file's path, for messages.
    pub(super) path: PathBuf,
    /// The offset that the parts' positions count from.
    pub(super) origin: u64,
    pub(super) most_bytes: u64,
    /// Whether each part has a checksum. Format 1 has one for the whole file, which was tested on
    /// opening.
    pub(super) has_checksums: bool,
}

pub(crate) fn is_pack(bytes: &[u8]) -> bool {
    bytes.starts_with(SIGNATURE)
}

pub(super) fn damaged(cause: impl Display) -> Diagnostic {
    Diagnostic::error(Code::Syntax, format!("this library {cause}"))
        .with_help("copy it again, or build it again with `matgraph pack`")
}

pub(super) fn too_large(what: impl Display, most_bytes: u64) -> Diagnostic {
    Diagnostic::error(Code::Limit, format!("{what} is larger than {}", limits::size(most_bytes)))
        .with_help("split the library into several, or raise the limit `file_bytes`")
}

/// What comes before the parts of a file with this index.
pub(super) fn head(index: &[u8]) -> Vec<u8> {
    let length = (index.len() as u64).to_le_bytes();
    [SIGNATURE, &FORMAT.to_le_bytes()[..], &length, blake3::hash(index).as_bytes(), index].concat()
}

pub(super) fn open(
    path: &Path,
    file: Arc<dyn RangedFile>,
    most_bytes: u64,
) -> Result<Body, Diagnostic> {
    let read = |range| file.read(range).map_err(|error| crate::load::unreadable(path, &error));
    let cut_short = || damaged("is cut short");
    let head = read(0..HEAD_BYTES.min(file.size()))?;
    let rest = head.strip_prefix(SIGNATURE).ok_or_else(|| match SIGNATURE.starts_with(&head) {
        true => cut_short(),
        false => damaged("does not start as a packed library does"),
    })?;
    let (format, rest) = rest.split_first_chunk().ok_or_else(cut_short)?;
    let format = u32::from_le_bytes(*format);
    if !(1..=FORMAT).contains(&format) {
        let message = format!(
            "this library has format {format}, and this matgraph reads formats 1 to {FORMAT}"
        );
        return Err(Diagnostic::error(Code::UnknownFormat, message)
            .with_help("use a newer matgraph, or pack it again with this one"));
    }
    let (length, rest) = rest.split_first_chunk().ok_or_else(cut_short)?;
    let checksum: &[u8; 32] = rest.first_chunk().ok_or_else(cut_short)?;
    let length = u64::from_le_bytes(*length);
    let end =
        HEAD_BYTES.checked_add(length).filter(|&end| end <= file.size()).ok_or_else(cut_short)?;
    if length > most_bytes {
        return Err(too_large(
            if format == 1 { "this library" } else { "this library's index" },
            most_bytes,
        ));
    }
    let body = read(HEAD_BYTES..end)?;
    if blake3::hash(&body) != *checksum || format == 1 && end < file.size() {
        return Err(damaged("was altered, as its checksum shows"));
    }
    Ok(match format {
        1 => Body::Whole(body),
        _ => Body::Indexed(body, PartFile { origin: end, most_bytes, ..PartFile::new(path, file) }),
    })
}

impl Part {
    /// The part that has these bytes at `start`.
    pub fn of(start: u64, bytes: &[u8]) -> Part {
        let checksum = *blake3::hash(bytes).as_bytes().first_chunk().expect("a hash is longer");
        Part { start, length: bytes.len() as u64, checksum }
    }
}

impl PartFile {
    /// A file that we have written, whose parts count from its start.
    pub fn new(path: &Path, file: Arc<dyn RangedFile>) -> PartFile {
        PartFile {
            file,
            path: path.to_owned(),
            origin: 0,
            most_bytes: u64::MAX,
            has_checksums: true,
        }
    }

    /// The bytes from the origin on.
    pub(super) fn length(&self) -> u64 {
        self.file.size().saturating_sub(self.origin)
    }

    /// Reads a part, and tests its checksum. `what` names the part in an error.
    pub(super) fn read(&self, part: &Part, what: impl Display) -> Result<Vec<u8>, Diagnostic> {
        let in_file = |error: Diagnostic| error.in_file(&self.path);
        if part.length > self.most_bytes {
            return Err(in_file(too_large(what, self.most_bytes)));
        }
        let start = self.origin.saturating_add(part.start);
        let bytes =
            self.file.read(start..start.saturating_add(part.length)).map_err(
                |error| match error.kind() {
                    ErrorKind::UnexpectedEof => {
                        in_file(damaged(format_args!("is cut short in {what}")))
                    }
                    _ => crate::load::unreadable(&self.path, &error),
                },
            )?;
        if self.has_checksums && Part::of(part.start, &bytes) != *part {
            return Err(in_file(damaged(format_args!(
                "is damaged in {what}, as a checksum shows"
            ))));
        }
        Ok(bytes)
    }
}
