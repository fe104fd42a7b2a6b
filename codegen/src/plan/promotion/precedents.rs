//! The grants of an earlier plan, as packs and replay lists carry them.
//!
//! A precedent is followed only where it draws a wish exactly, so a stale one does no harm.

use std::fmt;
use std::str::FromStr;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::{Grant, Wish, clusters};
use crate::{Assumptions, ProgramKey};

/// The pipeline that one kind of material was granted. It prints as three words, and parses from them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Precedent {
    /// A hash of the wish's shaders, render state and kind.
    subject: u64,
    has_own_code: bool,
    assumptions: Assumptions,
}

#[derive(Default)]
pub(super) struct Precedents(FxHashMap<u64, Vec<Precedent>>);

fn subject(wish: &Wish) -> u64 {
    let code = &wish.code;
    let numbers = code.group.state.to_numbers().into_iter().flat_map(i64::to_le_bytes);
    let keys = [code.group.shared.key().0, code.own.key().0].into_iter().flatten();
    let bytes: Vec<u8> = keys.chain(wish.kind.0.to_le_bytes()).chain(numbers).collect();
    u64::from_le_bytes(ProgramKey::of(&bytes).0.as_chunks().0[0])
}

impl Precedent {
    pub(super) fn of(wish: &Wish) -> Precedent {
        Precedent {
            subject: subject(wish),
            has_own_code: wish.granted.shader == wish.code.own,
            assumptions: wish.granted.assumptions,
        }
    }
}

impl Precedents {
    pub(super) fn extend(&mut self, precedents: impl IntoIterator<Item = Precedent>) {
        for precedent in precedents {
            let known = self.0.entry(precedent.subject).or_default();
            if !known.contains(&precedent) {
                known.push(precedent);
            }
        }
    }

    /// The quickest of the earlier grants that draws a wish.
    pub(super) fn grant_for(&self, wish: &Wish) -> Option<Grant> {
        if self.0.is_empty() {
            return None;
        }
        let grants = self.0.get(&subject(wish))?.iter().map(|precedent| {
            let shader =
                if precedent.has_own_code { &wish.code.own } else { &wish.code.group.shared };
            Grant { shader: shader.clone(), assumptions: precedent.assumptions }
        });
        grants
            .filter(|grant| wish.is_drawn_by(grant))
            .min_by_key(|grant| clusters::cost(wish, grant))
    }
}

impl fmt::Display for Precedent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {} {}", self.subject, u8::from(self.has_own_code), self.assumptions.0)
    }
}

impl FromStr for Precedent {
    type Err = ();

    fn from_str(text: &str) -> Result<Precedent, ()> {
        let numbers: Vec<u64> =
            text.split_whitespace().map(str::parse).collect::<Result<_, _>>().map_err(drop)?;
        let [subject, has_own_code @ (0 | 1), assumptions] = numbers[..] else { return Err(()) };
        Ok(Precedent {
            subject,
            has_own_code: has_own_code == 1,
            assumptions: Assumptions(assumptions),
        })
    }
}
