//! Cuts a program down to what one pass or one material needs. Its slots stay where they are, so that an instance
//! has one row for all passes.

use rustc_hash::FxHashMap;

use crate::ir::{Ir, Lanes, Location, Math, Op, ValueId, Varying, live};
use crate::layout::FIELDS;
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
            ids[index] = match inst.op {
                Op::Varying(Varying::Feature(at)) => {
                    ir.number(features.get(usize::from(at)).map_or(0.0, |&n| n.into()))
                }
                Op::Varying(Varying::Path) => ir.number(path.into()),
                _ => ir.copy(inst, &ids),
            };
        }
        let output = |(index, id): (usize, &ValueId)| match is_wanted(index) {
            true => ids[id.index()],
            false => ir.constant([0.0; 4], Field::ALL[index].info().width),
        };
        let outputs: Vec<ValueId> = self.outputs.iter().enumerate().map(output).collect();
        self.with_code(ir.insts(), &outputs)
    }

    /// The program for rows that have these numbers in some slots.
    pub(crate) fn with_constants(&self, constants: &FxHashMap<Location, Lanes>) -> Program {
        let (mut ir, mut ids) =
            (Ir::with_capacity(self.insts.len()), Vec::with_capacity(self.insts.len()));
        for inst in &self.insts {
            ids.push(match inst.op {
                Op::Slot(at) if let Some(&lanes) = constants.get(&at) => {
                    ir.constant(lanes, inst.width())
                }
                _ => ir.copy(inst, &ids),
            });
        }
        self.with_code(
            ir.insts(),
            &self.outputs.iter().map(|id| ids[id.index()]).collect::<Vec<_>>(),
        )
    }

    /// The program that reads each field from its own slot.
    pub(crate) fn of_slots() -> Program {
        Program::of_fields(|ir, field| {
            FIELDS.locations[field as usize].map(|at| ir.add(Op::Slot(at), field.info().width, &[]))
        })
    }

    /// This program's slots, with defaults in place of all that it computes.
    pub(crate) fn without_pixel_work(&self) -> Program {
        Program::of_fields(|ir, field| match (field, self.insts[self.output(field).index()]) {
            (Field::Normal | Field::CoatNormal, _) => {
                let [normal, facing] =
                    [Varying::Normal, Varying::Facing].map(|input| ir.varying(input));
                let unit = ir.math(Math::Normalize, &[normal]);
                Some(ir.math(Math::Multiply, &[unit, facing]))
            }
            (Field::Tangent | Field::CoatTangent, _) => {
                Some(ir.varying(Varying::Tangent)).map(|tangent| ir.fit(tangent, 3))
            }
            (_, inst) => matches!(inst.op, Op::Slot(_)).then(|| ir.copy(&inst, &[])),
        })
    }

    /// A field for which `value` gives `None` has its default.
    fn of_fields(value: impl Fn(&mut Ir, Field) -> Option<ValueId>) -> Program {
        let mut ir = Ir::default();
        let outputs = Field::ALL
            .iter()
            .map(|&field| {
                value(&mut ir, field)
                    .unwrap_or_else(|| ir.constant(field.info().default, field.info().width))
            })
            .collect();
        Program::new(ir.insts().to_vec(), outputs, Default::default(), 0, Vec::new())
    }
}
