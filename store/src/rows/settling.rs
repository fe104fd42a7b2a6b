//! Keeps an instance whose numbers change from flipping between pipelines.
//!
//! While a number that assumptions depend on changes from frame to frame, its instance can lose
//! assumptions, but gains none. It gets them back once it has been still for a while.

use matgraph_codegen::Assumptions;

use super::Rows;
use crate::handles::InstanceKey;

/// About five seconds. A light that blinks more slowly than this does change its pipeline.
const STILL_FRAMES: u16 = 300;

/// How lately an instance has had a number set that assumptions depend on.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Motion {
    #[default]
    Still,
    /// In one frame only, as when it is made.
    Set,
    /// In several.
    Changing,
    /// Changing, and without an assumption that holds now. The backlog lists it.
    Held,
}

impl Motion {
    /// That of a new child.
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

/// Call this before an animation gives its first value.
pub(crate) fn expect_changes(rows: &mut Rows, root: InstanceKey) {
    for key in rows.subtree(root) {
        let record = &mut rows.instances.records[key];
        record.changed_in = rows.frame as u16;
        if record.motion != Motion::Held {
            record.motion = Motion::Changing;
        }
    }
}

/// Those of the assumptions that hold now which an instance may have, if it had `old` until now.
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
