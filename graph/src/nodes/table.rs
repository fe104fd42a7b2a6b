//! The index of the standard library. An entry is parsed when it is first used, so that a short
//! run pays only for the nodes that it meets.

use std::sync::{Arc, LazyLock, OnceLock};

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::{Formula, NodeDef, entry};

/// Each file, with its part of a palette. A name with a dot, such as `integer.xor`, is in a namespace.
const GROUPS: &[(&str, &str)] = &[
    ("math", include_str!("library/math.nodes")),
    ("art", include_str!("library/art.nodes")),
    ("integer", include_str!("library/integer.nodes")),
    ("channel", include_str!("library/channel.nodes")),
    ("conditional", include_str!("library/conditional.nodes")),
    ("adjustment", include_str!("library/adjustment.nodes")),
    ("colorspace", include_str!("library/colorspace.nodes")),
    ("compositing", include_str!("library/compositing.nodes")),
    ("geometric", include_str!("library/geometric.nodes")),
    ("transform", include_str!("library/transform.nodes")),
    ("noise", include_str!("library/noise.nodes")),
    ("pattern", include_str!("library/pattern.nodes")),
    ("texture", include_str!("library/texture.nodes")),
    ("scene", include_str!("library/scene.nodes")),
    ("interchange", include_str!("library/interchange.nodes")),
    ("closure", include_str!("library/closure.nodes")),
    ("surface", include_str!("library/surface.nodes")),
    ("lama", include_str!("library/lama.nodes")),
    ("maya", include_str!("library/maya.nodes")),
    ("translation", include_str!("library/translation.nodes")),
    ("blender", include_str!("library/blender/hash.nodes")),
    ("blender", include_str!("library/blender/noise.nodes")),
    ("blender", include_str!("library/blender/voronoi.nodes")),
    ("blender", include_str!("library/blender/waves.nodes")),
    ("blender", include_str!("library/blender/math.nodes")),
    ("blender", include_str!("library/blender/color.nodes")),
    ("blender", include_str!("library/blender/inputs.nodes")),
    ("blender", include_str!("library/blender/textures.nodes")),
    ("blender", include_str!("library/blender/shaders.nodes")),
];

/// A `node`, `fn` or `ports` entry.
pub(super) struct Entry {
    pub(super) id: usize,
    pub(super) group: &'static str,
    /// The `///` lines above the entry.
    pub(super) comment: &'static str,
    /// The text from just after the entry's name to the end of its file.
    pub(super) text: &'static str,
}

type ByName<T> = IndexMap<&'static str, T, FxBuildHasher>;

#[derive(Default)]
struct Table {
    nodes: ByName<(Vec<Entry>, OnceLock<Arc<NodeDef>>)>,
    functions: ByName<(Entry, OnceLock<Formula>)>,
    port_lists: ByName<Entry>,
    entries: usize,
}

static TABLE: LazyLock<Table> = LazyLock::new(|| {
    let mut table = Table::default();
    for &(group, file) in GROUPS {
        let (mut at, mut comment_start) = (0, 0);
        for line in file.split_inclusive('\n') {
            if let Some((keyword @ ("node" | "fn" | "ports"), rest)) = line.split_once(' ') {
                let name = &rest[..rest.find(['<', '(']).unwrap_or(0)];
                let text = &file[at + keyword.len() + 1 + name.len()..];
                let comment = &file[comment_start..at];
                table.insert(keyword, name, Entry { id: table.entries, group, comment, text });
            }
            at += line.len();
            if !line.starts_with("///") {
                comment_start = at;
            }
        }
    }
    table
});

impl Table {
    fn insert(&mut self, keyword: &str, name: &'static str, entry: Entry) {
        self.entries += 1;
        match keyword {
            "node" => self.nodes.entry(name).or_default().0.push(entry),
            "fn" => drop(self.functions.insert(name, (entry, OnceLock::new()))),
            _ => drop(self.port_lists.insert(name, entry)),
        }
    }
}

fn parsed_node(name: &str) -> Option<&'static Arc<NodeDef>> {
    let (entries, def) = TABLE.nodes.get(name)?;
    Some(def.get_or_init(|| Arc::new(entry::node(name, entries))))
}

pub(super) fn node(name: &str) -> Option<Arc<NodeDef>> {
    parsed_node(name).cloned()
}

pub(super) fn node_names() -> impl Iterator<Item = &'static str> {
    TABLE.nodes.keys().copied()
}

pub(super) fn port_list(name: &str) -> Option<&'static Entry> {
    TABLE.port_lists.get(name)
}

/// What a formula calls `name`: a helper function, or else the first entry of a node.
pub fn function(name: &str) -> Option<&'static Formula> {
    match TABLE.functions.get(name) {
        Some((entry, formula)) => Some(formula.get_or_init(|| entry::function(name, entry))),
        None => parsed_node(name)?.signatures[0].formula(),
    }
}

/// One more than the largest [`Formula::id`].
pub fn formula_count() -> usize {
    TABLE.entries
}
