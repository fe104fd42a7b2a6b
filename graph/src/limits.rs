//! The sizes past which input is refused. `docs/diagnostics.md` lists them for users.

use std::path::Path;

use crate::{Code, Diagnostic, Graph, Value};

/// The ceiling of [`Limits::nodes`]. A graph with more nodes could not be lowered.
pub(crate) const NODES: usize = 1_000_000;

/// The ceiling of [`Limits::nesting`]. All recursive code fits this many levels in a thread's usual
/// 2 MiB of stack, even when it is not optimised.
pub const NESTING: usize = 128;

/// The ceiling of [`Limits::array_length`]. A program holds a length in 16 bits.
pub(crate) const ARRAY_LENGTH: usize = 32_768;

/// Errors and warnings that are listed for one file.
pub(crate) const FAULTS: usize = 500;

/// Rounds of one loop.
pub const ROUNDS: usize = 256;

/// Named attributes, and object values, that a host can declare.
pub const NAMED_VALUES: usize = 4;

/// Extra passes of one material.
pub(crate) const EXTRA_PASSES: usize = 16;

/// Attributes of one XML element.
pub(crate) const ATTRIBUTES: usize = 100;

/// What the files of a [`Resolver`](crate::Resolver) may hold. Start from the default, and set fields.
///
/// While one is above its ceiling, every file is refused with an error that says so. A graph that
/// is built in code is held to the ceilings.
///
/// ```
/// use matgraph::Loader;
/// use matgraph::files::{DirectoryResolver, Limits};
///
/// let mut limits = Limits::default();
/// (limits.nodes, limits.allows_wgsl) = (2000, false);
/// let files = DirectoryResolver::default().confined_to(["."])?.with_limits(limits);
/// assert!(Loader::new(std::sync::Arc::new(files)).load("../a.mtlx").diagnostics.has_errors());
/// # Ok::<(), matgraph::Diagnostic>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// Bytes in any file, and in each part of a pack. The default is 256 MiB, and the ceiling is just under 4 GiB.
    pub file_bytes: u64,
    /// The marks that start a value, an operand or an element in a text file, such as `=` and `,`.
    /// Counting them bounds a parser's work before it starts. The default is 500,000. A glTF file,
    /// which lists a scene too, may have four times as many. The materials of a MaterialX or glTF
    /// file may together have as many nodes and parameters. A USD stage may take 16 times as many
    /// steps to read and compose.
    pub punctuation: usize,
    /// Bytes that an image decodes to. The default is 1 GiB.
    pub image_bytes: u64,
    /// Nodes of a material, with its subgraphs expanded. The default is 500,000, and the ceiling 1,000,000.
    pub nodes: usize,
    /// Levels of expressions, tables, XML, subgraphs, includes and parents. The default is 64, and the ceiling 128.
    pub nesting: usize,
    /// Elements of an array. The default is 4,096, and the ceiling 32,768.
    pub array_length: usize,
    /// Whether materials may bring hand-written WGSL, and packs their caches, as they may by default.
    pub allows_wgsl: bool,
}

impl Default for Limits {
    fn default() -> Limits {
        Limits {
            file_bytes: 256 << 20,
            punctuation: 500_000,
            image_bytes: 1 << 30,
            nodes: 500_000,
            nesting: 64,
            array_length: 4096,
            allows_wgsl: true,
        }
    }
}

impl Limits {
    /// Refuses a limit that is above its ceiling, which places in files and the stack rely on.
    pub(crate) fn check_ceilings(&self) -> Result<(), Diagnostic> {
        let ceilings = [
            ("file_bytes", self.file_bytes, u32::MAX.into()),
            ("nodes", self.nodes as u64, NODES as u64),
            ("nesting", self.nesting as u64, NESTING as u64),
            ("array_length", self.array_length as u64, ARRAY_LENGTH as u64),
        ];
        let Some((name, set, ceiling)) = ceilings.into_iter().find(|row| row.1 > row.2) else {
            return Ok(());
        };
        Err(Diagnostic::error(
            Code::Limit,
            format!("the limit `{name}` cannot be as high as {set}"),
        )
        .with_help(format!("set it to at most {ceiling}")))
    }

