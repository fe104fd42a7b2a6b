//! Which materials let a viewer see what lies behind them.

use matgraph_graph::Value;

use crate::back::cpu::Data;
use crate::ir::{ByValue, Location, Math, Op};
use crate::program::layout::FRAME;
use crate::program::surface::Field;
use crate::{Compiled, Program};

impl Compiled {
    /// Whether an instance's surface may have a lobe of refraction. `row` gives its floats from a
    /// slot on. `values` gives the value of each parameter, and is called only if the weight varies.
    #[doc(hidden)]
    pub fn transmits<'r, 'v>(
        &self,
        row: impl Fn(Location) -> &'r [f32],
        values: impl FnOnce() -> Vec<&'v Value>,
    ) -> bool {
        let program = self.program();
        let constant = |field: Field| {
            let at = field.location()?;
            (program.insts[program.output(field)].op == Op::Slot(at)).then(|| row(at)[0])
        };
        if constant(Field::Metalness).is_some_and(|metalness| metalness >= 1.0) {
            return false;
        }
        match constant(Field::TransmissionWeight) {
            Some(weight) => weight > 0.0,
            None => !is_always_zero(program, &Data::of(self, &values()), Field::TransmissionWeight),
        }
    }
}

/// Whether a field is zero at every point and time, as a texture is when its factor is zero.
fn is_always_zero(program: &Program, data: &Data, field: Field) -> bool {
    let output = program.output(field);
    let mut is_zero = ByValue::with_capacity(output.index() + 1);
    for inst in &program.insts[..=output.index()] {
        let operand = |at: usize| is_zero[inst.operands()[at]];
        is_zero.push(match inst.op {
            Op::Constant(bits) => bits == [0; 4],
            Op::Slot(at) if at.segment != FRAME => {
                data.read(at, inst.width()).iter().all(|&x| x == 0.0)
            }
            Op::Swizzle(_) | Op::Math(Math::Divide) => operand(0),
            Op::Math(Math::Multiply) => operand(0) || operand(1),
            Op::Math(Math::Mix) => operand(0) && (operand(1) || operand(2)),
            Op::Math(Math::Add | Math::Subtract | Math::Min | Math::Max | Math::Clamp) => {
                operand(0) && operand(1)
            }
            Op::Math(math) if math.is_selection() => operand(2) && operand(3),
            Op::When => operand(1) && operand(2),
            Op::Member(position) if usize::from(position) == Field::TransmissionWeight.index() => {
                let callee = program.callee(inst.operands()[0]);
                callee.is_some_and(|function| {
                    !function.may_set(Field::TransmissionWeight.info().name)
                })
            }
            // Any other operation may give more than zero.
            _ => false,
        });
    }
    is_zero[output]
}
