//! Converts between integers and floats, so that lowering can give either to any operation.

use super::{Inst, Ir, Kind, Math, Op, Rate, ValueId};

impl Ir {
    /// Converts a number to a float or an integer. A float loses its fraction, and a value that is
    /// not a number stays as it is.
    pub(crate) fn convert(&mut self, id: ValueId, kind: Kind) -> ValueId {
        match (self.ty(id).kind, kind) {
            (Kind::Int, Kind::Float) => match self.float_twins.get(&id) {
                Some(&twin) => twin,
                None => self.math(Math::ToFloat, &[id]),
            },
            (Kind::Float, Kind::Int) => {
                let whole = self.math(Math::ToInt, &[id]);
                if matches!(self.inst(id).op, Op::Math(Math::Floor | Math::Ceil | Math::Round)) {
                    self.note_twin(whole, id);
                }
                whole
            }
            _ => id,
        }
    }

    pub(crate) fn float(&mut self, id: ValueId) -> ValueId {
        self.convert(id, Kind::Float)
    }

    /// The kind of number in which some values are combined. A whole constant beside an integer
    /// counts as an integer.
    pub(crate) fn common_kind(&self, ids: &[ValueId]) -> Kind {
        let is_int = |id: &ValueId| self.ty(*id).kind == Kind::Int;
        let is_whole = |id: &ValueId| {
            let is_whole = |x: &f32| x.fract() == 0.0 && x.abs() < 2f32.powi(31);
            is_int(id) || self.rate(*id) == Rate::Constant && self.bits(*id).iter().all(is_whole)
        };
        match ids.iter().any(is_int) {
            true if ids.iter().all(is_whole) => Kind::Int,
            true => Kind::Float,
            false => self.ty(ids[0]).kind,
        }
    }

    /// Converts the operands to the kinds that the operation takes.
    pub(super) fn convert_operands(&mut self, inst: &mut Inst) {
        let (op, operands) = (inst.op, inst.operands_mut());
        let (fixed, kind, first_joined) = match op {
            Op::Swizzle(_) | Op::Carried(_) | Op::Result | Op::Argument => return,
            Op::Math(math) if math.is_selection() => (0..2, Kind::Float, 2),
            Op::Math(math) => (0..operands.len(), math.operand_kind(), operands.len()),
            Op::When => (0..1, Kind::Float, 1),
            Op::Concat => (0..0, Kind::Float, 0),
            Op::Yield => (2..3, self.ty(operands[1]).kind, 3),
            _ => (0..operands.len(), Kind::Float, operands.len()),
        };
        for id in &mut operands[fixed] {
            *id = self.convert(*id, kind);
        }
        if let joined @ [_, ..] = &mut operands[first_joined..] {
            let kind = self.common_kind(joined);
            joined.iter_mut().for_each(|id| *id = self.convert(*id, kind));
        }
    }

    /// Records an integer's *twin*: a float that equals it and needs no integer arithmetic. Most
    /// graphs only pick or round integers on their way to a float, and with twins their programs
    /// have no integers at all.
    fn note_twin(&mut self, id: ValueId, twin: ValueId) {
        if self.rate(id) == Rate::Pixel {
            self.float_twins.insert(id, twin);
        }
    }

    /// Gives a twin to a value that only moves integers around, if its operands from `first_moved`
    /// on all have twins.
    pub(super) fn with_twin(&mut self, id: ValueId, first_moved: usize) -> ValueId {
        let mut inst = *self.inst(id);
        let only_moves = match inst.op {
            Op::Math(math) => math.is_selection() && first_moved == 2,
            op => op == Op::Concat && first_moved == 0,
        };
        let has_twin =
            |id: &ValueId| self.rate(*id) < Rate::Pixel || self.float_twins.contains_key(id);
        if inst.ty.kind == Kind::Int
            && only_moves
            && inst.operands()[first_moved..].iter().all(has_twin)
        {
            inst.operands_mut().iter_mut().for_each(|id| *id = self.float(*id));
            let twin = self.add(inst.op, inst.width(), inst.operands());
            self.note_twin(id, twin);
        }
        id
    }
}