    /// Refuses text that has too many of a format's `marks`.
    pub(crate) fn check_punctuation(
        &self,
        path: &Path,
        text: &[u8],
        marks: &str,
    ) -> Result<(), Diagnostic> {
        if text.len() <= self.punctuation {
            return Ok(());
        }
        let mut is_mark = [false; 256];
        for mark in marks.bytes() {
            is_mark[usize::from(mark)] = true;
        }
        if text.iter().filter(|&&byte| is_mark[usize::from(byte)]).nth(self.punctuation).is_none() {
            return Ok(());
        }
        let message = format!("the file has over {} of the marks `{marks}`", self.punctuation);
        let help = "split it into smaller files, or raise the limit `punctuation`";
        Err(Diagnostic::error(Code::Limit, message).with_help(help).in_file(path))
    }

    pub(crate) fn check_wgsl(&self) -> Result<(), Diagnostic> {
        if self.allows_wgsl {
            return Ok(());
        }
        Err(Diagnostic::error(Code::Limit, "hand-written WGSL is not allowed here")
            .with_help("build it from nodes"))
    }

    /// Bounds what an importer makes of one file, where a few marks can stand for a whole graph.
    /// `total` counts the nodes and parameters so far.
    pub(crate) fn check_total(&self, total: usize) -> Result<(), Diagnostic> {
        let most = self.punctuation;
        if total <= most {
            return Ok(());
        }
        let message = format!("the file's materials have over {most} nodes and parameters in all");
        let help = "split it into smaller files, or raise the limit `punctuation`";
        Err(Diagnostic::error(Code::Limit, message).with_help(help))
    }

    /// Refuses a graph that is larger than these allow.
    pub(crate) fn admit(&self, graph: &Graph) -> Result<(), Diagnostic> {
        let (extent, name) = (Extent::of(graph), graph.name());
        if extent.nodes > self.nodes {
            Err(too_many_nodes(name, self.nodes))
        } else if extent.nesting > self.nesting {
            Err(nesting_error(&format!("the subgraphs of `{name}`"), self.nesting))
        } else if extent.array_length > self.array_length {
            Err(too_long_array(name, self.array_length))
        } else {
            Ok(())
        }
    }
}

/// How large a graph or one use of a node is, in the terms of [`Limits`].
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Extent {
    pub(crate) nodes: usize,
    pub(crate) nesting: usize,
    pub(crate) array_length: usize,
}

impl Extent {
    /// Measures a graph. Each kind of node knows its own extent, so no subgraph has to be expanded.
    pub(crate) fn of(graph: &Graph) -> Extent {
        let defaults = graph.parameters().iter().map(|parameter| &parameter.default);
        let array_length = longest_array(defaults.chain(graph.literals()));
        let uses = graph.nodes().map(|(_, node)| node.def().extent());
        uses.fold(Extent { array_length, ..Extent::default() }, |sum, own| Extent {
            nodes: sum.nodes.saturating_add(own.nodes),
            nesting: sum.nesting.max(own.nesting),
            array_length: sum.array_length.max(own.array_length),
        })
    }
}

pub(crate) fn longest_array<'v>(values: impl Iterator<Item = &'v Value>) -> usize {
    values.map(|value| value.elements().len()).max().unwrap_or(0)
}

/// The error for input past the limit `name`. Its help offers a higher limit, if the ceiling allows
/// one.
fn past_limit(message: String, cure: &str, name: &str, limit: usize, ceiling: usize) -> Diagnostic {
    let raise =
        if limit < ceiling { format!(", or raise the limit `{name}`") } else { String::new() };
    Diagnostic::error(Code::Limit, message).with_help(format!("{cure}{raise}"))
}

pub(crate) fn too_many_nodes(graph: &str, limit: usize) -> Diagnostic {
    let message = format!("`{graph}` has over {limit} nodes with its subgraphs expanded");
    past_limit(message, "bake a part of it to an image", "nodes", limit, NODES)
}

pub(crate) fn too_long_array(owner: &str, limit: usize) -> Diagnostic {
    let message = format!("`{owner}` has an array of over {limit} elements");
    past_limit(message, "put the values in an image", "array_length", limit, ARRAY_LENGTH)
}

pub(crate) fn nesting_error(things: &str, limit: usize) -> Diagnostic {
    let message = format!("{things} are nested more than {limit} deep");
    past_limit(message, "flatten some of the levels", "nesting", limit, NESTING)
}

/// A count of bytes, in MiB if it is a whole number of them.
pub fn size(bytes: u64) -> String {
    if bytes.is_multiple_of(1 << 20) {
        format!("{} MiB", bytes >> 20)
    } else {
        format!("{bytes} bytes")
    }
}
