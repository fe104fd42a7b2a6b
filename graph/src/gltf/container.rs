//! Finds the JSON of a glTF file, and the buffer of a binary one.

use crate::load::request::text;
use crate::{Code, Diagnostic, Request, Source};

const HEADER_BYTES: usize = 12;

pub(super) fn split<'a>(
    request: &'a Request<'_>,
) -> Result<(Source, Option<&'a [u8]>), Diagnostic> {
    let source = |json| {
        let mut limits = request.limits();
        limits.punctuation = limits.punctuation.saturating_mul(4);
        limits.check_punctuation(request.path(), json, ",[{")?;
        text(request.path(), json)
    };
    if !request.bytes().starts_with(b"glTF") {
        return Ok((source(request.bytes())?, None));
    }
    let first = request.bytes().get(HEADER_BYTES..).and_then(|rest| chunk(rest, b"JSON"));
    let (json, rest) = first.ok_or_else(|| {
        Diagnostic::error(Code::Syntax, "this GLB file is cut short, or is not of version 2")
            .with_help("copy or export it again")
    })?;
    // Some exporters pad with zeros, where the specification asks for spaces.
    let end = json.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1);
    Ok((source(&json[..end])?, chunk(rest, b"BIN\0").map(|found| found.0)))
}

/// The contents of the chunk that `bytes` start with, and what follows it.
fn chunk<'b>(bytes: &'b [u8], kind: &[u8; 4]) -> Option<(&'b [u8], &'b [u8])> {
    let (length, rest) = bytes.split_first_chunk()?;
    rest.strip_prefix(kind)?.split_at_checked(u32::from_le_bytes(*length) as usize)
}
