//! The IR as text, one value a line: `v7: vec3 = mix v2, v5, v6`. Numbers that belong to an
//! operation follow its name in brackets, as in `swizzle[2 0]`.
//!
//! Tests read the text back, so that a pass can be tested on a file.

use std::fmt::{self, Display};

use super::{Inst, Kind, Op, Varying, values};

pub(crate) fn write(insts: &[Inst], f: &mut fmt::Formatter<'_>) -> fmt::Result {
    for (id, inst) in values(insts) {
        write!(f, "v{}: {} = {}", id.0, inst.ty, spelling(inst))?;
        for (position, operand) in inst.operands().iter().enumerate() {
            write!(f, "{} v{}", if position == 0 { "" } else { "," }, operand.0)?;
        }
        writeln!(f)?;
    }
    Ok(())
}

fn input_name(input: Varying) -> String {
    format!("{input:?}").replace(['(', ')'], "").to_lowercase()
}

fn bracketed<T: Display>(name: &str, numbers: impl IntoIterator<Item = T>) -> String {
    let numbers: Vec<String> = numbers.into_iter().map(|number| number.to_string()).collect();
    format!("{name}[{}]", numbers.join(" "))
}

/// The operation, without its operands.
fn spelling(inst: &Inst) -> String {
    let name = match inst.op {
        Op::Constant(bits) => {
            let lane = |&bits: &u32| match inst.ty.kind {
                Kind::Int => (bits as i32).to_string(),
                _ => format!("{:?}", f32::from_bits(bits)),
            };
            return bracketed("", bits[..inst.width()].iter().map(lane));
        }
        Op::Parameter { index, row } => return bracketed("parameter", [index, row.into()]),
        Op::Global { index, row } => return bracketed("global", [index, row.into()]),
        Op::Varying(input) => return format!("input.{}", input_name(input)),
        Op::Neighbour { input, is_below } => {
            return format!("{}.{}", if is_below { "below" } else { "right" }, input_name(input));
        }
        Op::Slot(at) => return bracketed("slot", [at.segment.into(), at.word]),
        Op::SamplerSlot(at, ordinal) => {
            return bracketed("sampler_slot", [at.segment.into(), at.word, ordinal]);
        }
        Op::Table(at, length) => {
            return bracketed("table", [at.segment.into(), at.word, length.into()]);
        }
        Op::Swizzle(lanes) => return bracketed("swizzle", &lanes[..inst.width()]),
        Op::Sampler { layer, is_color } => {
            let name = if is_color { "color_sampler" } else { "data_sampler" };
            return layer.map_or(name.into(), |layer| bracketed(name, [layer]));
        }
        Op::Composite { ordinal, channels, fill, compression } => {
            let bytes = channels.into_iter().chain(fill).chain([compression]);
            return bracketed("composite", [ordinal].into_iter().chain(bytes.map(u32::from)));
        }
        Op::Fetch(dimension) => return format!("fetch.{}", dimension.name()),
        Op::Array { length, is_global } => {
            return bracketed(if is_global { "global_array" } else { "array" }, [length]);
        }
        Op::Call(key) => return bracketed("call", key),
        Op::Member(position) => return bracketed("member", [position]),
        Op::Loop { ordinal, most_rounds } => {
            return bracketed("loop", [ordinal, most_rounds.into()]);
        }
        Op::Carried(position) => return bracketed("carried", [position]),
        Op::Math(math) => math.name(),
        Op::Literal => "literal",
        Op::Concat => "concat",
        Op::Read => "read",
        Op::Sample => "sample",
        Op::SampleGradient => "sample_gradient",
        Op::OrDefault => "or_default",
        Op::Decode => "decode",
        Op::DerivativeX => "ddx",
        Op::DerivativeY => "ddy",
        Op::Size => "size",
        Op::Element => "element",
        Op::Argument => "argument",
        Op::When => "when",
        Op::While => "while",
        Op::Yield => "yield",
        Op::Result => "result",
    };
    name.into()
}

#[cfg(test)]
pub(crate) use self::reader::{read, read_id};

#[cfg(test)]
mod reader {
    use super::super::{Dimension, Location, Math, Ty, ValueId};
    use super::*;

