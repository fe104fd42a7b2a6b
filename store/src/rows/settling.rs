//! Keeps an animated instance from flipping between pipelines.
//!
//! While a number that assumptions depend on changes from frame to frame, its instance can lose
//! assumptions, but gains none. It gets them back once it has been still for a while.

use matgraph_codegen::Assumptions;

use super::Rows;
use crate::handles::InstanceKey;

/// How many frames an instance must be still, which is about five seconds. A light that blinks more
/// slowly than this does change its pipeline.
const STILL_FRAMES: u16 = 300;

/// How recently an instance had a number set that assumptions depend on.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Motion {
    #[default]
    Still,
    /// A number was set in one frame only, as when the instance is made.
    Set,
    /// Numbers were set in several frames.
    Changing,
    /// As `Changing`, and the instance is denied an assumption that now holds. The backlog lists
    /// it.
    Held,
}

impl Motion {
    /// The motion that a new child starts with.
    pub(super) fn inherited(self) -> Motion {
        if self == Motion::Held { Motion::Changing } else { self }
    }
}

/// How many frames ago an instance was last set.
fn age(rows: &Rows, key: InstanceKey) -> u16 {
    (rows.frame as u16).wrapping_sub(rows.instances.records[key].changed_in)
}

#[inline]
pub(super) fn note_change(rows: &mut Rows, key: InstanceKey) {
    let age = age(rows, key);
    let record = &mut rows.instances.records[key];
    record.changed_in = rows.frame as u16;
    record.motion = match record.motion {
        Motion::Held => Motion::Held,
        Motion::Still => Motion::Set,
        _ if age > STILL_FRAMES => Motion::Set,
        Motion::Set if age == 0 => Motion::Set,
        Motion::Set | Motion::Changing => Motion::Changing,
    };
}

/// Marks an instance and its descendants as changing. Call it before an animation gives its first
/// value.
pub(crate) fn expect_changes(rows: &mut Rows, root: InstanceKey) {
    for key in rows.subtree(root) {
        let record = &mut rows.instances.records[key];
        record.changed_in = rows.frame as u16;
        if record.motion != Motion::Held {
            record.motion = Motion::Changing;
        }
    }
}

/// The assumptions that an instance may have, given those that hold now and the `old` ones that it
/// had.
#[inline]
pub(super) fn allowed(
    rows: &mut Rows,
    key: InstanceKey,
    holding: Assumptions,
    old: Assumptions,
) -> Assumptions {
    let kept = holding & (old | !Assumptions::OF_NUMBERS);
    if kept == holding {
        return holding;
    }
    match rows.instances.records[key].motion {
        Motion::Still | Motion::Set => return holding,
        Motion::Changing => rows.backlog.held.push(key),
        Motion::Held => {}
    }
    rows.instances.records[key].motion = Motion::Held;
    kept
}

/// Gives the instances that have come to rest all the assumptions that hold for them.
pub(crate) fn release_still(rows: &mut Rows) {
    for key in std::mem::take(&mut rows.backlog.held) {
        if !rows.instances.is_live(key) {
            continue;
        }
        if age(rows, key) <= STILL_FRAMES {
            rows.backlog.held.push(key);
            continue;
        }
        rows.instances.records[key].motion = Motion::Still;
        rows.classify(key, rows.identity(key).variant, None);
    }
}
