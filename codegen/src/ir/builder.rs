//! Builds the IR. Constants are folded, and common subexpressions are shared, as each value is
//! added.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::math::{finite, scalar};
use super::{Asset, ByValue, Code, Inst, Kind, Lanes, Math, Op, Rate, Ty, ValueId, Varying};

#[derive(Default)]
pub(crate) struct Ir {
    insts: Vec<Inst>,
    rates: ByValue<Rate>,
    /// What each value below the pixel rate evaluates to, under the parameters that are being
    /// compiled.
    values: ByValue<Lanes>,
    known: FxHashMap<Inst, ValueId>,
    /// For some integers, an equal float that is cheaper than a conversion.
    pub(super) float_twins: FxHashMap<ValueId, ValueId>,
}

impl Ir {
    pub(crate) fn with_capacity(capacity: usize) -> Ir {
        Ir {
            insts: Vec::with_capacity(capacity),
            rates: ByValue::with_capacity(capacity),
            values: ByValue::with_capacity(capacity),
            known: FxHashMap::with_capacity_and_hasher(capacity, Default::default()),
            float_twins: FxHashMap::default(),
        }
    }

    /// Frees the spare capacity of a list that is to be kept. Values that are added later are not
    /// shared with earlier ones.
    pub(crate) fn shrink(&mut self) {
        (self.insts, self.values, self.known) =
            (self.insts.clone(), self.values.clone(), FxHashMap::default());
    }

    pub(crate) fn insts(&self) -> &[Inst] {
        &self.insts
    }

    pub(crate) fn code<'c>(&'c self, outputs: &'c [ValueId]) -> Code<'c> {
        Code { insts: &self.insts, leaves: &self.values, outputs }
    }

    pub(crate) fn ty(&self, id: ValueId) -> Ty {
        self.inst(id).ty
    }

    pub(crate) fn inst(&self, id: ValueId) -> &Inst {
        &self.insts[id]
    }

    pub(crate) fn width(&self, id: ValueId) -> usize {
        self.inst(id).width()
    }

    pub(crate) fn rate(&self, id: ValueId) -> Rate {
        self.rates[id]
    }

    /// The present value, unless it varies over the surface or with the time. An integer is given as
    /// the nearest float. Code must not depend on it.
    pub(crate) fn peek(&self, id: ValueId) -> Option<Lanes> {
        (self.rate(id) <= Rate::Instance).then(|| match self.ty(id).kind {
            Kind::Int => self.bits(id).map(|lane| lane.to_bits() as i32 as f32),
            _ => self.bits(id),
        })
    }

    /// The present value as a register holds it.
    pub(crate) fn bits(&self, id: ValueId) -> Lanes {
        self.values[id]
    }

    /// The number in every lane of a constant.
    pub(crate) fn uniform_constant(&self, id: ValueId) -> Option<f32> {
        let lanes = (self.rate(id) == Rate::Constant).then(|| self.peek(id))??;
        lanes[..self.width(id)].iter().all(|&x| x == lanes[0]).then_some(lanes[0])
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
        self.typed_constant(lanes, Kind::Float.of(width))
    }

    /// Adds a constant of any type. For an integer, the lanes hold its bits.
    pub(crate) fn typed_constant(&mut self, mut lanes: Lanes, ty: Ty) -> ValueId {
        lanes[ty.width()..].fill(0.0);
        if ty.kind == Kind::Float {
            lanes = lanes.map(finite);
        }
        let inst = Inst::new(Op::Constant(lanes.map(f32::to_bits)), ty, &[]);
        self.intern(inst, Rate::Constant, lanes)
    }

    pub(crate) fn number(&mut self, x: f32) -> ValueId {
        self.constant(scalar(x), 1)
    }

    pub(crate) fn integer(&mut self, n: i32) -> ValueId {
        self.typed_constant(scalar(f32::from_bits(n as u32)), Kind::Int.of(1))
    }

    pub(crate) fn literal(&mut self, lanes: Lanes, width: usize) -> ValueId {
        self.leaf(Op::Literal, Kind::Float.of(width), lanes)
    }

    /// Adds a literal or a parameter, with its present value. It is never shared with another
    /// value, even an equal one.
    pub(crate) fn leaf(&mut self, op: Op, ty: Ty, lanes: Lanes) -> ValueId {
        self.push(Inst::new(op, ty, &[]), op.least_rate(), lanes)
    }

