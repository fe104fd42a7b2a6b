//! What a wire is while a graph is lowered, and the arithmetic on it.

use std::rc::Rc;

use matgraph_graph::expression::Operator;
use smallvec::SmallVec;
use smol_str::SmolStr;

use super::Lowering;
use super::closure::Closure;
use super::fields::Fields;
use crate::ir::{Kind, Math, ValueId};

pub(super) type Rows = SmallVec<[ValueId; 4]>;

#[derive(Clone, Debug)]
pub(super) enum Lowered {
    Number(ValueId),
    /// A matrix or a UV transform.
    Rows(Rows),
    Text(SmolStr),
    /// An enum of the host's: the index of its choice, and its choices.
    Choice(ValueId, Rc<[SmolStr]>),
    /// An array, and the width of its elements.
    Array(ValueId, usize),
    Surface(Rc<Fields>),
    Bsdf(Rc<Closure>),
    /// A colour, its scales face on and at the rim, and the exponent between them.
    Emitter([ValueId; 4]),
    /// An unconnected surface, or a port that the signature lacks.
    Nothing,
}

impl Lowered {
    /// The value as a number. The checker has proved the types, so anything else is a bug in the
    /// node library.
    pub(super) fn number(&self) -> ValueId {
        match self {
            Lowered::Number(id) => *id,
            other => panic!("a formula took {other:?} as a number"),
        }
    }

    pub(super) fn rows(&self) -> &[ValueId] {
        match self {
            Lowered::Rows(rows) => rows,
            other => panic!("a formula took {other:?} as a matrix"),
        }
    }

    pub(super) fn text(&self) -> &str {
        match self {
            Lowered::Text(text) => text,
            other => panic!("a formula took {other:?} as text"),
        }
    }
}

impl From<ValueId> for Lowered {
    fn from(id: ValueId) -> Lowered {
        Lowered::Number(id)
    }
}

