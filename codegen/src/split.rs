//! Splits a material by rate, into the program and the preshader that fills its slots.

use crate::canonical;
use crate::ir::{Inst, Ir, Location, Op, Rate, ValueId};
use crate::preshader::Write;
use crate::program::Program;
use crate::surface::{Field, PATTERN, SEGMENTS};

/// Packs slots into chunks of four floats.
#[derive(Clone, Default)]
struct Packer {
    chunks: u32,
    /// For each count of free floats from 1 to 3, the chunks that have so many.
    open: [Vec<u32>; 3],
}

impl Packer {
    fn place(&mut self, width: usize) -> u32 {
        let tightest = (width..4).find_map(|free| Some((self.open[free - 1].pop()?, free)));
        let (chunk, free) = tightest.unwrap_or_else(|| {
            self.chunks += 1;
            (self.chunks - 1, 4)
        });
        if free > width {
            self.open[free - width - 1].push(chunk);
        }
        chunk * 4 + 4 - free as u32
    }
}

/// The program of a surface with these `outputs`, and where each value of `ir` that it needs goes.
pub(crate) fn split(ir: &Ir, outputs: &[ValueId]) -> (Program, Vec<Write>) {
    let mut packers: [Packer; SEGMENTS] = Default::default();
    let mut writes = Vec::with_capacity(outputs.len());
    let mut place = |value: ValueId, segment: u8, width: usize| {
        let location = Location { segment, word: packers[usize::from(segment)].place(width) };
        writes.push(Write { value, location });
        location
    };

    let varying: Vec<ValueId> =
        outputs.iter().copied().filter(|&id| ir.rate(id) == Rate::Pixel).collect();
    let mut renumbered = vec![ValueId::default(); ir.insts().len()];
    let (mut insts, mut sources) = (Vec::with_capacity(2 * outputs.len()), 0);
    for (id, mut inst) in canonical::order(ir, &varying) {
        inst.op = match inst.op {
            Op::Literal => Op::Slot(place(id, PATTERN, inst.width())),
            Op::Sampler { .. } => {
                sources += 1;
                Op::Source(place(id, PATTERN, 1), sources - 1)
            }
            op => op,
        };
        inst.operands_mut().iter_mut().for_each(|operand| *operand = renumbered[operand.index()]);
        renumbered[id.index()] = ValueId(insts.len() as u32);
        insts.push(inst);
    }

    // Each field that does not vary gets a slot of its own, even for a constant or a value that
    // another field has, so that shading models leave no trace in the program.
    let field = |(field, &id): (&Field, &ValueId)| {
        if ir.rate(id) == Rate::Pixel {
            return renumbered[id.index()];
        }
        let width = ir.width(id);
        insts.push(Inst::new(Op::Slot(place(id, field.info().segment, width)), width, &[]));
        ValueId(insts.len() as u32 - 1)
    };
    let outputs = Field::ALL.iter().zip(outputs).map(field).collect();
    (Program::new(insts, outputs, packers.map(|packer| packer.chunks), sources), writes)
}
