//! Finds which channels of each node's result a graph uses.

use crate::{Graph, Input, Node, Value, channel_index};

pub(super) const ALL_CHANNELS: u8 = 0b1111;

/// The built-in nodes that sample the one image on their port `file`, give `default` without it, and
/// take each channel of their result from that channel of the image alone.
pub(super) const PLAIN_SAMPLERS: [&str; 8] = [
    "image",
    "tiledimage",
    "imagegradient",
    "imagelevel",
    "arrayimage",
    "cubeimage",
    "volumeimage",
    "flipbook",
];

/// Whether a built-in node takes each channel of its result from that channel of its images alone.
pub(super) fn keeps_channels_apart(node: &str) -> bool {
    PLAIN_SAMPLERS.contains(&node) || matches!(node, "triplanarprojection" | "gltf_image")
}

/// For each node, a bit for each channel of its result that anything may read. If a node has an
/// output for each channel, the bits are those of its connected outputs.
pub(super) fn used_channels(graph: &Graph) -> Vec<u8> {
    let mut used = vec![0; graph.node_capacity()];
    let mark = |used: &mut [u8], input: &Input, picked: u8| {
        if let Input::Output(id, output) = *input
            && let Some(node) = graph.node(id)
        {
            used[id.index()] |= channels_of_output(node, output).unwrap_or(picked);
        }
    };
    for link in graph.roots() {
        mark(&mut used, &link.input, ALL_CHANNELS);
    }
    for (_, node) in graph.nodes().filter(|(_, node)| !is_separation(node)) {
        for (_, input) in node.inputs() {
            mark(&mut used, input, picked_by(node));
        }
    }
    for (id, node) in graph.nodes().filter(|(_, node)| is_separation(node)) {
        for (_, input) in node.inputs() {
            let picked = used[id.index()];
            mark(&mut used, input, picked);
        }
    }
    used
}

fn is_separation(node: &Node) -> bool {
    matches!(node.def().builtin_name(), Some("separate2" | "separate3" | "separate4"))
}

/// The channels that an output such as `outg` or `rgb` is named after.
fn channels_of_output(node: &Node, output: usize) -> Option<u8> {
    let name = node.def().outputs().get(output)?;
    let is_named_so = is_separation(node) || node.def().builtin_name() == Some("UsdUVTexture");
    is_named_so.then(|| bits_of(name.trim_start_matches("out")))
}

/// The channels of its inputs that a node takes.
fn picked_by(node: &Node) -> u8 {
    match (node.def().builtin_name(), node.input("index").or(node.input("channels"))) {
        (Some("extract"), Some(Input::Value(Value::Integer(index @ 0..4)))) => 1 << index,
        (Some("extract" | "swizzle"), None) => 1,
        (Some("swizzle"), Some(Input::Value(Value::String(letters)))) => bits_of(letters),
        _ => ALL_CHANNELS,
    }
}

fn bits_of(letters: &str) -> u8 {
    letters.chars().filter_map(channel_index).fold(0, |bits, index| bits | 1 << index)
}
