//! The sizes past which input is refused. `docs/diagnostics.md` lists them for users.

/// Bytes in a material file or an image file.
pub const FILE_BYTES: u64 = 256 << 20;

/// Nodes in a graph, once its subgraphs are expanded.
pub const NODES: usize = 1_000_000;

/// Levels of parentheses, inline nodes, XML elements, subgraphs, includes or parents.
pub const NESTING: usize = 64;

/// Elements of an array.
pub const ARRAY_LENGTH: usize = 4096;

/// The most bytes that an image may decode to: 16,384 texels a side, at four bytes each.
pub const IMAGE_BYTES: u64 = 1 << 30;

/// Rounds of one loop.
pub const ROUNDS: usize = 256;

/// Extra passes of one material.
pub const EXTRA_PASSES: usize = 16;
