//! Where another tool drew a graph's nodes, on its way to the `[layout]` of a native file.

use indexmap::IndexMap;
use smol_str::SmolStr;

/// The positions of a graph's nodes. They are no part of its meaning, so equality and packs ignore
/// them.
#[derive(Clone, Debug, Default)]
pub(crate) struct Layout {
    /// The top left corner of each node or parameter, by its name, with y down.
    pub(crate) positions: Vec<(SmolStr, [f32; 2])>,
    /// The position of the block that holds the graph's results.
    pub(crate) results: Option<[f32; 2]>,
    /// The names in each frame, by its label.
    pub(crate) frames: IndexMap<SmolStr, Vec<SmolStr>>,
}
