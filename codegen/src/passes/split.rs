//! Splits a material by rate, into the program and the preshader that fills its slots.

use std::sync::Arc;

use crate::ir::{Inst, Ir, Op, Rate, ValueId, renumber};
use crate::passes::canonical;
use crate::program::layout::{LAYERS, Layout};
use crate::program::preshader::Write;
use crate::program::surface::Field;
use crate::program::{Outputs, Program};
use crate::script::Function;

/// Returns the program that computes `outputs`, and the slot for each value of `ir` that the
/// preshader must give it.
pub(crate) fn split(
    ir: &Ir,
    outputs: &Outputs,
    functions: Vec<Arc<Function>>,
) -> (Program, Vec<Write>) {
    let mut layout = Layout::new(outputs.host_fields());
    let own_slot =
        |field: Field| field.location().filter(|_| ir.rate(outputs.of(field)) <= Rate::Instance);
    let has_parts = outputs.parts().len() > 0;
    // A part of a closure keeps its constants in code, which lets the driver drop the lobes that it
    // lacks.
    let slot_in_part = |&id: &ValueId| {
        (has_parts && matches!(ir.rate(id), Rate::Literal | Rate::Instance))
            .then(|| layout.allocate(LAYERS, ir.width(id)))
    };
    let locations: Vec<_> =
        outputs.fields().map(own_slot).chain(outputs.rest().iter().map(slot_in_part)).collect();
    let fixed = |index: usize| locations[index];
    // The outputs that depth passes need go first, so that their slots do not depend on the rest of
    // the program.
    let mut varying: Vec<usize> =
        (0..outputs.len()).filter(|&index| fixed(index).is_none()).collect();
    varying.sort_by_key(|&index| match Field::ALL.get(index) {
        Some(Field::Opacity) => 1,
        Some(field) if !field.is_of_parts() => 0,
        _ => 2,
    });
    let varying: Vec<ValueId> = varying.into_iter().map(|index| outputs[index]).collect();

    let mut writes = Vec::with_capacity(outputs.len());
    let placed = (0..).zip(canonical::order(ir, &varying)).map(|(position, (id, mut inst))| {
        if let Some((op, location)) = layout.allocate_leaf(inst.op, inst.width()) {
            inst.op = op;
            writes.push(Write { value: id, location });
        }
        if let Op::Loop { ordinal, .. } = &mut inst.op {
            *ordinal = position;
        }
        (id, inst)
    });
    let (mut insts, renumbered) = renumber(ir.insts().len(), placed);

    // Each field that does not vary gets a slot of its own, even for a constant or a value that
    // another field has, so that shading models leave no trace in the program.
    let output = |(index, &id): (usize, &ValueId)| {
        let Some(location) = fixed(index) else { return renumbered[id] };
        writes.push(Write { value: id, location });
        insts.push(Inst::new(Op::Slot(location), ir.ty(id), &[]));
        ValueId(insts.len() as u32 - 1)
    };
    let outputs = outputs.replaced(outputs.iter().enumerate().map(output).collect());
    (Program::new(insts, outputs, layout.chunks(), layout.sampler_slots, functions), writes)
}
