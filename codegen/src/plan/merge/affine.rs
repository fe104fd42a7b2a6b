//! Rewrites per-pixel values as affine sums: each lane is a number, plus factors times lanes of
//! other values. The preshader can compute the numbers and the factors, so only the other values
//! remain as code.

use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use crate::ir::{ByValue, Ir, Math, Op, Rate, ValueId};

/// The most terms in a sum. A longer one is cheaper in the form that the program already has.
const MOST_TERMS: usize = 5;

/// A lane of a value that is not itself a sum, or `None` for the number 1.
pub(super) type Atom = Option<(ValueId, u8)>;
/// Atoms, each once, with their scalar factors.
pub(super) type Sum = SmallVec<[(Atom, ValueId); 2]>;

pub(super) struct Sums<'i> {
    pub(super) ir: &'i mut Ir,
    /// The sum for each lane of each value.
    known: FxHashMap<ValueId, Vec<Sum>>,
}

impl<'i> Sums<'i> {
    /// Works out the sums of `roots`.
    pub(super) fn new(ir: &'i mut Ir, roots: impl IntoIterator<Item = ValueId>) -> Sums<'i> {
        let mut is_wanted = ByValue::filled(ir.insts(), false);
        let mut sums = Sums { ir, known: FxHashMap::default() };
        for root in roots {
            is_wanted[root] = true;
        }
        let ids = (0..is_wanted.len() as u32).map(ValueId);
        for id in ids.clone().rev() {
            is_wanted[id] &= sums.is_affine(id);
            if is_wanted[id] {
                for operand in sums.ir.inst(id).operands().iter() {
                    is_wanted[*operand] = true;
                }
            }
        }
        for id in ids.filter(|id| is_wanted[*id]) {
            let lanes: Vec<Sum> =
                (0..sums.ir.width(id) as u8).map(|lane| sums.combine(id, lane)).collect();
            if lanes.iter().all(|sum| sum.len() <= MOST_TERMS) {
                sums.known.insert(id, lanes);
            }
        }
        sums
    }

    pub(super) fn is_uniform(&self, id: ValueId) -> bool {
        self.ir.rate(id) <= Rate::Instance
    }

    fn is_affine(&self, id: ValueId) -> bool {
        let inst = self.ir.inst(id);
        let is_uniform = |at: usize| self.is_uniform(inst.operands()[at]);
        self.ir.rate(id) == Rate::Pixel
            && match inst.op {
                Op::Swizzle(_) | Op::Concat | Op::Math(Math::Add | Math::Subtract) => true,
                Op::Math(Math::Multiply) => is_uniform(0) || is_uniform(1),
                Op::Math(Math::Mix) => is_uniform(2),
                Op::Math(math) => math.is_selection() && is_uniform(0) && is_uniform(1),
                _ => false,
            }
    }

    pub(super) fn lane(&mut self, id: ValueId, lane: u8) -> Sum {
        match self.known.get(&id) {
            Some(lanes) => lanes[usize::from(lane)].clone(),
            None if self.is_uniform(id) => smallvec![(None, self.ir.swizzle(id, &[lane]))],
            None => smallvec![(Some((id, lane)), self.ir.number(1.0))],
        }
    }

    pub(super) fn factor(&mut self, sum: &Sum, atom: Atom) -> ValueId {
        sum.iter().find(|term| term.0 == atom).map_or_else(|| self.ir.number(0.0), |term| term.1)
    }

    fn concatenated(&mut self, parts: &[ValueId], mut lane: u8) -> Sum {
        for &part in parts {
            match lane.checked_sub(self.ir.width(part) as u8) {
                Some(rest) => lane = rest,
                None => return self.lane(part, lane),
            }
        }
        unreachable!("a concatenation has each of its lanes")
    }

    fn combine(&mut self, id: ValueId, lane: u8) -> Sum {
        let inst = *self.ir.inst(id);
        let operands = inst.operands();
        // Finds the operands that are sums. The others are uniform, and apply to each factor.
        let (math, summed) = match inst.op {
            Op::Swizzle(lanes) => return self.lane(operands[0], lanes[usize::from(lane)]),
            Op::Math(Math::Multiply) if self.is_uniform(operands[0]) => (Math::Multiply, 1..2),
            Op::Math(Math::Multiply) => (Math::Multiply, 0..1),
            Op::Math(math) if math.is_selection() => (math, 2..4),
            Op::Math(math) => (math, 0..2),
            Op::Concat => return self.concatenated(operands, lane),
            other => unreachable!("{other:?} is not affine"),
        };
        let sums: SmallVec<[Sum; 4]> =
            operands.iter().map(|&operand| self.lane(operand, lane)).collect();
        let mut atoms: SmallVec<[Atom; 8]> =
            sums[summed.clone()].iter().flatten().map(|term| term.0).collect();
        atoms.sort_unstable();
        atoms.dedup();
        let term = |atom: Atom| {
            let factors = sums
                .iter()
                .enumerate()
                .map(|(at, sum)| self.factor(sum, atom.filter(|_| summed.contains(&at))));
            let factors: SmallVec<[ValueId; 4]> = factors.collect();
            (atom, self.ir.math(math, &factors))
        };
        atoms.into_iter().map(term).collect()
    }
}
