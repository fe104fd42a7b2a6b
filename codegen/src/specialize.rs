//! Cuts a program down to what one pass needs. Its slots stay where they are, so that an instance
//! has one row for all passes.

use crate::ir::{Ir, Op, ValueId, Varying, live};
use crate::surface::{Field, Stage};
use crate::{PassSource, Program};

impl Program {
    /// The program with the pass's features folded in, and without what the pass does not call.
    /// Programs that differ only in what is gone come out equal.
    #[doc(hidden)]
    pub fn for_pass(&self, pass: &PassSource, is_opaque: bool) -> Program {
        let calls = pass.calls;
        let has_coverage = calls.coverage && (calls.surface || !is_opaque);
        self.specialized(&pass.features, pass.path, |field| match field.info().stage {
            Stage::Surface => calls.surface || has_coverage && field == Field::Opacity,
            Stage::Coverage => has_coverage,
            Stage::Vertex => calls.vertex,
        })
    }

    /// `features` has a number for each of the host's, and `path` counts from 1.
    pub(crate) fn specialized(
        &self,
        features: &[u8],
        path: u8,
        is_kept: impl Fn(Field) -> bool,
    ) -> Program {
        let is_wanted = |index: usize| Field::ALL.get(index).is_none_or(|&field| is_kept(field));
        let wanted = self.outputs.iter().enumerate().filter(|entry| is_wanted(entry.0));
        let is_live = live(&self.insts, wanted.map(|entry| *entry.1));
        let mut ir = Ir::with_capacity(self.insts.len());
        let mut ids = vec![ValueId::default(); self.insts.len()];
        for (index, inst) in self.insts.iter().enumerate().filter(|entry| is_live[entry.0]) {
            let mut inst = *inst;
            inst.operands_mut().iter_mut().for_each(|operand| *operand = ids[operand.index()]);
            ids[index] = match inst.op {
                Op::Varying(Varying::Feature(at)) => {
                    ir.number(features.get(usize::from(at)).map_or(0.0, |&n| n.into()))
                }
                Op::Varying(Varying::Path) => ir.number(path.into()),
                op => ir.add(op, inst.width(), inst.operands()),
            };
        }
        let output = |(index, id): (usize, &ValueId)| match is_wanted(index) {
            true => ids[id.index()],
            false => ir.constant([0.0; 4], Field::ALL[index].info().width),
        };
        let outputs: Vec<ValueId> = self.outputs.iter().enumerate().map(output).collect();
        self.with_code(ir.insts(), &outputs)
    }
}
