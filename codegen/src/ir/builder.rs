//! Builds the IR. Folding and common subexpressions happen as each value is added.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::math::{finite, scalar};
use super::{Inst, Lanes, Math, Op, Rate, ValueId, Varying};

#[derive(Default)]
pub(crate) struct Ir {
    insts: Vec<Inst>,
    rates: Vec<Rate>,
    /// Below the pixel rate, the value under the parameters that are being compiled.
    values: Vec<Lanes>,
    known: FxHashMap<Inst, ValueId>,
}

impl Ir {
    pub(crate) fn with_capacity(capacity: usize) -> Ir {
        Ir {
            insts: Vec::with_capacity(capacity),
            rates: Vec::with_capacity(capacity),
            values: Vec::with_capacity(capacity),
            known: FxHashMap::with_capacity_and_hasher(capacity, Default::default()),
        }
    }

    /// Frees the room for more, in a list that is kept. What is added later shares nothing earlier.
    pub(crate) fn shrink(&mut self) {
        (self.insts, self.values, self.known) =
            (self.insts.clone(), self.values.clone(), FxHashMap::default());
    }

    pub(crate) fn insts(&self) -> &[Inst] {
        &self.insts
    }

    pub(crate) fn inst(&self, id: ValueId) -> &Inst {
        &self.insts[id.index()]
    }

    pub(crate) fn width(&self, id: ValueId) -> usize {
        self.inst(id).width()
    }

    pub(crate) fn rate(&self, id: ValueId) -> Rate {
        self.rates[id.index()]
    }

    /// The present value, unless it varies over the surface or with the time. Code must not depend on it.
    pub(crate) fn peek(&self, id: ValueId) -> Option<Lanes> {
        (self.rate(id) <= Rate::Instance).then(|| self.values[id.index()])
    }

    /// The number in every lane of a constant.
    pub(crate) fn uniform_constant(&self, id: ValueId) -> Option<f32> {
        let lanes = &self.values[id.index()][..self.width(id)];
        (self.rate(id) == Rate::Constant && lanes.iter().all(|&x| x == lanes[0])).then(|| lanes[0])
    }

    fn push(&mut self, inst: Inst, rate: Rate, value: Lanes) -> ValueId {
        self.insts.push(inst);
        self.rates.push(rate);
        self.values.push(value);
        ValueId(self.insts.len() as u32 - 1)
    }

    fn intern(&mut self, inst: Inst, rate: Rate, value: Lanes) -> ValueId {
        let next = ValueId(self.insts.len() as u32);
        let id = *self.known.entry(inst).or_insert(next);
        if id == next { self.push(inst, rate, value) } else { id }
    }

    pub(crate) fn constant(&mut self, lanes: Lanes, width: usize) -> ValueId {
        let lanes =
            std::array::from_fn(|lane| if lane < width { finite(lanes[lane]) } else { 0.0 });
        self.intern(
            Inst::new(Op::Constant(lanes.map(f32::to_bits)), width, &[]),
            Rate::Constant,
            lanes,
        )
    }

    pub(crate) fn number(&mut self, x: f32) -> ValueId {
        self.constant(scalar(x), 1)
    }

    pub(crate) fn literal(&mut self, lanes: Lanes, width: usize) -> ValueId {
        self.push(Inst::new(Op::Literal, width, &[]), Rate::Literal, lanes)
    }

    pub(crate) fn parameter(
        &mut self,
        index: usize,
        row: usize,
        lanes: Lanes,
        width: usize,
    ) -> ValueId {
        let op = Op::Parameter { index: index as u32, row: row as u8 };
        self.push(Inst::new(op, width, &[]), Rate::Instance, lanes)
    }

    pub(crate) fn varying(&mut self, varying: Varying) -> ValueId {
        self.add(Op::Varying(varying), varying.width(), &[])
    }

