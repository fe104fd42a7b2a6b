//! The envelope of a pack: a signature, the format, the length and a checksum of the rest. That is
//! the contents, and then the compiler's cache.

use crate::{Code, Diagnostic};

const SIGNATURE: &[u8; 8] = b"\x89MGLIB\r\n";
const FORMAT: u32 = 1;

pub(crate) fn is_pack(bytes: &[u8]) -> bool {
    bytes.starts_with(SIGNATURE)
}

pub(super) fn wrap(contents: &[u8], cache: &[u8]) -> Vec<u8> {
    let body = [&(contents.len() as u64).to_le_bytes(), contents, cache].concat();
    [
        &SIGNATURE[..],
        &FORMAT.to_le_bytes(),
        &(body.len() as u64).to_le_bytes(),
        blake3::hash(&body).as_bytes(),
        &body,
    ]
    .concat()
}

/// The contents and the cache.
pub(super) fn unwrap(bytes: &[u8]) -> Result<(&[u8], &[u8]), Diagnostic> {
    let diagnostic = |cause: &str| {
        Diagnostic::error(Code::Syntax, format!("this library {cause}"))
            .with_help("copy it again, or build it again with `matgraph pack`")
    };
    let cut_short = || diagnostic("is cut short");
    let rest = bytes.strip_prefix(SIGNATURE).ok_or_else(|| {
        if SIGNATURE.starts_with(bytes) {
            cut_short()
        } else {
            diagnostic("does not start as a packed library does")
        }
    })?;
    let (format, rest) = rest.split_first_chunk().ok_or_else(cut_short)?;
    if u32::from_le_bytes(*format) != FORMAT {
        let message = format!(
            "this library has format {}, and this matgraph reads format {FORMAT}",
            u32::from_le_bytes(*format)
        );
        return Err(Diagnostic::error(Code::UnknownFormat, message)
            .with_help("use a newer matgraph, or pack it again with this one"));
    }
    let (length, rest) = rest.split_first_chunk().ok_or_else(cut_short)?;
    let (checksum, body) = rest
        .split_first_chunk::<32>()
        .filter(|parts| parts.1.len() as u64 >= u64::from_le_bytes(*length))
        .ok_or_else(cut_short)?;
    let parts = body.split_first_chunk().and_then(|(length, rest)| {
        rest.split_at_checked(u64::from_le_bytes(*length).try_into().ok()?)
    });
    parts
        .filter(|_| {
            body.len() as u64 == u64::from_le_bytes(*length) && blake3::hash(body) == *checksum
        })
        .ok_or_else(|| diagnostic("was altered, as its checksum shows"))
}
