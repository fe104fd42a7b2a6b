//! Replaces the inputs that a host's pass decides by constants: its features, its path, and the
//! fields of `MgPoint` that it never sets.

use super::Goal;
use crate::PassSource;
use crate::ir::{Code, Op, Rewritten};

pub(super) fn run(code: Code<'_>, goal: Goal<'_>) -> Option<Rewritten> {
    let pass = match goal {
        Goal::Pass(pass) => pass,
        Goal::Cpu => None,
        Goal::Material | Goal::Rows(_) => return None,
    };
    Some(code.rewrite(|ir, _, inst| {
        let Op::Varying(input) = inst.op else { return None };
        PassSource::settles(pass, input).map(|number| ir.constant([number.into(); 4], inst.width()))
    }))
}