    /// The values of a text that [`write`] could have written, but for blank lines and `//` comments.
    pub(crate) fn read(text: &str) -> Result<Vec<Inst>, String> {
        let lines = text.lines().map(|line| line.split("//").next().unwrap_or("").trim());
        let inst = |(index, line): (usize, &str)| {
            read_inst(ValueId(index as u32), line)
                .ok_or_else(|| format!("`{line}` is not v{index}"))
        };
        lines.filter(|line| !line.is_empty()).enumerate().map(inst).collect()
    }

    pub(crate) fn read_id(text: &str) -> Option<ValueId> {
        text.trim().strip_prefix('v')?.parse().ok().map(ValueId)
    }

    fn read_inst(id: ValueId, line: &str) -> Option<Inst> {
        let (_, rest) = line.split_once(": ").filter(|(name, _)| read_id(name) == Some(id))?;
        let (ty, rest) = rest.split_once(" = ")?;
        let ty = Ty::all().find(|known| known.to_string() == ty)?;
        let (spelt, operands) =
            rest.split_once(" v").map_or((rest, ""), |(op, _)| rest.split_at(op.len()));
        let operands: Vec<ValueId> =
            operands.split_terminator(',').map(read_id).collect::<Option<_>>()?;
        let numbers = spelt.split_once('[').map_or("", |(_, rest)| rest.trim_end_matches(']'));
        let lane = |number: &str| match ty.kind {
            Kind::Int => number.parse::<i32>().ok().map(|n| n as u32),
            _ => number.parse().ok().map(f32::to_bits),
        };
        let is_constant = spelt.starts_with('[');
        let numbers: Vec<u32> = (numbers.split_whitespace())
            .map(|number| if is_constant { lane(number) } else { number.parse().ok() })
            .collect::<Option<_>>()?;
        let insts = (operands.len() <= 4).then(|| operations(&numbers))?;
        insts.map(|op| Inst::new(op, ty, &operands)).find(|inst| spelling(inst) == spelt)
    }

    /// Every operation that these numbers could belong to. The spelling picks one, so the reader and
    /// the writer cannot disagree.
    fn operations(numbers: &[u32]) -> impl Iterator<Item = Op> + use<> {
        let n: [u32; 10] = std::array::from_fn(|at| numbers.get(at).copied().unwrap_or(0));
        let words = [n[0], n[1], n[2], n[3]];
        let bytes = |from: usize| std::array::from_fn(|at| n[from + at] as u8);
        let at = Location { segment: n[0] as u8, word: n[1] };
        let (index, row, layer) = (n[0], n[1] as u8, numbers.first().copied());
        let numbered = [
            Op::Constant(words),
            Op::Parameter { index, row },
            Op::Global { index, row },
            Op::Slot(at),
            Op::SamplerSlot(at, n[2]),
            Op::Table(at, n[2] as u16),
            Op::Swizzle(bytes(0)),
            Op::Composite {
                ordinal: n[0],
                channels: bytes(1),
                fill: bytes(5),
                compression: n[9] as u8,
            },
            Op::Call(words),
            Op::Member(n[0] as u8),
            Op::Loop { ordinal: n[0], most_rounds: n[1] as u16 },
            Op::Carried(n[0]),
        ];
        let flagged = [false, true].into_iter().flat_map(move |flag| {
            [
                Op::Sampler { layer, is_color: flag },
                Op::Array { length: n[0] as u16, is_global: flag },
            ]
        });
        let inputs = Varying::all().chain((0..=u8::MAX).map(Varying::Feature)).flat_map(|input| {
            let [right, below] = [false, true].map(|is_below| Op::Neighbour { input, is_below });
            [Op::Varying(input), right, below]
        });
        #[rustfmt::skip]
        let plain = [
            Op::Literal, Op::Concat, Op::Read, Op::Sample, Op::SampleGradient, Op::OrDefault, Op::Decode,
            Op::DerivativeX, Op::DerivativeY, Op::Size, Op::Element, Op::Argument, Op::When, Op::While,
            Op::Yield, Op::Result,
        ];
        (numbered.into_iter().chain(flagged).chain(plain))
            .chain(Math::ALL.iter().copied().map(Op::Math))
            .chain(Dimension::ALL.map(Op::Fetch))
            .chain(inputs)
    }
}
