//! Warns of materials that are valid, but most likely not what their author means.
//!
//! A lint must stay silent on a correct file, so each one gives up on what it cannot follow.

mod byte_colors;
mod host_limits;
mod normal_maps;
mod opacity;
mod wires;

use std::cell::Cell;

use self::wires::Wires;
use crate::{Diagnostics, Material};

/// The steps that the lints may take for one file, however far its subgraphs expand.
const MOST_STEPS: usize = 1_000_000;

/// The warnings about the materials of one file.
pub(crate) fn lint(materials: &[Material]) -> Diagnostics {
    let (mut warnings, steps_left) = (Diagnostics::default(), Cell::new(MOST_STEPS));
    for material in materials {
        let wires = Wires::new(material, &steps_left);
        byte_colors::check(&wires, &mut warnings);
        host_limits::check(&wires, &mut warnings);
        normal_maps::check(&wires, &mut warnings);
        opacity::check(&wires, &mut warnings);
    }
    warnings
}
