//! The sizes past which input is refused. `docs/diagnostics.md` lists them for users.

use std::path::Path;

use crate::check::nesting_error;
use crate::{Code, Diagnostic, Material, Value};

/// Nodes in a graph, once its subgraphs are expanded.
pub const NODES: usize = 1_000_000;

/// Levels of parentheses, inline nodes, XML elements, subgraphs, includes or parents.
pub const NESTING: usize = 64;

/// Elements of an array.
pub const ARRAY_LENGTH: usize = 4096;

/// Errors and warnings that are listed for one file.
pub(crate) const FAULTS: usize = 500;

/// Rounds of one loop.
pub const ROUNDS: usize = 256;

/// Extra passes of one material.
pub const EXTRA_PASSES: usize = 16;

/// What the files of a [`Resolver`](crate::Resolver) may hold. Start from the default, and set fields.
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
    /// Bytes in any file. The default is 256 MiB, and the most is 4 GiB.
    pub file_bytes: u64,
    /// The marks that start a value, an operand or an element in a text file, such as `=` and `,`.
    /// Counting them bounds a parser's work before it starts. The default is 500,000. A glTF file,
    /// which lists a scene too, may have four times as many.
    pub punctuation: usize,
    /// Bytes that an image decodes to. The default is 1 GiB.
    pub image_bytes: u64,
    /// Nodes of a material, with its subgraphs expanded. The default, 1,000,000, is the most.
    pub nodes: usize,
    /// Levels of expressions, tables, XML, subgraphs, includes and parents. The default, 64, is the most.
    pub nesting: usize,
    /// Elements of an array. The default, 4,096, is the most.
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
            nodes: NODES,
            nesting: NESTING,
            array_length: ARRAY_LENGTH,
            allows_wgsl: true,
        }
    }
}

impl Limits {
    /// Each at no more than its most, which places in files and the stack rely on.
    pub(crate) fn capped(self) -> Limits {
        Limits {
            file_bytes: self.file_bytes.min(u32::MAX.into()),
            nodes: self.nodes.min(NODES),
            nesting: self.nesting.min(NESTING),
            array_length: self.array_length.min(ARRAY_LENGTH),
            ..self
        }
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
        marks.bytes().for_each(|mark| is_mark[usize::from(mark)] = true);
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

    /// Holds a sound material to what is lower here than for every graph.
    pub(crate) fn admit(&self, material: Material) -> Result<Material, Diagnostic> {
        let (graph, name) = (material.graph(), material.name());
        if self.nodes < NODES
            && graph.check().is_ok_and(|checked| checked.expanded_nodes > self.nodes)
        {
            return Err(too_many_nodes(name, self.nodes));
        }
        if self.nesting < NESTING
            && graph.nodes().any(|(_, node)| node.def().depth() > self.nesting)
        {
            return Err(nesting_error(&format!("the subgraphs of `{name}`"), self.nesting));
        }
        let is_long = |value: &Value| value.elements().len() > self.array_length;
        if self.array_length < ARRAY_LENGTH
            && material.values().into_iter().chain(graph.literals()).any(is_long)
        {
            let message = format!("`{name}` has an array of over {} elements", self.array_length);
            return Err(
                Diagnostic::error(Code::Limit, message).with_help("put the values in an image")
            );
        }
        Ok(material)
    }
}

pub(crate) fn too_many_nodes(name: &str, limit: usize) -> Diagnostic {
    Diagnostic::error(
        Code::Limit,
        format!("`{name}` has over {limit} nodes with its subgraphs expanded"),
    )
    .with_help("split the material, or bake a part of it to an image")
}

/// A count of bytes, in MiB if it is a whole number of them.
pub fn size(bytes: u64) -> String {
    if bytes.is_multiple_of(1 << 20) {
        format!("{} MiB", bytes >> 20)
    } else {
        format!("{bytes} bytes")
    }
}
