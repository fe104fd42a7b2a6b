//! Lowers the `composite` node.

use matgraph_graph::{Code, channel_index};

use super::Lowering;
use super::lowered::Lowered;
use crate::ir::{Op, ValueId, live};

/// The arguments are four textures, their channels, a default and a compression.
pub(super) fn joined_channels(this: &mut Lowering<'_>, arguments: &[Lowered]) -> Lowered {
    let sources = [0, 1, 2, 3].map(|at| arguments[at].number());
    let letters = arguments[4].text();
    let picked: Option<Vec<usize>> = letters.chars().map(channel_index).collect();
    let Some(picked) = picked.filter(|picked| picked.len() <= 4) else {
        this.fail(
            Code::InvalidValue,
            format!("`{letters}` names no channels"),
            "use up to four of `rgba`",
        );
        return sources[0].into();
    };
    if this.has_composite(sources) {
        this.fail(
            Code::Unsupported,
            "a source is itself a composite".into(),
            "connect the images that it is made from",
        );
        return sources[0].into();
    }
    let [default, compression] =
        [5, 6].map(|at| this.ir.peek(arguments[at].number()).unwrap_or_default());
    let op = Op::Composite {
        ordinal: this.ir.insts().len() as u32,
        channels: std::array::from_fn(|at| picked.get(at).map_or(0, |&channel| channel as u8)),
        fill: default.map(|x| (x * 255.0).round() as u8),
        compression: compression[0] as u8,
    };
    this.ir.add(op, 1, &sources).into()
}

impl Lowering<'_> {
    fn has_composite(&self, sources: [ValueId; 4]) -> bool {
        let is_live = live(self.ir.insts(), sources);
        self.ir
            .insts()
            .iter()
            .zip(is_live)
            .any(|(inst, is_live)| is_live && matches!(inst.op, Op::Composite { .. }))
    }
}
