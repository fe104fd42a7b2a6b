//! Cuts very long code into several functions. naga's time grows with the square of a function's
//! length, and wgpu parses every shader with it. Drivers inline the pieces again.

use std::cell::RefCell;

use crate::ir::regions::{Control, Regions, Step};
use crate::ir::{ByValue, Inst, Op, ValueId};

/// Shorter code stays in one function.
const MOST_STEPS_WHOLE: usize = 2048;
const STEPS_OF_A_PIECE: usize = 512;

/// The functions and variables of the pieces, which follow the function that calls them.
pub(super) type Declarations = RefCell<String>;

pub(super) struct Piece<'r> {
    pub(super) steps: &'r [Step],
    /// The values that the piece takes from earlier pieces.
    pub(super) imports: Vec<ValueId>,
    /// The values that later pieces take from this one.
    pub(super) exports: Vec<ValueId>,
}

/// Cuts the outermost region into pieces, if it is long. The last piece has no steps, and imports
/// the `roots`.
pub(super) fn of<'r>(
    insts: &[Inst],
    regions: &'r Regions,
    roots: &[ValueId],
    is_named: impl Fn(ValueId) -> bool,
) -> Option<Vec<Piece<'r>>> {
    let steps = &regions[Regions::ROOT].steps;
    if steps.len() <= MOST_STEPS_WHOLE {
        return None;
    }
    let mut makers: ByValue<Option<usize>> = ByValue::filled(insts, None);
    let mut pieces: Vec<Piece<'r>> = Vec::new();
    for steps in steps.chunks(STEPS_OF_A_PIECE).chain([&[][..]]) {
        let mut imports = if steps.is_empty() { roots.to_vec() } else { Vec::new() };
        for &step in steps {
            regions.list_reads(insts, step, &mut imports);
            if let Step::Value(id) = step
                && insts[id].op == Op::Result
            {
                imports.push(insts[id].operands()[1]);
            }
        }
        imports.retain(|&id| makers[id].is_some() && is_named(id));
        imports.sort_unstable();
        imports.dedup();
        for (&id, maker) in imports.iter().filter_map(|id| Some((id, makers[*id]?))) {
            pieces[maker].exports.push(id);
        }
        for id in steps.iter().flat_map(|&step| made_by(insts, regions, step)) {
            makers[id] = Some(pieces.len());
        }
        pieces.push(Piece { steps, imports, exports: Vec::new() });
    }
    for piece in &mut pieces {
        piece.exports.sort_unstable();
        piece.exports.dedup();
    }
    Some(pieces)
}

/// The values that a step declares.
fn made_by(insts: &[Inst], regions: &Regions, step: Step) -> Vec<ValueId> {
    match step {
        Step::Value(id) => vec![id],
        Step::Region(region) => match &regions[region].control {
            Control::Branch { results, .. } => results.clone(),
            Control::Loop { yields, .. } => {
                yields.iter().map(|&id| insts[id].operands()[1]).collect()
            }
            Control::Always => Vec::new(),
        },
    }
}
