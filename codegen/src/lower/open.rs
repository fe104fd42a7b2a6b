//! Lowers switches as run-time values, and notes each place where one would pick code. The check of
//! all variants uses this, so that one program stands for every combination.

use matgraph_graph::{Parameter, Script, Value};

use super::Lowering;
use super::lowered::Lowered;
use crate::ir::math::scalar;
use crate::ir::{Op, Rate, Ty, ValueId};
use crate::script::Definition;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Switches {
    /// Each switch is a constant, as in a variant.
    Settled,
    /// Each switch is a parameter, and the `#if`s of hand-written code are branches.
    Open,
}

pub(crate) enum Decision {
    /// The values on those ports of one node that pick code.
    Ports(Vec<ValueId>),
    /// A call of hand-written code, and what its `#if`s can test.
    Script { script: Script, call: ValueId, definitions: Vec<Tested> },
}

/// A name that a script can test.
pub(crate) struct Tested {
    pub(crate) definition: Definition,
    pub(crate) value: ValueId,
    /// The choices that `value` is an index into, if it is an enum. A script may list them in
    /// another order.
    pub(super) choices: Vec<smol_str::SmolStr>,
}

impl Tested {
    /// The number that the script sees where the value is `number`.
    pub(crate) fn as_defined(&self, number: f32) -> f32 {
        let position = |choice| self.definition.choices.iter().position(|own| own == choice);
        self.choices
            .get(number as usize)
            .map_or(number, |choice| position(choice).unwrap_or(0) as f32)
    }
}

impl Lowering<'_> {
    pub(super) fn open_switch(
        &mut self,
        index: usize,
        parameter: &Parameter,
        value: &Value,
    ) -> Lowered {
        let chosen =
            parameter.choices.iter().position(|choice| *value == Value::String(choice.clone()));
        let present = chosen.map_or(value.row(0), |at| scalar(at as f32));
        let number =
            self.ir.leaf(Op::Parameter { index: index as u32, row: 0 }, Ty::FLOAT, present);
        if chosen.is_some() {
            Lowered::Choice(number, parameter.choices.as_slice().into())
        } else {
            number.into()
        }
    }

    /// Replaces an open enum switch by the text of its present choice. Any other value stays as it
    /// is.
    pub(super) fn settle_choice(&self, value: Lowered, decided: &mut Vec<ValueId>) -> Lowered {
        match value {
            Lowered::Choice(number, choices) if let Some(at) = self.ir.peek(number) => {
                decided.push(number);
                Lowered::Text(choices[at[0] as usize].clone())
            }
            other => other,
        }
    }

    pub(super) fn decide(&mut self, mut ports: Vec<ValueId>) {
        ports.retain(|&id| self.ir.rate(id) >= Rate::Instance);
        if !ports.is_empty() {
            self.decisions.push(Decision::Ports(ports));
        }
    }
}
