//! Removes derivatives from a program, for a compute pass, which has no quads and gives the two
//! neighbouring points itself. Each value that would be differentiated is computed again at those
//! points.

use super::{Goal, apart};
use crate::ir::{ByValue, Code, Inst, Ir, Math, Op, Rewritten, ValueId, Varying, regions};
use crate::program::surface::Field;

/// This point, the one to its right, and the one below it.
const POINTS: usize = 3;

/// The copies of a value: one for each point, and then the vertex stage's, which stays as it is.
type Copies = [ValueId; POINTS + 1];

pub(super) fn run(code: Code<'_>, goal: Goal<'_>) -> Option<Rewritten> {
    let Goal::Pass(Some(pass)) = goal else { return None };
    pass.calls.gradients.then(|| with_neighbours(code, pass.calls.mip_bias))
}

fn with_neighbours(code: Code<'_>, has_mip_bias: bool) -> Rewritten {
    let scopes = regions::scopes(code.insts);
    let differentiates = regions::differentiating_loops(code.insts, &scopes);
    let mut copies = ByValue::filled(code.insts, Copies::default());
    let Rewritten { ir, .. } = code.rewrite(|ir, id, _| {
        // A loop that takes derivatives carries the values of all three points.
        let is_shared = scopes[id].is_some_and(|head| differentiates[head]);
        let mut copier = Copier { ir, copies: &copies, inst: code.insts[id], has_mip_bias };
        copies[id] = copier.all(is_shared);
        Some(copies[id][0])
    });
    let output = |(index, &id): (usize, &ValueId)| {
        copies[id][if Field::is_vertex_output(index) { POINTS } else { 0 }]
    };
    Rewritten { ir, outputs: code.outputs.iter().enumerate().map(output).collect() }
}

/// Makes the copies of one operation.
struct Copier<'c> {
    ir: &'c mut Ir,
    copies: &'c ByValue<Copies>,
    inst: Inst,
    has_mip_bias: bool,
}

impl Copier<'_> {
    fn all(&mut self, is_shared: bool) -> Copies {
        let mut copies: Copies = std::array::from_fn(|point| self.at(point, is_shared));
        if is_shared && self.inst.op == Op::Yield {
            let end = (1..POINTS).fold(copies[0], |previous, point| {
                let [carried, next] = [1, 2].map(|at| self.operand(at, point));
                self.ir.add(Op::Yield, 1, &[previous, carried, next])
            });
            copies[..POINTS].fill(end);
        }
        copies
    }

    fn at(&mut self, point: usize, is_shared: bool) -> ValueId {
        let inst = self.inst;
        match inst.op {
            Op::Loop { .. } if is_shared && point < POINTS => self.plain(0),
            _ if point == POINTS => self.plain(point),
            Op::Varying(input) if point > 0 && input.is_interpolated() => {
                self.ir.add(Op::Neighbour { input, is_below: point == 2 }, inst.width(), &[])
            }
            Op::DerivativeX => self.change(0, 1),
            Op::DerivativeY => self.change(0, 2),
            Op::Sample => self.sample(point),
            Op::Read => {
                let texel = self.sample(point);
                let texel = self.ir.fit(texel, inst.width());
                let [sampler, uv, default] = [0, 1, 2].map(|at| self.operand(at, point));
                self.ir.add(Op::OrDefault, inst.width(), &[sampler, uv, texel, default])
            }
            _ => self.plain(point),
        }
    }

    fn operand(&self, at: usize, point: usize) -> ValueId {
        self.copies[self.inst.operands()[at]][point]
    }

    fn plain(&mut self, point: usize) -> ValueId {
        let mut inst = apart(self.inst, point);
        inst.operands_mut().iter_mut().for_each(|id| *id = self.copies[*id][point]);
        self.ir.add_inst(inst)
    }

    /// How much greater an operand is at a neighbour than here.
    fn change(&mut self, at: usize, point: usize) -> ValueId {
        let ends = [self.operand(at, point), self.operand(at, 0)];
        self.ir.math(Math::Subtract, &ends)
    }

    fn sample(&mut self, point: usize) -> ValueId {
        let [right, down] = [1, 2].map(|neighbour| {
            let gradient = self.change(1, neighbour);
            if !self.has_mip_bias {
                return gradient;
            }
            let scale = self.ir.varying(Varying::MipScale);
            self.ir.math(Math::Multiply, &[gradient, scale])
        });
        let [sampler, uv] = [0, 1].map(|at| self.operand(at, point));
        self.ir.add(Op::SampleGradient, 4, &[sampler, uv, right, down])
    }
}
