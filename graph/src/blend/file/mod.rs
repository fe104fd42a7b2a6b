//! Reads the container of a `.blend` file: a header, and then blocks that are copies of Blender's
//! memory.
//!
//! - A block that is not `DATA` is an *owner*, such as a material, and owns the `DATA` blocks after
//!   it. Addresses repeat between owners, so a pointer resolves within its owner first, and then
//!   among the owners.
//! - The file's own [catalogue](Catalogue) gives every struct's layout. No offset is built in, so
//!   files of many versions can be read.

mod catalogue;
mod compression;
mod record;

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use self::catalogue::Catalogue;
pub(super) use self::record::{Identity, Record};
use crate::{Code, Diagnostic, Limits};

/// How many blocks a file may have for each mark of [`Limits::punctuation`].
const BLOCKS_PER_MARK: usize = 4;

pub struct File {
    pub(super) path: PathBuf,
    /// The version of the Blender that wrote the file: 402 is 4.2.
    pub(super) version: u32,
    bytes: Vec<u8>,
    pointer_size: usize,
    catalogue: Catalogue,
    blocks: Vec<Block>,
    /// The address of each block, sorted. An owner's own block has the owner [`NO_OWNER`].
    addresses: Vec<Address>,
}

struct Block {
    code: [u8; 4],
    /// The position of its struct in the catalogue. It is 0 for bytes that have no stated type.
    layout: usize,
    bytes: Range<usize>,
    owner: u32,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Address {
    owner: u32,
    address: u64,
    block: u32,
}

const NO_OWNER: u32 = u32::MAX;

struct Header {
    length: usize,
    pointer_size: usize,
    version: u32,
    /// Since 5.0, a block's length has 64 bits, and its fields have another order.
    has_large_blocks: bool,
}

/// Reads little-endian numbers from the front of some bytes.
struct Cursor<'b>(&'b [u8]);

impl<'b> Cursor<'b> {
    fn take(&mut self, length: usize) -> Option<&'b [u8]> {
        self.0.split_off(..length)
    }

    fn unsigned(&mut self, size: usize) -> Option<u64> {
        let mut number = [0; 8];
        number.get_mut(..size)?.copy_from_slice(self.take(size)?);
        Some(u64::from_le_bytes(number))
    }

    fn count(&mut self, size: usize) -> Option<usize> {
        self.unsigned(size)?.try_into().ok()
    }
}

pub(super) fn damaged(cause: impl std::fmt::Display) -> Diagnostic {
    Diagnostic::error(Code::Syntax, format!("the file is damaged: {cause}"))
        .with_help("save it again from Blender, or use the backup that ends in `.blend1`")
}

impl File {
    pub(super) fn parse(path: &Path, bytes: &[u8], limits: &Limits) -> Result<File, Diagnostic> {
        let parsed = compression::expand(bytes, limits.file_bytes)
            .and_then(|bytes| File::parse_plain(path, bytes, limits));
        parsed.map_err(|error| error.in_file(path))
    }

    fn parse_plain(path: &Path, bytes: Vec<u8>, limits: &Limits) -> Result<File, Diagnostic> {
        let header = Header::parse(&bytes)?;
        let most_blocks = limits.punctuation.saturating_mul(BLOCKS_PER_MARK);
        let (mut blocks, mut addresses) = (Vec::new(), Vec::new());
        let (mut at, mut owner) = (header.length, 0);
        while !bytes[at..].starts_with(b"ENDB") {
            let (mut block, address) = header.block(&bytes, at).ok_or_else(|| {
                damaged(format!("it ends within the block that starts at byte {at}"))
            })?;
            if blocks.len() == most_blocks {
                let message = format!("the file has over {most_blocks} blocks");
                let help =
                    "save the materials in a file of their own, or raise the limit `punctuation`";
                return Err(Diagnostic::error(Code::Limit, message).with_help(help));
            }
            let index = blocks.len() as u32;
            if &block.code == b"DATA" {
                addresses.push(Address { owner, address, block: index });
            } else {
                owner = index;
                addresses.push(Address { owner: NO_OWNER, address, block: index });
            }
            (block.owner, at) = (owner, block.bytes.end);
            blocks.push(block);
        }
        addresses.sort_unstable();

        let listed = blocks.iter().find(|block| &block.code == b"DNA1");
        let listed = listed.ok_or_else(|| damaged("it has no catalogue of types"))?;
        let catalogue = Catalogue::parse(&bytes[listed.bytes.clone()], header.pointer_size)
            .ok_or_else(|| {
                damaged(format!("the catalogue of types at byte {} is wrong", listed.bytes.start))
            })?;
        let is_short = |block: &&Block| {
            let size = catalogue.layouts.get(block.layout).map(|layout| layout.size);
            block.layout != 0 && size.is_none_or(|size| size > block.bytes.len())
        };
        if let Some(block) = blocks.iter().find(is_short) {
            let start = block.bytes.start;
            return Err(damaged(format!("the block at byte {start} does not fit its type")));
        }
        let Header { version, pointer_size, .. } = header;
        Ok(File { path: path.into(), version, bytes, pointer_size, catalogue, blocks, addresses })
    }

