//! Reads the ports of a `composite` node.

use crate::{Compression, Input, Node, PortDefault, Value, channel_index};

/// The ports that give the channels, from red up.
pub(super) const PART_PORTS: [&str; 4] = ["red", "green", "blue", "alpha"];

/// A `composite` node whose settings are all literals.
pub struct CompositeNode<'g> {
    /// The part for each channel of the composite, or `None` where the port is unconnected.
    pub parts: [Option<CompositePart<'g>>; 4],
    /// What each channel holds while its image is absent.
    pub default: [f32; 4],
    /// How a pack stores it.
    pub compression: Compression,
    /// Whether the parts are sampled one by one, unless a pack has joined them.
    pub is_optional: bool,
}

/// What gives one channel of a composite.
#[derive(Clone, Copy)]
pub struct CompositePart<'g> {
    /// What feeds the port.
    pub input: &'g Input,
    /// The channel of that image.
    pub channel: u8,
}

impl<'g> CompositeNode<'g> {
    /// Reads a `composite` node. Returns `None` for any other node, and if a parameter or a wire
    /// gives one of its settings.
    pub(super) fn of(node: &'g Node) -> Option<CompositeNode<'g>> {
        let def = node.def();
        if def.builtin_name() != Some("composite") {
            return None;
        }
        let setting = |port: &str| match node.input(port) {
            Some(input) => input.literal(),
            None => match def.signatures()[0].default(def.port_index(port)?)? {
                PortDefault::Value(value) => Some(value),
                PortDefault::Geometry(_) => None,
            },
        };
        let text = |port: &str| match setting(port)? {
            Value::String(text) => Some(text),
            _ => None,
        };
        let channels: Vec<usize> =
            text("channels")?.chars().map(channel_index).collect::<Option<_>>()?;
        let compression = text("compression")?;
        let choices = def.ports()[def.port_index("compression")?].choices();
        Some(CompositeNode {
            parts: std::array::from_fn(|at| {
                let channel = channels.get(at).map_or(0, |&channel| channel as u8);
                Some(CompositePart { input: node.input(PART_PORTS[at])?, channel })
            }),
            default: setting("default")?.row(0),
            compression: Compression::ALL[choices.iter().position(|own| own == compression)?],
            is_optional: text("join")? == "packed",
        })
    }
}
