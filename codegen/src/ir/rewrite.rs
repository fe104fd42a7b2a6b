//! The one helper with which passes rewrite a list of values, and the search for the values that a
//! list's outputs need.

use super::{ByValue, Inst, Ir, Lanes, Op, ValueId, values};

/// A list of values, and which of them are its outputs.
#[derive(Clone, Copy)]
pub(crate) struct Code<'c> {
    pub(crate) insts: &'c [Inst],
    /// The present value of each literal and parameter, by its id. A program has neither, and
    /// leaves this empty.
    pub(crate) leaves: &'c [Lanes],
    pub(crate) outputs: &'c [ValueId],
}

/// The result of a pass.
pub(crate) struct Rewritten {
    pub(crate) ir: Ir,
    pub(crate) outputs: Vec<ValueId>,
}

impl Rewritten {
    pub(crate) fn code(&self) -> Code<'_> {
        self.ir.code(&self.outputs)
    }
}

impl Code<'_> {
    /// Copies what the outputs need to a new list, as [`Code::copy_to`] does.
    pub(crate) fn rewrite(
        self,
        rule: impl FnMut(&mut Ir, ValueId, &mut Inst) -> Option<ValueId>,
    ) -> Rewritten {
        let mut ir = Ir::with_capacity(self.insts.len());
        let ids = self.copy_to(&mut ir, rule);
        Rewritten { ir, outputs: self.outputs.iter().map(|&id| ids[id]).collect() }
    }

    /// Copies the values that the outputs need into another list, which folds and shares them as
    /// they come. Returns the new id of each.
    ///
    /// The rule sees each value with its old id and its new operands. It returns a value to take
    /// its place. Or it returns `None`, and may then change the operation that is added.
    pub(crate) fn copy_to(
        self,
        ir: &mut Ir,
        mut rule: impl FnMut(&mut Ir, ValueId, &mut Inst) -> Option<ValueId>,
    ) -> ByValue<ValueId> {
        let is_live = live(self.insts, self.outputs.iter().copied());
        let mut ids = ByValue::filled(self.insts, ValueId::default());
        for (id, inst) in values(self.insts).filter(|&(id, _)| is_live[id]) {
            let mut inst = inst.renumbered(&ids);
            ids[id] = rule(ir, id, &mut inst).unwrap_or_else(|| match inst.op {
                Op::Literal | Op::Parameter { .. } => {
                    ir.leaf(inst.op, inst.ty, self.leaves[id.index()])
                }
                _ => ir.add_inst(inst),
            });
        }
        ids
    }
}

/// Which values the `roots` need.
pub(crate) fn live(insts: &[Inst], roots: impl IntoIterator<Item = ValueId>) -> ByValue<bool> {
    let mut live = ByValue::filled(insts, false);
    for root in roots {
        live[root] = true;
    }
    for (id, inst) in values(insts).rev() {
        if live[id] {
            for &operand in inst.operands() {
                live[operand] = true;
            }
        }
    }
    live
}

/// The live values alone, unchanged and in their order, and the new id of each.
pub(crate) fn compact(insts: &[Inst], is_live: &ByValue<bool>) -> (Vec<Inst>, ByValue<ValueId>) {
    renumber(
        insts.len(),
        values(insts).filter(|&(id, _)| is_live[id]).map(|(id, inst)| (id, *inst)),
    )
}

/// Makes a new list from some of `count` values, and returns it with the new id of each. Operands
/// must come first.
pub(crate) fn renumber(
    count: usize,
    ordered: impl IntoIterator<Item = (ValueId, Inst)>,
) -> (Vec<Inst>, ByValue<ValueId>) {
    let mut kept = Vec::new();
    let mut ids: ByValue<ValueId> = std::iter::repeat_n(ValueId::default(), count).collect();
    for (id, inst) in ordered {
        kept.push(inst.renumbered(&ids));
        ids[id] = ValueId(kept.len() as u32 - 1);
    }
    (kept, ids)
}
