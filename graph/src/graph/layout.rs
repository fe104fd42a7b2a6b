//! Where another tool drew a graph's nodes, on its way to the `[layout]` of a native file.

use indexmap::IndexMap;
use smol_str::SmolStr;

/// It is no part of a graph's meaning, so equality and packs leave it out.
#[derive(Clone, Debug, Default)]
pub(crate) struct Layout {
    /// The top left corner of each node or parameter, by its name, with y down.
    pub(crate) positions: Vec<(SmolStr, [f32; 2])>,
    /// That of the block which holds the graph's results.
    pub(crate) results: Option<[f32; 2]>,
    /// The names in each frame, by its label.
    pub(crate) frames: IndexMap<SmolStr, Vec<SmolStr>>,
}
