//! Expands the directive `#varyings`. It stands for the struct members that carry a point from the
//! vertex stage to the pixel stage, and for the functions `mg_send` and `mg_receive` that fill and
//! read them.
//!
//! The members must fit the device's limit together with the pass's own. [`fit`] tries layouts from
//! the one that is cheapest to run to the one that takes the fewest locations. All give the same
//! picture.

mod members;

use std::sync::Arc;

pub(super) use self::members::Members;
use self::members::Needs;
use crate::Inputs;
use crate::Program;
use crate::program::pass::Calls;
use crate::program::stages::{ALL_LANES, Stages};

/// How far a layout goes to save locations.
#[derive(Clone, Copy, PartialEq)]
enum Saving {
    /// Each field has locations of its own.
    None,
    /// Fields share locations, and lanes that nothing reads stay behind.
    Packed,
    /// As `Packed`, and the position in object space is passed in place of the transform that would
    /// give it.
    ObjectPosition,
}

/// Returns the first layout that has at most `room` members, or else the one with the fewest. It
/// also replaces `stages` by those that the layout needs. `whole` has the fields that must be
/// passed in any case.
pub(super) fn fit(
    programs: &[Arc<Program>],
    stages: &mut Vec<Stages>,
    calls: Calls,
    whole: Inputs,
    room: usize,
) -> Members {
    let mut smallest: Option<(Vec<Stages>, Members)> = None;
    'search: for saving in [Saving::None, Saving::Packed, Saving::ObjectPosition] {
        for keeps_vertex_work in [true, false] {
            let divide = |(program, usual): (&Arc<Program>, &Stages)| {
                let stages = if keeps_vertex_work {
                    usual.clone()
                } else {
                    Stages::without_varyings(program)
                };
                // A rest position takes a location anyway, so passing the object position is then
                // free. A pass that gives its own neighbouring points has only their world
                // positions, and so cannot use it.
                let is_wanted =
                    saving == Saving::ObjectPosition || stages.pixel.contains("rest_position");
                if is_wanted && !calls.gradients {
                    stages.with_object_position(program)
                } else {
                    stages
                }
            };
            let divided: Vec<Stages> = programs.iter().zip(&*stages).map(divide).collect();
            let members = members(programs, &divided, whole, saving);
            let fits = members.len() <= room;
            if smallest.as_ref().is_none_or(|(_, known)| members.len() < known.len()) {
                smallest = Some((divided, members));
            }
            if fits {
                break 'search;
            }
        }
    }
    let members;
    (*stages, members) = smallest.expect("at least one layout is tried");
    members
}

fn members(programs: &[Arc<Program>], stages: &[Stages], whole: Inputs, saving: Saving) -> Members {
    let fields = stages.iter().map(|stages| stages.pixel).fold(whole, Inputs::with);
    let needs = Needs { fields, chunks: stages[0].chunks };
    if saving == Saving::None {
        return Members::apart(needs);
    }
    Members::packed(needs, |field| {
        let read = programs.iter().zip(stages).map(|(program, own)| own.lanes_read(program, field));
        if whole.contains(field) { ALL_LANES } else { read.fold(0, |all, lanes| all | lanes) }
    })
}