    pub(crate) fn varying(&mut self, varying: Varying) -> ValueId {
        self.add(Op::Varying(varying), varying.width(), &[])
    }

    /// Adds an operation whose operands have the right widths. It converts between kinds of number.
    pub(crate) fn add(&mut self, op: Op, width: usize, operands: &[ValueId]) -> ValueId {
        let mut inst = Inst::new(op, Ty::FLOAT, operands);
        let takes_integers = matches!(op, Op::Math(math) if math.operand_kind() == Kind::Int);
        if takes_integers || operands.iter().any(|&id| self.ty(id).kind == Kind::Int) {
            self.convert_operands(&mut inst);
        }
        inst.ty = op.result_kind(inst.operands().last().map(|&id| self.ty(id).kind)).of(width);
        self.add_inst(inst)
    }

    /// Adds an operation that is well typed as it is.
    pub(crate) fn add_inst(&mut self, mut inst: Inst) -> ValueId {
        if inst.commutes() {
            inst.operands_mut()[..2].sort_unstable();
        }
        let rates = inst.operands().iter().map(|&id| self.rate(id));
        let rate = rates.fold(inst.op.least_rate(), Rate::join);
        if rate > Rate::Constant
            && let Some(simpler) = self.simplify(&inst)
        {
            return simpler;
        }
        let value = match rate {
            Rate::Frame | Rate::Pixel => None,
            _ => inst.evaluate(&self.insts, |id| self.values[id]),
        };
        match (rate, value) {
            (Rate::Constant, Some(value)) => self.typed_constant(value, inst.ty),
            _ => self.intern(inst, rate, value.unwrap_or_default()),
        }
    }

    /// A sampler of no image.
    pub(crate) fn no_image(&mut self) -> ValueId {
        let image = self.typed_constant(Asset::None.to_lanes(), Ty::IMAGE);
        let [periodic, linear] = [2.0, 1.0].map(|x| self.number(x));
        let op = Op::Sampler { is_color: false, layer: None };
        self.add(op, 4, &[image, periodic, periodic, linear])
    }

    /// Adds an operation, spreading scalar operands where the others are vectors.
    pub(crate) fn math(&mut self, math: Math, operands: &[ValueId]) -> ValueId {
        let mut operands = SmallVec::<[ValueId; 4]>::from_slice(operands);
        if math.is_lane_wise() || matches!(math, Math::Dot | Math::Cross) {
            let width = operands.iter().map(|&id| self.width(id)).max().unwrap_or(1);
            for id in operands.iter_mut() {
                // A scalar is converted before it is spread, so that its float twin can replace it.
                if self.width(*id) != width && !math.is_selection() {
                    *id = self.convert(*id, math.operand_kind());
                }
                *id = self.fit(*id, width);
            }
        }
        let width = math.result(self.width(operands[0])).width();
        let id = self.add(Op::Math(math), width, &operands);
        if math.is_selection() { self.with_twin(id, 2) } else { id }
    }

    pub(crate) fn swizzle(&mut self, source: ValueId, lanes: &[u8]) -> ValueId {
        let mut padded = [0; 4];
        padded[..lanes.len()].copy_from_slice(lanes);
        self.add(Op::Swizzle(padded), lanes.len(), &[source])
    }

    pub(crate) fn concat(&mut self, parts: &[ValueId]) -> ValueId {
        let id = self.add(Op::Concat, parts.iter().map(|&id| self.width(id)).sum(), parts);
        self.with_twin(id, 0)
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
        if self.common_kind(&[a, b]) == Kind::Int {
            return match selection {
                Math::IfEqual => self.math(Math::IntEqual, &[a, b]),
                Math::IfGreater => self.math(Math::IntLess, &[b, a]),
                _ => {
                    let is_less = self.math(Math::IntLess, &[a, b]);
                    self.math(Math::Subtract, &[yes, is_less])
                }
            };
        }
        self.math(selection, &[a, b, yes, no])
    }

    pub(crate) fn select(
        &mut self,
        condition: ValueId,
        then: ValueId,
        otherwise: ValueId,
    ) -> ValueId {
        // A per-pixel comparison drives the selection directly, without first becoming 0 or 1.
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
