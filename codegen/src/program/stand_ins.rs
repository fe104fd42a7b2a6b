//! Programs that belong to no graph: the interpreter's, and those that stand in for a material.

use super::surface::Field;
use super::{Outputs, Program, directions};
use crate::ir::{Inst, Ir, Kind, Op, ValueId, Varying};

impl Program {
    /// The program of no material, whose fields are all zero.
    #[doc(hidden)]
    pub fn blank() -> Program {
        let zero = |width| Inst::new(Op::Constant([0; 4]), Kind::Float.of(width), &[]);
        let outputs = Outputs::of_fields(0, |field| ValueId(field.info().width as u32 - 1));
        Program::new((1..=4).map(zero).collect(), outputs, Default::default(), 0, Vec::new())
    }

    /// The program that reads each field from its own slot.
    pub(crate) fn of_slots(host_fields: u8) -> Program {
        Program::of_fields(host_fields, |ir, field| {
            field.location().map(|at| ir.add(Op::Slot(at), field.info().width, &[]))
        })
    }

    /// This program's slots, with defaults in place of all that it computes.
    pub(crate) fn without_pixel_work(&self) -> Program {
        Program::of_fields(self.outputs.host_fields(), |ir, field| {
            match (field, self.insts[self.output(field)]) {
                (Field::Normal | Field::CoatNormal, _) => {
                    let normal = ir.varying(Varying::Normal);
                    Some(directions::seen(ir, normal))
                }
                (Field::Tangent | Field::CoatTangent, _) => {
                    Some(ir.varying(Varying::Tangent)).map(|tangent| ir.fit(tangent, 3))
                }
                (field, _) if field.is_optional() => None,
                (_, inst) => matches!(inst.op, Op::Slot(_)).then(|| ir.add_inst(inst)),
            }
        })
    }

    /// A field for which `value` gives `None` has its default.
    fn of_fields(host_fields: u8, value: impl Fn(&mut Ir, Field) -> Option<ValueId>) -> Program {
        let mut ir = Ir::default();
        let outputs = Outputs::of_fields(host_fields, |field| {
            value(&mut ir, field)
                .unwrap_or_else(|| ir.constant(field.info().default, field.info().width))
        });
        Program::new(ir.insts().to_vec(), outputs, Default::default(), 0, Vec::new())
    }
}
