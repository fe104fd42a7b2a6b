//! Algebraic identities. They look at constants and at structure, and never at an author's numbers,
//! which would split programs.

use super::{Inst, Ir, Math, Op, Rate, ValueId};

impl Ir {
    /// A simpler value that equals `inst`.
    pub(super) fn simplify(&mut self, inst: &Inst) -> Option<ValueId> {
        match (inst.op, inst.operands()) {
            (Op::Math(math), operands) => self.simplify_math(math, operands, inst.width()),
            (Op::Swizzle(lanes), &[source]) => {
                self.simplify_swizzle(source, &lanes[..inst.width()])
            }
            (Op::When, &[flag, then, otherwise]) => {
                self.uniform_constant(flag).map(|flag| if flag == 0.0 { otherwise } else { then })
            }
            (Op::Concat, &[only]) => Some(only),
            (Op::DerivativeX | Op::DerivativeY, &[source]) if self.rate(source) < Rate::Pixel => {
                Some(self.constant([0.0; 4], inst.width()))
            }
            _ => None,
        }
    }

    fn simplify_math(&mut self, math: Math, operands: &[ValueId], width: usize) -> Option<ValueId> {
        let constant = |index: usize| self.uniform_constant(*operands.get(index)?);
        match (math, constant(0), constant(1)) {
            (Math::Add, Some(0.0), _) | (Math::Multiply, Some(1.0), _) => Some(operands[1]),
            (Math::IntAdd | Math::BitOr | Math::BitXor, Some(0.0), _) => Some(operands[1]),
            (Math::IntAdd | Math::IntSubtract | Math::BitOr | Math::BitXor, _, Some(0.0)) => {
                Some(operands[0])
            }
            (Math::Add, ..) if let Some(whole) = self.rejoined(operands) => Some(whole),
            // WGSL refuses a constant divisor of zero.
            (Math::IntDivide, _, Some(0.0)) => Some(operands[0]),
            (Math::Add | Math::Subtract, _, Some(0.0)) => Some(operands[0]),
            (Math::Multiply | Math::Divide, _, Some(1.0)) => Some(operands[0]),
            (Math::Multiply | Math::Divide, Some(0.0), _) | (Math::Multiply, _, Some(0.0)) => {
                Some(self.constant([0.0; 4], width))
            }
            (Math::Mix, ..) if operands[0] == operands[1] || constant(2) == Some(0.0) => {
                Some(operands[0])
            }
            (Math::Mix, ..) if constant(2) == Some(1.0) => Some(operands[1]),
            (Math::Normalize, ..) if self.inst(operands[0]).op == Op::Math(math) => {
                Some(operands[0])
            }
            _ if math.is_selection() && operands[2] == operands[3] => Some(operands[2]),
            (_, Some(a), Some(b)) if math.is_selection() => {
                let holds = math.evaluate(&[[a; 4], [b; 4], [1.0; 4], [0.0; 4]], 1)[0] == 1.0;
                Some(operands[if holds { 2 } else { 3 }])
            }
            _ => None,
        }
    }

    /// Finds `uv` in the sum `(1, 0) * uv.xx + (0, 1) * uv.yy`, which is an image's placement when
    /// that changes nothing.
    fn rejoined(&self, terms: &[ValueId]) -> Option<ValueId> {
        let source = |term: ValueId, lane: u8| {
            let product = self.inst(term);
            let (Op::Math(Math::Multiply), 2) = (product.op, product.width()) else { return None };
            let &[a, b] = product.operands() else { return None };
            let (axis, spread) = if self.rate(a) == Rate::Constant { (a, b) } else { (b, a) };
            let unit = [f32::from(1 - lane), f32::from(lane)];
            let is_axis = self.rate(axis) == Rate::Constant && self.peek(axis)?[..2] == unit;
            let spread = self.inst(spread);
            let is_lane = matches!(spread.op, Op::Swizzle(lanes) if lanes[..2] == [lane; 2]);
            (is_axis && is_lane).then(|| spread.operands()[0])
        };
        [[0, 1], [1, 0]].into_iter().find_map(|[first, second]| {
            let whole = source(terms[0], first)?;
            (source(terms[1], second)? == whole && self.width(whole) == 2).then_some(whole)
        })
    }

    fn simplify_swizzle(&mut self, source: ValueId, lanes: &[u8]) -> Option<ValueId> {
        let inner = *self.inst(source);
        if lanes == &[0, 1, 2, 3][..inner.width()] {
            return Some(source);
        }
        let remapped = |map: &dyn Fn(u8) -> u8| {
            std::array::from_fn::<u8, 4, _>(|i| lanes.get(i).map_or(0, |&l| map(l)))
        };
        match inner.op {
            Op::Swizzle(first) => Some(self.swizzle(
                inner.operands()[0],
                &remapped(&|lane| first[usize::from(lane)])[..lanes.len()],
            )),
            // This recurses through a chain of swizzles and concatenations, so parts that are
            // swizzles of further concatenations are left alone.
            Op::Concat => {
                let mut start = 0;
                for &part in inner.operands() {
                    let span = start..start + self.width(part) as u8;
                    if lanes.iter().all(|lane| span.contains(lane)) && !self.swizzles_concat(part) {
                        return Some(
                            self.swizzle(part, &remapped(&|lane| lane - start)[..lanes.len()]),
                        );
                    }
                    start = span.end;
                }
                None
            }
            _ => None,
        }
    }

    fn swizzles_concat(&self, id: ValueId) -> bool {
        let inst = self.inst(id);
        matches!(inst.op, Op::Swizzle(_)) && self.inst(inst.operands()[0]).op == Op::Concat
    }
}