    /// The length without compression.
    pub(super) fn size(&self) -> usize {
        self.bytes.len()
    }

    /// The owners of one kind, such as `MA` for materials, in the file's order.
    pub(super) fn records(self: &Arc<File>, code: &str) -> Vec<Record> {
        let mut padded = [0; 4];
        padded[..code.len()].copy_from_slice(code.as_bytes());
        let blocks = self.blocks.iter().enumerate().filter(|(_, block)| block.code == padded);
        blocks.filter_map(|(index, block)| Record::new(self, index, block.layout)).collect()
    }

    /// The block that a pointer in one of `owner`'s blocks leads to.
    fn resolve(&self, owner: u32, address: u64) -> Option<usize> {
        let find = |owner| {
            let key = |entry: &Address| (entry.owner, entry.address);
            let at = self.addresses.binary_search_by_key(&(owner, address), key).ok()?;
            Some(self.addresses[at].block as usize)
        };
        if address == 0 { None } else { find(owner).or_else(|| find(NO_OWNER)) }
    }
}

impl Header {
    fn parse(bytes: &[u8]) -> Result<Header, Diagnostic> {
        let unknown = |message: &str, help: &str| {
            Diagnostic::error(Code::UnknownFormat, message).with_help(help)
        };
        let Some(rest) = bytes.strip_prefix(b"BLENDER") else {
            let help = match bytes.starts_with(b"version https://git-lfs") {
                true => "it is a pointer of Git LFS; fetch the file with `git lfs pull`",
                false => "save it from Blender",
            };
            return Err(unknown("this is not a .blend file", help));
        };
        let (length, pointer_size, digits) = match rest {
            [b'_', b'v', a, b, c, ..] => (12, 4, [b'0', *a, *b, *c]),
            [b'-', b'v', a, b, c, ..] => (12, 8, [b'0', *a, *b, *c]),
            [b'1', b'7', b'-', b'0', b'1', b'v', a, b, c, d, ..] => (17, 8, [*a, *b, *c, *d]),
            [b'_' | b'-', b'V', ..] => {
                let help = "open it in Blender 4.5, and save it again";
                return Err(unknown("the file is from a big-endian computer", help));
            }
            [b'0'..=b'9', b'0'..=b'9', b'-', b'0'..=b'9', b'0'..=b'9', b'v', _, _, _, _, ..] => {
                let help = "update matgraph, or save it from Blender 5.0";
                return Err(unknown(
                    "the file has a newer kind of header than Blender 5.0's",
                    help,
                ));
            }
            _ => return Err(damaged("its header is wrong")),
        };
        let version = str::from_utf8(&digits).ok().and_then(|digits| digits.parse().ok());
        let version = version.ok_or_else(|| damaged("its header has no version"))?;
        Ok(Header { length, pointer_size, version, has_large_blocks: length == 17 })
    }

    /// The block whose header is at `at`, and its address.
    fn block(&self, bytes: &[u8], at: usize) -> Option<(Block, u64)> {
        let mut cursor = Cursor(&bytes[at..]);
        let code = cursor.take(4)?.try_into().ok()?;
        let (layout, address, length);
        if self.has_large_blocks {
            (layout, address, length) = (cursor.count(4)?, cursor.unsigned(8)?, cursor.count(8)?);
            cursor.take(8)?;
        } else {
            (length, address) = (cursor.count(4)?, cursor.unsigned(self.pointer_size)?);
            layout = cursor.count(4)?;
            cursor.take(4)?;
        }
        let start = bytes.len() - cursor.0.len();
        cursor.take(length)?;
        Some((Block { code, layout, bytes: start..start + length, owner: NO_OWNER }, address))
    }
}
