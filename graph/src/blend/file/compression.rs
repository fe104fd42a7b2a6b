//! Undoes a file's compression: gzip before Blender 3.0, and Zstandard since.

use std::io::{self, Read};

use ruzstd::decoding::{FrameDecoder, StreamingDecoder};

use super::{Cursor, damaged};
use crate::{Code, Diagnostic, limits};

/// Decompresses a file, unless the result would be longer than `most`.
pub(super) fn expand(bytes: &[u8], most: u64) -> Result<Vec<u8>, Diagnostic> {
    let mut plain = Vec::new();
    let expanded = match bytes {
        [0x1f, 0x8b, ..] => {
            flate2::bufread::GzDecoder::new(bytes).take(most + 1).read_to_end(&mut plain).map(drop)
        }
        [0x28, 0xb5, 0x2f, 0xfd, ..] => read_frames(bytes, most + 1, &mut plain),
        _ => return Ok(bytes.to_vec()),
    };
    if plain.len() as u64 > most {
        let message = format!("the file is larger than {} once expanded", limits::size(most));
        let help = "save the materials in a file of their own, or raise the limit `file_bytes`";
        return Err(Diagnostic::error(Code::Limit, message).with_help(help));
    }
    match expanded {
        Ok(()) => Ok(plain),
        Err(error) => {
            Err(damaged(format!("it cannot be expanded past byte {}: {error}", plain.len())))
        }
    }
}

/// Blender writes a frame for each megabyte, and then an index in a frame that decoders skip.
fn read_frames(mut rest: &[u8], most: u64, plain: &mut Vec<u8>) -> io::Result<()> {
    let mut decoder = FrameDecoder::new();
    while !rest.is_empty() && (plain.len() as u64) < most {
        if let [0x50..=0x5f, 0x2a, 0x4d, 0x18, skipped @ ..] = rest {
            let mut cursor = Cursor(skipped);
            let taken = cursor.count(4).and_then(|length| cursor.take(length));
            rest = taken.map(|_| cursor.0).ok_or(io::ErrorKind::UnexpectedEof)?;
            continue;
        }
        let frame = StreamingDecoder::new_with_decoder(&mut rest, &mut decoder);
        frame.map_err(io::Error::other)?.take(most - plain.len() as u64).read_to_end(plain)?;
    }
    Ok(())
}
