//! Which materials share a shader.

use std::collections::{HashMap, HashSet};

use anyhow::ensure;
use matgraph::Program;

use crate::inputs::CompiledFile;

pub struct Sharing<'f> {
    /// In the order in which they are first used.
    pub programs: Vec<&'f Program>,
    pub materials: usize,
    pub failed: usize,
    /// For one pass: a shader needs one for each render state that it is drawn in.
    pub pipelines: usize,
}

impl<'f> Sharing<'f> {
    pub fn of(files: &'f [CompiledFile]) -> Sharing<'f> {
        let mut states: HashMap<&Program, HashSet<_>> = HashMap::new();
        let mut programs = Vec::new();
        for (material, compiled) in files.iter().flat_map(CompiledFile::materials) {
            let states = states.entry(compiled.program()).or_default();
            programs.extend(states.is_empty().then_some(&**compiled.program()));
            states.insert(material.state());
        }
        Sharing {
            programs,
            materials: files.iter().map(|file| file.compiled.len()).sum(),
            failed: files.iter().map(|file| file.file.document.failed).sum(),
            pipelines: states.values().map(HashSet::len).sum(),
        }
    }
}

/// Each program is a shader of its own, so a budget can only be checked.
pub fn check_budget(shaders: usize, budget: Option<usize>) -> anyhow::Result<()> {
    let budget = budget.unwrap_or(usize::MAX);
    ensure!(
        shaders <= budget,
        "these materials need {shaders} shaders, over the budget of {budget}; programs are not merged"
    );
    Ok(())
}
