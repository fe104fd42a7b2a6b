//! Writes the `[layout]` that an importer brought, in the form that the editor reads.

use super::print;
use super::write::Entries;
use crate::Graph;
use crate::tree::Kind;

/// A position for each name as expressions spell it, then a table for each frame, then those of the `subgraphs`.
pub(super) fn write(graph: &Graph, subgraphs: Entries) -> Entries {
    let is_kept = |name: &str| graph.lookup(name).is_some();
    let positions = graph.layout.positions.iter().filter(|entry| is_kept(&entry.0));
    let positions = positions.map(|(name, position)| (print::name(name).text, point(*position)));
    let results = graph.layout.results.map(|position| ("@".to_owned(), point(position)));
    let frames = graph.layout.frames.iter().map(|(label, names)| {
        let names = names
            .iter()
            .filter(|name| is_kept(name))
            .map(|name| Kind::Text(print::name(name).text).into());
        (format!("frame {label}"), Kind::table([("nodes", Kind::List(names.collect()))]))
    });
    positions.chain(results).chain(frames).chain(subgraphs).collect()
}

fn point(position: [f32; 2]) -> Kind {
    Kind::List(position.map(|x| Kind::Integer(x as i32).into()).into())
}
