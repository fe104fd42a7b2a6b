//! A host's pass with its directives applied. Reading a pass takes longer than compiling a material,
//! and most shaders give its `#if`s the same answers, so the pass keeps each expansion.

use std::sync::{Arc, Mutex, PoisonError};

use matgraph_graph::Diagnostics;

use crate::Feature;
use crate::script::preprocess::Preprocessed;
use crate::script::request::Room;

/// A pass that tests many flags could otherwise keep an expansion for every shader.
const MOST_KEPT: usize = 32;

#[derive(Default)]
pub(crate) struct Expansion {
    pub(crate) code: Preprocessed,
    /// The free locations of each `#varyings` directive.
    pub(crate) rooms: Vec<Room>,
}

/// All that an expansion depends on, besides the pass's text and its features' values.
#[derive(PartialEq)]
pub(super) struct Conditions {
    /// The value of each flag that the text names.
    pub(super) flags: Vec<bool>,
    pub(super) features: Vec<Feature>,
    pub(super) varyings: u32,
    pub(super) draws_points: bool,
}

type Entry = (Conditions, Arc<Expansion>);

/// The expansions that a pass has kept. Its clones share them.
#[derive(Clone, Default)]
pub(super) struct Expansions(Arc<Mutex<Vec<Entry>>>);

impl Expansions {
    pub(super) fn get_or_make(
        &self,
        conditions: Conditions,
        make: impl FnOnce() -> Result<Expansion, Diagnostics>,
    ) -> Result<Arc<Expansion>, Diagnostics> {
        let kept = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, known)) = kept().iter().find(|(own, _)| *own == conditions) {
            return Ok(known.clone());
        }
        let made = Arc::new(make()?);
        let mut kept = kept();
        kept.truncate(MOST_KEPT - 1);
        kept.insert(0, (conditions, made.clone()));
        Ok(made)
    }
}

/// Always equal. The expansions follow from the rest of a pass, so they never tell two passes
/// apart.
impl PartialEq for Expansions {
    fn eq(&self, _: &Expansions) -> bool {
        true
    }
}

impl Eq for Expansions {}

impl std::fmt::Debug for Expansions {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Expansions")
    }
}