impl Lowering<'_> {
    /// Applies `apply` to numbers, or to matrices row by row with numbers repeated.
    pub(super) fn each_row<const N: usize>(
        &mut self,
        operands: [&Lowered; N],
        mut apply: impl FnMut(&mut Self, [ValueId; N]) -> ValueId,
    ) -> Lowered {
        let matrix = operands.iter().find(|operand| matches!(operand, Lowered::Rows(_)));
        let Some(count) = matrix.map(|matrix| matrix.rows().len()) else {
            return apply(self, operands.map(Lowered::number)).into();
        };
        let pick = |operand: &Lowered, row: usize| match operand {
            Lowered::Rows(rows) => rows[row],
            other => other.number(),
        };
        Lowered::Rows(
            (0..count).map(|row| apply(self, operands.map(|operand| pick(operand, row)))).collect(),
        )
    }

    pub(super) fn binary(
        &mut self,
        operator: Operator,
        left: &Lowered,
        right: &Lowered,
    ) -> Lowered {
        match (operator, left, right) {
            (Operator::Equal, Lowered::Text(a), Lowered::Text(b)) => {
                self.ir.number(f32::from(a == b)).into()
            }
            (Operator::Equal, Lowered::Choice(index, choices), Lowered::Text(text))
            | (Operator::Equal, Lowered::Text(text), Lowered::Choice(index, choices)) => {
                let wanted = self.ir.number(
                    choices.iter().position(|choice| choice == text).map_or(-1.0, |at| at as f32),
                );
                self.ir.compare(Math::IfEqual, *index, wanted).into()
            }
            (Operator::Equal, Lowered::Choice(a, _), Lowered::Choice(b, _)) => {
                self.ir.compare(Math::IfEqual, *a, *b).into()
            }
            (Operator::Add, Lowered::Bsdf(a), Lowered::Bsdf(b)) => self.add_closures(a, b).into(),
            (Operator::Multiply, Lowered::Bsdf(bsdf), tint) => {
                self.tint_closure(bsdf, tint.number()).into()
            }
            (Operator::Add, Lowered::Emitter(a), Lowered::Emitter(b)) => self.add_emitters(*a, *b),
            (Operator::Multiply, Lowered::Emitter(emitter), factor) => {
                self.scale_emitter(*emitter, factor)
            }
            _ => self.each_row([left, right], |this, [a, b]| this.arithmetic(operator, a, b)),
        }
    }

    fn arithmetic(&mut self, operator: Operator, a: ValueId, b: ValueId) -> ValueId {
        let ir = &mut self.ir;
        let is_whole = ir.common_kind(&[a, b]) == Kind::Int;
        match operator {
            Operator::Add if is_whole => ir.math(Math::IntAdd, &[a, b]),
            Operator::Subtract if is_whole => ir.math(Math::IntSubtract, &[a, b]),
            Operator::Multiply if is_whole => ir.math(Math::IntMultiply, &[a, b]),
            Operator::Add => ir.math(Math::Add, &[a, b]),
            Operator::Subtract => ir.math(Math::Subtract, &[a, b]),
            Operator::Multiply => ir.math(Math::Multiply, &[a, b]),
            Operator::Divide => ir.math(Math::Divide, &[a, b]),
            Operator::Modulo => {
                let quotient = ir.math(Math::Divide, &[a, b]);
                let whole = ir.math(Math::Floor, &[quotient]);
                let taken = ir.math(Math::Multiply, &[b, whole]);
                let left = ir.math(Math::Subtract, &[a, taken]);
                // A GPU divides by a rounded reciprocal, so a whole quotient can come out just too low.
                let (next, zero) = (ir.math(Math::Add, &[taken, b]), ir.number(0.0));
                ir.math(Math::IfEqual, &[next, a, zero, left])
            }
            Operator::Or => ir.math(Math::Max, &[a, b]),
            Operator::And => ir.math(Math::Multiply, &[a, b]),
            Operator::Equal => ir.compare(Math::IfEqual, a, b),
            Operator::NotEqual => {
                let equal = ir.compare(Math::IfEqual, a, b);
                self.complement(equal)
            }
            Operator::Less => ir.compare(Math::IfGreater, b, a),
            Operator::LessOrEqual => ir.compare(Math::IfAtLeast, b, a),
            Operator::Greater => ir.compare(Math::IfGreater, a, b),
            Operator::GreaterOrEqual => ir.compare(Math::IfAtLeast, a, b),
        }
    }

    /// `1 - x`, which is also the opposite of a boolean.
    pub(super) fn complement(&mut self, x: ValueId) -> ValueId {
        let one = self.ir.number(1.0);
        self.ir.math(Math::Subtract, &[one, x])
    }

    pub(super) fn times(&mut self, a: ValueId, b: ValueId) -> ValueId {
        self.ir.math(Math::Multiply, &[a, b])
    }

    pub(super) fn plus(&mut self, a: ValueId, b: ValueId) -> ValueId {
        self.ir.math(Math::Add, &[a, b])
    }

    pub(super) fn over(&mut self, a: ValueId, b: ValueId) -> ValueId {
        self.ir.math(Math::Divide, &[a, b])
    }

    pub(super) fn mix(&mut self, a: &Lowered, b: &Lowered, amount: ValueId) -> Lowered {
        match (a, b) {
            (Lowered::Bsdf(a), Lowered::Bsdf(b)) => self.mix_closures(a, b, amount).into(),
            (Lowered::Emitter(a), Lowered::Emitter(b)) => self.mix_emitters(*a, *b, amount),
            (Lowered::Surface(_) | Lowered::Nothing, _) => self.mix_surfaces(a, b, amount),
            _ => self.ir.math(Math::Mix, &[a.number(), b.number(), amount]).into(),
        }
    }

    pub(super) fn select(
        &mut self,
        condition: ValueId,
        then: &Lowered,
        otherwise: &Lowered,
    ) -> Lowered {
        match (self.ir.uniform_constant(condition), then) {
            (_, Lowered::Number(_) | Lowered::Rows(_)) => {
                self.each_row([then, otherwise], |this, [a, b]| this.ir.select(condition, a, b))
            }
            (Some(known), _) => if known > 0.5 { then } else { otherwise }.clone(),
            (None, Lowered::Surface(_) | Lowered::Nothing) => {
                let (then, otherwise) = (self.fields(then), self.fields(otherwise));
                self.pick_surface(&then, &otherwise, |this, a, b| this.ir.select(condition, a, b))
                    .into()
            }
            (None, _) => self.mix(otherwise, then, condition),
        }
    }

    /// A row vector times a matrix.
    pub(super) fn apply(&mut self, vector: ValueId, rows: &[ValueId]) -> ValueId {
        let mut sum = self.ir.number(0.0);
        for (lane, &row) in (0..).zip(rows) {
            let weight = self.ir.swizzle(vector, &[lane]);
            let term = self.times(weight, row);
            sum = self.plus(sum, term);
        }
        sum
    }

    /// Whether two values are the same, as far as the present parameters show. Only warnings
    /// may depend on this.
    pub(super) fn looks_same(&self, a: ValueId, b: ValueId) -> bool {
        a == b || self.ir.peek(a).is_some_and(|value| Some(value) == self.ir.peek(b))
    }

    /// Whether a value is zero under the present parameters. Only warnings may depend on this.
    pub(super) fn looks_zero(&self, id: ValueId) -> bool {
        self.ir.peek(id) == Some([0.0; 4])
    }
}