    /// Adds an operation whose operands already have the right widths.
    pub(crate) fn add(&mut self, op: Op, width: usize, operands: &[ValueId]) -> ValueId {
        let mut inst = Inst::new(op, width, operands);
        if inst.commutes() {
            inst.operands_mut()[..2].sort_unstable();
        }
        let rate = operands.iter().map(|&id| self.rate(id)).fold(op.least_rate(), Rate::join);
        if rate > Rate::Constant
            && let Some(simpler) = self.simplify(&inst)
        {
            return simpler;
        }
        let value = match rate {
            Rate::Frame | Rate::Pixel => None,
            _ => inst.evaluate(&self.insts, |id| self.values[id.index()]),
        };
        match (rate, value) {
            (Rate::Constant, Some(value)) => self.constant(value, width),
            _ => self.intern(inst, rate, value.unwrap_or_default()),
        }
    }

    /// Adds an operation of another list, whose earlier values are `ids` here.
    pub(crate) fn copy(&mut self, inst: &Inst, ids: &[ValueId]) -> ValueId {
        let mut inst = *inst;
        for operand in inst.operands_mut().iter_mut() {
            *operand = ids[operand.index()];
        }
        self.add(inst.op, inst.width(), inst.operands())
    }

    /// A sampler whose texture has a number that none has.
    pub(crate) fn no_image(&mut self) -> ValueId {
        let operands = [-1.0, 2.0, 2.0, 1.0].map(|x| self.number(x));
        self.add(Op::Sampler { is_color: false, layer: None }, 4, &operands)
    }

    /// Adds an operation, spreading scalar operands where the others are vectors.
    pub(crate) fn math(&mut self, math: Math, operands: &[ValueId]) -> ValueId {
        let mut operands = SmallVec::<[ValueId; 4]>::from_slice(operands);
        if math.is_lane_wise() || matches!(math, Math::Dot | Math::Cross) {
            let width = operands.iter().map(|&id| self.width(id)).max().unwrap_or(1);
            for id in operands.iter_mut() {
                *id = self.fit(*id, width);
            }
        }
        self.add(Op::Math(math), math.result_width(self.width(operands[0])), &operands)
    }

    pub(crate) fn swizzle(&mut self, source: ValueId, lanes: &[u8]) -> ValueId {
        let mut padded = [0; 4];
        padded[..lanes.len()].copy_from_slice(lanes);
        self.add(Op::Swizzle(padded), lanes.len(), &[source])
    }

    pub(crate) fn concat(&mut self, parts: &[ValueId]) -> ValueId {
        self.add(Op::Concat, parts.iter().map(|&id| self.width(id)).sum(), parts)
    }

    /// Changes width. A scalar spreads; a missing third lane is 0, and a missing fourth is 1.
    pub(crate) fn fit(&mut self, id: ValueId, width: usize) -> ValueId {
        match self.width(id) {
            present if present == width => id,
            1 => self.swizzle(id, &[0; 4][..width]),
            present if present > width => self.swizzle(id, &[0, 1, 2, 3][..width]),
            present => {
                let padding = if present == 2 { [0.0, 1.0, 0.0, 0.0] } else { scalar(1.0) };
                let padding = self.constant(padding, width - present);
                self.concat(&[id, padding])
            }
        }
    }

    /// 1 where the comparison holds, and 0 elsewhere.
    pub(crate) fn compare(&mut self, selection: Math, a: ValueId, b: ValueId) -> ValueId {
        let (yes, no) = (self.number(1.0), self.number(0.0));
        self.math(selection, &[a, b, yes, no])
    }

    pub(crate) fn select(
        &mut self,
        condition: ValueId,
        then: ValueId,
        otherwise: ValueId,
    ) -> ValueId {
        // A comparison made per pixel selects directly, without its 0 or 1 in between.
        if let (Op::Math(selection), &[a, b, yes, no]) =
            (self.inst(condition).op, self.inst(condition).operands())
            && selection.is_selection()
            && self.rate(condition) == Rate::Pixel
            && (self.uniform_constant(yes), self.uniform_constant(no)) == (Some(1.0), Some(0.0))
        {
            return self.math(selection, &[a, b, then, otherwise]);
        }
        let half = self.number(0.5);
        self.math(Math::IfGreater, &[condition, half, then, otherwise])
    }
}
